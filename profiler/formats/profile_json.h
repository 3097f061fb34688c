// A time profile, summed in the three ways that the page shows it: by call path for the flame
// graph, by method for the table, and by line for the source.
//
// The sums are made here rather than in the browser, since a long run has too many distinct stacks
// to send. The tree alone is pruned, of its narrowest frames; the other sums are exact.

#ifndef NESTBOX_PROFILER_FORMATS_PROFILE_JSON_H
#define NESTBOX_PROFILER_FORMATS_PROFILE_JSON_H

#include "profiler/profile.h"

// The frame in which the report dumps a growing heap. Its samples are left out.
#define PROFILE_JSON_OWN_WORK "[heap peak]"

enum { PROFILE_JSON_MAX_FRAMES = 8000, PROFILE_JSON_MAX_SOURCE_BYTES = 4 << 20 };

// Appends the text of the module that `method` is in. Returns false if it is not the user's own.
typedef bool SourceReader(void *context, const MethodInfo *method, Buffer *out);

// Sets the buffer's `failed` if memory runs out.
void profile_append_json(const Profile *profile, SourceReader *read_source, void *context,
                         Buffer *out);

#endif
