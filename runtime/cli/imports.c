#include "runtime/cli/imports.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/hash.h"
#include "base/text.h"
#include "runtime/kernel/subsystem.h"
#include "vm/errors.h"
#include "vm/string.h"

static const char EXTENSION[] = ".wren";
static const char PACKAGES[] = "wren_modules";

// What imports have found out so far. The command line has one VM, so there is one of these.

typedef enum {
  PATH_OF_NAME,
  NAME_OF_PATH,
  NAME_OF_IMPORT,  // By importer and text, so that an import that runs again needs no disk.
  NOTES_OF_ERROR,
  SCRIPT_FOLDER,  // That of the first importer.
} Relation;

static struct {
  Mutex lock;
  Interner texts;
  WordMap facts;  // From a relation and a text's id to another text's id.
} known = {.lock = MUTEX_INITIALIZER(LOCK_PROCESS)};

// These four need the lock. A text that one returns lasts only until the next call.

static uint64_t fact_key(Relation relation, const char *subject) {
  uint32_t id = interner_add(&known.texts, subject, strlen(subject));
  return id == INTERNER_FAILED ? 0 : (uint64_t)(relation + 1) << 32 | id;
}

static const char *find_fact(Relation relation, const char *subject) {
  uint64_t key = fact_key(relation, subject);
  const uint64_t *id = key ? word_map_find(&known.facts, key) : NULL;
  return id ? interner_text(&known.texts, (uint32_t)*id) : NULL;
}

static bool add_fact(Relation relation, const char *subject, const char *text) {
  uint64_t key = fact_key(relation, subject);
  uint32_t id = interner_add(&known.texts, text, strlen(text));
  uint64_t *slot = key && id != INTERNER_FAILED ? word_map_insert(&known.facts, key) : NULL;
  if (slot) *slot = id;
  return slot != NULL;
}

static bool add_module(const char *name, const char *path) {
  return add_fact(PATH_OF_NAME, name, path) && add_fact(NAME_OF_PATH, path, name);
}

static bool recall(Relation relation, const char *subject, Buffer *out) {
  SCOPED_LOCK(&known.lock);
  const char *text = find_fact(relation, subject);
  if (text) buffer_append_text(out, text);
  return text != NULL;
}

// Paths and names

static bool is_relative(const char *path) {
  return text_starts_with(path, "./") || text_starts_with(path, "../");
}

static void append_without_extension(Buffer *out, const char *path) {
  size_t cut = text_ends_with(path, EXTENSION) ? strlen(EXTENSION) : 0;
  buffer_append(out, path, strlen(path) - cut);
}

void imports_name_script(const char *path, Buffer *name) {
  if (*path != '/' && !is_relative(path)) buffer_append_text(name, "./");
  append_without_extension(name, path);
}

// The root folder is the empty path. Returns false if there is no slash to cut at.
static bool drop_last_part(Buffer *path) {
  const char *slash = strrchr(buffer_text(path), '/');
  if (slash) buffer_truncate(path, (size_t)(slash - path->bytes));
  return slash != NULL;
}

static void go_up(Buffer *folder) {
  const char *text = buffer_text(folder);
  if (strcmp(text, ".") == 0) {
    buffer_append_byte(folder, '.');
  } else if (strcmp(text, "..") == 0 || text_ends_with(text, "/..") || !drop_last_part(folder)) {
    buffer_append_text(folder, "/..");
  }
}

// Follows `path` from `folder` by its spelling alone.
static void follow(Buffer *folder, const char *path) {
  for (const char *part = path + strspn(path, "/"); *part; part += strspn(part, "/")) {
    int length = (int)strcspn(part, "/");
    if (length == 2 && text_starts_with(part, "..")) {
      go_up(folder);
    } else if (length != 1 || *part != '.') {
      buffer_printf(folder, "/%.*s", length, part);
    }
    part += length;
  }
}

// The name that an import gives to a module that has none yet.
static void propose_name(const Module *importer, const char *text, Buffer *name) {
  if (is_relative(text)) {
    buffer_append_text(name, importer->path ? importer->name->bytes : ".");
    drop_last_part(name);  // A package's main module has no folder in its name, and stands for it.
    follow(name, text);
  } else if (builtin_module_find(text)) {
    buffer_printf(name, "%s/%s", text, text);  // Others may still get the built-in one.
  } else {
    buffer_append_text(name, text);
  }
}

