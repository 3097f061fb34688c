#include "runtime/diagnostics/heap_peak.h"

#include <errno.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/text.h"
#include "gc/native_bytes.h"
#include "hprof/writer/histogram.h"
#include "profiler/formats/profile_json.h"
#include "runtime/diagnostics/heap_dumps.h"
#include "runtime/kernel/subsystem.h"
#include "vm/safepoint.h"

// By how much of the last dump the heap may outgrow it.
static const double NARROW_MARGIN = 1.0 / 3, WIDE_MARGIN = 0.6;
// A look leads to a dump if this much of the margin has been used.
static const double WORTH_A_DUMP = 0.6;
static const double MUCH_LARGER = 1.5;

enum {
  LEAST_FILE_MARGIN_BYTES = 128 << 10,
  LEAST_REPORT_MARGIN_BYTES = 1 << 20,
  // The CPU time for looks that lead to no dump: so much, and one part in so many of the run.
  FIRST_BUDGET_NS = 20 * NS_PER_MS,
  BUDGET_DIVISOR = 10,
  LEAST_TELLING_PERCENT = 50,  // Below it, the bound tells of garbage and not of the heap.
};

typedef struct HeapPeak {
  Runtime *runtime;
  bool is_for_file, is_in_memory;

  Mutex lock;      // Guards the rest. Only the thread that is looking changes `best` and `error`.
  Condition idle;  // That thread has done.
  bool is_looking, has_finished;
  PeakDump best;
  bool has_dump;
  Error error;  // Why the last dump failed, or "".

  uint64_t seen_bytes;        // At the last look,
  uint64_t seen_allocated;    // when so much had been allocated.
  uint64_t dumped_bytes;      // At the last look that led to a dump, even one that failed,
  uint64_t all_dumped_bytes;  // and the sum over all such looks.
  int64_t wasted_ns;
  uint64_t collected_bytes;  // What the last collection that showed growth left.
  bool has_grown;
} HeapPeak;

bool heap_peak_is_for_file(const Runtime *runtime) {
  return runtime->options.heap_dump_at == DUMP_AT_PEAK && runtime->options.heap_dump;
}

// Where most of what is allocated stays, dumps would be most of the work. And the report's should
// disturb its profile little.
static uint64_t margin(const HeapPeak *peak) {
  bool is_narrow = peak->is_for_file && peak->all_dumped_bytes <= peak->seen_allocated / 2;
  double bytes = (double)peak->dumped_bytes * (is_narrow ? NARROW_MARGIN : WIDE_MARGIN);
  return MAX((uint64_t)bytes,
             peak->is_for_file ? LEAST_FILE_MARGIN_BYTES : LEAST_REPORT_MARGIN_BYTES);
}

static uint64_t worth_a_dump(const HeapPeak *peak) {
  return peak->dumped_bytes + (uint64_t)((double)margin(peak) * WORTH_A_DUMP);
}

static uint64_t allocated_so_far(const HeapPeak *peak) {
  return gc_heap_sizes().allocated_bytes + LOAD_RELAXED(peak->runtime->vm->declared_bytes);
}

// Nor can more be live than the heap has in use.
static uint64_t bound(const HeapPeak *peak) {
  uint64_t held = gc_heap_sizes().used_bytes + gc_native_bytes(&peak->runtime->vm->native_bytes);
  return MIN(peak->seen_bytes + allocated_so_far(peak) - peak->seen_allocated, held);
}

static bool is_look_due(HeapPeak *peak) {
  if (peak->is_looking || peak->has_finished) return false;
  uint64_t most_bytes = bound(peak);
  peak->best.most_bytes = MAX(peak->best.most_bytes, most_bytes);
  if (most_bytes <= peak->dumped_bytes + margin(peak)) return false;
  int64_t budget_ns = FIRST_BUDGET_NS + (clock_now_ns() - peak->runtime->start_ns) / BUDGET_DIVISOR;
  return peak->has_grown || peak->wasted_ns < budget_ns;
}

