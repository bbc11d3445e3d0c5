// Processes are added in order of starting. What each brings that is new is added in the order that
// its part has it in, which is the order in which the process first used it. So things get the
// numbers that reading the traces would give them, however the traces were split into parts.
#include "analyzer/transform/join.h"

#include "analyzer/model/rows.h"
#include "analyzer/model/sites.h"

#include <string.h>

// For a thing that the process being added needs.
#define WANTED (NONE - 1)

// The tables whose rows processes share. Each refers only to itself and to those before it.
static const int shared_tables[] = {TABLE(modules),   TABLE(functions), TABLE(inlined_functions),
                                    TABLE(inlinings), TABLE(sites),     TABLE(paths)};

struct part {
    const struct profile *profile;
    uint32_t *numbers[TABLE_COUNT]; // by a row's index: the joined profile's, or NONE, or WANTED
    size_t members;                 // how many of its processes are taken from it
    bool is_pooled;
};

// One process of a part, and its rows there.
struct member {
    struct part *part;
    const struct process *process;
    struct {
        uint32_t first, end;
    } rows[TABLE_COUNT];
};

struct joiner {
    struct profile *joined;
    ARRAY(struct member) members;
    size_t threads;
    ARRAY(uint32_t) wanted[TABLE_COUNT];
    void *row; // room for any table's
    struct map member_index, module_index, function_index;
    struct site_index site_index;
    struct row_index row_indexes[TABLE_COUNT];
};

// A pooled rank cannot be taken out of its pool. Of equal copies, that of the larger part leaves
// its coverage whole.
static bool is_better_copy(const struct member *copy, const struct member *other)
{
    if (other->part->is_pooled && other->process->rank >= 0)
        return false;
    return (copy->part->is_pooled && copy->process->rank >= 0) ||
           (COMPARE(copy->process->wall_ns, other->process->wall_ns)
                ?: COMPARE(copy->part->profile->processes.count,
                           other->part->profile->processes.count)) > 0;
}

// Moves the member on to the rows of the part's next process.
static void find_rows(struct member *member, uint32_t process)
{
    const struct profile *profile = member->part->profile;

    member->process = &profile->processes.items[process];
    for (int table = 0; table < TABLE_COUNT; table++) {
        uint32_t limit =
            schemas[table].owner == OWNER_PROCESS ? process + 1 : member->rows[TABLE(threads)].end;

        member->rows[table].first = member->rows[table].end;
        if (table_is_owned(table))
            member->rows[table].end = rows_end(profile, table, member->rows[table].first, limit);
    }
}

static void offer_members(struct joiner *joiner, struct part *part)
{
    struct member member = {.part = part};

    for (uint32_t process = 0; process < part->profile->processes.count; process++) {
        find_rows(&member, process);

        uint32_t *slot = map_slot(&joiner->member_index, member.process->image_id, 0);

        if (*slot == NONE)
            *slot = array_append(&joiner->members, member);
        else if (is_better_copy(&member, &joiner->members.items[*slot]))
            joiner->members.items[*slot] = member;
    }
}

static int compare_starts(const void *left_item, const void *right_item)
{
    const struct process *left = ((const struct member *)left_item)->process;
    const struct process *right = ((const struct member *)right_item)->process;

    return COMPARE(left->start_unix_ns, right->start_unix_ns)
               ?: strcmp(left->trace, right->trace)
               ?: COMPARE(left->image_id, right->image_id);
}

// Puts a part's row in `joiner->row`, in the joined profile's terms. False as for row_renumber.
static bool translate(struct joiner *joiner, const struct part *part, int table, size_t index)
{
    void *row = memcpy(joiner->row, row_at(part->profile, table, index), schemas[table].row_size);

    each_column(column, table) {
        if (column->kind == COLUMN_STRING)
            cell_write(row, column,
                       (intptr_t)intern(&joiner->joined->strings,
                                        (const char *)(intptr_t)cell_read(row, column)));
    }
    return row_renumber(row, table, part->numbers);
}

