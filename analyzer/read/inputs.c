#include "analyzer/read/inputs.h"

#include <string.h>

static int compare_starts(const void *left_item, const void *right_item)
{
    const struct input *left = *(const struct input *const *)left_item;
    const struct input *right = *(const struct input *const *)right_item;

    return COMPARE(left->file.header.start_unix_ns, right->file.header.start_unix_ns)
               ?: strcmp(left->path, right->path);
}

static int compare_paths(const void *left, const void *right)
{
    return strcmp(*(const char *const *)left, *(const char *const *)right);
}

void inputs_sort(struct inputs *inputs)
{
    array_sort(&inputs->files, compare_starts);
    array_sort(&inputs->packs, compare_paths);
}

void inputs_free(struct inputs *inputs)
{
    array_free(&inputs->files);
    array_free(&inputs->packs);
    array_free(&inputs->unusable);
    array_free(&inputs->bystanders);
    array_free(&inputs->replacements);
    array_free(&inputs->gaps);
    array_free(&inputs->snapshots);
    map_free(&inputs->named_snapshots);
    string_pool_free(&inputs->strings);
}
