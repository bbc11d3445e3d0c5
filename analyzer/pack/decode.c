#include "analyzer/pack/decode.h"

#include <math.h>
#include <string.h>

enum { LONGEST_NAME = 255, MOST_UNKNOWN_METRICS = 16 };

// A read past the end gives zeros, and marks the span.
struct span {
    const char *next;
    size_t size;
    bool is_overrun;
};

struct cells {
    char name[LONGEST_NAME + 1];
    uint64_t encoding, previous;
    struct span span;
};

bool fail_damaged(struct decoder *decoder, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *fault = memory_format_list(format, arguments);
    va_end(arguments);
    error_set(decoder->error, "%s is a damaged pack: %s. Copy it again, or pack the traces again.",
              decoder->path, fault);
    free(fault);
    return false;
}

bool fail_newer(struct decoder *decoder, const char *what)
{
    return error_set(decoder->error,
                     "%s is a pack with %s that this analyzer does not know. Use a newer "
                     "cprof-analyze.",
                     decoder->path, what);
}

bool decoder_spend(struct decoder *decoder, uint64_t count, uint64_t cost_of_each)
{
    if (count > decoder->budget / cost_of_each)
        return fail_damaged(decoder, "it claims to hold more than a pack of its size may");
    decoder->budget -= count * cost_of_each;
    return true;
}

static uint64_t take_number(struct span *span)
{
    uint64_t number = 0;

    for (int shift = 0; shift < 64 && span->size > 0; shift += 7) {
        unsigned char byte = *span->next++;

        span->size--;
        number |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return number;
    }
    span->is_overrun = true;
    return 0;
}

static struct span take_span(struct span *span, size_t greatest_size)
{
    uint64_t size = take_number(span);
    struct span part = {.next = span->next};

    if (size > span->size || size > greatest_size)
        span->is_overrun = true;
    else
        part.size = size;
    span->next += part.size;
    span->size -= part.size;
    return part;
}

static void take_name(struct span *span, char name[LONGEST_NAME + 1])
{
    struct span part = take_span(span, LONGEST_NAME);

    memcpy(name, part.next, part.size);
    name[part.size] = '\0';
}

static bool take_column(struct span *span, struct cells *cells)
{
    take_name(span, cells->name);
    cells->encoding = take_number(span);
    cells->previous = 0;
    cells->span = take_span(span, SIZE_MAX);
    return !span->is_overrun;
}

static int64_t take_cell(struct cells *cells)
{
    uint64_t number = take_number(&cells->span), cell = number >> 1 ^ -(number & 1);

    if (cells->encoding == ENCODING_DELTA)
        cell = cells->previous += cell;
    return (int64_t)cell;
}

bool decode_strings(struct decoder *decoder, const char *body, size_t size)
{
    if (size > 0 && body[size - 1] != '\0')
        return fail_damaged(decoder, "its last string has no end");
    for (const char *string = body; string < body + size; string += strlen(string) + 1) {
        if (!decoder_spend(decoder, 1, COST_OF_ROW))
            return false;
        array_append(&decoder->strings, intern(&decoder->profile->strings, string));
    }
    return true;
}

static bool is_allowed(const struct decoder *decoder, const struct column_schema *column,
                       int64_t cell)
{
    double real;

    switch (column->kind) {
    case COLUMN_NUMBER:
        return column->size == sizeof cell || cell == (uint32_t)cell;
    case COLUMN_SIGNED:
        return column->size == sizeof cell || cell == (int32_t)cell;
    case COLUMN_AMOUNT:
        return cell >= 0;
    case COLUMN_FLAG:
        return cell == 0 || cell == 1;
    case COLUMN_REAL:
        memcpy(&real, &cell, sizeof real);
        return isfinite(real) && real >= 0;
    case COLUMN_INDEX:
        return cell >= -1 && cell < NONE;
    default:
        return cell == -1 ? column->is_optional : (uint64_t)cell < decoder->strings.count;
    }
}

// Turns a string's number into what its field holds.
static bool resolve_string(struct decoder *decoder, const struct column_schema *column,
                           int64_t *cell)
{
    const char *string = *cell < 0 ? NULL : decoder->strings.items[*cell];

    if (string && !decoder_spend(decoder, strlen(string), 1))
        return false;
    if (column->kind == COLUMN_STRING) {
        *cell = (intptr_t)string;
        return true;
    }
    if (column->kind == COLUMN_METRIC) {
        *cell = profile_metric(decoder->profile, string ? string : "");
        return true;
    }
    for (*cell = 0; string && column->words[*cell]; ++*cell) {
        if (strcmp(column->words[*cell], string) == 0)
            return true;
    }
    return fail_newer(decoder,
                      intern_format(&decoder->profile->strings, "a kind of %s", column->name));
}

