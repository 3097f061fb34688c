#include "runtime/threads/fiber_dump.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "runtime/io/scheduler.h"
#include "vm/describe.h"
#include "vm/fiber.h"
#include "vm/heap_walk.h"
#include "vm/vm.h"

// Stacks

static void append_variable(void *out, const char *name, Value value) {
  buffer_printf(out, "\t\t%s = ", name);
  describe_value(has_kind(value, KIND_CELL) ? as_cell(value)->value : value, out);
  buffer_append_byte(out, '\n');
}

void fiber_dump_append_frame(const Frame *frame, StackStyle style, Buffer *out) {
  if (frame_is_in_allocator(frame)) {
    buffer_append_text(out, "\tat ");
    describe_allocator(frame, out);
    buffer_append_byte(out, '\n');
  }
  buffer_append_text(out, "\tat ");
  describe_frame(frame, FRAME_AS_JAVA, out);
  buffer_append_byte(out, '\n');
  if (style == STACKS_WITH_VARIABLES) frame_visit_variables(frame, append_variable, out);
}

DumpedFrames fiber_dump_count_frames(Frame frame) {
  DumpedFrames frames = {0};
  for (; frame.function; frame_next(&frame))
    frames.count += frame.function->kind != FUNCTION_CALL_STUB;
  return frames;
}

bool fiber_dump_keeps_frame(DumpedFrames *frames, const Frame *frame, Buffer *out) {
  enum { OUTER = 10, INNER = MAX_DUMPED_FRAMES - OUTER };
  if (frame->function->kind == FUNCTION_CALL_STUB) return false;
  size_t index = frames->seen++;
  if (index < INNER || index + OUTER >= frames->count) return true;
  if (index == INNER) buffer_printf(out, "\t... %zu more\n", frames->count - MAX_DUMPED_FRAMES);
  return false;
}

static void append_frames(Frame frame, StackStyle style, Buffer *out) {
  if (style == STACKS_AS_ERROR_TRACES) {
    describe_trace(frame, out);
    return;
  }
  for (DumpedFrames frames = fiber_dump_count_frames(frame); frame.function; frame_next(&frame)) {
    if (fiber_dump_keeps_frame(&frames, &frame, out)) fiber_dump_append_frame(&frame, style, out);
  }
}

// Groups

typedef struct {
  uint32_t text;
  size_t count;
  int64_t first_deadline_ns;  // These two are 0 unless its fibers wait for timers.
  int64_t last_deadline_ns;
} Group;

typedef struct {
  StackStyle style;
  Interner texts;  // Each is a line that says what the fibers do, and then their stack.
  ARRAY(Group) groups;
  ObjectSet shown;
  bool failed;
} Dump;

// `text` holds the first line, without its end.
static void add_fiber(Dump *dump, Buffer *text, Frame first, int64_t deadline_ns) {
  buffer_append_byte(text, '\n');
  append_frames(first, dump->style, text);
  bool has_room = !text->failed && ARRAY_RESERVE(&dump->groups, dump->groups.count + 1);
  uint32_t id = has_room ? interner_add(&dump->texts, text->bytes, text->length) : INTERNER_FAILED;
  dump->failed |= id == INTERNER_FAILED;
  if (dump->failed) return;
  if (id == dump->groups.count) {
    dump->groups.items[dump->groups.count++] = (Group){id, 0, deadline_ns, deadline_ns};
  }
  Group *group = &dump->groups.items[id];
  group->count++;
  group->first_deadline_ns = MIN(group->first_deadline_ns, deadline_ns);
  group->last_deadline_ns = MAX(group->last_deadline_ns, deadline_ns);
}

static int compare_groups(const void *left, const void *right) {
  const Group *a = left, *b = right;
  if (a->count != b->count) return a->count > b->count ? -1 : 1;
  return a->text < b->text ? -1 : 1;
}

static ShortText time_until(int64_t deadline_ns, int64_t now_ns) {
  if (deadline_ns == NO_DEADLINE) return (ShortText){"endless time"};
  return text_duration(MAX(deadline_ns - now_ns, 0));
}

