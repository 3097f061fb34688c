// A profile's weights, summed by method and by line.
//
// A method's *self* weight is that of the samples in which it was running, and its *total* that of
// the samples in which it was anywhere on the stack. A sample adds to a total once, however deep
// the method has recursed, so no total passes 100%.
//
// A line's self weight includes what it set off in code that has no lines: the collector, a
// built-in method or a foreign one. The line is what the reader can change.

#ifndef NESTBOX_PROFILER_FORMATS_PROFILE_SUMS_H
#define NESTBOX_PROFILER_FORMATS_PROFILE_SUMS_H

#include "profiler/profile.h"
#include "profiler/tally.h"

typedef struct {
  StackFrame frame;  // The method, and its heaviest line or 0. Or the line, and a method on it.
  double self, total;
  double compiled;            // Of a method's self weight.
  double own, heaviest_line;  // A method's share of the lines' self weights: of all, and of one.
  uint32_t file;              // Unless the method is not a script's.
  size_t last_row;            // The last that added to `total`, counted from 1.
} Sum;

// Adds nothing if this row of the profile has added already.
void sum_add_to_total(Sum *sum, size_t row, double weight);

typedef struct {
  double count, weight;  // Of the whole profile.
  ARRAY(Sum) methods;    // By MethodId.
  ARRAY(Sum) lines;
  Interner files;  // A script's path, or for want of one its module's name.
  Tally endings;   // How many of those end in each "util.wren", "a/util.wren" and so on.
  WordMap line_indexes, shares;
} ProfileSums;

// `sums` starts out zeroed. Returns false if memory runs out.
MUST_CHECK bool profile_sums_add_up(ProfileSums *sums, const Profile *profile);
// The same, but finds out only the methods' files, and leaves the weights at 0.
MUST_CHECK bool profile_sums_name_files(ProfileSums *sums, const Profile *profile);
void profile_sums_free(ProfileSums *sums);

// Returns as little of the end of a file's path as tells it from the others.
const char *profile_sums_file_name(const ProfileSums *sums, uint32_t file);

#endif
