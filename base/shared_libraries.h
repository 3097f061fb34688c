// Dealings with the dynamic loader.

#ifndef NESTBOX_BASE_SHARED_LIBRARIES_H
#define NESTBOX_BASE_SHARED_LIBRARIES_H

#include "base/buffer.h"

typedef ARRAY(char *) LibraryNames;

// For "libz.so", gives names such as "libz.so.1.2.13" and "libz.so.1", the highest first. They are
// only candidates, for dlopen to judge. Returns false if memory ran out.
MUST_CHECK bool shared_library_versions(const char *file, LibraryNames *names);
void library_names_free(LibraryNames *names);

// Tells whether dlclose could remove our code. It cannot from a program, or from libnestbox.so.
bool shared_library_may_unload_self(void);

// If our code is part of a shared library, dlclose will leave that in memory from now on.
void shared_library_pin_self(void);

#endif
