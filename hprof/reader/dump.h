// A heap dump, read and checked: ours or a JVM's.
//
// The file's bytes stay where they are, mapped if it is a plain file, and values are read from them
// when wanted. Beside them we keep a graph. Each class, instance and array is a node, numbered in
// the order of the file, and node 0 stands for the collector, with an edge to each root.
//
// Reading checks every length and layout, so nothing that takes a HprofDump need check again.
// Every table grows with records that were really read, never by a count that the file claims.

#ifndef NESTBOX_HPROF_READER_DUMP_H
#define NESTBOX_HPROF_READER_DUMP_H

#include "base/hash.h"
#include "hprof/format.h"
#include "hprof/reader/graph.h"

// Points into the dump, and has no NUL after it.
typedef struct {
  const char *bytes;
  int length;
} HprofName;

typedef struct {
  HprofName name;
  size_t offset;  // Of its entry in the class's record.
  HprofType type;
  bool is_weak;      // Makes no edge.
  bool is_captured;  // Is a closure's variable.
} HprofField;

// What a class's instances are, as far as we treat them specially.
typedef enum {
  HPROF_KIND_PLAIN,
  HPROF_KIND_ARRAY,
  HPROF_KIND_STRING,
  HPROF_KIND_NUMBER,
  HPROF_KIND_BOOL,
  HPROF_KIND_THREAD,
  HPROF_KIND_LIST,
  HPROF_KIND_MAP,
  HPROF_KIND_RANGE,
  HPROF_KIND_FN,
  HPROF_KIND_UPVALUE,
  HPROF_KIND_FIBER,
} HprofKind;

typedef struct {
  HprofName raw_name;  // "main/Node", "[B"
  char *name;          // "main.Node", "byte[]"; for a module, "main". See names.c.
  // What it is in any dump of the program: "shop/model.Node", and "model.Node" for comparing with
  // a dump that has no paths. Neither has a number, so several classes may share them.
  char *key, *loose_key;
  HprofKind kind;
  bool is_module;
  bool is_root;
  bool has_native_bytes;  // In its instances' first field.
  uint32_t node;          // GRAPH_NONE for the classes that we make up for primitive arrays.
  uint32_t super;         // Or GRAPH_NONE.
  uint32_t inherited;     // The nearest superclass that has fields, or GRAPH_NONE.
  uint32_t first_static, static_count;
  uint32_t first_field, field_count;
  uint64_t value_bytes;      // Of an instance's fields in the file, inherited ones too.
  uint64_t reference_count;  // Among those fields.
  uint64_t instance_size;    // In the heap.
} HprofClass;

typedef struct {
  HprofSubTag tag;
  size_t offset;
} HprofRoot;

// An edge's slot says where its holder keeps it. It is an index: of an element if the holder is an
// array, into `roots` if it is node 0, and otherwise into `fields`, unless it is one of these.
#define HPROF_SLOT_CLASS (UINT32_MAX - 4)
#define HPROF_SLOT_SUPER (UINT32_MAX - 3)
#define HPROF_SLOT_LOADER (UINT32_MAX - 2)
#define HPROF_SLOT_SIGNERS (UINT32_MAX - 1)
#define HPROF_SLOT_DOMAIN UINT32_MAX

// How objects lay in the heap that was dumped, in bytes.
typedef struct {
  uint32_t header, array_header, reference, alignment;
  bool is_guess;  // The dump does not say.
} HprofLayout;

typedef struct {
  const uint8_t *bytes;
  size_t length;
  bool is_mapped;
  Buffer storage;  // Holds the bytes if they were inflated, or came down a pipe.

  uint32_t id_size;
  uint64_t time_ms;
  bool is_wren;           // It has a module, so it follows the mapping in format.h.
  bool has_module_paths;  // It follows version 2 of that mapping, or a later one.
  HprofLayout layout;
  uint64_t dangling_count;  // References to objects that the file lacks.

  bool is_cut;
  Error cut;              // Where and why the reading stopped.
  size_t stand_in_count;  // The last so many roots are HPROF_ROOT_CUT_OFF.

  Graph graph;
  uint32_t *slots;        // For each edge.
  ARRAY(size_t) offsets;  // For each node, that of its sub-record.
  uint32_t *class_of;     // For each node, an index into `classes`. A class's node has its own.
  ARRAY(HprofClass) classes;
  ARRAY(HprofField) fields;
  ARRAY(HprofRoot) roots;

  // These lead to the offset of a record's body. Serials are stored plus one.
  WordMap names, frames, traces, class_serials;
  size_t sites, site_count;  // The offset of the first allocation site, and how many there are.
  WordMap threads;           // From serial plus one to an index into `roots`.
} HprofDump;

// Both take plain or gzipped data. They return STATUS_BAD_DATA, with the offset in the error, if it
// is cut or damaged, and STATUS_RUNTIME_ERROR if memory runs out. A file can also give
// STATUS_NO_INPUT or STATUS_IO_ERROR. A failure leaves nothing to free. `progress` may be NULL.
//
// A *partial* reading ends at the first record that is cut or damaged, and keeps what came before.
MUST_CHECK ExitStatus hprof_dump_open(HprofDump *dump, const char *path, bool is_partial,
                                      Progress *progress, Error *error);