// Searching

typedef struct {
  char path[PATH_MAX];  // The real path of what was found.
  Buffer notes;         // The places where it was not.
} Search;

static void add_note(Buffer *notes, const char *before, const char *path, const char *after) {
  buffer_printf(notes, "  %s", before);
  text_append_printable_text(notes, path);
  buffer_printf(notes, "%s%s\n", *after ? ": " : "", after);
}

static bool try_file(Search *search, Buffer *stem) {
  buffer_append_text(stem, EXTENSION);
  if (stem->failed) errno = ENOMEM;
  if (!stem->failed && realpath(stem->bytes, search->path)) return true;
  add_note(&search->notes, "looked for ", buffer_text(stem), strerror(errno));
  return false;
}

static bool search_relative(Search *search, const char *folder, const char *text) {
  SCOPED_BUFFER(stem);
  // Only the start can be followed by spelling: the folder is real, but the rest may hold links.
  if (*text != '/') buffer_append_text(&stem, folder);
  for (; is_relative(text); text = strchr(text, '/') + 1) {
    if (text[1] == '.') drop_last_part(&stem);
  }
  buffer_printf(&stem, "/%s", text + strspn(text, "/"));
  return try_file(search, &stem);
}

static bool find_packages(const char *folder, Buffer *packages) {
  buffer_append_text(packages, folder);
  do {
    size_t length = packages->length;
    buffer_printf(packages, "/%s", PACKAGES);
    struct stat status;
    if (stat(buffer_text(packages), &status) == 0 && S_ISDIR(status.st_mode)) return true;
    buffer_truncate(packages, length);
  } while (drop_last_part(packages));
  return false;
}

static bool try_package(Search *search, const Buffer *packages, const char *text) {
  SCOPED_BUFFER(stem);
  buffer_printf(&stem, "%s/%s", buffer_text(packages), text);
  if (!strchr(text, '/')) buffer_printf(&stem, "/%s", text);
  return try_file(search, &stem);
}

// A package that is linked in from elsewhere still finds its neighbours, by way of the script.
static bool search_packages(Search *search, const char *folder, const char *text) {
  SCOPED_BUFFER(nearest);
  if (!find_packages(folder, &nearest)) {
    add_note(&search->notes, "found no wren_modules folder in or above ", *folder ? folder : "/",
             "");
  } else if (try_package(search, &nearest, text)) {
    return true;
  }
  SCOPED_BUFFER(script_folder);
  SCOPED_BUFFER(scripts);
  return recall(SCRIPT_FOLDER, "", &script_folder) &&
         find_packages(buffer_text(&script_folder), &scripts) &&
         strcmp(buffer_text(&scripts), buffer_text(&nearest)) != 0 &&
         try_package(search, &scripts, text);
}

// The script was not imported, so it becomes known when it first imports.
static bool meet_importer(const Module *importer, const char *folder) {
  SCOPED_LOCK(&known.lock);
  if (!find_fact(SCRIPT_FOLDER, "") && !add_fact(SCRIPT_FOLDER, "", folder)) return false;
  return !importer->path || find_fact(NAME_OF_PATH, importer->path->bytes) ||
         add_module(importer->name->bytes, importer->path->bytes);
}

static bool search_file(Search *search, const Module *importer, const char *text) {
  SCOPED_BUFFER(folder);
  if (importer->path) {
    buffer_append_text(&folder, importer->path->bytes);
    drop_last_part(&folder);
  } else if (getcwd(search->path, sizeof search->path)) {
    buffer_append_text(&folder, strcmp(search->path, "/") == 0 ? "" : search->path);
  } else {
    add_note(&search->notes, "looked in ", "the working directory", strerror(errno));
    return false;
  }
  if (folder.failed || !meet_importer(importer, buffer_text(&folder))) {
    search->notes.failed = true;
    return false;
  }
  return is_relative(text) || *text == '/' ? search_relative(search, buffer_text(&folder), text)
                                           : search_packages(search, buffer_text(&folder), text);
}

// Resolving

