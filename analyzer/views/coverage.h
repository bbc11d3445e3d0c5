// Which functions ran, with the variants of each constructor and destructor as one.
#ifndef CPROF_VIEWS_COVERAGE_H
#define CPROF_VIEWS_COVERAGE_H

#include "analyzer/model/profile.h"

struct coverage_table {
    ARRAY(struct covered_function) functions; // by file and line; last, by module, those with none
    struct coverage_limits limits;
};

// The caller frees the array.
struct coverage_table coverage_table_of(const struct profile *profile);

// Its file, or else its module's name.
const char *covered_file(const struct profile *profile, const struct covered_function *function);

#endif
