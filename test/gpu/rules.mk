# make gpu-kit               puts all that the GPU tests need in $(BUILD)/gpu-kit; needs nvcc, no GPU
# make test-gpu              builds that kit and runs it
# make test-gpu GPU_KIT=DIR  runs a kit that was built elsewhere, as DIR/run test does
# make test-gpu-memcheck     the same under compute-sanitizer

KIT := $(BUILD)/gpu-kit
KIT_CACHES := $(sort $(TESTED_CACHES) $(TILELANG_CACHES) $(ZOO_CACHES))
KIT_CACHES += $(TRITON_CACHES) $(BITBLAS_CACHE) binaries
TUNING_TESTS := $(filter $(BUILD)/test/gpu/tuning_%,$(call test_programs_in,test/gpu))
GPU_TESTS := $(filter-out $(TUNING_TESTS),$(call test_programs_in,test/gpu))
GPU_BENCHMARK := $(BUILD)/test/bench/launch_time $(BUILD)/test/bench/sequence_time
GPU_KERNELS := $(BUILD)/test/kernels/add.cubin $(BUILD)/test/kernels/add.so
GPU_SUPPORT := $(call objects_of,$(wildcard test/gpu/support/*.c) lib/base/half.c)

$(BUILD)/obj/test/gpu/% $(BUILD)/obj/test/bench/%: \
	CUDA_CPPFLAGS := -isystem $(CUDA_HOME)/include
$(BUILD)/obj/test/%: PROJECT_CPPFLAGS += $(CUDA_CPPFLAGS)

# These link the shared library, as a server would.
LINK_GPU_PROGRAM = $(LINK) $(filter %.o %.a,$^) -L$(BUILD) -ltilecache -L$(CUDA_HOME)/lib64 -lcudart \
	$(shell $(PKG_CONFIG) --libs cmocka jansson) -ldl -lm -pthread -o $@
$(GPU_TESTS) $(GPU_BENCHMARK): $(BUILD)/%: $(BUILD)/obj/%.c.o $(GPU_SUPPORT) $(TEST_SUPPORT) $(SHARED)
	@mkdir -p $(@D)
	$(LINK_GPU_PROGRAM)

$(BUILD)/test/kernels/%.cubin: test/gpu/kernels/%.cu
	@mkdir -p $(@D)
	$(CUDA_HOME)/bin/nvcc -arch=sm_90 -cubin $< -o $@

$(BUILD)/test/kernels/%.so: test/gpu/kernels/%.cu
	@mkdir -p $(@D)
	$(CUDA_HOME)/bin/nvcc -arch=sm_90 -shared -Xcompiler -fPIC $< -o $@

.PHONY: gpu-kit test-gpu test-gpu-memcheck

ifeq ($(CUDA_HOME),)
gpu-kit:
	@echo 'The GPU kit needs nvcc: put it on the PATH, or set CUDA_HOME.' >&2
	@exit 1
else
gpu-kit: $(GPU_TESTS) $(GPU_BENCHMARK) $(GPU_KERNELS) $(TOOL) $(call written_caches,$(KIT_CACHES))
	rm -rf $(KIT)
	install -d $(KIT)/lib $(KIT)/caches $(KIT)/test/gpu $(KIT)/test/bench
	install test/gpu/run_kit.sh $(KIT)/run
	install test/support/run.sh $(KIT)/test
	install $(TOOL) $(KIT)
	install $(GPU_TESTS) $(KIT)/test/gpu
	install $(GPU_BENCHMARK) $(KIT_BENCH) $(KIT_BENCH_SCRIPTS) $(KIT)/test/bench
	install -D -t $(KIT)/test/bench/kernels $(KIT_BENCH_KERNELS)
	install -D -t $(KIT)/test/kernels $(GPU_KERNELS)
	install -D -m 644 -t $(KIT)/test/fixtures/bundle test/fixtures/bundle/release.*
	LD_LIBRARY_PATH='$(abspath $(BUILD)):$(CUDA_HOME)/lib64' \
		test/gpu/copy_libraries.sh $(KIT)/lib $(GPU_TESTS) $(TOOL)
	cp -Rp $(addprefix $(CACHE_DIR)/,$(KIT_CACHES)) $(KIT)/caches
	rm -f $(KIT)/caches/*/log
	ln -s caches/tilelang-$(TILELANG_NEWEST)-cython $(KIT)/newest-cython
	ln -s caches/tilelang-$(TILELANG_NEWEST)-tvm_ffi $(KIT)/newest-tvm_ffi
endif

# $(call run_kit,VERB[,KIT]), in a recipe marked "+". A kit takes minutes, so look for a GPU first.
run_kit = $(if $(GPU_KIT),'$(GPU_KIT)/run' $(1),$(call build_and_run,$(1),$(or $(2),gpu-kit)))
define build_and_run
if nvidia-smi --list-gpus >/dev/null 2>&1; then \
	$(MAKE) $(2) && $(BUILD)/$(2)/run $(1); \
else \
	$(SKIP) '$@ needs a GPU'; \
fi
endef

test-gpu:
	+$(call run_kit,test)

test-gpu-memcheck:
	+$(call run_kit,memcheck)
