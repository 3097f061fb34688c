#include "vm/last_resort.h"

#include <stdlib.h>

#include "gc/mutators.h"
#include "vm/frames.h"

// The tables that the VM grows under its locks are far smaller than this.
enum { LEAST_BYTES = 8 << 20 };

typedef ARRAY(const void *) Cells;

// An optimiser may keep only a pointer into an object, where the marker wants its start.
NOINLINE __attribute__((no_sanitize("address"))) static bool list_held_cells(const Run *run,
                                                                             Cells *cells) {
  for (const uintptr_t *word = __builtin_frame_address(0); (uintptr_t)word < (uintptr_t)run;
       word++) {
    const void *cell = gc_cell_around(*word);
    if (cell && !ARRAY_PUSH(cells, cell)) return false;
  }
  return true;
}

void collect_as_last_resort(Thread *thread, size_t size) {
  const Fiber *fiber = thread->fiber;
  if (!gc_is_exact() || size < LEAST_BYTES || size > gc_heap_limit()) return;
  if (!fiber || thread->is_compiling || thread->allocator.is_stressed) return;
  const Function *running = frames_of_thread(thread).function;
  if (!running || running->native.run) return;

  __builtin_unwind_init();  // Puts the machine's registers on the stack.
  Cells cells = {0};
  if (list_held_cells(thread->run, &cells)) {
    const Kept *outer = thread->kept;
    Kept locals = {outer, cells.items, cells.count * sizeof *cells.items, thread};
    Kept registers = {&locals, fiber->stack, fiber->stack_size * sizeof(Value), thread};
    thread->kept = &registers;
    CHECK(gc_meet_needs(&thread->allocator), "a refused allocation overdrew the heap");
    thread->kept = outer;
  }
  free(cells.items);
}
