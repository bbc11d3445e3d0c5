# cprof-analyze. Unit tests and fuzzers link ANALYZER_OBJECTS, which lack main.

-include analyzer/libraries.mk

ANALYZER_MAIN := analyzer/cli/main.c
ANALYZER_SOURCES := $(filter-out $(ANALYZER_MAIN),$(wildcard analyzer/*/*.c runtime/decode/*.c))
ANALYZER_ASSETS := $(wildcard $(foreach kind,js css html,analyzer/export/*.$(kind) analyzer/page/browser/*.$(kind)))
ANALYZER_OBJECTS := $(ANALYZER_SOURCES:%.c=$(BUILD)/obj/%.o) $(ANALYZER_ASSETS:%=$(BUILD)/obj/%.o)
ANALYZER_FLAGS := $(BASE_FLAGS) $(SYMBOLS_CFLAGS)
# libresolv, a part of glibc, encodes base64.
ANALYZER_LIBS := $(SYMBOLS_LIBS) -lz -lm -lresolv

COMMANDS += $(BUILD)/bin/cprof-analyze

.PHONY: analyzer

analyzer: $(BUILD)/bin/cprof-analyze

$(BUILD)/bin/cprof-analyze: $(ANALYZER_MAIN:%.c=$(BUILD)/obj/%.o) $(ANALYZER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@ $(ANALYZER_LIBS)

# Tried first, so that a missing library is named once, with the way out.
LIBRARIES_FOUND := $(BUILD)/obj/libraries-found

$(LIBRARIES_FOUND):
	@mkdir -p $(@D)
	@echo 'int main(void) { return 0; }' | $(CC) $(SYMBOLS_CFLAGS) $(CPPFLAGS) $(CFLAGS) -w \
	    $(addprefix -include ,libdwarf.h gelf.h libiberty/demangle.h zlib.h zstd.h) -x c - -x none \
	    $(LDFLAGS) -o $@ $(ANALYZER_LIBS) || { \
	    echo 'cprof-analyze needs libdwarf, libelf, libiberty, zlib and libzstd, with their headers.'; \
	    echo 'On Debian, scripts/setup build installs them. `make runtime` needs none.'; false; } >&2

# The runtime and the `cprof` command share some objects, which need none of them.
$(filter-out $(COMMAND_OBJECTS) $(BUILD)/obj/runtime/%, \
	$(ANALYZER_MAIN:%.c=$(BUILD)/obj/%.o) $(ANALYZER_OBJECTS)): | $(LIBRARIES_FOUND)

$(BUILD)/obj/analyzer/%.o: analyzer/%.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(LIBRARY_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(foreach layer,elf dwarf symbols arguments,$(BUILD)/obj/analyzer/$(layer)/%.o): \
	LIBRARY_FLAGS := $(SYMBOLS_CFLAGS)

# flamegraph.js becomes the string asset_flamegraph_js.
$(ANALYZER_ASSETS:%=$(BUILD)/obj/%.o): $(BUILD)/obj/%.o: %
	@mkdir -p $(@D)
	{ echo 'const char asset_$(subst .,_,$(<F))[] ='; \
	  od -An -v -to1 $< | sed 's/ /\\/g; s/.*/"&"/'; echo ';'; } > $(@:.o=.c)
	$(CC) $(CPPFLAGS) $(CFLAGS) -c $(@:.o=.c) -o $@
