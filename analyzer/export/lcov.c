// lcov's tracefile. It cannot say "unknown", so what is unknown is left out.
#include "analyzer/export/format.h"
#include "analyzer/views/coverage.h"
#include "analyzer/views/source_search.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_WARNINGS = 8 }; // about files

// A run that was paused is taken to be about the time in between.
static bool is_listed(const struct covered_function *function)
{
    return function->source.file && (function->has_run || !(function->doubts & ~DOUBT_PAUSED));
}

static int64_t count_of(const struct coverage_table *coverage,
                        const struct covered_function *function)
{
    int64_t least = function->has_run && !(coverage->limits.doubts & DOUBT_PAUSED);

    return amount_max(least, amount_max(function->calls, function->entries));
}

static bool is_line_listed(const struct coverage_table *coverage, const struct covered_line *line)
{
    return line->count > 0 || !(line->is_uncertain || coverage->limits.doubts & DOUBT_LOST);
}

static int compare_lines(const void *left, const void *right)
{
    return compare_sources(((const struct covered_line *)left)->source,
                           ((const struct covered_line *)right)->source);
}

struct lines {
    ARRAY(struct covered_line) rows;
};

// In order. genhtml takes no file without lines, so each function gives at least its own.
static struct lines list_lines(const struct coverage_table *coverage, const struct profile *profile)
{
    struct lines lines = {0};
    struct map index = {0};

    array_each(line, &profile->covered_lines)
        *map_slot(&index, (uintptr_t)line->source.file, line->source.line) =
            array_append(&lines.rows, *line);
    array_each(function, &coverage->functions) {
        if (!is_listed(function))
            continue;

        struct source source = function->source;
        uint32_t row = map_find_or_append(&index, (uintptr_t)source.file, source.line, &lines.rows,
                                          (struct covered_line){.source = source});
        struct covered_line *line = &lines.rows.items[row];

        if (row >= profile->covered_lines.count)
            amount_add(&line->count, count_of(coverage, function));
        line->count = amount_max(line->count, count_of(coverage, function));
    }
    map_free(&index);
    array_sort(&lines.rows, compare_lines);
    return lines;
}

static void warn(struct profile *profile, const struct coverage_table *coverage)
{
    int64_t unknown = 0;

    array_each(function, &coverage->functions)
        unknown += function->source.file && !is_listed(function);
    if (profile->covered_lines.count == 0)
        profile_warn(profile,
                     "No lines were counted, so only each function's first line is listed. Build "
                     "with cprof-cc --coverage-lines for the rest.");
    if (coverage->limits.has_optimised_lines)
        profile_warn(profile, "The optimiser has moved, merged or removed some lines, so "
                              "their counts are approximate: build with -O0.");
    if (unknown > 0)
        profile_warn(profile,
                     "%s %s left out, as there is no telling whether %s ran: see --view uncalled.",
                     readable_count(unknown).text, plural(unknown, "function is", "functions are"),
                     plural(unknown, "it", "they"));
    if (coverage->limits.doubts & DOUBT_LOST && profile->covered_lines.count > 0)
        profile_warn(profile, "Part of the run is missing, so lines that were not seen "
                              "to run are left out: their share is overstated.");
    if (coverage->limits.doubts & DOUBT_PAUSED)
        profile_warn(profile,
                     "Recording was paused: code with a count of 0 may have run meanwhile.");
}

bool check_lcov(struct profile *profile, const struct export_options *options, struct error *error)
{
    struct coverage_table coverage = coverage_table_of(profile);
    bool has_source = coverage.functions.items[0].source.file != NULL;

    (void)options;
    if (has_source)
        warn(profile, &coverage);
    array_free(&coverage.functions);
    return has_source ||
           error_set(error, "lcov needs source lines, and no binary has any: compile with -g.");
}

// The format has no way to escape a byte.
static void write_field(struct writer *out, const char *text, char separator)
{
    for (; *text; text++)
        write_character(out, (unsigned char)*text < ' ' || *text == separator ? '?' : *text);
}

// One source file's part of the tables, each in the order of its lines.
struct source_file {
    const struct covered_function *functions, *functions_end;
    const struct covered_line *lines, *lines_end;
};

// The listed functions that start on one line. lcov 2 takes them for one function.
struct start {
    uint32_t line;
    uint32_t listed_line; // in the FN rows; 0 if they are left out
    uint32_t next_run;    // the first line from here on that ran; UINT32_MAX if there is none
    bool has_run, has_line_row;
    bool is_lambda; // all have "{lambda(" in their names, even if only as a template's argument
};

struct starts {
    ARRAY(struct start) rows;
};

static struct starts find_starts(const struct coverage_table *coverage,
                                 const struct source_file *file)
{
    struct starts starts = {0};
    const struct covered_line *own = file->lines, *run = file->lines;

    for (const struct covered_function *each = file->functions; each < file->functions_end;
         each++) {
        uint32_t line = each->source.line;

        if (!is_listed(each))
            continue;
        while (own->source.line < line) // list_lines has given each one a line
            own++;
        while (run < file->lines_end && (run->source.line < line || run->count <= 0))
            run++;
        if (starts.rows.count == 0 || array_last(&starts.rows).line != line) {
            struct start start = {.line = line,
                                  .next_run = run < file->lines_end ? run->source.line : UINT32_MAX,
                                  .has_line_row = is_line_listed(coverage, own),
                                  .is_lambda = true};

            array_append(&starts.rows, start);
        }
        array_last(&starts.rows).has_run |= count_of(coverage, each) > 0;
        array_last(&starts.rows).is_lambda &= strstr(each->signature, "{lambda(") != NULL;
    }
    return starts;
}

