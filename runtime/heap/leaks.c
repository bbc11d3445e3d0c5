// Any aligned word that points into a block keeps it. The search is breadth first, from globals,
// then stacks and registers, then other memory, and a block's holder is the first to be found.
//
// A block is as long as was asked for, or as malloc_usable_size has since said.
//
// A forked child counts only its own blocks, and so searches no further than it must: see `extent`.
#include "runtime/heap/leaks.h"

#include <string.h>
#include <sys/mman.h>

#include "runtime/code/site_cache.h"
#include "runtime/heap/retention_tree.h"
#include "runtime/os/clock.h"
#include "runtime/os/identity.h"
#include "runtime/os/memory.h"
#include "runtime/os/seccomp.h"
#include "runtime/os/system.h"
#include "runtime/os/text.h"
#include "runtime/os/threading.h"
#include "runtime/probes/unseen.h"
#include "runtime/store/store.h"

enum { MOST_EXIT_FRAMES = 32, CHUNK_ALIGNMENT = 16 };
enum { FEW_INHERITED_BYTES = 1 << 20, BYTES_SCANNED_IN_SECOND = 1 << 30 };
enum { NS_PER_SECOND = 1000000000 };

// In a lost block's `next`, before it is queued.
#define POINTED_TO UINT32_MAX

// Each is tried only if the one before leaves the answer open.
enum extent {
    OWN_BLOCKS,    // from globals and stacks; enough if that reaches them all
    WRITTEN_PAGES, // leaves a doubt if an inherited block holds one, and may itself be lost
    EVERYTHING,    // the only one for a process that is no forked child
};

struct request {
    const struct heap_setup *setup;
    const struct owners *owners;
    uintptr_t own_sp;
    const uintptr_t *padding; // a word above it that is no root, or NULL
    enum extent extent;
};

struct scan {
    const struct request *request;
    struct world world;
    struct pages pages;
    struct site_cache sites;
    text_buffer maps;
    root_buffer roots;
    struct block_index live;
    struct retention_tree tree;

    uint32_t first, last;    // of the blocks that are reached and not yet read: indices plus 1
    const struct root *root; // that is being read
    const struct live_block *block; // or else this

    size_t counted_reached, counted_lost;
    bool needs_parents_blocks; // to keep a counted one
};

static uint64_t first_filters;

// Shared by a process and all that fork from it.
static struct family {
    bool has_checked_doubt, has_lost_holder;
} * family;

// How many seccomp filters the thread has; 0 if the kernel does not say.
static uint64_t count_filters(void)
{
    return identity_thread_status("Seccomp_filters:\t");
}

void leaks_prepare(void)
{
    long page =
        SYSTEM(mmap, NULL, sizeof *family, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1);

    family = page < 0 ? NULL : (struct family *)page;
    first_filters = count_filters();
}

static void reach(struct scan *scan, struct live_block *block, uint32_t holder)
{
    uint32_t number = (uint32_t)(block - scan->live.blocks.items) + 1;

    block->holding = retention_tree_add(&scan->tree, holder, block);
    block->next = 0;
    scan->counted_reached += block->row != NULL;
    *(scan->first != 0 ? &scan->live.blocks.items[scan->last - 1].next : &scan->first) = number;
    scan->last = number;
}

// The header of one of glibc's chunks overlaps the last word of the block before it.
static bool is_next_chunk(const struct live_block *block, uintptr_t pointer)
{
    return pointer != block->start && pointer % CHUNK_ALIGNMENT == 0 &&
           pointer + sizeof pointer >= block->start + block->size;
}

static void read_root_words(void *state, const uintptr_t *word, const uintptr_t *end)
{
    struct scan *scan = state;

    // Its own pages, which point into the heap too.
    if ((uintptr_t)word - (uintptr_t)scan < sizeof *scan)
        return;
    for (; word < end; word++) {
        struct live_block *block = block_index_find(&scan->live, *word);

        if (block != NULL && block->holding == 0 && word != scan->request->padding &&
            !(scan->root->is_libc && is_next_chunk(block, *word)))
            reach(scan, block,
                  retention_tree_root(&scan->tree, scan->root, (uintptr_t)word, block));
    }
}

static void read_block_words(void *state, const uintptr_t *word, const uintptr_t *end)
{
    struct scan *scan = state;

    for (; word < end; word++) {
        struct live_block *block = block_index_find(&scan->live, *word);

        if (block != NULL && block->holding == 0)
            reach(scan, block, scan->block->holding);
    }
}

static void note_pointed_to(void *state, const uintptr_t *word, const uintptr_t *end)
{
    struct scan *scan = state;

    for (; word < end; word++) {
        struct live_block *block = block_index_find(&scan->live, *word);

        if (block != NULL && block->holding == 0 && block != scan->block)
            block->next = POINTED_TO;
    }
}

static void read_block(struct scan *scan, const struct live_block *block, words_reader *reader)
{
    scan->block = block;
    pages_read(&scan->pages, block->start, block_end(block), reader, scan);
}

