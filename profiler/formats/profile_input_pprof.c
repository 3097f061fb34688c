// Reads profile.proto. See profile_pprof.c for the encoding.
//
// A message's fields come in any order, so the file is walked once for each kind of thing, those
// that are referred to first. The first damage is kept and ends every loop, so a step need not
// check the one before it.

#include <stdlib.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"
#include "profiler/formats/pprof_fields.h"
#include "profiler/formats/profile_input.h"

typedef struct {
  const char *next, *end;
} Bytes;

typedef struct {
  uint64_t number;
  uint64_t integer;
  Bytes bytes;  // For an integer, its own encoding, which makes it a packed list of one.
} Field;

typedef struct {
  StoredProfile *stored;
  Error *error;
  bool has_failed;
  Bytes file;
  const char *at;  // The field in hand.

  Buffer texts;  // Each followed by a NUL.
  ARRAY(size_t) text_starts;
  size_t value_count, weight_index, count_index;
  uint64_t time_ns;
  WordMap functions;  // From an id to a MethodId.
  WordMap locations;  // From an id to a MethodId and a line, in the two halves.
} Reader;

static bool reject(Reader *reader, const char *cause) {
  if (reader->has_failed) return false;
  reader->has_failed = true;
  return stored_profile_fail(reader->stored, STATUS_BAD_DATA, reader->error,
                             "%s, at offset %td of the pprof data", cause,
                             reader->at - reader->file.next);
}

static bool require_memory(Reader *reader, bool has_memory) {
  if (has_memory || reader->has_failed) return has_memory;
  reader->has_failed = true;
  return stored_profile_fail(reader->stored, STATUS_RUNTIME_ERROR, reader->error, "out of memory");
}

// The encoding.

