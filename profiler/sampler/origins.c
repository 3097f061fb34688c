#include "profiler/sampler/origins.h"

#include "base/clock.h"
#include "profiler/sampler/stack_walk.h"
#include "vm/safepoint.h"
#include "vm/vm.h"

// No one interval suits both a script that allocates a megabyte and one that allocates a gigabyte a
// second, so it starts small and doubles. Each sample has its own weight, so sums stay unbiased.
// A deep stack costs more to walk, keep and write, and so counts as several.
enum { LAST_INTERVAL = 512 << 10, SAMPLES_PER_DOUBLING = 1024, FRAMES_PER_SAMPLE = 12 };
enum { TOLERATED_ROWS = 1024 };

typedef struct {
  Origins *origins;
  const Sample *sample;
  uint32_t row;
  size_t heap_used_bytes;
  FollowedCells *cells;
  const ObjectSet *reached;
} Job;

// A foreign object may be sampled again, for its native bytes.
static void *follow(void *context) {
  const Job *job = context;
  const Sample *sample = job->sample;
  FollowedCell *cell = gc_weak_table_insert(&job->origins->cells, sample->cell);
  if (!cell) return NULL;
  gc_weak_table_set_bytes(&job->origins->cells, &cell->note,
                          cell->note.bytes + (uint64_t)sample->weight);
  *cell = (FollowedCell){
      cell->note, cell->size + sample->size, clock_now_ns(),           job->heap_used_bytes,
      job->row,   sample->thread->id,        sample->thread->kernel_id};
  return cell;
}

// A row that cannot be copied takes its cells with it.
static void *keep_live_rows(void *context) {
  Origins *origins = context;
  Profile old = origins->profile, *new = &origins->profile;
  profile_init(new, old.kind, old.period, old.start_epoch_ns);
  new->samples = old.samples;
  for (size_t i = gc_weak_table_count(&origins->cells); i-- > 0;) {
    FollowedCell *cell = gc_weak_table_at(&origins->cells, i);
    ProfileKey key = old.rows.items[cell->row].key;
    double bytes = (double)cell->note.bytes;
    const ProfileRow *row = profile_add_to_row(
        new, stack_table_copy(&new->stacks, &old.stacks, key.stack, NULL),
        interner_text(&old.thread_names, key.thread),
        interner_text(&old.class_names, key.class_name), bytes / (double)cell->size, bytes);
    if (row) cell->row = (uint32_t)(row - new->rows.items);
    if (!row) gc_weak_table_remove(&origins->cells, i);
  }
  profile_free(&old);
  origins->kept_rows = new->rows.count;
  return NULL;
}

static void take(SampleSink *sink, const Sample *sample) {
  Origins *origins = sink->context;
  Profile *profile = &origins->profile;
  if (origins->forgets && profile->rows.count > 2 * origins->kept_rows + TOLERATED_ROWS) {
    gc_run_exclusively(keep_live_rows, origins);
  }
  StackId stack = stack_walk(&profile->stacks, sample->thread, sample->activity);
  double bytes = (double)sample->weight;
  const ProfileRow *row =
      profile_add_allocation(profile, stack, sample->thread->name, sample->class_name,
                             bytes / (double)sample->size, bytes);
  if (!row) return;
  origins->spent_frames += MAX(stack_table_depth(&profile->stacks, stack), FRAMES_PER_SAMPLE);
  if (origins->spent_frames >= SAMPLES_PER_DOUBLING * FRAMES_PER_SAMPLE) {
    origins->spent_frames = 0;
    profile->period = sink->period = MIN(2 * sink->period, LAST_INTERVAL);
  }
  if (!sink->origins) return;
  Job job = {origins, sample, (uint32_t)(row - profile->rows.items),
             .heap_used_bytes = gc_heap_sizes().used_bytes};
  if (!gc_run_exclusively(follow, &job)) profile_add_misses(profile, 1);
}

void origins_init(Origins *origins, int64_t first_interval, bool follows) {
  *origins = (Origins){.sink = {PROFILE_ALLOCATION, first_interval, take, .context = origins,
                                .origins = follows ? origins : NULL}};
  profile_init(&origins->profile, PROFILE_ALLOCATION, first_interval, clock_epoch_ns());
  origins->profile.knows_live = follows;
  gc_weak_table_init(&origins->cells, sizeof(FollowedCell));
}

void origins_destroy(Origins *origins) {
  gc_weak_table_destroy(&origins->cells);
  profile_free(&origins->profile);
}

static void *list(void *context) {
  const Job *job = context;
  const GcWeakTable *table = &job->origins->cells;
  for (size_t i = 0; i < gc_weak_table_count(table); i++) {
    if (!ARRAY_PUSH(job->cells, *(FollowedCell *)gc_weak_table_at(table, i))) return NULL;
  }
  return context;
}

bool origins_list(Origins *origins, FollowedCells *cells) {
  return gc_run_exclusively(list, &(Job){origins, .cells = cells});
}

bool origins_is_known_live(const Origins *origins, const FollowedCell *cell) {
  return cell->time_ns <= MAX(origins->census_ns, LOAD_RELAXED(origins->cells.judged_ns));
}

static void *add_up(void *context) {
  Origins *origins = context;
  ProfileRow *rows = origins->profile.rows.items;
  for (size_t i = 0; i < origins->profile.rows.count; i++) {
    rows[i].live_count = rows[i].live_weight = 0;
  }
  for (size_t i = 0; i < gc_weak_table_count(&origins->cells); i++) {
    const FollowedCell *cell = gc_weak_table_at(&origins->cells, i);
    if (!origins_is_known_live(origins, cell)) continue;
    rows[cell->row].live_count += (double)cell->note.bytes / (double)cell->size;
    rows[cell->row].live_weight += (double)cell->note.bytes;
  }
  return NULL;
}

void origins_add_up(Origins *origins) { gc_run_exclusively(add_up, origins); }

static void *drop_unreached(void *context) {
  const Job *job = context;
  GcWeakTable *table = &job->origins->cells;
  for (size_t i = gc_weak_table_count(table); i-- > 0;) {
    const void *cell = gc_weak_note_cell(gc_weak_table_at(table, i));
    if (!object_set_has(job->reached, cell)) gc_weak_table_remove(table, i);
  }
  return NULL;
}

// With no memory for the walk, the last collection's word stands.
void origins_take_census(Sampler *sampler, Vm *vm, Thread *self) {
  SCOPED_SUSPEND_ALL(vm->threads, self);
  ObjectSet reached = {0};
  bool is_whole = heap_find_live_cells(vm, &reached);
  SCOPED_LOCK(sampler_lock(sampler));
  for (Origins *origins = NULL; (origins = sampler_next_origins(sampler, origins));) {
    if (is_whole) {
      gc_run_exclusively(drop_unreached, &(Job){origins, .reached = &reached});
      origins->census_ns = clock_now_ns();
    }
    origins_add_up(origins);
  }
  object_set_free(&reached);
}
