// Threads, frames and sources, and the handles that stand for frames and values.
//
// A thread that is stopped in native code may still return from it, and an expression may resume a
// parked fiber. So a handle holds no address in a stack, and its frame is looked for at each use.

#include "base/text.h"
#include "runtime/debugger/state.h"
#include "vm/describe.h"
#include "vm/heap_walk.h"
#include "vm/map.h"
#include "vm/safepoint.h"

// Handles

DebugHandle referent_add(Debugger *debugger, Referent referent) {
  if (debugger->referent_count == debugger->referent_capacity) {
    size_t capacity = MAX(debugger->referent_capacity * 2, 64);
    Referent *larger = capacity < INT32_MAX ? gc_allocate_root(capacity * sizeof *larger) : NULL;
    if (!larger) return 0;
    if (debugger->referents)
      memcpy(larger, debugger->referents, debugger->referent_count * sizeof *larger);
    gc_free_root(debugger->referents);
    debugger->referents = larger;
    debugger->referent_capacity = capacity;
  }
  debugger->referents[debugger->referent_count++] = referent;
  return debugger->expired_handles + (DebugHandle)debugger->referent_count;
}

const Referent *referent_of(const Debugger *debugger, DebugHandle handle, Error *error) {
  size_t index = (DebugHandle)(handle - debugger->expired_handles - 1);
  if (index < debugger->referent_count) return &debugger->referents[index];
  error_set(error, "the program has run on since then");
  return NULL;
}

// No number is used again for a long time, so that a late question gets no other referent's answer.
void referents_free(Debugger *debugger) {
  gc_free_root(debugger->referents);
  debugger->referents = NULL;
  debugger->evaluation.frame = (Place){0};
  debugger->evaluation.result = VALUE_NULL;
  debugger->expired_handles = (debugger->expired_handles + debugger->referent_count) % (1U << 30);
  debugger->referent_count = debugger->referent_capacity = 0;
}

// Frames

// A fiber that has failed keeps its frames' headers for a trace, but not their registers.
Frame frame_at(const Place *place) {
  if (!place->function || fiber_id(place->fiber) != place->fiber_id || place->fiber->error)
    return (Frame){0};
  Frame frame = frames_of_fiber(place->fiber);
  while (frame.function && frame.registers > place->fiber->stack + place->base) frame_next(&frame);
  bool is_there =
      frame.function == place->function && frame.registers == place->fiber->stack + place->base;
  return is_there ? frame : (Frame){0};
}

void frame_skip_builtins(Frame *frame) {
  while (frame->function && !describe_is_users(frame->function)) frame_next(frame);
}

Frame frames_written_by_user(const Debugger *debugger, uint64_t thread) {
  Frame frame = {0};
  FOR_EACH_THREAD (each, debugged_threads(debugger)) {
    if (each->id == thread) frame = frames_of_thread(each);
  }
  for (size_t i = 0; thread >= PARKED_FIBER_IDS && i < debugger->referent_count; i++) {
    Value object = debugger->referents[i].object;
    Fiber *fiber = has_kind(object, KIND_FIBER) ? as_fiber(object) : NULL;
    if (fiber && !fiber->error && PARKED_FIBER_IDS + fiber->id == thread) {
      frame = frames_of_parked_fiber(fiber);
    }
  }
  frame_skip_builtins(&frame);
  return frame;
}

static void visit_frame(const Frame *frame, DebugFrame shown, DebugFrameVisitor *visit,
                        void *context) {
  const Function *function = frame->function;
  const String *path = function->naming.text_hash ? NULL : function->module->path;
  SCOPED_BUFFER(raw);
  SCOPED_BUFFER(name);
  SCOPED_BUFFER(source);
  function_append_full_name(function, &raw);
  text_append_printable(&name, raw.bytes, raw.length);
  buffer_truncate(&raw, 0);
  function_append_origin(function, &raw);
  text_append_printable(&source, raw.bytes, raw.length);
  shown.name = buffer_text(&name);
  shown.source = buffer_text(&source);
  shown.path = path ? path->bytes : NULL;
  shown.line = frame_line(frame);
  visit(context, &shown);
}

size_t debugger_visit_frames(Debugger *debugger, uint64_t thread, DebugPage page,
                             DebugFrameVisitor *visit, void *context) {
  if (!debugger_is_stopped(debugger)) return 0;
  SCOPED_SUSPEND_ALL(debugged_threads(debugger), NULL);
  size_t count = 0;
  Frame frame = frames_written_by_user(debugger, thread);
  for (const Fiber *fiber = frame.fiber; frame.function; count++) {
    if (count >= page.first && count - page.first < page.count) {
      Referent referent = {REFERENT_FRAME, .frame = place_of_frame(&frame), .thread = thread};
      DebugFrame shown = {referent_add(debugger, referent),
                          .is_in_calling_fiber = frame.fiber != fiber};
      visit_frame(&frame, shown, visit, context);
    }
    fiber = frame.fiber;
    frame_next(&frame);
    frame_skip_builtins(&frame);
  }
  return count;
}

