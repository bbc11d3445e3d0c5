#include "analyzer/export/labels.h"

#include "analyzer/encode/escape.h"
#include "analyzer/model/labels.h"

const char *label_of(struct labels *labels, const char *text)
{
    struct writer visible = {0};

    write_visible(&visible, text ? text : "");

    const char *label = intern(&labels->strings, writer_text(&visible));

    writer_finish(&visible);
    return label;
}

void labels_build(struct labels *labels, const struct profile *profile, bool full_names)
{
    size_t count = profile->functions.count;

    *labels = (struct labels){.functions = memory_allocate(count, sizeof *labels->functions)};
    for (size_t index = 0; index < count; index++) {
        const struct function *function = &profile->functions.items[index];

        labels->functions[index] = label_of(labels, full_names ? function_label(function)
                                                               : function_short_label(function));
    }
}

void labels_free(struct labels *labels)
{
    free(labels->functions);
    string_pool_free(&labels->strings);
}

uint32_t line_within(const struct profile *profile, uint32_t function, uint32_t site)
{
    struct source own = profile->functions.items[function].source;

    if (site == NONE)
        return own.line;

    struct source place = profile->sites.items[site].source;

    for (uint32_t at = profile->sites.items[site].inlining; at != NONE && place.file != own.file;
         at = profile->inlinings.items[at].outer)
        place = profile->inlinings.items[at].call;
    return line_in_file(own, place);
}
