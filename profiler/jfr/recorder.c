#include "profiler/jfr/recorder.h"

#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/mutex.h"
#include "base/output_file.h"
#include "base/text.h"
#include "profiler/jfr/recording.h"

// A chunk lasts CHUNK_NS, or as long as it takes to pay for replacing the files at this rate.
#define CHUNK_NS (5 * NS_PER_SECOND)
#define REWRITE_NS_PER_BYTE (NS_PER_SECOND / (1 << 20))
#define SHORTEST_CHUNK_NS NS_PER_SECOND

enum {
  CHUNKS_PER_LIMIT = 4,  // Limits drop whole chunks, so a chunk is kept to a part of each limit.
  SMALLEST_FULL_BYTES = 16 << 10,  // Or chunks would be mostly metadata.
  LARGEST_FULL_BYTES = 8 << 20,
  OVERFULL_BYTES = 16 << 20,  // Reached only if events come faster than the owner rotates.
};

typedef struct {
  JfrChunk chunk;
  uint64_t dropped_events;
} OpenChunk;

struct Recorder {
  Mutex lock;  // Guards the next four. The two flags may also be loaded without it.
  OpenChunk open;
  size_t full_bytes;
  bool is_running;
  bool is_full;

  bool refuses_events;  // Atomic.

  int64_t epoch_offset_ns;  // Added to a monotonic time, gives the time since 1970.
  int64_t chunk_start_ns;
  int64_t chunk_deadline_ns;
  History history;
  ARRAY(Recording) recordings;
  uint32_t last_id;
};

Recorder *recorder_new(int64_t now_ns, int64_t epoch_ns) {
  Recorder *recorder = calloc(1, sizeof *recorder);
  if (!recorder) return NULL;
  mutex_init(&recorder->lock, LOCK_DIAGNOSTIC);
  recorder->epoch_offset_ns = epoch_ns - now_ns;
  recorder->chunk_deadline_ns = NO_DEADLINE;
  return recorder;
}

void recorder_free(Recorder *recorder) {
  if (!recorder) return;
  for (size_t i = 0; i < recorder->recordings.count; i++) {
    recording_free(&recorder->recordings.items[i]);
  }
  free(recorder->recordings.items);
  history_free(&recorder->history);
  jfr_chunk_free(&recorder->open.chunk);
  mutex_destroy(&recorder->lock);
  free(recorder);
}

// Adding events.

bool recorder_is_running(const Recorder *recorder) { return LOAD_RELAXED(recorder->is_running); }

void recorder_refuse_events(Recorder *recorder, bool refuses) {
  STORE_RELAXED(recorder->refuses_events, refuses);
}

JfrChunk *recorder_lock(Recorder *recorder) {
  if (LOAD_RELAXED(recorder->refuses_events)) return NULL;
  if (!recorder_is_running(recorder)) return NULL;
  mutex_lock(&recorder->lock);
  if (recorder->is_running) {
    if (jfr_chunk_size(&recorder->open.chunk) < OVERFULL_BYTES) return &recorder->open.chunk;
    recorder->open.dropped_events++;
  }
  mutex_unlock(&recorder->lock);
  return NULL;
}

bool recorder_unlock(Recorder *recorder) {
  bool has_filled =
      !recorder->is_full && jfr_chunk_size(&recorder->open.chunk) >= recorder->full_bytes;
  if (has_filled) STORE_RELAXED(recorder->is_full, true);
  mutex_unlock(&recorder->lock);
  return has_filled;
}

// Rotation.

static OpenChunk take_open_chunk(Recorder *recorder) {
  SCOPED_LOCK(&recorder->lock);
  OpenChunk taken = recorder->open;
  recorder->open = (OpenChunk){0};
  STORE_RELAXED(recorder->is_full, false);
  return taken;
}

static bool is_chunk_wanted(void *context, uint64_t number) {
  const Recorder *recorder = context;
  for (size_t i = 0; i < recorder->recordings.count; i++) {
    if (chunk_range_has(recorder->recordings.items[i].chunks, number)) return true;
  }
  return false;
}

static void set_running(Recorder *recorder, bool is_running, size_t full_bytes) {
  SCOPED_LOCK(&recorder->lock);
  STORE_RELAXED(recorder->is_running, is_running);
  recorder->full_bytes = full_bytes;
}

