#include "runtime/cli/line_editor.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/console.h"
#include "runtime/cli/completion.h"
#include "runtime/io/line_editing.h"
#include "vm/errors.h"
#include "vm/thread_list.h"

struct LineEditor {
  Thread *thread;
  const Module *module;
  bool is_terminal;
  const char *label;
  LineStatus status;    // Of the line being read.
  LineEditing editing;  // Not started if lines are read plainly.
};

// The thread is in the native state, as it is in all of libedit's callbacks.
static bool read_byte(LineEditor *editor, char *byte) {
  for (;;) {
    struct pollfd fds[2] = {{.fd = STDIN_FILENO, .events = POLLIN}};
    {
      SCOPED_STATE(editor->thread, THREAD_RUNNABLE);
      if (!thread_poll(editor->thread, fds, 1, NO_DEADLINE)) {
        editor->status = LINE_CANCELLED;
        return false;
      }
    }
    if (!fds[0].revents) continue;
    ssize_t count = read(STDIN_FILENO, byte, 1);
    if (count == 1) return true;
    if (count < 0 && (errno == EINTR || errno == EAGAIN)) continue;
    editor->status = LINE_END;
    return false;
  }
}

static void read_plainly(LineEditor *editor, Buffer *line) {
  if (editor->is_terminal) console_write_error(editor->label, strlen(editor->label));
  for (char byte; read_byte(editor, &byte) && byte != '\n';) buffer_append(line, &byte, 1);
  if (editor->status == LINE_END && line->length > 0) editor->status = LINE_READ;
}

// The terminal's modes. libedit switches them around each line, but its own signal handlers are
// off, since they would fight with ours. So we mend the modes after Ctrl-Z, and if the process ends
// in the middle of a line.

static struct {
  struct termios usual;
  struct termios editing;
  bool is_editing;
} terminal;

static void note_editing_modes(void) {
  if (LOAD_ACQUIRE(terminal.is_editing)) return;
  STORE_RELEASE(terminal.is_editing, tcgetattr(STDIN_FILENO, &terminal.editing) == 0);
}

static void on_continue(UNUSED int signal) {
  int saved_errno = errno;
  if (LOAD_ACQUIRE(terminal.is_editing)) tcsetattr(STDIN_FILENO, TCSANOW, &terminal.editing);
  errno = saved_errno;
}

static void on_detach(void *reader, const Event *event) {
  if (event->thread == reader && LOAD_ACQUIRE(terminal.is_editing)) {
    tcsetattr(STDIN_FILENO, TCSANOW, &terminal.usual);
  }
}

static Listener listener = {
    .handlers = (EventHandler *const[EVENT_COUNT]){[EVENT_THREAD_DETACH] = on_detach}};

// libedit's callbacks. They get only its own state, and a process has one terminal to edit on.

static LineEditor *active;

static bool read_byte_to_edit(void *editor, char *byte) {
  note_editing_modes();
  return read_byte(editor, byte);
}

static Completions find_completions(const char *line, size_t length) {
  SCOPED_STATE(active->thread, THREAD_RUNNABLE);
  return completions_find(active->thread, active->module, line, length);
}

static unsigned char complete(EditLine *state, UNUSED int key) {
  const Libedit *libedit = active->editing.libedit;
  const LineInfo *line = libedit->el_line(state);
  size_t length = (size_t)(line->cursor - line->buffer);
  // Pasted code may be indented with tabs.
  if (length == 0 || line->cursor[-1] == ' ') {
    return libedit->el_insertstr(state, "  ") == 0 ? CC_REFRESH : CC_ERROR;
  }
  Completions found __attribute__((cleanup(completions_free))) =
      find_completions(line->buffer, length);
  SCOPED_BUFFER(text);
  if (found.common_length > found.typed_length) {
    buffer_append(&text, found.names.items[0] + found.typed_length,
                  found.common_length - found.typed_length);
    return libedit->el_insertstr(state, buffer_text(&text)) == 0 ? CC_REFRESH : CC_ERROR;
  }
  if (found.names.count < 2) return found.names.count == 1 ? CC_NORM : CC_ERROR;
  buffer_append_byte(&text, '\n');
  completions_format(&found, console_width(STDOUT_FILENO), &text);
  console_write(text.bytes, text.length, false);
  return CC_REDISPLAY;
}

static void read_with_editing(LineEditor *editor, Buffer *line) {
  tcgetattr(STDIN_FILENO, &terminal.usual);
  bool was_read = line_editing_read(&editor->editing, editor->label, line);
  STORE_RELEASE(terminal.is_editing, false);
  if (!was_read && editor->status == LINE_READ) editor->status = LINE_END;
}

// If it fails, lines are read plainly.
static void start_editing(LineEditor *editor) {
  SCOPED_STATE(editor->thread, THREAD_NATIVE);
  LineEditing *editing = &editor->editing;
  *editing = (LineEditing){read_byte_to_edit, .context = editor};
  if (!line_editing_start(editing, stdin, stdout, "")) return;
  active = editor;
  editing->libedit->el_set(editing->state, EL_ADDFN, "complete", "Complete a name", complete);
  editing->libedit->el_set(editing->state, EL_BIND, "^I", "complete", NULL);
  editing->libedit->el_source(editing->state, NULL);  // Again, since it may bind that.

  sigaction(SIGCONT, &(struct sigaction){.sa_handler = on_continue, .sa_flags = SA_RESTART}, NULL);
  listener.context = editor->thread;
  events_listen(editor->thread->list, &listener, ALL_EVENTS);
}

LineEditor *line_editor_new(Thread *thread, const Module *module) {
  LineEditor *editor = malloc(sizeof *editor);
  if (!editor) {
    raise_out_of_memory(thread);
    return NULL;
  }
  *editor = (LineEditor){.thread = thread, .module = module, .is_terminal = isatty(STDIN_FILENO)};
  start_editing(editor);
  return editor;
}

void line_editor_free(LineEditor *editor) {
  SCOPED_STATE(editor->thread, THREAD_NATIVE);
  if (editor->editing.state) events_listen(editor->thread->list, &listener, NO_EVENTS);
  line_editing_end(&editor->editing);
  free(editor);
}

LineStatus line_editor_read(LineEditor *editor, const char *label, Buffer *out) {
  SCOPED_STATE(editor->thread, THREAD_NATIVE);
  SCOPED_BUFFER(line);
  editor->label = label;
  editor->status = LINE_READ;
  console_flush();
  (editor->editing.state ? read_with_editing : read_plainly)(editor, &line);
  if (editor->status != LINE_READ && editor->is_terminal) console_write_error("\n", 1);
  buffer_append(out, buffer_text(&line), line.length);
  out->failed |= line.failed;
  return editor->status;
}
