#include "analyzer/gate/condition.h"

#include "analyzer/base/names.h"
#include "analyzer/base/writer.h"
#include "analyzer/model/labels.h"
#include "duration.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define SELF_PREFIX "self_"

static bool spells(const char *text, size_t size, const char *word)
{
    return strlen(word) == size && strncmp(text, word, size) == 0;
}

static bool parse_figure(struct gate *gate, const char *text, size_t size, struct error *error)
{
    const char *rest = trace_after_name(text, SELF_PREFIX);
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
    return false;
}

static bool parse_limit(struct gate *gate, const char *text, struct error *error)
{
    static const struct {
        const char *name;
        double size;
    } sizes[] = {{"B", 1}, {"KiB", 0x1p10}, {"MiB", 0x1p20}, {"GiB", 0x1p30}};
    bool is_time = known_metrics[gate->metric].unit == UNIT_NANOSECONDS;
    bool is_size = known_metrics[gate->metric].unit == UNIT_BYTES;
    uint64_t nanoseconds;
    char *unit;

    if (is_time && duration_parse(text + strspn(text, " "), 0, &nanoseconds)) {
        gate->limit = (double)nanoseconds;
        return true;
    }
    gate->limit = strtod(text, &unit);
    if (unit != text && isfinite(gate->limit) && gate->limit >= 0) {
        unit += strspn(unit, " ");
        gate->is_relative = strcmp(unit, "%") == 0;
        if (gate->is_relative)
            gate->limit /= 100;
        if (gate->is_relative || (*unit == '\0' && !is_time))
            return true;
        for (size_t index = 0; is_size && index < COUNT_OF(sizes); index++) {
            if (strcmp(unit, sizes[index].name) == 0) {
                gate->limit *= sizes[index].size;
                return true;
            }
        }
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

    *gate = (struct gate){.text = text};
    if (!sign)
        return error_set(error,
                         "--fail-if needs [FUNCTION:]FIGURE>LIMIT, as in 'cpu>10%%' or "
                         "'parse:calls>0', in quotes for the shell; not '%s'.",
                         text);

    const char *colon = memrchr(text, ':', sign - text);
    const char *figure = colon ? colon + 1 : text, *end = sign;

    gate->function_size = colon ? (size_t)(colon - text) : 0;
    figure += strspn(figure, " ");
    while (end > figure && isspace((unsigned char)end[-1]))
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
