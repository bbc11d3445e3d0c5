// Fitting the names of one listing into columns, so that different names never look alike.
#ifndef CPROF_ENCODE_NAME_FITTING_H
#define CPROF_ENCODE_NAME_FITTING_H

#include "analyzer/base/intern.h"

struct fitted_name {
    const char *name; // raw
    int room;         // in columns; at least 8
    const char *text; // the result, escaped as by write_visible
};

// A stack, such as "lex < parse", has no template arguments or scopes to lose.
enum fitting { FIT_FUNCTIONS, FIT_STACKS };

// Each name is fitted as by write_fitted_name, unless it would then look like another. Those keep
// the template arguments, scopes or letters in which they differ. The texts are put in `pool`.
void fit_names(struct fitted_name *names, size_t count, enum fitting fitting,
               struct string_pool *pool);

#endif
