// Spells a dump's classes as the program's author would.
//
//   in the file      name               key                loose key
//   [B               byte[]             byte[]             byte[]
//   model/Entry      shop/model.Entry   shop/model.Entry   model.Entry    if two modules are
//   "model" model/Entry$2    blog/model.Entry   blog/model.Entry   model.Entry util/Pool$2
//   util.Pool$2        lib/util.Pool      util.Pool      the second in its module

#include <ctype.h>
#include <stdlib.h>

#include "hprof/reader/reader.h"

// In the order of HprofType, from HPROF_BOOLEAN.
static const struct {
  const char *array_class, *name;
} PRIMITIVES[] = {{"[Z", "boolean"}, {"[C", "char"},  {"[F", "float"}, {"[D", "double"},
                  {"[B", "byte"},    {"[S", "short"}, {"[I", "int"},   {"[J", "long"}};

// "[B" and "[Lmain/Node;" are arrays, but a script named "[draft].wren" gives "[draft]/Node".
static bool is_array_name(HprofName name) {
  if (name.length < 2 || name.bytes[0] != '[') return false;
  return name.bytes[name.length - 1] == ';' || name.bytes[name.length - 2] == '[';
}

// Android and the old profiling agent spell theirs as Java does: "byte[]".
static bool is_dotted_array_name(HprofName name) {
  return name.length > 2 && memcmp(name.bytes + name.length - 2, "[]", 2) == 0;
}

// These go last, in the order of their types, which is how link.c finds them.
static bool add_primitive_arrays(HprofReader *reader) {
  for (size_t i = 0; i < COUNT_OF(PRIMITIVES); i++) {
    HprofClass class = {.raw_name = {PRIMITIVES[i].array_class, 2}};
    class.node = class.super = class.inherited = GRAPH_NONE;
    if (!ARRAY_PUSH(&reader->dump->classes, class)) return hprof_out_of_memory(reader);
  }
  return true;
}

static HprofName without_prefix(HprofName name, const char *prefix) {
  int length = (int)strlen(prefix);
  if (name.length <= length || memcmp(name.bytes, prefix, strlen(prefix)) != 0) return name;
  return (HprofName){name.bytes + length, name.length - length};
}

static void append_dotted(Buffer *out, const HprofDump *dump, HprofName name) {
  if (dump->is_wren) name = without_prefix(name, HPROF_JAVA_PACKAGE);
  for (int i = 0; i < name.length; i++) {
    buffer_append_byte(out, name.bytes[i] == '/' ? '.' : (uint8_t)name.bytes[i]);
  }
}

static void append_array_name(Buffer *out, const HprofDump *dump, HprofName name) {
  int rank = 0;
  while (rank < name.length - 1 && name.bytes[rank] == '[') rank++;
  if (name.length - rank >= 2) {
    append_dotted(out, dump, (HprofName){name.bytes + rank + 1, name.length - rank - 2});
  } else {
    for (size_t i = 0; i < COUNT_OF(PRIMITIVES); i++) {
      if (PRIMITIVES[i].array_class[1] != name.bytes[rank]) continue;
      buffer_append_text(out, PRIMITIVES[i].name);
    }
  }
  for (; rank > 0; rank--) buffer_append_text(out, "[]");
}

// A JVM's "Outer$2" is an anonymous class, and keeps its number.
static HprofName without_number(const HprofDump *dump, HprofName name) {
  int end = name.length;
  while (end > 0 && isdigit((uint8_t)name.bytes[end - 1])) end--;
  bool has_number = dump->is_wren && end > 0 && end < name.length && name.bytes[end - 1] == '$';
  return has_number ? (HprofName){name.bytes, end - 1} : name;
}

// What comes before the last slash.
static HprofName module_of(HprofName name) {
  const char *slash = memrchr(name.bytes, '/', (size_t)name.length);
  return (HprofName){name.bytes, slash ? (int)(slash - name.bytes) : 0};
}

static bool find_module_path(const HprofDump *dump, const HprofClass *class, HprofName *path) {
  return dump->is_wren && class->node != GRAPH_NONE &&
         hprof_find_name(dump, hprof_id(dump, class->node), path);
}

