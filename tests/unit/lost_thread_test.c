// A fork while another thread is in the host's code, of each kind that the VM calls.

#include <sys/wait.h>
#include <unistd.h>

#include "gc/heap.h"
#include "tests/unit/api_fixture.h"

static const struct {
  const char *place;
  const char *source;
} CASES[] = {
    {"method", "Host.run(1)"},
    {"method", "Fiber.new { Host.run(1) }.call()"},
    {"method", "Host.run(Fn.new { Host.run(1) })"},
    {"write", "Host.run(Fn.new { System.print(1) })"},
    {"write", "System.print(1)"},
    {"error", "1 +"},
    {"error", "Fiber.abort(1)"},
    {"load", "import \"other\""},
    {"method", "import \"other\""},
    {"finalize", "for (i in 1..100) Resource.new(i)\nSystem.gc()"},
};

static const char *awaited_place;
static sem_t has_arrived, has_forked;

// Only the first to come waits.
static void pass(WrenVM *vm, const char *place) {
  if (!awaited_place || strcmp(place, awaited_place) != 0) return;
  awaited_place = NULL;
  if (vm) wrenEnsureSlots(vm, 100);
  sem_post(&has_arrived);
  wait_for(&has_forked);
}

static void run_method(WrenVM *vm) {
  if (wrenGetSlotType(vm, 1) == WREN_TYPE_NUM) return pass(vm, "method");
  WrenHandle *block = wrenGetSlotHandle(vm, 1), *call = wrenMakeCallHandle(vm, "call()");
  wrenSetSlotHandle(vm, 0, block);
  wrenCall(vm, call);
  wrenReleaseHandle(vm, block);
  wrenReleaseHandle(vm, call);
}

static void write_text(WrenVM *vm, UNUSED const char *text) { pass(vm, "write"); }

static void report(WrenVM *vm, UNUSED WrenErrorType type, UNUSED const char *module,
                   UNUSED int line, UNUSED const char *message) {
  pass(vm, "error");
}

static WrenLoadModuleResult load(WrenVM *vm, UNUSED const char *name) {
  pass(vm, "load");
  return (WrenLoadModuleResult){.source = "import \"main\" for Host\nHost.run(1)"};
}

static void allocate(WrenVM *vm) { wrenSetSlotNewForeign(vm, 0, 0, 1); }

static void finalize(UNUSED void *data) { pass(NULL, "finalize"); }

static WrenForeignClassMethods bind_class(UNUSED WrenVM *vm, UNUSED const char *module,
                                          UNUSED const char *name) {
  return (WrenForeignClassMethods){allocate, finalize};
}

static WrenVM *shared_vm;

static void *run_source(void *source) {
  wrenEnsureSlots(shared_vm, 1);
  wrenGetVariable(shared_vm, "main", "Ballast", 0);
  wrenInterpret(shared_vm, "main", source);
  return NULL;
}

static bool discard(UNUSED void *context, UNUSED const void *bytes, UNUSED size_t length) {
  return true;
}

static bool use_and_free(WrenVM *vm) {
  const char *source =
      "import \"other\"\n"
      "var fibers = (1..1e4).map {|n| Fiber.new { Fiber.yield() || [n] } }.toList\n"
      "for (fiber in fibers) fiber.call()\n"
      "System.gc()\n"
      "var sum = fibers.reduce(0) {|sum, fiber| sum + fiber.call()[0] }\n"
      "if (sum != 50005000) Fiber.abort(sum)";
  bool is_well = wrenInterpret(vm, "child", source) == WREN_RESULT_SUCCESS &&
                 nestboxDumpHeapToCallback(vm, discard, NULL);
  wrenFreeVM(vm);
  return is_well;
}

// Boehm may keep the ballast by chance.
static bool is_ballast_gone(void) {
  WrenVM *vm = wrenNewVM(NULL);
  wrenCollectGarbage(vm);
  return !gc_is_exact() || nestboxGetStats(vm).usedBytes < 8 << 20;
}

START_TEST(the_child_can_use_and_free_the_vm) {
  WrenConfiguration configuration = fixture_configuration();
  configuration.writeFn = write_text;
  configuration.errorFn = report;
  configuration.loadModuleFn = load;
  configuration.bindForeignClassFn = bind_class;
  shared_vm = fixture_start(configuration, "");
  fixture_run(shared_vm, "var Ballast = List.filled(2e6, 0)");
  fixture_method = run_method;
  awaited_place = CASES[_i].place;
  sem_init(&has_arrived, 0, 0);
  sem_init(&has_forked, 0, 0);
  pthread_t thread;
  ck_assert_int_eq(pthread_create(&thread, NULL, run_source, (void *)CASES[_i].source), 0);
  wait_for(&has_arrived);

  pid_t child = fork();
  if (child == 0) _exit(!use_and_free(shared_vm) ? 1 : !is_ballast_gone() ? 2 : 0);
  int status;
  ck_assert_int_eq(waitpid(child, &status, 0), child);
  ck_assert_int_eq(status, 0);
  sem_post(&has_forked);
  ck_assert_int_eq(pthread_join(thread, NULL), 0);
  ck_assert(use_and_free(shared_vm));
}
END_TEST

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, the_child_can_use_and_free_the_vm, 0, COUNT_OF(CASES));
}
