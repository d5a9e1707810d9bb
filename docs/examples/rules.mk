# `make demo` picks one of the other two. Each starts afresh, in a directory of its own.
.PHONY: demo demo-host demo-gpu

NVCC ?= $(or $(shell command -v nvcc),$(wildcard /usr/local/cuda/bin/nvcc))
DEMO_ARCH ?= native

DEMO = $(BUILD)/$@
DEMO_TOOL = $(TOOL) --cache $(DEMO)/cache
DEMO_SIGNATURE := x: f32[n], out y: f32[n], alpha: f32
# What `pkg-config --cflags --libs tilecache` would give, were the library installed.
DEMO_FLAGS = -Iinclude -L$(BUILD) -ltilecache -Xlinker -rpath=$(abspath $(BUILD))

demo: all
	@if ! nvidia-smi -L 2>/dev/null | grep -q '^GPU'; then \
		echo 'Found no NVIDIA GPU, so the kernel will run on the host.'; \
		$(MAKE) V=1 demo-host; \
	elif [ -z '$(NVCC)' ]; then \
		echo 'Found a GPU but no nvcc, so the kernel will run on the host.'; \
		echo 'To use the GPU, install the CUDA toolkit or set NVCC.'; \
		$(MAKE) V=1 demo-host; \
	else \
		$(MAKE) V=1 demo-gpu; \
	fi

demo-host: all
	@rm -rf $(DEMO) && mkdir -p $(DEMO)
	$(CC) -O2 -shared -fPIC docs/examples/scale.c -o $(DEMO)/scale.so
	$(DEMO_TOOL) add $(DEMO)/scale.so --name scale --signature '$(DEMO_SIGNATURE)'
	$(DEMO_TOOL) ls
	$(LINK) docs/examples/launch.c $(DEMO_FLAGS) -o $(DEMO)/launch
	$(DEMO)/launch $(DEMO)/cache

demo-gpu: all
	$(if $(NVCC),,$(error demo-gpu needs nvcc: install the CUDA toolkit or set NVCC))
	@rm -rf $(DEMO) && mkdir -p $(DEMO)
	$(NVCC) -O2 -arch=$(DEMO_ARCH) -shared -Xcompiler -fPIC docs/examples/scale.cu -o $(DEMO)/scale.so
	$(DEMO_TOOL) add $(DEMO)/scale.so --name scale --signature '$(DEMO_SIGNATURE)'
	$(DEMO_TOOL) ls
	$(NVCC) docs/examples/launch.cu $(DEMO_FLAGS) -o $(DEMO)/launch
	$(DEMO)/launch $(DEMO)/cache
