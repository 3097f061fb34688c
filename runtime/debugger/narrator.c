#include "runtime/debugger/narrator.h"

#include "base/console.h"
#include "base/text.h"
#include "vm/describe.h"
#include "vm/disassemble.h"
#include "vm/loops.h"

enum { VALUES_COLUMN = 76, MAX_SHOWN_READS = 8 };

// Registers

typedef struct {
  Register wanted;
  bool is_live;
} LivenessQuery;

static void check_register(void *context, Register reg, UNUSED const LocalEntry *local) {
  LivenessQuery *query = context;
  query->is_live |= reg == query->wanted;
}

// These take the place where the thread is now.

static bool is_live(const Place *place, Register reg) {
  Frame frame = frames_of_fiber(place->fiber);
  LivenessQuery query = {.wanted = reg};
  frame_visit_live_registers(&frame, check_register, &query);
  return query.is_live;
}

static void append_register(const Place *place, Register reg, Buffer *out) {
  disassemble_register(place->function, place->offset, reg, out);
  buffer_append_byte(out, '=');
  describe_value(place->fiber->registers[reg], out);
}

// Appends registers, the first after `separator` and the rest after commas.
typedef struct {
  const Place *place;
  Buffer *out;
  const char *separator;
  Register listed[MAX_SHOWN_READS];
  size_t count;
} RegisterList;

static void list_register(void *context, Register reg) {
  RegisterList *list = context;
  if (list->count > MAX_SHOWN_READS || !is_live(list->place, reg)) return;
  for (size_t i = 0; i < list->count; i++) {
    if (list->listed[i] == reg) return;
  }
  buffer_append_text(list->out, list->count > 0 ? ", " : list->separator);
  if (list->count < MAX_SHOWN_READS) {
    list->listed[list->count] = reg;
    append_register(list->place, reg, list->out);
  } else {
    buffer_append_text(list->out, "...");
  }
  list->count++;
}

// Of a loop's three registers, only one means much to a reader.
static void list_loop(RegisterList *list, Register first) {
  if (!is_live(list->place, first + LOOP_REGISTERS - 1)) return;
  const Loop *loop = (const Loop *)&list->place->fiber->registers[first];
  list_register(list, loop_is_counting(loop) ? first + 1 : first);
}

// Lines

static void start_line(const Narrator *narrator, Buffer *out) {
  const Thread *thread = narrator->thread;
  if (thread->id == 1) return;
  buffer_append_byte(out, '[');
  text_append_printable_text(out, thread->name);
  buffer_append_text(out, "] ");
}

static void append_function(const Function *function, Buffer *out) {
  SCOPED_BUFFER(name);
  function_append_full_name(function, &name);
  text_append_printable(out, name.bytes, name.length);
}

static void show_source_line(Narrator *narrator, const Place *place) {
  if (narrator->heading_function == place->function &&
      narrator->heading_line == place_line(place)) {
    return;
  }
  narrator->heading_function = place->function;
  narrator->heading_line = place_line(place);
  if (narrator->source.source != place->function->source) {
    narrator->source = (SourceLines){.source = place->function->source};
  }
  start_line(narrator, &narrator->text);
  buffer_printf(&narrator->text, "%4u | ", place_line(place));
  source_lines_append(&narrator->source, place_line(place), &narrator->text);
  buffer_append_byte(&narrator->text, '\n');
}

static void append_instruction(Narrator *narrator, const Place *place, const char *margin,
                               Buffer *out) {
  start_line(narrator, out);
  size_t start = out->length;
  buffer_append_text(out, margin);
  disassemble_instruction(narrator->thread->vm, place->function, place->offset, out);
  size_t width = out->length - start;
  buffer_printf(out, "%*s", width < VALUES_COLUMN ? (int)(VALUES_COLUMN - width) : 0, "");

  Instruction instruction = instruction_decode(place->function->code + place->offset);
  RegisterList reads = {.place = place, .out = out, .separator = "  read "};
  instruction_visit_reads(&instruction, list_register, &reads);
  const Operand *first = &instruction.operands[0];
  if (instruction.operand_count > 0 && first->kind == OPERAND_LOOP) {
    list_loop(&reads, (Register)first->value);
  }
}

static void end_line(Buffer *out) {
  while (out->length > 0 && out->bytes[out->length - 1] == ' ') {
    buffer_truncate(out, out->length - 1);
  }
  buffer_append_byte(out, '\n');
}

static void take_begun_line(Narrator *narrator) {
  if (narrator->begun.length == 0) return;
  buffer_append(&narrator->text, narrator->begun.bytes, narrator->begun.length);
  end_line(&narrator->text);
  buffer_truncate(&narrator->begun, 0);
}

void narrator_begin_instruction(Narrator *narrator, const Place *place) {
  show_source_line(narrator, place);
  append_instruction(narrator, place, "         ", &narrator->begun);
  // An import runs the compiler, which may have things of its own to print.
  if (opcode_at(place->fiber->pc) == OP_IMPORT) take_begun_line(narrator);
}

void narrator_point_at(Narrator *narrator, const Place *place) {
  show_source_line(narrator, place);
  append_instruction(narrator, place, "    next ", &narrator->text);
  end_line(&narrator->text);
}

