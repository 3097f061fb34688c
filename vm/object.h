// The layout of every object on the heap.
//
// An object's header is one word, its class, and the class says what kind of object it is. There
// are no mark bits, since the collector keeps its own, and no lock.
//
// Threads share objects without locking. That is safe because every slot is a single word, nothing
// moves, and storage that grows carries its own bounds: a thread that holds a stale store may lose
// an update, but stays inside memory that is still valid.
//
// A store that may erase a reference goes through HEAP_STORE (gc/barrier.h).

#ifndef NESTBOX_VM_OBJECT_H
#define NESTBOX_VM_OBJECT_H

#include "gc/barrier.h"
#include "vm/value.h"

typedef struct Class Class;
typedef struct Function Function;
typedef struct Module Module;
typedef struct Thread Thread;
typedef struct Vm Vm;

// A method signature's number, by which a class's method table is searched.
typedef uint32_t Symbol;

typedef enum {
  KIND_INSTANCE,
  KIND_FOREIGN,
  KIND_CLASS,
  KIND_STRING,
  KIND_LIST,
  KIND_MAP,
  KIND_RANGE,
  KIND_CLOSURE,
  KIND_FIBER,
  KIND_IMMEDIATE,  // Num, Bool and Null have no objects.
  // Scripts never get hold of the rest.
  KIND_CELL,
  KIND_VARIABLE,
  KIND_FUNCTION,
  KIND_MODULE,
  KIND_CLASS_TEMPLATE,
} ObjectKind;

typedef struct {
  Class *class;
} Object;

// Inherited fields come first.
typedef struct {
  Object header;
  Value fields[];
} Instance;

// Pointer-free, so a payload cannot hold on to values.
typedef struct {
  Object header;
  size_t size;
  _Alignas(16) char payload[];
} Foreign;

// Pointer-free, and immutable but for what `cache` remembers.
typedef struct {
  Object header;
  uint32_t length;
  uint32_t cache;  // See string.h.
  char bytes[];    // Followed by a NUL.
} String;

// The count lives with the capacity, so that no race can pair one store with another's count.
typedef struct {
  uint32_t count;
  uint32_t capacity;
  Value values[];
} ListStore;

typedef struct {
  Object header;
  ListStore *store;
} List;

typedef struct {
  Value key;  // VALUE_ABSENT once removed.
  Value value;
} MapEntry;

// Entries in insertion order, and a hash index into them. See map.c.
typedef struct {
  uint32_t capacity;
  uint32_t used;        // Entries taken, removed ones included.
  uint32_t count;       // Entries not removed.
  uint32_t first_live;  // All entries before this one are removed.
  uint32_t *index;      // 2 * capacity slots.
  bool is_trimmed;      // Its entries keep the positions that they had in a larger store.
  MapEntry entries[];
} MapStore;

typedef struct {
  Object header;
  MapStore *store;
} Map;

typedef struct {
  Object header;
  double from;
  double to;
  bool is_inclusive;
} Range;

// The home of a local that is both captured and reassigned.
typedef struct {
  Object header;
  Value value;
} Cell;

// A module variable or a static field. Bytecode holds its address.
typedef struct {
  Object header;
  Value value;
  String *name;
  int32_t static_index;  // Its place among a class's static fields; -1 for a module variable.
  uint8_t history;       // See variable.h.
} Variable;

// A Fn: code, and a copy of each variable that it captured, or of that variable's Cell.
typedef struct {
  Object header;
  Function *function;
  Value captures[];
} Closure;

typedef enum { FIBER_NEW, FIBER_STARTED, FIBER_DONE, FIBER_FAILED } FiberState;

// See fiber.h, and frames.h for the stack's layout.
typedef struct Fiber {
  Object header;
  Value *stack;
  // The innermost frame. The interpreter keeps these in machine registers, and stores them
  // whenever it leaves its own code.
  Value *registers;
  const uint8_t *pc;
  struct Fiber *caller;
  Thread *owner;  // The thread that is running it or its callee, if any.
  Value error;
  uint64_t id;  // 0 until fiber_id is first asked.
  uint32_t stack_size;
  uint32_t native_slots;  // How many registers are in use, if the innermost frame is native.
  int32_t depth;          // What its own frames count against the depth limit, while not running.
  int32_t depth_budget;   // What its callers' frames have left of that limit.
  uint32_t marked_in;     // See world.h.
  uint8_t state;
  bool is_root;                  // A run began on it.
  bool is_tried;                 // Its caller takes its errors.
  bool is_between_instructions;  // Otherwise `pc` is past the start of the one in progress.
  bool is_exposed;               // A script has seen this root fiber, so it cannot be reused.
  bool has_imported;             // So a module's body may be running in it.
} Fiber;

ALWAYS_INLINE Object *as_object(Value value) { return (Object *)(uintptr_t)value; }
ALWAYS_INLINE Instance *as_instance(Value value) { return (Instance *)(uintptr_t)value; }
ALWAYS_INLINE Foreign *as_foreign(Value value) { return (Foreign *)(uintptr_t)value; }
ALWAYS_INLINE Class *as_class(Value value) { return (Class *)(uintptr_t)value; }
ALWAYS_INLINE String *as_string(Value value) { return (String *)(uintptr_t)value; }
ALWAYS_INLINE List *as_list(Value value) { return (List *)(uintptr_t)value; }
ALWAYS_INLINE Map *as_map(Value value) { return (Map *)(uintptr_t)value; }
ALWAYS_INLINE Range *as_range(Value value) { return (Range *)(uintptr_t)value; }
ALWAYS_INLINE Cell *as_cell(Value value) { return (Cell *)(uintptr_t)value; }
ALWAYS_INLINE Variable *as_variable(Value value) { return (Variable *)(uintptr_t)value; }
ALWAYS_INLINE Closure *as_closure(Value value) { return (Closure *)(uintptr_t)value; }
ALWAYS_INLINE Fiber *as_fiber(Value value) { return (Fiber *)(uintptr_t)value; }
ALWAYS_INLINE Function *as_function(Value value) { return (Function *)(uintptr_t)value; }
ALWAYS_INLINE Module *as_module(Value value) { return (Module *)(uintptr_t)value; }

// x86 shows one thread's stores to the others in the order in which they were made, and keeps loads
// in order too. ARM does neither, unless told. Scripts may race, so all code that touches the heap,
// compiled code included, keeps three rules. On x86 they cost no instruction.
//
// 1. Whoever makes an object fills it in and then calls publish(), before the address is stored
//    anywhere. So however another thread comes by it, it is whole. The reader needs no fence, since
//    no processor loads through an address before it has loaded the address.
// 2. A value goes into a shared field, variable, list or map by a release store, which HEAP_STORE
//    is, or after a publish(). That carries along what was done to it since it was made, such as a
//    constructor's assignments, or a host's to a foreign object.
// 3. A word that says that other words are ready, such as a count or a map's key, is stored after
//    them with STORE_RELEASE, and read before them with LOAD_ACQUIRE. Here the reader does need it:
//    it only branches on that word, and a processor runs ahead of branches.
ALWAYS_INLINE void publish(void) {
#ifdef __SANITIZE_THREAD__
  __atomic_signal_fence(__ATOMIC_RELEASE);  // GCC's TSan refuses thread fences.
#else
  __atomic_thread_fence(__ATOMIC_RELEASE);
#endif
}

#endif
