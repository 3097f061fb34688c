#include "base/shared_libraries.h"

#include <dirent.h>
#include <dlfcn.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

static bool add_if_version(const char *name, const char *file, LibraryNames *names) {
  if (!text_starts_with(name, file)) return true;
  const char *version = name + strlen(file);
  if (version[0] != '.' || !version[1] || version[strspn(version, ".0123456789")]) return true;
  char *copy = strdup(name);
  if (copy && ARRAY_PUSH(names, copy)) return true;
  free(copy);
  return false;
}

static bool add_from_folder(const char *path, const char *file, LibraryNames *names) {
  DIR *folder = opendir(path);
  if (!folder) return true;
  bool succeeded = true;
  for (const struct dirent *entry; succeeded && (entry = readdir(folder));) {
    succeeded = add_if_version(entry->d_name, file, names);
  }
  closedir(folder);
  return succeeded;
}

// LD_LIBRARY_PATH, the program's run path, and the system's own folders.
static bool add_from_search_path(const char *file, LibraryNames *names) {
  void *program = dlopen(NULL, RTLD_NOW);
  Dl_serinfo sizes;
  if (dlinfo(program, RTLD_DI_SERINFOSIZE, &sizes) != 0) return true;
  Dl_serinfo *search = malloc(MAX(sizes.dls_size, sizeof sizes));
  if (!search) return false;
  *search = sizes;
  unsigned count = dlinfo(program, RTLD_DI_SERINFO, search) == 0 ? search->dls_cnt : 0;
  const Dl_serpath *folders = search->dls_serpath;
  bool succeeded = true;
  for (unsigned i = 0; succeeded && i < count; i++) {
    succeeded = add_from_folder(folders[i].dls_name, file, names);
  }
  free(search);
  return succeeded;
}

// The cache knows the folders of ld.so.conf, such as /usr/local/lib. Every version of its format
// ends each path with a NUL, which is all that we need to know of it.
static bool add_from_cache(const char *file, LibraryNames *names) {
  SCOPED_BUFFER(cache);
  if (!buffer_read_file(&cache, "/etc/ld.so.cache", &(Error){0})) return !cache.failed;
  for (size_t at = 0; at < cache.length; at += strlen(cache.bytes + at) + 1) {
    if (!add_if_version(basename(cache.bytes + at), file, names)) return false;
  }
  return true;
}

static int highest_first(const void *left, const void *right) {
  return strverscmp(*(char *const *)right, *(char *const *)left);
}

bool shared_library_versions(const char *file, LibraryNames *names) {
  bool succeeded = add_from_search_path(file, names) && add_from_cache(file, names);
  if (names->count > 0) qsort(names->items, names->count, sizeof(char *), highest_first);
  return succeeded;
}

void library_names_free(LibraryNames *names) {
  for (size_t i = 0; i < names->count; i++) free(names->items[i]);
  free(names->items);
}

#pragma weak _DYNAMIC  // A program that is linked with -static has none.

bool shared_library_may_unload_self(void) {
  if (!_DYNAMIC) return false;
  for (const ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++) {
    if (entry->d_tag == DT_DEBUG) return false;  // Only a program has it.
    if (entry->d_tag == DT_FLAGS_1 && (entry->d_un.d_val & DF_1_NODELETE)) return false;
  }
  return true;
}

void shared_library_pin_self(void) {
  Dl_info self;
  if (!shared_library_may_unload_self() || !dladdr(shared_library_pin_self, &self)) return;
  if (!dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_NODELETE)) dlerror();
}
