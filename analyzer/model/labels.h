// Labels: the names that reports show, of which no two functions of a profile share one.
//
// Twins, which are functions of one name, each get a mark after it: "add(int)", "init (a.c:3)",
// "File::~File (deleting)". Labels are worked out after loading, and are not kept in packs.
#ifndef CPROF_MODEL_LABELS_H
#define CPROF_MODEL_LABELS_H

#include "analyzer/model/profile.h"

// Sets every function's labels. A function that is added later goes by its name until this is
// called again.
void profile_label(struct profile *profile);

struct labelled_function {
    struct function *function;
    const struct module *module; // or NULL
};

// The same for functions from anywhere. Their labels are put in `pool`.
void label_functions(const struct labelled_function *functions, size_t count,
                     struct string_pool *pool);

// With all its template arguments.
static inline const char *function_label(const struct function *function)
{
    return function->labels.usual ?: function->name;
}

// With only those that tell it from the template's other instances.
static inline const char *function_short_label(const struct function *function)
{
    return function->labels.brief ?: function->name;
}

// With its return type and parameters too.
static inline const char *function_full_label(const struct function *function)
{
    return function->labels.full ?: function->signature;
}

// Whether the `size` bytes of `text` are one of the three.
bool function_has_label(const struct function *function, const char *text, size_t size);

#endif
