// The source lines that a page refers to, and the text around them.
#ifndef CPROF_PAGE_SOURCES_H
#define CPROF_PAGE_SOURCES_H

#include "analyzer/encode/json_writer.h"
#include "analyzer/export/format.h"
#include "analyzer/views/source_search.h"

struct page_file {
    const char *path;
    uint32_t scope; // as source_scope gives it
};

struct page_line {
    uint32_t file, line;
    bool is_definition;
};

struct page_sources {
    ARRAY(struct page_file) files;
    ARRAY(struct page_line) sites;
    struct map file_index, site_index;
    struct source_search search;
};

// For a zeroed `sources`. `profile` is the one whose source is shown: another's lines get no text.
void page_sources_begin(struct page_sources *sources, const struct profile *profile);

// The line's index among the page's sites; NONE if its file is not known. The text of the lines
// that are asked for first is the last to be left out of a large page.
uint32_t page_site(struct page_sources *sources, struct source source, uint32_t module);

// The same for where a function is defined. The page then holds all its text.
uint32_t page_definition(struct page_sources *sources, const struct function *function,
                         struct source source);

// The same for a site of a profile, which may be NONE.
uint32_t page_site_of(struct page_sources *sources, const struct profile *profile, uint32_t site);

// Writes the keys "sites" and "files".
void page_sources_write(struct page_sources *sources, struct json *json,
                        const struct export_options *options);

void page_sources_free(struct page_sources *sources);

#endif
