// What nestbox adds to Wren's embedding API: options, threads, more kinds of handle, interrupts and
// the diagnostics. A host that uses only wren.h can still have the diagnostics, through the
// environment variable NESTBOX_OPTIONS.
//
// Any thread may call these, also from a foreign method. Unless a function says otherwise, false
// means that it failed, and nestboxGetLastError says why.

#ifndef NESTBOX_H
#define NESTBOX_H

#include <stdint.h>

#include "wren.h"

#define NESTBOX_API WREN_API

#ifdef __cplusplus
extern "C" {
#endif

// ---- VMs ----

// Returns nestbox's own version, such as "1.2.3".
NESTBOX_API const char *nestboxGetVersion(void);

// Like wrenNewVM, with options as on the command line: "--max-heap=64M --gc-log". NESTBOX_OPTIONS
// overrides them. If they are wrong, it prints why on standard error and returns NULL.
NESTBOX_API WrenVM *nestboxNewVM(const WrenConfiguration *configuration, const char *options);

// Returns why the calling thread's last failed call to a function of this header failed.
NESTBOX_API const char *nestboxGetLastError(WrenVM *vm);

// Scripts can import `meta` and `random`. The other built-in modules reach files, the process or
// other threads, so the host must allow each: debug, thread, io, os, timer, scheduler and ffi.
NESTBOX_API bool nestboxAllowModule(WrenVM *vm, const char *name);

// From now on finalizers run on a thread of the VM's own, and not on those that call into it.
NESTBOX_API bool nestboxUseFinalizerDaemon(WrenVM *vm);

// Spends up to `budgetNs` on the concurrent collector, such as what is left of a frame, so that
// scripts need not while they allocate. It may begin a cycle that would soon be due, and it runs no
// finalizer. Returns true if work is left, and false if none is, as always under --gc=boehm.
NESTBOX_API bool nestboxStepCollector(WrenVM *vm, int64_t budgetNs);

// ---- Threads ----

// A thread is attached by its first call, and detached when it exits. Attaching it first gives it a
// name for profiles and dumps; it fails if the thread is attached already.
NESTBOX_API bool nestboxAttachThread(WrenVM *vm, const char *name);
// Drops the thread's slots and local handles. It fails inside a foreign method or a callback.
NESTBOX_API bool nestboxDetachThread(WrenVM *vm);

// Both affect the scripts that the VM is running at this moment, on any thread, and return false if
// there are none. Later calls run as usual. Neither may be called from a signal handler.
//
// Raises the error "Interrupted.", which a script can catch.
NESTBOX_API bool nestboxInterrupt(WrenVM *vm);
// Raises the error "Terminated.", which no script can catch.
NESTBOX_API bool nestboxTerminate(WrenVM *vm);

// ---- Slots ----
//
// These answer with their result, and raise errors as the functions of wren.h do.

// Tells whether the value in `slot` is an instance of the class in `classSlot`, or of a subclass.
// It runs no script, so a class's own `is` operator has no say. Ask it before wrenGetSlotForeign,
// since a script can pass any foreign object.
NESTBOX_API bool nestboxIsSlotInstance(WrenVM *vm, int slot, int classSlot);

// Copies a map's next entry to two slots, in the order in which the keys were added, or returns
// false at the end. The map may be changed meanwhile, with the same effect as in a script's loop.
//
//   for (size_t cursor = 0; nestboxNextMapEntry(vm, 0, &cursor, 1, 2);) ...
NESTBOX_API bool nestboxNextMapEntry(WrenVM *vm, int mapSlot, size_t *cursor, int keySlot,
                                     int valueSlot);

// Says how many bytes outside the heap the foreign object in `slot` stands for, such as a texture's
// pixels. They count as its own in heap dumps, histograms and allocation profiles, and bring the
// next collection nearer, but do not count against --max-heap. Call it again if they change, with 0
// if they are freed early. There is no need to do so in a finalizer.
NESTBOX_API void nestboxSetSlotNativeBytes(WrenVM *vm, int slot, size_t bytes);

// ---- Handles ----
//
// wrenSetSlotHandle and wrenReleaseHandle take these too.

// Does not keep its object alive, and gives null once that has been collected. It must still be
// released.
NESTBOX_API WrenHandle *nestboxGetSlotWeakHandle(WrenVM *vm, int slot);

// Is for this thread only, and needs no releasing: it ends with the innermost local frame. Every
// foreign method and callback is such a frame.
NESTBOX_API WrenHandle *nestboxGetSlotLocalHandle(WrenVM *vm, int slot);
NESTBOX_API bool nestboxPushLocalFrame(WrenVM *vm);
NESTBOX_API bool nestboxPopLocalFrame(WrenVM *vm);

// ---- Diagnostics ----

// Takes the next part of some output, and returns false to give up. It must not call into the VM.
typedef bool (*NestboxOutputFn)(void *context, const void *bytes, size_t length);

// The path's ending picks the format, as for --profile. NULL gives a table on standard error.
NESTBOX_API bool nestboxStartProfile(WrenVM *vm, const char *path);
// Writes the profile.
NESTBOX_API bool nestboxStopProfile(WrenVM *vm);

// Controls flight recordings as jcmd's JFR commands do. `verb` is "start", "check", "dump" or
// "stop". `arguments`, such as "name=level1", end with NULL. `arguments` and `reply` may be NULL.
NESTBOX_API bool nestboxControlRecording(WrenVM *vm, const char *verb, const char *const *arguments,
                                         NestboxOutputFn reply, void *context);

// Each writes an HPROF heap dump. The descriptor stays open. The callback may fork and use other
// VMs; on any other thread, a fork or an explicit collection waits until the dump is over.
NESTBOX_API bool nestboxDumpHeap(WrenVM *vm, const char *path);
NESTBOX_API bool nestboxDumpHeapToDescriptor(WrenVM *vm, int descriptor);
NESTBOX_API bool nestboxDumpHeapToCallback(WrenVM *vm, NestboxOutputFn output, void *context);

// Each writes text for people: live objects by class; every thread's stack; the reference tables.
NESTBOX_API bool nestboxWriteHeapHistogram(WrenVM *vm, NestboxOutputFn output, void *context);
NESTBOX_API bool nestboxWriteThreads(WrenVM *vm, NestboxOutputFn output, void *context);
NESTBOX_API bool nestboxWriteReferences(WrenVM *vm, NestboxOutputFn output, void *context);

// These add to the timeline of --trace, and cost next to nothing without it. A thread's spans must
// nest, and each ends with the name that it began with.
NESTBOX_API void nestboxBeginSpan(WrenVM *vm, const char *name);
NESTBOX_API void nestboxEndSpan(WrenVM *vm, const char *name);
NESTBOX_API void nestboxSetCounter(WrenVM *vm, const char *name, double value);

typedef struct {
  // The process's heap, which all its VMs share.
  uint64_t heapBytes;
  uint64_t usedBytes;
  uint64_t limitBytes;
  uint64_t allocatedBytes;  // Since the process began, as are the next three.
  uint64_t collections;
  int64_t sumOfPausesNs;
  int64_t longestPauseNs;
  // This VM's references.
  uint64_t globalHandles;
  uint64_t weakHandles;
} NestboxStats;

NESTBOX_API NestboxStats nestboxGetStats(WrenVM *vm);

#define NESTBOX_MAX_PHASES 32

typedef struct {
  const char *name;
  int level;  // 0 for a pause or a concurrent cycle, 1 for its parts, and so on.
  int64_t durationNs;
} NestboxPhase;

// Its strings last for ever.
typedef struct {
  uint64_t id;
  const char *cause;
  int64_t sumOfPausesNs;
  int64_t longestPauseNs;
  uint64_t usedBeforeBytes;
  uint64_t usedAfterBytes;
  int phaseCount;
  NestboxPhase phases[NESTBOX_MAX_PHASES];  // In the order in which they began.
} NestboxCollection;

// Fails if the process has had no collection yet.
NESTBOX_API bool nestboxGetLastCollection(WrenVM *vm, NestboxCollection *collection);

// ---- Libraries for --native ----
//
// Such a library defines any of these four. It need not link against libnestbox.

#define NESTBOX_HOOK __attribute__((visibility("default")))

// Runs before the script. Returning false stops the VM from starting.
NESTBOX_HOOK bool nestboxOnLoad(WrenVM *vm);
// Runs after the last finalizer. Of the API, it may only release handles.
NESTBOX_HOOK void nestboxOnUnload(WrenVM *vm);
// As in WrenConfiguration. Libraries are asked in the order in which they were given.
NESTBOX_HOOK WrenForeignMethodFn nestboxBindForeignMethod(WrenVM *vm, const char *module,
                                                          const char *className, bool isStatic,
                                                          const char *signature);
NESTBOX_HOOK WrenForeignClassMethods nestboxBindForeignClass(WrenVM *vm, const char *module,
                                                             const char *className);

#ifdef __cplusplus
}
#endif

#endif
