// --machine-code: each piece of code as it is compiled, under its source and its bytecode.
//
// A piece is shown as it is at first, when every path that has not been taken ends in a stub.
// Addresses differ from run to run, so those of code are replaced by names: see
// jit_describe_address.

#include <stdlib.h>

#include "runtime/jit/capstone.h"
#include "runtime/jit/jit_places.h"
#include "runtime/jit/jit_subsystem.h"
#include "runtime/kernel/log_file.h"
#include "runtime/kernel/subsystem.h"
#include "vm/disassemble.h"
#include "vm/source_lines.h"

enum { BYTECODE_INDENT = 9, MACHINE_INDENT = 15, LABEL_WIDTH = 7, MNEMONIC_WIDTH = 9 };

#define NOWHERE UINT32_MAX

typedef struct MachineCode {
  JitObserver observer;
  Mutex lock;  // Guards the rest.
  Capstone capstone;
  LogFile file;
} MachineCode;

// An address is the last operand. x86-64 gives that of a literal from the end of the instruction.
static void append_operands(const Thread *thread, const cs_insn *instruction, Buffer *out) {
  const char *operands = instruction->op_str;
  const char *last = strrchr(operands, ',') ? strrchr(operands, ',') + 2 : operands;
  const char *below = strstr(last, "[rip - ");
  uintptr_t address = below ? instruction->address + instruction->size -
                                  strtoull(below + strlen("[rip - "), NULL, 0)
                            : strtoull(last + (*last == '#'), NULL, 0);
  buffer_append(out, operands, (size_t)(last - operands));
  SCOPED_BUFFER(name);
  bool is_named = jit_describe_address(thread, (const uint8_t *)address, &name);
  text_append_printable_text(out, is_named ? buffer_text(&name) : last);
}

static void append_machine_code(MachineCode *view, const Thread *thread, const uint8_t *code,
                                const uint8_t *end, Buffer *out) {
  while (code < end) {
    SCOPED_BUFFER(label);
    jit_describe_address(thread, code, &label);
    buffer_printf(out, "%*s%-*s ", MACHINE_INDENT, "", LABEL_WIDTH, buffer_text(&label));
    const cs_insn *instruction = capstone_decode(&view->capstone, code, end);
    if (!instruction) return buffer_printf(out, "(%td bytes that are not known)\n", end - code);
    bool has_operands = instruction->op_str[0];
    buffer_printf(out, "%-*s", has_operands ? MNEMONIC_WIDTH : 0, instruction->mnemonic);
    if (has_operands) buffer_append_byte(out, ' ');
    append_operands(thread, instruction, out);
    buffer_append_byte(out, '\n');
    code += instruction->size;
  }
}

static void append_source(JitPlace before, JitPlace place, Buffer *out) {
  bool is_same_frame = before.function == place.function && before.depth == place.depth;
  if (!is_same_frame) {
    buffer_append_text(out, place.depth < before.depth ? "  -- back in " : "  -- inlined: ");
    jit_function_append(place.function, out);
    buffer_append_byte(out, '\n');
  }
  if (is_same_frame && before.offset != NOWHERE && jit_place_line(before) == jit_place_line(place))
    return;
  if (jit_place_line(place) == 0) return;
  buffer_printf(out, "%4u | ", jit_place_line(place));
  source_lines_append(&(SourceLines){.source = place.function->source}, jit_place_line(place), out);
  buffer_append_byte(out, '\n');
}

static void append_version(const Thread *thread, const JitMark *mark, Buffer *out) {
  SCOPED_BUFFER(types);
  jit_describe_version(mark->version, &types);
  buffer_printf(out, "%*sversion ", BYTECODE_INDENT, "");
  jit_describe_address(thread, mark->code, out);
  buffer_append_text(out, " assumes ");
  text_append_printable_text(out, types.length > 0 ? types.bytes : "nothing");
  buffer_append_byte(out, '\n');
  out->failed |= types.failed;
}

