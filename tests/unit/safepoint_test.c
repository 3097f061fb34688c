// The thread list and safepoints, with C threads in the place of the interpreter.

#include "vm/safepoint.h"

#include <sched.h>

#include "base/clock.h"
#include "tests/unit/suite.h"
#include "vm/vm.h"

typedef struct Worker {
  pthread_t handle;
  void (*run)(struct Worker *worker);
  Thread *thread;
  sem_t gate;
  size_t steps;  // Changed only while it is runnable, and with no lock.
  size_t visits;
  bool ran_its_own_checkpoint;
} Worker;

static Vm *vm;
static ThreadList *list;
static sem_t ready;
static bool is_over;

static void set_up(void) {
  Error error;
  vm = vm_new(&(VmOptions){.max_depth = 100}, &error);
  ck_assert_ptr_nonnull(vm);
  list = vm->threads;
  sem_init(&ready, 0, 0);
}

static void *worker_main(void *context) {
  Worker *worker = context;
  Error error;
  worker->thread = thread_attach(vm, "worker", THREAD_STARTS_RUNNABLE, &error);
  worker->thread->data[THREAD_DATA_API] = worker;
  worker->run(worker);
  thread_detach(worker->thread);
  return NULL;
}

static void start(Worker *worker, void (*run)(Worker *worker)) {
  *worker = (Worker){.run = run};
  sem_init(&worker->gate, 0, 0);
  ck_assert_int_eq(pthread_create(&worker->handle, NULL, worker_main, worker), 0);
  wait_for(&ready);
}

static void finish(Worker *workers, size_t count) {
  STORE_RELAXED(is_over, true);
  for (size_t i = 0; i < count; i++) sem_post(&workers[i].gate);
  for (size_t i = 0; i < count; i++) pthread_join(workers[i].handle, NULL);
}

// What workers do.

static void step(Worker *worker) {
  worker->steps++;
  sched_yield();
}

static void interpret(Worker *worker) {
  sem_post(&ready);
  while (!LOAD_RELAXED(is_over) && !(LOAD_RELAXED(worker->thread->requests) & REQUEST_STOP)) {
    step(worker);
    if (LOAD_ACQUIRE(worker->thread->requests)) thread_answer_safepoint(worker->thread);
  }
}

static void call_in_and_out(Worker *worker) {
  sem_post(&ready);
  while (!LOAD_RELAXED(is_over)) {
    step(worker);
    SCOPED_STATE(worker->thread, THREAD_NATIVE);
  }
}

static void stay_native(Worker *worker) {
  SCOPED_STATE(worker->thread, THREAD_NATIVE);
  sem_post(&ready);
  wait_for(&worker->gate);
}

static void never_answer(Worker *worker) {
  sem_post(&ready);
  wait_for(&worker->gate);
}

static size_t shared_count;  // Guarded by nothing but suspend-all.

static void suspend_the_others(Worker *worker) {
  sem_post(&ready);
  for (int i = 0; i < 200; i++) {
    SCOPED_SUSPEND_ALL(list, worker->thread);
    size_t before = shared_count;
    sched_yield();
    shared_count = before + 1;
  }
}

static void *come_and_go(UNUSED void *context) {
  Error error;
  while (!LOAD_RELAXED(is_over)) thread_detach(thread_attach(vm, "guest", THREAD_DAEMON, &error));
  return NULL;
}

static void visit(Thread *thread, UNUSED void *context) {
  Worker *worker = thread->data[THREAD_DATA_API];
  worker->visits++;
  worker->ran_its_own_checkpoint = pthread_equal(pthread_self(), worker->handle);
}

static size_t count_threads(void) {
  size_t count = 0;
  FOR_EACH_THREAD (thread, list) count++;
  return count;
}

// Checkpoints and suspensions.

START_TEST(a_checkpoint_runs_once_for_each_thread) {
  Worker workers[3];
  start(&workers[0], interpret);
  start(&workers[1], stay_native);
  start(&workers[2], call_in_and_out);
  for (size_t round = 1; round <= 100; round++) {
    ck_assert_uint_eq(safepoint_run_checkpoint(list, NULL, visit, NULL, NO_DEADLINE), 0);
    for (size_t i = 0; i < COUNT_OF(workers); i++) ck_assert_uint_eq(workers[i].visits, round);
    ck_assert(workers[0].ran_its_own_checkpoint && !workers[1].ran_its_own_checkpoint);
  }
  finish(workers, COUNT_OF(workers));
}

START_TEST(a_checkpoint_that_is_missed_never_runs) {
  Worker worker;
  start(&worker, never_answer);
  ck_assert_uint_eq(safepoint_run_checkpoint(list, NULL, visit, NULL, clock_now_ns()), 1);
  finish(&worker, 1);
  ck_assert_uint_eq(worker.visits, 0);
}

// The second run is as on a kernel without membarrier.
START_TEST(nothing_moves_while_all_are_suspended) {
  list->has_membarrier &= _i == 0;
  Worker workers[3];
  start(&workers[0], interpret);
  start(&workers[1], call_in_and_out);
  start(&workers[2], stay_native);
  pthread_t guest;
  ck_assert_int_eq(pthread_create(&guest, NULL, come_and_go, NULL), 0);
  for (int round = 0; round < 100; round++) {
    sched_yield();
    SCOPED_SUSPEND_ALL(list, NULL);
    size_t steps = workers[0].steps + workers[1].steps;
    size_t count = count_threads();
    sched_yield();
    ck_assert_uint_eq(workers[0].steps + workers[1].steps, steps);
    ck_assert_uint_eq(count_threads(), count);
  }
  finish(workers, COUNT_OF(workers));
  pthread_join(guest, NULL);
}

