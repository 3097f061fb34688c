// Live control in a host, where there is no signal to ask with.

#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/output_file.h"
#include "runtime/cli/ctl_connect.h"
#include "runtime/control/listener.h"
#include "runtime/control/protocol.h"
#include "runtime/kernel/life_cycle.h"
#include "tests/unit/suite.h"

static Error error;

static Runtime *create_runtime(const char *arguments) {
  Options options;
  options_init(&options);
  ck_assert(options_parse_line(&options, arguments, &error));
  Thread *thread;
  ExitStatus status;
  Runtime *runtime =
      runtime_create(&options, &(RuntimeHost){.is_embedded = true}, &thread, &status);
  ck_assert_ptr_nonnull(runtime);
  return runtime;
}

static void destroy(Runtime *runtime) {
  ck_assert_int_eq(runtime_destroy(runtime, ENDING_NORMAL, 0), 0);
}

static bool has_socket(void) {
  struct sockaddr_un address = attach_socket_address(getpid());
  return access(address.sun_path, F_OK) == 0;
}

static void assert_answered_by(const char *flag) {
  OtherProcess self;
  ck_assert(other_process_open(&self, getpid()));
  int fd = ctl_connect(&self, &error);
  other_process_close(&self);
  ck_assert_msg(fd >= 0, "%s", error.message);
  SCOPED_BUFFER(request);
  attach_append_request(&request, (char *[]){"VM.flags"}, 1);
  ck_assert_int_eq(write_fully(fd, request.bytes, request.length), 0);
  SCOPED_BUFFER(reply);
  ck_assert(buffer_read_descriptor(&reply, fd, "the reply", &error));
  ck_assert_msg(strstr(buffer_text(&reply), flag), "it said %s", buffer_text(&reply));
  close(fd);
}

START_TEST(a_host_must_opt_in) {
  Runtime *runtime = create_runtime(_i == 0 ? "" : "--attach --no-attach");
  ck_assert(!has_socket());
  destroy(runtime);
}

START_TEST(the_first_runtime_that_asks_has_the_socket_until_it_ends) {
  Runtime *first = create_runtime("--attach --max-depth=111");
  ck_assert(has_socket());
  destroy(create_runtime("--attach --max-depth=222"));
  assert_answered_by("--max-depth=111");
  destroy(first);
  ck_assert(!has_socket());

  Runtime *later = create_runtime("--attach --max-depth=333");
  assert_answered_by("--max-depth=333");
  destroy(later);
}

START_TEST(a_forked_child_leaves_the_socket_to_its_parent) {
  Runtime *runtime = create_runtime("--attach");
  pid_t child = fork();
  if (child == 0) {
    destroy(runtime);
    _exit(0);
  }
  int status;
  ck_assert_int_eq(waitpid(child, &status, 0), child);
  ck_assert_int_eq(status, 0);
  assert_answered_by("--attach");
  destroy(runtime);
}

void add_tests(TCase *tests) {
  tcase_add_loop_test(tests, a_host_must_opt_in, 0, 2);
  tcase_add_test(tests, the_first_runtime_that_asks_has_the_socket_until_it_ends);
  tcase_add_test(tests, a_forked_child_leaves_the_socket_to_its_parent);
}
