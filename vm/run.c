#include "vm/run.h"

#include "base/os_thread.h"
#include "vm/collect.h"
#include "vm/errors.h"
#include "vm/fiber.h"
#include "vm/interpreter.h"
#include "vm/safepoint.h"
#include "vm/string.h"
#include "vm/vm.h"

// Each nested run takes C stack, so on a small one the limit comes sooner.
enum { MAX_NESTED_RUNS = 200 };

static bool take_request(Thread *thread, ThreadRequest request) {
  if (!(LOAD_RELAXED(thread->requests) & request)) return false;
  __atomic_fetch_and(&thread->requests, ~request, __ATOMIC_RELAXED);
  return true;
}

static bool is_watched(const Thread *thread) {
  return events_are_wanted(&thread->list->listeners, EVENT_INSTRUCTION);
}

// Collections happen here, and not inside the interpreter, whose C frame holds stale pointers.
// Returns false after raising an error.
static bool answer_requests(Thread *thread) {
  const VmHooks *hooks = &thread->vm->options.hooks;
  // This orders the load after the stores that restored the dispatch table.
  uint32_t requests = __atomic_fetch_or(&thread->requests, 0, __ATOMIC_SEQ_CST);
  if (requests & REQUESTS_AT_STATE_CHANGE & ~REQUEST_SAMPLE) thread_answer_safepoint(thread);
  if (requests & REQUEST_GC_NEEDS) collect_as_needed(thread);
  if (thread->error) {
    thread_request(thread, 0);  // Any other request waits until it has been delivered.
    return false;
  }
  if (take_request(thread, REQUEST_VERIFY)) collect_and_verify(thread);

  bool wants_collection = take_request(thread, REQUEST_COLLECT);
  if (wants_collection) collect_garbage(thread->vm, thread, "System.gc()");
  if ((take_request(thread, REQUEST_FINALIZE) || wants_collection) && hooks->run_finalizers) {
    hooks->run_finalizers(thread, wants_collection);
  }
  if (take_request(thread, REQUEST_INTERLUDE)) {
    SEND_EVENT(thread->list, EVENT_INTERLUDE, .thread = thread);
  }
  safepoint_answer_sample(thread);  // After the collection, which is charged to this place.
  // A thread's first run comes here twice for its first instruction.
  bool is_marked = marks_at(thread->fiber->pc) && thread->leave_handler;
  if (is_watched(thread)) {
    SEND_EVENT(thread->list, EVENT_INSTRUCTION, .thread = thread);
    // The table itself cannot tell, since another's request may have crossed its restoring.
    if (!thread->stays_watched) thread_request(thread, 0);
    thread->stays_watched = thread->leave_handler;
  }
  if (is_marked) SEND_EVENT(thread->list, EVENT_MARK, .thread = thread);
  return !thread_raise_if_interrupted(thread);
}

static Value take_error(Thread *thread) {
  Value error = thread->error;
  thread->error = VALUE_NULL;
  return error;
}

void run_report_error(Thread *thread, Value error) {
  SCOPED_KEEP(thread, error);
  SEND_EVENT(thread->list, EVENT_UNCAUGHT_ERROR, .thread = thread, .error = error);
  thread->vm->options.hooks.report_runtime_error(thread, error);
}

RunResult run_fail(Thread *thread, RunErrors errors) {
  Value error = take_error(thread);
  if ((LOAD_ACQUIRE(thread->requests) & REQUEST_STOP) && !LOAD_RELAXED(thread->stop_message)) {
    return (RunResult){RUN_STOPPED, VALUE_NULL};
  }
  if (errors == RUN_REPORT_ERRORS) run_report_error(thread, error);
  return (RunResult){RUN_FAILED, error};
}

// Returns true if a fiber caught the error, and otherwise says how the run ends.
static bool deliver_error(Thread *thread, RunErrors errors, RunResult *result) {
  Fiber *fiber = thread->fiber;
  STORE_RELEASE(fiber->state, FIBER_FAILED);
  bool is_out_of_memory = thread->error == value_from_object(thread->vm->out_of_memory);
  if (is_out_of_memory) SEND_EVENT(thread->list, EVENT_OUT_OF_MEMORY, .thread = thread);
  SEND_EVENT(thread->list, EVENT_ERROR, .thread = thread);
  if (!(LOAD_RELAXED(thread->requests) & REQUEST_STOP) && fiber_will_catch(thread)) {
    fiber_unwind(thread, take_error(thread), true);
    // Slots that the next C frames never write would keep what the script is about to drop.
    if (is_out_of_memory) gc_clear_dead_stack();
    return true;
  }
  Value error = thread->error;
  *result = run_fail(thread, errors);
  thread->failed_fiber = fiber;
  fiber_unwind(thread, error, false);
  return false;
}