static void read_reached_blocks(struct scan *scan)
{
    while (scan->first != 0) {
        const struct live_block *block = &scan->live.blocks.items[scan->first - 1];

        scan->first = block->next;
        read_block(scan, block, read_block_words);
    }
}

// An allocator may keep blocks anywhere, and they are no roots.
static void read_root(struct scan *scan, const struct root *root)
{
    const struct live_block *blocks = scan->live.blocks.items;
    size_t index = block_index_rank(&scan->live, root->start);
    uintptr_t at = root->start;

    scan->root = root;
    for (index -= index > 0; index < scan->live.blocks.count && blocks[index].start < root->end;
         index++) {
        pages_read(&scan->pages, at, blocks[index].start, read_root_words, scan);
        if (at < block_end(&blocks[index]))
            at = block_end(&blocks[index]);
    }
    pages_read(&scan->pages, at, root->end, read_root_words, scan);
}

static void read_registers(struct scan *scan)
{
    static const struct root registers = {.kind = TRACE_HOLDING_STACKS};

    scan->root = &registers;
    for (size_t i = 0; i < scan->world.threads.count; i++) {
        const struct stopped_thread *thread = &scan->world.threads.items[i];

        read_root_words(scan, (const uintptr_t *)&thread->registers,
                        (const uintptr_t *)(&thread->registers + 1));
    }
}

static void find_reachable(struct scan *scan, enum trace_holding_kind last_kind)
{
    for (unsigned kind = TRACE_HOLDING_GLOBALS;
         kind <= last_kind && scan->counted_reached < scan->live.counted; kind++) {
        for (size_t i = 0; i < scan->roots.count; i++) {
            if (scan->roots.items[i].kind == kind)
                read_root(scan, &scan->roots.items[i]);
        }
        if (kind == TRACE_HOLDING_STACKS)
            read_registers(scan);
        read_reached_blocks(scan);
    }
}

// What leads to them may be on pages that were passed over.
static void keep_inherited(struct scan *scan)
{
    static const struct root parent = {.kind = TRACE_HOLDING_INHERITED};
    struct live_block *first = scan->live.blocks.items, *end = first + scan->live.blocks.count;
    size_t before = scan->counted_reached;

    for (struct live_block *block = first; block < end; block++) {
        if (block->holding == 0 && block->row == NULL)
            reach(scan, block, retention_tree_root(&scan->tree, &parent, 0, block));
    }
    read_reached_blocks(scan);
    scan->needs_parents_blocks = scan->counted_reached != before;
}

// Those that nothing points to come first, and then those in cycles.
static void find_lost(struct scan *scan)
{
    static const struct root nothing = {.kind = TRACE_HOLDING_LOST};
    struct live_block *first = scan->live.blocks.items, *end = first + scan->live.blocks.count;

    for (struct live_block *block = first; block < end; block++) {
        if (block->holding == 0)
            read_block(scan, block, note_pointed_to);
    }
    for (int in_cycles = false; in_cycles <= true; in_cycles++) {
        for (struct live_block *block = first; block < end; block++) {
            if (block->holding != 0 || (block->next == POINTED_TO && !in_cycles))
                continue;
            reach(scan, block, retention_tree_root(&scan->tree, &nothing, 0, block));
            read_reached_blocks(scan);
        }
    }
}

// The frames below `exit` are new, and their gaps still hold what the program once had there. But
// the first of them has saved the program's registers. `exit` itself has one word, which is either
// the frame pointer or padding; some builds pad with the result of the program's last call.
__attribute__((noinline)) static void find_own_stack(struct scan *scan, struct request *request)
{
    struct caller caller = CALLER();
    struct walker walker = walker_start(
        &scan->sites, (struct registers){caller.return_address, caller.sp, caller.fp, 0});
    struct machine_frame frame;
    uintptr_t callee_sp = request->own_sp = caller.sp;

    for (int depth = 0; depth < MOST_EXIT_FRAMES && walker_step(&walker, &frame); depth++) {
        if (frame.function == request->setup->exit) {
            const uintptr_t *word = (const uintptr_t *)frame.sp;

            request->own_sp = threading_saved_registers(callee_sp, frame.sp);
            if (frame.end - frame.sp == 2 * sizeof *word && *word != walker.at.fp)
                request->padding = word;
            return;
        }
        callee_sp = frame.sp;
    }
}

// Returns why it failed, or NULL.
static const char *search(struct scan *scan, struct request *request)
{
    if (request->extent != EVERYTHING && !pages_skip_inherited(&scan->pages))
        request->extent = EVERYTHING;
    const char *failure =
        roots_find(&scan->roots, &scan->maps, &scan->pages, request->setup, request->own_sp);

    if (failure != NULL)
        return failure;
    if (!block_index_build(&scan->live, request->owners, &scan->pages,
                           request->extent == OWN_BLOCKS))
        return "memory ran out";
    find_reachable(scan,
                   request->extent == OWN_BLOCKS ? TRACE_HOLDING_STACKS : TRACE_HOLDING_MAPPINGS);
    if (scan->counted_reached < scan->live.counted && request->extent == WRITTEN_PAGES)
        keep_inherited(scan);
    scan->counted_lost = scan->live.counted - scan->counted_reached;
    if (scan->counted_lost != 0 && request->extent != OWN_BLOCKS)
        find_lost(scan);
    if (scan->pages.interrupted)
        return "the other threads did not stay stopped";
    return scan->tree.lacks_memory ? "memory ran out" : NULL;
}

