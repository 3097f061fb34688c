// Running an expression in a frame.
//
// It is compiled as a block would be that stood at the frame's place, and so captures what it
// names. Each variable is lent to it in a cell, and what it has changed is copied back. It runs
// nested, on a fiber of its own, so an error ends only that, and a yield has nowhere to go.
//
// A held thread runs it if there is one, since a host's foreign methods expect their own thread.

#include <stdlib.h>

#include "base/clock.h"
#include "base/text.h"
#include "runtime/debugger/state.h"
#include "vm/class_definition.h"
#include "vm/describe.h"
#include "vm/errors.h"
#include "vm/run.h"
#include "vm/safepoint.h"
#include "vm/string.h"

// So that it can make calls at a stop for "Stack overflow."
enum { SPARE_DEPTH = 1000 };
enum { WATCHDOG_PERIOD_MS = 250 };

static const char TOO_LONG[] = "The expression took too long, and was stopped.";

// The deadline. While a thread evaluates, its data points to that.

int64_t evaluate_enforce_deadlines(void *context, int64_t now_ns) {
  Debugger *debugger = context;
  session_let_go_if_deserted(debugger);
  ThreadList *list = debugged_threads(debugger);
  SCOPED_LOCK(&list->lock);
  bool is_any_evaluating = false;
  FOR_EACH_THREAD (thread, list) {
    const int64_t *deadline_ns = thread->data[THREAD_DATA_DEBUGGER];
    is_any_evaluating |= deadline_ns != NULL;
    if (deadline_ns && now_ns >= *deadline_ns && !(LOAD_RELAXED(thread->requests) & REQUEST_STOP)) {
      thread_request_stop(thread, TOO_LONG);
    }
  }
  debugger->is_watchdog_awake = is_any_evaluating;
  return is_any_evaluating ? now_ns + WATCHDOG_PERIOD_MS * NS_PER_MS : NO_DEADLINE;
}

static bool set_deadline(Debugger *debugger, Thread *thread, int64_t *deadline_ns, Error *error) {
  SCOPED_LOCK(&thread->list->lock);
  if (!debugger->is_watchdog_awake && !daemon_wake(&debugger->watchdog, error)) return false;
  debugger->is_watchdog_awake = true;
  thread->data[THREAD_DATA_DEBUGGER] = deadline_ns;
  return true;
}

static void clear_deadline(Thread *thread) {
  SCOPED_LOCK(&thread->list->lock);
  thread->data[THREAD_DATA_DEBUGGER] = NULL;
  if (LOAD_RELAXED(thread->stop_message) != TOO_LONG) return;
  STORE_RELAXED(thread->stop_message, NULL);
  thread_clear_stop(thread);
}

// Lending the variables

typedef struct {
  ARRAY(const char *) names;
  ARRAY(Value) values;  // The frame keeps them alive.
  Value receiver;
  bool failed;
} Loan;

static void add_to_loan(void *context, const char *name, Value value) {
  Loan *loan = context;
  loan->failed |= !ARRAY_PUSH(&loan->names, name) || !ARRAY_PUSH(&loan->values, value);
  if (strcmp(name, "this") == 0) loan->receiver = value;
}

static bool gather(const Place *place, Loan *loan, Error *error) {
  Frame frame = frame_at(place);
  if (!frame.function) return error_set(error, "that frame has ended");
  frame_visit_variables(&frame, add_to_loan, loan);
  return !loan->failed || error_out_of_memory(error);
}

// A condition is tested while the other threads run, and must not suspend them each time.
static bool borrow(Thread *thread, const Place *place, Loan *loan, Error *error) {
  if (!ARRAY_RESERVE(&loan->values, 1)) return error_out_of_memory(error);
  if (!place->function) return true;
  if (LOAD_RELAXED(place->fiber->owner) == thread) return gather(place, loan, error);
  SCOPED_SUSPEND_ALL(thread->list, thread);
  return gather(place, loan, error);
}

// Tells whether the closure has a cell of ours for that capture, and not the variable's own.
static bool is_in_lent_cell(const Loan *loan, const CaptureEntry *capture) {
  return capture->is_cell && !has_kind(loan->values.items[capture->index], KIND_CELL);
}

// Returns NULL after raising an error.
static Closure *lend(Thread *thread, Function *function, const Loan *loan) {
  Closure *closure = closure_new(thread, function);
  for (uint32_t i = 0; closure && i < function->capture_count; i++) {
    closure->captures[i] = loan->values.items[function->captures[i].index];
    if (!is_in_lent_cell(loan, &function->captures[i])) continue;
    Cell *cell = allocate_object(thread, thread->core.cell, GC_SCANNED, sizeof *cell);
    if (!cell) return NULL;
    cell->value = closure->captures[i];
    closure->captures[i] = value_from_object(cell);
  }
  publish();
  return closure;
}

