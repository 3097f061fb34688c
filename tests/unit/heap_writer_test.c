// What of the writer no script can reach: chunked arrays, sinks, the histogram and the object set.

#include <errno.h>
#include <stdlib.h>

#include "hprof/reader/dump.h"
#include "hprof/writer/writer.h"
#include "runtime/diagnostics/heap_dumps.h"
#include "runtime/kernel/life_cycle.h"
#include "tests/unit/suite.h"
#include "vm/heap_walk.h"
#include "vm/run.h"
#include "vm/safepoint.h"

static Runtime *runtime;
static Thread *thread;

static void start(const char *option, const char *source) {
  Options options;
  Error error;
  ExitStatus status;
  options_init(&options);
  ck_assert(!option || options_parse(&options, option, &error));
  runtime = runtime_create(&options, &(RuntimeHost){.is_embedded = true}, &thread, &status);
  ck_assert_ptr_nonnull(runtime);
  SCOPED_STATE(thread, THREAD_RUNNABLE);
  ck_assert_int_eq(run_source(thread, "main", NULL, source, strlen(source)).status, RUN_FINISHED);
}

static int append_to_buffer(void *buffer, const void *bytes, size_t length) {
  buffer_append(buffer, bytes, length);
  return 0;
}

static HprofDump read_dump(const Buffer *bytes) {
  HprofDump dump;
  Error error;
  ExitStatus status = hprof_dump_from_memory(&dump, bytes->bytes, bytes->length, NULL, &error);
  ck_assert_msg(status == STATUS_OK, "%s", error.message);
  ck_assert_uint_eq(dump.dangling_count, 0);
  return dump;
}

// Returns the array in the first field of what the variable holds.
static uint32_t array_of(const HprofDump *dump, const char *variable) {
  for (size_t i = 0; i < dump->classes.count; i++) {
    const HprofClass *class = &dump->classes.items[i];
    for (uint32_t slot = class->first_static; slot < class->first_static + class->static_count;
         slot++) {
      if (!hprof_name_is(dump->fields.items[slot].name, variable)) continue;
      uint32_t holder = hprof_follow(dump, class->node, slot);
      return hprof_follow(dump, holder, hprof_class(dump, holder)->first_field);
    }
  }
  ck_abort_msg("no variable %s", variable);
  return GRAPH_NONE;
}

// Appends the elements' bytes; for a reference, the number in its box.
static void append_elements(Buffer *out, const HprofDump *dump, uint32_t array) {
  HprofType type = hprof_element_type(dump, array);
  uint32_t length = hprof_array_length(dump, array);
  if (type != HPROF_REFERENCE) {
    buffer_append(out, dump->bytes + hprof_values(dump, array),
                  (size_t)length * hprof_type_size(type, HPROF_ID_SIZE));
    return;
  }
  for (uint32_t i = 0; i < length; i++) {
    uint32_t node = hprof_follow(dump, array, i);
    bool is_box = node != GRAPH_NONE && hprof_kind(dump, node) == HPROF_KIND_NUMBER;
    buffer_append(out, is_box ? dump->bytes + hprof_values(dump, node) : (void *)"no value", 8);
  }
}

static void write_with_limit(Buffer *bytes, uint32_t max_array_bytes) {
  Error error;
  OutputFile *file = output_file_to_sink(append_to_buffer, bytes, OUTPUT_PLAIN, &error);
  SCOPED_SUSPEND_ALL(runtime->vm->threads, thread);
  HprofHeap heap = hprof_gather_roots(runtime->vm);
  heap.max_array_bytes = max_array_bytes;
  ck_assert(hprof_write_heap(&heap, file, NULL));
  ck_assert(output_file_commit(file, &error));
  hprof_free_roots(&heap);
}

static const char *const CHUNKED[] = {"numbers", "mixed", "map", "ascii", "wide"};

START_TEST(chunks_join_up_to_the_whole_array) {
  enum { CHUNK_BYTES = 48 };
  start(NULL,
        "var numbers = (1..21).toList\n"
        "var mixed = numbers + [null, 22]\n"
        "var map = {}\n"
        "for (n in numbers) map[n] = -n\n"
        "map.remove(5)\n"
        "var ascii = numbers.join(\", \")\n"
        "var wide = \"a\" + \"\\U0001f600\" * 30\n");  // A pair straddles each chunk's end.
  SCOPED_BUFFER(whole_bytes);
  SCOPED_BUFFER(chunked_bytes);
  write_with_limit(&whole_bytes, 1 << 20);
  write_with_limit(&chunked_bytes, CHUNK_BYTES);
  HprofDump whole = read_dump(&whole_bytes), chunked = read_dump(&chunked_bytes);

  SCOPED_BUFFER(expected);
  SCOPED_BUFFER(joined);
  append_elements(&expected, &whole, array_of(&whole, CHUNKED[_i]));
  uint32_t chunks = array_of(&chunked, CHUNKED[_i]);
  ck_assert_uint_gt(hprof_array_length(&chunked, chunks), 1);
  for (uint32_t i = 0; i < hprof_array_length(&chunked, chunks); i++) {
    ck_assert_uint_eq(joined.length, (size_t)i * CHUNK_BYTES);
    append_elements(&joined, &chunked, hprof_follow(&chunked, chunks, i));
  }
  ck_assert_uint_eq(joined.length, expected.length);
  ck_assert_mem_eq(joined.bytes, expected.bytes, expected.length);
  hprof_dump_free(&whole);
  hprof_dump_free(&chunked);
}

