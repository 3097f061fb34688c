#include "runtime/coverage/coverage.h"

#include <stdlib.h>
#include <zlib.h>

#include "base/console.h"
#include "base/json.h"
#include "base/output_path.h"
#include "base/summed_file.h"
#include "runtime/coverage/lcov.h"
#include "runtime/kernel/subsystem.h"
#include "vm/describe.h"
#include "vm/marks.h"

#define NO_METHOD INTERNER_FAILED

typedef struct Coverage {
  Mutex lock;  // Guards the rest.
  CoveredFiles files;
  WordMap modules;     // From the hash of a name to its file's index, plus one.
  WordMap functions;   // From a function's id to the pair of its file's index and its method's.
  size_t later_texts;  // Compiled into a module after its body. No file has their lines.
  bool is_inherited;
  bool has_failed;  // Memory ran out.
} Coverage;

// What the marking of one module needs.
typedef struct {
  Coverage *coverage;
  uint32_t file;
} Marking;

// Marking

static bool is_method(const Function *function) {
  return function->kind == FUNCTION_METHOD || function->kind == FUNCTION_CONSTRUCTOR;
}

// A closing brace would count as missed wherever all paths return before it. But it is all that an
// empty method has.
static bool is_closing_brace(const Function *function, uint32_t offset) {
  if (!function->returns_implicitly || (offset == 0 && is_method(function))) return false;
  return offset + instruction_decode(function->code + offset).size == function->code_size;
}

static bool add_line(CoveredFile *file, uint32_t line) {
  while (file->lines.count <= line) {
    if (!ARRAY_PUSH(&file->lines, (CoveredPoint){0})) return false;
  }
  file->lines.items[line].line = line;
  return true;
}

// The name must be the same in every run, so it never gets a module's in front. LCOV ends a name at
// a comma.
static uint32_t add_method(CoveredFile *file, const Function *function) {
  SCOPED_BUFFER(name);
  buffer_append_text(&name, function->class_name->bytes);
  uint32_t namesakes = function->naming.class_number;
  if (namesakes) buffer_printf(&name, "#%u", namesakes + 1);
  buffer_append_byte(&name, '.');
  function_append_member_name(function, &name);
  if (name.failed || !ARRAY_RESERVE(&file->methods, file->methods.count + 1)) return NO_METHOD;
  for (char *comma; (comma = strchr(name.bytes, ','));) *comma = ';';
  uint32_t id = interner_add(&file->method_names, name.bytes, name.length);
  if (id == file->methods.count) {
    file->methods.items[file->methods.count++] = (CoveredPoint){.line = function->first_line};
  }
  return id;
}

static void mark_function(void *context, Function *function) {
  const Marking *marking = context;
  Coverage *coverage = marking->coverage;
  CoveredFile *file = &coverage->files.items[marking->file];
  uint32_t method = is_method(function) ? add_method(file, function) : NO_METHOD;
  uint64_t *place = word_map_insert(&coverage->functions, function->id);
  coverage->has_failed |= !place || (is_method(function) && method == NO_METHOD);
  if (place) *place = (uint64_t)marking->file << 32 | method;
  for (uint32_t i = 0; i < function->line_count && !coverage->has_failed; i++) {
    LineEntry entry = function->lines[i];
    if (is_closing_brace(function, entry.offset)) continue;
    coverage->has_failed |= !add_line(file, entry.line);
    mark_set(function, entry.offset, MARK_COVERAGE);
  }
}

static uint64_t key_of(const Module *module) {
  return hash_bytes(module->name->bytes, module->name->length) | 1;
}

static uint32_t checksum_of(const String *text) {
  return (uint32_t)crc32_z(0, (const Bytef *)text->bytes, text->length);
}

// A host's module has no path, so we guess at its file. Two modules may have been read from one.
static bool find_file(Coverage *coverage, const Function *body, bool is_host, uint32_t *index) {
  const Module *module = body->module;
  SCOPED_BUFFER(path);
  text_append_printable_text(&path, (module->path ?: module->name)->bytes);
  if (is_host && !text_ends_with(buffer_text(&path), ".wren")) buffer_append_text(&path, ".wren");
  uint32_t checksum = checksum_of(body->source);
  CoveredFiles *files = &coverage->files;
  for (*index = 0; *index < files->count; ++*index) {
    const CoveredFile *file = &files->items[*index];
    if (file->checksum == checksum && strcmp(file->path, buffer_text(&path)) == 0) return true;
  }
  CoveredFile file = {strdup(buffer_text(&path)), module->path || is_host, .checksum = checksum};
  if (!path.failed && file.path && ARRAY_PUSH(files, file)) return true;
  free(file.path);
  return false;
}

static void on_compiled(void *context, const Event *event) {
  Coverage *coverage = context;
  Function *body = event->function;
  if (!describe_is_users(body) || body->module == event->thread->vm->core_module) return;
  SCOPED_LOCK(&coverage->lock);
  uint64_t *known = word_map_insert(&coverage->modules, key_of(body->module));
  bool is_host = runtime_of(event->thread)->is_embedded;
  Marking marking = {.coverage = coverage};
  if (known && *known) {
    coverage->later_texts++;
  } else if (known && find_file(coverage, body, is_host, &marking.file)) {
    *known = marking.file + 1;
    function_visit_nested(body, mark_function, &marking);
  } else {
    coverage->has_failed = true;
  }
}

