#include "runtime/jit/profile_saver.h"

#include "base/clock.h"
#include "base/console.h"
#include "base/daemon.h"
#include "base/output_path.h"
#include "base/summed_file.h"
#include "runtime/jit/jit_places.h"
#include "runtime/jit/jit_profile.h"
#include "runtime/kernel/subsystem.h"
#include "vm/marks.h"

#define FIRST_WAIT_NS NS_PER_SECOND
#define LONGEST_WAIT_NS (60 * NS_PER_SECOND)

typedef struct ProfileSaver {
  const char *path;
  Interner earlier;  // As the file was at start-up.
  JitObserver observer;
  Daemon daemon;

  // These are the daemon's, until it has been joined.
  int64_t wait_ns, due_ns;
  bool needs_file;  // There is none, or it is damaged.
  bool has_saved, has_stopped;

  Mutex lock;  // Guards the rest.
  Interner seen;
  bool has_news;
} ProfileSaver;

// Using a profile

typedef struct {
  const ProfileSaver *saver;
  Thread *thread;
  Buffer name;
} Marking;

static void mark_if_listed(void *context, Function *function) {
  Marking *marking = context;
  Buffer *name = &marking->name;
  buffer_truncate(name, 0);
  jit_profile_name_function(function, name);
  if (interner_find(&marking->saver->earlier, buffer_text(name), name->length) != INTERNER_FAILED) {
    jit_mark_hot(marking->thread, function);
  }
}

static void on_bytecode(void *context, const Event *event) {
  if (!runtime_of(event->thread)->jit || !describe_is_users(event->function)) return;
  Marking marking = {context, event->thread, {0}};
  function_visit_nested(event->function, mark_if_listed, &marking);
  buffer_free(&marking.name);
}

// Gathering one

static void note(ProfileSaver *saver, const Buffer *record) {
  SCOPED_LOCK(&saver->lock);
  uint32_t count = interner_count(&saver->seen);
  if (record->failed || count == JIT_PROFILE_MAX_RECORDS ||
      interner_add(&saver->seen, record->bytes, record->length) != count || saver->has_news ||
      interner_find(&saver->earlier, record->bytes, record->length) != INTERNER_FAILED) {
    return;
  }
  saver->has_news = true;
  // What goes into a pipe cannot be replaced. If the thread will not start, the last save is left.
  if (!output_path_is_stream(saver->path)) daemon_wake(&saver->daemon, NULL);
}

static void on_compiled(void *context, UNUSED Thread *thread, const JitBlock *block) {
  const Function *function = block->marks[0].place.outermost;
  if (!describe_is_users(function)) return;
  SCOPED_BUFFER(record);
  jit_profile_name_function(function, &record);
  note(context, &record);
}

static void on_class(void *context, UNUSED Thread *thread, JitPlace place, const Class *class) {
  if (!describe_is_users(place.function)) return;
  SCOPED_BUFFER(record);
  jit_profile_name_call(place.function, jit_place_line(place), class, &record);
  note(context, &record);
}

// Saving

// Other runs may have added to the file since we read it.
static bool merge(void *records, const Buffer *earlier, Buffer *sum, Error *damage) {
  if (jit_profile_read(earlier, records, damage) != JIT_PROFILE_READ) return false;
  jit_profile_write(records, sum);
  return true;
}

// The file is not touched under our lock, which a script may be waiting for.
static bool save(ProfileSaver *saver, Error *error) {
  Interner records = {0};
  mutex_lock(&saver->lock);
  bool is_due = saver->has_news || saver->needs_file;
  saver->has_news = false;
  for (uint32_t i = 0; is_due && i < interner_count(&saver->seen); i++) {
    interner_add(&records, interner_text(&saver->seen, i), interner_length(&saver->seen, i));
  }
  mutex_unlock(&saver->lock);
  saver->needs_file = is_due && !summed_file_add(saver->path, merge, &records, error);
  saver->has_saved |= is_due && !saver->needs_file;
  interner_free(&records);
  return !saver->needs_file;
}

// It is woken by the first news since the last save. A failure is left for shutdown to report.
static int64_t save_when_due(void *context, int64_t now_ns) {
  ProfileSaver *saver = context;
  if (saver->due_ns == NO_DEADLINE) saver->due_ns = now_ns + saver->wait_ns;
  if (now_ns < saver->due_ns) return saver->due_ns;
  saver->wait_ns = MIN(2 * saver->wait_ns, LONGEST_WAIT_NS);
  Error error;
  return saver->due_ns = save(saver, &error) ? NO_DEADLINE : now_ns + saver->wait_ns;
}

// Starting and stopping

static bool is_wanted(const Runtime *runtime) { return runtime->options.jit_profile; }

// Returns false if the file must be left alone. Saving will tell of any other trouble with it.
static bool read_earlier_runs(ProfileSaver *saver) {
  SCOPED_BUFFER(content);
  Error why_not;
  JitProfileStatus status = JIT_PROFILE_DAMAGED;
  if (!output_path_is_stream(saver->path) && buffer_read_file(&content, saver->path, &why_not)) {
    status = jit_profile_read(&content, &saver->earlier, &why_not);
  }
  saver->needs_file = status == JIT_PROFILE_DAMAGED;
  if (status != JIT_PROFILE_NEWER) return true;
  console_notice("leaving %s alone: %s", output_path_shown(saver->path), why_not.message);
  return false;
}

static bool start(Runtime *runtime, UNUSED Error *error) {
  ProfileSaver *saver = runtime->profile_saver;
  *saver = (ProfileSaver){
      .path = runtime->options.jit_profile,
      .observer = {saver, on_compiled, .saw_class = on_class},
      .daemon = {"profile saver", save_when_due, .context = saver, .trace = runtime->trace},
      .wait_ns = FIRST_WAIT_NS,
      .due_ns = NO_DEADLINE};
  daemon_init(&saver->daemon);
  mutex_init(&saver->lock, LOCK_DIAGNOSTIC);
  // With --jit=always, being compiled says nothing of being hot.
  if (read_earlier_runs(saver) && runtime->jit && runtime->options.jit != JIT_ALWAYS) {
    jit_observe(runtime->jit, &saver->observer);
  }
  return true;
}

void profile_saver_stop(Runtime *runtime) {
  ProfileSaver *saver = runtime->profile_saver;
  if (!saver || saver->has_stopped) return;
  SCOPED_SPAN(runtime->trace, "Stop profile saver", NULL);
  daemon_stop(&saver->daemon);
  saver->has_stopped = true;
  Error error;
  if (runtime->has_started && !save(saver, &error)) {
    runtime_output_failed(runtime, &error);
  } else if (saver->has_saved) {
    console_notice_wrote("the JIT profile", saver->path, "less");
  }
}

static bool destroy(Runtime *runtime) {
  ProfileSaver *saver = runtime->profile_saver;
  profile_saver_stop(runtime);  // With the compiler off, "Delete jit" has been skipped.
  daemon_destroy(&saver->daemon);
  mutex_destroy(&saver->lock);
  interner_free(&saver->earlier);
  interner_free(&saver->seen);
  return true;
}

const Subsystem profile_saver_subsystem = {
    .name = "profile saver",
    .is_wanted = is_wanted,
    .size = sizeof(ProfileSaver),
    .start = start,
    .destroy = destroy,
    .handlers = {[EVENT_COMPILED] = on_bytecode},
};
