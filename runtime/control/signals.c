#include "runtime/control/signals.h"

#include <errno.h>
#include <semaphore.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fork.h"
#include "base/os_thread.h"
#include "base/output_file.h"
#include "runtime/control/listener.h"
#include "runtime/daemons/daemons.h"
#include "runtime/diagnostics/fault_handler.h"
#include "runtime/io/stalled_streams.h"
#include "runtime/kernel/life_cycle.h"
#include "runtime/kernel/subsystem.h"
#include "runtime/threads/thread_dump.h"

static const int CAUGHT[] = {SIGHUP, SIGINT, SIGTERM, SIGXCPU, SIGXFSZ, SIGQUIT, SIGUSR1};

// The delay outlasts the longest wait of any one stage of shutdown.
enum { ECHO_WINDOW_MS = 250, ECHO_DELAY_SECONDS = 15 };

// One for the process, since a handler has no other way to find it.
static struct SignalCatcher {
  Runtime *owner;
  pid_t process;
  sigset_t installed;
  struct sigaction previous[COUNT_OF(CAUGHT)];
  pthread_t thread;

  // Shared with the handler.
  sem_t wake_up;
  uint32_t pending;  // A bit for each signal number.
  int fatal_signal;  // The first, and when it came.
  int64_t fatal_ns;
  bool is_stopping;

  Mutex interrupt_lock;  // Held to change or call the handler below.
  void (*on_interrupt)(void *context);
  void *interrupt_context;
} catcher = {.interrupt_lock = MUTEX_INITIALIZER(LOCK_PROCESS)};

static bool is_request(int number) { return number == SIGQUIT || number == SIGUSR1; }

// Dying of the signal, rather than exiting, tells a shell to stop the loop that it is running.
static void die_of(int number) {
  sigset_t only;
  sigemptyset(&only);
  sigaddset(&only, number);
  sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
  pthread_sigmask(SIG_UNBLOCK, &only, NULL);
  (void)raise(number);
}

// One order to end often comes as two signals. `timeout` signals its child and then its group, and
// a wrapper answers a Ctrl-C or a hang-up, which the terminal has sent to all, with a signal of its
// own. Such an echo must not cost the files, but it could be meant, and so takes effect later.
static void note_fatal_signal(int number) {
  int64_t now_ns = clock_now_ns();
  __atomic_compare_exchange_n(&catcher.fatal_ns, &(int64_t){0}, now_ns, false, __ATOMIC_RELAXED,
                              __ATOMIC_RELAXED);
  int first = 0;
  if (__atomic_compare_exchange_n(&catcher.fatal_signal, &first, number, false, __ATOMIC_RELAXED,
                                  __ATOMIC_RELAXED)) {
    return;
  }
  if (number == SIGXCPU || number == SIGXFSZ) return;  // The kernel repeats these by itself.
  // Nothing answers SIGTERM with SIGINT, so that is a new order.
  bool is_echo = !(first == SIGTERM && number == SIGINT) &&
                 now_ns - LOAD_RELAXED(catcher.fatal_ns) < ECHO_WINDOW_MS * NS_PER_MS;
  if (!is_echo || !os_threads_signal_later(number, ECHO_DELAY_SECONDS)) die_of(number);
}

static void note_signal(int number) {
  int saved_errno = errno;
  if (getpid() != catcher.process) {
    if (!is_request(number)) die_of(number);  // A child, so new that it still has our handlers.
  } else if (is_request(number) || (number == SIGINT && LOAD_RELAXED(catcher.on_interrupt))) {
    __atomic_fetch_or(&catcher.pending, 1U << number, __ATOMIC_RELAXED);
  } else {
    note_fatal_signal(number);
  }
  sem_post(&catcher.wake_up);
  errno = saved_errno;
}

static bool is_owner(const Runtime *runtime) { return LOAD_ACQUIRE(catcher.owner) == runtime; }

void signals_install(Runtime *runtime) {
  Runtime *nobody = NULL;
  if (!runtime->options.signals ||
      !__atomic_compare_exchange_n(&catcher.owner, &nobody, runtime, false, __ATOMIC_ACQ_REL,
                                   __ATOMIC_RELAXED)) {
    return;
  }
  sem_init(&catcher.wake_up, 0, 0);
  catcher.process = getpid();
  catcher.pending = 0;
  catcher.is_stopping = false;
  sigemptyset(&catcher.installed);
  struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
  // Else, of two that are pending together, the handler of the later would run first.
  for (size_t i = 0; i < COUNT_OF(CAUGHT); i++) sigaddset(&action.sa_mask, CAUGHT[i]);
  for (size_t i = 0; i < COUNT_OF(CAUGHT); i++) {
    // A signal that nohup ignores or a host handles is not fatal, and we do not make it so. But a
    // background job also has SIGQUIT ignored, and the JDK attaches only if that has a handler.
    sigaction(CAUGHT[i], NULL, &catcher.previous[i]);
    if (!is_request(CAUGHT[i]) && catcher.previous[i].sa_handler != SIG_DFL) continue;
    sigaction(CAUGHT[i], &action, NULL);
    sigaddset(&catcher.installed, CAUGHT[i]);
  }
}

