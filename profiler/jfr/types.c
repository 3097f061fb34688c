#include "profiler/jfr/types.h"

#include <stdio.h>

#include "base/hash.h"
#include "profiler/jfr/encoding.h"

// clang-format off
#define FIELD(...) {.name = __VA_ARGS__}
#define FIELDS(...) (const JfrField[]){__VA_ARGS__, {0}}
#define NO_FIELDS (const JfrField[]){{0}}

#define PLAIN(name_, type_) FIELD(name_, .type = type_)
#define LIST(name_, type_) FIELD(name_, .type = type_, .is_array = true)
#define SHOWN(name_, type_, label_) FIELD(name_, .type = type_, .label = label_)
#define MEASURE(name_, unit_, label_) FIELD(name_, .type = JFR_LONG, .unit = unit_, .label = label_)
#define SHARE(name_, label_) FIELD(name_, .type = JFR_FLOAT, .unit = JFR_PERCENTAGE, .label = label_)

// Readers take an event's first field for its start, and a duration only from its second.
#define START    MEASURE("startTime", JFR_TIMESTAMP, "Start Time")
#define DURATION MEASURE("duration", JFR_TIMESPAN, "Duration")
#define THREAD   SHOWN("eventThread", JFR_THREAD, "Event Thread")
#define STACK    SHOWN("stackTrace", JFR_STACK_TRACE, "Stack Trace")
#define GC_ID    SHOWN("gcId", JFR_INT, "GC Identifier")

#define TYPE(name_, form_, fields_) {.name = name_, .form = JFR_FORM_##form_, .fields = fields_}
#define NAME(name_, field) TYPE(name_, NAME, FIELDS(PLAIN(field, JFR_STRING)))
#define EVENT(name, label, category, ...) \
  {name, JFR_FORM_EVENT, FIELDS(START, __VA_ARGS__), label, category}
#define PHASE(name, label) \
  EVENT(name, label, "GC", DURATION, THREAD, GC_ID, SHOWN("name", JFR_STRING, "Name"))

