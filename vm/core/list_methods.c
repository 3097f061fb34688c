// List's primitives. Each reads the list's store once, since another thread may replace it.

#include "vm/core/core.h"
#include "vm/errors.h"
#include "vm/list.h"
#include "vm/map.h"
#include "vm/string.h"

static ListStore *store_of(Value list) { return list_store(as_list(list)); }

NATIVE(new_list) { return value_or_failure(list_new(thread, 0)); }

NATIVE(filled) {
  if (!expect_integer(thread, args[1], "Size")) return VALUE_FAILED;
  if (as_number(args[1]) < 0) return raise_error(thread, "Size cannot be negative.");
  size_t count = (size_t)MIN(as_number(args[1]), UINT32_MAX);
  List *list = list_new(thread, count);
  if (!list) return VALUE_FAILED;
  Value item = args[2];
  Value *values = list->store->values;
  for (size_t i = 0; item != VALUE_NULL && i < count; i++) values[i] = item;
  publish();
  return value_from_object(list);
}

NATIVE(check_count) {
  return expect_repeat_count(thread, args[1], &(size_t){0}) ? args[1] : VALUE_FAILED;
}

static Value slice_of(Thread *thread, const ListStore *store, const Range *range) {
  Slice slice;
  if (!expect_slice(thread, range, store_count(store), &slice)) return VALUE_FAILED;
  if (!slice.is_backwards) {
    return value_or_failure(list_of(thread, store->values + slice.start, slice.count));
  }
  List *list = list_new(thread, slice.count);
  if (!list) return VALUE_FAILED;
  Value *to = list->store->values;
  const Value *from = &store->values[slice.start];
  for (const Value *end = to + slice.count; to < end; to++, from--) *to = LOAD_RELAXED(*from);
  publish();
  return value_from_object(list);
}

ALWAYS_INLINE Value item_at(Thread *thread, const Value *args, const char *what) {
  const ListStore *store = store_of(args[0]);
  size_t index;
  if (!expect_index(thread, args[1], store_count(store), what, &index)) return VALUE_FAILED;
  return LOAD_RELAXED(store->values[index]);
}

NATIVE(subscript) {
  if (is_number(args[1])) return item_at(thread, args, "Subscript");
  if (has_class(args[1], thread->core.range)) {
    return slice_of(thread, store_of(args[0]), as_range(args[1]));
  }
  return raise_error(thread, "Subscript must be a number or a range.");
}

NATIVE(set_subscript) {
  ListStore *store = store_of(args[0]);
  size_t index;
  if (!expect_index(thread, args[1], store_count(store), "Subscript", &index)) return VALUE_FAILED;
  HEAP_STORE(store->values[index], args[2]);
  return args[2];
}

NATIVE(add) { return list_add(thread, as_list(args[0]), args[1]) ? args[1] : VALUE_FAILED; }

// Returns null, and does nothing, unless the argument is a list.
NATIVE(add_list) {
  if (!has_class(args[1], thread->core.list)) return VALUE_NULL;
  const ListStore *added = store_of(args[1]);
  return list_add_all(thread, as_list(args[0]), added->values, store_count(added)) ? args[1]
                                                                                   : VALUE_FAILED;
}

NATIVE(clear) {
  list_clear(as_list(args[0]));
  return VALUE_NULL;
}

NATIVE(count_items) { return value_from_number((uint32_t)list_count(as_list(args[0]))); }
NATIVE(is_empty) { return value_from_bool(list_count(as_list(args[0])) == 0); }
NATIVE(iterate) { return core_iterate_indexes(thread, args[1], list_count(as_list(args[0]))); }
NATIVE(iterator_value) { return item_at(thread, args, "Iterator"); }

NATIVE(to_list) {
  const ListStore *store = store_of(args[0]);
  return value_or_failure(list_of(thread, store->values, store_count(store)));
}

NATIVE(insert) {
  size_t index;
  bool inserted =
      expect_index(thread, args[1], list_count(as_list(args[0])) + 1, "Index", &index) &&
      list_insert(thread, as_list(args[0]), index, args[2]);
  return inserted ? args[2] : VALUE_FAILED;
}

static Value remove_and_trim(Thread *thread, List *list, size_t index) {
  Value removed = list_remove_at(list, index);
  list_trim(thread, list);
  return removed;
}

NATIVE(remove_at) {
  size_t index;
  if (!expect_index(thread, args[1], list_count(as_list(args[0])), "Index", &index)) {
    return VALUE_FAILED;
  }
  return remove_and_trim(thread, as_list(args[0]), index);
}

static ptrdiff_t find(const Thread *thread, const ListStore *store, Value wanted) {
  size_t count = store_count(store);
  const Class *class = class_of(&thread->core, wanted);
  bool is_string = class == thread->core.string;
  bool has_content = is_string || class == thread->core.range;
  for (size_t i = 0; i < count; i++) {
    Value item = LOAD_RELAXED(store->values[i]);
    if (item == wanted) return (ptrdiff_t)i;
    if (!has_content || !has_class(item, class)) continue;
    if (is_string ? string_equals(as_string(wanted), as_string(item))
                  : values_are_same(wanted, item)) {
      return (ptrdiff_t)i;
    }
  }
  return -1;
}

