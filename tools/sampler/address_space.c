#include "tools/sampler/address_space.h"

#include "analyzer/base/memory.h"
#include "runtime/code/code_marks.h"

#include <string.h>

#define JUMP_THROUGH_SLOT "\xff\x25"
#define SYSTEM_CALL_AND_TEST "\x0f\x05\x48\x85\xc0"

enum { CACHED_SITES = 8192, LONGEST_ENTRY_CODE = 96 };

static uint64_t last_version;

static struct cached_site {
    uint64_t version;
    struct site site;
} cache[CACHED_SITES];

static void note_change(struct address_space *space)
{
    space->version = ++last_version;
}

struct mapped_module *mapped_module_new(struct binary *binary, uintptr_t load_bias,
                                        bool is_executable)
{
    struct mapped_module *added = memory_allocate(1, sizeof *added);

    added->module = (struct module){.start = binary->start + load_bias,
                                    .end = binary->end + load_bias,
                                    .load_bias = load_bias,
                                    .executable = is_executable};
    added->binary = binary;
    binary->users++;
    return added;
}

void mapped_module_free(struct mapped_module *module)
{
    binary_release(module->binary);
    free(module);
}

static struct mapped_module *find_or_add_module(struct address_space *space, struct binary *binary,
                                                uintptr_t load_bias, bool is_executable)
{
    array_each(known, &space->modules) {
        if ((*known)->binary == binary && (*known)->module.load_bias == load_bias)
            return *known;
    }

    struct mapped_module *added = mapped_module_new(binary, load_bias, is_executable);

    added->index = (uint32_t)array_append(&space->modules, added);
    return added;
}

struct mapped_module *space_program(const struct address_space *space)
{
    array_each(module, &space->modules) {
        if ((*module)->module.executable)
            return *module;
    }
    return NULL;
}

static void remove_code(struct address_space *space, uintptr_t start, uintptr_t end)
{
    for (size_t index = space->code.count; index-- > 0;) {
        struct code_range before = space->code.items[index], after = before;

        if (before.start >= end || before.end <= start)
            continue;
        space->code.items[index] = array_last(&space->code);
        space->code.count--;
        before.end = start;
        after.start = end;
        if (before.start < before.end)
            array_append(&space->code, before);
        if (after.start < after.end)
            array_append(&space->code, after);
        note_change(space);
    }
}

// Each change of a page's protection is reported as a mapping, and patching makes thousands.
static bool is_known(const struct address_space *space, struct code_range range)
{
    array_each(known, &space->code) {
        if (known->start <= range.start && known->end >= range.end)
            return known->inode == range.inode && known->file_start == range.file_start;
    }
    return false;
}

void space_map(struct address_space *space, uint32_t tid, const struct perf_mapping *mapping)
{
    struct code_range range = {mapping->start, mapping->start + mapping->size, NULL, mapping->inode,
                               mapping->start - mapping->offset};
    uintptr_t load_bias;

    if (mapping->offset == 0 && mapping->inode != 0)
        space->last_file = range;
    if (mapping->is_code && is_known(space, range))
        return;
    remove_code(space, range.start, range.end);

    uintptr_t header = space->last_file.inode == mapping->inode ? space->last_file.start : 0;
    struct binary *binary = mapping->is_code ? binary_open(tid, mapping, header) : NULL;

    if (binary && binary_find_bias(binary, mapping, &load_bias)) {
        // An exec maps the program before its loader.
        range.module = find_or_add_module(space, binary, load_bias, !space->has_code);
        array_append(&space->code, range);
        note_change(space);
    }
    space->has_code |= mapping->is_code;
    if (binary)
        binary_release(binary);
}

void space_note_runtime(struct address_space *space, uintptr_t start, uintptr_t end,
                        uintptr_t context_exit)
{
    space->runtime_start = start;
    space->runtime_end = end;
    space->context_exit = context_exit;
    note_change(space);
}

void space_note_stubs(struct address_space *space, uintptr_t start, uintptr_t end)
{
    array_append(&space->stubs, (struct code_range){.start = start, .end = end});
    note_change(space);
}

