// The resolver's answers about sampled addresses, which can be anywhere: in code with no hooks, in
// a PLT slot, or far from any symbol.
#include "analyzer/resolve/resolver.h"

#include "analyzer/symbols/calls.h"
#include "analyzer/symbols/code.h"

#include <string.h>

static const struct symbol *symbol_at(const struct resolver *resolver, uint32_t module,
                                      uint64_t address)
{
    return module == NONE ? NULL : binary_function(resolver->modules.items[module].binary, address);
}

const struct symbol *resolver_symbol(const struct resolver *resolver, uint32_t place)
{
    const struct place *known = &resolver->places.items[place];

    return symbol_at(resolver, known->module, known->address);
}

static const char *plt_name(const struct resolver *resolver, uint32_t place)
{
    struct binary *binary = resolver_binary(resolver, place);
    uint64_t entry = binary ? binary_plt_entry(binary, resolver->places.items[place].address) : 0;

    return entry ? binary_import(binary, entry) : NULL;
}

bool resolver_is_in_hook(const struct resolver *resolver, uint32_t place)
{
    static const char *const hooks[] = {"__cyg_profile_func_enter", "__cyg_profile_func_exit",
                                        "__fentry__", "__return__"};
    const struct symbol *symbol = resolver_symbol(resolver, place);
    const char *name = symbol ? symbol->symbol : plt_name(resolver, place);

    for (size_t index = 0; name && index < COUNT_OF(hooks); index++) {
        if (strcmp(name, hooks[index]) == 0)
            return true;
    }
    return false;
}

bool resolver_is_in_system_call_helper(const struct resolver *resolver, uint32_t place)
{
    struct binary *binary = resolver_binary(resolver, place);

    return binary && binary_is_system_call_helper(binary, resolver->places.items[place].address);
}

bool resolver_runs_in(const struct resolver *resolver, uint32_t place,
                      const struct trace_record *call)
{
    bool is_stand_in = call->flags & TRACE_RECORD_STAND_IN;
    uint32_t module =
        resolver_module(resolver, is_stand_in ? call->callee_module : call->hook_site_module);

    // Where neither has a symbol, as in a stripped program, the open call is the best guess.
    return module == resolver->places.items[place].module &&
           resolver_symbol(resolver, place) ==
               symbol_at(resolver, module, is_stand_in ? call->callee : call->hook_site - 1);
}

// NONE if not even its bounds are known.
static uint32_t function_without_symbol(struct resolver *resolver, uint32_t place)
{
    uint32_t module = resolver->places.items[place].module;
    struct module_state *state = &resolver->modules.items[module];
    const char *import = plt_name(resolver, place);
    uint64_t start = binary_code_start(state->binary, resolver->places.items[place].address);

    state->holds_functions |= binary_status(state->binary)->state != BINARY_FOUND;
    if (import)
        return resolver_group(resolver, module,
                              intern_format(&resolver->profile->strings, "%s@plt",
                                            binary_name_symbol(state->binary, import).name));
    return start ? resolver_unnamed_function(resolver, module, start) : NONE;
}

uint32_t resolver_sampled_function(struct resolver *resolver, uint32_t place)
{
    struct profile *profile = resolver->profile;
    uint32_t module = resolver->places.items[place].module, function = NONE;
    const struct symbol *symbol = resolver_symbol(resolver, place);
    size_t known = profile->functions.count;

    if (module == NONE)
        function = resolver_mapped_function(resolver, resolver->places.items[place].address);
    else if (symbol && !symbol->imported)
        function = resolver_named_function(resolver, module, symbol);
    else
        function = function_without_symbol(resolver, place);
    if (function == NONE) {
        const char *name = module == NONE ? "unknown" : profile->modules.items[module].name;

        if (*name != '[') // as in "[vdso]"
            name = intern_format(&profile->strings, "[%s]", name);
        function = resolver_group(resolver, module, name);
    }
    if (function >= known)
        profile->functions.items[function].is_uncounted = true;
    return function;
}

struct origin resolver_own_origin(const struct resolver *resolver, uint32_t place,
                                  uint32_t hook_place)
{
    const struct place *sample = &resolver->places.items[place];
    const struct place *hook = hook_place == NONE ? NULL : &resolver->places.items[hook_place];
    uint32_t level = 0;

    // With no hook to say which inlined instance was open, it is the machine function.
    if (!hook || hook->frame_count == 0)
        return (struct origin){place, sample->frame_count ? sample->frame_count - 1 : 0};
    while (level < sample->frame_count &&
           sample->frames[level].instance != hook->frames[0].instance)
        level++;
    return (struct origin){place, level < sample->frame_count ? level : 0};
}
