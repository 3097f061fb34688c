# Cross-building for ARM64, and testing that build under qemu. See docs/porting.md.

ARM64 := aarch64-linux-gnu
ARM64_BUILD := build/arm64
ARM64_ROOT := $(abspath $(ARM64_BUILD))/root
ARM64_LIBDIR := $(ARM64_ROOT)/usr/lib/$(ARM64)
ARM64_EMULATOR := qemu-aarch64 -L /usr/$(ARM64)

# -B is where the compiler looks for archives when asked, and the run path saves qemu a setting.
ARM64_MAKE_ARGUMENTS = BUILD=$(ARM64_BUILD) EMULATOR='$(ARM64_EMULATOR)' \
  CC='$(ARM64)-gcc-$(GCC_VERSION) -B$(ARM64_LIBDIR)' \
  CPPFLAGS='-isystem $(ARM64_ROOT)/usr/include -isystem $(ARM64_ROOT)/usr/include/$(ARM64)' \
  LDFLAGS='-Wl,-rpath,$(ARM64_LIBDIR):$(ARM64_ROOT)/lib/$(ARM64)' \
  PKG_CONFIG='PKG_CONFIG_SYSROOT_DIR=$(ARM64_ROOT) PKG_CONFIG_LIBDIR=$(ARM64_LIBDIR)/pkgconfig pkg-config'

# Every script, calls to and from C, and each diagnostic under two ways out.
EMULATED_TESTS := $(addprefix tests/product/,test_scripts.py test_ffi.py test_seams.py)
EMULATED_CHOICE := test_script or (test_seam and threads and not one and (normal or SIGTERM))

.PHONY: arm64 test-arm64 emulated-suite

$(ARM64_ROOT)/unpacked: mk/unpack_packages.sh mk/deps.mk
	sh $< arm64 $(@D) $(ARM64_LIBRARY_PACKAGES)
	@touch $@

arm64: arm64-deps $(ARM64_ROOT)/unpacked ## Cross-build into build/arm64; nestbox-emulated runs it
	$(MAKE) $(ARM64_MAKE_ARGUMENTS) $(or $(ARM64_GOALS),all) $(ARM64_BUILD)/nestbox-emulated

test-arm64: ## Run the unit suites, the scripts and each diagnostic on ARM64, under qemu
	$(MAKE) arm64 ARM64_GOALS=emulated-suite

$(BUILD)/nestbox-emulated: $(BUILD)/nestbox
	printf '#!/bin/sh\nexec %s "%s" "$$@"\n' '$(EMULATOR)' '$(abspath $<)' > $@
	chmod +x $@

emulated-suite: all unit-tests $(BUILD)/nestbox-emulated $(BUILD)/tests/libfixture.so
	NESTBOX_BUILD=$(BUILD) NESTBOX_PROGRAM=nestbox-emulated $(PYTEST) -n $(TEST_JOBS) \
	  $(EMULATED_TESTS) -k '$(EMULATED_CHOICE)'
	NESTBOX_BUILD=$(BUILD) NESTBOX_PROGRAM=nestbox-emulated NESTBOX_TEST_GC=concurrent $(PYTEST) \
	  -n $(TEST_JOBS) tests/product/test_scripts.py -k thread
	NESTBOX_BUILD=$(BUILD) NESTBOX_PROGRAM=nestbox-emulated NESTBOX_TEST_JIT=always $(PYTEST) \
	  -n $(TEST_JOBS) $(addprefix tests/product/,test_scripts.py test_jit.py) \
	  -k 'plain or generated or overflows or spin or constant or timeout'
