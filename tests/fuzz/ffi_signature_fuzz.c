// Any text must be either refused with a column, or give types that are laid out soundly. libffi
// must then accept the signature, and agree with us on every size and alignment.

#include <string.h>

#include "base/buffer.h"
#include "runtime/ffi/prototype.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static void check_layout(const CType *type) {
  CHECK(type->size > 0 && type->size <= C_MAX_TYPE_SIZE && type->size % type->alignment == 0,
        "a type has a bad size");
  if (type->kind == C_ARRAY) {
    CHECK(type->size == type->count * type->element->size, "an array has a bad size");
    check_layout(type->element);
  }
  size_t end = 0;
  for (size_t i = 0; type->kind == C_STRUCT && i < type->count; i++) {
    const CField *field = &type->fields[i];
    check_layout(field->type);
    CHECK(field->offset >= end && field->offset % field->type->alignment == 0,
          "a field is misplaced");
    end = field->offset + field->type->size;
  }
  CHECK(end <= type->size, "a field lies outside its struct");
}

static void compare(const CType *ours, const ffi_type *theirs) {
  if (ours->kind == C_VOID) return;
  check_layout(ours);
  CHECK(ours->size == theirs->size && ours->alignment == theirs->alignment, "libffi disagrees");
}

static void check_refusal(const Error *error) {
  CHECK(strstr(error->message, " at column "), error->message);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  SCOPED_BUFFER(text);
  buffer_append(&text, bytes, length);
  Arena arena = {0};
  Error error;

  const CType *type = c_type_parse(buffer_text(&text), &arena, &error);
  if (type) check_layout(type);
  if (!type) check_refusal(&error);

  const Prototype *prototype = prototype_parse(buffer_text(&text), &arena, &error);
  if (prototype) {
    compare(prototype->signature->result, prototype->interface.rtype);
    for (size_t i = 0; i < prototype->signature->count; i++) {
      compare(prototype->signature->parameters[i], prototype->interface.arg_types[i]);
    }
  } else {
    check_refusal(&error);
  }
  arena_free(&arena);
  return 0;
}
