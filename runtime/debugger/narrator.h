// Tells, on standard error, what one thread does.
//
// An instruction's line holds what it read and what it wrote, so it is begun before the instruction
// runs and printed before the next. A register that the program will not use again may hold
// anything, so a value is shown only if the liveness analysis vouches for it.

#ifndef NESTBOX_RUNTIME_DEBUGGER_NARRATOR_H
#define NESTBOX_RUNTIME_DEBUGGER_NARRATOR_H

#include "base/hash.h"
#include "vm/module.h"
#include "vm/place.h"
#include "vm/source_lines.h"

// Set `thread`, and zero the rest. It must lie where the collector sees it.
typedef struct {
  Thread *thread;
  Buffer begun;  // The line of the instruction in progress, if that is being told.
  Buffer text;   // Whole lines, not printed yet.
  SourceLines source;
  const Function *heading_function;  // The source line that was shown last.
  uint32_t heading_line;
  WordMap fiber_numbers;
  uint64_t last_fiber_number;
} Narrator;

// Prints what is left.
void narrator_destroy(Narrator *narrator);

// Ends the line of the instruction at `from`, if it was begun.
void narrator_end_instruction(Narrator *narrator, const Place *from, const Place *to);
// Tells of a call, a return or a switch, unless it concerns only code that is not shown.
void narrator_tell_move(Narrator *narrator, const Place *from, const Place *to,
                        bool shows_builtins);
// Gives it the next number, unless it has one. Every fiber must come here, told of or not.
void narrator_meet_fiber(Narrator *narrator, Fiber *fiber);

void narrator_begin_instruction(Narrator *narrator, const Place *place);
// Shows the instruction that will run next, with an arrow.
void narrator_point_at(Narrator *narrator, const Place *place);

// Prints the whole lines. The thread must be runnable, and is not while it writes.
void narrator_print(Narrator *narrator);
// Prints all, for an instruction that will have no next one.
void narrator_print_unfinished(Narrator *narrator);

static inline bool place_is_shown(const Place *place, bool shows_builtins) {
  const Function *function = place->function;
  return function && function->line_count > 0 && (shows_builtins || !function->module->builtin);
}

#endif
