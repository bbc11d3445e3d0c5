#include "analyzer/model/rows.h"

#include <string.h>

// Sizes that are constants let the compiler make each copy one instruction.
int64_t cell_read(const void *row, const struct column_schema *column)
{
    const char *field = (const char *)row + column->offset;
    int64_t wide;
    uint32_t narrow;

    if (column->size == sizeof(bool))
        return *field;
    if (column->size == sizeof wide)
        return *(int64_t *)memcpy(&wide, field, sizeof wide);
    memcpy(&narrow, field, sizeof narrow);
    return column->kind == COLUMN_SIGNED ? (int32_t)narrow : (int64_t)narrow;
}

void cell_write(void *row, const struct column_schema *column, int64_t value)
{
    char *field = (char *)row + column->offset;

    if (column->size == sizeof(bool))
        *field = (char)value;
    else if (column->size == sizeof value)
        memcpy(field, &value, sizeof value);
    else
        memcpy(field, &(uint32_t){value}, sizeof(uint32_t));
}

size_t rows_end(const struct profile *profile, int table, size_t first, uint32_t limit)
{
    while (first < profile_rows(profile, table)->count && row_owner(profile, table, first) < limit)
        first++;
    return first;
}

uint32_t rows_append(struct profile *profile, int table, const void *row)
{
    struct rows *rows = profile_rows(profile, table);
    size_t size = schemas[table].row_size;

    if (rows->count == rows->capacity)
        rows->items = array_grow(rows->items, &rows->capacity, rows->count + 1, size);
    memcpy(rows->items + rows->count * size, row, size);
    return rows->count++;
}

struct key {
    uint64_t first, second;
};

// A map's key has four words. When they are full, their number stands for them: `numbers` is
// `index->key_starts`, or NULL to give out no new number.
static struct key key_of(const struct row_index *index, struct map *numbers, int table,
                         const void *row)
{
    uint32_t words[4] = {0};
    size_t used = 0;

    each_column(column, table) {
        if (column->rule != MERGE_KEY)
            break;

        uint64_t cell = cell_read(row, column);

        for (size_t done = 0; done < column->size; done += sizeof *words, cell >>= 32) {
            if (used == COUNT_OF(words)) {
                struct key start = {map_pair(words[0], words[1]), map_pair(words[2], words[3])};

                words[0] = numbers ? map_number(numbers, start.first, start.second)
                                   : map_find(&index->key_starts, start.first, start.second);
                words[2] = words[3] = 0;
                used = 1;
            }
            words[used++] = cell;
        }
    }
    return (struct key){map_pair(words[0], words[1]), map_pair(words[2], words[3])};
}

uint32_t rows_find(const struct row_index *index, int table, const void *row)
{
    struct key key = key_of(index, NULL, table, row);

    return map_find(&index->rows, key.first, key.second);
}

void row_merge(void *row, int table, const void *more)
{
    int winner = 0; // of the column before: above 0 for `more`, below for `row`

    each_column(column, table) {
        if (column->rule <= MERGE_KEY)
            continue;

        int64_t old = cell_read(row, column), new = cell_read(more, column);

        if (column->rule == MERGE_SUM || column->rule == MERGE_OR) {
            cell_write(row, column, column->rule == MERGE_SUM ? amount_sum(old, new) : old | new);
            continue;
        }
        if (column->rule != MERGE_FOLLOW || winner == 0)
            winner = column->rule == MERGE_MAX ? COMPARE(new, old) : COMPARE(old, new);
        if (winner > 0)
            cell_write(row, column, new);
    }
}

uint32_t rows_merge(struct profile *profile, int table, struct row_index *index, const void *row)
{
    struct key key = key_of(index, &index->key_starts, table, row);
    uint32_t *slot = map_slot(&index->rows, key.first, key.second);

    if (*slot == NONE)
        *slot = rows_append(profile, table, row);
    else
        row_merge(row_at(profile, table, *slot), table, row);
    return *slot;
}

void row_index_free(struct row_index *index)
{
    map_free(&index->rows);
    map_free(&index->key_starts);
}

static int compare_keys(const void *left_row, const void *right_row, void *table)
{
    each_column(column, *(int *)table) {
        int64_t left = cell_read(left_row, column), right = cell_read(right_row, column);

        if (column->rule != MERGE_KEY || left == right)
            continue;
        if (column->kind == COLUMN_STRING && left && right)
            return strcmp((const char *)(intptr_t)left, (const char *)(intptr_t)right);
        return COMPARE(left, right);
    }
    return 0;
}

void rows_sort(struct profile *profile, int table)
{
    struct rows *rows = profile_rows(profile, table);

    if (rows->count > 1)
        qsort_r(rows->items, rows->count, schemas[table].row_size, compare_keys, &table);
}

bool row_renumber(void *row, int table, uint32_t *const numbers[TABLE_COUNT])
{
    bool is_whole = true;

    each_column(column, table) {
        if (!column->target || !numbers[column->target])
            continue;

        uint32_t index = cell_read(row, column);

        if (index != NONE) {
            cell_write(row, column, numbers[column->target][index]);
            is_whole &= numbers[column->target][index] != NONE;
        }
    }
    return is_whole;
}

static struct rows copy_of(struct rows rows, size_t row_size)
{
    struct rows copy = {memory_allocate(rows.count, row_size), rows.count, rows.count};

    if (rows.count > 0)
        memcpy(copy.items, rows.items, rows.count * row_size);
    return copy;
}

void profile_copy_rows(struct profile *copy, const struct profile *original)
{
    *copy = *original;
    for (int table = 0; table < TABLE_COUNT; table++)
        *profile_rows(copy, table) =
            copy_of(*profile_rows(original, table), schemas[table].row_size);
    for (uint32_t metric = 0; metric < MOST_METRICS; metric++) {
        struct rows *values = (struct rows *)&copy->values[metric];

        *values = copy_of(*values, sizeof *copy->values[metric].items);
    }
    copy->strings = (struct string_pool){0};
    copy->path_index = copy->warning_index = (struct map){0};
    array_each(warning, &copy->warnings)
        map_number(&copy->warning_index, (uintptr_t)*warning, 0);
}

uint32_t *no_indices(size_t count)
{
    return memset(memory_allocate(count, sizeof(uint32_t)), 0xff, count * sizeof(uint32_t));
}
