#include "runtime/ffi/prototype.h"

#include "base/hash.h"
#include "runtime/ffi/registers.h"
#include "vm/errors.h"

typedef void *Parse(const char *text, Arena *arena, Error *error);

typedef struct {
  const char *what;
  Parse *parse;
  Interner texts;
  ARRAY(void *) results;  // By the id of the text; NULL if it did not parse.
  Arena arena;
} Cache;

static Mutex cache_lock = MUTEX_INITIALIZER(LOCK_LEAF);

static ffi_type *describe_to_libffi(const CType *type, Arena *arena);

static ffi_type *describe_integer(const CType *type) {
  bool is_signed = type->kind == C_SIGNED;
  switch (type->size) {
    case 1: return is_signed ? &ffi_type_sint8 : &ffi_type_uint8;
    case 2: return is_signed ? &ffi_type_sint16 : &ffi_type_uint16;
    case 4: return is_signed ? &ffi_type_sint32 : &ffi_type_uint32;
    default: return is_signed ? &ffi_type_sint64 : &ffi_type_uint64;
  }
}

// libffi has no arrays, but one is laid out and passed just as a struct of its elements is.
static ffi_type *describe_aggregate(const CType *type, Arena *arena) {
  ffi_type *described = arena_allocate(arena, sizeof *described);
  ffi_type **members = arena_allocate(arena, (type->count + 1) * sizeof(ffi_type *));
  if (!described || !members) return NULL;
  for (size_t i = 0; i < type->count; i++) {
    if (type->kind == C_STRUCT) {
      members[i] = describe_to_libffi(type->fields[i].type, arena);
    } else {
      members[i] = i > 0 ? members[0] : describe_to_libffi(type->element, arena);
    }
    if (!members[i]) return NULL;
  }
  *described = (ffi_type){.type = FFI_TYPE_STRUCT, .elements = members};
  return described;
}

static ffi_type *describe_to_libffi(const CType *type, Arena *arena) {
  switch (type->kind) {
    case C_VOID: return &ffi_type_void;
    case C_BOOL:
    case C_SIGNED:
    case C_UNSIGNED: return describe_integer(type);
    case C_FLOAT: return type->size == sizeof(float) ? &ffi_type_float : &ffi_type_double;
    case C_STRUCT:
    case C_ARRAY: return describe_aggregate(type, arena);
    default: return &ffi_type_pointer;
  }
}

// `split` is a parameter to describe as an integer and a double, unless it is past the last.
static bool prepare_interface(ffi_cif *interface, const CSignature *signature, size_t split,
                              Arena *arena, Error *error) {
  ffi_type *result = describe_to_libffi(signature->result, arena);
  ffi_type **parameters = arena_allocate(arena, (signature->count + 1) * sizeof(ffi_type *));
  if (!result || !parameters) return error_out_of_memory(error);
  unsigned count = 0;
  for (size_t i = 0; i < signature->count; i++) {
    if (i == split) parameters[count++] = &ffi_type_uint64;
    parameters[count] =
        i == split ? &ffi_type_double : describe_to_libffi(signature->parameters[i], arena);
    if (!parameters[count++]) return error_out_of_memory(error);
  }
  unsigned fixed_count = (unsigned)signature->fixed_count + (split < signature->fixed_count);
  ffi_status status =
      signature->is_variadic
          ? ffi_prep_cif_var(interface, FFI_DEFAULT_ABI, fixed_count, count, result, parameters)
          : ffi_prep_cif(interface, FFI_DEFAULT_ABI, count, result, parameters);
  return status == FFI_OK || error_set(error, "libffi cannot make such a call");
}

static void lay_out_frame(Prototype *prototype) {
  const CSignature *signature = prototype->signature;
  prototype->is_direct = registers_assign(signature, prototype->offsets);
  prototype->frame_size = prototype->is_direct ? sizeof(Registers) : c_slot_size(signature->result);
  for (size_t i = 0; !prototype->is_direct && i < signature->count; i++) {
    prototype->offsets[i] = (uint16_t)prototype->frame_size;
    prototype->frame_size += c_slot_size(signature->parameters[i]);
  }
}

static bool prepare(Prototype *prototype, Arena *arena, Error *error) {
  const CSignature *signature = prototype->signature;
  lay_out_frame(prototype);
  size_t split = prototype->split_parameter = registers_find_faulty_struct(signature);
  return prepare_interface(&prototype->call_interface, signature, split, arena, error) &&
         prepare_interface(&prototype->interface, signature, signature->count, arena, error);
}

Prototype *prototype_parse(const char *text, Arena *arena, Error *error) {
  const CSignature *signature = c_signature_parse(text, arena, error);
  if (!signature) return NULL;
  Prototype *prototype = arena_allocate(arena, sizeof *prototype);
  if (!prototype) {
    error_out_of_memory(error);
    return NULL;
  }
  prototype->signature = signature;
  return prepare(prototype, arena, error) ? prototype : NULL;
}

static void *parse_prototype(const char *text, Arena *arena, Error *error) {
  return prototype_parse(text, arena, error);
}

static void *parse_type(const char *text, Arena *arena, Error *error) {
  return (void *)c_type_parse(text, arena, error);
}

// A trial, so that a bad text leaves nothing in the arena that is never freed.
static bool can_parse(const Cache *cache, const char *text, Error *error) {
  Arena scratch = {0};
  bool is_valid = cache->parse(text, &scratch, error) != NULL;
  arena_free(&scratch);
  return is_valid;
}

static void *find_or_parse(Cache *cache, const char *text, Error *error) {
  SCOPED_LOCK(&cache_lock);
  bool has_room = ARRAY_RESERVE(&cache->results, cache->results.count + 1);
  uint32_t id = has_room ? interner_add(&cache->texts, text, strlen(text)) : INTERNER_FAILED;
  if (id == INTERNER_FAILED) {
    error_out_of_memory(error);
    return NULL;
  }
  if (id == cache->results.count) cache->results.items[cache->results.count++] = NULL;
  void **result = &cache->results.items[id];
  if (!*result && can_parse(cache, text, error)) *result = cache->parse(text, &cache->arena, error);
  return *result;
}

static void *look_up(Thread *thread, Cache *cache, const char *text) {
  if (!text) return NULL;
  Error error;
  void *parsed = find_or_parse(cache, text, &error);
  if (parsed) return parsed;
  bool is_question = strchr(error.message, '?');
  raise_error(thread, "Bad %s '%s': %s%s", cache->what, text, error.message,
              is_question ? "" : ".");
  return NULL;
}

const char *c_text_of(Thread *thread, Value value, const char *what) {
  if (!expect_string(thread, value, what)) return NULL;
  const String *string = as_string(value);
  if (strlen(string->bytes) == string->length) return string->bytes;
  raise_error(thread, "%s cannot contain a NUL byte.", what);
  return NULL;
}

Prototype *prototype_from_text(Thread *thread, Value text) {
  static Cache cache = {.what = "signature", .parse = parse_prototype};
  return look_up(thread, &cache, c_text_of(thread, text, "Signature"));
}

const CType *c_type_from_text(Thread *thread, Value text) {
  static Cache cache = {.what = "type", .parse = parse_type};
  return look_up(thread, &cache, c_text_of(thread, text, "Type"));
}

const CField *c_field_from_text(Thread *thread, Value struct_text, Value name) {
  const CType *type = c_type_from_text(thread, struct_text);
  const char *text = type ? c_text_of(thread, name, "Field name") : NULL;
  if (!text) return NULL;
  const CField *field = c_type_find_field(type, text);
  if (!field) raise_error(thread, "The struct has no field '%s'.", text);
  return field;
}
