# make tuning-kit    builds every recipe into $(BUILD)/tuning-kit; needs nvcc and cuBLAS, but no GPU
# make test-tuning   builds that kit and runs its tests; GPU_KIT=DIR runs one built elsewhere
# make bench-tuning  the same for its benchmark
# make test-recipes  compiles one candidate of a few recipes; part of test-producers

TUNING_KIT := $(BUILD)/tuning-kit
TUNING_WORK := $(BUILD)/tuning-work
TUNING_BENCHMARK := $(BUILD)/test/bench/tuning
RECIPES := $(wildcard docs/examples/*/*.json)
QUICK_RECIPES := $(addprefix docs/examples/,norm/rms_norm.json int4_matmul/int4_matmul.json \
	gemm/split_k.json attention/causal.json)

RECIPE_CUTLASS := $(PRODUCER_DIR)/packages/cutlass
RECIPE_TILELANG := $(PRODUCER_DIR)/packages/tilelang-$(TILELANG_NEWEST)
RECIPE_TOOLS := $(TOOL) $(RECIPE_CUTLASS)/installed $(RECIPE_TILELANG)/installed

# $(call build_recipes,SPECS,OPTIONS). The tuner itself knows what is up to date.
define build_recipes
export PATH='$(abspath $(dir $(PRODUCER_PYTHON))):$(CUDA_HOME)/bin':"$$PATH" \
	PYTHONPATH='$(abspath $(RECIPE_TILELANG))' TILECACHE_DIR='$(BUILD)/tuning-cache'; \
umask 022; \
for spec in $(1); do \
	test/gpu/tuning/build.sh $(TOOL) $$spec --work $(TUNING_WORK) \
		--include $(RECIPE_CUTLASS)/cutlass_library/source/include $(2) || exit; \
done
endef

# These only run the tool.
$(TUNING_TESTS) $(TUNING_BENCHMARK): $(call objects_of,test/tool/support/tool.c test/gpu/tuning/kit.c)

.PHONY: tuning-kit test-tuning bench-tuning test-recipes

test-producers: test-recipes

ifeq ($(CUDA_HOME),)
test-recipes:
	$(SKIP) 'compiling the recipes needs nvcc'

tuning-kit:
	@echo 'The tuning kit needs nvcc: put it on the PATH, or set CUDA_HOME.' >&2
	@exit 1
else
test-recipes: $(RECIPE_TOOLS)
	$(call build_recipes,$(QUICK_RECIPES),--shard 1/1000)

tuning-kit: $(RECIPE_TOOLS) $(TUNING_TESTS) $(TUNING_BENCHMARK)
	$(call build_recipes,$(RECIPES) $(wildcard test/gpu/tuning/*.json))
	rm -rf $(TUNING_KIT)
	install -d $(addprefix $(TUNING_KIT)/,lib specs test/gpu test/bench)
	install test/gpu/run_kit.sh $(TUNING_KIT)/run
	install test/support/run.sh $(TUNING_KIT)/test
	install $(TOOL) $(TUNING_KIT)
	install $(TUNING_TESTS) $(TUNING_KIT)/test/gpu
	install $(TUNING_BENCHMARK) $(TUNING_KIT)/test/bench
	test/gpu/copy_libraries.sh $(TUNING_KIT)/lib $(TUNING_TESTS) $(TOOL)
	cp $(CUDA_HOME)/lib64/libcudart.so.?? $(TUNING_KIT)/lib
	cp test/gpu/tuning/*.json $(TUNING_KIT)/specs
	cp -R docs/examples $(TUNING_KIT)
	cp -Rp $(TUNING_WORK) $(TUNING_KIT)/work
endif

test-tuning:
	+$(call run_kit,test,tuning-kit)

bench-tuning:
	+$(call run_kit,bench,tuning-kit)