// Each copy of a method has marks of its own, and the id of the original.
static void on_mark(void *context, const Event *event) {
  Coverage *coverage = context;
  Frame frame = frames_of_thread(event->thread);
  if (!(marks_at(frame.pc) & MARK_COVERAGE)) return;
  SCOPED_LOCK(&coverage->lock);
  mark_clear(frame.function, frame_offset(&frame), MARK_COVERAGE);
  if (coverage->has_failed) return;
  uint64_t place = *word_map_find(&coverage->functions, frame.function->id);
  CoveredFile *file = &coverage->files.items[place >> 32];
  file->lines.items[frame_line(&frame)].has_run = true;
  if ((uint32_t)place != NO_METHOD) file->methods.items[(uint32_t)place].has_run = true;
}

// The subsystem

static bool validate(const Options *options, Error *error) {
  const char *path = options->coverage.path;
  return !path || text_ends_with(path, ".info") || output_path_is_stream(path) ||
         error_set(error, "cannot write coverage to %s: the name must end in .info (LCOV)", path);
}

static bool is_wanted(const Runtime *runtime) { return runtime->options.coverage.is_on; }

// A file that we could not add to is better refused now than after the run.
static bool start(Runtime *runtime, Error *error) {
  mutex_init(&runtime->coverage->lock, LOCK_DIAGNOSTIC);
  const char *path = runtime->options.coverage.path;
  SCOPED_BUFFER(earlier);
  Error damage;
  if (path && !summed_file_read(path, &earlier, error)) return false;
  return lcov_check(&earlier, &damage) ||
         error_set(error, "cannot add coverage to %s: %s", output_path_shown(path), damage.message);
}

// The child's code has lost the marks that the parent met, so it keeps the parent's lines too.
static void after_fork(Runtime *runtime, UNUSED Thread *survivor) {
  runtime->coverage->is_inherited = true;
}

static bool print_table(const Coverage *coverage, Error *error) {
  SCOPED_BUFFER(table);
  coverage_append_table(&coverage->files, &table);
  if (coverage->later_texts > 0) {
    buffer_printf(&table,
                  "Texts left out, since they were compiled into a module after its first: %zu\n",
                  coverage->later_texts);
  }
  if (table.failed) return error_set(error, "cannot print the coverage: out of memory");
  int failure = console_write_error(table.bytes, table.length);
  return failure == 0 || error_set_errno(error, failure, "cannot print the coverage");
}

static bool publish_coverage(Coverage *coverage, const char *path, Error *error) {
  if (coverage->has_failed) return error_set(error, "cannot measure coverage: out of memory");
  if (!path) return coverage->is_inherited || print_table(coverage, error);
  if (!summed_file_add(path, lcov_add, &coverage->files, error)) return false;
  console_notice_wrote("the coverage", path, "genhtml -o coverage");
  return true;
}

void coverage_write(Runtime *runtime) {
  SCOPED_LOCK(&runtime->coverage->lock);
  Error error;
  if (!publish_coverage(runtime->coverage, runtime->options.coverage.path, &error)) {
    runtime_output_failed(runtime, &error);
  }
}

static void append_lines(const CoveredFile *file, const char *key, bool has_run, Buffer *out) {
  json_open(out, key, '[');
  for (size_t i = 0; i < file->lines.count; i++) {
    const CoveredPoint *point = &file->lines.items[i];
    if (point->line && point->has_run == has_run) json_count(out, NULL, point->line);
  }
  json_close(out, ']');
}

// If its first text did not compile, the lines are of another.
void coverage_append_json(Runtime *runtime, const Module *module, bool has_text, Buffer *out) {
  Coverage *coverage = runtime->coverage;
  SCOPED_LOCK(&coverage->lock);
  const uint64_t *known = word_map_find(&coverage->modules, key_of(module));
  if (!known || coverage->has_failed) return;
  const CoveredFile *file = &coverage->files.items[*known - 1];
  if (file->checksum != checksum_of(module->source)) return;
  json_open(out, NULL, '{');
  json_text(out, "name", covered_file_name(file));
  json_text(out, "file", module->path ? module->path->bytes : "");
  if (has_text) json_bytes(out, "text", module->source->bytes, module->source->length);
  append_lines(file, "ran", true, out);
  append_lines(file, "missed", false, out);
  json_close(out, '}');
}

static bool destroy(Runtime *runtime) {
  Coverage *coverage = runtime->coverage;
  for (size_t i = 0; i < coverage->files.count; i++) {
    CoveredFile *file = &coverage->files.items[i];
    free(file->path);
    free(file->lines.items);
    free(file->methods.items);
    interner_free(&file->method_names);
  }
  free(coverage->files.items);
  word_map_free(&coverage->modules);
  word_map_free(&coverage->functions);
  mutex_destroy(&coverage->lock);
  return true;
}

const Subsystem coverage_subsystem = {
    .name = "coverage",
    .validate = validate,
    .is_wanted = is_wanted,
    .size = sizeof(Coverage),
    .start = start,
    .failure = STATUS_IO_ERROR,
    .destroy = destroy,
    .survives_fork = true,
    .after_fork = after_fork,
    .handlers = {[EVENT_COMPILED] = on_compiled, [EVENT_MARK] = on_mark},
};
