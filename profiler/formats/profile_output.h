// Writing a profile. A file's extension picks its format; docs/file-formats.md describes each.
//
//   (no file)  a table for a person          profile_table.c
//   .pb.gz     pprof                         profile_pprof.c
//   .folded    stacks for flame graph tools  profile_folded.c
//   .prof      ART's rows, summed over runs  profile_art.c
//
// Call profile_output_check before the script starts, so that a slip of the keyboard does not cost
// a run, and profile_output_save after every round.

#ifndef NESTBOX_PROFILER_FORMATS_PROFILE_OUTPUT_H
#define NESTBOX_PROFILER_FORMATS_PROFILE_OUTPUT_H

#include "profiler/profile.h"

// Tells whether `path` names a format that can hold this kind of profile.
MUST_CHECK bool profile_output_check_name(const char *path, ProfileKind kind, Error *error);
// And also whether it could be written.
MUST_CHECK bool profile_output_check(const char *path, ProfileKind kind, Error *error);

// Returns the command that opens a checked path, for console_notice_wrote.
const char *profile_output_viewer(const char *path);

// Brings the file up to date with the profile. After a failure the file is as it was, and a later
// call makes up for it.
MUST_CHECK bool profile_output_save(Profile *profile, const char *path, Error *error);

// Appends a line of the source of `method`, counted from 1, or nothing if that is not to be had.
typedef void SourceLineReader(void *context, const MethodInfo *method, uint32_t line, Buffer *out);

// Reads from the text that the method itself came with. It needs no context.
SourceLineReader profile_read_kept_line;

typedef struct {
  size_t max_methods;           // 0 means 20.
  size_t max_lines;             // Also the most classes and threads. 0 means 10.
  SourceLineReader *read_line;  // May be NULL.
  void *context;
  const char *title;  // In place of the kind's, such as "CPU". May be NULL.
  bool is_count;      // The weights are neither times nor sizes.
} ProfileTableOptions;

// These append to `out`, and set its `failed` if memory runs out.
void profile_append_table(const Profile *profile, const ProfileTableOptions *options, Buffer *out);
void profile_append_pprof(const Profile *profile, Buffer *out);  // Not compressed.
void profile_append_folded(const Profile *profile, Buffer *out);

// Adds to a .prof file the samples that no earlier call has added.
MUST_CHECK bool profile_merge_art(Profile *profile, const char *path, Error *error);

#endif
