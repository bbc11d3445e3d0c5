#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/code/frame_rules.c"

enum { FUNCTION = 4096, LENGTH = 1000, RETURN_COLUMN = 16 };

// A search table for one function, with its description.
static struct __attribute__((packed, aligned(4))) tables {
    uint8_t encodings[4];
    int32_t frames, count, function, description;
    uint32_t common_size;
    uint8_t common[20];
    uint32_t size, to_common, start, length;
    uint8_t extra, instructions[63];
} tables;

#define DESCRIBE(...)                                                                              \
    describe((const uint8_t[]){__VA_ARGS__}, sizeof((const uint8_t[]){__VA_ARGS__}))

static void describe(const uint8_t *instructions, size_t size)
{
    tables = (struct tables){
        .encodings = {1, 0x1b, ENCODING_UDATA4, ENCODING_DATAREL | ENCODING_SDATA4},
        .count = 1,
        .function = FUNCTION,
        .description = offsetof(struct tables, size),
        .common_size = sizeof tables.common,
        .common = "\0\0\0\0\1zR\0\1\x78\x10\1\x1b", // units of 1 and -8 bytes
        .size = 13 + size,
        .to_common = offsetof(struct tables, to_common) - offsetof(struct tables, common_size),
        .length = LENGTH,
    };
    memcpy(tables.common + 13,
           (uint8_t[]){CFA_DEF_CFA, ARCH_DWARF_SP, 8, CFA_OFFSET | RETURN_COLUMN, 1}, 5);
    memcpy(tables.instructions, instructions, size);
}

static struct frame_rule rule_at(int offset)
{
    return frame_rule_find((const uint8_t *)&tables, (uintptr_t)&tables + FUNCTION + offset);
}

#define assert_ends_at(offset, wanted_base, wanted_offset)                                         \
    do {                                                                                           \
        assert_int_equal(rule_at(offset).base, wanted_base);                                       \
        assert_int_equal(rule_at(offset).end_offset, wanted_offset);                               \
    } while (0)

UNIT_TEST(only_the_functions_own_addresses_have_rules)
{
    DESCRIBE(CFA_NOP);
    assert_int_equal(rule_at(-1).function, 0);
    assert_int_equal(rule_at(0).function, (uintptr_t)&tables + FUNCTION);
    assert_ends_at(LENGTH - 1, BASE_SP, 8);
    assert_int_equal(rule_at(LENGTH).function, 0);
    assert_int_equal(frame_rule_find(NULL, 1).base, BASE_UNKNOWN);
    tables.encodings[0] = 2;
    assert_int_equal(rule_at(0).base, BASE_UNKNOWN);
}

UNIT_TEST(a_rule_changes_at_its_instruction)
{
    DESCRIBE(CFA_ADVANCE_LOC | 1, CFA_DEF_CFA_OFFSET, 0x90, 1, CFA_OFFSET | ARCH_DWARF_FP, 2,
             CFA_ADVANCE_LOC2, 0, 1, CFA_DEF_CFA_REGISTER, ARCH_DWARF_FP, CFA_ADVANCE_LOC1, 3,
             CFA_RESTORE | ARCH_DWARF_FP);
    assert_ends_at(0, BASE_SP, 8);
    assert_ends_at(1, BASE_SP, 144);
    assert_ends_at(256, BASE_SP, 144);
    assert_ends_at(257, BASE_FP, 144);
    assert_int_equal(rule_at(259).fp.place, SAVED_AT_END);
    assert_int_equal(rule_at(259).fp.offset, -16);
    assert_int_equal(rule_at(260).fp.place, SAVED_IN_REGISTER);
    assert_int_equal(rule_at(260).return_address.offset, -8);
}

UNIT_TEST(an_early_return_does_not_change_what_follows)
{
    DESCRIBE(CFA_DEF_CFA_OFFSET, 32, CFA_ADVANCE_LOC | 1, CFA_REMEMBER_STATE, CFA_DEF_CFA_OFFSET, 8,
             CFA_ADVANCE_LOC | 1, CFA_RESTORE_STATE, CFA_ADVANCE_LOC | 1, CFA_RESTORE_STATE);
    assert_ends_at(1, BASE_SP, 8);
    assert_ends_at(2, BASE_SP, 32);
    assert_ends_at(3, BASE_UNKNOWN, 0);
}

