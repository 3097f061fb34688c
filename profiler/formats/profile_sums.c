#include "profiler/formats/profile_sums.h"

#include <stdlib.h>

#include "base/text.h"

void profile_sums_free(ProfileSums *sums) {
  free(sums->methods.items);
  free(sums->lines.items);
  interner_free(&sums->files);
  tally_free(&sums->endings);
  word_map_free(&sums->line_indexes);
  word_map_free(&sums->shares);
}

static Sum *find_line(ProfileSums *sums, StackFrame frame) {
  uint32_t file = sums->methods.items[frame.method].file;
  uint64_t *index = word_map_insert(&sums->line_indexes, word_map_pair(file, frame.line));
  if (!index) return NULL;
  if (*index == 0) {
    if (!ARRAY_PUSH(&sums->lines, (Sum){.frame = frame, .file = file})) return NULL;
    *index = sums->lines.count;
  }
  return &sums->lines.items[*index - 1];
}

// A block shares its line with the method around it, so each one's share is kept apart.
static bool charge(ProfileSums *sums, Sum *line, StackFrame frame, double weight) {
  uint64_t *share = word_map_insert(&sums->shares, word_map_pair(frame.method, frame.line));
  if (!share) return false;
  Sum *method = &sums->methods.items[frame.method];
  line->frame = frame;
  line->self += weight;
  method->own += weight;
  *share += (uint64_t)weight;
  if ((double)*share > method->heaviest_line) {
    method->frame.line = frame.line;
    method->heaviest_line = (double)*share;
  }
  return true;
}

void sum_add_to_total(Sum *sum, size_t row, double weight) {
  if (sum->last_row != row + 1) sum->total += weight;
  sum->last_row = row + 1;
}

static bool add_row(ProfileSums *sums, const Profile *profile, size_t index) {
  const ProfileRow *row = &profile->rows.items[index];
  sums->count += row->count;
  sums->weight += row->weight;
  Stack stack;
  stack_table_get(&profile->stacks, row->key.stack, &stack);
  sums->methods.items[stack.frames[0].method].self += row->weight;
  sums->methods.items[stack.frames[0].method].compiled += row->compiled_weight;
  bool is_charged = false;
  for (const StackFrame *frame = stack.frames; frame < stack.frames + stack.depth; frame++) {
    sum_add_to_total(&sums->methods.items[frame->method], index, row->weight);
    if (frame->line == 0) continue;
    Sum *line = find_line(sums, *frame);
    if (!line || (!is_charged && !charge(sums, line, *frame, row->weight))) return false;
    is_charged = true;
    sum_add_to_total(line, index, row->weight);
  }
  return true;
}

static bool count_endings(ProfileSums *sums) {
  SCOPED_BUFFER(key);
  for (uint32_t file = 0; file < interner_count(&sums->files); file++) {
    const char *path = interner_text(&sums->files, file);
    for (const char *ending = path + strlen(path); ending > path;) {
      ending = text_lengthen_ending(path, ending);
      buffer_truncate(&key, 0);
      buffer_append_text(&key, ending);
      tally_entry(&sums->endings, &key)->count++;
    }
  }
  return !sums->endings.failed;
}

const char *profile_sums_file_name(const ProfileSums *sums, uint32_t file) {
  const char *path = interner_text(&sums->files, file);
  const char *ending = path + strlen(path);
  while ((ending = text_lengthen_ending(path, ending)) > path) {
    uint32_t index = interner_find(&sums->endings.keys, ending, strlen(ending));
    if (sums->endings.entries.items[index].count == 1) break;
  }
  return ending;
}

bool profile_sums_name_files(ProfileSums *sums, const Profile *profile) {
  for (MethodId id = 0; id < stack_table_method_count(&profile->stacks); id++) {
    MethodInfo method = stack_table_method(&profile->stacks, id);
    const char *path = method_path(&method);
    Sum sum = {.frame.method = id};
    if (method.kind == METHOD_KIND_SCRIPT)
      sum.file = interner_add(&sums->files, path, strlen(path));
    if (sum.file == INTERNER_FAILED || !ARRAY_PUSH(&sums->methods, sum)) return false;
  }
  return count_endings(sums);
}

bool profile_sums_add_up(ProfileSums *sums, const Profile *profile) {
  if (!profile_sums_name_files(sums, profile)) return false;
  for (size_t i = 0; i < profile->rows.count; i++) {
    if (!add_row(sums, profile, i)) return false;
  }
  return true;
}
