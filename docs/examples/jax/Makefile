# Builds the handler for the JAX that $(PYTHON) has, and an installed libtilecache.

PYTHON ?= python3
CFLAGS ?= -O2 -Wall -Wextra

JAXLIB := $(shell $(PYTHON) -c 'import jaxlib; print(jaxlib.__path__[0])')

libtilecache_jax.so: handler.c
	$(CC) -std=c11 $(CFLAGS) -shared -fPIC -fvisibility=hidden -pthread $< -o $@ \
		-isystem $(JAXLIB)/include $(shell pkg-config --cflags --libs tilecache) \
		-Wl,-rpath,$(shell pkg-config --variable=libdir tilecache)