// Follows every change to the recordings: frees the chunks that none wants, and decides how long
// and how big the open chunk may get.
static void settle(Recorder *recorder) {
  history_prune(&recorder->history, is_chunk_wanted, recorder);
  bool is_running = false;
  uint64_t full_bytes = LARGEST_FULL_BYTES;
  int64_t longest_ns = NO_DEADLINE, rewrite_ns = 0;
  for (size_t i = 0; i < recorder->recordings.count; i++) {
    const Recording *recording = &recorder->recordings.items[i];
    if (recording->state != RECORDING_RUNNING) continue;
    is_running = true;
    full_bytes = MIN(full_bytes, recording_max_bytes(recording) / CHUNKS_PER_LIMIT);
    if (recording->max_age_ns) {
      longest_ns = MIN(longest_ns, recording->max_age_ns / CHUNKS_PER_LIMIT);
    }
    if (recording->path.length > 0) {
      rewrite_ns +=
          (int64_t)history_size(&recorder->history, recording->chunks) * REWRITE_NS_PER_BYTE;
    }
  }
  int64_t chunk_ns = MIN(MAX(CHUNK_NS, rewrite_ns), MAX(longest_ns, SHORTEST_CHUNK_NS));
  recorder->chunk_deadline_ns = is_running ? recorder->chunk_start_ns + chunk_ns : NO_DEADLINE;
  set_running(recorder, is_running, MAX(full_bytes, SMALLEST_FULL_BYTES));
  if (!is_running) {
    OpenChunk stragglers = take_open_chunk(recorder);
    jfr_chunk_free(&stragglers.chunk);
  }
}

// If memory runs out, one chunk is lost and the recordings carry on.
static void rotate(Recorder *recorder, int64_t now_ns) {
  int64_t start_ns = recorder->chunk_start_ns;
  recorder->chunk_start_ns = now_ns;
  if (!recorder_is_running(recorder)) return;

  OpenChunk open = take_open_chunk(recorder);
  if (open.dropped_events > 0) {
    JFR_ADD(&open.chunk, JFR_EVENTS_DROPPED, AS_INTEGER(now_ns), AS_INTEGER(open.dropped_events));
  }
  SCOPED_BUFFER(bytes);
  jfr_chunk_encode(&open.chunk, start_ns, now_ns, start_ns + recorder->epoch_offset_ns, &bytes);
  jfr_chunk_free(&open.chunk);
  if (!history_add(&recorder->history, start_ns, now_ns, &bytes)) {
    console_notice("out of memory: lost %s of a recording", text_duration(now_ns - start_ns).text);
  }
  for (size_t i = 0; i < recorder->recordings.count; i++) {
    Recording *recording = &recorder->recordings.items[i];
    if (recording->state != RECORDING_RUNNING) continue;
    recording_extend(recording, &recorder->history, now_ns);
  }
  settle(recorder);
}

// Ends the delays and durations that have run out. They fall between chunks.
static void change_states(Recorder *recorder, int64_t now_ns) {
  bool has_rotated = false;
  for (size_t i = 0; i < recorder->recordings.count; i++) {
    Recording *recording = &recorder->recordings.items[i];
    if (recording->change_ns > now_ns) continue;
    if (!has_rotated) rotate(recorder, now_ns);
    has_rotated = true;
    if (recording->state == RECORDING_DELAYED) {
      recording_begin(recording, &recorder->history, now_ns);
    } else {
      recording->state = RECORDING_STOPPED;
      recording->change_ns = NO_DEADLINE;
      recording->is_failing = false;  // Failing the last time is worth another report.
    }
  }
  if (has_rotated) settle(recorder);
}

// Files.

static void remove_recording(Recorder *recorder, Recording *recording) {
  recording_free(recording);
  const Recording *last = &recorder->recordings.items[--recorder->recordings.count];
  memmove(recording, recording + 1, (size_t)(last - recording) * sizeof *recording);
  settle(recorder);
}

static bool is_file_behind(const Recording *recording) {
  return recording->path.length > 0 && recording->saved_end != recording->chunks.end;
}

