// A file that adds up over many runs, which may end at the same moment.
//
// Adding is read, add, replace, all under a lock on the file. ART rewrites its profile in place, so
// a kill or a full disk can cost it every earlier run. We rename a new file over the old, which has
// a catch: the lock belongs to the old file. Whoever was waiting for it wakes up holding a file
// that no longer has the name, and must notice that and start again.

#ifndef NESTBOX_BASE_SUMMED_FILE_H
#define NESTBOX_BASE_SUMMED_FILE_H

#include "base/buffer.h"

// Appends the file's new content to `sum`. Or else says what is wrong with `earlier`, and changes
// nothing; it is then called again with an empty one.
typedef bool SummedFileAdder(void *context, const Buffer *earlier, Buffer *sum, Error *damage);

// A damaged file is kept under another name, with a notice. A pipe or a device has no past.
MUST_CHECK bool summed_file_add(const char *path, SummedFileAdder *add, void *context,
                                Error *error);

// Appends what the file holds, which is nothing if there is none yet.
MUST_CHECK bool summed_file_read(const char *path, Buffer *content, Error *error);

#endif
