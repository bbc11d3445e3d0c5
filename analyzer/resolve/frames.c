#include "analyzer/resolve/frames.h"

#include "analyzer/base/names.h"
#include "analyzer/resolve/library_calls.h"
#include "analyzer/symbols/calls.h"

#define NO_HOOKS (NONE - 1)

static struct place place_at(const struct frames *frames, uint32_t place)
{
    return frames->resolver->places.items[place];
}

static struct function *function_at(const struct frames *frames, uint32_t function)
{
    return &frames->resolver->profile->functions.items[function];
}

// Of the machine function, with its clones if it has a symbol; 0 if unknown.
static uint64_t start_of(const struct frames *frames, uint32_t place)
{
    const struct symbol *symbol = resolver_symbol(frames->resolver, place);
    struct binary *binary = resolver_binary(frames->resolver, place);

    if (symbol)
        return symbol->address;
    return binary ? binary_code_start(binary, place_at(frames, place).address) : 0;
}

static uint32_t *host_slot(struct frames *frames, uint32_t place)
{
    return map_slot(&frames->hosts, place_at(frames, place).module,
                    start_of(frames, place) ?: place_at(frames, place).address);
}

// A function without hooks may still hold those of the functions that it inlines.
static bool has_own_hook(struct binary *binary, const struct symbol *symbol)
{
    struct entry_hooks hooks = binary_entry_hooks(binary, symbol->address);
    const struct inline_frame *chain;

    return hooks.count > 0 && (binary_frames(binary, hooks.first - 1, &chain) <= 1 ||
                               !binary_hooked_original(binary, chain));
}

bool frames_has_hooks(struct frames *frames, uint32_t place)
{
    const struct symbol *symbol = resolver_symbol(frames->resolver, place);
    uint32_t host = *host_slot(frames, place);

    if (host != NONE)
        return !function_at(frames, host)->is_uncounted;
    return symbol && has_own_hook(resolver_binary(frames->resolver, place), symbol);
}

uint32_t frames_host(struct frames *frames, uint32_t place)
{
    uint32_t function = *host_slot(frames, place);

    if (function != NONE)
        return function;

    bool has_hooks = frames_has_hooks(frames, place);

    function = resolver_sampled_function(frames->resolver, place);
    function_at(frames, function)->is_uncounted &= !has_hooks;
    return *host_slot(frames, place) = function;
}

// A call that was entered in a pause, or before a fork, left no pair to learn from.
static uint32_t find_inlined(struct frames *frames, struct origin origin)
{
    struct place place = place_at(frames, origin.place);
    struct binary *binary = resolver_binary(frames->resolver, origin.place);
    const struct symbol *original =
        binary_entry_hooks(binary, start_of(frames, origin.place)).count > 1
            ? binary_hooked_original(binary, &place.frames[origin.level])
            : NULL;

    return original ? resolver_named_function(frames->resolver, place.module, original) : NO_HOOKS;
}

// NONE if it has no hooks there.
static uint32_t inlined_function(struct frames *frames, struct origin origin)
{
    struct place place = place_at(frames, origin.place);
    uint64_t key = place.frames[origin.level].origin;
    uint32_t function = map_find(&frames->inlined, key, 0);

    if (function == NONE) {
        uint32_t *slot = map_slot(&frames->inlined, key, start_of(frames, origin.place) + 1);

        function = *slot = *slot != NONE ? *slot : find_inlined(frames, origin);
    }
    if (function == NO_HOOKS)
        return NONE;
    *map_slot(&frames->resolver->instrumented, place.module, place.frames[origin.level].instance) =
        origin.place;
    return function;
}

static bool is_placed_by_dwarf(const struct frames *frames, struct origin origin)
{
    struct place place = place_at(frames, origin.place);

    return origin.level < place.frame_count && place.frames[origin.level].source.line != 0;
}

static bool has_inlined_hooks(const struct frames *frames, uint32_t place)
{
    return map_find(&frames->inliners, place_at(frames, place).module, start_of(frames, place)) !=
           MAP_ABSENT;
}

// The level of an inlined function's hook from which it is called; 0 if DWARF shows no such call.
static uint32_t level_above(struct frames *frames, uint32_t hook, uint32_t function)
{
    for (uint32_t level = 0; level + 1 < place_at(frames, hook).frame_count; level++) {
        if (map_find(&frames->inlined, place_at(frames, hook).frames[level].origin, 0) == function)
            return level + 1;
    }
    return 0;
}

