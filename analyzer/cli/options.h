// What a command line says, and the options that more than one command takes.
#ifndef CPROF_CLI_OPTIONS_H
#define CPROF_CLI_OPTIONS_H

#include "analyzer/base/option_parser.h"
#include "analyzer/export/format.h"
#include "analyzer/transform/filter.h"

enum colour_choice { COLOUR_AUTO, COLOUR_ALWAYS, COLOUR_NEVER };

// Strings point into the arguments.
struct options {
    struct option_parser parser;
    void *settings;             // the command's own
    ARRAY(const char *) traces; // the operands
    ARRAY(const char *) symbol_directories;
    ARRAY(const char *) source_rules;
    struct filter filter;
    struct writer filter_words; // the options behind it, as they were written
    const char *from, *to;      // snapshots, or NULL
    char *implied_trace;
    const char *metric;                 // NULL for the profile's default
    bool keeps_only_hooked;             // see profile_keep_hooked
    const struct profile *metrics_like; // as in struct load_request
    const struct format *format;
    const char *output;   // NULL for standard output
    bool keeps_arguments; // by --keep-arguments, or as the format does
    enum colour_choice colour;
    struct pattern *function;
    struct export_options export; // as far as the command line says: see prepare_export
    bool wants_help, wants_version;
};

// For any command to list. An option `needs` a format with these flags of enum format_option.
extern const struct option_group general_options; // --output, --symbols, --help...
extern const struct option_group source_options;  // --source-map, --no-source
extern const struct option_group display_options; // --metric, --limit, --full-names, --color...
extern const struct option_group filter_options;  // --thread, --focus...

// `options` starts zeroed. `arguments` ends with NULL, and lacks the names of the program and the
// command. A failure is bad usage. In either case the caller frees the options.
bool options_parse(struct options *options, const struct option_group *const *groups,
                   char **arguments, struct error *error);

// If no trace is named, it is trace.bin.
void options_imply_trace(struct options *options);

void options_free(struct options *options);

// Once `options->format` is chosen. Fails if an option was given that it does not take.
bool options_apply_format(struct options *options, struct error *error);

// A whole number, where 0 means SIZE_MAX.
bool options_parse_limit(const char *option, const char *value, size_t *limit, struct error *error);

// As option_find_row. If no row is named `value`, the error lists the names.
const void *options_choose(const char *option, const char *value, const void *rows, size_t count,
                           size_t size, struct error *error);

struct sort_choice {
    const char *name;
    enum sort_key key;
};

// Applies --sort, whose keys differ from command to command.
bool options_choose_sort(struct options *options, const char *value, const struct sort_choice *keys,
                         size_t count, struct error *error);

#endif
