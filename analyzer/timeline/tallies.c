#include "analyzer/timeline/tallies.h"

#include "analyzer/base/values.h"
#include "analyzer/model/rows.h"

#include <math.h>
#include <string.h>

enum { BIN_BITS = 5, LOWEST_EXPONENT = -1100 };

// What is known of a tally, by its number.
struct tally_place {
    const struct recorded_watch *watch;
    uint32_t
        overflowed; // a bit for each parameter of which some calls have no row of their value's
};

struct storing {
    struct profile *profile;
    const struct recording *recording;
    ARRAY(struct tally_place) tallies;
    struct map tally_index;
    struct row_index watches, rows, bins;
};

// The extremes are exact, and are written a moment apart from the buckets.
void bucket_bounds(const struct recording *recording, const struct trace_durations *durations,
                   uint32_t first, uint32_t last, int64_t *least_ns, int64_t *most_ns)
{
    int64_t least = (int64_t)trace_bucket_start(first, TRACE_FINE_BITS);
    int64_t most = last + 1 < TRACE_FINE_BUCKETS
                       ? (int64_t)trace_bucket_start(last + 1, TRACE_FINE_BITS) - 1
                       : amount_max(least, durations->max);

    *least_ns = ticks_to_ns(&recording->header, amount_clamp(durations->min, least, most));
    *most_ns = ticks_to_ns(&recording->header, amount_clamp(durations->max, least, most));
    *most_ns = amount_max(*most_ns, *least_ns);
}

static struct value_key key_of(const struct storing *work, const struct recorded_watch *watch,
                               unsigned position, enum value_kind kind)
{
    const struct trace_parameter *parameter = &trace_parameters(watch->signature)[position];
    bool is_result = position == watch->signature->argument_count;

    return (struct value_key){
        work->recording->process,
        watch->function,
        is_result ? POSITION_OF_RESULT : position,
        intern(&work->profile->strings, signature_text(watch->signature, parameter->name)),
        kind,
        NO_RANGE,
        intern(&work->profile->strings, "")};
}

static struct value_row empty_row(const struct storing *work, const struct recorded_watch *watch,
                                  unsigned position, enum value_kind kind)
{
    const struct trace_parameter *parameter = &trace_parameters(watch->signature)[position];
    struct value_key key = key_of(work, watch, position, kind);

    return (struct value_row){
        key,
        intern(&work->profile->strings, signature_text(watch->signature, parameter->type_name)),
        .least = {INT64_MAX, key.text}, .greatest = {INT64_MIN, key.text}, .min_ns = INT64_MAX};
}

static const char *text_of(struct profile *profile, const struct value *value)
{
    struct writer text = {0};

    write_value(&text, value);

    const char *interned = intern(&profile->strings, writer_text(&text));

    writer_finish(&text);
    return interned;
}

// As the runtime decides which values it sorts into ranges.
static bool has_ranges(const struct trace_parameter *parameter)
{
    return parameter->size <= sizeof(uint64_t) && parameter->enumerator_count == 0 &&
           (parameter->type == TRACE_TYPE_SIGNED || parameter->type == TRACE_TYPE_UNSIGNED ||
            parameter->type == TRACE_TYPE_FLOAT);
}

static int64_t range_of(long double number)
{
    int exponent;
    long double fraction = frexpl(fabsl(number), &exponent); // from a half to 1
    int64_t range = (int64_t)(exponent - LOWEST_EXPONENT) * RANGES_IN_OCTAVE +
                    (int64_t)((2 * fraction - 1) * RANGES_IN_OCTAVE);

    return number == 0 ? 0 : number < 0 ? -range : range;
}

static int64_t order_of(const struct value *value, long double number)
{
    double real = (double)number;
    int64_t bits;

    if (value->parameter->type != TRACE_TYPE_FLOAT)
        return (int64_t)(number + (value->parameter->type == TRACE_TYPE_SIGNED ? 0 : INT64_MIN));
    memcpy(&bits, &real, sizeof bits);
    return bits < 0 ? INT64_MIN - bits : bits;
}

// Returns its range, and makes it an end of the row; or NO_RANGE.
static int64_t take_number(struct storing *work, const struct value *value, struct value_end *end)
{
    long double number;

    if (!has_ranges(value->parameter) || !value_number(value, &number) || !isfinite(number))
        return NO_RANGE;
    *end = (struct value_end){order_of(value, number), text_of(work->profile, value)};
    return range_of(number);
}

static void describe_values(struct storing *work, const struct recorded_watch *watch,
                            const struct trace_value_row *source, struct value_row *row)
{
    const struct trace_parameter *parameter =
        &trace_parameters(watch->signature)[source->parameter];
    struct value value = {watch->signature, parameter, TRACE_VALUE_WHOLE, parameter->size,
                          (const uint8_t *)&source->least};

    if (row->key.kind == VALUES_ONE) {
        value = value_of_parameter(watch->signature, source->parameter, source->value,
                                   sizeof source->value);
        row->key.text = text_of(work->profile, &value);
        row->key.range = take_number(work, &value, &row->least);
        row->greatest = row->least;
    } else if (row->key.kind == VALUES_RANGE) {
        row->key.range = take_number(work, &value, &row->least);
        value.bytes = (const uint8_t *)&source->greatest;
        if (row->key.range == NO_RANGE || take_number(work, &value, &row->greatest) == NO_RANGE)
            *row = empty_row(work, watch, source->parameter, VALUES_REST);
    }
}