void space_copy(struct address_space *copy, const struct address_space *space)
{
    array_each(range, &space->code) {
        const struct mapped_module *module = range->module;

        array_append(&copy->code, *range);
        array_last(&copy->code).module = find_or_add_module(
            copy, module->binary, module->module.load_bias, module->module.executable);
    }
    copy->has_code = space->has_code;
    array_each(range, &space->stubs)
        array_append(&copy->stubs, *range);
    note_change(copy);
}

void space_free(struct address_space *space)
{
    array_each(module, &space->modules)
        mapped_module_free(*module);
    array_free(&space->modules);
    array_free(&space->code);
    array_free(&space->stubs);
    *space = (struct address_space){0};
}

static const struct code_range *range_at(const struct code_range *ranges, size_t count,
                                         uintptr_t address)
{
    for (size_t index = 0; index < count; index++) {
        if (address >= ranges[index].start && address < ranges[index].end)
            return &ranges[index];
    }
    return NULL;
}

#define has_bytes_at(binary, address, string) has_bytes(binary, address, string, sizeof(string) - 1)

static bool has_bytes(const struct binary *binary, uint64_t address, const char *bytes, size_t size)
{
    const uint8_t *found = binary_bytes(binary, address, size);

    return found && memcmp(found, bytes, size) == 0;
}

bool space_is_runtime(const struct address_space *space, uintptr_t address)
{
    return address >= space->runtime_start && address < space->runtime_end;
}

bool space_has_stub_at(const struct address_space *space, uintptr_t address)
{
    return range_at(space->stubs.items, space->stubs.count, address) != NULL;
}

static void describe_in_file(struct site *site, const struct binary *binary, uintptr_t load_bias)
{
    uint64_t address = site->address - load_bias;
    struct frame_rule *rule = &site->rule;

    *rule = frame_rule_find_within(binary->frame_tables, address + binary->bias, binary->low,
                                   binary->high);
    if (binary->go.size != 0 && go_frame_rule(&binary->go, address, rule))
        rule->function += binary->bias;
    site->returns_from_signal = has_bytes_at(binary, address + 1, ARCH_SIGNAL_RETURN);
    if (rule->function != 0) {
        uint64_t function = rule->function - binary->bias;

        site->is_profiler = has_bytes_at(binary, function - strlen(STUB_MARK), STUB_MARK);
        rule->function = function + load_bias;
    } else if (binary->entry != 0 && address - binary->entry < LONGEST_ENTRY_CODE) {
        rule->return_address.place = SAVED_NOWHERE; // the loader's start has no table
    } else if (ARCH_MACHINE == EM_X86_64 &&
               (has_bytes_at(binary, address, JUMP_THROUGH_SLOT) ||
                has_bytes_at(binary, address - 2, SYSTEM_CALL_AND_TEST))) {
        *rule = frame_rule_at_entry(); // nor has lld's PLT, or the end of libc's clone
    }
}

static const struct site *find_site(void *context, uintptr_t address)
{
    const struct address_space *space = context;
    uint64_t hash = trace_hash_word(space->version * TRACE_HASH_SEED, address);
    struct cached_site *cached = &cache[hash % CACHED_SITES];
    struct site *site = &cached->site;

    if (cached->version == space->version && site->address == address)
        return site;
    *cached = (struct cached_site){space->version, {.address = address}};

    const struct code_range *range = range_at(space->code.items, space->code.count, address);

    if (range) {
        site->module = &range->module->module;
        describe_in_file(site, range->module->binary, site->module->load_bias);
        // A runtime that has no trace does not tell which of its code is the program's time.
        site->is_profiler |= space->runtime_end != 0 ? space_is_runtime(space, address)
                                                     : range->module->binary->is_runtime;
    } else if (space_has_stub_at(space, address)) {
        site->rule = frame_rule_at_entry();
        site->is_profiler = true;
    }
    return site;
}

struct walker space_start_walk(struct address_space *space, struct registers at, const char *stack,
                               size_t size)
{
    return (struct walker){.find_site = find_site,
                           .sites = space,
                           .context_exit = space->context_exit,
                           .at = at,
                           .copy = stack,
                           .copy_start = at.sp,
                           .copy_size = size};
}
