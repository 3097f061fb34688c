// How the diagnostics hear of what happens in a VM, with neither side knowing the other.
//
// A listener has a handler for each kind of event that it understands, and *interests*, which say
// which of those it wants just now. They may change while the program runs. The union of everyone's
// is one word, so an event that nobody wants costs a load and a branch.
//
// Events are sent without a lock. So a listener never leaves the list, and must stay allocated
// until the VM's threads have been evicted; and a handler may still be running on another thread
// just after its interest has been dropped, unless its kind is said to come under a lock.

#ifndef NESTBOX_VM_EVENTS_H
#define NESTBOX_VM_EVENTS_H

#include "gc/events.h"
#include "vm/thread.h"

// Unless a kind says otherwise, it comes on `thread` while that is runnable, and its handlers must
// not change that thread's state.
typedef enum {
  // These two come under the thread list's lock, and on the thread itself unless shutdown removes
  // it. A listener that gains the first hears of the threads already there, and one that drops the
  // second hears of each as if it had detached, so that it can free what it kept for them.
  EVENT_THREAD_ATTACH,
  EVENT_THREAD_DETACH,
  // Before every instruction, which makes the interpreter many times slower. May change state.
  EVENT_INSTRUCTION,
  EVENT_MARK,      // After that, before an instruction that has a mark (marks.h). May change state.
  EVENT_COMPILED,  // `function`, and all that is nested in it, has yet to run.
  EVENT_RUN_END,   // So the last instruction is followed by no other.
  EVENT_INTERLUDE,       // The answer to REQUEST_INTERLUDE, between instructions. May change state.
  EVENT_ERROR,           // `thread->error` is about to unwind its fibers. May change state.
  EVENT_FIBER_STARTS,    // The thread is about to leave its fiber for `fiber`, which is new.
  EVENT_FIBER_FAILED,    // An error has ended `fiber`, which is still linked to its callers.
  EVENT_UNCAUGHT_ERROR,  // `error` is about to be reported. May change state.
  EVENT_COMPILE_ERROR,   // Likewise, but may not.
  EVENT_OUT_OF_MEMORY,   // About to be delivered, so the stack is still whole. May change state.
  EVENT_SAMPLE,          // The answer to REQUEST_SAMPLE, perhaps on its behalf. See safepoint.h.
  EVENT_ALLOCATION,      // A sampled one is under way: frames may be walked, and nothing allocated.
  EVENT_COLLECTION,      // Has no thread, and comes under a lock: see GcListener's `on_collection`.

  // The runtime sends the rest, with no lock held, as something ends that began at `start_ns`.
  EVENT_MONITOR_CONTENDED,
  EVENT_SPAN,       // A script's. It has no thread if it never finished.
  EVENT_HEAP_DUMP,  // Has no thread.

  // The thread has compiled some machine code, or dropped all that it had. Its frames may be out of
  // date, and must not be walked.
  EVENT_MACHINE_CODE,
  EVENT_MACHINE_CODE_DROPPED,

  // A script starts a thread. The first comes on the parent, and the second, with the same
  // `launch`, on the new thread once that has attached.
  EVENT_THREAD_LAUNCH,
  EVENT_THREAD_LAUNCHED,
  // Such a thread's `error`, raised in its `failed_fiber`, is reported without the VM's hook.
  EVENT_THREAD_FAILED,
  EVENT_COUNT
} EventKind;

typedef struct {
  EventKind kind;
  Thread *thread;
  int64_t start_ns;
  union {
    Fiber *fiber;
    Function *function;
    Value error;
    const struct CompileError *compile_error;
    const void *launch;
    const GcRecord *collection;
    struct {
      const Class *class;
      const void *cell;  // An object, or the storage of one. It has not been filled in yet.
      size_t size;
      size_t weight_bytes;  // How many bytes the sample stands for.
    } allocation;
    struct {
      const Object *monitor;
      uint32_t previous_owner_id;
    } contention;
    struct {
      const char *name;
      uint32_t thread_id;  // Of the thread that began it.
    } span;
    struct {
      const char *destination;
      uint64_t size;
    } heap_dump;
    struct {
      const char *reason;
      size_t size;
      const Function *function;
      uint32_t line;
      int64_t duration_ns;
    } machine_code;
  };
} Event;

typedef void EventHandler(void *context, const Event *event);

// A bit for each kind.
typedef uint32_t EventMask;
enum { NO_EVENTS = 0, ALL_EVENTS = (1 << EVENT_COUNT) - 1 };

// Set the first three, and zero the rest.
typedef struct Listener {
  EventHandler *const *handlers;  // EVENT_COUNT of them, by kind; NULL for one that it ignores.
  void *context;
  bool survives_fork;  // Else it is not in a child's list, since its state may be half changed.
  GcListener heap;     // Collections are the process's. Its owner may set `wants_live_bytes`.
  EventMask interests;
  struct Listener *next;
} Listener;

// Changed under the thread list's lock.
typedef struct {
  Listener *newest;  // Which hears first.
  EventMask interests;
} Listeners;

// Sets the listener's interests, to those of `interests` that it has handlers for.
void events_listen(ThreadList *list, Listener *listener, EventMask interests);
// For eviction: drops every listener, so that their owners may be freed in any order.
void events_drop_listeners(Listeners *listeners);
// For a forked child: drops those that do not survive, without telling them.
void events_drop_after_fork(Listeners *listeners);

ALWAYS_INLINE bool events_are_wanted(const Listeners *listeners, EventKind kind) {
  return UNLIKELY(LOAD_ACQUIRE(listeners->interests) >> kind & 1);
}

void events_deliver(const Listeners *listeners, const Event *event);

// Takes a ThreadList, a kind, and the Event's other members, which are evaluated only if wanted.
#define SEND_EVENT(list, kind, ...)                                      \
  (events_are_wanted(&(list)->listeners, kind)                           \
       ? events_deliver(&(list)->listeners, &(Event){kind, __VA_ARGS__}) \
       : (void)0)

#endif