static const JfrType TYPES[JFR_TYPE_COUNT] = {
  [JFR_BOOLEAN] = TYPE("boolean", INLINE, NO_FIELDS),
  [JFR_INT]     = TYPE("int", INLINE, NO_FIELDS),
  [JFR_LONG]    = TYPE("long", INLINE, NO_FIELDS),
  [JFR_FLOAT]   = TYPE("float", INLINE, NO_FIELDS),
  [JFR_STRING]  = TYPE("java.lang.String", INLINE, NO_FIELDS),

  [JFR_LABEL]          = TYPE("jdk.jfr.Label", ANNOTATION, FIELDS(PLAIN("value", JFR_STRING))),
  [JFR_CATEGORY]       = TYPE("jdk.jfr.Category", ANNOTATION, FIELDS(LIST("value", JFR_STRING))),
  [JFR_CONTENT_TYPE]   = TYPE("jdk.jfr.ContentType", ANNOTATION, NO_FIELDS),
  [JFR_TIMESTAMP]      = TYPE("jdk.jfr.Timestamp", UNIT, FIELDS(PLAIN("value", JFR_STRING))),
  [JFR_TIMESPAN]       = TYPE("jdk.jfr.Timespan", UNIT, FIELDS(PLAIN("value", JFR_STRING))),
  [JFR_DATA_AMOUNT]    = TYPE("jdk.jfr.DataAmount", UNIT, FIELDS(PLAIN("value", JFR_STRING))),
  [JFR_MEMORY_ADDRESS] = TYPE("jdk.jfr.MemoryAddress", UNIT, NO_FIELDS),
  [JFR_PERCENTAGE]     = TYPE("jdk.jfr.Percentage", UNIT, NO_FIELDS),
  [JFR_FREQUENCY]      = TYPE("jdk.jfr.Frequency", UNIT, NO_FIELDS),

  [JFR_STACK_FRAME] = TYPE("jdk.types.StackFrame", INLINE, FIELDS(
      PLAIN("method", JFR_METHOD), PLAIN("lineNumber", JFR_INT), PLAIN("bytecodeIndex", JFR_INT),
      PLAIN("type", JFR_FRAME_TYPE))),
  [JFR_VIRTUAL_SPACE] = TYPE("jdk.types.VirtualSpace", INLINE, FIELDS(
      MEASURE("start", JFR_MEMORY_ADDRESS, "Start Address"),
      MEASURE("committedEnd", JFR_MEMORY_ADDRESS, "Committed End Address"),
      MEASURE("committedSize", JFR_DATA_AMOUNT, "Committed Size"),
      MEASURE("reservedEnd", JFR_MEMORY_ADDRESS, "Reserved End Address"),
      MEASURE("reservedSize", JFR_DATA_AMOUNT, "Reserved Size"))),
  [JFR_OLD_OBJECT] = TYPE("jdk.types.OldObject", INLINE, FIELDS(
      MEASURE("address", JFR_MEMORY_ADDRESS, "Memory Address"), SHOWN("type", JFR_CLASS, "Class"),
      SHOWN("description", JFR_STRING, "Object Description"),
      SHOWN("referrer", JFR_REFERENCE, "Referrer Object"))),

  [JFR_SYMBOL]       = NAME("jdk.types.Symbol", "string"),
  [JFR_FRAME_TYPE]   = NAME("jdk.types.FrameType", "description"),
  [JFR_THREAD_STATE] = NAME("jdk.types.ThreadState", "name"),
  [JFR_GC_NAME]      = NAME("jdk.types.GCName", "name"),
  [JFR_GC_CAUSE]     = NAME("jdk.types.GCCause", "cause"),
  [JFR_GC_WHEN]      = NAME("jdk.types.GCWhen", "when"),
  [JFR_INTERFACE_NAME] = NAME("jdk.types.NetworkInterfaceName", "networkInterface"),

  [JFR_THREAD] = TYPE("java.lang.Thread", POOLED, FIELDS(
      PLAIN("osName", JFR_STRING), PLAIN("osThreadId", JFR_LONG), PLAIN("javaName", JFR_STRING),
      PLAIN("javaThreadId", JFR_LONG), PLAIN("group", JFR_THREAD_GROUP))),
  [JFR_CLASS] = TYPE("java.lang.Class", POOLED, FIELDS(
      PLAIN("classLoader", JFR_CLASS_LOADER), PLAIN("name", JFR_SYMBOL),
      PLAIN("package", JFR_PACKAGE), PLAIN("modifiers", JFR_INT), PLAIN("hidden", JFR_BOOLEAN))),
  [JFR_METHOD] = TYPE("jdk.types.Method", POOLED, FIELDS(
      PLAIN("type", JFR_CLASS), PLAIN("name", JFR_SYMBOL), PLAIN("descriptor", JFR_SYMBOL),
      PLAIN("modifiers", JFR_INT), PLAIN("hidden", JFR_BOOLEAN))),
  [JFR_STACK_TRACE] = TYPE("jdk.types.StackTrace", POOLED, FIELDS(
      PLAIN("truncated", JFR_BOOLEAN), LIST("frames", JFR_STACK_FRAME))),

  // Wren has none of these three, but readers expect the fields that refer to them.
  [JFR_THREAD_GROUP] = TYPE("jdk.types.ThreadGroup", POOLED, FIELDS(
      PLAIN("parent", JFR_THREAD_GROUP), PLAIN("name", JFR_STRING))),
  [JFR_CLASS_LOADER] = TYPE("jdk.types.ClassLoader", POOLED, FIELDS(
      PLAIN("type", JFR_CLASS), PLAIN("name", JFR_SYMBOL))),
  [JFR_PACKAGE] = TYPE("jdk.types.Package", POOLED, FIELDS(PLAIN("name", JFR_SYMBOL))),
  // Nor do we write these two. Paths to the roots are a heap dump's business.
  [JFR_REFERENCE] = TYPE("jdk.types.Reference", POOLED, FIELDS(PLAIN("skip", JFR_INT))),
  [JFR_GC_ROOT] = TYPE("jdk.types.OldObjectGcRoot", POOLED, FIELDS(
      PLAIN("description", JFR_STRING))),

  [JFR_EXECUTION_SAMPLE] = EVENT("jdk.ExecutionSample", "Method Profiling Sample", "Profiling",
      SHOWN("sampledThread", JFR_THREAD, "Thread"), STACK,
      SHOWN("state", JFR_THREAD_STATE, "Thread State")),
  [JFR_ALLOCATION_SAMPLE] = EVENT("jdk.ObjectAllocationSample", "Allocation Sample", "Profiling",
      THREAD, STACK, SHOWN("objectClass", JFR_CLASS, "Object Class"),
      MEASURE("weight", JFR_DATA_AMOUNT, "Sample Weight")),
  [JFR_OLD_OBJECT_SAMPLE] = EVENT("jdk.OldObjectSample", "Old Object Sample", "Profiling",
      DURATION, THREAD, STACK, MEASURE("allocationTime", JFR_TIMESTAMP, "Allocation Time"),
      MEASURE("objectSize", JFR_DATA_AMOUNT, "Object Size"),
      MEASURE("objectAge", JFR_TIMESPAN, "Object Age"),
      MEASURE("lastKnownHeapUsage", JFR_DATA_AMOUNT, "Last Known Heap Usage"),
      SHOWN("object", JFR_OLD_OBJECT, "Object"), SHOWN("arrayElements", JFR_INT, "Array Elements"),
      SHOWN("root", JFR_GC_ROOT, "GC Root")),

  [JFR_COLLECTION] = EVENT("jdk.GarbageCollection", "Garbage Collection", "GC",
      DURATION, THREAD, GC_ID, SHOWN("name", JFR_GC_NAME, "Name"),
      SHOWN("cause", JFR_GC_CAUSE, "Cause"), MEASURE("sumOfPauses", JFR_TIMESPAN, "Sum of Pauses"),
      MEASURE("longestPause", JFR_TIMESPAN, "Longest Pause")),
  // Never written, as there are no generations, but `jfr view gc` fails unless they are declared.
  [JFR_OLD_COLLECTION] = EVENT("jdk.OldGarbageCollection", "Old Garbage Collection", "GC",
      DURATION, GC_ID),
  [JFR_YOUNG_COLLECTION] = EVENT("jdk.YoungGarbageCollection", "Young Garbage Collection", "GC",
      DURATION, GC_ID),
  [JFR_PAUSE]              = PHASE("jdk.GCPhasePause", "GC Phase Pause"),
  [JFR_PAUSE_LEVEL_1]      = PHASE("jdk.GCPhasePauseLevel1", "GC Phase Pause Level 1"),
  [JFR_PAUSE_LEVEL_2]      = PHASE("jdk.GCPhasePauseLevel2", "GC Phase Pause Level 2"),
  [JFR_PAUSE_LEVEL_3]      = PHASE("jdk.GCPhasePauseLevel3", "GC Phase Pause Level 3"),
  [JFR_PAUSE_LEVEL_4]      = PHASE("jdk.GCPhasePauseLevel4", "GC Phase Pause Level 4"),
  [JFR_CONCURRENT]         = PHASE("jdk.GCPhaseConcurrent", "GC Phase Concurrent"),
  [JFR_CONCURRENT_LEVEL_1] = PHASE("jdk.GCPhaseConcurrentLevel1", "GC Phase Concurrent Level 1"),
  [JFR_CONCURRENT_LEVEL_2] = PHASE("jdk.GCPhaseConcurrentLevel2", "GC Phase Concurrent Level 2"),
  [JFR_HEAP_SUMMARY] = EVENT("jdk.GCHeapSummary", "Heap Summary", "GC",
      GC_ID, SHOWN("when", JFR_GC_WHEN, "When"), SHOWN("heapSpace", JFR_VIRTUAL_SPACE, "Heap Space"),
      MEASURE("heapUsed", JFR_DATA_AMOUNT, "Heap Used")),

  [JFR_THREAD_START] = EVENT("jdk.ThreadStart", "Thread Start", "Threads",
      THREAD, STACK, SHOWN("thread", JFR_THREAD, "New Thread"),
      SHOWN("parentThread", JFR_THREAD, "Parent Thread")),
  [JFR_THREAD_END] = EVENT("jdk.ThreadEnd", "Thread End", "Threads",
      THREAD, SHOWN("thread", JFR_THREAD, "Thread")),
  [JFR_MONITOR_ENTER] = EVENT("jdk.JavaMonitorEnter", "Monitor Blocked", "Threads",
      DURATION, THREAD, STACK, SHOWN("monitorClass", JFR_CLASS, "Monitor Class"),
      SHOWN("previousOwner", JFR_THREAD, "Previous Monitor Owner"),
      MEASURE("address", JFR_MEMORY_ADDRESS, "Monitor Address")),
  [JFR_CPU_LOAD] = EVENT("jdk.CPULoad", "CPU Load", "Runtime",
      SHARE("jvmUser", "VM User"), SHARE("jvmSystem", "VM System"),
      SHARE("machineTotal", "Machine Total")),
  [JFR_NETWORK_UTILIZATION] = EVENT("jdk.NetworkUtilization", "Network Utilization", "Runtime",
      SHOWN("networkInterface", JFR_INTERFACE_NAME, "Network Interface"),
      MEASURE("readRate", JFR_FREQUENCY, "Read Rate"),
      MEASURE("writeRate", JFR_FREQUENCY, "Write Rate")),
  [JFR_SYSTEM_PROCESS] = EVENT("jdk.SystemProcess", "System Process", "Runtime",
      SHOWN("pid", JFR_STRING, "Process Identifier"),
      SHOWN("commandLine", JFR_STRING, "Command Line")),
  [JFR_SHUTDOWN] = EVENT("jdk.Shutdown", "Shutdown", "Runtime",
      THREAD, STACK, SHOWN("reason", JFR_STRING, "Reason")),

  // The JDK misspells "succeded", and its views ask for it so.
  [JFR_COMPILATION] = EVENT("jdk.Compilation", "Compilation", "Compiler",
      DURATION, THREAD, SHOWN("compileId", JFR_INT, "Compilation Identifier"),
      SHOWN("method", JFR_METHOD, "Method"), SHOWN("lineNumber", JFR_INT, "Line Number"),
      SHOWN("compileLevel", JFR_INT, "Compilation Level"), SHOWN("succeded", JFR_BOOLEAN, "Succeeded"),
      MEASURE("codeSize", JFR_DATA_AMOUNT, "Compiled Code Size"), SHOWN("reason", JFR_STRING, "Reason")),
  [JFR_INVALIDATION] = EVENT("wren.CodeInvalidation", "Code Invalidation", "Compiler",
      THREAD, MEASURE("codeSize", JFR_DATA_AMOUNT, "Dropped Code Size"),
      SHOWN("reason", JFR_STRING, "Reason")),

  [JFR_SPAN] = EVENT("wren.Span", "Script Span", "Wren",
      DURATION, THREAD, STACK, SHOWN("name", JFR_STRING, "Name")),
  [JFR_REFERENCE_COUNTS] = EVENT("wren.ReferenceCounts", "Reference Counts", "Wren",
      SHOWN("globals", JFR_LONG, "Global References"),
      SHOWN("weakGlobals", JFR_LONG, "Weak Global References")),
  [JFR_HEAP_DUMP] = EVENT("wren.HeapDump", "Heap Dump", "Wren",
      DURATION, THREAD, SHOWN("destination", JFR_STRING, "Destination"),
      MEASURE("size", JFR_DATA_AMOUNT, "Size")),
  [JFR_ASSISTS] = EVENT("wren.GCAssists", "GC Assists", "GC",
      DURATION, GC_ID, SHOWN("count", JFR_LONG, "Count"),
      MEASURE("sumOfAssists", JFR_TIMESPAN, "Sum of Assists"),
      MEASURE("longestAssist", JFR_TIMESPAN, "Longest Assist")),
  [JFR_EVENTS_DROPPED] = EVENT("wren.EventsDropped", "Events Dropped", "Wren",
      SHOWN("count", JFR_LONG, "Count")),
};
// clang-format on

