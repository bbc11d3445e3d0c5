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

// A cell that holds an index, or NONE.
void page_index(struct json *json, uint32_t index);

#endif
