# nestbox. `make` builds into build/; `make help` lists the rest, which lives in mk/.

VERSION := 0.1.0

# VARIANT picks a flavour, each built in a folder of its own.
VARIANT ?= release
# JIT=no leaves out the compiler to machine code, as any processor but x86-64 and ARM64 must.
JIT ?= yes
BUILD ?= build$(if $(filter no,$(JIT)),/no-jit)$(if $(filter release,$(VARIANT)),,/$(VARIANT))

release_FLAGS := -O2 -g
debug_FLAGS := -Og -g -DNESTBOX_DEBUG
asan_FLAGS := -O1 -g -DNESTBOX_DEBUG -fno-omit-frame-pointer -fsanitize=address,undefined \
  -fno-sanitize-recover=all
tsan_FLAGS := -O1 -g -DNESTBOX_DEBUG -fsanitize=thread
fuzz_FLAGS := $(asan_FLAGS) -fsanitize=fuzzer-no-link

PKG_CONFIG ?= pkg-config
PACKAGES := bdw-gc libffi zlib
PACKAGE_CFLAGS := $(shell $(PKG_CONFIG) --cflags $(PACKAGES) 2>/dev/null)
PACKAGE_LIBS = $(shell $(PKG_CONFIG) --libs $(PACKAGES))

LANGUAGE := -std=gnu11 -D_GNU_SOURCE -DNESTBOX_VERSION='"$(VERSION)"' -iquote . -Iinclude \
  $(PACKAGE_CFLAGS) $(if $(filter no,$(JIT)),-DNESTBOX_NO_JIT)
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(WERROR)
CODEGEN := -pthread -fPIC -fvisibility=hidden -fno-math-errno -ffp-contract=off -fno-strict-aliasing
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) $(CODEGEN) $($(VARIANT)_FLAGS) $(CPPFLAGS) $(CFLAGS)
# Lazy binding spills stale registers to the stack, where the collector takes them for pointers.
LINK = $(CC) -pthread $($(VARIANT)_FLAGS) $(CFLAGS) -Wl,-z,now $(LDFLAGS)
LIBS = $(PACKAGE_LIBS) -lm -ldl
# The executable takes each package's archive where there is one, which shortens its start-up time
# and lets us place Boehm's heap. STATIC=no links them all dynamically.
STATIC ?= $(if $(filter release asan,$(VARIANT)),yes,no)
archive_or_flag = $(or $(wildcard $(filter /%,$(shell $(CC) -print-file-name=$(1:-l%=lib%.a)))),$(1))
EXECUTABLE_LIBS = $(foreach flag,$(LIBS),$(if $(and $(filter yes,$(STATIC)), \
  $(filter -lgc -lffi -lz,$(flag))),$(call archive_or_flag,$(flag)),$(flag)))
# See gc/boehm/pages.c.
EXECUTABLE_FLAGS := -Wl,--wrap=GC_unix_get_mem

# From the bottom up: a layer includes only those before it.
LAYERS := base gc vm jit hprof profiler runtime

find = $(sort $(shell find $(wildcard $(1)) /dev/null -name '$(2)' -not -path '*/node_modules/*'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

JIT_STAND_IN := runtime/jit/no_jit.c
JIT_SOURCES := $(filter-out $(JIT_STAND_IN),$(call find,jit runtime/jit,*.c))
SOURCES := $(filter-out $(if $(filter no,$(JIT)),$(JIT_SOURCES),$(JIT_STAND_IN)), \
  $(call find,$(LAYERS),*.c))
CLI_OBJECTS := $(call objects,$(filter runtime/cli/%,$(SOURCES)))
LIBRARY_OBJECTS := $(call objects,$(filter-out runtime/cli/%,$(SOURCES)))

.DELETE_ON_ERROR:
.SECONDARY:
.PHONY: all clean help

all: $(BUILD)/nestbox ## Build the VM and its libraries

$(BUILD)/nestbox: $(CLI_OBJECTS) $(LIBRARY_OBJECTS)
	$(LINK) $^ $(EXECUTABLE_LIBS) $(EXECUTABLE_FLAGS) -o $@

# Merged jumps would undo the dispatch that ends each handler, on which prediction depends.
ifeq ($(findstring clang,$(shell $(CC) --version 2>/dev/null)),)
$(BUILD)/obj/vm/interpreter.o: CODEGEN += -fno-gcse -fno-crossjumping -fno-tree-slp-vectorize
endif

# An object depends on the files that its source embeds.
$(foreach use,$(shell grep -o '^EMBED_FILE([^)]*' $(SOURCES) | sed 's/\.c:.*, "/.o:/; s/"//'), \
  $(eval $(BUILD)/obj/$(use)))

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

# Everything, with its internal names, for the unit tests and the fuzzers.
$(BUILD)/internal.a: $(LIBRARY_OBJECTS) $(filter-out %/main.o,$(CLI_OBJECTS))
	@rm -f $@
	$(AR) qcs $@ $^

clean: ## Remove everything built
	rm -rf build

help: ## List these targets
	@sed -n 's/^\([a-z-]*\):.*## /\1\t/p' Makefile mk/*.mk | expand -t 12

include $(sort $(wildcard mk/*.mk))
-include $(call find,$(BUILD)/obj,*.d)
