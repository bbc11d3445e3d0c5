// Joins any number of profiles, and pools their ranks as they come if there are many.
#ifndef CPROF_RANKS_GATHER_H
#define CPROF_RANKS_GATHER_H

#include "analyzer/base/error.h"
#include "analyzer/model/profile.h"

// Zeroed, but for `keeps_ranks_apart`.
struct gathering {
    bool keeps_ranks_apart; // unless some are pooled already
    ARRAY(struct profile) parts;
    struct map ranks;
    size_t load; // the processes in `parts` with rows of their own, and 1 for each pooled part
    bool must_pool;
};

// Takes the part over. These two fail if a pooled rank is in two parts that cannot be told apart.
bool gathering_add(struct gathering *gathering, struct profile *part, struct error *error);

// `joined` is empty.
bool gathering_finish(struct gathering *gathering, struct profile *joined, struct error *error);

void gathering_free(struct gathering *gathering);

#endif
