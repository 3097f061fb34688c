// The flight recorder: keeps the recent past of a running program, to be written out on demand.
//
// Events go into one open chunk, whichever recordings are running. Every few seconds, and whenever
// a recording starts, stops or is dumped, that chunk is *rotated*: finished, added to the history,
// and replaced with an empty one. Then each recording lets go of the chunks that are past its
// limits of size and age.
//
// A recording that has a file brings it up to date after every rotation, so that `kill -9` costs
// only the open chunk. Appending would be cheaper, but a kill can tear a write, and the JDK's tools
// reject the whole of a file whose last chunk is torn. So the file is replaced, and to keep that
// cheap, chunks last longer as it grows.
//
// The recorder has no thread and reads no clock. It has two kinds of caller:
//
// - Any thread may add events, between recorder_lock and recorder_unlock. That lock is never held
//   while a chunk is encoded or a file written, so a slow disk cannot stall the script.
//
//     JfrChunk *chunk = recorder_lock(recorder);
//     if (!chunk) return;
//     JFR_ADD(chunk, JFR_THREAD_END, AS_INTEGER(now_ns), {.thread = &thread}, {.thread = &thread});
//     if (recorder_unlock(recorder)) (wake the thread that calls recorder_tick);
//
// - The owner makes all the other calls, one at a time, with times that never go back.

#ifndef NESTBOX_PROFILER_JFR_RECORDER_H
#define NESTBOX_PROFILER_JFR_RECORDER_H

#include "profiler/jfr/chunk.h"
#include "profiler/jfr/options.h"

typedef struct Recorder Recorder;

// `now_ns` and `epoch_ns` are one moment on the two clocks. Returns NULL if memory ran out.
Recorder *recorder_new(int64_t now_ns, int64_t epoch_ns);
// Writes nothing; see recorder_finish.
void recorder_free(Recorder *recorder);

// Tells whether events are wanted. Any thread may ask, and it costs one load.
bool recorder_is_running(const Recorder *recorder);

// Returns the open chunk, with a lock of level LOCK_DIAGNOSTIC held. Returns NULL, with no lock, if
// no recording is running, or if the chunk is overfull, which is counted in the recording.
JfrChunk *recorder_lock(Recorder *recorder);
// Returns true, once for each chunk, when it has become big enough for recorder_tick to be due.
bool recorder_unlock(Recorder *recorder);

// The four commands. Each appends to `reply` what jcmd should print.
//
// A start with a duration, and a dump, make up a file name if given none. A dump without a name
// takes all recordings. A stop needs a name, and discards the data if there is no file; if the file
// cannot be written, the recording stays, so that another can be tried.
MUST_CHECK bool recorder_start(Recorder *recorder, const RecorderOptions *options, int64_t now_ns,
                               Buffer *reply, Error *error);
MUST_CHECK bool recorder_check(Recorder *recorder, const RecorderOptions *options, int64_t now_ns,
                               Buffer *reply, Error *error);
MUST_CHECK bool recorder_dump(Recorder *recorder, const RecorderOptions *options, int64_t now_ns,
                              Buffer *reply, Error *error);
MUST_CHECK bool recorder_stop(Recorder *recorder, const RecorderOptions *options, int64_t now_ns,
                              Buffer *reply, Error *error);

// Returns when recorder_tick is next due, or NO_DEADLINE. Ask again after every command.
int64_t recorder_deadline(const Recorder *recorder);
// Does what is due, if anything: rotates, updates files, ends delays and durations. A file that
// keeps failing is reported once, and tried again after each rotation.
MUST_CHECK bool recorder_tick(Recorder *recorder, int64_t now_ns, Error *error);

// For shutdown: stops every recording, writes those that have a file, and says so on stderr.
// Carries on after a failure, and reports the first.
MUST_CHECK bool recorder_finish(Recorder *recorder, int64_t now_ns, Error *error);

// For a signal handler. After a crash in malloc, adding an event may block with the lock held.
void recorder_refuse_events(Recorder *recorder, bool refuses);

// Writes each running recording that has a file, with the open chunk and then `last`. It stops
// none, and frees nothing: a thread that crashed in malloc still holds its arena's lock.
void recorder_save_after_crash(Recorder *recorder, const JfrChunk *last, int64_t now_ns);

// Tells whether a running recording's duration is over, so that the next call will stop it.
bool recorder_is_ending_one(const Recorder *recorder, int64_t now_ns);

// Tells whether a running recording has asked for jdk.SystemProcess.
bool recorder_lists_processes(const Recorder *recorder);

#endif
