#include "analyzer/text/leads.h"

const struct own_lines *report_own_lines(struct report *report)
{
    if (!report->own_lines.profile)
        report->own_lines = own_lines_of(report->profile);
    return &report->own_lines;
}

struct table_row row_with_place(struct table_row row, struct row_place place)
{
    if (place.note) {
        row.lead = place.lead;
        row.note = place.note;
    }
    return row;
}

struct row_place report_own_site(struct report *report, uint32_t path, uint32_t site)
{
    struct own_line line = own_line_at(report_own_lines(report), path, site);

    if (line.site == NONE || line.site == site)
        return (struct row_place){.note = report_site(report, site)};
    return (struct row_place){"from ", report_site(report, line.site)};
}

struct row_place report_lead(struct report *report, uint32_t function, struct lead lead,
                             int64_t value)
{
    bool is_library = report_own_lines(report)->is_library_function[function];

    if (lead.value == 0 || (!is_library && lead.value <= value / 2))
        return (struct row_place){0};

    int64_t percent =
        amount_round(100 * (double)lead.value / (double)amount_max(value, lead.value));
    const char *word = lead.line.function == function ? "at " : "from ";

    return (struct row_place){percent == 100 ? word
                                             : report_format(report, "%d%% %s", (int)percent, word),
                              report_site(report, lead.line.site)};
}
