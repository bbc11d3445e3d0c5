#include "runtime/heap/block_owners.h"

#include "runtime/heap/roots.h"
#include "runtime/process/slow_path.h"
#include "runtime/store/store.h"

enum { ERAS = 1 << (BLOCK_OWNER_BITS - ERA_SHIFT) };

struct ownership ownership;
THREAD_LOCAL unsigned owners_thread_number;

static bool disown(void *state, uintptr_t address, uint64_t *slot, uint64_t size)
{
    (void)state, (void)address, (void)size;
    __atomic_fetch_and(slot, ~SLOT_OWNER, __ATOMIC_RELAXED);
    return true;
}

void owners_start(void)
{
    ownership.era = (ownership.era + 1) % ERAS;
    if (ownership.era == 0) {
        blocks_each(&heap_blocks, &(struct block_tour){.visit = disown});
        blocks_each(&pool_blocks, &(struct block_tour){.visit = disown});
    }
    ownership.generation = process.generation;
    peak_tracker_start();
    if (ownership.misses_blocks)
        store_note_loss(TRACE_LOSS_ROWS, 0);
}

void owners_note_missed_block(void)
{
    struct slow_path pass;

    if (ownership.misses_blocks)
        return;
    ownership.misses_blocks = true;
    if (generation_is_current(ownership.generation) && slow_path_is_possible()) {
        slow_path_mask(&pass);
        store_note_loss(TRACE_LOSS_ROWS, 0);
        slow_path_unmask(&pass);
    }
}

void owners_number_thread(void)
{
    static unsigned threads;

    owners_thread_number = __atomic_add_fetch(&threads, 1, __ATOMIC_RELAXED);
    roots_mark_stack();
}
