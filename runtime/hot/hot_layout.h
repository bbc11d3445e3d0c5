// The numbers that the hot path's assembly and its C share. hot_state.c gives the offsets.
#ifndef CPROF_HOT_HOT_LAYOUT_H
#define CPROF_HOT_HOT_LAYOUT_H

#define MODE_SLOW 0
#define MODE_TSC 1                // timed by the processor's counter
#define MODE_UNTIMED 2            // not timed
#define MODE_MONOTONIC 3          // timed by clock_gettime
#define MODE_PAUSED 4             // only the shadow stack is kept
#define MODE_TIMELINE 5           // as MODE_TSC, and every call goes on the timeline
#define MODE_TIMELINE_MIN 6       // as MODE_TSC, and only long calls go on the timeline
#define MODE_TIMELINE_DEPTH 7     // as MODE_TSC, and only outer calls go on the timeline
#define MODE_TIMELINE_MONOTONIC 8 // any timeline that is timed by clock_gettime
#define MODE_FILTERED 9           // as MODE_TSC, which is read only for a call that is not hidden
#define MODE_PAIRS 10             // light mode: no shadow stack, and pairs are counted
#define MODE_PAIRS_PAUSED 11      // the same in a pause, where the hooks only look for new pairs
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

#endif
