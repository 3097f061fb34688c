// Where some objects were made, from the allocation stacks that a few of them carry.
//
// A stack's innermost frame is often a constructor or a helper, which garbage comes from too. So a
// stack is followed outwards until it parts from every site of the same class that these objects do
// not come from. The frames up to there are the *origin*, and sites that share one are added up.
//
//   kept      Event.new <- Event.of(_) <- Log.note(_) <- ...      the origin ends at Log.note
//   garbage   Event.new <- Event.of(_) <- Game.tick() <- ...

#include <stdlib.h>

#include "hprof/analysis/analyzer.h"

enum {
  MAX_ORIGINS = 3,
  LISTED_SHARE = 20,  // An origin is listed if it has one part in so many of the bytes.
  MAX_FOLLOWED_SITES = 100,
  GARBAGE_SHARE = 20,  // A site is others' if these are under one part in so many of what it made.
  LEAST_FRAMES = 2,
  MAX_FRAMES = 8,
  MAX_DEPTH = 1024,
};

typedef struct OriginSite {
  size_t frames;  // The offset of their ids.
  uint32_t depth;
  uint32_t class_serial;
  uint64_t live_bytes, allocated_bytes;
  uint64_t earlier_bytes;  // Of the live ones, as many as the baseline had.
  uint64_t samples;        // In the whole dump.
  // Among the objects in question:
  uint64_t noted;
  uint32_t class_index;
} Site;

static Site *site_of(const Analyzer *analyzer, uint32_t node) {
  const HprofDump *dump = analyzer->dump;
  uint64_t serial = hprof_u4_at(dump, hprof_body(dump, node) - 4);
  const uint64_t *index = word_map_find(&analyzer->origins.by_trace, serial + 1);
  return index ? &analyzer->origins.sites.items[*index] : NULL;
}

static void add_site(Analyzer *analyzer, size_t row) {
  const HprofDump *dump = analyzer->dump;
  uint64_t serial = hprof_u4_at(dump, row + 5);
  const uint64_t *trace = word_map_find(&dump->traces, serial + 1);
  if (!trace || serial == HPROF_EMPTY_TRACE) return;
  Site site = {.frames = *trace + 12,
               .depth = MIN(hprof_u4_at(dump, *trace + 8), MAX_DEPTH),
               .class_serial = hprof_u4_at(dump, row + 1),
               .live_bytes = hprof_u4_at(dump, row + 9),
               .allocated_bytes = hprof_u4_at(dump, row + 17)};
  uint64_t *index = ARRAY_PUSH(&analyzer->origins.sites, site)
                        ? word_map_insert(&analyzer->origins.by_trace, serial + 1)
                        : NULL;
  if (index) *index = analyzer->origins.sites.count - 1;
  if (!index) analyzer->failed = true;
}

void analyzer_free_sites(Analyzer *analyzer) {
  free(analyzer->origins.sites.items);
  word_map_free(&analyzer->origins.by_trace);
}

void analyzer_note_origin(Analyzer *analyzer, uint32_t node) {
  Site *site = node == GRAPH_ROOT ? NULL : site_of(analyzer, node);
  if (!site) return;
  site->noted++;
  site->class_index = analyzer->dump->class_of[node];
}

static uint64_t noted_bytes(const Analyzer *analyzer, const Site *site) {
  if (site->noted == 0) return 0;
  uint64_t bytes = site->live_bytes - (analyzer->origins.is_for_growth ? site->earlier_bytes : 0);
  return bytes * MIN(site->noted, site->samples) / site->samples;
}

// Frames

static uint64_t frame_id(const HprofDump *dump, const Site *site, uint32_t index) {
  return hprof_id_at(dump, site->frames + (size_t)index * dump->id_size);
}

// Returns the offset of what follows the frame's id, or 0.
static size_t frame_at(const HprofDump *dump, const Site *site, uint32_t index) {
  const uint64_t *body = word_map_find(&dump->frames, frame_id(dump, site, index));
  return body ? *body + dump->id_size : 0;
}

static uint32_t line_at(const HprofDump *dump, const Site *site, uint32_t index) {
  size_t frame = frame_at(dump, site, index);
  return frame ? (uint32_t)MAX((int32_t)hprof_u4_at(dump, frame + 3 * dump->id_size + 4), 0) : 0;
}

static uint32_t shared_depth(const HprofDump *dump, const Site *a, const Site *b) {
  uint32_t depth = 0;
  while (depth < MIN(a->depth, b->depth) && frame_id(dump, a, depth) == frame_id(dump, b, depth)) {
    depth++;
  }
  return depth;
}

