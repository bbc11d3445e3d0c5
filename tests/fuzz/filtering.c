#include "tests/fuzz/filtering.h"

#include "analyzer/transform/inlines.h"
#include "analyzer/transform/reduce.h"
#include "trace_format.h"

static bool *some_of(size_t count, uint64_t seed, unsigned in_five)
{
    bool *marks = memory_allocate(count, sizeof *marks);

    for (size_t index = 0; index < count; index++)
        marks[index] = trace_hash_word(trace_hash_word(TRACE_HASH_SEED, seed), index) % 5 < in_five;
    return marks;
}

static void change_chains(struct profile *profile, size_t variation)
{
    bool *hidden = some_of(profile->inlined_functions.count, variation, 2);

    profile_hide_inlined(profile, hidden);
    free(hidden);
    if (variation % 2)
        profile_show_inlined(profile);
}

bool filter_arbitrarily(struct profile *profile, size_t variation)
{
    change_chains(profile, variation);

    size_t functions = profile->functions.count;
    bool *threads = some_of(profile->threads.count, variation, 4);
    bool *focused = variation % 3 ? NULL : some_of(functions, variation + 1, 2);
    bool *ignored = some_of(functions, variation + 2, 1);
    bool *hidden = some_of(functions, variation + 3, 2);

    profile_reduce(profile, &(struct reduction){.kept_threads = threads,
                                                .focused = focused,
                                                .ignored = ignored,
                                                .hidden = hidden});
    free(threads);
    free(focused);
    free(ignored);
    free(hidden);
    return profile->tallies.count > 0;
}