void signals_uninstall(Runtime *runtime) {
  if (!is_owner(runtime)) return;
  for (size_t i = 0; i < COUNT_OF(CAUGHT); i++) {
    // Our own process has only its exit left to do, which a late jcmd must not turn into a crash.
    bool stays = is_request(CAUGHT[i]) && !runtime->is_embedded;
    if (!stays && sigismember(&catcher.installed, CAUGHT[i])) {
      sigaction(CAUGHT[i], &catcher.previous[i], NULL);
    }
  }
  int fatal_signal = signals_fatal_one(runtime);
  if (fatal_signal != 0) die_of(fatal_signal);
  signals_set_interrupt_handler(runtime, NULL, NULL);
  STORE_RELEASE(catcher.owner, NULL);
}

// On the command line the handler runs on the catcher alone, and so cuts short no sleep in a
// script's native code. A host's threads keep the masks that it gave them.
static void mask_for_scripts(const Runtime *runtime, int how) {
  sigset_t mask = catcher.installed;
  sigdelset(&mask, SIGXFSZ);  // Only the thread that wrote too much can take this one.
  if (!runtime->is_embedded) pthread_sigmask(how, &mask, NULL);
}

// With no catcher, a handler would only swallow the signal.
static void uninstall_in_child(void) {
  if (!catcher.owner) return;
  for (size_t i = 0; i < COUNT_OF(CAUGHT); i++) {
    if (sigismember(&catcher.installed, CAUGHT[i]))
      sigaction(CAUGHT[i], &catcher.previous[i], NULL);
  }
  mask_for_scripts(catcher.owner, SIG_UNBLOCK);
  catcher = (struct SignalCatcher){.interrupt_lock = catcher.interrupt_lock};
}

FORK_HOOK(FORK_PROCESS, .in_child = uninstall_in_child);

int signals_fatal_one(const Runtime *runtime) {
  return is_owner(runtime) ? LOAD_RELAXED(catcher.fatal_signal) : 0;
}

void signals_set_interrupt_handler(Runtime *runtime, void (*handler)(void *context),
                                   void *context) {
  if (!is_owner(runtime)) return;
  SCOPED_LOCK(&catcher.interrupt_lock);
  STORE_RELAXED(catcher.on_interrupt, handler);
  catcher.interrupt_context = context;
}

static void answer_interrupt(const Runtime *runtime) {
  SCOPED_LOCK(&catcher.interrupt_lock);
  if (catcher.on_interrupt && !life_cycle_is_stopping(runtime)) {
    catcher.on_interrupt(catcher.interrupt_context);
  }
}

// The dump goes around the console, whose lock a thread holds while it waits on a full pipe. That
// is just the kind of hang that a dump is wanted for.
static void answer_quit(Runtime *runtime) {
  if (attach_on_signal(runtime)) return;
  trace_name_thread(runtime->trace, "Signal catcher");
  SCOPED_BUFFER(dump);
  thread_dump_append(runtime, NULL, &dump);
  if (write_fully(STDERR_FILENO, dump.bytes, dump.length) != 0) return;  // Nowhere to say so.
}

static void *catch_signals(void *context) {
  Runtime *runtime = context;
  pthread_sigmask(SIG_UNBLOCK, &catcher.installed, NULL);
  while (!LOAD_ACQUIRE(catcher.is_stopping)) {
    if (sem_wait(&catcher.wake_up) != 0) continue;
    int fatal_signal = LOAD_RELAXED(catcher.fatal_signal);
    if (fatal_signal != 0) {
      stalled_streams_watch();
      life_cycle_end_from_outside(runtime, ENDING_SIGNAL, signals_status(fatal_signal));
    }
    uint32_t pending = __atomic_exchange_n(&catcher.pending, 0, __ATOMIC_RELAXED);
    if (pending & 1U << SIGINT) answer_interrupt(runtime);
    if (pending & 1U << SIGQUIT) answer_quit(runtime);
    if (pending & 1U << SIGUSR1) daemons_collect(runtime, "SIGUSR1");
  }
  return NULL;
}

static bool start(Runtime *runtime, Error *error) {
  if (!is_owner(runtime)) return true;
  fault_handler_install(runtime);
  if (!os_thread_start(&catcher.thread, "Signal catcher", catch_signals, runtime, error)) {
    return false;
  }
  runtime->signal_catcher = &catcher;
  mask_for_scripts(runtime, SIG_BLOCK);
  return true;
}

void signals_stop(Runtime *runtime) {
  mask_for_scripts(runtime, SIG_UNBLOCK);  // Some thread must still be open to a second signal.
  if (pthread_equal(catcher.thread, pthread_self())) return;
  STORE_RELEASE(catcher.is_stopping, true);
  sem_post(&catcher.wake_up);
  pthread_join(catcher.thread, NULL);
}

const Subsystem signal_catcher_subsystem = {
    .name = "signal catcher",
    .start = start,
};
