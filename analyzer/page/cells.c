#include "analyzer/page/cells.h"

#include "analyzer/encode/escape.h"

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

void page_index(struct json *json, uint32_t index)
{
    json_integer(json, NULL, index == NONE ? -1 : (int64_t)index);
}
