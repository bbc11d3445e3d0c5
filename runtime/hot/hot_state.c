#include "runtime/hot/hot_state.h"

#include "runtime/store/first_page.h"

THREAD_LOCAL struct hot hot;

_Static_assert(sizeof(struct node) == 128, "the hot path reads only the first of two cache lines");

// runtime/build.mk compiles this to assembly, and makes hot_offsets.h of the strings.
#ifdef PRINT_OFFSETS
#define DEFINE(name, value) __asm__ volatile("\n.ascii \"#define " #name " %c0\"" : : "i"(value))
#define OFFSET(name, type, member) DEFINE(name, offsetof(struct type, member))

__attribute__((used)) static void print_offsets(void)
{
    OFFSET(FIRST_PAGE_CHANGES, first_page, control.changes);
    OFFSET(HOT_KEY, hot, key);
    OFFSET(HOT_GUARD, hot, guard);
    OFFSET(HOT_TOP, hot, top);
    OFFSET(HOT_BUCKETS, hot, buckets);
    OFFSET(HOT_MASK, hot, mask);
    OFFSET(HOT_LIVE, hot, live);
    OFFSET(HOT_CLOCK, hot, clock);
    OFFSET(HOT_ENTRY_COST, hot, entry_cost);
    OFFSET(HOT_EXIT_COST, hot, exit_cost);
    OFFSET(HOT_HIDDEN_COST, hot, hidden_cost);
    OFFSET(HOT_DEADLINE, hot, deadline);
    OFFSET(HOT_SAMPLES_WRITTEN, hot, samples_written);
    OFFSET(HOT_SAMPLES_READ, hot, samples_read);
    OFFSET(HOT_SAMPLES_WATCHED, hot, samples_watched);
    OFFSET(HOT_CURSOR, hot, cursor);
    OFFSET(HOT_CURSOR_LIMIT, hot, cursor_limit);
    OFFSET(HOT_LEAST_SHOWN, hot, least_shown);
    OFFSET(HOT_SHOWN_LEVEL, hot, shown_level);
    OFFSET(HOT_LEVEL_LIMIT, hot, level_limit);
    OFFSET(HOT_HAS_SKIPPED, hot, has_skipped);
    OFFSET(HOT_FENCE, hot, fence);
    OFFSET(HOT_FENCE_AFTER_TIMING, hot, fence_after_timing);
    OFFSET(HOT_FENCES_TO_TIME, hot, fences_to_time);
    OFFSET(HOT_LEAST_STALL, hot, least_stall);
    OFFSET(HOT_STALLED, hot, stalled);
    OFFSET(HOT_TIMING_COST, hot, timing_cost);
    OFFSET(HOT_LONGEST_GAP, hot, longest_gap);
    OFFSET(HOT_KNOWN_TARGETS, hot, known_targets);
    OFFSET(HOT_WATCHED_SP, hot, watched_sp);
    OFFSET(HOT_WATCHED_RECORD, hot, watched_record);
    OFFSET(HOT_EARLY_TICKS, hot, early_ticks);
    OFFSET(NODE_KEY, node, key);
    OFFSET(NODE_CONTEXT_HASH, node, context_hash);
    OFFSET(NODE_COUNTERS, node, counters);
    OFFSET(NODE_FUNCTION, node, function);
    OFFSET(NODE_ENTRY, node, entry);
    OFFSET(NODE_EXIT, node, exit);
    OFFSET(NODE_COUNTED_TWICE, node, counted_twice);
    OFFSET(NODE_ID, node, id);
    OFFSET(NODE_FRAME_SIZE, node, frame_size);
    DEFINE(NODE_HIDDEN, offsetof(struct node, flags) - 1); // its lowest bit; then the next two
    OFFSET(NODE_CHAIN, node, chain);
    OFFSET(FRAME_SP, frame, sp);
    OFFSET(FRAME_NODE, frame, node);
    OFFSET(FRAME_CONTEXT_HASH, frame, context_hash);
    OFFSET(FRAME_START, frame, start);
    OFFSET(FRAME_NEXT, frame, next);
    OFFSET(FRAME_PREVIOUS, frame, previous);
    OFFSET(FRAME_TAIL, frame, tail);
    OFFSET(FRAME_LEVEL, frame, level);
    OFFSET(FRAME_JUMPS, frame, jumps);
    OFFSET(FRAME_IS_WATCHED, frame, is_watched);
    OFFSET(FRAME_SINCE_TICKS, frame, since.ticks);
    OFFSET(FRAME_SINCE_CONTINUED, frame, since.continued);
    OFFSET(WINDOW_LOW, window, low);
    OFFSET(WINDOW_SPAN, window, span);
    OFFSET(COUNTERS_CALLS, trace_counters, calls);
    OFFSET(COUNTERS_SELF, trace_counters, self);
    OFFSET(COUNTERS_SUM, trace_counters, sum);
    OFFSET(COUNTERS_MIN, trace_counters, min);
    OFFSET(COUNTERS_MAX, trace_counters, max);
    OFFSET(RECORD_FLAGS, trace_record, flags); // its counters come first
    OFFSET(LIVE_LAST_TICKS, trace_thread, last_ticks);
    OFFSET(LIVE_CURRENT, trace_thread, current);
    DEFINE(RECORD_JUMPS_OUT, TRACE_RECORD_JUMPS_OUT);
}
#endif
