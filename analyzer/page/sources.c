#include "analyzer/page/sources.h"

#include "analyzer/base/names.h"
#include "analyzer/encode/escape.h"
#include "analyzer/page/cells.h"
#include "analyzer/page/source_notes.h"
#include "analyzer/views/source_extent.h"

// Before and after each function, and each line with figures.
enum { CONTEXT_LINES = 4 };

// These keep the page small enough to mail. Whole functions leave room for lines with figures.
enum { LONGEST_LINE = 1000, MOST_TEXT = 8 << 20, MOST_TEXT_OF_FUNCTIONS = MOST_TEXT / 4 * 3 };

enum { TAB_WIDTH = 4, BYTES_AROUND_LINE = 3 };

// What the page holds of one file.
struct excerpt {
    struct found_source found; // has no `text` if it was not looked for
    bool *is_kept;             // by line; both ends stay false. NULL if it cannot be shown
    bool lacks_room;
};

struct excerpts {
    struct page_sources *sources;
    struct excerpt *files;
    struct line_range *ranges; // by site: the lines to show for it
    size_t size;
};

void page_sources_begin(struct page_sources *sources, const struct profile *profile)
{
    sources->search = source_search_of(profile, (struct source_map){0});
}

uint32_t page_site(struct page_sources *sources, struct source source, uint32_t module)
{
    if (!source.file)
        return NONE;

    uint32_t scope = source_scope(&sources->search.evidence, source.file, module);
    uint32_t file = map_find_or_append(&sources->file_index, (uintptr_t)source.file, scope,
                                       &sources->files, (struct page_file){source.file, scope});

    return map_find_or_append(&sources->site_index, file, source.line, &sources->sites,
                              (struct page_line){.file = file, .line = source.line});
}

uint32_t page_definition(struct page_sources *sources, const struct function *function,
                         struct source source)
{
    uint32_t site = page_site(sources, source, function->module);

    if (site != NONE)
        sources->sites.items[site].is_definition = true;
    return site;
}

uint32_t page_site_of(struct page_sources *sources, const struct profile *profile, uint32_t site)
{
    if (site == NONE)
        return NONE;
    return page_site(sources, profile->sites.items[site].source, profile->sites.items[site].module);
}

static bool is_of_shown_profile(const struct page_sources *sources, const char *file)
{
    return intern_find(&sources->search.evidence.profile->strings, file) == file;
}

static void find_files(struct excerpts *excerpts)
{
    struct page_sources *sources = excerpts->sources;

    array_each(file, &sources->files) {
        struct excerpt *excerpt = &excerpts->files[file - sources->files.items];

        if (!is_of_shown_profile(sources, file->path))
            continue;
        excerpt->found = source_find(&sources->search, file->path, file->scope);
        if (excerpt->found.text->bytes)
            excerpt->is_kept = memory_allocate(excerpt->found.text->lines.count + 2, sizeof(bool));
    }
}

// The lines around a site, or with `is_whole` around all of its function, that the file has.
static struct line_range range_of(const struct excerpts *excerpts, struct page_line site,
                                  bool is_whole)
{
    const struct excerpt *file = &excerpts->files[site.file];
    struct line_range range = {site.line, site.line};

    if (!file->is_kept)
        return (struct line_range){1, 0};
    if (is_whole && site.is_definition)
        range = source_extent(file->found.text, site.line);
    return (struct line_range){
        amount_max(range.first - CONTEXT_LINES, 1),
        amount_min(range.last + CONTEXT_LINES, (int64_t)file->found.text->lines.count)};
}

// Keeps all of the range, or else none of it.
static bool keep(struct excerpts *excerpts, uint32_t file, struct line_range range, size_t limit)
{
    struct excerpt *excerpt = &excerpts->files[file];
    size_t more = 0;

    for (int64_t line = range.first; line <= range.last; line++) {
        if (!excerpt->is_kept[line])
            more += strnlen(source_line_at(excerpt->found.text, line), LONGEST_LINE) +
                    BYTES_AROUND_LINE;
    }
    if (more > 0 && excerpts->size + more > limit)
        return false;
    excerpts->size += more;
    for (int64_t line = range.first; line <= range.last; line++)
        excerpt->is_kept[line] = true;
    return true;
}

static void choose_lines(struct excerpts *excerpts)
{
    const struct page_line *sites = excerpts->sources->sites.items;
    size_t count = excerpts->sources->sites.count;

    for (size_t index = 0; index < count; index++) {
        excerpts->ranges[index] = range_of(excerpts, sites[index], true);
        if (sites[index].is_definition)
            keep(excerpts, sites[index].file, excerpts->ranges[index], MOST_TEXT_OF_FUNCTIONS);
    }
    for (size_t index = 0; index < count; index++)
        keep(excerpts, sites[index].file, range_of(excerpts, sites[index], false), MOST_TEXT);
    for (size_t index = 0; index < count; index++) {
        if (!keep(excerpts, sites[index].file, excerpts->ranges[index], MOST_TEXT))
            excerpts->files[sites[index].file].lacks_room = true;
    }
}

