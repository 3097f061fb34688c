#include "runtime/debugger/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <termios.h>
#include <unistd.h>

#include "base/console.h"
#include "base/text.h"

// Opened anew, since making a shared descriptor non-blocking would affect the script and the shell.
int terminal_open(void) {
  const int flags = O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK;
  char path[PATH_MAX];
  if (!isatty(STDERR_FILENO)) return -1;
  int fd = ttyname_r(STDERR_FILENO, path, sizeof path) == 0 ? open(path, flags) : -1;
  return fd >= 0 ? fd : open("/dev/tty", flags);
}

// A byte at a time, since what was typed after this line may be meant for the script.
static bool read_byte(void *context, char *byte) {
  const Terminal *terminal = context;
  while (terminal->await_input(terminal->context, terminal->fd)) {
    ssize_t count = read(terminal->fd, byte, 1);
    if (count >= 0 || (errno != EAGAIN && errno != EINTR)) return count > 0;
  }
  return false;
}

void terminal_start_editing(Terminal *terminal) {
  terminal->editing = (LineEditing){read_byte, .context = terminal};
  int copy = fcntl(terminal->fd, F_DUPFD_CLOEXEC, 0);
  terminal->file = copy < 0 ? NULL : fdopen(copy, "r");
  if (terminal->file) line_editing_start(&terminal->editing, terminal->file, stderr, "_debug");
  if (!terminal->file && copy >= 0) close(copy);
}

void terminal_end(Terminal *terminal) {
  line_editing_end(&terminal->editing);
  if (terminal->file) (void)fclose(terminal->file);
}

// Commands that were not typed are shown, so that the output reads as a session does.
static bool read_plainly(Terminal *terminal, const char *prompt, Buffer *line) {
  console_write_error(prompt, strlen(prompt));
  char byte = 0;
  while (read_byte(terminal, &byte) && byte != '\n') buffer_append(line, &byte, 1);
  bool is_typed = isatty(terminal->fd);
  if (byte != '\n' && (is_typed || line->length == 0)) return false;
  if (is_typed) return true;
  SCOPED_BUFFER(echo);
  text_append_printable(&echo, buffer_text(line), line->length);
  buffer_append_byte(&echo, '\n');
  console_write_error(buffer_text(&echo), echo.length);
  return true;
}

bool terminal_ask(Terminal *terminal, const char *prompt, Buffer *line) {
  // The script may have put the terminal in raw mode, in which no line can be typed.
  struct termios scripts_mode;
  bool is_raw = tcgetattr(terminal->fd, &scripts_mode) == 0 && !(scripts_mode.c_lflag & ICANON);
  if (is_raw) {
    struct termios mode = scripts_mode;
    mode.c_lflag |= ICANON | ECHO | ISIG;
    mode.c_iflag |= ICRNL;
    tcsetattr(terminal->fd, TCSANOW, &mode);
  }
  bool was_read = terminal->editing.state ? line_editing_read(&terminal->editing, prompt, line)
                                          : read_plainly(terminal, prompt, line);
  if (is_raw) tcsetattr(terminal->fd, TCSANOW, &scripts_mode);
  if (!was_read) console_write_error("\n", 1);
  return was_read;
}
