// What users write to pick functions, modules and threads: an extended regular expression.
#ifndef CPROF_MODEL_PATTERN_H
#define CPROF_MODEL_PATTERN_H

#include "analyzer/base/error.h"
#include "analyzer/model/profile.h"
#include "nearest_name.h"

#include <regex.h>

struct pattern {
    const char *text; // the caller's
    regex_t expression;
    bool is_expression; // if not, `text` can still be a whole name, as "operator[]" is
    char *fault;        // why it is not
};

struct pattern *pattern_create(const char *text);
void pattern_destroy(struct pattern *pattern);

// Marks the names that equal the pattern or, if none does, those in which the expression is found:
// so "parse" means that function alone where there is one. `names` has `count` items, or NULLs.
// Returns whether any was marked.
bool pattern_mark(const struct pattern *pattern, const char *const *names, size_t count,
                  bool *marks);

// Likewise, with `marks` by function. A function's name, with or without its template arguments,
// its label, symbol or signature may equal the pattern; the expression is sought in its name. A
// wrapper has its linked name too.
bool pattern_mark_functions(const struct pattern *pattern, const struct profile *profile,
                            bool *marks);

// Begins the search for the name that a pattern or a glob was meant to match. Anchors and wildcards
// at its ends are left out.
struct nearest_name pattern_seek_nearest(const char *text);

// Considers each function's name, and each part of it that follows a scope: "scan" for "db::scan".
void pattern_consider_functions(struct nearest_name *nearest, const struct profile *profile);

// Says that nothing matches: "--focus 'pars(' matches no function". Always false.
bool pattern_fail(const struct pattern *pattern, const char *option, const char *noun,
                  struct error *error);

#endif
