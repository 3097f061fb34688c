#include "vm/compiler/namesakes.h"

#include "vm/vm.h"

// Returns how often the unit has met these three together, for the caller to add to. `owner` is a
// class statement, or a class's name: equal names of a unit are one string.
static uint64_t *count_of(Unit *unit, const void *owner, const String *name, uint64_t detail) {
  uint64_t key[] = {(uintptr_t)owner, hash_bytes(name->bytes, name->length), detail};
  uint64_t *count = word_map_insert(&unit->namesakes, hash_bytes(key, sizeof key) | 1);
  unit_require(unit, count);
  return count;
}

// What `detail` is for a method. For a block it is larger.
enum { ON_INSTANCES, ON_THE_CLASS };

static bool is_on_the_class(const FunctionInfo *method) {
  return method->is_static || method->kind == FUNCTION_CONSTRUCTOR;
}

static const String *signature_of(const Unit *unit, const FunctionInfo *method) {
  return symbol_signature(unit->thread->vm, method->symbol);
}

// The core library has no namesakes, and is compiled at every start.
static bool is_core(const Unit *unit) { return unit->module == unit->thread->vm->core_module; }

// A hash, unlike a serial number, is the same in every run, and for a text that is compiled again.
Naming name_script(Unit *unit) {
  Module *module = unit->module;
  if (!module->claim) unit_require(unit, naming_claim_module(unit->thread->vm, module));
  const String *text = unit->source, *first = module->source;
  if (text->length != first->length || memcmp(text->bytes, first->bytes, text->length) != 0) {
    unit->text_hash = (uint32_t)hash_bytes(text->bytes, text->length) ?: 1;
  }
  return (Naming){.text_hash = unit->text_hash};
}

static Naming claim(Unit *unit, const ClassTemplate *class, const String *member, Naming naming) {
  naming.text_hash = unit->text_hash;
  naming.class_number = (uint32_t)(*count_of(unit, class->name, member, naming.says_static))++;
  unit_require(unit, naming_claim_method(unit->thread->vm, unit->module, class->name, member->bytes,
                                         &naming));
  return naming;
}

void name_class(Unit *unit, const Node *node, ClassTemplate *class) {
  if (is_core(unit)) return;
  FOR_EACH_NODE (method, node->first->next) {
    const FunctionInfo *info = method->function;
    ++*count_of(unit, class, signature_of(unit, info), is_on_the_class(info));
  }
  class->naming = claim(unit, class, unit_format(unit, ALLOCATOR_NAME), (Naming){0});
}

Naming name_method(Unit *unit, const ClassTemplate *class, const FunctionInfo *method) {
  if (is_core(unit)) return (Naming){.text_hash = unit->text_hash};
  const String *signature = signature_of(unit, method);
  Naming naming = {0};
  naming.says_static = is_on_the_class(method) && *count_of(unit, class, signature, ON_INSTANCES);
  if (!strchr(signature->bytes, '(')) {
    const String *called = unit_format(unit, "%s()", signature->bytes);
    naming.is_getter_beside_method = *count_of(unit, class, called, ON_INSTANCES) ||
                                     *count_of(unit, class, called, ON_THE_CLASS);
  }
  return claim(unit, class, signature, naming);
}

Naming name_block(const Emitter *around, const String *outer_name, const Node *block) {
  Naming naming = around->naming;
  uint64_t place = word_map_pair(block->token.line, naming.says_static);
  naming.block_number = (uint32_t)(*count_of(around->unit, around->class, outer_name, place))++;
  naming.is_getter_beside_method = false;
  return naming;
}
