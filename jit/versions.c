// Versions: what happens where paths meet.
//
// A version is code for one instruction onwards, and the context that it was compiled in. A path
// that comes there may jump to any version that assumes nothing which the path does not know. But
// it then forgets the rest, and will have to guard that again. So it weighs the loss against the
// number of versions that there are already, and may rather become another.
//
// That is all that it takes to optimise a loop. Its first turn or two learn the types. The next
// is compiled knowing them, ends in the context that it began in, and so jumps to itself.

#include "jit/translator.h"

typedef struct Version {
  const Snapshot *snapshot;
  const uint8_t *code;
  struct Version *next;
} Version;

enum {
  LOSES_LITTLE = 1,         // The type of a value that the loop at hand does not read.
  LOSES_REGISTER = 1 << 7,  // A value that it does read must go through the frame.
  LOSES_TYPE = 1 << 14,
  CANNOT_JOIN = INT32_MAX,
};

// Past this many, a path that fits none forgets all that sets it apart from the newest. So each
// assumes less than the one before, and that must end.
enum { MAX_VERSIONS = 10 };

// A version knows an integer to be within this many bits, or else knows no bound.
enum { NARROW_BITS = 33 };

static int tolerated_loss(int version_count) {
  if (version_count >= MAX_VERSIONS) return CANNOT_JOIN - 1;
  return version_count >= 5 ? LOSES_TYPE - 1 : version_count >= 3 ? LOSES_REGISTER - 1 : 0;
}

// Types

static bool is_object_type(const Slot *slot) {
  return slot->type == TYPE_OBJECT || slot->type == TYPE_CLOSURE;
}

static bool is_same_type(const Slot *a, const Slot *b) {
  return a->type == b->type && a->is_constant == b->is_constant && a->constant == b->constant;
}

// Returns the most that can be said of both.
static Slot common_type(const CoreClasses *core, const Slot *a, const Slot *b) {
  if (a->is_constant && is_same_type(a, b)) return *a;
  Slot x = slot_type_of(core, a), y = slot_type_of(core, b);
  if (is_same_type(&x, &y)) {
    x.bits = MAX(x.bits, y.bits);
    x.is_natural &= y.is_natural;
    return x;
  }
  if (slot_is_number(a) && slot_is_number(b)) return (Slot){.type = TYPE_DOUBLE};
  if (!is_object_type(a) || !is_object_type(b)) return (Slot){0};
  const Class *class = slot_class(core, &x);
  return (Slot){.type = TYPE_OBJECT, .class = class == slot_class(core, &y) ? class : NULL};
}

// Tells whether the slot is worth more as a constant than for its type, which it would not have.
static bool is_distinctive(const Slot *slot) {
  return slot->is_constant && (slot->type == TYPE_UNKNOWN || has_kind(slot->constant, KIND_CLASS));
}

// Weighing

static int weigh_slot(Translator *t, const Slot *slot, const Slot *assumed, bool is_join) {
  if (memcmp(slot, assumed, offsetof(Slot, index)) == 0) return 0;
  Slot common = common_type(t->core, slot, assumed);
  if (!is_same_type(&common, assumed) || common.bits != assumed->bits ||
      common.is_natural != assumed->is_natural || common.is_loose > assumed->is_loose) {
    return CANNOT_JOIN;
  }
  const Note *note = t->note;
  bool is_callers = slot_is_callers(t, slot);
  if (!is_callers && !slot_is_in(t, slot, note->needed)) return 0;
  bool is_hot = !note->loop || slot_is_in(t, slot, note->loop->reads);

  Slot type = is_distinctive(slot) ? *slot : slot_type_of(t->core, slot);
  bool may_be_double = slot->type == TYPE_INTEGER && assumed->type == TYPE_DOUBLE &&
                       (slot->is_constant || !slot_is_in(t, slot, note->wanted_whole));
  if (!assumed->is_constant && !may_be_double && !is_same_type(&type, assumed)) {
    return is_hot ? LOSES_TYPE : LOSES_LITTLE;
  }
  bool goes_to_frame = slot->reg && (!assumed->reg || (slot->is_dirty && !assumed->is_dirty));
  return is_join && is_hot && goes_to_frame ? LOSES_REGISTER : 0;
}

