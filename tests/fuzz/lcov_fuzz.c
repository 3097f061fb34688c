// Any bytes in a coverage file must be refused with a reason, or added to. The sum must be LCOV
// again, and hold every byte of a file that has no record of ours.

#include <string.h>

#include "runtime/coverage/lcov.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t length) {
  CoveredPoint lines[] = {{0}, {1, true, 0}, {0}, {3, false, 0}}, methods[] = {{3, true, 0}};
  CoveredFile file = {"a.wren", true, .lines = {lines, COUNT_OF(lines), 0},
                      .methods = {methods, 1, 0}};
  CHECK(interner_add(&file.method_names, "A.b", 3) == 0, "out of memory");
  SCOPED_BUFFER(earlier);
  SCOPED_BUFFER(sum);
  buffer_append(&earlier, data, length);
  Error error = {""};
  if (lcov_add(&(CoveredFiles){&file, 1, 1}, &earlier, &sum, &error)) {
    CHECK(lcov_check(&sum, &error), "the sum is not LCOV");
    CHECK(memmem(data, length, "nestbox1", 8) ||
              (sum.length > length && memcmp(sum.bytes, data, length) == 0),
          "another tool's records changed");
  } else {
    CHECK(error.message[0] && sum.length == 0, "a refusal has no reason, or an effect");
  }
  interner_free(&file.method_names);
  return 0;
}
