# The caches of Triton and BitBLAS, their fixtures, and the Python module's tests. After rules.mk.

# Between them these have every layout. Triton brings its own assembler, and needs no nvcc.
TRITON_CACHES := triton-3.2.0 triton-3.4.0 triton-3.6.0 triton-3.9.0
TESTED_TRITON_CACHES ?= triton-3.2.0 triton-3.9.0

# It takes minutes to write, so only the fixtures and the GPU kit need it.
BITBLAS_CACHE := bitblas-0.1.0.post1

# Their scripts are links to TileLang's, which runs the writer that is named as it is.
WRITER_SUPPORT := test/readers/producers/write_tilelang_cache.sh test/readers/producers/cases.py

$(CACHE_DIR)/triton-%/kernels.txt: $(PRODUCER_DIR)/packages/triton-%/installed $(WRITER_SUPPORT) \
		test/readers/producers/write_triton_cache.py test/readers/producers/triton_kernels.py
	test/readers/producers/write_triton_cache.sh $(PRODUCER_PYTHON) $(<D) $(@D)

$(CACHE_DIR)/bitblas-%/kernels.txt: $(PRODUCER_DIR)/packages/bitblas-%/installed $(WRITER_SUPPORT) \
		test/readers/producers/write_bitblas_cache.py
	CUDA_HOME='$(CUDA_HOME)' test/readers/producers/write_bitblas_cache.sh $(PRODUCER_PYTHON) $(<D) $(@D)

TRITON_TESTS := $(BUILD)/test/readers/producers/triton $(BUILD)/test/readers/saved/triton
DRIVEN_TESTS := $(TRITON_TESTS) $(addprefix $(BUILD)/test/readers/saved/,bitblas nvrtc)
$(TRITON_TESTS): $(call objects_of,test/readers/producers/triton/expectations.c)
$(DRIVEN_TESTS): $(call objects_of,$(HARNESS)) $(FAKE_DRIVER)
$(DRIVEN_TESTS): TEST_LDFLAGS += $(LINK_FAKE_DRIVER)

.PHONY: python-prefix test-python triton-fixtures bitblas-fixtures

producer-caches: $(call written_caches,$(TESTED_TRITON_CACHES))
test-producers: export TRITON_CACHE_LIST = $(addprefix $(CACHE_DIR)/,$(TESTED_TRITON_CACHES))
test-producers: test-python

# The module runs as installed. Each pair of releases has its own way to an entry's directory.
PYTHON_ROOT := $(abspath $(BUILD))/test/python
PYTHON_PAIRS := tilelang-$(TILELANG_NEWEST):triton-3.9.0 tilelang-0.1.9:triton-3.2.0

python-prefix: all
	$(MAKE) --silent install DESTDIR= PREFIX='$(PYTHON_ROOT)' BINDIR='$(PYTHON_ROOT)/bin' \
		LIBDIR='$(PYTHON_ROOT)/lib' INCLUDEDIR='$(PYTHON_ROOT)/include' PYTHONDIR='$(PYTHON_ROOT)'

test-python: python-prefix \
		$(patsubst %,$(PRODUCER_DIR)/packages/%/installed,$(subst :, ,$(PYTHON_PAIRS)))
	for pair in $(PYTHON_PAIRS); do \
		packages='$(abspath $(PRODUCER_DIR))/packages'; \
		PYTHONPATH="$(PYTHON_ROOT):test/support:$$packages/$${pair%:*}:$$packages/$${pair#*:}" \
			TILELANG_CACHE_DIR='$(PYTHON_ROOT)/tilelang' $(PRODUCER_PYTHON) -B \
			test/readers/producers/python_module.py || exit; \
	done
	PYTHONPATH='$(PYTHON_ROOT):test/support:$(PRODUCER_DIR)/packages/triton-3.9.0' \
		$(PRODUCER_PYTHON) -B test/readers/producers/triton_imports.py

fixtures: triton-fixtures bitblas-fixtures

# Of the IR, only the function's header is kept, and without the directories of this machine.
triton-fixtures: $(call written_caches,$(TRITON_CACHES))
	rm -rf test/fixtures/triton-*
	cd $(CACHE_DIR) && cp --parents --target-directory='$(CURDIR)/test/fixtures' \
		$(foreach name,$(TRITON_CACHES),$(name)/kernels.txt $(name)/cache/*/*.json $(name)/cache/*/*.ttir)
	sed -i '/tt.func public/!d' test/fixtures/triton-*/cache/*/*.ttir
	sed -i 's|"/[^"]*/|"/|g' test/fixtures/triton-*/cache/*/*

# Of the source, only the host's part is kept.
bitblas-fixtures: $(call written_caches,$(BITBLAS_CACHE))
	rm -rf test/fixtures/bitblas-*
	cd $(CACHE_DIR) && find $(BITBLAS_CACHE) -name kernels.txt -o -name '*.cu' -o -path '*/cache/*.json' | \
		xargs cp --parents --target-directory='$(CURDIR)/test/fixtures'
	sed -i '/^extern "C" void init/,$$!d' test/fixtures/bitblas-*/cache/*/*/*/*.cu
