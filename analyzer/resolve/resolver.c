#include "analyzer/resolve/resolver.h"

#include "analyzer/base/writer.h"
#include "analyzer/symbols/wrappers.h"
#include "cache_layout.h"

#include <inttypes.h>
#include <string.h>

// Functions share one map. Those with an address have their module in the key's first half.
#define KEY_OF_MARKER map_pair(1, 0)
#define KEY_OF_IMPORT(module) map_pair(2, module)
#define KEY_OF_GROUP(module) map_pair(3, module)
#define KEY_OF_GIVEN(kind) map_pair(4, kind)

void resolver_init(struct resolver *resolver, struct profile *profile,
                   const char *const *symbol_directories, size_t count)
{
    *resolver = (struct resolver){.profile = profile,
                                  .directories = symbol_directories,
                                  .directory_count = count,
                                  .symbolizer = symbolizer_create(symbol_directories, count)};
}

void resolver_free(struct resolver *resolver)
{
    symbolizer_destroy(resolver->symbolizer);
    array_each(state, &resolver->modules)
        array_free(&state->mpi_callers);
    array_free(&resolver->modules);
    array_free(&resolver->places);
    array_free(&resolver->image_modules);
    map_free(&resolver->module_index);
    map_free(&resolver->function_index);
    map_free(&resolver->place_index);
    site_index_free(&resolver->site_index);
    map_free(&resolver->inlined_index);
    map_free(&resolver->chain_index);
    map_free(&resolver->instrumented);
    map_free(&resolver->image_callees);
    lineage_free(&resolver->lineage);
}

static const char *build_id_text(struct profile *profile, const struct image_module *module)
{
    struct writer text = {0};

    for (size_t index = 0; index < module->fields.build_id_size; index++)
        write_format(&text, "%02x", module->build_id[index]);

    const char *result = text.bytes.count ? intern(&profile->strings, writer_text(&text)) : NULL;

    writer_finish(&text);
    return result;
}

// Earlier runtimes took the loader's name for the vDSO to be a file's.
static const char *path_of(const struct image_module *module)
{
    return strcmp(file_name_of(module->path), "linux-vdso.so.1") == 0 ? VDSO_PATH : module->path;
}

static uint32_t add_module(struct resolver *resolver, const struct image_module *logged)
{
    struct profile *profile = resolver->profile;
    const char *path = path_of(logged);
    struct binary_identity identity = {
        .path = path,
        .build_id = logged->build_id,
        .build_id_size = logged->fields.build_id_size,
        .file_size = logged->fields.file_size,
        .file_modified_ns = logged->fields.file_modified_ns,
    };
    struct binary *binary = symbolizer_open(resolver->symbolizer, &identity);
    const char *build_id = build_id_text(profile, logged);
    // Copies of a binary are one module, but one that is missing must not hide one that is found.
    uint32_t *slot =
        map_slot(&resolver->module_index, build_id ? (uintptr_t)build_id : (uintptr_t)binary,
                 binary_status(binary)->state == BINARY_FOUND);

    if (binary_status(binary)->server_problem)
        profile_warn(profile, "%s", binary_status(binary)->server_problem);
    if (*slot == NONE) {
        struct module module = {.name = intern(&profile->strings, file_name_of(path)),
                                .path = intern(&profile->strings, path),
                                .build_id = build_id,
                                .built_unix_ns = amount_of_unsigned(identity.file_modified_ns)};

        *slot = array_append(&profile->modules, module);
        array_append(&resolver->modules, (struct module_state){.binary = binary});
    }
    return *slot;
}

void resolver_enter(struct resolver *resolver, const struct image *image, uint32_t process)
{
    struct map mapped = {0};

    resolver->image = image;
    resolver->process = process;
    lineage_enter(&resolver->lineage, &image->file.header,
                  &resolver->profile->processes.items[process]);
    resolver->image_modules.count = 0;
    map_free(&resolver->image_callees);
    array_each(logged, &image->modules) {
        struct mapping mapping = {.process = process,
                                  .module = add_module(resolver, logged),
                                  .start = logged->fields.start,
                                  .end = logged->fields.end,
                                  .load_bias = logged->fields.load_bias};
        size_t count = mapped.count;

        array_append(&resolver->image_modules, mapping.module);
        // A sampler outside logs for itself the modules that the program logs too.
        if (!(image->file.header.flags & TRACE_PROCESS_SAMPLED_OUTSIDE) ||
            map_number(&mapped, mapping.module, mapping.load_bias) == count)
            array_append(&resolver->profile->mappings, mapping);
    }
    map_free(&mapped);
}

