# make ffi-kit        has real producers compile tvm-ffi exports, and puts them in $(BUILD)/ffi-kit
#                     with their tests; needs nvcc, but no GPU
# make test-ffi       takes those exports as far as they go on the fake driver
# make test-ffi-gpu   builds the kit and runs its tests; GPU_KIT=DIR runs one built elsewhere
# make bench-ffi      the same for its benchmark

FFI_KIT := $(BUILD)/ffi-kit
FFI_CACHE := $(BUILD)/caches/ffi
FFI_PRODUCERS := $(PRODUCER_DIR)/packages/ffi-exports
CUTE_LIBRARIES := $(FFI_PRODUCERS)/nvidia_cutlass_dsl/cu13/lib
FFI_GPU_TESTS := $(BUILD)/test/gpu/cases $(BUILD)/test/gpu/ffi/captures
FFI_BENCHMARK := $(BUILD)/test/gpu/ffi/ffi_time
FFI_HOST_TEST := $(BUILD)/test/gpu/ffi/without_gpu

$(FFI_CACHE)/written: $(addprefix test/gpu/ffi/,write_cache.sh write_cache.py gemm.cu) \
		test/readers/producers/cases.py $(FFI_PRODUCERS)/installed $(RECIPE_CUTLASS)/installed | $(TOOL)
	CUDA_HOME='$(CUDA_HOME)' $< $(PRODUCER_PYTHON) $(FFI_PRODUCERS) $(TOOL) \
		$(RECIPE_CUTLASS)/cutlass_library/source/include $(@D)
	touch $@

$(BUILD)/test/gpu/ffi/captures $(FFI_BENCHMARK): $(BUILD)/%: $(BUILD)/obj/%.c.o $(GPU_SUPPORT) \
		$(call objects_of,test/gpu/ffi/exports.c test/gpu/ffi/export_memory.c) $(TEST_SUPPORT) $(SHARED)
	@mkdir -p $(@D)
	$(LINK_GPU_PROGRAM)
$(FFI_BENCHMARK): $(call bench_support,samples)

$(FFI_HOST_TEST): $(call objects_of,test/gpu/ffi/exports.c test/gpu/support/case.c \
	test/lib/harness/calls.c test/lib/harness/launches.c) $(FAKE_DRIVER)
$(FFI_HOST_TEST): TEST_LDFLAGS += $(LINK_FAKE_DRIVER)

.PHONY: ffi-kit test-ffi test-ffi-gpu bench-ffi

ifeq ($(CUDA_HOME),)
test-ffi:
	$(SKIP) 'compiling the exports needs nvcc'

ffi-kit:
	@echo 'The tvm-ffi kit needs nvcc: put it on the PATH, or set CUDA_HOME.' >&2
	@exit 1
else
test-ffi: $(FFI_HOST_TEST) $(FFI_CACHE)/written
	LD_LIBRARY_PATH='$(abspath $(CUTE_LIBRARIES)):$(CUDA_HOME)/lib64' $(RUN_TESTS) $<

# It holds a copy of NVIDIA's runtime for CuTe DSL, so it is for your own machines only.
ffi-kit: $(FFI_GPU_TESTS) $(FFI_BENCHMARK) $(TOOL) $(FFI_CACHE)/written
	rm -rf $(FFI_KIT)
	install -d $(addprefix $(FFI_KIT)/,lib caches/ffi test/gpu test/bench)
	install test/gpu/run_kit.sh $(FFI_KIT)/run
	install test/support/run.sh $(FFI_KIT)/test
	install -s $(TOOL) $(FFI_KIT)
	install -s $(FFI_GPU_TESTS) $(FFI_KIT)/test/gpu
	install -s $(FFI_BENCHMARK) $(FFI_KIT)/test/bench
	LD_LIBRARY_PATH='$(abspath $(BUILD)):$(CUDA_HOME)/lib64' \
		test/gpu/copy_libraries.sh $(FFI_KIT)/lib $(FFI_GPU_TESTS) $(TOOL)
	cp $(CUTE_LIBRARIES)/libcute_dsl_runtime.so $(FFI_KIT)/lib
	cp -Rp $(addprefix $(FFI_CACHE)/,cache cases runtimes) $(FFI_KIT)/caches/ffi
endif

test-ffi-gpu:
	+$(call run_kit,test,ffi-kit)

bench-ffi:
	+$(call run_kit,bench,ffi-kit)