static const char *run(struct scan *scan, struct request *request)
{
    const char *failure = "the other threads cannot be stopped (is ptrace denied, or in use?)";

    scan->request = request;
    pages_open(&scan->pages, &scan->world);
    if (world_stop(&scan->world))
        failure = search(scan, request);
    world_resume(&scan->world);
    pages_close(&scan->pages);
    buffer_free(&scan->live.blocks);
    buffer_free(&scan->roots);
    buffer_free(&scan->maps);
    return failure;
}

// To settle the doubt takes a scan of all that the parent had. That is done if it is little, or
// costs less than the child's own work did; else by the first child in doubt, and by all once one
// has found a holder lost. Little is 1 MiB, and each whole second of the child's CPU time pays for
// 1 GiB more.
static bool should_settle_doubt(const struct scan *scan)
{
    uint64_t affordable =
        clock_read_ns(CLOCK_PROCESS_CPUTIME_ID) / NS_PER_SECOND * BYTES_SCANNED_IN_SECOND;

    return scan->live.bytes_left_out <= FEW_INHERITED_BYTES + affordable || family == NULL ||
           __atomic_load_n(&family->has_lost_holder, __ATOMIC_RELAXED) ||
           !__atomic_exchange_n(&family->has_checked_doubt, true, __ATOMIC_RELAXED);
}

static const char *run_further(struct scan *scan, struct request *request)
{
    retention_tree_free(&scan->tree);
    memset(scan, 0, sizeof *scan);
    request->extent++;
    return run(scan, request);
}

static const char *run_until_sure(struct scan *scan, struct request *request)
{
    const char *failure = run(scan, request);

    if (failure == NULL && request->extent == OWN_BLOCKS && scan->counted_lost != 0)
        failure = run_further(scan, request);
    if (failure != NULL || !scan->needs_parents_blocks || !should_settle_doubt(scan))
        return failure;
    size_t surely_lost = scan->counted_lost;

    failure = run_further(scan, request);
    if (failure == NULL && scan->counted_lost > surely_lost && family != NULL)
        __atomic_store_n(&family->has_lost_holder, true, __ATOMIC_RELAXED);
    return failure;
}

static bool is_programs_variable(uintptr_t address, const struct module *allocator)
{
    const struct module *module = module_at(address);

    return module != NULL && module != allocator;
}

// The tables and the free memory of another allocator than glibc's look like the program's
// mappings.
static bool may_hide_leaks(const struct retention_tree *tree, const struct module *allocator)
{
    for (size_t i = 0; i < tree->all.count; i++) {
        const struct trace_holding *root = &tree->all.items[i].stored;

        if (root->kind == TRACE_HOLDING_MAPPINGS ||
            (root->kind == TRACE_HOLDING_GLOBALS &&
             !(is_programs_variable(root->globals.first, allocator) &&
               is_programs_variable(root->globals.last, allocator))))
            return true;
    }
    return false;
}

static void store_findings(struct scan *scan, const struct heap_setup *setup)
{
    struct module *allocator = module_at(setup->malloc);

    retention_tree_store(&scan->tree);
    store_note_probe(TRACE_PROBE_LEAKS);
    if (scan->needs_parents_blocks)
        unseen_store((struct unseen){TRACE_PROBE_HEAP, TRACE_UNSEEN_INHERITED, .module = NULL});
    if (!setup->is_glibc && may_hide_leaks(&scan->tree, allocator))
        unseen_store((struct unseen){TRACE_PROBE_HEAP, TRACE_UNSEEN_LEAKS, .module = allocator});
}

void leaks_find(const struct heap_setup *setup, const struct owners *owners)
{
    struct scan *scan = memory_map(sizeof *scan);
    struct request request = {setup, owners, .extent = OWN_BLOCKS};
    const char *failure = "memory ran out";

    // A filter may end the process for a system call that its author did not expect. The count
    // shows one that was installed without libc.
    if (seccomp_has_filters() || count_filters() > first_filters) {
        failure = "the program has restricted its system calls";
    } else if (scan != NULL) {
        find_own_stack(scan, &request);
        failure = run_until_sure(scan, &request);
        if (failure == NULL)
            store_findings(scan, setup);
        retention_tree_free(&scan->tree);
    }
    buffer_unmap(scan, sizeof *scan);
    if (failure == NULL)
        return;
    unseen_store((struct unseen){TRACE_PROBE_HEAP, TRACE_UNSEEN_NO_SCAN, .text = failure});
    WARN("lost blocks were not looked for: ", failure,
         ". All else is recorded; CPROF_NO_LEAK_SCAN=1 leaves the scan out.");
}
