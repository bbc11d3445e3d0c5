// Reads the options of a command line from tables, for cprof and cprof-analyze alike.
//
// An option is "--limit 5", "--limit=5", "-o FILE" or "-oFILE". Names are never abbreviated, so
// that a new option cannot break a script. "-" is an operand, and so is all that follows "--".
#ifndef CPROF_BASE_OPTION_PARSER_H
#define CPROF_BASE_OPTION_PARSER_H

#include "analyzer/base/array.h"
#include "analyzer/base/error.h"

#define UNUSED __attribute__((unused))

// What the command line says. Each program defines it for its own handlers.
struct options;

// `value` is NULL for an option that takes none.
typedef bool option_handler(struct options *options, const char *value, struct error *error);

struct option {
    const char *name;  // a row without one is skipped
    char letter;       // or 0
    const char *value; // what --help calls it; NULL if it takes none
    option_handler *apply;
    unsigned needs; // flags of the program's own, to check once all options are read
    const char *summary;
};

struct option_group {
    const char *title; // in --help; NULL to go on under the title before
    const struct option *options;
    size_t count;
};

#define OPTION_GROUP(title, table)                                                                 \
    {                                                                                              \
        title, table, COUNT_OF(table)                                                              \
    }

struct option_parser {
    const char *command;                      // for errors to name, or NULL
    const struct option_group *const *groups; // ends with NULL
    char **next;                              // the words not read yet; ends with NULL
    bool has_only_operands;                   // "--" was read
    ARRAY(const struct option *) given;       // a handler's own is the last; the caller frees it
};

// Applies options until `next` is at an operand, or at the end. A failure is bad usage.
bool option_parser_read(struct option_parser *parser, struct options *options, struct error *error);

// Of `count` rows of `size` bytes that each start with a name, the one that `word` names. If there
// is none, the result is NULL and `*nearest_name` is the name that may have been meant, or NULL.
const void *option_find_row(const char *word, const void *rows, size_t count, size_t size,
                            const char **nearest_name);

// Whether `word` names the option. If so, `*value` is the value in the same word, or NULL.
bool option_is_spelled(const struct option *option, const char *word, const char **value);

#endif
