// Texts and tables as the page's data holds them.
#ifndef CPROF_PAGE_CELLS_H
#define CPROF_PAGE_CELLS_H

#include "analyzer/encode/json_writer.h"
#include "analyzer/model/profile.h"

// Raw text, with whatever is not visible spelled out; null for NULL.
void page_text(struct json *json, const char *key, const char *text);
void page_texts(struct json *json, const char *key, const char *const *texts, size_t count);

// A table is opened with its columns' names, ended by NULL, and filled row after row.
void page_open_table(struct json *json, const char *key, const char *const *columns);
void page_close_table(struct json *json);

// The cells of a table that is filled before its turn comes. It must not move once started.
struct page_rows {
    struct json json;
    struct writer cells;
};

void page_rows_start(struct page_rows *rows);

// Writes the whole table, and frees `rows`.
void page_rows_finish(struct page_rows *rows, struct json *json, const char *key,
                      const char *const *columns);

// An object that the script seldom needs. Closing it makes it a string: its text, through gzip and
// then base64. The writer is in memory.
size_t page_open_compressed(struct json *json, const char *key);
void page_close_compressed(struct json *json, size_t start);

// An index, or NONE: under a key, and as a cell.
void page_keyed_index(struct json *json, const char *key, uint32_t index);

static inline void page_index(struct json *json, uint32_t index)
{
    page_keyed_index(json, NULL, index);
}

// An index in a column whose name starts with "+". Such a column holds each cell's difference from
// the one above, which has fewer digits. `*above` starts at 0.
void page_step(struct json *json, int64_t *above, uint32_t index);

#endif
