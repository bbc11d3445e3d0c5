#include "runtime/pairs/pairs.h"

#include "runtime/code/code.h"
#include "runtime/code/function_code.h"
#include "runtime/pairs/patcher.h"
#include "runtime/store/store.h"
#include "runtime/watch/watcher.h"

enum { MOST_HOPS = 6 };

// A call or jump that is counted before it is made.
struct transfer {
    uintptr_t site;           // one past an address in the instruction
    uintptr_t target;         // which it names
    uintptr_t return_address; // of the frame that a tail jump is made in
    bool is_tail;
};

// What one such call adds 1 to, and takes 1 from. Neither is ever NULL.
struct counting {
    struct trace_counters *adds;
    uint64_t *takes_back;
};

void pairs_start(struct pairs *pairs, struct records *records, struct site_cache *sites)
{
    pairs->records = records;
    pairs->sites = sites;
}

void pairs_note_interruption(struct pairs *pairs)
{
    pairs->was_interrupted = pairs->was_paused != pairs->paused;
    pairs->wants_next_hook |= pairs->was_interrupted;
}

void pairs_forget_libraries(struct pairs *pairs)
{
    counter_tables_forget_libraries(&pairs->tables);
}

static struct module *module_of(struct pairs *pairs, uintptr_t address)
{
    return address != 0 ? walker_site(pairs->sites, address)->module : NULL;
}

static struct node key_of(struct pairs *pairs, uintptr_t function, uintptr_t call_site,
                          uintptr_t hook_site)
{
    struct module *host = module_of(pairs, hook_site != 0 ? hook_site - 1 : 0);
    bool is_in_host = host != NULL && function >= host->start && function < host->end;

    return (struct node){.function = function,
                         .call_site = call_site,
                         .hook_site = hook_site,
                         .modules = {module_id(is_in_host ? host : module_at(function)),
                                     module_id(walker_module(pairs->sites, call_site)),
                                     module_id(host)}};
}

// Without memory, the node of the dropped calls.
static struct node *find_pair(struct pairs *pairs, uintptr_t function, uintptr_t call_site,
                              uintptr_t hook_site, uint16_t flags)
{
    struct node like = key_of(pairs, function, call_site, hook_site);
    struct node *node = records_find_pair(pairs->records, &like, flags);

    if (node == NULL)
        store_note_loss(TRACE_LOSS_MEMORY, 0);
    return node != NULL ? node : &pairs->records->dropped;
}

static void arm(struct pairs *pairs, struct node *node)
{
    if (node != &pairs->records->dropped)
        node_map_arm(&pairs->records->map, node, 0);
}

static void forget_counter(const struct stub *stub, void *pairs)
{
    counter_tables_forget(&((struct pairs *)pairs)->tables, stub);
}

void pairs_keep_exits(struct pairs *pairs, uintptr_t target)
{
    struct module *module = module_of(pairs, target);
    uint16_t id = module_id(module);
    struct node wanted = {
        .call_site = target, .hook_site = SITE_OF_KEPT_EXITS, .modules = {id, id, id}};
    struct node *node = node_map_find(&pairs->records->map, &wanted);

    if (patcher_keep_exits(module, target, forget_counter, pairs) &&
        (node != NULL || (node = node_map_add(&pairs->records->map, &wanted)) != NULL))
        arm(pairs, node);
}

// The host's exit hooks are needed, even if the function is only inlined there.
static bool arm_watch(struct pairs *pairs, const struct call *call, struct module *host)
{
    struct node like = key_of(pairs, call->function, call->call_site, call->hook_site);

    watches_prepare(host);
    if (!watcher_arm(&pairs->records->map, &like,
                     like.modules[0] == like.modules[2] ? host : module_at(call->function)))
        return false;
    patcher_keep_exits(host, call->hook_site - 1, forget_counter, pairs);
    return true;
}

void pairs_enter(struct pairs *pairs, const struct call *call)
{
    struct node *node = find_pair(pairs, call->function, call->call_site, call->hook_site, 0);
    struct module *host = walker_module(pairs->sites, call->hook_site);

    node->is_watched = hot.watcher != NULL && arm_watch(pairs, call, host);
    hot.watched_record = node->id;
    patcher_patch(host, call->hook_site);
    arm(pairs, node);
    // A pause may have begun or ended since the exit hook that took this count back, or did not.
    node->counters->calls += !(node->counted_twice != NULL ? pairs->was_paused : pairs->paused);
}

