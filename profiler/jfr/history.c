#include "profiler/jfr/history.h"

#include <stdlib.h>

#include "base/output_file.h"

void history_free(History *history) {
  for (size_t i = 0; i < history->chunks.count; i++) buffer_free(&history->chunks.items[i].bytes);
  free(history->chunks.items);
  *history = (History){0};
}

// A Buffer grows by doubling, and a limit on size is meant to be one on memory too.
static void drop_spare_room(Buffer *buffer) {
  char *fitted = realloc(buffer->bytes, buffer->length + 1);
  if (!fitted) return;
  buffer->bytes = fitted;
  buffer->capacity = buffer->length + 1;
}

bool history_add(History *history, int64_t start_ns, int64_t end_ns, Buffer *bytes) {
  if (bytes->failed) return false;
  drop_spare_room(bytes);
  FinishedChunk chunk = {history->next_number, start_ns, end_ns, *bytes};
  if (!ARRAY_PUSH(&history->chunks, chunk)) return false;
  history->next_number++;
  *bytes = (Buffer){0};
  return true;
}

void history_prune(History *history, bool (*is_wanted)(void *context, uint64_t number),
                   void *context) {
  size_t kept = 0;
  for (size_t i = 0; i < history->chunks.count; i++) {
    FinishedChunk *chunk = &history->chunks.items[i];
    if (is_wanted(context, chunk->number)) {
      history->chunks.items[kept++] = *chunk;
    } else {
      buffer_free(&chunk->bytes);
    }
  }
  history->chunks.count = kept;
}

uint64_t history_size(const History *history, ChunkRange range) {
  uint64_t size = 0;
  for (size_t i = 0; i < history->chunks.count; i++) {
    const FinishedChunk *chunk = &history->chunks.items[i];
    if (chunk_range_has(range, chunk->number)) size += chunk->bytes.length;
  }
  return size;
}

ChunkRange history_between(const History *history, ChunkRange range, int64_t begin_ns,
                           int64_t end_ns) {
  for (size_t i = 0; i < history->chunks.count; i++) {
    const FinishedChunk *chunk = &history->chunks.items[i];
    if (!chunk_range_has(range, chunk->number)) continue;
    if (chunk->end_ns < begin_ns) {
      range.first = chunk->number + 1;
    } else if (chunk->start_ns > end_ns) {
      range.end = chunk->number;
    }
  }
  return range;
}

ChunkRange history_newest(const History *history, ChunkRange range, uint64_t max_bytes) {
  uint64_t size = 0;
  for (size_t i = history->chunks.count; i-- > 0;) {
    const FinishedChunk *chunk = &history->chunks.items[i];
    if (!chunk_range_has(range, chunk->number)) continue;
    if (size > 0 && size + chunk->bytes.length > max_bytes) range.first = chunk->number + 1;
    size += chunk->bytes.length;
  }
  return range;
}

ChunkRange history_oldest(const History *history, ChunkRange range, uint64_t max_bytes) {
  uint64_t size = 0;
  for (size_t i = 0; i < history->chunks.count; i++) {
    const FinishedChunk *chunk = &history->chunks.items[i];
    if (!chunk_range_has(range, chunk->number)) continue;
    if (size > 0 && size + chunk->bytes.length > max_bytes) range.end = chunk->number;
    size += chunk->bytes.length;
  }
  return range;
}

bool history_save(const History *history, ChunkRange range, const char *path, Error *error) {
  return history_save_with(history, range, &(Buffer){0}, path, error);
}

bool history_save_with(const History *history, ChunkRange range, const Buffer *more,
                       const char *path, Error *error) {
  // A file of no chunks is not valid, and must not replace one that is.
  if (history_size(history, range) + more->length == 0) {
    return error_set(error, "cannot write %s: there is no recorded data to put in it", path);
  }
  OutputFile *file = output_file_open(path, OUTPUT_PLAIN, error);
  if (!file) return false;
  for (size_t i = 0; i < history->chunks.count; i++) {
    const FinishedChunk *chunk = &history->chunks.items[i];
    if (chunk_range_has(range, chunk->number)) output_file_write_buffer(file, &chunk->bytes);
  }
  if (more->length > 0 || more->failed) output_file_write_buffer(file, more);
  return output_file_commit(file, error);
}
