// The stages that turn bytes into a HprofDump. Only dump.c calls them.
//
// Records may name others that come later, so one pass is not enough: `scan` checks each record by
// itself and notes where it is, and the later stages look up what the records say of each other.

#ifndef NESTBOX_HPROF_READER_READER_H
#define NESTBOX_HPROF_READER_READER_H

#include "hprof/reader/dump.h"

typedef struct {
  HprofDump *dump;
  Progress *progress;
  Error *error;
  ExitStatus status;
  bool is_partial, was_inflated;
  ARRAY(uint64_t) ids;  // For each node.
  WordMap class_loads;  // From a class's id to the offset of the id of its name.
  WordMap classes;      // From a class's id to its index.
} HprofReader;

MUST_CHECK bool hprof_load_file(HprofReader *reader, const char *path);
MUST_CHECK bool hprof_inflate(HprofReader *reader);  // Leaves plain data as it is.
MUST_CHECK bool hprof_scan(HprofReader *reader);
MUST_CHECK bool hprof_resolve_classes(HprofReader *reader);
MUST_CHECK bool hprof_name_classes(HprofReader *reader);
void hprof_size_classes(HprofReader *reader);
MUST_CHECK bool hprof_link(HprofReader *reader);
MUST_CHECK bool hprof_link_part(HprofReader *reader);  // For a cut dump, in place of hprof_link.

// `name` is spelt as in format.h. Android and the old profiling agent write dots for its slashes.
bool hprof_class_is(const HprofClass *class, const char *name);
// Returns the index of a node's class, or GRAPH_NONE. Needs no links.
uint32_t hprof_find_class(const HprofReader *reader, uint32_t node);

// Releases the dump's bytes, if they are its own.
void hprof_unload(HprofDump *dump);

// These set the status and the error, and return false.
bool hprof_reject(HprofReader *reader, size_t offset, const char *format, ...) PRINTF_LIKE(3, 4);
bool hprof_out_of_memory(HprofReader *reader);
// Follows a failure. If the reading is partial and the data is at fault, this takes the error for
// the end of the dump, and returns true.
bool hprof_accept_cut(HprofReader *reader);

#endif
