# make bench-host  counts what a launch costs, under valgrind
# make bench-gpu   times a launch against the bare call(); takes GPU_KIT as test-gpu does
# make bench       both

LAUNCH_LOOP := $(BUILD)/test/bench/launch_loop
BENCH_KERNELS := $(patsubst %.c,$(BUILD)/%.so,$(wildcard test/bench/kernels/*.c))

$(LAUNCH_LOOP): $(call objects_of,test/bench/launch_loop.c) $(SHARED)
	@mkdir -p $(@D)
	$(LINK) $< -L$(BUILD) -ltilecache -o $@

$(BENCH_KERNELS): $(BUILD)/%.so: %.c | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(LINK) -shared -fPIC $< -o $@

.PHONY: bench bench-host bench-gpu

bench-host: $(LAUNCH_LOOP) $(BENCH_KERNELS) $(TOOL)
	@CC='$(CC)' test/bench/launch_cost.sh $(BUILD)

bench-gpu:
	+@$(call run_kit,bench)

# One after the other even under -j, so that nothing disturbs the timing.
bench: bench-host
	+@$(call run_kit,bench)
