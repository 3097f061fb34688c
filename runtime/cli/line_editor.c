#include "runtime/cli/line_editor.h"

#include <errno.h>
#include <locale.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <termios.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/utf8.h"
#include "runtime/cli/completion.h"
#include "runtime/cli/libedit.h"
#include "vm/errors.h"
#include "vm/thread_list.h"

enum { HISTORY_LINES = 1000 };

struct LineEditor {
  Thread *thread;
  const Module *module;
  bool is_terminal;
  const char *label;
  LineStatus status;  // Of the line being read.

  // The rest is unused if lines are read plainly.
  const Libedit *libedit;
  EditLine *state;
  History *history;
  Buffer history_path;  // Empty if history is not kept.
  locale_t utf8;        // Source is UTF-8, whatever the user's locale says.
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

// History.

static void find_history_path(Buffer *path) {
  const char *chosen = getenv("NESTBOX_HISTORY");
  const char *home = getenv("HOME");
  if (chosen) {
    buffer_append_text(path, chosen);
  } else if (home) {
    buffer_printf(path, "%s/.nestbox_history", home);
  }
  // libedit changes the file's mode, which must not happen to /dev/null.
  struct stat file;
  if (path->failed || (stat(buffer_text(path), &file) == 0 && !S_ISREG(file.st_mode))) {
    buffer_truncate(path, 0);
  }
}

// Reads the file again first, so that sessions side by side keep each other's lines.
static bool append_to_history_file(const LineEditor *editor, const char *line) {
  const Libedit *libedit = editor->libedit;
  History *saved = libedit->history_init();
  if (!saved) return false;
  HistEvent event;
  libedit->history(saved, &event, H_SETSIZE, HISTORY_LINES);
  libedit->history(saved, &event, H_SETUNIQUE, 1);
  libedit->history(saved, &event, H_LOAD, editor->history_path.bytes);
  libedit->history(saved, &event, H_ENTER, line);
  bool was_saved = libedit->history(saved, &event, H_SAVE, editor->history_path.bytes) >= 0;
  libedit->history_end(saved);
  return was_saved;
}

static void remember(LineEditor *editor, const char *line) {
  if (line[strspn(line, " \t")] == '\0') return;
  editor->libedit->history(editor->history, &(HistEvent){0}, H_ENTER, line);
  if (editor->history_path.length == 0 || append_to_history_file(editor, line)) return;
  console_notice("cannot save history in %s: %s", editor->history_path.bytes, strerror(errno));
  buffer_truncate(&editor->history_path, 0);
}

// libedit's callbacks. They get only its own state, and a process has one terminal to edit on.

static LineEditor *active;

static const char *get_label(UNUSED EditLine *state) { return active->label; }

static int get_character(UNUSED EditLine *state, wchar_t *character) {
  note_editing_modes();
  char bytes[UTF8_MAX_BYTES];
  if (!read_byte(active, &bytes[0])) return 0;
  uint8_t first = (uint8_t)bytes[0];
  int length = 1 + (first >= 0xc0) + (first >= 0xe0) + (first >= 0xf0);
  for (int i = 1; i < length; i++) {
    if (!read_byte(active, &bytes[i])) return 0;
  }
  int32_t code_point = utf8_decode_strict(bytes, (size_t)length, &length);
  *character = code_point < 0 ? UTF8_REPLACEMENT : code_point;
  return 1;
}

static Completions find_completions(const char *line, size_t length) {
  SCOPED_STATE(active->thread, THREAD_RUNNABLE);
  return completions_find(active->thread, active->module, line, length);
}

static unsigned char complete(EditLine *state, UNUSED int key) {
  const Libedit *libedit = active->libedit;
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
  locale_t outer = uselocale(editor->utf8);
  tcgetattr(STDIN_FILENO, &terminal.usual);
  editor->libedit->el_resize(editor->state);
  int count;
  const char *text = editor->libedit->el_gets(editor->state, &count);
  STORE_RELEASE(terminal.is_editing, false);
  if (!text && editor->status == LINE_READ) editor->status = LINE_END;
  if (text && editor->status == LINE_READ) {
    buffer_append(line, text, strcspn(text, "\n"));
    remember(editor, buffer_text(line));
  }
  uselocale(outer);
}

static void configure(LineEditor *editor) {
  const Libedit *libedit = editor->libedit;
  HistEvent event;
  libedit->history(editor->history, &event, H_SETSIZE, HISTORY_LINES);
  libedit->history(editor->history, &event, H_SETUNIQUE, 1);
  find_history_path(&editor->history_path);
  libedit->history(editor->history, &event, H_LOAD, buffer_text(&editor->history_path));

  EditLine *state = editor->state;
  libedit->el_set(state, EL_EDITOR, "emacs");
  libedit->el_set(state, EL_PROMPT, get_label);
  libedit->el_set(state, EL_GETCFN, get_character);
  libedit->el_set(state, EL_HIST, libedit->history, editor->history);
  libedit->el_set(state, EL_ADDFN, "complete", "Complete a name", complete);
  libedit->el_set(state, EL_BIND, "^I", "complete", NULL);
  libedit->el_set(state, EL_BIND, "^R", "em-inc-search-prev", NULL);
  libedit->el_set(state, EL_BIND, "^W", "ed-delete-prev-word", NULL);
  libedit->el_set(state, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
  libedit->el_source(state, NULL);
}

static bool can_edit(void) {
  const char *kind = getenv("TERM");
  return isatty(STDIN_FILENO) && isatty(STDOUT_FILENO) && kind && strcmp(kind, "dumb") != 0;
}

// If any step fails, `state` stays NULL and lines are read plainly.
static void start_editing(LineEditor *editor) {
  SCOPED_STATE(editor->thread, THREAD_NATIVE);
  if (!can_edit() || !(editor->libedit = libedit_load())) return;
  if (!(editor->history = editor->libedit->history_init())) return;
  editor->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
  locale_t outer = uselocale(editor->utf8);
  active = editor;
  editor->state = editor->libedit->el_init("nestbox", stdin, stdout, stderr);
  if (editor->state) configure(editor);
  uselocale(outer);
  if (!editor->state) return;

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
  if (editor->state) {
    events_listen(editor->thread->list, &listener, NO_EVENTS);
    editor->libedit->el_end(editor->state);
  }
  if (editor->history) editor->libedit->history_end(editor->history);
  if (editor->utf8) freelocale(editor->utf8);
  buffer_free(&editor->history_path);
  free(editor);
}

LineStatus line_editor_read(LineEditor *editor, const char *label, Buffer *out) {
  SCOPED_STATE(editor->thread, THREAD_NATIVE);
  SCOPED_BUFFER(line);
  editor->label = label;
  editor->status = LINE_READ;
  console_flush();
  (editor->state ? read_with_editing : read_plainly)(editor, &line);
  if (editor->status != LINE_READ && editor->is_terminal) console_write_error("\n", 1);
  buffer_append(out, buffer_text(&line), line.length);
  out->failed |= line.failed;
  return editor->status;
}
