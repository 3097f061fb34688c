#include "runtime/io/line_editing.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/console.h"
#include "base/utf8.h"

enum { HISTORY_LINES = 1000 };

// History

static void find_history_path(const char *suffix, Buffer *path) {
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
  if (path->length > 0) buffer_append_text(path, suffix);
}

// Reads the file again first, so that sessions side by side keep each other's lines.
static bool append_to_history_file(const LineEditing *editing, const char *line) {
  const Libedit *libedit = editing->libedit;
  History *saved = libedit->history_init();
  if (!saved) return false;
  HistEvent event;
  libedit->history(saved, &event, H_SETSIZE, HISTORY_LINES);
  libedit->history(saved, &event, H_SETUNIQUE, 1);
  libedit->history(saved, &event, H_LOAD, editing->history_path.bytes);
  libedit->history(saved, &event, H_ENTER, line);
  bool was_saved = libedit->history(saved, &event, H_SAVE, editing->history_path.bytes) >= 0;
  libedit->history_end(saved);
  return was_saved;
}

static void remember(LineEditing *editing, const char *line) {
  if (line[strspn(line, " \t")] == '\0') return;
  editing->libedit->history(editing->history, &(HistEvent){0}, H_ENTER, line);
  if (editing->history_path.length == 0 || append_to_history_file(editing, line)) return;
  console_notice("cannot save history in %s: %s", editing->history_path.bytes, strerror(errno));
  buffer_truncate(&editing->history_path, 0);
}

// libedit's callbacks, which get only its own state.

static _Thread_local LineEditing *active;

static const char *get_label(UNUSED EditLine *state) { return active->label; }

static bool next_byte(char *byte) {
  active->has_given_up = !active->read_byte(active->context, byte);
  return !active->has_given_up;
}

static int get_character(UNUSED EditLine *state, wchar_t *character) {
  char bytes[UTF8_MAX_BYTES];
  if (!next_byte(&bytes[0])) return 0;
  uint8_t first = (uint8_t)bytes[0];
  int length = 1 + (first >= 0xc0) + (first >= 0xe0) + (first >= 0xf0);
  for (int i = 1; i < length; i++) {
    if (!next_byte(&bytes[i])) return 0;
  }
  int32_t code_point = utf8_decode_strict(bytes, (size_t)length, &length);
  *character = code_point < 0 ? UTF8_REPLACEMENT : code_point;
  return 1;
}

bool line_editing_read(LineEditing *editing, const char *label, Buffer *line) {
  locale_t outer = uselocale(editing->utf8);
  active = editing;
  editing->label = label;
  editing->has_given_up = false;
  editing->libedit->el_resize(editing->state);
  int count;
  const char *text = editing->libedit->el_gets(editing->state, &count);
  bool was_read = text && !editing->has_given_up;
  if (was_read) {
    buffer_append(line, text, strcspn(text, "\n"));
    remember(editing, buffer_text(line));
  }
  uselocale(outer);
  return was_read;
}

static void configure(LineEditing *editing) {
  const Libedit *libedit = editing->libedit;
  HistEvent event;
  libedit->history(editing->history, &event, H_SETSIZE, HISTORY_LINES);
  libedit->history(editing->history, &event, H_SETUNIQUE, 1);
  libedit->history(editing->history, &event, H_LOAD, buffer_text(&editing->history_path));

  EditLine *state = editing->state;
  libedit->el_set(state, EL_EDITOR, "emacs");
  libedit->el_set(state, EL_PROMPT, get_label);
  libedit->el_set(state, EL_GETCFN, get_character);
  libedit->el_set(state, EL_HIST, libedit->history, editing->history);
  libedit->el_set(state, EL_BIND, "^R", "em-inc-search-prev", NULL);
  libedit->el_set(state, EL_BIND, "^W", "ed-delete-prev-word", NULL);
  libedit->el_set(state, EL_BIND, "\\e[3~", "ed-delete-next-char", NULL);
  libedit->el_source(state, NULL);
}

bool line_editing_start(LineEditing *editing, FILE *in, FILE *out, const char *history_suffix) {
  const char *kind = getenv("TERM");
  if (!isatty(fileno(in)) || !isatty(fileno(out)) || !kind || strcmp(kind, "dumb") == 0)
    return false;
  if (!(editing->libedit = libedit_load())) return false;
  if (!(editing->history = editing->libedit->history_init())) return false;
  find_history_path(history_suffix, &editing->history_path);
  editing->utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
  locale_t outer = uselocale(editing->utf8);
  editing->state = editing->libedit->el_init("nestbox", in, out, stderr);
  if (editing->state) configure(editing);
  uselocale(outer);
  return editing->state;
}

void line_editing_end(LineEditing *editing) {
  if (editing->state) editing->libedit->el_end(editing->state);
  if (editing->history) editing->libedit->history_end(editing->history);
  if (editing->utf8) freelocale(editing->utf8);
  buffer_free(&editing->history_path);
}
