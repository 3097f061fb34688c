// A survey of a function: what the code ahead of each instruction will do with the registers.
//
// The compiler itself only ever looks backwards, at the path that it has taken. This is the one
// pass that looks the other way. It carries three sets of registers from each instruction to those
// that lead to it, until nothing changes.

#ifndef NESTBOX_JIT_SURVEY_H
#define NESTBOX_JIT_SURVEY_H

#include "vm/function.h"

// A frame's registers, and those of the frames inlined in it, must fit in one set.
enum { CONTEXT_SLOTS = 128, MAX_SURVEYED_CODE = 128 * 1024 };

typedef unsigned __int128 SlotSet;

static inline SlotSet slot_bit(int index) { return (SlotSet)1 << index; }
static inline SlotSet slots_below(int index) { return slot_bit(index) - 1; }
static inline bool slot_set_has(SlotSet set, int index) { return set >> index & 1; }

typedef struct {
  SlotSet reads, writes;
} LoopNote;

// What holds just before an instruction.
typedef struct {
  SlotSet needed;  // The program will read these.
  SlotSet live;    // These too, and the locals in scope, which a diagnostic or the collector may.
  SlotSet wanted_whole;  // On their way to a subscript, a range, `%` or a bit operator.
  const LoopNote *loop;  // The innermost loop around it, or NULL.
  uint8_t size;
  uint8_t local_count;  // The locals in scope are the lowest registers.
  bool is_join;         // More than one instruction leads here.
  bool is_loop_top;
  bool starts_line;
  bool leaves_line;  // It is a jump that may lead to another line or back.
} Note;

typedef struct {
  const Function *function;
  const char *refusal;  // Why it cannot be compiled, in which case it has no notes; or NULL.
  Note *notes;
  uint16_t *note_numbers;  // By offset, in units of the shortest instruction.
  uint32_t note_count;
  uint32_t return_count;
  bool is_called_often;           // Even a script may be, if Meta has made a Fn of it.
  struct InlineFrame *own_frame;  // For when it is not inlined.
} Survey;

enum { SHORTEST_INSTRUCTION = 4 };

static inline const Note *survey_note_at(const Survey *survey, const uint8_t *pc) {
  return &survey->notes[survey->note_numbers[(pc - survey->function->code) / SHORTEST_INSTRUCTION]];
}

// The survey lasts as long as the cache's code.
struct CodeCache;
Survey *survey_new(struct CodeCache *cache, const Function *function);

#endif
