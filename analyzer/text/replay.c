// The timeline as text, thread by thread: a line for each entry, exit, mark, counter and wait.
#include "analyzer/encode/escape.h"
#include "analyzer/encode/layout.h"
#include "analyzer/encode/name_fitting.h"
#include "analyzer/text/timeline.h"
#include "analyzer/text/watches.h"
#include "analyzer/timeline/excerpt.h"

#include <string.h>

enum {
    USUAL_LINES = 100,
    USUAL_THREADS = 16,
    USUAL_OPEN_CALLS = 30,
    USUAL_MODULES = 10,
    LEAST_WAIT_NS = 50000,
    MOMENT_WIDTH = 13,
    DURATION_WIDTH = 10,
    GAP = 2,
    INDENT = 2,
    LEAST_NAME_WIDTH = 16,
    ROOM_STEP = 4, // names are fitted to multiples of this
};

// A call with nothing inside it takes one line.
struct line {
    struct step step;
    bool is_whole_call;
    char *values; // a watched call's, to follow its name; allocated, or NULL
};

struct replay {
    struct report *report;
    struct timeline *timeline;
    bool *chosen;
    int text_width;              // what the figures leave
    struct fitted_name **fitted; // by room, in steps, and function; NULL until needed
    struct string_pool strings;

    // Of one thread.
    size_t head_limit, tail_limit, open_limit;
    size_t lines, open_calls;
    ARRAY(struct line) tail; // a ring, once it is full
    uint32_t least_depth;
    struct line beginning; // held back until the next step shows whether the call is empty
    bool has_beginning;
    ARRAY(bool) shows_arguments; // by depth: whether the open call's first line has them
};

static void write_figures(struct report *report, const char *moment, const char *duration,
                          enum style style)
{
    struct writer *out = report->out;

    write_spaces(out, MOMENT_WIDTH - (int)strlen(moment));
    style_begin(out, style, report->options->colour);
    write_string(out, moment);
    style_end(out, style, report->options->colour);
    write_spaces(out, DURATION_WIDTH - (int)strlen(duration));
    write_string(out, duration);
    write_spaces(out, GAP);
}

// Returns the columns used. Past half of them, the depth is given as a number.
static int write_indent(const struct replay *replay, uint32_t depth)
{
    int64_t width = (int64_t)(depth - replay->least_depth) * INDENT;
    int most = replay->text_width / 2;

    write_spaces(replay->report->out, (int)amount_min(width, most));
    if (width <= most)
        return (int)width;

    struct readable level = readable_count((int64_t)depth + 1);

    write_format(replay->report->out, "[%s] ", level.text);
    return most + (int)strlen(level.text) + (int)strlen("[] ");
}

static int room_for(const struct replay *replay, int used, const char *before, const char *after)
{
    return (int)amount_max(replay->text_width - used - (int)strlen(before) - (int)strlen(after),
                           LEAST_NAME_WIDTH);
}

static void write_text(const struct replay *replay, int used, const char *before, const char *name,
                       const char *after)
{
    struct report *report = replay->report;

    write_string(report->out, before);
    if (report->options->full_names)
        write_visible(report->out, name);
    else
        write_fitted_name(report->out, name, room_for(replay, used, before, after));
    write_string(report->out, after);
    write_character(report->out, '\n');
}

// Which functions are still to come is not known, so a name is fitted together with all others.
static const char *name_of(struct replay *replay, const struct step *step, int room)
{
    const struct profile *whole = &replay->timeline->whole;
    const char *name = report_name(replay->report, &whole->functions.items[step->function]);

    if (replay->report->options->full_names || layout_width(name) <= room)
        return name;

    struct fitted_name **fitted = &replay->fitted[room / ROOM_STEP];

    if (!*fitted) {
        *fitted = arena_allocate(&replay->report->arena, whole->functions.count * sizeof **fitted);
        for (size_t index = 0; index < whole->functions.count; index++)
            (*fitted)[index] =
                (struct fitted_name){.name = function_label(&whole->functions.items[index]),
                                     .room = room - room % ROOM_STEP};
        fit_names(*fitted, whole->functions.count, FIT_FUNCTIONS, &replay->strings);
    }
    return (*fitted)[step->function].text;
}

// Values are written whole, however long the line gets. They may be NULL.
static void write_call(struct replay *replay, int used, const char *before, const struct step *step,
                       const char *values, const char *after)
{
    const char *name = name_of(replay, step, room_for(replay, used, before, after));
    struct writer *out = replay->report->out;

    if (!values) {
        write_text(replay, used, before, name, after);
        return;
    }
    write_string(out, before);
    write_visible(out, name);
    write_visible(out, values);
    write_format(out, "%s\n", after);
}