UNIT_TEST(a_realigned_frame_is_found_through_its_pointer)
{
    DESCRIBE(CFA_EXPRESSION, ARCH_DWARF_FP, 2, OP_BREG_FP, 0, CFA_DEF_CFA_EXPRESSION, 3, OP_BREG_FP,
             0x78, OP_DEREF);
    assert_ends_at(0, BASE_FP_INDIRECT, -8);
    assert_int_equal(rule_at(0).fp.place, SAVED_AT_FP);
}

UNIT_TEST(the_outermost_frame_has_no_return_address)
{
    DESCRIBE(CFA_UNDEFINED, RETURN_COLUMN);
    assert_int_equal(rule_at(0).return_address.place, SAVED_NOWHERE);
}

UNIT_TEST(what_is_not_understood_is_not_guessed)
{
    DESCRIBE(CFA_DEF_CFA_EXPRESSION, 2, OP_BREG_FP, 0);
    assert_int_equal(rule_at(0).base, BASE_UNKNOWN);
    DESCRIBE(CFA_DEF_CFA, 3, 8);
    assert_int_equal(rule_at(0).base, BASE_UNKNOWN);
    DESCRIBE(0x3f, 0);
    assert_int_equal(rule_at(0).base, BASE_UNKNOWN);
    DESCRIBE(CFA_OFFSET | ARCH_DWARF_FP, 0xff, 0xff, 0xff, 0x7f);
    assert_int_equal(rule_at(0).fp.place, SAVED_UNKNOWN);
    DESCRIBE(CFA_REMEMBER_STATE, CFA_REMEMBER_STATE, CFA_REMEMBER_STATE, CFA_REMEMBER_STATE,
             CFA_REMEMBER_STATE);
    assert_int_equal(rule_at(0).base, BASE_UNKNOWN);
}

UNIT_TEST(another_register_can_be_the_base)
{
    DESCRIBE(CFA_DEF_CFA, ARCH_DWARF_SPARE, 32, CFA_OFFSET | ARCH_DWARF_SPARE, 4,
             CFA_ADVANCE_LOC | 1, CFA_DEF_CFA_REGISTER, ARCH_DWARF_SP);
    assert_int_equal(rule_at(0).other_base, ARCH_DWARF_SPARE + 1);
    assert_int_equal(rule_at(0).spare.offset, -32);
    assert_int_equal(rule_at(1).other_base, 0);
}

UNIT_TEST(a_plt_entry_grows_once_it_has_pushed)
{
    DESCRIBE(CFA_DEF_CFA_EXPRESSION, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, OP_LITERAL + 11, 0x2a, 0x33,
             0x24, 0x22);
    int entry = 16 - (int)((uintptr_t)&tables % 16);
    enum frame_base base = ARCH_MACHINE == EM_X86_64 ? BASE_SP : BASE_UNKNOWN;

    assert_ends_at(entry + 10, base, 8);
    assert_ends_at(entry + 11, base, 16);
    assert_ends_at(entry + 16, base, 8);
}

// The sanitizer sees any read outside the copy.
UNIT_TEST(damaged_tables_are_read_within_their_bounds)
{
    DESCRIBE(CFA_DEF_CFA_EXPRESSION, 3, OP_BREG_FP, 0x78, OP_DEREF);
    size_t whole = offsetof(struct tables, instructions) + 5;

    for (size_t size = 1; size <= whole; size++) {
        uint8_t *copy = memcpy(malloc(size), &tables, size);
        uintptr_t start = (uintptr_t)copy;

        assert_int_equal(frame_rule_find_within(copy, start + FUNCTION, start, start + size).base,
                         size == whole ? BASE_FP_INDIRECT : BASE_UNKNOWN);
        for (size_t change = 0; change < size * 256; change++) {
            copy[change / 256]++;
            frame_rule_find_within(copy, start + FUNCTION, start, start + size);
        }
        free(copy);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_functions_own_addresses_have_rules),
        cmocka_unit_test(a_rule_changes_at_its_instruction),
        cmocka_unit_test(an_early_return_does_not_change_what_follows),
        cmocka_unit_test(a_realigned_frame_is_found_through_its_pointer),
        cmocka_unit_test(the_outermost_frame_has_no_return_address),
        cmocka_unit_test(what_is_not_understood_is_not_guessed),
        cmocka_unit_test(another_register_can_be_the_base),
        cmocka_unit_test(a_plt_entry_grows_once_it_has_pushed),
        cmocka_unit_test(damaged_tables_are_read_within_their_bounds),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
