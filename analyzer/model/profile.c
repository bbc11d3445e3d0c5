#include "analyzer/model/profile.h"

const struct metric_kind metrics[METRIC_COUNT] = {
    [METRIC_TIME] = {readable_duration},
    [METRIC_CALLS] = {readable_count},
};

void profile_init(struct profile *profile)
{
    *profile = (struct profile){.shortened = NONE, .complete = true};
}

void profile_free(struct profile *profile)
{
    array_free(&profile->processes);
    array_free(&profile->threads);
    array_free(&profile->modules);
    array_free(&profile->mappings);
    array_free(&profile->functions);
    array_free(&profile->sites);
    array_free(&profile->paths);
    array_free(&profile->tallies);
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        array_free(&profile->values[metric]);
    array_free(&profile->edges);
    array_free(&profile->warnings);
    string_pool_free(&profile->strings);
    map_free(&profile->path_index);
    map_free(&profile->warning_index);
}

uint32_t profile_path(struct profile *profile, struct path path)
{
    uint32_t *slot =
        map_slot(&profile->path_index, map_pair(path.parent, path.function), path.site);

    if (*slot == NONE)
        *slot = array_append(&profile->paths, path);
    return *slot;
}

uint32_t profile_add_tally(struct profile *profile, struct tally tally)
{
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        array_append(&profile->values[metric], 0);
    return array_append(&profile->tallies, tally);
}

void profile_warn(struct profile *profile, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = memory_format_list(format, arguments);
    va_end(arguments);

    const char *warning = intern(&profile->strings, text);
    uint32_t *slot = map_slot(&profile->warning_index, (uintptr_t)warning, 0);

    if (*slot == NONE)
        *slot = array_append(&profile->warnings, warning);
    free(text);
}
