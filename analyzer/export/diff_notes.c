#include "analyzer/export/diff_notes.h"

#include "analyzer/diff/lambdas.h"
#include "analyzer/encode/name_fitting.h"
#include "analyzer/model/labels.h"
#include "analyzer/views/waits.h"

#include <math.h>

enum { MOST_NAMES_LISTED = 5, LISTED_NAME_WIDTH = 40 };

// A shift of the references that is worth a word.
#define NOTABLE_DRIFT 0.05

#define add_note(notes, label, ...)                                                                \
    array_append(&(notes)->list,                                                                   \
                 (struct diff_note){label, arena_format(&(notes)->arena, __VA_ARGS__)})

const char *phrase_for_means(const struct comparison *comparison)
{
    return !comparison->knows_noise ? "" : comparison->command_count > 1 ? " a suite" : " a run";
}

// A comparison of CPU times would otherwise hide that the program now waits more.
void diff_notes_add_waiting(struct diff_notes *notes, const struct comparison *comparison)
{
    int64_t cpu_ns = amount_round(comparison->stacks.items[0].total.values[SIDE_OLD]);
    int64_t waits[SIDE_COUNT];

    for (enum side side = 0; side < SIDE_COUNT; side++) {
        if (comparison->metric != METRIC_CPU ||
            !profile_has_metric(comparison->profiles[side], METRIC_WAIT))
            return;
        waits[side] = amount_round(
            runs_mean_of(&comparison->runs[side], comparison->profiles[side], METRIC_WAIT));
    }
    if (waiting_is_notable(llabs(waits[SIDE_NEW] - waits[SIDE_OLD]), cpu_ns))
        add_note(notes, "Waiting", "%s -> %s%s; --metric wait compares it",
                 readable_duration(waits[SIDE_OLD]).text, readable_duration(waits[SIDE_NEW]).text,
                 phrase_for_means(comparison));
}

static void add_partial_calls(struct diff_notes *notes, const struct comparison *comparison)
{
    struct change calls = comparison_partial_calls(comparison);

    if (comparison->profiles[SIDE_OLD]->lacks_some_calls ||
        comparison->profiles[SIDE_NEW]->lacks_some_calls)
        add_note(notes, "",
                 "Those are only of the functions whose calls are known after the filters");
    else if (change_delta(&calls) != 0)
        add_note(notes, "", "At least %s -> %s more go into code without hooks",
                 readable_mean(comparison, METRIC_CALLS, calls.values[SIDE_OLD]).text,
                 readable_mean(comparison, METRIC_CALLS, calls.values[SIDE_NEW]).text);
}

static void add_noise(struct diff_notes *notes, const struct comparison *comparison)
{
    const struct drift *drift = &comparison->drift;

    if (!compared_metric(comparison, comparison->metric)->is_noisy)
        return;
    if (!comparison->knows_noise && comparison->is_sampled && metric_holds_cpu(comparison->metric))
        add_note(notes, "Noise",
                 "That of sampling is allowed for. With one run a side the machine's is "
                 "unknown, so any change but those in calls may be chance. To tell, give a "
                 "directory of several runs for each side.");
    else if (!comparison->knows_noise)
        add_note(notes, "Noise",
                 "Unknown: with one run a side, any change but those in calls may be chance. To "
                 "tell, give a directory of several runs for each side.");
    else if (!metric_follows_speed(comparison->metric))
        add_note(notes, "Noise", "Measured from the runs.");
    else if (drift->is_interleaved)
        add_note(notes, "Noise", "Measured from the runs, which took turns.");
    else
        add_note(notes, "Noise",
                 "Measured from the runs. They did not take turns, so %+.0f%% to %+.0f%% of the "
                 "whole may be the machine's drift. Alternate old and new runs to see smaller "
                 "changes.",
                 100 * expm1(drift->lowest), 100 * expm1(drift->highest));
    if (fabs(drift->typical) >= NOTABLE_DRIFT)
        add_note(notes, "Speed",
                 "Functions whose calls did not change typically moved by %+.0f%%: the machine, "
                 "or a change to the whole build.",
                 100 * expm1(drift->typical));
}

static bool is_new(const struct compared_function *row)
{
    return row->presence == PRESENCE_NEW;
}

static bool has_vanished(const struct compared_function *row)
{
    return row->presence == PRESENCE_VANISHED;
}

static bool has_other_parameters(const struct compared_function *row)
{
    return row->sides[SIDE_OLD] && row->sides[SIDE_NEW] &&
           !differ_only_in_lambdas(row->sides[SIDE_OLD]->signature,
                                   row->sides[SIDE_NEW]->signature);
}

static void add_list(struct diff_notes *notes, const struct comparison *comparison,
                     const char *label, const char *opening,
                     bool (*belongs)(const struct compared_function *))
{
    struct fitted_name listed[MOST_NAMES_LISTED];
    struct string_pool strings = {0};
    struct writer names = {0};
    int64_t count = 0;

    array_each(index, &comparison->ranking) {
        const struct compared_function *row = &comparison->functions.items[*index];

        if (!belongs(row) || count++ >= MOST_NAMES_LISTED)
            continue;
        listed[count - 1] = (struct fitted_name){
            .name = notes->options->full_names ? function_full_label(row->function)
                                               : function_short_label(row->function),
            .room = notes->options->full_names ? INT32_MAX : LISTED_NAME_WIDTH};
    }
    fit_names(listed, amount_min(count, MOST_NAMES_LISTED), FIT_FUNCTIONS, &strings);
    for (int64_t index = 0; index < count && index < MOST_NAMES_LISTED; index++)
        write_format(&names, "%s%s", index > 0 ? ", " : "", listed[index].text);
    string_pool_free(&strings);
    if (count > MOST_NAMES_LISTED)
        write_format(&names, " and %s more", readable_count(count - MOST_NAMES_LISTED).text);
    if (count > 0)
        add_note(notes, label, "%s%s", opening, writer_text(&names));
    writer_finish(&names);
}

void diff_notes_add_remarks(struct diff_notes *notes, const struct comparison *comparison)
{
    add_partial_calls(notes, comparison);
    add_noise(notes, comparison);
}

void diff_notes_add_lists(struct diff_notes *notes, const struct comparison *comparison)
{
    add_list(notes, comparison, "Added", "", is_new);
    add_list(notes, comparison, "Vanished", "", has_vanished);
    add_list(notes, comparison, "Signature", "changed in ", has_other_parameters);
}

void diff_notes_free(struct diff_notes *notes)
{
    array_free(&notes->list);
    arena_free(&notes->arena);
}
