#include "jit/machine/code_memory.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { RESERVED = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE };

bool code_memory_open(CodeMemory *memory, size_t size) {
  uint8_t *fixed = mmap(NULL, CODE_MEMORY_FIXED_SIZE + size, PROT_NONE, RESERVED, -1, 0);
  if (fixed == MAP_FAILED) return false;
  *memory = (CodeMemory){fixed, fixed + CODE_MEMORY_FIXED_SIZE, size, NULL};
  return true;
}

static void drop_alias(CodeMemory *memory) {
  if (memory->alias) munmap(memory->alias, memory->size);
  memory->alias = NULL;
}

void code_memory_close(CodeMemory *memory) {
  drop_alias(memory);
  if (memory->fixed) munmap(memory->fixed, CODE_MEMORY_FIXED_SIZE + memory->size);
  *memory = (CodeMemory){0};
}

static bool map_privately(CodeMemory *memory) {
  drop_alias(memory);
  return mmap(memory->start, memory->size, PROT_NONE, RESERVED | MAP_FIXED, -1, 0) != MAP_FAILED;
}

void code_memory_discard(CodeMemory *memory) {
  if (memory->fixed) map_privately(memory);
}

static bool map_twice(CodeMemory *memory) {
  // A file in memory counts against this limit too, and going past it is a fatal signal.
  struct rlimit limit;
  if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || limit.rlim_cur < memory->size) return false;
  int fd = memfd_create("nestbox-jit", MFD_CLOEXEC);
  if (fd < 0) return false;
  void *alias = MAP_FAILED;
  if (ftruncate(fd, (off_t)memory->size) == 0 &&
      mmap(memory->start, memory->size, PROT_READ | PROT_EXEC, MAP_SHARED | MAP_FIXED, fd, 0) !=
          MAP_FAILED) {
    alias = mmap(NULL, memory->size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
  }
  close(fd);
  memory->alias = alias == MAP_FAILED ? NULL : alias;
  return memory->alias;
}

// Writes a function that returns `answer`, and tells whether it does.
static bool runs_as_written(CodeMemory *memory, int answer) {
  uint8_t bytes[2 * MAX_JUMP_SIZE];
  Assembler code = {bytes, 0, memory->start};
  asm_move(&code, REG_SCRATCH, number(answer));
  asm_return(&code);
  return code_memory_write(memory, &code) && ((int (*)(void))memory->start)() == answer;
}

bool code_memory_renew(CodeMemory *memory) {
  drop_alias(memory);
  return (map_twice(memory) && runs_as_written(memory, 1) && runs_as_written(memory, 2)) ||
         map_privately(memory);
}

bool code_memory_write(CodeMemory *memory, const Assembler *code) {
  uint8_t *to = (uint8_t *)code->origin;
  if (memory->alias && to >= memory->start) {
    memcpy(memory->alias + (to - memory->start), code->bytes, code->length);
  } else {
    size_t lead = (uintptr_t)to % (size_t)getpagesize();
    if (mprotect(to - lead, lead + code->length, PROT_READ | PROT_WRITE) != 0) return false;
    memcpy(to, code->bytes, code->length);
    if (mprotect(to - lead, lead + code->length, PROT_READ | PROT_EXEC) != 0) return false;
  }
  __builtin___clear_cache((char *)to, (char *)to + code->length);
  return true;
}
