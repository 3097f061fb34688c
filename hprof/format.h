// HPROF, the JVM's heap dump format, and the names under which a Wren heap is written in it.
//
// A file is a header and then records. All is big-endian, with no padding, and id 0 is null.
//
//   header   HPROF_MAGIC with its NUL, u4 id size, u8 milliseconds since 1970
//   record   u1 tag, u4 time, u4 body length, body
//
// The heap itself is a run of segment records, each of which holds whole sub-records.

#ifndef NESTBOX_HPROF_FORMAT_H
#define NESTBOX_HPROF_FORMAT_H

#include "base/macros.h"

#define HPROF_MAGIC "JAVA PROFILE 1.0.2"
#define HPROF_OLD_MAGIC "JAVA PROFILE 1.0.1"
#define HPROF_ANDROID_MAGIC "JAVA PROFILE 1.0.3"

typedef enum {
  HPROF_NAME = 0x01,        // id, UTF-8 bytes
  HPROF_LOAD_CLASS = 0x02,  // u4 class serial, id class, u4 trace, id name
  HPROF_FRAME = 0x04,       // id, id method, id signature, id file, u4 class serial, i4 line
  HPROF_TRACE = 0x05,       // u4 trace serial, u4 thread serial, u4 n, n frames (innermost first)
  // u2 flags, u4 cutoff, u4 live bytes, u4 live objects, u8 bytes, u8 objects, u4 n, n * (u1 array
  // type, u4 class serial, u4 trace serial, u4 live bytes, u4 live objects, u4 bytes, u4 objects)
  HPROF_SITES = 0x06,
  HPROF_HEAP = 0x0c,      // A whole heap in one record, as old JVMs write it.
  HPROF_SETTINGS = 0x0e,  // The last of the old profiler's records, which say nothing of a heap.
  HPROF_SEGMENT = 0x1c,   // sub-records
  HPROF_END = 0x2c,       // empty
} HprofTag;

typedef enum {
  HPROF_ROOT_JNI_GLOBAL = 0x01,    // id, id of the reference
  HPROF_ROOT_JNI_LOCAL = 0x02,     // id, u4 thread serial, u4 frame index
  HPROF_ROOT_FRAME = 0x03,         // id, u4 thread serial, u4 frame index (0 is innermost)
  HPROF_ROOT_NATIVE_STACK = 0x04,  // id, u4 thread serial
  HPROF_ROOT_STICKY_CLASS = 0x05,  // id
  HPROF_ROOT_THREAD_BLOCK = 0x06,  // id, u4 thread serial
  HPROF_ROOT_MONITOR = 0x07,       // id
  HPROF_ROOT_THREAD = 0x08,        // id, u4 thread serial, u4 trace serial
  HPROF_ROOT_UNKNOWN = 0xff,       // id

  // id, u4 trace, id super, id loader, id signers, id domain, 2 zero ids, u4 instance size,
  // u2 n, n * (u2 index, u1 type, value) constants, u2 n, n * (id name, u1 type, value) statics,
  // u2 n, n * (id name, u1 type) own fields
  HPROF_CLASS = 0x20,
  // id, u4 trace, id class, u4 byte count, values: own fields first, then each superclass's
  HPROF_INSTANCE = 0x21,
  HPROF_REFERENCE_ARRAY = 0x22,  // id, u4 trace, u4 n, id array class, n ids
  HPROF_PRIMITIVE_ARRAY = 0x23,  // id, u4 trace, u4 n, u1 type, n values

  // Android's.
  HPROF_ROOT_INTERNED_STRING = 0x89,    // id
  HPROF_ROOT_FINALIZING = 0x8a,         // id
  HPROF_ROOT_DEBUGGER = 0x8b,           // id
  HPROF_ROOT_REFERENCE_CLEANUP = 0x8c,  // id
  HPROF_ROOT_VM_INTERNAL = 0x8d,        // id
  HPROF_ROOT_JNI_MONITOR = 0x8e,        // id, u4 thread serial, u4 frame index
  HPROF_UNREACHABLE = 0x90,             // id
  HPROF_BARE_ARRAY = 0xc3,              // A primitive array without its values.
  HPROF_HEAP_INFO = 0xfe,               // u4 heap, id name: which heap the next objects are in

  HPROF_ROOT_CUT_OFF = 0x00,  // In no file: it stands in for the holders that a cut dump lacks.
} HprofSubTag;

typedef enum {
  HPROF_REFERENCE = 2,
  HPROF_BOOLEAN = 4,
  HPROF_CHAR = 5,
  HPROF_FLOAT = 6,
  HPROF_DOUBLE = 7,
  HPROF_BYTE = 8,
  HPROF_SHORT = 9,
  HPROF_INT = 10,
  HPROF_LONG = 11,
} HprofType;

// Returns 0 if there is no such type.
static inline uint32_t hprof_type_size(uint32_t type, uint32_t id_size) {
  if (type == HPROF_REFERENCE) return id_size;
  return type >= HPROF_BOOLEAN && type <= HPROF_LONG ? 1u << (type & 3) : 0;
}

