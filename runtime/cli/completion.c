#include "runtime/cli/completion.h"

#include <ctype.h>
#include <stdlib.h>

#include "vm/compiler/token.h"
#include "vm/list.h"
#include "vm/vm.h"

enum { MAX_NAMES_SHOWN = 200 };

static bool is_name_character(char c) {
  return ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_' || isdigit((unsigned char)c);
}

static const char *start_of_name(const char *line, const char *end) {
  while (end > line && is_name_character(end[-1])) end--;
  return end;
}

// Two dots make a range instead.
static bool follows_dot(const char *line, const char *name) {
  return name > line && name[-1] == '.' && (name - 1 == line || name[-2] != '.');
}

static void offer(Completions *completions, const char *name, size_t length) {
  if (length < completions->typed_length) return;
  if (memcmp(name, completions->typed, completions->typed_length) != 0) return;
  char *copy = strndup(name, length);
  if (copy && !ARRAY_PUSH(&completions->names, copy)) free(copy);
}

// Leaves out operators, initializers ("init new()") and private methods ("print_").
static void offer_signature(Completions *completions, const char *signature) {
  size_t length = 0;
  while (is_name_character(signature[length])) length++;
  const char *rest = signature + length;
  if (length == 0 || rest[-1] == '_' || *rest == ' ') return;
  offer(completions, signature, length + (*rest != '(' ? 0 : rest[1] == ')' ? 2 : 1));
}

// With no class, offers the methods of all.
static void offer_methods(Completions *completions, const Vm *vm, const Class *class) {
  for (Symbol symbol = 0; symbol < list_count(vm->symbols.signatures); symbol++) {
    if (class && class_find_method(class, symbol)->kind == METHOD_NONE) continue;
    offer_signature(completions, symbol_signature(vm, symbol)->bytes);
  }
}

// Returns NULL if only running the code could tell.
static const Class *receiver_class(Thread *thread, const Module *module, const char *line,
                                   const char *dot) {
  if (dot > line && dot[-1] == '"') return thread->core.string;
  const char *name = start_of_name(line, dot);
  if (isdigit((unsigned char)*name)) return thread->core.number;
  if (follows_dot(line, name)) return NULL;
  SCOPED_BUFFER(text);
  buffer_append(&text, name, (size_t)(dot - name));
  const Variable *variable = module_find_variable(thread, module, buffer_text(&text));
  return variable ? class_of(&thread->core, LOAD_RELAXED(variable->value)) : NULL;
}

static void offer_variables_and_keywords(Completions *completions, Thread *thread,
                                         const Module *module) {
#define OFFER_KEYWORD(name, text) offer(completions, text, sizeof(text) - 1);
  KEYWORDS(OFFER_KEYWORD)
#undef OFFER_KEYWORD
  const List *names = module_variable_names(thread, module);
  thread->error = VALUE_NULL;
  for (size_t i = 0; names && i < list_count(names); i++) {
    const String *name = as_string(list_at(names, i));
    if (!strchr(name->bytes, ' ')) offer(completions, name->bytes, name->length);
  }
}

static int compare_names(const void *a, const void *b) {
  return strcmp(*(char *const *)a, *(char *const *)b);
}

static void sort_and_merge(Completions *completions) {
  TextList *names = &completions->names;
  if (names->count == 0) return;
  qsort(names->items, names->count, sizeof(char *), compare_names);
  size_t kept = 1;
  for (size_t i = 1; i < names->count; i++) {
    if (strcmp(names->items[i], names->items[kept - 1]) == 0) {
      free(names->items[i]);
    } else {
      names->items[kept++] = names->items[i];
    }
  }
  names->count = kept;

  const char *first = names->items[0];
  const char *last = names->items[kept - 1];
  size_t common = 0;
  while (first[common] && first[common] == last[common]) common++;
  completions->common_length = common;
}

Completions completions_find(Thread *thread, const Module *module, const char *line,
                             size_t length) {
  const char *name = start_of_name(line, line + length);
  Completions completions = {.typed = name, .typed_length = (size_t)(line + length - name)};
  if (follows_dot(line, name)) {
    offer_methods(&completions, thread->vm, receiver_class(thread, module, line, name - 1));
  } else {
    offer_variables_and_keywords(&completions, thread, module);
  }
  sort_and_merge(&completions);
  return completions;
}

void completions_free(Completions *completions) {
  for (size_t i = 0; i < completions->names.count; i++) free(completions->names.items[i]);
  free(completions->names.items);
}

void completions_format(const Completions *completions, int width, Buffer *out) {
  const TextList *names = &completions->names;
  size_t count = MIN(names->count, MAX_NAMES_SHOWN);
  size_t column_width = 2;
  for (size_t i = 0; i < count; i++) column_width = MAX(column_width, strlen(names->items[i]) + 2);
  size_t columns = MAX((size_t)width / column_width, 1);
  size_t rows = (count + columns - 1) / columns;
  for (size_t row = 0; row < rows; row++) {
    for (size_t i = row; i < count; i += rows) {
      buffer_printf(out, "%-*s", i + rows < count ? (int)column_width : 0, names->items[i]);
    }
    buffer_append_byte(out, '\n');
  }
  if (count < names->count) buffer_printf(out, "... and %zu more\n", names->count - count);
}
