// Any bytes must be either refused with an offset, or analysed in every way and reported.

#include "hprof/analysis/report.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

// The name of a class that has instances, so that the queries have something to answer.
static const char *pick_class(const HeapAnalysis *overview, size_t choice) {
  size_t count = overview->classes.count;
  return count > 0 ? overview->classes.items[choice % count].name : NULL;
}

static void report(const HeapAnalysis *analysis) {
  SCOPED_BUFFER(out);
  heap_report_text(&out, analysis, &(HeapTextStyle){.max_classes = 5, .width = 40});
  heap_report_json(&out, analysis, SIZE_MAX);
  CHECK(!out.failed && !memchr(out.bytes, '\x1b', out.length), "a name could drive a terminal");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  HprofDump dump;
  Error error;
  ExitStatus status = hprof_dump_from_memory(&dump, bytes, length, NULL, &error);
  if (status != STATUS_OK) {
    CHECK(status == STATUS_BAD_DATA && strstr(error.message, "offset"), "a refusal has no offset");
    if (hprof_dump_from_part(&dump, bytes, length, &error) != STATUS_OK) return 0;
  }
  HeapAnalysis overview, details;
  status = heap_analyze(&overview, &dump, &(HeapQuery){.top = 2}, NULL, &error);
  CHECK(status == STATUS_OK, "a dump that was read could not be analysed");
  report(&overview);

  HeapAnalysis empty = {0};
  HeapQuery query = {.top = 12,
                     .instances_of = pick_class(&overview, dump.time_ms & 0xff),
                     .paths_to = pick_class(&overview, dump.time_ms >> 8),
                     .wants_dominators = true,
                     .baseline = &empty};
  if (heap_analyze(&details, &dump, &query, NULL, &error) == STATUS_OK) {
    report(&details);
    heap_analysis_free(&details);
  }
  heap_analysis_free(&overview);
  hprof_dump_free(&dump);
  return 0;
}
