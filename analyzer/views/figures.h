// The figures that any row of any view is sorted by.
#ifndef CPROF_VIEWS_FIGURES_H
#define CPROF_VIEWS_FIGURES_H

#include "analyzer/model/profile.h"

enum sort_key { SORT_DEFAULT, SORT_SELF, SORT_TOTAL, SORT_CALLS, SORT_MEAN, SORT_MAX, SORT_NAME };

struct figures {
    const char *name;
    int64_t self, total; // of one metric
    int64_t calls, mean_ns, max_ns;
    size_t index; // of what the row stands for; it settles ties
};

// Greatest first, but names from A to Z. SORT_DEFAULT is SORT_SELF.
int figures_compare(const struct figures *left, const struct figures *right, enum sort_key key);

// Sorts rows of `size` bytes that each start with their figures, by `key` or else by `usual`.
void figures_sort(void *rows, size_t count, size_t size, enum sort_key key, enum sort_key usual);

// By file and line, with unknown files last.
int compare_sources(struct source left, struct source right);

#endif
