// Each kind of object as an instance record. Fields are put in the order that catalog.c declares.

#include "base/utf8.h"
#include "hprof/writer/dumper.h"
#include "vm/fiber.h"
#include "vm/list.h"
#include "vm/map.h"

static void begin_fixed(Dumper *dumper, const void *object, FixedClass class, uint32_t size) {
  dumper_begin_instance(dumper, value_from_object(object), dumper->catalog.fixed_ids[class], size);
}

void dumper_write_bools(Dumper *dumper) {
  for (uint8_t truth = 0; truth <= 1; truth++) {
    uint64_t id = dumper->bool_ids[truth] = catalog_new_id(&dumper->catalog, SMALL_INSTANCE_SIZE);
    dumper_begin_instance(dumper, id, dumper->catalog.fixed_ids[FIXED_BOOLEAN], 1);
    hprof_put_u1(&dumper->stream, truth);
    // As roots they are never counted as retained by the one object that happens to use them.
    hprof_begin_sub_record(&dumper->stream, HPROF_ROOT_UNKNOWN, id, 0);
  }
}

// JVM tools know Latin-1 and UTF-16, and do not all agree on Latin-1 past ASCII.
static void write_string(Dumper *dumper, uint64_t id, const char *bytes, size_t length) {
  bool is_narrow = utf8_is_ascii(bytes, length);
  uint64_t array = is_narrow ? dumper_write_bytes(dumper, bytes, length)
                             : dumper_write_utf16(dumper, bytes, length);
  dumper_begin_instance(dumper, id, dumper->catalog.fixed_ids[FIXED_STRING], HPROF_ID_SIZE + 1);
  hprof_put_u8(&dumper->stream, array);
  hprof_put_u1(&dumper->stream, is_narrow ? HPROF_CODER_LATIN1 : HPROF_CODER_UTF16);
}

uint64_t dumper_write_text(Dumper *dumper, const char *text) {
  uint64_t id = catalog_new_id(&dumper->catalog, SMALL_INSTANCE_SIZE);
  write_string(dumper, id, text, strlen(text));
  return id;
}

// For an instance's fields or a closure's captures. A closure ends with Fn's field, `name_id`.
ALWAYS_INLINE void write_values(Dumper *dumper, const Object *object, const CatalogClass *class,
                                const Value *values, uint64_t name_id) {
  uint32_t count = class->first_slot + class->field_count + (name_id != 0);
  dumper_begin_instance(dumper, value_from_object(object), class->id, count * HPROF_ID_SIZE);
  uint64_t box_id = dumper->catalog.next_id;
  for (const CatalogClass *declarer = class; declarer; declarer = catalog_next_declarer(declarer)) {
    for (uint32_t i = 0; i < declarer->field_count; i++) {
      Value value = values[declarer->first_slot + i];
      if (declarer->fields[i].type == HPROF_DOUBLE) {
        hprof_put_u8(&dumper->stream, value - NUMBER_OFFSET);
      } else {
        dumper_put_reference(dumper, value);
      }
    }
  }
  if (name_id) hprof_put_u8(&dumper->stream, name_id);
  if (box_id == dumper->catalog.next_id) return;
  for (const CatalogClass *declarer = class; declarer; declarer = catalog_next_declarer(declarer)) {
    for (uint32_t i = 0; i < declarer->field_count; i++) {
      if (declarer->fields[i].type == HPROF_DOUBLE) continue;
      dumper_write_box(dumper, values[declarer->first_slot + i], &box_id);
    }
  }
}

static void write_instance(Dumper *dumper, const Instance *instance) {
  const CatalogClass *class = catalog_find(&dumper->catalog, instance->header.class);
  write_values(dumper, &instance->header, class, instance->fields, 0);
}

static void write_closure(Dumper *dumper, const Closure *closure) {
  CatalogClass *class = catalog_find(&dumper->catalog, closure->function);
  if (!class->function_name_id) {
    Buffer *name = &dumper->catalog.text;
    buffer_truncate(name, 0);
    function_append_full_name(closure->function, name);
    if (name->failed) dumper->catalog.failed = true;
    class->function_name_id = dumper_write_text(dumper, buffer_text(name));
  }
  write_values(dumper, &closure->header, class, closure->captures, class->function_name_id);
}

