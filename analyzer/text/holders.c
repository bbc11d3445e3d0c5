// The holders as a tree: each root, and below it the allocation paths whose blocks it kept.
#include "analyzer/load/holders.h"
#include "analyzer/text/outline.h"
#include "analyzer/text/view.h"

static void expand(void *context, const struct branch *parent, struct branches *children)
{
    struct report *report = context;
    const struct holders *holders = report->options->study_state;
    const struct holder *all = holders->all.items;

    for (uint32_t index = all[parent ? parent->figures.index : 0].child; index != NONE;
         index = all[index].sibling) {
        const struct holder *holder = &all[index];

        if (holder->blocks == 0 && holder->child == NONE)
            continue;

        struct branch child = {
            .figures = {.name = holder->name ? holder->name : report_stack(report, holder->path),
                        .self = holder->bytes,
                        .total = holder->held_bytes,
                        .calls = holder->blocks,
                        .index = index},
            .note = holder->name ? report_source(report, (struct source){0}, holder->module)
                                 : report_site(report, holder->site)};

        array_append(&children->rows, child);
    }
}

void view_holders(struct report *report)
{
    const struct holders *holders = report->options->study_state;

    report->metric = METRIC_LIVE_BYTES;
    report->whole = holders->all.items[0].held_bytes;
    if (holders->unscanned > 0)
        report_note(report, "Left out: %zu %s whose heap was not scanned.", holders->unscanned,
                    plural((int64_t)holders->unscanned, "process", "processes"));
    outline_write(&(struct outline){.report = report,
                                    .tree = report,
                                    .expand = expand,
                                    .whole = report->whole,
                                    .has_self = true,
                                    .name_heading = "Root, then who allocated what it holds",
                                    .weight_heading = "Held",
                                    .count_heading = "Blocks",
                                    .relation = "holding",
                                    .usual_roots = SIZE_MAX,
                                    .usual_depth = SIZE_MAX});
}
