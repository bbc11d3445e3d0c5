#include "analyzer/views/activity.h"

// Each reading is a new profile, which numbers its functions afresh.
static struct activity_reading *latest_of(struct activity *activity, const struct profile *profile,
                                          const struct function *function)
{
    const char *module =
        function->module == NONE ? "" : profile->modules.items[function->module].path;
    const char *key = intern_format(&activity->strings, "%s\n%s\n%s:%u", module, function->symbol,
                                    function->source.file ?: "", function->source.line);
    uint32_t index = map_find_or_append(&activity->index, (uintptr_t)key, function->address,
                                        &activity->latest, (struct activity_reading){0});

    return &activity->latest.items[index];
}

static void note_pauses(struct activity *activity, const struct profile *profile)
{
    // A tick's length is refined as a program runs, so an old pause can seem to grow a little.
    int64_t paused_ns = 0, least = activity->paused_ns + activity->paused_ns / 1000;

    array_each(process, &profile->processes)
        amount_add(&paused_ns, process->paused_ns);
    activity->was_paused = paused_ns > least;
    activity->paused_ns = paused_ns;
}

void activity_read(struct activity *activity, const struct profile *profile, uint32_t metric)
{
    function_table_free(&activity->functions);
    activity->functions = function_table_of(profile);
    note_pauses(activity, profile);
    activity->rows.count = 0;
    activity->sum = activity->calls = activity->wait_ns = 0;
    for (size_t index = 0; index < activity->functions.count; index++) {
        const struct function_row *row = &activity->functions.rows[index];
        struct activity_reading *latest = latest_of(activity, profile, row->function);
        struct figures change = {.name = row->function->name,
                                 .self = row->self[metric] - latest->self,
                                 .total = row->total[metric] - latest->total,
                                 .calls = amount_max(row->calls - latest->calls, 0),
                                 .index = index};
        bool has_wait = metric == METRIC_CPU && !function_is_marker(row->function, WAITING_MARKER);
        int64_t whole_wait_ns = has_wait ? row->self[METRIC_WAIT] : 0;
        int64_t wait_ns = amount_max(whole_wait_ns - latest->wait_ns, 0);

        *latest = (struct activity_reading){row->self[metric], row->total[metric], row->calls,
                                            whole_wait_ns};
        // Time can seem to fall by a little: that of an open call is an estimate.
        if (!metric_at(profile, metric)->is_level) {
            change.self = amount_max(change.self, 0);
            change.total = amount_max(change.total, change.self);
        }
        amount_add(&activity->sum, change.self);
        amount_add(&activity->calls, change.calls);
        amount_add(&activity->wait_ns, wait_ns);
        if (change.self != 0 || change.total != 0 || change.calls != 0 || wait_ns != 0)
            array_append(&activity->rows, (struct activity_row){change, wait_ns, row});
    }
}

void activity_free(struct activity *activity)
{
    array_free(&activity->rows);
    function_table_free(&activity->functions);
    array_free(&activity->latest);
    map_free(&activity->index);
    string_pool_free(&activity->strings);
}