// Returns false only for a failure that is news.
static bool update_file(Recorder *recorder, Recording *recording, Error *error) {
  const char *path = recording->path.bytes;
  recording->saved_end = recording->chunks.end;
  // What a pipe or a device has been given cannot be replaced, so it is written only at the end.
  if (recording->state == RECORDING_RUNNING && output_path_is_stream(path)) return true;
  bool was_failing = recording->is_failing;
  recording->is_failing = !history_save(&recorder->history, recording->chunks, path, error);
  return !recording->is_failing || was_failing;
}

static void announce(const Recording *recording) {
  console_notice_wrote("a flight recording", recording->path.bytes, "jfr summary");
}

int64_t recorder_deadline(const Recorder *recorder) {
  int64_t at_once_ns = recorder->chunk_start_ns;
  int64_t deadline_ns = LOAD_RELAXED(recorder->is_full) ? at_once_ns : recorder->chunk_deadline_ns;
  for (size_t i = 0; i < recorder->recordings.count; i++) {
    const Recording *recording = &recorder->recordings.items[i];
    int64_t due_ns = is_file_behind(recording) ? at_once_ns : recording->change_ns;
    deadline_ns = MIN(deadline_ns, due_ns);
  }
  return deadline_ns;
}

bool recorder_tick(Recorder *recorder, int64_t now_ns, Error *error) {
  change_states(recorder, now_ns);
  if (LOAD_RELAXED(recorder->is_full) || now_ns >= recorder->chunk_deadline_ns) {
    rotate(recorder, now_ns);
  }
  bool succeeded = true;
  Error later_error;
  for (size_t i = 0; i < recorder->recordings.count;) {
    Recording *recording = &recorder->recordings.items[i];
    if (is_file_behind(recording)) {
      succeeded &= update_file(recorder, recording, succeeded ? error : &later_error);
      if (recording->state == RECORDING_STOPPED && !recording->is_failing) {
        announce(recording);
        remove_recording(recorder, recording);
        continue;
      }
    }
    i++;
  }
  return succeeded;
}

bool recorder_finish(Recorder *recorder, int64_t now_ns, Error *error) {
  rotate(recorder, now_ns);
  bool succeeded = true;
  Error later_error;
  while (recorder->recordings.count > 0) {
    Recording *recording = &recorder->recordings.items[0];
    if (recording->path.length > 0 && recording->state != RECORDING_DELAYED) {
      bool is_saved = history_save(&recorder->history, recording->chunks, recording->path.bytes,
                                   succeeded ? error : &later_error);
      if (is_saved) announce(recording);
      succeeded &= is_saved;
    }
    remove_recording(recorder, recording);
  }
  return succeeded;
}

// A thread that is adding an event may be stuck in malloc, on a lock that the crashed one holds.
static bool lock_unless_stuck(Recorder *recorder) {
  int64_t deadline_ns = clock_deadline_after(NS_PER_SECOND);
  while (!mutex_try_lock(&recorder->lock)) {
    if (clock_now_ns() >= deadline_ns) return false;
    poll(NULL, 0, 1);
  }
  return true;
}

void recorder_save_after_crash(Recorder *recorder, const JfrChunk *last, int64_t now_ns) {
  SCOPED_BUFFER(bytes);
  int64_t start_ns = recorder->chunk_start_ns, offset_ns = recorder->epoch_offset_ns;
  if (lock_unless_stuck(recorder)) {
    jfr_chunk_encode(&recorder->open.chunk, start_ns, now_ns, start_ns + offset_ns, &bytes);
    mutex_unlock(&recorder->lock);
  } else {
    console_notice("the crash blocked the recorder: lost the last %s of a recording",
                   text_duration(now_ns - start_ns).text);
  }
  jfr_chunk_encode(last, now_ns, now_ns, now_ns + offset_ns, &bytes);
  for (size_t i = 0; i < recorder->recordings.count; i++) {
    const Recording *recording = &recorder->recordings.items[i];
    if (recording->state != RECORDING_RUNNING || recording->path.length == 0) continue;
    Error error;
    if (history_save_with(&recorder->history, recording->chunks, &bytes, recording->path.bytes,
                          &error)) {
      announce(recording);
    } else {
      console_notice("%s", error.message);
    }
  }
}

bool recorder_is_ending_one(const Recorder *recorder, int64_t now_ns) {
  for (size_t i = 0; i < recorder->recordings.count; i++) {
    const Recording *recording = &recorder->recordings.items[i];
    if (recording->state == RECORDING_RUNNING && recording->change_ns <= now_ns) return true;
  }
  return false;
}