// `module` replaces the one in the class's name, unless its `bytes` are NULL.
static void spell(Buffer *out, const HprofDump *dump, const HprofClass *class, HprofName module) {
  HprofName name = without_number(dump, class->raw_name), own_module = module_of(name);
  if (module.bytes) {
    buffer_append(out, module.bytes, (size_t)module.length);
    HprofName rest = {name.bytes + own_module.length, name.length - own_module.length};
    if (!class->is_module) append_dotted(out, dump, rest);
  } else if (class->is_module) {
    buffer_append(out, own_module.bytes, (size_t)own_module.length);
  } else if (is_array_name(name)) {
    append_array_name(out, dump, name);
  } else if (!dump->is_wren || class->kind == HPROF_KIND_PLAIN) {
    append_dotted(out, dump, name);
  } else if (class->kind == HPROF_KIND_NUMBER || class->kind == HPROF_KIND_BOOL) {
    buffer_append_text(out, class->kind == HPROF_KIND_NUMBER ? "Num" : "Bool");
  } else {
    append_dotted(out, dump, without_prefix(name, HPROF_BUILT_IN_PACKAGE));
  }
}

static char *take_text(Buffer *text) {
  char *copy = text->failed ? NULL : strdup(buffer_text(text));
  buffer_truncate(text, 0);
  return copy;
}

static uint64_t hash_name(HprofName name) {
  return hash_bytes(name.bytes, (size_t)name.length) | 1;
}

// What `paths` has for a module's name that several paths share. Otherwise it has the path's hash.
enum { CONTESTED = 2 };

static bool note_module_path(HprofDump *dump, const HprofClass *class, WordMap *paths) {
  HprofName path;
  if (!find_module_path(dump, class, &path)) return true;
  dump->has_module_paths = true;
  uint64_t *seen = word_map_insert(paths, hash_name(module_of(class->raw_name)));
  if (seen) *seen = *seen == 0 || *seen == hash_name(path) ? hash_name(path) : CONTESTED;
  return seen != NULL;
}

// `uses` counts the classes that have had each name.
static bool name_class(const HprofDump *dump, HprofClass *class, const WordMap *paths,
                       WordMap *uses) {
  SCOPED_BUFFER(text);
  HprofName path = {0}, none = {0};
  bool has_path = find_module_path(dump, class, &path);
  spell(&text, dump, class, path);
  class->key = take_text(&text);
  spell(&text, dump, class, none);
  class->loose_key = take_text(&text);

  const uint64_t *seen = word_map_find(paths, hash_name(module_of(class->raw_name)));
  spell(&text, dump, class, has_path && seen && *seen == CONTESTED ? path : none);
  if (dump->is_wren && !class->is_module && class->kind != HPROF_KIND_ARRAY) {
    uint64_t *count = word_map_insert(uses, hash_bytes(buffer_text(&text), text.length) | 1);
    if (!count) return false;
    if (++*count > 1) buffer_printf(&text, HPROF_REPEAT_FORMAT, (unsigned)*count);
  }
  class->name = take_text(&text);
  return class->key && class->loose_key && class->name;
}

bool hprof_name_classes(HprofReader *reader) {
  HprofDump *dump = reader->dump;
  if (!add_primitive_arrays(reader)) return false;
  WordMap paths = {0}, uses = {0};
  bool has_memory = true;
  for (size_t i = 0; i < dump->classes.count && has_memory; i++) {
    has_memory = note_module_path(dump, &dump->classes.items[i], &paths);
  }
  for (size_t i = 0; i < dump->classes.count && has_memory; i++) {
    HprofClass *class = &dump->classes.items[i];
    if (is_array_name(class->raw_name) || is_dotted_array_name(class->raw_name)) {
      class->kind = HPROF_KIND_ARRAY;
    }
    has_memory = name_class(dump, class, &paths, &uses);
  }
  word_map_free(&paths);
  word_map_free(&uses);
  return has_memory || hprof_out_of_memory(reader);
}
