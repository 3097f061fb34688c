#include "vm/naming.h"

#include <inttypes.h>

#include "base/text.h"
#include "vm/map.h"
#include "vm/vm.h"

// A claim leaves CLAIM_OPEN once, for whichever of the others comes first.
enum { CLAIM_OPEN, CLAIM_SHOWN, CLAIM_CONTESTED };

struct NameClaim {
  uint64_t holder;  // A hash of where the first to ask is defined, or 0.
  uint8_t state;
  // A module's top level runs before the next import is compiled, so it is often shown too early.
  // It has a state of its own, or one sample would decide the names of all in the module.
  uint8_t top_level_state;
};

static NameClaim lost_claim = {.state = CLAIM_CONTESTED, .top_level_state = CLAIM_CONTESTED};

void name_claims_free(NameClaims *claims) {
  word_map_free(&claims->by_hash);
  arena_free(&claims->arena);
}

// Returns the state that it has for good.
static uint8_t settle(uint8_t *state, uint8_t wanted) {
  uint8_t found = CLAIM_OPEN;
  return __atomic_compare_exchange_n(state, &found, wanted, false, __ATOMIC_RELAXED,
                                     __ATOMIC_RELAXED)
             ? wanted
             : found;
}

static bool keeps_short_name(NameClaim *claim) {
  return !claim || settle(&claim->state, CLAIM_SHOWN) == CLAIM_SHOWN;
}

static uint64_t hash_text(uint64_t seed, const char *text) {
  return hash_word(seed ^ hash_bytes(text, strlen(text))) | 1;
}

// Names are known by their hashes alone. At worst that lengthens one for nothing.
static NameClaim *find_claim(NameClaims *claims, uint64_t hash) {
  uint64_t *entry = word_map_insert(&claims->by_hash, hash);
  if (entry && !*entry) *entry = (uintptr_t)arena_allocate(&claims->arena, sizeof(NameClaim));
  return entry ? (NameClaim *)(uintptr_t)*entry : NULL;
}

static NameClaim *take(NameClaim *claim, uint64_t holder) {
  if (!claim->holder) STORE_RELAXED(claim->holder, holder);
  if (claim->holder == holder) return claim;
  settle(&claim->state, CLAIM_CONTESTED);
  settle(&claim->top_level_state, CLAIM_CONTESTED);
  return &lost_claim;
}

enum { SHORT_MODULE_NAMES = 1, LONG_MODULE_NAMES };

static bool is_shown_by_another(const NameClaim *claim, uint64_t holder) {
  return claim->holder != holder && (LOAD_RELAXED(claim->state) == CLAIM_SHOWN ||
                                     LOAD_RELAXED(claim->top_level_state) == CLAIM_SHOWN);
}

// A long name has one folder, so that it seldom depends on where the program lies. If that is taken
// it gets more, and when there are no more, a number.
static bool choose_long_name(NameClaims *claims, Module *module, uint64_t holder) {
  const char *name = module->name->bytes;
  if (text_starts_with(name, "./")) name += strlen("./");
  const char *ending = text_lengthen_ending(name, name + strlen(name));
  SCOPED_BUFFER(text);
  for (size_t number = 0;; number += ending == name) {
    ending = text_lengthen_ending(name, ending);
    buffer_truncate(&text, 0);
    buffer_append_text(&text, ending);
    if (number > 0) buffer_printf(&text, "#%zu", number + 1);
    NameClaim *as_short = find_claim(claims, hash_text(SHORT_MODULE_NAMES, buffer_text(&text)));
    NameClaim *as_long = find_claim(claims, hash_text(LONG_MODULE_NAMES, buffer_text(&text)));
    if (!as_short || !as_long || text.failed) return false;
    if (!is_shown_by_another(as_short, holder) && take(as_long, holder) == as_long) break;
  }
  char *copy = arena_allocate(&claims->arena, text.length + 1);
  if (copy) module->long_name = memcpy(copy, buffer_text(&text), text.length);
  return copy != NULL;
}