static uint32_t origin_depth(const Analyzer *analyzer, const Site *site) {
  const HprofDump *dump = analyzer->dump;
  uint32_t telling = 0;
  for (size_t i = 0; i < analyzer->origins.sites.count; i++) {
    const Site *other = &analyzer->origins.sites.items[i];
    if (other->class_serial != site->class_serial ||
        noted_bytes(analyzer, other) * GARBAGE_SHARE > other->allocated_bytes) {
      continue;
    }
    uint32_t shared = shared_depth(dump, site, other);
    if (shared < site->depth) telling = MAX(telling, shared + 1);
  }
  uint32_t depth = 0;
  for (uint32_t lines = 0; depth < site->depth;) {
    bool has_line = line_at(dump, site, depth++) > 0;
    if (has_line && ++lines >= LEAST_FRAMES && depth >= telling) break;
  }
  return depth;
}

static const char *name_at(Analyzer *analyzer, size_t id_offset) {
  HprofName name = {"", 0};
  hprof_find_name(analyzer->dump, hprof_id_at(analyzer->dump, id_offset), &name);
  buffer_append(&analyzer->text, name.bytes, (size_t)name.length);
  return analyzer_take_text(analyzer);
}

// Built-in code has no line to change, so it is shown only if there is nothing else. Recursion is
// shown once, and of too many frames the middle is left out.
static void describe_frames(Analyzer *analyzer, const Site *site, uint32_t depth,
                            HeapOrigin *origin) {
  const HprofDump *dump = analyzer->dump;
  uint32_t shown[MAX_FRAMES] = {0}, count = 0;
  for (uint32_t i = 0; i < depth; i++) {
    if (line_at(dump, site, i) == 0) continue;
    if (count > 0 && frame_id(dump, site, i) == frame_id(dump, site, shown[count - 1])) continue;
    origin->skipped_frames += count == MAX_FRAMES;
    count = MIN(count + 1, MAX_FRAMES);
    shown[count - 1] = i;
  }
  if (count == 0 && depth > 0 && frame_at(dump, site, 0)) count = 1;
  if (!ANALYZER_RESERVE(analyzer, &origin->frames, count)) return;
  for (; origin->frames.count < count; origin->frames.count++) {
    uint32_t index = shown[origin->frames.count];
    size_t frame = frame_at(dump, site, index);
    origin->frames.items[origin->frames.count] =
        (HeapFrame){name_at(analyzer, frame), name_at(analyzer, frame + 2 * dump->id_size),
                    line_at(dump, site, index)};
  }
}

// Diffs. A class may have many old instances, whose origin is not that of its growth.

static uint64_t hash_name(const HprofDump *dump, size_t id_offset) {
  HprofName name = {"", 0};
  hprof_find_name(dump, hprof_id_at(dump, id_offset), &name);
  return hash_bytes(name.bytes, (size_t)name.length);
}

static uint64_t hash_site(const HprofDump *dump, const Site *site) {
  const uint64_t *load = word_map_find(&dump->class_serials, site->class_serial + UINT64_C(1));
  uint64_t hash = load ? hash_name(dump, *load + 4 + dump->id_size + 4) : 0;
  for (uint32_t i = 0; i < site->depth; i++) {
    size_t frame = frame_at(dump, site, i);
    if (frame) hash = hash_word(hash + hash_name(dump, frame) + line_at(dump, site, i));
  }
  return hash | 1;
}

static void keep_for_diff(Analyzer *analyzer) {
  for (size_t i = 0; i < analyzer->origins.sites.count; i++) {
    const Site *site = &analyzer->origins.sites.items[i];
    uint64_t *bytes =
        word_map_insert(&analyzer->result->site_bytes, hash_site(analyzer->dump, site));
    if (bytes) *bytes += site->live_bytes;
    if (!bytes) analyzer->failed = true;
  }
}

// Sites of several threads may have one stack, and share what that had.
static void compare_sites(Analyzer *analyzer, const WordMap *earlier) {
  WordMap shared_out = {0};
  for (size_t i = 0; i < analyzer->origins.sites.count && !analyzer->failed; i++) {
    Site *site = &analyzer->origins.sites.items[i];
    uint64_t hash = hash_site(analyzer->dump, site);
    const uint64_t *bytes = word_map_find(earlier, hash);
    uint64_t *given = word_map_insert(&shared_out, hash);
    if (bytes && given) *given += site->earlier_bytes = MIN(site->live_bytes, *bytes - *given);
    if (!given) analyzer->failed = true;
  }
  word_map_free(&shared_out);
}

