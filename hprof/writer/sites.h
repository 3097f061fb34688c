// Allocation sites, for a dump to say where its sampled objects were made.
//
// Each site is a stack trace record, which its objects name, and a row of the one record of sites,
// which estimates how much was allocated there and how much of that is live. Sites that have only
// made garbage are written too, if live objects share their class: a reader needs them to see which
// callers tell a leak from the rest.
//
// This is plain data, which whoever has the samples fills in while the threads are suspended.

#ifndef NESTBOX_HPROF_WRITER_SITES_H
#define NESTBOX_HPROF_WRITER_SITES_H

#include "base/hash.h"

typedef struct {
  uint32_t method, file;  // In `texts`.
  uint32_t line;          // 0 for code that has none.
} HprofSiteFrame;

typedef struct {
  size_t first_frame;  // The innermost.
  uint32_t depth;
  uint32_t class_key;  // Sites of one class have the same.
  double count, bytes;
} HprofSite;

typedef struct {
  uint32_t site;
  double count, bytes;  // What it stands for.
} HprofSample;

// Starts out zeroed.
typedef struct {
  Interner texts;
  ARRAY(HprofSiteFrame) frames;
  ARRAY(HprofSite) sites;
  ARRAY(HprofSample) samples;
  WordMap samples_by_cell;  // From the address of an object, or of its storage, to an index.
} HprofSites;

typedef struct {
  bool (*fill)(void *context, HprofSites *sites);  // Returns false if memory ran out.
  void *context;
} HprofSiteSource;

void hprof_sites_free(HprofSites *sites);

#endif