// Where a call or jump that is about to be made leads, through any PLT or thunk.
static uintptr_t follow(struct pairs *pairs, uintptr_t target)
{
    for (int hop = 0; hop < MOST_HOPS && !code_is_unbound(target); hop++) {
        const struct module *module = module_of(pairs, target);
        uintptr_t slot = function_code_plt_slot(module, target);
        uintptr_t next = slot != 0 ? code_read_slot(slot) : module ? code_thunk_target(target) : 0;

        if (next == 0)
            break;
        target = next;
    }
    return target;
}

static bool has_entry_hook(struct pairs *pairs, uintptr_t function)
{
    struct function_code code = function_code_at(module_of(pairs, function), function);

    return function_code_first_call(&code) != FIRST_CALL_OTHER;
}

// `callee` is where the transfer leads. A wrapper of the runtime's goes by its PLT entry.
static struct counting counting_of(struct pairs *pairs, const struct transfer *transfer,
                                   uintptr_t callee)
{
    struct counting counting = {&pairs->ignored, &pairs->ignored.calls};
    uint16_t flags = transfer->is_tail ? TRACE_RECORD_TAIL : 0;
    uintptr_t target = transfer->target;

    if (module_of(pairs, callee) == NULL || code_is_interface(callee))
        return counting;
    uintptr_t hook_site = code_fentry_site(callee);
    uintptr_t plt = function_code_plt_slot(module_of(pairs, target), target) != 0 ? target : 0;

    if (hook_site != 0 && transfer->is_tail) {
        struct node *entry = find_pair(pairs, hook_site, transfer->return_address, hook_site, 0);

        if (entry->id != TRACE_ID_DROPPED) {
            counting.adds = find_pair(pairs, hook_site, transfer->site, hook_site, flags)->counters;
            counting.takes_back = entry->counted_twice = &entry->counters->calls;
        }
    } else if (hook_site == 0 && !has_entry_hook(pairs, callee)) {
        callee = plt != 0 && code_is_wrapper(callee) ? plt : callee;
        counting.adds =
            find_pair(pairs, callee, transfer->site, plt, flags | TRACE_RECORD_LIBRARY)->counters;
    }
    return counting;
}

static void count(struct counting counting, uint64_t calls)
{
    counting.adds->calls += calls;
    *counting.takes_back -= calls;
}

// Until the loader has bound a PLT entry, its calls are counted under its own address. They move to
// the right record at the next pass, which is in the callee's entry hook if it has one.
struct unbound_call {
    struct unbound_call *next;
    struct transfer transfer;
    uintptr_t slot; // as `follow` gives it
    struct trace_counters *counters;
    uint64_t calls;
};

static void count_unbound(struct pairs *pairs, const struct transfer *transfer, uintptr_t slot)
{
    struct unbound_call *call = pairs->unbound;

    while (call != NULL && (call->transfer.site != transfer->site || call->slot != slot ||
                            call->transfer.return_address != transfer->return_address))
        call = call->next;
    struct node *node =
        find_pair(pairs, transfer->target, transfer->site, transfer->target,
                  TRACE_RECORD_LIBRARY | (transfer->is_tail ? TRACE_RECORD_TAIL : 0));

    node->counters->calls++;
    if (call == NULL && node->id != TRACE_ID_DROPPED &&
        (call = arena_allocate(pairs->records->map.arena, sizeof *call)) != NULL) {
        *call = (struct unbound_call){pairs->unbound, *transfer, slot, node->counters, 0};
        pairs->unbound = call;
    }
    if (call != NULL)
        call->calls++;
    pairs->wants_next_hook = true;
}

