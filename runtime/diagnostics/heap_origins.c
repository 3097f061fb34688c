#include "runtime/diagnostics/heap_origins.h"

#include <stdlib.h>

#include "profiler/formats/profile_sums.h"
#include "profiler/sampler/origins.h"
#include "runtime/diagnostics/profiling.h"

static uint32_t add_text(HprofSites *sites, const char *text) {
  return interner_add(&sites->texts, text, strlen(text));
}

// Files are named as a profile's table names them. `named` has a frame for each method.
static bool name_methods(HprofSites *sites, const Profile *profile, HprofSiteFrame *named) {
  ProfileSums sums = {0};
  bool is_whole = profile_sums_name_files(&sums, profile);
  for (MethodId id = 0; is_whole && id < sums.methods.count; id++) {
    MethodInfo method = stack_table_method(&profile->stacks, id);
    named[id].method = add_text(sites, method.name);
    named[id].file =
        add_text(sites, method.kind == METHOD_KIND_SCRIPT
                            ? profile_sums_file_name(&sums, sums.methods.items[id].file)
                            : "");
    is_whole = named[id].method != INTERNER_FAILED && named[id].file != INTERNER_FAILED;
  }
  profile_sums_free(&sums);
  return is_whole;
}

static bool add_site(HprofSites *sites, const Profile *profile, const ProfileRow *row,
                     const HprofSiteFrame *named) {
  Stack stack;
  stack_table_get(&profile->stacks, row->key.stack, &stack);
  HprofSite site = {sites->frames.count, stack.depth, row->key.class_name, row->count, row->weight};
  for (uint32_t i = 0; i < stack.depth; i++) {
    HprofSiteFrame frame = named[stack.frames[i].method];
    frame.line = stack.frames[i].line;
    if (!ARRAY_PUSH(&sites->frames, frame)) return false;
  }
  return ARRAY_PUSH(&sites->sites, site);
}

static bool add_sample(HprofSites *sites, const FollowedCell *cell) {
  uint64_t *index =
      word_map_insert(&sites->samples_by_cell, (uintptr_t)gc_weak_note_cell(&cell->note));
  if (index) *index = sites->samples.count;
  double bytes = (double)cell->note.bytes;
  return index &&
         ARRAY_PUSH(&sites->samples, (HprofSample){cell->row, bytes / (double)cell->size, bytes});
}

static bool fill(void *context, HprofSites *sites) {
  Runtime *runtime = context;
  Sampler *sampler = runtime->profiling ? profiling_sampler(runtime) : NULL;
  if (!sampler) return true;
  SCOPED_LOCK(sampler_lock(sampler));
  Origins *origins = sampler_best_origins(sampler);
  if (!origins) return true;

  const Profile *profile = &origins->profile;
  HprofSiteFrame *named = calloc(stack_table_method_count(&profile->stacks), sizeof *named);
  FollowedCells cells = {0};
  bool is_whole = named && name_methods(sites, profile, named) && origins_list(origins, &cells);
  for (size_t i = 0; is_whole && i < profile->rows.count; i++) {
    is_whole = add_site(sites, profile, &profile->rows.items[i], named);
  }
  for (size_t i = 0; is_whole && i < cells.count; i++)
    is_whole = add_sample(sites, &cells.items[i]);
  free(named);
  free(cells.items);
  return is_whole;
}

HprofSiteSource heap_origins_source(Runtime *runtime) { return (HprofSiteSource){fill, runtime}; }
