// A field that is added to the profile, and not to the pack's columns, would be lost in silence.
#include "analyzer/pack/layout.h"
#include "tests/unit/unit.h"

#include <string.h>

// Only gcc can tell a field from padding.
#if __has_builtin(__builtin_clear_padding)
static void check_bytes(enum table_id id, const unsigned char *is_field, size_t size)
{
    const struct pack_table *table = &pack_tables[id];

    assert_int_equal(table->row_size, size);
    for (size_t byte = 0; byte < size; byte++) {
        int columns = 0;

        for (size_t index = 0; index < table->column_count; index++)
            columns += byte - table->columns[index].offset < table->columns[index].size;
        if (columns != (is_field[byte] != 0))
            fail_msg("byte %zu of a row of %s is in %d columns", byte, table->name, columns);
    }
}

// What follows the type may clear the fields that are never stored.
#define CHECK_ROW(id, type, ...)                                                                   \
    do {                                                                                           \
        type row;                                                                                  \
        memset(&row, 0xff, sizeof row);                                                            \
        __VA_ARGS__;                                                                               \
        __builtin_clear_padding(&row);                                                             \
        check_bytes(id, (const unsigned char *)&row, sizeof row);                                  \
    } while (0)
#else
#define CHECK_ROW(id, ...) skip()
#endif

UNIT_TEST(every_field_has_one_column)
{
    CHECK_ROW(TABLE_PROCESSES, struct process);
    CHECK_ROW(TABLE_THREADS, struct thread, row.filtered_calls = 0);
    CHECK_ROW(TABLE_MODULES, struct module);
    CHECK_ROW(TABLE_MAPPINGS, struct mapping);
    CHECK_ROW(TABLE_FUNCTIONS, struct function);
    CHECK_ROW(TABLE_SITES, struct site);
    CHECK_ROW(TABLE_PATHS, struct path);
    CHECK_ROW(TABLE_TALLIES, struct tally);
    CHECK_ROW(TABLE_EDGES, struct edge);
    CHECK_ROW(TABLE_HITS, struct hit);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_field_has_one_column)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
