// The API for running script code, and for stopping it.

#include "base/clock.h"
#include "runtime/embed/scope.h"
#include "runtime/io/io.h"
#include "vm/errors.h"
#include "vm/run.h"
#include "vm/string.h"

// Known by its address, which tells our stop from one that shutdown or --timeout asked for.
static const char TERMINATED[] = "Terminated.";

// Interrupts

static bool is_running_script(const Thread *thread) {
  const HostThread *host = LOAD_ACQUIRE(thread->data[THREAD_DATA_API]);
  return LOAD_RELAXED(thread->run) || (host && LOAD_RELAXED(host->is_draining));
}

static bool request_of_running_threads(const WrenVM *vm, bool is_catchable) {
  ThreadList *threads = vm->runtime->vm->threads;
  bool is_any_running = false;
  SCOPED_LOCK(&threads->lock);
  FOR_EACH_THREAD (thread, threads) {
    if (!is_running_script(thread)) continue;
    is_any_running = true;
    if (is_catchable) {
      thread_interrupt(thread);
    } else if (!(LOAD_RELAXED(thread->requests) & REQUEST_STOP)) {
      thread_request_stop(thread, TERMINATED);
    }
  }
  return is_any_running;
}

bool nestboxInterrupt(WrenVM *vm) { return request_of_running_threads(vm, true); }

bool nestboxTerminate(WrenVM *vm) { return request_of_running_threads(vm, false); }

// A request was meant for the call that it found under way, even if that ended before seeing it.
COLD static void forget_earlier_requests(Thread *thread) {
  SCOPED_LOCK(&thread->list->lock);
  __atomic_fetch_and(&thread->requests, ~REQUEST_INTERRUPT, __ATOMIC_RELAXED);
  if (LOAD_RELAXED(thread->stop_message) == TERMINATED) thread_clear_stop(thread);
}

// Spans. With --trace each call from the host is one, so that its frames show.

// A host may call a million times a second. So past the first cap, only a call that could spoil a
// frame gets a span, and past the second none does.
enum { MAX_SPANS_OF_ALL_CALLS = 100000, MAX_SPANS = 500000, SLOW_CALL_NS = 1000000 };

// Returns 0 if there is no trace.
ALWAYS_INLINE int64_t begin_span(const WrenVM *vm) {
  return UNLIKELY(vm->runtime->options.trace) ? clock_now_ns() : 0;
}

COLD static void end_span(WrenVM *vm, const char *function, const char *subject, int64_t start_ns) {
  int64_t duration_ns = clock_now_ns() - start_ns;
  if (LOAD_RELAXED(vm->span_count) >= MAX_SPANS_OF_ALL_CALLS && duration_ns < SLOW_CALL_NS) return;
  uint64_t number = __atomic_add_fetch(&vm->span_count, 1, __ATOMIC_RELAXED);
  if (number > MAX_SPANS) return;
  SCOPED_BUFFER(name);
  buffer_printf(&name, "%s %s", function, subject);
  Trace *trace = vm->runtime->trace;
  trace_add_batched(trace, (TraceEvent){TRACE_COMPLETE, "host", name.failed ? subject : name.bytes,
                                        .time_ns = start_ns, .duration_ns = duration_ns});
  if (number != MAX_SPANS_OF_ALL_CALLS && number != MAX_SPANS) return;
  const char *news = number == MAX_SPANS ? "no more calls from the host are traced"
                                         : "calls from the host under 1 ms are no longer traced";
  trace_add(trace, (TraceEvent){TRACE_INSTANT, "host", .name = news});
}

// Runs

ALWAYS_INLINE void begin_run(Thread *thread) {
  if (UNLIKELY(LOAD_RELAXED(thread->requests) & (REQUEST_STOP | REQUEST_INTERRUPT)) &&
      !thread->run) {
    forget_earlier_requests(thread);
  }
}

// Fibers that wait for a timer or a file go on before the outermost call returns.
ALWAYS_INLINE RunResult end_run(HostThread *host, RunResult result) {
  Thread *thread = host->thread;
  if (LIKELY(!thread->data[THREAD_DATA_SCHEDULER]) || host->scope.kind != SCOPE_OUTERMOST) {
    return result;
  }
  STORE_RELAXED(host->is_draining, true);
  result = scheduler_drain(thread, result, RUN_REPORT_ERRORS);
  STORE_RELAXED(host->is_draining, false);
  return result;
}

ALWAYS_INLINE WrenInterpretResult outcome_of(RunResult result) {
  if (LIKELY(result.status <= RUN_SUSPENDED)) return WREN_RESULT_SUCCESS;
  return result.status == RUN_COMPILE_ERROR ? WREN_RESULT_COMPILE_ERROR : WREN_RESULT_RUNTIME_ERROR;
}

