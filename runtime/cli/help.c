#include "runtime/cli/help.h"

#include <string.h>

#include "base/style.h"
#include "runtime/cli/arguments.h"

static bool visit_option(const OptionSpec *table, const OptionSpec *spec, HelpVisitor *visit,
                         void *context) {
  char letter = (char)(table == COMMAND_FLAGS ? command_flag_letter(spec) : '\0');
  bool starts_area = spec == table || strcmp(spec->area, spec[-1].area) != 0;
  SCOPED_BUFFER(usage);
  if (letter) buffer_printf(&usage, "-%c, ", letter);
  buffer_printf(&usage, "--%s", spec->name);
  if (spec->value_name) {
    buffer_printf(&usage, option_value_is_optional(spec) ? "[=%s]" : "=%s", spec->value_name);
  }
  SCOPED_BUFFER(text);
  buffer_append_text(&text, spec->help);
  if (spec->default_text) buffer_printf(&text, " Default: %s.", spec->default_text);
  if (usage.failed || text.failed) return false;
  visit(&(HelpEntry){spec, letter, starts_area, usage.bytes, text.bytes}, context);
  return true;
}

bool help_visit_options(HelpVisitor *visit, void *context) {
  const OptionSpec *tables[] = {COMMAND_FLAGS, OPTION_TABLE};
  for (size_t i = 0; i < COUNT_OF(tables); i++) {
    for (const OptionSpec *spec = tables[i]; spec->name; spec++) {
      if (!visit_option(tables[i], spec, visit, context)) return false;
    }
  }
  return true;
}

// Descriptions stand beside their terms, or on a narrow terminal below them.
enum { WIDE_INDENT = 29, NARROW_INDENT = 6, MIN_WIDE_COLUMNS = 64, MAX_COLUMNS = 110 };

typedef struct {
  Buffer *out;
  int width;
  bool has_color;
} Page;

// The current line already reaches `column`.
static void add_wrapped(const Page *page, const char *text, int column, int indent) {
  for (int gap = indent - column; *text; text += strspn(text, " "), gap = 1) {
    int length = (int)strcspn(text, " ");
    if (column > indent && column + gap + length > page->width) {
      buffer_append_byte(page->out, '\n');
      column = 0;
      gap = indent;
    }
    buffer_printf(page->out, "%*s%.*s", gap, "", length, text);
    column += gap + length;
    text += length;
  }
  buffer_append_byte(page->out, '\n');
}

static void add_term(const Page *page, const char *term, const char *text) {
  int indent = page->width >= MIN_WIDE_COLUMNS ? WIDE_INDENT : NARROW_INDENT;
  int column = 2 + (int)strlen(term);
  buffer_printf(page->out, "  %s", term);
  if (column + 2 > indent) {
    buffer_append_byte(page->out, '\n');
    column = 0;
  }
  add_wrapped(page, text, column, indent);
}

static void add_heading(const Page *page, const char *heading) {
  buffer_append_byte(page->out, '\n');
  style_append(page->out, page->has_color ? STYLE_BOLD : NULL, heading, strlen(heading));
  buffer_append_text(page->out, ":\n");
}

static void add_option(const HelpEntry *entry, void *page) {
  if (entry->starts_area) add_heading(page, entry->spec->area);
  add_term(page, entry->usage, entry->text);
}

void help_format(int width, bool has_color, Buffer *out) {
  Page page = {out, MIN(width, MAX_COLUMNS), has_color};
  add_wrapped(&page, "nestbox runs Wren programs, and lets you look inside them.", 0, 0);
  add_heading(&page, "Usage");
  add_term(&page, "nestbox [options] SCRIPT [args...]",
           "Run a script; - reads it from standard input.");
  add_term(&page, "nestbox [options]", "Open the prompt, or run what is piped in.");
  add_term(&page, "nestbox profile FILE [...]", "Read a profile; see profile --help.");
  add_term(&page, "nestbox heap FILE [...]", "Analyse a heap dump; see heap --help.");
  add_term(&page, "nestbox ctl PID COMMAND", "Talk to a running VM; see ctl --help.");
  out->failed |= !help_visit_options(add_option, &page);
  buffer_append_byte(out, '\n');
  add_wrapped(&page,
              "Sizes take K, M or G, and times us, ms, s or m. In a path, %p is the process id and "
              "%t the time. "
              "NESTBOX_OPTIONS may hold any option but the general ones. More: man nestbox.",
              0, 0);
}
