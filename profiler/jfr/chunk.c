#include "profiler/jfr/chunk.h"

#include "base/clock.h"
#include "profiler/jfr/encoding.h"

enum { NULL_KEY = 0, HEADER_SIZE = 68 };
enum { MODIFIER_PUBLIC = 0x1, MODIFIER_NATIVE = 0x100 };

// Every frame has one of these, so they get keys of one byte.
enum { FRAME_INTERPRETED = 1, FRAME_NATIVE, FRAME_COMPILED, FRAME_UNKNOWN };

void jfr_chunk_free(JfrChunk *chunk) {
  stack_table_free(&chunk->stacks);
  buffer_free(&chunk->events);
  for (size_t i = 0; i < COUNT_OF(chunk->pools); i++) {
    buffer_free(&chunk->pools[i].entries);
    word_map_free(&chunk->pools[i].keys);
  }
  word_map_free(&chunk->stack_keys);
  word_map_free(&chunk->method_keys);
  buffer_free(&chunk->event);
  buffer_free(&chunk->entry);
  *chunk = (JfrChunk){0};
}

size_t jfr_chunk_size(const JfrChunk *chunk) {
  return chunk->events.length + chunk->pooled_bytes + stack_table_size(&chunk->stacks);
}

// Pools. An entry lists its fields in the order of its row in types.c.

static uint64_t pool_with_key(JfrChunk *chunk, JfrTypeId type, uint64_t key, const Buffer *entry) {
  JfrPool *pool = &chunk->pools[type];
  uint64_t *is_pooled = entry->failed ? NULL : word_map_insert(&pool->keys, key);
  if (!is_pooled) {
    chunk->events.failed = true;
  } else if (!*is_pooled) {
    *is_pooled = true;
    jfr_put_integer(&pool->entries, key);
    jfr_put_buffer(&pool->entries, entry);
    chunk->pooled_bytes += sizeof key + entry->length;
  }
  return key;
}

// 56 bits of hash fill eight bytes in the file. Among 100,000 entries of one pool, the odds that
// any two collide are one in ten million.
static uint64_t pool(JfrChunk *chunk, JfrTypeId type, const Buffer *entry) {
  uint64_t key = hash_bytes(buffer_text(entry), entry->length) >> 8;
  return pool_with_key(chunk, type, key == NULL_KEY ? 1 : key, entry);
}

// The entry is the chunk's only one, so take the keys that it needs before calling this.
static Buffer *begin_entry(JfrChunk *chunk) {
  buffer_truncate(&chunk->entry, 0);
  return &chunk->entry;
}

static uint64_t name_key(JfrChunk *chunk, JfrTypeId type, const char *name) {
  if (!name) return NULL_KEY;
  Buffer *entry = begin_entry(chunk);
  jfr_put_string(entry, name);
  return pool(chunk, type, entry);
}

static uint64_t thread_key(JfrChunk *chunk, const JfrThread *thread) {
  if (!thread) return NULL_KEY;
  Buffer *entry = begin_entry(chunk);
  jfr_put_string(entry, thread->name);
  jfr_put_integer(entry, (uint64_t)thread->os_id);
  jfr_put_string(entry, thread->name);
  jfr_put_integer(entry, thread->id);
  jfr_put_integer(entry, NULL_KEY);  // Group.
  return pool(chunk, JFR_THREAD, entry);
}

static uint64_t class_key(JfrChunk *chunk, const char *name) {
  if (!name) return NULL_KEY;
  // Readers take a leading bracket for the mark of a Java array class.
  SCOPED_BUFFER(safe_name);
  if (name[0] == '[') {
    buffer_printf(&safe_name, "_%s", name);
    chunk->events.failed |= safe_name.failed;
    name = buffer_text(&safe_name);
  }
  uint64_t symbol = name_key(chunk, JFR_SYMBOL, name);
  Buffer *entry = begin_entry(chunk);
  jfr_put_integer(entry, NULL_KEY);  // Loader.
  jfr_put_integer(entry, symbol);
  jfr_put_integer(entry, NULL_KEY);  // Package.
  jfr_put_integer(entry, MODIFIER_PUBLIC);
  buffer_append_byte(entry, false);  // Hidden.
  return pool(chunk, JFR_CLASS, entry);
}

// Readers insist on a JVM descriptor, and print it after the name as a parameter list. So we move
// a signature's last list into one whose parameters are of a class named `_`: "insert" and
// "(L_;L_;)V" are printed as insert(_, _).
static void split_signature(const char *signature, Buffer *name, Buffer *descriptor) {
  const char *list = strrchr(signature, '(');
  if (!list || list == signature || strcmp(list + 1 + strspn(list + 1, "_,"), ")") != 0) {
    list = signature + strlen(signature);
  }
  buffer_append(name, signature, (size_t)(list - signature));
  buffer_append_byte(descriptor, '(');
  for (; *list; list++) {
    if (*list == '_') buffer_append_text(descriptor, "L_;");
  }
  buffer_append_text(descriptor, ")V");
}