enum {
  HPROF_ID_SIZE = 8,            // Ours. A 32-bit JVM's is 4.
  HPROF_OBJECT_SIZE = 16,       // Readers work out the size of a reference from Object's size.
  HPROF_EMPTY_TRACE = 1,        // The serial of the trace that stands for none.
  HPROF_NATIVE_LINE = -3,       // The line of a frame that runs foreign code.
  HPROF_MAX_STATICS = 32767,    // VisualVM reads the count as signed.
  HPROF_CODER_LATIN1 = 0,       // We use it for ASCII only.
  HPROF_CODER_UTF16 = 1,        // Little-endian.
  HPROF_THREAD_RUNNABLE = 0x5,  // Values of threadStatus.
  HPROF_THREAD_WAITING = 0x191,
  HPROF_THREAD_SLEEPING = 0xe1,
  HPROF_THREAD_BLOCKED = 0x401,
};

enum { HPROF_SITES_HEAD_SIZE = 34, HPROF_SITE_SIZE = 25 };

// A script's class is "module/Name". A module is a class too, whose statics are its variables.
// When a name is taken, or a module needs several classes, "$2", "$3"... is added.
//
// Which class gets which number is chance. So since version 2 of this mapping, a name record with
// the id of a class gives the path of its module, "shop/model". Other readers never ask for it.
#define HPROF_MODULE_SUFFIX "/$module"
#define HPROF_REPEAT_FORMAT "$%u"
// The closures of one function have a class of their own, named for the line on which it starts.
#define HPROF_CLOSURE_FORMAT "/Fn@%u"

// Wren's built-in objects. An array too large for one record becomes an Object[] of chunks, all but
// the last of one even length.
#define HPROF_CORE_MODULE "wren"
#define HPROF_BUILT_IN_PACKAGE HPROF_CORE_MODULE "/"
#define HPROF_CLASS_LIST "wren/List"        // elements (Object[] or double[]), int count
#define HPROF_CLASS_MAP "wren/Map"          // entries (key, value, key, value...), index, int count
#define HPROF_CLASS_RANGE "wren/Range"      // from, to, isInclusive
#define HPROF_CLASS_FN "wren/Fn"            // name; a subclass's fields are the captured variables
#define HPROF_CLASS_UPVALUE "wren/Upvalue"  // value: a captured variable that is reassigned
#define HPROF_CLASS_FIBER "wren/Fiber"      // stack (Object[]), caller, error, function, parkedAt

// The JVM's classes, without which other readers fail or show less.
#define HPROF_JAVA_PACKAGE "java/lang/"
#define HPROF_CLASS_OBJECT "java/lang/Object"
#define HPROF_CLASS_CLASS "java/lang/Class"
#define HPROF_CLASS_LOADER "java/lang/ClassLoader"
#define HPROF_CLASS_STRING "java/lang/String"             // value (byte[]), byte coder
#define HPROF_CLASS_STRING_UTF16 "java/lang/StringUTF16"  // static int HI_BYTE_SHIFT, LO_BYTE_SHIFT
#define HPROF_CLASS_DOUBLE "java/lang/Double"    // value: a number in a slot that holds anything
#define HPROF_CLASS_BOOLEAN "java/lang/Boolean"  // value
// name, boolean daemon, int priority, long tid, int threadStatus
#define HPROF_CLASS_THREAD "java/lang/Thread"
#define HPROF_CLASS_REFERENCE "java/lang/ref/Reference"  // referent
#define HPROF_CLASS_WEAK_REFERENCE "java/lang/ref/WeakReference"
#define HPROF_CLASS_SOFT_REFERENCE "java/lang/ref/SoftReference"
#define HPROF_CLASS_FINAL_REFERENCE "java/lang/ref/FinalReference"
#define HPROF_CLASS_PHANTOM_REFERENCE "java/lang/ref/PhantomReference"
#define HPROF_CLASS_OBJECT_ARRAY "[Ljava/lang/Object;"
#define HPROF_CLASS_BYTE_ARRAY "[B"
#define HPROF_CLASS_DOUBLE_ARRAY "[D"

#define HPROF_FIELD_ATTRIBUTES "(attributes)"
#define HPROF_FIELD_CALLER "caller"
#define HPROF_FIELD_CODER "coder"
#define HPROF_FIELD_COUNT "count"
#define HPROF_FIELD_DAEMON "daemon"
#define HPROF_FIELD_ELEMENTS "elements"
#define HPROF_FIELD_ENTRIES "entries"
#define HPROF_FIELD_ERROR "error"
#define HPROF_FIELD_FROM "from"
#define HPROF_FIELD_FUNCTION "function"
#define HPROF_FIELD_HI_BYTE_SHIFT "HI_BYTE_SHIFT"
#define HPROF_FIELD_INDEX "index"
#define HPROF_FIELD_IS_INCLUSIVE "isInclusive"
#define HPROF_FIELD_LO_BYTE_SHIFT "LO_BYTE_SHIFT"
#define HPROF_FIELD_NAME "name"
#define HPROF_FIELD_NATIVE_BYTES "nativeBytes"  // A foreign object's first, if it has one: a long.
#define HPROF_FIELD_PARKED_AT "parkedAt"
#define HPROF_FIELD_PAYLOAD "payload"
#define HPROF_FIELD_PRIORITY "priority"
#define HPROF_FIELD_REFERENT "referent"
#define HPROF_FIELD_STACK "stack"
#define HPROF_FIELD_THREAD_STATUS "threadStatus"
#define HPROF_FIELD_TID "tid"
#define HPROF_FIELD_TO "to"
#define HPROF_FIELD_VALUE "value"

#endif
