#include "runtime/os/safe_reads.h"

#include <errno.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/uio.h>

#include "runtime/os/threading.h"

enum { PAGE = 4096, MOST_STRETCHES = 4, DEEPEST_MAIN_STACK = 8 << 20 };

extern void *__curbrk __attribute__((weak, visibility("default")));
extern void *__libc_stack_end __attribute__((weak, visibility("default")));

struct stretch {
    uintptr_t start, size;
};

static struct stretch executable[MOST_STRETCHES], main_stack;
static uintptr_t heap_start;
static bool is_ready;

enum { GETS_NO_NOTES = 1 << 0, HAS_HOLES = 1 << 1 };

static uint8_t doubts = GETS_NO_NOTES; // of the stretches above

static uintptr_t page_end(uintptr_t address)
{
    return (address + PAGE - 1) / PAGE * PAGE;
}

// A static executable has no PT_PHDR, but is loaded where it was linked unless it is a PIE.
static bool find_load_bias(const ElfW(Phdr) * headers, size_t count, uintptr_t *bias)
{
    for (const ElfW(Phdr) *header = headers; header < headers + count; header++) {
        bool holds_headers = (uintptr_t)headers - header->p_vaddr < header->p_filesz;

        *bias = header->p_type == PT_PHDR ? (uintptr_t)headers - header->p_vaddr : 0;
        if (header->p_type == PT_PHDR || (header->p_type == PT_LOAD && holds_headers))
            return true;
    }
    return false;
}

static void add_executable(void)
{
    const ElfW(Phdr) *headers = (const ElfW(Phdr) *)getauxval(AT_PHDR);
    size_t count = getauxval(AT_PHNUM);
    struct stretch *last = executable;
    uintptr_t bias;

    if (!find_load_bias(headers, count, &bias))
        return;
    for (const ElfW(Phdr) *header = headers; header < headers + count; header++) {
        uintptr_t start = bias + header->p_vaddr;

        // Code may be made execute-only.
        if (header->p_type == PT_LOAD && (header->p_flags & (PF_R | PF_X)) == PF_R &&
            last < executable + MOST_STRETCHES)
            *last++ = (struct stretch){start, page_end(start + header->p_memsz) - start};
    }
}

// The kernel keeps other mappings out of the room that the main stack may grow into.
void safe_reads_prepare(void)
{
    uint64_t depth = system_limit(RLIMIT_STACK);

    if (arch_is_valgrind()) // it would complain of the bytes that follow a string
        return;
    add_executable();
    depth = depth < DEEPEST_MAIN_STACK ? depth : DEEPEST_MAIN_STACK;
    if (&__libc_stack_end != NULL && __libc_stack_end != NULL)
        main_stack = (struct stretch){page_end((uintptr_t)__libc_stack_end) - depth, depth};
    heap_start = &__curbrk != NULL ? page_end(SYSTEM(brk, 0)) : 0;
    __atomic_store_n(&is_ready, true, __ATOMIC_RELEASE);
}

static struct stretch heap(void)
{
    uintptr_t end = heap_start != 0 ? (uintptr_t)__curbrk : 0;

    return (struct stretch){heap_start, end > heap_start ? end - heap_start : 0};
}

static bool overlaps(struct stretch stretch, uintptr_t start, size_t size)
{
    return start < stretch.start + stretch.size && stretch.start / PAGE * PAGE < start + size;
}

void safe_reads_expect_notes(void)
{
    __atomic_fetch_and(&doubts, ~GETS_NO_NOTES, __ATOMIC_SEQ_CST);
}

void safe_reads_note_protection(uintptr_t start, size_t size)
{
    bool is_hit = !__atomic_load_n(&is_ready, __ATOMIC_ACQUIRE) ||
                  overlaps(main_stack, start, size) || overlaps(heap(), start, size);

    for (size_t index = 0; index < MOST_STRETCHES; index++)
        is_hit |= overlaps(executable[index], start, size);
    if (is_hit)
        __atomic_fetch_or(&doubts, HAS_HOLES, __ATOMIC_SEQ_CST);
}

static size_t room_in(struct stretch stretch, uintptr_t address)
{
    return address - stretch.start < stretch.size ? stretch.start + stretch.size - address : 0;
}

size_t safe_reads_room(uintptr_t address, uintptr_t sp)
{
    size_t room = 0;

    if (!is_ready)
        return 0;
    if (__atomic_load_n(&doubts, __ATOMIC_RELAXED) == 0) {
        for (size_t index = 0; index < MOST_STRETCHES && room == 0; index++)
            room = room_in(executable[index], address);
        if (room == 0 && address >= sp && room_in(main_stack, sp) != 0)
            room = room_in(main_stack, address);
        if (room == 0 && threading_is_alone())
            room = room_in(heap(), address);
    }
    return room != 0 ? room : room_in((struct stretch){sp / PAGE * PAGE, PAGE}, address);
}

// The kernel copies each piece whole or not at all, so a piece ends with its page.
long safe_reads_copy(void *bytes, uintptr_t address, size_t size, int tid)
{
    size_t first = PAGE - address % PAGE < size ? PAGE - address % PAGE : size;
    struct iovec local = {bytes, size};
    struct iovec remote[] = {{(void *)address, first}, {(void *)(address + first), size - first}};
    long count = SYSTEM(process_vm_readv, tid, &local, 1, remote, 1 + (size != first), 0);

    return count == -EFAULT ? 0 : count < 0 ? -1 : count;
}
