#include "analyzer/timeline/ranking.h"

static void free_values(struct ranked_call *call)
{
    free(call->arguments);
    free(call->result);
}

static void drop_the_faster(struct ranking *ranking, size_t wanted)
{
    array_sort(&ranking->calls, compare_slowest_first);
    ranking->is_full = ranking->calls.count >= wanted;
    while (ranking->calls.count > wanted)
        free_values(&ranking->calls.items[--ranking->calls.count]);
}

void ranking_offer(struct ranking *ranking, size_t wanted, const struct slow_call *call,
                   struct sought_call place, const struct call_values *values)
{
    if (ranking->is_full && compare_slowest_first(call, &ranking->calls.items[wanted - 1]) >= 0)
        return;

    struct ranked_call ranked = {*call, place, call_arguments_text(values),
                                 call->is_open || call->was_left ? NULL : call_result_text(values)};

    if (array_append(&ranking->calls, ranked) >= 2 * wanted)
        drop_the_faster(ranking, wanted);
}

void ranking_finish(struct ranking *ranking, size_t wanted, struct string_pool *strings)
{
    drop_the_faster(ranking, wanted);
    array_each(call, &ranking->calls) {
        call->row.arguments = intern(strings, call->arguments);
        call->row.result = intern(strings, call->result);
        free_values(call);
    }
}

void ranking_free(struct ranking *ranking)
{
    array_free(&ranking->calls);
    ranking->is_full = false;
}
