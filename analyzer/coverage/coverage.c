#include "analyzer/coverage/coverage.h"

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

    uint32_t index =
        map_find_or_append(&coverage->file_index, (uintptr_t)source.file, 0, &coverage->files,
                           usual_path(coverage->profile, source.file));
    const char *file = coverage->files.items[index];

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
        struct source source = coverage_source(coverage, symbol->source);
        struct covered_function function = {
            .symbol = intern(&profile->strings, symbol->symbol),
            .name = intern(&profile->strings, symbol->name),
            .signature = intern(&profile->strings, symbol->signature),
            .source = source,
            .module = source.file ? NONE : module,
            .address = source.file ? 0 : symbol->address,
        };

        *slot = array_append(&profile->covered_functions, function);
    }
    return *slot;
}

struct covered_function *coverage_find(struct coverage *coverage, uint32_t module,
                                       const struct symbol *symbol)
{
    uint32_t index = *function_slot(coverage, module, symbol);

    return index == NONE ? NULL : &coverage->profile->covered_functions.items[index];
}

uint32_t coverage_line(struct coverage *coverage, struct source source)
{
    return map_find_or_append(&coverage->line_index, (uintptr_t)source.file, source.line,
                              &coverage->profile->covered_lines,
                              (struct covered_line){.source = source});
}

void coverage_free(struct coverage *coverage)
{
    evidence_free(&coverage->evidence);
    array_free(&coverage->files);
    map_free(&coverage->function_index);
    map_free(&coverage->line_index);
    map_free(&coverage->file_index);
}
