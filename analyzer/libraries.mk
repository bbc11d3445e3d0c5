# The libraries that the analyzer reads ELF and DWARF with. Each variable can be set on make's command line.

PKG_CONFIG ?= pkg-config

# Debian 12's libdwarf has no pkg-config file, and keeps its headers in a directory of their own.
ifeq ($(shell $(PKG_CONFIG) --exists libdwarf 2>/dev/null && echo yes),yes)
LIBDWARF_CFLAGS ?= $(shell $(PKG_CONFIG) --cflags libdwarf)
LIBDWARF_LIBS ?= $(shell $(PKG_CONFIG) --libs libdwarf)
else
LIBDWARF_CFLAGS ?= -isystem /usr/include/libdwarf
LIBDWARF_LIBS ?= -ldwarf
endif

SYMBOLS_CFLAGS ?= $(LIBDWARF_CFLAGS)
SYMBOLS_LIBS ?= $(LIBDWARF_LIBS) -lelf -liberty -lz -lzstd -ldl
SYMBOLS_CFLAGS := $(SYMBOLS_CFLAGS)
SYMBOLS_LIBS := $(SYMBOLS_LIBS)
