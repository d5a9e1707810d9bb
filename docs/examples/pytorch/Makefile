# There is nothing to build: tilecache_torch.py uses the installed package.

all: ;
