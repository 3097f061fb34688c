// What can be known of an output's path before anything is written there.
//
// A file is often written long after it was named, and a host or a library may change the current
// folder in between. So a path that is kept is *fixed* first, and *shown* in messages.

#ifndef NESTBOX_BASE_OUTPUT_PATH_H
#define NESTBOX_BASE_OUTPUT_PATH_H

#include <limits.h>

#include "base/error.h"

// Returns a copy that means the same file from any folder, or NULL.
char *output_path_fix(const char *path);
// Returns a fixed path as the user gave it, unless the current folder has changed since.
const char *output_path_shown(const char *path);

// Tells whether `path` could be written, and changes nothing.
MUST_CHECK bool output_path_check(const char *path, Error *error);
// Tells whether `path` is a pipe, a device or a descriptor, where nothing written can be replaced.
bool output_path_is_stream(const char *path);
// Returns the descriptor of ours that `path` is a name for, or -1.
int output_path_descriptor(const char *path);
// Follows links, if the file exists. Sets errno if it fails.
MUST_CHECK bool output_path_resolve(const char *path, char target[PATH_MAX]);

#endif
