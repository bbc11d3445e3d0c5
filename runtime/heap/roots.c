#include "runtime/heap/roots.h"

#include <pthread.h>

#include "runtime/heap/mappings.h"
#include "runtime/os/maps.h"
#include "runtime/os/memory.h"
#include "runtime/os/system.h"
#include "runtime/os/text.h"
#include "runtime/os/threading.h"

#define STACK_MARK UINT64_C(0xc9f0f57ac4e3a1d5)
#define MOST_ROOT_BYTES (UINT64_C(1) << 40)

enum {
    RED_ZONE = 128,
    DEAD_STACK = 64 << 10, // glibc gives the rest of an ended thread's stack back to the kernel
    ARENA_HEAP = 64 << 20, // the size and the alignment of the heaps of glibc's further arenas
    ARENA_HEAP_HEADER = 128,
};

// It says where it is, so no copy of it can be taken for it.
static THREAD_LOCAL uintptr_t stack_mark;

struct mapping {
    struct root root;
    uintptr_t lowest_sp;   // of the live threads that run in it, or 0
    unsigned live_threads; // whose thread-local storage is in it
    bool is_root, is_closed, is_runtimes, is_anonymous, is_guarded, is_first_stack;
};

struct survey {
    BUFFER(struct mapping) mappings;
    root_buffer *roots;
    struct pages *pages;
    uintptr_t break_start, break_end;
    bool lacks_memory;
};

void roots_mark_stack(void)
{
    // The first thread's storage is not on its stack, but among the loader's data.
    if (SYSTEM(gettid, 0) != SYSTEM(getpid, 0))
        stack_mark = (uintptr_t)&stack_mark ^ STACK_MARK;
}

// Shared memory, as opposed to a device or a file such as the trace.
static bool names_memory(const char *name)
{
    return string_after(name, "/dev/zero") || string_after(name, "/dev/shm/") ||
           string_after(name, "/memfd:") || string_after(name, "/SYSV") ||
           string_after(name, "[anon_shmem:");
}

static struct mapping parse_mapping(const char *line, const struct mapping *previous)
{
    struct maps_line parsed = memory_parse_maps_line(line);
    struct mapping mapping = {.root = {parsed.start, parsed.end, .kind = TRACE_HOLDING_MAPPINGS}};
    const char *rights = parsed.rights, *name = parsed.name;
    bool follows = previous->root.end == mapping.root.start;
    bool readable = rights[0] == 'r', writable = rights[1] == 'w', shared = rights[3] == 's';

    mapping.is_closed = !readable && !writable;
    mapping.is_runtimes = !readable && writable; // see memory.h
    mapping.is_guarded = follows && previous->is_closed;
    mapping.is_first_stack = string_after(name, "[stack]") != NULL;
    mapping.is_anonymous = !shared && (*name == '\n' || string_after(name, "[heap]") ||
                                       string_after(name, "[anon:") || mapping.is_first_stack);
    mapping.is_root =
        readable && (mapping.is_anonymous || (shared ? names_memory(name) : writable));
    // A module's zeroed data follows that from its file, and may have the runtime's in its midst.
    bool is_in_module = previous->root.kind == TRACE_HOLDING_GLOBALS &&
                        (!previous->is_anonymous || previous->is_runtimes || mapping.is_runtimes);

    if (!shared && (!mapping.is_anonymous || (follows && is_in_module)))
        mapping.root.kind = TRACE_HOLDING_GLOBALS;
    return mapping;
}

// From glibc 2.42 a stack's guard is in the stack's own mapping, which the kernel joins with the
// next.
static void split_at_guards(struct survey *survey, struct mapping mapping)
{
    bool may_have_stacks =
        mapping.is_root && mapping.is_anonymous && !threading_is_alone() &&
        (mapping.root.start >= survey->break_end || mapping.root.end <= survey->break_start);
    uintptr_t end = mapping.root.end, stack;

    while (may_have_stacks &&
           (stack = pages_find_guard(survey->pages, mapping.root.start, end)) != 0 && stack < end) {
        mapping.root.end = stack;
        survey->lacks_memory |= !buffer_append(&survey->mappings, mapping);
        mapping.root = (struct root){stack, end, .kind = TRACE_HOLDING_MAPPINGS};
        mapping.is_guarded = true;
    }
    survey->lacks_memory |= !buffer_append(&survey->mappings, mapping);
}

// False if there is too much to scan.
static bool parse_mappings(struct survey *survey, const char *text)
{
    struct mapping mapping = {0};
    uint64_t root_bytes = 0;

    while (*text != '\0') {
        mapping = parse_mapping(text, &mapping);
        root_bytes += mapping.is_root ? mapping.root.end - mapping.root.start : 0;
        if (root_bytes > MOST_ROOT_BYTES)
            return false;
        split_at_guards(survey, mapping);
        while (*text != '\0' && *text++ != '\n')
            continue;
    }
    return true;
}

static struct mapping *mapping_at(const struct survey *survey, uintptr_t address)
{
    for (size_t low = 0, high = survey->mappings.count; low < high;) {
        struct mapping *middle = &survey->mappings.items[(low + high) / 2];

        if (address < middle->root.start)
            high = (low + high) / 2;
        else if (address >= middle->root.end)
            low = (low + high) / 2 + 1;
        else
            return middle;
    }
    return NULL;
}

static void place_thread(struct survey *survey, uintptr_t sp, uintptr_t thread_pointer)
{
    struct mapping *stack = mapping_at(survey, sp), *storage = mapping_at(survey, thread_pointer);

    if (storage != NULL)
        storage->live_threads++;
    if (stack != NULL && (stack->is_first_stack || stack == storage) &&
        (stack->lowest_sp == 0 || sp < stack->lowest_sp))
        stack->lowest_sp = sp;
}

