// What a heap dump says: how big the heap is, what fills it, what may be leaking and who holds it.
//
// An analysis is plain data, with no pointer into the dump, which can be freed at once. report.h
// turns it into text or JSON. Its texts come from scripts, so whatever shows them must escape them.
//
// An object's *shallow* size is its own. Its *retained* size is all that would be freed with it.
// In a dump of ours, the arrays inside lists, maps, strings and fibers are part of their owners.

#ifndef NESTBOX_HPROF_ANALYSIS_ANALYSIS_H
#define NESTBOX_HPROF_ANALYSIS_ANALYSIS_H

#include "hprof/reader/dump.h"

// A fixed number of `Type`, owned by the analysis.
#define HEAP_LIST(Type) \
  struct {              \
    Type *items;        \
    size_t count;       \
  }

typedef enum {
  HEAP_STEP_ROOT,      // local in Worker.run (main.wren:12) on thread "pool"
  HEAP_STEP_VARIABLE,  // main.cache
  HEAP_STEP_CLASS,     // main.Cache, before one of its static fields
  HEAP_STEP_FIELD,     // _entries
  HEAP_STEP_INDEX,     // [3]
  HEAP_STEP_VALUE,     // ["user:17"]
  HEAP_STEP_KEY,       // (key)
  HEAP_STEP_CAPTURED,  // captured items
  HEAP_STEP_SLOT,      // slot 2, of a parked fiber
  HEAP_STEP_ELIDED,    // ...
} HeapStepKind;

typedef struct {
  HeapStepKind kind;
  const char *text;
  uint64_t count;  // How many times in a row it is taken, or how many steps were left out.
} HeapStep;

// Appends a step as it stands in a path's text: "_next (x1,000)".
void heap_step_append(Buffer *out, const HeapStep *step);

// A shortest way from a root to an object.
typedef struct {
  HEAP_LIST(HeapStep) steps;
  const char *target;  // "Session"
  const char *text;    // All of it on one line, or NULL if there is no path.
  const char *fiber;   // The last on the way, if the dump says what it runs; else NULL.
} HeapPath;

typedef struct {
  uint64_t id;
  const char *description;  // "Map of 10,000"
  uint64_t shallow_bytes, retained_bytes;
} HeapObject;

typedef struct {
  const char *name;
  const char *key, *loose_key;  // As in HprofClass.
  uint64_t count, shallow_bytes;
  uint64_t
      retained_bytes;  // Of the instances that no other instance retains, so none counts twice.
} HeapClass;

typedef struct {
  const char *method, *file;
  uint32_t line;  // 0 for code that has none.
} HeapFrame;

// Where some objects were made, going by those that were sampled.
typedef struct {
  const char *class_name;
  uint64_t bytes;  // An estimate of their shallow size.
  uint64_t samples;
  HEAP_LIST(HeapFrame) frames;  // Outwards, as far as tells them from others of their class.
  uint32_t skipped_frames;      // Before the last.
} HeapOrigin;

typedef HEAP_LIST(HeapOrigin) HeapOrigins;

// Instances that are held in the same way, but for indexes, keys and the length of a chain.
typedef struct {
  uint64_t count, shallow_bytes;
  HeapPath example;
  int64_t count_change;  // These two are set in a diff: how many more there are,
  int64_t bytes_change;  // and how much more they come to with all that they lead to.
  uint32_t group;        // The example's, in the census.
} HeapHolder;

typedef struct {
  const char *class_name;  // NULL if nobody asked.
  uint64_t count, unreachable_count;
  // Each instance is in one of these, by its shortest path. The commonest is first, or in a diff
  // the one that grew most.
  HEAP_LIST(HeapHolder) holders;
  // What else keeps the same instances alive. An example may end at an object that leads to them.
  HEAP_LIST(HeapHolder) sharers;
  uint64_t unlisted_sharer_count;
  HeapOrigins origins;  // Only if a class was asked for.
} HeapHolders;

