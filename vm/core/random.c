// The `random` module: the WELL512a generator of Panneton, L'Ecuyer and Matsumoto, as Wren's
// documentation specifies. A given seed yields the same numbers as in libwren on glibc.

#include <stdlib.h>
#include <sys/random.h>

#include "base/clock.h"
#include "base/embed.h"
#include "vm/core/core.h"
#include "vm/errors.h"
#include "vm/list.h"

EMBED_FILE(random_source, "vm/core/random.wren");

enum { STATE_WORDS = 16 };

// Threads that share a generator may repeat a number, but cannot index outside its state.
typedef struct {
  uint32_t words[STATE_WORDS];
  uint32_t position;
} Generator;

static Generator *generator_of(Value random) { return (Generator *)as_foreign(random)->payload; }

ALWAYS_INLINE uint32_t next_word(Generator *generator) {
  uint32_t *words = generator->words;
  uint32_t at = LOAD_RELAXED(generator->position) % STATE_WORDS;
  uint32_t before = (at + STATE_WORDS - 1) % STATE_WORDS;
  uint32_t v0 = words[at], m1 = words[(at + 13) % STATE_WORDS], m2 = words[(at + 9) % STATE_WORDS];

  uint32_t z0 = words[before];
  uint32_t z1 = (v0 ^ v0 << 16) ^ (m1 ^ m1 << 15);
  uint32_t z2 = m2 ^ m2 >> 11;
  uint32_t z3 = words[at] = z1 ^ z2;
  STORE_RELAXED(generator->position, before);
  return words[before] =
             (z0 ^ z0 << 2) ^ (z1 ^ z1 << 18) ^ z2 << 28 ^ (z3 ^ (z3 << 5 & 0xda442d24U));
}

// Returns 53 random bits as a fraction from 0 up to 1.
static double next_fraction(Value random) {
  uint64_t high = next_word(generator_of(random));
  uint64_t low = next_word(generator_of(random)) & 0x1fffff;
  return (double)(int64_t)(high << 21 | low) * 0x1p-53;
}

// Stretches one word into the whole state with the C library's generator.
static void seed_from_word(Generator *generator, uint32_t seed) {
  struct random_data stream = {0};
  int32_t stream_state[32];
  initstate_r(seed, (char *)stream_state, sizeof stream_state, &stream);
  for (int i = 0; i < STATE_WORDS; i++) random_r(&stream, (int32_t *)&generator->words[i]);
}

NATIVE(allocate) {
  return value_or_failure(foreign_new(thread, as_class(args[0]), sizeof(Generator)));
}

NATIVE(seed_from_system) {
  Generator *generator = generator_of(args[0]);
  if (getrandom(generator->words, sizeof generator->words, GRND_NONBLOCK) !=
      sizeof generator->words) {
    seed_from_word(generator, (uint32_t)clock_epoch_ns());
  }
  return VALUE_NULL;
}

NATIVE(seed_from_number) {
  seed_from_word(generator_of(args[0]), number_to_bits(as_number(args[1])));
  return VALUE_NULL;
}

NATIVE(seed_from_list) {
  if (!has_class(args[1], thread->core.list)) {
    return raise_error(thread, "Argument must be a list.");
  }
  const ListStore *seeds = list_store(as_list(args[1]));
  size_t count = store_count(seeds);
  if (count == 0) return raise_error(thread, "Sequence cannot be empty.");
  for (size_t i = 0; i < STATE_WORDS; i++) {
    Value seed = seeds->values[i % count];
    if (!is_number(seed)) return raise_error(thread, "Sequence elements must all be numbers.");
    generator_of(args[0])->words[i] = number_to_bits(as_number(seed));
  }
  return VALUE_NULL;
}

static Value draw(Thread *thread, Value random, Value start, Value end, bool is_whole) {
  if (!expect_number(thread, start, "Start") || !expect_number(thread, end, "End")) {
    return VALUE_FAILED;
  }
  double offset = next_fraction(random) * (as_number(end) - as_number(start));
  return value_from_number((is_whole ? number_floor(offset) : offset) + as_number(start));
}

NATIVE(any_float) { return value_from_number(next_fraction(args[0])); }
NATIVE(any_int) { return value_from_number(next_word(generator_of(args[0]))); }
NATIVE(float_below) { return draw(thread, args[0], value_from_number(0), args[1], false); }
NATIVE(int_below) { return draw(thread, args[0], value_from_number(0), args[1], true); }
NATIVE(float_between) { return draw(thread, args[0], args[1], args[2], false); }
NATIVE(int_between) { return draw(thread, args[0], args[1], args[2], true); }

static const NativeMethod RANDOM_METHODS[] = {
    PRIMITIVE("float()", any_float),
    PRIMITIVE("float(_)", float_below),
    PRIMITIVE("float(_,_)", float_between),
    PRIMITIVE("int()", any_int),
    PRIMITIVE("int(_)", int_below),
    PRIMITIVE("int(_,_)", int_between),
    PRIMITIVE("seedFromSystem_()", seed_from_system),
    PRIMITIVE("seedFromNumber_(_)", seed_from_number),
    PRIMITIVE("seedFromList_(_)", seed_from_list),
    END_OF_METHODS,
};

const BuiltinModule RANDOM_MODULE = {
    "random", random_source,
    .classes =
        (const NativeClass[]){{.name = "Random", .methods = RANDOM_METHODS, .allocate = allocate},
                              {0}},
    .is_standard = true};
