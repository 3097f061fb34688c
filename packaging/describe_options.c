// Fills the options into a man page, a shell's completion or a page of the manual.
//
//   describe_options man|bash|zsh|fish|markdown < TEMPLATE
//
// The template is copied to standard output, with the options in place of the line "@OPTIONS@" and
// the version in place of "@VERSION@". It is a tool of the build, and is not installed.

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/output_file.h"
#include "base/text.h"
#include "runtime/cli/help.h"

// Puts a backslash before each character that is in `special`.
static void append_escaped(Buffer *out, const char *text, const char *special) {
  for (; *text; text++) buffer_printf(out, "%s%c", strchr(special, *text) ? "\\" : "", *text);
}

static bool takes_file(const OptionSpec *spec) {
  return spec->kind == OPTION_FILE || spec->kind == OPTION_OPTIONAL_FILE ||
         spec->kind == OPTION_LIBRARY;
}

static bool has_choices(const OptionSpec *spec) {
  return spec->kind == OPTION_MODE || spec->kind == OPTION_CHOICE ||
         spec->kind == OPTION_OPTIONAL_WORD;
}

// Appends "cpu wall" for "cpu|wall".
static void append_choices(Buffer *out, const OptionSpec *spec) {
  for (const char *c = spec->value_name; *c; c++) buffer_append(out, *c == '|' ? " " : c, 1);
}

static void write_markdown(const HelpEntry *entry, void *out) {
  buffer_printf(out, "| %s | `", entry->starts_area ? entry->spec->area : "");
  append_escaped(out, entry->usage, "|");
  buffer_append_text(out, "` | ");
  append_escaped(out, entry->text, "|");
  buffer_append_text(out, " |\n");
}

static void write_man(const HelpEntry *entry, void *out) {
  if (entry->starts_area) buffer_printf(out, ".SS %s\n", entry->spec->area);
  buffer_append_text(out, ".TP\n\\fB");
  append_escaped(out, entry->usage, "-");
  buffer_append_text(out, "\\fR\n\\&");
  append_escaped(out, entry->text, "-");
  buffer_append_byte(out, '\n');
}

// Rows of an associative array, from each flag to what may follow its equals sign.
static void write_bash(const HelpEntry *entry, void *out) {
  const OptionSpec *spec = entry->spec;
  if (!spec->value_name || option_value_is_optional(spec)) {
    buffer_printf(out, "    [--%s]=''\n", spec->name);
  }
  if (!spec->value_name) return;
  buffer_printf(out, "    [--%s=]='%s", spec->name, takes_file(spec) ? "FILE" : "");
  if (has_choices(spec)) append_choices(out, spec);
  buffer_append_text(out, "'\n");
}

static void write_zsh_spec(const HelpEntry *entry, const char *flag, Buffer *out) {
  const OptionSpec *spec = entry->spec;
  SCOPED_BUFFER(word);
  buffer_printf(&word, "%s%s[", spec->kind == OPTION_LIBRARY ? "*" : "", flag);
  append_escaped(&word, entry->text, "[]:");
  buffer_append_byte(&word, ']');
  if (spec->value_name) {
    buffer_printf(&word, "%s%s:", option_value_is_optional(spec) ? "::" : ":", spec->value_name);
    if (has_choices(spec)) {
      buffer_append_byte(&word, '(');
      append_choices(&word, spec);
      buffer_append_byte(&word, ')');
    } else {
      buffer_append_text(&word, takes_file(spec) ? "_files" : " ");
    }
  }
  out->failed |= word.failed;
  buffer_append_text(out, "  ");
  text_append_shell_word(out, buffer_text(&word));
  buffer_append_byte(out, '\n');
}

static void write_zsh(const HelpEntry *entry, void *out) {
  if (entry->letter) write_zsh_spec(entry, (char[]){'-', entry->letter, '\0'}, out);
  char flag[64];
  snprintf(flag, sizeof flag, "--%s%s", entry->spec->name, entry->spec->value_name ? "=-" : "");
  write_zsh_spec(entry, flag, out);
}

static void write_fish(const HelpEntry *entry, void *out) {
  const OptionSpec *spec = entry->spec;
  buffer_printf(out, "complete -c nestbox -n __fish_use_subcommand -l %s", spec->name);
  if (entry->letter) buffer_printf(out, " -s %c", entry->letter);
  if (spec->kind == OPTION_MODE || spec->kind == OPTION_CHOICE) {
    buffer_append_text(out, " -x -a '");
    append_choices(out, spec);
    buffer_append_byte(out, '\'');
  } else if (spec->value_name && !option_value_is_optional(spec)) {
    buffer_append_text(out, takes_file(spec) ? " -r" : " -x");
  }
  buffer_append_text(out, " -d '");
  append_escaped(out, entry->text, "'\\");
  buffer_append_text(out, "'\n");
}

static HelpVisitor *find_writer(const char *format) {
  static const struct {
    const char *format;
    HelpVisitor *write;
  } WRITERS[] = {{"markdown", write_markdown},
                 {"man", write_man},
                 {"bash", write_bash},
                 {"zsh", write_zsh},
                 {"fish", write_fish}};
  for (size_t i = 0; i < COUNT_OF(WRITERS); i++) {
    if (strcmp(WRITERS[i].format, format) == 0) return WRITERS[i].write;
  }
  return NULL;
}

static bool fill_in(HelpVisitor *write, Error *error) {
  SCOPED_BUFFER(template);
  SCOPED_BUFFER(out);
  if (!buffer_read_descriptor(&template, STDIN_FILENO, "the template", error)) return false;
  for (const char *next = buffer_text(&template); *next;) {
    if (text_starts_with(next, "@OPTIONS@\n")) {
      if (!help_visit_options(write, &out)) return error_out_of_memory(error);
      next += strlen("@OPTIONS@\n");
    } else if (text_starts_with(next, "@VERSION@")) {
      buffer_append_text(&out, NESTBOX_VERSION);
      next += strlen("@VERSION@");
    } else {
      buffer_append(&out, next++, 1);
    }
  }
  if (out.failed) return error_out_of_memory(error);
  int failure = write_fully(STDOUT_FILENO, out.bytes, out.length);
  return !failure || error_set_errno(error, failure, "cannot write standard output");
}

int main(int argc, char **argv) {
  HelpVisitor *write = argc == 2 ? find_writer(argv[1]) : NULL;
  Error error = {"the format must be man, bash, zsh, fish or markdown"};
  if (write && fill_in(write, &error)) return STATUS_OK;
  fprintf(stderr, "describe_options: %s\n", error.message);
  return write ? STATUS_IO_ERROR : STATUS_USAGE;
}
