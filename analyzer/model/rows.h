// Work on the rows of any of a profile's tables, by its schema.
#ifndef CPROF_MODEL_ROWS_H
#define CPROF_MODEL_ROWS_H

#include "analyzer/model/schema.h"

static inline void *row_at(const struct profile *profile, int table, size_t index)
{
    return profile_rows(profile, table)->items + index * schemas[table].row_size;
}

// An index that is NONE is read as NONE, and a string as its pointer.
int64_t cell_read(const void *row, const struct column_schema *column);
void cell_write(void *row, const struct column_schema *column, int64_t value);

// The process or thread that a row is about.
static inline uint32_t row_owner(const struct profile *profile, int table, size_t index)
{
    return cell_read(row_at(profile, table, index), &schemas[table].columns[0]);
}

// The first row from `first` on whose owner is not below `limit`, or the number of rows.
size_t rows_end(const struct profile *profile, int table, size_t first, uint32_t limit);

// The row is not one of that table's own. Gives its index.
uint32_t rows_append(struct profile *profile, int table, const void *row);

// Gives `row` what each column's rule makes of it and `more`.
void row_merge(void *row, int table, const void *more);

// The rows of one table, by their keys. Zeroed, it holds none.
struct row_index {
    struct map rows, key_starts;
};

// Merges the row into the one with the same keys, or else appends it. Its strings are interned.
uint32_t rows_merge(struct profile *profile, int table, struct row_index *index, const void *row);

// The row that has this one's keys, or NONE.
uint32_t rows_find(const struct row_index *index, int table, const void *row);

void row_index_free(struct row_index *index);

// By their keys.
void rows_sort(struct profile *profile, int table);

// `numbers` has, for each table, NULL or the new index of each of its rows. False if the row names
// one that is gone, whose new index is NONE.
bool row_renumber(void *row, int table, uint32_t *const numbers[TABLE_COUNT]);

// Gives `copy` tables and values of its own, which refer to the original's strings. Its pool is
// empty.
void profile_copy_rows(struct profile *copy, const struct profile *original);

// `count` indices, all NONE. The caller frees them.
uint32_t *no_indices(size_t count);

#endif
