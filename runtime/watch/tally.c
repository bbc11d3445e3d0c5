#include "runtime/watch/tally.h"

#include "runtime/os/memory.h"
#include "runtime/watch/capture.h"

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
    } head = {{.type = TRACE_SEGMENT_TALLY},
              tally->watch->number,
              ++last_number,
              NO_DURATIONS,
              INT64_MAX};
    struct trace_tally *segment = watches_append(&head.segment, sizeof head, sizeof *segment);

    if (segment == NULL || (count != 0 && (tally->parameters = watches_allocate(
                                               count * sizeof *tally->parameters)) == NULL))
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
    static const uint64_t unknown = TRACE_VALUE_UNKNOWN;
    struct trace_value_row *rows[TRACE_MOST_ARGUMENTS + 1];
    bool votes = call_votes(tally->segment->durations.calls);
    const uint64_t *words = call->arguments;

    for (unsigned index = 0; index < tally->parameter_count; index++) {
        if (index == tally->watch->argument_count)
            words = call->result_size != 0 ? call->result : &unknown;
        rows[index] = value_rows_find(&tally->parameters[index],
                                      words != &unknown ? call->keys[index] : KEY_OF_UNKNOWN, words,
                                      votes, may_add);
        if (rows[index] == NULL)
            return false;
        words += trace_value_room((uint8_t)(*words >> 8)) / sizeof *words;
    }
    if (call->flags & TRACE_CALL_CUT && call->duration < tally->segment->least_cut)
        tally->segment->least_cut = call->duration;
    tally_add_to_rows(tally, rows, call->duration);
    return true;
}
