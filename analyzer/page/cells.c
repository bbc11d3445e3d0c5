#include "analyzer/page/cells.h"

#include "analyzer/encode/escape.h"
#include "analyzer/encode/protobuf.h"

#include <resolv.h>
#include <stdlib.h>

void page_text(struct json *json, const char *key, const char *text)
{
    struct writer visible = {0};

    write_visible(&visible, text ? text : "");
    json_string(json, key, text ? writer_text(&visible) : NULL);
    writer_finish(&visible);
}

void page_texts(struct json *json, const char *key, const char *const *texts, size_t count)
{
    json_open(json, key, '[');
    for (size_t index = 0; index < count; index++)
        page_text(json, NULL, texts[index]);
    json_close(json, ']');
}

void page_open_table(struct json *json, const char *key, const char *const *columns)
{
    size_t count = 0;

    while (columns[count])
        count++;
    json_open(json, key, '{');
    page_texts(json, "columns", columns, count);
    json_open(json, "cells", '[');
}

void page_close_table(struct json *json)
{
    json_close(json, ']');
    json_close(json, '}');
}

void page_rows_start(struct page_rows *rows)
{
    *rows = (struct page_rows){.json = {.out = &rows->cells, .is_compact = true}};
}

void page_rows_finish(struct page_rows *rows, struct json *json, const char *key,
                      const char *const *columns)
{
    page_open_table(json, key, columns);
    write_bytes(json->out, rows->cells.bytes.items, rows->cells.bytes.count);
    page_close_table(json);
    writer_finish(&rows->cells);
}

size_t page_open_compressed(struct json *json, const char *key)
{
    json_open(json, key, '{');
    return json->out->bytes.count - 1;
}

static void write_base64(struct writer *out, const char *bytes, size_t size)
{
    size_t room = 4 * (size / 3 + 1) + 1;
    char *text = memory_allocate(room, 1);

    b64_ntop((const unsigned char *)bytes, size, text, room);
    write_string(out, text);
    free(text);
}

void page_close_compressed(struct json *json, size_t start)
{
    struct writer *out = json->out, compressed = {0};

    json_close(json, '}');
    write_gzip(&compressed, out->bytes.items + start, out->bytes.count - start);
    writer_cut(out, start);
    write_character(out, '"');
    write_base64(out, compressed.bytes.items, compressed.bytes.count);
    write_character(out, '"');
    writer_finish(&compressed);
}

void page_keyed_index(struct json *json, const char *key, uint32_t index)
{
    json_integer(json, key, index == NONE ? -1 : (int64_t)index);
}

void page_step(struct json *json, int64_t *above, uint32_t index)
{
    int64_t value = index == NONE ? -1 : (int64_t)index;

    json_integer(json, NULL, value - *above);
    *above = value;
}