static const char *const WAYS[] = {NULL, "--heap-dump-snapshot"};
static const char RANGES[] = "var ranges = (1..50000).map {|n| n..n }.toList";

START_TEST(a_sink_gets_the_whole_dump) {
  start(WAYS[_i], RANGES);
  SCOPED_BUFFER(bytes);
  Error error;
  uint64_t size;
  HeapDumpTarget target = {.sink = append_to_buffer, .sink_context = &bytes};
  ck_assert(heap_dump(runtime, thread, target, &size, &error));
  ck_assert_uint_eq(size, bytes.length);
  HprofDump dump = read_dump(&bytes);
  ck_assert_uint_eq(dump.graph.node_count / 1000, 50);
  hprof_dump_free(&dump);
}

static int refuse(void *calls, UNUSED const void *bytes, UNUSED size_t length) {
  ++*(int *)calls;
  return EDQUOT;
}

START_TEST(a_sink_that_fails_is_not_called_again) {
  start(WAYS[_i], RANGES);
  int calls = 0;
  Error error;
  HeapDumpTarget target = {.sink = refuse, .sink_context = &calls};
  ck_assert(!heap_dump(runtime, NULL, target, NULL, &error));
  ck_assert_ptr_nonnull(strstr(error.message, strerror(EDQUOT)));
  ck_assert_int_eq(calls, 1);
  ck_assert(!runtime->vm->threads->is_suspending);
}

START_TEST(the_histogram_is_in_jmaps_layout) {
  start(NULL,
        "class Link {\n construct new(next) { _next = next }\n}\n"
        "var chain = 1..2\n"
        "for (i in 1..1234) chain = Link.new(chain)\n");
  SCOPED_BUFFER(table);
  Error error;
  ck_assert(heap_histogram(runtime, thread, &table, &error));
  ck_assert_str_eq(table.bytes,
                   " num     #instances         #bytes  class name (module)\n"
                   "-------------------------------------------------------\n"
                   "   1:          1234          19744  main.Link\n"
                   "   2:             1             32  wren.Range\n"
                   "Total          1235          19776\n");
}

// A made-up heap in which each node has random references, and the first has one to very many.
enum { NODE_COUNT = 200000, FAN_OUT = 30000 };

static struct Node {
  _Alignas(GC_GRANULE) uint32_t targets[2];
  uint32_t visits;
} nodes[NODE_COUNT];

static void follow_node(Object *object, ReferenceVisitor *visit, void *context) {
  const struct Node *node = (struct Node *)object;
  for (size_t i = 0; i < COUNT_OF(node->targets); i++) {
    visit(context, value_from_object(&nodes[node->targets[i]]), (Edge){0});
  }
  for (size_t i = 0; node == nodes && i < FAN_OUT; i++) {
    visit(context, value_from_object(&nodes[i * (NODE_COUNT / FAN_OUT)]), (Edge){0});
  }
}

static void count_visit(UNUSED void *context, Object *object) { ((struct Node *)object)->visits++; }

static void expect_visited(UNUSED void *context, Value target, UNUSED Edge edge) {
  if (((struct Node *)as_object(target))->visits == 0) ck_abort_msg("a target was missed");
}

START_TEST(a_set_reaches_each_object_once_however_its_stack_overflows) {
  uint64_t seed = 6;
  for (size_t i = 0; i < NODE_COUNT; i++) {
    nodes[i] = (struct Node){{next_random(&seed) % NODE_COUNT, next_random(&seed) % NODE_COUNT}, 0};
  }
  ObjectSet set = {0};
  object_set_add(&set, value_from_object(nodes));
  ck_assert(object_set_close(&set, follow_node, count_visit, NULL));
  ObjectCursor cursor = {0};
  for (Object *object; (object = object_set_next(&set, &cursor));) {
    count_visit(NULL, object);
    follow_node(object, expect_visited, NULL);
  }
  size_t members = 0, others = 0;
  for (size_t i = 0; i < NODE_COUNT; i++) {
    members += nodes[i].visits == 2;
    others += nodes[i].visits == 0;
  }
  ck_assert_uint_eq(members, set.count);
  ck_assert_uint_eq(members + others, NODE_COUNT);
  ck_assert(members > FAN_OUT && others > 0);
  object_set_free(&set);
}

static void stop(void) {
  if (runtime) ck_assert_int_eq(runtime_destroy(runtime, ENDING_NORMAL, 0), 0);
  runtime = NULL;
}

void add_tests(TCase *tests) {
  tcase_add_checked_fixture(tests, NULL, stop);
  tcase_add_loop_test(tests, chunks_join_up_to_the_whole_array, 0, COUNT_OF(CHUNKED));
  tcase_add_loop_test(tests, a_sink_gets_the_whole_dump, 0, COUNT_OF(WAYS));
  tcase_add_loop_test(tests, a_sink_that_fails_is_not_called_again, 0, COUNT_OF(WAYS));
  tcase_add_test(tests, the_histogram_is_in_jmaps_layout);
  tcase_add_test(tests, a_set_reaches_each_object_once_however_its_stack_overflows);
}
