// Stdin, Stdout and Stderr.
//
// Standard input is shared with the shell, so it is never made non-blocking. Instead we read only
// when poll says that a read will not wait, into one buffer from which every fiber and thread
// takes whole lines.

#include <stdio.h>
#include <termios.h>

#include "base/console.h"
#include "base/fork.h"
#include "runtime/io/io_classes.h"
#include "runtime/io/output.h"
#include "runtime/io/scheduler.h"
#include "runtime/io/system_calls.h"
#include "vm/errors.h"
#include "vm/string.h"

enum { READ_CHUNK_BYTES = 64 * 1024 };

// The stream belongs to the process, so its state does too.
static struct {
  Mutex lock;  // Guards the rest. Nothing waits under it.
  Buffer bytes;
  size_t taken;     // The bytes before this are spent.
  size_t searched;  // There is no newline from `taken` up to this.
  uint32_t fills;   // Counts the reads, so that a waiter notices one that someone else made.
  bool has_ended;
  uint32_t told_thread_id;  // The thread that was last given null for the end.
  bool is_raw;
  bool has_saved_mode;
  struct termios saved_mode;
} input = {.lock = MUTEX_INITIALIZER(LOCK_LEAF)};

// What has been read is the parent's to use, and the terminal its to restore.
static void leave_input_to_parent(void) {
  input.bytes = (Buffer){0};
  input.taken = input.searched = 0;
  input.has_saved_mode = false;
}

FORK_HOOK(FORK_PROCESS, .in_child = leave_input_to_parent);

typedef enum { INPUT_TAKEN, INPUT_NOT_YET, INPUT_ENDED, INPUT_ENDED_BEFORE } InputOutcome;

// A terminal's end of input is one key press, after which there may be more.
static InputOutcome report_end(const Thread *thread) {
  if (isatty(STDIN_FILENO)) {
    input.has_ended = false;
    return INPUT_ENDED;
  }
  bool was_told = input.told_thread_id == thread->id;
  input.told_thread_id = thread->id;
  return was_told ? INPUT_ENDED_BEFORE : INPUT_ENDED;
}

static InputOutcome take_input(const Thread *thread, bool wants_line, Buffer *out,
                               uint32_t *fills) {
  SCOPED_LOCK(&input.lock);
  *fills = input.fills;
  size_t length = input.bytes.length;
  if (input.taken == length) return input.has_ended ? report_end(thread) : INPUT_NOT_YET;

  size_t end = input.taken + 1;
  size_t next = end;
  if (wants_line) {
    const char *newline = memchr(input.bytes.bytes + input.searched, '\n', length - input.searched);
    input.searched = end = newline ? (size_t)(newline - input.bytes.bytes) : length;
    if (!newline && !input.has_ended) return INPUT_NOT_YET;
    next = end + (newline != NULL);
  }
  buffer_append(out, input.bytes.bytes + input.taken, end - input.taken);
  if (!out->failed) input.taken = input.searched = next;
  return INPUT_TAKEN;
}

// take_(wantsLine)
NATIVE(take) {
  SCOPED_BUFFER(bytes);
  bool wants_line = !is_falsy(args[1]);
  DescriptorWait wait = {.fd = STDIN_FILENO, .events = POLLIN, .counter = &input.fills};
  InputOutcome outcome;
  {
    // Another process may take the input between our poll and our read, and so hold up the lock.
    SCOPED_STATE(thread, THREAD_NATIVE);
    outcome = take_input(thread, wants_line, &bytes, &wait.seen);
  }
  if (outcome == INPUT_NOT_YET) {
    output_release_line(thread);  // It is most likely a question.
    return scheduler_await(thread, wait);
  }
  if (outcome == INPUT_ENDED) return VALUE_NULL;
  if (outcome == INPUT_ENDED_BEFORE) return raise_error(thread, "Stdin was closed.");
  if (bytes.failed) return raise_out_of_memory(thread);
  if (!wants_line) return value_from_number((uint8_t)buffer_text(&bytes)[0]);
  return value_or_failure(string_from_buffer(thread, &bytes));
}

static void drop_spent_input(void) {
  if (input.taken == 0) return;
  size_t left = input.bytes.length - input.taken;
  memmove(input.bytes.bytes, input.bytes.bytes + input.taken, left);
  buffer_truncate(&input.bytes, left);
  input.searched -= input.taken;
  input.taken = 0;
}

// Returns 1 if there is news, 0 if there is none, or -1 with errno set.
static int read_input(void) {
  SCOPED_LOCK(&input.lock);
  struct pollfd request = {.fd = STDIN_FILENO, .events = POLLIN};
  if (input.has_ended || poll(&request, 1, 0) <= 0) return 0;
  drop_spent_input();
  size_t length = input.bytes.length;
  char *space = length < gc_heap_limit() ? buffer_extend(&input.bytes, READ_CHUNK_BYTES) : NULL;
  if (!space) {
    input.bytes.failed = false;
    errno = ENOMEM;
    return -1;
  }
  ssize_t got = read(STDIN_FILENO, space, READ_CHUNK_BYTES);
  buffer_truncate(&input.bytes, length + (size_t)MAX(got, 0));
  if (got < 0 && errno != EBADF) return errno == EAGAIN ? 0 : -1;
  input.has_ended = got <= 0;
  STORE_RELEASE(input.fills, input.fills + 1);
  return 1;
}

