// A heap analysis as text for a terminal, or as JSON. docs/heap-analysis.md shows both.

#ifndef NESTBOX_HPROF_ANALYSIS_REPORT_H
#define NESTBOX_HPROF_ANALYSIS_REPORT_H

#include "hprof/analysis/analysis.h"

typedef struct {
  size_t max_classes;  // In a table.
  size_t width;        // Paths are broken between steps to fit it.
  bool has_color;
  bool lists_duplicates;  // In place of the overview, which has only the worst.
} HeapTextStyle;

// Appends the totals, and then the answers to the query or, if it asked nothing, the classes and
// the leak suspects.
void heap_report_text(Buffer *out, const HeapAnalysis *analysis, const HeapTextStyle *style);

// Appends one object, on one line, that is also safe inside an HTML <script>.
void heap_report_json(Buffer *out, const HeapAnalysis *analysis, size_t max_classes);

#endif
