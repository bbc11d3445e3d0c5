// pprof's profile.proto, with every metric. A location is a line of a function, with the inlined
// calls there, and a sample is one thread's use of one path. Fields may come in any order, so
// strings and locations are written when they are first needed.
#include "analyzer/encode/protobuf.h"
#include "analyzer/export/format.h"
#include "analyzer/export/labels.h"
#include "analyzer/export/light.h"
#include "analyzer/model/labels.h"
#include "analyzer/model/sites.h"
#include "analyzer/views/self_parts.h"
#include "analyzer/views/summary.h"

// The numbers of the messages' fields.
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING,
    PROFILE_TIME = 9,
    PROFILE_DURATION,
    PROFILE_COMMENT = 13,
    PROFILE_DEFAULT_SAMPLE_TYPE,
};
enum { VALUE_TYPE_NAME = 1, VALUE_TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_STRING };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_BUILD_ID, MAPPING_HAS_FUNCTIONS };
enum { MAPPING_HAS_FILES = 8, MAPPING_HAS_LINES, MAPPING_HAS_INLINED };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_SYMBOL, FUNCTION_FILE, FUNCTION_LINE };

struct pprof {
    const struct profile *profile;
    struct profile named; // has only its modules, and its functions followed by the inlined ones
    uint32_t *inlined;    // by inlined function: its index in `named`
    struct labels labels; // of `named`
    struct metric_list metrics;
    struct map strings, locations;
    uint32_t *call_locations;   // by path: where its parent calls it
    uint32_t thread;            // of the latest sample
    struct writer thread_label; // the field, ready to be copied into each sample
    struct writer body, message, part;
};

static uint32_t string_index(struct pprof *pprof, const char *text)
{
    const char *label = label_of(&pprof->labels, text);
    uint32_t *slot = map_slot(&pprof->strings, (uintptr_t)label, 0);

    if (*slot == NONE) {
        *slot = pprof->strings.count - 1;
        protobuf_string(&pprof->body, PROFILE_STRING, label);
    }
    return *slot;
}

static void add_text(struct pprof *pprof, int field, const char *text)
{
    protobuf_integer(&pprof->message, field, string_index(pprof, text));
}

static void end_message(struct pprof *pprof, int field)
{
    protobuf_nest(&pprof->body, field, &pprof->message);
}

// The inlined copies of a function and the copy that is called are one function to pprof.
static void name_functions(struct pprof *pprof, bool full_names)
{
    const struct profile *profile = pprof->profile;
    struct profile *named = &pprof->named;
    struct map called = {0};

    array_each(module, &profile->modules)
        array_append(&named->modules, *module);
    array_each(function, &profile->functions)
        *map_slot(&called, (uintptr_t)function->symbol,
                  map_pair(function->module, function->source.line)) =
            array_append(&named->functions, *function);
    array_each(inlined, &profile->inlined_functions) {
        uint32_t index = map_find(&called, (uintptr_t)inlined->symbol,
                                  map_pair(inlined->module, inlined->source.line));

        if (index == NONE || named->functions.items[index].source.file != inlined->source.file)
            index = array_append(&named->functions, inlined_as_function(inlined));
        pprof->inlined[inlined - profile->inlined_functions.items] = index;
    }
    if (named->functions.count > profile->functions.count)
        profile_label(named);
    labels_build(&pprof->labels, named, full_names);
    map_free(&called);
}

static void add_line(struct pprof *pprof, uint32_t function, struct source line)
{
    protobuf_integer(&pprof->part, LINE_FUNCTION, function + 1);
    protobuf_integer(&pprof->part, LINE_NUMBER,
                     line_in_file(pprof->named.functions.items[function].source, line));
    protobuf_nest(&pprof->message, LOCATION_LINE, &pprof->part);
}

static uint32_t location_id(struct pprof *pprof, uint32_t function, uint32_t site)
{
    const struct profile *profile = pprof->profile;
    const struct function *host = &profile->functions.items[function];
    uint32_t inlining =
        site == NONE || host->is_marker ? NONE : profile->sites.items[site].inlining;
    struct source line = site == NONE ? host->source : site_innermost(&profile->sites.items[site]);
    uint32_t *slot = map_slot(&pprof->locations, map_pair(function, inlining),
                              inlining == NONE ? line_in_file(host->source, line) : site);

    if (*slot != NONE)
        return *slot;
    *slot = pprof->locations.count;
    protobuf_integer(&pprof->message, LOCATION_ID, *slot);
    if (host->module != NONE)
        protobuf_integer(&pprof->message, LOCATION_MAPPING, host->module + 1);
    for (; inlining != NONE; inlining = profile->inlinings.items[inlining].outer) {
        add_line(pprof, pprof->inlined[profile->inlinings.items[inlining].function], line);
        line = profile->inlinings.items[inlining].call;
    }
    add_line(pprof, function, line);
    end_message(pprof, PROFILE_LOCATION);
    return *slot;
}

