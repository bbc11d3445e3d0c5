#include "analyzer/resolve/checksums.h"

#include "analyzer/model/rows.h"

struct collector {
    struct profile *profile;
    uint32_t module;
    struct row_index index;
};

static void add_checksum(void *context, const char *file, const char *md5)
{
    struct collector *collector = context;
    struct string_pool *strings = &collector->profile->strings;
    struct checksum row = {.module = collector->module, .file = intern_find(strings, file)};

    if (!row.file)
        return;
    row.md5 = intern(strings, md5);
    rows_merge(collector->profile, TABLE(checksums), &collector->index, &row);
}

void record_checksums(struct resolver *resolver)
{
    struct collector collector = {.profile = resolver->profile};

    for (; collector.module < resolver->modules.count; collector.module++)
        binary_visit_checksums(resolver->modules.items[collector.module].binary, add_checksum,
                               &collector);
    row_index_free(&collector.index);
}
