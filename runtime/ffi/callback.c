#include "runtime/ffi/callback.h"

#include <errno.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/fork.h"
#include "runtime/ffi/call.h"
#include "runtime/ffi/convert.h"
#include "runtime/ffi/ffi.h"
#include "runtime/references/references.h"
#include "vm/errors.h"
#include "vm/run.h"

enum { QUARANTINED_CALLBACKS = 1024 };

// How long shutdown waits for a visitor that is itself in C. After that, it is abandoned.
#define VISITOR_GRACE_NS NS_PER_SECOND

typedef struct Callback {
  ffi_closure *closure;
  void *code;
  Runtime *runtime;  // NULL once that has ended.
  const Prototype *prototype;
  Reference function;   // 0 once freed.
  Reference stub;       // Sends it call(...).
  uint64_t generation;  // Counts the times that it has been freed.
  struct Callback *next_free;
} Callback;

// The payload of a Callback object.
typedef struct {
  Callback *callback;
  uint64_t generation;
} Handle;

// One call of a callback.
typedef struct Visit {
  Runtime *runtime;
  const CSignature *signature;
  Reference function, stub;
  char *result;
  void **arguments;
  CCall *caller;  // NULL unless it came from an ffi call on this thread.

  Thread *visitor;  // The thread that it attached, if any.
  pthread_t os_thread;
  struct Visit *next;
} Visit;

static struct {
  Mutex lock;  // Guards the rest, and every Callback.
  ARRAY(Callback *) all;
  Callback *oldest_free, *newest_free;
  size_t free_count;
  Visit *unexpected;  // The visits that have no caller.
} pool = {.lock = MUTEX_INITIALIZER(LOCK_CONTROL)};

// Running the Fn.

// Returns false after raising an error.
static bool gather_arguments(Thread *thread, const Visit *visit, Value *args) {
  for (size_t i = 0; i < visit->signature->count; i++) {
    args[i] = convert_from_c(thread, visit->signature->parameters[i], visit->arguments[i],
                             &(Subject){.kind = SUBJECT_ARGUMENT, .index = i});
    if (args[i] == VALUE_FAILED) return false;
  }
  return true;
}

static RunResult run_fn(Thread *thread, const Visit *visit, RunErrors errors) {
  Value args[1 + MAX_ARGUMENTS] = {references_pinned_value(visit->runtime, visit->function)};
  Value stub = references_pinned_value(visit->runtime, visit->stub);
  if (args[0] == VALUE_NULL || stub == VALUE_NULL) {
    raise_error(thread, "C called a callback that has been freed.");
    return run_fail(thread, errors);
  }
  if (!gather_arguments(thread, visit, args + 1)) return run_fail(thread, errors);

  RunResult result = run_function(thread, as_function(stub), args, errors);
  if (result.status == RUN_SUSPENDED) {
    raise_error(thread, "A callback cannot yield or suspend, since C is waiting for it.");
    return run_fail(thread, errors);
  }
  if (result.status == RUN_FINISHED &&
      !convert_to_c(&(Conversion){.thread = thread}, visit->signature->result, result.value,
                    visit->result, &(Subject){.kind = SUBJECT_RESULT})) {
    memset(visit->result, 0, visit->signature->result->size);
    return run_fail(thread, errors);
  }
  return result;
}

static void *run_for_caller(void *context) {
  const Visit *visit = context;
  SCOPED_STATE(visit->caller->thread, THREAD_RUNNABLE);
  RunResult result = run_fn(visit->caller->thread, visit, RUN_KEEP_ERRORS);
  if (result.status == RUN_FAILED) visit->caller->error = result.value;
  return NULL;
}

// Threads that no script was calling from.

static void set_visitor(Visit *visit, Thread *thread) {
  SCOPED_LOCK(&pool.lock);
  visit->visitor = thread;
  if (thread && ffi_of(thread)->is_closed) thread_request_stop(thread, NULL);
}

static void *run_unexpectedly(void *context) {
  Visit *visit = context;
  Vm *vm = visit->runtime->vm;
  Thread *known = thread_list_find_current(vm->threads);
  Error error;
  Thread *thread = known ? known : thread_attach(vm, "C callback", THREAD_DAEMON, &error);
  if (!thread) return NULL;  // Shutdown has begun.
  if (!known) set_visitor(visit, thread);
  {
    SCOPED_STATE(thread, THREAD_RUNNABLE);
    run_fn(thread, visit, RUN_REPORT_ERRORS);
  }
  if (!known) {
    set_visitor(visit, NULL);
    thread_detach(thread);
  }
  return NULL;
}

