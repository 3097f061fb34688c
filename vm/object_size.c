// How much of the heap an object takes, as visitor.h declares.

#include "vm/class_definition.h"
#include "vm/map.h"
#include "vm/module.h"
#include "vm/visitor.h"

static size_t requested_size(const Object *object) {
  switch (kind_of(object)) {
    case KIND_INSTANCE: return instance_size(object->class);
    case KIND_FOREIGN: return sizeof(Foreign) + ((Foreign *)object)->size;
    case KIND_CLASS: return sizeof(Class) + class_slot_count((Class *)object) * sizeof(Method);
    case KIND_STRING: return sizeof(String) + ((String *)object)->length + 1;
    case KIND_LIST: return sizeof(List);
    case KIND_MAP: return sizeof(Map);
    case KIND_RANGE: return sizeof(Range);
    case KIND_CLOSURE:
      return sizeof(Closure) + ((Closure *)object)->function->capture_count * sizeof(Value);
    case KIND_FIBER: return sizeof(Fiber);
    case KIND_CELL: return sizeof(Cell);
    case KIND_VARIABLE: return sizeof(Variable);
    case KIND_FUNCTION: return sizeof(Function) + ((Function *)object)->code_size;
    case KIND_MODULE: return sizeof(Module);
    case KIND_CLASS_TEMPLATE:
      return sizeof(ClassTemplate) +
             ((ClassTemplate *)object)->method_count * sizeof(MethodTemplate);
    case KIND_IMMEDIATE: break;
  }
  return 0;
}

static const void *find_storage(const Object *object, size_t *size) {
  const List *list = (const List *)object;
  const Map *map = (const Map *)object;
  const Fiber *fiber = (const Fiber *)object;
  if (kind_of(object) == KIND_LIST && list->store->capacity > 0) {
    *size = sizeof(ListStore) + list->store->capacity * sizeof(Value);
    return list->store;
  }
  if (kind_of(object) == KIND_MAP && map->store->capacity > 0) {
    *size = sizeof(MapStore) + map->store->capacity * sizeof(MapEntry) +
            map_index_size(map->store->capacity, map->store->is_trimmed);
    return map->store;
  }
  *size = kind_of(object) == KIND_FIBER ? fiber->stack_size * sizeof(Value) : 0;
  return *size > 0 ? fiber->stack : NULL;
}

size_t object_size(const Object *object) { return gc_rounded_size(requested_size(object)); }

size_t object_size_with_storage(const Object *object) {
  size_t size;
  find_storage(object, &size);
  return object_size(object) + gc_rounded_size(size);
}

const void *object_storage(const Object *object) {
  size_t size;
  return find_storage(object, &size);
}
