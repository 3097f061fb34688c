# The demo, and the checks of the report's page. Only the checks need Node.js.

REPORT_TOOLS := runtime/report/node_modules/.package-lock.json
PRETTIER_FLAGS := --print-width 100 page *.mjs ../../tests/interop/report_page.mjs \
  ../../tests/bench/kernels/*.js
DEMO := $(BUILD)/demo

.PHONY: demo lint-report format-report

demo: $(BUILD)/nestbox ## Run examples/demo.wren with the diagnostics on, and write its report
	@rm -rf $(DEMO) && mkdir -p $(DEMO)
	cd $(DEMO) && ../nestbox --profile=cpu.folded --heap-dump=heap.hprof --gc-log \
	  --trace=trace.json --report=report.html $(CURDIR)/examples/demo.wren 2>gc.log \
	  || { cat gc.log; false; }
	@printf '\nThe hot spot, from $(DEMO)/cpu.folded\n'
	@awk '/\[heap peak\]/ { next } \
	  { count = $$NF; all += count; sub(/ [0-9]+$$/, ""); sub(/.*;/, ""); self[$$0] += count } \
	  END { for (name in self) printf "  %5.1f%%  %s\n", 100 * self[name] / all, name }' \
	  $(DEMO)/cpu.folded | sort -rn | head -n 3
	@printf '\nThe leak, from $(DEMO)/heap.hprof\n'
	@$(BUILD)/nestbox heap $(DEMO)/heap.hprof >$(DEMO)/heap.txt
	@sed '1,/^Leak suspects/d' $(DEMO)/heap.txt
	@printf '\nThe pauses are in $(DEMO)/gc.log, and the timeline in $(DEMO)/trace.json.\n'
	@printf 'See it all on one page: xdg-open $(DEMO)/report.html\n'

$(REPORT_TOOLS): runtime/report/package-lock.json
	cd runtime/report && npm ci --no-audit --no-fund

lint-report: $(REPORT_TOOLS) ## Check the types, lint and format of the report's page
	cd runtime/report && npx tsc && npx eslint . && npx prettier $(PRETTIER_FLAGS) --check

format-report: $(REPORT_TOOLS)
	cd runtime/report && npx prettier $(PRETTIER_FLAGS) --write

interop: $(REPORT_TOOLS)