// The buckets may have been halved, so they give only the shape.
static void store_bins(struct storing *work, const struct trace_value_row *source,
                       const struct value_row *row)
{
    double sum = 0, so_far = 0;
    int64_t stored = 0, least_ns, most_ns;

    for (size_t bucket = 0; bucket < TRACE_COARSE_BUCKETS; bucket++)
        sum += source->buckets[bucket];
    for (uint32_t bucket = 0; bucket < TRACE_COARSE_BUCKETS; bucket++) {
        if (source->buckets[bucket] == 0)
            continue;
        so_far += source->buckets[bucket];
        bucket_bounds(work->recording, &source->durations, bucket * TRACE_FINE_IN_COARSE,
                      (bucket + 1) * TRACE_FINE_IN_COARSE - 1, &least_ns, &most_ns);

        int64_t middle_ns = least_ns + (most_ns - least_ns) / 2;
        struct value_bin bin = {row->key, trace_bucket(middle_ns, BIN_BITS),
                                amount_round((double)row->calls * (so_far / sum)) - stored,
                                middle_ns};

        stored += bin.count;
        if (bin.count > 0)
            rows_merge(work->profile, TABLE(value_bins), &work->bins, &bin);
    }
}

static struct tally_place *tally_of(const struct storing *work, const struct trace_value_row *row)
{
    uint32_t index = map_find(&work->tally_index, row->tally, 0);
    struct tally_place *tally = index != NONE ? &work->tallies.items[index] : NULL;

    return tally && tally->watch->signature &&
                   row->parameter < trace_parameter_count(tally->watch->signature)
               ? tally
               : NULL;
}

static void store_row(struct storing *work, const struct trace_value_row *source)
{
    const struct trace_header *header = &work->recording->header;
    const struct tally_place *tally = tally_of(work, source);

    if (!tally)
        return;

    struct value_row row = empty_row(work, tally->watch, source->parameter,
                                     source->kind == TRACE_VALUES_RANGE  ? VALUES_RANGE
                                     : source->kind <= TRACE_VALUES_LATE ? VALUES_ONE
                                                                         : VALUES_REST);

    describe_values(work, tally->watch, source, &row);
    row.calls = amount_of_unsigned(source->durations.calls);
    row.sum_ns = ticks_to_ns(header, amount_max(source->durations.sum, 0));
    row.max_ns = ticks_to_ns(header, amount_max(source->durations.max, 0));
    row.min_ns = amount_min(ticks_to_ns(header, amount_max(source->durations.min, 0)), row.max_ns);
    row.overflows = source->kind == TRACE_VALUES_ONE && tally->overflowed >> source->parameter & 1;
    rows_merge(work->profile, TABLE(value_rows), &work->rows, &row);
    store_bins(work, source, &row);
}

static void store_values(struct storing *work)
{
    const struct image_watches *kept = &work->recording->watches.kept;

    array_each(row, &kept->rows) {
        struct tally_place *tally = tally_of(work, *row);

        if (tally && (*row)->kind != TRACE_VALUES_ONE)
            tally->overflowed |= 1u << (*row)->parameter;
    }
    array_each(tally, &work->tallies) {
        const struct trace_signature *signature = tally->watch->signature;

        for (unsigned position = 0; signature && position < trace_parameter_count(signature);
             position++) {
            struct value_row rest = empty_row(work, tally->watch, position, VALUES_REST);

            rest.overflows = tally->overflowed >> position & 1;
            rows_merge(work->profile, TABLE(value_rows), &work->rows, &rest);
        }
    }
    array_each(row, &kept->rows)
        store_row(work, *row);
}

static void store_watch(struct storing *work, const struct recorded_watch *watch)
{
    const struct trace_watch *fields = watch->fields;
    struct watched_function row = {work->recording->process,
                                   watch->function,
                                   amount_of_unsigned(fields->dropped[TRACE_DROP_NO_ROOM]),
                                   amount_of_unsigned(fields->dropped[TRACE_DROP_IN_HOOK]),
                                   amount_of_unsigned(fields->dropped[TRACE_DROP_NO_END]),
                                   .lacks_values = watch->signature ? 0
                                                   : fields->flags & TRACE_WATCH_NOT_ASKED
                                                       ? LACKS_DESCRIBER
                                                       : LACKS_DEBUG_INFO};

    rows_merge(work->profile, TABLE(watches), &work->watches, &row);
}

void tallies_store(struct profile *profile, const struct recording *recording, const bool *chosen)
{
    const struct watches *watches = &recording->watches;
    struct storing work = {.profile = profile, .recording = recording};

    array_each(watch, &watches->all) {
        if (!chosen || chosen[watch->function])
            store_watch(&work, watch);
    }
    array_each(tally, &watches->kept.tallies) {
        const struct recorded_watch *watch = watch_numbered(watches, (*tally)->watch);

        if (watch && (!chosen || chosen[watch->function]))
            *map_slot(&work.tally_index, (*tally)->number, 0) =
                array_append(&work.tallies, (struct tally_place){watch, 0});
    }
    store_values(&work);
    array_free(&work.tallies);
    map_free(&work.tally_index);
    row_index_free(&work.watches);
    row_index_free(&work.rows);
    row_index_free(&work.bins);
}

void tallies_warn(struct profile *profile, const struct recording *recording)
{
    const struct image_watches *kept = &recording->watches.kept;

    if (kept->is_damaged)
        profile_warn_of_topic(profile, TOPIC_TIMELINE, true,
                              memory_format("%s is damaged, and some watched calls are left out.",
                                            profile->processes.items[recording->process].trace));
    if (kept->left_out > 0)
        profile_warn_of_topic(profile, TOPIC_TIMELINE, true,
                              memory_format("--watch matched %s functions, and only the first %s "
                                            "were watched. Give it a narrower pattern.",
                                            readable_count(kept->matched).text,
                                            readable_count(TRACE_MOST_WATCHES).text));
}
