#include "runtime/io/stalled_streams.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/daemon.h"
#include "base/os_thread.h"

enum { PATIENCE_MS = 1000, CHECK_INTERVAL_MS = 100 };

static bool has_lost_output;

static void do_nothing(UNUSED int number) {}

static void restart_system_calls(void) {
  sigaction(SIGURG, &(struct sigaction){.sa_handler = do_nothing, .sa_flags = SA_RESTART}, NULL);
  os_threads_signal(SIGURG);
}

static void give_up_if_stalled(int fd) {
  if (poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, PATIENCE_MS) != 0) return;
  int sink = open("/dev/null", O_WRONLY | O_CLOEXEC);
  if (sink < 0) return;
  if (fd == STDOUT_FILENO) STORE_RELAXED(has_lost_output, true);
  dup2(sink, fd);
  close(sink);
  restart_system_calls();
}

// The kernel reports that a stream has room, but not that it has filled, so this has to look from
// time to time. Shutdown never waits for it.
static int64_t watch(UNUSED void *context, UNUSED int64_t now_ns) {
  give_up_if_stalled(STDOUT_FILENO);
  give_up_if_stalled(STDERR_FILENO);
  return clock_deadline_after(CHECK_INTERVAL_MS * NS_PER_MS);
}

// If there is no thread to be had, a second signal still ends the process.
static void start_watching(void) {
  static Daemon daemon = {"Stream watch", .job = watch};
  daemon_init(&daemon);
  daemon_wake(&daemon, NULL);
}

void stalled_streams_watch(void) {
  static pthread_once_t once = PTHREAD_ONCE_INIT;
  pthread_once(&once, start_watching);
}

bool stalled_streams_lost_output(void) { return LOAD_RELAXED(has_lost_output); }
