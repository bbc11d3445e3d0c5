// The default command: one profile, in one format.
#include "analyzer/cli/help.h"
#include "analyzer/cli/steps.h"

static bool check(struct options *options, struct error *error)
{
    if (options->traces.count == 0)
        return error_set(error, "name a trace, as in: cprof-analyze trace.bin");
    return options_choose_format(options, error);
}

static enum status run(const struct options *options, struct error *error)
{
    struct profile profile;
    bool success =
        load_filtered(&profile, options->traces.items, options->traces.count, options, error) &&
        write_report(&profile, options, error);

    profile_free(&profile);
    return success ? STATUS_SUCCESS : STATUS_FAILURE;
}

static const struct option_group *const groups[] = {&general_options, &format_options,
                                                    &display_options, &filter_options, NULL};

const struct command report_command = {
    .operands = "TRACE...",
    .summary = "Report where the time went in a program that ran with cprof.",
    .description =
        "A TRACE is a file, which brings the rest of its run, or a directory of traces.\n"
        "Several are merged.\n",
    .groups = groups,
    .check = check,
    .run = run,
    .write_more_help = write_format_help,
};
