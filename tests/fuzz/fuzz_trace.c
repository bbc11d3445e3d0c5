// Feeds a trace or pack to its reader, the model, the views and each format, and checks what they
// promise.
#include "analyzer/export/format.h"
#include "analyzer/model/load.h"
#include "analyzer/text/view.h"
#include "analyzer/views/callers.h"
#include "analyzer/views/summary.h"
#include "tests/fuzz/filtering.h"
#include "tests/fuzz/keeping.h"
#include "trace_format.h"

#include <assert.h>
#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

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
        if (segment.type != TRACE_SEGMENT_RECORDS)
            memset(bytes + offset + sizeof segment, 0, sizeof(uint64_t));
    }
}

static void check_figures(const struct profile *profile)
{
    struct summary summary = summarize(profile);
    struct function_table functions;
    struct call_table calls;
    uint64_t self_ns = 0, calls_in = 0, calls_out = 0;

    function_table_build(&functions, profile);
    call_table_build(&calls, profile, &functions, METRIC_TIME);
    for (const struct function_row *row = functions.rows; row < functions.rows + functions.count;
         row++) {
        assert(0 <= row->self[METRIC_TIME] && row->self[METRIC_TIME] <= row->total[METRIC_TIME]);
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

// A pack could name any file as a source, so none is read.
static void export_one(const struct profile *profile, size_t variation)
{
    size_t choice = variation % (format_count + view_count);
    const struct format *format = &formats[choice < format_count ? choice : 0];
    struct export_options options = {
        .metric = profile_default_metric(profile),
        .per_thread = variation / 2 % 2 && format->options & FORMAT_PER_THREAD,
        .width = 30 + variation % 90,
        .least_share = -1,
        .omits_source = true,
        .view = choice < format_count ? NULL : &views[choice - format_count],
    };
    struct writer out = {0};
    struct error error = {0};

    if (!(options.view && strcmp(options.view->name, "source") == 0) &&
        view_check(profile, &options, &error))
        format->write(&out, profile, &options);
    for (const char *byte = writer_text(&out); !format->is_binary && *byte != '\0'; byte++)
        assert((unsigned char)*byte >= ' ' || *byte == '\n');
    writer_finish(&out);
    error_free(&error);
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
    struct load_request request = {.traces = (const char *[]){file.path}, .trace_count = 1};
    size_t variation = variation_of(bytes, size);
    struct profile profile;
    struct error error = {0};

    if (profile_load(&profile, &request, &error)) {
        check_figures(&profile);
        export_one(&profile, variation);
        if (variation % 7 == 0)
            check_keeping(&profile, variation);
        if (filter_arbitrarily(&profile, variation)) {
            check_figures(&profile);
            export_one(&profile, variation / 2);
        }
    } else {
        assert(error.message);
    }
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
