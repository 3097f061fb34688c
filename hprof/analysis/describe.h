// Short texts for the objects, values and roots of a dump, spelt as a script would spell them.

#ifndef NESTBOX_HPROF_ANALYSIS_DESCRIBE_H
#define NESTBOX_HPROF_ANALYSIS_DESCRIBE_H

#include "hprof/reader/dump.h"

// A class's name without its module or package: "Session".
const char *hprof_short_name(const HprofClass *class);

// The code units of a string: Latin-1 bytes, or UTF-16 in either order.
typedef struct {
  const uint8_t *bytes;
  uint32_t count, size;
  bool is_big_endian;
} HprofText;

// Returns false unless the node is a string whose text is in the dump.
bool hprof_find_text(const HprofDump *dump, uint32_t string, HprofText *units);
uint32_t hprof_text_unit(const HprofText *units, size_t index);

// Tells whether the node is a fiber that the dump does not give as parked.
bool hprof_may_be_running_fiber(const HprofDump *dump, uint32_t node);

// A literal if the object has one, and otherwise its class and what sets it apart: `"user:17"`,
// `1..5`, `List of 1,000`, `Thread "main"`, `main.Session`, `class main.Session`, `module main`.
void hprof_describe_object(Buffer *out, const HprofDump *dump, uint32_t node);

// The value in a holder's slot, which is at `offset`.
void hprof_describe_value(Buffer *out, const HprofDump *dump, uint32_t holder, uint32_t slot,
                          HprofType type, size_t offset);

// `local in Worker.run (main.wren:12) on thread "pool"`, `host handle`
void hprof_describe_root(Buffer *out, const HprofDump *dump, uint32_t root_index);
// Tells whether that text sets the root apart from others of its kind.
bool hprof_root_names_thread(const HprofDump *dump, uint32_t root_index);

#endif
