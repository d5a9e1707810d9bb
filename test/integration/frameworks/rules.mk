# make test-frameworks      tilecache.torch and tilecache.jax, on host kernels; part of test-producers
# make test-frameworks-gpu  the same on a Hopper GPU. $(FRAMEWORK_PYTHON) must have PyTorch and JAX
#                           for CUDA

FRAMEWORKS := $(abspath $(BUILD))/test/integration/frameworks
FRAMEWORK_PYTHON ?= $(PYTHON)
JAX_RELEASE := jax-0.10.2
JAX_PACKAGES := $(abspath $(PRODUCER_DIR))/packages/$(JAX_RELEASE)
FRAMEWORK_TILELANG := $(CACHE_DIR)/tilelang-$(TILELANG_NEWEST)-tvm_ffi

.PHONY: framework-prefix test-frameworks test-frameworks-gpu

framework-prefix: all
	$(MAKE) --silent install DESTDIR= PREFIX='$(FRAMEWORKS)' BINDIR='$(FRAMEWORKS)/bin' \
		LIBDIR='$(FRAMEWORKS)/lib' INCLUDEDIR='$(FRAMEWORKS)/include' \
		PYTHONDIR='$(FRAMEWORKS)/python'

test-producers: test-frameworks

test-frameworks: framework-prefix $(PRODUCER_DIR)/packages/$(JAX_RELEASE)/installed $(RELEASED_TOOL)
	RELEASED='$(BUILD)/released' PYTHONPATH='$(JAX_PACKAGES)' \
		test/integration/frameworks/run.sh '$(FRAMEWORKS)' '$(abspath $(PRODUCER_PYTHON))'

test-frameworks-gpu: framework-prefix
	+if nvidia-smi --list-gpus >/dev/null 2>&1; then \
		$(MAKE) $(FRAMEWORK_TILELANG)/kernels.txt && test/integration/frameworks/run.sh '$(FRAMEWORKS)' \
			'$(FRAMEWORK_PYTHON)' '$(FRAMEWORK_TILELANG)/cache'; \
	else \
		$(SKIP) '$@ needs a GPU'; \
	fi
