// Short texts for the objects, values and roots of a dump, spelt as a script would spell them.

#ifndef NESTBOX_HPROF_ANALYSIS_DESCRIBE_H
#define NESTBOX_HPROF_ANALYSIS_DESCRIBE_H

#include "hprof/reader/dump.h"

// A class's name without its module or package: "Session".
const char *hprof_short_name(const HprofClass *class);

// A literal if the object has one, and otherwise its class and what sets it apart: `"user:17"`,
// `1..5`, `List of 1,000`, `Thread "main"`, `main.Session`, `class main.Session`, `module main`.
void hprof_describe_object(Buffer *out, const HprofDump *dump, uint32_t node);

// The value in a holder's slot, which is at `offset`.
void hprof_describe_value(Buffer *out, const HprofDump *dump, uint32_t holder, uint32_t slot,
                          HprofType type, size_t offset);

// `local in Worker.run (main.wren:12) on thread "pool"`, `host handle`
void hprof_describe_root(Buffer *out, const HprofDump *dump, uint32_t root_index);

#endif
