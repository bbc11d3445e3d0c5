#include "analyzer/arguments/signature.h"

#include "analyzer/arguments/places.h"
#include "analyzer/arguments/signature_layout.h"
#include "analyzer/base/names.h"
#include "analyzer/symbols/binary.h"
#include "analyzer/symbols/code.h"

static struct bytes bytes_at(void *binary, uint64_t address)
{
    return machine_code_bytes(code_of(binary), address);
}

static struct bytes constants_at(void *binary, uint64_t address)
{
    return machine_code_constants(code_of(binary), address);
}

static bool calls_stack_failure(void *binary, const struct instruction *call)
{
    return starts_with(binary_destination(binary, call).symbol ?: "", "__stack_chk_fail");
}

// Whether each suffix is a number, or one of `words`, which has a dot before and after each.
static bool has_only_suffixes(const char *symbol, const char *words)
{
    for (const char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
        size_t length = 1 + strcspn(dot + 1, ".@");
        const char *word = words;
        while ((word = memmem(word, strlen(word), dot, length)) && word[length] != '.')
            word++;
        if (!word && strspn(dot + 1, "0123456789") < length - 1)
            return false;
    }
    return true;
}

// Link-time optimisation makes a symbol local, or gives it a suffix, before it changes a function.
static void judge_symbol(struct subject *subject, const struct table_entry *entry)
{
    const struct prototype *prototype = subject->prototype;
    if (!entry || entry->address != subject->start) {
        subject->may_be_changed = subject->may_lack_result = true;
    } else if (prototype->from_gcc) {
        subject->may_be_changed = entry->first_version == MAP_ABSENT &&
                                  !has_only_suffixes(entry->name, ".lto_priv.localalias.");
        subject->has_constants = strstr(entry->name, ".constprop");
        subject->may_lack_result =
            subject->may_be_changed && !has_only_suffixes(entry->name, ".lto_priv.constprop.");
    } else {
        subject->may_be_changed = subject->may_lack_result =
            entry->local || !prototype->is_external || strchr(entry->name, '.');
    }
}

struct trace_signature *signature_describe(struct binary *binary, uint64_t address)
{
    struct prototype prototype;
    if (!prototype_read(&prototype, debug_info_of(binary), address)) {
        prototype_free(&prototype);
        return NULL;
    }
    struct code_reader code = {binary, bytes_at, constants_at, calls_stack_failure};
    struct tracker *tracker = memory_allocate(1, sizeof *tracker);
    struct subject subject = {.prototype = &prototype, .start = address, .at_entry_site = tracker};
    struct places places = {
        .arguments = memory_allocate(prototype.parameters.count + 1, sizeof *places.arguments)};
    bool is_x86_64 = machine_code_is_x86_64(code_of(binary));

    judge_symbol(&subject, symbol_table_at(&binary->table, address));
    if (is_x86_64)
        subject.entry_site = track_to_first_call(tracker, &code, address);
    if (subject.entry_site) {
        places_find_arguments(&places, &subject);
        places_find_result(&places, &subject, &code);
    }
    struct trace_signature *signature = signature_lay_out(&subject, &places, is_x86_64);

    array_free(&places.exits);
    free(places.arguments);
    free(tracker);
    prototype_free(&prototype);
    return signature;
}
