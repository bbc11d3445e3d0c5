#include "analyzer/coverage/survey.h"

#include "analyzer/base/progress.h"
#include "analyzer/coverage/line_counts.h"

#include <string.h>

// A machine function, with its clones and its cold part.
struct body {
    const struct symbol *symbol;
    bool has_entry_hook, has_block_hook;
    bool has_run;
    bool is_programs; // not cprof's own
    bool is_resolver; // it may run before anything can be recorded
    int64_t entries;
};

struct survey {
    struct coverage *coverage;
    uint32_t module;
    struct binary *binary;
    const struct module_evidence *evidence;
    struct flow_graph *graph;
    bool has_hooks;

    ARRAY(struct body) bodies;
    struct map body_index;         // by symbol
    ARRAY(struct routine) counted; // those in the graph
    struct sightings hooked, ran;  // inlined instances: with an entry hook; with their counts
    struct map origins;            // to the coverage's functions
};

// NULL outside any function.
static struct body *body_at(struct survey *survey, uint64_t address)
{
    const struct symbol *symbol = binary_function(survey->binary, address);

    if (!symbol || symbol->imported)
        return NULL;

    uint32_t index = map_find_or_append(&survey->body_index, (uintptr_t)symbol, 0, &survey->bodies,
                                        (struct body){.symbol = symbol});

    return &survey->bodies.items[index];
}

// A hook that the loader binds may be libc's empty one, or another tool's.
static bool is_heard(const struct survey *survey, const struct step *step)
{
    if (step->role == ROLE_BLOCK_HOOK)
        return survey->evidence->blocks.list.count > 0;
    return step->role == ROLE_ENTRY_HOOK &&
           (!step->is_imported || survey->evidence->entries.list.count > 0);
}

static void note_entry_hook(struct survey *survey, struct body *body, const struct step *step)
{
    const struct inline_frame *frames;
    const struct sighting *entry = sightings_find(&survey->evidence->entries, step->end);

    if (binary_frames(survey->binary, step->end - 1, &frames) <= 1) {
        body->has_entry_hook = true;
        return;
    }
    sightings_add(&survey->hooked, frames[0].instance, 0);
    if (entry)
        sightings_add(&survey->ran, frames[0].instance, entry->count);
}

// clang gives no block hook to a function that goes straight to a call that cannot return.
static bool is_dead_end(const struct listing *listing)
{
    array_each(step, &listing->steps) {
        if (step->flow == FLOW_BRANCH || step->flow == FLOW_JUMP || step->flow == FLOW_RETURN)
            return false;
    }
    return true;
}

static void add_routine(struct survey *survey, const struct listing *listing)
{
    bool has_block_hook = false, has_entry_hook = false;

    array_each(step, &listing->steps) {
        struct body *body = is_heard(survey, step) ? body_at(survey, step->address) : NULL;

        if (!body)
            continue;
        survey->has_hooks = true;
        body->is_resolver |= listing->routine.is_resolver;
        if (step->role == ROLE_ENTRY_HOOK) {
            has_entry_hook = true;
            note_entry_hook(survey, body, step);
        } else {
            has_block_hook = body->has_block_hook = true;
            body->has_run |= sightings_count(&survey->evidence->blocks, step->end) > 0;
        }
    }
    if (listing->is_whole &&
        (has_block_hook ||
         (has_entry_hook && survey->evidence->blocks.list.count > 0 && is_dead_end(listing)))) {
        flow_add_routine(survey->graph, listing);
        array_append(&survey->counted, listing->routine);
    }
}

// What a compiler writes of its own accord has the line of whatever came last, or of another
// function.
static bool is_compilers_own(const struct symbol *symbol)
{
    static const char *const prefixes[] = {
        "_GLOBAL__",     "_Z41__static_initialization_and_destruction_",
        "__cxx_global_", "__clang_call_terminate",
        "_ZTW",          "_ZTH",
        "__tls_init",    "__tcf_",
    };

    for (size_t index = 0; index < COUNT_OF(prefixes); index++) {
        if (strncmp(symbol->symbol, prefixes[index], strlen(prefixes[index])) == 0)
            return true;
    }
    return false;
}

