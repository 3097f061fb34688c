#include "hprof/writer/catalog.h"

#include <stdlib.h>

#include "base/text.h"
#include "vm/allocate.h"
#include "vm/heap_walk.h"
#include "vm/map.h"

// An odd multiple of 8, or Eclipse MAT would round every size up to 16.
enum { CLASS_ID_GAP = 24 };

enum { MAX_FIXED_FIELDS = 5 };

// What takes no room on our heap has size 0. So has a string, since readers add to its array a
// header as large as the whole of ours.
static const struct {
  const char *name;
  uint32_t instance_size;
  FixedClass super;
  struct {
    const char *name;
    HprofType type;
  } fields[MAX_FIXED_FIELDS];
} FIXED[FIXED_COUNT] = {
    [FIXED_OBJECT] = {HPROF_CLASS_OBJECT, .instance_size = HPROF_OBJECT_SIZE},
    [FIXED_CLASS] = {.name = HPROF_CLASS_CLASS},
    [FIXED_LOADER] = {.name = HPROF_CLASS_LOADER},
    [FIXED_STRING] = {HPROF_CLASS_STRING, .fields = {{HPROF_FIELD_VALUE, HPROF_REFERENCE},
                                                     {HPROF_FIELD_CODER, HPROF_BYTE}}},
    [FIXED_STRING_UTF16] = {.name = HPROF_CLASS_STRING_UTF16},
    [FIXED_DOUBLE] = {HPROF_CLASS_DOUBLE, .fields = {{HPROF_FIELD_VALUE, HPROF_DOUBLE}}},
    [FIXED_BOOLEAN] = {HPROF_CLASS_BOOLEAN, .fields = {{HPROF_FIELD_VALUE, HPROF_BOOLEAN}}},
    [FIXED_THREAD] = {HPROF_CLASS_THREAD, .fields = {{HPROF_FIELD_NAME, HPROF_REFERENCE},
                                                     {HPROF_FIELD_DAEMON, HPROF_BOOLEAN},
                                                     {HPROF_FIELD_PRIORITY, HPROF_INT},
                                                     {HPROF_FIELD_TID, HPROF_LONG},
                                                     {HPROF_FIELD_THREAD_STATUS, HPROF_INT}}},
    [FIXED_REFERENCE] = {HPROF_CLASS_REFERENCE,
                         .fields = {{HPROF_FIELD_REFERENT, HPROF_REFERENCE}}},
    [FIXED_WEAK_REFERENCE] = {HPROF_CLASS_WEAK_REFERENCE, .super = FIXED_REFERENCE},
    [FIXED_SOFT_REFERENCE] = {HPROF_CLASS_SOFT_REFERENCE, .super = FIXED_REFERENCE},
    [FIXED_FINAL_REFERENCE] = {HPROF_CLASS_FINAL_REFERENCE, .super = FIXED_REFERENCE},
    [FIXED_PHANTOM_REFERENCE] = {HPROF_CLASS_PHANTOM_REFERENCE, .super = FIXED_REFERENCE},
    [FIXED_OBJECT_ARRAY] = {.name = HPROF_CLASS_OBJECT_ARRAY},
    [FIXED_BYTE_ARRAY] = {.name = HPROF_CLASS_BYTE_ARRAY},
    [FIXED_DOUBLE_ARRAY] = {.name = HPROF_CLASS_DOUBLE_ARRAY},
    [FIXED_LIST] = {HPROF_CLASS_LIST, sizeof(List),
                    .fields = {{HPROF_FIELD_ELEMENTS, HPROF_REFERENCE},
                               {HPROF_FIELD_COUNT, HPROF_INT}}},
    [FIXED_MAP] = {HPROF_CLASS_MAP, sizeof(Map),
                   .fields = {{HPROF_FIELD_ENTRIES, HPROF_REFERENCE},
                              {HPROF_FIELD_INDEX, HPROF_REFERENCE},
                              {HPROF_FIELD_COUNT, HPROF_INT}}},
    [FIXED_RANGE] = {HPROF_CLASS_RANGE, sizeof(Range),
                     .fields = {{HPROF_FIELD_FROM, HPROF_DOUBLE},
                                {HPROF_FIELD_TO, HPROF_DOUBLE},
                                {HPROF_FIELD_IS_INCLUSIVE, HPROF_BOOLEAN}}},
    [FIXED_FN] = {HPROF_CLASS_FN, sizeof(Closure), .fields = {{HPROF_FIELD_NAME, HPROF_REFERENCE}}},
    [FIXED_UPVALUE] = {HPROF_CLASS_UPVALUE, sizeof(Cell),
                       .fields = {{HPROF_FIELD_VALUE, HPROF_REFERENCE}}},
    [FIXED_FIBER] = {HPROF_CLASS_FIBER, sizeof(Fiber),
                     .fields = {{HPROF_FIELD_STACK, HPROF_REFERENCE},
                                {HPROF_FIELD_CALLER, HPROF_REFERENCE},
                                {HPROF_FIELD_ERROR, HPROF_REFERENCE},
                                {HPROF_FIELD_FUNCTION, HPROF_REFERENCE},
                                {HPROF_FIELD_PARKED_AT, HPROF_REFERENCE}}},
};

