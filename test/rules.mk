# test/PATH.c becomes the cmocka program $(BUILD)/test/PATH, linked with test/support and
# the library's objects. A program adds objects as prerequisites, and flags through TEST_LDFLAGS.
# Run programs from the top directory: $(RUN_TESTS) PROGRAM...

test_programs_in = $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard $(1)/*.c)))

TEST_SUPPORT := $(BUILD)/test/libsupport.a
TEST_LIBS = $(shell $(PKG_CONFIG) --libs cmocka) $(PACKAGE_LIBS) -lm
FAKE_DRIVER := $(BUILD)/test/support/fake_driver/libcuda.so.1
LINK_FAKE_DRIVER = $(FAKE_DRIVER) -Wl,--disable-new-dtags,-rpath,$(abspath $(dir $(FAKE_DRIVER)))

# Tests compile kernels with $CC. A reported overflow must fail its test.
RUN_TESTS = CC='$(CC)' UBSAN_OPTIONS=halt_on_error=1 test/support/run.sh
SKIP := test/support/skip.sh
export REQUIRE_ALL

$(BUILD)/obj/test/%: PROJECT_CPPFLAGS += -Itest $(shell $(PKG_CONFIG) --cflags cmocka libffi)

$(TEST_SUPPORT): $(call objects_of,$(wildcard test/support/*.c))
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

$(FAKE_DRIVER): $(call objects_of,$(wildcard test/support/fake_driver/*.c))
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-soname,$(@F) $^ -o $@

$(BUILD)/test/%: $(BUILD)/obj/test/%.c.o $(TEST_SUPPORT) $(LIB_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(TEST_SUPPORT) $(TEST_LDFLAGS) $(TEST_LIBS) -o $@

LIB_TESTS := $(call test_programs_in,test/lib)
INSTALL_TESTS := $(call test_programs_in,test/integration/install)
PROBE_KERNEL := $(BUILD)/test/lib/probe_kernel.so
HARNESS := $(filter-out %/probe_kernel.c,$(wildcard test/lib/harness/*.c))

# Built as a producer would build it, without our flags.
$(PROBE_KERNEL): test/lib/harness/probe_kernel.c test/lib/harness/probe_hooks.h | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(CC) -Itest -shared -fPIC $< -o $@

# With the fake driver linked, the library's dlopen finds it by its soname, and never a real one.
# -rdynamic lets the probe kernel call back.
FAKE_DRIVER_TESTS := $(LIB_TESTS) $(addprefix $(BUILD)/test/readers/producers/,launches random_launches)
$(FAKE_DRIVER_TESTS): $(call objects_of,$(HARNESS)) $(FAKE_DRIVER) | $(PROBE_KERNEL)
$(FAKE_DRIVER_TESTS): TEST_LDFLAGS += -rdynamic $(LINK_FAKE_DRIVER)

wrap = $(foreach function,$(1),-Wl,--wrap=$(function))
$(addprefix $(BUILD)/test/lib/,capacity gaps live deployment_model refresh_cost): \
	TEST_LDFLAGS += $(call wrap,fsync)
$(BUILD)/test/lib/refresh_cost: TEST_LDFLAGS += $(call wrap,open)
$(BUILD)/test/lib/native_call: TEST_LDFLAGS += $(shell $(PKG_CONFIG) --libs libffi)
$(BUILD)/test/lib/no_driver: TEST_LDFLAGS += $(call wrap,dlopen)
$(BUILD)/test/lib/preload: TEST_LDFLAGS += $(call wrap,pthread_create pthread_join sched_getaffinity)
$(BUILD)/test/lib/memo: TEST_LDFLAGS += $(call wrap,clock_gettime pthread_mutex_lock) -Wl,-z,now

.PHONY: test test-lib test-install test-live

# Each part adds its counts to this file and goes on, so that one line can sum up the whole run.
TOTALS_FILE := $(abspath $(BUILD))/test/totals-$(shell echo $$PPID)
test: export TEST_TOTALS := $(TOTALS_FILE)
test: test-lib test-install test-tool test-fixtures
	test/support/totals.sh "$$TEST_TOTALS"

test-lib: $(LIB_TESTS) $(SHARED)
	$(RUN_TESTS) $(LIB_TESTS)

test-live: $(addprefix $(BUILD)/test/lib/,live long_running deployment_model)
	$(BUILD)/test/lib/live 1000
	$(BUILD)/test/lib/long_running 100000
	$(BUILD)/test/lib/deployment_model 100

ifneq ($(filter --coverage,$(CFLAGS)),)
test-install:
	$(SKIP) 'test-install examines the imports and the linking, which --coverage changes'
else
test-install: $(INSTALL_TESTS) all
	CXX='$(CXX)' SANITIZE_FLAGS='$(filter -fsanitize=%,$(CFLAGS))' $(RUN_TESTS) $(INSTALL_TESTS)
endif
