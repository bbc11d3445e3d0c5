# The libraries that the analyzer reads ELF and DWARF with. Each variable can be set on make's command line.

PKG_CONFIG ?= pkg-config

# Debian keeps libdwarf's headers in include/libdwarf. Debian 12 has no pkg-config file to say so,
# and Debian 13's names a directory that does not exist.
ifeq ($(shell $(PKG_CONFIG) --exists libdwarf 2>/dev/null && echo yes),yes)
DEBIAN_LIBDWARF := $(wildcard $(shell $(PKG_CONFIG) --variable=includedir libdwarf)/libdwarf)
LIBDWARF_CFLAGS ?= $(shell $(PKG_CONFIG) --cflags libdwarf) $(DEBIAN_LIBDWARF:%=-isystem %)
LIBDWARF_LIBS ?= $(shell $(PKG_CONFIG) --libs libdwarf)
else
LIBDWARF_CFLAGS ?= -isystem /usr/include/libdwarf
LIBDWARF_LIBS ?= -ldwarf
endif

SYMBOLS_CFLAGS ?= $(LIBDWARF_CFLAGS)
SYMBOLS_LIBS ?= $(LIBDWARF_LIBS) -lelf -liberty -lz -lzstd -ldl
SYMBOLS_CFLAGS := $(SYMBOLS_CFLAGS)
SYMBOLS_LIBS := $(SYMBOLS_LIBS)
