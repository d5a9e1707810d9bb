# make test-limits   each input at its limit and one past it; small stacks; locales; saved files
# make bench-growth  how time and memory grow with each input; needs GNU time

LIMIT_TESTS := $(call test_programs_in,test/robustness/limits)
GROWTH := $(BUILD)/test/bench/growth

$(LIMIT_TESTS) $(GROWTH): $(call objects_of,$(wildcard test/robustness/limits/support/*.c))
$(LIMIT_TESTS) $(GROWTH): TEST_LDFLAGS += $(call wrap,fsync)
$(BUILD)/test/robustness/limits/bounds $(GROWTH): $(call objects_of,$(wildcard test/robustness/limits/inputs/*.c) \
	test/tool/support/npy_files.c)
$(LIMIT_TESTS): $(call objects_of,test/readers/listing/support/fixture.c test/tool/support/tool.c \
	$(HARNESS)) $(FAKE_DRIVER) | $(PROBE_KERNEL)
$(LIMIT_TESTS): TEST_LDFLAGS += -rdynamic $(LINK_FAKE_DRIVER)
$(GROWTH): $(call bench_support,samples)

.PHONY: test-limits bench-growth

test: test-limits
test-limits: $(LIMIT_TESTS) $(TOOL)
	$(RUN_TESTS) $(LIMIT_TESTS)

bench-growth: $(GROWTH) $(TOOL)
	CC='$(CC)' $(GROWTH)
