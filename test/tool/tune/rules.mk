# tune and bench, on host kernels that the tests compile.

TUNE_TESTS := $(call test_programs_in,test/tool/tune)
TUNE_SUPPORT := $(call objects_of,$(wildcard test/tool/tune/support/*.c test/tool/support/*.c))

$(TUNE_TESTS): $(TUNE_SUPPORT)
$(BUILD)/test/tool/tune/race: $(call objects_of,src/measure/race.c)

.PHONY: test-tune

test: test-tune
test-tune: $(TUNE_TESTS) $(TOOL) $(FAKE_DRIVER)
	CXX='$(CXX)' $(RUN_TESTS) $(TUNE_TESTS)
