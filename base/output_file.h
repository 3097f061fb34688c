// Safe file output: a failure or a kill never leaves half a file in place of a whole one.
//
// A regular file is written under another name, with the permissions of the one that it replaces,
// and renamed when it is complete; over a bind mount, which refuses that, it is copied. Pipes,
// devices and streamed logs are written in place, and so is a file whose folder takes no other.
// Writes are buffered, and the first failure is kept until output_file_commit reports it, so a
// writer checks once. A forked child can do nothing to a file that its parent opened.

#ifndef NESTBOX_BASE_OUTPUT_FILE_H
#define NESTBOX_BASE_OUTPUT_FILE_H

#include <signal.h>

#include "base/buffer.h"
#include "base/output_path.h"

typedef struct OutputFile OutputFile;

typedef enum {
  OUTPUT_PLAIN = 0,
  OUTPUT_PRIVATE = 1 << 0,   // A new file gets mode 0600, since it holds users' data.
  OUTPUT_GZIP = 1 << 1,      // Compress.
  OUTPUT_STREAMED = 1 << 2,  // Write in place, so that the file can be read while it grows.
  OUTPUT_HELD = 1 << 3,      // Spare what is in that place until output_file_release.
} OutputFlags;

// Takes the next bytes of a file that goes to memory. Returns 0, or an errno value.
typedef int OutputSink(void *context, const void *bytes, size_t length);

OutputFile *output_file_open(const char *path, OutputFlags flags, Error *error);
// The descriptor stays open, and the caller's.
OutputFile *output_file_to_descriptor(int fd, OutputFlags flags, Error *error);
OutputFile *output_file_to_sink(OutputSink *sink, void *context, OutputFlags flags, Error *error);

// For a log that is opened during a start-up, once that has succeeded. If it would replace an
// earlier one it has waited in memory, and a commit would have failed. Any thread may call this.
void output_file_release(OutputFile *file);

// Unless the file is compressed, one write never reaches the system in two parts.
void output_file_write(OutputFile *file, const void *bytes, size_t length);
// A buffer that ran out of memory fails the file.
void output_file_write_buffer(OutputFile *file, const Buffer *buffer);
void output_file_flush(OutputFile *file);
// Lets a long job give up early.
bool output_file_has_failed(const OutputFile *file);
// Counts the bytes given so far, before compression.
uint64_t output_file_size(const OutputFile *file);

// Either of these ends the file and frees it. After a failed commit or a discard, what was at the
// path before is still there.
MUST_CHECK bool output_file_commit(OutputFile *file, Error *error);
void output_file_discard(OutputFile *file);

// Opens, writes and commits.
MUST_CHECK bool output_file_save(const char *path, OutputFlags flags, const Buffer *content,
                                 Error *error);

// A write can raise SIGPIPE or SIGXFSZ as well as fail. What a signal does is the host's choice, so
// between these two they are not ignored but blocked for this thread, and taken if they came.
void write_begin_quietly(sigset_t *before);
void write_end_quietly(const sigset_t *before, bool has_fallen_short);

// Writes everything, quietly, however many calls that takes. Returns 0, or an errno value.
MUST_CHECK int write_fully(int fd, const void *bytes, size_t length);

#endif