// Returns false if the Fn must not run. Until the visit ends, the runtime stays.
static bool begin_visit(const Callback *callback, Visit *visit) {
  SCOPED_LOCK(&pool.lock);
  if (!callback->runtime) return false;
  visit->runtime = callback->runtime;
  visit->signature = callback->prototype->signature;
  visit->function = callback->function;
  visit->stub = callback->stub;
  if (call_in_progress && runtime_of(call_in_progress->thread) == visit->runtime) {
    visit->caller = call_in_progress;
    return visit->caller->error == VALUE_NULL;
  }
  visit->os_thread = pthread_self();
  visit->next = pool.unexpected;
  pool.unexpected = visit;
  return true;
}

static void end_visit(const Visit *visit) {
  if (visit->caller) return;
  SCOPED_LOCK(&pool.lock);
  Visit **link = &pool.unexpected;
  while (*link != visit) link = &(*link)->next;
  *link = visit->next;
}

static void forget_lost_visits(void) {
  for (Visit **link = &pool.unexpected; *link;) {
    if (pthread_equal((*link)->os_thread, pthread_self())) {
      link = &(*link)->next;
    } else {
      *link = (*link)->next;
    }
  }
}

FORK_HOOK(FORK_PROCESS, .in_child = forget_lost_visits);

// What a closure calls.
static void on_call(ffi_cif *interface, void *result, void **arguments, void *callback) {
  int saved_errno = errno;
  const Prototype *prototype = (Prototype *)((char *)interface - offsetof(Prototype, interface));
  const CType *result_type = prototype->signature->result;
  if (result_type->kind != C_VOID) memset(result, 0, result_type->size);

  Visit visit = {.result = result, .arguments = arguments};
  if (begin_visit(callback, &visit)) {
    CCall *interrupted = call_in_progress;
    call_in_progress = NULL;
    call_flush_c_output();
    if (visit.caller) {
      gc_run_active(run_for_caller, &visit);
    } else if (!gc_run_as_guest(run_unexpectedly, &visit)) {
      console_notice("a callback did not run: out of memory");
    }
    console_flush();
    call_in_progress = interrupted;
    end_visit(&visit);
  }
  convert_widen(result_type, result);
  errno = saved_errno;
}

// The pool. The caller of the first two holds its lock.

static Callback *take_callback(void) {
  if (pool.free_count > QUARANTINED_CALLBACKS) {
    Callback *oldest = pool.oldest_free;
    pool.oldest_free = oldest->next_free;
    pool.free_count--;
    return oldest;
  }
  Callback *callback = calloc(1, sizeof *callback);
  if (!callback) return NULL;
  callback->closure = ffi_closure_alloc(sizeof(ffi_closure), &callback->code);
  if (callback->closure && ARRAY_PUSH(&pool.all, callback)) return callback;
  if (callback->closure) ffi_closure_free(callback->closure);
  free(callback);
  return NULL;
}

static void release_callback(Callback *callback) {
  references_unpin(callback->runtime, callback->function);
  references_unpin(callback->runtime, callback->stub);
  callback->function = callback->stub = 0;
  callback->generation++;
  callback->next_free = NULL;
  *(pool.free_count++ > 0 ? &pool.newest_free->next_free : &pool.oldest_free) = callback;
  pool.newest_free = callback;
}

// Takes over the references if it succeeds.
static bool open_handle(Handle *handle, Runtime *runtime, Prototype *prototype, Reference function,
                        Reference stub) {
  SCOPED_LOCK(&pool.lock);
  Callback *callback = runtime->ffi->is_closed ? NULL : take_callback();
  if (!callback || ffi_prep_closure_loc(callback->closure, &prototype->interface, on_call, callback,
                                        callback->code) != FFI_OK) {
    return false;
  }
  callback->runtime = runtime;
  callback->prototype = prototype;
  callback->function = function;
  callback->stub = stub;
  *handle = (Handle){callback, callback->generation};
  return true;
}