uint32_t resolver_module(const struct resolver *resolver, uint16_t id)
{
    uint32_t index = image_find_module(resolver->image, id);

    return index == MAP_ABSENT ? NONE : resolver->image_modules.items[index];
}

struct source resolver_source(struct profile *profile, struct source_line source)
{
    return (struct source){intern(&profile->strings, source.file), source.file ? source.line : 0};
}

// For those that are known by their names alone, which are interned.
static uint32_t find_by_name(struct resolver *resolver, uint64_t key, struct function function)
{
    uint32_t *slot = map_slot(&resolver->function_index, key, (uintptr_t)function.name);

    function.symbol = function.signature = function.name;
    if (*slot == NONE)
        *slot = array_append(&resolver->profile->functions, function);
    return *slot;
}

uint32_t resolver_marker(struct resolver *resolver, const char *name)
{
    name = intern(&resolver->profile->strings, name);
    return find_by_name(resolver, KEY_OF_MARKER,
                        (struct function){.name = name, .module = NONE, .is_marker = true});
}

uint32_t resolver_group(struct resolver *resolver, uint32_t module, const char *name)
{
    return find_by_name(resolver, KEY_OF_GROUP(module),
                        (struct function){.name = name, .module = module});
}

// One for all processes, wherever and however often the code was placed.
static uint32_t given_function(struct resolver *resolver, enum function_kind kind, const char *name)
{
    name = intern(&resolver->profile->strings, name);
    return find_by_name(resolver, KEY_OF_GIVEN(kind),
                        (struct function){.name = name, .module = NONE, .kind = kind});
}

uint32_t resolver_mapped_function(struct resolver *resolver, uint64_t address)
{
    struct profile *profile = resolver->profile;
    const struct process *process = &profile->processes.items[resolver->process];
    struct map_search search = {resolver->directories, resolver->directory_count, process->trace,
                                process->host};
    // Where one image stands for many processes, it is not known whose an address is.
    const char *name = resolver->image->stands_for > 1
                           ? NULL
                           : lineage_name(&resolver->lineage, profile, &search, address);

    return name ? given_function(resolver, FUNCTION_GENERATED, name) : NONE;
}

// The trace has the names of the kernel's functions, so its module needs no binary.
static uint32_t kernel_function(struct resolver *resolver, const char *name)
{
    struct profile *profile = resolver->profile;
    uint32_t module = add_module(resolver, &(struct image_module){.path = "[kernel]"});
    uint32_t function = resolver_group(resolver, module, intern(&profile->strings, name));

    profile->functions.items[function].is_uncounted = true;
    return function;
}

static uint32_t function_of_name(struct resolver *resolver, uint64_t id)
{
    const struct image_name *name = image_find_name(resolver->image, id);

    if (name && name->kind == TRACE_NAME_KERNEL)
        return kernel_function(resolver, name->text);
    return given_function(
        resolver, name && name->kind == TRACE_NAME_CODE ? FUNCTION_GENERATED : FUNCTION_REGION,
        !name         ? "[lost name]"
        : *name->text ? name->text
                      : "[no name]");
}

uint32_t resolver_unnamed_function(struct resolver *resolver, uint32_t module, uint64_t address)
{
    struct profile *profile = resolver->profile;
    uint32_t *slot = map_slot(&resolver->function_index, module, address);

    if (*slot == NONE) {
        const char *name = intern_format(
            &profile->strings, "%s+0x%" PRIx64,
            module == NONE ? "[unknown]" : profile->modules.items[module].name, address);

        *slot = array_append(&profile->functions,
                             (struct function){address, name, name, name, .module = module});
    }
    return *slot;
}

