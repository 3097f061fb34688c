#include "runtime/report/page.h"

#include <string.h>

#include "base/embed.h"
#include "base/output_file.h"

EMBED_FILE(report_html, "runtime/report/page/page.html");
EMBED_FILE(report_css, "runtime/report/page/page.css");
EMBED_FILE(report_format_js, "runtime/report/page/format.js");
EMBED_FILE(report_widgets_js, "runtime/report/page/widgets.js");
EMBED_FILE(report_chart_js, "runtime/report/page/chart.js");
EMBED_FILE(report_live_heap_js, "runtime/report/page/live_heap.js");
EMBED_FILE(report_call_tree_js, "runtime/report/page/call_tree.js");
EMBED_FILE(report_source_js, "runtime/report/page/source.js");
EMBED_FILE(report_flame_js, "runtime/report/page/flame.js");
EMBED_FILE(report_compiler_js, "runtime/report/page/compiler.js");
EMBED_FILE(report_collector_js, "runtime/report/page/collector.js");
EMBED_FILE(report_heap_js, "runtime/report/page/heap.js");
EMBED_FILE(report_timeline_js, "runtime/report/page/timeline.js");
EMBED_FILE(report_summary_js, "runtime/report/page/summary.js");
EMBED_FILE(report_main_js, "runtime/report/page/main.js");

// They share one scope, and only the last runs anything.
static const char *const SCRIPTS[] = {
    report_format_js,  report_widgets_js,   report_chart_js,     report_source_js,
    report_flame_js,   report_collector_js, report_heap_js,      report_timeline_js,
    report_summary_js, report_live_heap_js, report_call_tree_js, report_compiler_js,
    report_main_js,
};

// Copies the template from `rest` to the end of `tag`, and returns what is left of it. Only the
// template is ever searched, so nothing in the data can be taken for a tag.
static const char *copy_through(Buffer *out, const char *rest, const char *tag) {
  const char *found = strstr(rest, tag);
  CHECK(found, "page.html lacks an element that page.c fills");
  const char *end = found + strlen(tag);
  buffer_append(out, rest, (size_t)(end - rest));
  return end;
}

bool report_page_save(const char *path, const Buffer *data, Error *error) {
  if (data->failed) return error_set(error, "cannot write %s: out of memory", path);
  SCOPED_BUFFER(page);
  const char *rest = copy_through(&page, report_html, "<style>");
  buffer_append_text(&page, report_css);
  rest = copy_through(&page, rest, "<script id=\"data\" type=\"application/json\">");
  buffer_append(&page, data->bytes, data->length);
  rest = copy_through(&page, rest, "<script>");
  for (size_t i = 0; i < COUNT_OF(SCRIPTS); i++) buffer_append_text(&page, SCRIPTS[i]);
  buffer_append_text(&page, rest);
  // Private, since it holds the script's source, and keys from its heap.
  return output_file_save(path, OUTPUT_PRIVATE, &page, error);
}