static uint32_t join_function(struct joiner *joiner, const struct function *function)
{
    // The key has no room for the address too, so the rest is given a number.
    uint32_t *name = map_slot(&joiner->function_index, (uintptr_t)function->symbol,
                              map_pair(function->kind, function->module));

    if (*name == NONE)
        *name = joiner->function_index.count;
    return map_find_or_append(&joiner->function_index, map_pair(NONE, *name), function->address,
                              &joiner->joined->functions, *function);
}

// Finds the joined profile's row for `joiner->row`, or adds it.
static uint32_t join_shared_row(struct joiner *joiner, int table)
{
    const struct module *module = joiner->row;

    switch (table) {
    case TABLE(modules):
        return map_find_or_append(&joiner->module_index, (uintptr_t)module->build_id,
                                  module->build_id ? 0 : (uintptr_t)module->path,
                                  &joiner->joined->modules, *module);
    case TABLE(functions):
        return join_function(joiner, joiner->row);
    case TABLE(inlined_functions):
        return profile_inlined_function(joiner->joined, &joiner->site_index,
                                        *(struct inlined_function *)joiner->row);
    case TABLE(inlinings):
        return profile_inlining(joiner->joined, &joiner->site_index,
                                *(struct inlining *)joiner->row);
    case TABLE(sites):
        return profile_site(joiner->joined, &joiner->site_index, *(struct site *)joiner->row);
    default:
        return profile_path(joiner->joined, *(struct path *)joiner->row);
    }
}

// Notes the shared rows that this one names, unless they are joined already.
static void want_named(struct joiner *joiner, struct part *part, int table, size_t row)
{
    each_column(column, table) {
        if (column->kind != COLUMN_INDEX || column->target == TABLE(processes) ||
            column->target == TABLE(threads))
            continue;

        uint32_t index = cell_read(row_at(part->profile, table, row), column);

        if (index != NONE && part->numbers[column->target][index] == NONE) {
            part->numbers[column->target][index] = WANTED;
            array_append(&joiner->wanted[column->target], index);
        }
    }
}

