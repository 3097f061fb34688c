# The VM without its runtime. It links every object of the three lowest layers and nothing else, so
# a call from one of them to a layer above fails here.

$(BUILD)/minimal: $(call objects,examples/minimal.c $(filter base/% gc/% vm/%,$(SOURCES)))
	$(LINK) $^ $(LIBS) -o $@

.PHONY: minimal
minimal: $(BUILD)/minimal ## Build build/minimal: only base/, gc/, vm/ and examples/minimal.c

suite: minimal
