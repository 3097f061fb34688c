#include "hprof/writer/sites.h"

#include <math.h>
#include <stdlib.h>

#include "hprof/writer/dumper.h"

typedef struct LiveSite {
  double count, bytes;
  uint32_t class_serial;  // 0 if the site is left out.
} LiveSite;

void hprof_sites_free(HprofSites *sites) {
  interner_free(&sites->texts);
  free(sites->frames.items);
  free(sites->sites.items);
  free(sites->samples.items);
  word_map_free(&sites->samples_by_cell);
  *sites = (HprofSites){0};
}

static const HprofSample *heavier(const HprofSites *sites, const HprofSample *sample,
                                  const void *cell) {
  const uint64_t *index = cell ? word_map_find(&sites->samples_by_cell, (uintptr_t)cell) : NULL;
  const HprofSample *other = index ? &sites->samples.items[*index] : NULL;
  return other && (!sample || other->bytes > sample->bytes) ? other : sample;
}

// An object names one trace. So a list whose storage was sampled tells where that grew.
static const HprofSample *sample_of(const Dumper *dumper, const Object *object) {
  const HprofSites *sites = &dumper->heap->sites;
  return heavier(sites, heavier(sites, NULL, object), object_storage(object));
}

uint32_t dumper_trace_of(const Dumper *dumper, const Object *object) {
  const HprofSample *sample = sample_of(dumper, object);
  bool is_listed = sample && dumper->live_sites[sample->site].class_serial;
  return is_listed ? dumper->first_site_trace + sample->site : HPROF_EMPTY_TRACE;
}

static void add_live_sample(Dumper *dumper, const Object *object, WordMap *serials) {
  const HprofSample *sample = sample_of(dumper, object);
  if (!sample || kind_of(object) == KIND_CLASS || kind_of(object) > KIND_CELL) return;
  dumper->live_sites[sample->site].count += sample->count;
  dumper->live_sites[sample->site].bytes += sample->bytes;
  uint64_t key = dumper->heap->sites.sites.items[sample->site].class_key + UINT64_C(1);
  uint64_t *serial = word_map_insert(serials, key);
  if (serial) *serial = catalog_find(&dumper->catalog, object->class)->serial;
  if (!serial) dumper->catalog.failed = true;
}

// The class of an old frame may be gone, so its name is part of the method's.
static uint64_t frame_id(Dumper *dumper, HprofSiteFrame frame) {
  const Interner *texts = &dumper->heap->sites.texts;
  Catalog *catalog = &dumper->catalog;
  return dumper_frame_id(dumper, catalog_name(catalog, interner_text(texts, frame.method)),
                         catalog_name(catalog, interner_text(texts, frame.file)),
                         catalog_find(catalog, catalog->vm->core_module)->serial, frame.line);
}

void dumper_note_sites(Dumper *dumper) {
  const HprofSites *sites = &dumper->heap->sites;
  if (sites->samples.count == 0) return;
  if (!(dumper->live_sites = calloc(sites->sites.count, sizeof(LiveSite)))) {
    dumper->catalog.failed = true;
    return;
  }
  FOR_EACH_THREAD (thread, dumper->heap->vm->threads) {
    dumper->first_site_trace = MAX(dumper->first_site_trace, thread->id);
  }
  dumper->first_site_trace += HPROF_EMPTY_TRACE + 1;

  WordMap serials = {0};
  ObjectCursor cursor = {0};
  for (Object *object; (object = object_set_next(&dumper->objects, &cursor));) {
    add_live_sample(dumper, object, &serials);
  }
  for (size_t i = 0; i < sites->sites.count; i++) {
    const HprofSite *site = &sites->sites.items[i];
    const uint64_t *serial = word_map_find(&serials, site->class_key + UINT64_C(1));
    if (!serial) continue;
    dumper->live_sites[i].class_serial = (uint32_t)*serial;
    for (uint32_t j = 0; j < site->depth; j++) {
      frame_id(dumper, sites->frames.items[site->first_frame + j]);
    }
  }
  word_map_free(&serials);
}

static void write_trace(Dumper *dumper, uint32_t index) {
  const HprofSites *sites = &dumper->heap->sites;
  const HprofSite *site = &sites->sites.items[index];
  dumper_begin_trace(dumper, dumper->first_site_trace + index, 0, site->depth);
  for (uint32_t i = 0; i < site->depth; i++) {
    hprof_put_u8(&dumper->stream, frame_id(dumper, sites->frames.items[site->first_frame + i]));
  }
}

static void put_estimate(HprofStream *stream, double estimate) {
  hprof_put_u4(stream, (uint32_t)llround(MIN(estimate, UINT32_MAX)));
}

void dumper_write_sites(Dumper *dumper) {
  if (!dumper->live_sites) return;
  const HprofSites *sites = &dumper->heap->sites;
  HprofStream *stream = &dumper->stream;
  uint32_t count = 0;
  LiveSite live = {0}, all = {0};
  for (uint32_t i = 0; i < sites->sites.count; i++) {
    live.count += dumper->live_sites[i].count;
    live.bytes += dumper->live_sites[i].bytes;
    all.count += sites->sites.items[i].count;
    all.bytes += sites->sites.items[i].bytes;
    if (!dumper->live_sites[i].class_serial) continue;
    write_trace(dumper, i);
    count++;
  }
  hprof_begin_record(stream, HPROF_SITES,
                     HPROF_SITES_HEAD_SIZE + (uint64_t)count * HPROF_SITE_SIZE);
  hprof_put_bytes(stream, NULL, 2 + 4);
  put_estimate(stream, live.bytes);
  put_estimate(stream, live.count);
  hprof_put_u8(stream, (uint64_t)all.bytes);
  hprof_put_u8(stream, (uint64_t)all.count);
  hprof_put_u4(stream, count);
  for (uint32_t i = 0; i < sites->sites.count; i++) {
    const LiveSite *site = &dumper->live_sites[i];
    if (!site->class_serial) continue;
    hprof_put_u1(stream, 0);
    hprof_put_u4(stream, site->class_serial);
    hprof_put_u4(stream, dumper->first_site_trace + i);
    put_estimate(stream, site->bytes);
    put_estimate(stream, site->count);
    put_estimate(stream, sites->sites.items[i].bytes);
    put_estimate(stream, sites->sites.items[i].count);
  }
}