bool recorder_lists_processes(const Recorder *recorder) {
  for (size_t i = 0; i < recorder->recordings.count; i++) {
    const Recording *recording = &recorder->recordings.items[i];
    if (recording->state == RECORDING_RUNNING && recording->lists_processes) return true;
  }
  return false;
}

// Commands.

static Recording *find_recording(Recorder *recorder, const char *name, Error *error) {
  for (size_t i = 0; i < recorder->recordings.count; i++) {
    Recording *recording = &recorder->recordings.items[i];
    if (recording_is_called(recording, name)) return recording;
  }
  error_set(error, "there is no recording named '%s'; JFR.check lists them", name);
  return NULL;
}

// A recording keeps replacing its file, so anything else that was written there would be lost.
static bool check_path_is_free(const Recorder *recorder, const Buffer *path,
                               const Recording *writer, Error *error) {
  for (size_t i = 0; i < recorder->recordings.count && path->length > 0; i++) {
    const Recording *other = &recorder->recordings.items[i];
    if (other != writer && strcmp(buffer_text(&other->path), path->bytes) == 0) {
      return error_set(error, "%s is the file of recording %u", path->bytes, other->id);
    }
  }
  return true;
}

static void append_path(Buffer *reply, const Buffer *path) {
  buffer_append_text(reply, " written to:\n\n");
  text_append_printable(reply, path->bytes, path->length);
  buffer_append_byte(reply, '\n');
}

static void append_start_reply(const Recording *recording, Buffer *reply) {
  if (recording->state == RECORDING_DELAYED) {
    buffer_printf(reply, "Recording %u is scheduled to start.", recording->id);
  } else {
    buffer_printf(reply, "Started recording %u.", recording->id);
  }
  if (recording->max_bytes == 0) {
    buffer_printf(reply, " No size limit specified, using maxsize=%dMB as default.",
                  RECORDING_DEFAULT_MAX_BYTES >> 20);
  }
  if (recording->path.length > 0) {
    buffer_append_text(reply, " The result will be");
    append_path(reply, &recording->path);
    return;
  }
  buffer_printf(reply, "\n\nUse jcmd %d JFR.dump name=%u filename=FILEPATH", getpid(),
                recording->id);
  buffer_append_text(reply, " to copy recording data to file.\n");
}

bool recorder_start(Recorder *recorder, const RecorderOptions *options, int64_t now_ns,
                    Buffer *reply, Error *error) {
  Recording recording;
  bool is_valid = recording_init(&recording, recorder->last_id + 1, options, now_ns,
                                 now_ns + recorder->epoch_offset_ns, error) &&
                  check_path_is_free(recorder, &recording.path, NULL, error);
  if (is_valid && options->name && find_recording(recorder, options->name, error)) {
    is_valid = error_set(error, "there is already a recording named '%s'", options->name);
  }
  if (is_valid && !ARRAY_PUSH(&recorder->recordings, recording)) {
    is_valid = error_out_of_memory(error);
  }
  if (!is_valid) {
    recording_free(&recording);
    return false;
  }
  recorder->last_id++;  // Only now, so that a refused start uses up no number.
  change_states(recorder, now_ns);
  append_start_reply(&recorder->recordings.items[recorder->recordings.count - 1], reply);
  return true;
}

bool recorder_check(Recorder *recorder, const RecorderOptions *options, int64_t now_ns,
                    Buffer *reply, Error *error) {
  change_states(recorder, now_ns);
  if (options->name) {
    const Recording *recording = find_recording(recorder, options->name, error);
    if (recording) recording_describe(recording, reply);
    return recording != NULL;
  }
  if (recorder->recordings.count == 0) buffer_append_text(reply, "No available recordings.\n");
  for (size_t i = 0; i < recorder->recordings.count; i++) {
    recording_describe(&recorder->recordings.items[i], reply);
  }
  return true;
}

static void append_outcome(Buffer *reply, const char *verb, const Recording *recording) {
  buffer_printf(reply, "%s recording", verb);
  if (!recording) return;
  buffer_append_text(reply, " \"");
  text_append_printable(reply, recording->name.bytes, recording->name.length);
  buffer_append_byte(reply, '"');
}

