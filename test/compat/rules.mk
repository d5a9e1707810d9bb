# make test-compat         the released formats and constants; part of `make test`
# make test-abi            the shared library against the recorded ABI; needs abidiff
# make record-abi          at a release, records the functions and fields that it adds
# make sample SAMPLE=DIR   at the release of a new format, writes its sample

.PHONY: test-compat test-abi record-abi sample

COMPAT_TESTS := $(call test_programs_in,test/compat)
SAMPLE_WRITER := $(BUILD)/test/compat/sample/write_sample
$(COMPAT_TESTS) $(SAMPLE_WRITER): $(call objects_of,$(HARNESS) test/compat/support/facts.c) \
	$(FAKE_DRIVER)
$(COMPAT_TESTS) $(SAMPLE_WRITER): TEST_LDFLAGS += $(LINK_FAKE_DRIVER)

test: test-compat
test-compat: $(COMPAT_TESTS) $(SAMPLE_WRITER)
	$(RUN_TESTS) $(COMPAT_TESTS)

# The flags keep the libraries small enough to commit.
sample: $(SAMPLE_WRITER)
	CC='$(CC) -Os -s -nostdlib -Wl,-z,noseparate-code,-z,norelro,--build-id=none' $< $(SAMPLE)

RECORDED_ABI := test/compat/$(SONAME).abi

test-abi: $(SHARED)
	test/compat/abi.sh check $< $(RECORDED_ABI)

record-abi: test-abi
	test/compat/abi.sh record $(SHARED) $(RECORDED_ABI)

# The first release, built from the history, for the tests that hold today's code against it.
RELEASED_COMMIT := da37731
RELEASED_TOOL := $(BUILD)/released/build/tilecache

$(RELEASED_TOOL): | $(AFTER_DEPS)
	$(call announce,BUILD,$@)mkdir -p $(BUILD)/released
	git archive $(RELEASED_COMMIT) | tar -x -C $(BUILD)/released
	$(MAKE) --silent -C $(BUILD)/released BUILD=build CFLAGS=-O0 WERROR= build/tilecache

.PHONY: test-released-cache
test-producers: test-released-cache
test-released-cache: $(TOOL) $(RELEASED_TOOL)
	$(PYTHON) test/compat/released_cache.py $^