// Compiled code may run for ever, and so is not called from the interpreter, whose C frame holds
// stale pointers. Nor may any be left in the gaps of the frames that take its place.
static InterpreterExit execute(Thread *thread, Value *result) {
  InterpreterExit exit = interpret(thread, result, false);
  while (exit == LEFT_FOR_HOT_CODE) {
    gc_clear_dead_frame();
    if (!thread->vm->jit.run_hot_code(thread)) return LEFT_FOR_ERROR;
    exit = thread->fiber ? interpret(thread, result, true) : LEFT_SUSPENDED;
  }
  return exit;
}

static RunResult run_fibers(Thread *thread, RunErrors errors) {
  RunResult result = {RUN_FINISHED, VALUE_NULL};
  InterpreterExit exit = LEFT_FOR_REQUEST;
  if (LIKELY(!LOAD_RELAXED(thread->requests) && !is_watched(thread) &&
             !marks_at(thread->fiber->pc))) {
    exit = execute(thread, &result.value);
  }

  while (exit == LEFT_FOR_REQUEST || exit == LEFT_FOR_ERROR) {
    if (exit == LEFT_FOR_REQUEST && !answer_requests(thread)) exit = LEFT_FOR_ERROR;
    thread->left_compiled_code = LEFT_NO_COMPILED_CODE;
    if (exit == LEFT_FOR_REQUEST) {
      exit = execute(thread, &result.value);
    } else if (deliver_error(thread, errors, &result)) {
      thread->fiber->is_between_instructions = true;
      exit = LEFT_FOR_REQUEST;
    } else {
      return result;
    }
  }
  if (exit == LEFT_SUSPENDED) result.status = RUN_SUSPENDED;
  return result;
}

RunResult run_function(Thread *thread, Function *function, const Value *args, RunErrors errors) {
  Run run = {thread->run, thread->fiber, thread->run ? thread->run->nesting + 1 : 0};
  bool is_too_deep = run.outer && (run.nesting > MAX_NESTED_RUNS || os_thread_is_stack_low());
  if (is_too_deep) raise_stack_overflow(thread);
  if (is_too_deep || !fiber_enter_root(thread, function, args, function->arity + 1U)) {
    return run_fail(thread, errors);
  }
  thread->failed_fiber = NULL;
  STORE_RELAXED(thread->run, &run);  // The sampler looks.
  script_clock_resume(&thread->script_clock);
  RunResult result = run_fibers(thread, errors);
  SEND_EVENT(thread->list, EVENT_RUN_END, .thread = thread);
  if (!run.outer) script_clock_pause(&thread->script_clock);
  STORE_RELAXED(thread->run, run.outer);
  fiber_leave_run(thread, run.outer_fiber);
  // Answering a stop has restored the dispatch table, so the outer run must be told again.
  if (run.outer && (LOAD_RELAXED(thread->requests) & REQUEST_STOP)) thread_request(thread, 0);
  return result;
}

RunResult run_method(Thread *thread, const char *signature, const Value *args, RunErrors errors) {
  Function *stub = function_new_call_stub(thread, signature);
  return stub ? run_function(thread, stub, args, errors) : run_fail(thread, errors);
}

RunResult run_source(Thread *thread, const char *module_name, const char *path, const char *source,
                     size_t length) {
  script_clock_resume(&thread->script_clock);  // Compiling counts.
  thread->is_compiling = true;
  Module *module = module_open(thread, module_name, path);
  String *text = module ? string_new(thread, source, length) : NULL;
  thread->is_compiling = false;
  Function *body = text ? compile(thread, module, text, COMPILE_STATEMENTS) : NULL;
  if (body) return run_function(thread, body, &(Value){VALUE_NULL}, RUN_REPORT_ERRORS);
  return thread->error ? run_fail(thread, RUN_REPORT_ERRORS)
                       : (RunResult){RUN_COMPILE_ERROR, VALUE_NULL};
}