// Writes the chunks for a dump or a stop. `recording` is NULL for a dump of all recordings.
static bool save_and_reply(Recorder *recorder, const Recording *recording, ChunkRange chunks,
                           const Buffer *path, const char *verb, Buffer *reply, Error *error) {
  if (!history_save(&recorder->history, chunks, path->bytes, error)) return false;
  append_outcome(reply, verb, recording);
  buffer_printf(reply, ", %s", text_size(history_size(&recorder->history, chunks)).text);
  append_path(reply, path);
  return true;
}

typedef struct {
  int64_t start_ns;
  int64_t end_ns;
} Interval;

static int64_t resolve(const Recorder *recorder, Moment moment, int64_t now_ns, int64_t unset_ns) {
  if (moment.kind == MOMENT_UNSET) return unset_ns;
  if (moment.kind == MOMENT_BEFORE_NOW) return now_ns - moment.ns;
  return moment.ns - recorder->epoch_offset_ns;
}

static bool find_dump_times(const Recorder *recorder, const RecorderOptions *options,
                            int64_t now_ns, Interval *times, Error *error) {
  times->start_ns = resolve(recorder, options->begin, now_ns, INT64_MIN);
  times->end_ns = resolve(recorder, options->end, now_ns, INT64_MAX);
  if (options->max_age_ns != 0) {
    if (options->begin.kind != MOMENT_UNSET || options->end.kind != MOMENT_UNSET) {
      return error_set(error, "maxage cannot be combined with begin or end");
    }
    times->start_ns = now_ns - options->max_age_ns;
  }
  return times->start_ns <= times->end_ns || error_set(error, "end is before begin");
}

static ChunkRange select_chunks(const History *history, ChunkRange chunks, Interval times,
                                const RecorderOptions *options) {
  chunks = history_between(history, chunks, times.start_ns, times.end_ns);
  if (options->max_bytes == 0) return chunks;
  // Whoever says only where to begin wants to see what came next.
  bool reads_onward = options->begin.kind != MOMENT_UNSET && options->end.kind == MOMENT_UNSET;
  return (reads_onward ? history_oldest : history_newest)(history, chunks, options->max_bytes);
}

bool recorder_dump(Recorder *recorder, const RecorderOptions *options, int64_t now_ns,
                   Buffer *reply, Error *error) {
  change_states(recorder, now_ns);
  if (recorder->recordings.count == 0) {
    return error_set(error, "there is no recording to dump; JFR.start starts one");
  }
  Recording *recording = options->name ? find_recording(recorder, options->name, error) : NULL;
  if (options->name && !recording) return false;
  Interval times;
  SCOPED_BUFFER(path);
  if (!find_dump_times(recorder, options, now_ns, &times, error) ||
      !recording_choose_path(options->filename, recording ? recording->id : 0,
                             now_ns + recorder->epoch_offset_ns, &path, error) ||
      !check_path_is_free(recorder, &path, recording, error)) {
    return false;
  }
  rotate(recorder, now_ns);
  ChunkRange chunks = recording ? recording->chunks : (ChunkRange){0, UINT64_MAX};
  chunks = select_chunks(&recorder->history, chunks, times, options);
  return save_and_reply(recorder, recording, chunks, &path, "Dumped", reply, error);
}

bool recorder_stop(Recorder *recorder, const RecorderOptions *options, int64_t now_ns,
                   Buffer *reply, Error *error) {
  change_states(recorder, now_ns);
  if (!options->name) return error_set(error, "name is required; JFR.check lists the recordings");
  Recording *recording = find_recording(recorder, options->name, error);
  if (!recording) return false;
  SCOPED_BUFFER(given_path);
  if (options->filename &&
      !(recording_choose_path(options->filename, recording->id, now_ns + recorder->epoch_offset_ns,
                              &given_path, error) &&
        check_path_is_free(recorder, &given_path, recording, error))) {
    return false;
  }
  const Buffer *path = options->filename ? &given_path : &recording->path;
  if (path->length > 0 && recording->state != RECORDING_DELAYED) {
    rotate(recorder, now_ns);
    if (!save_and_reply(recorder, recording, recording->chunks, path, "Stopped", reply, error)) {
      return false;
    }
  } else {
    append_outcome(reply, "Stopped", recording);
    buffer_append_text(reply, ".\n");
  }
  remove_recording(recorder, recording);
  return true;
}
