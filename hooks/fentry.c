// The hooks of gcc's -mfentry, for the calls that their assembly passes on.
//
// The runtime uses only general registers, but the slow path calls libc, which may not.
#include "runtime/core/events.h"
#include "runtime/core/probe.h"
#include "runtime/os/code.h"

#if defined(__x86_64__)

enum {
    SP = 4,
    FP = 5,
    // Arguments and results lie in xmm0 to xmm7, in their ymm and zmm halves, and on the x87 stack.
    VECTOR_STATE = 1 << 0 | 1 << 1 | 1 << 2 | 1 << 6,
    LEGACY_SIZE = 512,
    HEADER_SIZE = 64,
    STATE_SIZE = 1664,
};

// As the assembly pushed them.
struct saved {
    uintptr_t registers[16];
    uintptr_t hook_site, call_site;
};

HIDDEN void private_bare_function(void);
HIDDEN void fentry_slowly(const struct saved *saved);
HIDDEN void return_slowly(struct saved *saved);

static void exercise(unsigned calls)
{
    for (; calls > 0; calls--)
        private_bare_function();
}

// cpuid is slow, above all in a virtual machine.
static bool has_xsave(void)
{
    enum { UNKNOWN, NO, YES };
    static int known;
    unsigned a, b, c = 0, d;

    if (__atomic_load_n(&known, __ATOMIC_RELAXED) == UNKNOWN)
        __atomic_store_n(&known, __get_cpuid(1, &a, &b, &c, &d) && (c & bit_OSXSAVE) ? YES : NO,
                         __ATOMIC_RELAXED);
    return __atomic_load_n(&known, __ATOMIC_RELAXED) == YES;
}

__attribute__((noinline)) static void visit_keeping_vectors(const struct call *call, bool is_entry,
                                                            uintptr_t tail)
{
    struct {
        _Alignas(64) char legacy[LEGACY_SIZE];
        uint64_t header[HEADER_SIZE / sizeof(uint64_t)];
        char extended[STATE_SIZE - LEGACY_SIZE - HEADER_SIZE];
    } state;
    bool extended = has_xsave();
    uint64_t began = probe_begin_work();

    __builtin_memset(state.header, 0, sizeof state.header);
    if (extended)
        __asm__ volatile("xsave64 %0" : "+m"(state) : "a"(VECTOR_STATE), "d"(0));
    else
        __asm__ volatile("fxsave64 %0" : "=m"(state));
    probe_end_work(began);
    if (is_entry)
        event_enter(call, exercise);
    else
        event_exit(call, tail, exercise);
    began = probe_begin_work();
    if (extended)
        __asm__ volatile("xrstor64 %0" : : "m"(state), "a"(VECTOR_STATE), "d"(0) : "memory");
    else
        __asm__ volatile("fxrstor64 %0" : : "m"(state) : "memory");
    probe_end_work(began);
}

static struct call call_of(const struct saved *saved)
{
    return (struct call){saved->hook_site,
                         saved->call_site,
                         (uintptr_t)&saved->call_site,
                         saved->registers[FP],
                         saved->hook_site,
                         true,
                         0};
}

void fentry_slowly(const struct saved *saved)
{
    struct call call = call_of(saved);

    // A nested function pushes its static chain around the call.
    if (code_pops_static_chain(call.hook_site)) {
        call.sp += sizeof call.call_site;
        call.call_site = *(const uintptr_t *)call.sp;
    }
    if (!event_enter_quickly(&call))
        visit_keeping_vectors(&call, true, 0);
}

void return_slowly(struct saved *saved)
{
    struct call call = call_of(saved);

    saved->registers[SP] = call.sp;
    uintptr_t tail = code_jump_target(call.hook_site, saved->registers);

    if (!event_exit_quickly(&call, tail))
        visit_keeping_vectors(&call, false, tail);
}

#endif
