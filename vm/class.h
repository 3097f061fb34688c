// Classes and method lookup.
//
// Every signature has a number, its symbol, and every class a hash table of its methods, with the
// inherited ones copied in. A symbol's low bits name its home slot, where nearly every method is:
// the table is at most half full, and signatures that are written together have consecutive
// symbols. So a lookup is a mask, a load and a comparison. Indexing by the whole symbol would be no
// quicker, and would make every table as long as the program.
//
// The table is complete before the class is stored anywhere, and an entry never moves, so threads
// read it without a lock, and there is no cache to keep.

#ifndef NESTBOX_VM_CLASS_H
#define NESTBOX_VM_CLASS_H

#include "vm/function.h"
#include "vm/symbols.h"

enum { MAX_FIELDS = 255 };

// What the diagnostics call the C code that makes a foreign class's instances.
#define ALLOCATOR_NAME "(allocator)"

typedef enum {
  METHOD_BYTECODE,  // Must be 0: see method_is_bytecode_for.
  METHOD_NONE,
  METHOD_GETTER,       // Only returns `field`, so it needs no frame.
  METHOD_SETTER,       // Only stores to `field`, likewise.
  METHOD_CONSTRUCTOR,  // Allocates an instance, and runs `function` on it.
  METHOD_PRIMITIVE,
  METHOD_CALL_CLOSURE,  // Fn.call, with `argument_count` arguments.
} MethodKind;

typedef struct {
  Symbol symbol;  // NO_SYMBOL in a free slot.
  uint8_t kind;
  uint8_t field;
  uint8_t argument_count;
  uint8_t frameless_kind;  // Of a getter or a setter, which is METHOD_BYTECODE while it has a mark.
  union {
    Function *function;
    const NativeMethod *primitive;
  };
} Method;

// Which of Object's operators a class has left alone, so that instructions can skip the call.
typedef enum {
  CLASS_PLAIN_EQUALS = 1 << 0,  // == and != compare addresses.
  CLASS_PLAIN_NOT = 1 << 1,
  CLASS_PLAIN_IS = 1 << 2,
} ClassFlags;

struct Class {
  Object header;  // Its metaclass, which holds the static methods.
  Class *superclass;
  String *name;
  Module *module;
  Naming naming;
  List *field_names;    // Its own fields, which follow the inherited ones. May be NULL.
  List *static_fields;  // Of Variables. May be NULL.
  Value attributes;
  NativeStep *step;         // Not inherited, since a subclass may iterate in its own way.
  NativeBinding allocator;  // These two are for a foreign class.
  void (*finalize)(void *payload);
  uint8_t instance_kind;  // An ObjectKind.
  uint8_t flags;
  uint16_t field_count;   // Inherited ones included.
  uint32_t method_count;  // Slots taken.
  size_t method_mask;     // One less than the number of slots, which is a power of two.
  _Alignas(16) Method methods[];
};

// The classes that the VM itself must recognise or instantiate.
typedef struct {
  Class *object, *class, *null, *boolean, *number, *string, *list, *map, *map_entry, *range,
      *closure, *fiber;
  Class *class_attributes, *cell, *variable, *function, *module, *class_template;
} CoreClasses;

ALWAYS_INLINE ObjectKind kind_of(const Object *object) { return object->class->instance_kind; }

ALWAYS_INLINE bool has_kind(Value value, ObjectKind kind) {
  return is_object(value) && kind_of(as_object(value)) == kind;
}

ALWAYS_INLINE bool has_class(Value value, const Class *class) {
  return is_object(value) && as_object(value)->class == class;
}

ALWAYS_INLINE Class *class_of(const CoreClasses *core, Value value) {
  if (LIKELY(is_object(value))) return as_object(value)->class;
  if (is_number(value)) return core->number;
  return value == VALUE_NULL ? core->null : core->boolean;
}

ALWAYS_INLINE bool class_inherits(const Class *class, const Class *ancestor) {
  for (; class; class = class->superclass) {
    if (class == ancestor) return true;
  }
  return false;
}

ALWAYS_INLINE size_t class_slot_count(const Class *class) { return class->method_mask + 1; }

// The slot to look in first. If it has another symbol, ask class_find_method.
ALWAYS_INLINE const Method *class_home_slot(const Class *class, Symbol symbol) {
  // In bytes, or GCC works the address out anew for each member that the caller reads.
  size_t offset = (symbol & class->method_mask) * sizeof(Method);
  return (const Method *)((const char *)class->methods + offset);
}

// The commonest call checks the symbol and the kind at once, since the rest of that word is zero.
ALWAYS_INLINE bool method_is_bytecode_for(const Method *method, Symbol symbol) {
  _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the symbol must be the low half");
  return LOAD_RELAXED(*(const uint64_t *)method) == symbol;
}

// It can change at any time, since another thread may set or clear a getter's mark (marks.h).
ALWAYS_INLINE MethodKind method_kind(const Method *method) { return LOAD_RELAXED(method->kind); }

// Returns the slot that has the symbol, or else a free one, whose kind is METHOD_NONE. The step is
// odd, so it leads to every slot, and scattered, so it leaves a run of taken ones at once.
ALWAYS_INLINE const Method *class_find_method(const Class *class, Symbol symbol) {
  for (Symbol slot = symbol;; slot += (symbol * 0x9e3779b9U >> 12) | 1) {
    const Method *method = class_home_slot(class, slot);
    if (method->symbol == symbol || method->symbol == NO_SYMBOL) return method;
  }
}

// Returns a class with no name yet and room for that many methods, or NULL after raising an error.
Class *class_new(Thread *thread, ObjectKind instance_kind, uint32_t method_count);

// Returns the symbol's slot in a class that is not yet published, taking one if need be. Whichever
// symbol asks first gets a home slot that two would share.
Method *class_claim_slot(Class *class, Symbol symbol);

// Adds a method to such a class, or replaces one.
void class_set_method(Class *class, Symbol symbol, Method method);

// Copies the superclass's methods and takes over its fields.
void class_inherit(Class *class, Class *superclass);

// Returns the name of one of an instance's fields, which an ancestor may have declared.
const String *class_field_name(const Class *class, size_t index);

// Returns a zeroed payload of `size` bytes, or NULL after raising an error.
Foreign *foreign_new(Thread *thread, Class *class, size_t size);

#endif