// The bytes must outlive the dump.
MUST_CHECK ExitStatus hprof_dump_from_memory(HprofDump *dump, const void *bytes, size_t length,
                                             Progress *progress, Error *error);
MUST_CHECK ExitStatus hprof_dump_from_part(HprofDump *dump, const void *bytes, size_t length,
                                           Error *error);
void hprof_dump_free(HprofDump *dump);

// Reads a big-endian number of 1, 2, 4 or 8 bytes.
static inline uint64_t hprof_number_at(const HprofDump *dump, size_t offset, uint32_t size) {
  const uint8_t *at = dump->bytes + offset;
  if (size <= 2) return size == 1 ? at[0] : (uint64_t)at[0] << 8 | at[1];
  uint64_t high = (uint32_t)at[0] << 24 | (uint32_t)at[1] << 16 | (uint32_t)at[2] << 8 | at[3];
  if (size == 4) return high;
  return high << 32 | (uint32_t)at[4] << 24 | (uint32_t)at[5] << 16 | (uint32_t)at[6] << 8 | at[7];
}

static inline uint64_t hprof_id_at(const HprofDump *dump, size_t offset) {
  return hprof_number_at(dump, offset, dump->id_size);
}

static inline uint32_t hprof_u4_at(const HprofDump *dump, size_t offset) {
  return (uint32_t)hprof_number_at(dump, offset, 4);
}

static inline bool hprof_name_is(HprofName name, const char *text) {
  return (size_t)name.length == strlen(text) && memcmp(name.bytes, text, strlen(text)) == 0;
}

// Returns false if the dump has no name with this id.
bool hprof_find_name(const HprofDump *dump, uint64_t id, HprofName *name);

// The rest take the node of an object, which node 0 is not.

static inline HprofSubTag hprof_tag(const HprofDump *dump, uint32_t node) {
  return dump->bytes[dump->offsets.items[node]];
}

static inline uint64_t hprof_id(const HprofDump *dump, uint32_t node) {
  return hprof_id_at(dump, dump->offsets.items[node] + 1);
}

// The offset of what follows the tag, id and trace with which every object starts.
static inline size_t hprof_body(const HprofDump *dump, uint32_t node) {
  return dump->offsets.items[node] + 1 + dump->id_size + 4;
}

static inline bool hprof_is_primitive_array(HprofSubTag tag) {
  return tag == HPROF_PRIMITIVE_ARRAY || tag == HPROF_BARE_ARRAY;
}

// The offset of an instance's first field, or an array's first element.
static inline size_t hprof_values(const HprofDump *dump, uint32_t node) {
  bool is_primitive = hprof_is_primitive_array(hprof_tag(dump, node));
  return hprof_body(dump, node) + 4 + (is_primitive ? 1 : dump->id_size);
}

static inline uint32_t hprof_array_length(const HprofDump *dump, uint32_t node) {
  return hprof_u4_at(dump, hprof_body(dump, node));
}

static inline HprofType hprof_element_type(const HprofDump *dump, uint32_t node) {
  if (hprof_tag(dump, node) == HPROF_REFERENCE_ARRAY) return HPROF_REFERENCE;
  return dump->bytes[hprof_body(dump, node) + 4];
}

static inline const HprofClass *hprof_class(const HprofDump *dump, uint32_t node) {
  return &dump->classes.items[dump->class_of[node]];
}

static inline bool hprof_is_class(const HprofDump *dump, uint32_t node) {
  return hprof_class(dump, node)->node == node;
}

static inline HprofKind hprof_kind(const HprofDump *dump, uint32_t node) {
  return hprof_is_class(dump, node) ? HPROF_KIND_PLAIN : hprof_class(dump, node)->kind;
}

static inline uint64_t hprof_align(const HprofDump *dump, uint64_t size) {
  return (size + dump->layout.alignment - 1) & ~(uint64_t)(dump->layout.alignment - 1);
}

// The bytes that the object itself takes in the heap. A class takes none.
uint64_t hprof_size(const HprofDump *dump, uint32_t node);

// Returns the node that `holder` has in `slot`, or GRAPH_NONE.
uint32_t hprof_follow(const HprofDump *dump, uint32_t holder, uint32_t slot);

// A walk over an instance's fields, own ones first:
//
//   for (HprofFieldWalk walk = hprof_fields(dump, node); hprof_next_field(dump, &walk);)
typedef struct {
  uint32_t slot;  // The field's index,
  size_t offset;  // and the offset of its value.
  uint32_t next_class, left, size;
} HprofFieldWalk;

static inline HprofFieldWalk hprof_fields(const HprofDump *dump, uint32_t node) {
  bool is_instance = hprof_tag(dump, node) == HPROF_INSTANCE;
  return (HprofFieldWalk){.offset = hprof_values(dump, node),
                          .next_class = is_instance ? dump->class_of[node] : GRAPH_NONE};
}

static inline bool hprof_next_field(const HprofDump *dump, HprofFieldWalk *walk) {
  walk->offset += walk->size;
  walk->slot++;
  while (walk->left == 0) {
    if (walk->next_class == GRAPH_NONE) return false;
    const HprofClass *class = &dump->classes.items[walk->next_class];
    walk->slot = class->first_field;
    walk->left = class->field_count;
    walk->next_class = class->inherited;
  }
  walk->left--;
  walk->size = hprof_type_size(dump->fields.items[walk->slot].type, dump->id_size);
  return true;
}

#endif
