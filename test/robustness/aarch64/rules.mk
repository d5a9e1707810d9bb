# `make test-aarch64` cross-builds everything, and runs the library's tests under qemu. It needs
# Debian, with gcc-aarch64-linux-gnu, libc6-dev-arm64-cross and qemu-user.
.PHONY: test-aarch64

AARCH64 := aarch64-linux-gnu
SYSROOT := $(abspath $(BUILD)/aarch64/sysroot)
SYSROOT_LIBDIR := $(SYSROOT)/usr/lib/$(AARCH64)

$(SYSROOT)/unpacked: test/robustness/aarch64/make_sysroot.sh
	$< $(@D)
	touch $@

test-aarch64: $(SYSROOT)/unpacked
	PKG_CONFIG_LIBDIR='$(SYSROOT_LIBDIR)/pkgconfig' EMULATOR='qemu-aarch64 -L /usr/$(AARCH64)' \
	TEST_TIMEOUT=1200 \
	$(MAKE) BUILD='$(BUILD)/aarch64' CC=$(AARCH64)-gcc AR=$(AARCH64)-ar OBJCOPY=$(AARCH64)-objcopy \
		CPPFLAGS='-isystem $(SYSROOT)/usr/include -isystem $(SYSROOT)/usr/include/$(AARCH64)' \
		LDFLAGS='-L$(SYSROOT_LIBDIR) -Wl,-rpath,$(SYSROOT_LIBDIR)' test-lib test-faults all
