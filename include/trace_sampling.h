// What a process and the sampler in `cprof run` tell each other through the process's trace.
// docs/trace-format.md gives the protocol.
#ifndef CPROF_TRACE_SAMPLING_H
#define CPROF_TRACE_SAMPLING_H

#include <fcntl.h>
#include <stdbool.h>

#include "trace_format.h"

// In the control segment's `claimed`: the process is appending, and the sampler must keep off.
enum { TRACE_CLAIM_HELD = 1 };

#define TRACE_FIRST_SAMPLER_THREAD (UINT32_C(1) << 31)
#define TRACE_FIRST_SAMPLER_NAME (UINT32_C(1) << 31)

// The sampler's modules have ids above this, and count down from UINT16_MAX.
enum { TRACE_LAST_OWN_MODULE = UINT16_MAX / 2 + 1 };

// A process locks its trace up to this offset. The sampler locks the byte there for as long as it
// writes other processes into the trace, which may be after the trace's own has ended.
#define TRACE_SAMPLER_LOCK (INT64_C(1) << 62)

// Of what F_OFD_GETLK has found.
static inline bool trace_lock_is_samplers(const struct flock *lock)
{
    return lock->l_type != F_UNLCK && lock->l_start == TRACE_SAMPLER_LOCK;
}

// A process without hooks that takes less CPU time is taken for a launcher, such as a shell.
enum { TRACE_LAUNCHER_CPU_NS = 20000000 };

// A process asks to be sampled by mapping a page of its trace at this offset, far past its end.
// perf events report the mapping, with the file's name and the time.
static inline uint64_t trace_invitation_offset(uint64_t image_id)
{
    return UINT64_C(0x4cbf) << 48 | (image_id & UINT32_MAX) << 16;
}

static inline int trace_offset_is_invitation(uint64_t offset)
{
    return offset == trace_invitation_offset(offset >> 16);
}

enum trace_notice {
    TRACE_NOTICE = 1 << 0, // always set
    TRACE_NOTICE_HAS_HOOKS = 1 << 1,
    TRACE_NOTICE_COVERS_PAST = 1 << 2, // its trace accounts for its time so far too
};

// Likewise, a process gives notice that it records itself, and is then no longer sampled.
static inline uint64_t trace_notice_offset(uint8_t notice)
{
    return UINT64_C(0x4cbe) << 48 | (uint64_t)notice << 16;
}

// 0 if it is no such offset.
static inline uint8_t trace_notice_at(uint64_t offset)
{
    return offset == trace_notice_offset((uint8_t)(offset >> 16)) ? (uint8_t)(offset >> 16) : 0;
}

struct trace_invitation {
    struct trace_segment segment;
    uint32_t sampler_pid;                // of the sampler that is invited
    uint32_t is_accepted;                // set by that sampler
    uint64_t runtime_start, runtime_end; // the runtime's code: samples there are overhead
    uint64_t context_exit;               // where a makecontext function returns to
    uint64_t snapshot_interval_ns;       // or 0
};

// A call of the program's that paused or resumed.
struct trace_pause_change {
    uint64_t ticks; // when it was made
    // For the process, the control segment's `pause`. For a thread, 1 while it has paused itself.
    uint64_t before, after;
    uint32_t tid; // the thread's; 0 for the process
    uint32_t reserved;
};

// Appended at the program's first call that pauses or resumes. The sampler drops a sample if this
// log and its own readings of `pause` leave the sample's moment in doubt.
//
// Followed by as many changes as fit. They are a ring: change n is at n modulo that number.
struct trace_pause_log {
    struct trace_segment segment;
    uint64_t count; // of changes published, ever
    uint64_t reserved;
};

static inline uint64_t trace_pause_log_capacity(uint32_t segment_size)
{
    return (segment_size - sizeof(struct trace_pause_log)) / sizeof(struct trace_pause_change);
}

_Static_assert(sizeof(struct trace_invitation) == 56, "released layout");
_Static_assert(sizeof(struct trace_pause_change) == 32, "released layout");
_Static_assert(sizeof(struct trace_pause_log) == 32, "released layout");

#endif
