# make decode        builds docs/examples/decode; needs the CUDA toolkit
# make test-decode   checks it against PyTorch; needs a GPU, and torch and Triton in DECODE_PYTHON
# make bench-decode  the same, then times it

DECODE_PYTHON ?= $(PYTHON)
DECODE := $(BUILD)/decode
DECODE_FLAGS = -Idocs/examples/decode -isystem $(CUDA_HOME)/include
DECODE_HEADERS := $(wildcard docs/examples/decode/*.hpp) include/tilecache.hpp

$(DECODE)/%.o: %.cpp $(DECODE_HEADERS) | $(AFTER_DEPS)
	$(if $(CUDA_HOME),,$(error the decode example needs the CUDA toolkit: set CUDA_HOME))
	@mkdir -p $(@D)
	$(COMPILE_CXX) $(DECODE_FLAGS) -c $< -o $@

$(DECODE)/decode: $(DECODE)/docs/examples/decode/main.o
$(DECODE)/step_time: $(DECODE)/test/gpu/decode/step_time.o
$(DECODE)/decode $(DECODE)/step_time: $(DECODE)/docs/examples/decode/decoder.o $(STATIC)
	$(COMPILE_CXX) $(LDFLAGS) $(filter %.o,$^) $(STATIC) $(PACKAGE_LIBS) \
		-L$(CUDA_HOME)/lib64 -lcudart_static -lrt -o $@

.PHONY: decode test-decode bench-decode

decode: $(DECODE)/decode $(DECODE)/step_time

test-decode bench-decode: decode $(TOOL)
	PATH='$(abspath $(BUILD))':"$$PATH" PYTHONPATH=src/python:docs/examples/decode \
		$(DECODE_PYTHON) -B test/gpu/decode/compare.py $(DECODE) $(if $(filter bench-%,$@),--bench)

test-producers: $(if $(CUDA_HOME),decode)