void pairs_begin_pass(struct pairs *pairs, bool paused)
{
    pairs->was_paused = pairs->was_interrupted ? pairs->was_paused : pairs->paused;
    pairs->was_interrupted = false;
    pairs->paused = paused;
    if (patcher_must_keep_entries())
        counter_tables_keep_entries(&pairs->tables);
    pairs->wants_next_hook = false;
    if (pairs->unbound == NULL)
        return;
    bool addresses_hold = unloads_begin_reading(&pairs->unloads_seen);

    for (struct unbound_call **link = &pairs->unbound, *call; (call = *link) != NULL;) {
        uintptr_t callee = addresses_hold ? follow(pairs, call->transfer.target) : 0;

        if (code_is_unbound(callee)) {
            link = &call->next;
            continue;
        }
        if (callee != 0) {
            count(counting_of(pairs, &call->transfer, callee), call->calls);
            call->counters->calls -= call->calls;
        }
        *link = call->next;
    }
    unloads_end_reading();
}

// Counts it. Returns false if the next call has to come here too.
static bool count_transfer(struct pairs *pairs, const struct transfer *transfer,
                           struct counting *counting)
{
    uintptr_t callee = follow(pairs, transfer->target);

    if (!code_is_unbound(callee)) {
        *counting = counting_of(pairs, transfer, callee);
        count(*counting, !pairs->paused);
    } else if (!pairs->paused) {
        if (pairs->unbound == NULL)
            pairs->unloads_seen = __atomic_load_n(&unloads.count, __ATOMIC_SEQ_CST);
        count_unbound(pairs, transfer, callee);
    }
    return !code_is_unbound(callee);
}

static void give_counter(struct pairs *pairs, const struct stub *stub,
                         struct trace_counters *counters)
{
    counter_tables_set(&pairs->tables, pairs->paused, stub,
                       pairs->paused ? &pairs->ignored.calls : &counters->calls);
}

// Readies the callee for a stub that leaves its hook out. False if the stub must not.
static bool prepare_callee(struct pairs *pairs, const struct stub *stub)
{
    if (code_fentry_site(stub->target) != stub->past_hook)
        patcher_keep_entries();
    else
        patcher_patch(walker_module(pairs->sites, stub->past_hook), stub->past_hook);
    return !patcher_must_keep_entries();
}

void pairs_jump(struct pairs *pairs, const struct jump *jump)
{
    uintptr_t function = walker_site(pairs->sites, jump->address)->rule.function;
    const struct stub *stub = stubs_find(jump->address);
    struct transfer transfer = {stub != NULL ? stub->site : jump->address + 1, jump->target,
                                jump->return_address, true};
    struct counting counting = {&pairs->ignored, &pairs->ignored.calls};
    bool is_thunk = function != 0 ? code_thunk_target(function) != 0
                                  : stub == NULL && code_ends_thunk(jump->address);

    // A thunk passes on a call that is another function's.
    if (!is_thunk && !count_transfer(pairs, &transfer, &counting))
        return;
    if (stub != NULL && !__atomic_load_n(&stub->keeps_exit, __ATOMIC_RELAXED) &&
        (stub->past_hook != 0 ? prepare_callee(pairs, stub)
                              : counting.takes_back == &pairs->ignored.calls)) {
        give_counter(pairs, stub, counting.adds);
        return;
    }
    struct node wanted = key_of(pairs, jump->target, jump->return_address, jump->address);

    wanted.flags = TRACE_RECORD_TAIL;
    struct node *node = node_map_find(&pairs->records->map, &wanted);

    if (node == NULL && (node = node_map_add(&pairs->records->map, &wanted)) == NULL)
        return;
    node->counters = counting.adds;
    node->counted_twice = counting.takes_back;
    node_map_arm(&pairs->records->map, node, 0);
}

void pairs_stub(struct pairs *pairs, const struct stub *stub)
{
    struct transfer transfer = {stub->site, stub->target, 0, false};
    struct counting counting;

    if (stub->past_hook == 0) {
        if (count_transfer(pairs, &transfer, &counting))
            give_counter(pairs, stub, counting.adds);
    } else if (prepare_callee(pairs, stub)) {
        struct node *node = find_pair(pairs, stub->past_hook, stub->site, stub->past_hook, 0);

        arm(pairs, node); // for the entry hook, which counts this call
        give_counter(pairs, stub, node->counters);
    }
}
