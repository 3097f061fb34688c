#include "profiler/formats/profile_output.h"

#include "base/output_file.h"
#include "base/text.h"

typedef struct {
  const char *extension;
  const char *viewer;
  bool holds_allocations;
  bool (*save)(Profile *profile, const char *path, Error *error);
} ProfileFormat;

static bool save_pprof(Profile *profile, const char *path, Error *error) {
  SCOPED_BUFFER(content);
  profile_append_pprof(profile, &content);
  return output_file_save(path, OUTPUT_GZIP, &content, error);
}

static bool save_folded(Profile *profile, const char *path, Error *error) {
  SCOPED_BUFFER(content);
  profile_append_folded(profile, &content);
  return output_file_save(path, OUTPUT_PLAIN, &content, error);
}

static const ProfileFormat FORMATS[] = {
    {".pb.gz", "nestbox profile", true, save_pprof},
    {".folded", "npx speedscope", true, save_folded},
    {".prof", "cat", false, profile_merge_art},
};

static const ProfileFormat *format_of(const char *path) {
  for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
    if (text_ends_with(path, FORMATS[i].extension)) return &FORMATS[i];
  }
  return NULL;
}

static const ProfileFormat *choose_format(const char *path, ProfileKind kind, Error *error) {
  const ProfileFormat *format = format_of(path);
  if (format && (kind != PROFILE_ALLOCATION || format->holds_allocations)) return format;
  if (kind == PROFILE_ALLOCATION) {
    error_set(error,
              "cannot write an allocation profile to %s: the name must end in .pb.gz (pprof) or "
              ".folded (flame graphs)",
              path);
  } else {
    error_set(error,
              "cannot write a profile to %s: the name must end in .pb.gz (pprof), .folded (flame "
              "graphs) or .prof (counts that add up over runs)",
              path);
  }
  return NULL;
}

bool profile_output_check_name(const char *path, ProfileKind kind, Error *error) {
  return choose_format(path, kind, error) != NULL;
}

bool profile_output_check(const char *path, ProfileKind kind, Error *error) {
  return choose_format(path, kind, error) && output_path_check(path, error);
}

const char *profile_output_viewer(const char *path) {
  const ProfileFormat *format = format_of(path);
  CHECK(format, "a profile's path was not checked");
  return format->viewer;
}

bool profile_output_save(Profile *profile, const char *path, Error *error) {
  const ProfileFormat *format = choose_format(path, profile->kind, error);
  return format && format->save(profile, path, error);
}

void profile_read_kept_line(UNUSED void *context, const MethodInfo *method, uint32_t line,
                            Buffer *out) {
  uint32_t first = method_first_kept_line(method);
  const char *text = line >= first ? method->source : "";
  for (uint32_t at = first; at < line && *text; at++) {
    text = strchrnul(text, '\n');
    text += *text == '\n';
  }
  buffer_append(out, text, strcspn(text, "\n"));
}
