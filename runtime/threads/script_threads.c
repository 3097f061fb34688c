#include "runtime/threads/script_threads.h"

#include "base/clock.h"
#include "base/console.h"
#include "base/os_thread.h"
#include "runtime/io/error_report.h"
#include "runtime/io/io.h"
#include "runtime/io/output.h"
#include "runtime/kernel/life_cycle.h"
#include "runtime/kernel/subsystem.h"
#include "runtime/kernel/wait_queue.h"
#include "runtime/threads/monitors.h"
#include "runtime/threads/thread_dump.h"
#include "vm/describe.h"
#include "vm/errors.h"
#include "vm/fiber.h"
#include "vm/run.h"

static const int64_t LINGER_NS = NS_PER_SECOND;

// The fields of a Thread object, in the order in which thread.wren first names them. All but the
// name are guarded by the lock.
enum {
  FIELD_NAME,
  FIELD_RECORD,   // The address of its ScriptThread, as a number, until the thread leaves the VM.
  FIELD_OUTCOME,  // Null until it ends; then true, or false if it failed.
  FIELD_RESULT,   // Or the error.
};

// A root block. What can change is guarded by the lock.
typedef struct ScriptThread {
  Runtime *runtime;
  Instance *object;  // NULL once the thread has left the VM.
  Value function;    // Null for a thread that was adopted.
  bool is_daemon;
  Thread *thread;        // While it is attached.
  bool wants_interrupt;  // One came before that.
  WaitQueue joiners;
  size_t error_takers;  // Joiners that have taken, or are waiting to take, any error off its hands.
  Buffer error_trace;   // Only the thread itself uses this.

  pthread_t handle;
  bool is_being_launched;  // Its parent still uses the record.
  bool has_handle;
  bool ends_process;  // It is all that a forked child began with.
  bool is_exiting;    // Nothing can block the OS thread any more.
  struct ScriptThread *next;
} ScriptThread;

typedef struct ScriptThreads {
  Mutex lock;
  ScriptThread *first;
  size_t count;
  size_t left_count;  // Those of them that have left the VM.
  size_t last_number;
} ScriptThreads;

static ScriptThreads *table_of(const Thread *thread) { return runtime_of(thread)->script_threads; }

static ScriptThread *own_record(const Thread *thread) {
  return thread->data[THREAD_DATA_THREAD_MODULE];
}

static ScriptThread *record_of(const Instance *object) {
  Value address = object->fields[FIELD_RECORD];
  return address ? (ScriptThread *)(uintptr_t)as_number(address) : NULL;
}

static bool has_ended(const Instance *object) { return object->fields[FIELD_OUTCOME]; }

// Records. The caller holds the lock.

static void end(ScriptThread *record, bool has_succeeded, Value result) {
  if (has_ended(record->object)) return;
  record->object->fields[FIELD_OUTCOME] = value_from_bool(has_succeeded);
  record->object->fields[FIELD_RESULT] = result;
  wait_queue_wake_all(&record->joiners);
}

static void retire(ScriptThreads *table, ScriptThread *record) {
  end(record, true, VALUE_NULL);
  record->object->fields[FIELD_RECORD] = VALUE_NULL;
  record->object = NULL;
  record->function = VALUE_NULL;
  record->thread = NULL;
  table->left_count++;
}

static void free_record(ScriptThread *record) {
  buffer_free(&record->error_trace);
  gc_free_root(record);
}

// Never waits: a thread that is not quite gone is left for the next time.
static bool try_to_reap(const ScriptThread *record) {
  return !record->object && !record->is_being_launched &&
         (!record->has_handle || os_thread_try_join(record->handle));
}

// Looks only when that will find enough to pay for the walk.
static void reap(ScriptThreads *table) {
  if (table->left_count * 4 < table->count) return;
  for (ScriptThread **link = &table->first; *link;) {
    ScriptThread *record = *link;
    if (!try_to_reap(record)) {
      link = &record->next;
      continue;
    }
    *link = record->next;
    table->count--;
    table->left_count--;
    free_record(record);
  }
}

