// The compiler: source to tokens to syntax tree to scopes to bytecode, a pass a file.
//
//   lexer.c      characters to tokens, on demand
//   parse_*.c    tokens to a tree (ast.h)
//   resolver.c   what each name refers to, and which locals need cells
//   generate_*.c the tree to instructions, through emitter.c

#ifndef NESTBOX_VM_COMPILER_COMPILER_H
#define NESTBOX_VM_COMPILER_COMPILER_H

#include "base/error.h"
#include "vm/thread.h"

// What to print on standard error for each source that is not built in.
typedef struct {
  bool tokens;
  bool ast;
  bool bytecode;
} CompilerViews;

typedef struct CompileError {
  const Module *module;
  const String *source;
  uint32_t line;
  size_t offset;  // Of the offending text in the source.
  size_t length;
  const char *message;  // Such as "Error at 'x': Expected expression."
} CompileError;

typedef enum {
  COMPILE_STATEMENTS = 0,
  COMPILE_EXPRESSION = 1 << 0,  // The function returns the value of one expression.
  COMPILE_SILENTLY = 1 << 1,    // Report no errors.
  COMPILE_REDEFINING = 1 << 2,  // A module variable may be defined again, as at a prompt.
} CompileFlags;

// Returns the function, and adds the variables that it defines to the module. Or else returns NULL
// and leaves the module as it was: with `thread->error` raised if memory ran out, and otherwise
// after reporting the errors in the source.
Function *compile(Thread *thread, Module *module, String *source, CompileFlags flags);

// What a debugger's expression can name, beside the module's variables.
typedef struct {
  const Function *function;  // That the frame runs, or NULL for none.
  Value receiver;            // Its `this`, or VALUE_ABSENT.
  const char *const *names;  // Of its variables. The later of two hides the earlier.
  size_t name_count;
} CompileFrame;

// Compiles an expression as a block in that frame. Each capture's `index` is into `names`, and all
// but `this` are cells. Returns NULL after raising "Out of memory." or else setting `error`.
Function *compile_in_frame(Thread *thread, Module *module, String *source,
                           const CompileFrame *frame, Error *error);

// Tells whether the source stops short in a bracket, a string or a comment, or after an operator,
// so that a prompt should ask for more.
bool compile_needs_more(Thread *thread, String *source);

// Appends "[module line N] Error ...", the source line, and a caret under the offending text.
void compile_error_format(const CompileError *error, Buffer *out);

#endif
