// Feeds a trace or pack to its reader, the model, the views and each format, and checks what they
// promise.
#include "analyzer/cli/formats.h"
#include "analyzer/load/load.h"
#include "analyzer/ranks/pool.h"
#include "analyzer/timeline/timeline.h"
#include "analyzer/views/callers.h"
#include "analyzer/views/summary.h"
#include "tests/fuzz/filtering.h"
#include "tests/fuzz/keeping.h"
#include "trace_watch.h"

#include <assert.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// The reader waits for a sampler that a header says is still writing. Here there is none.
int usleep(useconds_t useconds)
{
    (void)useconds;
    return 0;
}

static bool has_seal(uint32_t type)
{
    return type == TRACE_SEGMENT_COMMAND || type == TRACE_SEGMENT_MODULE ||
           type == TRACE_SEGMENT_THREAD || type == TRACE_SEGMENT_NAME ||
           type == TRACE_SEGMENT_HOLDINGS;
}

// For these, no seal means no call.
static void reseal_watching(char *segment, uint32_t type, size_t room)
{
    if (type == TRACE_SEGMENT_WATCH && room >= sizeof(struct trace_watch)) {
        struct trace_watch watch;

        memcpy(&watch, segment, sizeof watch);
        for (size_t place = 0; place <= TRACE_SLOW_CALLS; place++) {
            if (watch.slowest[place].seal != 0)
                watch.slowest[place].seal = trace_slow_call_seal(&watch.slowest[place]);
        }
        memcpy(segment, &watch, sizeof watch);
    } else if (type == TRACE_SEGMENT_CALL_SAMPLES && room >= sizeof(struct trace_call_samples)) {
        struct trace_call_samples samples;

        memcpy(&samples, segment, sizeof samples);
        samples.seal = trace_call_samples_seal(&samples);
        memcpy(segment, &samples, sizeof samples);
    }
}

// Mutation alone would seldom get past the checks and seals to the code behind them.
static void excuse_checks(char *bytes, size_t size)
{
    struct trace_segment segment;

    memset(bytes + offsetof(struct trace_header, seal), 0, sizeof(uint64_t));
    for (size_t offset = sizeof(struct trace_header); offset + TRACE_ALIGNMENT <= size;
         offset += segment.size < TRACE_ALIGNMENT ? TRACE_ALIGNMENT : segment.size) {
        memcpy(&segment, bytes + offset, sizeof segment);
        segment.check = trace_segment_check(&segment, offset);
        memcpy(bytes + offset, &segment, sizeof segment);
        if (has_seal(segment.type))
            memset(bytes + offset + sizeof segment, 0, sizeof(uint64_t));
        reseal_watching(bytes + offset, segment.type, size - offset);
    }
}

static void check_figures(const struct profile *profile)
{
    struct summary summary = summarize(profile);
    struct function_table functions = function_table_of(profile);
    struct call_table calls = call_table_of(profile, &functions, METRIC_TIME);
    uint64_t self_ns = 0, calls_in = 0, calls_out = 0;

    for (const struct function_row *row = functions.rows; row < functions.rows + functions.count;
         row++) {
        for (uint32_t metric = 0; metric < MOST_METRICS; metric++)
            assert(0 <= row->self[metric] && row->self[metric] <= row->total[metric]);
        assert(0 <= row->min_ns && row->min_ns <= row->mean_ns && row->mean_ns <= row->max_ns);
        self_ns += row->self[METRIC_TIME];
        calls_in += row->calls;
    }
    for (size_t index = 0; index < calls.rows.count; index++)
        calls_out += calls.rows.items[index].calls;
    assert(summary.total_ns == INT64_MAX || self_ns == (uint64_t)summary.total_ns);
    assert(summary.calls == INT64_MAX ||
           (calls_in == (uint64_t)summary.calls && calls_in == calls_out));
    call_table_free(&calls);
    function_table_free(&functions);
}

// A format, or a view of the text format.
struct choice {
    const struct format *format;
    const struct view *view;
    enum topic topic;
    bool streams_timeline;
};

static struct choice choose(size_t variation)
{
    size_t index = variation % (format_count + view_count);