// A foreign method keeps its slots. Elsewhere only the first `count` outlive a run.
ALWAYS_INLINE void drop_slots(Scope *scope, uint32_t count) {
  if (scope->kind == SCOPE_METHOD) return;
  Value *slots = scope->slots;
  for (uint32_t i = scope->slot_count; i > count; i--) STORE_RELAXED(slots[i - 1], VALUE_NULL);
  scope->slot_count = count;
}

// What the core module defines, every module that is made afterwards starts with.
static RunResult run_in_core_module(Thread *thread, const char *source) {
  String *text = string_from_text(thread, source);
  Function *body = text ? compile(thread, thread->vm->core_module, text, COMPILE_STATEMENTS) : NULL;
  if (body) return run_function(thread, body, &(Value){VALUE_NULL}, RUN_REPORT_ERRORS);
  return thread->error ? run_fail(thread, RUN_REPORT_ERRORS)
                       : (RunResult){RUN_COMPILE_ERROR, VALUE_NULL};
}

WrenInterpretResult wrenInterpret(WrenVM *vm, const char *module, const char *source) {
  API_ENTER(call, vm, WREN_RESULT_RUNTIME_ERROR);
  if (!api_expect_argument(call, source, "source")) return WREN_RESULT_RUNTIME_ERROR;
  int64_t start_ns = begin_span(vm);
  begin_run(call.thread);
  RunResult result = module ? run_source(call.thread, module, NULL, source, strlen(source))
                            : run_in_core_module(call.thread, source);
  drop_slots(&call.host->scope, 0);
  result = end_run(call.host, result);
  if (start_ns) end_span(vm, __func__, module ? module : "core", start_ns);
  return outcome_of(result);
}

WrenHandle *wrenMakeCallHandle(WrenVM *vm, const char *signature) {
  API_ENTER(call, vm, NULL);
  if (!api_expect_argument(call, signature, "signature")) return NULL;
  Function *stub = function_new_call_stub(call.thread, signature);
  if (!stub) return NULL;
  return handle_from_reference(
      references_add(call.thread, REF_GLOBAL, value_from_object(stub), call.host->site.caller));
}

WrenInterpretResult wrenCall(WrenVM *vm, WrenHandle *method) {
  API_ENTER(call, vm, WREN_RESULT_RUNTIME_ERROR);
  Thread *thread = call.thread;
  Scope *scope = &call.host->scope;
  Value stub = api_handle_value(call, method);
  if (UNLIKELY(!has_class(stub, thread->core.function))) {
    api_raise(call, "the handle was not made by wrenMakeCallHandle.");
    return WREN_RESULT_RUNTIME_ERROR;
  }
  int last_slot = as_function(stub)->arity;
  if (!scope_has_slot(scope, last_slot) && !api_reach_slot(call, last_slot)) {
    return WREN_RESULT_RUNTIME_ERROR;
  }

  int64_t start_ns = begin_span(vm);
  begin_run(thread);
  RunResult result =
      end_run(call.host, run_function(thread, as_function(stub), scope->slots, RUN_REPORT_ERRORS));
  STORE_RELAXED(scope->slots[0], result.value);
  // A host learns that the method has not returned yet from there being no result.
  drop_slots(scope, result.status == RUN_SUSPENDED ? 0 : 1);
  if (UNLIKELY(start_ns)) end_span(vm, __func__, as_function(stub)->name->bytes, start_ns);
  return outcome_of(result);
}

void wrenAbortFiber(WrenVM *vm, int slot) {
  API_ENTER(call, vm);
  Value error = api_get(call, slot);
  if (call.host->scope.kind != SCOPE_METHOD) {
    api_raise(call, "only a foreign method has a fiber to abort.");
  } else if (error != VALUE_FAILED) {
    call.host->scope.error = error;
  }
}

// Modules

bool wrenHasModule(WrenVM *vm, const char *module) {
  API_ENTER(call, vm, false);
  return api_expect_argument(call, module, "module") && module_find(call.thread, module);
}

bool wrenHasVariable(WrenVM *vm, const char *module, const char *name) {
  API_ENTER(call, vm, false);
  if (!api_expect_argument(call, module, "module") || !api_expect_argument(call, name, "name")) {
    return false;
  }
  const Module *found = module_find(call.thread, module);
  return found && module_find_variable(call.thread, found, name);
}

static Value variable_value(ApiCall call, const char *module_name, const char *name) {
  if (!api_expect_argument(call, module_name, "module") ||
      !api_expect_argument(call, name, "name")) {
    return VALUE_FAILED;
  }
  const Module *module = module_find(call.thread, module_name);
  const Variable *variable = module ? module_find_variable(call.thread, module, name) : NULL;
  if (variable) return LOAD_RELAXED(variable->value);
  if (module) {
    api_raise(call, "there is no variable '%s' in module '%s'.", name, module_name);
  } else {
    api_raise(call, "there is no module '%s'.", module_name);
  }
  return VALUE_FAILED;
}

void wrenGetVariable(WrenVM *vm, const char *module, const char *name, int slot) {
  API_ENTER(call, vm);
  api_set(call, slot, variable_value(call, module, name));
}
