# Manual pages, installing and packages.

INSTALL ?= install
LDCONFIG ?= ldconfig

# The runtime's commands need libc alone.
ANALYZER_COMMANDS := $(BUILD)/bin/cprof-analyze
RUNTIME_COMMANDS := $(filter-out $(ANALYZER_COMMANDS),$(COMMANDS))

MAN := $(BUILD)/share/man
pages_of = $(1:$(BUILD)/bin/%=$(MAN)/man1/%.1)
RUNTIME_PAGES := $(call pages_of,$(RUNTIME_COMMANDS) $(WRAPPERS)) $(MAN)/man3/cprof.h.3 \
	$(MAN)/man7/cprof-env.7
ANALYZER_PAGES := $(call pages_of,$(ANALYZER_COMMANDS))

.PHONY: install install-runtime install-analyzer install-strip uninstall dist deb

all: $(RUNTIME_PAGES) $(ANALYZER_PAGES)

$(foreach page,$(RUNTIME_PAGES) $(ANALYZER_PAGES), \
	$(eval $(page): packaging/man/$(subst c++,cc,$(notdir $(page))).in))
$(call pages_of,$(COMMANDS)): $(MAN)/man1/%.1: $(BUILD)/bin/%
$(MAN)/man3/cprof.h.3: include/cprof.h
$(MAN)/man7/cprof-env.7: $(BUILD)/obj/settings.rows

# By the preprocessor, because a cross build may be unable to run what it compiles.
$(BUILD)/obj/settings.rows: runtime/settings/table.inc
	@mkdir -p $(@D)
	$(CC) -E -P -x c $< -o $@ \
	    $$(sed -n 's/^.define \(CACHE_USUAL_MB\) /-D\1=/p' include/cache_layout.h) \
	    -D'SETTING(name,kind,option,letter,value,summary,section,text)=section@name@kind@value@text'

$(MAN)/%: packaging/man/expand.awk Makefile
	@mkdir -p $(@D)
	awk -v version=$(VERSION) -v date=$$(date -ur $(filter %.in,$^) +%F) -v settings=$(filter %.rows,$^) \
	    -v command="$(strip $(EMULATOR) $(filter $(COMMANDS),$^))" -f $< $(filter %.in,$^) >$@