NATIVE(index_of) { return value_from_number((double)find(thread, store_of(args[0]), args[1])); }

NATIVE(remove_value) {
  ptrdiff_t index = find(thread, store_of(args[0]), args[1]);
  return index < 0 ? VALUE_NULL : remove_and_trim(thread, as_list(args[0]), (size_t)index);
}

NATIVE(swap) {
  ListStore *store = store_of(args[0]);
  size_t count = store_count(store);
  size_t a, b;
  if (!expect_index(thread, args[1], count, "Index 0", &a) ||
      !expect_index(thread, args[2], count, "Index 1", &b)) {
    return VALUE_FAILED;
  }
  Value first = LOAD_RELAXED(store->values[a]);
  HEAP_STORE(store->values[a], LOAD_RELAXED(store->values[b]));
  HEAP_STORE(store->values[b], first);
  return VALUE_NULL;
}

NATIVE(repeat) {
  const ListStore *store = store_of(args[0]);
  size_t count = store_count(store);
  size_t times;
  if (!expect_repeat_count(thread, args[1], &times)) return VALUE_FAILED;
  List *list = list_new(thread, count * times);
  if (!list) return VALUE_FAILED;
  Value *values = list->store->values;
  size_t total = count * times;
  values_move(values, store->values, MIN(count, total));
  for (size_t done = count; done < total; done *= 2) {
    values_move(values + done, values, MIN(done, total - done));
  }
  publish();
  return value_from_object(list);
}

// Returns null if some item needs its toString called.
NATIVE(join_plain) {
  const ListStore *store = store_of(args[0]);
  size_t count = store_count(store);
  bool has_separator = has_class(args[1], thread->core.string);
  if (count > 1 && !has_separator) return VALUE_NULL;
  Value joined =
      string_join_plain(thread, store->values, count, has_separator ? as_string(args[1]) : NULL);
  return joined == VALUE_ABSENT ? VALUE_NULL : joined;
}

NATIVE(join_strings) {
  const ListStore *store = store_of(args[0]);
  size_t count = store_count(store);
  for (size_t i = 0; i < count; i++) {
    if (!expect_string(thread, LOAD_RELAXED(store->values[i]), "Right operand")) {
      return VALUE_FAILED;
    }
  }
  Value joined = join_plain(thread, args);
  return joined == VALUE_NULL ? raise_error(thread, "Right operand must be a string.") : joined;
}

// Sorts `numbers`, using `spare`, which holds the same. The merge has no branch to mispredict.
static void merge_sort(Value *numbers, Value *spare, size_t count) {
  if (count < 2) return;
  size_t half = count / 2;
  merge_sort(spare, numbers, half);
  merge_sort(spare + half, numbers + half, count - half);
  size_t left = 0, right = half;
  while (left < half && right < count) {
    bool takes_right = as_number(spare[right]) < as_number(spare[left]);
    *numbers++ = spare[takes_right ? right : left];
    right += takes_right;
    left += !takes_right;
  }
  while (left < half) *numbers++ = spare[left++];
  while (right < count) *numbers++ = spare[right++];
}

// Returns null, and does nothing, unless every item is a number.
NATIVE(sort_numbers) {
  ListStore *store = store_of(args[0]);
  size_t count = store_count(store);
  if (count < 2) return args[0];
  Value *numbers =
      allocate_storage(thread, thread->core.list, GC_POINTER_FREE, 2 * count * sizeof(Value));
  if (!numbers) return VALUE_FAILED;
  for (size_t i = 0; i < count; i++) {
    numbers[i] = numbers[count + i] = LOAD_RELAXED(store->values[i]);
    if (!is_number(numbers[i])) return VALUE_NULL;
  }
  merge_sort(numbers, numbers + count, count);
  values_move(store->values, numbers, count);
  return args[0];
}

const NativeMethod LIST_METHODS[] = {
    PRIMITIVE("static new()", new_list),
    PRIMITIVE("static filled(_,_)", filled),
    PRIMITIVE("static checkCount_(_)", check_count),
    PRIMITIVE("[_]", subscript),
    PRIMITIVE("[_]=(_)", set_subscript),
    PRIMITIVE("*(_)", repeat),
    PRIMITIVE("add(_)", add),
    PRIMITIVE("clear()", clear),
    PRIMITIVE("count", count_items),
    PRIMITIVE("indexOf(_)", index_of),
    PRIMITIVE("insert(_,_)", insert),
    PRIMITIVE("isEmpty", is_empty),
    PRIMITIVE("iterate(_)", iterate),
    PRIMITIVE("iteratorValue(_)", iterator_value),
    PRIMITIVE("remove(_)", remove_value),
    PRIMITIVE("removeAt(_)", remove_at),
    PRIMITIVE("swap(_,_)", swap),
    PRIMITIVE("toList", to_list),
    PRIMITIVE("addList_(_)", add_list),
    PRIMITIVE("joinPlain_(_)", join_plain),
    PRIMITIVE("joinStrings_(_)", join_strings),
    PRIMITIVE("sortNumbers_()", sort_numbers),
    END_OF_METHODS,
};
