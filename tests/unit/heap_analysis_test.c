#include <stdlib.h>

#include "hprof/analysis/report.h"
#include "tests/unit/dump_builder.h"
#include "tests/unit/suite.h"

static DumpBuilder builder, *const b = &builder;
static HeapAnalysis heap;

static void begin(void) { build_begin(b, HPROF_ID_SIZE); }
static void free_heap(void) { heap_analysis_free(&heap); }

// Frees the dump, which shows that the analysis does not need it.
static void analyze_file(Buffer file, HeapQuery query) {
  HprofDump dump;
  Error error;
  free_heap();
  ExitStatus status = hprof_dump_from_memory(&dump, file.bytes, file.length, NULL, &error);
  if (status == STATUS_OK) status = heap_analyze(&heap, &dump, &query, NULL, &error);
  ck_assert_msg(status == STATUS_OK, "%s", error.message);
  hprof_dump_free(&dump);
  buffer_free(&file);
}

static void analyze(Members variables, HeapQuery query) {
  build_module(b, "main", variables);
  analyze_file(build_end(b), query);
}

static void check_class(const char *name, uint64_t count, uint64_t shallow, uint64_t retained) {
  size_t i = 0;
  while (i < heap.classes.count && strcmp(heap.classes.items[i].name, name) != 0) i++;
  ck_assert_msg(i < heap.classes.count, "no class %s", name);
  ck_assert_uint_eq(heap.classes.items[i].count, count);
  ck_assert_uint_eq(heap.classes.items[i].shallow_bytes, shallow);
  ck_assert_uint_eq(heap.classes.items[i].retained_bytes, retained);
}

static void check_suspect(size_t index, const char *path, uint64_t count, const char *class_name) {
  ck_assert_uint_lt(index, heap.suspects.count);
  const HeapSuspect *suspect = &heap.suspects.items[index];
  ck_assert_pstr_eq(suspect->path.text, path);
  ck_assert_uint_gt(suspect->piles.count, 0);
  ck_assert_str_eq(suspect->piles.items[0].name, class_name);
  ck_assert_uint_eq(suspect->piles.items[0].count, count);
}

// A class of 32 bytes with the fields `_next` and `_other`.
static Id node_class(const char *name) {
  return build_class(b, name, b->object, 32, NO_MEMBERS,
                     MEMBERS(REF("_next", 0), REF("_other", 0)));
}

static Id node(Id class, Id next, Id other) {
  return build_instance(b, class, MEMBERS(REF("", next), REF("", other)));
}

// Valid until the next call.
static const Id *nodes(Id class, size_t count) {
  static Id ids[3000];
  ck_assert_uint_le(count, COUNT_OF(ids));
  for (size_t i = 0; i < count; i++) ids[i] = node(class, 0, 0);
  return ids;
}

START_TEST(paths_are_in_the_scripts_terms) {
  static const char *const PATHS[] = {
      "main.object -> _own -> Target",
      "main.object -> _inherited -> Target",
      "main.fn -> captured name -> Target",
      "main.fn -> captured changed -> Target",
      "main.list -> [2] -> Target",
      "main.byText -> [\"é\\\"\\n😀\"] -> Target",
      "main.byNumber -> (key) -> Target",
      "main.byNumber -> [4.5] -> Target",
      "main.fiber -> slot 1 -> Target",
      "host handle -> Target",
      "local in Worker.run() (main.wren:12) on thread \"pool\" -> Target",
      NULL,
  };
  analyze_file(build_sample(_i ? 8 : 4, 1), (HeapQuery){.top = 20, .instances_of = "Target"});
  ck_assert_uint_eq(heap.instances.largest.count, COUNT_OF(PATHS));
  for (size_t i = 0; i < COUNT_OF(PATHS); i++) {
    ck_assert_pstr_eq(heap.instances.largest.items[i].path.text, PATHS[i]);
  }
  ck_assert_uint_eq(heap.unreachable_count, 1);
}
END_TEST

START_TEST(instances_show_their_fields) {
  analyze_file(build_sample(8, 2), (HeapQuery){.top = 1, .instances_of = "main.Session"});
  ck_assert_uint_eq(heap.instances.largest.count, 1);
  const HeapInstance *session = &heap.instances.largest.items[0];
  ck_assert_str_eq(session->path.text, "main.Cache -> __entries -> [\"user:0\"] -> Session");
  ck_assert_uint_eq(session->object.retained_bytes, 32 + 24 + 24);
  ck_assert_str_eq(session->fields.items[0].name, "_user");
  ck_assert_str_eq(session->fields.items[0].value, "\"Ada\"");
  ck_assert_str_eq(session->fields.items[1].value, "2.5");

  analyze_file(build_sample(8, 2), (HeapQuery){.top = 1, .instances_of = "main/Fn$make"});
  ck_assert_str_eq(heap.instances.largest.items[0].object.description, "main.Fn$make \"make\"");
}
END_TEST

