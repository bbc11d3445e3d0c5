// The profile's tables of coverage, while they are made. Zeroed, it holds nothing.
#ifndef CPROF_COVERAGE_COVERAGE_H
#define CPROF_COVERAGE_COVERAGE_H

#include "analyzer/coverage/evidence.h"

struct coverage {
    struct evidence evidence;
    struct coverage_limits limits;
    struct profile *profile;
    struct map function_index, line_index;
    ARRAY(const char *) files;
    struct map file_index;
};

void coverage_free(struct coverage *coverage);

// `source`, with one spelling for each file. Unknown if the file is one of the compiler's fictions.
struct source coverage_source(struct coverage *coverage, struct source_line source);

// Each finds or adds, and gives an index. A function without source is known by its address.
uint32_t coverage_function(struct coverage *coverage, uint32_t module, const struct symbol *symbol);
uint32_t coverage_line(struct coverage *coverage, struct source source);

// The function that coverage_function has given for this, or NULL.
struct covered_function *coverage_find(struct coverage *coverage, uint32_t module,
                                       const struct symbol *symbol);

#endif