// A built-in module gives way to the user's, so it only watches its claim.
bool naming_claim_module(Vm *vm, Module *module) {
  uint64_t holder = hash_text(0, module->name->bytes);
  NameClaim *claim =
      find_claim(&vm->name_claims, hash_text(SHORT_MODULE_NAMES, module->short_name->bytes));
  if (!claim) return false;
  module->claim = module->builtin ? claim : take(claim, holder);
  return module->builtin || choose_long_name(&vm->name_claims, module, holder);
}

// A built-in method keeps its name. The core library's claim none, since every start would pay.
bool naming_claim_method(Vm *vm, const Module *module, const String *class_name,
                         const char *signature, Naming *naming) {
  if (module == vm->core_module) return true;
  if (map_get(vm->core_module->variables, value_from_object(class_name)) != VALUE_ABSENT) {
    naming->claim = &lost_claim;
    return true;
  }
  uint64_t owner =
      hash_text(word_map_pair(naming->class_number, naming->says_static), class_name->bytes);
  NameClaim *claim = find_claim(&vm->name_claims, hash_text(owner, signature));
  if (!claim) return false;
  naming->claim = take(claim, hash_text(naming->text_hash, module->name->bytes));
  if (module->builtin) settle(&naming->claim->state, CLAIM_SHOWN);
  return true;
}

static void append_module(const Module *module, bool is_top_level, Buffer *out) {
  if (!module) {
    buffer_append_text(out, "(host)");
  } else if (module->builtin) {
    if (module->claim && LOAD_RELAXED(module->claim->holder)) buffer_append_text(out, "(built-in)");
    buffer_append_text(out, module->short_name->bytes);
  } else {
    NameClaim *claim = module->claim;
    bool is_short =
        settle(is_top_level ? &claim->top_level_state : &claim->state, CLAIM_SHOWN) == CLAIM_SHOWN;
    buffer_append_text(out, is_short ? module->short_name->bytes : module->long_name);
  }
}

static void append_text_hash(const Naming *naming, Buffer *out) {
  if (naming->text_hash) buffer_printf(out, "@eval-%08" PRIx32, naming->text_hash);
}

void function_append_origin(const Function *function, Buffer *out) {
  append_module(function->module, false, out);
  append_text_hash(&function->naming, out);
}

void function_append_file_name(const Function *function, Buffer *out) {
  function_append_origin(function, out);
  if (!function->naming.text_hash) buffer_append_text(out, ".wren");
}

static void append_class(const Module *module, const String *name, const Naming *naming,
                         Buffer *out) {
  if (!keeps_short_name(naming->claim)) {
    append_module(module, false, out);
    append_text_hash(naming, out);
    buffer_append_byte(out, '.');
  }
  buffer_append_text(out, name->bytes);
  if (naming->class_number) buffer_printf(out, "#%u", naming->class_number + 1);
}

void class_append_name(const Class *class, Buffer *out) {
  append_class(class->module, class->name, &class->naming, out);
}

void function_append_owner_name(const Function *function, Buffer *out) {
  if (function->class_name) {
    append_class(function->module, function->class_name, &function->naming, out);
  } else {
    append_module(function->module, function->kind == FUNCTION_SCRIPT, out);
  }
}

void function_append_member_name(const Function *function, Buffer *out) {
  const Naming *naming = &function->naming;
  const char *name = (function->outer_name ? function->outer_name : function->name)->bytes;
  if (naming->says_static) buffer_append_text(out, "static.");
  buffer_append_text(out, text_starts_with(name, "init ") ? name + strlen("init ") : name);
  if (!function->class_name) append_text_hash(naming, out);
  if (function->kind != FUNCTION_BLOCK) return;
  buffer_printf(out, ".{%u", function->first_line);
  if (naming->block_number) buffer_printf(out, "#%u", naming->block_number + 1);
  buffer_append_byte(out, '}');
}

void function_append_full_name(const Function *function, Buffer *out) {
  function_append_owner_name(function, out);
  buffer_append_byte(out, '.');
  function_append_member_name(function, out);
}