static void append_group(const Dump *dump, const Group *group, int64_t now_ns, Buffer *out) {
  const char *text = interner_text(&dump->texts, group->text), *stack = strchr(text, '\n');
  buffer_printf(out, "\n%s%s fiber%s %.*s", dump->style == STACKS_AS_ERROR_TRACES ? "" : "   ",
                text_count(group->count).text, group->count == 1 ? "" : "s", (int)(stack - text),
                text);
  if (group->last_deadline_ns != 0) {
    ShortText first = time_until(group->first_deadline_ns, now_ns);
    ShortText last = time_until(group->last_deadline_ns, now_ns);
    bool is_range = strcmp(first.text, last.text) != 0;
    buffer_printf(out, " (%s%s%s left)", first.text, is_range ? " to " : "",
                  is_range ? last.text : "");
  }
  buffer_printf(out, "%s%s", stack[1] ? ":" : ".", stack);
}

static void finish(Dump *dump, Buffer *out) {
  int64_t now_ns = clock_now_ns();
  Group *groups = dump->groups.items;
  if (groups) {
    qsort(groups, dump->groups.count, sizeof *groups, compare_groups);
    for (size_t i = 0; i < dump->groups.count; i++) append_group(dump, &groups[i], now_ns, out);
  }
  out->failed |= dump->failed || dump->shown.failed;
  interner_free(&dump->texts);
  object_set_free(&dump->shown);
  free(groups);
}

// The scheduler's fibers

static void append_reason(ScheduledFiber waiter, Buffer *out) {
  if (waiter.reason == WAITS_FOR_TURN) {
    buffer_append_text(out, "waiting for a turn");
  } else if (waiter.reason == WAITS_FOR_TIMER) {
    buffer_append_text(out, "waiting for a timer");
  } else {
    buffer_printf(out, "waiting to %s descriptor %d",
                  waiter.reason == WAITS_TO_READ ? "read" : "write", waiter.fd);
  }
}

static void append_thread_name(const Thread *thread, Buffer *out) {
  buffer_append_text(out, " on thread \"");
  text_append_printable_text(out, thread->name);
  buffer_append_byte(out, '"');
}

static void add_waiters(Dump *dump, const Thread *thread) {
  for (size_t i = 0, count = scheduler_count_waiters(thread); i < count; i++) {
    ScheduledFiber waiter = scheduler_waiter_at(thread, i);
    Fiber *fiber = waiter.fiber;
    if (fiber->state >= FIBER_DONE) continue;  // A script may have resumed it by itself.
    bool is_running =
        !fiber_is_parked(fiber) && !(fiber == thread->fiber && scheduler_is_idle(thread));
    if (is_running) continue;
    SCOPED_BUFFER(text);
    append_reason(waiter, &text);
    append_thread_name(thread, &text);
    add_fiber(dump, &text, frames_of_parked_fiber(fiber), waiter.deadline_ns);
    object_set_add(&dump->shown, value_from_object(fiber));
  }
}

void fiber_dump_append_waiters(const Thread *thread, StackStyle style, Buffer *out) {
  Dump dump = {.style = style};
  add_waiters(&dump, thread);
  finish(&dump, out);
}

// All fibers

static void add_current(Dump *dump, const Thread *thread) {
  if (!thread->fiber || scheduler_is_idle(thread)) return;
  ThreadState state = LOAD_RELAXED(thread->state);
  bool is_running = state == THREAD_RUNNABLE || state == THREAD_SUSPENDED;
  SCOPED_BUFFER(text);
  buffer_append_text(&text, is_running               ? "running"
                            : state == THREAD_NATIVE ? "in native code"
                                                     : thread_state_name(state));
  append_thread_name(thread, &text);
  add_fiber(dump, &text, frames_of_thread(thread), 0);
}

static void add_parked(void *context, Fiber *fiber) {
  Dump *dump = context;
  if (!object_set_add(&dump->shown, value_from_object(fiber))) return;
  SCOPED_BUFFER(text);
  buffer_append_text(&text, "waiting to be resumed");
  add_fiber(dump, &text, frames_of_parked_fiber(fiber), 0);
}

void fiber_dump_append_all(Vm *vm, StackStyle style, Buffer *out) {
  Dump dump = {.style = style};
  FOR_EACH_THREAD (thread, vm->threads) {
    add_current(&dump, thread);
    add_waiters(&dump, thread);
  }
  dump.failed |= !heap_walk_parked_fibers(vm, add_parked, &dump);
  size_t count = 0;
  for (size_t i = 0; i < dump.groups.count; i++) count += dump.groups.items[i].count;
  buffer_printf(out, "%s fiber%s\n", text_count(count).text, count == 1 ? "" : "s");
  finish(&dump, out);
}
