# Tests: libcheck suites for the C modules, and pytest for everything that runs the product.

PYTEST ?= $(firstword $(shell command -v pytest-3 pytest) pytest)
TEST_JOBS ?= $(shell nproc)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(filter-out \
  $(if $(filter no,$(JIT)),%/jit_test.c),$(wildcard tests/unit/*_test.c)))
UNIT_SUPPORT := $(call objects,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))

# GC=boehm or GC=concurrent runs every test under that collector, hosts and command line alike.
export NESTBOX_TEST_GC = $(GC)
# JIT_MODE=always or JIT_MODE=off does the same for --jit.
export NESTBOX_TEST_JIT = $(JIT_MODE)

.PHONY: test test-without-jit test-programs unit-tests suite interop

$(BUILD)/tests/support.a: $(UNIT_SUPPORT)
	@mkdir -p $(@D) && rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/tests/%_test: $(BUILD)/obj/tests/unit/%_test.o $(BUILD)/tests/support.a $(BUILD)/internal.a
	$(LINK) $^ $(shell $(PKG_CONFIG) --libs check) $(LIBS) -o $@

test-programs: $(UNIT_TESTS)

# ASan's fake stacks would hide pointers from the collector, and its leak checker cannot see into
# the collector's heap.
unit-tests: export ASAN_OPTIONS = detect_stack_use_after_return=0:detect_leaks=0:allocator_may_return_null=1
# What lies in malloc's thread caches would count as leaked.
unit-tests: export GLIBC_TUNABLES = glibc.malloc.tcache_count=0
unit-tests: $(UNIT_TESTS)
	@set -e; for test in $^; do $(EMULATOR) $$test; done

suite: all unit-tests ## Run the tests of one VARIANT
	NESTBOX_BUILD=$(BUILD) $(PYTEST) -n $(TEST_JOBS) tests/product

test: ## Run the tests, also under ASan with UBSan
	$(MAKE) suite
	$(MAKE) suite VARIANT=asan

test-without-jit: ## Build with JIT=no, and run the scripts
	$(MAKE) JIT=no build/no-jit/nestbox
	NESTBOX_BUILD=build/no-jit $(PYTEST) -n $(TEST_JOBS) tests/product/test_scripts.py -k plain

interop: all ## Check what we write against other people's readers
	NESTBOX_BUILD=$(BUILD) $(PYTEST) tests/interop