static void write_line(struct json *json, const char *text)
{
    struct writer line = {0};
    size_t size = 0;

    write_untabbed(&line, text, TAB_WIDTH);
    for (text = writer_text(&line); text[size] != '\0' && size < LONGEST_LINE;)
        size += character_size(text + size);
    if (size < line.bytes.count) {
        int64_t rest = (int64_t)(line.bytes.count - size);

        writer_cut(&line, size);
        write_format(&line, " [%s more %s left out]", readable_count(rest).text,
                     plural(rest, "byte", "bytes"));
    }
    page_text(json, NULL, writer_text(&line));
    writer_finish(&line);
}

static void write_blocks(struct json *json, const struct excerpt *file)
{
    json_open(json, "blocks", '[');
    for (int64_t line = 1; file->is_kept && line <= (int64_t)file->found.text->lines.count;
         line++) {
        if (!file->is_kept[line])
            continue;
        json_open(json, NULL, '{');
        json_integer(json, "first", line);
        json_open(json, "lines", '[');
        for (; file->is_kept[line]; line++)
            write_line(json, source_line_at(file->found.text, line));
        json_close(json, ']');
        json_close(json, '}');
    }
    json_close(json, ']');
}

static const char *remark_on(const struct excerpt *file, const struct export_options *options)
{
    if (options->omits_source)
        return "The page was made without source text.";
    if (!file->found.text)
        return "The page holds only the new side's source.";
    // Whoever named the file does not learn from the page whether it exists.
    if (!file->is_kept && !options->source_map.trusts_paths)
        return "The file was not found, or may not be shown. See --source-map.";
    return file->found.remark;
}

// Nobody expects to find the sources of the system's libraries.
static bool is_of_system_library(const struct page_sources *sources, const char *file)
{
    const struct source_evidence *evidence = &sources->search.evidence;
    uint32_t module = clues_of(evidence, file)->module;
    const char *path = module == NONE ? "" : evidence->profile->modules.items[module].path;

    return starts_with(path, "/lib") || starts_with(path, "/usr/lib");
}

static void write_files(const struct excerpts *excerpts, struct json *json,
                        const struct export_options *options)
{
    struct page_sources *sources = excerpts->sources;
    struct source_notes notes = {0};

    json_open(json, "files", '[');
    array_each(file, &sources->files) {
        const struct excerpt *excerpt = &excerpts->files[file - sources->files.items];
        const struct source_text *text = excerpt->found.text;

        json_open(json, NULL, '{');
        page_text(json, "path", file->path);
        if (excerpt->is_kept && excerpt->found.path != file->path)
            page_text(json, "foundAt", excerpt->found.path);
        if (!is_of_shown_profile(sources, file->path))
            json_boolean(json, "isOld", true);
        write_blocks(json, excerpt);
        page_text(json, "remark", remark_on(excerpt, options));
        json_close(json, '}');
        if (excerpt->is_kept)
            source_notes_add_embedded(&notes, &sources->search, excerpt->found);
        else if (text &&
                 (text->fault != SOURCE_UNREADABLE || !is_of_system_library(sources, file->path)))
            array_append(&notes.left_out[text->fault], excerpt->found);
        notes.without_room += excerpt->lacks_room;
    }
    json_close(json, ']');
    source_notes_finish(&notes, options);
}

void page_sources_write(struct page_sources *sources, struct json *json,
                        const struct export_options *options)
{
    struct excerpts excerpts = {
        .sources = sources,
        .files = memory_allocate(sources->files.count, sizeof *excerpts.files),
        .ranges = memory_allocate(sources->sites.count, sizeof *excerpts.ranges),
    };

    sources->search.map = options->source_map;
    if (!options->omits_source)
        find_files(&excerpts);
    choose_lines(&excerpts);
    page_open_table(json, "sites", (const char *[]){"file", "line", "first", "last", NULL});
    array_each(site, &sources->sites) {
        page_index(json, site->file);
        json_integer(json, NULL, site->line);
        json_integer(json, NULL, excerpts.ranges[site - sources->sites.items].first);
        json_integer(json, NULL, excerpts.ranges[site - sources->sites.items].last);
    }
    page_close_table(json);
    write_files(&excerpts, json, options);
    for (size_t index = 0; index < sources->files.count; index++)
        free(excerpts.files[index].is_kept);
    free(excerpts.files);
    free(excerpts.ranges);
}

void page_sources_free(struct page_sources *sources)
{
    array_free(&sources->files);
    array_free(&sources->sites);
    map_free(&sources->file_index);
    map_free(&sources->site_index);
    source_search_free(&sources->search);
}