START_TEST(what_is_shared_is_retained_by_neither_and_nothing_counts_twice) {
  begin();
  Id top = node_class("main/Top"), side = node_class("main/Side"), link = node_class("main/Link");
  Id bottom = node(link, node(link, node(link, 0, 0), 0), 0);
  Id list = build_list(b, IDS(build_string(b, "12345"), build_number(b, 1)));
  Id diamond = node(top, node(side, bottom, list), node(side, bottom, 0));
  analyze(MEMBERS(REF("diamond", diamond)), (HeapQuery){0});
  check_class("main.Link", 3, 96, 96);
  check_class("String", 1, 24 + 32, 56);
  check_class("List", 1, 32 + 40, 72 + 56);
  check_class("main.Side", 2, 64, 64 + 128);
  check_class("main.Top", 1, 32, 32 + 192 + 96);
  ck_assert_uint_eq(heap.classes.count, 5);
  ck_assert_uint_eq(heap.object_count, 8);
  ck_assert_uint_eq(heap.bytes, 320);
  ck_assert_uint_eq(heap.suspects.count, 0);
}
END_TEST

START_TEST(a_weak_reference_retains_nothing) {
  begin();
  Id weak = build_class(b, HPROF_CLASS_REFERENCE, b->object, 24, NO_MEMBERS,
                        MEMBERS(REF(HPROF_FIELD_REFERENT, 0)));
  Id reference = build_instance(b, weak, MEMBERS(REF("", node(node_class("main/Gone"), 0, 0))));
  analyze(MEMBERS(REF("weak", reference)), (HeapQuery){0});
  check_class("main.Gone", 1, 32, 0);
  ck_assert_uint_eq(heap.unreachable_bytes, 32);
}
END_TEST

START_TEST(an_index_runs_on_across_chunks) {
  begin();
  Id item = node(node_class("main/Item"), 0, 0);
  Id list = build_list(b, IDS(build_array(b, IDS(0, 0, 0, 0)), build_array(b, IDS(0, item))));
  analyze(MEMBERS(REF("list", list)), (HeapQuery){.top = 1, .paths_to = "Item"});
  ck_assert_str_eq(heap.paths.holders.items[0].example.text, "main.list -> [5] -> Item");
  check_class("List", 1, 32 + 40 + 56 + 40, 168 + 32);
}
END_TEST

START_TEST(a_chain_is_one_suspect_and_one_step) {
  begin();
  Id link = node_class("main/Link"), head = node(node_class("main/End"), 0, 0);
  for (int i = 0; i < 200000; i++) head = node(link, head, 0);
  analyze(MEMBERS(REF("head", head)), (HeapQuery){1, "End", "Link", true, NULL, false});
  ck_assert_uint_eq(heap.suspects.count, 1);
  check_suspect(0, "main.head -> Link", 200000, "main.Link");
  ck_assert_str_eq(heap.instances.largest.items[0].path.text,
                   "main.head -> _next (x200,000) -> End");
  ck_assert_uint_eq(heap.paths.holders.items[0].count, 200000);
}
END_TEST

START_TEST(a_long_path_loses_its_middle) {
  begin();
  Id link = node_class("main/Link"), head = node(node_class("main/End"), 0, 0);
  for (int i = 0; i < 500; i++) head = node(link, build_list(b, IDS(head)), 0);
  analyze(MEMBERS(REF("head", head)), (HeapQuery){.top = 1, .paths_to = "End"});
  ck_assert_str_eq(heap.paths.holders.items[0].example.text,
                   "main.head -> _next -> [0] -> _next -> [0] -> _next -> [0] -> _next -> "
                   "... 987 more ... -> _next -> [0] -> _next -> [0] -> _next -> [0] -> End");
  ck_assert_uint_eq(heap.suspects.count, 1);
  check_suspect(0, "main.head -> Link", 500, "main.Link");
}
END_TEST

