# Where things are installed. Each directory can be given in capitals, or by its GNU name.

prefix = /usr/local
exec_prefix = $(PREFIX)
bindir = $(exec_prefix)/bin
libdir = $(exec_prefix)/lib
includedir = $(PREFIX)/include
datarootdir = $(PREFIX)/share
datadir = $(datarootdir)
mandir = $(DATADIR)/man
docdir = $(DATADIR)/doc/cprof

PREFIX ?= $(prefix)
BINDIR ?= $(bindir)
LIBDIR ?= $(libdir)
INCLUDEDIR ?= $(includedir)
DATADIR ?= $(datadir)
MANDIR ?= $(mandir)
DOCDIR ?= $(docdir)
PKGCONFIGDIR ?= $(LIBDIR)/pkgconfig
CMAKEDIR ?= $(LIBDIR)/cmake/cprof
COMPLETIONDIR ?= $(DATADIR)/bash-completion/completions

# Only some shells expand the tilde in PREFIX=~/.local.
override PREFIX := $(patsubst ~/%,$(HOME)/%,$(PREFIX))

# Installed files find each other by relative paths, so that the whole tree can be moved.
relative = $(shell realpath -ms --relative-to="$(1)/" "$(2)/")
from_bindir = $(call relative,$(BINDIR),$(1))

# Written only when it changes, so that `make install PREFIX=DIR` after `make` builds nothing.
LAYOUT_HEADER := $(BUILD)/obj/layout.h

.PHONY: always

$(LAYOUT_HEADER): always
	@mkdir -p $(@D)
	@line='#define CPROF_LIBDIR_FROM_BINDIR "$(call from_bindir,$(LIBDIR))"'; \
	    [ "$$line" = "$$(cat $@ 2>/dev/null)" ] || echo "$$line" >$@
