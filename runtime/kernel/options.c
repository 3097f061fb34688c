#include "runtime/kernel/options.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/console.h"
#include "base/fork.h"
#include "base/number_text.h"
#include "base/output_file.h"
#include "base/text.h"

#define FOR_EACH_OPTION(spec) for (const OptionSpec *spec = OPTION_TABLE; spec->name; spec++)

static void *member_of(const Options *options, const OptionSpec *spec) {
  return (char *)options + spec->member;
}

// Returns where an option keeps its output path, or NULL if it has none.
static char **path_of(const Options *options, const OptionSpec *spec) {
  if (spec->kind == OPTION_OPTIONAL_FILE) return &((OptionalFile *)member_of(options, spec))->path;
  return spec->kind == OPTION_FILE ? member_of(options, spec) : NULL;
}

// Every runtime and forked child adds to one coverage file, where other outputs get one each.
static bool is_shared(const OptionSpec *spec) {
  return spec->member == offsetof(Options, coverage);
}

char *options_expand_path(const char *path) {
  Buffer expanded = {0};
  for (const char *mark; (mark = strchr(path, '%'));) {
    buffer_append(&expanded, path, (size_t)(mark - path));
    path = mark + 2;
    if (mark[1] == 'p') {
      buffer_printf(&expanded, "%d", getpid());
    } else if (mark[1] == 't') {
      buffer_append_text(&expanded, text_timestamp(clock_epoch_ns()).text);
    } else {
      buffer_append_byte(&expanded, '%');
      path = mark + 1;
    }
  }
  buffer_append_text(&expanded, path);
  if (expanded.failed) buffer_free(&expanded);
  return expanded.bytes;
}

static ShortText describe_number(const OptionSpec *spec, double number) {
  if (spec->kind == OPTION_TIME) return text_duration((int64_t)number);
  return spec->kind == OPTION_SIZE ? text_size((uint64_t)number) : text_fixed(number, 0);
}

static bool set_number(void *member, const OptionSpec *spec, const char *text, Error *error) {
  double number;
  if (spec->kind == OPTION_TIME) {
    if (!text_parse_duration(text, member)) {
      return error_set(error, "--%s needs a time such as 500us, 10ms, 2s or 1m, not '%s'",
                       spec->name, text);
    }
    number = (double)*(int64_t *)member;
  } else if (spec->kind == OPTION_FACTOR) {
    const char *end;
    number = *(double *)member = number_parse(text, &end);
    if (*end != '\0') return error_set(error, "--%s needs a number, not '%s'", spec->name, text);
  } else {
    if (!text_parse_size(text, member)) {
      return error_set(error, "--%s needs a %s such as 5000, 64K, 16M or 1G, not '%s'", spec->name,
                       spec->kind == OPTION_SIZE ? "size" : "count", text);
    }
    number = (double)*(uint64_t *)member;
  }
  if (number >= spec->minimum && number <= spec->maximum) return true;
  bool is_high = number > spec->maximum;
  return error_set(error, "--%s must be at %s %s, not '%s'", spec->name, is_high ? "most" : "least",
                   describe_number(spec, is_high ? spec->maximum : spec->minimum).text, text);
}

static bool set_path(char **path, const char *text, Error *error) {
  free(*path);
  *path = text ? strdup(text) : NULL;
  return *path || !text || error_out_of_memory(error);
}

static bool add_text(TextList *list, const char *text, Error *error) {
  char *copy = strdup(text);
  if (copy && ARRAY_PUSH(list, copy)) return true;
  free(copy);
  return error_out_of_memory(error);
}

// Returns the choice of that number, which goes on to a `|` or to the end; or NULL.
static const char *find_choice(const OptionSpec *spec, int number) {
  const char *word = spec->value_name;
  while (word && --number > 0) word = strchr(word, '|') ? strchr(word, '|') + 1 : NULL;
  return word;
}

static bool set_choice(int *choice, const OptionSpec *spec, const char *text, Error *error) {
  const char *word;
  for (*choice = 1; (word = find_choice(spec, *choice)); ++*choice) {
    if (strcspn(word, "|") == strlen(text) && text_starts_with(word, text)) return true;
  }
  return error_set(error, "--%s must be one of %s, not '%s'", spec->name, spec->value_name, text);
}

