// What can be asked of the recorder: the options of JFR.start, JFR.check, JFR.dump and JFR.stop.

#ifndef NESTBOX_PROFILER_JFR_OPTIONS_H
#define NESTBOX_PROFILER_JFR_OPTIONS_H

#include "base/buffer.h"

typedef enum {
  RECORDER_START = 1 << 0,
  RECORDER_CHECK = 1 << 1,
  RECORDER_DUMP = 1 << 2,
  RECORDER_STOP = 1 << 3,
} RecorderCommand;

typedef struct {
  enum { MOMENT_UNSET, MOMENT_SINCE_1970, MOMENT_BEFORE_NOW } kind;
  int64_t ns;
} Moment;

// Zero means that an option was not given. The texts are borrowed.
typedef struct {
  const char *name;  // A number names a recording by its id.
  const char *filename;
  int64_t delay_ns;
  int64_t duration_ns;
  int64_t max_age_ns;
  uint64_t max_bytes;
  Moment begin;
  Moment end;
  bool dumps_on_exit;
  bool lists_processes;

  // The JDK's, which we take but do not follow. See recorder_options_append_notes.
  const char *settings;
  bool wants_paths_to_roots;
  bool ignored_switch;
  int64_t ignored_ns;
} RecorderOptions;

// Sets one option from its text, such as "maxsize" and "10M", if the command has that option.
//
// `begin` and `end` take an instant (2030-03-17T09:00:00Z, or with an offset such as +01:00), a
// local date and time (2030-03-17T09:00), a time today (09:00:30.5), or a time ago (-5m).
// `epoch_ns` says which day is today.
MUST_CHECK bool recorder_options_set(RecorderOptions *options, RecorderCommand command,
                                     const char *key, const char *value, int64_t epoch_ns,
                                     Error *error);

// Says so if an option was given that asks for events which the recording will not have.
void recorder_options_append_notes(const RecorderOptions *options, Buffer *reply);

#endif
