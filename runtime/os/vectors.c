#include "runtime/os/vectors.h"

#include "runtime/os/arch.h"

#if defined(__x86_64__)

enum {
    // Arguments and results lie in xmm0 to xmm7, in their ymm and zmm halves, and on the x87 stack.
    VECTOR_STATE = 1 << 0 | 1 << 1 | 1 << 2 | 1 << 6,
    LEGACY_SIZE = 512,
    HEADER_SIZE = 64,
    STATE_SIZE = 1664,
};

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

void vectors_keep_around(void (*function)(void *), void *argument)
{
    struct {
        _Alignas(64) char legacy[LEGACY_SIZE];
        uint64_t header[HEADER_SIZE / sizeof(uint64_t)];
        char extended[STATE_SIZE - LEGACY_SIZE - HEADER_SIZE];
    } state;
    bool extended = has_xsave();

    __builtin_memset(state.header, 0, sizeof state.header);
    if (extended)
        __asm__ volatile("xsave64 %0" : "+m"(state) : "a"(VECTOR_STATE), "d"(0));
    else
        __asm__ volatile("fxsave64 %0" : "=m"(state));
    function(argument);
    if (extended)
        __asm__ volatile("xrstor64 %0" : : "m"(state), "a"(VECTOR_STATE), "d"(0) : "memory");
    else
        __asm__ volatile("fxrstor64 %0" : : "m"(state) : "memory");
}

#else

// Here every hook is an ordinary call, which need not keep them.
void vectors_keep_around(void (*function)(void *), void *argument)
{
    function(argument);
}

#endif
