// The steps that commands are made of: load, filter, write.
#ifndef CPROF_CLI_STEPS_H
#define CPROF_CLI_STEPS_H

#include "analyzer/cli/options.h"
#include "analyzer/load/load.h"

// That of the view or the format, or 0.
enum topic topic_of(const struct options *options);

// As profile_load, which no command calls by itself. Either the program's arguments are taken out,
// so that no writer can show them, or the output is made private.
bool load_for_output(struct profile *profile, const struct load_request *request,
                     const struct options *options, struct error *error);

// Loads `traces` and applies all the filters. After a failure, it prints the warnings that may
// explain it. In either case the caller frees the profile.
bool load_filtered(struct profile *profile, const char *const *traces, size_t count,
                   const struct options *options, struct error *error);

// The same, and prints nothing.
bool load_quietly(struct profile *profile, const char *const *traces, size_t count,
                  const struct options *options, struct error *error);

// The metric asked for, or the profile's default. Fails if the profile lacks it.
bool choose_metric(uint32_t *metric, const struct profile *profile, const struct options *options,
                   struct error *error);

// `options->export`, with the size and colour that suit `descriptor`.
struct export_options prepare_export(const struct options *options, uint32_t metric,
                                     int descriptor);

// Writes the profile in `options->format` to `options->output`, and prints its warnings.
bool write_report(const struct profile *profile, const struct options *options,
                  struct error *error);

// To standard error.
void print_warnings(const struct profile *profile);

#endif
