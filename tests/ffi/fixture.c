// A library for the scripts beside it to call. The C compiler is the judge of layouts and of the
// calling convention.

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// Scalars.

#define DEFINE_SCALAR(name, Type)                \
  Type echo_##name(Type value) { return value; } \
  double relay_##name(Type (*callback)(Type), Type value) { return (double)callback(value); }

DEFINE_SCALAR(int8, int8_t)
DEFINE_SCALAR(uint8, uint8_t)
DEFINE_SCALAR(int16, int16_t)
DEFINE_SCALAR(uint16, uint16_t)
DEFINE_SCALAR(int32, int32_t)
DEFINE_SCALAR(uint32, uint32_t)
DEFINE_SCALAR(int64, int64_t)
DEFINE_SCALAR(uint64, uint64_t)
DEFINE_SCALAR(float, float)
DEFINE_SCALAR(bool, bool)

int answer = 42;

uint64_t all_ones(void) { return UINT64_MAX; }

// Its bits would look like a pointer to the VM.
double odd_nan(void) {
  double number;
  memcpy(&number, &(uint64_t){UINT64_C(0xfffe000000001000)}, sizeof number);
  return number;
}

// More than fit in registers, or in a Wren call.
double weigh(int a, double b, int c, double d, int e, double f, int g, double h, int i, double j,
             int k, double l, int m, double n, int o, double p, int8_t q, float r) {
  double values[] = {a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r};
  double sum = 0;
  for (int index = 0; index < 18; index++) sum += values[index] * (index + 1);
  return sum;
}

// Just as many as fit in registers. The integers' upper bits must have been set by the caller.
double weigh_registers(float a, int8_t b, double c, uint16_t d, float e, int f, double g, bool h,
                       double i, long j, float k, uint32_t l, double m, float n) {
  double values[] = {a, b, c, d, e, f, g, h, i, (double)j, k, l, m, n};
  double sum = 0;
  for (int index = 0; index < 14; index++) sum += values[index] * (index + 1);
  return sum;
}

// Structs.

typedef struct {
  float x, y;
} Point;

typedef struct {
  char tag;
  Point corners[2];
  const char *label;
  short grid[2][3];
  bool is_filled;
} Shape;

const size_t shape_layout[] = {sizeof(Shape), _Alignof(Shape), offsetof(Shape, corners),
                               offsetof(Shape, label), offsetof(Shape, is_filled)};

Point add_points(Point a, Point b) { return (Point){a.x + b.x, a.y + b.y}; }

Shape move_shape(Shape shape, Point by) {
  for (int i = 0; i < 2; i++) shape.corners[i] = add_points(shape.corners[i], by);
  shape.grid[1][0]++;
  return shape;
}

size_t label_length(const Shape *shape) { return strlen(shape->label); }

Point relay_point(Point (*callback)(Point, const char *)) {
  return callback((Point){1, 2}, "from C");
}

float sum_points(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  Point sum = {0, 0};
  while (count-- > 0) sum = add_points(sum, va_arg(arguments, Point));
  va_end(arguments);
  return sum.x + sum.y;
}

// In each of these, the struct's first word takes x86-64's last integer register.

typedef struct {
  long integer;
  double real;
} Mixed;

typedef struct {
  short small[2];
  Point point;
} ShortMixed;

typedef struct {
  double values[4];
} Four;

double mixed_last(double x, int a, int b, int c, int d, int e, Mixed mixed, double y) {
  return x * 1e6 + (double)(a + b + c + d + e + mixed.integer) * 1e3 + mixed.real + y;
}

// The result's address takes one register, the first struct another, and the large one none.
Four mixed_after_others(float x, Mixed first, Four large, int a, int b, int c, ShortMixed last,
                        Mixed on_stack) {
  return (Four){{x, first.real + large.values[3] + a + b + c,
                 last.small[1] + (double)last.point.x + last.point.y, on_stack.real}};
}

double mixed_variadic(double x, int a, int b, int c, int d, int e, ...) {
  va_list arguments;
  va_start(arguments, e);
  Mixed mixed = va_arg(arguments, Mixed);
  va_end(arguments);
  return mixed_last(x, a, b, c, d, e, mixed, 0);
}

double relay_mixed(double (*callback)(double, int, int, int, int, int, Mixed)) {
  return callback(1.5, 1, 2, 3, 4, 5, (Mixed){6, 0.25});
}

// Callbacks.

typedef int Callback(int);

static Callback *kept;
int steps_taken;

void keep(Callback *callback) { kept = callback; }
int call_kept(int argument) { return kept(argument); }

int sum_up_to(Callback *callback, int count) {
  int sum = 0;
  for (steps_taken = 0; steps_taken < count; steps_taken++) sum += callback(steps_taken);
  return sum;
}

int errno_after(Callback *callback) {
  errno = EDOM;
  callback(0);
  return errno;
}

// Threads. Like those of many libraries, they block every signal.

enum { MAX_THREADS = 8 };

typedef struct {
  pthread_t handle;
  Callback *callback;
  int count;  // Of calls; -1 to go on until one returns 0.
  int sum;
} Worker;

static void *work(void *context) {
  Worker *worker = context;
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, NULL);
  for (int i = 0; i != worker->count; i++) {
    int result = worker->callback(i);
    if (result == 0 && worker->count < 0) break;
    worker->sum += result;
  }
  return NULL;
}

int sum_on_threads(Callback *callback, int threads, int count) {
  Worker workers[MAX_THREADS];
  for (int i = 0; i < threads; i++) {
    workers[i] = (Worker){.callback = callback, .count = count};
    if (pthread_create(&workers[i].handle, NULL, work, &workers[i]) != 0) return -1;
  }
  int sum = 0;
  for (int i = 0; i < threads; i++) {
    pthread_join(workers[i].handle, NULL);
    sum += workers[i].sum;
  }
  return sum;
}

static Worker background;

bool start_background(Callback *callback) {
  background = (Worker){.callback = callback, .count = -1};
  return pthread_create(&background.handle, NULL, work, &background) == 0;
}

void join_background(void) { pthread_join(background.handle, NULL); }

// Child processes.

void print_mask_of_child(const char *way) {
  char *words[] = {"grep", "SigBlk", "/proc/self/status", NULL};
  char *environment[] = {NULL};
  if (strcmp(way, "popen") == 0) {
    pclose(popen("exec grep SigBlk /proc/self/status", "w"));  // NOLINT(cert-env33-c)
  } else if (strcmp(way, "posix_spawnp") == 0) {
    posix_spawnp(&(pid_t){0}, words[0], NULL, NULL, words, environment);
  } else if (strcmp(way, "execle") == 0) {
    execle("/bin/grep", words[0], words[1], words[2], NULL, environment);
  } else if (fork() == 0) {
    _exit(execvp(words[0], words));
  }
  wait(NULL);
}
