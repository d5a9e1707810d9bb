# Real producers, installed under $(PRODUCER_DIR), and the caches that they write there.
# A cache is called tilelang-RELEASE-BACKEND. Use -j: the caches are independent.

PRODUCER_DIR ?= $(BUILD)/producers
PYTHON ?= python3
NVCC_PATH := $(realpath $(shell command -v nvcc))
CUDA_HOME ?= $(NVCC_PATH:%/bin/nvcc=%)

TILELANG_NEWEST := 0.1.16

# Every release on each backend that it has. The fixtures and the GPU kit hold them all.
TVM_FFI_RELEASES := $(TILELANG_NEWEST) 0.1.13 0.1.9 0.1.7.post3
CYTHON_RELEASES := $(TVM_FFI_RELEASES) 0.1.6.post2 0.1.5 0.1.4 0.1.3
TILELANG_CACHES := $(TVM_FFI_RELEASES:%=tilelang-%-tvm_ffi) $(CYTHON_RELEASES:%=tilelang-%-cython)

# To save time, test-producers has each older release write for its default backend only.
CUDA_CACHES := $(TVM_FFI_RELEASES:%=tilelang-%-tvm_ffi) \
	tilelang-0.1.6.post2-cython tilelang-0.1.4-cython

# Without nvcc the oldest releases cannot even be imported.
TESTED_CACHES ?= tilelang-$(TILELANG_NEWEST)-cython $(if $(CUDA_HOME),$(CUDA_CACHES))
CACHE_DIR := $(PRODUCER_DIR)/$(if $(CUDA_HOME),caches,host-caches)

PRODUCER_PYTHON := $(PRODUCER_DIR)/venv/bin/python
PIP_INSTALL = $(call announce,PIP,$<)$(PRODUCER_PYTHON) -m pip install --quiet \
	--disable-pip-version-check --only-binary :all: --no-compile

$(PRODUCER_DIR)/venv/installed: test/readers/producers/requirements/common.txt | $(AFTER_DEPS)
	$(PYTHON) -m venv $(@D)
	$(PIP_INSTALL) -r $<
	touch $@

# Each release gets a directory of its own, so that all can share one torch of several gigabytes.
$(PRODUCER_DIR)/packages/%/installed: test/readers/producers/requirements/%.txt \
		$(PRODUCER_DIR)/venv/installed
	rm -rf $(@D)
	$(PIP_INSTALL) --no-deps --target $(@D) -r $<
	touch $@

CACHE_WRITER := $(addprefix test/readers/producers/,write_tilelang_cache.sh write_tilelang_cache.py \
	tilelang_kernels.py cases.py zoo/launches.py)

# $(1) is the backend.
define tilelang_cache_rule
$$(CACHE_DIR)/tilelang-%-$(1)/kernels.txt: $$(PRODUCER_DIR)/packages/tilelang-%/installed \
		$$(CACHE_WRITER)
	CUDA_HOME='$$(CUDA_HOME)' test/readers/producers/write_tilelang_cache.sh $$(PRODUCER_PYTHON) \
		$$(<D) $$(@D) --backend $(1) $$(if $$(CUDA_HOME),,--host-only) \
		$$(if $$(filter $$(TILELANG_NEWEST),$$*),,--basic-only)
endef
$(foreach backend,cython tvm_ffi nvrtc,$(eval $(call tilelang_cache_rule,$(backend))))

# The kernels of zoo/, by the newest release. Only the GPU kit needs them.
ZOO_CACHES := zoo-cython zoo-tvm_ffi zoo-nvrtc
$(CACHE_DIR)/zoo-%/kernels.txt: $(PRODUCER_DIR)/packages/zoo/installed $(CACHE_WRITER) \
		$(wildcard test/readers/producers/zoo/*.py)
	CUDA_HOME='$(CUDA_HOME)' test/readers/producers/write_tilelang_cache.sh $(PRODUCER_PYTHON) \
		$(<D) $(@D) --backend $* --zoo

# A cache of ours, with each kind of file that `add` takes. Only the GPU kit needs it.
$(CACHE_DIR)/binaries/kernels.txt: $(PRODUCER_DIR)/packages/triton-3.9.0/installed $(TOOL) \
		test/readers/producers/write_binaries_cache.py test/gpu/kernels/job.cu
	CUDA_HOME='$(CUDA_HOME)' test/readers/producers/write_binaries_cache.sh $(PRODUCER_PYTHON) \
		$(<D) $(@D) '$(abspath $(TOOL))'

# Random kernels by the newest release, with calls of each.
$(CACHE_DIR)/random/kernels.txt: $(PRODUCER_DIR)/packages/tilelang-$(TILELANG_NEWEST)/installed \
		test/readers/producers/write_random_kernels.py
	CUDA_HOME='$(CUDA_HOME)' test/readers/producers/write_random_kernels.sh $(PRODUCER_PYTHON) \
		$(<D) $(@D)

written_caches = $(patsubst %,$(CACHE_DIR)/%/kernels.txt,$(1))

PRODUCER_TESTS := $(call test_programs_in,test/readers/producers)
FIXTURE_TESTS := $(call test_programs_in,test/readers/saved)
$(PRODUCER_TESTS) $(FIXTURE_TESTS): $(call objects_of,$(wildcard test/readers/producers/support/*.c))

.PHONY: producer-caches test-released-ids test-producers test-fixtures fixtures nvrtc-fixture

producer-caches: $(call written_caches,$(TESTED_CACHES) $(if $(CUDA_HOME),random))

test-released-ids: producer-caches $(TOOL) $(RELEASED_TOOL)
	$(PYTHON) test/readers/producers/released_ids.py $(TOOL) $(RELEASED_TOOL) \
		$(patsubst %,$(CACHE_DIR)/%/cache,$(TESTED_CACHES) $(if $(CUDA_HOME),random))

test-producers: producer-caches test-released-ids $(PRODUCER_TESTS)
	WRITTEN_CACHES='$(strip $(addprefix $(CACHE_DIR)/,$(TESTED_CACHES)))' \
		RANDOM_KERNELS='$(if $(CUDA_HOME),$(CACHE_DIR)/random)' $(RUN_TESTS) $(PRODUCER_TESTS)

test-fixtures: $(FIXTURE_TESTS)
	$(RUN_TESTS) $^

# Rewrites test/fixtures/tilelang-* from what the releases write. Needs nvcc.
fixtures: $(call written_caches,$(TILELANG_CACHES))
	rm -rf test/fixtures/tilelang-*
	for name in $(TILELANG_CACHES); do \
		test/readers/producers/save_tilelang_fixture.sh $(CACHE_DIR)/$$name test/fixtures/$$name || exit; \
	done

fixtures: nvrtc-fixture
nvrtc-fixture: $(call written_caches,tilelang-$(TILELANG_NEWEST)-nvrtc)
	rm -rf test/fixtures/nvrtc
	test/readers/producers/save_tilelang_fixture.sh $(<D) test/fixtures/nvrtc