// The caller frees the result, which may be NULL.
static char *values_of(const struct step *step, bool with_arguments)
{
    if (!step->values)
        return NULL;

    char *arguments = with_arguments ? call_arguments_text(step->values) : NULL;
    char *result =
        step->kind == STEP_END && step->how == CALL_ENDED ? call_result_text(step->values) : NULL;
    struct writer text = {0};

    write_call_values(&text, arguments, result);

    char *values = text.bytes.count > 0 ? memory_copy_string(writer_text(&text)) : NULL;

    writer_finish(&text);
    free(arguments);
    free(result);
    return values;
}

static bool is_wait(const struct step *step)
{
    return step->kind == STEP_BLOCKED || step->kind == STEP_PREEMPTED;
}

static struct readable duration_of(const struct replay *replay, const struct step *step)
{
    if (is_wait(step))
        return readable_duration(step->duration_ns);
    if (step->kind != STEP_END || (step->how != CALL_ENDED && step->how != CALL_UNFINISHED))
        return (struct readable){""};
    return report_call_duration(replay->report, step->duration_ns, step->is_cut, step->is_doubtful);
}

static const char *remark_on(const struct line *line)
{
    const struct step *step = &line->step;
    bool is_continued = step->opening != TRACE_OPENING_ENTERED;

    if (step->kind == STEP_BEGIN)
        return is_continued ? " { (began earlier)" : " {";
    if (step->how == CALL_ENDED)
        return line->is_whole_call && is_continued ? " (began earlier)" : "";
    if (step->how == CALL_GOES_ON)
        return line->is_whole_call && is_continued ? " (began earlier, still going on)"
                                                   : " (still going on)";
    return step->how == CALL_SUSPENDED ? " (suspended)" : " (end unknown)";
}

static void write_line(struct replay *replay, const struct line *line)
{
    const struct step *step = &line->step;
    int64_t moment = line->is_whole_call ? step->began_ns : step->at_ns;
    struct writer value = {0};

    write_figures(replay->report, readable_moment(moment).text, duration_of(replay, step).text,
                  STYLE_FAINT);

    int used = write_indent(replay, step->depth);

    switch (step->kind) {
    case STEP_BEGIN:
    case STEP_END:
        write_call(replay, used, step->kind == STEP_END && !line->is_whole_call ? "} " : "", step,
                   line->values, remark_on(line));
        break;
    case STEP_MARK:
        write_text(replay, used, "* ", step->name, "");
        break;
    case STEP_COUNTER:
        write_format(&value, " = %s", readable_count(step->value).text);
        write_text(replay, used, "* ", step->name, writer_text(&value));
        writer_finish(&value);
        break;
    case STEP_BLOCKED:
    case STEP_PREEMPTED:
        write_text(replay, used, step->kind == STEP_BLOCKED ? "(blocked)" : "(preempted)", "", "");
        break;
    default:
        write_text(replay, used, "(events are missing)", "", "");
    }
}

// Takes the line's values over.
static void add_line(struct replay *replay, struct line line)
{
    size_t index = replay->lines++;

    if (index < replay->head_limit) {
        write_line(replay, &line);
        free(line.values);
    } else if (replay->tail.count < replay->tail_limit) {
        array_append(&replay->tail, line);
    } else {
        struct line *oldest =
            &replay->tail.items[(index - replay->head_limit) % replay->tail_limit];

        free(oldest->values);
        *oldest = line;
    }
}

static void release_beginning(struct replay *replay)
{
    if (replay->has_beginning) {
        array_last(&replay->shows_arguments) = replay->beginning.values != NULL;
        add_line(replay, replay->beginning);
    }
    replay->has_beginning = false;
}

static void write_rest(const struct replay *replay, size_t count, const char *one, const char *many)
{
    write_figures(replay->report, "...", "", STYLE_FAINT);
    write_format(replay->report->out, "%s %s; --limit 0 shows all\n", readable_count(count).text,
                 plural(count, one, many));
}

static void write_tail(struct replay *replay)
{
    release_beginning(replay);

    size_t count = replay->tail.count;
    size_t skipped = count ? replay->lines - replay->head_limit - count : 0;

    if (skipped > 0) {
        write_rest(replay, skipped, "line", "lines");
        replay->least_depth = UINT32_MAX;
        array_each(line, &replay->tail)
            replay->least_depth = amount_min(replay->least_depth, line->step.depth);
        // Where it can, the tail keeps the indentation that it would have had.
        if ((int64_t)replay->least_depth * INDENT <= replay->text_width / 4)
            replay->least_depth = 0;
    }
    for (size_t index = 0; index < count; index++)
        write_line(replay, &replay->tail.items[(skipped + index) % count]);
    array_each(line, &replay->tail)
        free(line->values);
    replay->tail.count = 0;
}

