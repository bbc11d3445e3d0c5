#include "runtime/hot/hot_state.h"

#include "runtime/store/first_page.h"

THREAD_LOCAL struct hot hot;

// hot_layout.h must agree with the structures that it describes.

#define CHECK(offset, type, member)                                                                \
    _Static_assert(offsetof(struct type, member) == (offset), #offset)

CHECK(FIRST_PAGE_CHANGES, first_page, control.changes);
CHECK(HOT_KEY, hot, key);
CHECK(HOT_THREAD_POINTER, hot, thread_pointer);
CHECK(HOT_GUARD, hot, guard);
CHECK(HOT_TOP, hot, top);
CHECK(HOT_BUCKETS, hot, buckets);
CHECK(HOT_MASK, hot, mask);
CHECK(HOT_LIVE, hot, live);
CHECK(HOT_CLOCK, hot, clock);
CHECK(HOT_ENTRY_COST, hot, entry_cost);
CHECK(HOT_EXIT_COST, hot, exit_cost);
CHECK(HOT_HIDDEN_COST, hot, hidden_cost);
CHECK(HOT_DEADLINE, hot, deadline);
CHECK(HOT_SAMPLES_WRITTEN, hot, samples_written);
CHECK(HOT_SAMPLES_READ, hot, samples_read);
CHECK(HOT_CURSOR, hot, cursor);
CHECK(HOT_CURSOR_LIMIT, hot, cursor_limit);
CHECK(HOT_LEAST_SHOWN, hot, least_shown);
CHECK(HOT_SHOWN_LEVEL, hot, shown_level);
CHECK(HOT_LEVEL_LIMIT, hot, level_limit);
CHECK(HOT_HAS_SKIPPED, hot, has_skipped);
CHECK(HOT_FENCE, hot, fence);
CHECK(HOT_FENCE_AFTER_TIMING, hot, fence_after_timing);
CHECK(HOT_FENCES_TO_TIME, hot, fences_to_time);
CHECK(HOT_LEAST_STALL, hot, least_stall);
CHECK(HOT_STALLED, hot, stalled);
CHECK(HOT_TIMING_COST, hot, timing_cost);
CHECK(HOT_LONGEST_GAP, hot, longest_gap);
CHECK(HOT_KNOWN_TARGETS, hot, known_targets);
CHECK(NODE_KEY, node, key);
CHECK(NODE_SALT, node, salt);
CHECK(NODE_COUNTERS, node, counters);
CHECK(NODE_FUNCTION, node, function);
CHECK(NODE_ENTRY, node, entry);
CHECK(NODE_EXIT, node, exit);
CHECK(NODE_ID, node, id);
CHECK(NODE_FRAME_SIZE, node, frame_size);
CHECK(NODE_HIDDEN + 1, node, flags);
CHECK(NODE_CHAIN, node, chain);
CHECK(FRAME_SP, frame, sp);
CHECK(FRAME_NODE, frame, node);
CHECK(FRAME_SALT, frame, salt);
CHECK(FRAME_START, frame, start);
CHECK(FRAME_NEXT, frame, next);
CHECK(FRAME_PREVIOUS, frame, previous);
CHECK(FRAME_TAIL, frame, tail);
CHECK(FRAME_LEVEL, frame, level);
CHECK(FRAME_JUMPS, frame, jumps);
CHECK(FRAME_SINCE_TICKS, frame, since.ticks);
CHECK(FRAME_SINCE_CONTINUED, frame, since.continued);
CHECK(WINDOW_LOW, window, low);
CHECK(WINDOW_SPAN, window, span);
CHECK(COUNTERS_CALLS, trace_counters, calls);
CHECK(COUNTERS_SELF, trace_counters, self);
CHECK(COUNTERS_SUM, trace_counters, sum);
CHECK(COUNTERS_MIN, trace_counters, min);
CHECK(COUNTERS_MAX, trace_counters, max);
CHECK(RECORD_FLAGS, trace_record, flags);
CHECK(LIVE_LAST_TICKS, trace_thread, last_ticks);
CHECK(LIVE_CURRENT, trace_thread, current);

_Static_assert(RECORD_JUMPS_OUT == TRACE_RECORD_JUMPS_OUT, "RECORD_JUMPS_OUT");
_Static_assert(sizeof(struct node) == 128, "the hot path reads only the first of two cache lines");