// Takes the lock itself. Returns NULL after raising an error.
static ScriptThread *record_new(Thread *thread, ScriptThread initial) {
  ScriptThreads *table = table_of(thread);
  Instance *object = initial.object;
  if (!expect_string(thread, object->fields[FIELD_NAME], "Name")) return NULL;
  ScriptThread *record = gc_allocate_root(sizeof *record);
  if (!record) {
    raise_out_of_memory(thread);
    return NULL;
  }
  mutex_lock(&table->lock);
  bool is_new = !record_of(object) && !has_ended(object);
  if (is_new) {
    reap(table);
    *record = initial;
    record->runtime = runtime_of(thread);
    record->next = table->first;
    table->first = record;
    table->count++;
    object->fields[FIELD_RECORD] = value_from_number((double)(uintptr_t)record);
  }
  mutex_unlock(&table->lock);
  if (is_new) return record;
  gc_free_root(record);
  raise_error(thread, "Thread has already been started.");
  return NULL;
}

// The life of a thread that a script starts.

static void on_fiber_failed(UNUSED void *context, const Event *event) {
  const Thread *thread = event->thread;
  const Fiber *fiber = event->fiber;
  // This is the last moment at which the failed fiber is still linked to its callers.
  ScriptThread *record = own_record(thread);
  if (!record || !record->function || fiber != thread->failed_fiber || thread->run->outer) return;
  buffer_truncate(&record->error_trace, 0);
  describe_trace(frames_of_thread(thread), &record->error_trace);
}

static void report_error(Thread *thread, const ScriptThread *record, Value error) {
  if (record->runtime->is_embedded) {
    thread->fiber = thread->failed_fiber;
    run_report_error(thread, error);
    thread->fiber = NULL;
  } else {
    SEND_EVENT(thread->list, EVENT_THREAD_FAILED, .thread = thread, .error = error);
    error_report_uncaught(thread, thread->name, error, &record->error_trace);
  }
}

// Returns true if a joiner has taken the error.
static bool linger(Thread *thread, const ScriptThread *record) {
  Mutex *lock = &table_of(thread)->lock;
  SCOPED_LOCK(lock);
  Waiter waiter = {.thread = thread};
  int64_t deadline_ns = clock_deadline_after(LINGER_NS);
  while (record->error_takers == 0 && clock_now_ns() < deadline_ns) {
    if (!waiter_park(&waiter, lock, THREAD_WAITING, deadline_ns) &&
        !waiter_postpone_error(&waiter)) {
      break;
    }
  }
  return record->error_takers > 0;
}

static void run_to_end(Thread *thread, ScriptThread *record) {
  ScriptThreads *table = table_of(thread);
  RunResult result = run_method(thread, "call()", &record->function, RUN_KEEP_ERRORS);
  result = scheduler_drain(thread, result, RUN_KEEP_ERRORS);
  SCOPED_KEEP(thread, result.value);
  bool has_failed = result.status == RUN_FAILED;
  STORE_RELAXED(thread->is_parked, true);  // Or shutdown might take it for idle while it writes.
  output_release_line(thread);
  STORE_RELAXED(thread->is_parked, false);
  monitors_release_all(thread);
  if (thread->loading_modules > 0) modules_abandon_loading(thread);

  mutex_lock(&table->lock);
  end(record, !has_failed, has_failed || result.status == RUN_FINISHED ? result.value : VALUE_NULL);
  mutex_unlock(&table->lock);
  if (!record->is_daemon) life_cycle_release(record->runtime);
  if (!has_failed || linger(thread, record)) return;
  // It is often shutdown that ends the lingering, and it must then wait for the report.
  STORE_RELAXED(thread->is_parked, true);
  report_error(thread, record, result.value);
}

static void abort_birth(ScriptThread *record) {
  Runtime *runtime = record->runtime;
  if (!record->is_daemon) life_cycle_release(runtime);
  SCOPED_LOCK(&runtime->script_threads->lock);
  record->is_exiting = true;
  end(record, false, value_from_object(runtime->vm->out_of_memory));
  retire(runtime->script_threads, record);
}

static void *thread_main(void *context) {
  ScriptThread *record = context;
  ScriptThreads *table = record->runtime->script_threads;
  AttachFlags flags = THREAD_WAS_ANNOUNCED | THREAD_STARTS_RUNNABLE;
  if (record->is_daemon) flags |= THREAD_DAEMON;
  Error error;
  const String *name = as_string(record->object->fields[FIELD_NAME]);
  Thread *thread = thread_attach(record->runtime->vm, name->bytes, flags, &error);
  if (!thread) {
    console_notice("cannot start the thread %s: %s", name->bytes, error.message);
    abort_birth(record);
    return NULL;
  }
  thread->data[THREAD_DATA_THREAD_MODULE] = record;
  mutex_lock(&table->lock);
  record->thread = thread;
  if (record->wants_interrupt) thread_interrupt(thread);
  mutex_unlock(&table->lock);

  SEND_EVENT(thread->list, EVENT_THREAD_LAUNCHED, .thread = thread, .launch = record);
  run_to_end(thread, record);
  if (record->ends_process) {
    bool has_failed = record->object->fields[FIELD_OUTCOME] == VALUE_FALSE;
    runtime_exit(record->runtime, has_failed ? ENDING_ERROR : ENDING_NORMAL,
                 has_failed ? STATUS_RUNTIME_ERROR : STATUS_OK);
  }

  mutex_lock(&table->lock);
  record->is_exiting = true;
  mutex_unlock(&table->lock);
  thread_detach(thread);
  return NULL;
}