    if (index < format_count)
        return (struct choice){&formats[index], NULL, formats[index].topic,
                               formats[index].streams_timeline};
    index -= format_count;
    return (struct choice){&formats[0], &views[index], views[index].topic,
                           views[index].traits & VIEW_STREAMS_TIMELINE};
}

static uint32_t some_metric(const struct profile *profile, size_t variation)
{
    uint32_t metric = variation % profile->metrics.count;

    return profile_has_metric(profile, metric) ? metric : profile_default_metric(profile);
}

// A pack could name any file as a source, so none is read.
static void export_one(struct profile *profile, size_t variation,
                       const struct load_request *request)
{
    struct choice choice = choose(variation);
    struct export_options options = {
        .metric = some_metric(profile, variation / 3),
        .per_thread = variation / 2 % 2 && choice.format->options & FORMAT_PER_THREAD,
        .width = 30 + variation % 90,
        .screen = {30 + variation % 90, 10 + variation % 40},
        .repetition = {.processes = "", .rest = ""},
        .least_share = -1,
        .omits_source = true,
        .keeps_arguments = true,
        .view = choice.view,
        .timeline = request ? request->timeline : NULL,
    };
    struct writer out = {0};
    struct error error = {0};

    if ((request || !choice.topic) && !(choice.view && choice.view->write == view_source) &&
        (!choice.format->check || choice.format->check(profile, &options, &error)) &&
        view_check(profile, &options, &error))
        choice.format->write(&out, profile, &options);
    for (const char *byte = writer_text(&out); !choice.format->is_binary && *byte != '\0'; byte++)
        assert((unsigned char)*byte >= ' ' || *byte == '\n');
    writer_finish(&out);
    error_free(&error);
}

static void check_pooling(struct profile *profile, size_t variation)
{
    int64_t sums[MOST_METRICS];

    for (uint32_t metric = 0; metric < MOST_METRICS; metric++)
        sums[metric] = sum_of_metric(profile, metric);
    profile_pool(profile);
    for (uint32_t metric = 0; metric < MOST_METRICS; metric++)
        assert(sums[metric] == sum_of_metric(profile, metric));
    check_figures(profile);
    export_one(profile, variation, NULL);
}

static void check_profile(struct profile *profile, size_t variation)
{
    check_figures(profile);
    export_one(profile, variation, NULL);
    if (variation % 2 == 0 && profile_has_ranks(profile))
        check_pooling(profile, variation / 2 + 1);
    if (variation % 7 == 0)
        check_keeping(profile, variation);
    if (filter_arbitrarily(profile, variation)) {
        check_figures(profile);
        export_one(profile, variation / 2, NULL);
    }
}

// Doing everything with every input would leave time for few of them.
static size_t variation_of(const unsigned char *bytes, size_t size)
{
    size_t sum = 0;

    while (size-- > 0)
        sum += bytes[size];
    return sum;
}

static void analyze(const void *bytes, size_t size)
{
    struct held_file file = hold_file(bytes, size);
    size_t variation = variation_of(bytes, size);
    struct choice choice = choose(variation);
    struct timeline timeline = {0};
    struct load_request request = {.traces = (const char *[]){file.path},
                                   .trace_count = 1,
                                   .is_for_pack = !choice.topic && variation % 7 == 0,
                                   .topic = choice.topic,
                                   .filter = &(struct filter){0},
                                   .timeline = choice.streams_timeline ? &timeline : NULL};
    struct profile profile;
    struct error error = {0};

    if (!profile_load(&profile, &request, &error))
        assert(error.message);
    else if (choice.topic)
        export_one(&profile, variation, &request);
    else
        check_profile(&profile, variation);
    timeline_free(&timeline);
    error_free(&error);
    profile_free(&profile);
    close(file.descriptor);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    analyze(data, size);
    if (size >= sizeof(struct trace_header)) {
        char *copy = memcpy(memory_allocate(size, 1), data, size);

        if (!excuse_pack_checks(copy, size))
            excuse_checks(copy, size);
        analyze(copy, size);
        free(copy);
    }
    return 0;
}
