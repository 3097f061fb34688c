#include "runtime/ffi/ffi.h"

#include <stdlib.h>

#include "runtime/ffi/callback.h"

bool ffi_start(Runtime *runtime, Error *error) {
  runtime->ffi = calloc(1, sizeof *runtime->ffi);
  return runtime->ffi || error_out_of_memory(error);
}

void ffi_stop(Runtime *runtime) {
  if (runtime->ffi) callbacks_close(runtime);
}

void ffi_delete(Runtime *runtime) {
  free(runtime->ffi);
  runtime->ffi = NULL;
}
