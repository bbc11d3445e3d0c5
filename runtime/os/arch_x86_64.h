// The x86-64 half of arch.h.
#include <cpuid.h>
#include <elf.h>
#include <ucontext.h>

#include "trace_format.h"

#define ARCH_CLOCK_SOURCE "tsc"
#define ARCH_VDSO_CLOCK "__vdso_clock_gettime"
#define ARCH_SAMPLED_REGISTERS (UINT64_C(7) << 6) // rbp, rsp and rip, as perf events number them
// All the general registers and pc, and for each in that order its DWARF number.
#define ARCH_ALL_SAMPLED_REGISTERS UINT64_C(0xff01ff)
#define ARCH_DWARF_NUMBER(index) ((index) < 9 ? "\0\3\2\1\4\5\6\7\20"[index] : (int)(index)-1)
#define ARCH_SIGNAL_RETURN "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05" // mov $15, %rax; syscall

enum {
    ARCH_MACHINE = EM_X86_64,
    ARCH_CLOCK = TRACE_CLOCK_TSC,
    ARCH_LARGEST_PAGE = 4096,
    ARCH_DWARF_FP = 6,
    ARCH_DWARF_SP = 7,
    ARCH_DWARF_SPARE = 3, // rbx, on which the loader's lazy binder bases its frame
    ARCH_GENERAL_REGISTERS = 16,
    ARCH_RETURN_ADDRESS_ON_TOP = true, // of its frame, so that finding it finds the frame's end
    ARCH_TRAP_FLAG = 0x100,
    ARCH_RESTORER_FLAG = 0x04000000, // SA_RESTORER
};

static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
    register long r10 __asm__("r10") = d;
    register long r8 __asm__("r8") = e;
    register long r9 __asm__("r9") = f;

    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
}

static inline uint64_t arch_counter(void)
{
    uint64_t low, high;

    __asm__ volatile("rdtsc" : "=a"(low), "=d"(high) : : "memory");
    return high << 32 | low;
}

// The counter is not read until the instructions before this have finished, loads included.
static inline void arch_fence(void)
{
    __asm__ volatile("lfence" : : : "memory");
}

// One step as a signal handler sees it, though not as another thread does.
static inline uintptr_t arch_thread_fetch_add(uintptr_t *word, uintptr_t amount)
{
    __asm__ volatile("xadd %0, %1" : "+r"(amount), "+m"(*word) : : "cc", "memory");
    return amount;
}

// For many bytes, of which `size` is a multiple of 8.
static inline void arch_clear(void *bytes, uint64_t size)
{
    size /= sizeof size;
    __asm__ volatile("rep stosq" : "+D"(bytes), "+c"(size) : "a"(UINT64_C(0)) : "memory");
}

static inline bool arch_counter_is_invariant(void)
{
    unsigned a, b, c, d;

    return __get_cpuid(0x80000007, &a, &b, &c, &d) && (d & 1u << 8);
}

// Returns the former setting. The pushes stay clear of the red zone. No unwind table tells of them,
// so they ask for a frame pointer, by which a signal handler's walk finds its way.
static inline bool arch_set_single_step(bool wanted)
{
    uint64_t flags;

    __asm__ volatile("lea -128(%%rsp), %%rsp; pushfq; pop %0; lea 128(%%rsp), %%rsp"
                     : "=r"(flags)
                     : "r"(__builtin_frame_address(0)));
    bool stepping = flags & ARCH_TRAP_FLAG;

    if (stepping != wanted)
        __asm__ volatile("lea -128(%%rsp), %%rsp; push %0; popfq; lea 128(%%rsp), %%rsp"
                         :
                         : "r"(flags ^ ARCH_TRAP_FLAG), "r"(__builtin_frame_address(0))
                         : "cc", "memory");
    return stepping;
}

static inline uintptr_t arch_plain_address(uintptr_t return_address)
{
    return return_address;
}

__attribute__((always_inline)) static inline uintptr_t arch_stack_pointer(void)
{
    uintptr_t sp;

    __asm__ volatile("mov %%rsp, %0" : "=r"(sp));
    return sp;
}

// Calls `function` on the stack that ends at `top`. Unwinders find the way back by the frame
// pointer.
__attribute__((noinline, unused)) static void
arch_call_on_stack(void *top, void (*function)(void *), void *argument)
{
    __asm__ volatile("mov %%rsp, %%rbx; mov %1, %%rsp; call *%2; mov %%rbx, %%rsp"
                     : "+D"(argument), "+S"(top), "+d"(function)
                     : "r"(__builtin_frame_address(0))
                     : "rax", "rbx", "rcx", "r8", "r9", "r10", "r11", "cc", "memory");
}

// These instructions change nothing on a processor. To valgrind they are a question.
static inline bool arch_is_valgrind(void)
{
    static const uint64_t request[6] = {ARCH_VALGRIND_REQUEST};
    uint64_t answer = 0;

    __asm__("rol $3, %%rdi; rol $13, %%rdi; rol $61, %%rdi; rol $51, %%rdi; xchg %%rbx, %%rbx"
            : "+d"(answer)
            : "a"(request), "m"(request)
            : "cc");
    return answer != 0;
}

// As the thread's own memory gives it.
static inline uintptr_t arch_thread_pointer(void)
{
    uintptr_t pointer;

    __asm__ volatile("mov %%fs:0, %0" : "=r"(pointer));
    return pointer;
}

// A word of an initial-exec variable, read without that pointer.
#define ARCH_THREAD_WORD(variable, offset)                                                         \
    ({                                                                                             \
        uint64_t word;                                                                             \
        __asm__ volatile("mov " #variable "@gottpoff(%%rip), %0; mov %%fs:%c1(%0), %0"             \
                         : "=r"(word)                                                              \
                         : "i"(offset)                                                             \
                         : "memory");                                                              \
        word;                                                                                      \
    })

// What a signal handler returns to. Unwinders know it by its bytes, if no table covers them or the
// one before.
static inline void (*arch_signal_restorer(void))(void)
{
    void (*restorer)(void);

    __asm__(".pushsection .text.restorer, \"ax\"; nop; 1: mov $15, %%rax; syscall; .popsection\n"
            "lea 1b(%%rip), %0"
            : "=r"(restorer));
    return restorer;
}

static inline uintptr_t arch_unscramble(uintptr_t word, uintptr_t secret)
{
    return (word >> 17 | word << 47) ^ secret;
}

// Where a longjmp to this glibc jmp_buf leads.
static inline struct registers arch_jump_registers(const uintptr_t *buffer, uintptr_t secret)
{
    return (struct registers){arch_unscramble(buffer[7], secret),
                              arch_unscramble(buffer[6], secret),
                              arch_unscramble(buffer[1], secret), 0};
}

// The state that a signal saved, given the stack pointer once its handler has returned.
static inline const ucontext_t *arch_signal_context(uintptr_t sp)
{
    return (const ucontext_t *)sp;
}

static inline struct registers arch_context_registers(const ucontext_t *context)
{
    const greg_t *saved = context->uc_mcontext.gregs;

    return (struct registers){saved[REG_RIP], saved[REG_RSP], saved[REG_RBP], 0};
}

// Where the function of a context fresh from makecontext will return to.
static inline uintptr_t arch_context_return_address(const ucontext_t *context)
{
    return *(const uintptr_t *)context->uc_mcontext.gregs[REG_RSP];
}
