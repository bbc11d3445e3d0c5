#include "analyzer/export/light.h"

#include "analyzer/transform/arguments.h"

#include <string.h>

enum { LONGEST_COMMAND = 100 };

// A profile does not keep a command's quoting, so only one that needs none can be typed again.
static bool needs_no_quoting(const char *text, size_t size)
{
    return strspn(text, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789 "
                        "%+,-./:=@_") >= size;
}

char *light_mode_command(const struct profile *profile)
{
    if (!profile_has_timing(profile, TIMING_CYCLES) || profile_probed_metrics(profile).count > 0)
        return NULL;
    array_each(process, &profile->processes) {
        if (process->has_timeline)
            return NULL;
    }

    const struct process *first = &profile->processes.items[0];
    const char *command = first->command, *launcher = first->rank >= 0 ? "mpirun ... " : "";
    size_t size = strlen(command), word_size = strcspn(command, " ");
    bool is_whole = size <= LONGEST_COMMAND && needs_no_quoting(command, size) &&
                    (word_size < size || !process_had_arguments(first));

    if (word_size == 0 || word_size > LONGEST_COMMAND || !needs_no_quoting(command, word_size))
        return memory_format("%scprof run --light -- PROGRAM", launcher);
    return memory_format("%scprof run --light -- %.*s%s", launcher,
                         (int)(is_whole ? size : word_size), command, is_whole ? "" : " ARGUMENTS");
}

const struct light_marker light_markers[] = {
    {UNSEEN_MARKER, "CPU time that no sample saw, as in threads that ended before their first."},
    {CUT_MARKER, "Stacks whose outer callers were not found, and whose time those callers lack."},
    {WAITING_MARKER, "Waiting whose stack is not known."},
};

uint32_t light_marker_of(const struct function *function)
{
    for (uint32_t index = 0; index < LIGHT_MARKER_COUNT; index++) {
        if (function_is_marker(function, light_markers[index].name))
            return index;
    }
    return NONE;
}

const char *partial_calls_legend(const struct profile *profile)
{
    return profile->lacks_some_calls
               ? "A lower bound: the function has no hooks, or it is not known how many of its "
                 "calls were on the stacks that the filters keep."
               : "A lower bound: the function has no hooks, so only direct calls from code with "
                 "hooks were counted.";
}

const char *partial_calls_note(const struct profile *profile)
{
    return profile->lacks_some_calls ? "After these filters, counts of calls are lower bounds."
                                     : "Counts of calls into code without hooks are lower bounds.";
}
