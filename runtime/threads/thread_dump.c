#include "runtime/threads/thread_dump.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "runtime/threads/fiber_dump.h"
#include "runtime/threads/monitors.h"
#include "runtime/threads/script_threads.h"
#include "vm/safepoint.h"

static void append_name(const Thread *thread, Buffer *out) {
  buffer_append_byte(out, '"');
  text_append_printable_text(out, thread->name);
  buffer_append_byte(out, '"');
}

// Stacks

static void append_monitor(const char *relation, const Foreign *monitor, Buffer *out) {
  buffer_printf(out, "\t- %s <0x%016" PRIxPTR "> (a thread.Monitor)\n", relation,
                (uintptr_t)monitor);
}

static void append_what_it_waits_for(const ThreadMonitors *monitors, Buffer *out) {
  if (monitors->entering) append_monitor("waiting to lock", monitors->entering, out);
  if (monitors->waiting_on) append_monitor("waiting on", monitors->waiting_on, out);
}

static void append_holds(const ThreadMonitors *monitors, const Frame *frame, Buffer *out) {
  size_t base = (size_t)(frame->registers - frame->fiber->stack);
  for (const MonitorHold *hold = monitors->holds; hold; hold = hold->next) {
    if (hold->fiber == frame->fiber && hold->frame_base == base) {
      append_monitor("locked", hold->monitor, out);
    }
  }
}

static void append_stack(const Thread *thread, StackStyle style, Buffer *out) {
  ThreadMonitors monitors = monitors_of_thread(thread);
  DumpedFrames frames = fiber_dump_count_frames(frames_of_thread(thread));
  for (Frame frame = frames_of_thread(thread); frame.function; frame_next(&frame)) {
    if (!fiber_dump_keeps_frame(&frames, &frame, out)) continue;
    fiber_dump_append_frame(&frame, style, out);
    if (frames.seen == 1) append_what_it_waits_for(&monitors, out);
    append_holds(&monitors, &frame, out);
  }
  for (const MonitorHold *hold = monitors.holds; hold; hold = hold->next) {
    if (LOAD_RELAXED(hold->fiber->owner) != thread) {
      append_monitor("locked in a suspended fiber", hold->monitor, out);
    }
  }
}

typedef struct {
  const char *activity;
  const char *java_state;
} StateNames;

// A thread that wakes during the dump is held at once, so what it was waiting for comes first.
static StateNames names_of_state(const Thread *thread) {
  ThreadMonitors monitors = monitors_of_thread(thread);
  if (monitors.entering) {
    return (StateNames){"waiting for monitor entry", "BLOCKED (on object monitor)"};
  }
  if (monitors.waiting_on) return (StateNames){"in Object.wait()", "WAITING (on object monitor)"};
  switch (LOAD_RELAXED(thread->state)) {
    case THREAD_WAITING: return (StateNames){"waiting on condition", "WAITING (parking)"};
    case THREAD_SLEEPING: return (StateNames){"waiting on condition", "TIMED_WAITING (sleeping)"};
    default: return (StateNames){"runnable", "RUNNABLE"};
  }
}

static void append_thread(const Thread *thread, StackStyle style, Buffer *out) {
  StateNames state = names_of_state(thread);
  double cpu_ms = (double)clock_read_ns(thread->cpu_clock) / NS_PER_MS;
  double elapsed_s = (double)(clock_now_ns() - thread->start_ns) / NS_PER_SECOND;
  append_name(thread, out);
  buffer_printf(out, " #%u%s prio=5 os_prio=0 cpu=%sms elapsed=%ss", thread->id,
                thread->is_daemon ? " daemon" : "", text_fixed(cpu_ms, 2).text,
                text_fixed(elapsed_s, 2).text);
  buffer_printf(out, " tid=0x%016" PRIxPTR " nid=0x%x %s  [0x%016" PRIxPTR "]\n", (uintptr_t)thread,
                (unsigned)thread->kernel_id, state.activity, (uintptr_t)thread->run);
  buffer_printf(out, "   java.lang.Thread.State: %s\n", state.java_state);
  append_stack(thread, style, out);
  fiber_dump_append_waiters(thread, style, out);
  buffer_append_byte(out, '\n');
}

// Deadlocks. A thread waits for at most one other, so following those links either ends or cycles.

static const Thread *awaited_by(const Thread *thread) {
  const Foreign *monitor = monitors_of_thread(thread).entering;
  return monitor ? monitor_owner(monitor) : script_threads_joined_by(thread);
}

// True for just one thread of each cycle: its oldest.
static bool leads_cycle(const Thread *first, size_t thread_count) {
  const Thread *thread = awaited_by(first);
  for (size_t steps = 0; thread && thread->id > first->id && steps < thread_count; steps++) {
    thread = awaited_by(thread);
  }
  return thread == first;
}

