#include "analyzer/gate/condition.h"

#include "analyzer/base/names.h"
#include "analyzer/base/writer.h"
#include "analyzer/model/labels.h"
#include "typed.h"

#include <math.h>
#include <string.h>

#define SELF_PREFIX "self_"

static bool spells(const char *text, size_t size, const char *word)
{
    return strlen(word) == size && strncmp(text, word, size) == 0;
}

static bool parse_figure(struct gate *gate, const char *text, size_t size, struct error *error)
{
    const char *rest = typed_after_name(text, SELF_PREFIX);
    size_t skipped = rest && rest <= text + size ? strlen(SELF_PREFIX) : 0;
    struct writer names = {0};

    gate->is_self = skipped > 0;
    gate->metric = known_metric_named(text + skipped, size - skipped);
    if (gate->metric < known_metric_count)
        return true;
    for (size_t metric = 0; metric < known_metric_count; metric++)
        write_format(&names, "%s, ", known_metric_label(metric));
    error_set(error, "--fail-if '%s': there is no figure '%.*s'. Use %sor one of them after self_.",
              gate->text, (int)size, text, writer_text(&names));
    writer_finish(&names);
    return error_suggest(error, gate->is_self ? SELF_PREFIX : "",
                         known_metric_nearest(text + skipped, size - skipped));
}

static bool parse_limit(struct gate *gate, const char *text, struct error *error)
{
    bool is_time = known_metrics[gate->metric].unit == UNIT_NANOSECONDS;
    bool is_size = known_metrics[gate->metric].unit == UNIT_BYTES;
    enum typed_dimension dimension = is_time ? TYPED_TIME : is_size ? TYPED_BYTES : TYPED_COUNT;
    uint64_t amount;
    char *unit;

    if (is_time ? typed_amount(text, dimension, 0, &amount)
                : typed_whole(text, dimension, 1, &amount)) {
        gate->limit = (double)amount;
        return true;
    }
    gate->limit = strtod(text, &unit);
    gate->is_relative = typed_equals(unit, "%");
    if (unit != text && isfinite(gate->limit) && gate->limit >= 0) {
        uint64_t scale = typed_equals(unit, "") ? !is_time : typed_unit(unit, dimension);

        gate->limit = gate->is_relative ? gate->limit / 100 : gate->limit * (double)scale;
        if (gate->is_relative || scale != 0)
            return true;
    }
    return error_set(error, "--fail-if '%s': the limit is the rise allowed, as in 10%% or %s.",
                     gate->text,
                     is_time   ? "5ms (ns, us, ms or s)"
                     : is_size ? "64KiB (B, KiB, MiB or GiB)"
                               : "1000");
}

// A C++ name may hold both '>' and ':', so the text is taken apart from its end.
bool gate_parse(struct gate *gate, const char *text, struct error *error)
{
    const char *sign = strrchr(text, '>');

    text = typed_after_blanks(text);
    *gate = (struct gate){.text = text};
    if (!sign)
        return error_set(error,
                         "--fail-if needs [FUNCTION:]FIGURE>LIMIT, as in 'cpu>10%%' or "
                         "'parse:calls>0', in quotes for the shell; not '%s'.",
                         text);

    const char *colon = memrchr(text, ':', sign - text);
    const char *figure = colon ? colon + 1 : text, *end = sign;

    gate->function_size = colon ? (size_t)(colon - text) : 0;
    while (gate->function_size > 0 && typed_is_blank(text[gate->function_size - 1]))
        gate->function_size--;
    figure = typed_after_blanks(figure);
    while (end > figure && typed_is_blank(end[-1]))
        end--;
    return parse_figure(gate, figure, end - figure, error) && parse_limit(gate, sign + 1, error);
}

bool gate_names(const struct gate *gate, const struct function *function)
{
    return function && (spells(gate->text, gate->function_size, function->name) ||
                        spells(gate->text, gate->function_size, function->signature) ||
                        spells(gate->text, gate->function_size, function->symbol) ||
                        (function->linked_name &&
                         spells(gate->text, gate->function_size, function->linked_name)) ||
                        function_has_label(function, gate->text, gate->function_size));
}
