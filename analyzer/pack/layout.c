#include "analyzer/pack/layout.h"

#include <zlib.h>

struct rows pack_rows_of(const struct profile *profile, int table)
{
    return table == TABLE_COUNT ? (struct rows){(char *)profile, 1, 1}
                                : *profile_rows(profile, table);
}

uint32_t pack_section_check(const struct pack_section *section, const void *stored)
{
    size_t skipped = sizeof section->check;
    uLong check = crc32_z(0, (const Bytef *)section + skipped, sizeof *section - skipped);

    return section->stored_size ? crc32_z(check, stored, section->stored_size) : check;
}
