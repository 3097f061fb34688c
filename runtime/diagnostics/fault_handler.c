#include "runtime/diagnostics/fault_handler.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/fork.h"
#include "base/os_thread.h"
#include "base/shared_libraries.h"
#include "runtime/diagnostics/flight_recorder.h"
#include "vm/describe.h"

enum { HANDLER_STACK_BYTES = 64 * 1024, MAX_LINE_BYTES = 512 };

// A recorder may need a lock that the crashed thread holds.
#define PATIENCE_NS (5 * NS_PER_SECOND)

static const struct {
  int number;
  const char *name;
} FAULTS[] = {{SIGSEGV, "SIGSEGV"},
              {SIGBUS, "SIGBUS"},
              {SIGILL, "SIGILL"},
              {SIGFPE, "SIGFPE"},
              {SIGABRT, "SIGABRT"}};

static Mutex lock = MUTEX_INITIALIZER(LOCK_LEAF);  // Guards the rest, but not from the handler.
static Runtime *watched;                           // The first of a list.
static struct sigaction previous[COUNT_OF(FAULTS)];
static pthread_key_t stack_key;
static bool has_stack_key;

// A stack may last as long as its OS thread, since no other thread can take it out of use.
static void free_stack(void *stack) {
  sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
  free(stack);
}

// The thread that frees a VM may outlive it by far, and the host may have given it another stack.
static void take_stack_back(void) {
  stack_t stack;
  if (!has_stack_key || sigaltstack(NULL, &stack) != 0 || stack.ss_flags != 0 ||
      stack.ss_sp != pthread_getspecific(stack_key)) {
    return;
  }
  pthread_setspecific(stack_key, NULL);
  free_stack(stack.ss_sp);
}

// Without one, only an overflow goes unreported, so failure is no error.
static void give_stack(UNUSED void *context, UNUSED const Event *event) {
  stack_t stack;
  if (!has_stack_key || sigaltstack(NULL, &stack) != 0 || !(stack.ss_flags & SS_DISABLE)) return;
  stack = (stack_t){.ss_sp = malloc(HANDLER_STACK_BYTES), .ss_size = HANDLER_STACK_BYTES};
  if (!stack.ss_sp || pthread_setspecific(stack_key, stack.ss_sp) != 0) {
    free(stack.ss_sp);
    return;
  }
  sigaltstack(&stack, NULL);
}

// From here to the handler nothing allocates, since the crash may have been inside malloc.

PRINTF_LIKE(1, 2) static void print_line(const char *format, ...) {
  char line[MAX_LINE_BYTES];
  va_list arguments;
  va_start(arguments, format);
  int wanted = vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  size_t length = MIN((size_t)MAX(wanted, 0), sizeof line - 1);
  for (size_t i = 0; i < length; i++) {
    if ((uint8_t)line[i] < ' ') line[i] = '?';
  }
  line[length] = '\n';
  if (write(STDERR_FILENO, line, length + 1) < 0) return;  // There is nowhere left to say so.
}

static void print_frame(UNUSED void *context, const Frame *frame, size_t omitted) {
  if (!frame) {
    print_line("... %zu more frames ...", omitted);
    return;
  }
  char storage[MAX_LINE_BYTES];
  Buffer line = {storage, .capacity = sizeof storage, .is_fixed = true};
  describe_frame(frame, FRAME_AS_WREN, &line);
  print_line("%s", storage);
}

// We cannot take the list's lock. If the walk faults, the process dies, as it was about to.
static const Thread *find_crashed_thread(const Runtime *runtime) {
  FOR_EACH_THREAD (thread, runtime->vm->threads) {
    if (thread->kernel_id == os_thread_id()) return thread;
  }
  return NULL;
}

