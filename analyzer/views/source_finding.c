#include "analyzer/views/source_finding.h"

#include "analyzer/base/names.h"
#include "analyzer/base/units.h"

#include <errno.h>

int64_t source_built_unix_ns(const struct source_choice *choice, const struct profile *profile)
{
    return choice->module && choice->module->built_unix_ns
               ? choice->module->built_unix_ns
               : profile->processes.items[0].start_unix_ns;
}

const char *source_directory(const struct source_text *text, struct string_pool *strings,
                             struct source_map map)
{
    size_t size = source_root_size(text->path, map);

    if (size <= 1)
        size = amount_max(file_name_of(text->path) - text->path - 1, 1);
    return intern_bytes(strings, text->path, size);
}

// "is newer than app", or NULL.
static const char *age_of(const struct source_choice *best, const struct profile *profile,
                          struct string_pool *strings)
{
    int64_t changed = best->text->modified_unix_ns;

    // A copy of a tree is as good as the original, however new its inodes are.
    if (best->file[0] == '/' && strcmp(best->path, best->file) == 0)
        changed = amount_max(changed, best->text->placed_unix_ns);
    if (changed > profile->processes.items[0].start_unix_ns)
        return "changed after the run";
    return changed > source_built_unix_ns(best, profile)
               ? intern_format(strings, "is newer than %s", best->module->name)
               : NULL;
}

static const char *doubt_about(const struct source_choice *best, const char *path, const char *age,
                               struct string_pool *strings)
{
    const char *start = age ? intern_format(strings, "%s %s, and", path, age) : path;

    if (best->is_identical)
        return NULL;
    if (best->difference)
        return intern_format(strings,
                             "%s is not as it was compiled (%s), so its lines may have moved.",
                             start, best->difference);
    if (best->rank == RANK_UNCONFIRMED)
        return intern_format(strings, "%s was found by its name alone, so it may be another file.",
                             start);
    return age ? intern_format(strings, "%s %s, so its lines may have moved.", path, age) : NULL;
}

static struct found_source refusal(const struct source_choice *best, struct string_pool *strings,
                                   struct source_map map)
{
    static const struct source_text missing = {.fault = SOURCE_UNREADABLE};
    struct found_source found = {.path = best->file, .text = &missing};
    const char *cause;

    if (best->rank == RANK_OTHER_FILE) {
        cause = intern_format(strings, "cannot find %s", best->file);
        found.advice = intern_format(
            strings, "%s may be another file (%s). To show it even so: --source-map %s=%s",
            best->text->path, best->difference ?: "only its name is the same", best->file,
            best->text->path);
    } else if (best->rank == RANK_MISSING || best->text->fault == SOURCE_UNREADABLE) {
        int failure = best->text ? best->text->failure : source_check_file(best->file);

        cause =
            intern_format(strings, "cannot read %s: %s", best->file, strerror(failure ?: EINVAL));
        found.advice = "If it moved, use --source-map OLD=NEW.";
    } else if (best->text->fault == SOURCE_NOT_CODE) {
        found.text = best->text;
        cause = intern_format(strings, "%s is not source code", best->file);
        found.advice =
            "To show such a file, copy it to a source file's name: --source-map FILE=COPY.c.";
    } else {
        const char *directory = source_directory(best->text, strings, map);

        found = (struct found_source){.path = best->path, .text = best->text};
        cause = intern_format(strings, "%s is outside the current directory", best->path);
        found.advice = intern_format(strings,
                                     "A pack, or a trace that may be from elsewhere, can name any "
                                     "file. To allow a directory: --source-map %s=%s",
                                     directory, directory);
    }
    found.remark = intern_format(strings, "%s. %s", cause, found.advice);
    return found;
}

// From the current directory, if it is under that.
static const char *short_path(const char *path)
{
    char *here = realpath(".", NULL);
    size_t size = here && starts_with(path, here) ? strlen(here) : 0;

    free(here);
    return size > 0 && path[size] == '/' ? path + size + 1 : path;
}

struct found_source source_finding(const struct source_choice *best, const struct profile *profile,
                                   struct string_pool *strings, struct source_map map)
{
    if (best->rank < RANK_EDITED)
        return refusal(best, strings, map);

    const char *path =
        strcmp(best->path, best->file) == 0 ? best->file : short_path(best->text->path);

    return (struct found_source){
        path, best->text,
        .remark = doubt_about(best, path, age_of(best, profile, strings), strings)};
}
