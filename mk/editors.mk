# The debug adapter's JSON parser, and the extension for VS Code. See docs/editors.md.

# Only the executable and what tests its parts link Jansson. libnestbox does not.
JANSSON_LIBS = $(shell $(PKG_CONFIG) --libs jansson)
EXECUTABLE_LIBS += $(if $(filter yes,$(STATIC)),$(foreach flag,$(JANSSON_LIBS),$(if \
  $(filter -l%,$(flag)),$(call archive_or_flag,$(flag)),$(flag))),$(JANSSON_LIBS))
$(BUILD)/obj/runtime/cli/dap_request.o: CODEGEN += $(shell $(PKG_CONFIG) --cflags jansson)
$(BUILD)/dap_fuzz: LIBS += $(JANSSON_LIBS)

EXTENSION_TOOLS := editors/vscode/node_modules/.package-lock.json
VSIX := $(BUILD)/nestbox-$(VERSION).vsix
EDITORS_PRETTIER := npx prettier --print-width 100 $(addprefix ../../,editors/vscode/*.js \
  editors/vscode/language.json tests/interop/debug_adapter.mjs)

.PHONY: vsix lint-editors

$(EXTENSION_TOOLS): editors/vscode/package-lock.json
	cd editors/vscode && npm ci --no-audit --no-fund --ignore-scripts

vsix: $(EXTENSION_TOOLS) ## Package the extension for VS Code in build/
	@mkdir -p $(BUILD)
	cd editors/vscode && npx vsce package --no-dependencies --allow-missing-repository \
	  --skip-license --out $(abspath $(VSIX))

# With the report page's tools.
lint-editors: $(EXTENSION_TOOLS) runtime/report/node_modules/.package-lock.json
	cd runtime/report && npx tsc --project ../../editors/vscode && $(EDITORS_PRETTIER) --check
	cd editors/vscode && ../../runtime/report/node_modules/.bin/eslint .

interop: vsix $(BUILD)/tests/host
