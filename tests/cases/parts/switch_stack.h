// A stack switch of the kind that coroutine libraries write, with no unwind information.
#include <stddef.h>

// Saves the registers on this stack and its pointer in `*from`, then resumes `to`.
void switch_stack(void **from, void *to);

// clang-format off
#if defined(__x86_64__)
enum { SAVED_WORDS = 8, RETURN_WORD = 6 };
__asm__(".pushsection .text\n"
        "switch_stack:\n"
        "push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
        "mov %rsp, (%rdi); mov %rsi, %rsp\n"
        "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret\n"
        ".popsection");
#elif defined(__aarch64__)
enum { SAVED_WORDS = 12, RETURN_WORD = 1 };
__asm__(".pushsection .text\n"
        "switch_stack:\n"
        "stp x29, x30, [sp, -96]!; stp x19, x20, [sp, 16]; stp x21, x22, [sp, 32]\n"
        "stp x23, x24, [sp, 48]; stp x25, x26, [sp, 64]; stp x27, x28, [sp, 80]\n"
        "mov x2, sp; str x2, [x0]; mov sp, x1\n"
        "ldp x19, x20, [sp, 16]; ldp x21, x22, [sp, 32]; ldp x23, x24, [sp, 48]\n"
        "ldp x25, x26, [sp, 64]; ldp x27, x28, [sp, 80]; ldp x29, x16, [sp], 96\n"
        "mov x30, x16; ret\n"
        ".popsection");
#endif
// clang-format on

// `stack` holds zeros and is aligned to 16 bytes. `body` must not return.
__attribute__((no_instrument_function)) static void *prepare_stack(char *stack, size_t size,
                                                                   void (*body)(void))
{
    void **saved = (void **)(stack + size) - SAVED_WORDS;

    saved[RETURN_WORD] = (void *)body;
    return saved;
}
