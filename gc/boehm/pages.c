// Getting Boehm's memory from the system, in one well-placed run of huge pages.
//
// Left alone, Boehm maps pieces of odd sizes, and each 4 KB of them costs a page fault. In a script
// that runs for a tenth of a second, those take a tenth of the time. Boehm has no hook for this, so
// the Makefile has the linker send its calls here. That works only where its archive is linked in,
// as it is in the command line. Anywhere else this file is not used.

#include <sys/mman.h>

#include "base/system_memory.h"
#include "gc/boehm/boehm.h"

// Enough for a short script. In a virtual machine, touching a huge page may take longer than that.
enum { SMALL_HEAP_BYTES = 1 << 20 };
// The system puts other mappings next to one another, so this far off the heap has room to grow.
#define ELBOW_ROOM_BYTES ((uintptr_t)1 << 36)

// The latest run of huge pages, and how much of it has been given out. Guarded by Boehm's lock.
static uintptr_t first, next, end;

void boehm_advise_pages(void) {
  if (first == end) return;
  if (GC_get_unmapped_bytes() > 0) {
    system_memory_avoid_huge_pages((void *)first, end - first);
  } else {
    system_memory_prefer_huge_pages((void *)first, end - first);
  }
}

// If the place is taken, the system chooses another, and the heap goes on from there.
static bool map_more(size_t size, bool wants_huge_pages) {
  void *start = mmap((void *)end, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) return false;
  if ((uintptr_t)start != end) first = next = (uintptr_t)start;
  end = (uintptr_t)start + size;
  if (wants_huge_pages) {
    system_memory_prefer_huge_pages(start, size);
  } else {
    first = end;
  }
  return true;
}

// A 32-bit store over half of a stale pointer leaves a word on the stack that points just past a
// multiple of 4 GB, and keeps the object there. So the heap begins well clear of one, and has 3 GB
// before the next.
static uintptr_t choose_place(void) {
  const uintptr_t period = (uintptr_t)1 << 32, eighth = period / 8;
  uintptr_t far = (uintptr_t)&end + ELBOW_ROOM_BYTES;
  return far - far % period + eighth + far % eighth / HUGE_PAGE_BYTES * HUGE_PAGE_BYTES;
}

void *boehm_get_memory(size_t size) __asm__("__wrap_GC_unix_get_mem");

void *boehm_get_memory(size_t size) {
  if (!end) {
    next = end = choose_place() - SMALL_HEAP_BYTES;
    if (!map_more(SMALL_HEAP_BYTES, false)) return NULL;
  }
  // The whole size, in case it must go elsewhere. If `ulimit` allows, up to the end of a huge page.
  size_t rest_of_page = -(end + size) % HUGE_PAGE_BYTES;
  if (size > end - next && !map_more(size + rest_of_page, true) && !map_more(size, true))
    return NULL;
  next += size;
  return (void *)(next - size);
}
