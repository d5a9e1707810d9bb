# Installing, uninstalling, and the source tarball.
.PHONY: install uninstall dist distcheck

CMAKEDIR = $(LIBDIR)/cmake/tilecache
BASH_COMPLETION_DIR ?= $(DATADIR)/bash-completion/completions
ZSH_COMPLETION_DIR ?= $(DATADIR)/zsh/site-functions

# The CMake package finds everything from where it lies, so it can be moved.
INCLUDEDIR_FROM_LIBDIR = $(shell realpath -sm --relative-to='$(LIBDIR)' '$(INCLUDEDIR)')

TEMPLATE_VARIABLES := PREFIX LIBDIR INCLUDEDIR INCLUDEDIR_FROM_LIBDIR VERSION SONAME
as_replacement = $(subst |,\|,$(subst &,\&,$(subst \,\\,$(1))))
FILL_TEMPLATE = sed $(foreach name,$(TEMPLATE_VARIABLES), \
	-e 's|@$(name)@|$(call as_replacement,$($(name)))|')

# $(1) is the file's name, and $(2) its directory.
install_template = $(FILL_TEMPLATE) pkgconfig/$(1).in >'$(DESTDIR)$(2)/$(1)' && \
	chmod 644 '$(DESTDIR)$(2)/$(1)'
install_into = install -D -m 644 -t '$(DESTDIR)$(1)'

install: all
	$(call announce,INSTALL,$(DESTDIR)$(PREFIX))
	install -D -m 755 -t '$(DESTDIR)$(BINDIR)' $(TOOL)
	$(call install_into,$(INCLUDEDIR)) include/*.h include/*.hpp
	$(call install_into,$(INCLUDEDIR)/tilecache) include/tilecache/*.h
	$(call install_into,$(LIBDIR)) $(STATIC)
	install -m 755 $(SHARED).$(VERSION) '$(DESTDIR)$(LIBDIR)'
	ln -sf libtilecache.so.$(VERSION) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libtilecache.so'
	install -d '$(DESTDIR)$(LIBDIR)/pkgconfig' '$(DESTDIR)$(CMAKEDIR)'
	$(call install_template,tilecache.pc,$(LIBDIR)/pkgconfig)
	$(call install_template,tilecache-config.cmake,$(CMAKEDIR))
	$(call install_template,tilecache-config-version.cmake,$(CMAKEDIR))
	$(call install_into,$(PYTHONDIR)/tilecache) src/python/tilecache/*.py src/python/tilecache/py.typed
	$(call install_into,$(PYTHONDIR)/tilecache/_export) src/python/tilecache/_export/*.py
	install -m 755 $(ADAPTERS) '$(DESTDIR)$(PYTHONDIR)/tilecache'
	ln -sfr '$(DESTDIR)$(LIBDIR)/libtilecache.so.$(VERSION)' '$(DESTDIR)$(PYTHONDIR)/tilecache/library'
	ln -sfr '$(DESTDIR)$(BINDIR)/tilecache' '$(DESTDIR)$(PYTHONDIR)/tilecache/program'
	install -D -m 644 src/completion/tilecache.bash '$(DESTDIR)$(BASH_COMPLETION_DIR)/tilecache'
	install -D -m 644 src/completion/tilecache.zsh '$(DESTDIR)$(ZSH_COMPLETION_DIR)/_tilecache'
ifneq ($(MANDIR),)
	$(call install_into,$(MANDIR)/man1) $(MAN)/man1/*.1
	$(call install_into,$(MANDIR)/man3) $(MAN)/man3/*.3
	$(call install_into,$(MANDIR)/man5) $(MAN)/man5/*.5
endif

OWN_DIRECTORIES = '$(DESTDIR)$(INCLUDEDIR)/tilecache' '$(DESTDIR)$(CMAKEDIR)' \
	'$(DESTDIR)$(PYTHONDIR)/tilecache/_export' '$(DESTDIR)$(PYTHONDIR)/tilecache' \
	'$(DESTDIR)$(DATADIR)/tilecache/python' '$(DESTDIR)$(DATADIR)/tilecache'

# An installation into a scratch directory tells which files there are. Even `make -n` runs a line
# that names $(MAKE), and then that directory stays empty.
uninstall: all
	stage=$$(mktemp -d) && trap 'rm -rf "$$stage"' EXIT && \
	$(MAKE) --silent --old-file=all install DESTDIR="$$stage" && \
	find "$$stage" ! -type d -printf '%P\0' | xargs -0 -I '{}' rm -f '$(DESTDIR)/{}'
	rm -rf '$(DESTDIR)$(PYTHONDIR)/tilecache/__pycache__' \
		'$(DESTDIR)$(PYTHONDIR)/tilecache/_export/__pycache__'
	for directory in $(OWN_DIRECTORIES); do \
		[ ! -d "$$directory" ] || rmdir --ignore-fail-on-non-empty "$$directory"; \
	done

DIST := libtilecache-$(VERSION)
TARBALL := $(BUILD)/$(DIST).tar.gz

dist:
	@mkdir -p $(BUILD)
	$(call announce,TAR,$(TARBALL))pkgconfig/make_tarball.sh $(DIST) $(TARBALL)

distcheck: dist
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && \
	tar -xzf $(TARBALL) -C "$$scratch" && $(MAKE) -C "$$scratch/$(DIST)" BUILD=build test
