// Questions about a profile: who calls a method, which of its lines are heavy, and what changed.

#ifndef NESTBOX_PROFILER_FORMATS_PROFILE_QUERIES_H
#define NESTBOX_PROFILER_FORMATS_PROFILE_QUERIES_H

#include "profiler/formats/profile_output.h"

// `method` is a whole name, or if no method has that, one without its module, class or parameters.
// These answer for each method that it fits, and fail if there is none.
MUST_CHECK bool profile_append_callers(const Profile *profile, const char *method,
                                       const ProfileTableOptions *options, Buffer *out,
                                       Error *error);
MUST_CHECK bool profile_append_listing(const Profile *profile, const char *method,
                                       const ProfileTableOptions *options, Buffer *out,
                                       Error *error);

// Methods are paired by name, since an edit moves their lines.
void profile_append_diff(const Profile *before, const Profile *after,
                         const ProfileTableOptions *options, Buffer *out);

#endif
