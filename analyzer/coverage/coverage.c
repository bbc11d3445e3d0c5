#include "analyzer/coverage/coverage.h"

#include "analyzer/base/progress.h"
#include "analyzer/export/format.h"
#include "analyzer/symbols/code.h"

#include <string.h>

// Only the file system knows what ".." means after a symbolic link.
static const char *usual_path(struct profile *profile, const char *path)
{
    char *real = path[0] == '/' && (strstr(path, "/../") || strstr(path, "/./"))
                     ? realpath(path, NULL)
                     : NULL;
    const char *usual = intern(&profile->strings, real ? real : path);

    free(real);
    return file_name_of(usual)[0] == '<' ? NULL : usual;
}

struct source coverage_source(struct coverage *coverage, struct source_line source)
{
    if (!source.file || source.line == 0)
        return (struct source){0};

    uint32_t *slot = map_slot(&coverage->file_index, (uintptr_t)source.file, 0);

    if (*slot == NONE)
        *slot = array_append(&coverage->files, usual_path(coverage->profile, source.file));

    const char *file = coverage->files.items[*slot];

    return (struct source){file, file ? source.line : 0};
}

static uint32_t *function_slot(struct coverage *coverage, uint32_t module,
                               const struct symbol *symbol)
{
    struct source source = coverage_source(coverage, symbol->source);

    if (!source.file)
        return map_slot(&coverage->function_index, module, symbol->address);
    return map_slot(&coverage->function_index,
                    (uintptr_t)intern(&coverage->profile->strings, symbol->symbol),
                    trace_hash_word((uintptr_t)source.file, (uint64_t)source.line << 32));
}

uint32_t coverage_function(struct coverage *coverage, uint32_t module, const struct symbol *symbol)
{
    struct profile *profile = coverage->profile;
    uint32_t *slot = function_slot(coverage, module, symbol);

    if (*slot == NONE) {
        struct covered_function function = {
            .symbol = intern(&profile->strings, symbol->symbol),
            .name = intern(&profile->strings, symbol->name),
            .signature = intern(&profile->strings, symbol->signature),
            .source = coverage_source(coverage, symbol->source),
            .module = profile->modules.items[module].name,
        };

        *slot = array_append(&coverage->functions, function);
    }
    return *slot;
}

struct covered_function *coverage_find(struct coverage *coverage, uint32_t module,
                                       const struct symbol *symbol)
{
    uint32_t index = *function_slot(coverage, module, symbol);

    return index == NONE ? NULL : &coverage->functions.items[index];
}

uint32_t coverage_line(struct coverage *coverage, struct source source)
{
    uint32_t *slot = map_slot(&coverage->line_index, (uintptr_t)source.file, source.line);

    if (*slot == NONE)
        *slot = array_append(&coverage->lines, (struct covered_line){.source = source});
    return *slot;
}

static void add_calls(struct coverage *coverage)
{
    array_each(called, &coverage->evidence.functions.list) {
        const struct function *own = &coverage->profile->functions.items[called->address];
        struct symbol symbol = {own->address, own->symbol,
                                .source = {own->source.file, own->source.line}};
        struct covered_function *function = coverage_find(coverage, own->module, &symbol);

        if (function) {
            function->has_run = true;
            amount_add(&function->calls, called->count);
        }
    }
}

int coverage_compare_sources(struct source left, struct source right)
{
    if (left.file == right.file)
        return COMPARE(left.line, right.line);
    return left.file && right.file ? strcmp(left.file, right.file) : left.file ? -1 : 1;
}

static int compare_functions(const void *left_item, const void *right_item)
{
    const struct covered_function *left = left_item, *right = right_item;
    int order = coverage_compare_sources(left->source, right->source);

    order = order || left->source.file ? order : strcmp(left->module, right->module);
    order = order ? order : strcmp(left->name, right->name);
    order = order ? order : strcmp(left->signature, right->signature);
    return order ? order : strcmp(left->symbol, right->symbol);
}

static bool is_same_place(const struct covered_function *left, const struct covered_function *right)
{
    return left->source.file == right->source.file && left->source.line == right->source.line &&
           (left->source.file || left->module == right->module);
}

