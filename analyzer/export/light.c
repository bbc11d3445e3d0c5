#include "analyzer/export/light.h"

#include "analyzer/encode/shell.h"
#include "analyzer/transform/arguments.h"

#include <string.h>

enum { LONGEST_COMMAND = 200 };

// Returns false if its arguments were left out, or if it is not known which spaces part them.
static bool write_command(struct writer *text, const struct process *process)
{
    const char *spaces = process->command_spaces ?: "";
    struct writer word = {0};
    bool is_known = process->command_spaces || !process_had_arguments(process);

    for (const char *next = process->command; is_known; next++) {
        is_known = *next != ' ' || *spaces != '\0';
        if (*next != '\0' && (*next != ' ' || (is_known && *spaces++ == '1'))) {
            write_character(&word, *next);
            continue;
        }
        write_character(text, ' ');
        write_shell_word(text, writer_text(&word));
        writer_cut(&word, 0);
        if (*next == '\0')
            break;
    }
    writer_finish(&word);
    return is_known && *process->command != '\0' && text->bytes.count <= LONGEST_COMMAND;
}

static void write_placeholders(struct writer *text, const char *command)
{
    char *program = memory_format("%.*s", (int)strcspn(command, " "), command);

    write_character(text, ' ');
    write_shell_word(text, *program && strlen(program) <= LONGEST_COMMAND ? program : "PROGRAM");
    write_string(text, " ARGUMENTS");
    free(program);
}

char *light_mode_command(const struct profile *profile, bool *is_exact)
{
    if (!profile_has_timing(profile, TIMING_CYCLES) || profile_probed_metrics(profile).count > 0)
        return NULL;
    array_each(process, &profile->processes) {
        if (process->has_timeline)
            return NULL;
    }

    const struct process *first = &profile->processes.items[0];
    struct writer words = {0};
    bool is_whole = write_command(&words, first);

    if (!is_whole) {
        writer_cut(&words, 0);
        write_placeholders(&words, first->command);
    }
    if (is_exact)
        *is_exact = is_whole && first->rank < 0;

    char *command = memory_format("%scprof run --light --%s", first->rank >= 0 ? "mpirun ... " : "",
                                  writer_text(&words));

    writer_finish(&words);
    return command;
}

const struct light_marker light_markers[] = {
    {UNSEEN_MARKER, "CPU time that no sample saw, as in threads that ended before their first.",
     "CPU time that no sample saw"},
    {CUT_MARKER, "Stacks whose outer callers were not found, and whose time those callers lack.",
     "outer callers not found"},
    {WAITING_MARKER, "Waiting whose stack is not known.", "stack not known"},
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
