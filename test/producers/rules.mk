# Real producers, installed under $(PRODUCER_DIR), and the caches that they write there.
# A cache is called tilelang-RELEASE-BACKEND. Use -j: the caches are independent.

PRODUCER_DIR ?= $(BUILD)/producers
PYTHON ?= python3
NVCC_PATH := $(realpath $(shell command -v nvcc))
CUDA_HOME ?= $(NVCC_PATH:%/bin/nvcc=%)

TILELANG_NEWEST := 0.1.16

# One release for each layout on disk. The fixtures cover the steps between them too.
CUDA_CACHES := tilelang-0.1.13-cython tilelang-0.1.9-cython \
	tilelang-0.1.6.post2-cython tilelang-0.1.4-cython

# Without nvcc the oldest releases cannot even be imported.
TESTED_CACHES ?= tilelang-$(TILELANG_NEWEST)-cython $(if $(CUDA_HOME),$(CUDA_CACHES))
CACHE_DIR := $(PRODUCER_DIR)/$(if $(CUDA_HOME),caches,host-caches)

PRODUCER_PYTHON := $(PRODUCER_DIR)/venv/bin/python
PIP_INSTALL := $(PRODUCER_PYTHON) -m pip install --quiet --disable-pip-version-check \
	--only-binary :all: --no-compile

$(PRODUCER_DIR)/venv/installed: test/producers/requirements/common.txt | $(AFTER_DEPS)
	$(PYTHON) -m venv $(@D)
	$(PIP_INSTALL) -r $<
	touch $@

# Each release gets a directory of its own, so that all can share one torch of several gigabytes.
$(PRODUCER_DIR)/packages/%/installed: test/producers/requirements/%.txt \
		$(PRODUCER_DIR)/venv/installed
	rm -rf $(@D)
	$(PIP_INSTALL) --no-deps --target $(@D) -r $<
	touch $@

CACHE_WRITER := $(addprefix test/producers/,write_tilelang_cache.sh write_tilelang_cache.py \
	tilelang_kernels.py cases.py zoo/launches.py)

# $(1) is the backend.
define tilelang_cache_rule
$$(CACHE_DIR)/tilelang-%-$(1)/kernels.txt: $$(PRODUCER_DIR)/packages/tilelang-%/installed \
		$$(CACHE_WRITER)
	CUDA_HOME='$$(CUDA_HOME)' test/producers/write_tilelang_cache.sh $$(PRODUCER_PYTHON) \
		$$(<D) $$(@D) --backend $(1) $$(if $$(CUDA_HOME),,--host-only) \
		$$(if $$(filter $$(TILELANG_NEWEST),$$*),,--basic-only)
endef
$(foreach backend,cython tvm_ffi,$(eval $(call tilelang_cache_rule,$(backend))))

# The kernels of zoo/, by the newest release. Only the GPU kit needs them.
ZOO_CACHES := zoo-cython zoo-tvm_ffi
$(CACHE_DIR)/zoo-%/kernels.txt: $(PRODUCER_DIR)/packages/zoo/installed $(CACHE_WRITER) \
		$(wildcard test/producers/zoo/*.py)
	CUDA_HOME='$(CUDA_HOME)' test/producers/write_tilelang_cache.sh $(PRODUCER_PYTHON) \
		$(<D) $(@D) --backend $* --zoo

written_caches = $(patsubst %,$(CACHE_DIR)/%/kernels.txt,$(1))

PRODUCER_TESTS := $(call test_programs_in,test/producers)
FIXTURE_TESTS := $(call test_programs_in,test/fixtures)
$(PRODUCER_TESTS) $(FIXTURE_TESTS): $(call objects_of,$(wildcard test/producers/support/*.c))

.PHONY: producer-caches test-producers test-fixtures fixtures

producer-caches: $(call written_caches,$(TESTED_CACHES))

test-producers: producer-caches $(PRODUCER_TESTS)
	@WRITTEN_CACHES='$(strip $(addprefix $(CACHE_DIR)/,$(TESTED_CACHES)))' \
		$(RUN_TESTS) $(PRODUCER_TESTS)

test-fixtures: $(FIXTURE_TESTS)
	@$(RUN_TESTS) $^

FIXTURE_RELEASES := $(patsubst test/producers/requirements/%.txt,%, \
	$(wildcard test/producers/requirements/tilelang-*.txt))
FIXTURE_CACHES := $(addsuffix -cython,$(FIXTURE_RELEASES))

# Rewrites test/fixtures/tilelang-* with all that the producers wrote but the libraries. Needs nvcc.
fixtures: $(call written_caches,$(FIXTURE_CACHES))
	rm -rf test/fixtures/tilelang-*
	cd $(CACHE_DIR) && find $(FIXTURE_CACHES) -type f ! -name '*.so' ! -name log \
		-exec cp --parents --target-directory='$(CURDIR)/test/fixtures' {} +