static void on_allocation(void *context, const Event *event) {
  HeapPeak *peak = context;
  SCOPED_LOCK(&peak->lock);
  if (is_look_due(peak)) thread_request(event->thread, REQUEST_INTERLUDE);
}

// Its figure has the VM's own objects too, and those of other VMs, so it is only a hint.
static void on_collection(void *context, const Event *event) {
  HeapPeak *peak = context;
  uint64_t live_bytes =
      event->collection->live_bytes + gc_surviving_native_bytes(&peak->runtime->vm->native_bytes);
  SCOPED_LOCK(&peak->lock);
  if (live_bytes < MAX(worth_a_dump(peak), peak->collected_bytes + margin(peak) / 4)) return;
  peak->collected_bytes = live_bytes;
  peak->has_grown = true;
}

// Looking

static int keep_bytes(void *buffer, const void *bytes, size_t length) {
  buffer_append(buffer, bytes, length);
  return ((Buffer *)buffer)->failed ? ENOMEM : 0;
}

static void dump(HeapPeak *peak, Thread *self, uint64_t live_bytes) {
  int64_t time_ns = clock_now_ns();
  Buffer bytes = {0};
  HeapDumpTarget target = {.path = peak->is_in_memory ? NULL : peak->runtime->options.heap_dump,
                           .is_expanded = true,
                           .sink = keep_bytes,
                           .sink_context = &bytes};
  if (!heap_dump(peak->runtime, self, target, NULL, &peak->error)) {
    buffer_free(&bytes);
    return;
  }
  peak->error.message[0] = '\0';
  buffer_free(&peak->best.dump);
  peak->best = (PeakDump){bytes, live_bytes, time_ns, peak->best.most_bytes};
  peak->has_dump = true;
}

// With no memory to count them, it takes the bound.
static uint64_t count_live_bytes(HeapPeak *peak, Thread *self) {
  SCOPED_SUSPEND_ALL(peak->runtime->vm->threads, self);
  uint64_t live_bytes;
  bool is_counted = histogram_total(peak->runtime->vm, &live_bytes);
  SCOPED_LOCK(&peak->lock);
  peak->best.most_bytes = MAX(peak->best.most_bytes, bound(peak));
  peak->seen_bytes = is_counted ? live_bytes : bound(peak);
  peak->seen_allocated = allocated_so_far(peak);
  peak->best.most_bytes = MAX(peak->best.most_bytes, peak->seen_bytes);
  peak->has_grown = false;
  return peak->seen_bytes;
}

static bool begin_look(HeapPeak *peak) {
  SCOPED_LOCK(&peak->lock);
  if (!is_look_due(peak)) return false;
  return peak->is_looking = true;
}

static void on_interlude(void *context, const Event *event) {
  static const NativeMethod IN_PROFILES = {.signature = PROFILE_JSON_OWN_WORK};
  HeapPeak *peak = context;
  Thread *self = event->thread;
  if (!begin_look(peak)) return;
  STORE_RELAXED(self->primitive, &IN_PROFILES);
  int64_t start_ns = clock_read_ns(self->cpu_clock);
  uint64_t live_bytes = count_live_bytes(peak, self);
  bool is_worth_it = live_bytes >= worth_a_dump(peak);
  if (is_worth_it) dump(peak, self, live_bytes);
  STORE_RELAXED(self->primitive, NULL);

  SCOPED_LOCK(&peak->lock);
  if (is_worth_it) peak->all_dumped_bytes += peak->dumped_bytes = live_bytes;
  if (!is_worth_it) peak->wasted_ns += clock_read_ns(self->cpu_clock) - start_ns;
  peak->is_looking = false;
  condition_broadcast(&peak->idle);
}

// The end