static void add_lines(struct survey *survey, const struct routine *routine)
{
    struct body *body = body_at(survey, routine->start);
    struct source definition = {0};

    if (!body || routine->is_thunk || is_compilers_own(body->symbol))
        return;
    survey->coverage->limits.has_optimised_lines |=
        binary_is_optimised(survey->binary, routine->start);
    if (body->symbol->address == routine->start) {
        definition = coverage_source(survey->coverage, body->symbol->source);
        body->entries = amount_max(flow_count(survey->graph, routine->start), 0);
    }
    count_lines(survey->coverage, survey->binary, survey->graph, routine, definition, &survey->ran);
}

// Why the body may have run unseen.
static unsigned doubts_of(const struct survey *survey, const struct body *body)
{
    unsigned doubts = survey->coverage->evidence.doubts;

    if (body->is_resolver || (!body->has_block_hook && !body->has_entry_hook))
        return DOUBT_NO_HOOKS;
    return body->has_block_hook ? doubts & ~DOUBT_FILTERED : doubts;
}

// Code with neither hooks nor lines is the toolchain's, or a library's.
static void add_body(struct survey *survey, const struct body *body)
{
    const struct symbol *symbol = body->symbol;
    unsigned doubts = doubts_of(survey, body);

    if (!body->is_programs || is_compilers_own(symbol) ||
        (doubts & DOUBT_NO_HOOKS && !symbol->source.file))
        return;

    uint32_t index = coverage_function(survey->coverage, survey->module, symbol);
    struct covered_function *function = &survey->coverage->profile->covered_functions.items[index];

    if (!(doubts & DOUBT_NO_HOOKS) && survey->hooked.list.count == 0)
        survey->coverage->limits.has_optimised_calls |=
            binary_is_optimised(survey->binary, symbol->address);
    function->has_run |= body->has_run;
    function->doubts |= doubts;
    amount_add(&function->entries, body->entries);
    *map_slot(&survey->origins, binary_origin(survey->binary, symbol->address), 0) = index;
}

static uint32_t function_of_copy(struct survey *survey, const struct inlined_copy *copy)
{
    uint32_t *slot = map_slot(&survey->origins, copy->origin, 0);

    if (*slot == NONE && coverage_source(survey->coverage, copy->source).file) {
        struct symbol symbol = binary_name_symbol(survey->binary, copy->symbol);

        symbol.source = copy->source;
        if (!is_compilers_own(&symbol))
            *slot = coverage_function(survey->coverage, survey->module, &symbol);
    }
    return *slot;
}

// What is left of a copy without a hook may be just a branch of it: that says nothing of the rest.
static void add_inlined_copy(void *context, const struct inlined_copy *copy)
{
    struct survey *survey = context;
    const struct body *host = body_at(survey, copy->host);
    uint32_t index = host && host->is_programs ? function_of_copy(survey, copy) : NONE;

    if (index == NONE)
        return;

    struct covered_function *function = &survey->coverage->profile->covered_functions.items[index];
    const struct sighting *run = sightings_find(&survey->ran, copy->instance);
    unsigned doubts = doubts_of(survey, host);

    if (run) {
        function->has_run = true;
        amount_add(&function->entries, run->count);
    } else if (sightings_find(&survey->hooked, copy->instance)) {
        function->doubts |= survey->coverage->evidence.doubts;
    } else {
        function->doubts |= host->has_run && !(doubts & DOUBT_NO_HOOKS) ? DOUBT_INLINED : doubts;
    }
}

static void read_code(struct survey *survey)
{
    struct listing listing = {0};
    struct routine routine;

    for (size_t position = 0; binary_next_routine(survey->binary, &position, &routine);) {
        listing_read(&listing, survey->binary, &routine);
        add_routine(survey, &listing);
    }
    array_free(&listing.steps);
}

