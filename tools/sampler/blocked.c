#include "tools/sampler/blocked.h"

#include "analyzer/base/memory.h"

#include <string.h>

enum { USUAL_COPY = 16 << 10, LARGEST_COPY = 512 << 10, LONGEST_PROLOGUE = 64 };

// The line ends with the stack pointer and the instruction's address.
static bool parse_registers(const char *line, struct registers *at)
{
    const char *pc = strrchr(line, ' '), *sp = pc ? memrchr(line, ' ', pc - line) : NULL;

    // A return address that is still in a register is not known; 0 would mean that there is none.
    if (sp)
        *at = (struct registers){strtoull(pc, NULL, 16), strtoull(sp, NULL, 16), 0, .link = 1};
    return sp && at->sp != 0;
}

// How far an x86-64 prologue moves the stack pointer once it has set the frame pointer; or -1.
static long frame_size(const uint8_t *code)
{
    static const char sets_fp[] = "\x55\x48\x89\xe5"; // push %rbp; mov %rsp, %rbp
    const uint8_t *at = memmem(code, LONGEST_PROLOGUE / 4, sets_fp, strlen(sets_fp));
    long size = 0;
    int32_t wide;

    if (!at)
        return -1;
    for (at += strlen(sets_fp); at < code + LONGEST_PROLOGUE - 8;) {
        at += (*at & 0xf0) == 0x40; // a prefix for wide operands or high registers
        memcpy(&wide, at + 2, sizeof wide);
        if (at[0] == 0x83 && at[1] == 0xc4 && at[2] == 0x80) // add $-128, %rsp
            return size + 128;
        if ((at[0] == 0x83 || at[0] == 0x81) && at[1] == 0xec) // sub $N, %rsp
            return size + (at[0] == 0x83 ? at[2] : wide);

        bool pushes = (at[0] & 0xf8) == 0x50;
        bool sets_register = (at[0] == 0x89 || at[0] == 0x31) && at[1] >= 0xc0;

        if (!pushes && !sets_register)
            break;
        size += pushes ? (long)sizeof(uintptr_t) : 0;
        at += pushes ? 1 : 2;
    }
    return size;
}

static const uint8_t *code_at(const struct module *module, uintptr_t address, size_t size)
{
    return binary_bytes(mapped_module_of(module)->binary, address - module->load_bias, size);
}

// Whether the call that `walker` has come back to may have led to the function at `callee`.
static bool may_have_called(const struct walker *walker, const struct site *callee)
{
    enum { CALL = 0xe8, CALL_SIZE = 5 };
    const uint8_t *call = code_at(callee->module, walker->at.pc - CALL_SIZE, CALL_SIZE);
    int32_t distance;

    if (!call || *call != CALL || walker_next_site(walker)->module != callee->module)
        return true;
    memcpy(&distance, call + 1, sizeof distance);
    return walker->at.pc + distance == callee->rule.function;
}

// For a frame that is based on it, by the frame's size; or 0. After an alloca that leads into the
// frame itself, where old frames may still lie.
static uintptr_t infer_frame_pointer(struct walker walker, struct site site)
{
    const uint8_t *code = code_at(site.module, site.rule.function, LONGEST_PROLOGUE);
    long size = code ? frame_size(code) : -1;
    uintptr_t fp = walker.at.fp = walker.at.sp + size;
    struct machine_frame frame;

    return size >= 0 && walker_step(&walker, &frame) && may_have_called(&walker, &site) ? fp : 0;
}

// The kernel does not tell it. It is not needed if an inner frame has saved it.
static uintptr_t find_frame_pointer(struct walker walker)
{
    struct machine_frame frame;

    walker.interrupted = true;
    while (walker.at.fp == 0 && ARCH_MACHINE == EM_X86_64) {
        const struct site *site = walker_next_site(&walker);

        if (site->rule.base == BASE_FP)
            return infer_frame_pointer(walker, *site);
        if (!walker_step(&walker, &frame) || frame.end <= frame.sp)
            break;
    }
    return 0;
}

// A walk that has gone astray may stop at a zero, as it does at a root.
static bool reached_root(const struct backtrace *path, const struct walker *walker)
{
    return !(path->places[0].flags & TRACE_RECORD_CUT) && walker->at.pc != 0;
}

enum blocked_finding blocked_take_backtrace(struct backtrace *path, const struct task *task)
{
    static _Alignas(16) char stack[LARGEST_COPY];
    static const size_t sizes[] = {USUAL_COPY, LARGEST_COPY};
    struct registers at;
    char line[256] = "";

    tasks_read_file(task, "syscall", line, sizeof line);
    if (!parse_registers(line, &at))
        return strcmp(line, "running\n") == 0 ? BLOCKED_NO_MORE : BLOCKED_SOMEWHERE;
    for (size_t index = 0; index < COUNT_OF(sizes); index++) {
        size_t size = tasks_read_memory(task, at.sp, stack, sizes[index]);

        if (size == 0)
            break;

        struct walker walker = space_start_walk(&task->process->space, at, stack, size);

        walker.at.fp = find_frame_pointer(walker);
        if (!backtrace_take(path, &walker))
            break;
        if (reached_root(path, &walker))
            return BLOCKED_ON_PATH;
        if (walker.beyond_copy - at.sp >= LARGEST_COPY || size < sizes[index])
            break;
    }
    return BLOCKED_SOMEWHERE;
}