const JfrType *jfr_type(JfrTypeId id) { return &TYPES[id]; }

// The metadata is a tree much like XML. An element is its name, its attributes and its children,
// each list after its length, and every string is an index into a table that comes first.
//
//   root
//     metadata
//       class name id superType        one for each type
//         annotation class value
//         field name class constantPool
//           annotation class value
//     region
typedef struct {
  Interner strings;
  Buffer tree;
} Metadata;

typedef struct {
  const char *key;
  const char *value;  // NULL leaves the attribute out.
} Attribute;

typedef struct {
  char text[12];
} IdText;

static IdText id_text(JfrTypeId id) {
  IdText result;
  snprintf(result.text, sizeof result.text, "%d", (int)id);
  return result;
}

static void put_name(Metadata *metadata, const char *text) {
  uint32_t index = interner_add(&metadata->strings, text, strlen(text));
  metadata->tree.failed |= index == INTERNER_FAILED;
  jfr_put_integer(&metadata->tree, index);
}

// The caller goes on to write the children.
static void put_element(Metadata *metadata, const char *name, size_t child_count,
                        const Attribute *attributes) {
  put_name(metadata, name);
  size_t count = 0;
  for (const Attribute *next = attributes; next->key; next++) count += next->value != NULL;
  jfr_put_integer(&metadata->tree, count);
  for (const Attribute *next = attributes; next->key; next++) {
    if (!next->value) continue;
    put_name(metadata, next->key);
    put_name(metadata, next->value);
  }
  jfr_put_integer(&metadata->tree, child_count);
}

