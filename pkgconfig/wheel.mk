# What the wheel adds to the Python package. pkgconfig/wheel_hook.py makes `wheel-files`.
.PHONY: wheel wheel-files wheel-needs

PYTHON ?= python3
WHEEL_FILES := $(BUILD)/wheel-files
WHEEL_PACKAGE := $(WHEEL_FILES)/tilecache

# Our dependencies are linked in and hidden, so that the wheel needs only glibc.
STATIC_PACKAGE_LIBS = -Wl,-Bstatic,--exclude-libs,ALL $(shell $(PKG_CONFIG) --libs $(PACKAGES)) \
	-Wl,-Bdynamic -ldl -pthread
PACKAGE_NOTICES := libjansson-dev libxxhash-dev libsodium-dev

# It builds first, so that the make which pip starts cannot race with this one.
wheel: all
	rm -rf $(BUILD)/wheels
	BUILD='$(BUILD)' $(PYTHON) -m pip wheel --quiet --no-deps --wheel-dir $(BUILD)/wheels .

wheel-needs:
	$(PKG_CONFIG) --exists $(PACKAGES) || { \
		echo 'Building needs a C compiler, pkg-config, and the development files of jansson,'; \
		echo 'xxHash and libsodium. On Debian or Ubuntu, install these packages:'; \
		echo '    gcc libc6-dev make pkg-config $(PACKAGE_NOTICES)'; exit 1; } >&2

# A wheel cannot hold a link, so the name that -ltilecache finds is a script for the linker.
wheel-files: INCLUDEDIR_FROM_LIBDIR = ../include
wheel-files: $(LIB_OBJECTS) $(TOOL_OBJECTS) $(ADAPTERS)
	rm -rf $(WHEEL_FILES)
	mkdir -p $(addprefix $(WHEEL_PACKAGE)/,lib/pkgconfig lib/cmake/tilecache licenses)
	$(LINK) -s $(SHARED_FLAGS) $(LIB_OBJECTS) $(STATIC_PACKAGE_LIBS) -o $(WHEEL_PACKAGE)/lib/$(SONAME)
	$(LINK) -s $(TOOL_OBJECTS) $(LIB_OBJECTS) $(STATIC_PACKAGE_LIBS) -lm -o $(WHEEL_PACKAGE)/program
	echo 'INPUT($(SONAME))' >$(WHEEL_PACKAGE)/lib/libtilecache.so
	cp -R $(ADAPTERS) include $(WHEEL_PACKAGE)
	$(FILL_TEMPLATE) pkgconfig/wheel.pc.in >$(WHEEL_PACKAGE)/lib/pkgconfig/tilecache.pc
	for file in tilecache-config.cmake tilecache-config-version.cmake; do \
		$(FILL_TEMPLATE) pkgconfig/$$file.in >$(WHEEL_PACKAGE)/lib/cmake/tilecache/$$file || exit; \
	done
	for package in $(PACKAGE_NOTICES); do \
		notice=/usr/share/doc/$$package/copyright; \
		[ ! -e $$notice ] || cp $$notice $(WHEEL_PACKAGE)/licenses/$${package%-dev} || exit; \
	done
