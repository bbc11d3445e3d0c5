// Two look-ups lead to a row. The first finds a locator: where on the stack the top call's own call
// site is kept, below code without hooks; the second finds the row for that site. Both are nodes of
// the thread's map.
#include "runtime/probes/row_lookup.h"

#include "runtime/process/repair.h"
#include "runtime/process/slow_path.h"
#include "runtime/store/store.h"

enum {
    ROWS_WITH_SUBJECTS = 1000000, // a thread with this many gives further rows a subject of 0
    MOST_LOCATORS = 1000000,      // in a thread: recursion without hooks makes them without end

    // In a locator's `frame_size`, where the site is not on the stack.
    SITE_IS_CALLER = 1,
    SITE_IS_UNKNOWN = 2,
};

static uintptr_t distance_of(const struct frame *top, const struct caller *caller)
{
    return frame_is_base(top) ? 0 : top->sp - caller->sp;
}

static uintptr_t site_by(uint32_t offset, const struct caller *caller)
{
    if (offset == SITE_IS_CALLER || offset == SITE_IS_UNKNOWN)
        return offset == SITE_IS_CALLER ? caller->return_address : 0;
    return arch_plain_address(*(const uintptr_t *)(caller->sp + offset));
}

// A function that ends by jumping to malloc has left the stack, but the block is its own.
static const struct frame *owner_of(const struct frame *top, uintptr_t *site)
{
    const struct frame *ended = top->next;

    if (ended != NULL && ended->tail != 0 && ended->node->call_site == *site)
        top = ended;
    // What a filter hides is its caller's, and must not come back by name.
    if (top == ended || top->node->hidden)
        *site = 0;
    return top;
}

static const struct node *find_armed(const struct frame *frame, uintptr_t site, uintptr_t kind,
                                     uintptr_t subject)
{
    const struct node *node = hot_find(hot_key(frame->context_hash, site, kind, subject));

    return node != NULL && node->entry.span != 0 ? node : NULL;
}

static struct trace_row *find_quickly(const struct caller *caller, enum trace_row_kind kind,
                                      uintptr_t subject)
{
    const struct frame *top = hot.top;
    const struct node *locator =
        find_armed(top, caller->return_address, SITE_OF_LOCATOR, distance_of(top, caller));

    if (locator == NULL)
        return NULL;
    uintptr_t site = site_by(locator->frame_size, caller);
    const struct frame *owner = owner_of(top, &site);
    const struct node *node = find_armed(owner, site, SITE_OF_ROW + kind, subject);

    return node != NULL ? node->row : NULL;
}

static struct node *remember(struct node_map *map, const struct node *wanted)
{
    struct node *node = node_map_find(map, wanted);

    node = node != NULL ? node : node_map_add(map, wanted);
    if (node != NULL)
        node_map_arm(map, node, 0);
    return node;
}

// Repairs the stack, and returns where the top call made the call that led here, or 0.
static uintptr_t find_site(struct thread *thread, const struct caller *caller)
{
    struct origin origin = repair_for_caller(thread, caller);
    uintptr_t offset = origin.site == 0   ? SITE_IS_UNKNOWN
                       : origin.slot == 0 ? SITE_IS_CALLER
                                          : origin.slot - caller->sp;
    struct node wanted = {
        .parent = hot.top->node->context,
        .call_site = caller->return_address,
        .hook_site = SITE_OF_LOCATOR,
        .function = distance_of(hot.top, caller),
        .modules = {0, module_id(walker_module(&thread->sites, caller->return_address))}};

    if (!origin.in_handler && offset <= UINT32_MAX && thread->rows.locators < MOST_LOCATORS) {
        uint64_t before = thread->records.map.count;
        struct node *locator = remember(&thread->records.map, &wanted);

        if (locator != NULL)
            locator->frame_size = (uint32_t)offset;
        thread->rows.locators += thread->records.map.count - before;
    }
    return origin.site;
}

static struct trace_row *find_slowly(struct thread *thread, const struct caller *caller,
                                     enum trace_row_kind kind, uintptr_t subject)
{
    struct node_map *map = &thread->records.map;
    uintptr_t site = find_site(thread, caller);
    const struct frame *owner = owner_of(hot.top, &site);
    struct node wanted = {
        .parent = owner->node->context,
        .call_site = site,
        .hook_site = SITE_OF_ROW + kind,
        .function = subject,
        .modules = {subject != 0 ? module_id(module_at(subject)) : 0,
                    site != 0 ? module_id(walker_module(&thread->sites, site)) : 0}};

    if (thread->rows.made >= ROWS_WITH_SUBJECTS && node_map_find(map, &wanted) == NULL)
        wanted.function = wanted.modules[0] = 0;
    struct node *node = remember(map, &wanted);

    if (node != NULL && node->row == NULL)
        node->row = rows_add(&thread->rows, &thread->records, &wanted);
    if (node == NULL || node->row == NULL)
        store_note_loss(TRACE_LOSS_ROWS, 0);
    return node != NULL ? node->row : NULL;
}

struct trace_row *row_lookup(const struct caller *caller, enum trace_row_kind kind,
                             uintptr_t subject)
{
    uint64_t mode = hot_mode();
    struct slow_path pass;

    if (mode_is_paused(mode) || calls_are_pairs())
        return NULL;
    struct trace_row *row =
        mode != MODE_SLOW && mode < MODE_LIMIT ? find_quickly(caller, kind, subject) : NULL;

    if (row != NULL || !slow_path_try(&pass))
        return row;
    // The pass may have been the first, which reads the settings.
    row = pass.thread->paused || calls_are_pairs()
              ? NULL
              : find_slowly(pass.thread, caller, kind, subject);
    slow_path_end(&pass);
    return row;
}
