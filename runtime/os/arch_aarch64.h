// The aarch64 half of arch.h.
#include <elf.h>
#include <signal.h>
#include <ucontext.h>

#include "trace_format.h"

#define ARCH_CLOCK_SOURCE NULL // the architecture promises a steady counter
#define ARCH_VDSO_CLOCK "__kernel_clock_gettime"
#define ARCH_SAMPLED_REGISTERS                                                                     \
    (UINT64_C(15) << 29) // x29, lr, sp and pc, as perf events number them
// All the general registers and pc, and for each in that order its DWARF number.
#define ARCH_ALL_SAMPLED_REGISTERS UINT64_C(0x1ffffffff)
#define ARCH_DWARF_NUMBER(index) (index)
#define ARCH_SIGNAL_RETURN "\x68\x11\x80\xd2\x01\x00\x00\xd4" // mov x8, #139; svc #0

enum {
    ARCH_MACHINE = EM_AARCH64,
    ARCH_CLOCK = TRACE_CLOCK_CNTVCT,
    ARCH_LARGEST_PAGE = 65536,
    ARCH_DWARF_FP = 29,
    ARCH_DWARF_SP = 31,
    ARCH_DWARF_SPARE = 19, // the first register that callees preserve
    ARCH_GENERAL_REGISTERS = 32,
    ARCH_RETURN_ADDRESS_ON_TOP = false,
    ARCH_RESTORER_FLAG = 0,
    ARCH_COUNTER_SHIFT = 8, // a hook may cost less than a step of the counter
};

static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long x8 __asm__("x8") = number;
    register long x0 __asm__("x0") = a;
    register long x1 __asm__("x1") = b;
    register long x2 __asm__("x2") = c;
    register long x3 __asm__("x3") = d;
    register long x4 __asm__("x4") = e;
    register long x5 __asm__("x5") = f;

    __asm__ volatile("svc #0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
}

static inline uint64_t arch_counter(void)
{
    uint64_t count;

    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(count) : : "memory");
    return count << ARCH_COUNTER_SHIFT;
}

// The counter is not read until the instructions before this have finished, loads included.
static inline void arch_fence(void)
{
    __asm__ volatile("dsb nshld; isb" : : : "memory");
}

static inline uintptr_t arch_thread_fetch_add(uintptr_t *word, uintptr_t amount)
{
    return __atomic_fetch_add(word, amount, __ATOMIC_RELAXED);
}

static inline void arch_clear(void *bytes, uint64_t size)
{
    __builtin_memset(bytes, 0, size);
}

static inline bool arch_counter_is_invariant(void)
{
    return true;
}

// A program cannot single-step itself here.
static inline bool arch_set_single_step(bool wanted)
{
    (void)wanted;
    return false;
}

// Strips a pointer authentication code; older processors ignore the instruction.
static inline uintptr_t arch_plain_address(uintptr_t return_address)
{
    register uintptr_t x30 __asm__("x30") = return_address;

    __asm__("hint #7" : "+r"(x30));
    return x30;
}

__attribute__((always_inline)) static inline uintptr_t arch_stack_pointer(void)
{
    uintptr_t sp;

    __asm__ volatile("mov %0, sp" : "=r"(sp));
    return sp;
}

// Calls `function` on the stack that ends at `top`.
__attribute__((noinline, unused)) static void
arch_call_on_stack(void *top, void (*function)(void *), void *argument)
{
    register void *x0 __asm__("x0") = argument;
    register void *x1 __asm__("x1") = top;
    register void (*x2)(void *) __asm__("x2") = function;

    __asm__ volatile("mov x19, sp; mov sp, x1; blr x2; mov sp, x19"
                     : "+r"(x0), "+r"(x1), "+r"(x2)
                     :
                     : "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14",
                       "x15", "x16", "x17", "x18", "x19", "x30", "cc", "memory");
}

// These instructions change nothing on a processor. To valgrind they are a question.
static inline bool arch_is_valgrind(void)
{
    static const uint64_t request[6] = {ARCH_VALGRIND_REQUEST};
    register uint64_t x3 __asm__("x3") = 0;
    register const uint64_t *x4 __asm__("x4") = request;

    __asm__("ror x12, x12, #3; ror x12, x12, #13; ror x12, x12, #51; ror x12, x12, #61\n"
            "orr x10, x10, x10"
            : "+r"(x3)
            : "r"(x4), "m"(request));
    return x3 != 0;
}

static inline uintptr_t arch_thread_pointer(void)
{
    return (uintptr_t)__builtin_thread_pointer();
}

#define ARCH_THREAD_WORD(variable, offset)                                                         \
    (*(const uint64_t *)((const char *)&(variable) + (offset)))

// The kernel has its own here.
static inline void (*arch_signal_restorer(void))(void)
{
    return NULL;
}

// Where a longjmp to this glibc jmp_buf leads.
static inline struct registers arch_jump_registers(const uintptr_t *buffer, uintptr_t secret)
{
    return (struct registers){arch_plain_address(buffer[11] ^ secret), buffer[13] ^ secret,
                              buffer[10], 0};
}

// The state that a signal saved, given the stack pointer once its handler has returned.
static inline const ucontext_t *arch_signal_context(uintptr_t sp)
{
    return (const ucontext_t *)(sp + sizeof(siginfo_t));
}

static inline struct registers arch_context_registers(const ucontext_t *context)
{
    const mcontext_t *saved = &context->uc_mcontext;

    return (struct registers){saved->pc, saved->sp, saved->regs[29], saved->regs[30]};
}

// Where the function of a context fresh from makecontext will return to.
static inline uintptr_t arch_context_return_address(const ucontext_t *context)
{
    return context->uc_mcontext.regs[30];
}
