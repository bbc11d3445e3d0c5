// Two look-ups lead to a row. The first finds a locator, which says whether the top call itself is
// the caller, or the stack must be unwound; the second finds the row for that place. Both are nodes
// of the thread's map.
#include "runtime/probes/row_lookup.h"

#include <link.h>

#include "runtime/probes/stack_paths.h"
#include "runtime/process/repair.h"
#include "runtime/store/store.h"

enum {
    ROWS_WITH_SUBJECTS = 1000000, // a thread with this many gives further rows a subject of 0
    MOST_LOCATORS = 1000000,      // in a thread: recursion without hooks makes them without end
};

// In a locator's `frame_size`.
enum way { BY_TOP_CALL, BY_UNWINDING, BY_UNWINDING_HOST };

// What a row is below: a call and a site in it, or else a sample record and no site.
struct row_key {
    struct node *context;
    uintptr_t site;
};

static uintptr_t distance_of(const struct frame *top, const struct caller *caller)
{
    return frame_is_base(top) ? 0 : top->sp - caller->sp;
}

// What a filter hides is its caller's, and must not come back by name.
static uintptr_t site_in(const struct frame *owner, const struct caller *caller)
{
    return owner != hot.top || owner->node->hidden ? 0 : caller->return_address;
}

static struct trace_row *find_quickly(const struct caller *caller, enum trace_row_kind kind,
                                      uintptr_t subject)
{
    const struct frame *top = hot.top;
    const struct node *node, *locator = find_armed(top->context_hash, caller->return_address,
                                                   SITE_OF_LOCATOR, distance_of(top, caller));

    if (locator == NULL)
        return NULL;
    if (locator->frame_size == BY_TOP_CALL) {
        const struct frame *owner = stack_owner(top, caller->return_address);

        node = find_armed(owner->context_hash, site_in(owner, caller), SITE_OF_ROW + kind, subject);
    } else {
        // With no call open, no hook comes to do what is due from time to time.
        const struct node *place =
            frame_is_base(top) && clock_now() > hot.deadline
                ? NULL
                : stack_path_find(caller, locator->frame_size == BY_UNWINDING_HOST);

        node =
            place != NULL ? find_armed(place->context_hash, 0, SITE_OF_ROW + kind, subject) : NULL;
    }
    return node != NULL ? node->row : NULL;
}

// Repairs the stack, unless the thread has never had a call open.
static enum way find_way(struct thread *thread, const struct caller *caller)
{
    struct origin origin = thread->stack->root.next == NULL && suspended_stacks_is_empty()
                               ? (struct origin){0}
                               : repair_for_caller(thread, caller);
    enum way way = stack_has_host(thread, caller) ? BY_UNWINDING_HOST
                   : frame_is_base(hot.top) || origin.site == 0 || origin.slot != 0 ? BY_UNWINDING
                                                                                    : BY_TOP_CALL;
    struct node wanted = {
        .parent = hot.top->node->context,
        .call_site = caller->return_address,
        .hook_site = SITE_OF_LOCATOR,
        .function = distance_of(hot.top, caller),
        .modules = {0, module_id(walker_module(&thread->sites, caller->return_address))}};

    if (!origin.in_handler && thread->rows.locators < MOST_LOCATORS) {
        uint64_t before = thread->records.map.count;
        struct node *locator = remember_armed(&thread->records.map, &wanted);

        if (locator != NULL)
            locator->frame_size = way;
        thread->rows.locators += thread->records.map.count - before;
    }
    return way;
}

static struct row_key find_key(const struct slow_path *pass, const struct caller *caller)
{
    const struct node *locator = find_armed(hot.top->context_hash, caller->return_address,
                                            SITE_OF_LOCATOR, distance_of(hot.top, caller));
    enum way way = locator != NULL ? locator->frame_size : find_way(pass->thread, caller);

    if (way != BY_TOP_CALL)
        return (struct row_key){stack_path_make(pass, caller, way == BY_UNWINDING_HOST), 0};
    const struct frame *owner = stack_owner(hot.top, caller->return_address);

    return (struct row_key){owner->node->context, site_in(owner, caller)};
}

static struct trace_row *find_slowly(const struct slow_path *pass, const struct caller *caller,
                                     enum trace_row_kind kind, uintptr_t subject)
{
    struct thread *thread = pass->thread;
    struct node_map *map = &thread->records.map;

    node_map_publish(map); // this may be the thread's first pass
    struct row_key key = find_key(pass, caller);
    struct node wanted = {
        .parent = key.context,
        .call_site = key.site,
        .hook_site = SITE_OF_ROW + kind,
        .function = subject,
        .modules = {subject != 0 ? module_id(module_at(subject)) : 0,
                    key.site != 0 ? module_id(walker_module(&thread->sites, key.site)) : 0}};

    if (subject != 0 && thread->rows.made >= ROWS_WITH_SUBJECTS &&
        node_map_find(map, &wanted) == NULL)
        wanted.function = wanted.modules[0] = 0;
    struct node *node = remember_armed(map, &wanted);

    if (node != NULL && node->row == NULL)
        node->row = rows_add(&thread->rows,
                             key.site != 0 ? stack_path_of_site(thread, key.context, key.site)
                                           : key.context,
                             &wanted);
    if (node == NULL || node->row == NULL)
        store_note_loss(TRACE_LOSS_ROWS, 0);
    return node != NULL ? node->row : NULL;
}

// The loader allocates while its lists, which a refresh reads, are half changed.
static bool is_in_loader(struct thread *thread, const struct caller *caller)
{
    const struct module *module = walker_module(&thread->sites, caller->return_address);

    return module != NULL && _r_debug.r_brk >= module->start && _r_debug.r_brk < module->end;
}

struct request {
    const struct caller *caller;
    enum trace_row_kind kind;
    uintptr_t subject;
    struct trace_row **row;
};

static void serve(struct slow_path *pass, const void *context)
{
    const struct request *request = context;

    // The pass may have been the first, which reads the settings.
    if (pass->thread->paused || calls_are_pairs())
        return;
    *request->row = find_slowly(pass, request->caller, request->kind, request->subject);
    if (frame_is_base(hot.top) && !is_in_loader(pass->thread, request->caller))
        slow_path_refresh(pass, NULL);
}

struct trace_row *row_lookup(const struct caller *caller, enum trace_row_kind kind,
                             uintptr_t subject)
{
    uint64_t mode = hot_mode();

    if (mode_is_paused(mode) || calls_are_pairs())
        return NULL;
    struct trace_row *row =
        mode != MODE_SLOW && mode < MODE_LIMIT ? find_quickly(caller, kind, subject) : NULL;

    if (row == NULL && slow_path_is_possible())
        slow_path_run(0, 0, serve, &(struct request){caller, kind, subject, &row});
    return row;
}