static int compare_indices(const void *left, const void *right)
{
    return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static void join_wanted(struct joiner *joiner, struct part *part)
{
    for (size_t place = COUNT_OF(shared_tables); place-- > 0;) {
        int table = shared_tables[place];

        for (size_t next = 0; next < joiner->wanted[table].count; next++)
            want_named(joiner, part, table, joiner->wanted[table].items[next]);
    }
    for (size_t place = 0; place < COUNT_OF(shared_tables); place++) {
        int table = shared_tables[place];

        array_sort(&joiner->wanted[table], compare_indices);
        array_each(index, &joiner->wanted[table]) {
            translate(joiner, part, table, *index);
            part->numbers[table][*index] = join_shared_row(joiner, table);
            row_merge(row_at(joiner->joined, table, part->numbers[table][*index]), table,
                      joiner->row);
        }
        array_free(&joiner->wanted[table]);
    }
}

// Gives numbers to the process, its threads and all that its rows name.
static void number_member(struct joiner *joiner, const struct member *member)
{
    struct part *part = member->part;
    size_t process = member->process - part->profile->processes.items;

    translate(joiner, part, TABLE(processes), process);
    part->numbers[TABLE(processes)][process] =
        rows_append(joiner->joined, TABLE(processes), joiner->row);
    part->members++;
    for (int table = 0; table < TABLE_COUNT; table++) {
        for (size_t row = member->rows[table].first; row < member->rows[table].end; row++) {
            want_named(joiner, part, table, row);
            if (table == TABLE(threads))
                part->numbers[table][row] = joiner->threads++;
        }
    }
    join_wanted(joiner, part);
}

static void join_member(struct joiner *joiner, const struct member *member)
{
    const struct profile *profile = member->part->profile;
    const uint32_t *metrics = member->part->numbers[TABLE(metrics)];

    for (int table = 0; table < TABLE_COUNT; table++) {
        for (size_t row = member->rows[table].first; row < member->rows[table].end; row++) {
            if (!translate(joiner, member->part, table, row) && table != TABLE(threads))
                continue;

            uint32_t index = rows_append(joiner->joined, table, joiner->row);

            for (uint32_t metric = 0; table == TABLE(tallies) && metric < profile->metrics.count;
                 metric++) {
                if (metrics[metric] != NONE)
                    profile_add_value(joiner->joined, metrics[metric], index,
                                      profile_value(profile, metric, row));
            }
        }
    }
}

// Coverage is a sum over a part's processes, from which none can be taken out again.
static void join_totals(struct joiner *joiner, const struct part *part)
{
    const struct profile *profile = part->profile;
    bool is_whole = part->members == profile->processes.count;

    for (size_t process = 0; !is_whole && process < profile->processes.count; process++) {
        uint32_t number = part->numbers[TABLE(processes)][process];

        if (number != NONE)
            joiner->joined->processes.items[number].topics &= ~(uint32_t)TOPIC_COVERAGE;
    }
    for (int table = 0; table < TABLE_COUNT; table++) {
        if (schemas[table].owner != OWNER_ALL ||
            (schemas[table].topic == TOPIC_COVERAGE && !is_whole))
            continue;
        for (size_t row = 0; row < profile_rows(profile, table)->count; row++) {
            if (translate(joiner, part, table, row))
                rows_merge(joiner->joined, table, &joiner->row_indexes[table], joiner->row);
        }
    }
    if (profile->shortened != NONE && part->numbers[TABLE(functions)][profile->shortened] != NONE)
        joiner->joined->shortened = part->numbers[TABLE(functions)][profile->shortened];
    if (profile->pairs != NONE && part->numbers[TABLE(functions)][profile->pairs] != NONE)
        joiner->joined->pairs = part->numbers[TABLE(functions)][profile->pairs];
}

static void part_init(struct part *part, const struct profile *profile, struct profile *joined)
{
    *part = (struct part){.profile = profile, .is_pooled = profile_is_pooled(profile)};
    for (int table = 0; table < TABLE_COUNT; table++) {
        if (schemas[table].owner == OWNER_NONE || table == TABLE(threads))
            part->numbers[table] = no_indices(profile_rows(profile, table)->count);
    }
    array_each(metric, &profile->metrics) {
        uint32_t number = profile_add_metric(joined, *metric);

        part->numbers[TABLE(metrics)][metric - profile->metrics.items] = number;
        if (number == NONE)
            profile_warn(joined,
                         "The metric '%s' is left out: its units differ, or there are over %d.",
                         metric->name, MOST_METRICS);
    }
}

void profiles_join(struct profile *joined, const struct profile *profiles, size_t count)
{
    struct joiner joiner = {.joined = joined, .row = memory_allocate(1, LARGEST_ROW)};
    struct part *parts = memory_allocate(count, sizeof *parts);

    for (size_t index = 0; index < count; index++) {
        part_init(&parts[index], &profiles[index], joined);
        offer_members(&joiner, &parts[index]);
        joined->complete &= profiles[index].complete;
        array_each(warning, &profiles[index].warnings)
            profile_warn(joined, "%s", *warning);
    }
    array_sort(&joiner.members, compare_starts);
    array_each(member, &joiner.members)
        number_member(&joiner, member);
    array_each(member, &joiner.members)
        join_member(&joiner, member);
    for (size_t index = 0; index < count; index++)
        join_totals(&joiner, &parts[index]);
    for (int table = 0; table < TABLE_COUNT; table++) {
        for (size_t index = 0; index < count; index++)
            free(parts[index].numbers[table]);
        row_index_free(&joiner.row_indexes[table]);
    }
    free(parts);
    free(joiner.row);
    array_free(&joiner.members);
    map_free(&joiner.member_index);
    map_free(&joiner.module_index);
    map_free(&joiner.function_index);
    site_index_free(&joiner.site_index);
}