// These come after all other steps, the innermost first.
static void write_open_call(struct replay *replay, const struct step *step)
{
    if (replay->open_calls++ == 0) {
        write_tail(replay);
        write_format(replay->report->out, "\nStill open at %s, innermost first:\n",
                     readable_moment(step->at_ns).text);
    }
    if (replay->open_calls > replay->open_limit)
        return;
    write_figures(replay->report,
                  step->entered_earlier ? "earlier" : readable_moment(step->entered_ns).text,
                  duration_of(replay, step).text, STYLE_FAINT);

    char *values = values_of(step, true);

    write_call(replay, 0, "", step, values, "");
    free(values);
}

static void take_step(void *context, const struct step *step)
{
    struct replay *replay = context;

    if (step->kind == STEP_ARGUMENTS && replay->has_beginning && !replay->beginning.values)
        replay->beginning.values = values_of(step, true);
    if (step->kind >= STEP_ARGUMENTS || (replay->chosen && step->kind > STEP_GAP) ||
        (is_wait(step) && step->duration_ns < LEAST_WAIT_NS))
        return;
    if (step->kind == STEP_END && step->how == CALL_UNFINISHED) {
        write_open_call(replay, step);
    } else if (step->kind == STEP_END) {
        free(replay->has_beginning ? replay->beginning.values : NULL);
        add_line(replay, (struct line){*step, replay->has_beginning,
                                       values_of(step, !array_last(&replay->shows_arguments))});
        replay->has_beginning = false;
    } else {
        release_beginning(replay);
        replay->has_beginning = step->kind == STEP_BEGIN;
        if (replay->has_beginning)
            replay->beginning = (struct line){.step = *step};
        else
            add_line(replay, (struct line){.step = *step});
    }
    if (step->kind == STEP_BEGIN)
        array_append(&replay->shows_arguments, false);
    replay->shows_arguments.count -= step->kind == STEP_END;
}

static void write_event(const struct replay *replay, int64_t ns, const char *words,
                        const char *name)
{
    if (!timeline_shows_moment(replay->timeline, ns))
        return;
    write_figures(replay->report, readable_moment(ns).text, "", STYLE_FAINT);
    write_string(replay->report->out, words);
    write_fitted(replay->report->out, name,
                 (int)amount_max(replay->text_width - (int)strlen(words), LEAST_NAME_WIDTH),
                 KEEP_END);
    write_character(replay->report->out, '\n');
}

static void write_heading(const struct replay *replay, const char *label, const char *text)
{
    struct report *report = replay->report;

    write_character(report->out, '\n');
    style_begin(report->out, STYLE_BOLD, report->options->colour);
    write_string(report->out, label);
    write_fitted(report->out, text, report->options->width - (int)strlen(label), KEEP_START);
    style_end(report->out, STYLE_BOLD, report->options->colour);
    write_character(report->out, '\n');
}

// What matters after a crash, or in a ring, is what came last. Otherwise both ends may.
static void share_out_lines(struct replay *replay, const struct recording *recording,
                            const struct track *track)
{
    enum ending ending = replay->timeline->whole.processes.items[recording->process].ending;
    size_t limit = report_limit(replay->report, USUAL_LINES, SIZE_MAX);
    bool wants_end = ending == ENDING_ABRUPT || ending == ENDING_RUNNING ||
                     (track->has_gaps && recording->header.timeline_ring_mb);

    wants_end &= !replay->timeline->excerpt.is_set;
    replay->head_limit = limit == SIZE_MAX ? limit : wants_end ? 0 : limit / 2;
    replay->tail_limit = limit - replay->head_limit;
    replay->open_limit = limit == SIZE_MAX ? limit : USUAL_OPEN_CALLS;
    replay->lines = replay->open_calls = replay->least_depth = 0;
}

static void write_thread(struct replay *replay, struct recording *recording,
                         const struct track *track)
{
    struct report *report = replay->report;
    struct writer label = {0};

    write_thread_label(&label, &replay->timeline->whole, track->thread);
    write_heading(replay, "Thread ", report_keep(report, &label));
    write_figures(report, "Seconds", "Took", STYLE_PLAIN);
    write_string(report->out, "Call\n");
    write_event(replay, axis_ns(&recording->axis, track->start_ticks), "(thread starts)", "");

    share_out_lines(replay, recording, track);
    walk_excerpt(&(struct walk){replay->timeline, recording, track, take_step, replay,
                                .depth = report->options->depth, .functions = replay->chosen,
                                .out = report->out});
    write_tail(replay);
    if (replay->open_calls > replay->open_limit)
        write_rest(replay, replay->open_calls - replay->open_limit, "outer call", "outer calls");
    if (track->has_ended)
        write_event(replay, axis_ns(&recording->axis, track->end_ticks), "(thread ends)", "");
}

