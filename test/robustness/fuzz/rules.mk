# test/robustness/fuzz/NAME.c is a fuzz target. It is linked with either of two engines:
#
# make test-fuzz   its seeds, and the same few thousand mutants each time; part of `make test`
# make fuzz        libFuzzer with ASan and UBSan, for FUZZ_SECONDS each; make fuzz-NAME for one

FUZZ_SECONDS ?= 600
FUZZ_CC ?= clang
FUZZ_BUILD ?= $(BUILD)/fuzz
FUZZ_CFLAGS := -O1 -g -fno-omit-frame-pointer -fsanitize=address,undefined,fuzzer-no-link \
	-fno-sanitize-recover=all

FUZZ_NAMES := $(basename $(notdir $(sort $(wildcard test/robustness/fuzz/*.c))))
FUZZ_DIR := $(BUILD)/test/robustness/fuzz
SEEDED_TESTS := $(FUZZ_NAMES:%=$(FUZZ_DIR)/%)
FUZZ_SUPPORT := $(call objects_of,$(wildcard test/robustness/fuzz/support/*.c) test/lib/harness/random.c)

# An archive, from which each target takes what it needs.
FUZZED_CODE := $(FUZZ_DIR)/libfuzzed.a
$(FUZZED_CODE): $(FUZZ_SUPPORT) $(call objects_of,test/support/assertions.c) $(LIB_OBJECTS) \
		$(TOOL_OBJECTS)
	@mkdir -p $(@D)
	rm -f $@
	$(AR) qcs $@ $^

fuzz_programs = $(FUZZ_DIR)/$(1) $(FUZZ_DIR)/$(1).fuzzer
$(call fuzz_programs,elf): private TEST_LDFLAGS += $(call wrap,dlopen)
$(call fuzz_programs,bundle): private TEST_LDFLAGS += \
	$(call wrap,crypto_pwhash_scryptsalsa208sha256)
$(call fuzz_programs,shapes): private TEST_LDFLAGS += $(call wrap,shape_list_note)

$(SEEDED_TESTS): $(FUZZ_DIR)/%: $(call objects_of,test/robustness/fuzz/%.c test/robustness/fuzz/engines/seeded.c \
		test/robustness/fuzz/engines/mutation.c) $(FUZZED_CODE) | $(FUZZ_DIR)/%.dict $(FUZZ_DIR)/seeds/written
	$(LINK) $^ $(TEST_LDFLAGS) $(TEST_LIBS) -o $@

$(FUZZ_DIR)/%.fuzzer: $(call objects_of,test/robustness/fuzz/%.c test/robustness/fuzz/engines/libfuzzer.c \
		test/robustness/fuzz/engines/mutation.c) $(FUZZED_CODE)
	$(LINK) -fsanitize=fuzzer $^ $(TEST_LDFLAGS) $(TEST_LIBS) -o $@

ifneq ($(findstring -fsanitize=address,$(CFLAGS)),)
$(call objects_of,lib/base/arena.c): PROJECT_CPPFLAGS += -DARENA_UNSHARED
endif

$(FUZZ_DIR)/seeds/generate: $(call objects_of,$(addprefix test/robustness/fuzz/support/,call.c disk.c input.c \
	properties.c store.c) test/lib/harness/random.c)
$(FUZZ_DIR)/seeds/written: $(FUZZ_DIR)/seeds/generate $(wildcard test/robustness/fuzz/seeds/*.txt)
	rm -rf $(FUZZ_DIR)/*.seeds
	CC='$(CC)' $< $(FUZZ_DIR)
	@touch $@

# A target's dictionary is the short strings in the sources of its parsers.
FUZZ_SOURCES_blob := lib/abi/ffi/blob.c
FUZZ_SOURCES_bundle := lib/base/minisign.c
FUZZ_SOURCES_elf := lib/base/{code_object,cubin,offload_bundle}.c lib/abi/{call/call,cudart,hip,library}.c lib/abi/ffi/{exports,needs,runtime}.c
FUZZ_SOURCES_folder := lib/sources/{triton,bitblas}/*.c lib/sources/tilelang/{tilelang,tuning,launcher*,nvrtc}.c
FUZZ_SOURCES_host_code := lib/sources/tilelang/{c_expression,host_*,imply*,tvm_ffi,kernel_name}.c
FUZZ_SOURCES_index := lib/sources/store/index.c
FUZZ_SOURCES_launch := lib/abi/{call/prototype,description/parse*,ffi/convention}.c lib/model/{expr_syntax,dtype,grid}.c
FUZZ_SOURCES_module := lib/base/{cubin,ptx}.c
FUZZ_SOURCES_npy := src/data/npy*.c
FUZZ_SOURCES_params := lib/sources/tilelang/{params,graph}.c lib/model/dtype.c
FUZZ_SOURCES_program := lib/abi/description/parse*.c lib/abi/program/{parts,memory_steps}.c
FUZZ_SOURCES_record := lib/sources/store/record.c lib/model/target.c
FUZZ_SOURCES_revision := lib/sources/store/{revision,root}.c test/robustness/fuzz/revision.c
FUZZ_SOURCES_shapes := src/*/{shape_*,recorded_call,sheet_number}.c
FUZZ_SOURCES_signature := lib/model/{signature_parse,expr_syntax,dtype,target}.c
FUZZ_SOURCES_spec := src/tune/{spec,space,build_spec}.c src/measure/method.c

$(FUZZ_DIR)/%.dict: test/robustness/fuzz/rules.mk $(FUZZED_CODE)
	bash -c 'cat $(FUZZ_SOURCES_$*)' | grep -v '^#include' | grep -oE '"([^"\]|\\.)*"' | \
		grep -xE '[^%\]{3,34}' | sort -u >$@

.PHONY: test-fuzz fuzz fuzzers $(FUZZ_NAMES:%=fuzz-%)

test: test-fuzz
test-fuzz: $(SEEDED_TESTS)
	$(RUN_TESTS) $(SEEDED_TESTS)

fuzzers: $(FUZZ_NAMES:%=$(FUZZ_DIR)/%.dict) $(FUZZ_DIR)/seeds/written
	$(MAKE) BUILD='$(FUZZ_BUILD)' CC='$(FUZZ_CC)' CFLAGS='$(FUZZ_CFLAGS)' \
		$(FUZZ_NAMES:%=$(FUZZ_BUILD)/test/robustness/fuzz/%.fuzzer)

fuzz:
	$(MAKE) --keep-going $(FUZZ_NAMES:%=fuzz-%)

$(FUZZ_NAMES:%=fuzz-%): fuzz-%: fuzzers
	test/robustness/fuzz/run.sh $(FUZZ_BUILD)/test/robustness/fuzz/$*.fuzzer $(FUZZ_DIR)/$* $(FUZZ_SECONDS)
