# make                 the libraries, the tool and the man pages, under $(BUILD)
# make install         honours DESTDIR, PREFIX and the directories below; so does make uninstall
# make wheel           the Python wheel, which holds the library and the tool too
# make dist            a reproducible tarball; make distcheck also builds and tests it
# make deps            installs missing Debian or Ubuntu packages; combines with any other goal
# make demo            compiles, adds and launches a kernel, on the GPU if there is one
# make test            needs no GPU, CUDA toolkit or Python
# make test-producers  tests against caches written by real, pinned producers
# make test-gpu        needs a GPU
# make fuzz            needs clang, and takes 10 minutes for each of the targets
# make bench
# make lint, make format
#
# V=1 prints the commands. REQUIRE_ALL=1 makes a skipped test or goal fail.

BUILD ?= build
PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
DATADIR ?= $(PREFIX)/share
MANDIR ?= $(DATADIR)/man
PYTHONDIR ?= $(DATADIR)/tilecache/python

CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
PKG_CONFIG ?= pkg-config

# A step announces itself in one short line, unless V=1 shows its command or -s asks for silence.
ifneq ($(V),1)
.SILENT:
announce = $(if $(findstring s,$(firstword -$(MAKEFLAGS))),,$(info $(1) $(2)))
endif
MAKEFLAGS += --no-print-directory

version_part = $(shell sed -n 's/^.define TC_VERSION_$(1) //p' include/tilecache.h)
VERSION := $(call version_part,MAJOR).$(call version_part,MINOR).$(call version_part,PATCH)
SONAME := libtilecache.so.0

# Expanded late, so that `make deps` can install these first.
PACKAGES := jansson libxxhash libsodium
PACKAGE_CFLAGS = $(shell $(PKG_CONFIG) --cflags $(PACKAGES))
PACKAGE_LIBS = $(shell $(PKG_CONFIG) --libs $(PACKAGES)) -ldl -pthread

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla \
	-Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
PROJECT_CPPFLAGS = -D_GNU_SOURCE -Iinclude -Ilib $(PACKAGE_CFLAGS)
PROJECT_CFLAGS = -std=c11 -fPIC -fvisibility=hidden -pthread $(WARNINGS)
COMPILE = $(call announce,CC,$<)$(CC) $(PROJECT_CPPFLAGS) $(CPPFLAGS) $(PROJECT_CFLAGS) $(CFLAGS)
LINK = $(call announce,LINK,$@)$(CC) $(CFLAGS) $(LDFLAGS)

find_files = $(sort $(shell find $(1) -name '$(2)'))
objects_of = $(patsubst %,$(BUILD)/obj/%.o,$(1))

LIB_OBJECTS := $(call objects_of,$(call find_files,lib,*.[cS]))
ADAPTER_OBJECTS := $(call objects_of,$(call find_files,src/python,*.c))
TOOL_OBJECTS := $(filter-out $(ADAPTER_OBJECTS),$(call objects_of,$(call find_files,src,*.c)))
SHARED := $(BUILD)/libtilecache.so
STATIC := $(BUILD)/libtilecache.a
TOOL := $(BUILD)/tilecache
ADAPTERS := $(BUILD)/libadapters.so

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(SHARED) $(STATIC) $(TOOL) $(ADAPTERS)

# With `deps` among the goals, nothing compiles before it is done, even under -j.
AFTER_DEPS := $(filter deps,$(MAKECMDGOALS))

$(BUILD)/obj/%.o: % | $(AFTER_DEPS)
	@mkdir -p $(@D)
	$(COMPILE) -MMD -MP -c $< -o $@

# nodelete: loaded kernels and exiting threads call back into the library.
SHARED_FLAGS := -shared -Wl,-soname,$(SONAME),--version-script=lib/tilecache.map,-z,defs,-z,nodelete

$(SHARED).$(VERSION): $(LIB_OBJECTS) lib/tilecache.map
	$(LINK) $(SHARED_FLAGS) $(LIB_OBJECTS) $(PACKAGE_LIBS) -o $@

$(SHARED): $(SHARED).$(VERSION)
	ln -sf $(<F) $(BUILD)/$(SONAME)
	ln -sf $(SONAME) $@

# One merged object, so that the archive's internal names cannot clash with a program's.
$(STATIC): $(LIB_OBJECTS)
	$(call announce,AR,$@)$(CC) -r -nostdlib $^ -o $(BUILD)/obj/tilecache.o
	$(OBJCOPY) --localize-hidden $(BUILD)/obj/tilecache.o
	rm -f $@
	$(AR) rcs $@ $(BUILD)/obj/tilecache.o

$(TOOL): $(TOOL_OBJECTS) $(LIB_OBJECTS)
	$(LINK) $^ $(PACKAGE_LIBS) -lm -o $@

# The Python package's PyTorch operator and JAX handler. PyTorch's exceptions pass through them.
$(ADAPTER_OBJECTS): PROJECT_CFLAGS += -fexceptions
$(ADAPTERS): $(ADAPTER_OBJECTS) $(SHARED)
	$(LINK) -shared -Wl,-z,defs,-rpath,'$$ORIGIN/lib' $(ADAPTER_OBJECTS) -L$(BUILD) -ltilecache -ldl -o $@

clean:
	rm -rf $(BUILD)

include docs/man/rules.mk
include pkgconfig/rules.mk
include pkgconfig/wheel.mk
include test/rules.mk
include test/robustness/faults/rules.mk
include test/integration/cxx/rules.mk
include test/tool/rules.mk
include test/compat/rules.mk
include test/robustness/instrumented/rules.mk
include test/readers/producers/rules.mk
include test/readers/listing/rules.mk
include test/tool/tune/rules.mk
include test/robustness/fuzz/rules.mk
include test/readers/producers/tuning.mk
include test/readers/producers/triton.mk
include test/readers/producers/ffi.mk
include test/hip/rules.mk
include test/integration/frameworks/rules.mk
include test/integration/wheel/rules.mk
include test/gpu/rules.mk
include test/gpu/tuning/rules.mk
include test/bench/rules.mk
include test/gpu/ffi/rules.mk
include test/export/rules.mk
include test/robustness/limits/rules.mk
include test/integration/deployment/rules.mk
include test/robustness/aarch64/rules.mk
include docs/examples/rules.mk
-include .ci/rules.mk
-include $(if $(wildcard $(BUILD)/obj),$(call find_files,$(BUILD)/obj,*.d))
