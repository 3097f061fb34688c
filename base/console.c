#include "base/console.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/fork.h"
#include "base/mutex.h"
#include "base/output_file.h"
#include "base/text.h"

// The streams belong to the process, so their state does too.
static struct {
  Mutex lock;
  enum { MODE_UNKNOWN, MODE_UNBUFFERED, MODE_BUFFERED } mode;
  int failure;
  size_t length;
} console = {.lock = MUTEX_INITIALIZER(LOCK_CONSOLE)};

static char pending[32 * 1024];

static void leave_pending_to_parent(void) { console.length = 0; }

FORK_HOOK(FORK_PROCESS, .in_child = leave_pending_to_parent);

static void write_now(const char *bytes, size_t length) {
  if (length > 0 && !console.failure) console.failure = write_fully(STDOUT_FILENO, bytes, length);
}

static void flush_pending(void) {
  write_now(pending, console.length);
  STORE_RELAXED(console.length, 0);
}

int console_write(const char *bytes, size_t length, bool add_newline) {
  SCOPED_LOCK(&console.lock);
  if (console.mode == MODE_UNKNOWN) {
    console.mode = isatty(STDOUT_FILENO) ? MODE_UNBUFFERED : MODE_BUFFERED;
  }
  if (length >= sizeof pending - console.length) flush_pending();
  if (length >= sizeof pending) {
    write_now(bytes, length);
  } else if (length > 0) {
    memcpy(pending + console.length, bytes, length);
    STORE_RELAXED(console.length, console.length + length);
  }
  if (add_newline) {
    pending[console.length] = '\n';
    STORE_RELAXED(console.length, console.length + 1);
  }
  if (console.mode == MODE_UNBUFFERED) flush_pending();
  return console.failure;
}

void console_stop_buffering(void) {
  SCOPED_LOCK(&console.lock);
  console.mode = MODE_UNBUFFERED;
}

bool console_has_pending(void) { return LOAD_RELAXED(console.length) > 0; }

int console_flush(void) {
  SCOPED_LOCK(&console.lock);
  flush_pending();
  return console.failure;
}

ExitStatus console_answer(const Buffer *text, Error *error) {
  if (text->failed) {
    error_out_of_memory(error);
    return STATUS_RUNTIME_ERROR;
  }
  console_write(buffer_text(text), text->length, false);
  int failure = console_flush();
  if (failure) error_set_errno(error, failure, "cannot write to standard output");
  return failure ? STATUS_IO_ERROR : STATUS_OK;
}

int console_write_error(const char *bytes, size_t length) {
  SCOPED_LOCK(&console.lock);
  flush_pending();
  return write_fully(STDERR_FILENO, bytes, length);
}

static void write_error_buffer(const Buffer *text) {
  static const char NO_MEMORY[] = "nestbox: out of memory\n";
  if (text->failed) {
    console_write_error(NO_MEMORY, sizeof NO_MEMORY - 1);
  } else {
    console_write_error(text->bytes, text->length);
  }
}

void console_notice(const char *format, ...) {
  SCOPED_BUFFER(message);
  va_list arguments;
  va_start(arguments, format);
  buffer_vprintf(&message, format, arguments);
  va_end(arguments);

  SCOPED_BUFFER(line);
  line.failed = message.failed;
  buffer_append_text(&line, "nestbox: ");
  text_append_printable(&line, message.bytes, message.length);
  buffer_append_byte(&line, '\n');
  write_error_buffer(&line);
}

static __thread bool hides_wrote_notices;

void console_hide_wrote_notices(bool are_hidden) { hides_wrote_notices = are_hidden; }

void console_notice_wrote(const char *what, const char *path, const char *command) {
  if (hides_wrote_notices) return;
  SCOPED_BUFFER(word);
  text_append_shell_word(&word, output_path_shown(path));
  console_notice("wrote %s; open it with: %s %s", what, command, buffer_text(&word));
}

bool console_has_color(int fd) {
  const char *no_color = getenv("NO_COLOR");
  const char *terminal = getenv("TERM");
  if ((no_color && no_color[0]) || (terminal && strcmp(terminal, "dumb") == 0)) return false;
  return isatty(fd);
}

int console_width(int fd) {
  struct winsize size;
  if (ioctl(fd, TIOCGWINSZ, &size) == 0 && size.ws_col > 0) return size.ws_col;
  const char *columns = getenv("COLUMNS");
  long width = columns ? strtol(columns, NULL, 10) : 0;
  return width > 0 && width < 10000 ? (int)width : 80;
}

static const char ERASE_LINE[] = "\r\x1b[K";

Progress progress_begin(const char *job) {
  int64_t first_ns = isatty(STDERR_FILENO) ? clock_deadline_after(NS_PER_SECOND) : NO_DEADLINE;
  return (Progress){.job = job, .next_update_ns = first_ns};
}

void progress_update(Progress *progress, uint64_t done, uint64_t total) {
  if (clock_now_ns() < progress->next_update_ns) return;
  progress->next_update_ns = clock_deadline_after(100 * NS_PER_MS);
  progress->is_shown = true;
  SCOPED_BUFFER(line);
  buffer_printf(&line, "%snestbox: %s... ", ERASE_LINE, progress->job);
  if (total > 0) {
    buffer_printf(&line, "%d%%", (int)(100.0 * (double)done / (double)total));
  } else {
    buffer_append_text(&line, text_count(done).text);
  }
  write_error_buffer(&line);
}

void progress_end(Progress *progress) {
  if (progress->is_shown) console_write_error(ERASE_LINE, sizeof ERASE_LINE - 1);
  progress->is_shown = false;
}
