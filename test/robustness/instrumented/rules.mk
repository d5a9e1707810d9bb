# The suite again, each time in a build directory of its own.
#
# make test-asan     under AddressSanitizer, with its leak check, and UndefinedBehaviorSanitizer
# make test-tsan     under ThreadSanitizer
# make coverage      the lines of lib/ that the suite runs; needs gcc and gcovr
#
# SUITE=test-lib, say, runs only that part. Under ASan, SUITE=test-frameworks runs the adapters.

.PHONY: test-asan test-tsan coverage

SUITE ?= test
LEAST_COVERAGE := 90

# $(call run_instrumented,DIRECTORY,FLAGS), in a recipe marked "+".
run_instrumented = TEST_TIMEOUT=1800 $(MAKE) BUILD=$(BUILD)/$(1) CFLAGS='-g $(2)' \
	PRODUCER_DIR='$(PRODUCER_DIR)' $(SUITE)

ASAN_FLAGS := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all

test-asan:
	+$(call run_instrumented,asan,$(ASAN_FLAGS))

test-tsan:
	+TSAN_OPTIONS=halt_on_error=1 $(call run_instrumented,tsan,-O1 -fsanitize=thread)

coverage:
	@mkdir -p $(BUILD)/coverage
	find $(BUILD)/coverage -name '*.gcda' -delete
	+$(call run_instrumented,coverage,-O0 --coverage -fprofile-update=atomic -DCOUNTS_LINES)
	gcovr --root . --filter lib/ --fail-under-line $(LEAST_COVERAGE) --print-summary \
		--txt $(BUILD)/coverage/lib.txt $(BUILD)/coverage/obj/lib
