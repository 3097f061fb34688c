# Benchmarks against other VMs. `make bench BENCH_FLAGS=--help` lists the runner's options.

PYTHON ?= python3
# A folder that holds libwren 0.4.0, as include/wren.h and lib/libwren.so.
WREN_PREFIX ?= build/libwren
LIBWREN_HEADER := $(WREN_PREFIX)/include/wren.h
LIBWREN_FLAGS := -isystem $(WREN_PREFIX)/include -L$(WREN_PREFIX)/lib \
  -Wl,-rpath,$(abspath $(WREN_PREFIX))/lib -lwren -lm
LIBWREN_HOST := $(BUILD)/bench/libwren_host
STOPWATCH := $(BUILD)/bench/stopwatch

.PHONY: bench

ifeq ($(origin WREN_PREFIX),file)
$(LIBWREN_HEADER):
	micromamba create --yes --quiet --prefix $(abspath $(WREN_PREFIX)) \
	  --override-channels --channel conda-forge wren=0.4.0 || { \
	  echo "Could not install libwren from conda-forge with micromamba. Install micromamba, or" \
	    "set WREN_PREFIX to a folder with include/wren.h and lib/libwren.so." >&2; exit 1; }
else
$(LIBWREN_HEADER):
	@echo "WREN_PREFIX is $(WREN_PREFIX), but there is no $@." >&2; exit 1
endif

# Neither tool takes the variant's flags: they are instruments, not the thing under test.
$(LIBWREN_HOST): tests/bench/libwren_host.c $(LIBWREN_HEADER)
	@mkdir -p $(@D)
	$(CC) -O2 $(WARNINGS) $< $(LIBWREN_FLAGS) -o $@

$(STOPWATCH): tests/bench/stopwatch.c
	@mkdir -p $(@D)
	$(CC) -O2 $(WARNINGS) $< -o $@

bench: all $(LIBWREN_HOST) $(STOPWATCH) ## Time nestbox against libwren, Lua and LuaJIT
	PYTHONPATH=tests:tests/support $(PYTHON) -m bench --build $(BUILD) $(BENCH_FLAGS)

suite: $(STOPWATCH)
interop: $(LIBWREN_HOST)
