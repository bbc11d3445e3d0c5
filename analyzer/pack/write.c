#include "analyzer/pack/file.h"
#include "analyzer/pack/layout.h"

#include <string.h>
#include <zlib.h>

struct packer {
    struct writer *out;
    const struct profile *profile;
    uint64_t file_size, cost;
    struct writer strings;
    struct map string_index;
    struct string_pool pool; // a word and a name may be equal, and yet not share a pointer
};

static void write_number(struct writer *out, uint64_t number)
{
    char bytes[10];
    size_t size = 0;

    for (; number >= 0x80; number >>= 7)
        bytes[size++] = (char)(number | 0x80);
    bytes[size++] = (char)number;
    write_bytes(out, bytes, size);
}

static void write_name(struct writer *out, const char *name)
{
    write_number(out, strlen(name));
    write_string(out, name);
}

static uint64_t zigzag(uint64_t value)
{
    return value << 1 ^ -(value >> 63);
}

static uint64_t size_of_number(uint64_t number)
{
    return (70 - __builtin_clzll(number | 1)) / 7;
}

static void write_column(struct writer *out, const char *name, const uint64_t *cells, size_t count)
{
    uint64_t plain_size = 0, delta_size = 0;

    for (size_t row = 0; row < count; row++) {
        plain_size += size_of_number(zigzag(cells[row]));
        delta_size += size_of_number(zigzag(cells[row] - (row ? cells[row - 1] : 0)));
    }

    bool is_delta = delta_size < plain_size;

    write_name(out, name);
    write_number(out, is_delta ? ENCODING_DELTA : ENCODING_PLAIN);
    write_number(out, is_delta ? delta_size : plain_size);
    for (size_t row = 0; row < count; row++)
        write_number(out, zigzag(cells[row] - (row && is_delta ? cells[row - 1] : 0)));
}

static uint64_t string_cell(struct packer *packer, const char *string)
{
    if (!string)
        return -1;

    uint32_t *slot = map_slot(&packer->string_index, (uintptr_t)intern(&packer->pool, string), 0);

    if (*slot == NONE) {
        *slot = packer->string_index.count - 1;
        write_bytes(&packer->strings, string, strlen(string) + 1);
        packer->cost += COST_OF_ROW;
    }
    packer->cost += strlen(string);
    return *slot;
}

static uint64_t cell_of(struct packer *packer, const struct column_schema *column, const char *row)
{
    uint64_t bits = cell_read(row, column);

    switch (column->kind) {
    case COLUMN_STRING:
        return string_cell(packer, (const char *)(uintptr_t)bits);
    case COLUMN_WORD:
        return string_cell(packer, column->words[bits]);
    case COLUMN_METRIC:
        return string_cell(packer, metric_at(packer->profile, bits)->name);
    case COLUMN_INDEX:
        return bits == NONE ? (uint64_t)-1 : bits;
    default:
        return bits;
    }
}

static void start_table(struct packer *packer, struct writer *body, const char *name, size_t count)
{
    write_name(body, name);
    write_number(body, count);
    packer->cost += count * COST_OF_ROW;
}

static void encode_table(struct packer *packer, struct writer *body, const struct profile *profile,
                         int id)
{
    const struct table_schema *table = &schemas[id];
    struct rows rows = pack_rows_of(profile, id);
    uint64_t *cells = memory_allocate(rows.count, sizeof *cells);

    start_table(packer, body, table->name, rows.count);
    for (size_t index = 0; index < table->column_count; index++) {
        for (size_t row = 0; row < rows.count; row++)
            cells[row] =
                cell_of(packer, &table->columns[index], rows.items + row * table->row_size);
        write_column(body, table->columns[index].name, cells, rows.count);
    }
    free(cells);
}

// A metric that was not measured is left out, so that an older reader has nothing to warn of.
static void encode_values(struct packer *packer, struct writer *body, const struct profile *profile)
{
    size_t count = profile->tallies.count;
    uint64_t *cells = memory_allocate(count, sizeof *cells);

    start_table(packer, body, VALUES_TABLE, count);
    for (uint32_t metric = 0; metric < MOST_METRICS; metric++) {
        uint64_t any = 0;

        for (size_t tally = 0; profile->values[metric].count > 0 && tally < count; tally++)
            any |= cells[tally] = profile_value(profile, metric, tally);
        if (any)
            write_column(body, metric_at(profile, metric)->name, cells, count);
    }
    free(cells);
}

static void write_section(struct packer *packer, struct pack_section section, const void *stored)
{
    section.check = pack_section_check(&section, stored);
    write_bytes(packer->out, (const char *)&section, sizeof section);
    write_bytes(packer->out, stored, section.stored_size);
    packer->file_size += sizeof section + section.stored_size;
}

// Frees `body`. It is stored as it is if zlib cannot make it smaller.
static void write_body(struct packer *packer, enum section_type type, struct writer *body)
{
    uLongf size = body->bytes.count;
    Bytef *compressed = memory_allocate(size, 1);
    struct pack_section section = {.type = type, .stored_size = size, .size = size};

    if (compress(compressed, &size, (const Bytef *)body->bytes.items, section.size) == Z_OK) {
        section.flags = SECTION_COMPRESSED;
        section.stored_size = size;
    }
    write_section(packer, section, section.flags ? (char *)compressed : body->bytes.items);
    packer->cost += section.size;
    free(compressed);
    writer_finish(body);
}

// A very regular profile compresses as well as a bomb does, and readers would refuse it.
static void write_padding(struct packer *packer)
{
    uint64_t least_size =
        packer->cost > FREE_COST ? (packer->cost - FREE_COST) / COST_PER_FILE_BYTE + 1 : 0;

    if (least_size <= packer->file_size)
        return;

    uint64_t size = least_size - packer->file_size;
    char *zeros = memory_allocate(size, 1);

    write_section(packer, (struct pack_section){0, SECTION_PADDING, 0, size, size}, zeros);
    free(zeros);
}

void pack_write(struct writer *out, const struct profile *profile)
{
    struct pack_header header = {.version = PACK_VERSION};
    struct packer packer = {out, profile, .file_size = sizeof header};
    struct writer bodies[COUNT_OF(schemas) + 1] = {0};

    for (int table = 0; table <= TABLE_COUNT; table++)
        encode_table(&packer, &bodies[table], profile, table);
    encode_values(&packer, &bodies[COUNT_OF(schemas)], profile);

    memcpy(header.magic, PACK_MAGIC, sizeof header.magic);
    write_bytes(out, (const char *)&header, sizeof header);
    write_body(&packer, SECTION_STRINGS, &packer.strings);
    for (size_t index = 0; index < COUNT_OF(bodies); index++)
        write_body(&packer, SECTION_TABLE, &bodies[index]);
    write_padding(&packer);
    write_section(&packer, (struct pack_section){.type = SECTION_END}, NULL);
    map_free(&packer.string_index);
    string_pool_free(&packer.pool);
}
