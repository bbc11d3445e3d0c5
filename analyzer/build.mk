# cprof-analyze. Unit tests and fuzzers use ANALYZER_OBJECTS or ANALYZER_SOURCES, which lack main.

-include analyzer/symbols/libraries.mk

ANALYZER_MAIN := analyzer/cli/main.c
ANALYZER_SOURCES := $(filter-out $(ANALYZER_MAIN),$(wildcard analyzer/*/*.c))
ANALYZER_OBJECTS := $(ANALYZER_SOURCES:%.c=$(BUILD)/obj/%.o)
ANALYZER_FLAGS := $(BASE_FLAGS) $(SYMBOLS_CFLAGS)
ANALYZER_LIBS := $(SYMBOLS_LIBS)

# The assembler includes these, unseen by -MMD.
ANALYZER_ASSETS := $(wildcard analyzer/export/*.js analyzer/export/*.css)

.PHONY: analyzer install-analyzer

analyzer: $(BUILD)/bin/cprof-analyze

$(BUILD)/bin/cprof-analyze: $(ANALYZER_MAIN:%.c=$(BUILD)/obj/%.o) $(ANALYZER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@ $(ANALYZER_LIBS)

$(BUILD)/obj/analyzer/%.o: analyzer/%.c
	@mkdir -p $(@D)
	$(CC) $(ANALYZER_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/analyzer/export/assets.o: $(ANALYZER_ASSETS)

install-analyzer: analyzer
	$(INSTALL) -d "$(DESTDIR)$(BINDIR)"
	$(INSTALL) -m 755 $(BUILD)/bin/cprof-analyze "$(DESTDIR)$(BINDIR)/cprof-analyze"