static int weigh(Translator *t, const Context *version, bool is_join) {
  const Position *position = &t->context.position;
  if (version->position.room > position->room ||
      version->position.is_polled > position->is_polled) {
    return CANNOT_JOIN;
  }
  const Slot *sharers[8 * sizeof(RegSet)];
  RegSet regs = REG_BIT(NO_REG);
  int loss = 0;
  FOR_EACH_SLOT (slot, t) {
    const Slot *assumed = &version->slots[slot_index(t, slot)];
    int slot_loss = weigh_slot(t, slot, assumed, is_join);
    if (slot_loss == CANNOT_JOIN) return CANNOT_JOIN;
    loss += slot_loss;
    if (!(regs & REG_BIT(assumed->reg))) {
      regs |= REG_BIT(assumed->reg);
      sharers[assumed->reg] = slot;
    } else if (assumed->reg && (!slot->reg || slot->reg != sharers[assumed->reg]->reg)) {
      return CANNOT_JOIN;  // It takes the two for copies.
    }
  }
  return loss;
}

// Joining

static bool is_read_by_other(Translator *t, SlotSet pending, const Slot *slot, Reg reg) {
  FOR_EACH_SLOT (other, t) {
    if (other != slot && other->reg == reg && slot_set_has(pending, slot_index(t, other))) {
      return true;
    }
  }
  return false;
}

// The moves must seem to happen all at once, so each waits until its target has been read. If some
// wait for one another, one of them goes through the frame.
void move_into_place(Translator *t, const Slot *targets, SlotSet pending) {
  while (pending) {
    SlotSet before = pending;
    Slot *blocker = NULL;
    FOR_EACH_SLOT (slot, t) {
      int index = slot_index(t, slot);
      if (!slot_set_has(pending, index)) continue;
      const Slot *target = &targets[index];
      if (is_read_by_other(t, pending, slot, target->reg)) {
        if (slot->reg) blocker = slot;
        continue;
      }
      load_as(t, slot, target->type, target->reg);
      pending &= ~slot_bit(index);
    }
    if (pending != before) continue;
    CHECK(blocker, "moves wait for nothing");
    store_slot(t, blocker);
    blocker->reg = NO_REG;
  }
}

static void join(Translator *t, const Context *version, const uint8_t *code) {
  SlotSet pending = 0;
  RegSet filled = REG_BIT(NO_REG);
  write_frames(t, version->position.written_frames);
  FOR_EACH_SLOT (slot, t) {
    const Slot *target = &version->slots[slot_index(t, slot)];
    if (!target->is_dirty) store_slot(t, slot);
    bool is_in_place =
        slot->reg == target->reg && (slot->type == target->type || !slot_is_unboxed(slot));
    if (!(filled & REG_BIT(target->reg)) && !is_in_place) pending |= slot_bit(slot_index(t, slot));
    filled |= REG_BIT(target->reg);
  }
  move_into_place(t, version->slots, pending);
  if (t->code->length == 0) t->start = code;
  asm_jump(t->code, ALWAYS, code);
  t->is_finished = true;
}

// Forgetting

// Leaves only `type` known of the slot. With `unshares`, it gets a register of its own.
static void weaken(Translator *t, Slot *slot, Slot type, bool unshares) {
  bool is_held_alike = slot->is_constant
                           ? type.is_constant
                           : !unshares && (slot->type == type.type || !slot_is_unboxed(slot));
  type.reg = slot->reg;
  if (!is_held_alike && slot_is_in(t, slot, t->note->needed) && (slot->reg || slot->is_constant)) {
    t->pinned = REG_BIT(slot->reg);
    type.reg = take_register(t, type.type);
    load_as(t, slot, type.type, type.reg);
    t->pinned = 0;
  } else if (!is_held_alike) {
    store_slot(t, slot);
    type.reg = NO_REG;
  }
  type.is_dirty = slot->is_dirty;
  *slot = type;
}

// An integer that varies may grow to any size. A temporary one is of no use, unless it is wanted.
static void forget_constant(Translator *t, Slot *slot) {
  if (!slot->is_constant || is_distinctive(slot)) return;
  SlotSet worth_an_integer = t->note->wanted_whole | slots_below(t->note->local_count);
  bool is_plain_number = slot->type == TYPE_INTEGER && !slot_is_in(t, slot, worth_an_integer);
  weaken(t, slot, is_plain_number ? (Slot){.type = TYPE_DOUBLE} : slot_type_of(t->core, slot),
         false);
  if (slot->type == TYPE_INTEGER) slot->bits = INTEGER_BITS;
}