START_TEST(a_tree_is_one_suspect) {
  enum { COUNT = 2047 };
  begin();
  Id class = node_class("main/Tree"), ids[2 * COUNT + 2] = {0};
  for (size_t i = COUNT; i > 0; i--) ids[i] = node(class, ids[2 * i], ids[2 * i + 1]);
  analyze(MEMBERS(REF("tree", ids[1])), (HeapQuery){0});
  ck_assert_uint_eq(heap.suspects.count, 1);
  check_suspect(0, "main.tree -> Tree", COUNT, "main.Tree");
}
END_TEST

START_TEST(two_leaks_under_one_owner_are_told_apart) {
  begin();
  Id small = build_list(b, nodes(node_class("main/Event"), 1000), 1000);
  Id large = build_list(b, nodes(node_class("main/Listener"), 3000), 3000);
  Id app = node(node_class("main/App"), small, build_list(b, IDS(0, large)));
  analyze(MEMBERS(REF("app", app)), (HeapQuery){0});
  ck_assert_uint_eq(heap.suspects.count, 2);
  check_suspect(0, "main.app -> _other -> [1] -> List", 3000, "main.Listener");
  check_suspect(1, "main.app -> _next -> List", 1000, "main.Event");
  ck_assert_str_eq(heap.suspects.items[1].point.description, "List of 1,000");
  ck_assert_uint_eq(heap.suspects.items[1].bytes, 32 + 8024 + 32000);
}
END_TEST

START_TEST(a_pile_with_two_holders_is_still_found) {
  begin();
  const Id *items = nodes(node_class("main/Job"), 3000);
  Id queue = build_list(b, items, 3000);
  build_handle(b, build_list(b, items, 3000));
  analyze(MEMBERS(REF("queue", queue)), (HeapQuery){0});
  check_suspect(0, NULL, 3000, "main.Job");
  ck_assert_uint_eq(heap.suspects.items[0].bytes, 3000 * 32);
  ck_assert_str_eq(heap.suspects.items[0].example.text, "main.queue -> [1499] -> Job");
}
END_TEST

START_TEST(holders_are_grouped_commonest_first) {
  begin();
  Id item = node_class("main/Item");
  Id few = build_list(b, nodes(item, 2), 2);
  Id many = build_list(b, nodes(item, 5), 5);
  node(item, 0, 0);
  analyze(MEMBERS(REF("few", few), REF("many", many)), (HeapQuery){.top = 9, .paths_to = "Item"});
  ck_assert_uint_eq(heap.paths.count, 8);
  ck_assert_uint_eq(heap.paths.unreachable_count, 1);
  ck_assert_uint_eq(heap.paths.holders.count, 2);
  ck_assert_uint_eq(heap.paths.holders.items[0].count, 5);
  ck_assert_str_eq(heap.paths.holders.items[0].example.text, "main.many -> [0] -> Item");
  ck_assert_str_eq(heap.paths.holders.items[1].example.text, "main.few -> [0] -> Item");
}
END_TEST

START_TEST(names_stay_text) {
  begin();
  Id odd = node(node_class("a\x1b[2J/</script>\"\xff"), 0, 0);
  analyze(MEMBERS(REF("x\ny", odd)), (HeapQuery){.top = 1, .wants_dominators = true});
  SCOPED_BUFFER(text);
  heap_report_text(&text, &heap, &(HeapTextStyle){10, 80, false, false});
  ck_assert_ptr_nonnull(strstr(text.bytes, "main.x\\ny: a\\x1b[2J.<.script>\"\\xff\n"));
  SCOPED_BUFFER(json);
  heap_report_json(&json, &heap, SIZE_MAX);
  ck_assert_ptr_nonnull(strstr(json.bytes, "\"a\\u001b[2J.\\u003c.script>\\\"\\ufffd\""));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, NULL, free_heap);
  tcase_add_loop_test(tests, paths_are_in_the_scripts_terms, 0, 2);
  tcase_add_test(tests, instances_show_their_fields);
  tcase_add_test(tests, what_is_shared_is_retained_by_neither_and_nothing_counts_twice);
  tcase_add_test(tests, a_weak_reference_retains_nothing);
  tcase_add_test(tests, an_index_runs_on_across_chunks);
  tcase_add_test(tests, a_chain_is_one_suspect_and_one_step);
  tcase_add_test(tests, a_long_path_loses_its_middle);
  tcase_add_test(tests, a_tree_is_one_suspect);
  tcase_add_test(tests, two_leaks_under_one_owner_are_told_apart);
  tcase_add_test(tests, a_pile_with_two_holders_is_still_found);
  tcase_add_test(tests, holders_are_grouped_commonest_first);
  tcase_add_test(tests, names_stay_text);
}
