// What the table and the answers to questions (profile_queries.c) share, so that they look alike.

#ifndef NESTBOX_PROFILER_FORMATS_PROFILE_TABLE_H
#define NESTBOX_PROFILER_FORMATS_PROFILE_TABLE_H

#include "base/text.h"
#include "profiler/formats/profile_output.h"
#include "profiler/formats/profile_sums.h"

typedef struct {
  const Profile *profile;
  ProfileTableOptions options;
  Buffer *out;
  ProfileSums sums;
} Table;

// If memory runs out, sets `failed` in `out` and returns false. Free the sums either way.
MUST_CHECK bool table_open(Table *table, const Profile *profile, const ProfileTableOptions *options,
                           Buffer *out);

ShortText table_weight_text(const Table *table, double weight);
const char *table_weight_noun(const Table *table);  // "time", "bytes" or "count"
void table_append_title(const Table *table);        // "CPU profile: "
// A weight and its share of the whole, in 17 columns and a gap.
void table_append_weight(const Table *table, double weight);
void table_append_line_heading(const Table *table);
// "main.wren:12"
void table_append_place(const Table *table, StackFrame frame, Buffer *out);
// Ends a list of which not all was shown.
void table_append_more(const Table *table, size_t shown, size_t count);

#endif
