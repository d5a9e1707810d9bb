# make test-ffi-module  runs a CPU module that tvm-ffi built; part of test-producers

TVM_FFI_PACKAGES := $(PRODUCER_DIR)/packages/tvm-ffi
FFI_MODULE := $(BUILD)/test/readers/producers/ffi_module.so

$(FFI_MODULE): $(addprefix test/readers/producers/,build_ffi_module.py ffi_module.cpp) \
		$(TVM_FFI_PACKAGES)/installed
	@mkdir -p $(@D)
	PYTHONPATH='$(abspath $(TVM_FFI_PACKAGES))' PATH='$(abspath $(TVM_FFI_PACKAGES))/bin':"$$PATH" \
		MAKEFLAGS= TVM_FFI_DISABLE_TORCH_C_DLPACK=1 $(PRODUCER_PYTHON) -B $(wordlist 1,2,$^) $@

.PHONY: test-ffi-module

test-producers test-ffi-module: $(FFI_MODULE)
test-producers test-ffi-module: export TVM_FFI_RUNTIME = \
	$(abspath $(TVM_FFI_PACKAGES))/tvm_ffi/lib/libtvm_ffi.so

test-ffi-module: $(BUILD)/test/readers/producers/ffi_module
	$(RUN_TESTS) $(filter-out %.so,$^)
