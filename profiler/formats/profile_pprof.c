// pprof's profile.proto, in the protocol buffer encoding.
//
// That encoding is small enough to need no library. A message is its fields in any order. A field
// is a tag, `number << 3 | wire type`, and then either a varint or a length and that many bytes,
// which may be another message. So we can write each thing as we first meet it, and the strings,
// to which all else refers by index, last.
//
//   Sample --> Location (a method and a line) --> Function --> strings

#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "profiler/formats/pprof_fields.h"
#include "profiler/formats/profile_output.h"

enum { THE_MAPPING = 1 };

typedef struct {
  const char *name;
  const char *unit;
} ValueType;

// The names are those of Go's own profiles, so that options such as -alloc_objects work.
static const struct {
  ValueType count, weight, period;
} VALUE_TYPES[] = {
    [PROFILE_CPU] = {{"samples", "count"}, {"cpu", "nanoseconds"}, {"cpu", "nanoseconds"}},
    [PROFILE_WALL] = {{"samples", "count"}, {"wall", "nanoseconds"}, {"wall", "nanoseconds"}},
    [PROFILE_ALLOCATION] = {{"alloc_objects", "count"},
                            {"alloc_space", "bytes"},
                            {"space", "bytes"}},
};

typedef struct {
  const Profile *profile;
  Buffer *out;
  Interner strings;
  WordMap locations;  // From a method and a line to an id.
  Interner labels;
  WordMap label_ids;    // From a thread and a class to an id in `labels`, plus one.
  Buffer sample, list;  // Room to encode in.
} Writer;

static void put_varint(Buffer *out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) buffer_append_byte(out, (uint8_t)(value | 0x80));
  buffer_append_byte(out, (uint8_t)value);
}

static void put_integer(Buffer *out, unsigned field, uint64_t value) {
  put_varint(out, field << 3 | WIRE_VARINT);
  put_varint(out, value);
}

static void put_bytes(Buffer *out, unsigned field, const char *bytes, size_t length) {
  put_varint(out, field << 3 | WIRE_BYTES);
  put_varint(out, length);
  buffer_append(out, bytes, length);
}

static void put_message(Buffer *out, unsigned field, const Buffer *message) {
  put_bytes(out, field, buffer_text(message), message->length);
  out->failed |= message->failed;
}

// pprof prints strings as they are, and the encoding demands UTF-8, so they are made printable.
static uint32_t string_index(Writer *writer, const char *text) {
  SCOPED_BUFFER(printable);
  text_append_printable_text(&printable, text);
  uint32_t index = interner_add(&writer->strings, buffer_text(&printable), printable.length);
  writer->out->failed |= printable.failed || index == INTERNER_FAILED;
  return index;
}

static void put_value_type(Writer *writer, unsigned field, ValueType type) {
  SCOPED_BUFFER(message);
  put_integer(&message, VALUE_TYPE_NAME, string_index(writer, type.name));
  put_integer(&message, VALUE_TYPE_UNIT, string_index(writer, type.unit));
  put_message(writer->out, field, &message);
}

// Claims that the names are all here, or pprof would look for a binary to take them from.
static void put_mapping(Writer *writer) {
  SCOPED_BUFFER(message);
  put_integer(&message, MAPPING_ID, THE_MAPPING);
  put_integer(&message, MAPPING_FILE, string_index(writer, "nestbox"));
  put_integer(&message, MAPPING_HAS_FUNCTIONS, true);
  put_integer(&message, MAPPING_HAS_FILES, true);
  put_integer(&message, MAPPING_HAS_LINES, true);
  put_message(writer->out, ROOT_MAPPING, &message);
}

static void put_header(Writer *writer) {
  const Profile *profile = writer->profile;
  put_value_type(writer, ROOT_SAMPLE_TYPE, VALUE_TYPES[profile->kind].count);
  put_value_type(writer, ROOT_SAMPLE_TYPE, VALUE_TYPES[profile->kind].weight);
  if (profile->knows_live) {
    put_value_type(writer, ROOT_SAMPLE_TYPE, (ValueType){"inuse_objects", "count"});
    put_value_type(writer, ROOT_SAMPLE_TYPE, (ValueType){"inuse_space", "bytes"});
    put_integer(writer->out, ROOT_DEFAULT_SAMPLE_TYPE,
                string_index(writer, VALUE_TYPES[profile->kind].weight.name));
  }
  put_value_type(writer, ROOT_PERIOD_TYPE, VALUE_TYPES[profile->kind].period);
  put_integer(writer->out, ROOT_PERIOD, (uint64_t)profile->period);
  put_integer(writer->out, ROOT_TIME, (uint64_t)profile->start_epoch_ns);
  put_integer(writer->out, ROOT_DURATION, (uint64_t)profile->duration_ns);
  put_mapping(writer);

  SCOPED_BUFFER(comment);
  buffer_printf(&comment, "samples=%" PRIu64 " misses=%" PRIu64 " rounds=%" PRIu64,
                profile->samples, profile->misses, profile->rounds);
  put_integer(writer->out, ROOT_COMMENT, string_index(writer, buffer_text(&comment)));
  writer->out->failed |= comment.failed;
}

// Ids in the file start at 1.
static uint64_t function_id(MethodId method) { return (uint64_t)method + 1; }