// The latest modules are the ones to suspect.
static void write_process(const struct replay *replay, const struct recording *recording)
{
    static const char *const endings[] = {[ENDING_EXIT] = "exited",
                                          [ENDING_EXEC] = "ended by exec",
                                          [ENDING_ABRUPT] = "ended abruptly",
                                          [ENDING_RUNNING] = "is running",
                                          [ENDING_UNKNOWN] = "was sampled no further"};
    const struct process *process = &replay->timeline->whole.processes.items[recording->process];
    size_t count = recording->modules.count;
    size_t first = replay->report->options->limit == SIZE_MAX || count < USUAL_MODULES
                       ? 0
                       : count - USUAL_MODULES;

    const char *ending = endings[process->ending];

    if (process->ending == ENDING_ABRUPT && process->signal != 0)
        ending =
            report_format(replay->report, "was killed by %s", signal_name(process->signal).text);
    else if (process->ending == ENDING_EXIT && process->exit_status != 0)
        ending = report_format(replay->report, "exited with status %u", process->exit_status);
    write_heading(replay, "Process ",
                  report_format(replay->report, "%s (pid %u), which %s", process->program,
                                process->pid, ending));
    if (first > 0 && !replay->timeline->excerpt.is_set)
        write_rest(replay, first, "module", "modules");
    for (const struct module_use *module; first < count; first++) {
        module = &recording->modules.items[first];
        write_event(replay, axis_ns(&recording->axis, module->ticks), "module ", module->path);
    }
}

static int compare_latest_first(const void *left, const void *right)
{
    return COMPARE(*(const int64_t *)right, *(const int64_t *)left);
}

static bool is_listed(const struct replay *replay, const struct track *track)
{
    const struct timeline *timeline = replay->timeline;
    bool is_narrowed = timeline->filter.focused && track->last_ns == 0;

    return track->is_in_excerpt && !is_narrowed;
}

// Without --limit, only the threads that ran last are shown.
struct choice {
    int64_t least_last_ns;
    size_t ties; // how many to take of those that ended just then
    size_t left_out;
};

static struct choice choose_threads(const struct replay *replay)
{
    ARRAY(int64_t) ends = {0};
    struct choice choice = {.least_last_ns = INT64_MIN};

    array_each(recording, &replay->timeline->recordings) {
        array_each(track, &recording->tracks) {
            if (is_listed(replay, track))
                array_append(&ends, track->last_ns);
        }
    }
    array_sort(&ends, compare_latest_first);
    if (replay->report->options->limit == 0 && ends.count > USUAL_THREADS) {
        choice.least_last_ns = ends.items[USUAL_THREADS - 1];
        choice.left_out = ends.count - USUAL_THREADS;
        for (size_t index = 0; index < USUAL_THREADS; index++)
            choice.ties += ends.items[index] == choice.least_last_ns;
    }
    array_free(&ends);
    return choice;
}

static bool take_thread(struct choice *choice, const struct track *track)
{
    if (choice->left_out == 0 || track->last_ns != choice->least_last_ns)
        return track->last_ns >= choice->least_last_ns;
    return choice->ties > 0 && choice->ties--;
}

void view_replay(struct report *report)
{
    struct replay replay = {
        .report = report,
        .timeline = report->options->timeline,
        .chosen =
            timeline_choose(report->options->timeline,
                            report->options->excerpt.call == 0 ? report->options->function : NULL),
        .text_width = (int)amount_max(report->options->width - MOMENT_WIDTH - DURATION_WIDTH - GAP,
                                      LEAST_NAME_WIDTH),
    };
    struct choice choice = choose_threads(&replay);

    replay.fitted = arena_allocate(&report->arena, (replay.text_width / ROOM_STEP + 1) *
                                                       sizeof(struct fitted_name *));
    begin_timeline_view(report, replay.timeline->calls);
    array_each(recording, &replay.timeline->recordings) {
        bool is_first = true;

        array_each(track, &recording->tracks) {
            if (!is_listed(&replay, track) || !take_thread(&choice, track))
                continue;
            if (is_first)
                write_process(&replay, recording);
            is_first = false;
            write_thread(&replay, recording, track);
        }
    }
    if (choice.left_out > 0) {
        report_remark(report, "%s more %s earlier; --thread or --limit shows %s.",
                      readable_count(choice.left_out).text,
                      plural(choice.left_out, "thread stopped", "threads stopped"),
                      plural(choice.left_out, "it", "them"));
    }
    array_free(&replay.tail);
    array_free(&replay.shows_arguments);
    string_pool_free(&replay.strings);
    free(replay.chosen);
}
