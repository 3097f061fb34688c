// A profile: how much of something each stack used, be it CPU time, wall time or memory.
//
// Samples with the same stack, thread and class add up in one row. A row has two figures, a count
// and a weight, because a count alone misleads: samples come late on a busy machine, so each time
// sample brings the nanoseconds that it stands for, and each allocation sample its bytes.
//
// Rows are never cleared. A file written after any round holds all the rounds so far, so there is
// no last batch to lose but the one in progress. See profile_output.h for the writers.
//
// A profile has no lock. Its owner lets one thread at a time add to it or write it.

#ifndef NESTBOX_PROFILER_PROFILE_H
#define NESTBOX_PROFILER_PROFILE_H

#include "profiler/stack_table.h"

typedef enum {
  PROFILE_CPU,         // Counts samples, and weighs nanoseconds on a processor.
  PROFILE_WALL,        // Counts samples, and weighs nanoseconds whether running or waiting.
  PROFILE_ALLOCATION,  // Counts objects, and weighs bytes.
} ProfileKind;

typedef struct {
  StackId stack;
  uint32_t thread;      // In `thread_names`.
  uint32_t class_name;  // In `class_names`. The name is "" in a time profile.
} ProfileKey;

typedef struct {
  ProfileKey key;
  double count;  // Estimates have fractions, and rounding each sample's would bias the sum.
  double weight;
  double compiled_weight;          // Of time: how much went to machine code.
  double live_count, live_weight;  // Of allocations: what is left of them.
  double merged_count;             // How much of `count` a .prof file has been given.
} ProfileRow;

typedef struct {
  ProfileKind kind;
  int64_t period;  // The nanoseconds or bytes that were meant to lie between samples.
  int64_t start_epoch_ns;
  int64_t duration_ns;  // Of the finished rounds.
  uint64_t rounds;
  bool knows_live;  // Its rows' live figures mean something.
  uint64_t samples;
  uint64_t misses;  // Samples that were due, but not taken or not kept.

  StackTable stacks;  // The sampler adds its stacks here.
  Interner thread_names;
  Interner class_names;
  Interner keys;  // Numbers each ProfileKey with the index of its row.
  ARRAY(ProfileRow) rows;
} Profile;

void profile_init(Profile *profile, ProfileKind kind, int64_t period, int64_t start_epoch_ns);
void profile_free(Profile *profile);

// Neither allocates once it has seen the stack and the names. If memory runs out, that is a miss.
// For several samples that found the thread in one place. `time_ns` is their sum. Returns their
// row, or NULL.
ProfileRow *profile_add_samples(Profile *profile, StackId stack, const char *thread,
                                uint32_t samples, int64_t time_ns);
// `objects` and `bytes` estimate all the allocations that this sample stands for. Returns its row,
// or NULL.
const ProfileRow *profile_add_allocation(Profile *profile, StackId stack, const char *thread,
                                         const char *class_name, double objects, double bytes);

// For a reader of files, which counts the samples itself. Returns NULL if memory ran out.
MUST_CHECK ProfileRow *profile_add_to_row(Profile *profile, StackId stack, const char *thread,
                                          const char *class_name, double count, double weight);

// Adds the samples and misses of `batch`, which is of the same kind.
void profile_add_all(Profile *profile, const Profile *batch);

void profile_add_misses(Profile *profile, uint64_t count);
void profile_end_round(Profile *profile, int64_t duration_ns);

#endif