static void append_effects(const Place *from, const Place *to, Buffer *out) {
  Instruction instruction = instruction_decode(from->function->code + from->offset);
  bool has_jumped = to->offset != from->offset + instruction.size;
  bool is_loop_start = instruction.opcode == OP_FOR_START ||
                       (instruction.opcode == OP_FOR_RANGE_START && has_jumped);
  // A test that jumps has done without its result, whose register may be in use for another value.
  bool is_test = text_starts_with(opcode_name(instruction.opcode), "TEST_");
  RegisterList writes = {.place = to, .out = out, .separator = "  wrote "};
  for (int i = 0; i < instruction.operand_count && !(is_test && has_jumped); i++) {
    const Operand *operand = &instruction.operands[i];
    if (is_loop_start && (operand->kind == OPERAND_LOOP || operand->kind == OPERAND_WRITE)) {
      list_loop(&writes, (Register)operand->value);
    } else if (operand->kind == OPERAND_WRITE) {
      list_register(&writes, (Register)operand->value);
    }
  }
  if (has_jumped) buffer_printf(out, "  went to @%04u", to->offset);
}

void narrator_end_instruction(Narrator *narrator, const Place *from, const Place *to) {
  if (narrator->begun.length == 0) return;
  if (place_move(from, to) == MOVE_WITHIN_FRAME) append_effects(from, to, &narrator->begun);
  take_begun_line(narrator);
}

// Calls, returns and switches

void narrator_meet_fiber(Narrator *narrator, Fiber *fiber) {
  uint64_t *number = word_map_insert(&narrator->fiber_numbers, fiber_id(fiber));
  if (number && *number == 0) *number = ++narrator->last_fiber_number;
}

static unsigned long long fiber_number(const Narrator *narrator, const Place *place) {
  const uint64_t *number = word_map_find(&narrator->fiber_numbers, place->fiber_id);
  return number ? *number : 0;
}

static void append_entry(const Place *to, bool is_shown, Buffer *out) {
  append_function(to->function, out);
  if (!is_shown) {
    buffer_append_text(out, ", stepped over");
    return;
  }
  RegisterList arguments = {.place = to, .out = out, .separator = " with "};
  // Only a method has a receiver to speak of.
  uint8_t kind = to->function->kind;
  Register first = kind == FUNCTION_METHOD || kind == FUNCTION_CONSTRUCTOR ? 0 : 1;
  for (Register reg = first; reg <= to->function->arity; reg++) list_register(&arguments, reg);
}

static Register result_register(const Place *place) {
  return call_site_before(place->fiber->pc)->result;
}

static void append_return(const Place *to, bool is_shown, Buffer *out) {
  buffer_append_text(out, "<- return ");
  describe_value(to->fiber->registers[result_register(to)], out);
  if (!to->function) return;
  buffer_append_text(out, " to ");
  append_function(to->function, out);
  if (!is_shown) return;
  list_register(&(RegisterList){.place = to, .out = out, .separator = ": wrote "},
                result_register(to));
}

static bool has_ended(const Place *from) {
  return from->fiber && (!from->function || LOAD_RELAXED(from->fiber->state) == FIBER_FAILED);
}

static void append_switch(const Narrator *narrator, const Place *from, const Place *to,
                          bool is_shown, Buffer *out) {
  buffer_append_text(out, "== ");
  if (has_ended(from)) {
    buffer_printf(out, "fiber %llu %s", fiber_number(narrator, from),
                  from->function ? "failed with " : "ended");
    if (from->function) describe_value(from->fiber->error, out);
    buffer_append_text(out, "; ");
  }
  buffer_printf(out, "%s fiber %llu in ", to->offset == 0 ? "start" : "switch to",
                fiber_number(narrator, to));
  if (to->offset == 0) {
    append_entry(to, is_shown, out);
    return;
  }
  append_function(to->function, out);
  if (!is_shown) return;
  list_register(&(RegisterList){.place = to, .out = out, .separator = ": wrote "},
                result_register(to));
}

void narrator_tell_move(Narrator *narrator, const Place *from, const Place *to,
                        bool shows_builtins) {
  CHECK(to->fiber, "a thread has moved to nowhere");
  Move move = place_move(from, to);
  bool is_shown = place_is_shown(to, shows_builtins);
  bool matters =
      move == MOVE_SWITCH ? to->function != NULL : is_shown || place_is_shown(from, shows_builtins);
  if (move == MOVE_WITHIN_FRAME || !matters) return;

  Buffer *out = &narrator->text;
  start_line(narrator, out);
  if (move == MOVE_CALL) {
    buffer_append_text(out, "-> call ");
    append_entry(to, is_shown, out);
  } else if (move == MOVE_RETURN) {
    append_return(to, is_shown, out);
  } else {
    append_switch(narrator, from, to, is_shown, out);
  }
  buffer_append_byte(out, '\n');
  if (is_shown && to->function == narrator->heading_function && move != MOVE_RETURN) {
    narrator->heading_function = NULL;
  }
}

// Printing

void narrator_print(Narrator *narrator) {
  if (narrator->text.length == 0) return;
  // Shutdown may free the narrator while a slow terminal holds us up.
  SCOPED_BUFFER(text);
  text = narrator->text;
  narrator->text = (Buffer){0};
  SCOPED_STATE(narrator->thread, THREAD_NATIVE);
  console_write_error(text.bytes, text.length);
}

void narrator_print_unfinished(Narrator *narrator) {
  take_begun_line(narrator);
  narrator_print(narrator);
}

void narrator_destroy(Narrator *narrator) {
  take_begun_line(narrator);
  if (narrator->text.length > 0) console_write_error(narrator->text.bytes, narrator->text.length);
  buffer_free(&narrator->begun);
  buffer_free(&narrator->text);
  word_map_free(&narrator->fiber_numbers);
}
