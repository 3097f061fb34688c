// The history: the finished chunks that some recording still wants, oldest first.
//
// Chunks are numbered as they are finished, and a recording is just a range of those numbers. So
// recordings that run together share their chunks, and a limit on size or age narrows a range.
// A history starts out zeroed.

#ifndef NESTBOX_PROFILER_JFR_HISTORY_H
#define NESTBOX_PROFILER_JFR_HISTORY_H

#include "base/buffer.h"

typedef struct {
  uint64_t number;
  int64_t start_ns;
  int64_t end_ns;
  Buffer bytes;
} FinishedChunk;

typedef struct {
  ARRAY(FinishedChunk) chunks;
  uint64_t next_number;
} History;

// The chunks numbered from `first` up to, but not including, `end`.
typedef struct {
  uint64_t first;
  uint64_t end;
} ChunkRange;

static inline bool chunk_range_has(ChunkRange range, uint64_t number) {
  return number >= range.first && number < range.end;
}

void history_free(History *history);

// Takes over `bytes`, unless memory has run out.
MUST_CHECK bool history_add(History *history, int64_t start_ns, int64_t end_ns, Buffer *bytes);
// Frees the chunks that `is_wanted` turns down.
void history_prune(History *history, bool (*is_wanted)(void *context, uint64_t number),
                   void *context);

uint64_t history_size(const History *history, ChunkRange range);

// These narrow a range: to the chunks that overlap a time, or to the newest or oldest that fit a
// size. A size always leaves one chunk, as a file needs one.
ChunkRange history_between(const History *history, ChunkRange range, int64_t begin_ns,
                           int64_t end_ns);
ChunkRange history_newest(const History *history, ChunkRange range, uint64_t max_bytes);
ChunkRange history_oldest(const History *history, ChunkRange range, uint64_t max_bytes);

MUST_CHECK bool history_save(const History *history, ChunkRange range, const char *path,
                             Error *error);
// The same, with more chunks after those. It changes and frees nothing that was allocated before.
MUST_CHECK bool history_save_with(const History *history, ChunkRange range, const Buffer *more,
                                  const char *path, Error *error);

#endif