static void report(const char *signal_name, const Thread *thread) {
  if (!thread) {
    print_line("nestbox: %s on a thread that runs no script", signal_name);
    return;
  }
  // The interpreter keeps its place in machine registers, and stores it when it calls out.
  if (LOAD_RELAXED(thread->state) != THREAD_NATIVE) {
    print_line("nestbox: %s in the VM, on thread \"%s\"; the lines below may be out of date",
               signal_name, thread->name);
  } else {
    // What the script printed is the best clue to how far it got.
    if (poll(&(struct pollfd){.fd = STDOUT_FILENO, .events = POLLOUT}, 1, 0) > 0) console_flush();
    print_line("nestbox: %s in native code, on thread \"%s\"", signal_name, thread->name);
  }
  Frame frame = frames_of_thread(thread);
  if (frame.function && frame.function->kind == FUNCTION_NATIVE && frame.function->owner) {
    print_line("[native] in %s.%s", frame.function->owner->name->bytes,
               frame.function->name->bytes);
  }
  describe_visit_trace(frame, print_frame, NULL);
}

static void on_fault(int number, siginfo_t *info, UNUSED void *machine) {
  size_t index = 0;
  while (FAULTS[index].number != number) index++;
  sigaction(number, &previous[index], NULL);
  // The recordings come first, since the report's walk of the stack may fault again.
  int64_t deadline_ns = clock_deadline_after(PATIENCE_NS);
  const Thread *reported = NULL;
  for (Runtime *each = LOAD_ACQUIRE(watched); each; each = LOAD_ACQUIRE(each->next_watched)) {
    const Thread *thread = find_crashed_thread(each);
    flight_recorder_save_after_crash(each, thread, FAULTS[index].name, deadline_ns);
    // One OS thread may serve several VMs. The one to show is in a script.
    if (thread && (!reported || (!reported->run && thread->run))) reported = thread;
  }
  report(FAULTS[index].name, reported);
  // A real fault happens again when we return. One that was sent must be sent again.
  if (info->si_code <= 0) (void)raise(number);
}

static void take_signals(void) {
  if (!has_stack_key) has_stack_key = pthread_key_create(&stack_key, free_stack) == 0;
  // The collector must not stop a thread here, where it would not find the thread's stack.
  struct sigaction action = {.sa_sigaction = on_fault, .sa_flags = SA_SIGINFO | SA_ONSTACK};
  sigfillset(&action.sa_mask);
  for (size_t i = 0; i < COUNT_OF(FAULTS); i++) sigaction(FAULTS[i].number, &action, &previous[i]);
}

static void give_signals_back(void) {
  for (size_t i = 0; i < COUNT_OF(FAULTS); i++) {
    // A host may have put its own in place of ours since.
    struct sigaction current;
    sigaction(FAULTS[i].number, NULL, &current);
    if (current.sa_sigaction == on_fault) sigaction(FAULTS[i].number, &previous[i], NULL);
  }
  take_stack_back();
}

// Returns the link that points to the runtime, or else the one at the end of the list.
static Runtime **find_link(const Runtime *runtime) {
  Runtime **link = &watched;
  while (*link && *link != runtime) link = &(*link)->next_watched;
  return link;
}

static bool add_to_list(Runtime *runtime) {
  SCOPED_LOCK(&lock);
  Runtime **link = find_link(runtime);
  if (*link) return false;
  if (!watched) take_signals();
  runtime->next_watched = NULL;
  STORE_RELEASE(*link, runtime);
  return true;
}

void fault_handler_install(Runtime *runtime) {
  static EventHandler *const HANDLERS[EVENT_COUNT] = {[EVENT_THREAD_ATTACH] = give_stack};
  if (!add_to_list(runtime)) return;
  shared_library_pin_self();  // Each thread gives its stack back as it exits.
  runtime->fault_listener.handlers = HANDLERS;
  events_listen(runtime->vm->threads, &runtime->fault_listener, ALL_EVENTS);
}

bool fault_handler_is_installed(const Runtime *runtime) {
  SCOPED_LOCK(&lock);
  return *find_link(runtime);
}

void fault_handler_remove(Runtime *runtime) {
  SCOPED_LOCK(&lock);
  STORE_RELEASE(*find_link(runtime), runtime->next_watched);
  if (!watched) give_signals_back();
}

static void remove_in_child(void) {
  if (watched) give_signals_back();
  watched = NULL;
}

FORK_HOOK(FORK_PROCESS, .in_child = remove_in_child);