static void copy_back(Debugger *debugger, Thread *thread, const Closure *closure, const Value *lent,
                      const Place *place) {
  const Function *function = closure->function;
  for (uint32_t i = 0; i < function->capture_count; i++) {
    Value before = lent[function->captures[i].index];
    if (!function->captures[i].is_cell || before == closure->captures[i]) continue;
    if (as_cell(closure->captures[i])->value == before) continue;
    SCOPED_SUSPEND_ALL(thread->list, thread);
    variable_set_in_frame(debugger, place, function->captures[i].name->bytes,
                          as_cell(closure->captures[i])->value);
  }
}

// Running

static void fail_with(Evaluation *evaluation, Value error) {
  SCOPED_BUFFER(text);
  if (has_kind(error, KIND_STRING)) {
    text_append_printable(&text, as_string(error)->bytes, as_string(error)->length);
  } else {
    describe_value(error, &text);
  }
  error_set(evaluation->error, "%s", buffer_text(&text));
}

static void run_closure(Thread *thread, Closure *closure, Evaluation *evaluation) {
  thread->depth_left += SPARE_DEPTH;
  RunResult run = run_function(thread, closure->function, &(Value){value_from_object(closure)},
                               RUN_KEEP_ERRORS);
  thread->depth_left -= SPARE_DEPTH;
  if (run.status == RUN_FINISHED) {
    evaluation->result = run.value;
  } else if (run.status == RUN_FAILED) {
    fail_with(evaluation, run.value);
  } else {
    error_set(evaluation->error, run.status == RUN_STOPPED ? "the program is ending"
                                                           : "the expression suspended itself");
  }
}

static void compile_and_run(Debugger *debugger, Thread *thread, Evaluation *evaluation,
                            const Loan *loan) {
  CompileFrame frame = {evaluation->frame.function, loan->receiver, loan->names.items,
                        loan->names.count};
  String *source = string_from_text(thread, evaluation->expression);
  Function *function =
      source ? compile_in_frame(thread, evaluation->module, source, &frame, evaluation->error)
             : NULL;
  Closure *closure = function ? lend(thread, function, loan) : NULL;
  if (thread->error) error_out_of_memory(evaluation->error);
  if (!closure) return;
  SCOPED_KEEP(thread, closure);
  run_closure(thread, closure, evaluation);
  copy_back(debugger, thread, closure, loan->values.items, &evaluation->frame);
}

void evaluate_on(Debugger *debugger, Thread *thread, Evaluation *evaluation) {
  evaluation->result = VALUE_FAILED;
  int64_t deadline_ns = clock_deadline_after(DEBUG_EVALUATION_SECONDS * NS_PER_SECOND);
  if (!set_deadline(debugger, thread, &deadline_ns, evaluation->error)) return;
  // An interrupt is meant for the script, whether it came before the expression or comes during it.
  uint32_t requests = __atomic_fetch_and(&thread->requests, ~REQUEST_INTERRUPT, __ATOMIC_RELAXED);
  thread->was_interrupted = requests & REQUEST_INTERRUPT;
  Loan loan = {.receiver = VALUE_ABSENT};
  if (borrow(thread, &evaluation->frame, &loan, evaluation->error)) {
    compile_and_run(debugger, thread, evaluation, &loan);
  }
  free(loan.names.items);
  free(loan.values.items);
  thread->error = VALUE_NULL;
  thread->failed_fiber = NULL;
  clear_deadline(thread);
  if (thread->was_interrupted) thread_interrupt(thread);
}

static void *await_job(void *context) {
  Debugger *debugger = context;
  // The expression may be stuck in native code, or be what is ending the program.
  while (debugger->is_evaluating && !debugger->is_shutting_down) {
    condition_wait(&debugger->changed, &debugger->lock);
  }
  return NULL;
}

// Returns false if no thread is held.
static bool hand_to_held_thread(Debugger *debugger, uint64_t thread_id) {
  SCOPED_LOCK(&debugger->lock);
  Hold *chosen = debugger->holds;
  for (Hold *each = chosen; each; each = each->next) {
    if (each->thread->id == thread_id || !each->next) chosen = each;
    if (each->thread->id == thread_id) break;
  }
  if (!chosen || debugger->is_shutting_down) return false;
  chosen->job = &debugger->evaluation;
  debugger->is_evaluating = true;
  thread_unpark(chosen->thread);
  gc_run_blocked(await_job, debugger);
  return true;
}

void evaluate_for_session(Debugger *debugger, uint64_t thread_id) {
  Evaluation *evaluation = &debugger->evaluation;
  evaluation->result = VALUE_FAILED;
  error_set(evaluation->error, "the program is ending");
  if (hand_to_held_thread(debugger, thread_id)) return;
  Thread *own = thread_attach(debugger->runtime->vm, "Debugger",
                              THREAD_DAEMON | THREAD_STARTS_RUNNABLE, evaluation->error);
  if (!own) return;
  evaluate_on(debugger, own, evaluation);
  thread_detach(own);
}
