// Which functions and lines ran, in all the traces together. Zeroed, it holds nothing.
//
// Copies of a function are one: its clones, its inlined instances, and the same source in another
// binary. Strings are the profile's.
#ifndef CPROF_COVERAGE_COVERAGE_H
#define CPROF_COVERAGE_COVERAGE_H

#include "analyzer/coverage/evidence.h"

struct covered_function {
    const char *symbol, *name, *signature;
    struct source source;
    const char *module; // the name of one that holds it
    bool has_run;
    unsigned doubts; // unless it has run: why it may have all the same
    int64_t calls;   // that were recorded
    int64_t entries; // that block hooks show
};

struct covered_line {
    struct source source;
    int64_t count;
    bool is_uncertain; // a count of 0 may be wrong
};

struct coverage {
    struct evidence evidence;
    ARRAY(struct covered_function) functions; // by file and line; last, by module, those with none
    ARRAY(struct covered_line) lines;
    bool has_optimised_lines; // some block hooks are in optimised code
    bool has_optimised_calls; // some entry hooks were put in after optimising

    struct profile *profile;
    struct map function_index, line_index; // each until its array is sorted
    ARRAY(const char *) files;
    struct map file_index;
};

// The steps of a study whose state is a coverage.
void coverage_after_image(void *state, struct resolver *resolver, const char *path,
                          uint32_t process);
bool coverage_finish(void *state, struct resolver *resolver, struct error *error);
void coverage_free(void *state);

// `source`, with one spelling for each file. Unknown if the file is one of the compiler's fictions.
struct source coverage_source(struct coverage *coverage, struct source_line source);

// By file and line, with unknown files last.
int coverage_compare_sources(struct source left, struct source right);

// Each finds or adds, and gives an index. A function without source is known by its address.
uint32_t coverage_function(struct coverage *coverage, uint32_t module, const struct symbol *symbol);
uint32_t coverage_line(struct coverage *coverage, struct source source);

// The function that coverage_function has given for this, or NULL.
struct covered_function *coverage_find(struct coverage *coverage, uint32_t module,
                                       const struct symbol *symbol);

// Adds all the code of one of the profile's modules. False if it has no hooks that were heard.
bool coverage_survey(struct coverage *coverage, uint32_t module, struct binary *binary);

#endif
