// Shorter forms of the labels in a picture or a page, whose script picks one by the room that it
// has. At each width, different labels have different forms.
#ifndef CPROF_EXPORT_COMPACT_LABELS_H
#define CPROF_EXPORT_COMPACT_LABELS_H

#include "analyzer/base/intern.h"

enum { COMPACT_FORMS = 3 };

struct compact_label {
    const char *label;                // raw
    const char *forms[COMPACT_FORMS]; // ever shorter, and escaped as by write_visible
    size_t count;                     // 0 if the label is short enough
};

// A zeroed one is empty. Add all labels, then fit them once.
struct compact_labels {
    ARRAY(struct compact_label) all;
    struct map index;
    struct string_pool strings;
};

// Returns its index in `all`. It may have been added before.
uint32_t compact_labels_add(struct compact_labels *labels, const char *label);
void compact_labels_fit(struct compact_labels *labels);
void compact_labels_free(struct compact_labels *labels);

#endif