// Through a symbolic link, a name that looks like a path may be some other file's path.
static bool is_misleading(const char *name, const char *path) {
  if (!is_relative(name) && *name != '/') return strstr(name, "/..") != NULL;
  SCOPED_BUFFER(spelled);
  buffer_printf(&spelled, "%s%s", name, EXTENSION);
  char real[PATH_MAX];
  return !realpath(buffer_text(&spelled), real) || strcmp(real, path) != 0;
}

// Replaces the proposed name if the file has one already, or if it cannot have that one.
static bool settle_name(Thread *thread, const char *import_key, const char *path, Buffer *name) {
  const char *proposed = buffer_text(name);
  bool is_unfit = is_misleading(proposed, path) || builtin_module_find(proposed) ||
                  module_find(thread, proposed);
  SCOPED_LOCK(&known.lock);
  is_unfit = is_unfit || find_fact(PATH_OF_NAME, proposed);
  const char *existing = find_fact(NAME_OF_PATH, path);
  if (existing || is_unfit) buffer_truncate(name, 0);
  if (existing) {
    buffer_append_text(name, existing);
  } else if (is_unfit) {
    append_without_extension(name, path);
  }
  return !name->failed && add_module(buffer_text(name), path) &&
         add_fact(NAME_OF_IMPORT, import_key, buffer_text(name));
}

// The message is the one that scripts and tools know, so the notes are kept beside it.
static void fail(Thread *thread, const char *name, const Buffer *notes) {
  if (notes->failed) {
    raise_out_of_memory(thread);
    return;
  }
  raise_error(thread, "Could not load module '%s'.", name);
  SCOPED_LOCK(&known.lock);
  add_fact(NOTES_OF_ERROR, as_string(thread->error)->bytes, buffer_text(notes));
}

static String *resolve_anew(Thread *thread, const Module *importer, String *text,
                            const char *import_key, Search *search) {
  SCOPED_BUFFER(name);
  propose_name(importer, text->bytes, &name);
  bool is_found;
  {
    SCOPED_STATE(thread, THREAD_NATIVE);
    is_found = search_file(search, importer, text->bytes);
  }
  if (is_found) {
    name.failed = !settle_name(thread, import_key, search->path, &name);
    return string_from_buffer(thread, &name);
  }
  // A native library may have made the module itself.
  bool needs_no_file = builtin_module_find(text->bytes) || module_find(thread, text->bytes);
  if (needs_no_file && !search->notes.failed) return text;
  if (!is_relative(text->bytes) && *text->bytes != '/') {
    add_note(&search->notes, "found no built-in module named ", text->bytes, "");
  }
  fail(thread, buffer_text(&name), &search->notes);
  return NULL;
}

String *imports_resolve(Thread *thread, const Module *importer, String *name) {
  if (importer->builtin) return name;
  if (strlen(name->bytes) != name->length) {
    raise_error(thread, "Module name cannot contain a NUL byte.");
    return NULL;
  }
  SCOPED_BUFFER(key);
  SCOPED_BUFFER(resolved);
  buffer_printf(&key, "%u:%s%s", importer->name->length, importer->name->bytes, name->bytes);
  resolved.failed = key.failed;
  if (key.failed || recall(NAME_OF_IMPORT, key.bytes, &resolved)) {
    return string_from_buffer(thread, &resolved);
  }
  Search search = {0};
  String *result = resolve_anew(thread, importer, name, key.bytes, &search);
  buffer_free(&search.notes);
  return result;
}

bool imports_load(Thread *thread, String *name, ModuleSource *source) {
  if ((source->builtin = builtin_module_find(name->bytes))) return true;
  SCOPED_BUFFER(path);
  SCOPED_BUFFER(text);
  Error error = {"found no built-in module of that name"};
  bool was_read;
  {
    SCOPED_STATE(thread, THREAD_NATIVE);
    was_read = recall(PATH_OF_NAME, name->bytes, &path) &&
               buffer_read_file(&text, buffer_text(&path), &error);
  }
  if (was_read) {
    return (source->path = string_from_buffer(thread, &path)) &&
           (source->text = string_from_buffer(thread, &text));
  }
  SCOPED_BUFFER(notes);
  add_note(&notes, "", error.message, "");
  fail(thread, name->bytes, &notes);
  return false;
}

void imports_explain_failure(Thread *thread, Value error, Buffer *out) {
  if (has_class(error, thread->core.string)) recall(NOTES_OF_ERROR, as_string(error)->bytes, out);
}
