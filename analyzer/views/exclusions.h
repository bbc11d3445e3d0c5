// Chooses the words for gcc's -finstrument-functions-exclude-file-list and -function-list.
//
// gcc leaves out every function whose file, or qualified name, holds one of the words. A word is
// chosen only if all the functions of the profile that hold it are tiny.
#ifndef CPROF_VIEWS_EXCLUSIONS_H
#define CPROF_VIEWS_EXCLUSIONS_H

#include "analyzer/views/functions.h"

enum exclusion {
    EXCLUSION_NONE,
    EXCLUSION_CHOSEN,  // one of the words leaves it out
    EXCLUSION_BLOCKED, // it should go, but no word is safe
};

struct exclusions {
    ARRAY(const char *) files, names;
    enum exclusion *verdicts; // by row of the function table
    uint32_t metric;          // cpu if the profile has it, else time
    int64_t tiny_ns;          // a tiny function takes less for a call; 0 if there are no times
    double call_cost_ns;      // of the hooks; 0 if unknown
    struct arena arena;
};

void exclusions_build(struct exclusions *exclusions, const struct profile *profile,
                      const struct function_table *functions);
void exclusions_free(struct exclusions *exclusions);

#endif
