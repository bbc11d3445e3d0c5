// The pack format's constants; its tables and columns are those of model/schema.inc.
// docs/pack-format.md is the specification. Names and numbers here never change.
#ifndef CPROF_PACK_LAYOUT_H
#define CPROF_PACK_LAYOUT_H

#include "analyzer/model/rows.h"
#include "analyzer/read/stream.h"

enum { PACK_VERSION = 1 };

struct pack_header {
    char magic[8];     // 89 63 70 61 63 6b 0d 0a
    uint32_t version;  // PACK_VERSION
    uint32_t reserved; // 0
};

enum section_type { SECTION_END = 1, SECTION_PADDING, SECTION_STRINGS, SECTION_TABLE };
enum section_flag { SECTION_COMPRESSED = 1 << 0, SECTION_ESSENTIAL = 1 << 1 };

// Followed by the stored bytes. With SECTION_COMPRESSED they are one zlib stream, which holds the
// section's body; otherwise they are the body.
struct pack_section {
    uint32_t check;             // zlib's CRC-32 of the rest of this header and of the stored bytes
    uint16_t type, flags;       // an enum section_type; of enum section_flag
    uint64_t stored_size, size; // in bytes: of what is stored, and of the body
};

uint32_t pack_section_check(const struct pack_section *section, const void *stored);

// What reading a pack may cost, in bytes, so that a small file cannot ask for much memory or time.
enum { COST_OF_ROW = 64, FREE_COST = 64 << 20, COST_PER_FILE_BYTE = 256 };

enum encoding { ENCODING_PLAIN, ENCODING_DELTA };

// Has a row for each tally, and a column for each metric.
#define VALUES_TABLE "values"

// For each of `schemas`, the last included.
struct rows pack_rows_of(const struct profile *profile, int table);

#endif
