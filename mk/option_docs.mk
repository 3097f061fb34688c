# What is written from the option table: the man page, the shells' completions, and the table in
# docs/command-line.md.

CC_FOR_BUILD ?= cc
IS_CROSS_BUILD := $(filter-out $(shell uname -m)-%,$(shell $(CC) -dumpmachine 2>/dev/null))
DESCRIBE_OPTIONS := $(BUILD)$(if $(IS_CROSS_BUILD),/native)/describe_options
OPTION_DOCS := $(addprefix $(BUILD)/share/nestbox.,1 bash zsh fish)

.PHONY: option-table

$(BUILD)/describe_options: $(call objects,packaging/describe_options.c $(filter base/%,$(SOURCES)) \
  runtime/kernel/options.c runtime/kernel/option_table.c runtime/cli/arguments.c runtime/cli/help.c)
	$(LINK) $^ $(LIBS) -o $@

# The program has to run on this machine, whichever machine the rest is for.
$(BUILD)/native/describe_options: $(BUILD)/describe_options
	$(MAKE) BUILD=$(@D) CC=$(CC_FOR_BUILD) IS_CROSS_BUILD= PKG_CONFIG=pkg-config CPPFLAGS= CFLAGS= \
	  LDFLAGS= $@
	@touch $@

$(OPTION_DOCS): $(BUILD)/share/nestbox.%: packaging/nestbox.%.in $(DESCRIBE_OPTIONS)
	@mkdir -p $(@D)
	$(DESCRIBE_OPTIONS) $(patsubst 1,man,$*) < $< > $@

# The rows are those from the first area's to the next blank line.
$(BUILD)/share/command-line.md: docs/command-line.md $(DESCRIBE_OPTIONS)
	@mkdir -p $(@D)
	sed '/^| General |/,/^$$/c @OPTIONS@\n' $< | $(DESCRIBE_OPTIONS) markdown > $@

option-table: $(BUILD)/share/command-line.md ## Update the options in docs/command-line.md
	cp $< docs/command-line.md

all: $(OPTION_DOCS)
suite: $(BUILD)/share/command-line.md

C_FILES += packaging/describe_options.c
lint: tidy/packaging/describe_options.c
