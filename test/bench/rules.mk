# make bench-host  counts what a launch costs, under valgrind
# make bench-gpu   times a launch against the bare call(); takes GPU_KIT as test-gpu does
# make bench-listing  times listing 100 to 10,000 TileLang entries; needs the producers and nvcc
# make bench       all of them

LAUNCH_LOOP := $(BUILD)/test/bench/launch_loop
BENCH_KERNELS := $(patsubst %.c,$(BUILD)/%.so,$(wildcard test/bench/kernels/*.c))

$(LAUNCH_LOOP): $(call objects_of,test/bench/launch_loop.c) $(SHARED)
	@mkdir -p $(@D)
	$(LINK) $< -L$(BUILD) -ltilecache -o $@

$(BENCH_KERNELS): $(BUILD)/%.so: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(LINK) -shared -fPIC $< -o $@

.PHONY: bench bench-host bench-listing bench-gpu

bench-host: $(LAUNCH_LOOP) $(BENCH_KERNELS) $(TOOL)
	@CC='$(CC)' test/bench/launch_cost.sh $(BUILD)

LISTING_TIME := $(BUILD)/test/bench/listing_time
LISTED_CACHES := $(addprefix tilelang-$(TILELANG_NEWEST)-,cython tvm_ffi)

bench-listing: $(LISTING_TIME) $(if $(CUDA_HOME),$(call written_caches,$(LISTED_CACHES)))
	@$(if $(CUDA_HOME),set -e; for cache in $(LISTED_CACHES); do \
		$(LISTING_TIME) $(CACHE_DIR)/$$cache/cache gemm_dynamic; done, \
		echo 'skipped: the entries to list need nvcc')

bench-gpu:
	+@$(call run_kit,bench)

# One after the other even under -j, so that nothing disturbs the timing.
bench: bench-host
	+@$(MAKE) --no-print-directory bench-listing
	+@$(call run_kit,bench)
	+@$(if $(GPU_KIT),,$(call run_kit,bench,tuning-kit))
