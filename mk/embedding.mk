# The hosts and native libraries that the examples, the tests and the benchmarks use. Each is built
# as a user would build it: from the public headers, against the finished library.

HOST_CC = $(CC) -Iinclude $(WARNINGS) -pthread $($(VARIANT)_FLAGS)
LINK_NESTBOX = -L$(BUILD) -lnestbox '-Wl,-rpath,$$ORIGIN/..'
EXAMPLES := $(BUILD)/examples/game $(BUILD)/examples/libchecksum.so
TEST_HOSTS := $(addprefix $(BUILD)/tests/,host static_host forking_host particular_host \
  ending_host freeing_host late_fork_host dlopen_host leaky_host libgc_host libnative.so \
  libplugin.so)

.PHONY: examples

# -rdynamic lets --check-refs name the host's functions.
$(BUILD)/examples/game: examples/embedding/game.c $(BUILD)/libnestbox.so
	@mkdir -p $(@D)
	$(HOST_CC) -Wno-missing-prototypes -rdynamic $< $(LINK_NESTBOX) -o $@

$(BUILD)/examples/libchecksum.so: examples/embedding/checksum.c include/nestbox.h include/wren.h
	@mkdir -p $(@D)
	$(HOST_CC) -shared -fPIC $< -o $@

examples: $(EXAMPLES) ## Build the examples in examples/embedding

$(BUILD)/tests/host: tests/product/hosts/host.c $(BUILD)/libnestbox.so
	@mkdir -p $(@D)
	$(HOST_CC) $< $(LINK_NESTBOX) -o $@

$(addprefix $(BUILD)/tests/,forking_host ending_host freeing_host late_fork_host): \
  $(BUILD)/tests/%: tests/product/hosts/%.c $(BUILD)/libnestbox.so \
  $(if $(filter asan,$(VARIANT)),tests/product/hosts/asan_forks.c)
	@mkdir -p $(@D)
	$(HOST_CC) -D_GNU_SOURCE $(filter %.c,$^) $(LINK_NESTBOX) -o $@

$(BUILD)/tests/leaky_host: tests/product/hosts/leaky_host.c $(BUILD)/libnestbox.so
	@mkdir -p $(@D)
	$(HOST_CC) $< $(LINK_NESTBOX) -o $@

$(BUILD)/tests/particular_host: tests/product/hosts/particular_host.c $(BUILD)/libnestbox.so
	@mkdir -p $(@D)
	$(HOST_CC) -D_GNU_SOURCE $< $(LINK_NESTBOX) -lgc -lm -o $@

$(BUILD)/tests/static_host: tests/product/hosts/host.c $(BUILD)/libnestbox.a
	@mkdir -p $(@D)
	$(HOST_CC) $^ $(LIBS) -o $@

$(BUILD)/tests/libplugin.so: $(BUILD)/libnestbox.a
	@mkdir -p $(@D)
	$(HOST_CC) -shared -Wl,--whole-archive $< -Wl,--no-whole-archive $(LIBS) -o $@

$(BUILD)/tests/libgc_host: tests/product/hosts/libgc_host.c $(BUILD)/libnestbox.so
	@mkdir -p $(@D)
	$(HOST_CC) $< $(LINK_NESTBOX) -lgc -o $@

$(BUILD)/tests/dlopen_host: tests/product/hosts/dlopen_host.c include/nestbox.h include/wren.h
	@mkdir -p $(@D)
	$(HOST_CC) $< -ldl -o $@

$(BUILD)/tests/libnative.so: tests/product/hosts/native.c include/nestbox.h include/wren.h
	@mkdir -p $(@D)
	$(HOST_CC) -shared -fPIC $< -o $@

suite: $(EXAMPLES) $(TEST_HOSTS)

# The drop-in test: compiled against libwren's own header, and linked against each library.
$(BUILD)/tests/host_for_libwren.o: tests/product/hosts/host.c $(LIBWREN_HEADER)
	@mkdir -p $(@D)
	$(CC) -O2 -isystem $(WREN_PREFIX)/include -c $< -o $@

$(BUILD)/tests/host_on_libwren: $(BUILD)/tests/host_for_libwren.o
	$(CC) -pthread $< $(LIBWREN_FLAGS) -o $@

$(BUILD)/tests/host_relinked: $(BUILD)/tests/host_for_libwren.o $(BUILD)/libnestbox.so
	$(HOST_CC) $< $(LINK_NESTBOX) -o $@

interop: $(BUILD)/tests/host_on_libwren $(BUILD)/tests/host_relinked

$(BUILD)/bench/embedding_libwren: tests/bench/embedding_host.c $(LIBWREN_HEADER)
	@mkdir -p $(@D)
	$(CC) -O2 $(WARNINGS) $< $(LIBWREN_FLAGS) -o $@

$(BUILD)/bench/embedding_nestbox: tests/bench/embedding_host.c $(BUILD)/libnestbox.so
	@mkdir -p $(@D)
	$(HOST_CC) $< $(LINK_NESTBOX) -o $@

bench: $(BUILD)/bench/embedding_libwren $(BUILD)/bench/embedding_nestbox

$(BUILD)/bench/frame_host: tests/bench/frame_host.c $(BUILD)/libnestbox.so
	@mkdir -p $(@D)
	$(HOST_CC) $< $(LINK_NESTBOX) -o $@

bench suite: $(BUILD)/bench/frame_host