// Every method needs a class.
static const char *owner_of(const MethodInfo *method) {
  if (method->class_name[0]) return method->class_name;
  if (!method->module[0]) return "nestbox";
  const char *slash = strrchr(method->module, '/');
  return slash && slash[1] ? slash + 1 : method->module;
}

static uint64_t encode_method(JfrChunk *chunk, MethodId id) {
  MethodInfo method = stack_table_method(&chunk->stacks, id);
  SCOPED_BUFFER(name);
  SCOPED_BUFFER(descriptor);
  bool is_member = method.class_name[0] && method.signature[0];
  split_signature(is_member ? method.signature : method.name, &name, &descriptor);
  // Readers would print `count` as `count()`.
  if (method.is_getter_beside_method) buffer_append_text(&name, ".getter");
  chunk->events.failed |= name.failed || descriptor.failed;

  uint64_t owner = class_key(chunk, owner_of(&method));
  uint64_t name_symbol = name_key(chunk, JFR_SYMBOL, buffer_text(&name));
  uint64_t descriptor_symbol = name_key(chunk, JFR_SYMBOL, buffer_text(&descriptor));
  Buffer *entry = begin_entry(chunk);
  jfr_put_integer(entry, owner);
  jfr_put_integer(entry, name_symbol);
  jfr_put_integer(entry, descriptor_symbol);
  jfr_put_integer(entry,
                  MODIFIER_PUBLIC | (method.kind == METHOD_KIND_SCRIPT ? 0 : MODIFIER_NATIVE));
  buffer_append_byte(entry, false);  // Hidden.
  return pool(chunk, JFR_METHOD, entry);
}

static uint64_t method_key(JfrChunk *chunk, MethodId id) {
  uint64_t *key = word_map_insert(&chunk->method_keys, (uint64_t)id + 1);
  if (!key) return encode_method(chunk, id);
  if (*key == NULL_KEY) *key = encode_method(chunk, id);
  return *key;
}

// `script_type` is for the next script frame.
static uint64_t frame_type_key(JfrChunk *chunk, MethodId id, int *script_type) {
  static const char *const NAMES[] = {[FRAME_INTERPRETED] = "Interpreted",
                                      [FRAME_NATIVE] = "Native",
                                      [FRAME_COMPILED] = "JIT compiled",
                                      [FRAME_UNKNOWN] = "Unknown"};
  bool is_script = stack_table_method(&chunk->stacks, id).kind == METHOD_KIND_SCRIPT;
  int type = is_script ? *script_type : FRAME_NATIVE;
  if (type == FRAME_COMPILED) *script_type = FRAME_UNKNOWN;
  Buffer *entry = begin_entry(chunk);
  jfr_put_string(entry, NAMES[type]);
  return pool_with_key(chunk, JFR_FRAME_TYPE, (uint64_t)type, entry);
}

static uint64_t encode_stack(JfrChunk *chunk, StackId id) {
  int script_type = id & JFR_STACK_IS_COMPILED ? FRAME_COMPILED : FRAME_INTERPRETED;
  Stack stack;
  stack_table_get(&chunk->stacks, id & ~JFR_STACK_IS_COMPILED, &stack);
  // JFR's flag tells of callers lost at the root. A gap in the middle needs our frame as well.
  bool is_cut = false;
  for (uint32_t i = 0; i < stack.depth; i++) is_cut |= stack.frames[i].method == METHOD_TRUNCATED;
  uint32_t depth = stack.depth - (stack.frames[stack.depth - 1].method == METHOD_TRUNCATED);

  SCOPED_BUFFER(entry);
  buffer_append_byte(&entry, is_cut);
  jfr_put_integer(&entry, depth);
  for (uint32_t i = 0; i < depth; i++) {
    StackFrame frame = stack.frames[i];
    jfr_put_integer(&entry, method_key(chunk, frame.method));
    jfr_put_integer(&entry, frame.line != 0 ? frame.line : UINT32_MAX);  // As an int, -1: no line.
    jfr_put_integer(&entry, 0);                                          // Bytecode index.
    jfr_put_integer(&entry, frame_type_key(chunk, frame.method, &script_type));
  }
  return pool(chunk, JFR_STACK_TRACE, &entry);
}

static uint64_t stack_key(JfrChunk *chunk, StackId id) {
  if (id == STACK_NONE) return NULL_KEY;
  uint64_t *key = word_map_insert(&chunk->stack_keys, id);
  if (!key) return encode_stack(chunk, id);
  if (*key == NULL_KEY) *key = encode_stack(chunk, id);
  return *key;
}

// Events.

