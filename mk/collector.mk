# What the collectors' tests and benchmarks need.

NO_BARRIERS := $(BUILD)/no-barriers/nestbox

.PHONY: $(NO_BARRIERS)

$(BUILD)/bench/game_host: tests/bench/game_host.c $(BUILD)/libnestbox.so
	@mkdir -p $(@D)
	$(HOST_CC) $< $(LINK_NESTBOX) -o $@

$(NO_BARRIERS):
	$(MAKE) BUILD=$(@D) CPPFLAGS=-DNESTBOX_NO_BARRIERS $@

bench suite: $(BUILD)/bench/game_host
bench: $(NO_BARRIERS)
