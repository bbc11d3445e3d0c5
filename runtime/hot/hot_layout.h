// The numbers that the hot path's assembly and its C share. hot_state.c checks the offsets.
#ifndef CPROF_HOT_HOT_LAYOUT_H
#define CPROF_HOT_HOT_LAYOUT_H

#define MODE_SLOW 0
#define MODE_COUNTER 1   // timed by the processor's counter
#define MODE_COUNTING 2  // not timed
#define MODE_MONOTONIC 3 // timed by clock_gettime
#define MODE_PAUSED 4    // only the shadow stack is kept
#define MODE_TIMELINE 5  // as MODE_COUNTER, and every call goes on the timeline
#define MODE_THINNED 6   // as MODE_COUNTER, and only long calls go on the timeline
#define MODE_SHALLOW 7   // as MODE_COUNTER, and only outer calls go on the timeline
#define MODE_SELECTIVE 8 // any timeline that is timed by clock_gettime
#define MODE_FILTERED 9  // as MODE_COUNTER, which is read only for a call that is not hidden
#define MODE_LIMIT 16

#define FENCE_NEVER 0
#define FENCE_ALWAYS 1
#define FENCE_TIMED 2

// In ticks. A fence that seems to take longer was interrupted.
#define LONGEST_STALL 2048

// What a timeline's short events can hold.
#define LONGEST_ENTRY_DELTA 511
#define LONGEST_EXIT_DELTA 32767
#define LARGEST_SHORT_ID 1048575

// The second is even, so that a key still tells functions apart where they equal their hook sites.
#define KEY_OF_CALL_SITE 0x2545f4914f6cdd1d
#define KEY_OF_FUNCTION 0x5851f42d4c957f2e
#define KEY_OF_TAIL_CALL 0x2b7e1518

#define LONGEST_CHAIN 64 // of tail calls that are open at once
#define KNOWN_TARGETS 256
#define KNOWN_TARGET_SHIFT 4

#define HOT_GUARD_VALUE 0x1f83d9abfb41bd60

#define FIRST_PAGE_CHANGES 272

#define HOT_KEY 0
#define HOT_THREAD_POINTER 8
#define HOT_TOP 16
#define HOT_BUCKETS 24
#define HOT_MASK 32
#define HOT_LIVE 40
#define HOT_CLOCK 48
#define HOT_ENTRY_COST 56
#define HOT_EXIT_COST 64
#define HOT_HIDDEN_COST 72
#define HOT_DEADLINE 80
#define HOT_SAMPLES_WRITTEN 88
#define HOT_SAMPLES_READ 96
#define HOT_CURSOR 104
#define HOT_CURSOR_LIMIT 112
#define HOT_LEAST_SHOWN 128
#define HOT_SHOWN_LEVEL 136
#define HOT_LEVEL_LIMIT 140
#define HOT_HAS_SKIPPED 144
#define HOT_FENCE 145
#define HOT_FENCE_AFTER_TIMING 146
#define HOT_FENCES_TO_TIME 148
#define HOT_LEAST_STALL 152
#define HOT_STALLED 156
#define HOT_TIMING_COST 160
#define HOT_LONGEST_GAP 168
#define HOT_KNOWN_TARGETS 184
#define HOT_GUARD 216

#define NODE_KEY 0
#define NODE_SALT 8
#define NODE_COUNTERS 16
#define NODE_FUNCTION 24
#define NODE_ENTRY 32
#define NODE_EXIT 40
#define NODE_ID 48
#define NODE_FRAME_SIZE 52
#define NODE_HIDDEN 56 // its lowest bit; the others are `child_event`
#define NODE_CHAIN 64

#define FRAME_SP 0
#define FRAME_NODE 8
#define FRAME_SALT 16
#define FRAME_START 24
#define FRAME_NEXT 32
#define FRAME_PREVIOUS 40
#define FRAME_TAIL 48
#define FRAME_LEVEL 56
#define FRAME_JUMPS 61
#define FRAME_SINCE_TICKS 96
#define FRAME_SINCE_CONTINUED 112

#define WINDOW_LOW 0
#define WINDOW_SPAN 4

#define COUNTERS_CALLS 0
#define COUNTERS_SELF 8
#define COUNTERS_SUM 16
#define COUNTERS_MIN 24
#define COUNTERS_MAX 32

#define RECORD_FLAGS 78 // from its counters
#define RECORD_JUMPS_OUT 0x100

#define LIVE_LAST_TICKS 24
#define LIVE_CURRENT 32

#endif
