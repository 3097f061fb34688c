// What the passes share while they compile one source.
//
// The tree and all other scratch memory is in one arena. So when memory runs out, or there is no
// point in going on, a pass can abandon the unit with a longjmp, the only one in the project, and
// no pass has to check an allocation. The helpers here do that.

#ifndef NESTBOX_VM_COMPILER_UNIT_H
#define NESTBOX_VM_COMPILER_UNIT_H

#include <setjmp.h>

#include "base/arena.h"
#include "base/hash.h"
#include "vm/compiler/compiler.h"
#include "vm/compiler/token.h"

enum { MAX_ERRORS = 20, MAX_NAME_LENGTH = 64 };

// It lives on the C stack, where the collector sees it. The collector does not see the arena.
typedef struct {
  Thread *thread;
  Module *module;
  String *source;
  CompileFlags flags;
  const CompileFrame *frame;  // NULL unless it is for a debugger.

  Arena arena;
  Buffer scratch;
  Map *strings;        // Each distinct name and literal, so that equal ones are identical.
  List *objects;       // Any other objects that the arena points to.
  Map *new_variables;  // They join the module only if all goes well.
  WordMap namesakes;   // These two are for namesakes.c.
  uint32_t text_hash;

  CompileError errors[MAX_ERRORS];
  int error_count;
  jmp_buf abandon;
} Unit;

_Noreturn void unit_abandon(Unit *unit);
// Abandons the unit unless an operation that can run out of memory succeeded.
void unit_require(Unit *unit, bool succeeded);

// Each pass calls this where it recurses. It abandons the unit before the C stack runs out.
void unit_check_stack(Unit *unit, const Token *token);

void *unit_allocate(Unit *unit, size_t size);
// Returns an arena array with room for one more item than `count`, moving it if need be.
void *unit_make_room(Unit *unit, void *items, size_t count, size_t item_size);
// Takes what an allocating function returned, and keeps it alive.
void *unit_keep(Unit *unit, void *object);

String *unit_string(Unit *unit, const char *bytes, size_t length);
String *unit_format(Unit *unit, const char *format, ...) PRINTF_LIKE(2, 3);
Symbol unit_symbol(Unit *unit, const String *signature);

void unit_error(Unit *unit, const Token *token, const char *format, ...) PRINTF_LIKE(3, 4);

// Appends to an arena array.
#define UNIT_PUSH(unit, items, count, ...) \
  ((items) = unit_make_room(unit, items, count, sizeof *(items)), (items)[(count)++] = __VA_ARGS__)

#endif