static void append_block(MachineCode *view, const Thread *thread, const JitBlock *block,
                         Buffer *out) {
  const JitMark *end = block->marks + block->mark_count;
  buffer_append_text(out, "== ");
  jit_function_append(block->marks[0].place.outermost, out);
  if (thread->id > 1) {
    buffer_append_text(out, " on thread ");
    text_append_printable_text(out, thread->name);
  }
  buffer_printf(out, ", because %s ==\n", block->reason);

  JitPlace shown = {block->marks[0].place.outermost, .offset = NOWHERE};
  for (const JitMark *mark = block->marks; mark < end; mark++) {
    const uint8_t *code_end = mark + 1 < end ? mark[1].code : block->code + block->size;
    append_source(shown, mark->place, out);
    shown = mark->place;
    // The first mark may be only for the code that leads up to its instruction.
    bool is_prelude = mark + 1 < end && mark == block->marks &&
                      mark[1].place.offset == shown.offset && mark[1].place.depth == shown.depth;
    bool is_superseded = is_prelude && mark[1].version && code_end == mark->code;
    if (mark->version && !is_superseded) append_version(thread, mark, out);
    if (!is_prelude) {
      buffer_printf(out, "%*s", BYTECODE_INDENT, "");
      disassemble_instruction(thread->vm, shown.function, shown.offset, out);
      buffer_append_byte(out, '\n');
    }
    append_machine_code(view, thread, mark->code, code_end, out);
  }
  buffer_append_byte(out, '\n');
}

static bool has_users_code(const JitBlock *block) {
  for (size_t i = 0; i < block->mark_count; i++) {
    JitPlace place = block->marks[i].place;
    if (describe_is_users(place.function) || describe_is_users(place.outermost)) return true;
  }
  return false;
}

static void on_compiled(void *context, Thread *thread, const JitBlock *block) {
  if (!has_users_code(block)) return;
  MachineCode *view = context;
  SCOPED_BUFFER(text);
  SCOPED_LOCK(&view->lock);
  append_block(view, thread, block, &text);
  log_file_write(&view->file, &text);
}

static void on_dropped(void *context, UNUSED Thread *thread, UNUSED size_t size,
                       const char *reason) {
  MachineCode *view = context;
  SCOPED_BUFFER(text);
  buffer_printf(&text, "== A thread's code is dropped, because %s ==\n\n", reason);
  SCOPED_LOCK(&view->lock);
  log_file_write(&view->file, &text);
}

static bool is_wanted(const Runtime *runtime) { return runtime->options.machine_code.is_on; }

static bool start(Runtime *runtime, Error *error) {
  MachineCode *view = runtime->machine_code;
  mutex_init(&view->lock, LOCK_DIAGNOSTIC);
  if (!capstone_open(&view->capstone, error) ||
      !log_file_open(&view->file, "the machine code", &runtime->options.machine_code, error)) {
    return false;
  }
  SCOPED_BUFFER(heading);
  if (runtime->jit) {
    view->observer = (JitObserver){view, on_compiled, .dropped = on_dropped};
    jit_observe(runtime->jit, &view->observer);
  } else {
    buffer_printf(&heading, "There is no machine code, because %s.\n", jit_why_off(runtime));
    log_file_write(&view->file, &heading);
  }
  return true;
}

static void release_file(Runtime *runtime) { log_file_release(&runtime->machine_code->file); }

static bool destroy(Runtime *runtime) {
  MachineCode *view = runtime->machine_code;
  log_file_close(&view->file, runtime);
  capstone_close(&view->capstone);
  mutex_destroy(&view->lock);
  return true;
}

const Subsystem machine_code_subsystem = {
    .name = "disassembler",
    .is_wanted = is_wanted,
    .size = sizeof(MachineCode),
    .start = start,
    .failure = STATUS_NO_INPUT,
    .after_start_up = release_file,
    .destroy = destroy,
};
