# Faults in allocations, system calls and the driver; kills, power loss and races.

FAULT_TESTS := $(call test_programs_in,test/robustness/faults)
FAULT_SUPPORT := $(wildcard test/robustness/faults/support/*.c test/robustness/faults/operations/*.c)

# Each has a wrapper in test/robustness/faults/support/. imports.c fails if the library makes any other.
SWEPT_CALLS := open close read pread write fsync fstat fcntl flock memfd_create statvfs fstatvfs \
	stat lstat readlink realpath fdopendir readdir closedir mkdir unlink rmdir link rename dlopen \
	pthread_create pthread_key_create pthread_setspecific sched_getaffinity

SWEPT_CALLS_USERS := test/robustness/faults/sweep.c test/robustness/faults/imports.c
$(call objects_of,$(SWEPT_CALLS_USERS)): test/robustness/faults/rules.mk
$(call objects_of,$(SWEPT_CALLS_USERS)) $(SWEPT_CALLS_USERS:%=$(BUILD)/lint/%.tidied): \
	PROJECT_CPPFLAGS += -DSWEPT_CALLS='"$(SWEPT_CALLS)"'

# The compiler must not turn the code of an allocator into calls of itself.
$(call objects_of,test/robustness/faults/support/allocations.c): override CFLAGS += -fno-sanitize=all -fno-builtin

# Symbols are bound at the start, or each forked trial would bind them again.
$(FAULT_TESTS): $(call objects_of,$(FAULT_SUPPORT) $(HARNESS)) $(FAKE_DRIVER) | $(PROBE_KERNEL)
$(FAULT_TESTS): TEST_LDFLAGS += $(call wrap,$(SWEPT_CALLS) dlerror __read_chk __pread_chk) \
	-rdynamic $(LINK_FAKE_DRIVER) -Wl,-z,now

.PHONY: test-faults test-every-fault

test: test-faults
test-faults: $(FAULT_TESTS)
	$(RUN_TESTS) $(FAULT_TESTS)

test-every-fault: $(BUILD)/test/robustness/faults/sweep
	CC='$(CC)' UBSAN_OPTIONS=halt_on_error=1 $< 1
