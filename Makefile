# `make` builds into $(BUILD), laid out as it is installed. It installs no packages.
# docs/installing.md describes the targets and the variables.

VERSION := 0.2.0

BUILD ?= build
CFLAGS ?= -O2 -g

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 \
	$(if $(WERROR),-Werror)
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -DCPROF_VERSION='"$(VERSION)"' -I. -Iinclude $(WARNINGS)

.DELETE_ON_ERROR:
.PHONY: all test check lint clean

all: runtime analyzer

test check:
	scripts/test

lint:
	scripts/lint

clean:
	rm -rf $(BUILD)

include packaging/directories.mk
include runtime/build.mk
include runtime/probes/build.mk
include tools/build.mk
include analyzer/build.mk
include packaging/build.mk
include tests/build.mk

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
