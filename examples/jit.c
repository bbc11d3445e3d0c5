// A very small compiler, whose generated functions appear in the profile by name.
//
//     cc -O2 -g -finstrument-functions examples/jit.c -o jit -lcprof && ./jit
//     cprof-analyze trace.bin --view tree
//
// A generated function tells cprof that it is entered, spins, calls a native function, and tells
// cprof that it is left. Half way through, the program moves all its code, as a collector might.
#include <cprof.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

enum { SLOT = 256, HEAP = 65536, ROUNDS = 200 };

typedef void function(void);

struct emitter {
    unsigned char *start, *next;
};

static void emit(struct emitter *out, const void *bytes, size_t size)
{
    out->next = (unsigned char *)memcpy(out->next, bytes, size) + size;
}

// The code finds its own address at run time, so it still works when it has been moved.
#if defined(__x86_64__)

static void emit_prologue(struct emitter *out)
{
    emit(out, "\x55", 1); // push %rbp
}

static void emit_call(struct emitter *out, uintptr_t target)
{
    emit(out, "\x48\x8d\x3d\0\0\0\0", 7); // lea 0(%rip), %rdi
    emit(out, "\x48\xb8", 2);             // movabs $target, %rax
    emit(out, &target, sizeof target);
    emit(out, "\xff\xd0", 2); // call *%rax
}

static void emit_spin(struct emitter *out, uint32_t turns)
{
    emit(out, "\xb9", 1); // mov $turns, %ecx
    emit(out, &turns, sizeof turns);
    emit(out, "\xff\xc9\x75\xfc", 4); // 1: dec %ecx; jnz 1b
}

static void emit_epilogue(struct emitter *out)
{
    emit(out, "\x5d\xc3", 2); // pop %rbp; ret
}

#elif defined(__aarch64__)

static void emit_word(struct emitter *out, uint32_t instruction)
{
    emit(out, &instruction, sizeof instruction);
}

static void emit_constant(struct emitter *out, uint64_t value)
{
    for (uint32_t part = 0; part < 4; part++) // movk x16, #bits, lsl #(16 * part)
        emit_word(out, 0xf2800010 | part << 21 | (uint32_t)(value >> 16 * part & 0xffff) << 5);
}

static void emit_prologue(struct emitter *out)
{
    emit_word(out, 0xa9bf7bfd); // stp x29, x30, [sp, #-16]!
}

static void emit_call(struct emitter *out, uintptr_t target)
{
    emit_word(out, 0x10000000); // adr x0, .
    emit_constant(out, target);
    emit_word(out, 0xd63f0200); // blr x16
}

static void emit_spin(struct emitter *out, uint32_t turns)
{
    emit_constant(out, turns);
    emit_word(out, 0xf1000610); // 1: subs x16, x16, #1
    emit_word(out, 0x54ffffe1); // b.ne 1b
}

static void emit_epilogue(struct emitter *out)
{
    emit_word(out, 0xa8c17bfd); // ldp x29, x30, [sp], #16
    emit_word(out, 0xd65f03c0); // ret
}

#endif

static long results;

static void store_result(void)
{
    results++;
}

static void compile(unsigned char *place, const char *name, uint32_t turns)
{
    struct emitter out = {place, place};

    emit_prologue(&out);
    emit_call(&out, (uintptr_t)cprof_code_enter);
    emit_spin(&out, turns);
    emit_call(&out, (uintptr_t)store_result);
    emit_call(&out, (uintptr_t)cprof_code_leave);
    emit_epilogue(&out);
    cprof_code_add(place, (size_t)(out.next - out.start), name);
}

static unsigned char *new_heap(void)
{
    void *heap = mmap(NULL, HEAP, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    return heap != MAP_FAILED ? heap : NULL;
}

static int run(unsigned char *heap)
{
    __builtin___clear_cache((char *)heap, (char *)heap + HEAP);
    if (mprotect(heap, HEAP, PROT_READ | PROT_EXEC) != 0)
        return -1;
    for (int round = 0; round < ROUNDS; round++) {
        ((function *)heap)();
        ((function *)(heap + SLOT))();
    }
    return 0;
}

int main(void)
{
    unsigned char *young = new_heap(), *old = new_heap();

    if (young == NULL || old == NULL)
        return perror("mmap"), 1;
    compile(young, "script:render", 400000);
    compile(young + SLOT, "script:update", 100000);
    if (run(young) != 0)
        return perror("mprotect"), 1;

    memcpy(old, young, HEAP);
    cprof_code_move(young, old);
    cprof_code_move(young + SLOT, old + SLOT);
    munmap(young, HEAP);
    if (run(old) != 0)
        return perror("mprotect"), 1;

    cprof_code_remove(old);
    cprof_code_remove(old + SLOT);
    printf("%ld results\n", results);
}
