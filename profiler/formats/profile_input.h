// Reading .pb.gz and .folded files back into a Profile, for `nestbox profile`.
//
// A pprof file has several values for each sample, and a Profile has room for a weight and a count.
// So one value is chosen as the weight, and the count is the value before it, if that counts
// something: samples before cpu, alloc_objects before alloc_space.
//
// Nothing in a file is trusted. Damage gives STATUS_BAD_DATA, and an error that says where it is.

#ifndef NESTBOX_PROFILER_FORMATS_PROFILE_INPUT_H
#define NESTBOX_PROFILER_FORMATS_PROFILE_INPUT_H

#include "profiler/profile.h"

// The measure of folded stacks that are not allocations. They do not say by which clock.
#define MEASURE_OF_ANY_CLOCK "time"

// Set the first two, and zero the rest.
typedef struct {
  const char *wanted_measure;  // NULL for the file's default.
  bool may_open_sources;       // For a file that holds none.

  Profile profile;
  char measure[32];  // What the weights are: "cpu", "alloc_space". Empty until a file has said.
  bool is_count;     // They are neither times nor sizes.
  bool is_folded;    // So there are no lines, files or counts.
  double total;
  ExitStatus failure;
} StoredProfile;

// Each adds one file's samples to those already there. After a failure, only free the profile.
MUST_CHECK bool profile_read_file(StoredProfile *stored, const char *path, Error *error);
MUST_CHECK bool profile_read_pprof(StoredProfile *stored, const char *bytes, size_t length,
                                   Error *error);
MUST_CHECK bool profile_read_folded(StoredProfile *stored, const char *bytes, size_t length,
                                    Error *error);

// For those two readers. All return false on failure.
bool stored_profile_fail(StoredProfile *stored, ExitStatus status, Error *error, const char *format,
                         ...) PRINTF_LIKE(4, 5);
// Checks that a file can be added to those before it.
MUST_CHECK bool stored_profile_begin(StoredProfile *stored, const char *measure, const char *unit,
                                     bool is_folded, Error *error);
MUST_CHECK bool stored_profile_add(StoredProfile *stored, const Stack *stack, const char *thread,
                                   const char *class_name, double count, double weight,
                                   Error *error);

#endif
