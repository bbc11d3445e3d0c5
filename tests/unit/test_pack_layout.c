// A field that is added to the profile, and not to its schema, would be lost in silence by a pack.
// Only gcc can tell a field from padding, so it compiles this test whatever CC is.
#include "tests/unit/unit.h"

#include "analyzer/model/schema.c"

#include <string.h>

#ifdef __clang_analyzer__
void __builtin_clear_padding(void *object);
#endif

// Only the analyzer's filters set the first, and a pack is never filtered. The analyzer has its own
// titles for metrics, and works out functions' labels.
static bool is_unstored(int table, size_t byte)
{
    return (table == TABLE(threads) &&
            byte - offsetof(struct thread, filtered_calls) < sizeof(int64_t)) ||
           (table == TABLE(metrics) && byte - offsetof(struct metric, title) < sizeof(char *)) ||
           (table == TABLE(functions) &&
            byte - offsetof(struct function, labels) < sizeof(struct function_labels));
}

static void check_bytes(int table, const unsigned char *is_field, size_t size)
{
    assert_int_equal(schemas[table].row_size, size);
    assert_in_range(size, 1, LARGEST_ROW);
    for (size_t byte = 0; byte < size; byte++) {
        int columns = 0;

        each_column(column, table) columns += byte - column->offset < column->size;
        if (columns != (is_field[byte] != 0 && !is_unstored(table, byte)))
            fail_msg("byte %zu of a row of %s is in %d columns", byte, schemas[table].name,
                     columns);
    }
}

UNIT_TEST(every_field_has_one_column){
#undef SCHEMA
#define SCHEMA(...)                                                                                \
    {                                                                                              \
        __typeof__(*((struct profile *)0)->ROWS.items) row;                                        \
        memset(&row, 0xff, sizeof row);                                                            \
        __builtin_clear_padding(&row);                                                             \
        check_bytes(TABLE(ROWS), (const unsigned char *)&row, sizeof row);                         \
    }
#include "analyzer/model/schema.inc"
}

UNIT_TEST(every_table_has_a_schema_with_its_keys_and_its_owner_first)
{
    for (int table = 0; table < TABLE_COUNT; table++) {
        const struct column_schema *first = schemas[table].columns;

        assert_non_null(first);
        each_column(column, table) assert_true(column == first || column->rule != MERGE_KEY ||
                                               column[-1].rule == MERGE_KEY);
        if (schemas[table].owner == OWNER_PROCESS)
            assert_int_equal(first->target, TABLE(processes));
        if (schemas[table].owner == OWNER_TALLY)
            assert_true(first[0].target == TABLE(threads) && first[1].target == TABLE(paths));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_field_has_one_column),
        cmocka_unit_test(every_table_has_a_schema_with_its_keys_and_its_owner_first)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