// Returns how many other threads are still visiting.
static size_t dismiss_visitors(const Runtime *runtime) {
  SCOPED_LOCK(&pool.lock);
  size_t count = 0;
  for (const Visit *visit = pool.unexpected; visit; visit = visit->next) {
    if (visit->runtime != runtime || pthread_equal(visit->os_thread, pthread_self())) continue;
    if (visit->visitor) thread_request_stop(visit->visitor, NULL);
    count++;
  }
  return count;
}

void callbacks_close(Runtime *runtime) {
  mutex_lock(&pool.lock);
  runtime->ffi->is_closed = true;
  for (size_t i = 0; i < pool.all.count; i++) {
    Callback *callback = pool.all.items[i];
    if (callback->runtime != runtime) continue;
    if (callback->function) release_callback(callback);
    callback->runtime = NULL;
  }
  mutex_unlock(&pool.lock);

  // A visitor that is left behind would be parked for good, and hang whoever joins its thread.
  int64_t deadline_ns = clock_deadline_after(VISITOR_GRACE_NS);
  while (dismiss_visitors(runtime) > 0 && clock_now_ns() < deadline_ns) {
    nanosleep(&(struct timespec){.tv_nsec = NS_PER_MS}, NULL);
  }

  // The address of this runtime may be another's one day.
  SCOPED_LOCK(&pool.lock);
  for (Visit *visit = pool.unexpected; visit; visit = visit->next) {
    if (visit->visitor && visit->runtime == runtime) visit->visitor = NULL;
  }
}

// The class.

static Handle *handle_of(Value value) { return (Handle *)as_foreign(value)->payload; }

bool callback_address(const Thread *thread, Value value, char **address) {
  if (!has_class(value, ffi_of(thread)->callback_class)) return false;
  const Handle *handle = handle_of(value);
  SCOPED_LOCK(&pool.lock);
  *address = handle->generation == handle->callback->generation ? handle->callback->code : NULL;
  return true;
}

static bool can_call_back(Thread *thread, const CSignature *signature, Value fn) {
  if (!expect_function(thread, fn, "Callback")) return false;
  unsigned arity = as_closure(fn)->function->arity;
  if (signature->is_variadic) {
    raise_error(thread, "A callback cannot be variadic.");
  } else if (signature->count > MAX_ARGUMENTS) {
    raise_error(thread, "A callback cannot have more than %d parameters.", MAX_ARGUMENTS);
  } else if (arity > signature->count) {
    raise_error(thread, "The function expects more arguments (%u) than the signature gives (%zu).",
                arity, signature->count);
  }
  return thread->error == VALUE_NULL;
}

static Reference pin_call_stub(Thread *thread, size_t argument_count) {
  const String *signature = symbol_signature(thread->vm, SYMBOL_CALL + (Symbol)argument_count);
  Function *stub = function_new_call_stub(thread, signature->bytes);
  return stub ? references_pin(thread, value_from_object(stub)) : 0;
}

// new(signature, fn)
Value callback_allocate(Thread *thread, Value *args) {
  Prototype *prototype = prototype_from_text(thread, args[1]);
  if (!prototype || !can_call_back(thread, prototype->signature, args[2])) return VALUE_FAILED;
  Foreign *object = foreign_new(thread, as_class(args[0]), sizeof(Handle));
  Reference function = object ? references_pin(thread, args[2]) : 0;
  if (!function) return VALUE_FAILED;
  Reference stub = pin_call_stub(thread, prototype->signature->count);
  Runtime *runtime = runtime_of(thread);
  if (stub && open_handle((Handle *)object->payload, runtime, prototype, function, stub)) {
    publish();
    return value_from_object(object);
  }
  references_unpin(runtime, function);
  if (!stub) return VALUE_FAILED;
  references_unpin(runtime, stub);
  return raise_error(thread, "Could not allocate a callback.");
}

NATIVE(free_callback) {
  const Handle *handle = handle_of(args[0]);
  SCOPED_LOCK(&pool.lock);
  if (handle->generation == handle->callback->generation) release_callback(handle->callback);
  return VALUE_NULL;
}

NATIVE(get_pointer) {
  char *address = NULL;
  callback_address(thread, args[0], &address);
  if (!address) return raise_error(thread, "The callback has been freed.");
  return memory_new_pointer(thread, (Location){address, NULL});
}

const NativeMethod CALLBACK_METHODS[] = {
    PRIMITIVE("free()", free_callback),
    PRIMITIVE("pointer", get_pointer),
    END_OF_METHODS,
};