#define ATTRIBUTES(...) ((const Attribute[]){__VA_ARGS__, {0}})

static void put_annotation(Metadata *metadata, JfrTypeId type, const char *value) {
  const char *key = TYPES[type].fields[0].is_array ? "value-0" : "value";
  IdText id = id_text(type);
  put_element(metadata, "annotation", 0, ATTRIBUTES({"class", id.text}, {key, value}));
}

static const char *unit_value(JfrTypeId unit) {
  if (unit == JFR_TIMESTAMP || unit == JFR_TIMESPAN) return "TICKS";
  return unit == JFR_DATA_AMOUNT ? "BYTES" : NULL;
}

static void put_field(Metadata *metadata, const JfrField *field) {
  JfrForm form = TYPES[field->type].form;
  IdText id = id_text(field->type);
  bool is_rate = field->unit == JFR_FREQUENCY;
  put_element(metadata, "field", (field->label != NULL) + (field->unit != 0) + is_rate,
              ATTRIBUTES({"name", field->name}, {"class", id.text},
                         {"constantPool", form != JFR_FORM_INLINE ? "true" : NULL},
                         {"dimension", field->is_array ? "1" : NULL}));
  if (field->label) put_annotation(metadata, JFR_LABEL, field->label);
  if (is_rate) put_annotation(metadata, JFR_DATA_AMOUNT, "BITS");
  if (field->unit) put_annotation(metadata, field->unit, unit_value(field->unit));
}

