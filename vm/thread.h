// A Thread is one operating-system thread's state in one VM.
//
// A thread is either runnable, when it may touch the heap and must answer requests, or in one of
// the other states, when it may not and counts as already stopped. Hosts change state at every API
// call, so a change is a plain store and a load, with no fence: whoever makes a request pays for
// that instead (see safepoint.c).
//
// The interpreter never polls. Each thread dispatches instructions through a table of its own, and
// whoever wants its attention points every entry at the one handler that leaves the interpreter.

#ifndef NESTBOX_VM_THREAD_H
#define NESTBOX_VM_THREAD_H

#include <poll.h>

#include "base/mutex.h"
#include "gc/allocator.h"
#include "gc/heap.h"
#include "vm/bytecode.h"
#include "vm/class.h"
#include "vm/script_clock.h"

typedef enum {
  THREAD_RUNNABLE,
  THREAD_NATIVE,   // In a host's or a library's code, or waiting for input or output.
  THREAD_WAITING,  // For another thread to act.
  THREAD_BLOCKED,  // For a monitor.
  THREAD_SLEEPING,
  THREAD_SUSPENDED,  // By suspend-all.
} ThreadState;

typedef enum {
  // Answered between instructions and at changes of state.
  REQUEST_SUSPEND = 1 << 0,
  REQUEST_CHECKPOINT = 1 << 1,
  REQUEST_ABANDON = 1 << 2,  // The VM is gone: never become runnable again.
  REQUEST_SAMPLE = 1 << 8,
  // Answered between instructions only. The first two also end a wait. A thread that has been told
  // to stop reports its changes of state, for shutdown to wait on.
  REQUEST_STOP = 1 << 3,
  REQUEST_INTERRUPT = 1 << 4,
  REQUEST_COLLECT = 1 << 5,
  REQUEST_VERIFY = 1 << 6,
  REQUEST_FINALIZE = 1 << 7,
  REQUEST_INTERLUDE = 1 << 15,
  REQUEST_GC_NEEDS = 1 << 12,  // Also answered as an API call ends.

  REQUESTS_AT_STATE_CHANGE =
      REQUEST_SUSPEND | REQUEST_CHECKPOINT | REQUEST_ABANDON | REQUEST_SAMPLE | REQUEST_STOP,
} ThreadRequest;

// One entry of C code into the interpreter. They nest when a foreign method calls back.
typedef struct Run {
  struct Run *outer;
  Fiber *outer_fiber;  // The fiber whose native frame made this run, or NULL.
  int nesting;
} Run;

// C locals that hold objects. See SCOPED_KEEP.
typedef struct Kept {
  const struct Kept *outer;
  const void *start;
  size_t size;
  Thread *thread;
} Kept;

// What the layers above keep for each thread.
typedef enum {
  THREAD_DATA_API,
  THREAD_DATA_FFI,
  THREAD_DATA_PROFILER,
  THREAD_DATA_METHOD_TRACE,
  THREAD_DATA_THREAD_MODULE,
  THREAD_DATA_MONITORS,
  THREAD_DATA_SCHEDULER,
  THREAD_DATA_OUTPUT,
  THREAD_DATA_STEPPER,
  THREAD_DATA_DEBUGGER,
  THREAD_DATA_JIT,
  THREAD_DATA_COUNT
} ThreadDataSlot;

// The interpreter counts calls and turns of loops, in a small table that all places share. One that
// runs over is hot. A count that is then set to HEAT_HOT runs over at every visit.
enum { HEAT_BITS = 9, HEAT_HOT = UINT8_MAX };

// Whether compiled code was running when the request came that the thread is answering. If so, it
// was on the line of the next instruction, or of the one above that.
typedef enum {
  LEFT_NO_COMPILED_CODE,
  LEFT_BEFORE_INSTRUCTION,
  LEFT_AFTER_INSTRUCTION
} CompiledExit;

typedef struct ThreadList ThreadList;

// A root block, so the collector sees what it points to.
struct Thread {
  // What the interpreter and compiled code use on their fast paths.
  Fiber *fiber;         // NULL outside a run.
  Value *stack_limit;   // The end of that fiber's stack.
  int32_t depth_left;   // Frames until "Stack overflow."
  int32_t depth_floor;  // Compiled code makes no call that would take `depth_left` below this.
  bool must_leave;      // `dispatch` leads out of the interpreter. Compiled code polls this.
  uint8_t left_compiled_code;     // A CompiledExit.
  const NativeMethod *primitive;  // The one that is running, if any, for the sampler to read.
  const void *dispatch[MARKED_OPCODE_COUNT];
  uint8_t heat[1 << HEAT_BITS];
  CoreClasses core;
  GcAllocator allocator;

  Vm *vm;
  Run *run;
  const Kept *kept;
  ScriptClock script_clock;
  Value error;          // Raised, and not yet delivered to a fiber.
  Fiber *spare_fiber;   // A finished root fiber, for the next run.
  Fiber *failed_fiber;  // Where the last run's uncaught error was raised, for a heap dump to show.
  Module *awaited_module;
  bool is_compiling;          // For allocation profiles, since the compiler has no frame.
  uint32_t loading_modules;   // How many modules' bodies it is in the middle of.
  const void *leave_handler;  // What to fill `dispatch` with; NULL until the first run.
  bool stays_watched;         // It has filled that itself, and not restored it since.

