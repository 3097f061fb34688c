# System packages, by their Debian names.

BUILD_PACKAGES := gcc libc6-dev make binutils pkg-config libgc-dev libffi-dev zlib1g-dev libedit-dev \
  libjansson-dev libcapstone-dev
TEST_PACKAGES := check python3-pytest python3-pytest-xdist python3-pyte
# Only `make ci-deps` installs these.
LINT_PACKAGES := clang clang-format clang-tidy libclang-rt-dev mypy shellcheck
INTEROP_PACKAGES := visualvm openjdk-17-jdk jattach golang-go chromium firefox-esr g++ git \
  dpkg-dev man-db zsh fish procps lcov linux-perf
BENCH_PACKAGES := lua5.4 luajit
# The cross compiler goes by its version, since the package without one evicts gcc-multilib.
GCC_VERSION = $(shell gcc -dumpversion)
ARM64_TOOL_PACKAGES = gcc-$(GCC_VERSION)-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
# These are for ARM64 itself, and are only unpacked, under build/.
ARM64_LIBRARY_PACKAGES := libgc-dev libgc1 libffi-dev libffi8 zlib1g-dev zlib1g libedit-dev check \
  libsubunit-dev libsubunit0 libjansson-dev libjansson4 libcapstone-dev libcapstone4

.PHONY: deps ci-deps arm64-deps

deps: ## Install the packages that building and testing need
	@sh mk/install_packages.sh $(BUILD_PACKAGES) $(TEST_PACKAGES)

ci-deps: deps
	@sh mk/install_packages.sh $(LINT_PACKAGES) $(INTEROP_PACKAGES) $(BENCH_PACKAGES)

arm64-deps:
	@sh mk/install_packages.sh $(ARM64_TOOL_PACKAGES)

# So that `make -j deps test` compiles nothing too early.
ifneq ($(filter deps,$(MAKECMDGOALS)),)
$(CLI_OBJECTS) $(LIBRARY_OBJECTS) test: | deps
endif
