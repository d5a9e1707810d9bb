# make test-export      tilecache.export with no GPU; part of test-producers
# make test-export-gpu  published operators on a Hopper GPU; OPERATORS chooses some
# make bench-export     times the gated delta rule there
# make test-gpu-python  launches there, beside TileLang's own launcher and PyTorch's streams
#
# The last three need PyTorch for CUDA and einops in $(FRAMEWORK_PYTHON).

EXPORT_RUNNER := $(BUILD)/test/export/runner
EXPORT_TIME := $(BUILD)/test/bench/export_time
PACKAGES_ROOT := $(abspath $(PRODUCER_DIR))/packages
OPERATOR_PACKAGES := $(addprefix $(PRODUCER_DIR)/packages/,zoo operators)

$(EXPORT_RUNNER): $(call objects_of,test/export/runner.c) $(SHARED)
	@mkdir -p $(@D)
	$(LINK) $< -L$(BUILD) -ltilecache -Wl,-rpath,'$$ORIGIN/../..' -ldl -o $@

$(EXPORT_TIME): $(call bench_support,samples)

# $(call export_python,PYTHON,PACKAGES) runs a script with the installed module.
export_python = EXPORT_RUNNER='$(abspath $(EXPORT_RUNNER))' RELEASED_TOOL='$(RELEASED_TOOL)' \
	PYTHONPATH='$(PYTHON_ROOT):$(CURDIR)/test/support$(subst $() ,,$(2:%=:$(PACKAGES_ROOT)/%))' $(1) -B

EXPORT_PARTS := $(addprefix test-export-,host random triton)
PYTHON_GPU_GOALS := test-export-gpu bench-export test-gpu-python
.PHONY: test-export $(EXPORT_PARTS) $(PYTHON_GPU_GOALS)

test-producers: test-export
test-export: $(EXPORT_PARTS)
$(EXPORT_PARTS): python-prefix $(EXPORT_RUNNER) \
	$(PRODUCER_DIR)/packages/tilelang-$(TILELANG_NEWEST)/installed

test-export-host: $(RELEASED_TOOL)
	$(call export_python,$(PRODUCER_PYTHON),tilelang-$(TILELANG_NEWEST)) test/export/host.py

test-export-random:
	$(call export_python,$(PRODUCER_PYTHON),tilelang-$(TILELANG_NEWEST)) \
		test/export/random_programs.py

test-export-triton: $(PRODUCER_DIR)/packages/triton-3.6.0/installed \
		$(PRODUCER_DIR)/packages/triton-3.9.0/installed
	$(call export_python,$(PRODUCER_PYTHON),triton-3.6.0) test/export/triton_tracing.py
	$(call export_python,$(PRODUCER_PYTHON),triton-3.9.0) test/export/triton_tracing.py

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

bench-export: $(EXPORT_TIME)
	$(call export_python,$(FRAMEWORK_PYTHON),zoo operators) test/export/bench.py $(EXPORT_TIME)

test-gpu-python:
	$(call export_python,$(FRAMEWORK_PYTHON),zoo) test/gpu/beside_tilelang.py
endif
endif
