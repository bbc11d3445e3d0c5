#include "tools/sampler/go_frames.h"

#include "runtime/os/arch.h"

#include <string.h>

#define MAGIC_OF_1_18 0xfffffff0
#define MAGIC_OF_1_20 0xfffffff1

// Offsets in the table's header, and in a function's entry.
enum { INSTRUCTION_SIZE = 6, FUNCTION_COUNT = 8, TEXT_START = 24, VALUES = 56, FUNCTIONS = 64 };
enum { FRAME_SIZES = 16, FLAGS_OF_1_18 = 37, FLAGS_OF_1_20 = 41 };

enum { IS_OUTERMOST = 1 << 0, SWITCHES_STACKS = 1 << 1 };

// 0 past the table's end.
static uint64_t number_at(const struct go_table *table, uint64_t offset, size_t size)
{
    uint64_t number = 0;

    if (offset < table->size && size <= table->size - offset)
        memcpy(&number, table->bytes + offset, size);
    return number;
}

static uint32_t read_varint(const struct go_table *table, uint64_t *offset)
{
    uint32_t number = 0, byte = 0x80;

    for (unsigned shift = 0; byte & 0x80 && shift < 32; shift += 7) {
        byte = (uint32_t)number_at(table, (*offset)++, 1);
        number |= (byte & 0x7f) << shift;
    }
    return number;
}

// A series is pairs: a change of the value, and the length of the code that has the new one.
static bool find_value(const struct go_table *table, uint64_t series, uint64_t distance,
                       int32_t *value)
{
    uint32_t current = UINT32_MAX;

    for (uint64_t covered = 0; covered <= distance;) {
        uint32_t change = read_varint(table, &series);

        if (change == 0 && (covered != 0 || series > table->size))
            return false;
        current += change & 1 ? ~(change >> 1) : change >> 1;
        covered += read_varint(table, &series) * number_at(table, INSTRUCTION_SIZE, 1);
    }
    *value = (int32_t)current;
    return *value >= 0;
}

static void set_frame_size(struct frame_rule *rule, int32_t size)
{
    rule->base = BASE_SP;
    rule->end_offset = (int32_t)((uint32_t)rule->end_offset + size);
    rule->fp.place = rule->spare.place = SAVED_UNKNOWN;
    if (!ARCH_RETURN_ADDRESS_ON_TOP && size != 0) // it is saved at the frame's bottom
        rule->return_address = (struct saved_register){-size, SAVED_AT_END};
}

bool go_frame_rule(const struct go_table *table, uint64_t address, struct frame_rule *rule)
{
    uint64_t magic = number_at(table, 0, 4), functions = number_at(table, FUNCTIONS, 8);
    uint64_t text = number_at(table, TEXT_START, 8) ?: table->text;
    uint64_t low = 0, count = (uint32_t)number_at(table, FUNCTION_COUNT, 8), high = count + 1;

    // Each function has its start and its entry's place; one more start follows the last.
    while (low < high) {
        uint64_t middle = (low + high) / 2;

        if (text + number_at(table, functions + 8 * middle, 4) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    if ((magic != MAGIC_OF_1_18 && magic != MAGIC_OF_1_20) || low == 0 || low > count)
        return false;

    uint64_t start = text + number_at(table, functions + 8 * (low - 1), 4);
    uint64_t entry = functions + number_at(table, functions + 8 * (low - 1) + 4, 4);
    uint64_t sizes = number_at(table, entry + FRAME_SIZES, 4);
    uint64_t flags =
        number_at(table, entry + (magic == MAGIC_OF_1_18 ? FLAGS_OF_1_18 : FLAGS_OF_1_20), 1);
    int32_t size;

    *rule = frame_rule_at_entry();
    rule->function = start;
    rule->base = BASE_UNKNOWN;
    if (flags & IS_OUTERMOST)
        rule->return_address.place = SAVED_NOWHERE;
    else if (!(flags & SWITCHES_STACKS) && sizes != 0 &&
             find_value(table, number_at(table, VALUES, 8) + sizes, address - start, &size))
        set_frame_size(rule, size);
    return true;
}
