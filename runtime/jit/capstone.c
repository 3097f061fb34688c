#include "runtime/jit/capstone.h"

#include <dlfcn.h>
#include <stdio.h>

#ifdef __aarch64__
#define MACHINE CS_ARCH_ARM64, CS_MODE_ARM
#else
#define MACHINE CS_ARCH_X86, CS_MODE_64
#endif

// Its structs differ between versions, so only that of our headers will do.
static bool load(Capstone *capstone) {
  char name[32];
  snprintf(name, sizeof name, "libcapstone.so.%d", CS_API_MAJOR);
  void *library = dlopen(name, RTLD_NOW);
  if (!library) return false;
#define FIND_FUNCTION(function) \
  if (!(capstone->function = dlsym(library, #function))) return false;
  CAPSTONE_FUNCTIONS(FIND_FUNCTION)
#undef FIND_FUNCTION
  return true;
}

bool capstone_open(Capstone *capstone, Error *error) {
  if (!load(capstone)) return error_set(error, "--machine-code needs Capstone: %s", dlerror());
  if (capstone->cs_open(MACHINE, &capstone->handle) != CS_ERR_OK) {
    return error_set(error, "--machine-code needs a Capstone that knows this processor");
  }
  capstone->instruction = capstone->cs_malloc(capstone->handle);
  return capstone->instruction || error_out_of_memory(error);
}

void capstone_close(Capstone *capstone) {
  if (capstone->instruction) capstone->cs_free(capstone->instruction, 1);
  if (capstone->handle) capstone->cs_close(&capstone->handle);
}

const cs_insn *capstone_decode(Capstone *capstone, const uint8_t *code, const uint8_t *end) {
  size_t size = (size_t)(end - code);
  uint64_t address = (uintptr_t)code;
  bool is_valid =
      capstone->cs_disasm_iter(capstone->handle, &code, &size, &address, capstone->instruction);
  return is_valid ? capstone->instruction : NULL;
}