// `text` is NULL if there was no equals sign.
static bool set_option(Options *options, const OptionSpec *spec, const char *text, Error *error) {
  void *member = member_of(options, spec);
  if (spec->kind == OPTION_FLAG) {
    return text ? error_set(error, "--%s takes no value", spec->name) : (*(bool *)member = true);
  }
  if (spec->kind == OPTION_OPTIONAL_WORD) {
    *(OptionalWord *)member = (OptionalWord){.is_on = true, .has_word = text != NULL};
    return !text || strcmp(text, spec->value_name) == 0 ||
           error_set(error, "--%s takes no value but %s, not '%s'", spec->name, spec->value_name,
                     text);
  }
  if (spec->kind == OPTION_OPTIONAL_FILE && (!text || *text)) {
    ((OptionalFile *)member)->is_on = true;
    return set_path(path_of(options, spec), text, error);
  }
  if (!text || !*text) {
    return error_set(error, "--%s needs a value: --%s=%s", spec->name, spec->name,
                     spec->value_name);
  }
  switch (spec->kind) {
    case OPTION_FILE: return set_path(member, text, error);
    case OPTION_LIBRARY: return add_text(member, text, error);
    case OPTION_MODE:
      *(bool *)member = strcmp(text, "wall") == 0;
      return *(bool *)member || strcmp(text, "cpu") == 0 ||
             error_set(error, "--%s must be cpu or wall, not '%s'", spec->name, text);
    case OPTION_CHOICE: return set_choice(member, spec, text, error);
    case OPTION_OPTIONAL_COUNT:
      ((OptionalCount *)member)->is_set = true;
      return set_number(&((OptionalCount *)member)->value, spec, text, error);
    default: return set_number(member, spec, text, error);
  }
}

void options_init(Options *options) {
  *options = (Options){0};
  Error error;
  FOR_EACH_OPTION (spec) {
    CHECK(!spec->default_text || set_option(options, spec, spec->default_text, &error),
          error.message);
  }
}

void options_free(Options *options) {
  FOR_EACH_OPTION (spec) {
    if (path_of(options, spec)) free(*path_of(options, spec));
  }
  for (size_t i = 0; i < options->native_libraries.count; i++) {
    free(options->native_libraries.items[i]);
  }
  free(options->native_libraries.items);
  for (size_t i = 0; i < options->patterns.count; i++) free(options->patterns.items[i].text);
  free(options->patterns.items);
  *options = (Options){0};
}

static bool unknown_option(const char *argument, Error *error) {
  const char *name = argument + strspn(argument, "-");
  TextSuggestion suggestion = {.typed = name, .length = strcspn(name, "=")};
  FOR_EACH_OPTION (spec) text_consider(&suggestion, spec->name);
  text_consider(&suggestion, "eval");
  text_consider(&suggestion, "interactive");
  text_consider(&suggestion, "help");
  text_consider(&suggestion, "version");
  int shown = (int)strcspn(argument, "=");
  if (!suggestion.best) {
    return error_set(error, "unknown option '%.*s'; try --help", shown, argument);
  }
  return error_set(error, "unknown option '%.*s'; did you mean --%s?", shown, argument,
                   suggestion.best);
}

const OptionSpec *options_find(const OptionSpec *table, const char *argument, const char **value) {
  const char *end = strchrnul(argument, '=');
  *value = *end ? end + 1 : NULL;
  if (!text_starts_with(argument, "--")) return NULL;
  for (const OptionSpec *spec = table; spec->name; spec++) {
    if (text_starts_with(argument + 2, spec->name) && argument + 2 + strlen(spec->name) == end)
      return spec;
  }
  return NULL;
}

bool options_parse(Options *options, const char *argument, Error *error) {
  const char *value;
  const OptionSpec *spec = options_find(OPTION_TABLE, argument, &value);
  return spec ? set_option(options, spec, value, error) : unknown_option(argument, error);
}

// Returns what follows the word, or NULL if a quote is left open.
static const char *read_word(const char *text, Buffer *word) {
  char quote = '\0';
  for (; *text && (quote || !isspace((unsigned char)*text)); text++) {
    if (*text == quote || (!quote && (*text == '"' || *text == '\''))) {
      quote = (char)(quote ? '\0' : *text);
      continue;
    }
    if (*text == '\\' && quote != '\'' && text[1]) text++;
    buffer_append(word, text, 1);
  }
  return quote ? NULL : text;
}

bool options_parse_line(Options *options, const char *line, Error *error) {
  SCOPED_BUFFER(word);
  for (;;) {
    while (isspace((unsigned char)*line)) line++;
    if (!*line) return true;
    buffer_truncate(&word, 0);
    line = read_word(line, &word);
    if (!line) return error_set(error, "a quote is not closed");
    if (word.failed) return error_out_of_memory(error);
    if (!options_parse(options, buffer_text(&word), error)) return false;
  }
}

