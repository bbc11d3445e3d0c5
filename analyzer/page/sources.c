#include "analyzer/page/sources.h"

#include "analyzer/base/names.h"
#include "analyzer/encode/escape.h"
#include "analyzer/page/cells.h"
#include "analyzer/page/source_notes.h"

// source.js shows as many lines around each that has figures.
enum { LINES_BEFORE = 4, LINES_AFTER = 30 };

// These keep the page small enough to mail.
enum { LONGEST_LINE = 400, MOST_TEXT = 8 << 20 };

enum { TAB_WIDTH = 4 };

static void note_if_system_file(struct page_sources *sources, const struct profile *profile,
                                uint32_t module, const char *file)
{
    const char *path = module == NONE ? "" : profile->modules.items[module].path;

    if (starts_with(path, "/lib") || starts_with(path, "/usr/lib"))
        map_number(&sources->system_files, (uintptr_t)file, 0);
}

void page_sources_begin(struct page_sources *sources, const struct profile *profile)
{
    sources->recorded_unix_ns = profile->processes.items[0].start_unix_ns;
    array_each(function, &profile->functions)
        note_if_system_file(sources, profile, function->module, function->source.file);
    array_each(site, &profile->sites)
        note_if_system_file(sources, profile, site->module, site->source.file);
}

uint32_t page_site(struct page_sources *sources, struct source source)
{
    if (!source.file)
        return NONE;

    uint32_t file = map_find_or_append(&sources->file_index, (uintptr_t)source.file, 0,
                                       &sources->files, (struct page_file){.path = source.file});
    uint32_t *site = map_slot(&sources->site_index, file, source.line);

    if (*site == NONE) {
        *site = array_append(&sources->sites, (struct page_line){file, source.line});
        array_append(&sources->files.items[file].lines, source.line);
    }
    return *site;
}

uint32_t page_site_of(struct page_sources *sources, const struct profile *profile, uint32_t site)
{
    return site == NONE ? NONE : page_site(sources, profile->sites.items[site].source);
}

// Returns its size. Tabs become spaces, since they would otherwise be spelled out.
static size_t write_line(struct json *json, const char *text)
{
    struct writer line = {0};

    for (; *text != '\0' && line.bytes.count < LONGEST_LINE; text += character_size(text)) {
        if (*text == '\t')
            write_spaces(&line, TAB_WIDTH - (int)(line.bytes.count % TAB_WIDTH));
        else
            write_bytes(&line, text, character_size(text));
    }
    if (*text != '\0')
        write_string(&line, "..");
    page_text(json, NULL, writer_text(&line));

    size_t size = line.bytes.count;

    writer_finish(&line);
    return size;
}

// Writes each run of lines that are near a site. Returns their size.
static size_t write_blocks(struct json *json, const struct page_file *file,
                           const struct source_text *text)
{
    int64_t count = text->lines.count;
    bool *is_kept = memory_allocate(count + 2, sizeof *is_kept); // by line; both ends stay false
    size_t size = 0;

    array_each(line, &file->lines) {
        for (int64_t near = amount_max((int64_t)*line - LINES_BEFORE, 1);
             near <= amount_min((int64_t)*line + LINES_AFTER, count); near++)
            is_kept[near] = true;
    }
    for (int64_t line = 1; line <= count; line++) {
        if (!is_kept[line])
            continue;
        json_open(json, NULL, '{');
        json_integer(json, "first", line);
        json_open(json, "lines", '[');
        for (; is_kept[line]; line++)
            size += write_line(json, text->lines.items[line - 1]);
        json_close(json, ']');
        json_close(json, '}');
    }
    free(is_kept);
    return size;
}

// With a remark, which says why, its text is left out. Returns the size of the text.
static size_t write_file(struct json *json, const struct page_file *file, const char *remark,
                         const struct page_sources *sources, struct source_map map,
                         struct source_notes *notes)
{
    struct source_text text;
    struct error error = {0};
    size_t size = 0;

    json_open(json, NULL, '{');
    page_text(json, "path", file->path);
    json_open(json, "blocks", '[');
    if (!remark && source_text_read(&text, file->path, map, &error)) {
        size = write_blocks(json, file, &text);
        if (text.modified_unix_ns > sources->recorded_unix_ns)
            remark = "The file has changed since the program ran, so its lines may have moved.";
        source_text_free(&text);
        source_notes_add_embedded(notes, file->path, map);
    } else if (!remark) {
        if (text.fault != SOURCE_UNREADABLE ||
            map_find(&sources->system_files, (uintptr_t)file->path, 0) == NONE)
            array_append(&notes->left_out[text.fault], file->path);
        // Whoever named the file does not learn from the page whether it exists.
        remark = map.trusts_paths
                     ? NULL
                     : "The file was not found, or may not be shown. See --source-map.";
    }
    json_close(json, ']');
    page_text(json, "remark", remark ? remark : error.message);
    json_close(json, '}');
    error_free(&error);
    return size;
}

void page_sources_write(struct page_sources *sources, struct json *json,
                        const struct export_options *options)
{
    struct source_notes notes = {0};
    size_t size = 0;

    page_open_table(json, "sites", (const char *[]){"file", "line", NULL});
    array_each(site, &sources->sites) {
        page_index(json, site->file);
        json_integer(json, NULL, site->line);
    }
    page_close_table(json);

    json_open(json, "files", '[');
    array_each(file, &sources->files) {
        const char *lack = options->omits_source ? "The page was made without source text."
                           : size > MOST_TEXT    ? "The page has no room for this file's text."
                                                 : NULL;

        size += write_file(json, file, lack, sources, options->source_map, &notes);
        notes.without_room += lack != NULL;
    }
    json_close(json, ']');
    source_notes_finish(&notes, options);
}

void page_sources_free(struct page_sources *sources)
{
    array_each(file, &sources->files)
        array_free(&file->lines);
    array_free(&sources->files);
    array_free(&sources->sites);
    map_free(&sources->file_index);
    map_free(&sources->site_index);
    map_free(&sources->system_files);
}
