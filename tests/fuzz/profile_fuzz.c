// Any bytes, as pprof data and as folded stacks, must be either refused with a cause, or answer
// every question.

#include "profiler/formats/profile_input.h"
#include "profiler/formats/profile_queries.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static void ask(const StoredProfile *stored) {
  const Profile *profile = &stored->profile;
  ProfileTableOptions options = {
      .read_line = profile_read_kept_line, .title = stored->measure, .is_count = stored->is_count};
  SCOPED_BUFFER(out);
  profile_append_table(profile, &options, &out);
  profile_append_diff(&(Profile){0}, profile, &options, &out);
  uint32_t count = stack_table_method_count(&profile->stacks);
  for (MethodId id = count - MIN(count, 4); id < count; id++) {
    const char *name = stack_table_method(&profile->stacks, id).name;
    Error error;
    CHECK(profile_append_callers(profile, name, &options, &out, &error) ==
              profile_append_listing(profile, name, &options, &out, &error),
          "only one of two questions found the method");
  }
  CHECK(!out.failed && !memchr(out.bytes, '\x1b', out.length), "a name could drive a terminal");
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  for (int is_folded = 0; is_folded < 2; is_folded++) {
    StoredProfile stored = {0};
    Error error;
    if ((is_folded ? profile_read_folded : profile_read_pprof)(&stored, (const char *)bytes, length,
                                                               &error)) {
      ask(&stored);
    } else {
      CHECK(stored.failure == STATUS_BAD_DATA && !strchr(error.message, '\x1b'),
            "a refusal has the wrong status, or could drive a terminal");
    }
    profile_free(&stored.profile);
  }
  return 0;
}