static void publish_file(HeapPeak *peak) {
  Runtime *runtime = peak->runtime;
  const char *path = runtime->options.heap_dump;
  OutputFlags flags = OUTPUT_PRIVATE | (text_ends_with(path, ".gz") ? OUTPUT_GZIP : OUTPUT_PLAIN);
  if (peak->is_in_memory) console_flush();
  if (peak->error.message[0] ||
      (peak->is_in_memory && !output_file_save(path, flags, &peak->best.dump, &peak->error))) {
    runtime_output_failed(runtime, &peak->error);
    return;
  }
  // A share and not a size, since a dump's readers count arrays larger than the collector does.
  int percent = (int)(100 * peak->best.live_bytes / MAX(peak->best.most_bytes, 1));
  SCOPED_BUFFER(what);
  buffer_printf(&what, "a dump of the heap's peak (after %s, ",
                text_duration(peak->best.time_ns - runtime->start_ns).text);
  if (percent >= LEAST_TELLING_PERCENT) {
    buffer_printf(&what, "at %d%% or more of its largest size)", percent);
  } else {
    buffer_append_text(&what, "though a brief higher one may have been missed)");
  }
  console_notice_wrote(buffer_text(&what), path, "nestbox heap");
}

static void stop_looking(HeapPeak *peak) {
  SCOPED_LOCK(&peak->lock);
  peak->has_finished = true;
  while (peak->is_looking) condition_wait(&peak->idle, &peak->lock);
}

void heap_peak_finish(Runtime *runtime) {
  HeapPeak *peak = runtime->heap_peak;
  stop_looking(peak);
  Thread *self = thread_list_find_current(runtime->vm->threads);
  uint64_t end_bytes = count_live_bytes(peak, self);
  if (!peak->is_for_file) return;
  if (!peak->has_dump || end_bytes >= peak->best.live_bytes) dump(peak, self, end_bytes);
  publish_file(peak);
}

uint64_t heap_peak_end_bytes(const Runtime *runtime) {
  return runtime->heap_peak ? runtime->heap_peak->seen_bytes : 0;
}

bool heap_peak_take(Runtime *runtime, bool has_end, PeakDump *taken) {
  HeapPeak *peak = runtime->heap_peak;
  if (!peak || !peak->has_dump) return false;
  if (has_end && (double)peak->best.live_bytes < (double)peak->seen_bytes * MUCH_LARGER)
    return false;
  *taken = peak->best;
  peak->best.dump = (Buffer){0};
  return true;
}

static bool validate(const Options *options, Error *error) {
  return options->heap_dump_at != DUMP_AT_PEAK || options->heap_dump ||
         error_set(error, "--heap-dump-at=peak needs --heap-dump=FILE");
}

static bool is_wanted(const Runtime *runtime) {
  return heap_peak_is_for_file(runtime) || runtime->report;
}

// A file is replaced at each dump, so that it survives a kill. What a pipe has been given cannot
// be.
static bool start(Runtime *runtime, UNUSED Error *error) {
  HeapPeak *peak = runtime->heap_peak;
  peak->runtime = runtime;
  peak->is_for_file = heap_peak_is_for_file(runtime);
  peak->is_in_memory = runtime->report || output_path_is_stream(runtime->options.heap_dump);
  peak->seen_bytes = gc_heap_sizes().used_bytes;
  peak->seen_allocated = allocated_so_far(peak);
  mutex_init(&peak->lock, LOCK_DIAGNOSTIC);
  condition_init(&peak->idle);
  runtime->listeners.heap_peak.heap.wants_live_bytes = true;
  return true;
}

static bool destroy(Runtime *runtime) {
  HeapPeak *peak = runtime->heap_peak;
  buffer_free(&peak->best.dump);
  condition_destroy(&peak->idle);
  mutex_destroy(&peak->lock);
  return true;
}

const Subsystem heap_peak_subsystem = {
    .name = "heap peak",
    .validate = validate,
    .is_wanted = is_wanted,
    .size = sizeof(HeapPeak),
    .start = start,
    .destroy = destroy,
    .handlers = {[EVENT_ALLOCATION] = on_allocation,
                 [EVENT_COLLECTION] = on_collection,
                 [EVENT_INTERLUDE] = on_interlude},
};
