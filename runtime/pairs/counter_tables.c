#include "runtime/pairs/counter_tables.h"

#include <sys/mman.h>

#include "runtime/hot/hot_state.h"
#include "runtime/os/memory.h"
#include "runtime/os/system.h"

static size_t size_of(unsigned size_class)
{
    return STUBS_IN_CLASS(size_class) * sizeof(uint64_t *);
}

void counter_tables_set(struct counter_tables *tables, bool paused, const struct stub *stub,
                        uint64_t *counter)
{
    unsigned size_class = stubs_size_class();
    uint64_t ***table = &tables->tables[paused][size_class];

    if (*table == NULL) {
        if ((*table = memory_map(size_of(size_class))) == NULL)
            return;
        SYSTEM(madvise, *table, size_of(size_class), MADV_WIPEONFORK);
    }
    (*table)[stub->index] = counter;
    tables->trusts_libraries |= !stub->is_in_executable;
    tables->skips_hooks |= stub->past_hook != 0;
}

bool counter_tables_publish(const struct counter_tables *tables, bool paused)
{
    uint64_t **table = tables->tables[paused][stubs_size_class()];

    if (table != NULL)
        hot.stub_counters = table;
    return table != NULL;
}

// It reads first, so that the pages which were never used still take no memory.
void counter_tables_forget(struct counter_tables *tables, const struct stub *stub)
{
    uint32_t index = stub->index;

    for (unsigned i = 0; i < 2 * SIZE_CLASSES; i++) {
        uint64_t **table = tables->tables[i % 2][i / 2];

        if (table != NULL && index < STUBS_IN_CLASS(i / 2) && table[index] != NULL)
            table[index] = NULL;
    }
}

static void forget_if_in_library(const struct stub *stub, void *tables)
{
    if (!stub->is_in_executable)
        counter_tables_forget(tables, stub);
}

void counter_tables_forget_libraries(struct counter_tables *tables)
{
    if (tables->trusts_libraries)
        stubs_visit(forget_if_in_library, tables);
    tables->trusts_libraries = false;
}

static void forget_if_past_hook(const struct stub *stub, void *tables)
{
    if (stub->past_hook != 0)
        counter_tables_forget(tables, stub);
}

void counter_tables_keep_entries(struct counter_tables *tables)
{
    if (tables->skips_hooks)
        stubs_visit(forget_if_past_hook, tables);
    tables->skips_hooks = false;
}

void counter_tables_release(struct counter_tables *tables)
{
    for (unsigned i = 0; i < 2 * SIZE_CLASSES; i++) {
        if (tables->tables[i % 2][i / 2] != NULL)
            SYSTEM(munmap, tables->tables[i % 2][i / 2], size_of(i / 2));
    }
    *tables = (struct counter_tables){0};
}
