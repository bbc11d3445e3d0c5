#include "analyzer/read/listing.h"

#include "analyzer/base/units.h"

#include <dirent.h>
#include <errno.h>

struct candidate *candidate_new(struct string_pool *strings, const char *path)
{
    struct candidate *candidate = arena_allocate(&strings->arena, sizeof *candidate);

    candidate->strings = strings;
    candidate->input.path = intern(strings, path);
    candidate->name = file_name_of(candidate->input.path);
    return candidate;
}

bool candidate_is_trace(struct candidate *candidate)
{
    if (!candidate->examined) {
        struct error error = {0};

        candidate->examined = true;
        candidate->verdict = trace_file_open(&candidate->input.file, candidate->input.path, &error);
        if (candidate->verdict == FILE_IS_TRACE)
            trace_file_close(&candidate->input.file);
        candidate->problem = intern(candidate->strings, error.message);
        error_free(&error);
    }
    return candidate->verdict == FILE_IS_TRACE;
}

const struct listing *list_directory(struct listings *listings, const char *prefix)
{
    uint32_t *slot = map_slot(&listings->index, (uintptr_t)prefix, 0);

    if (*slot != MAP_ABSENT)
        return &listings->all.items[*slot];

    DIR *directory = opendir(*prefix ? prefix : ".");
    struct listing listing = {.error = directory ? 0 : errno};

    for (const struct dirent *entry; directory && (entry = readdir(directory));) {
        const char *path = intern_format(listings->strings, "%s%s", prefix, entry->d_name);

        array_append(&listing.candidates, candidate_new(listings->strings, path));
    }
    if (directory)
        closedir(directory);
    *slot = array_append(&listings->all, listing);
    return &listings->all.items[*slot];
}

void listings_free(struct listings *listings)
{
    array_each(listing, &listings->all)
        array_free(&listing->candidates);
    array_free(&listings->all);
    map_free(&listings->index);
}
