// C's types, and the parser for the text that describes them.
//
//   signature   type "(" [ "void" | declaration { "," declaration } ] ")"
//   declaration type [ name ] { "[" count "]" }
//   type        ( words | "{" declaration { "," declaration } "}" ) { "*" }
//
// Among the parameters, "..." marks where a variadic function's fixed ones end. Structs are laid
// out as C does it. Parsing is pure: the result lives in the caller's arena, and depends only on
// the text.

#ifndef NESTBOX_RUNTIME_FFI_C_TYPE_H
#define NESTBOX_RUNTIME_FFI_C_TYPE_H

#include "base/arena.h"
#include "base/error.h"

enum {
  C_MAX_PARAMETERS = 64,
  C_MAX_FIELDS = 256,
  C_MAX_NESTING = 16,
  C_MAX_TYPE_SIZE = 1 << 30,
  C_MAX_CALL_SIZE = 16 << 10,  // A call's arguments and result together, which take C stack.
};

typedef enum {
  C_VOID,
  C_BOOL,
  C_SIGNED,
  C_UNSIGNED,
  C_FLOAT,
  C_POINTER,
  C_CONST_POINTER,  // C will not write through it, so it may point at a Wren string's bytes.
  C_STRING,         // const char*
  C_STRUCT,
  C_ARRAY,
} CKind;

typedef struct CType CType;

typedef struct {
  const char *name;  // NULL if it has none. A struct names all its fields, or none.
  const CType *type;
  size_t offset;
} CField;

struct CType {
  CKind kind;
  size_t size;
  size_t alignment;
  size_t count;  // Of a struct's fields, or an array's elements.
  const CField *fields;
  const CType *element;
};

typedef struct {
  const CType *result;
  const CType **parameters;
  size_t count;
  size_t fixed_count;
  bool is_variadic;
} CSignature;

// Both return NULL with an error such as "unknown type 'doubel' at column 1; did you mean double?".
const CType *c_type_parse(const char *text, Arena *arena, Error *error);
const CSignature *c_signature_parse(const char *text, Arena *arena, Error *error);

// Returns NULL if the type is not a struct with a field of that name.
const CField *c_type_find_field(const CType *type, const char *name);

// A struct's field, or an array's element.
static inline CField c_type_member(const CType *type, size_t index) {
  if (type->kind == C_STRUCT) return type->fields[index];
  return (CField){NULL, type->element, index * type->element->size};
}

static inline size_t c_align(size_t offset, size_t alignment) {
  return (offset + alignment - 1) / alignment * alignment;
}

#endif
