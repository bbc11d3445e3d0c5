#include "analyzer/page/source_notes.h"

enum { MOST_NAMED = 8 };

void source_notes_add_embedded(struct source_notes *notes, struct source_search *search,
                               struct found_source found)
{
    struct source_group group = {.directory =
                                     source_directory(found.text, &search->strings, search->map)};
    uint32_t index = map_find_or_append(&notes->group_index, (uintptr_t)group.directory, 0,
                                        &notes->embedded, group);

    notes->embedded.items[index].count++;
    if (found.remark)
        array_append(&notes->doubts, found.remark);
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

static char *describe_left_out(const struct source_notes *notes, enum source_fault fault)
{
    static const char *const reasons[][2] = {
        [SOURCE_UNREADABLE] = {"that cannot be read", "that cannot be read"},
        [SOURCE_ELSEWHERE] = {"outside the current directory", "outside the current directory"},
        [SOURCE_NOT_CODE] = {"that is not source code", "that are not source code"},
    };
    const struct found_source *files = notes->left_out[fault].items;
    int64_t count = notes->left_out[fault].count;
    struct writer names = {0};

    for (int64_t index = 0; index < count && index < MOST_NAMED; index++)
        write_format(&names, "%s%s", index ? ", " : "", files[index].path);
    if (count > MOST_NAMED)
        write_format(&names, " and %s more", readable_count(count - MOST_NAMED).text);

    char *sentence = memory_format("left out %s %s %s: %s. %s", readable_count(count).text,
                                   plural(count, "file", "files"), reasons[fault][count > 1],
                                   writer_text(&names), files[0].advice);

    writer_finish(&names);
    return sentence;
}

static char *describe_doubts(const struct source_notes *notes)
{
    int64_t more = (int64_t)notes->doubts.count - 1;

    if (more == 0)
        return memory_format("warning: %s", notes->doubts.items[0]);
    return memory_format("warning: %s The page flags %s more %s.", notes->doubts.items[0],
                         readable_count(more).text, plural(more, "file", "files"));
}

static void add_sentences(const struct source_notes *notes, const struct export_options *options)
{
    array_append(&options->notes->sentences, describe_embedded(notes));
    for (enum source_fault fault = 0; fault < SOURCE_FAULT_COUNT; fault++) {
        if (notes->left_out[fault].count > 0)
            array_append(&options->notes->sentences, describe_left_out(notes, fault));
    }
    if (notes->doubts.count > 0)
        array_append(&options->notes->sentences, describe_doubts(notes));
    if (notes->without_room)
        array_append(&options->notes->sentences,
                     memory_format("left out lines of %s %s for want of room. --min-share or "
                                   "--focus makes room for those that matter.",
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
    array_free(&notes->doubts);
}
