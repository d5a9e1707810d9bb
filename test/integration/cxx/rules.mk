# The tests of tilecache.hpp, and how all C++ here is compiled.

CXXFLAGS ?= $(CFLAGS)
CXX_WARNINGS := $(filter-out -W%-prototypes,$(WARNINGS))
COMPILE_CXX = $(call announce,CXX,$@)$(CXX) -Iinclude $(CPPFLAGS) -std=c++17 -pthread \
	$(CXX_WARNINGS) $(CXXFLAGS)
HAS_CXX := $(shell command -v $(firstword $(CXX)))
CXX_TEST := $(BUILD)/test/integration/cxx/wrapper

$(CXX_TEST): test/integration/cxx/wrapper.cpp include/tilecache.hpp $(TEST_SUPPORT) $(LIB_OBJECTS)
	@mkdir -p $(@D)
	$(COMPILE_CXX) -Itest $(shell $(PKG_CONFIG) --cflags cmocka) $(LDFLAGS) $< $(LIB_OBJECTS) \
		$(TEST_SUPPORT) $(TEST_LIBS) -o $@

.PHONY: test-cxx

test: test-cxx

test-cxx: $(if $(HAS_CXX),$(CXX_TEST))
	$(if $(HAS_CXX),$(RUN_TESTS) $^,$(SKIP) 'tilecache.hpp needs a C++ compiler; set CXX')