// A constant is not worth a version if the loop assigns to it, or another version has another.
static void forget_what_varies(Translator *t, const Version *versions, Context *other) {
  const LoopNote *loop = t->note->loop;
  FOR_EACH_SLOT (slot, t) {
    if (loop && slot_is_in(t, slot, loop->writes)) forget_constant(t, slot);
  }
  for (const Version *version = versions; version; version = version->next) {
    context_restore(other, version->snapshot);
    FOR_EACH_SLOT (slot, t) {
      const Slot *assumed = &other->slots[slot_index(t, slot)];
      if (assumed->is_constant && !is_same_type(slot, assumed)) forget_constant(t, slot);
    }
  }
}

static void forget_all_differences(Translator *t, const Context *version) {
  Position *position = &t->context.position;
  RegSet regs = 0;
  FOR_EACH_SLOT (slot, t) {
    const Slot *assumed = &version->slots[slot_index(t, slot)];
    weaken(t, slot, common_type(t->core, slot, assumed), slot->reg && regs & REG_BIT(slot->reg));
    regs |= REG_BIT(slot->reg);
  }
  position->room = MIN(position->room, version->position.room);
  position->is_polled &= version->position.is_polled;
}

// Exact bounds are worth having within a statement, but not a version each. Nor is the type of what
// only a diagnostic will read.
static void forget_details(Translator *t) {
  FOR_EACH_SLOT (slot, t) {
    bool is_needed = slot_is_callers(t, slot) || slot_is_in(t, slot, t->note->needed);
    if (!is_needed && !slot->is_dirty) *slot = (Slot){0};
    if (slot->is_constant || (slot->type != TYPE_INTEGER && slot->type != TYPE_COUNTER)) continue;
    int widest = INTEGER_BITS + (slot->type == TYPE_COUNTER);
    slot->bits = (uint8_t)(slot->bits <= NARROW_BITS ? NARROW_BITS : widest);
  }
}

// A version that began with every register taken would spill one, and load it again at each turn.
static void make_room_for_loop(Translator *t) {
  enum { WANTED_VACANCIES = 5 };
  if (!t->note->loop) return;
  FOR_EACH_SLOT (slot, t) {
    if (!slot->reg || slot_is_in(t, slot, t->note->loop->reads & t->note->needed)) continue;
    RegSet kind = reg_is_double(slot->reg) ? DOUBLE_REGS : WORD_REGS;
    if (__builtin_popcountll(kind & ~registers_in_slots(t)) >= WANTED_VACANCIES) continue;
    store_slot(t, slot);
    slot->reg = NO_REG;
  }
}

// Returns true if it has joined one. Otherwise it leaves the context fit to be the next version.
static bool try_to_join(Translator *t, const Version *versions, int count, bool is_join) {
  Context other;
  const Version *best = NULL;
  int least_loss = is_join || count >= MAX_VERSIONS ? tolerated_loss(count) : 0;
  for (const Version *version = versions; version; version = version->next) {
    context_restore(&other, version->snapshot);
    int loss = weigh(t, &other, is_join);
    if (loss > least_loss) continue;
    best = version;
    least_loss = loss - 1;
  }
  if (best) {
    context_restore(&other, best->snapshot);
    join(t, &other, best->code);
    return true;
  }
  if (!is_join && count < MAX_VERSIONS) return false;
  forget_what_varies(t, versions, &other);
  if (count >= MAX_VERSIONS) {
    context_restore(&other, versions->snapshot);
    forget_all_differences(t, &other);
  }
  make_room_for_loop(t);
  forget_details(t);
  return false;
}

// A detour tries to join at every instruction, so that it repeats little of the code that it left.
// For that, every path leaves a version at the start of each line and after each call.
const Snapshot *arrive(Translator *t) {
  Position *position = &t->context.position;
  const Note *note = t->note;
  Version **versions = &position->frame->versions[note - position->frame->survey->notes];
  bool is_join = note->is_join || t->attempt.arrival == ARRIVES_WITH_OTHERS;
  if (note->is_loop_top) position->is_polled = false;  // So every turn polls.
  int count = 0;
  for (const Version *version = *versions; version; version = version->next) count++;

  if (is_join || t->attempt.is_detour) {
    if (try_to_join(t, *versions, count, is_join)) return NULL;
  } else if (count >= MAX_VERSIONS ||
             !(note->starts_line || t->attempt.arrival == ARRIVES_FROM_CALL)) {
    return NULL;
  }
  Version *version = cache_allocate(t->cache, sizeof *version);
  *version = (Version){context_save(t->cache, &t->context), asm_here(t->code), *versions};
  *versions = version;
  if (is_join) t->attempt.is_detour = false;
  return is_join ? version->snapshot : NULL;
}