// lcov 2.3 takes a function to reach as far as the next one, passing over lambdas if it demangles.
// It stops with an error if a function that never ran thus holds no line, or a line that ran, as an
// uncalled lambda holds the rest of the function around it. An end line in the FN row would prevent
// that, but lcov 1 would read it as the name. So such a function keeps its name and its count of 0,
// and is listed at the start of a neighbour that ran.
static void place_starts(struct starts *starts)
{
    uint32_t reach = UINT32_MAX, after = 0, before = 0;

    for (size_t index = starts->rows.count; index-- > 0;) {
        struct start *start = &starts->rows.items[index];

        if (start->has_run || (start->has_line_row && start->next_run >= reach))
            start->listed_line = start->line;
        else if (start->next_run == after)
            start->listed_line = after;
        if (start->listed_line && !start->is_lambda)
            reach = start->listed_line;
        if (start->has_run)
            after = start->line;
    }
    array_each(start, &starts->rows) {
        if (start->has_run)
            before = start->line;
        if (!start->listed_line)
            start->listed_line = before ?: after;
    }
}

// A name stands for one function of its file, also when it is demangled, so any other of that name
// gets a number. Returns how many functions have no place.
static size_t write_functions(struct writer *out, const struct coverage_table *coverage,
                              const struct source_file *file)
{
    struct starts starts = find_starts(coverage, file);
    const struct start *start = starts.rows.items;
    struct writer counts = {0};
    struct map uses = {0};
    size_t found = 0, hit = 0, left_out = 0;

    place_starts(&starts);
    for (const struct covered_function *function = file->functions; function < file->functions_end;
         function++) {
        if (!is_listed(function))
            continue;
        start += start->line != function->source.line;
        if (!start->listed_line) {
            left_out++;
            continue;
        }

        uint32_t earlier = ++*map_slot(&uses, (uintptr_t)function->signature, 0);
        int64_t count = count_of(coverage, function);

        write_format(out, "FN:%u,", start->listed_line);
        write_format(&counts, "FNDA:%" PRId64 ",", count);
        for (struct writer *to = out; to; to = to == out ? &counts : NULL) {
            write_field(to, function->symbol, ',');
            if (earlier > 0)
                write_format(to, ".%u", earlier);
            write_character(to, '\n');
        }
        found++;
        hit += count > 0;
    }
    write_format(out, "%sFNF:%zu\nFNH:%zu\n", writer_text(&counts), found, hit);
    writer_finish(&counts);
    map_free(&uses);
    array_free(&starts.rows);
    return left_out;
}

// genhtml reads the file that is named, and cannot tell if it is the wrong one.
static void write_file_name(struct writer *out, const char *file, struct source_search *search,
                            struct export_notes *notes)
{
    struct found_source found = source_find(search, file, NONE);
    bool is_as_recorded = found.path == file && (file[0] == '/' || search->map.count == 0);
    bool is_doubtful = found.text->bytes ? found.remark != NULL
                                         : !found.text->path && source_check_file(file) == 0;

    write_string(out, "TN:\nSF:");
    write_field(out, is_as_recorded || !found.text->path ? file : found.text->path, '\n');
    write_character(out, '\n');
    if (is_doubtful && notes && notes->sentences.count <= MOST_WARNINGS)
        array_append(&notes->sentences,
                     memory_format("warning: %s", notes->sentences.count < MOST_WARNINGS
                                                      ? found.remark
                                                      : "More files may not fit their counts."));
}

// Returns how many lines are listed.
static size_t write_lines(struct writer *out, const struct coverage_table *coverage,
                          const struct source_file *file)
{
    size_t found = 0, hit = 0;

    for (const struct covered_line *line = file->lines; line < file->lines_end; line++) {
        if (!is_line_listed(coverage, line))
            continue;
        write_format(out, "DA:%u,%" PRId64 "\n", line->source.line, line->count);
        found++;
        hit += line->count > 0;
    }
    write_format(out, "LF:%zu\nLH:%zu\n", found, hit);
    return found;
}

void export_lcov(struct writer *out, const struct profile *profile,
                 const struct export_options *options)
{
    struct coverage_table table = coverage_table_of(profile), *coverage = &table;
    struct lines listed = list_lines(coverage, profile);
    const struct covered_function *functions = coverage->functions.items;
    const struct covered_line *lines = listed.rows.items;
    struct source_search search = source_search_of(profile, options->source_map);
    size_t function = 0, left_out = 0;

    search.map.trusts_paths = true; // no text is copied
    for (size_t first = 0, end = 0; first < listed.rows.count; first = end) {
        struct source start = {lines[first].source.file, 0};
        struct writer text = {0};

        while (end < listed.rows.count && lines[end].source.file == start.file)
            end++;
        while (function < coverage->functions.count &&
               compare_sources(functions[function].source, start) < 0)
            function++;

        size_t first_function = function;

        while (function < coverage->functions.count &&
               functions[function].source.file == start.file)
            function++;

        struct source_file file = {functions + first_function, functions + function, lines + first,
                                   lines + end};

        if (write_lines(&text, coverage, &file) > 0) {
            write_file_name(out, start.file, &search, options->notes);
            left_out += write_functions(out, coverage, &file);
            write_format(out, "%send_of_record\n", writer_text(&text));
        }
        writer_finish(&text);
    }
    if (left_out > 0 && options->notes)
        array_append(&options->notes->sentences,
                     memory_format("warning: %s uncalled %s left out, as genhtml would refuse %s "
                                   "among lines that ran: see --view uncalled.",
                                   readable_count((int64_t)left_out).text,
                                   plural((int64_t)left_out, "function is", "functions are"),
                                   plural((int64_t)left_out, "it", "them")));
    source_search_free(&search);
    array_free(&listed.rows);
    array_free(&coverage->functions);
}
