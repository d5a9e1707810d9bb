# test/AREA/NAME.c becomes the cmocka program $(BUILD)/test/AREA/NAME, linked with test/support and
# the library's objects. A program adds objects as prerequisites, and flags through TEST_LDFLAGS.
# Run programs from the top directory: $(RUN_TESTS) PROGRAM...

test_programs_in = $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard $(1)/*.c)))

TEST_SUPPORT := $(BUILD)/test/libsupport.a
TEST_LIBS = $(shell $(PKG_CONFIG) --libs cmocka) $(PACKAGE_LIBS) -lm
FAKE_DRIVER := $(BUILD)/test/fake_driver/libcuda.so.1

# Tests compile kernels with $CC. A reported overflow must fail its test.
RUN_TESTS = CC='$(CC)' UBSAN_OPTIONS=halt_on_error=1 test/support/run.sh

$(BUILD)/obj/test/%: PROJECT_CPPFLAGS += -Itest $(shell $(PKG_CONFIG) --cflags cmocka libffi)

$(TEST_SUPPORT): $(call objects_of,$(wildcard test/support/*.c))
	@mkdir -p $(@D)
	rm -f $@
	$(AR) rcs $@ $^

$(FAKE_DRIVER): $(call objects_of,$(wildcard test/fake_driver/*.c))
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-soname,$(@F) $^ -o $@

$(BUILD)/test/%: $(BUILD)/obj/test/%.c.o $(TEST_SUPPORT) $(LIB_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) $(filter %.o,$^) $(TEST_SUPPORT) $(TEST_LDFLAGS) $(TEST_LIBS) -o $@
