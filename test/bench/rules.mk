# make bench          all that can run here; takes GPU_KIT as test-gpu does
# make bench-host     the rows of the main table that need no GPU
# make bench-gpu      the whole of that table, and the sequences, from the GPU kit
# make bench-check    times `tilecache check` on a million shapes and 1,000 variants
# make bench-listing  times listing 100 to 10,000 TileLang entries; needs the producers and nvcc

bench_programs = $(addprefix $(BUILD)/test/bench/,$(1))
bench_support = $(call objects_of,$(patsubst %,test/bench/support/%.c,$(1)))

FILLING_BENCHMARKS := $(call bench_programs,thread_time shape_time size_time load_time)
CHECK_TIME := $(call bench_programs,check_time)
STARTING_PROGRAMS := $(call bench_programs,first_result only_a_context)
LAUNCH_LOOP := $(BUILD)/test/bench/launch_loop
BENCH_KERNELS := $(patsubst %.c,$(BUILD)/%.so,$(wildcard test/bench/kernels/*.c))

$(LAUNCH_LOOP): $(call objects_of,test/bench/launch_loop.c) $(SHARED)
	@mkdir -p $(@D)
	$(LINK) $< -L$(BUILD) -ltilecache -o $@

$(BENCH_KERNELS): $(BUILD)/%.so: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(LINK) -shared -fPIC $< -o $@

$(FILLING_BENCHMARKS) $(call bench_programs,table start_time listing_time launch_time): \
	$(call bench_support,samples)
$(FILLING_BENCHMARKS): $(call bench_support,filling footprint)
$(FILLING_BENCHMARKS): TEST_LDFLAGS += $(call wrap,fsync)
$(CHECK_TIME): $(call bench_support,samples filling)
$(CHECK_TIME): TEST_LDFLAGS += $(call wrap,fsync)
$(call bench_programs,load_time launch_time): $(call bench_support,increment)
$(call bench_programs,load_time): $(call bench_support,bare)
$(call bench_programs,load_time): TEST_LDFLAGS += -rdynamic

$(BUILD)/obj/test/bench/only_a_context.c.o: test/bench/first_result.c
	@mkdir -p $(@D)
	$(COMPILE) -DONLY_A_CONTEXT -MMD -MP -c $< -o $@

# Only one of them needs the library.
$(STARTING_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.c.o $(SHARED)
	@mkdir -p $(@D)
	$(LINK) $< -L$(BUILD) -Wl,--as-needed -ltilecache -ldl -o $@

$(BUILD)/test/bench/kernels/%.cubin: test/bench/kernels/%.cu
	@mkdir -p $(@D)
	$(CUDA_HOME)/bin/nvcc -arch=sm_90a -cubin $< -o $@

HOST_BENCH := $(call bench_programs,table launch_loop thread_time shape_time size_time) $(BENCH_KERNELS)
KIT_BENCH := $(FILLING_BENCHMARKS) $(STARTING_PROGRAMS) \
	$(call bench_programs,table launch_loop start_time)
KIT_BENCH_KERNELS := $(BENCH_KERNELS) $(call bench_programs,kernels/increment.cubin)
KIT_BENCH_SCRIPTS := $(addprefix test/bench/,run.sh launch_cost.sh peers.py)

gpu-kit: $(if $(CUDA_HOME),$(KIT_BENCH) $(KIT_BENCH_KERNELS))

.PHONY: bench bench-host bench-check bench-listing bench-gpu

bench-host: $(HOST_BENCH) $(TOOL)
	test/bench/run.sh $(BUILD) dispatch size

bench-check: $(CHECK_TIME) $(TOOL)
	CC='$(CC)' $(CHECK_TIME)

LISTING_TIME := $(BUILD)/test/bench/listing_time
LISTED_CACHES := $(addprefix tilelang-$(TILELANG_NEWEST)-,cython tvm_ffi)

bench-listing: $(LISTING_TIME) $(if $(CUDA_HOME),$(call written_caches,$(LISTED_CACHES)))
	$(if $(CUDA_HOME),set -e; for cache in $(LISTED_CACHES); do \
		$(LISTING_TIME) $(CACHE_DIR)/$$cache/cache gemm_dynamic; done, \
		$(SKIP) 'the entries to list need nvcc')

bench-gpu:
	+$(call run_kit,bench)

# One after the other even under -j, so that nothing disturbs the timing.
bench: $(if $(GPU_KIT),,$(HOST_BENCH) $(TOOL))
	+if [ -n '$(GPU_KIT)' ] || nvidia-smi --list-gpus >/dev/null 2>&1; then \
		$(call run_kit,bench); \
	else \
		test/bench/run.sh $(BUILD); \
	fi
	+$(if $(GPU_KIT),,$(MAKE) bench-check)
	+$(if $(GPU_KIT),,$(MAKE) bench-listing)
	+$(if $(GPU_KIT),,$(call run_kit,bench,tuning-kit))
	+$(if $(GPU_KIT),,$(MAKE) bench-export)
	+$(if $(GPU_KIT),,$(MAKE) bench-decode)