// An accumulation point: a place where much of the heap has piled up.
typedef struct {
  HeapObject point;  // Its id is 0 if the pile is shared among several roots.
  uint64_t bytes;    // Retained, less inner suspects; for a class or the roots, the largest pile.
  HeapPath path;
  HEAP_LIST(HeapClass) piles;  // What there is much of, the main one first. Empty if nothing.
  HeapPath example;            // To one of the main pile.
  // Removing one holder of several frees nothing. These have no sharers if there is only one.
  HeapHolders point_holders, pile_holders;
  HeapOrigins origins;
} HeapSuspect;

typedef struct {
  const char *name, *value;
} HeapField;

typedef struct {
  HeapObject object;
  HEAP_LIST(HeapField) fields;
  HeapPath path;
} HeapInstance;

// A line of the dominator tree. Its children follow it, one level deeper.
typedef struct {
  uint32_t depth;
  const char *via;      // The step from its parent, or "" if that holds it only through others.
  HeapObject object;    // If `rest_count` is not 0, this has only the retained size of
  uint64_t rest_count;  // so many siblings that are too small to list.
} HeapBranch;

typedef struct {
  const char *name;
  uint64_t count;  // Now.
  int64_t count_change, shallow_change, retained_change;
  HeapOrigins origins;  // Of its growth, if it is among those that grew most.
} HeapChange;

// Equal strings.
typedef struct {
  const char *text;  // As a literal, which may be cut.
  uint64_t count;
  uint64_t wasted_bytes;  // What all but one of them take.
  HeapPath example;
} HeapDuplicate;

// The objects at the end of one kind of path. See census.h.
typedef struct {
  uint64_t shape, loose_shape;
  uint64_t count, shallow_bytes;
} HeapGroup;

typedef struct {
  bool is_wren, has_module_paths;
  bool are_sizes_guessed;
  const char *cut;      // Why only a part of the dump was read, or NULL.
  bool has_origins;     // Some of its objects say where they were made.
  WordMap site_bytes;   // In a baseline: what is live, by a hash of its stack,
  WordMap local_bytes;  // and by one of its group and its head. See locals.c.
  uint64_t time_ms;
  uint64_t object_count, bytes;
  uint64_t unreachable_count, unreachable_bytes;  // Part of the above.
  uint64_t root_count, dangling_count;
  HEAP_LIST(HeapClass) classes;  // All that have instances, by retained size.
  HEAP_LIST(HeapSuspect) suspects;
  struct {
    uint64_t spare_count, wasted_bytes;  // Of all the copies but one of each.
    HEAP_LIST(HeapDuplicate) worst;
  } duplicates;
  HEAP_LIST(HeapGroup) groups;  // Only a baseline has these, and it has no suspects or duplicates.

  struct {
    const char *class_name;           // NULL if nobody asked.
    HEAP_LIST(HeapClass) classes;     // Those that the name fits.
    HEAP_LIST(HeapInstance) largest;  // By retained size.
  } instances;
  HeapHolders paths;
  struct {
    bool is_present;
    ARRAY(HeapBranch) branches;
  } dominators;
  struct {
    bool is_present;
    int64_t count_change, bytes_change;
    HEAP_LIST(HeapChange) classes;   // All that changed, by growth in shallow size.
    HEAP_LIST(HeapHolders) growers;  // Who holds the classes to blame, the worst first.
    const char *baseline_cut;
  } diff;

  ARRAY(void *) blocks;  // The memory behind all the above.
} HeapAnalysis;

// What to find out beyond the totals, the classes and the suspects. A class may be named with its
// module or without.
typedef struct {
  size_t top;                // The most instances, holders, or children of a branch to list.
  const char *instances_of;  // Or NULL.
  const char *paths_to;      // Or NULL.
  bool wants_dominators;
  const HeapAnalysis *baseline;  // An earlier heap to compare with, or NULL.
  bool is_baseline;              // Find out what a later comparison needs.
} HeapQuery;

// Returns STATUS_USAGE if the query names a class that the dump lacks, and STATUS_RUNTIME_ERROR if
// memory runs out. A failure leaves nothing to free. `progress` may be NULL.
MUST_CHECK ExitStatus heap_analyze(HeapAnalysis *analysis, const HprofDump *dump,
                                   const HeapQuery *query, Progress *progress, Error *error);
void heap_analysis_free(HeapAnalysis *analysis);

#endif