// The number goes before the first dot of the file's name, since ".pb.gz" is one extension.
static bool add_number(char **path, const char *number, Error *error) {
  if (output_path_is_stream(*path)) return true;
  const char *slash = strrchr(*path, '/');
  const char *name = slash ? slash + 1 : *path;
  const char *extension = strchrnul(name + (*name == '.'), '.');
  SCOPED_BUFFER(numbered);
  buffer_printf(&numbered, "%.*s.%s%s", (int)(extension - *path), *path, number, extension);
  return numbered.failed ? error_out_of_memory(error) : set_path(path, numbered.bytes, error);
}

static bool add_process_id(char **path, Error *error) {
  return strstr(*path, "%p") || add_number(path, "%p", error);
}

static unsigned vm_count;
static uint32_t first_vms_generation;

unsigned options_vm_count(void) { return LOAD_RELAXED(vm_count); }

bool options_parse_environment(Options *options, Error *error) {
  const char *line = secure_getenv("NESTBOX_OPTIONS");
  if (!line) return true;
  Options alone;
  options_init(&alone);
  Error cause;
  bool succeeded =
      options_parse_line(&alone, line, &cause) && options_parse_line(options, line, &cause);
  unsigned number = __atomic_add_fetch(&vm_count, 1, __ATOMIC_RELAXED);
  options->vm_number = number;
  if (number == 1) STORE_RELAXED(first_vms_generation, fork_generation);
  bool is_child = LOAD_RELAXED(first_vms_generation) != fork_generation;
  FOR_EACH_OPTION (spec) {
    bool is_named_here = path_of(&alone, spec) && *path_of(&alone, spec);
    if (succeeded && number > 1 && is_named_here && !is_shared(spec)) {
      succeeded = add_number(path_of(options, spec), text_fixed(number, 0).text, &cause) &&
                  (!is_child || add_process_id(path_of(options, spec), &cause));
      if (succeeded && number == MAX_ANNOUNCED_VMS + 1) {
        console_notice("later VMs write %s and so on without notice", *path_of(options, spec));
      }
    }
  }
  options_free(&alone);
  return succeeded || error_set(error, "NESTBOX_OPTIONS: %s", cause.message);
}

static bool have_same_inode(const char *path, const char *other) {
  struct stat status, other_status;
  return stat(path, &status) == 0 && stat(other, &other_status) == 0 &&
         status.st_dev == other_status.st_dev && status.st_ino == other_status.st_ino;
}

// However they are spelled, and even if the file does not exist yet.
static bool are_same_file(const char *path, const char *other) {
  if (have_same_inode(path, other)) return true;
  const char *name = basename(path), *other_name = basename(other);
  char folder[PATH_MAX], other_folder[PATH_MAX];
  snprintf(folder, sizeof folder, "%.*s.", (int)(name - path), path);
  snprintf(other_folder, sizeof other_folder, "%.*s.", (int)(other_name - other), other);
  return strcmp(name, other_name) == 0 && have_same_inode(folder, other_folder);
}

// Returns the output path of `spec` if writing it replaces a file, and otherwise NULL.
static const char *replaced_path(const Options *options, const OptionSpec *spec) {
  char **path = path_of(options, spec);
  return path && *path && !output_path_is_stream(*path) ? *path : NULL;
}

static bool refuse_to_overwrite(const OptionSpec *spec, const char *script, Error *error) {
  return error_set(error, "--%s would overwrite the script %s", spec->name, script);
}

bool options_validate(const Options *options, Error *error) {
  if (options->record_processes && !options->record) {
    return error_set(error, "--record-processes needs --record=FILE.jfr");
  }
  if (options->trace_methods && !options->trace) {
    return error_set(error, "--trace-methods needs --trace=FILE.json");
  }
  FOR_EACH_OPTION (spec) {
    const char *path = replaced_path(options, spec);
    if (!path) continue;
    if (text_ends_with(path, ".wren")) return refuse_to_overwrite(spec, path, error);
    for (const OptionSpec *other = spec + 1; other->name; other++) {
      const char *other_path = replaced_path(options, other);
      if (other_path && are_same_file(path, other_path)) {
        return error_set(error, "--%s and --%s both name %s", spec->name, other->name, path);
      }
    }
  }
  return true;
}

bool options_spare_script(const Options *options, const char *script, Error *error) {
  FOR_EACH_OPTION (spec) {
    const char *path = replaced_path(options, spec);
    if (path && are_same_file(path, script)) return refuse_to_overwrite(spec, path, error);
  }
  return true;
}

// The files of the runtimes that this process has inherited. Only a fork changes it.
static TextList parents_paths;

