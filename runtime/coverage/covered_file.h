// What coverage knows of each source file: the lines and methods that it has, and which have run.

#ifndef NESTBOX_RUNTIME_COVERAGE_COVERED_FILE_H
#define NESTBOX_RUNTIME_COVERAGE_COVERED_FILE_H

#include "base/hash.h"

// A line, or a method.
typedef struct {
  uint32_t line;  // 0 for a line that has no code.
  bool has_run;
  uint64_t earlier_runs;  // In how many the LCOV file says that it ran.
} CoveredPoint;

typedef ARRAY(CoveredPoint) CoveredPoints;

typedef struct {
  char *path;  // Printable.
  bool is_in_lcov;
  uint32_t checksum;    // Of the text.
  CoveredPoints lines;  // By number.
  Interner method_names;
  CoveredPoints methods;  // By the name's id.
} CoveredFile;

typedef ARRAY(CoveredFile) CoveredFiles;

// Returns its path from the current folder, if it lies below that.
const char *covered_file_name(const CoveredFile *file);

// Appends a row for each file, with the lines that it missed.
void coverage_append_table(const CoveredFiles *files, Buffer *out);

#endif