void frames_find_inlined(struct frames *frames, struct origin origin, struct inlined_calls *calls)
{
    struct origin innermost = origin;

    calls->count = 0;
    calls->is_unknown = false;
    while (calls->count < MOST_INLINED_CALLS && !is_placed_by_dwarf(frames, origin) &&
           has_inlined_hooks(frames, origin.place)) {
        const struct hook_call *open =
            hook_nesting_find(&frames->nesting, frames->resolver, origin.place);

        calls->is_unknown = !open;
        if (!open)
            break;
        if (!open->is_inlined)
            return;
        origin = (struct origin){open->place, level_above(frames, open->place, open->function)};
        calls->items[calls->count++] = (struct inlined_call){
            open->function, origin.level ? origin : (struct origin){NONE, 0}, innermost};
    }
    for (; calls->count < MOST_INLINED_CALLS &&
           origin.level + 1 < place_at(frames, origin.place).frame_count;
         origin.level++) {
        uint32_t function = inlined_function(frames, origin);

        if (function != NONE)
            calls->items[calls->count++] =
                (struct inlined_call){function, {origin.place, origin.level + 1}, origin};
    }
}

// The innermost function with hooks from that level outward, or else the machine function.
static uint32_t function_holding(struct frames *frames, struct origin origin)
{
    struct place place = place_at(frames, origin.place);
    struct inlined_calls calls;

    frames_find_inlined(frames, origin, &calls);
    if (calls.count == 0 && calls.is_unknown && place.frame_count == 0)
        frames->resolver->modules.items[place.module].has_unplaced_pairs = true;
    return calls.count > 0 ? calls.items[0].function : frames_host(frames, origin.place);
}

// A record of a function with hooks.
struct entry {
    uint32_t function;
    uint32_t start; // the place that `callee` is
    uint32_t hook;  // the place of its hook
};

static struct entry entry_of(struct frames *frames, const struct trace_record *record)
{
    struct resolver *resolver = frames->resolver;

    return (struct entry){
        .function = resolver_callee(resolver, record),
        .start = resolver_place_before(resolver, record->callee_module, record->callee + 1),
        .hook = resolver_hook_place(resolver, record),
    };
}

// Whether the hook is that of the machine function which holds it, and not of an inlined copy. Each
// module may have a copy of a C++ function, though it has one address.
static bool is_own_hook(const struct frames *frames, const struct trace_record *record,
                        struct entry entry)
{
    const struct symbol *host = resolver_symbol(frames->resolver, entry.hook);
    uint64_t start = start_of(frames, entry.hook);

    if (record->callee == record->hook_site || start == 0)
        return true;
    if (place_at(frames, entry.start).module == place_at(frames, entry.hook).module
            ? start != start_of(frames, entry.start)
            : !host || strcmp(host->symbol, function_at(frames, entry.function)->symbol) != 0)
        return false;

    // A recursive function may be inlined into itself.
    struct entry_hooks hooks =
        binary_entry_hooks(resolver_binary(frames->resolver, entry.hook), record->hook_site - 1);

    return hooks.count <= 1 || hooks.first == record->hook_site;
}

// The level of the hook's place that is the inlined callee, or NONE if it has none, as where a
// compiler has merged the hooks of several copies.
static uint32_t level_of_callee(const struct frames *frames, struct entry entry, bool *is_certain)
{
    struct place hook = place_at(frames, entry.hook), start = place_at(frames, entry.start);
    const struct symbol *symbol = resolver_symbol(frames->resolver, entry.start);
    uint64_t origin = start.frame_count ? start.frames[start.frame_count - 1].origin : 0;

    *is_certain = true;
    for (uint32_t level = 0; level + 1 < hook.frame_count; level++) {
        if (hook.frames[level].origin == origin ||
            (symbol && frame_is_of(&hook.frames[level], symbol)))
            return level;
    }
    // DWARF's name for a constructor is none of its symbols.
    *is_certain = false;
    return hook.frame_count > 1 && hook.frames[0].source.line != 0 ? 0 : NONE;
}

static void learn_inlined(struct frames *frames, struct entry entry)
{
    struct place start = place_at(frames, entry.start);
    bool is_certain;
    uint32_t level = level_of_callee(frames, entry, &is_certain);

    *map_slot(&frames->inliners, place_at(frames, entry.hook).module,
              start_of(frames, entry.hook)) = 0;
    if (start.frame_count > 0)
        *map_slot(&frames->inlined, start.frames[start.frame_count - 1].origin, 0) = entry.function;
    if (level == NONE)
        return;

    uint32_t *slot =
        map_slot(&frames->inlined, place_at(frames, entry.hook).frames[level].origin, 0);

    if (is_certain || *slot == NONE)
        *slot = entry.function;
}

// Code that has no name of its own, or only an inner one, goes by the name that it is called by.
static void learn_library_call(struct frames *frames, const struct trace_record *record)
{
    struct resolver *resolver = frames->resolver;
    uint32_t target = resolver_place_before(resolver, record->callee_module, record->callee + 1);

    if (record->counters.calls == 0 || *host_slot(frames, target) != NONE ||
        frames_has_hooks(frames, target) || library_is_public(resolver, target) ||
        library_is_plt(resolver, target))
        return;

    uint32_t function = library_callee(resolver, record);

    *host_slot(frames, target) = function;
}

