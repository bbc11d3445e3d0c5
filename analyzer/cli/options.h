// The command line. Tables drive both parsing and --help.
#ifndef CPROF_CLI_OPTIONS_H
#define CPROF_CLI_OPTIONS_H

#include "analyzer/base/error.h"
#include "analyzer/export/format.h"
#include "analyzer/transform/filter.h"

enum colour_choice { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER };

// Strings point into the arguments.
struct options {
    const struct command *command;
    void *settings;             // the command's own
    ARRAY(const char *) traces; // the operands
    ARRAY(const char *) symbol_directories;
    ARRAY(const char *) source_rules;
    struct filter filter;
    struct writer filter_words; // the options behind it, as they were written
    const char *from, *to;      // snapshots, or NULL
    char *implied_trace;
    const char *metric; // NULL for the profile's default
    const struct format *format;
    const char *output;   // NULL for standard output
    bool keeps_arguments; // by --keep-arguments, or as the format does
    enum colour_choice colour;
    struct pattern *function;
    struct export_options export; // as far as the command line says: see prepare_export
    ARRAY(const struct option *) given;
    bool wants_help, wants_version;
};

// `value` is NULL for an option that takes none.
typedef bool option_handler(struct options *options, const char *value, struct error *error);

struct option {
    const char *name;
    char letter;       // or 0
    const char *value; // what --help calls it; NULL if it takes none
    option_handler *apply;
    unsigned needs; // of enum format_option
    const char *summary;
};

struct option_group {
    const char *title; // NULL to go on under the title before
    const struct option *options;
    size_t count;
};

#define OPTION_GROUP(title, table)                                                                 \
    {                                                                                              \
        title, table, COUNT_OF(table)                                                              \
    }
#define UNUSED __attribute__((unused))

// For any command to list.
extern const struct option_group general_options; // --output, --symbols, --help...
extern const struct option_group format_options;  // --format, --per-thread
extern const struct option_group source_options;  // --source-map, --no-source
extern const struct option_group display_options; // --metric, --limit, --full-names, --color...
extern const struct option_group span_options;    // --from, --to
extern const struct option_group filter_options;  // --thread, --focus...

// `arguments` ends with NULL, and lacks the program's name. A failure is bad usage.
// In either case the caller frees the options.
bool options_parse(struct options *options, char *const *arguments, struct error *error);

void options_free(struct options *options);

// Settles `format` from --format or --output, and checks that it takes the options given.
bool options_choose_format(struct options *options, struct error *error);

// With no operand, a snapshot's path in --from or --to says which trace is meant.
void options_imply_trace(struct options *options);

// A whole number, where 0 means SIZE_MAX.
bool options_parse_limit(const char *option, const char *value, size_t *limit, struct error *error);

// Finds `value` among the names that start each of `count` rows of `size` bytes. If it is not
// there, the error lists them.
bool options_choose(const char *option, const char *value, const void *rows, size_t count,
                    size_t size, size_t *index, struct error *error);

#endif
