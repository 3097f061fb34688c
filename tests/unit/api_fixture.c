#include "tests/unit/api_fixture.h"

#include <stdlib.h>

WrenForeignMethodFn fixture_method;
int fixture_finalized;
pthread_t fixture_finalizer_thread;

static Buffer heard;

static void write_text(UNUSED WrenVM *vm, const char *text) { buffer_append_text(&heard, text); }

static void report(UNUSED WrenVM *vm, WrenErrorType type, const char *module, int line,
                   const char *message) {
  if (type != WREN_ERROR_RUNTIME) buffer_printf(&heard, "[%s %d] ", module, line);
  buffer_printf(&heard, "%s\n", message);
}

static void run_method(WrenVM *vm) { fixture_method(vm); }

static WrenForeignMethodFn bind_method(UNUSED WrenVM *vm, UNUSED const char *module,
                                       const char *class_name, UNUSED bool is_static,
                                       UNUSED const char *signature) {
  return strcmp(class_name, "Host") == 0 ? run_method : NULL;
}

static void allocate(WrenVM *vm) {
  double *number = wrenSetSlotNewForeign(vm, 0, 0, sizeof *number);
  if (number) *number = wrenGetSlotDouble(vm, 1);
}

static void finalize(UNUSED void *data) {
  fixture_finalizer_thread = pthread_self();
  fixture_finalized++;
}

static WrenForeignClassMethods bind_class(UNUSED WrenVM *vm, UNUSED const char *module,
                                          const char *class_name) {
  if (strcmp(class_name, "Resource") == 0) return (WrenForeignClassMethods){allocate, finalize};
  return (WrenForeignClassMethods){.allocate = run_method};
}

WrenConfiguration fixture_configuration(void) {
  return (WrenConfiguration){.writeFn = write_text,
                             .errorFn = report,
                             .bindForeignMethodFn = bind_method,
                             .bindForeignClassFn = bind_class};
}

WrenVM *fixture_start(WrenConfiguration configuration, const char *options) {
  const char *jit_mode = getenv("NESTBOX_TEST_JIT");  // From `make suite JIT_MODE=...`.
  SCOPED_BUFFER(defaults);
  if (jit_mode && *jit_mode && !(options && strstr(options, "--jit"))) {
    buffer_printf(&defaults, "--jit=%s", jit_mode);
  }
  setenv("NESTBOX_OPTIONS", buffer_text(&defaults), true);
  WrenVM *vm = nestboxNewVM(&configuration, options);
  ck_assert_ptr_nonnull(vm);
  ck_assert_str_eq(
      fixture_run(vm,
                  "class Host {\n foreign static run(a)\n foreign static run(a, b)\n}\n"
                  "foreign class Resource {\n construct new(number) {}\n}\n"
                  "var Result"),
      "");
  return vm;
}

WrenVM *fixture_vm(const char *options) { return fixture_start(fixture_configuration(), options); }

const char *fixture_heard(void) {
  static Buffer last;
  buffer_free(&last);
  last = heard;
  heard = (Buffer){0};
  return buffer_text(&last);
}

const char *fixture_run(WrenVM *vm, const char *source) {
  wrenInterpret(vm, "main", source);
  return fixture_heard();
}

void fixture_evaluate(WrenVM *vm, const char *expression) {
  SCOPED_BUFFER(source);
  buffer_printf(&source, "Result = %s", expression);
  ck_assert_str_eq(fixture_run(vm, buffer_text(&source)), "");
  wrenEnsureSlots(vm, 8);
  wrenGetVariable(vm, "main", "Result", 0);
}

bool fixture_append(void *buffer, const void *bytes, size_t length) {
  buffer_append(buffer, bytes, length);
  return true;
}

pthread_t fixture_thread(void *(*run)(void *), void *argument) {
  pthread_t thread;
  ck_assert_int_eq(pthread_create(&thread, NULL, run, argument), 0);
  return thread;
}