static void judge_code(struct survey *survey)
{
    struct routine routine;

    for (size_t position = 0; binary_next_routine(survey->binary, &position, &routine);) {
        struct body *body = body_at(survey, routine.start);

        if (body)
            body->is_programs = true;
    }
    array_each(place, &survey->evidence->places.list) {
        struct body *body = body_at(survey, place->address);

        if (body)
            body->has_run = true;
    }
    flow_solve(survey->graph, survey->binary);
    array_each(counted, &survey->counted)
        add_lines(survey, counted);
    array_each(body, &survey->bodies)
        add_body(survey, body);
    binary_visit_inlined(survey->binary, add_inlined_copy, survey);
}

// False if it has no hooks that were heard.
static bool survey_code(struct coverage *coverage, uint32_t module, struct binary *binary)
{
    const struct module_evidence *evidence = &coverage->evidence.modules.items[module];
    struct survey survey = {coverage, module, binary, evidence,
                            .graph = flow_create(&coverage->evidence, evidence)};

    read_code(&survey);
    if (survey.has_hooks)
        judge_code(&survey);
    flow_destroy(survey.graph);
    array_free(&survey.bodies);
    array_free(&survey.counted);
    map_free(&survey.body_index);
    map_free(&survey.origins);
    sightings_free(&survey.hooked);
    sightings_free(&survey.ran);
    return survey.has_hooks;
}

static void survey_module(struct coverage *coverage, struct resolver *resolver, uint32_t module)
{
    const struct module_evidence *evidence = &coverage->evidence.modules.items[module];
    struct binary *binary = resolver->modules.items[module].binary;
    const struct binary_status *status = binary_status(binary);
    const char *name = resolver->profile->modules.items[module].name, *lack = NULL;

    if (status->state != BINARY_FOUND)
        lack = "the binary that ran is not at hand";
    else if (!binary_has_code(binary))
        lack = "a debug file holds no code. Point --symbols at the binary too";
    else if (!status->has_symbols)
        lack = "it is stripped. Point --symbols at its debug file";
    else if (!survey_code(coverage, module, binary))
        lack = "its calls of the hooks were not recognised";
    else if (!status->has_lines)
        profile_warn_of_topic(
            resolver->profile, TOPIC_COVERAGE, false,
            memory_format(
                "%s has no debug information, so its files, lines and inlined functions are "
                "unknown: compile with -g.",
                name));

    struct module *row = &resolver->profile->modules.items[module];

    row->is_covered = !lack;
    row->was_unreadable = lack && evidence->entries.list.count + evidence->blocks.list.count > 0;
    if (row->was_unreadable)
        profile_warn_of_topic(resolver->profile, TOPIC_COVERAGE, false,
                              memory_format("The coverage of %s is unknown: %s.", name, lack));
}

static void add_calls(struct coverage *coverage)
{
    array_each(called, &coverage->evidence.functions.list) {
        const struct function *own = &coverage->profile->functions.items[called->address];
        struct symbol symbol = {own->address, own->symbol,
                                .source = {own->source.file, own->source.line}};
        struct covered_function *function = coverage_find(coverage, own->module, &symbol);

        if (function) {
            function->has_run = true;
            amount_add(&function->calls, called->count);
        }
    }
}

void coverage_survey(struct coverage *coverage, struct resolver *resolver)
{
    coverage->profile = resolver->profile;
    if (!coverage->profile->complete)
        coverage->evidence.doubts |= DOUBT_LOST;
    for (uint32_t module = 0; module < coverage->evidence.modules.count; module++) {
        progress_report("Reading code", module, coverage->evidence.modules.count);
        survey_module(coverage, resolver, module);
    }
    add_calls(coverage);
    coverage->limits.doubts = coverage->evidence.doubts;
    array_append(&coverage->profile->coverage_limits, coverage->limits);
}