// A host's signals are for its own threads, even those that it blocks only later, to wait for them.
static bool start_os_thread(const Thread *parent, ScriptThread *record, const char *name,
                            Error *error) {
  ThreadList *list = parent->list;
  if (!thread_list_announce_birth(list)) return error_set(error, "the runtime is shutting down");
  if ((runtime_of(parent)->is_embedded ? os_thread_start : os_thread_start_unmasked)(
          &record->handle, name, thread_main, record, error)) {
    return true;
  }
  thread_list_cancel_birth(list);
  return false;
}

Value script_thread_launch(Thread *thread, Instance *object, Value function, bool is_daemon) {
  if (!expect_function(thread, function, "Argument")) return VALUE_FAILED;
  if (as_closure(function)->function->arity > 0) {
    return raise_error(thread, "Function cannot take parameters.");
  }
  ScriptThread *record = record_new(thread, (ScriptThread){.object = object,
                                                           .function = function,
                                                           .is_daemon = is_daemon,
                                                           .is_being_launched = true});
  if (!record) return VALUE_FAILED;
  if (!is_daemon) life_cycle_hold(runtime_of(thread));
  Error error;
  const String *name = as_string(object->fields[FIELD_NAME]);
  SEND_EVENT(thread->list, EVENT_THREAD_LAUNCH, .thread = thread, .launch = record);
  bool has_started = start_os_thread(thread, record, name->bytes, &error);
  if (!has_started) abort_birth(record);

  mutex_lock(&table_of(thread)->lock);
  record->has_handle = has_started;
  record->is_being_launched = false;
  mutex_unlock(&table_of(thread)->lock);
  return has_started ? value_from_object(object)
                     : raise_error(thread, "Could not start thread: %s.", error.message);
}

// Threads that a script did not start.

Value script_thread_adopt(Thread *thread, Instance *object) {
  if (own_record(thread)) return script_thread_current(thread);
  ScriptThread *record = record_new(thread, (ScriptThread){.object = object, .thread = thread});
  if (!record) return VALUE_FAILED;
  thread->data[THREAD_DATA_THREAD_MODULE] = record;
  return value_from_object(object);
}

void script_threads_end_adopted(Thread *thread) {
  ScriptThread *record = own_record(thread);
  if (!record || record->function) return;
  SCOPED_LOCK(&table_of(thread)->lock);
  end(record, true, VALUE_NULL);
}

// What scripts do to threads.

size_t script_threads_next_number(Runtime *runtime) {
  SCOPED_LOCK(&runtime->script_threads->lock);
  return ++runtime->script_threads->last_number;
}

Value script_thread_current(const Thread *thread) {
  return own_record(thread) ? value_from_object(own_record(thread)->object) : VALUE_NULL;
}

// An error that the main script will not catch is reported with the trace of the join. The failed
// thread's own trace is the one that the user needs, so it is left to print that too.
static bool will_take_error(const Thread *thread) {
  const ScriptThread *record = own_record(thread);
  return (record && record->function) || runtime_of(thread)->is_embedded ||
         fiber_will_catch(thread);
}

static bool await_end(Thread *thread, Instance *object) {
  Mutex *lock = &table_of(thread)->lock;
  SCOPED_LOCK(lock);
  ScriptThread *record = record_of(object);
  if (!record) return true;
  bool takes_error = will_take_error(thread);
  record->error_takers += takes_error;
  if (has_ended(object)) {
    if (record->function && record->thread) thread_unpark(record->thread);
    return true;
  }
  Waiter waiter = {.thread = thread};
  wait_queue_add(&record->joiners, &waiter);
  bool may_go_on = true;
  while (may_go_on && waiter.queue) {
    may_go_on = waiter_park(&waiter, lock, THREAD_WAITING, NO_DEADLINE);
  }
  if (waiter.queue) record->error_takers -= takes_error;
  wait_queue_leave(&waiter);
  return may_go_on;
}

