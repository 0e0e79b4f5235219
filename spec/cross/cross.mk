# `make test-qemu` runs the specs under qemu-user, on LuaJIT and from an x86-64 Debian.

CPUS := nehalem aarch64
CPU := $(CPUS)
QEMU_DIR := $(BUILD)/qemu

# The last Intel core without AVX runs this machine's own programs.
QEMU_nehalem := qemu-x86_64 -cpu Nehalem
QEMU_ROOT_nehalem :=
QEMU_BUILD_nehalem := $(BUILD)

# Plain ARMv8.0. busted's Lua files are this machine's, and its C modules are among the packages.
QEMU_ROOT_aarch64 := $(abspath $(QEMU_DIR))/arm64-root
QEMU_aarch64 := qemu-aarch64 -cpu cortex-a53 -L $(call quote,$(QEMU_ROOT_aarch64))
QEMU_BUILD_aarch64 := $(QEMU_DIR)/aarch64
ARM64_PACKAGES := libc6 libgcc-s1 luajit lua-filesystem lua-system lua-term

BITS_CHECK := spec/cross/bits_check.lua
NATIVE_DIGESTS := $(QEMU_DIR)/native.digests
QUICK_QEMU_SPECS := $(BITS_CHECK) spec/cross/scenarios_check.lua \
  $(patsubst %,spec/%_spec.lua,array/wrap contract/int64 contract/numpy embedding/peers rank/peers \
    threading/threading)

.PHONY: test-qemu test-qemu-quick qemu-runs qemu-toolchain native-bits \
  $(CPUS:%=build-%) $(CPUS:%=test-%)

test-qemu:
	$(if $(filter-out $(CPUS),$(CPU))$(if $(CPU),,none),$(error CPU takes any of: $(CPUS)))
	@$(MAKE) --keep-going --output-sync=target qemu-runs LUA=luajit \
	  SPECS=$(call quote,$(or $(SPECS),spec $(BITS_CHECK)))

test-qemu-quick:
	@$(MAKE) test-qemu SPECS='$(QUICK_QEMU_SPECS)'

qemu-runs: $(CPU:%=test-%)

qemu-toolchain:
	@for tool in busted qemu-x86_64 $(if $(filter aarch64,$(CPU)),aarch64-linux-gnu-gcc); do \
	  command -v $$tool >/dev/null || { echo "parprim: $$tool is not installed. On Debian:" \
	  "apt-get install lua-busted qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross" >&2; \
	  exit 1; }; done

$(QEMU_DIR)/arm64-root: | qemu-toolchain
	sh spec/cross/fetch_arm64.sh $@ $(ARM64_PACKAGES)

build-nehalem: build qemu-toolchain

build-aarch64: $(QEMU_DIR)/arm64-root qemu-toolchain
	@$(MAKE) build BUILD=$(QEMU_BUILD_aarch64) CC=aarch64-linux-gnu-gcc \
	  CFLAGS=$(call quote,$(filter-out -g,$(CFLAGS)))

# What every other CPU has to match, once this one agrees with itself.
native-bits: build
	@mkdir -p $(QEMU_DIR)
	$(LUA_ENV) $(LUA) spec/cross/digests.lua >$(NATIVE_DIGESTS)
	PARPRIM_SPEC_DIGESTS=$(NATIVE_DIGESTS) $(BUSTED) --cpath='$(LIBRARY_DIR)/?.so' \
	  $(BITS_CHECK)

# An interpreter that gives its own path as its name, so the specs' children are emulated too.
$(QEMU_DIR)/luajit-%: spec/cross/cross.mk
	@mkdir -p $(@D)
	@printf '%s\n' '#!/bin/sh' $(call quote,PARPRIM_SPEC_QEMU=$* exec $(QEMU_$*) -0 "$$0" \
	  $(call quote,$(QEMU_ROOT_$*)/usr/bin/luajit) "$$@") >$@
	@chmod +x $@

$(CPUS:%=test-%): test-%: build-% $(QEMU_DIR)/luajit-% \
  $(if $(filter $(BITS_CHECK),$(SPECS)),native-bits)
	PARPRIM_SPEC_QEMU=$* PARPRIM_SPEC_DIGESTS=$(NATIVE_DIGESTS) busted --lua=$(QEMU_DIR)/luajit-$* \
	  --cpath='$(QEMU_BUILD_$*)/lib/5.1/?.so' $(SPECS)
