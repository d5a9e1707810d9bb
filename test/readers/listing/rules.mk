# How TileLang's caches are found, read and listed, on copies of the fixtures.
# test-producers runs extras.c and damage.c again, on what TileLang writes on the spot.

LISTING_TESTS := $(call test_programs_in,test/readers/listing)
LISTING_SUPPORT := $(call objects_of,$(wildcard test/readers/listing/support/*.c))
EXTRAS_CACHE := $(CACHE_DIR)/extras
EXTRAS_FIXTURE := test/fixtures/extras

$(LISTING_TESTS): $(LISTING_SUPPORT) $(call objects_of,test/tool/support/tool.c)
$(BUILD)/test/readers/listing/walking: TEST_LDFLAGS += $(call wrap,open stat readdir)

# The shell script is a link to write_tilelang_cache.sh, which runs the Python file of its name.
$(EXTRAS_CACHE)/kernels.txt: $(PRODUCER_DIR)/packages/tilelang-$(TILELANG_NEWEST)/installed \
		$(wildcard test/readers/producers/write_tilelang_extras.*)
	CUDA_HOME='$(CUDA_HOME)' test/readers/producers/write_tilelang_extras.sh $(PRODUCER_PYTHON) $(<D) $(@D)

.PHONY: test-listing test-extras test-real-damage extras-fixture

test: test-listing
test-listing: $(LISTING_TESTS) $(TOOL)
	$(RUN_TESTS) $(LISTING_TESTS)

test-producers: test-extras test-real-damage
test-extras: $(EXTRAS_CACHE)/kernels.txt $(BUILD)/test/readers/listing/extras $(TOOL)
	WRITTEN_EXTRAS='$(EXTRAS_CACHE)' $(RUN_TESTS) $(BUILD)/test/readers/listing/extras

test-real-damage: producer-caches $(BUILD)/test/readers/listing/damage $(TOOL)
	REAL_CACHES='$(CACHE_DIR)/tilelang-*-tvm_ffi/cache' $(RUN_TESTS) $(BUILD)/test/readers/listing/damage

# Needs nvcc. We never read function.pkl, which holds paths of the machine.
fixtures: extras-fixture
extras-fixture: $(EXTRAS_CACHE)/kernels.txt
	rm -rf $(EXTRAS_FIXTURE)
	mkdir $(EXTRAS_FIXTURE)
	cd $(EXTRAS_CACHE) && find . -type f ! -name '*.so' ! -name '*.cubin' ! -name function.pkl \
		! -name log -exec cp --parents --target-directory='$(CURDIR)/$(EXTRAS_FIXTURE)' {} +
