#include "runtime/watch/tally.h"

#include "runtime/os/memory.h"

// It lies outside the budget, so that the calls of a thread which gets no room are still counted as
// dropped.
static struct tally *create(struct watch *watch)
{
    static struct arena arena;
    static unsigned generation;

    if (generation != watches_generation())
        arena = (struct arena){0};
    generation = watches_generation();
    struct tally *tally = arena_allocate(&arena, sizeof *tally);

    if (tally != NULL)
        *tally = (struct tally){.watch = watch, .generation = generation};
    return tally;
}

static void equip(struct tally *tally)
{
    static uint32_t last_number;
    const struct trace_signature *signature = tally->watch->signature;
    unsigned count = signature != NULL ? trace_parameter_count(signature) : 0;
    struct {
        struct trace_segment segment;
        uint32_t watch, number;
        struct trace_durations durations;
        int64_t least_cut;
    } head = {{.type = TRACE_SEGMENT_TALLY}, tally->watch->number, ++last_number, NO_DURATIONS,
              INT64_MAX};
    struct trace_tally *segment = watches_append(&head.segment, sizeof head, sizeof *segment);

    if (segment == NULL ||
        (count != 0 &&
         (tally->parameters = watches_allocate(count * sizeof *tally->parameters)) == NULL))
        return;
    for (unsigned index = 0; index < count; index++) {
        if (!value_rows_start(&tally->parameters[index], &trace_parameters(signature)[index],
                              head.number, index))
            return;
    }
    tally->parameter_count = count;
    tally->segment = segment;
}

struct tally *tally_take(struct watch *watch, const void *owner)
{
    struct tally *tally = watch->in_trace.spare_tallies;

    if (tally != NULL)
        watch->in_trace.spare_tallies = tally->next;
    else if (watch_log(watch) && (tally = create(watch)) != NULL)
        equip(tally);
    if (tally != NULL)
        tally->owner = owner;
    return tally;
}

void tally_give_back(struct tally *tally)
{
    tally->owner = NULL;
    tally->next = tally->watch->in_trace.spare_tallies;
    tally->watch->in_trace.spare_tallies = tally;
}

bool tally_add(struct tally *tally, const struct watched_call *call, bool may_add)
{
    struct trace_value_row *rows[TRACE_MOST_ARGUMENTS + 1];
    struct trace_tally *segment = tally->segment;
    unsigned count = tally->parameter_count;
    const uint8_t *value = call->arguments;

    for (unsigned index = 0; index < count; index++) {
        struct value_rows *parameter = &tally->parameters[index];

        if (index == tally->watch->signature->argument_count)
            value = call->result;
        if ((rows[index] = value_rows_find(parameter, call->keys[index])) == NULL &&
            (rows[index] = value_rows_place(parameter, call->keys[index], value, may_add)) == NULL)
            return false;
        value += sizeof(struct trace_value) + value[1];
    }
    int64_t duration = call->duration;
    uint32_t fine = trace_bucket(duration, TRACE_FINE_BITS);
    uint32_t coarse = trace_bucket(duration, TRACE_COARSE_BITS);

    if (UNLIKELY(fine >= TRACE_FINE_BUCKETS)) {
        fine = TRACE_FINE_BUCKETS - 1;
        coarse = TRACE_COARSE_BUCKETS - 1;
    }
    if (UNLIKELY(call->flags & TRACE_CALL_CUT) && duration < segment->least_cut)
        segment->least_cut = duration;
    durations_add(&segment->durations, duration);
    segment->buckets[fine]++;
    for (unsigned index = 0; index < count; index++)
        value_row_add(rows[index], duration, coarse);
    return true;
}
