#include "profiler/profile.h"

#include <stdlib.h>

void profile_init(Profile *profile, ProfileKind kind, int64_t period, int64_t start_epoch_ns) {
  *profile = (Profile){.kind = kind, .period = period, .start_epoch_ns = start_epoch_ns};
}

void profile_free(Profile *profile) {
  stack_table_free(&profile->stacks);
  interner_free(&profile->thread_names);
  interner_free(&profile->class_names);
  interner_free(&profile->keys);
  free(profile->rows.items);
  *profile = (Profile){0};
}

// Adds the row if it is new. Returns NULL if memory ran out.
static ProfileRow *find_row(Profile *profile, ProfileKey key) {
  if (key.thread == INTERNER_FAILED || key.class_name == INTERNER_FAILED) return NULL;
  // Room comes first, so that no key is ever left without its row.
  if (!ARRAY_RESERVE(&profile->rows, profile->rows.count + 1)) return NULL;
  uint32_t index = interner_add(&profile->keys, &key, sizeof key);
  if (index == INTERNER_FAILED) return NULL;
  if (index == profile->rows.count) {
    profile->rows.items[profile->rows.count++] = (ProfileRow){.key = key};
  }
  return &profile->rows.items[index];
}

ProfileRow *profile_add_to_row(Profile *profile, StackId stack, const char *thread,
                               const char *class_name, double count, double weight) {
  ProfileKey key = {
      .stack = stack,
      .thread = interner_add(&profile->thread_names, thread, strlen(thread)),
      .class_name = interner_add(&profile->class_names, class_name, strlen(class_name)),
  };
  ProfileRow *row = find_row(profile, key);
  if (!row) return NULL;
  row->count += count;
  row->weight += weight;
  return row;
}

ProfileRow *profile_add_samples(Profile *profile, StackId stack, const char *thread,
                                uint32_t samples, int64_t time_ns) {
  ASSERT(profile->kind != PROFILE_ALLOCATION, "time was added to an allocation profile");
  // The clock of a thread that has just ended reads 0, which makes a difference negative.
  ProfileRow *row =
      profile_add_to_row(profile, stack, thread, "", samples, (double)MAX(time_ns, 0));
  *(row ? &profile->samples : &profile->misses) += samples;
  return row;
}

const ProfileRow *profile_add_allocation(Profile *profile, StackId stack, const char *thread,
                                         const char *class_name, double objects, double bytes) {
  ASSERT(profile->kind == PROFILE_ALLOCATION, "an allocation was added to a time profile");
  const ProfileRow *row = profile_add_to_row(profile, stack, thread, class_name, objects, bytes);
  *(row ? &profile->samples : &profile->misses) += 1;
  return row;
}

void profile_add_all(Profile *profile, const Profile *batch) {
  profile->misses += batch->misses;
  profile->knows_live |= batch->knows_live;
  MethodId *new_ids = calloc(stack_table_method_count(&batch->stacks), sizeof *new_ids);
  if (!new_ids) {
    profile->misses += batch->samples;
    return;
  }
  profile->samples += batch->samples;
  for (size_t i = 0; i < batch->rows.count; i++) {
    const ProfileRow *row = &batch->rows.items[i];
    StackId stack = stack_table_copy(&profile->stacks, &batch->stacks, row->key.stack, new_ids);
    ProfileRow *sum = profile_add_to_row(
        profile, stack, interner_text(&batch->thread_names, row->key.thread),
        interner_text(&batch->class_names, row->key.class_name), row->count, row->weight);
    profile->misses += !sum;
    if (!sum) continue;
    sum->compiled_weight += row->compiled_weight;
    sum->live_count += row->live_count;
    sum->live_weight += row->live_weight;
  }
  free(new_ids);
}

void profile_add_misses(Profile *profile, uint64_t count) { profile->misses += count; }

void profile_end_round(Profile *profile, int64_t duration_ns) {
  profile->rounds++;
  profile->duration_ns += duration_ns;
}