uint32_t resolver_named_function(struct resolver *resolver, uint32_t module,
                                 const struct symbol *symbol)
{
    struct profile *profile = resolver->profile;
    const char *linked = intern(&profile->strings, symbol->symbol);
    uint32_t *slot =
        symbol->imported
            ? map_slot(&resolver->function_index, KEY_OF_IMPORT(module), (uintptr_t)linked)
            : map_slot(&resolver->function_index, module, symbol->address);

    if (*slot == NONE) {
        struct function function = {.name = intern(&profile->strings, symbol->name),
                                    .symbol = linked,
                                    .signature = intern(&profile->strings, symbol->signature),
                                    .address = symbol->imported ? 0 : symbol->address,
                                    .source = resolver_source(profile, symbol->source),
                                    .module = module};
        struct wrapped_code wrapped;

        if (function.address &&
            binary_wrapped_code(resolver->modules.items[module].binary, symbol, &wrapped)) {
            function.linked_name = function.name;
            function.linked_file = function.source.file;
            function.name = intern(&profile->strings, wrapped.name);
            function.source = resolver_source(profile, wrapped.source);
        }
        *slot = array_append(&profile->functions, function);
    }
    return *slot;
}

const char *resolver_variable(struct resolver *resolver, uint32_t module, uint64_t address)
{
    uint64_t offset = 0;
    const char *name =
        module == NONE ? NULL
                       : binary_variable(resolver->modules.items[module].binary, address, &offset);

    if (!name || offset == 0)
        return intern(&resolver->profile->strings, name);
    return intern_format(&resolver->profile->strings, "%s+0x%" PRIx64, name, offset);
}

static uint32_t exported_function(struct resolver *resolver, uint32_t module, const char *name)
{
    const struct symbol *symbol =
        module == NONE ? NULL : binary_export(resolver->modules.items[module].binary, name);

    return symbol ? resolver_named_function(resolver, module, symbol) : NONE;
}

// Of several modules that export the name, the one that called the hook is the one that ran.
static uint32_t imported_function(struct resolver *resolver, const char *name, uint32_t hook_module)
{
    uint32_t function = exported_function(resolver, hook_module, name);

    for (size_t index = 0; function == NONE && index < resolver->image_modules.count; index++)
        function = exported_function(resolver, resolver->image_modules.items[index], name);
    return function;
}

static uint32_t find_callee(struct resolver *resolver, const struct trace_record *record)
{
    uint32_t module = resolver_module(resolver, record->callee_module);

    if (module == NONE) {
        uint32_t mapped = resolver_mapped_function(resolver, record->callee);

        return mapped != NONE ? mapped
                              : resolver_unnamed_function(resolver, module, record->callee);
    }

    struct module_state *state = &resolver->modules.items[module];
    const struct symbol *symbol = binary_function(state->binary, record->callee);
    uint32_t function = NONE;

    state->holds_functions = true;
    if (!symbol)
        return resolver_unnamed_function(resolver, module, record->callee);
    if (symbol->imported)
        function = imported_function(resolver, symbol->symbol,
                                     resolver_module(resolver, record->hook_site_module));
    return function != NONE ? function : resolver_named_function(resolver, module, symbol);
}

uint32_t resolver_callee(struct resolver *resolver, const struct trace_record *record)
{
    bool is_named = record->flags & TRACE_RECORD_NAMED;
    size_t known = resolver->profile->functions.count;
    uint32_t *slot =
        map_slot(&resolver->image_callees, is_named ? NONE : record->callee_module, record->callee);

    if (*slot == NONE)
        *slot =
            is_named ? function_of_name(resolver, record->callee) : find_callee(resolver, record);
    if (!(record->flags & TRACE_RECORD_SAMPLE) || *slot >= known)
        resolver->profile->functions.items[*slot].is_uncounted =
            record->flags & TRACE_RECORD_SAMPLE;
    return *slot;
}

bool resolver_is_relayed(struct resolver *resolver, const struct trace_record *record,
                         const struct trace_record *caller)
{
    uint32_t module = resolver_module(resolver, caller->callee_module);

    if (module == NONE || record->callee_module != caller->callee_module ||
        (record->flags | caller->flags) & TRACE_RECORD_NAMED)
        return false;

    struct binary *binary = resolver->modules.items[module].binary;

    return binary_is_relay(binary, caller->callee) &&
           binary_function(binary, caller->callee) == binary_function(binary, record->callee);
}
