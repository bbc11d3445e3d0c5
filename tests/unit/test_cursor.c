#include "analyzer/read/cursor.h"
#include "tests/unit/unit.h"

#include <sys/mman.h>
#include <unistd.h>

enum { WORDS = 50000, SIZE = WORDS * sizeof(uint32_t) };

static uint32_t words[WORDS];

// On a file in which each word holds its own index.
static int open_cursor(void **state)
{
    static struct cursor cursor;

    for (uint32_t index = 0; index < WORDS; index++)
        words[index] = index;
    cursor_open(&cursor, memfd_create("words", 0), SIZE);
    *state = &cursor;
    return write(cursor.descriptor, words, SIZE) != SIZE;
}

static int close_cursor(void **state)
{
    struct cursor *cursor = *state;

    cursor_close(cursor);
    return close(cursor->descriptor);
}

static void reads_across_windows_and_backwards(void **state)
{
    static uint32_t copy[WORDS];
    struct cursor *cursor = *state;

    assert_true(cursor_read(cursor, copy, SIZE));
    assert_memory_equal(copy, words, SIZE);
    cursor->offset = 40;
    assert_true(cursor_read(cursor, copy, sizeof *copy));
    assert_int_equal(copy[0], 10);
}

static void refuses_to_pass_the_end(void **state)
{
    struct cursor *cursor = *state;
    uint64_t word;

    cursor->offset = SIZE - 7;
    assert_false(cursor_read(cursor, &word, sizeof word));
    cursor->offset = UINT64_MAX - 3;
    assert_false(cursor_read(cursor, &word, sizeof word));
}

static void notices_a_file_that_shrinks(void **state)
{
    struct cursor *cursor = *state;

    assert_int_equal(ftruncate(cursor->descriptor, 1000), 0);
    assert_false(cursor_read(cursor, words, SIZE));
    assert_int_equal(cursor->end, 1000);
    assert_int_equal(cursor->error, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(reads_across_windows_and_backwards, open_cursor,
                                        close_cursor),
        cmocka_unit_test_setup_teardown(refuses_to_pass_the_end, open_cursor, close_cursor),
        cmocka_unit_test_setup_teardown(notices_a_file_that_shrinks, open_cursor, close_cursor),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