// gcc's DWARF has no linkage name for a static C++ function, so where a unit only has inlined
// copies of one, nothing but their line ties them to another unit's.
static void doubt_namesakes(struct covered_function *first, const struct covered_function *end)
{
    bool may_have_run = false;

    for (const struct covered_function *each = first; each < end; each++)
        may_have_run |= each->symbol == each->name && (each->has_run || each->doubts);
    for (struct covered_function *each = first; may_have_run && each < end; each++)
        each->doubts |= each->symbol != each->name && each->source.file ? DOUBT_INLINED : 0;
}

static bool is_deleting_destructor(const struct covered_function *function)
{
    const char *end = strrchr(function->symbol, 'D');

    return strchr(function->name, '~') && end && strcmp(end, "D0Ev") == 0;
}

// A constructor or destructor has up to three symbols, and one may call another.
static void merge_variants(struct coverage *coverage)
{
    struct covered_function *items = coverage->functions.items;
    size_t kept = 0;
    unsigned doubts = 0; // of the latest function's variants so far

    for (size_t first = 0, end = 0; first < coverage->functions.count; first = end) {
        while (end < coverage->functions.count && is_same_place(&items[first], &items[end]))
            end++;
        doubt_namesakes(items + first, items + end);
    }
    array_each(each, &coverage->functions) {
        struct covered_function *last = kept ? &items[kept - 1] : NULL;

        if (!last || !is_same_place(last, each) || last->signature != each->signature ||
            last->symbol == each->symbol) {
            // An optimiser may keep only this variant, and use a base class's for the others.
            doubts = each->doubts;
            each->doubts |= is_deleting_destructor(each) ? DOUBT_NO_HOOKS : 0;
            items[kept++] = *each;
            continue;
        }
        doubts |= each->doubts;
        last->has_run |= each->has_run;
        last->doubts = doubts;
        last->calls = amount_max(last->calls, each->calls);
        last->entries = amount_max(last->entries, each->entries);
    }
    coverage->functions.count = kept;
}

static void survey_module(struct coverage *coverage, struct resolver *resolver, uint32_t module)
{
    const struct module_evidence *evidence = &coverage->evidence.modules.items[module];
    struct binary *binary = resolver->modules.items[module].binary;
    const struct binary_status *status = binary_status(binary);
    const char *name = resolver->profile->modules.items[module].name, *lack = NULL;

    if (status->state != BINARY_FOUND)
        lack = "the binary that ran is not at hand";
    else if (!binary_has_code(binary))
        lack = "a debug file holds no code. Point --symbols at the binary too";
    else if (!status->has_symbols)
        lack = "it is stripped. Point --symbols at its debug file";
    else if (!coverage_survey(coverage, module, binary))
        lack = "its calls of the hooks were not recognised";
    else if (!status->has_lines)
        profile_warn(resolver->profile,
                     "%s has no debug information, so its files, lines and inlined functions are "
                     "unknown: compile with -g.",
                     name);
    if (lack && evidence->entries.list.count + evidence->blocks.list.count > 0)
        profile_warn(resolver->profile, "The coverage of %s is unknown: %s.", name, lack);
}

void coverage_after_image(void *state, struct resolver *resolver, const char *path,
                          uint32_t process)
{
    (void)process;
    evidence_add_image(&((struct coverage *)state)->evidence, resolver, path);
}

bool coverage_finish(void *state, struct resolver *resolver, struct error *error)
{
    struct coverage *coverage = state;

    coverage->profile = resolver->profile;
    evidence_finish(&coverage->evidence, resolver->profile);
    for (uint32_t module = 0; module < coverage->evidence.modules.count; module++) {
        progress_report("Reading code", module, coverage->evidence.modules.count);
        survey_module(coverage, resolver, module);
    }
    add_calls(coverage);
    array_sort(&coverage->functions, compare_functions);
    merge_variants(coverage);
    if (coverage->functions.count == 0)
        return error_set(error, "no code with hooks was found: coverage needs the binaries that "
                                "ran, compiled with -finstrument-functions or cprof-cc.");
    return true;
}

void coverage_free(void *state)
{
    struct coverage *coverage = state;

    evidence_free(&coverage->evidence);
    array_free(&coverage->functions);
    array_free(&coverage->lines);
    array_free(&coverage->files);
    map_free(&coverage->function_index);
    map_free(&coverage->line_index);
    map_free(&coverage->file_index);
}

const struct study coverage_study = {
    .size = sizeof(struct coverage),
    .after_image = coverage_after_image,
    .finish = coverage_finish,
    .free = coverage_free,
    .needs_no_calls = true,
};
