# libnestbox, shared and static. Everything is compiled with hidden visibility, so each of them
# exports what include/wren.h and include/nestbox.h declare, and nothing else.

SONAME := libnestbox.so.0
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)

all: $(BUILD)/libnestbox.so $(BUILD)/libnestbox.a

# A library that --native loads finds the API in the executable.
EXECUTABLE_FLAGS += '-Wl,--export-dynamic-symbol=wren*' '-Wl,--export-dynamic-symbol=nestbox*'

# nodelete: the collector cannot be started twice, and threads run our code as they exit, so a
# dlclose must leave us in memory.
$(BUILD)/libnestbox.so: $(LIBRARY_OBJECTS) mk/exports.map
	$(LINK) -shared -Wl,-soname,$(SONAME) -Wl,-z,nodelete -Wl,--version-script=mk/exports.map \
	  $(LIBRARY_OBJECTS) $(LIBS) -o $@
	ln -sf libnestbox.so $(BUILD)/$(SONAME)

# An archive ignores visibility, and our internal names would clash with a host's. So we link the
# objects into one, in which the hidden names can be made local.
$(BUILD)/obj/libnestbox.o: $(LIBRARY_OBJECTS)
	$(CC) -r -nostdlib $^ -o $@
	$(OBJCOPY) --localize-hidden $@

$(BUILD)/libnestbox.a: $(BUILD)/obj/libnestbox.o
	@rm -f $@
	$(AR) qcs $@ $^