static bool is_parents_file(const char *path) {
  for (size_t i = 0; i < parents_paths.count; i++) {
    if (are_same_file(path, parents_paths.items[i])) return true;
  }
  return false;
}

// Changes nothing if it fails.
static bool follow_pattern(Options *options, const PathPattern *pattern, Error *error) {
  char *rest = options_expand_path(pattern->text + pattern->folder_length);
  SCOPED_BUFFER(path);
  buffer_printf(&path, "%.*s%s", (int)pattern->folder_length, pattern->text, rest ?: "");
  path.failed |= !rest;
  free(rest);
  if (path.failed) return error_out_of_memory(error);
  return output_path_check(path.bytes, error) &&
         set_option(options, pattern->spec, path.bytes, error);
}

bool options_fix_paths(Options *options, Error *error) {
  FOR_EACH_OPTION (spec) {
    char **path = path_of(options, spec);
    if (!path) continue;
    if (*path && is_parents_file(*path) && !add_process_id(path, error)) return false;
    if (!*path) continue;
    PathPattern pattern = {.spec = spec, .text = output_path_fix(*path)};
    if (pattern.text) pattern.folder_length = strlen(pattern.text) - strlen(*path);
    if (!pattern.text || !ARRAY_PUSH(&options->patterns, pattern)) {
      free(pattern.text);
      return error_out_of_memory(error);
    }
    if (!follow_pattern(options, &pattern, error)) return false;
  }
  return true;
}

void options_inherit(Options *options) {
  FOR_EACH_OPTION (spec) {
    char **path = path_of(options, spec);
    if (!path || !*path || is_shared(spec)) continue;
    (void)ARRAY_PUSH(&parents_paths, *path);
    *path = NULL;
    if (spec->kind == OPTION_OPTIONAL_FILE)
      ((OptionalFile *)member_of(options, spec))->is_on = false;
  }
  options->debug = options->debug_wait = options->step = options->step_builtins = false;
}

bool options_take_own_paths(Options *options, Error *error) {
  bool succeeded = true;
  for (size_t i = 0; i < options->patterns.count; i++) {
    const PathPattern *pattern = &options->patterns.items[i];
    if (strstr(pattern->text + pattern->folder_length, "%p")) {
      succeeded &= follow_pattern(options, pattern, error);
    }
  }
  return succeeded;
}

static void describe_option(const Options *options, const OptionSpec *spec, Buffer *out) {
  const void *member = member_of(options, spec);
  char **path = path_of(options, spec);
  const char *name = spec->name;
  if (path && *path) {
    buffer_printf(out, " --%s=%s", name, output_path_shown(*path));
  } else if (spec->kind == OPTION_OPTIONAL_WORD && ((const OptionalWord *)member)->has_word) {
    buffer_printf(out, " --%s=%s", name, spec->value_name);
  } else if (spec->kind == OPTION_FLAG || option_value_is_optional(spec)) {
    if (*(const bool *)member) buffer_printf(out, " --%s", name);
  } else if (spec->kind == OPTION_MODE) {
    buffer_printf(out, " --%s=%s", name, *(const bool *)member ? "wall" : "cpu");
  } else if (spec->kind == OPTION_CHOICE) {
    const char *word = *(const int *)member ? find_choice(spec, *(const int *)member) : NULL;
    if (word) buffer_printf(out, " --%s=%.*s", name, (int)strcspn(word, "|"), word);
  } else if (spec->kind == OPTION_OPTIONAL_COUNT) {
    const OptionalCount *count = member;
    if (count->is_set) buffer_printf(out, " --%s=%" PRIu64, name, count->value);
  } else if (spec->kind == OPTION_FACTOR) {
    buffer_printf(out, " --%s=%s", name, text_fixed(*(const double *)member, 2).text);
  } else if (spec->kind == OPTION_LIBRARY) {
    const TextList *list = member;
    for (size_t i = 0; i < list->count; i++) buffer_printf(out, " --%s=%s", name, list->items[i]);
  } else if (!path && *(const int64_t *)member != 0) {
    bool is_time = spec->kind == OPTION_TIME;
    buffer_printf(out, " --%s=%" PRId64 "%s", name,
                  *(const int64_t *)member / (is_time ? NS_PER_US : 1), is_time ? "us" : "");
  }
}

void options_describe(const Options *options, Buffer *out) {
  SCOPED_BUFFER(all);
  FOR_EACH_OPTION (spec) describe_option(options, spec, &all);
  out->failed |= all.failed;
  if (all.length > 0) buffer_append_text(out, all.bytes + 1);
}
