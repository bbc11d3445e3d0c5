// The pack format's constants, and the tables and columns in which a profile is stored.
// docs/pack-format.md is the specification. Names and numbers here never change.
#ifndef CPROF_PACK_LAYOUT_H
#define CPROF_PACK_LAYOUT_H

#include "analyzer/model/profile.h"
#include "analyzer/read/pack_file.h"

enum { PACK_VERSION = 1 };

struct pack_header {
    char magic[8];
    uint32_t version;
    uint32_t reserved;
};

enum section_type { SECTION_END = 1, SECTION_PADDING, SECTION_STRINGS, SECTION_TABLE };
enum section_flag { SECTION_COMPRESSED = 1 << 0, SECTION_ESSENTIAL = 1 << 1 };

struct pack_section {
    uint32_t check; // the CRC-32 of the rest of this header and of the stored bytes
    uint16_t type, flags;
    uint64_t stored_size, size;
};

uint32_t pack_section_check(const struct pack_section *section, const void *stored);

// What reading a pack may cost, in bytes, so that a small file cannot ask for much memory or time.
enum { COST_OF_ROW = 64, FREE_COST = 64 << 20, COST_PER_FILE_BYTE = 256 };

enum encoding { ENCODING_PLAIN, ENCODING_DELTA };

enum column_kind {
    COLUMN_NUMBER, // any that fits the field
    COLUMN_SIGNED, // likewise
    COLUMN_AMOUNT, // not negative
    COLUMN_FLAG,
    COLUMN_REAL,   // the bits of a double that is finite and not negative
    COLUMN_WORD,   // an enumeration, stored as the string that `words` has for it
    COLUMN_METRIC, // an enum metric, stored as its name
    COLUMN_STRING,
    COLUMN_INDEX, // of a row of `target`
};

enum table_id {
    TABLE_PROFILE,
    TABLE_WARNINGS,
    TABLE_PROCESSES,
    TABLE_THREADS,
    TABLE_MODULES,
    TABLE_MAPPINGS,
    TABLE_FUNCTIONS,
    TABLE_SITES,
    TABLE_PATHS,
    TABLE_TALLIES,
    TABLE_EDGES,
    TABLE_HITS,
    TABLE_WAITS,
    TABLE_GAUGES,
    TABLE_SPREADS,
    TABLE_SUBTOTALS,
    TABLE_COUNT,
};

// Has a row for each tally, and a column for each metric.
#define VALUES_TABLE "values"

struct pack_column {
    const char *name;
    size_t offset, size; // of its field in a row
    enum column_kind kind;
    bool is_optional; // a string that may be NULL, or an index that may be NONE
    enum table_id target;
    const char *const *words; // ends with NULL
};

struct pack_table {
    const char *name;
    size_t array_offset; // in a profile; the profile's own table has one row, which is the profile
    size_t row_size;
    const struct pack_column *columns;
    size_t column_count;
};

extern const struct pack_table pack_tables[TABLE_COUNT];

// A table's rows in a profile, whatever their type.
struct pack_rows {
    char *items;
    size_t count;
};

struct pack_rows pack_rows_of(const struct profile *profile, enum table_id table);

// Gives an empty table `count` zeroed rows.
struct pack_rows pack_rows_create(struct profile *profile, enum table_id table, size_t count);

#endif
