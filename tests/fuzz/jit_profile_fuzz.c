// Any bytes are either refused whole, or give records that can be written and read back unchanged.

#include "runtime/jit/jit_profile.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static JitProfileStatus rewrite(const Buffer *content, Buffer *out) {
  Interner records = {0};
  Error why_not;
  JitProfileStatus status = jit_profile_read(content, &records, &why_not);
  CHECK(status == JIT_PROFILE_READ || interner_count(&records) == 0, "a refusal left records");
  jit_profile_write(&records, out);
  interner_free(&records);
  return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
  SCOPED_BUFFER(content);
  SCOPED_BUFFER(once);
  SCOPED_BUFFER(twice);
  buffer_append(&content, bytes, length);
  rewrite(&content, &once);
  CHECK(rewrite(&once, &twice) == JIT_PROFILE_READ && strcmp(once.bytes, twice.bytes) == 0,
        "what was written did not read back");
  return 0;
}
