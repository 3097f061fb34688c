#include "runtime/report/thread_watch.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/json.h"

enum { MAX_POINTS = 512, LEAST_INTERVAL_NS = 4 * NS_PER_MS };

static int64_t interval_at(const ThreadWatch *watch, int64_t now_ns) {
  return MAX((now_ns - watch->start_ns) / (MAX_POINTS / 2), LEAST_INTERVAL_NS);
}

// The clock only adds up, so a point can be dropped with no loss to the totals.
static void add_point(const ThreadWatch *watch, WatchedThread *entry, int64_t now_ns) {
  WatchPoint *points = entry->points.items;
  if (entry->points.count >= MAX_POINTS) {
    size_t kept = 1;
    for (size_t i = 1; i < entry->points.count; i++) {
      int64_t gap_ns = points[i].time_ns - points[kept - 1].time_ns;
      if (gap_ns >= interval_at(watch, now_ns)) points[kept++] = points[i];
    }
    entry->points.count = kept;
  }
  WatchPoint point = {now_ns, clock_read_ns(entry->thread->cpu_clock)};
  // If memory has run out, the next point covers this one's time.
  if (point.cpu_ns > 0 && !ARRAY_PUSH(&entry->points, point)) return;
}

static int64_t look(void *context, UNUSED int64_t due_ns) {
  ThreadWatch *watch = context;
  SCOPED_LOCK(&watch->lock);
  int64_t now_ns = clock_now_ns();
  bool is_idle = watch->unwatched_count == 0;
  for (WatchedThread *entry = watch->threads; entry < watch->threads + watch->count; entry++) {
    if (!entry->thread) continue;
    add_point(watch, entry, now_ns);
    ThreadState state = LOAD_RELAXED(entry->thread->state);
    is_idle &= state != THREAD_RUNNABLE && state != THREAD_SUSPENDED;
  }
  if (is_idle) watch->idle_ns += now_ns - watch->last_look_ns;
  watch->last_look_ns = now_ns;
  return now_ns + interval_at(watch, now_ns);
}

void thread_watch_init(ThreadWatch *watch) {
  watch->daemon = (Daemon){.name = "report", .job = look, .context = watch};
  daemon_init(&watch->daemon);
  mutex_init(&watch->lock, LOCK_LEAF);
  watch->start_ns = watch->last_look_ns = clock_now_ns();
}

void thread_watch_free(ThreadWatch *watch) {
  daemon_destroy(&watch->daemon);
  mutex_destroy(&watch->lock);
  for (size_t i = 0; i < watch->count; i++) free(watch->threads[i].points.items);
}

// A host's thread may come and go many times, and keeps its entry.
void thread_watch_add_thread(ThreadWatch *watch, const Thread *thread) {
  SCOPED_LOCK(&watch->lock);
  size_t i = 0;
  while (i < watch->count && watch->threads[i].id != thread->kernel_id) i++;
  if (i == COUNT_OF(watch->threads)) {
    watch->unwatched_count++;
    return;
  }
  watch->count = MAX(watch->count, i + 1);
  watch->threads[i].id = thread->kernel_id;
  watch->threads[i].thread = thread;
  add_point(watch, &watch->threads[i], clock_now_ns());
}

void thread_watch_remove_thread(ThreadWatch *watch, const Thread *thread) {
  SCOPED_LOCK(&watch->lock);
  for (size_t i = 0; i < watch->count; i++) {
    if (watch->threads[i].thread != thread) continue;
    add_point(watch, &watch->threads[i], clock_now_ns());
    watch->threads[i].thread = NULL;
    return;
  }
  if (watch->unwatched_count > 0) watch->unwatched_count--;
}

void thread_watch_forget_idle_time(ThreadWatch *watch) {
  SCOPED_LOCK(&watch->lock);
  watch->idle_ns = 0;
  watch->last_look_ns = clock_now_ns();
}

// The caller is not runnable now, which says nothing of the time since the last look.
void thread_watch_stop(ThreadWatch *watch) {
  daemon_stop(&watch->daemon);
  int64_t idle_ns = watch->idle_ns;
  look(watch, 0);
  watch->idle_ns = idle_ns;
}

void thread_watch_append_json(ThreadWatch *watch, int64_t origin_ns, Buffer *out) {
  SCOPED_LOCK(&watch->lock);
  json_open(out, "activity", '{');
  json_integer(out, "end", watch->last_look_ns - origin_ns);
  json_integer(out, "idle", watch->idle_ns);
  json_open(out, "threads", '[');
  for (const WatchedThread *entry = watch->threads; entry < watch->threads + watch->count;
       entry++) {
    json_open(out, NULL, '{');
    json_integer(out, "id", entry->id);
    json_open(out, "points", '[');
    for (size_t i = 0; i < entry->points.count; i++) {
      json_open(out, NULL, '[');
      json_integer(out, NULL, entry->points.items[i].time_ns - origin_ns);
      json_integer(out, NULL, entry->points.items[i].cpu_ns - entry->points.items[0].cpu_ns);
      json_close(out, ']');
    }
    json_close(out, ']');
    json_close(out, '}');
  }
  json_close(out, ']');
  json_close(out, '}');
}