// libc's data is the first that is writable after its code.
static void place_libc(struct survey *survey, uintptr_t code)
{
    struct mapping *mapping = mapping_at(survey, code);
    const struct mapping *end = survey->mappings.items + survey->mappings.count;

    while (mapping != NULL && mapping < end && !mapping->is_root)
        mapping++;
    if (mapping != NULL && mapping < end)
        mapping->root.is_libc = true;
}

// Adds the mapping's part up to `end`, and drops it from the mapping with all before `rest`.
static void cut(struct survey *survey, struct root *root, uintptr_t end, uintptr_t rest)
{
    struct root part = *root;

    part.end = end < root->end ? end : root->end;
    if (part.start < part.end)
        survey->lacks_memory |= !buffer_append(survey->roots, part);
    if (rest > root->start)
        root->start = rest;
}

// How much of the mapping at `address` is one of glibc's heaps, by the header that those have.
static uintptr_t arena_heap_size(struct pages *pages, uintptr_t address)
{
    if (!pages_is_used(pages, address))
        return 0;
    const struct {
        uintptr_t arena, previous, size, opened_size;
    } *header = (const void *)address;
    bool fits = header->arena % ARENA_HEAP != 0 && header->arena % ARENA_HEAP < ARENA_HEAP_HEADER &&
                header->previous % ARENA_HEAP == 0 &&
                (header->previous == 0) == (header->arena - address < ARENA_HEAP_HEADER) &&
                header->size != 0 && header->size <= header->opened_size &&
                header->opened_size <= ARENA_HEAP && header->opened_size % SMALLEST_PAGE == 0;

    return fits ? header->opened_size : 0;
}

// Below the break, only what the program took for itself is not the allocator's.
static void cut_out_break(struct survey *survey, struct root *root)
{
    cut(survey, root, survey->break_start, survey->break_start);
    root->kind = TRACE_HOLDING_MAPPINGS;
    for (uintptr_t start = root->start, end = survey->break_end; mappings_find(&start, &end);
         start = end, end = survey->break_end) {
        cut(survey, root, root->start, start);
        cut(survey, root, end, end);
    }
    cut(survey, root, root->start, survey->break_end);
}

static void cut_out_heaps(struct survey *survey, struct root *root)
{
    if (root->start < survey->break_end && root->end > survey->break_start)
        cut_out_break(survey, root);
    for (uintptr_t heap = (root->start + ARENA_HEAP - 1) / ARENA_HEAP * ARENA_HEAP;
         heap < root->end; heap += ARENA_HEAP) {
        uintptr_t size = arena_heap_size(survey->pages, heap);

        if (size != 0)
            cut(survey, root, heap, heap + size);
    }
}

static void find_mark(void *found, const uintptr_t *word, const uintptr_t *end)
{
    for (; word < end; word++) {
        if ((*word ^ STACK_MARK) == (uintptr_t)word)
            *(uintptr_t *)found = (uintptr_t)word;
    }
}

// glibc keeps an ended thread's stack. Only its descriptor, at the top, still counts.
static void cut_out_dead_stack(struct survey *survey, struct root *root)
{
    uintptr_t mark = 0;

    pages_read(survey->pages, root->start, root->end, find_mark, &mark);
    if (mark == 0)
        return;
    uintptr_t descriptor = mark + ((uintptr_t)pthread_self() - (uintptr_t)&stack_mark);

    cut(survey, root, (mark < descriptor ? mark : descriptor) - DEAD_STACK, descriptor);
}

static void add_mapping(struct survey *survey, const struct mapping *mapping)
{
    struct root root = mapping->root;
    bool is_thread_stack = mapping->is_guarded && mapping->live_threads == 1;

    if (mapping->is_first_stack || (is_thread_stack && mapping->lowest_sp != 0)) {
        root.kind = TRACE_HOLDING_STACKS;
        cut(survey, &root, root.start, mapping->lowest_sp);
    } else if (mapping->is_anonymous) {
        cut_out_heaps(survey, &root);
        if (mapping->is_guarded && mapping->live_threads == 0)
            cut_out_dead_stack(survey, &root);
    }
    cut(survey, &root, root.end, root.end);
}

const char *roots_find(root_buffer *roots, text_buffer *maps, struct pages *pages,
                       const struct heap_setup *setup, uintptr_t own_sp)
{
    struct survey survey = {.roots = roots,
                            .pages = pages,
                            .break_start = setup->first_break,
                            .break_end = (uintptr_t)SYSTEM(brk, 0)};
    const struct world *world = pages->world;

    // The process has no maps of its own once its first thread has ended.
    if (!buffer_read_file(maps, "/proc/self/maps") ||
        (maps->count == 0 && !buffer_read_file(maps, "/proc/thread-self/maps")))
        return "/proc/self/maps cannot be read";
    bool is_too_much = !parse_mappings(&survey, maps->items);

    place_libc(&survey, setup->exit);
    place_thread(&survey, own_sp, arch_thread_pointer());
    for (size_t i = 0; i < world->threads.count; i++)
        place_thread(&survey, world->threads.items[i].sp - RED_ZONE,
                     world->threads.items[i].thread_pointer);
    for (size_t i = 0; i < survey.mappings.count && !is_too_much; i++) {
        if (survey.mappings.items[i].is_root)
            add_mapping(&survey, &survey.mappings.items[i]);
    }
    buffer_free(&survey.mappings);
    if (is_too_much)
        return "more than 1 TiB of memory is mapped";
    return survey.lacks_memory ? "memory ran out" : NULL;
}
