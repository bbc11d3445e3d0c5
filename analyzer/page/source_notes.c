#include "analyzer/page/source_notes.h"

enum { MOST_NAMED = 8 };

void source_notes_add_embedded(struct source_notes *notes, const char *file, struct source_map map)
{
    char *directory = source_directory(file, map);
    struct source_group group = {.directory = intern(&notes->strings, directory)};
    uint32_t index = map_find_or_append(&notes->group_index, (uintptr_t)group.directory, 0,
                                        &notes->embedded, group);

    notes->embedded.items[index].count++;
    free(directory);
}

static char *describe_embedded(const struct source_notes *notes)
{
    struct writer places = {0};
    int64_t count = 0, elsewhere = 0;

    array_each(group, &notes->embedded) {
        if (group - notes->embedded.items < MOST_NAMED)
            write_format(&places, "%s%s from %s", count ? ", " : ": ",
                         readable_count(group->count).text, group->directory);
        else
            elsewhere += group->count;
        count += group->count;
    }
    if (elsewhere)
        write_format(&places, ", and %s from other directories", readable_count(elsewhere).text);

    char *sentence = memory_format("embedded %s source %s in the page%s.%s",
                                   readable_count(count).text, plural(count, "file", "files"),
                                   writer_text(&places), count ? " --no-source embeds none." : "");

    writer_finish(&places);
    return sentence;
}

static char *describe_left_out(const struct source_notes *notes, enum source_fault fault,
                               struct source_map map)
{
    static const char *const reasons[][2] = {
        [SOURCE_UNREADABLE] = {"that cannot be read", "that cannot be read"},
        [SOURCE_ELSEWHERE] = {"outside the current directory", "outside the current directory"},
        [SOURCE_NOT_CODE] = {"that is not source code", "that are not source code"},
    };
    const char *const *files = notes->left_out[fault].items;
    int64_t count = notes->left_out[fault].count;
    char *advice = source_advice(files[0], map, fault);
    struct writer names = {0};

    for (int64_t index = 0; index < count && index < MOST_NAMED; index++)
        write_format(&names, "%s%s", index ? ", " : "", files[index]);
    if (count > MOST_NAMED)
        write_format(&names, " and %s more", readable_count(count - MOST_NAMED).text);

    char *sentence = memory_format("left out %s %s %s: %s. %s", readable_count(count).text,
                                   plural(count, "file", "files"), reasons[fault][count > 1],
                                   writer_text(&names), advice);

    writer_finish(&names);
    free(advice);
    return sentence;
}

static void add_sentences(const struct source_notes *notes, const struct export_options *options)
{
    array_append(&options->notes->sentences, describe_embedded(notes));
    for (enum source_fault fault = 0; fault < SOURCE_FAULT_COUNT; fault++) {
        if (notes->left_out[fault].count > 0)
            array_append(&options->notes->sentences,
                         describe_left_out(notes, fault, options->source_map));
    }
    if (notes->without_room)
        array_append(&options->notes->sentences,
                     memory_format("left out %s %s for want of room. --min-share or --focus makes "
                                   "room for those that matter.",
                                   readable_count(notes->without_room).text,
                                   plural(notes->without_room, "file", "files")));
}

void source_notes_finish(struct source_notes *notes, const struct export_options *options)
{
    if (options->notes && !options->omits_source)
        add_sentences(notes, options);
    array_free(&notes->embedded);
    for (enum source_fault fault = 0; fault < SOURCE_FAULT_COUNT; fault++)
        array_free(&notes->left_out[fault]);
    map_free(&notes->group_index);
    string_pool_free(&notes->strings);
}