// Names

uint64_t catalog_name(Catalog *catalog, const char *text) {
  uint32_t number = interner_add(&catalog->names, text, strlen(text));
  if (number == INTERNER_FAILED || catalog->text.failed) catalog->failed = true;
  return (uint64_t)number + 1;
}

const char *catalog_module_name(const Vm *vm, const Module *module) {
  return !module || module == vm->core_module ? HPROF_CORE_MODULE : module->short_name->bytes;
}

static const char *find_main_path(const Vm *vm) {
  size_t position = 0;
  for (MapEntry entry; map_next(vm->modules, &position, &entry);) {
    const Module *module = (const Module *)as_object(entry.value);
    if (!module->builtin && module != vm->core_module)
      return module->path ? module->path->bytes : NULL;
  }
  return NULL;
}

// The path starts at the main script's folder, so that dumps compare wherever the program lay and
// however it was started. A module that a host supplied has only its name.
static uint64_t name_module_path(Catalog *catalog, const Module *module) {
  if (!module || module == catalog->vm->core_module) return 0;
  SCOPED_BUFFER(text);
  if (module->path && catalog->main_path) {
    const char *path = module->path->bytes, *from = catalog->main_path;
    size_t shared = 0;
    for (size_t i = 0; from[i] && from[i] == path[i]; i++) shared = from[i] == '/' ? i + 1 : shared;
    for (from += shared; (from = strchr(from, '/')); from++) buffer_append_text(&text, "../");
    size_t length = strlen(path + shared);
    buffer_append(&text, path + shared,
                  length - (text_ends_with(path, ".wren") ? strlen(".wren") : 0));
  } else {
    const char *name = module->name->bytes;
    buffer_append_text(&text, module->builtin ? "(built-in)" : "");
    buffer_append_text(&text, text_starts_with(name, "./") ? name + strlen("./") : name);
  }
  catalog->failed |= text.failed;
  return catalog_name(catalog, buffer_text(&text));
}

// Starts a class's name in `text`.
static Buffer *begin_name(Catalog *catalog, const char *start) {
  buffer_truncate(&catalog->text, 0);
  buffer_append_text(&catalog->text, start);
  return &catalog->text;
}

// Some readers list only one of the classes that share a name, so repeats are numbered.
static uint64_t take_unique_name(Catalog *catalog) {
  uint64_t name = catalog_name(catalog, buffer_text(&catalog->text));
  uint64_t *uses = word_map_insert(&catalog->class_names, name);
  if (!uses) catalog->failed = true;
  if (!uses || ++*uses == 1) return name;
  size_t length = catalog->text.length;
  buffer_printf(&catalog->text, HPROF_REPEAT_FORMAT, (unsigned)*uses);
  name = catalog_name(catalog, buffer_text(&catalog->text));
  buffer_truncate(&catalog->text, length);
  return name;
}

// Classes. A function that returns NULL has run out of memory.

static CatalogClass *fixed(const Catalog *catalog, FixedClass which) {
  return catalog->classes.items[which];
}

// The class takes its name from `text`. It has the id of `object`, if there is one.
static CatalogClass *add_class(Catalog *catalog, const void *object, uint32_t field_count) {
  CatalogClass *class =
      arena_allocate(&catalog->arena, sizeof *class + field_count * sizeof(CatalogField));
  if (!class || !ARRAY_PUSH(&catalog->classes, class)) {
    catalog->failed = true;
    return NULL;
  }
  class->id = object ? value_from_object(object) : catalog_new_id(catalog, CLASS_ID_GAP);
  class->name = take_unique_name(catalog);
  class->serial = (uint32_t)catalog->classes.count;
  class->super = class->serial > 1 ? fixed(catalog, FIXED_OBJECT) : NULL;
  class->fields = (CatalogField *)(class + 1);
  class->field_count = field_count;
  class->first_static = catalog->statics.count;
  return class;
}

