// A Function is compiled code: a module's body, a method or a block.
//
// It is immutable once it can run, but for its marks (marks.h). The compiler's output for a method
// is a template, of which each execution of the class statement makes a copy with that class's
// field offsets, superclass and static fields filled in (see class_definition.c).

#ifndef NESTBOX_VM_FUNCTION_H
#define NESTBOX_VM_FUNCTION_H

#include "vm/naming.h"
#include "vm/native.h"

typedef enum {
  FUNCTION_SCRIPT,
  FUNCTION_METHOD,
  FUNCTION_CONSTRUCTOR,
  FUNCTION_BLOCK,
  FUNCTION_NATIVE,     // A frame for a method written in C.
  FUNCTION_CALL_STUB,  // Sends one message on behalf of C code.
} FunctionKind;

// The code from `offset` up to the next entry's came from `line`. Whatever the path, a line runs
// only if one of its entries starts; the moves and jumps where two paths join are no part of it.
typedef struct {
  uint32_t offset;
  uint32_t line;
} LineEntry;

// A named register, and the code in which it is in scope. Hidden names are in parentheses.
typedef struct {
  String *name;
  uint32_t start;
  uint32_t end;
  uint16_t reg;
} LocalEntry;

// Where a new closure copies a capture from: a register of the frame that makes it, or a capture of
// the closure that is running there.
typedef struct {
  String *name;
  uint16_t index;
  bool is_register;
  bool is_cell;
} CaptureEntry;

struct Function {
  Object header;
  uint64_t id;         // Unique in the VM and shared by copies; an address could be reused.
  Module *module;      // NULL for a call stub.
  String *source;      // The text that the lines refer to, or NULL.
  String *name;        // As error traces give it: "add(_)", "(script)", "each(_) block argument".
  String *class_name;  // Of the class statement around it, or NULL.
  String *outer_name;  // For a block, the name of the method or script around it.
  Class *owner;        // The class that this copy is bound to.
  List *constants;     // The objects that the code embeds, where the collector cannot see them.
  NativeBinding native;
  Naming naming;

  const LineEntry *lines;
  const LocalEntry *locals;  // In order of their starts.
  const CaptureEntry *captures;
  uint32_t line_count;
  uint32_t local_count;
  uint32_t capture_count;
  uint32_t first_line;

  uint32_t code_size;
  uint32_t frame_size;  // In registers, with room for the arguments of every call that it makes.
  uint8_t kind;
  uint8_t arity;
  bool is_known_hot;        // See jit_mark_hot.
  bool returns_implicitly;  // The last instruction stands for the closing brace.
  _Alignas(8) uint8_t code[];
};

// These return NULL after raising an error.
Function *function_new(Thread *thread, FunctionKind kind, size_t code_size);
Function *function_copy(Thread *thread, const Function *original);
Function *function_new_native(Thread *thread, Class *owner, String *signature,
                              NativeBinding native);
// The stub takes a receiver and the signature's arguments, and returns the method's result.
Function *function_new_call_stub(Thread *thread, const char *signature);

// Counts the arguments that a signature such as "[_,_]=(_)" takes.
int signature_arity(const char *signature);

// Returns the source line of the instruction that covers `offset`, or 0 for native code.
uint32_t function_line_at(const Function *function, uint32_t offset);

#endif
