// Where the hooks of an x86-64 function find its arguments and its result. Each value has either
// all the places that it needs, or none.
#ifndef CPROF_ARGUMENTS_PLACES_H
#define CPROF_ARGUMENTS_PLACES_H

#include "analyzer/arguments/claims.h"
#include "analyzer/arguments/paths.h"

struct places {
    struct passed *arguments; // for each parameter, at the entry site
    struct passed result;     // at `ret`
    ARRAY(struct trace_exit) exits;
    bool may_be_foreign; // its convention may not be System V's
};

// `places->arguments` must have room, and start zeroed.
void places_find_arguments(struct places *places, const struct subject *subject);

// Once the arguments have shown the convention. The caller frees the exits.
void places_find_result(struct places *places, const struct subject *subject,
                        const struct code_reader *code);

#endif