static void remember(Catalog *catalog, const void *source, const CatalogClass *class) {
  uint64_t *place = word_map_insert(&catalog->by_source, (uintptr_t)source);
  if (place) *place = (uintptr_t) class;
  if (!place) catalog->failed = true;
}

CatalogClass *catalog_find_slowly(Catalog *catalog, const void *source) {
  const uint64_t *place = word_map_find(&catalog->by_source, (uintptr_t)source);
  return place ? (CatalogClass *)(uintptr_t)*place : NULL;
}

// Statics go to the class that was added last. When that is full, another of its name takes over.
static void add_static(Catalog *catalog, const char *name, HprofType type, uint64_t bits) {
  CatalogClass *class = catalog->classes.items[catalog->classes.count - 1];
  if (class->static_count == HPROF_MAX_STATICS) {
    uint64_t module_path = class->module_path;
    if (!(class = add_class(catalog, NULL, 0))) return;
    class->module_path = module_path;
  }
  if (ARRAY_PUSH(&catalog->statics, (CatalogStatic){catalog_name(catalog, name), type, bits})) {
    class->static_count++;
  } else {
    catalog->failed = true;
  }
}

// A static has only one value, so it can have that value's type, and needs no box.
static void add_static_value(Catalog *catalog, const char *name, Value value) {
  if (is_number(value)) {
    add_static(catalog, name, HPROF_DOUBLE, value - NUMBER_OFFSET);
  } else if (is_bool(value)) {
    add_static(catalog, name, HPROF_BOOLEAN, value == VALUE_TRUE);
  } else {
    add_static(catalog, name, HPROF_REFERENCE, is_object(value) ? value : 0);
  }
}

// Every module starts with its own copy of the core variables, which would bury the script's.
static bool is_core_copy(const Vm *vm, const Variable *variable) {
  const String *name = variable->name;
  Value original = map_get_by_text(vm->core_module->variables, name->bytes, name->length);
  return original != VALUE_ABSENT && as_variable(original)->value == variable->value;
}

static void add_variable(void *context, Value target, Edge edge) {
  Catalog *catalog = context;
  if (edge.kind == EDGE_VARIABLE && !is_core_copy(catalog->vm, as_variable(target))) {
    add_static_value(catalog, edge.name, as_variable(target)->value);
  }
}

static void add_module(Catalog *catalog, Module *module) {
  buffer_append_text(begin_name(catalog, catalog_module_name(catalog->vm, module)),
                     HPROF_MODULE_SUFFIX);
  CatalogClass *class = add_class(catalog, module, 0);
  if (!class) return;
  class->module_path = name_module_path(catalog, module);
  remember(catalog, module, class);
  visit_script_references(&module->header, add_variable, catalog);
}

static CatalogClass *add_script_class(Catalog *catalog, Class *source) {
  buffer_printf(begin_name(catalog, catalog_module_name(catalog->vm, source->module)), "/%s",
                source->name->bytes);
  bool is_foreign = source->instance_kind == KIND_FOREIGN;
  uint32_t inherited = source->superclass->field_count;
  CatalogClass *class =
      add_class(catalog, source,
                is_foreign ? 1U + catalog->has_native_bytes : source->field_count - inherited);
  if (!class) return NULL;
  remember(catalog, source, class);
  class->module_path = name_module_path(catalog, source->module);
  class->first_slot = inherited;
  class->instance_size =
      (uint32_t)gc_rounded_size(is_foreign ? sizeof(Foreign) : instance_size(source));
  for (uint32_t i = 0; i < class->field_count; i++) {
    class->fields[i].name = catalog_name(
        catalog, is_foreign ? HPROF_FIELD_PAYLOAD : class_field_name(source, inherited + i)->bytes);
  }
  if (is_foreign && catalog->has_native_bytes) {
    class->fields[0] = (CatalogField){catalog_name(catalog, HPROF_FIELD_NATIVE_BYTES), HPROF_LONG};
  }
  visit_script_references(&source->header, add_variable, catalog);
  if (source->attributes) add_static_value(catalog, HPROF_FIELD_ATTRIBUTES, source->attributes);
  return class;
}

// Adds the class and its ancestors, up to the first that is known. Object always is.
static CatalogClass *find_or_add_class(Catalog *catalog, Class *source) {
  CatalogClass *first = NULL;
  for (CatalogClass **link = &first; !(*link = catalog_find(catalog, source));
       link = &(*link)->super, source = source->superclass) {
    if (!(*link = add_script_class(catalog, source))) return NULL;
  }
  return first;
}