static uint64_t take_varint(Reader *reader, Bytes *bytes) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && bytes->next < bytes->end; shift += 7) {
    uint8_t byte = (uint8_t)*bytes->next++;
    value |= (uint64_t)(byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  reject(reader, "a number has no end");
  return 0;
}

static bool has_more(const Reader *reader, const Bytes *bytes) {
  return !reader->has_failed && bytes->next < bytes->end;
}

static bool take_field(Reader *reader, Bytes *message, Field *field) {
  if (!has_more(reader, message)) return false;
  reader->at = message->next;
  uint64_t tag = take_varint(reader, message), length = 0;
  *field = (Field){.number = tag >> 3, .bytes.next = message->next};
  switch (tag & 7) {
    case WIRE_VARINT: field->integer = take_varint(reader, message); break;
    case WIRE_EIGHT_BYTES: length = 8; break;
    case WIRE_FOUR_BYTES: length = 4; break;
    case WIRE_BYTES:
      length = take_varint(reader, message);
      field->bytes.next = message->next;
      break;
    default: return reject(reader, "a field is of no known type");
  }
  if (field->number == 0) return reject(reader, "a field has no number");
  if (length > (uint64_t)(message->end - message->next)) {
    return reject(reader, "a field is cut short");
  }
  field->bytes.end = message->next += length;
  return !reader->has_failed;
}

// Moves on to a message's next field that has the number.
static bool take(Reader *reader, Bytes *message, uint64_t number, Field *field) {
  while (take_field(reader, message, field)) {
    if (field->number == number) return true;
  }
  return false;
}

// A field that is left out is all zeros.
static Field find(Reader *reader, Bytes message, uint64_t number) {
  Field field;
  return take(reader, &message, number, &field) ? field : (Field){0};
}

static size_t length_of(Bytes bytes) { return bytes.next ? (size_t)(bytes.end - bytes.next) : 0; }

static const char *text_at(Reader *reader, uint64_t index) {
  if (index < reader->text_starts.count) {
    return reader->texts.bytes + reader->text_starts.items[index];
  }
  reject(reader, "a string is missing");
  return "";
}

static const char *find_text(Reader *reader, Bytes message, uint64_t number) {
  return text_at(reader, find(reader, message, number).integer);
}

static void define(Reader *reader, WordMap *things, uint64_t id, uint64_t value) {
  if (id == 0 || word_map_find(things, id)) {
    reject(reader, "an id is 0, or is given twice");
    return;
  }
  uint64_t *entry = word_map_insert(things, id);
  if (require_memory(reader, entry) && entry) *entry = value;
}

static uint64_t look_up(Reader *reader, const WordMap *things, uint64_t id, const char *cause) {
  const uint64_t *entry = id != 0 ? word_map_find(things, id) : NULL;
  if (!entry) reject(reader, cause);
  return entry ? *entry : 0;
}

// The messages.

static void read_string(Reader *reader, Bytes string) {
  require_memory(reader, ARRAY_PUSH(&reader->text_starts, reader->texts.length));
  buffer_append(&reader->texts, string.next, length_of(string));
  buffer_append_byte(&reader->texts, '\0');
  require_memory(reader, !reader->texts.failed);
}

static void choose_values(Reader *reader) {
  StoredProfile *stored = reader->stored;
  const char *wanted =
      stored->wanted_measure ?: find_text(reader, reader->file, ROOT_DEFAULT_SAMPLE_TYPE);
  const char *measure = NULL, *unit = "";
  bool follows_count = false;
  SCOPED_BUFFER(names);
  Field type;
  for (Bytes rest = reader->file; take(reader, &rest, ROOT_SAMPLE_TYPE, &type);) {
    const char *its_name = find_text(reader, type.bytes, VALUE_TYPE_NAME);
    const char *its_unit = find_text(reader, type.bytes, VALUE_TYPE_UNIT);
    bool is_count = strcmp(its_unit, "count") == 0;
    if (!its_name[0]) reject(reader, "a sample type has no name");
    if (names.length < sizeof(Error))
      buffer_printf(&names, "%s%s", names.length ? ", " : "", its_name);
    if (!wanted[0] || strcmp(its_name, wanted) == 0) {
      measure = its_name;
      unit = its_unit;
      reader->weight_index = reader->value_count;
      reader->count_index = is_count        ? reader->value_count
                            : follows_count ? reader->value_count - 1
                                            : SIZE_MAX;
    }
    follows_count = is_count;
    reader->value_count++;
  }
  if (reader->value_count == 0) reject(reader, "there is no sample type");
  if (reader->has_failed) return;
  ExitStatus status = stored->wanted_measure ? STATUS_USAGE : STATUS_BAD_DATA;
  reader->has_failed =
      !(measure ? stored_profile_begin(stored, measure, unit, false, reader->error)
                : stored_profile_fail(stored, status, reader->error, "it has no %s, only %s",
                                      wanted, buffer_text(&names)));
}

// A script that has changed since the run would have its time put beside the wrong lines.
static void open_source(const Reader *reader, const char *path, Buffer *source) {
  struct stat file;
  Error ignored;
  if (reader->stored->may_open_sources && text_ends_with(path, ".wren") && stat(path, &file) == 0 &&
      S_ISREG(file.st_mode) && file.st_mtim.tv_sec <= (int64_t)(reader->time_ns / NS_PER_SECOND) &&
      !buffer_read_file(source, path, &ignored)) {
    buffer_truncate(source, 0);
  }
}

static void read_function(Reader *reader, Bytes function) {
  MethodInfo method = {.name = find_text(reader, function, FUNCTION_NAME),
                       .file = find_text(reader, function, FUNCTION_FILE),
                       .start_line = (uint32_t)find(reader, function, FUNCTION_START_LINE).integer};
  SCOPED_BUFFER(source);
  uint64_t kind = find(reader, function, FUNCTION_CODE_KIND).integer;
  if (kind > 0 && kind - 1 <= METHOD_KIND_PSEUDO) {
    method.kind = (CodeKind)(kind - 1);
    Bytes text = find(reader, function, FUNCTION_WHOLE_SOURCE).bytes;
    method.has_whole_source = text.next != NULL;
    if (!text.next) text = find(reader, function, FUNCTION_OWN_SOURCE).bytes;
    if (text.next) buffer_append(&source, text.next, length_of(text));
  } else {
    // The file is older than those fields, or pprof has rewritten it.
    method.kind = method.start_line > 0 ? METHOD_KIND_SCRIPT : METHOD_KIND_PSEUDO;
    method.has_whole_source = true;
    open_source(reader, method.file, &source);
  }
  method.source = source.bytes;
  MethodId id = stack_table_add_method(&reader->stored->profile.stacks, 0, &method);
  require_memory(reader, id != METHOD_UNKNOWN && !source.failed);
  define(reader, &reader->functions, find(reader, function, FUNCTION_ID).integer, id);
}

static void read_location(Reader *reader, Bytes location) {
  Bytes line = find(reader, location, LOCATION_LINE).bytes;
  uint64_t method = look_up(reader, &reader->functions, find(reader, line, LINE_FUNCTION).integer,
                            "a location's function is missing");
  uint32_t number = (uint32_t)find(reader, line, LINE_NUMBER).integer;
  // Only a script has lines.
  const StackTable *stacks = &reader->stored->profile.stacks;
  if (stack_table_method(stacks, (MethodId)method).kind != METHOD_KIND_SCRIPT) number = 0;
  define(reader, &reader->locations, find(reader, location, LOCATION_ID).integer,
         method << 32 | number);
}

static const char *find_label(Reader *reader, Bytes sample, const char *key) {
  for (Field label; take(reader, &sample, SAMPLE_LABEL, &label);) {
    if (strcmp(find_text(reader, label.bytes, LABEL_KEY), key) != 0) continue;
    return find_text(reader, label.bytes, LABEL_TEXT);
  }
  return "";
}

static void read_sample(Reader *reader, Bytes sample) {
  Stack stack;
  stack_clear(&stack);
  Field list;
  for (Bytes rest = sample; take(reader, &rest, SAMPLE_LOCATIONS, &list);) {
    while (has_more(reader, &list.bytes)) {
      uint64_t frame = look_up(reader, &reader->locations, take_varint(reader, &list.bytes),
                               "a sample's location is missing");
      stack_push(&stack, (MethodId)(frame >> 32), (uint32_t)frame);
    }
  }
  double count = 0, weight = 0;
  size_t index = 0;
  for (Bytes rest = sample; take(reader, &rest, SAMPLE_VALUES, &list);) {
    for (; has_more(reader, &list.bytes); index++) {
      double value = (double)take_varint(reader, &list.bytes);
      if (index == reader->count_index) count = value;
      if (index == reader->weight_index) weight = value;
    }
  }
  if (index != reader->value_count) reject(reader, "a sample lacks one value for each sample type");
  const char *thread = find_label(reader, sample, "thread");
  const char *class_name = find_label(reader, sample, "class");
  if (reader->has_failed || (count == 0 && weight == 0)) return;
  reader->has_failed =
      !stored_profile_add(reader->stored, &stack, thread, class_name, count, weight, reader->error);
}

// Ours is "samples=1016 misses=0 rounds=1".
static uint64_t figure_in(const char *comment, const char *key) {
  const char *found = strstr(comment, key);
  return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

static void read_comments(Reader *reader, Bytes indexes) {
  Profile *profile = &reader->stored->profile;
  while (has_more(reader, &indexes)) {
    const char *comment = text_at(reader, take_varint(reader, &indexes));
    if (!text_starts_with(comment, "samples=")) continue;
    profile->samples += figure_in(comment, "samples=");
    profile->misses += figure_in(comment, "misses=");
    profile->rounds += figure_in(comment, "rounds=");
  }
}

static void read_each(Reader *reader, uint64_t number, void (*read)(Reader *, Bytes)) {
  Field field;
  for (Bytes rest = reader->file; take(reader, &rest, number, &field);) read(reader, field.bytes);
}

bool profile_read_pprof(StoredProfile *stored, const char *bytes, size_t length, Error *error) {
  Reader reader = {stored, error, .file = {bytes, bytes + length}, .at = bytes};
  read_each(&reader, ROOT_STRING, read_string);
  if (!reader.has_failed && (reader.text_starts.count == 0 || text_at(&reader, 0)[0])) {
    reject(&reader, "the table of strings is missing");
  }
  if (!reader.has_failed) choose_values(&reader);
  reader.time_ns = find(&reader, reader.file, ROOT_TIME).integer;
  read_each(&reader, ROOT_FUNCTION, read_function);
  read_each(&reader, ROOT_LOCATION, read_location);
  read_each(&reader, ROOT_SAMPLE, read_sample);
  read_each(&reader, ROOT_COMMENT, read_comments);

  buffer_free(&reader.texts);
  free(reader.text_starts.items);
  word_map_free(&reader.functions);
  word_map_free(&reader.locations);
  return !reader.has_failed;
}
