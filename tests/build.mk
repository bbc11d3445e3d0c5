# What the tests need. scripts/test builds it and runs them.

SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/test_*.c))

.PHONY: test-build unit-tests

# An installed copy in prefix/; the analyzer and the unit tests under ASan and UBSan in sanitized/.
test-build: all
	rm -rf $(BUILD)/prefix
	$(MAKE) install PREFIX=$(abspath $(BUILD))/prefix DESTDIR=
	$(MAKE) analyzer unit-tests BUILD=$(BUILD)/sanitized CFLAGS="-O1 -g $(SANITIZERS)"
	ln -sfn sanitized/unit $(BUILD)/unit

unit-tests: $(UNIT_TESTS)

# A runtime test includes the files that it tests: the runtime's names are all hidden.
$(BUILD)/unit/test_runtime_%: tests/unit/test_runtime_%.c $(wildcard runtime/*/*.[ch] include/*.h)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(BASE_FLAGS) $(LDFLAGS) $< -o $@ -lcmocka

$(BUILD)/unit/test_pack_layout: tests/unit/test_pack_layout.c $(wildcard analyzer/model/*)
	@mkdir -p $(@D)
	gcc $(CPPFLAGS) $(CFLAGS) $(BASE_FLAGS) $(LDFLAGS) $< -o $@ -lcmocka

$(BUILD)/unit/%: tests/unit/%.c $(ANALYZER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CPPFLAGS) $(CFLAGS) $(ANALYZER_FLAGS) $(LDFLAGS) $^ -o $@ $(ANALYZER_LIBS) -lcmocka

-include tests/fuzz/build.mk

.PHONY: print-analyzer-flags

print-analyzer-flags:
	@$(info $(subst ',,$(ANALYZER_FLAGS))):