NATIVE(fill) {
  long result = SYSTEM_CALL(thread, read_input());
  if (result > 0) scheduler_wake_others(thread);
  return null_or_system_error(thread, result);
}

// Output keeps its processing, so that a newline still returns to the margin.
static int enter_raw_mode(void) {
  if (input.has_saved_mode || tcgetattr(STDIN_FILENO, &input.saved_mode) != 0) return 0;
  struct termios mode = input.saved_mode;
  cfmakeraw(&mode);
  mode.c_oflag = input.saved_mode.c_oflag;
  int result = tcsetattr(STDIN_FILENO, TCSANOW, &mode);
  input.has_saved_mode = result == 0;
  return result;
}

static int leave_raw_mode(void) {
  int result = input.has_saved_mode ? tcsetattr(STDIN_FILENO, TCSANOW, &input.saved_mode) : 0;
  if (result == 0) input.has_saved_mode = false;
  return result;
}

static int change_mode(bool is_raw) {
  SCOPED_LOCK(&input.lock);
  int result = is_raw ? enter_raw_mode() : leave_raw_mode();
  if (result == 0) STORE_RELAXED(input.is_raw, is_raw);
  return result;
}

void stdin_restore(void) {
  change_mode(false);
  SCOPED_LOCK(&input.lock);
  input.told_thread_id = 0;
  off_t unread = (off_t)(input.bytes.length - input.taken);
  if (unread > 0 && lseek(STDIN_FILENO, -unread, SEEK_CUR) < 0) return;
  buffer_free(&input.bytes);
  input.bytes = (Buffer){0};
  input.taken = input.searched = 0;
  input.has_ended = false;
}

NATIVE(is_raw) { return value_from_bool(LOAD_RELAXED(input.is_raw)); }

NATIVE(set_raw) {
  Value wanted = args[1];
  long result = SYSTEM_CALL(thread, change_mode(!is_falsy(wanted)));
  return result < 0 ? raise_system_error(thread, (int)-result) : wanted;
}

NATIVE(stdin_is_terminal) { return value_from_bool(isatty(STDIN_FILENO)); }
NATIVE(stdout_is_terminal) { return value_from_bool(isatty(STDOUT_FILENO)); }
NATIVE(stderr_is_terminal) { return value_from_bool(isatty(STDERR_FILENO)); }

static Value null_or_write_error(Thread *thread, const char *stream, int code) {
  if (code == 0) return VALUE_NULL;
  return raise_error(thread, "Cannot write %s: %s.", stream, strerror(code));
}

// A host's write function most likely ends in stdio.
NATIVE(flush_stdout) {
  bool is_embedded = runtime_of(thread)->is_embedded;
  output_release_line(thread);
  int code;
  {
    SCOPED_STATE(thread, THREAD_NATIVE);
    code = is_embedded && fflush(stdout) != 0 ? errno : console_flush();
  }
  return null_or_write_error(thread, "standard output", code);
}

// write_(text, addNewline)
NATIVE(write_stderr) {
  SCOPED_BUFFER(text);
  if (has_class(args[1], thread->core.string)) {
    buffer_append(&text, as_string(args[1])->bytes, as_string(args[1])->length);
  } else {
    buffer_append_text(&text, "[invalid toString]");
  }
  if (!is_falsy(args[2])) buffer_append_byte(&text, '\n');
  if (text.failed) return raise_out_of_memory(thread);
  output_release_line(thread);
  int code;
  {
    SCOPED_STATE(thread, THREAD_NATIVE);
    code = console_write_error(buffer_text(&text), text.length);
  }
  return null_or_write_error(thread, "standard error", code);
}

const NativeMethod STDIN_METHODS[] = {
    PRIMITIVE("static isRaw", is_raw),   PRIMITIVE("static isTerminal", stdin_is_terminal),
    FRAMED("static isRaw=(_)", set_raw), FRAMED("static take_(_)", take),
    FRAMED("static fill_()", fill),      END_OF_METHODS,
};

const NativeMethod STDOUT_METHODS[] = {
    PRIMITIVE("static isTerminal", stdout_is_terminal),
    FRAMED("static flush()", flush_stdout),
    END_OF_METHODS,
};

const NativeMethod STDERR_METHODS[] = {
    PRIMITIVE("static isTerminal", stderr_is_terminal),
    FRAMED("static write_(_,_)", write_stderr),
    END_OF_METHODS,
};
