#include "base/mutex.h"

#include <errno.h>

#include "base/clock.h"
#include "base/fork.h"

#ifdef NESTBOX_DEBUG
static __thread uint32_t held_levels;  // A bit for each LockLevel.

static void note_locked(LockLevel level) {
  CHECK(held_levels >> level == 0, "a lock was taken out of order");
  held_levels |= 1U << level;
}

static void note_unlocked(LockLevel level) {
  CHECK(held_levels & (1U << level), "a lock that is not held was released");
  held_levels &= ~(1U << level);
}
#else
static void note_locked(UNUSED LockLevel level) {}
static void note_unlocked(UNUSED LockLevel level) {}
#endif

// Each is made anew at its first use in a child, which saves keeping a list of them all.

static pthread_mutex_t renewal_lock = PTHREAD_MUTEX_INITIALIZER;

static void free_renewal_lock(void) { renewal_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER; }

FORK_HOOK(FORK_LOCKS, .in_child = free_renewal_lock);

static void init_condition_handle(pthread_cond_t *handle) {
  pthread_condattr_t attributes;
  pthread_condattr_init(&attributes);
  pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
  pthread_cond_init(handle, &attributes);
  pthread_condattr_destroy(&attributes);
}

COLD static void renew(uint32_t *generation, pthread_mutex_t *mutex, pthread_cond_t *condition) {
  pthread_mutex_lock(&renewal_lock);
  if (*generation != fork_generation) {
    if (mutex) pthread_mutex_init(mutex, NULL);
    if (condition) init_condition_handle(condition);
    STORE_RELEASE(*generation, fork_generation);
  }
  pthread_mutex_unlock(&renewal_lock);
}

ALWAYS_INLINE pthread_mutex_t *mutex_handle(Mutex *mutex) {
  if (UNLIKELY(LOAD_ACQUIRE(mutex->generation) != fork_generation)) {
    renew(&mutex->generation, &mutex->handle, NULL);
  }
  return &mutex->handle;
}

ALWAYS_INLINE pthread_cond_t *condition_handle(Condition *condition) {
  if (UNLIKELY(LOAD_ACQUIRE(condition->generation) != fork_generation)) {
    renew(&condition->generation, NULL, &condition->handle);
  }
  return &condition->handle;
}

void mutex_init(Mutex *mutex, LockLevel level) {
  *mutex = (Mutex){PTHREAD_MUTEX_INITIALIZER, level, fork_generation};
}

void mutex_destroy(Mutex *mutex) { pthread_mutex_destroy(mutex_handle(mutex)); }

Mutex *mutex_lock(Mutex *mutex) {
  note_locked(mutex->level);
  pthread_mutex_lock(mutex_handle(mutex));
  return mutex;
}

bool mutex_try_lock(Mutex *mutex) {
  if (pthread_mutex_trylock(mutex_handle(mutex)) != 0) return false;
  note_locked(mutex->level);
  return true;
}

void mutex_unlock(Mutex *mutex) {
  note_unlocked(mutex->level);
  pthread_mutex_unlock(&mutex->handle);
}

void mutex_lock_for_fork(Mutex *mutex) { pthread_mutex_lock(mutex_handle(mutex)); }

void mutex_unlock_after_fork(Mutex *mutex) { pthread_mutex_unlock(&mutex->handle); }

void condition_init(Condition *condition) {
  init_condition_handle(&condition->handle);
  condition->generation = fork_generation;
}

void condition_destroy(Condition *condition) { pthread_cond_destroy(condition_handle(condition)); }

void condition_wait(Condition *condition, Mutex *mutex) {
  pthread_cond_wait(condition_handle(condition), &mutex->handle);
}

bool condition_wait_until(Condition *condition, Mutex *mutex, int64_t deadline_ns) {
  if (deadline_ns == NO_DEADLINE) {
    condition_wait(condition, mutex);
    return true;
  }
  struct timespec deadline = clock_timespec(MAX(deadline_ns, 0));
  return pthread_cond_timedwait(condition_handle(condition), &mutex->handle, &deadline) !=
         ETIMEDOUT;
}

void condition_broadcast(Condition *condition) {
  pthread_cond_broadcast(condition_handle(condition));
}
