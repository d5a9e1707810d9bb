# There is nothing to build: tilecache_jax.py uses the installed package.

all: ;
