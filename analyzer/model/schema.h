// The columns of a profile's tables. Packing, joining, pooling, ordering and filtering all work
// from these, so that none of them needs to know of a new table.
//
// The names are those in a pack, and never change: see docs/pack-format.md.
#ifndef CPROF_MODEL_SCHEMA_H
#define CPROF_MODEL_SCHEMA_H

#include "analyzer/model/profile.h"

enum column_kind {
    COLUMN_NUMBER, // any that fits the field
    COLUMN_SIGNED, // likewise
    COLUMN_AMOUNT, // not negative
    COLUMN_FLAG,
    COLUMN_REAL,   // a double that is finite and not negative
    COLUMN_WORD,   // an enumeration, stored as the string that `words` has for it
    COLUMN_METRIC, // a metric's index, stored as its name
    COLUMN_STRING,
    COLUMN_INDEX, // of a row of `target`
};

// What becomes of a column when two rows are merged.
enum merge_rule {
    MERGE_FIRST,
    MERGE_KEY, // rows are merged if all their keys are equal, and are sorted by them
    MERGE_SUM,
    MERGE_MIN,
    MERGE_MAX,
    MERGE_OR,
    MERGE_FOLLOW, // from the row that gave the column before; in a tie, the lesser
};

struct column_schema {
    const char *name;
    size_t offset, size; // of its field in a row
    enum merge_rule rule;
    enum column_kind kind;
    bool is_optional;         // a string that may be NULL, or an index that may be NONE
    int target;               // or 0, which is a table that none refers to
    const char *const *words; // ends with NULL
};

// What a row is about. Those of a process or a tally ascend by their first column.
enum row_owner {
    OWNER_NONE,    // warnings, metrics, processes, and the code that all processes share
    OWNER_PROCESS, // that its first column names
    OWNER_TALLY,   // that its first two name: a thread and a path
    OWNER_ALL,     // all processes together
};

struct table_schema {
    const char *name;
    size_t row_size;
    const struct column_schema *columns;
    size_t column_count;
    enum row_owner owner;
    enum topic topic; // or 0
};

enum { LARGEST_ROW = 256 }; // in bytes

// By TABLE. The last is of the profile's own fields, as if it were a table's only row.
extern const struct table_schema schemas[TABLE_COUNT + 1];

static inline bool table_is_owned(int table)
{
    return schemas[table].owner == OWNER_PROCESS || schemas[table].owner == OWNER_TALLY;
}

// Keys come first.
static inline bool table_has_keys(int table)
{
    return schemas[table].columns[0].rule == MERGE_KEY;
}

#define each_column(column, table)                                                                 \
    for (const struct column_schema *column = schemas[table].columns;                              \
         column < schemas[table].columns + schemas[table].column_count; column++)

#endif
