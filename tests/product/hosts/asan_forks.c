// Makes a program's forks safe under AddressSanitizer.
//
// GCC 12's ASan does not hold its own locks across a fork, so a child hangs in malloc if another
// thread was in there. It takes them to allocate and to free, and as a thread begins and ends. We
// put a lock of our own around each of those, and the fork takes both after all its other handlers.

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <stdbool.h>
#include <stdint.h>

// ASan's own functions have second names. Ours run before it is ready, and so are not checked.
#define UNCHECKED __attribute__((no_sanitize("address", "undefined")))
#define DECLARE_ASANS(type, name, parameters) \
  type asan_##name parameters __asm__("__interceptor_" #name)

// Allocating

static bool is_heap_locked;
static __thread int depth;

UNCHECKED static void lock_heap(void) {
  if (depth++ > 0) return;
  while (__atomic_exchange_n(&is_heap_locked, true, __ATOMIC_ACQUIRE)) sched_yield();
}

UNCHECKED static void unlock_heap(void) {
  if (--depth == 0) __atomic_store_n(&is_heap_locked, false, __ATOMIC_RELEASE);
}

#define LOCKED(type, name, parameters, ...) \
  DECLARE_ASANS(type, name, parameters);    \
  type name parameters;                     \
  UNCHECKED type name parameters {          \
    lock_heap();                            \
    type result = asan_##name(__VA_ARGS__); \
    unlock_heap();                          \
    return result;                          \
  }

LOCKED(void *, malloc, (size_t size), size)
LOCKED(void *, calloc, (size_t count, size_t size), count, size)
LOCKED(void *, realloc, (void *block, size_t size), block, size)
LOCKED(void *, reallocarray, (void *block, size_t count, size_t size), block, count, size)
LOCKED(char *, realpath, (const char *path, char *real), path, real)
LOCKED(char *, strdup, (const char *text), text)
LOCKED(char *, strndup, (const char *text, size_t length), text, length)

DECLARE_ASANS(void, free, (void *block));
void free(void *block);

UNCHECKED void free(void *block) {
  lock_heap();
  asan_free(block);
  unlock_heap();
}

// Threads

// It is robust, so a thread that ends can hold it until it is gone.
static pthread_mutex_t threads_lock;
static pthread_key_t ending;

static void make_threads_lock(void) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_init(&threads_lock, &attributes);
}

static void lock_threads(void) {
  if (pthread_mutex_lock(&threads_lock) == EOWNERDEAD) pthread_mutex_consistent(&threads_lock);
}

// Other destructors run in the first round, and ASan's in the last.
static void end_thread(void *round) {
  if ((uintptr_t)round == PTHREAD_DESTRUCTOR_ITERATIONS - 1) {
    lock_threads();
  } else {
    pthread_setspecific(ending, (void *)((uintptr_t)round + 1));
  }
}

typedef struct {
  void *(*run)(void *);
  void *argument;
  sem_t has_begun;
} Birth;

static void *begin_thread(void *context) {
  Birth birth = {.run = ((Birth *)context)->run, .argument = ((Birth *)context)->argument};
  pthread_setspecific(ending, (void *)1);
  sem_post(&((Birth *)context)->has_begun);
  return birth.run(birth.argument);
}

DECLARE_ASANS(int, pthread_create,
              (pthread_t *, const pthread_attr_t *, void *(*)(void *), void *));

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the names are not ours
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument) {
  Birth birth = {.run = run, .argument = argument};
  sem_init(&birth.has_begun, 0, 0);
  lock_threads();
  int failure = asan_pthread_create(thread, attributes, begin_thread, &birth);
  while (!failure && sem_wait(&birth.has_begun) != 0) continue;
  pthread_mutex_unlock(&threads_lock);
  return failure;
}

// Forking

static void prepare(void) {
  lock_threads();
  lock_heap();
}

static void go_on_in_parent(void) {
  unlock_heap();
  pthread_mutex_unlock(&threads_lock);
}

static void go_on_in_child(void) {
  unlock_heap();
  make_threads_lock();
}

// pthread_atfork, but with no owner, so that `exit` cannot drop them during another thread's fork.
int __register_atfork(void (*)(void), void (*)(void), void (*)(void), void *owner);

// The handler that is added first prepares last, and this runs before any library's constructor.
UNCHECKED static void start(void) {
  make_threads_lock();
  pthread_key_create(&ending, end_thread);
  __register_atfork(prepare, go_on_in_parent, go_on_in_child, NULL);
}

__attribute__((section(".preinit_array"), used)) static void (*const START)(void) = start;
