#include "analyzer/export/labels.h"

#include "analyzer/encode/escape.h"
#include "analyzer/encode/layout.h"

const char *label_of(struct labels *labels, const char *text)
{
    struct writer visible = {0};

    write_visible(&visible, text ? text : "");

    const char *label = intern(&labels->strings, writer_text(&visible));

    writer_finish(&visible);
    return label;
}

static const char *name_of(struct labels *labels, const struct function *function, bool full_names)
{
    struct writer name = {0};

    if (!full_names)
        write_without_template_arguments(&name, function->name);

    const char *label = label_of(labels, name.bytes.count ? writer_text(&name) : function->name);

    writer_finish(&name);
    return label;
}

static const char *with_place(struct labels *labels, const struct profile *profile, uint32_t index)
{
    const struct function *function = &profile->functions.items[index];
    const char *name = labels->functions[index];

    if (function->source.file)
        return intern_format(&labels->strings, "%s (%s:%u)", name,
                             label_of(labels, file_name_of(function->source.file)),
                             function->source.line);
    if (function->module != NONE)
        return intern_format(&labels->strings, "%s (%s)", name,
                             label_of(labels, profile->modules.items[function->module].name));
    return name;
}

// Returns how many times the label has now been counted.
static uint32_t count_use(struct map *uses, const char *label)
{
    uint32_t *count = map_slot(uses, (uintptr_t)label, 0);

    return *count = *count == NONE ? 1 : *count + 1;
}

void labels_build(struct labels *labels, const struct profile *profile, bool full_names)
{
    size_t count = profile->functions.count;
    struct map names = {0}, taken = {0};

    *labels = (struct labels){.functions = memory_allocate(count, sizeof *labels->functions)};
    for (size_t index = 0; index < count; index++) {
        labels->functions[index] = name_of(labels, &profile->functions.items[index], full_names);
        count_use(&names, labels->functions[index]);
    }
    for (size_t index = 0; index < count; index++) {
        const char **label = &labels->functions[index];

        if (map_find(&names, (uintptr_t)*label, 0) > 1)
            *label = with_place(labels, profile, index);
        for (uint32_t uses; (uses = count_use(&taken, *label)) > 1;)
            *label = intern_format(&labels->strings, "%s #%u", *label, uses);
    }
    map_free(&names);
    map_free(&taken);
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
