#include "analyzer/timeline/sampled_parts.h"

#include "analyzer/model/rows.h"

// Each sample weighs a whole period, so their sum is off by a period at either end of the call, and
// lacks the samples that fell in hooks. They are fitted to the time that the call ran, unless that
// is unknown or far more: the difference then has no stack.
static int64_t fitted_sum(const struct kept_call *call, int64_t sampled_ns, int64_t running_ns)
{
    enum { PARTS_IN_DOUBT = 4 };
    int64_t slack_ns = call->knows_waits && call->samples > 0
                           ? amount_sum(sampled_ns / call->samples * 2, sampled_ns / PARTS_IN_DOUBT)
                           : 0;

    return running_ns <= amount_sum(sampled_ns, slack_ns) ? running_ns : sampled_ns;
}

// What is rounded is the sum so far, so that the shares add up.
struct sharing {
    int64_t from, to; // the sums of all
    int64_t taken, given;
};

static int64_t share(struct sharing *sharing, int64_t amount)
{
    int64_t before = sharing->given;

    amount_add(&sharing->taken, amount);
    if (amount > 0)
        sharing->given = amount_min(
            amount_round((double)sharing->taken / (double)sharing->from * (double)sharing->to),
            sharing->to);
    return sharing->given - before;
}

void sampled_parts_store(struct profile *profile, struct slow_call *row,
                         const struct kept_call *call)
{
    int64_t known_ns = amount_max(amount_difference(row->duration_ns, call->forgotten_ns), 0);
    int64_t preempted_ns = amount_min(row->preempted_ns, known_ns);
    struct sharing cpu = {0}, blocked = {0};
    struct slow_call_part rest = part_of_call(row, NONE);
    struct row_index index = {0};

    array_each(part, &call->parts) {
        amount_add(&cpu.from, part->cpu_ns);
        amount_add(&blocked.from, part->blocked_ns);
    }
    rest.blocked_ns =
        amount_min(amount_max(blocked.from, row->blocked_ns), known_ns - preempted_ns);
    blocked.to = amount_min(blocked.from, rest.blocked_ns);
    cpu.to = fitted_sum(call, cpu.from, known_ns - preempted_ns - rest.blocked_ns);
    array_each(each, &call->parts) {
        struct slow_call_part part = part_of_call(row, each->path);

        part.blocked_ns = share(&blocked, each->blocked_ns);
        part.self_ns = part.blocked_ns + share(&cpu, each->cpu_ns);
        rows_merge(profile, TABLE(slow_call_parts), &index, &part);
    }
    rest.blocked_ns -= blocked.given;
    rest.preempted_ns = preempted_ns;
    rest.self_ns = known_ns - blocked.given - cpu.given;
    if (rest.self_ns > 0)
        rows_merge(profile, TABLE(slow_call_parts), &index, &rest);
    row->has_parts = true;
    row_index_free(&index);
}