static CatalogClass *find_or_add_closure_class(Catalog *catalog, const Closure *closure) {
  const Function *function = closure->function;
  CatalogClass *class = catalog_find(catalog, function);
  if (class) return class;
  buffer_printf(begin_name(catalog, catalog_module_name(catalog->vm, function->module)),
                HPROF_CLOSURE_FORMAT, function->first_line);
  if (!(class = add_class(catalog, NULL, function->capture_count))) return NULL;
  remember(catalog, function, class);
  class->module_path = name_module_path(catalog, function->module);
  class->super = fixed(catalog, FIXED_FN);
  class->instance_size = (uint32_t)object_size(&closure->header);
  for (uint32_t i = 0; i < class->field_count; i++) {
    class->fields[i].name = catalog_name(catalog, function->captures[i].name->bytes);
  }
  return class;
}

// A field's type is its declarer's to state, so it depends on the instances of subclasses too.
static void note_values(const CatalogClass *class, const Value *values) {
  for (const CatalogClass *declarer = class; declarer; declarer = catalog_next_declarer(declarer)) {
    for (uint32_t i = 0; i < declarer->field_count; i++) {
      HprofType *type = &declarer->fields[i].type;
      if (*type == HPROF_REFERENCE) continue;
      *type = is_number(values[declarer->first_slot + i]) ? HPROF_DOUBLE : HPROF_REFERENCE;
    }
  }
}

void catalog_note_object(void *context, Object *object) {
  Catalog *catalog = context;
  if (catalog->failed) return;
  switch (kind_of(object)) {
    case KIND_INSTANCE:
      note_values(find_or_add_class(catalog, object->class), ((Instance *)object)->fields);
      break;
    case KIND_CLOSURE:
      note_values(find_or_add_closure_class(catalog, (Closure *)object),
                  ((Closure *)object)->captures);
      break;
    case KIND_CLASS: find_or_add_class(catalog, (Class *)object); break;
    case KIND_MODULE: add_module(catalog, (Module *)object); break;
    default: break;
  }
}

static void add_fixed_class(Catalog *catalog, FixedClass which, const Class *source) {
  uint32_t count = 0;
  while (count < MAX_FIXED_FIELDS && FIXED[which].fields[count].name) count++;
  begin_name(catalog, FIXED[which].name);
  CatalogClass *class = add_class(catalog, source, count);
  if (!class) return;
  if (source) remember(catalog, source, class);
  catalog->fixed_ids[which] = class->id;
  if (which != FIXED_OBJECT) class->super = fixed(catalog, FIXED[which].super);
  class->instance_size = (uint32_t)gc_rounded_size(FIXED[which].instance_size);
  for (uint32_t i = 0; i < count; i++) {
    class->fields[i] = (CatalogField){catalog_name(catalog, FIXED[which].fields[i].name),
                                      FIXED[which].fields[i].type};
  }
  if (which == FIXED_STRING_UTF16) {  // VisualVM learns the byte order from these.
    add_static(catalog, HPROF_FIELD_HI_BYTE_SHIFT, HPROF_INT, 0);
    add_static(catalog, HPROF_FIELD_LO_BYTE_SHIFT, HPROF_INT, 8);
  }
}

void catalog_init(Catalog *catalog, const Vm *vm) {
  catalog->vm = vm;
  catalog->next_id = FIRST_MADE_UP_ID;
  catalog->main_path = find_main_path(vm);
  const CoreClasses *core = &vm->core;
  const Class *sources[FIXED_COUNT] = {
      [FIXED_OBJECT] = core->object, [FIXED_CLASS] = core->class,     [FIXED_STRING] = core->string,
      [FIXED_DOUBLE] = core->number, [FIXED_BOOLEAN] = core->boolean, [FIXED_LIST] = core->list,
      [FIXED_MAP] = core->map,       [FIXED_RANGE] = core->range,     [FIXED_FN] = core->closure,
      [FIXED_UPVALUE] = core->cell,  [FIXED_FIBER] = core->fiber,
  };
  for (FixedClass which = 0; which < FIXED_COUNT && !catalog->failed; which++) {
    add_fixed_class(catalog, which, sources[which]);
  }
}

void catalog_free(Catalog *catalog) {
  arena_free(&catalog->arena);
  interner_free(&catalog->names);
  word_map_free(&catalog->class_names);
  word_map_free(&catalog->by_source);
  free(catalog->classes.items);
  free(catalog->statics.items);
  buffer_free(&catalog->text);
}
