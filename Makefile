# `make` builds into $(BUILD), laid out as it is installed. It installs no packages.

VERSION := 0.1.0

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include
BUILD ?= build

CFLAGS ?= -O2 -g
INSTALL ?= install

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	$(if $(WERROR),-Werror)
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -DCPROF_VERSION='"$(VERSION)"' -I. -Iinclude $(WARNINGS)

.DELETE_ON_ERROR:
.PHONY: all install test lint clean

all: runtime analyzer

install: install-runtime install-analyzer

test:
	scripts/test

lint:
	scripts/lint

clean:
	rm -rf $(BUILD)

include runtime/build.mk
-include runtime/probes/build.mk
include analyzer/build.mk
-include tools/build.mk
include tests/build.mk

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
