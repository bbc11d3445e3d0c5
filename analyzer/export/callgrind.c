// Callgrind's format, with every metric as an event, and the chosen one first.
#include "analyzer/export/callgrind_costs.h"
#include "analyzer/export/format.h"
#include "analyzer/export/labels.h"
#include "analyzer/export/light.h"
#include "analyzer/views/summary.h"

#include <inttypes.h>

enum name_kind { OBJECT_NAME, FILE_NAME, FUNCTION_NAME };

// Readers spell an unknown object or file this way.
#define UNKNOWN "???"

struct names {
    const char *object, *file, *function; // escaped and interned
};

struct callgrind {
    struct writer *out;
    const struct profile *profile;
    struct labels labels;
    struct cost_table table;
    struct map name_ids;
};

// A name is given once, and from then on only its number. That also keeps one that starts with a
// bracket from being taken for a number.
static void write_name(struct callgrind *callgrind, const char *key, enum name_kind kind,
                       const char *name)
{
    bool is_new = map_find(&callgrind->name_ids, (uintptr_t)name, kind) == NONE;
    uint32_t id = 1 + map_number(&callgrind->name_ids, (uintptr_t)name, kind);

    write_format(callgrind->out, "%s=(%u)%s%s\n", key, id, is_new ? " " : "", is_new ? name : "");
}

static struct names names_of(struct callgrind *callgrind, uint32_t index)
{
    const struct profile *profile = callgrind->profile;
    const struct function *function = index == NONE ? NULL : &profile->functions.items[index];
    struct labels *labels = &callgrind->labels;
    bool has_module = function && function->module != NONE;

    return (struct names){
        label_of(labels, has_module ? profile->modules.items[function->module].path : UNKNOWN),
        label_of(labels, function && function->source.file ? function->source.file : UNKNOWN),
        function ? labels->functions[index] : label_of(labels, "[threads]"),
    };
}

static void write_amounts(struct callgrind *callgrind, size_t first_value)
{
    for (size_t event = 0; event < callgrind->table.events.count; event++) {
        write_character(callgrind->out, ' ');
        write_integer(callgrind->out, callgrind->table.values.items[first_value + event]);
    }
    write_character(callgrind->out, '\n');
}

static void write_header(struct callgrind *callgrind)
{
    struct writer *out = callgrind->out;
    const struct profile *profile = callgrind->profile;

    write_format(out, "# callgrind format\nversion: 1\ncreator: cprof " CPROF_VERSION "\ncmd: %s\n",
                 label_of(&callgrind->labels, summarize(profile).command));
    array_each(warning, &profile->warnings)
        write_format(out, "desc: Warning: %s\n", label_of(&callgrind->labels, *warning));
    if (profile_is_light(profile))
        write_format(out,
                     "desc: Light mode: %s A call that only samples saw, as after a tail call, is "
                     "given as 1.\n",
                     partial_calls_note(profile));
    write_string(out, "positions: line\n");
    array_each(metric, &callgrind->table.events)
        write_format(out, "event: %s : %s (%s)\n", metric_at(profile, *metric)->name,
                     label_of(&callgrind->labels, profile_metric_label(profile, *metric)),
                     unit_names[metric_at(profile, *metric)->unit]);
    write_string(out, "events:");
    array_each(metric, &callgrind->table.events)
        write_format(out, " %s", metric_at(profile, *metric)->name);
    write_string(out, "\nsummary:");
    write_amounts(callgrind, 0);
}

static void write_call(struct callgrind *callgrind, const struct cost *cost, struct names caller)
{
    struct names callee = names_of(callgrind, cost->callee);

    if (callee.object != caller.object)
        write_name(callgrind, "cob", OBJECT_NAME, callee.object);
    if (callee.file != caller.file)
        write_name(callgrind, "cfi", FILE_NAME, callee.file);
    write_name(callgrind, "cfn", FUNCTION_NAME, callee.function);
    // After a count of 0, callgrind_annotate would take the call's cost for the caller's own.
    write_format(callgrind->out, "calls=%" PRId64 " %u\n", amount_max(cost->calls, 1),
                 callgrind->profile->functions.items[cost->callee].source.line);
}

static void write_costs(struct callgrind *callgrind)
{
    const struct cost_table *table = &callgrind->table;
    struct names names = {0};

    array_each(cost, &table->rows) {
        if (cost == table->rows.items || cost->function != cost[-1].function) {
            names = names_of(callgrind, cost->function);
            write_character(callgrind->out, '\n');
            write_name(callgrind, "ob", OBJECT_NAME, names.object);
            write_name(callgrind, "fl", FILE_NAME, names.file);
            write_name(callgrind, "fn", FUNCTION_NAME, names.function);
        }
        if (cost->callee != NONE)
            write_call(callgrind, cost, names);
        write_integer(callgrind->out, cost->line);
        write_amounts(callgrind, cost->first_value);
    }
}

void export_callgrind(struct writer *out, const struct profile *profile,
                      const struct export_options *options)
{
    struct callgrind callgrind = {.out = out, .profile = profile};

    labels_build(&callgrind.labels, profile, options->full_names);
    cost_table_build(&callgrind.table, profile, options->metric);

    write_header(&callgrind);
    write_costs(&callgrind);

    cost_table_free(&callgrind.table);
    labels_free(&callgrind.labels);
    map_free(&callgrind.name_ids);
}
