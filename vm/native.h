// Methods written in C, and the built-in modules that hold them.

#ifndef NESTBOX_VM_NATIVE_H
#define NESTBOX_VM_NATIVE_H

#include "vm/object.h"

// `args[0]` is the receiver. Returns the result, or VALUE_FAILED after raising an error. The thread
// is runnable, and values held in C locals are safe from the collector.
typedef Value NativeFn(Thread *thread, Value *args);

#define NATIVE(name) static Value name(UNUSED Thread *thread, UNUSED Value *args)

typedef struct {
  const char *signature;  // Such as "add(_)" or "static new()".
  NativeFn *run;
  // A primitive runs in its caller's frame, as one step that is never seen half done. A method
  // needs a frame of its own if it waits, changes the thread's state, stops other threads or runs
  // script code.
  bool needs_frame;
} NativeMethod;

#define PRIMITIVE(signature, run) \
  { signature, run, false }
#define FRAMED(signature, run) \
  { signature, run, true }
#define END_OF_METHODS \
  { NULL, NULL, false }

// Lets a `for` loop step through a sequence with no method calls. `position` starts at 0. Returns
// the item there and moves past it, or returns VALUE_ABSENT at the end, or VALUE_FAILED.
typedef Value NativeStep(Thread *thread, Value sequence, size_t *position);

// When a built-in module defines a class of this name, the class gets these methods too.
typedef struct {
  const char *name;
  const NativeMethod *methods;
  // For a foreign class. `allocate` gets the class and the constructor's arguments, and returns the
  // object (see foreign_new). `finalize`, if any, gets the payload and must not touch the VM.
  NativeFn *allocate;
  void (*finalize)(void *payload);
} NativeClass;

typedef struct {
  const char *name;
  const char *source;
  const NativeClass *classes;  // Ended by one with no name.
  bool is_standard;            // libwren has it too, so a host need not ask for it.
  const char *imports;         // The built-in module that it needs, or NULL.
} BuiltinModule;

// A host's foreign method or allocator: `run` finds `data` in its frame's function.
typedef struct {
  NativeFn *run;
  void *data;
} NativeBinding;

#endif