START_TEST(threads_that_suspend_each_other_take_turns) {
  Worker workers[4];
  for (size_t i = 0; i < COUNT_OF(workers); i++) start(&workers[i], suspend_the_others);
  finish(workers, COUNT_OF(workers));
  ck_assert_uint_eq(shared_count, 200 * COUNT_OF(workers));
}

// The list.

static void count_up(void *count, UNUSED const Event *event) { ++*(int *)count; }
static void count_down(void *count, UNUSED const Event *event) { --*(int *)count; }

START_TEST(a_listener_hears_of_every_thread_both_ways) {
  Error error;
  Thread *self = thread_attach(vm, "main", THREAD_ORDINARY, &error);
  ck_assert_ptr_eq(thread_list_find_current(list), self);
  int count = 0;
  static EventHandler *const HANDLERS[EVENT_COUNT] = {
      [EVENT_THREAD_ATTACH] = count_up, [EVENT_THREAD_DETACH] = count_down};
  static Listener listener = {.handlers = HANDLERS};
  listener.context = &count;
  events_listen(list, &listener, ALL_EVENTS);
  Worker worker;
  start(&worker, stay_native);
  ck_assert_int_eq(count, 2);
  finish(&worker, 1);
  ck_assert_int_eq(count, 1);
  events_listen(list, &listener, NO_EVENTS);
  ck_assert_int_eq(count, 0);
  thread_detach(self);
  ck_assert_ptr_null(thread_list_find_current(list));
}

static void *be_born(UNUSED void *context) {
  for (int i = 0; i < 20; i++) sched_yield();
  Error error;
  return thread_attach(vm, "late", THREAD_WAS_ANNOUNCED, &error);
}

START_TEST(closing_waits_for_a_birth_and_then_refuses_more) {
  ck_assert(thread_list_announce_birth(list));
  pthread_t child;
  ck_assert_int_eq(pthread_create(&child, NULL, be_born, NULL), 0);
  thread_list_close(list);
  ck_assert_uint_eq(count_threads(), 1);
  pthread_join(child, NULL);

  Error error;
  ck_assert(!thread_list_announce_birth(list));
  ck_assert_ptr_null(thread_attach(vm, "too late", THREAD_ORDINARY, &error));
  ck_assert_str_eq(error.message, "the runtime is shutting down");
  ck_assert_uint_eq(thread_list_delete(list), 0);  // It was idle, and so has been freed.
}

START_TEST(a_stop_waits_for_all_but_native_code) {
  Worker workers[2];
  start(&workers[0], interpret);
  start(&workers[1], stay_native);
  {
    SCOPED_SUSPEND_ALL(list, NULL);
    thread_list_request_stop(list, NULL, NULL);
  }
  thread_list_await_stop(list, NULL);
  ck_assert_uint_eq(count_threads(), 1);
  ck_assert_ptr_eq(list->first, workers[1].thread);
  finish(workers, COUNT_OF(workers));
}

static size_t state_changes;  // Relaxed, so that ThreadSanitizer takes no order from it.

// A suspension does not hold this one, and at each change it answers under the list's lock.
static void wait_and_wake(Worker *worker) {
  SCOPED_STATE(worker->thread, THREAD_NATIVE);
  sem_post(&ready);
  while (!LOAD_RELAXED(is_over)) {
    SCOPED_STATE(worker->thread, THREAD_WAITING);
    __atomic_fetch_add(&state_changes, 1, __ATOMIC_RELAXED);
    sched_yield();
  }
}

static void await_a_whole_change_of_state(void) {
  size_t before = LOAD_RELAXED(state_changes);
  while (LOAD_RELAXED(state_changes) < before + 2) sched_yield();
}

START_TEST(a_stop_hears_of_a_thread_that_goes_back_to_its_host_during_the_suspension) {
  Worker worker;
  start(&worker, wait_and_wake);
  thread_list_close(list);
  {
    SCOPED_SUSPEND_ALL(list, NULL);
    await_a_whole_change_of_state();
    thread_list_request_stop(list, NULL, NULL);
    await_a_whole_change_of_state();
  }
  {
    SCOPED_LOCK(&list->lock);
    ck_assert(worker.thread->has_left_for_stop);
  }
  finish(&worker, 1);
}

static void return_from_native_code(Worker *worker) {
  worker->thread->run = &(Run){0};
  stay_native(worker);
  worker->steps++;
}

START_TEST(an_abandoned_thread_is_parked_when_it_comes_back) {
  static Worker worker;
  start(&worker, return_from_native_code);
  thread_list_close(list);
  ck_assert_uint_eq(thread_list_delete(list), 1);
  sem_post(&worker.gate);
  while (LOAD_ACQUIRE(worker.thread->state) != THREAD_SUSPENDED) sched_yield();
  ck_assert_uint_eq(worker.steps, 0);
}

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, set_up, NULL);
  tcase_add_test(tests, a_checkpoint_runs_once_for_each_thread);
  tcase_add_test(tests, a_checkpoint_that_is_missed_never_runs);
  tcase_add_loop_test(tests, nothing_moves_while_all_are_suspended, 0, 2);
  tcase_add_test(tests, threads_that_suspend_each_other_take_turns);
  tcase_add_test(tests, a_listener_hears_of_every_thread_both_ways);
  tcase_add_test(tests, closing_waits_for_a_birth_and_then_refuses_more);
  tcase_add_test(tests, a_stop_waits_for_all_but_native_code);
  tcase_add_test(tests, a_stop_hears_of_a_thread_that_goes_back_to_its_host_during_the_suspension);
  tcase_add_test(tests, an_abandoned_thread_is_parked_when_it_comes_back);
}