static void write_foreign(Dumper *dumper, const Foreign *foreign) {
  uint64_t payload = dumper_write_bytes(dumper, foreign->payload, foreign->size);
  bool has_native_bytes = dumper->catalog.has_native_bytes;
  dumper_begin_instance(dumper, value_from_object(foreign),
                        value_from_object(foreign->header.class),
                        HPROF_ID_SIZE + (has_native_bytes ? 8 : 0));
  if (has_native_bytes) {
    const uint64_t *bytes = word_map_find(&dumper->heap->native_bytes, value_from_object(foreign));
    hprof_put_u8(&dumper->stream, bytes ? *bytes : 0);
  }
  hprof_put_u8(&dumper->stream, payload);
}

static bool are_all_numbers(const Value *values, size_t count) {
  for (size_t i = 0; i < count; i++) {
    if (!is_number(values[i])) return false;
  }
  return count > 0;
}

// The array has the store's whole capacity, so that spare room is counted.
static void write_list(Dumper *dumper, const List *list) {
  const ListStore *store = list_store(list);
  uint64_t elements = 0;
  if (are_all_numbers(store->values, store->count)) {
    elements = dumper_write_numbers(dumper, store->values, store->count, store->capacity);
  } else if (store->capacity > 0) {
    elements = dumper_write_references(dumper, store->values, store->count, store->capacity);
  }
  begin_fixed(dumper, list, FIXED_LIST, HPROF_ID_SIZE + 4);
  hprof_put_u8(&dumper->stream, elements);
  hprof_put_u4(&dumper->stream, store->count);
}

// The hash index would tell nobody anything, but it takes room, for which zeros stand in.
static void write_map(Dumper *dumper, const Map *map) {
  const MapStore *store = map_store(map);
  uint64_t entries = 0, index = 0;
  if (store->capacity > 0) {
    size_t first = MIN(store->first_live, store->used);
    entries =
        dumper_write_entries(dumper, store->entries + first, store->used - first, store->capacity);
    index = dumper_write_bytes(dumper, NULL, map_index_size(store->capacity, store->is_trimmed));
  }
  begin_fixed(dumper, map, FIXED_MAP, 2 * HPROF_ID_SIZE + 4);
  hprof_put_u8(&dumper->stream, entries);
  hprof_put_u8(&dumper->stream, index);
  hprof_put_u4(&dumper->stream, store->count);
}

static void write_range(Dumper *dumper, const Range *range) {
  begin_fixed(dumper, range, FIXED_RANGE, 2 * sizeof(double) + 1);
  hprof_put_u8(&dumper->stream, value_from_number(range->from) - NUMBER_OFFSET);
  hprof_put_u8(&dumper->stream, value_from_number(range->to) - NUMBER_OFFSET);
  hprof_put_u1(&dumper->stream, range->is_inclusive);
}

static void write_cell(Dumper *dumper, const Cell *cell) {
  begin_fixed(dumper, cell, FIXED_UPVALUE, HPROF_ID_SIZE);
  uint64_t box_id = dumper->catalog.next_id;
  dumper_put_reference(dumper, cell->value);
  dumper_write_box(dumper, cell->value, &box_id);
}

// Only live registers are copied. The rest of a stack holds frame headers and stale words.
static void copy_register(void *context, Value value, Edge edge) {
  Dumper *dumper = context;
  if (edge.kind != EDGE_REGISTER || !dumper_has_record(value)) return;
  if (!ARRAY_RESERVE(&dumper->registers, edge.index + 1)) {
    dumper->catalog.failed = true;
    return;
  }
  while (dumper->registers.count <= edge.index) {
    dumper->registers.items[dumper->registers.count++] = VALUE_NULL;
  }
  dumper->registers.items[edge.index] = value;
}

