# Builds the operator for the PyTorch that $(PYTHON) has, and an installed libtilecache.

PYTHON ?= python3
CXXFLAGS ?= -O2 -Wall -Wextra

TORCH := $(shell $(PYTHON) -c \
	'import importlib.util as u; print(u.find_spec("torch").submodule_search_locations[0])')
CUDA := $(wildcard $(TORCH)/lib/libtorch_cuda.so)
TORCH_2_11 := 0x020b000000000000

libtilecache_torch.so: op.cpp
	$(CXX) -std=c++20 $(CXXFLAGS) -shared -fPIC -fvisibility=hidden $< -o $@ \
		-isystem $(TORCH)/include -DTORCH_TARGET_VERSION=$(TORCH_2_11) \
		-L$(TORCH)/lib -ltorch_cpu $(if $(CUDA),-DUSE_CUDA -ltorch_cuda) \
		$(shell pkg-config --cflags --libs tilecache) \
		-Wl,-rpath,$(shell pkg-config --variable=libdir tilecache)