void frames_learn(struct frames *frames, const struct trace_record *record)
{
    if (record->flags & (TRACE_RECORD_SAMPLE | TRACE_RECORD_NAMED))
        return;
    if (record->flags & TRACE_RECORD_LIBRARY) {
        learn_library_call(frames, record);
        return;
    }

    struct entry entry = entry_of(frames, record);
    bool is_inlined = !is_own_hook(frames, record, entry);

    if (!resolver_symbol(frames->resolver, entry.start))
        *host_slot(frames, entry.start) = entry.function;
    if (is_inlined)
        learn_inlined(frames, entry);
    else
        *host_slot(frames, entry.hook) = entry.function;
    hook_nesting_add(&frames->nesting, frames->resolver,
                     (struct hook_call){entry.hook, entry.function, is_inlined});
}

// gcc 14 for aarch64 may start an inlined function's range after its entry hook, which then lies in
// the range of the inlined function around it.
static bool is_in_callers_range(const struct frames *frames, struct entry entry)
{
    uint32_t owner = map_find(&frames->inlined, place_at(frames, entry.hook).frames[0].origin, 0);

    return owner != NONE &&
           strcmp(function_at(frames, owner)->name, function_at(frames, entry.function)->name) != 0;
}

static struct pair inlined_pair(struct frames *frames, struct entry entry)
{
    bool is_certain;
    uint32_t level = level_of_callee(frames, entry, &is_certain);

    if (level != NONE && !is_certain && is_in_callers_range(frames, entry))
        level = NONE;

    struct origin origin = {entry.hook, level == NONE ? 0 : level + 1};

    return (struct pair){function_holding(frames, origin), entry.function,
                         .origin = level == NONE ? (struct origin){NONE, 0} : origin};
}

// A thunk with hooks has counted the call that it passes on. One without hides who made it.
static struct pair relayed_pair(const struct frames *frames, struct pair pair)
{
    struct binary *binary = resolver_binary(frames->resolver, pair.origin.place);
    uint64_t address = place_at(frames, pair.origin.place).address;

    if (pair.caller != pair.callee || !binary || !binary_is_relay(binary, address))
        return pair;
    return (struct pair){NONE, binary_entry_hooks(binary, address).count ? NONE : pair.callee,
                         .origin = {NONE, 0}};
}

static struct pair pair_at_call_site(struct frames *frames, const struct trace_record *record,
                                     uint32_t callee)
{
    struct pair pair = {NONE, callee, .origin = {NONE, 0}};

    if (record->call_site == 0 || callee == NONE)
        return pair;
    pair.origin.place =
        resolver_place_before(frames->resolver, record->call_site_module, record->call_site);
    pair.caller = function_holding(frames, pair.origin);
    pair.is_from_outside = function_at(frames, pair.caller)->is_uncounted;
    return relayed_pair(frames, pair);
}

// A call of a part that the compiler split off a function with hooks is no call of that function.
static uint32_t callee_without_hooks(struct frames *frames, const struct trace_record *record)
{
    uint32_t target =
        resolver_place_before(frames->resolver, record->callee_module, record->callee + 1);

    return frames_has_hooks(frames, target) ? NONE : library_callee(frames->resolver, record);
}

struct pair frames_pair(struct frames *frames, const struct trace_record *record)
{
    if (record->flags & TRACE_RECORD_NAMED)
        return pair_at_call_site(frames, record, resolver_callee(frames->resolver, record));
    if (record->flags & TRACE_RECORD_LIBRARY)
        return pair_at_call_site(frames, record, callee_without_hooks(frames, record));

    struct entry entry = entry_of(frames, record);

    return is_own_hook(frames, record, entry) ? pair_at_call_site(frames, record, entry.function)
                                              : inlined_pair(frames, entry);
}

static bool has_start_name(const char *symbol)
{
    static const char *const names[] = {
        "_start",
        "__libc_start_main",
        "__libc_start_call_main",
        "__libc_start_main_impl",
        "call_init",
        "_dl_init",
        "_dl_start_user",
        "start_thread",
        "thread_start",
        "clone",
        "clone3",
        "__clone",
        "__clone3",
        "__GI___clone3",
        "__start_context",
        "runtime.goexit",
        "runtime.goexit.abi0",
    };

    for (size_t index = 0; index < COUNT_OF(names); index++) {
        if (strcmp(symbol, names[index]) == 0)
            return true;
    }
    return false;
}

// Stripping leaves most of libc's start code no name, and a program's `_start` none.
bool frames_is_start_code(struct frames *frames, uint32_t place, bool is_outermost)
{
    const struct symbol *symbol = resolver_symbol(frames->resolver, place);
    uint32_t module = place_at(frames, place).module;

    if (module == NONE || frames_has_hooks(frames, place))
        return false;
    if (symbol)
        return has_start_name(symbol->symbol);

    const char *name = frames->resolver->profile->modules.items[module].name;

    return is_outermost || starts_with(name, "libc.so") || starts_with(name, "libc-") ||
           starts_with(name, "libpthread") || starts_with(name, "ld-");
}

void frames_free(struct frames *frames)
{
    map_free(&frames->hosts);
    map_free(&frames->inlined);
    map_free(&frames->inliners);
    hook_nesting_free(&frames->nesting);
}
