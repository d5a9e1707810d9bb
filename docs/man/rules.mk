# The man pages, made from the tool's help, the headers and format.md. A cross build needs an
# EMULATOR to run the tool, or else an empty MANDIR, which leaves the pages out.

MAN := $(BUILD)/man
AWK ?= awk
PUBLIC_HEADERS := $(sort $(wildcard include/*.h include/tilecache/*.h))
write_page = $(call announce,MAN,$@)$(AWK) -v version=$(VERSION) $(2) -f docs/man/roff.awk -f docs/man/$(1).awk

all: $(if $(MANDIR),$(MAN)/man1/tilecache.1 $(MAN)/man3/tilecache.h.3 $(MAN)/man5/tilecache.5)

$(MAN)/man1/tilecache.1: $(TOOL) docs/man/tool.awk docs/man/roff.awk
	@mkdir -p $(@D)
	$(EMULATOR) $(TOOL) --help >$(MAN)/help || { \
		echo 'The man pages need the tool to run here: set EMULATOR, or leave MANDIR empty.' >&2; \
		exit 1; }
	for verb in $$(sed -n '/^Verbs:/,/^$$/s/^  \([^ ]*\).*/\1/p' $(MAN)/help); do \
		$(EMULATOR) $(TOOL) $$verb --help || exit; \
	done >$(MAN)/verbs
	$(call write_page,tool) $(MAN)/help $(MAN)/verbs >$@

$(MAN)/man3/tilecache.h.3: $(PUBLIC_HEADERS) docs/man/calls.awk docs/man/roff.awk
	rm -rf $(@D) && mkdir -p $(@D)
	$(call write_page,calls,-v directory=$(@D)) $(PUBLIC_HEADERS)

$(MAN)/man5/tilecache.5: docs/format.md docs/man/format.awk docs/man/roff.awk
	@mkdir -p $(@D)
	$(call write_page,format) $< >$@