// Threads

typedef struct {
  Debugger *debugger;
  size_t room, left_out;
  DebugThreadVisitor *visit;
  void *context;
} FiberListing;

static void list_fiber(void *context, Fiber *fiber) {
  FiberListing *listing = context;
  Frame frame = frames_of_parked_fiber(fiber);
  frame_skip_builtins(&frame);
  if (!frame.function) return;
  Referent referent = {REFERENT_OBJECT, .object = value_from_object(fiber)};
  if (listing->room == 0 || !referent_add(listing->debugger, referent)) {
    listing->left_out++;
    return;
  }
  listing->room--;
  SCOPED_BUFFER(name);
  buffer_append_text(&name, "fiber parked in ");
  describe_frame(&frame, FRAME_AS_PLACE, &name);
  listing->visit(listing->context,
                 &(DebugThread){PARKED_FIBER_IDS + fiber_id(fiber), buffer_text(&name)});
}

size_t debugger_visit_threads(Debugger *debugger, size_t most_fibers, DebugThreadVisitor *visit,
                              void *context) {
  Vm *vm = debugger->runtime->vm;
  bool wants_fibers = most_fibers > 0 && debugger_is_stopped(debugger);
  SCOPED_SUSPEND_ALL(vm->threads, NULL);
  FOR_EACH_THREAD (thread, vm->threads) {
    SCOPED_BUFFER(name);
    text_append_printable_text(&name, thread->name);
    visit(context, &(DebugThread){thread->id, buffer_text(&name)});
  }
  FiberListing listing = {debugger, most_fibers, 0, visit, context};
  // Short of memory, it has left out an unknown number.
  if (wants_fibers && !heap_walk_parked_fibers(vm, list_fiber, &listing)) listing.left_out++;
  return listing.left_out;
}

// Sources

static const char *without_dot(const char *path) {
  return text_starts_with(path, "./") ? path + 2 : path;
}

// Tells whether the one path's last parts are the other, not counting ".wren".
static bool path_ends_with(const char *path, const char *ending) {
  ending = without_dot(ending);
  size_t length = strlen(path) - (text_ends_with(path, ".wren") ? strlen(".wren") : 0);
  size_t part = strlen(ending) - (text_ends_with(ending, ".wren") ? strlen(".wren") : 0);
  return part <= length && memcmp(path + length - part, ending, part) == 0 &&
         (part == length || path[length - part - 1] == '/');
}

// A host's module has only a name, which may be the end of the path that an editor has for it.
static bool module_is_named(const Module *module, const char *name) {
  if (module->builtin) return false;
  if (path_ends_with(module->name->bytes, name)) return true;
  if (module->path) return path_ends_with(module->path->bytes, name);
  return *name == '/' && path_ends_with(name, module->name->bytes);
}

bool source_is_named(const Function *function, const char *name) {
  if (!function->naming.text_hash) return module_is_named(function->module, name);
  if (!strchr(name, '@')) return false;
  SCOPED_BUFFER(origin);
  function_append_origin(function, &origin);
  return strcmp(buffer_text(&origin), name) == 0;
}

typedef struct {
  const char *name;
  const String *text;
} TextSearch;

static void match_text(void *context, Object *object) {
  TextSearch *search = context;
  const Function *function = (const Function *)object;
  if (kind_of(object) == KIND_FUNCTION && function->line_count > 0 &&
      source_is_named(function, search->name)) {
    search->text = function->source;
  }
}

// A module keeps its first text. Any later one is known only to its functions.
bool debugger_read_source(Debugger *debugger, const char *source, Buffer *out) {
  Vm *vm = debugger->runtime->vm;
  SCOPED_SUSPEND_ALL(vm->threads, NULL);
  TextSearch search = {source, NULL};
  MapEntry entry;
  for (size_t position = 0; map_next(vm->modules, &position, &entry);) {
    const Module *module = as_module(entry.value);
    bool is_exact = strcmp(without_dot(module->name->bytes), source) == 0;
    if (module_is_named(module, source) && (is_exact || !search.text)) search.text = module->source;
  }
  if (!search.text && !heap_walk(vm, match_text, &search)) return false;
  if (search.text) buffer_append(out, search.text->bytes, search.text->length);
  return search.text && !out->failed;
}
