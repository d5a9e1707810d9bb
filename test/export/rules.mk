# make test-export      tilecache.export with no GPU; part of test-producers
# make test-export-gpu  published operators on a Hopper GPU; OPERATORS chooses some
# make bench-export     times the gated delta rule there
# make test-gpu-python  launches there, beside TileLang's own launcher and PyTorch's streams
# make test-decode      the decode example, against the compiled model in Python
# make bench-decode     that, and then times it beside a fixed graph and AOTInductor
#
# All but the first need PyTorch for CUDA, einops and transformers in $(FRAMEWORK_PYTHON).

EXPORT_RUNNER := $(BUILD)/test/export/runner
EXPORT_TIME := $(BUILD)/test/bench/export_time
REPLAY_TIME := $(BUILD)/test/bench/replay_time
GENERATE := $(BUILD)/docs/examples/decode/generate
ONLY_WEIGHTS := $(BUILD)/test/bench/only_weights
PACKAGES_ROOT := $(abspath $(PRODUCER_DIR))/packages
OPERATOR_PACKAGES := $(addprefix $(PRODUCER_DIR)/packages/,zoo operators)

$(EXPORT_RUNNER): $(call objects_of,test/export/runner.c) $(SHARED)
	@mkdir -p $(@D)
	$(LINK) $< -L$(BUILD) -ltilecache -Wl,-rpath,'$$ORIGIN/../..' -ldl -o $@

$(EXPORT_TIME) $(REPLAY_TIME): $(call bench_support,samples)

$(GENERATE) $(ONLY_WEIGHTS): $(BUILD)/%: %.c $(SHARED)
	@mkdir -p $(@D)
	$(LINK) -Iinclude -isystem $(CUDA_HOME)/include $< -L$(BUILD) -Wl,--as-needed -ltilecache \
		-Wl,-rpath,'$(abspath $(BUILD))' -L$(CUDA_HOME)/lib64 -lcudart_static -ldl -lrt -pthread -o $@

test-producers: $(if $(CUDA_HOME),$(GENERATE))

# $(call export_python,PYTHON,PACKAGES) runs a script with the installed module.
export_python = EXPORT_RUNNER='$(abspath $(EXPORT_RUNNER))' RELEASED_TOOL='$(RELEASED_TOOL)' \
	BENCH_PROGRAMS='$(BUILD)/test/bench' \
	PYTHONPATH='$(PYTHON_ROOT):$(CURDIR)/test/support:$(CURDIR)/docs/examples/decode$(subst $() ,,$(2:%=:$(PACKAGES_ROOT)/%))' $(1) -B

EXPORT_PARTS := $(addprefix test-export-,host random tilelang triton inductor)
PYTHON_GPU_GOALS := test-export-gpu bench-export test-gpu-python test-decode bench-decode
.PHONY: test-export $(EXPORT_PARTS) $(PYTHON_GPU_GOALS)

test-producers: test-export
test-export: $(EXPORT_PARTS)
$(EXPORT_PARTS): python-prefix $(EXPORT_RUNNER) \
	$(PRODUCER_DIR)/packages/tilelang-$(TILELANG_NEWEST)/installed

test-export-host: $(RELEASED_TOOL)
	$(call export_python,$(PRODUCER_PYTHON),tilelang-$(TILELANG_NEWEST)) test/export/host.py
	$(call export_python,$(PRODUCER_PYTHON),tilelang-$(TILELANG_NEWEST)) test/export/weights.py

test-export-random:
	$(call export_python,$(PRODUCER_PYTHON),tilelang-$(TILELANG_NEWEST)) \
		test/export/random_programs.py

test-export-tilelang:
	$(call export_python,$(PRODUCER_PYTHON),tilelang-$(TILELANG_NEWEST)) \
		test/export/tilelang_tracing.py

test-export-triton: $(PRODUCER_DIR)/packages/triton-3.6.0/installed \
		$(PRODUCER_DIR)/packages/triton-3.9.0/installed
	for tests in triton_tracing starting_early; do \
		$(call export_python,$(PRODUCER_PYTHON),triton-3.6.0) test/export/$$tests.py && \
		$(call export_python,$(PRODUCER_PYTHON),triton-3.9.0) test/export/$$tests.py || exit; \
	done

test-export-inductor:
	$(call export_python,$(PRODUCER_PYTHON)) test/export/inductor_tracing.py

HAS_GPU = $(shell nvidia-smi --list-gpus >/dev/null 2>&1 && echo yes)
ifneq ($(filter $(PYTHON_GPU_GOALS),$(MAKECMDGOALS)),)
ifeq ($(HAS_GPU),)
$(PYTHON_GPU_GOALS):
	$(SKIP) '$@ needs a GPU'
else
$(PYTHON_GPU_GOALS): python-prefix $(OPERATOR_PACKAGES:%=%/installed)

test-export-gpu: $(EXPORT_RUNNER)
	rm -rf $(BUILD)/exported
	$(call export_python,$(FRAMEWORK_PYTHON),zoo operators) test/export/gpu.py \
		$(BUILD)/exported $(OPERATORS)

bench-export: $(EXPORT_TIME) $(REPLAY_TIME)
	$(call export_python,$(FRAMEWORK_PYTHON),zoo operators) test/export/bench.py

test-decode: $(EXPORT_RUNNER) $(GENERATE)
	$(call export_python,$(FRAMEWORK_PYTHON)) test/export/decode.py $(BUILD)/decode $(GENERATE)

# The first export that is timed compiles the kernels, so the others show how the rest grows.
bench_decode = $(call export_python,$(FRAMEWORK_PYTHON)) test/export/bench_decode.py
bench-decode: test-decode $(REPLAY_TIME) $(ONLY_WEIGHTS)
	$(bench_decode) peer $(BUILD)/decode
	$(bench_decode) time $(BUILD)/decode $(GENERATE)
	rm -rf $(BUILD)/decode/inductor
	for layers in 4 4 32; do \
		TORCHINDUCTOR_CACHE_DIR='$(abspath $(BUILD))/decode/inductor' $(bench_decode) grow $$layers || exit; \
	done

test-gpu-python:
	$(call export_python,$(FRAMEWORK_PYTHON),zoo) test/gpu/beside_tilelang.py
endif
endif
