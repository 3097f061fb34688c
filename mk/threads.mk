# What the tests of threads and shutdown need, and ThreadSanitizer.

THREADS_PROBE := $(BUILD)/tests/libthreads_probe.so
INTEROP_TOOLS := tests/interop/node_modules/.package-lock.json

.PHONY: tsan

$(THREADS_PROBE): tests/product/threads/probe.c $(wildcard include/*.h)
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -O1 -g -pthread -fPIC -shared $< -o $@

suite: $(THREADS_PROBE)

$(INTEROP_TOOLS): tests/interop/package-lock.json
	cd tests/interop && npm ci --no-audit --no-fund

interop: $(INTEROP_TOOLS)

# TSan delays the signals with which Boehm stops threads, so this takes the other collector. It
# cannot run with the address space randomised as much as newer kernels do.
# Its own fork handlers go at exit, even in the middle of another thread's fork.
# base/mutex.c checks the order of locks, and knows that a forked child holds none.
TSAN_RUN := NESTBOX_TEST_GC=concurrent NESTBOX_BUILD=build/tsan setarch -R \
  env TSAN_OPTIONS="halt_on_error=1 report_thread_leaks=0 detect_deadlocks=0"
TSAN_UNIT_TESTS := $(addprefix build/tsan/tests/,safepoint_test life_cycle_test)

tsan: ## Check the runtime's own state for data races with ThreadSanitizer
	$(MAKE) VARIANT=tsan $(TSAN_UNIT_TESTS) $(addprefix build/tsan/,nestbox bench/game_host \
	  examples/game tests/libthreads_probe.so tests/ending_host tests/freeing_host)
	@set -e; for test in $(TSAN_UNIT_TESTS); do $(TSAN_RUN) $$test; done
	$(TSAN_RUN) $(PYTEST) -n $(TEST_JOBS) $(addprefix tests/product/test_,threads.py shutdown.py concurrent.py)
	$(TSAN_RUN) $(PYTEST) -n $(TEST_JOBS) tests/product/test_debugger_attach.py -k 'not boehm'
	$(TSAN_RUN) $(PYTEST) -n $(TEST_JOBS) tests/product/test_host_endings.py -k 'not boehm and not fork'
