#include "runtime/debugger/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/console.h"

// Opened anew, since making a shared descriptor non-blocking would affect the script and the shell.
int terminal_open(void) {
  const int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
  char path[PATH_MAX];
  if (!isatty(STDERR_FILENO)) return -1;
  int fd = ttyname_r(STDERR_FILENO, path, sizeof path) == 0 ? open(path, flags) : -1;
  return fd >= 0 ? fd : open("/dev/tty", flags);
}

// A byte at a time, since what was typed after this line may be meant for the script.
static TerminalOutcome read_line(Thread *thread, int fd, Buffer *line) {
  for (;;) {
    char byte;
    ssize_t count = read(fd, &byte, 1);
    if (count == 0 || (count < 0 && errno != EAGAIN && errno != EINTR)) return TERMINAL_ENDED;
    if (count > 0 && byte == '\n') return TERMINAL_LINE;
    if (count > 0) {
      buffer_append_byte(line, (uint8_t)byte);
      continue;
    }
    struct pollfd fds[2] = {{.fd = fd, .events = POLLIN}};
    if (!thread_poll(thread, fds, 1, NO_DEADLINE)) return TERMINAL_INTERRUPTED;
  }
}

TerminalOutcome terminal_ask(Thread *thread, int fd, const char *prompt, Buffer *line) {
  // The script may have put the terminal in raw mode, in which no line can be typed.
  struct termios scripts_mode;
  bool is_raw = tcgetattr(fd, &scripts_mode) == 0 && !(scripts_mode.c_lflag & ICANON);
  if (is_raw) {
    struct termios mode = scripts_mode;
    mode.c_lflag |= ICANON | ECHO | ISIG;
    mode.c_iflag |= ICRNL;
    tcsetattr(fd, TCSANOW, &mode);
  }
  {
    SCOPED_STATE(thread, THREAD_NATIVE);
    console_write_error(prompt, strlen(prompt));
  }
  TerminalOutcome outcome = read_line(thread, fd, line);
  if (is_raw) tcsetattr(fd, TCSANOW, &scripts_mode);
  return outcome;
}
