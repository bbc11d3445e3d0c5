// cprof-analyze pack: traces and packs merged into one file that needs no binaries.
#include "analyzer/cli/command.h"
#include "analyzer/cli/output.h"
#include "analyzer/cli/steps.h"
#include "analyzer/pack/file.h"

#include <fnmatch.h>
#include <unistd.h>

#define EXAMPLE "cprof pack -o baseline.cprof"

static bool check(struct options *options, struct error *error)
{
    if (!options->output && options->traces.count > 0 &&
        fnmatch("*.cprof", array_last(&options->traces), 0) == 0 &&
        access(array_last(&options->traces), F_OK) != 0)
        return error_set(error, "there is no %s to read. To write it, put -o before its name.",
                         array_last(&options->traces));
    options_imply_trace(options);
    if (!options->output && isatty(STDOUT_FILENO))
        return error_set(error, "a pack is not text. Name a file for it, as in: " EXAMPLE);
    return true;
}

static enum status write_pack(const struct profile *profile, const struct options *options,
                              struct error *error)
{
    struct output output;

    if (!output_open(&output, options->output, error))
        return STATUS_FAILURE;
    pack_write(&output.writer, profile);
    return output_close(&output, error) ? STATUS_SUCCESS : STATUS_FAILURE;
}

static enum status run(const struct options *options, struct error *error)
{
    struct load_request request = {
        .traces = options->traces.items,
        .trace_count = options->traces.count,
        .symbol_directories = options->symbol_directories.items,
        .symbol_directory_count = options->symbol_directories.count,
        .is_for_pack = true,
    };
    struct profile profile;
    bool is_loaded = load_for_output(&profile, &request, options, error);
    enum status status = is_loaded ? write_pack(&profile, options, error) : STATUS_FAILURE;

    // Only now, so that the pack does not repeat it in every report.
    if (is_loaded && !profile_has_topics(&profile, ALL_TOPICS))
        profile_warn(
            &profile,
            "An input is an older pack, or shares only some of its processes with another. The new "
            "pack may not serve percentiles, slow calls, holders or coverage.");
    print_warnings(&profile);
    profile_free(&profile);
    return status;
}

static const struct option_group *const groups[] = {&general_options, NULL};

const struct command pack_command = {
    .name = "pack",
    .operands = "[TRACE]...",
    .summary = "Save traces as one small file that can be read without the binaries.",
    .description = "A TRACE is a file, a directory or another pack; by default trace.bin. Each "
                   "process is kept once,\nand runs stay apart. A pack is read wherever a trace "
                   "is:\n\n  " EXAMPLE "\n  cprof diff baseline.cprof trace.bin\n",
    .groups = groups,
    .writes_packs = true,
    .check = check,
    .run = run,
};
