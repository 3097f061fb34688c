// The first pass over a dump: checks that each record is whole, and notes where it is.

#include "hprof/reader/reader.h"

// Indexes stay below the special slots, and so below GRAPH_NONE.
#define MAX_ITEMS (HPROF_SLOT_CLASS - 1)

// Reads within one record. A read past its end gives 0 and is remembered, so a record is parsed
// straight through and checked once.
typedef struct {
  const HprofDump *dump;
  size_t at, end;
  bool overran;
} Cursor;

static bool skip(Cursor *cursor, uint64_t size) {
  if (UNLIKELY(size > cursor->end - cursor->at)) {
    cursor->overran = true;
    cursor->at = cursor->end;
  } else {
    cursor->at += size;
  }
  return !cursor->overran;
}

ALWAYS_INLINE uint64_t take(Cursor *cursor, uint32_t size) {
  return skip(cursor, size) ? hprof_number_at(cursor->dump, cursor->at - size, size) : 0;
}

// Notes the record that the cursor has passed, if it is whole and something can refer to it.
static bool remember(HprofReader *reader, const Cursor *cursor, WordMap *map, uint64_t key,
                     uint64_t value) {
  if (key == 0 || cursor->overran) return true;
  uint64_t *place = word_map_insert(map, key);
  if (!place) return hprof_out_of_memory(reader);
  *place = value;
  return true;
}

static bool has_room(HprofReader *reader, size_t count, size_t offset) {
  return count < MAX_ITEMS || hprof_reject(reader, offset, "the dump has too many records");
}

// Takes a type and then `count` values of it.
static bool skip_values(HprofReader *reader, Cursor *cursor, uint64_t count) {
  uint32_t type = (uint32_t)take(cursor, 1);
  uint32_t size = hprof_type_size(type, reader->dump->id_size);
  if (size == 0 && !cursor->overran) {
    return hprof_reject(reader, cursor->at - 1, "there is no value type %u", type);
  }
  skip(cursor, count * size);
  return true;
}

static bool scan_fields(HprofReader *reader, Cursor *cursor, bool has_values, uint32_t *first,
                        uint32_t *count) {
  HprofDump *dump = reader->dump;
  *first = (uint32_t)dump->fields.count;
  *count = (uint32_t)take(cursor, 2);
  for (uint32_t i = 0; i < *count; i++) {
    HprofField field = {.offset = cursor->at};
    skip(cursor, dump->id_size);
    if (!skip_values(reader, cursor, has_values)) return false;
    if (cursor->overran) break;
    field.type = dump->bytes[field.offset + dump->id_size];
    if (!has_room(reader, dump->fields.count, field.offset)) return false;
    if (!ARRAY_PUSH(&dump->fields, field)) return hprof_out_of_memory(reader);
  }
  return true;
}

static bool scan_class(HprofReader *reader, Cursor *cursor, uint64_t id) {
  HprofDump *dump = reader->dump;
  HprofClass class = {.node = (uint32_t)dump->offsets.count};
  skip(cursor, 6 * dump->id_size);
  class.instance_size = take(cursor, 4);
  for (uint64_t constants = take(cursor, 2); constants > 0 && skip(cursor, 2); constants--) {
    if (!skip_values(reader, cursor, 1)) return false;
  }
  return scan_fields(reader, cursor, true, &class.first_static, &class.static_count) &&
         scan_fields(reader, cursor, false, &class.first_field, &class.field_count) &&
         remember(reader, cursor, &reader->classes, id, dump->classes.count) &&
         (cursor->overran || ARRAY_PUSH(&dump->classes, class) || hprof_out_of_memory(reader));
}

static bool add_node(HprofReader *reader, size_t offset, uint64_t id) {
  if (!has_room(reader, reader->ids.count, offset)) return false;
  return (ARRAY_PUSH(&reader->dump->offsets, offset) && ARRAY_PUSH(&reader->ids, id)) ||
         hprof_out_of_memory(reader);
}

