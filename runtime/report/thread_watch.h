// When each thread ran, and when it waited.
//
// A thread changes its state too often to be told of each change. So a daemon looks now and then,
// and notes how far each thread's CPU clock has got. It looks less often as the run grows longer,
// and old points are thinned to match.

#ifndef NESTBOX_RUNTIME_REPORT_THREAD_WATCH_H
#define NESTBOX_RUNTIME_REPORT_THREAD_WATCH_H

#include "base/daemon.h"
#include "runtime/report/timeline.h"
#include "vm/thread.h"

typedef struct {
  int64_t time_ns, cpu_ns;
} WatchPoint;

typedef struct {
  int id;
  const Thread *thread;  // NULL once it has left.
  ARRAY(WatchPoint) points;
} WatchedThread;

typedef struct {
  Daemon daemon;
  Mutex lock;  // Guards the rest.
  WatchedThread threads[TIMELINE_MAX_TRACKS];
  size_t count;
  size_t unwatched_count;  // Threads that are there, and found no room.
  int64_t start_ns, last_look_ns;
  // For how long no thread was runnable. Unlike a lack of CPU time, a busy machine cannot cause it.
  int64_t idle_ns;
} ThreadWatch;

// Takes a zeroed one. The daemon is yet to be woken.
void thread_watch_init(ThreadWatch *watch);
void thread_watch_free(ThreadWatch *watch);

void thread_watch_add_thread(ThreadWatch *watch, const Thread *thread);
void thread_watch_remove_thread(ThreadWatch *watch, const Thread *thread);

// For the end of start-up, in which no thread is runnable, and yet no script waits.
void thread_watch_forget_idle_time(ThreadWatch *watch);

// Takes a last look. Threads may still leave afterwards.
void thread_watch_stop(ThreadWatch *watch);

// Times are counted from `origin_ns`.
void thread_watch_append_json(ThreadWatch *watch, int64_t origin_ns, Buffer *out);

#endif