static void append_link(const Thread *thread, Buffer *out) {
  const Foreign *monitor = monitors_of_thread(thread).entering;
  append_name(thread, out);
  if (monitor) {
    buffer_printf(out,
                  ":\n  waiting to lock monitor 0x%016" PRIxPTR " (object 0x%016" PRIxPTR
                  ", a thread.Monitor),\n  which is held by ",
                  (uintptr_t)monitor->payload, (uintptr_t)monitor);
  } else {
    buffer_append_text(out, ":\n  waiting to join ");
  }
  append_name(awaited_by(thread), out);
  buffer_append_text(out, "\n\n");
}

static void append_deadlock(const Thread *first, Buffer *out) {
  buffer_append_text(out, "Found one Java-level deadlock:\n=============================\n");
  const Thread *thread = first;
  do append_link(thread, out);
  while ((thread = awaited_by(thread)) != first);

  buffer_append_text(out,
                     "Java stack information for the threads listed above:\n"
                     "===================================================\n");
  do {
    append_name(thread, out);
    buffer_append_text(out, ":\n");
    append_stack(thread, STACKS_PLAIN, out);
  } while ((thread = awaited_by(thread)) != first);
  buffer_append_byte(out, '\n');
}

static void append_deadlocks(const ThreadList *list, Buffer *out) {
  size_t thread_count = 0, found = 0;
  FOR_EACH_THREAD (thread, list) thread_count++;
  FOR_EACH_THREAD (thread, list) {
    if (!leads_cycle(thread, thread_count)) continue;
    append_deadlock(thread, out);
    found++;
  }
  if (found > 0) buffer_printf(out, "Found %zu deadlock%s.\n\n", found, found == 1 ? "" : "s");
}

// The whole

static void append_heading(Buffer *out) {
  time_t now = (time_t)(clock_epoch_ns() / NS_PER_SECOND);
  struct tm local;
  char date[32];
  if (localtime_r(&now, &local) && strftime(date, sizeof date, "%F %T", &local) > 0) {
    buffer_printf(out, "%s\n", date);
  }
  buffer_append_text(out, "Full thread dump nestbox (" NESTBOX_VERSION "):\n\n");
}

static void append_heap(Buffer *out) {
  GcHeapSizes sizes = gc_heap_sizes();
  GcTotals totals = gc_totals();
  buffer_printf(out, "Heap\n %s heap   total %zuK, used %zuK, limit %zuK\n",
                gc_is_exact() ? "concurrent" : "conservative", sizes.heap_bytes >> 10,
                sizes.used_bytes >> 10, gc_heap_limit() >> 10);
  buffer_printf(out, "  collections %" PRIu64 ", paused %s, longest pause %s\n\n", totals.count,
                text_duration(totals.sum_of_pauses_ns).text,
                text_duration(totals.longest_pause_ns).text);
}

static void append_dump(Runtime *runtime, Thread *self, StackStyle style, Buffer *out) {
  SCOPED_SPAN(runtime->trace, "Thread dump", NULL);
  append_heading(out);
  {
    ThreadList *list = runtime->vm->threads;
    SCOPED_SUSPEND_ALL(list, self);
    FOR_EACH_THREAD (thread, list) append_thread(thread, style, out);
    append_deadlocks(list, out);
  }
  append_heap(out);
}

void thread_dump_append(Runtime *runtime, Thread *self, Buffer *out) {
  append_dump(runtime, self, STACKS_PLAIN, out);
}

static StackStyle style_of(const CommandCall *call) {
  return command_switch(call, "-locals") ? STACKS_WITH_VARIABLES : STACKS_PLAIN;
}

static bool print_threads(const CommandCall *call, UNUSED Error *error) {
  append_dump(call->runtime, NULL, style_of(call), call->reply);
  return true;
}

static bool print_fibers(const CommandCall *call, UNUSED Error *error) {
  SCOPED_SUSPEND_ALL(call->runtime->vm->threads, NULL);
  fiber_dump_append_all(call->runtime->vm, style_of(call), call->reply);
  return true;
}

const Command THREAD_COMMANDS[] = {
    {"Thread.print", print_threads, "Show every thread's state, stack and monitors.",
     "Fibers that wait in a thread's scheduler follow its stack. -locals adds each\n"
     "frame's arguments and locals. -l and -e change nothing, since locks and times\n"
     "are always shown.",
     .flags = {"-l", "-e", "-locals"}},
    {"Fiber.print", print_fibers, "Show every fiber's stack, and what it waits for.",
     "Fibers with equal stacks are shown once. -locals adds each frame's arguments\n"
     "and locals. Threads pause while the whole heap is searched.",
     .flags = {"-locals"}},
    {0},
};
