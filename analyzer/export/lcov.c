// lcov's tracefile. It cannot say "unknown", so what is unknown is left out.
#include "analyzer/coverage/coverage.h"
#include "analyzer/export/format.h"

#include <inttypes.h>

// A run that was paused is taken to be about the time in between.
static bool is_listed(const struct covered_function *function)
{
    return function->source.file && (function->has_run || !(function->doubts & ~DOUBT_PAUSED));
}

static int64_t count_of(const struct coverage *coverage, const struct covered_function *function)
{
    int64_t least = function->has_run && !(coverage->evidence.doubts & DOUBT_PAUSED);

    return amount_max(least, amount_max(function->calls, function->entries));
}

static bool is_line_listed(const struct coverage *coverage, const struct covered_line *line)
{
    return line->count > 0 || !(line->is_uncertain || coverage->evidence.doubts & DOUBT_LOST);
}

// genhtml takes no file without lines, so each function gives at least its own.
static void add_function_lines(struct coverage *coverage)
{
    size_t counted = coverage->lines.count;

    array_each(function, &coverage->functions) {
        if (!is_listed(function))
            continue;

        uint32_t index = coverage_line(coverage, function->source);
        struct covered_line *line = &coverage->lines.items[index];

        if (index >= counted)
            amount_add(&line->count, count_of(coverage, function));
        line->count = amount_max(line->count, count_of(coverage, function));
    }
}

static int compare_lines(const void *left, const void *right)
{
    return coverage_compare_sources(((const struct covered_line *)left)->source,
                                    ((const struct covered_line *)right)->source);
}

static void warn(const struct coverage *coverage)
{
    int64_t unknown = 0;

    array_each(function, &coverage->functions)
        unknown += function->source.file && !is_listed(function);
    if (coverage->lines.count == 0)
        profile_warn(coverage->profile,
                     "No lines were counted, so only each function's first line is listed. Build "
                     "with cprof-cc --coverage-lines for the rest.");
    if (coverage->has_optimised_lines)
        profile_warn(coverage->profile, "The optimiser has moved, merged or removed some lines, so "
                                        "their counts are approximate: build with -O0.");
    if (unknown > 0)
        profile_warn(coverage->profile,
                     "%s %s left out, as there is no telling whether %s ran: see --view uncalled.",
                     readable_count(unknown).text, plural(unknown, "function is", "functions are"),
                     plural(unknown, "it", "they"));
    if (coverage->evidence.doubts & DOUBT_LOST && coverage->lines.count > 0)
        profile_warn(coverage->profile, "Part of the run is missing, so lines that were not seen "
                                        "to run are left out: their share is overstated.");
    if (coverage->evidence.doubts & DOUBT_PAUSED)
        profile_warn(coverage->profile,
                     "Recording was paused: code with a count of 0 may have run meanwhile.");
}

static bool finish(void *state, struct resolver *resolver, struct error *error)
{
    struct coverage *coverage = state;

    if (!coverage_finish(coverage, resolver, error))
        return false;
    if (!coverage->functions.items[0].source.file)
        return error_set(error, "lcov needs source lines, and no binary has any: compile with -g.");
    warn(coverage);
    add_function_lines(coverage);
    array_sort(&coverage->lines, compare_lines);
    return true;
}

const struct study lcov_study = {
    .size = sizeof(struct coverage),
    .after_image = coverage_after_image,
    .finish = finish,
    .free = coverage_free,
    .needs_no_calls = true,
};

// The format has no way to escape a byte.
static void write_field(struct writer *out, const char *text, char separator)
{
    for (; *text; text++)
        write_character(out, (unsigned char)*text < ' ' || *text == separator ? '?' : *text);
}

// A name stands for one function of its file, so any other of that name gets a number.
static void write_functions(struct writer *out, const struct coverage *coverage,
                            const struct covered_function *first,
                            const struct covered_function *end)
{
    struct writer counts = {0};
    struct map uses = {0};
    size_t found = 0, hit = 0;

    for (const struct covered_function *function = first; function < end; function++) {
        if (!is_listed(function))
            continue;

        uint32_t earlier = ++*map_slot(&uses, (uintptr_t)function->symbol, 0);
        int64_t count = count_of(coverage, function);

        write_format(out, "FN:%u,", function->source.line);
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
}

static void write_file_name(struct writer *out, const char *file, struct source_map map)
{
    char *path = source_locate(file, map);
    char *absolute = map.count > 0 && path[0] != '/' ? realpath(path, NULL) : NULL;

    write_string(out, "TN:\nSF:");
    write_field(out, absolute ? absolute : path, '\n');
    write_character(out, '\n');
    free(absolute);
    free(path);
}

// Returns how many lines are listed.
static size_t write_lines(struct writer *out, const struct coverage *coverage,
                          const struct covered_line *first, const struct covered_line *end)
{
    size_t found = 0, hit = 0;

    for (const struct covered_line *line = first; line < end; line++) {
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
    const struct coverage *coverage = options->study_state;
    const struct covered_function *functions = coverage->functions.items;
    const struct covered_line *lines = coverage->lines.items;
    size_t function = 0;

    (void)profile;
    for (size_t first = 0, end = 0; first < coverage->lines.count; first = end) {
        struct source start = {lines[first].source.file, 0};
        struct writer text = {0};

        while (end < coverage->lines.count && lines[end].source.file == start.file)
            end++;
        while (function < coverage->functions.count &&
               coverage_compare_sources(functions[function].source, start) < 0)
            function++;

        size_t first_function = function;

        while (function < coverage->functions.count &&
               functions[function].source.file == start.file)
            function++;
        if (write_lines(&text, coverage, lines + first, lines + end) > 0) {
            write_file_name(out, start.file, options->source_map);
            write_functions(out, coverage, functions + first_function, functions + function);
            write_format(out, "%send_of_record\n", writer_text(&text));
        }
        writer_finish(&text);
    }
}