  uint32_t state;     // A ThreadState, which only the thread itself changes.
  uint32_t requests;  // ThreadRequest bits.
  const char *stop_message;
  bool needs_fence;      // The kernel has no membarrier.
  bool is_parked;        // In thread_park or thread_poll, and so sure to answer a request to stop.
  bool was_interrupted;  // Since the debugger cleared this, to run an expression.
  bool has_left_for_stop;  // Back in the host since shutdown asked. Guarded by the list's lock.

  Mutex park_lock;  // Guards the next three.
  Condition unparked;
  bool has_permit;
  int wake_fd;  // -1 until the first thread_poll.

  // Fixed while it is in the list.
  ThreadList *list;
  char *name;
  bool was_launched;  // By a script, so EVENT_THREAD_LAUNCHED follows its attaching.
  uint32_t id;        // Counts the VM's threads from 1.
  int kernel_id;
  clockid_t cpu_clock;
  int64_t start_ns;
  bool is_daemon;

  void *data[THREAD_DATA_COUNT];
  Thread *previous, *next;  // Guarded by the list's lock.
};

ALWAYS_INLINE uint8_t *thread_heat_at(Thread *thread, const uint8_t *pc) {
  return &thread->heat[(uint32_t)(uintptr_t)pc * 0x61c88647U >> (32 - HEAT_BITS)];
}

// For thread_list.c. The calling thread is the one that the result stands for.
Thread *thread_new(Vm *vm, const char *name);
void thread_free(Thread *thread);
// In a forked child: lets go of what is the parent's. A survivor stands for the calling thread.
void thread_after_fork(Thread *thread, bool is_survivor);

const char *thread_state_name(ThreadState state);

// Deals with the requests that concern a change of state. See safepoint.c.
void thread_answer_safepoint(Thread *thread);

// Returns the state that the thread was in. Becoming runnable waits out a suspension.
ALWAYS_INLINE ThreadState thread_set_state(Thread *thread, ThreadState state) {
  ThreadState previous = LOAD_RELAXED(thread->state);
  STORE_RELEASE(thread->state, state);
  if (UNLIKELY(thread->needs_fence)) __atomic_fetch_or(&thread->state, 0, __ATOMIC_SEQ_CST);
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (UNLIKELY(LOAD_ACQUIRE(thread->requests) & REQUESTS_AT_STATE_CHANGE)) {
    thread_answer_safepoint(thread);
  }
  return previous;
}

typedef struct {
  Thread *thread;
  ThreadState previous;
} StateScope;

ALWAYS_INLINE void thread_leave_state(const StateScope *scope) {
  thread_set_state(scope->thread, scope->previous);
}

// Under --gc-stress, does the worst that another thread could do while this one is not runnable.
COLD void thread_stress_collector(Thread *thread);

// For leaving the runnable state in the middle of an instruction.
ALWAYS_INLINE ThreadState thread_enter_state(Thread *thread, ThreadState state) {
  if (state != THREAD_RUNNABLE && UNLIKELY(thread->allocator.needs == GC_NEEDS_STRESS)) {
    thread_stress_collector(thread);
  }
  return thread_set_state(thread, state);
}

// Puts the calling thread in a state until the end of the block. It must hold no lock, and if it is
// running a script it must be in a FRAMED method or a hook.
#define SCOPED_STATE(thread, state) \
  SCOPED(StateScope, thread_leave_state) = {thread, thread_enter_state(thread, state)}

ALWAYS_INLINE void thread_stop_keeping(const Kept *kept) { kept->thread->kept = kept->outer; }

// The exact collector does not look at C stacks. It can begin a cycle whenever this thread runs an
// instruction or is not runnable, and an object that only C code holds by then needs this. Until
// the end of the block, it keeps whatever `variable` holds: a value, a pointer, or a struct or an
// array of them. The thread must be runnable at both ends.
#define SCOPED_KEEP(thread, variable) KEEP_AS(CONCAT(kept_, __COUNTER__), thread, variable)
#define KEEP_AS(name, owner, variable)                                  \
  const Kept name __attribute__((cleanup(thread_stop_keeping))) = {     \
      (owner)->kept, &(variable), sizeof(__typeof__(variable)), owner}; \
  (owner)->kept = &name

// Runs `action` in `state`, and out of the collector's way: for waits, and for long calls into C.
void *thread_run_blocked(Thread *thread, ThreadState state, GcAction *action, void *context);

// Has the thread leave the interpreter before its next instruction. The caller must be that thread,
// or keep it from being freed, as the thread list's lock does.
void thread_request(Thread *thread, ThreadRequest request);

// Ends the thread's runs wherever they are; no script can catch that. With a message, which is not
// copied, it is reported as an error. The request stands until thread_clear_stop.
void thread_request_stop(Thread *thread, const char *message);
void thread_clear_stop(Thread *thread);

// Has the thread raise the catchable error "Interrupted.", wherever it is.
void thread_interrupt(Thread *thread);

// Raises the error for a pending stop or interrupt, if there is one, and returns true.
bool thread_raise_if_interrupted(Thread *thread);

// Waits for thread_unpark or the deadline. It may also return for no reason, so callers loop on
// their condition. Returns false after raising an error, if the thread was stopped or interrupted.
MUST_CHECK bool thread_park(Thread *thread, ThreadState state, int64_t deadline_ns);
// The same, but also returns once a descriptor is ready. `fds` must have room for one more.
MUST_CHECK bool thread_poll(Thread *thread, struct pollfd *fds, size_t count, int64_t deadline_ns);
// Ends the thread's current wait, or else its next one.
void thread_unpark(Thread *thread);

#endif
