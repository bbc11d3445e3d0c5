#include "analyzer/export/compact_labels.h"

#include "analyzer/encode/layout.h"
#include "analyzer/encode/name_fitting.h"

static const int widths[COMPACT_FORMS] = {42, 30, 20};

uint32_t compact_labels_add(struct compact_labels *labels, const char *label)
{
    label = intern(&labels->strings, label);
    return map_find_or_append(&labels->index, (uintptr_t)label, 0, &labels->all,
                              (struct compact_label){.label = label});
}

void compact_labels_fit(struct compact_labels *labels)
{
    size_t count = labels->all.count;
    struct fitted_name *names = memory_allocate(count, sizeof *names);

    for (size_t index = 0; index < count; index++)
        names[index].text = labels->all.items[index].label;
    // Each form is made from the one before, which is quicker than from a long label.
    for (const int *width = widths; width < widths + COMPACT_FORMS; width++) {
        for (size_t index = 0; index < count; index++)
            names[index] = (struct fitted_name){.name = names[index].text, .room = *width};
        fit_names(names, count, FIT_FUNCTIONS, &labels->strings);
        for (size_t index = 0; index < count; index++) {
            struct compact_label *each = &labels->all.items[index];

            if (layout_width(names[index].name) > *width)
                each->forms[each->count++] = names[index].text;
        }
    }
    free(names);
}

void compact_labels_free(struct compact_labels *labels)
{
    array_free(&labels->all);
    map_free(&labels->index);
    string_pool_free(&labels->strings);
}