static bool scan_object(HprofReader *reader, Cursor *cursor, HprofSubTag tag) {
  uint32_t id_size = reader->dump->id_size;
  size_t start = cursor->at - 1;
  uint64_t id = take(cursor, id_size);
  if (!skip(cursor, 4)) return true;
  if (id == 0) return hprof_reject(reader, start, "an object has the null id");
  if (tag == HPROF_INSTANCE) {
    skip(cursor, id_size);
    skip(cursor, take(cursor, 4));
  } else if (tag == HPROF_REFERENCE_ARRAY) {
    skip(cursor, (take(cursor, 4) + 1) * id_size);
  } else if (hprof_is_primitive_array(tag)) {
    uint64_t count = take(cursor, 4);
    if (!skip_values(reader, cursor, tag == HPROF_BARE_ARRAY ? 0 : count)) return false;
  } else if (!scan_class(reader, cursor, id)) {
    return false;
  }
  return cursor->overran || add_node(reader, start, id);
}

// `extra` is the size of what follows the id.
static bool scan_root(HprofReader *reader, Cursor *cursor, HprofSubTag tag, uint32_t extra) {
  HprofDump *dump = reader->dump;
  HprofRoot root = {tag, cursor->at};
  if (!skip(cursor, dump->id_size + extra)) return true;
  if (tag == HPROF_ROOT_THREAD) {
    uint64_t serial = hprof_u4_at(dump, root.offset + dump->id_size);
    if (!remember(reader, cursor, &dump->threads, serial + 1, dump->roots.count)) return false;
  }
  return has_room(reader, dump->roots.count, root.offset) &&
         (ARRAY_PUSH(&dump->roots, root) || hprof_out_of_memory(reader));
}

static bool scan_sub_record(HprofReader *reader, Cursor *cursor) {
  HprofSubTag tag = (HprofSubTag)take(cursor, 1);
  switch (tag) {
    case HPROF_CLASS:
    case HPROF_INSTANCE:
    case HPROF_REFERENCE_ARRAY:
    case HPROF_BARE_ARRAY:
    case HPROF_PRIMITIVE_ARRAY: return scan_object(reader, cursor, tag);
    case HPROF_ROOT_STICKY_CLASS:
    case HPROF_ROOT_MONITOR:
    case HPROF_ROOT_INTERNED_STRING:
    case HPROF_ROOT_FINALIZING:
    case HPROF_ROOT_DEBUGGER:
    case HPROF_ROOT_REFERENCE_CLEANUP:
    case HPROF_ROOT_VM_INTERNAL:
    case HPROF_ROOT_UNKNOWN: return scan_root(reader, cursor, tag, 0);
    case HPROF_ROOT_NATIVE_STACK:
    case HPROF_ROOT_THREAD_BLOCK: return scan_root(reader, cursor, tag, 4);
    case HPROF_ROOT_JNI_LOCAL:
    case HPROF_ROOT_JNI_MONITOR:
    case HPROF_ROOT_FRAME:
    case HPROF_ROOT_THREAD: return scan_root(reader, cursor, tag, 8);
    case HPROF_ROOT_JNI_GLOBAL: return scan_root(reader, cursor, tag, reader->dump->id_size);
    case HPROF_UNREACHABLE:
    case HPROF_HEAP_INFO:
      skip(cursor, reader->dump->id_size + (tag == HPROF_HEAP_INFO ? 4 : 0));
      return true;
    case HPROF_ROOT_CUT_OFF: break;
  }
  return hprof_reject(reader, cursor->at - 1, "there is no heap record with the tag 0x%02x", tag);
}

static bool scan_segment(HprofReader *reader, Cursor *cursor) {
  const HprofDump *dump = reader->dump;
  while (cursor->at < cursor->end) {
    size_t start = cursor->at;
    if (!scan_sub_record(reader, cursor)) return false;
    if (cursor->overran) {
      return hprof_reject(reader, start, "a heap record runs past the end of its segment");
    }
    if (dump->offsets.count % 65536 == 0) {
      graph_progress(reader->progress, "reading", start / 65536 * 65536, dump->length);
    }
  }
  return true;
}

