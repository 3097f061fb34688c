// Threads, their stacks, and the roots.
//
// A thread's serial is its id, and its trace's serial counts on from the empty trace's. Equal
// frames share a record, so deep recursion costs only an id for each call.

#include "hprof/writer/dumper.h"

enum { JAVA_NORMAL_PRIORITY = 5 };

// A frame's record, but for its id. It is interned as bytes, so it must have no padding.
typedef struct {
  uint64_t method, signature, file;
  uint32_t class_serial;
  int32_t line;
} FrameRecord;

static uint64_t method_name(Catalog *catalog, const Function *function) {
  buffer_truncate(&catalog->text, 0);
  function_append_member_name(function, &catalog->text);
  return catalog_name(catalog, buffer_text(&catalog->text));
}

// The file's own name will do, unless the function's origin says more than its module's.
void dumper_append_file_name(const Vm *vm, const Function *function, Buffer *out) {
  const Module *module = function->module;
  if (!module || module->builtin) {
    buffer_append_text(out, catalog_module_name(vm, module));
    return;
  }
  size_t start = out->length;
  function_append_origin(function, out);
  if (!module->path || out->failed) return;
  bool is_plain = strcmp(buffer_text(out) + start, module->short_name->bytes) == 0;
  buffer_truncate(out, start);
  if (is_plain) {
    buffer_append_text(out, basename(module->path->bytes));
  } else {
    function_append_file_name(function, out);
  }
}

static uint64_t file_name(Catalog *catalog, const Function *function) {
  buffer_truncate(&catalog->text, 0);
  dumper_append_file_name(catalog->vm, function, &catalog->text);
  return catalog_name(catalog, buffer_text(&catalog->text));
}

static uint32_t class_serial(Catalog *catalog, const Function *function) {
  const void *holder = function->owner ? (void *)function->owner : (void *)function->module;
  return catalog_find(catalog, holder ? holder : catalog->vm->core_module)->serial;
}

uint64_t dumper_frame_id(Dumper *dumper, uint64_t method, uint64_t file, uint32_t class_serial,
                         uint32_t line) {
  FrameRecord record = {method, catalog_name(&dumper->catalog, ""), file, class_serial,
                        line > 0 ? (int32_t)line : HPROF_NATIVE_LINE};
  uint32_t number = interner_add(&dumper->frames, &record, sizeof record);
  if (number == INTERNER_FAILED) dumper->catalog.failed = true;
  return (uint64_t)number + 1;
}

static uint64_t frame_id(Dumper *dumper, const Frame *frame) {
  Catalog *catalog = &dumper->catalog;
  uint64_t method = method_name(catalog, frame->function);
  return dumper_frame_id(dumper, method, file_name(catalog, frame->function),
                         class_serial(catalog, frame->function), frame_line(frame));
}

void dumper_note_frames(Dumper *dumper) {
  FOR_EACH_THREAD (thread, dumper->heap->vm->threads) {
    for (Frame frame = root_frames_of_thread(thread); frame.function; frame_next(&frame)) {
      frame_id(dumper, &frame);
    }
  }
}

static void write_frame(Dumper *dumper, uint32_t number) {
  HprofStream *stream = &dumper->stream;
  FrameRecord record;
  memcpy(&record, interner_text(&dumper->frames, number), sizeof record);
  hprof_begin_record(stream, HPROF_FRAME, HPROF_ID_SIZE + sizeof record);
  hprof_put_u8(stream, (uint64_t)number + 1);
  hprof_put_u8(stream, record.method);
  hprof_put_u8(stream, record.signature);
  hprof_put_u8(stream, record.file);
  hprof_put_u4(stream, record.class_serial);
  hprof_put_u4(stream, (uint32_t)record.line);
}

void dumper_begin_trace(Dumper *dumper, uint32_t serial, uint32_t thread_id, uint32_t depth) {
  HprofStream *stream = &dumper->stream;
  hprof_begin_record(stream, HPROF_TRACE, 4 + 4 + 4 + (uint64_t)depth * HPROF_ID_SIZE);
  hprof_put_u4(stream, serial);
  hprof_put_u4(stream, thread_id);
  hprof_put_u4(stream, depth);
}

