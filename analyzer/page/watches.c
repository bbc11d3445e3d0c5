#include "analyzer/page/watches.h"

#include "analyzer/model/rows.h"
#include "analyzer/page/call_tree.h"
#include "analyzer/views/durations.h"

#include <string.h>

enum {
    MOST_WATCHES = 100,
    MOST_TREES = 400,
    MOST_ROWS_IN_TREE = 2000,
    MOST_ROWS_IN_ALL = 40000,
    MOST_ROWS_READ = 50000000, // each tree takes a pass over the profile
    LONGEST_VALUES = 1000,
    BARS_IN_OCTAVE = 4,
};

// A function, over all the processes that watched it.
struct watch {
    struct watched_function sums;
    struct distribution durations;         // zeroed if no call was timed
    ARRAY(const struct slow_call *) calls; // the slowest first
    size_t trees;                          // so many of the first calls get theirs
};

struct watch_list {
    ARRAY(struct watch) all;
    struct duration_table table;
    size_t shown, rows_in_tree;
};

static int compare_heaviest_first(const void *left_item, const void *right_item)
{
    const struct watch *left = left_item, *right = right_item;

    return COMPARE(right->durations.figures.total, left->durations.figures.total)
               ?: COMPARE(left->sums.function, right->sums.function);
}

static void gather(struct watch_list *list, const struct profile *profile)
{
    uint32_t *places = no_indices(profile->functions.count);
    bool *is_watched = memory_allocate(profile->functions.count, sizeof *is_watched);

    array_each(row, &profile->watches)
        is_watched[row->function] = true;
    duration_table_build(&list->table, profile, is_watched, true);
    array_each(row, &list->table.merged.watches)
        places[row->function] = array_append(&list->all, (struct watch){.sums = *row});
    array_each(row, &list->table.rows)
        list->all.items[places[row->figures.index]].durations = *row;
    array_each(call, &list->table.merged.slow_calls) {
        struct watch *watch = &list->all.items[places[call->function]];

        if (watch->durations.sums && watch->calls.count < PACKED_SLOW_CALLS)
            array_append(&watch->calls, call);
    }
    array_sort(&list->all, compare_heaviest_first);
    list->shown = amount_min(list->all.count, MOST_WATCHES);
    free(is_watched);
    free(places);
}

// Every function's slowest call gets a tree before any function's second does.
static void share_out_trees(struct watch_list *list, const struct profile *profile)
{
    size_t pass = 1 + profile->paths.count + profile->tallies.count + profile->edges.count +
                  profile->slow_calls.count + profile->slow_call_parts.count;
    size_t most = amount_clamp(MOST_ROWS_READ / pass, PACKED_SLOW_CALLS, MOST_TREES), count = 0;

    for (size_t rank = 0; rank < PACKED_SLOW_CALLS; rank++) {
        for (size_t index = 0; index < list->shown && count < most; index++) {
            if (rank < list->all.items[index].calls.count) {
                list->all.items[index].trees++;
                count++;
            }
        }
    }
    list->rows_in_tree = amount_min(MOST_ROWS_IN_ALL / (count ?: 1), MOST_ROWS_IN_TREE);
}

static void write_duration(struct json *json, const char *key, int64_t ns, const char *mark)
{
    json_open(json, key, '{');
    json_integer(json, "ns", ns);
    json_string(json, "mark", mark);
    json_close(json, '}');
}

static const char *mark_of(bool is_cut, bool is_doubtful)
{
    return is_cut ? "≥" : is_doubtful ? "~" : "";
}

static void write_percentile(struct json *json, const char *key, const struct distribution *row,
                             int percent)
{
    struct percentile found = distribution_percentile(row, percent);

    write_duration(json, key, found.ns,
                   found.is_upper_bound ? "<" : mark_of(found.is_cut, found.is_doubtful));
}

// Of the bar that holds a duration. Bars split each octave evenly, so no bin lies across two.
static int64_t bar_width(int64_t ns)
{
    int64_t width = 1;

    while (ns / width >= 2 * BARS_IN_OCTAVE)
        width *= 2;
    return width;
}

static void write_bars(struct json *json, const struct distribution *row)
{
    page_open_table(json, "bars", (const char *[]){"from", "width", "calls", NULL});
    for (const struct duration_bin *bin = row->bins; bin && bin <= row->last_bin;) {
        int64_t ns = amount_max(bin->greatest_ns, 0), width = bar_width(ns), calls = 0;

        for (; bin <= row->last_bin && bin->greatest_ns / width <= ns / width; bin++)
            amount_add(&calls, bin->count);
        json_integer(json, NULL, ns - ns % width);
        json_integer(json, NULL, width);
        json_integer(json, NULL, calls);
    }
    page_close_table(json);
}