static bool decode_column(struct decoder *decoder, const struct table_schema *table,
                          const struct column_schema *column, struct rows rows, struct cells *cells)
{
    bool is_string = column->kind == COLUMN_STRING || column->kind == COLUMN_WORD ||
                     column->kind == COLUMN_METRIC;

    if (cells->encoding > ENCODING_DELTA)
        return fail_newer(decoder, "an encoding");
    for (size_t row = 0; row < rows.count && !cells->span.is_overrun; row++) {
        int64_t cell = take_cell(cells);

        if (!is_allowed(decoder, column, cell))
            return fail_damaged(decoder, "row %zu of %s has an impossible %s", row, table->name,
                                cells->name);
        if (is_string && !resolve_string(decoder, column, &cell))
            return false;
        cell_write(rows.items + row * table->row_size, column, cell);
    }
    if (cells->span.is_overrun || cells->span.size > 0)
        return fail_damaged(decoder, "the column %s of %s does not have one cell for each row",
                            cells->name, table->name);
    return true;
}

// For the columns that the pack lacks. Other fields are zero already.
static void fill_defaults(struct decoder *decoder, const struct table_schema *table,
                          struct rows rows)
{
    for (const struct column_schema *column = table->columns;
         column < table->columns + table->column_count; column++) {
        int64_t cell = column->kind == COLUMN_INDEX ? -1 : 0;

        if (column->kind == COLUMN_STRING && !column->is_optional)
            cell = (intptr_t)intern(&decoder->profile->strings, "");
        for (size_t row = 0; cell != 0 && row < rows.count; row++)
            cell_write(rows.items + row * table->row_size, column, cell);
    }
}

static bool decode_rows(struct decoder *decoder, int id, size_t count, struct span *span)
{
    const struct table_schema *table = &schemas[id];
    struct cells cells;

    if (decoder->has_table[id] || (id == TABLE_COUNT && count != 1))
        return fail_damaged(decoder, "the table %s is repeated", table->name);
    decoder->has_table[id] = true;
    if (id < TABLE_COUNT)
        *profile_rows(decoder->profile, id) =
            (struct rows){memory_allocate(count, table->row_size), count, count};

    struct rows rows = pack_rows_of(decoder->profile, id);

    fill_defaults(decoder, table, rows);
    while (span->size > 0 && take_column(span, &cells)) {
        for (size_t index = 0; index < table->column_count; index++) {
            if (strcmp(table->columns[index].name, cells.name) == 0 &&
                !decode_column(decoder, table, &table->columns[index], rows, &cells))
                return false;
        }
    }
    return true;
}

// What a pack says of a metric counts only if this analyzer does not know it.
static bool decode_metrics(struct decoder *decoder, size_t count, struct span *span)
{
    struct profile *profile = decoder->profile;
    ARRAY(struct metric) known = {0}, stored = {0};

    array_move(&known, &profile->metrics);

    bool success = decode_rows(decoder, TABLE(metrics), count, span);

    array_move(&stored, &profile->metrics);
    array_move(&profile->metrics, &known);
    array_each(metric, &stored) {
        if (success && metric->probe && profile_add_metric(profile, *metric) == NONE &&
            profile_metric(profile, metric->name) != NONE)
            success =
                fail_newer(decoder, intern_format(&profile->strings, "a unit of %s", metric->name));
    }
    array_free(&stored);
    return success;
}

static bool decode_values(struct decoder *decoder, size_t count, struct span *span)
{
    static const struct column_schema column = {.size = sizeof(int64_t), .kind = COLUMN_AMOUNT};
    static const struct table_schema table = {.name = VALUES_TABLE, .row_size = sizeof(int64_t)};
    struct profile *profile = decoder->profile;
    struct cells cells;

    if (decoder->has_values)
        return fail_damaged(decoder, "the table " VALUES_TABLE " is repeated");
    decoder->has_values = true;
    decoder->value_rows = count;
    while (span->size > 0 && take_column(span, &cells)) {
        uint32_t metric = profile_metric(profile, cells.name);

        if (metric != NONE) {
            array_reserve(&profile->values[metric], count);
            profile->values[metric].count = count;

            struct rows rows = {(char *)profile->values[metric].items, count, count};

            if (!decode_column(decoder, &table, &column, rows, &cells))
                return false;
        } else if (decoder->unknown_metrics.count < MOST_UNKNOWN_METRICS) {
            array_append(&decoder->unknown_metrics, intern(&profile->strings, cells.name));
        }
    }
    return true;
}

bool decode_table(struct decoder *decoder, const char *body, size_t size, bool is_essential)
{
    struct span span = {.next = body, .size = size};
    char name[LONGEST_NAME + 1];
    int id = 0;

    take_name(&span, name);

    uint64_t count = take_number(&span);

    while (id <= TABLE_COUNT && strcmp(schemas[id].name, name) != 0)
        id++;
    if (span.is_overrun || count >= NONE)
        return fail_damaged(decoder, "a table's heading makes no sense");
    if (id > TABLE_COUNT && strcmp(name, VALUES_TABLE) != 0)
        return !is_essential || fail_newer(decoder, "a table");
    if (!decoder_spend(decoder, count, COST_OF_ROW) ||
        !(id == TABLE(metrics) ? decode_metrics(decoder, count, &span)
          : id <= TABLE_COUNT  ? decode_rows(decoder, id, count, &span)
                               : decode_values(decoder, count, &span)))
        return false;
    return !span.is_overrun || fail_damaged(decoder, "a column of %s runs past its end", name);
}
