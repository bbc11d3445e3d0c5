#include "analyzer/cli/excerpt_options.h"

#include "analyzer/text/view.h"
#include "analyzer/views/durations.h"
#include "typed.h"

#include <string.h>

enum { SECOND_NS = 1000000000 };

// A moment may be pasted from a report, with the spaces and the "<" that it has there.
static bool parse_moment(const char *option, const char *value, int64_t *ns, struct error *error)
{
    uint64_t parsed = 0;
    bool is_valid = typed_amount(value + strspn(value, " \t<+"), TYPED_TIME, SECOND_NS, &parsed);

    *ns = amount_of_unsigned(parsed);
    return is_valid ||
           error_set(error,
                     "%s needs a time since the start, such as 0.4129 or 412.9ms%s; not '%s'.",
                     option, strchr(value, ',') ? ", with a point and no commas" : "", value);
}

static bool set_since(struct options *options, const char *value, struct error *error)
{
    options->export.excerpt.has_since = true;
    return parse_moment("--since", value, &options->export.excerpt.since_ns, error);
}

static bool set_until(struct options *options, const char *value, struct error *error)
{
    options->export.excerpt.has_until = true;
    return parse_moment("--until", value, &options->export.excerpt.until_ns, error);
}

static bool set_call(struct options *options, const char *value, struct error *error)
{
    uint64_t number;
    bool is_number = typed_whole(value + strspn(value, " #"), TYPED_COUNT, 1, &number);

    options->export.excerpt.call = number;
    return (is_number && number >= 1 && number <= MOST_SLOW_CALLS) ||
           error_set(error,
                     "--call needs a call's number in --view slowest, from 1 to %d; not '%s'.",
                     MOST_SLOW_CALLS, value);
}

static const struct option table[] = {
    {"since", 0, "TIME", set_since, FORMAT_EXCERPT, "leave out all that came before it"},
    {"until", 0, "TIME", set_until, FORMAT_EXCERPT, "leave out all that came after it"},
    {"call", 0, "N", set_call, FORMAT_EXCERPT, "show only the Nth slowest call of --function"},
};

const struct option_group excerpt_options =
    OPTION_GROUP("Parts of a timeline (a TIME is seconds since the start, or has a unit)", table);

bool excerpt_options_check(const struct options *options, const struct view *view,
                           struct error *error)
{
    const struct excerpt_request *excerpt = &options->export.excerpt;
    const char *edge = excerpt->has_since ? "--since" : excerpt->has_until ? "--until" : NULL;

    if (edge && view && !(view->traits & VIEW_STREAMS_TIMELINE))
        return error_set(
            error, "%s does not apply to the %s view, only to --view replay and --format chrome.",
            edge, view->name);
    if (excerpt->call != 0 && view && !(view->traits & VIEW_TAKES_CALL))
        return error_set(error,
                         "--call does not apply to the %s view, only to --view slowest, --view "
                         "replay and --format chrome.",
                         view->name);
    if (excerpt->call != 0 && !options->function)
        return error_set(error, "--call needs --function, whose slowest calls it counts.");
    if (excerpt->call != 0 && edge)
        return error_set(error, "--call and %s each pick a part of the timeline. Give only one.",
                         edge);
    if (excerpt->call == 0 && options->function && !view)
        return error_set(error,
                         "--function does not apply to the %s format without --call. --focus "
                         "keeps all of a function's calls.",
                         options->format->name);
    if (excerpt->has_until && excerpt->until_ns <= excerpt->since_ns)
        return error_set(
            error, "the span is %s: --until must be later than second %s, and is second %s.",
            excerpt->until_ns == excerpt->since_ns ? "empty" : "reversed",
            readable_moment(excerpt->since_ns).text, readable_moment(excerpt->until_ns).text);
    return true;
}
