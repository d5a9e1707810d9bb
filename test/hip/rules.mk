# make test-hip           real HIP binaries on a fake runtime; part of `make test`
# make test-hip-header    our declarations against the header in Triton's wheel
# make test-hip-release   release 0.1 on a cache with HIP entries
# make test-hip-runtime   HIP's real runtime, which must find no device, and its release's header
# make hip-fixtures       compiles the binaries again
#
# The second and third are part of test-producers. The last two need Debian 12 and micromamba.

.PHONY: test-hip test-hip-header test-hip-release test-hip-runtime hip-fixtures

FAKE_HIP := $(BUILD)/test/hip/fake_runtime/libamdhip64.so.6
SECOND_FAKE_HIP := $(BUILD)/test/hip/second_runtime/libamdhip64.so.7
LINK_FAKE_HIP = $(FAKE_HIP) -Wl,-rpath,$(abspath $(dir $(FAKE_HIP)))

$(FAKE_HIP) $(SECOND_FAKE_HIP): $(call objects_of,$(wildcard test/hip/fake_runtime/*.c)) \
		test/hip/fake_runtime/versions.map
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-soname,$(@F),-Bsymbolic,--version-script=$(filter %.map,$^) \
		$(filter %.o,$^) -o $@

HIP_TESTS := $(call test_programs_in,test/hip)
HIP_OUTSIDE := $(BUILD)/test/hip/outside
HIP_SUPPORT := $(call objects_of,test/hip/support/fixtures.c)

$(HIP_TESTS) $(HIP_OUTSIDE)/release $(HIP_OUTSIDE)/runtime: $(HIP_SUPPORT) $(FAKE_DRIVER) \
	$(call objects_of,$(HARNESS) test/tool/support/tool.c) | $(PROBE_KERNEL) $(TOOL)
$(HIP_TESTS) $(HIP_OUTSIDE)/release $(HIP_OUTSIDE)/runtime: private TEST_LDFLAGS += -rdynamic \
	$(LINK_FAKE_DRIVER)
$(HIP_TESTS) $(FAULT_TESTS): $(HIP_SUPPORT) $(FAKE_HIP)
$(HIP_TESTS) $(FAULT_TESTS): private TEST_LDFLAGS += $(LINK_FAKE_HIP)
$(BUILD)/test/hip/vendors: private TEST_LDFLAGS += $(call wrap,dlopen)
$(BUILD)/test/hip/vendors: | $(SECOND_FAKE_HIP)

test: test-hip
test-hip: $(HIP_TESTS)
	$(RUN_TESTS) $^

test-producers: test-hip-header test-hip-release
test-hip-header: $(PRODUCER_DIR)/packages/triton-3.9.0/installed $(HIP_OUTSIDE)/header
	HIP_HEADERS='$(<D)/triton/backends/amd/include' $(RUN_TESTS) $(HIP_OUTSIDE)/header

test-hip-release: $(HIP_OUTSIDE)/release $(RELEASED_TOOL)
	RELEASED_TOOL='$(RELEASED_TOOL)' $(RUN_TESTS) $<

ROCM := $(abspath $(PRODUCER_DIR))/rocm
HIP_CACHE_DIR := $(PRODUCER_DIR)/hip-caches
HIP_CACHES := tilelang-cython tilelang-tvm_ffi tilelang-rocm triton-3.6.0 triton-3.9.0

$(ROCM)/installed: test/hip/producers/install_toolchain.sh test/hip/producers/hipcc
	$< $(@D)
	touch $@

test-hip-runtime: $(ROCM)/installed $(HIP_OUTSIDE)/runtime $(HIP_OUTSIDE)/header
	HIP_HEADERS='$(ROCM)/include' $(RUN_TESTS) $(HIP_OUTSIDE)/header
	LD_LIBRARY_PATH='$(ROCM)/lib' $(RUN_TESTS) $(HIP_OUTSIDE)/runtime

# Its only wheel is tagged for Python 3.10, but holds nothing that depends on that.
$(PRODUCER_DIR)/packages/tilelang-rocm/installed: PIP_INSTALL += --python-version 3.10

HIP_WRITER := test/hip/producers/write_tilelang.py $(ROCM)/installed
write_hip_cache = ROCM_PATH='$(ROCM)' PATH='$(ROCM)/bin':"$$PATH" LD_LIBRARY_PATH='$(ROCM)/lib' \
	test/hip/producers/write_tilelang.sh $(PRODUCER_PYTHON) $(<D) $(@D) --backend $(1)

$(HIP_CACHE_DIR)/tilelang-rocm/kernels.txt: $(PRODUCER_DIR)/packages/tilelang-rocm/installed \
		$(HIP_WRITER)
	$(call write_hip_cache,cython)

$(HIP_CACHE_DIR)/tilelang-%/kernels.txt: \
		$(PRODUCER_DIR)/packages/tilelang-$(TILELANG_NEWEST)/installed $(HIP_WRITER)
	$(call write_hip_cache,$*)

$(HIP_CACHE_DIR)/triton-%/kernels.txt: $(PRODUCER_DIR)/packages/triton-%/installed \
		test/hip/producers/write_triton.py
	test/hip/producers/write_triton.sh $(PRODUCER_PYTHON) $(<D) $(@D)

hip-fixtures: $(HIP_CACHES:%=$(HIP_CACHE_DIR)/%/kernels.txt)
	test/hip/producers/save_fixtures.sh $(HIP_CACHE_DIR) test/fixtures/hip