static bool scan_body(HprofReader *reader, Cursor *body, uint32_t tag) {
  HprofDump *dump = reader->dump;
  size_t start = body->at;
  switch (tag) {
    case HPROF_HEAP:
    case HPROF_SEGMENT: return scan_segment(reader, body);
    case HPROF_NAME: return remember(reader, body, &dump->names, take(body, dump->id_size), start);
    case HPROF_LOAD_CLASS: {
      uint64_t serial = take(body, 4);
      uint64_t id = take(body, dump->id_size);
      skip(body, 4 + dump->id_size);
      return remember(reader, body, &dump->class_serials, serial + 1, start) &&
             remember(reader, body, &reader->class_loads, id, body->at - dump->id_size);
    }
    case HPROF_FRAME: {
      uint64_t id = take(body, dump->id_size);
      skip(body, 3 * dump->id_size + 8);
      return remember(reader, body, &dump->frames, id, start);
    }
    case HPROF_TRACE: {
      uint64_t serial = take(body, 4);
      skip(body, 4);
      skip(body, take(body, 4) * dump->id_size);
      return remember(reader, body, &dump->traces, serial + 1, start);
    }
    case HPROF_SITES:
      skip(body, HPROF_SITES_HEAD_SIZE - 4);
      dump->site_count = take(body, 4);
      dump->sites = body->at;
      if (!skip(body, dump->site_count * HPROF_SITE_SIZE)) dump->site_count = 0;
      return true;
    default: return true;
  }
}

static bool scan_header(HprofReader *reader, Cursor *file) {
  HprofDump *dump = reader->dump;
  if (dump->length == 0) return hprof_reject(reader, 0, "the file is empty");
  size_t present = MIN(dump->length, sizeof HPROF_MAGIC);
  if (memcmp(dump->bytes, HPROF_MAGIC, present) != 0 &&
      memcmp(dump->bytes, HPROF_OLD_MAGIC, present) != 0 &&
      memcmp(dump->bytes, HPROF_ANDROID_MAGIC, present) != 0) {
    return hprof_reject(reader, 0, "this is not a heap dump, which starts \"%s\"", HPROF_MAGIC);
  }
  skip(file, sizeof HPROF_MAGIC);
  dump->id_size = (uint32_t)take(file, 4);
  dump->time_ms = take(file, 8);
  if (file->overran) return hprof_reject(reader, dump->length, "the header is cut short");
  if (dump->id_size == 4 || dump->id_size == 8) return true;
  return hprof_reject(reader, sizeof HPROF_MAGIC, "ids take %u bytes, not 4 or 8", dump->id_size);
}

static bool scan_records(HprofReader *reader, Cursor file) {
  const HprofDump *dump = reader->dump;
  while (file.at < file.end) {
    size_t start = file.at;
    uint32_t tag = (uint32_t)take(&file, 1);
    if (tag == 0 || (tag > HPROF_SETTINGS && tag != HPROF_SEGMENT && tag != HPROF_END)) {
      return hprof_reject(reader, start, "there is no record with the tag 0x%02x", tag);
    }
    skip(&file, 4);
    uint64_t length = take(&file, 4);
    Cursor body = {.dump = dump, .at = file.at};
    bool is_whole = skip(&file, length);
    body.end = file.at;
    if (!is_whole) {
      // The objects at the start of a segment are whole. That the last is not is no news.
      bool has_objects = reader->is_partial && (tag == HPROF_HEAP || tag == HPROF_SEGMENT);
      if (has_objects && !scan_segment(reader, &body) && reader->status != STATUS_BAD_DATA)
        return false;
      return hprof_reject(reader, start, "a record is cut short: the dump ends %zu bytes into it",
                          dump->length - start);
    }
    if (!scan_body(reader, &body, tag)) return false;
    if (body.overran) return hprof_reject(reader, start, "a record is too short for its contents");
    if (tag == HPROF_END || tag == HPROF_HEAP) return true;
  }
  return hprof_reject(reader, dump->length, "the dump is cut short: it has no end record");
}

bool hprof_scan(HprofReader *reader) {
  Cursor file = {.dump = reader->dump, .end = reader->dump->length};
  return scan_header(reader, &file) && add_node(reader, 0, 0) &&
         (scan_records(reader, file) || hprof_accept_cut(reader));
}
