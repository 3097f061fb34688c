#include "vm/compiler/compiler.h"

#include "base/console.h"
#include "vm/compiler/lexer.h"
#include "vm/compiler/views.h"
#include "vm/disassemble.h"
#include "vm/list.h"
#include "vm/map.h"
#include "vm/vm.h"

static void begin(Unit *unit) {
  unit->strings = map_new(unit->thread);
  unit->objects = list_new(unit->thread, 0);
  unit->new_variables = map_new(unit->thread);
  unit_require(unit, unit->strings && unit->objects && unit->new_variables);
}

static void end(Unit *unit) {
  arena_free(&unit->arena);
  buffer_free(&unit->scratch);
  word_map_free(&unit->namesakes);
}

static void add_new_variables(Unit *unit) {
  MapEntry entry;
  for (size_t position = 0; map_next(unit->new_variables, &position, &entry);) {
    unit_require(unit, map_set(unit->thread, unit->module->variables, entry.key, entry.value));
  }
}

static Function *run_passes(Unit *unit, CompilerViews views, Buffer *shown) {
  if (setjmp(unit->abandon)) return NULL;
  begin(unit);
  if (views.tokens) view_tokens(unit, shown);
  Node *script = parse(unit);
  // Names mean little in a tree with holes, so syntax errors are reported by themselves.
  if (unit->error_count == 0) resolve(unit, script);
  if (unit->error_count > 0) return NULL;
  if (views.ast) view_tree(script, shown);
  Function *function = generate(unit, script);
  if (views.bytecode) disassemble_function(unit->thread->vm, function, shown);
  add_new_variables(unit);
  publish();
  return function;
}

Function *compile(Thread *thread, Module *module, String *source, CompileFlags flags) {
  Vm *vm = thread->vm;
  SCOPED_SPAN(vm->options.trace, "Compile", module->name->bytes);
  SCOPED_BUFFER(shown);
  Unit unit = {.thread = thread, .module = module, .source = source, .flags = flags};

  mutex_lock(&vm->compiler_lock);
  if (!module->source) module->source = source;
  thread->is_compiling = true;
  Function *function =
      run_passes(&unit, module->builtin ? (CompilerViews){0} : vm->options.views, &shown);
  thread->is_compiling = false;
  mutex_unlock(&vm->compiler_lock);

  // Only now, since a host's callback may call back into the VM.
  SCOPED_KEEP(thread, module);
  SCOPED_KEEP(thread, source);
  if (function) SEND_EVENT(vm->threads, EVENT_COMPILED, .thread = thread, .function = function);
  if (shown.length > 0) console_write_error(shown.bytes, shown.length);
  bool is_silent = (flags & COMPILE_SILENTLY) || thread->error;
  for (int i = 0; i < unit.error_count && !is_silent; i++) {
    SEND_EVENT(thread->list, EVENT_COMPILE_ERROR, .thread = thread,
               .compile_error = &unit.errors[i]);
    vm->options.hooks.report_compile_error(thread, &unit.errors[i]);
  }
  end(&unit);
  return function;
}

Function *compile_in_frame(Thread *thread, Module *module, String *source,
                           const CompileFrame *frame, Error *error) {
  Unit unit = {.thread = thread,
               .module = module,
               .source = source,
               .flags = COMPILE_EXPRESSION,
               .frame = frame};
  mutex_lock(&thread->vm->compiler_lock);
  Function *function = run_passes(&unit, (CompilerViews){0}, NULL);
  mutex_unlock(&thread->vm->compiler_lock);
  if (unit.error_count > 0) error_set(error, "%s", unit.errors[0].message);
  end(&unit);
  Class *owner = frame->function ? frame->function->owner : NULL;
  if (!function || !owner) return function;
  return class_bind_code(thread, function, owner, has_kind(frame->receiver, KIND_CLASS));
}

static bool ends_too_soon(Unit *unit, Lexer *lexer) {
  if (setjmp(unit->abandon)) return lexer->hit_end_too_soon;
  begin(unit);
  *lexer = lexer_new(unit);
  int open = 0;
  TokenType last = TOKEN_END;
  for (Token token; (token = lexer_next(lexer)).type != TOKEN_END;) {
    TokenType type = token.type;
    open += type == TOKEN_LEFT_PAREN || type == TOKEN_LEFT_BRACKET || type == TOKEN_LEFT_BRACE;
    open -= type == TOKEN_RIGHT_PAREN || type == TOKEN_RIGHT_BRACKET || type == TOKEN_RIGHT_BRACE;
    if (type != TOKEN_NEWLINE) last = type;
  }
  bool is_closer =
      last == TOKEN_RIGHT_PAREN || last == TOKEN_RIGHT_BRACKET || last == TOKEN_RIGHT_BRACE;
  bool is_operator = (last <= TOKEN_HASH && !is_closer) || last == TOKEN_IS;
  return unit->error_count == 0 &&
         (open > 0 || lexer->interpolations > 0 || (open == 0 && is_operator));
}

bool compile_needs_more(Thread *thread, String *source) {
  Unit unit = {.thread = thread, .source = source};
  Lexer lexer = {0};
  bool needs_more = ends_too_soon(&unit, &lexer);
  end(&unit);
  thread->error = VALUE_NULL;  // If memory ran out, compiling will say so.
  return needs_more;
}
