#include "analyzer/resolve/library_calls.h"

#include "analyzer/base/names.h"
#include "analyzer/symbols/calls.h"
#include "analyzer/symbols/code.h"

static const char *import_at(const struct resolver *resolver, uint32_t place)
{
    struct binary *binary = resolver_binary(resolver, place);

    return binary ? binary_import(binary, resolver->places.items[place].address) : NULL;
}

bool library_is_plt(const struct resolver *resolver, uint32_t place)
{
    return import_at(resolver, place) != NULL;
}

bool library_is_public(const struct resolver *resolver, uint32_t place)
{
    const struct symbol *symbol = resolver_symbol(resolver, place);

    return symbol && binary_export(resolver_binary(resolver, place), symbol->symbol) == symbol;
}

bool library_runs_at(const struct resolver *resolver, uint32_t function, uint32_t place)
{
    const char *called = resolver->profile->functions.items[function].symbol;

    return !library_is_public(resolver, place) ||
           binary_export(resolver_binary(resolver, place), called) ==
               resolver_symbol(resolver, place);
}

// The name in the call, if the loader looks one up for it.
static const char *imported_name(struct resolver *resolver, const struct trace_record *record,
                                 uint32_t target)
{
    uint32_t entry =
        resolver_place_before(resolver, record->hook_site_module, record->hook_site + 1);
    uint32_t site = resolver_place_before(resolver, record->call_site_module, record->call_site);
    struct binary *caller = resolver_binary(resolver, site);
    const char *name = import_at(resolver, entry) ?: import_at(resolver, target);

    if (name || !caller || caller == resolver_binary(resolver, target))
        return name;
    return binary_called_name(caller, record->call_site);
}

// For a call that is known only to have led to a PLT entry. Modules are logged when they are first
// used, so this is the loader's choice only where one of them has the name. The runtime's
// wrappers only stand before a library's function.
static uint32_t exporting_module(const struct resolver *resolver, const char *name)
{
    array_each(module, &resolver->image_modules) {
        if (!starts_with(resolver->profile->modules.items[*module].name, "libcprof") &&
            binary_has_export(resolver->modules.items[*module].binary, name))
            return *module;
    }
    return NONE;
}

static uint32_t function_by_name(struct resolver *resolver, uint32_t target, const char *name)
{
    uint32_t module = library_is_plt(resolver, target) ? exporting_module(resolver, name)
                                                       : resolver->places.items[target].module;
    struct binary *binary = module == NONE ? NULL : resolver->modules.items[module].binary;
    const struct symbol *exported = binary ? binary_export(binary, name) : NULL;
    size_t known = resolver->profile->functions.count;

    if (exported && binary_entry_hooks(binary, exported->address).count > 0 &&
        library_is_plt(resolver, target))
        return NONE;

    // A name came from some binary, and any of them can keep its demangled forms.
    struct symbol import = binary_name_symbol(resolver->modules.items[0].binary, name);

    import.imported = true;
    import.source = exported ? exported->source : (struct source_line){0};

    uint32_t function = resolver_named_function(
        resolver, module, exported && strcmp(exported->symbol, name) == 0 ? exported : &import);

    if (function >= known)
        resolver->profile->functions.items[function].is_uncounted = true;
    return function;
}

uint32_t library_callee(struct resolver *resolver, const struct trace_record *record)
{
    uint32_t target = resolver_place_before(resolver, record->callee_module, record->callee + 1);
    const char *name = imported_name(resolver, record, target);

    return name ? function_by_name(resolver, target, name)
                : resolver_sampled_function(resolver, target);
}
