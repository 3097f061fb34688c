#include "hprof/reader/dump.h"

#include <stdio.h>
#include <stdlib.h>

#include "hprof/reader/reader.h"

// No real name is longer. Many classes may share one, so without a limit a small file could fill
// memory with copies.
enum { MAX_NAME_LENGTH = 1024 };

bool hprof_reject(HprofReader *reader, size_t offset, const char *format, ...) {
  char cause[256];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(cause, sizeof cause, format, arguments);
  va_end(arguments);
  reader->status = STATUS_BAD_DATA;
  return error_set(reader->error, "at offset %zu%s, %s", offset,
                   reader->was_inflated ? " of the inflated data" : "", cause);
}

bool hprof_out_of_memory(HprofReader *reader) {
  reader->status = STATUS_RUNTIME_ERROR;
  return error_out_of_memory(reader->error);
}

bool hprof_accept_cut(HprofReader *reader) {
  HprofDump *dump = reader->dump;
  if (reader->status != STATUS_BAD_DATA) return false;
  if (!reader->is_partial) {
    Error cause = *reader->error;
    return error_set(reader->error, "%s; --partial reads what comes before", cause.message);
  }
  if (!dump->is_cut) dump->cut = *reader->error;
  dump->is_cut = true;
  reader->status = STATUS_OK;
  return true;
}

static ExitStatus read_bytes(HprofReader *reader) {
  bool was_read = hprof_inflate(reader) && hprof_scan(reader) && hprof_resolve_classes(reader) &&
                  (reader->dump->is_cut ? hprof_link_part(reader) : hprof_link(reader));
  free(reader->ids.items);
  word_map_free(&reader->class_loads);
  word_map_free(&reader->classes);
  if (!was_read) hprof_dump_free(reader->dump);
  return reader->status;
}

ExitStatus hprof_dump_open(HprofDump *dump, const char *path, bool is_partial, Progress *progress,
                           Error *error) {
  *dump = (HprofDump){0};
  HprofReader reader = {
      .dump = dump, .progress = progress, .error = error, .is_partial = is_partial};
  if (!hprof_load_file(&reader, path)) {
    hprof_dump_free(dump);
  } else if (read_bytes(&reader) != STATUS_OK) {
    Error cause = *error;
    error_set(error, "cannot read %s: %s", path, cause.message);
  }
  return reader.status;
}

ExitStatus hprof_dump_from_memory(HprofDump *dump, const void *bytes, size_t length,
                                  Progress *progress, Error *error) {
  *dump = (HprofDump){.bytes = bytes, .length = length};
  return read_bytes(&(HprofReader){.dump = dump, .progress = progress, .error = error});
}

ExitStatus hprof_dump_from_part(HprofDump *dump, const void *bytes, size_t length, Error *error) {
  *dump = (HprofDump){.bytes = bytes, .length = length};
  return read_bytes(&(HprofReader){.dump = dump, .error = error, .is_partial = true});
}

void hprof_dump_free(HprofDump *dump) {
  hprof_unload(dump);
  for (size_t i = 0; i < dump->classes.count; i++) {
    free(dump->classes.items[i].name);
    free(dump->classes.items[i].key);
    free(dump->classes.items[i].loose_key);
  }
  void *arrays[] = {dump->graph.first_edge, dump->graph.targets, dump->slots,
                    dump->offsets.items,    dump->class_of,      dump->classes.items,
                    dump->fields.items,     dump->roots.items};
  for (size_t i = 0; i < COUNT_OF(arrays); i++) free(arrays[i]);
  WordMap *maps[] = {&dump->names, &dump->frames, &dump->traces, &dump->class_serials,
                     &dump->threads};
  for (size_t i = 0; i < COUNT_OF(maps); i++) word_map_free(maps[i]);
  *dump = (HprofDump){0};
}

bool hprof_find_name(const HprofDump *dump, uint64_t id, HprofName *name) {
  const uint64_t *body = word_map_find(&dump->names, id);
  if (!body) return false;
  uint32_t length = hprof_u4_at(dump, *body - 4) - dump->id_size;
  *name = (HprofName){(const char *)dump->bytes + *body + dump->id_size,
                      (int)MIN(length, MAX_NAME_LENGTH)};
  return true;
}

uint64_t hprof_size(const HprofDump *dump, uint32_t node) {
  if (hprof_is_class(dump, node)) return 0;
  const HprofClass *class = hprof_class(dump, node);
  if (class->has_native_bytes && hprof_tag(dump, node) == HPROF_INSTANCE) {
    return class->instance_size + hprof_number_at(dump, hprof_values(dump, node), 8);
  }
  if (class->kind != HPROF_KIND_ARRAY) return class->instance_size;
  uint64_t element_size = hprof_type_size(hprof_element_type(dump, node), dump->layout.reference);
  return hprof_align(dump,
                     dump->layout.array_header + element_size * hprof_array_length(dump, node));
}

// A class's slots rise, as do an array's and the roots'; an instance's jump to each superclass.
uint32_t hprof_follow(const HprofDump *dump, uint32_t holder, uint32_t slot) {
  uint32_t low = dump->graph.first_edge[holder], end = dump->graph.first_edge[holder + 1];
  if (holder != GRAPH_ROOT && hprof_tag(dump, holder) == HPROF_INSTANCE) {
    while (low < end && dump->slots[low] != slot) low++;
  } else {
    for (uint32_t high = end; low < high;) {
      uint32_t middle = low + (high - low) / 2;
      if (dump->slots[middle] < slot) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
  }
  return low < end && dump->slots[low] == slot ? dump->graph.targets[low] : GRAPH_NONE;
}
