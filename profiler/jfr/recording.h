// One recording: its name, its limits, its file, and which chunks are its own. For recorder.c.

#ifndef NESTBOX_PROFILER_JFR_RECORDING_H
#define NESTBOX_PROFILER_JFR_RECORDING_H

#include "profiler/jfr/history.h"
#include "profiler/jfr/options.h"

// A quarter of the JDK's default, as we keep chunks in memory.
enum { RECORDING_DEFAULT_MAX_BYTES = 64 << 20 };

typedef enum {
  RECORDING_DELAYED,
  RECORDING_RUNNING,
  RECORDING_STOPPED,  // Its time is up, but its file could not be written.
} RecordingState;

typedef struct {
  uint32_t id;
  Buffer name;
  Buffer path;  // Absolute, since the process may change folder. Empty if there is no file.
  RecordingState state;
  int64_t change_ns;  // When its delay or its duration ends, or NO_DEADLINE.
  int64_t duration_ns;
  int64_t max_age_ns;
  uint64_t max_bytes;  // As asked for; see recording_max_bytes.
  bool lists_processes;
  ChunkRange chunks;
  uint64_t saved_end;  // What `chunks.end` was when the file was last tried.
  bool is_failing;     // That try failed.
} Recording;

// The recording begins as delayed, even if by no time.
MUST_CHECK bool recording_init(Recording *recording, uint32_t id, const RecorderOptions *options,
                               int64_t now_ns, int64_t epoch_ns, Error *error);
void recording_free(Recording *recording);

void recording_begin(Recording *recording, const History *history, int64_t now_ns);
// Takes on the newest chunk, and lets go of those past the limits.
void recording_extend(Recording *recording, const History *history, int64_t now_ns);

uint64_t recording_max_bytes(const Recording *recording);
// Tells whether `name` is the recording's name or its id.
bool recording_is_called(const Recording *recording, const char *name);
// Appends "Recording 1: name=1 (running)" and a newline.
void recording_describe(const Recording *recording, Buffer *out);

// Makes `filename` absolute and checks that it could be written. Given NULL or a folder, makes up
// a name that no file has yet, from the time and the recording's id, which is 0 for all recordings.
MUST_CHECK bool recording_choose_path(const char *filename, uint32_t id, int64_t epoch_ns,
                                      Buffer *path, Error *error);

#endif