// `pprof -list` opens this. Of a host's module we know only the name, so we guess at its file.
static uint32_t file_index(Writer *writer, const MethodInfo *method) {
  const char *path = method_path(method);
  bool is_bare = method->kind == METHOD_KIND_SCRIPT && !method->file[0] &&
                 !method->has_whole_source && path[0] != '(' && !text_ends_with(path, ".wren");
  SCOPED_BUFFER(file);
  buffer_printf(&file, "%s%s", path, is_bare ? ".wren" : "");
  writer->out->failed |= file.failed;
  return string_index(writer, buffer_text(&file));
}

// The field for a system name stays unset. Given one, pprof takes the name for C++, and strips
// the parameter list.
static void put_function(Writer *writer, MethodId id) {
  MethodInfo method = stack_table_method(&writer->profile->stacks, id);
  SCOPED_BUFFER(message);
  put_integer(&message, FUNCTION_ID, function_id(id));
  put_integer(&message, FUNCTION_NAME, string_index(writer, method.name));
  put_integer(&message, FUNCTION_FILE, file_index(writer, &method));
  put_integer(&message, FUNCTION_START_LINE, method.start_line);
  put_integer(&message, FUNCTION_CODE_KIND, method.kind + 1U);
  put_bytes(&message, method.has_whole_source ? FUNCTION_WHOLE_SOURCE : FUNCTION_OWN_SOURCE,
            method.source, strlen(method.source));
  put_message(writer->out, ROOT_FUNCTION, &message);
}

// Writes the frame's location if it is new.
static uint64_t location_id(Writer *writer, StackFrame frame) {
  uint64_t *known = word_map_insert(&writer->locations, word_map_pair(frame.method, frame.line));
  writer->out->failed |= !known;
  if (!known || *known) return known ? *known : 0;
  uint64_t id = *known = writer->locations.count;

  SCOPED_BUFFER(line);
  put_integer(&line, LINE_FUNCTION, function_id(frame.method));
  put_integer(&line, LINE_NUMBER, frame.line);
  SCOPED_BUFFER(message);
  put_integer(&message, LOCATION_ID, id);
  put_integer(&message, LOCATION_MAPPING, THE_MAPPING);
  put_message(&message, LOCATION_LINE, &line);
  put_message(writer->out, ROOT_LOCATION, &message);
  return id;
}

static void put_label(Writer *writer, Buffer *sample, const char *key, const char *text) {
  if (text[0] == '\0') return;
  SCOPED_BUFFER(message);
  put_integer(&message, LABEL_KEY, string_index(writer, key));
  put_integer(&message, LABEL_TEXT, string_index(writer, text));
  put_message(sample, SAMPLE_LABEL, &message);
}

// Rows are many, and their pairs of labels few, so each pair is encoded once.
static void put_labels(Writer *writer, Buffer *sample, ProfileKey key) {
  uint64_t *known = word_map_insert(&writer->label_ids, word_map_pair(key.thread, key.class_name));
  if (known && *known) {
    uint32_t id = (uint32_t)*known - 1;
    buffer_append(sample, interner_text(&writer->labels, id), interner_length(&writer->labels, id));
    return;
  }
  const Profile *profile = writer->profile;
  size_t start = sample->length;
  put_label(writer, sample, "thread", interner_text(&profile->thread_names, key.thread));
  put_label(writer, sample, "class", interner_text(&profile->class_names, key.class_name));
  if (known && !sample->failed) {  // A failure to keep it gives 0.
    *known = interner_add(&writer->labels, sample->bytes + start, sample->length - start) + 1U;
  }
}

static Buffer *emptied(Buffer *buffer) {
  buffer_truncate(buffer, 0);
  return buffer;
}

static void put_sample(Writer *writer, const ProfileRow *row) {
  const Profile *profile = writer->profile;
  Stack stack;
  stack_table_get(&profile->stacks, row->key.stack, &stack);
  Buffer *message = emptied(&writer->sample), *list = emptied(&writer->list);
  for (uint32_t i = 0; i < stack.depth; i++) put_varint(list, location_id(writer, stack.frames[i]));
  put_message(message, SAMPLE_LOCATIONS, list);

  put_varint(emptied(list), (uint64_t)llround(row->count));
  put_varint(list, (uint64_t)llround(row->weight));
  if (profile->knows_live) {
    put_varint(list, (uint64_t)llround(row->live_count));
    put_varint(list, (uint64_t)llround(row->live_weight));
  }
  put_message(message, SAMPLE_VALUES, list);
  put_labels(writer, message, row->key);
  put_message(writer->out, ROOT_SAMPLE, message);
}

void profile_append_pprof(const Profile *profile, Buffer *out) {
  Writer writer = {.profile = profile, .out = out};
  string_index(&writer, "");  // Readers recognise the format by this first string.
  put_header(&writer);
  for (MethodId id = 0; id < stack_table_method_count(&profile->stacks); id++) {
    put_function(&writer, id);
  }
  for (size_t i = 0; i < profile->rows.count; i++) put_sample(&writer, &profile->rows.items[i]);
  for (uint32_t i = 0; i < interner_count(&writer.strings); i++) {
    put_bytes(out, ROOT_STRING, interner_text(&writer.strings, i),
              interner_length(&writer.strings, i));
  }
  interner_free(&writer.strings);
  word_map_free(&writer.locations);
  interner_free(&writer.labels);
  word_map_free(&writer.label_ids);
  buffer_free(&writer.sample);
  buffer_free(&writer.list);
}
