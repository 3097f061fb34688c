// LCOV, the text format that genhtml, editors and coverage services read. Each file has a record:
//
//   SF:/src/shapes.wren       its path
//   VER:nestbox1-5c1e07b2     the version of this mapping, and a CRC-32 of the text
//   FN:3,Circle.area          a method's line,
//   FNDA:2,Circle.area        and the number of runs in which it ran
//   DA:4,2                    the same for a line
//   end_of_record             after the totals FNF, FNH, LF and LH
//
// A run replaces only the records that nestbox wrote for the files that it has loaded. It copies
// all others as they are, whichever tool they came from.

#ifndef NESTBOX_RUNTIME_COVERAGE_LCOV_H
#define NESTBOX_RUNTIME_COVERAGE_LCOV_H

#include "runtime/coverage/covered_file.h"

// Tells whether the text is whole LCOV.
MUST_CHECK bool lcov_check(const Buffer *text, Error *damage);

// A SummedFileAdder (base/summed_file.h) for CoveredFiles.
MUST_CHECK bool lcov_add(void *files, const Buffer *earlier, Buffer *sum, Error *damage);

#endif