# Installing and uninstalling read the same two lists. A row is $(call $(1),DIRECTORY,FILES,HOW).
define runtime_rows
$(call $(1),$(LIBDIR),$(RUNTIME_FILES),as_library)
$(call $(1),$(INCLUDEDIR),include/cprof.h,as_data)
$(call $(1),$(BINDIR),$(WRAPPERS),as_wrapper)
$(call $(1),$(BINDIR),$(RUNTIME_COMMANDS),as_program)
$(call $(1),$(COMPLETIONDIR),$(RUNTIME_COMMANDS),as_completion)
$(call $(1),$(PKGCONFIGDIR),packaging/cprof.pc.in,as_template)
$(call $(1),$(CMAKEDIR),$(wildcard packaging/cmake/*),as_template)
$(call $(1),$(MANDIR)/man1,$(filter %.1,$(RUNTIME_PAGES)),as_data)
$(call $(1),$(MANDIR)/man3,$(filter %.3,$(RUNTIME_PAGES)),as_data)
$(call $(1),$(MANDIR)/man7,$(filter %.7,$(RUNTIME_PAGES)),as_data)
endef

define analyzer_rows
$(call $(1),$(BINDIR),$(ANALYZER_COMMANDS),as_program)
$(call $(1),$(COMPLETIONDIR),$(ANALYZER_COMMANDS),as_completion)
$(call $(1),$(MANDIR)/man1,$(ANALYZER_PAGES),as_data)
$(call $(1),$(DOCDIR),$(wildcard README.md CHANGELOG.md),as_data)
$(call $(1),$(DOCDIR)/docs,$(wildcard docs/*.*),as_data)
$(call $(1),$(DOCDIR)/examples,$(wildcard examples/*.c),as_data)
endef

define newline


endef

installed = "$(DESTDIR)$(1)/$(notdir $(2:.in=))"
remove_row = rm -f $(foreach file,$(2),$(call installed,$(1),$(file)))
# Not `install -d`, which would change the mode of a directory that is there.
install_row = @umask 022 && mkdir -p "$(DESTDIR)$(1)" \
	$(foreach file,$(2),$(newline)$(call $(3),$(file),$(call installed,$(1),$(file))))

as_data = $(INSTALL) -m 644 $(1) $(2)
as_program = $(INSTALL) -m 755 $(1) $(2)
as_completion = $(call as_data,packaging/completion.bash,$(2))
as_library = $(if $(shell readlink $(1)),ln -sf $(shell readlink $(1)) $(2),$(as_data))
edit = rm -f $(2) && sed $(3) $(1) >$(2) && chmod $(4) $(2)
as_wrapper = $(call edit,$(1),$(2),$(WRAPPER_EDITS),755)
as_template = $(call edit,$(1),$(2),$(TEMPLATE_EDITS),644)

WRAPPER_EDITS = -e 's|^libdir=.*|libdir=$$bindir/"$(call from_bindir,$(LIBDIR))"|' \
	-e 's|^includedir=.*|includedir=$$bindir/"$(call from_bindir,$(INCLUDEDIR))"|'
TEMPLATE_EDITS = -e 's|@VERSION@|$(VERSION)|' \
	-e 's|@PREFIX@|$(shell realpath -ms "$(PREFIX)/" | sed 's/ /\\\\ /g; s/&/\\&/g')|' \
	-e 's|@PREFIX_TO_LIB@|$(call relative,$(PREFIX),$(LIBDIR))|' \
	-e 's|@PREFIX_TO_INCLUDE@|$(call relative,$(PREFIX),$(INCLUDEDIR))|' \
	-e 's|@CMAKE_TO_BIN@|$(call relative,$(CMAKEDIR),$(BINDIR))|' \
	-e 's|@CMAKE_TO_LIB@|$(call relative,$(CMAKEDIR),$(LIBDIR))|' \
	-e 's|@CMAKE_TO_INCLUDE@|$(call relative,$(CMAKEDIR),$(INCLUDEDIR))|' \
	-e 's|@RUN_PATH@|$(if $(filter /usr /usr/,$(PREFIX)),, -Wl,-rpath,$${libdir})|'

update_loader = @PATH=$$PATH:/sbin; if [ -z "$(DESTDIR)" ] && [ -w /etc/ld.so.cache ] && \
	$(LDCONFIG) -vNX 2>/dev/null | grep -q "^$(LIBDIR):"; then echo $(LDCONFIG); $(LDCONFIG); fi

install: install-runtime install-analyzer

install-runtime: runtime $(RUNTIME_PAGES)
	$(call runtime_rows,install_row)
	$(update_loader)

install-analyzer: analyzer $(ANALYZER_PAGES)
	$(call analyzer_rows,install_row)

STRIP ?= $(shell $(CC) -print-prog-name=strip)

install-strip: install
	$(STRIP) $(foreach file,$(COMMANDS),$(call installed,$(BINDIR),$(file)))
	$(STRIP) --strip-debug $(foreach file,$(filter %.so.1 %.link %_static.a,$(RUNTIME_FILES)), \
	    $(call installed,$(LIBDIR),$(file)))

uninstall:
	$(call runtime_rows,remove_row)
	$(call analyzer_rows,remove_row)
	rmdir "$(DESTDIR)$(CMAKEDIR)" "$(DESTDIR)$(DOCDIR)/docs" "$(DESTDIR)$(DOCDIR)/examples" \
	    "$(DESTDIR)$(DOCDIR)" 2>/dev/null || :
	$(update_loader)

dist:
	@mkdir -p $(BUILD)
	packaging/make-tarball cprof-$(VERSION) $(BUILD)

deb:
	rm -rf $(BUILD)/deb
	$(MAKE) install-strip DESTDIR=$(BUILD)/deb/debian/cprof PREFIX=/usr \
	    LIBDIR=/usr/lib/$$(dpkg-architecture -qDEB_HOST_MULTIARCH)
	packaging/debian/make-package $(VERSION) $(BUILD)/deb $(BUILD)