static const char *supertype_of(JfrForm form) {
  if (form == JFR_FORM_EVENT) return "jdk.jfr.Event";
  if (form == JFR_FORM_ANNOTATION || form == JFR_FORM_UNIT) {
    return "java.lang.annotation.Annotation";
  }
  return NULL;
}

static void put_class(Metadata *metadata, JfrTypeId type_id) {
  const JfrType *type = &TYPES[type_id];
  size_t children =
      (type->label != NULL) + (type->category != NULL) + (type->form == JFR_FORM_UNIT);
  for (const JfrField *field = type->fields; field->name; field++) children++;
  IdText id = id_text(type_id);
  put_element(
      metadata, "class", children,
      ATTRIBUTES({"name", type->name}, {"id", id.text}, {"superType", supertype_of(type->form)},
                 {"simpleType", type->form == JFR_FORM_NAME ? "true" : NULL}));
  if (type->label) put_annotation(metadata, JFR_LABEL, type->label);
  if (type->category) put_annotation(metadata, JFR_CATEGORY, type->category);
  if (type->form == JFR_FORM_UNIT) put_annotation(metadata, JFR_CONTENT_TYPE, NULL);
  for (const JfrField *field = type->fields; field->name; field++) put_field(metadata, field);
}

static void put_tree(Metadata *metadata) {
  static const Attribute NONE[] = {{0}};
  put_element(metadata, "root", 2, NONE);
  put_element(metadata, "metadata", JFR_TYPE_COUNT - JFR_BOOLEAN, NONE);
  for (JfrTypeId id = JFR_BOOLEAN; id < JFR_TYPE_COUNT; id++) put_class(metadata, id);
  put_element(metadata, "region", 0, ATTRIBUTES({"locale", "en_US"}, {"gmtOffset", "0"}));
}

void jfr_put_metadata(Buffer *out, int64_t now_ns) {
  Metadata metadata = {0};
  put_tree(&metadata);

  SCOPED_BUFFER(body);
  jfr_put_integer(&body, JFR_METADATA);
  jfr_put_integer(&body, (uint64_t)now_ns);
  jfr_put_integer(&body, 0);  // Duration.
  jfr_put_integer(&body, 1);  // Which metadata this is. Ours is the same in every chunk.
  jfr_put_integer(&body, interner_count(&metadata.strings));
  for (uint32_t i = 0; i < interner_count(&metadata.strings); i++) {
    jfr_put_string(&body, interner_text(&metadata.strings, i));
  }
  jfr_put_buffer(&body, &metadata.tree);
  jfr_put_record(out, &body);

  interner_free(&metadata.strings);
  buffer_free(&metadata.tree);
}
