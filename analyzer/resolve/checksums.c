#include "analyzer/resolve/checksums.h"

#include "analyzer/elf/locate.h"
#include "analyzer/model/rows.h"

struct collector {
    struct profile *profile;
    uint32_t module;
    struct row_index index;
    struct arena scratch;
};

static void add_checksum(void *context, const char *file, const uint8_t md5[MD5_SIZE])
{
    struct collector *collector = context;
    struct string_pool *strings = &collector->profile->strings;
    struct checksum row = {.module = collector->module, .file = intern_find(strings, file)};

    if (!row.file)
        return;
    row.md5 =
        intern(strings, hexadecimal(&collector->scratch, (struct bytes){md5, MD5_SIZE}, MD5_SIZE));
    rows_merge(collector->profile, TABLE(checksums), &collector->index, &row);
}

void record_checksums(struct resolver *resolver)
{
    struct collector collector = {.profile = resolver->profile};

    for (; collector.module < resolver->modules.count; collector.module++)
        binary_visit_checksums(resolver->modules.items[collector.module].binary, add_checksum,
                               &collector);
    row_index_free(&collector.index);
    arena_free(&collector.scratch);
}