static void put_value(JfrChunk *chunk, JfrTypeId type, JfrValue value) {
  Buffer *out = &chunk->event;
  switch (type) {
    case JFR_BOOLEAN: buffer_append_byte(out, value.integer != 0); break;
    case JFR_INT: jfr_put_integer(out, (uint32_t)value.integer); break;
    case JFR_LONG: jfr_put_integer(out, (uint64_t)value.integer); break;
    case JFR_STRING: jfr_put_string(out, value.text); break;
    case JFR_THREAD: jfr_put_integer(out, thread_key(chunk, value.thread)); break;
    case JFR_CLASS: jfr_put_integer(out, class_key(chunk, value.text)); break;
    case JFR_METHOD: jfr_put_integer(out, method_key(chunk, value.method)); break;
    case JFR_STACK_TRACE: jfr_put_integer(out, stack_key(chunk, value.stack)); break;
    case JFR_REFERENCE:
    case JFR_GC_ROOT: jfr_put_integer(out, NULL_KEY); break;
    case JFR_FLOAT: {
      uint32_t bits;
      memcpy(&bits, &value.real, sizeof bits);
      jfr_put_big_endian(out, bits, sizeof bits);
      break;
    }
    default:
      CHECK(jfr_type(type)->form == JFR_FORM_NAME, "an event has a field of an unexpected type");
      jfr_put_integer(out, name_key(chunk, type, value.text));
  }
}

// Returns the first value that is left.
static const JfrValue *put_fields(JfrChunk *chunk, JfrTypeId type, const JfrValue *next,
                                  const JfrValue *end) {
  for (const JfrField *field = jfr_type(type)->fields; field->name; field++) {
    const JfrType *field_type = jfr_type(field->type);
    if (field_type->form == JFR_FORM_INLINE && field_type->fields[0].name) {
      next = put_fields(chunk, field->type, next, end);
    } else {
      CHECK(next < end, "an event has fewer values than fields");
      put_value(chunk, field->type, *next++);
    }
  }
  return next;
}

void jfr_chunk_add(JfrChunk *chunk, JfrTypeId type, const JfrValue *values, size_t count) {
  buffer_truncate(&chunk->event, 0);
  jfr_put_integer(&chunk->event, type);
  const JfrValue *rest = put_fields(chunk, type, values, values + count);
  CHECK(rest == values + count, "an event has more values than fields");
  jfr_put_record(&chunk->events, &chunk->event);
}

// The finished chunk.

static void put_checkpoint(const JfrChunk *chunk, int64_t now_ns, Buffer *out) {
  enum { FLUSH_CHECKPOINT = 1 };
  SCOPED_BUFFER(body);
  jfr_put_integer(&body, JFR_CHECKPOINT);
  jfr_put_integer(&body, (uint64_t)now_ns);
  jfr_put_integer(&body, 0);  // Duration.
  jfr_put_integer(&body, 0);  // The distance to an earlier checkpoint; this is the only one.
  buffer_append_byte(&body, FLUSH_CHECKPOINT);

  // Readers reject a pool with no entries.
  size_t pool_count = 0;
  for (size_t i = 0; i < COUNT_OF(chunk->pools); i++) pool_count += chunk->pools[i].keys.count > 0;
  jfr_put_integer(&body, pool_count);
  for (size_t type = 0; type < COUNT_OF(chunk->pools); type++) {
    if (chunk->pools[type].keys.count == 0) continue;
    jfr_put_integer(&body, type);
    jfr_put_integer(&body, chunk->pools[type].keys.count);
    jfr_put_buffer(&body, &chunk->pools[type].entries);
  }
  jfr_put_record(out, &body);
}

void jfr_chunk_encode(const JfrChunk *chunk, int64_t start_ns, int64_t end_ns,
                      int64_t start_epoch_ns, Buffer *out) {
  enum { MAJOR_VERSION = 2, MINOR_VERSION = 1, FINISHED_WITH_VARINTS = 1 };
  SCOPED_BUFFER(metadata);
  jfr_put_metadata(&metadata, start_ns);
  SCOPED_BUFFER(checkpoint);
  put_checkpoint(chunk, end_ns, &checkpoint);
  size_t checkpoint_offset = HEADER_SIZE + metadata.length + chunk->events.length;
  size_t size = checkpoint_offset + checkpoint.length;

  buffer_append(out, "FLR", 4);
  jfr_put_big_endian(out, MAJOR_VERSION, 2);
  jfr_put_big_endian(out, MINOR_VERSION, 2);
  jfr_put_big_endian(out, size, 8);
  jfr_put_big_endian(out, checkpoint_offset, 8);
  jfr_put_big_endian(out, HEADER_SIZE, 8);  // Where the metadata is.
  jfr_put_big_endian(out, (uint64_t)start_epoch_ns, 8);
  jfr_put_big_endian(out, (uint64_t)(end_ns - start_ns), 8);
  jfr_put_big_endian(out, (uint64_t)start_ns, 8);  // In ticks, the unit of events' times.
  jfr_put_big_endian(out, NS_PER_SECOND, 8);       // Ticks in a second.
  jfr_put_big_endian(out, FINISHED_WITH_VARINTS, 4);

  jfr_put_buffer(out, &metadata);
  jfr_put_buffer(out, &chunk->events);
  jfr_put_buffer(out, &checkpoint);
}
