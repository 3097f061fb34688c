// The types of a recording, as one table.
//
// A JFR file describes itself: each chunk has a *metadata* record that lists the types and their
// fields, and an event is no more than its fields' values in that order. The table in types.c gives
// both the metadata and the way that each value is encoded, so the two cannot disagree.
//
// The JDK's tools know events and fields by name. Using its names is what makes `jfr view
// hot-methods` work on a Wren program.
//
// To add an event, add an id here, a row to the table, and a JFR_ADD to feed.c.

#ifndef NESTBOX_PROFILER_JFR_TYPES_H
#define NESTBOX_PROFILER_JFR_TYPES_H

#include "base/buffer.h"

typedef enum {
  // The format fixes these two records' ids.
  JFR_METADATA,
  JFR_CHECKPOINT,

  JFR_BOOLEAN,
  JFR_INT,
  JFR_LONG,
  JFR_FLOAT,
  JFR_STRING,

  JFR_LABEL,
  JFR_CATEGORY,
  JFR_CONTENT_TYPE,
  JFR_TIMESTAMP,
  JFR_TIMESPAN,
  JFR_DATA_AMOUNT,
  JFR_MEMORY_ADDRESS,
  JFR_PERCENTAGE,
  JFR_FREQUENCY,  // As a unit, it stands for bits a second.

  JFR_STACK_FRAME,
  JFR_VIRTUAL_SPACE,
  JFR_OLD_OBJECT,

  JFR_SYMBOL,
  JFR_FRAME_TYPE,
  JFR_THREAD_STATE,
  JFR_GC_NAME,
  JFR_GC_CAUSE,
  JFR_GC_WHEN,
  JFR_INTERFACE_NAME,
  JFR_THREAD,
  JFR_THREAD_GROUP,
  JFR_CLASS,
  JFR_CLASS_LOADER,
  JFR_PACKAGE,
  JFR_METHOD,
  JFR_STACK_TRACE,
  JFR_REFERENCE,
  JFR_GC_ROOT,

  JFR_EXECUTION_SAMPLE,
  JFR_ALLOCATION_SAMPLE,
  JFR_OLD_OBJECT_SAMPLE,
  JFR_COLLECTION,
  JFR_OLD_COLLECTION,
  JFR_YOUNG_COLLECTION,
  JFR_PAUSE,  // Each level's id follows that of the level above.
  JFR_PAUSE_LEVEL_1,
  JFR_PAUSE_LEVEL_2,
  JFR_PAUSE_LEVEL_3,
  JFR_PAUSE_LEVEL_4,
  JFR_CONCURRENT,
  JFR_CONCURRENT_LEVEL_1,
  JFR_CONCURRENT_LEVEL_2,
  JFR_HEAP_SUMMARY,
  JFR_THREAD_START,
  JFR_THREAD_END,
  JFR_MONITOR_ENTER,
  JFR_CPU_LOAD,
  JFR_NETWORK_UTILIZATION,
  JFR_SYSTEM_PROCESS,
  JFR_SHUTDOWN,
  JFR_COMPILATION,
  JFR_INVALIDATION,
  JFR_SPAN,
  JFR_REFERENCE_COUNTS,
  JFR_HEAP_DUMP,
  JFR_ASSISTS,
  JFR_EVENTS_DROPPED,

  JFR_TYPE_COUNT,
} JfrTypeId;

typedef enum {
  JFR_FORM_INLINE,  // A primitive or a structure, written where it is used.
  JFR_FORM_POOLED,  // Written once a chunk, in a pool, and referred to by a key.
  JFR_FORM_NAME,    // Pooled, and nothing but a string.
  JFR_FORM_EVENT,
  JFR_FORM_ANNOTATION,
  JFR_FORM_UNIT,  // An annotation that tells readers how to show a number.
} JfrForm;

typedef struct {
  const char *name;
  JfrTypeId type;
  const char *label;  // Optional, as the rest are.
  JfrTypeId unit;
  bool is_array;
} JfrField;

typedef struct {
  const char *name;
  JfrForm form;
  const JfrField *fields;  // Ends with one that has no name.
  const char *label;
  const char *category;
} JfrType;

const JfrType *jfr_type(JfrTypeId id);

// Appends the record that describes every type.
void jfr_put_metadata(Buffer *out, int64_t now_ns);

#endif