Value script_thread_join(Thread *thread, Instance *object) {
  if (script_thread_current(thread) == value_from_object(object)) {
    return raise_error(thread, "A thread cannot join itself.");
  }
  if (!await_end(thread, object)) return VALUE_FAILED;
  SCOPED_LOCK(&table_of(thread)->lock);
  Value result = object->fields[FIELD_RESULT];
  if (object->fields[FIELD_OUTCOME] != VALUE_FALSE) return result;
  return result ? raise_value(thread, result) : raise_error(thread, "Thread was lost in a fork.");
}

void script_thread_interrupt(Thread *thread, Instance *object) {
  SCOPED_LOCK(&table_of(thread)->lock);
  ScriptThread *record = record_of(object);
  if (!record || has_ended(object)) return;
  record->wants_interrupt = true;
  if (record->thread) thread_interrupt(record->thread);
}

const char *script_thread_state(Thread *thread, Instance *object) {
  SCOPED_LOCK(&table_of(thread)->lock);
  if (has_ended(object)) return object->fields[FIELD_OUTCOME] == VALUE_TRUE ? "finished" : "failed";
  const ScriptThread *record = record_of(object);
  if (!record || !record->thread) return "new";
  ThreadState state = LOAD_RELAXED(record->thread->state);
  return thread_state_name(state == THREAD_SUSPENDED ? THREAD_RUNNABLE : state);
}

// The subsystem.

static void on_detach(void *context, const Event *event) {
  ScriptThreads *table = context;
  Thread *thread = event->thread;
  if (!own_record(thread)) return;
  SCOPED_LOCK(&table->lock);
  retire(table, own_record(thread));
  thread->data[THREAD_DATA_THREAD_MODULE] = NULL;
}

static bool start(Runtime *runtime, UNUSED Error *error) {
  mutex_init(&runtime->script_threads->lock, LOCK_MONITORS);
  return true;
}

// A thread that has not retired by now is one that failed to attach, and is about to exit.
static bool will_exit(ScriptThreads *table, const ScriptThread *record) {
  SCOPED_LOCK(&table->lock);
  return record->is_exiting || record->object;
}

// Joins the threads that have left the VM, so that none outlives the runtime.
static bool destroy(Runtime *runtime) {
  ScriptThreads *table = runtime->script_threads;
  while (table->first) {
    ScriptThread *record = table->first;
    table->first = record->next;
    if (record->has_handle && will_exit(table, record)) pthread_join(record->handle, NULL);
    free_record(record);
  }
  mutex_destroy(&table->lock);
  return true;
}

// A thread that was being born is in no list, so all are retired here and not as they detach.
static void end_lost_threads(Runtime *runtime, Thread *survivor) {
  ScriptThreads *table = runtime->script_threads;
  for (ScriptThread *record = table->first; record; record = record->next) {
    record->joiners = (WaitQueue){0};
    record->error_takers = 0;
    record->has_handle = record->is_being_launched = false;
    if (survivor && record == own_record(survivor)) {
      record->ends_process = record->is_daemon = true;  // Like a main thread, it has no hold.
    } else if (record->object) {
      if (record->thread) record->thread->data[THREAD_DATA_THREAD_MODULE] = NULL;
      end(record, false, VALUE_NULL);
      retire(table, record);
    }
  }
}

static void name_roots(Runtime *runtime, RootVisitor *visit, void *context) {
  for (const ScriptThread *record = runtime->script_threads->first; record; record = record->next) {
    RootKind kind = record->thread ? ROOT_THREAD : ROOT_VM;
    visit(context, value_from_object(record->object), (Root){kind, "thread", record->thread, 0});
    visit(context, record->function, (Root){kind, "function", record->thread, 0});
  }
}

const Thread *script_threads_joined_by(const Thread *thread) {
  for (const ScriptThread *record = table_of(thread)->first; record; record = record->next) {
    for (const Waiter *waiter = record->joiners.first; waiter; waiter = waiter->next) {
      if (waiter->thread == thread) return record->thread;
    }
  }
  return NULL;
}

const Subsystem script_threads_subsystem = {
    .name = "script threads",
    .survives_fork = true,
    .after_fork = end_lost_threads,
    .size = sizeof(ScriptThreads),
    .start = start,
    .destroy = destroy,
    .handlers = {[EVENT_THREAD_DETACH] = on_detach, [EVENT_FIBER_FAILED] = on_fiber_failed},
    .visit_roots = name_roots,
    .commands = THREAD_COMMANDS,
    .modules = MODULES(&THREAD_MODULE),
};