static void write_trace(Dumper *dumper, uint32_t thread_id, Frame first) {
  HprofStream *stream = &dumper->stream;
  uint32_t count = 0;
  for (Frame frame = first; frame.function; frame_next(&frame)) count++;
  dumper_begin_trace(dumper, HPROF_EMPTY_TRACE + thread_id, thread_id, count);
  for (Frame frame = first; frame.function; frame_next(&frame)) {
    hprof_put_u8(stream, frame_id(dumper, &frame));
  }
}

void dumper_write_traces(Dumper *dumper) {
  for (uint32_t i = 0; i < interner_count(&dumper->frames); i++) write_frame(dumper, i);
  write_trace(dumper, 0, (Frame){0});
  FOR_EACH_THREAD (thread, dumper->heap->vm->threads) {
    write_trace(dumper, thread->id, root_frames_of_thread(thread));
  }
}

// A thread that is suspended was running until the dump began.
static uint32_t java_status(const Thread *thread) {
  switch (LOAD_RELAXED(thread->state)) {
    case THREAD_WAITING: return HPROF_THREAD_WAITING;
    case THREAD_BLOCKED: return HPROF_THREAD_BLOCKED;
    case THREAD_SLEEPING: return HPROF_THREAD_SLEEPING;
    default: return HPROF_THREAD_RUNNABLE;
  }
}

static void write_thread(Dumper *dumper, const Thread *thread) {
  HprofStream *stream = &dumper->stream;
  uint64_t name = dumper_write_text(dumper, thread->name);
  uint32_t size = HPROF_ID_SIZE + 1 + 4 + 8 + 4;
  uint64_t id = catalog_new_id(&dumper->catalog, HPROF_OBJECT_SIZE + size);
  dumper_begin_instance(dumper, id, dumper->catalog.fixed_ids[FIXED_THREAD], size);
  hprof_put_u8(stream, name);
  hprof_put_u1(stream, thread->is_daemon);
  hprof_put_u4(stream, JAVA_NORMAL_PRIORITY);
  hprof_put_u8(stream, thread->id);
  hprof_put_u4(stream, java_status(thread));

  hprof_begin_sub_record(stream, HPROF_ROOT_THREAD, id, 4 + 4);
  hprof_put_u4(stream, thread->id);
  hprof_put_u4(stream, HPROF_EMPTY_TRACE + thread->id);
}

static void write_root(HprofStream *stream, const HprofSavedRoot *root) {
  // Readers look up the thread that a root names, so one with none must be of another kind.
  bool needs_thread =
      root->kind == ROOT_FRAME || root->kind == ROOT_NATIVE_LOCAL || root->kind == ROOT_THREAD;
  switch (needs_thread && root->thread_id == 0 ? ROOT_VM : root->kind) {
    case ROOT_FRAME:
    case ROOT_NATIVE_LOCAL:
      hprof_begin_sub_record(stream,
                             root->kind == ROOT_FRAME ? HPROF_ROOT_FRAME : HPROF_ROOT_JNI_LOCAL,
                             root->object, 4 + 4);
      hprof_put_u4(stream, root->thread_id);
      hprof_put_u4(stream, root->frame_index);
      break;
    case ROOT_THREAD:
      hprof_begin_sub_record(stream, HPROF_ROOT_THREAD_BLOCK, root->object, 4);
      hprof_put_u4(stream, root->thread_id);
      break;
    case ROOT_GLOBAL_REFERENCE:
      hprof_begin_sub_record(stream, HPROF_ROOT_JNI_GLOBAL, root->object, HPROF_ID_SIZE);
      hprof_put_u8(stream, 0);
      break;
    case ROOT_MONITOR: hprof_begin_sub_record(stream, HPROF_ROOT_MONITOR, root->object, 0); break;
    case ROOT_VM: hprof_begin_sub_record(stream, HPROF_ROOT_UNKNOWN, root->object, 0); break;
    case ROOT_MODULE: break;  // It is a class, and every class is a root already.
  }
}

// Threads go first, or Eclipse MAT would not know whose the locals are.
void dumper_write_roots(Dumper *dumper) {
  const HprofHeap *heap = dumper->heap;
  FOR_EACH_THREAD (thread, heap->vm->threads) write_thread(dumper, thread);
  for (size_t i = 0; i < heap->roots.count; i++) {
    const HprofSavedRoot *root = &heap->roots.items[i];
    if (dumper_has_record(root->object)) write_root(&dumper->stream, root);
  }
}
