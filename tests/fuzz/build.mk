# `make fuzzer` builds $(BUILD)/fuzz/fuzz_trace, which needs clang. To run it for long:
#
#     PYTHONPATH=tests python3 -m support.fuzz_seeds corpus
#     build/fuzz/fuzz_trace -max_total_time=1200 corpus

FUZZ_CC ?= clang
FUZZ_FLAGS := -O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all

FUZZ_SOURCES := $(wildcard tests/fuzz/*.c) analyzer/elf/range_map.c analyzer/cli/formats.c \
	$(filter-out $(foreach layer,elf dwarf symbols arguments cli,analyzer/$(layer)/%), \
		$(ANALYZER_SOURCES))
FUZZ_OBJECTS := $(FUZZ_SOURCES:%.c=$(BUILD)/obj/fuzz/%.o)

.PHONY: fuzzer

fuzzer: $(BUILD)/fuzz/fuzz_trace

$(BUILD)/fuzz/fuzz_trace: $(FUZZ_OBJECTS) $(ANALYZER_ASSETS:%=$(BUILD)/obj/%.o)
	@mkdir -p $(@D)
	$(FUZZ_CC) $(FUZZ_FLAGS) $^ -o $@ -liberty -lz -lzstd -lm -lresolv

$(BUILD)/obj/fuzz/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(BASE_FLAGS) $(FUZZ_FLAGS) -MMD -MP -c $< -o $@