static void write_durations(struct json *json, const struct distribution *row)
{
    const struct durations *sums = row->sums ?: &(struct durations){0};

    json_integer(json, "calls", amount_sum(row->figures.calls, sums->short_calls));
    json_integer(json, "shortCalls", sums->short_calls);
    json_integer(json, "shortNs", sums->short_ns);
    json_integer(json, "missingCalls", sums->unknown_calls);
    json_integer(json, "openCalls", sums->open_calls);
    json_integer(json, "pausedCalls", sums->parts);
    json_boolean(json, "cut", sums->has_cut_calls);
    json_open(json, "percentiles", '{');
    if (row->figures.calls > 0) {
        write_percentile(json, "p50", row, 50);
        write_percentile(json, "p90", row, 90);
        write_percentile(json, "p99", row, 99);
        write_percentile(json, "Max", row, 100);
    }
    json_close(json, '}');
    write_bars(json, row);
}

static void write_values(struct json *json, const char *key, const char *text)
{
    struct writer cut = {0};

    if (!text)
        return;
    if (strlen(text) > LONGEST_VALUES)
        write_format(&cut, "%.*s…", LONGEST_VALUES, text);
    page_text(json, key, cut.bytes.count > 0 ? writer_text(&cut) : text);
    writer_finish(&cut);
}

static void write_flag(struct json *json, const char *key, bool is_set)
{
    if (is_set)
        json_boolean(json, key, true);
}

// Leaves its object open.
static void open_call(struct json *json, const struct profile *profile,
                      const struct slow_call *call)
{
    const struct thread *thread = &profile->threads.items[call->thread];
    const struct timeline_limits *limits = profile->timeline_limits.items;
    char *label = memory_format("%s (tid %u)", thread->name, thread->tid);

    json_open(json, NULL, '{');
    write_duration(json, "took", call->duration_ns, mark_of(call->is_cut, call->is_doubtful));
    if (profile->timeline_limits.count > 0)
        write_duration(
            json, "at",
            amount_max(amount_difference(call->entered_unix_ns, limits->start_unix_ns), 0),
            call->entered_earlier ? "<" : "");
    page_text(json, "thread", label);
    if (call->knows_waits) {
        json_integer(json, "blocked", call->blocked_ns);
        json_integer(json, "preempted", call->preempted_ns);
    }
    write_values(json, "arguments", call->arguments);
    write_values(json, "result", call->result);
    write_flag(json, "open", call->is_open);
    write_flag(json, "paused", call->began_in_pause);
    write_flag(json, "left", call->was_left);
    write_flag(json, "hasParts", call->has_parts);
    if (call->is_sampled)
        json_integer(json, "samples", call->samples);
    if (call->ignored_ns > 0)
        json_integer(json, "ignored", call->ignored_ns);
    free(label);
}

static void write_watch(struct json *json, const struct page_call_source *source,
                        const struct watch *watch, size_t rows_in_tree)
{
    json_open(json, NULL, '{');
    page_keyed_index(json, "id", source->functions[watch->sums.function]);
    json_integer(json, "withoutRoom", watch->sums.calls_without_room);
    json_integer(json, "inHooks", watch->sums.calls_in_hooks);
    json_integer(json, "withoutEnd", watch->sums.calls_without_end);
    write_flag(json, "lacksDescriber", watch->sums.lacks_values & LACKS_DESCRIBER);
    write_flag(json, "lacksDebugInfo", watch->sums.lacks_values & LACKS_DEBUG_INFO);
    write_flag(json, "lacksConsent", watch->sums.lacks_values & LACKS_CONSENT);
    write_durations(json, &watch->durations);
    json_open(json, "slowest", '[');
    for (size_t rank = 0; rank < watch->calls.count; rank++) {
        const struct slow_call *call = watch->calls.items[rank];

        open_call(json, source->profile, call);
        if (call->has_parts && rank < watch->trees)
            page_write_call_tree(json, source, call, distribution_median(&watch->durations),
                                 rows_in_tree);
        json_close(json, '}');
    }
    json_close(json, ']');
    json_close(json, '}');
}

void page_write_watches(struct page *page, const struct page_call_source *source)
{
    struct watch_list list = {0};

    gather(&list, source->profile);
    share_out_trees(&list, source->profile);
    json_open(&page->json, "watches", '[');
    for (size_t index = 0; index < list.shown; index++)
        write_watch(&page->json, source, &list.all.items[index], list.rows_in_tree);
    json_close(&page->json, ']');
    json_integer(&page->json, "watchesLeftOut", list.all.count - list.shown);

    array_each(watch, &list.all)
        array_free(&watch->calls);
    array_free(&list.all);
    duration_table_free(&list.table);
}
