#include <unistd.h>

#include "base/output_path.h"
#include "base/text.h"
#include "runtime/coverage/covered_file.h"

typedef struct {
  size_t run;
  size_t all;
} Share;

static Share share_of(const CoveredPoints *points, Share *total) {
  Share share = {0};
  for (size_t i = 0; i < points->count; i++) {
    share.run += points->items[i].has_run;
    share.all += points->items[i].line != 0;
  }
  total->run += share.run;
  total->all += share.all;
  return share;
}

// It rounds down, so that 100.0% means all.
static void append_share(Share share, Buffer *out) {
  size_t thousandths = share.all ? share.run * 1000 / share.all : 0;
  buffer_printf(out, "%6zu/%-6zu", share.run, share.all);
  if (share.all) {
    buffer_printf(out, "%3zu.%zu%%", thousandths / 10, thousandths % 10);
  } else {
    buffer_append_text(out, "     -");
  }
}

// A range goes on across lines that have no code.
static void append_missed(const CoveredPoints *lines, Buffer *out) {
  const char *separator = ": missed ";
  for (size_t next = 0; next < lines->count; next++) {
    uint32_t first = 0, last = 0;
    for (; next < lines->count && !lines->items[next].has_run; next++) {
      last = lines->items[next].line ?: last;
      first = first ?: last;
    }
    if (!first) continue;
    buffer_printf(out, "%s%u", separator, first);
    if (last != first) buffer_printf(out, "-%u", last);
    separator = ", ";
  }
}

const char *covered_file_name(const CoveredFile *file) {
  const char *path = file->path;
  char folder[PATH_MAX];
  if (!getcwd(folder, sizeof folder) || !text_starts_with(path, folder)) return path;
  return path[strlen(folder)] == '/' ? path + strlen(folder) + 1 : path;
}

void coverage_append_table(const CoveredFiles *files, Buffer *out) {
  Share lines = {0}, methods = {0};
  buffer_printf(out, "Coverage\n%19s%19s  File\n", "Lines", "Methods");
  for (size_t i = 0; i < files->count; i++) {
    const CoveredFile *file = &files->items[i];
    append_share(share_of(&file->lines, &lines), out);
    append_share(share_of(&file->methods, &methods), out);
    buffer_printf(out, "  %s", covered_file_name(file));
    append_missed(&file->lines, out);
    buffer_append_byte(out, '\n');
  }
  if (files->count == 1) return;
  append_share(lines, out);
  append_share(methods, out);
  buffer_append_text(out, "  in all\n");
}
