// libedit, loaded when a prompt first needs it.
//
// Linking it would load four more shared libraries at the start of every script. This way nestbox
// also runs where libedit is not installed.

#ifndef NESTBOX_RUNTIME_IO_LIBEDIT_H
#define NESTBOX_RUNTIME_IO_LIBEDIT_H

#include <histedit.h>

// clang-format off
#define LIBEDIT_FUNCTIONS(X)                                                             \
  X(el_init) X(el_end) X(el_set) X(el_source) X(el_gets) X(el_line)            \
  X(el_insertstr) X(el_resize) X(history_init) X(history_end) X(history)
// clang-format on

typedef struct {
#define DECLARE_FUNCTION(name) __typeof__(name) *(name);
  LIBEDIT_FUNCTIONS(DECLARE_FUNCTION)
#undef DECLARE_FUNCTION
} Libedit;

// Returns NULL if it cannot be loaded.
const Libedit *libedit_load(void);

#endif