// Writes the catalog's text as a string, unless it has been already, and returns its id.
static uint64_t share_text(Dumper *dumper) {
  const Buffer *text = &dumper->catalog.text;
  uint32_t index = interner_add(&dumper->shared_texts, buffer_text(text), text->length);
  if (index == dumper->shared_text_ids.count) {
    uint64_t id = dumper_write_text(dumper, buffer_text(text));
    (void)ARRAY_PUSH(&dumper->shared_text_ids, id);
  }
  if (index < dumper->shared_text_ids.count && !text->failed) {
    return dumper->shared_text_ids.items[index];
  }
  dumper->catalog.failed = true;
  return 0;
}

static uint64_t write_function_name(Dumper *dumper, const Function *function) {
  if (!function) return 0;
  buffer_truncate(&dumper->catalog.text, 0);
  function_append_full_name(function, &dumper->catalog.text);
  return share_text(dumper);
}

// "Door.wait() (door.wren:12)"
static uint64_t write_place(Dumper *dumper, const Frame *frame) {
  if (!frame->function) return 0;
  Buffer *text = &dumper->catalog.text;
  buffer_truncate(text, 0);
  function_append_full_name(frame->function, text);
  buffer_append_text(text, " (");
  dumper_append_file_name(dumper->heap->vm, frame->function, text);
  buffer_printf(text, ":%u)", frame_line(frame));
  return share_text(dumper);
}

// Finds what the fiber began with, and the innermost of its frames that is in the user's own code.
static const Function *find_ends(Fiber *fiber, Frame *place) {
  if (fiber->state != FIBER_NEW && fiber->state != FIBER_STARTED) return NULL;
  bool is_parked = fiber->state == FIBER_STARTED && fiber_is_parked(fiber);
  const Function *first = NULL;
  for (Frame frame = frames_of_fiber(fiber); frame.function; frame_next(&frame)) {
    const Module *module = frame.function->module;
    if (frame.function->kind != FUNCTION_CALL_STUB) first = frame.function;
    if (is_parked && !place->function && module && !module->builtin && frame_line(&frame) > 0) {
      *place = frame;
    }
  }
  return first;
}

static void write_fiber(Dumper *dumper, Fiber *fiber) {
  uint64_t stack = 0;
  if (fiber->stack_size > 0) {
    dumper->registers.count = 0;
    visit_script_references(&fiber->header, copy_register, dumper);
    stack = dumper_write_references(dumper, dumper->registers.items, dumper->registers.count,
                                    fiber->stack_size);
  }
  Frame place = {0};
  uint64_t function = write_function_name(dumper, find_ends(fiber, &place));
  uint64_t parked_at = write_place(dumper, &place);
  begin_fixed(dumper, fiber, FIXED_FIBER, 5 * HPROF_ID_SIZE);
  hprof_put_u8(&dumper->stream, stack);
  hprof_put_u8(&dumper->stream, value_from_object(fiber->caller));
  uint64_t box_id = dumper->catalog.next_id;
  dumper_put_reference(dumper, fiber->error);
  hprof_put_u8(&dumper->stream, function);
  hprof_put_u8(&dumper->stream, parked_at);
  dumper_write_box(dumper, fiber->error, &box_id);
}

void dumper_write_object(Dumper *dumper, Object *object) {
  Value value = value_from_object(object);
  switch (kind_of(object)) {
    case KIND_INSTANCE: write_instance(dumper, as_instance(value)); break;
    case KIND_FOREIGN: write_foreign(dumper, as_foreign(value)); break;
    case KIND_STRING:
      write_string(dumper, value, as_string(value)->bytes, as_string(value)->length);
      break;
    case KIND_LIST: write_list(dumper, as_list(value)); break;
    case KIND_MAP: write_map(dumper, as_map(value)); break;
    case KIND_RANGE: write_range(dumper, as_range(value)); break;
    case KIND_CLOSURE: write_closure(dumper, as_closure(value)); break;
    case KIND_FIBER: write_fiber(dumper, as_fiber(value)); break;
    case KIND_CELL: write_cell(dumper, as_cell(value)); break;
    case KIND_CLASS:  // These three are in the catalog.
    case KIND_MODULE:
    case KIND_VARIABLE:
    case KIND_FUNCTION:
    case KIND_CLASS_TEMPLATE:
    case KIND_IMMEDIATE: break;
  }
}
