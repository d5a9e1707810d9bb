.PHONY: test-tool

TOOL_TESTS := $(call test_programs_in,test/tool)

$(TOOL_TESTS): $(call objects_of,$(wildcard test/tool/support/*.c))
$(BUILD)/test/tool/surface: $(call objects_of,test/readers/listing/support/fixture.c)
$(BUILD)/test/tool/shape_record: $(call objects_of,test/lib/harness/calls.c)

# The tests link what `show --code` prints, and the examples, with the shared library.
test-tool: $(TOOL_TESTS) $(TOOL) $(SHARED) $(FAKE_DRIVER)
	CXX='$(CXX)' LDFLAGS='$(CFLAGS) $(LDFLAGS)' $(RUN_TESTS) $(TOOL_TESTS)