static void write_header(struct pprof *pprof, uint32_t chosen)
{
    const struct profile *profile = pprof->profile;
    struct summary summary = summarize(profile);

    string_index(pprof, ""); // must be string 0
    array_each(metric, &pprof->metrics) {
        add_text(pprof, VALUE_TYPE_NAME, profile_metric_label(profile, *metric));
        add_text(pprof, VALUE_TYPE_UNIT, unit_names[metric_at(profile, *metric)->unit]);
        end_message(pprof, PROFILE_SAMPLE_TYPE);
    }
    protobuf_integer(&pprof->body, PROFILE_DEFAULT_SAMPLE_TYPE,
                     string_index(pprof, profile_metric_label(profile, chosen)));
    protobuf_integer(&pprof->body, PROFILE_TIME, profile->processes.items[0].start_unix_ns);
    protobuf_integer(&pprof->body, PROFILE_DURATION, summary.wall_ns);
    protobuf_integer(&pprof->body, PROFILE_COMMENT, string_index(pprof, summary.command));
    if (profile->pairs != NONE)
        protobuf_integer(&pprof->body, PROFILE_COMMENT, string_index(pprof, PAIRS_LEGEND));
    if (summary.partial_calls > 0 || profile->lacks_some_calls)
        protobuf_integer(&pprof->body, PROFILE_COMMENT,
                         string_index(pprof, partial_calls_note(profile)));
    array_each(warning, &profile->warnings)
        protobuf_integer(&pprof->body, PROFILE_COMMENT, string_index(pprof, *warning));
}

// The flags keep pprof from looking for names in the binaries.
static void write_mappings(struct pprof *pprof)
{
    array_each(module, &pprof->profile->modules) {
        protobuf_integer(&pprof->message, MAPPING_ID, module - pprof->profile->modules.items + 1);
        add_text(pprof, MAPPING_FILE, module->path);
        add_text(pprof, MAPPING_BUILD_ID, module->build_id);
        protobuf_integer(&pprof->message, MAPPING_HAS_FUNCTIONS, true);
        protobuf_integer(&pprof->message, MAPPING_HAS_FILES, true);
        protobuf_integer(&pprof->message, MAPPING_HAS_LINES, true);
        protobuf_integer(&pprof->message, MAPPING_HAS_INLINED, true);
        end_message(pprof, PROFILE_MAPPING);
    }
}

static void write_functions(struct pprof *pprof)
{
    for (size_t index = 0; index < pprof->named.functions.count; index++) {
        const struct function *function = &pprof->named.functions.items[index];

        protobuf_integer(&pprof->message, FUNCTION_ID, index + 1);
        add_text(pprof, FUNCTION_NAME, pprof->labels.functions[index]);
        // pprof rewrites a name that equals its symbol, and cuts out what is in brackets.
        if (function->symbol != function->name)
            add_text(pprof, FUNCTION_SYMBOL, function->symbol);
        add_text(pprof, FUNCTION_FILE, function->source.file);
        protobuf_integer(&pprof->message, FUNCTION_LINE, function->source.line);
        end_message(pprof, PROFILE_FUNCTION);
    }
}

static void locate_calls(struct pprof *pprof)
{
    const struct path *paths = pprof->profile->paths.items;

    for (size_t path = 0; path < pprof->profile->paths.count; path++) {
        if (paths[path].parent != NONE)
            pprof->call_locations[path] =
                location_id(pprof, paths[paths[path].parent].function, paths[path].site);
    }
}

static void begin_thread(struct pprof *pprof, uint32_t thread)
{
    struct writer name = {0};

    pprof->thread = thread;
    write_thread_label(&name, pprof->profile, thread);
    add_text(pprof, LABEL_KEY, "thread");
    add_text(pprof, LABEL_STRING, writer_text(&name));
    writer_cut(&pprof->thread_label, 0);
    protobuf_nest(&pprof->thread_label, SAMPLE_LABEL, &pprof->message);
    writer_finish(&name);
}

static void write_sample(void *context, const struct self_part *self)
{
    struct pprof *pprof = context;
    const struct path *paths = pprof->profile->paths.items;
    uint32_t path = self->path;

    if (self->thread != pprof->thread)
        begin_thread(pprof, self->thread);
    protobuf_varint(&pprof->part, location_id(pprof, paths[path].function, self->site));
    for (; paths[path].parent != NONE; path = paths[path].parent)
        protobuf_varint(&pprof->part, pprof->call_locations[path]);
    protobuf_nest(&pprof->message, SAMPLE_LOCATIONS, &pprof->part);
    array_each(metric, &pprof->metrics)
        protobuf_varint(&pprof->part, self->amounts.values[*metric]);
    protobuf_nest(&pprof->message, SAMPLE_VALUES, &pprof->part);
    write_bytes(&pprof->message, pprof->thread_label.bytes.items, pprof->thread_label.bytes.count);
    end_message(pprof, PROFILE_SAMPLE);
}

void export_pprof(struct writer *out, const struct profile *profile,
                  const struct export_options *options)
{
    struct pprof pprof = {
        .profile = profile,
        .metrics = profile_distinct_metrics(profile),
        .thread = NONE,
        .inlined = memory_allocate(profile->inlined_functions.count, sizeof *pprof.inlined),
        .call_locations = memory_allocate(profile->paths.count, sizeof *pprof.call_locations),
    };

    name_functions(&pprof, options->full_names);
    write_header(&pprof, options->metric);
    write_mappings(&pprof);
    write_functions(&pprof);
    locate_calls(&pprof);
    visit_self_parts(profile, write_sample, &pprof);
    write_gzip(out, pprof.body.bytes.items, pprof.body.bytes.count);

    labels_free(&pprof.labels);
    profile_free(&pprof.named);
    free(pprof.inlined);
    map_free(&pprof.strings);
    map_free(&pprof.locations);
    free(pprof.call_locations);
    writer_finish(&pprof.thread_label);
    writer_finish(&pprof.body);
    writer_finish(&pprof.message);
    writer_finish(&pprof.part);
}