void analyzer_read_sites(Analyzer *analyzer) {
  const HprofDump *dump = analyzer->dump;
  if (!dump->is_wren || dump->site_count == 0) return;
  analyzer->result->has_origins = true;
  for (size_t i = 0; i < dump->site_count; i++)
    add_site(analyzer, dump->sites + i * HPROF_SITE_SIZE);
  if (!analyzer->origins.sites.items) return;
  for (uint32_t node = 1; node < dump->graph.node_count; node++) {
    Site *site = site_of(analyzer, node);
    if (site) site->samples++;
  }
  if (analyzer->query->is_baseline) keep_for_diff(analyzer);
  if (analyzer->query->baseline) compare_sites(analyzer, &analyzer->query->baseline->site_bytes);
}

// Origins

typedef struct {
  const Site *site;
  uint32_t depth;
  uint64_t bytes, samples;
  bool is_main;
} Group;

static int compare_groups(const void *left, const void *right) {
  const Group *a = left, *b = right;
  if (a->is_main != b->is_main) return a->is_main ? -1 : 1;
  if (a->bytes != b->bytes) return a->bytes > b->bytes ? -1 : 1;
  return (a->site > b->site) - (a->site < b->site);
}

// Takes the sites that begin as this one does, so that none is counted twice.
static Group take_group(Analyzer *analyzer, const Site *site, bool *is_taken) {
  Group group = {site, .depth = origin_depth(analyzer, site)};
  for (size_t i = 0; i < analyzer->origins.sites.count; i++) {
    const Site *other = &analyzer->origins.sites.items[i];
    if (is_taken[i] || other->noted == 0 || other->class_index != site->class_index ||
        shared_depth(analyzer->dump, site, other) < group.depth) {
      continue;
    }
    is_taken[i] = true;
    group.bytes += noted_bytes(analyzer, other);
    group.samples += other->noted;
  }
  return group;
}

// Returns how many there are, the heaviest first, and adds up their bytes.
static size_t find_groups(Analyzer *analyzer, Group *groups, uint64_t *bytes) {
  const Site *sites = analyzer->origins.sites.items;
  Ranking ranking = {.limit = MAX_FOLLOWED_SITES};
  for (uint32_t i = 0; i < analyzer->origins.sites.count; i++) {
    if (noted_bytes(analyzer, &sites[i]) > 0)
      ranking_offer(analyzer, &ranking, noted_bytes(analyzer, &sites[i]), i);
    *bytes += noted_bytes(analyzer, &sites[i]);
  }
  ranking_finish(&ranking);
  size_t count = 0;
  bool *is_taken = analyzer_scratch(analyzer, analyzer->origins.sites.count, sizeof(bool));
  for (size_t i = 0; is_taken && i < ranking.best.count; i++) {
    uint32_t index = ranking.best.items[i].item;
    if (!is_taken[index]) groups[count++] = take_group(analyzer, &sites[index], is_taken);
  }
  free(is_taken);
  free(ranking.best.items);
  qsort(groups, count, sizeof *groups, compare_groups);
  return count;
}

HeapOrigins analyzer_take_origins(Analyzer *analyzer, uint32_t main_class) {
  HeapOrigins origins = {0};
  if (analyzer->origins.sites.count == 0) return origins;
  Group groups[MAX_FOLLOWED_SITES];
  uint64_t bytes = 0;
  size_t count = find_groups(analyzer, groups, &bytes);
  for (size_t i = 0; i < count; i++) {
    if (!(groups[i].is_main = groups[i].site->class_index == main_class)) continue;
    qsort(groups, count, sizeof *groups, compare_groups);
    break;
  }
  count = ANALYZER_RESERVE(analyzer, &origins, MAX_ORIGINS) ? MIN(count, MAX_ORIGINS) : 0;
  for (const Group *group = groups; group < groups + count; group++) {
    if (group > groups && group->bytes * LISTED_SHARE < bytes) break;
    HeapOrigin *origin = &origins.items[origins.count++];
    const char *name = analyzer->dump->classes.items[group->site->class_index].name;
    *origin =
        (HeapOrigin){analyzer_copy_text(analyzer, name), group->bytes, .samples = group->samples};
    describe_frames(analyzer, group->site, group->depth, origin);
  }
  for (size_t i = 0; i < analyzer->origins.sites.count; i++)
    analyzer->origins.sites.items[i].noted = 0;
  return origins;
}

HeapOrigins analyzer_origins_of_classes(Analyzer *analyzer, const bool *is_wanted,
                                        bool is_for_growth) {
  const HprofDump *dump = analyzer->dump;
  for (uint32_t node = 1; analyzer->origins.sites.count > 0 && node < dump->graph.node_count;
       node++) {
    if (is_wanted[dump->class_of[node]]) analyzer_note_origin(analyzer, node);
  }
  analyzer->origins.is_for_growth = is_for_growth;
  HeapOrigins origins = analyzer_take_origins(analyzer, GRAPH_NONE);
  analyzer->origins.is_for_growth = false;
  return origins;
}
