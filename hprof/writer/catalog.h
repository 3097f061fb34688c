// The catalog: the classes and names that a dump will have, which go in front of its objects.
//
// It is filled during the walk. Beside the script's classes it has one for each module, whose
// statics are the variables; one for each function with closures, whose fields are the captures;
// and the fixed ones, which stand for the built-in kinds or which JVM tools cannot do without.
//
// Whatever is on the heap has its address for an id, so a reference is written with no lookup. The
// core classes lend theirs to the fixed ones: the value `String` is the class java/lang/String.

#ifndef NESTBOX_HPROF_WRITER_CATALOG_H
#define NESTBOX_HPROF_WRITER_CATALOG_H

#include "base/arena.h"
#include "base/hash.h"
#include "hprof/format.h"
#include "vm/vm.h"

// No address is this high.
#define FIRST_MADE_UP_ID (UINT64_C(1) << 48)

typedef enum {
  FIXED_OBJECT,
  FIXED_CLASS,
  FIXED_LOADER,
  FIXED_STRING,
  FIXED_STRING_UTF16,
  FIXED_DOUBLE,
  FIXED_BOOLEAN,
  FIXED_THREAD,
  FIXED_REFERENCE,
  FIXED_WEAK_REFERENCE,
  FIXED_SOFT_REFERENCE,
  FIXED_FINAL_REFERENCE,
  FIXED_PHANTOM_REFERENCE,
  FIXED_OBJECT_ARRAY,
  FIXED_BYTE_ARRAY,
  FIXED_DOUBLE_ARRAY,
  FIXED_LIST,
  FIXED_MAP,
  FIXED_RANGE,
  FIXED_FN,
  FIXED_UPVALUE,
  FIXED_FIBER,
  FIXED_COUNT
} FixedClass;

typedef struct {
  uint64_t name;
  // For a field that holds values, this is 0 until one is seen, and HPROF_DOUBLE for as long as all
  // have been numbers.
  HprofType type;
} CatalogField;

typedef struct {
  uint64_t name;
  HprofType type;
  uint64_t bits;
} CatalogStatic;

typedef struct CatalogClass {
  uint64_t id;
  uint64_t name;
  uint64_t module_path;  // A name, or 0 for a fixed class.
  uint32_t serial;
  struct CatalogClass *super;
  uint32_t instance_size;

  CatalogField *fields;  // Its own.
  uint32_t field_count;
  uint32_t first_slot;  // Where in an instance's values its own fields start.

  size_t first_static;
  uint32_t static_count;

  uint64_t function_name_id;  // For a closure's class, the string that its instances share, or 0.
} CatalogClass;

typedef struct {
  const Vm *vm;
  Arena arena;
  Interner names;       // A name's id is its number plus one.
  WordMap class_names;  // From a name's id to how many classes have asked for it.
  WordMap by_source;    // From the Class, Module or Function to its CatalogClass.
  struct {
    const void *source;
    CatalogClass *class;
  } recent[64];
  ARRAY(CatalogClass *) classes;  // In order of their serials, the fixed ones first.
  ARRAY(CatalogStatic) statics;
  uint64_t fixed_ids[FIXED_COUNT];
  uint64_t next_id;
  const char *main_path;  // Of the program's first file, or NULL.
  bool has_native_bytes;  // Some have been declared, so foreign classes get a field for them.
  Buffer text;            // Scratch.
  bool failed;            // Memory ran out.
} Catalog;

// Takes a zeroed catalog.
void catalog_init(Catalog *catalog, const Vm *vm);
void catalog_free(Catalog *catalog);

// An ObjectVisitor, for every object of the dump. Its context is the catalog.
void catalog_note_object(void *context, Object *object);

// Returns the id of a name.
uint64_t catalog_name(Catalog *catalog, const char *text);

// The module's name as class names have it.
const char *catalog_module_name(const Vm *vm, const Module *module);

CatalogClass *catalog_find_slowly(Catalog *catalog, const void *source);

// Returns the class for a Class, a Module or a closure's Function, or NULL if it has not been seen.
ALWAYS_INLINE CatalogClass *catalog_find(Catalog *catalog, const void *source) {
  size_t place = (uintptr_t)source / GC_GRANULE % (COUNT_OF(catalog->recent) - 1);
  if (LIKELY(catalog->recent[place].source == source)) return catalog->recent[place].class;
  CatalogClass *class = catalog_find_slowly(catalog, source);
  catalog->recent[place].source = class ? source : NULL;
  return catalog->recent[place].class = class;
}

// Returns an id for something that is not an object on the heap, such as a box or an array. Eclipse
// MAT takes ids for addresses, and guesses the size of a reference from the gaps between them, so
// `size` is what it would take the thing's size to be.
ALWAYS_INLINE uint64_t catalog_new_id(Catalog *catalog, uint64_t size) {
  uint64_t id = catalog->next_id;
  catalog->next_id += (size + 7) / 8 * 8;
  return id;
}

// An instance's values are its class's own, and then those that it inherits. Returns the next class
// up, or NULL if none from there on declares any.
ALWAYS_INLINE const CatalogClass *catalog_next_declarer(const CatalogClass *class) {
  return class->first_slot > 0 ? class->super : NULL;
}

#endif
