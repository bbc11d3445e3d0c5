#include "analyzer/page/changes.h"

#include "analyzer/diff/changed_lines.h"
#include "analyzer/export/diff_format.h"
#include "analyzer/export/diff_notes.h"

// A link needs a choice of line if it has several sites, or if the new side may lack it.
static void find_links(struct page_changes *changes, const struct comparison *comparison)
{
    struct map new_sites = {0}; // by caller and callee: one site of the new side

    for (enum side side = SIDE_COUNT; side-- > 0;) {
        const struct profile *profile = comparison->profiles[side];
        const uint32_t *rows = comparison->matches[side];

        array_each(edge, &profile->edges) {
            if (edge->caller == NONE || edge->site == NONE ||
                !profile->sites.items[edge->site].source.file)
                continue;

            struct compared_link link = {rows[profile->paths.items[edge->caller].function],
                                         rows[profile->paths.items[edge->callee].function],
                                         .is_by_calls = true, .scale = 1};
            uint32_t *known = map_slot(&new_sites, link.caller, link.callee);

            if (side == SIDE_NEW && *known == NONE)
                *known = edge->site;
            if (link.caller != NONE && link.callee != NONE &&
                (side == SIDE_NEW ? *known != edge->site : *known == NONE))
                map_find_or_append(&changes->link_index, link.caller, link.callee, &changes->links,
                                   link);
        }
    }
    map_free(&new_sites);
}

void page_changes_start(struct page_changes *changes, const struct comparison *comparison)
{
    find_links(changes, comparison);
    page_rows_start(&changes->changes);
    page_rows_start(&changes->verdicts);
    page_rows_start(&changes->changed_sites);
    json_open(&changes->page->json, "comparisons", '[');
}

static uint32_t site_of_line(const struct page_changes *changes,
                             const struct comparison *comparison, struct compared_line line)
{
    return line.source.file
               ? page_site_of(&changes->page->sources, comparison->profiles[line.side], line.site)
               : NONE;
}

static void write_summary(const struct page_changes *changes, const struct comparison *comparison)
{
    struct json *json = &changes->page->json;
    struct headline headline = headline_of_comparison(comparison, changes->options->filters);
    struct diff_notes notes = {.options = changes->options};

    diff_notes_add_lists(&notes, comparison);
    diff_notes_add_remarks(&notes, comparison);
    diff_notes_add_waiting(&notes, comparison);
    json_open(json, NULL, '{');
    json_integer(json, "verdict", comparison->stacks.items[0].total.verdict);
    page_texts(json, "facts", headline.facts.items, headline.facts.count);
    json_open(json, "notes", '[');
    array_each(note, &notes.list)
        page_texts(json, NULL, (const char *[]){*note->label ? note->label : "Calls", note->text},
                   2);
    json_close(json, ']');
    page_text(json, "noLinesNote", lacks_line_of_cause(comparison) ? NO_LINES_LEGEND : NULL);
    json_close(json, '}');
    diff_notes_free(&notes);
    headline_free(&headline);
}

static void write_change(struct json *json, const struct change *change)
{
    for (enum side side = 0; side < SIDE_COUNT; side++)
        json_number(json, NULL, change->values[side]);
    json_integer(json, NULL, change->verdict);
}

static void add_function(struct page_changes *changes, const struct comparison *comparison,
                         const struct compared_function *row)
{
    struct json *json = &changes->changes.json;
    const struct compared_link *origin = &row->origin;

    json_integer(json, NULL, row->rank);
    json_integer(json, NULL, is_large_enough(comparison, row, changes->options));
    json_integer(json, NULL, row->presence);
    json_integer(json, NULL, amount_round(row->own));
    json_integer(json, NULL, row->own_verdict);
    json_integer(json, NULL, row->is_cause);
    page_index(json, origin->caller == NONE ? NONE : changes->page_indices[origin->caller]);
    page_index(json, site_of_line(changes, comparison, origin->line));
    json_integer(json, NULL, origin->callee != NONE);
    write_change(json, &row->self);
    write_change(json, &row->total);
}

// A link that is a function's origin leads where the text report does.
static void add_changed_sites(struct page_changes *changes, const struct comparison *comparison)
{
    struct json *json = &changes->changed_sites.json;
    ARRAY(struct compared_link *) links = {0};

    array_each(link, &changes->links)
        array_append(&links, link);
    changed_lines_find(comparison, links.items, links.count);
    array_each(row, &comparison->functions) {
        uint32_t link = map_find(&changes->link_index, row->origin.caller, row->origin.callee);

        if (link != NONE && row->origin.callee == row - comparison->functions.items)
            changes->links.items[link].line = row->origin.line;
    }
    array_each(link, &changes->links) {
        page_index(json, changes->count);
        page_index(json, changes->page_indices[link->caller]);
        page_index(json, changes->page_indices[link->callee]);
        page_index(json, site_of_line(changes, comparison, link->line));
    }
    array_free(&links);
}

void page_changes_add(struct page_changes *changes, const struct comparison *comparison)
{
    write_summary(changes, comparison);
    for (size_t index = 0; index < comparison->functions.count; index++)
        add_function(changes, comparison, &comparison->functions.items[changes->functions[index]]);
    for (size_t node = 1; node < comparison->stacks.count; node++) {
        json_integer(&changes->verdicts.json, NULL, comparison->stacks.items[node].self.verdict);
        json_integer(&changes->verdicts.json, NULL, comparison->stacks.items[node].total.verdict);
    }
    add_changed_sites(changes, comparison);
    changes->count++;
}

void page_changes_finish(struct page_changes *changes)
{
    struct json *json = &changes->page->json;

    json_close(json, ']');
    page_rows_finish(&changes->changes, json, "changes",
                     (const char *[]){"rank", "isLarge", "presence", "own", "ownVerdict", "isCause",
                                      "origin", "originSite", "originIsCall", "selfBefore",
                                      "selfNow", "selfVerdict", "totalBefore", "totalNow",
                                      "totalVerdict", NULL});
    page_rows_finish(&changes->verdicts, json, "verdicts", (const char *[]){"self", "total", NULL});
    page_rows_finish(&changes->changed_sites, json, "changedSites",
                     (const char *[]){"metric", "caller", "callee", "site", NULL});
    array_free(&changes->links);
    map_free(&changes->link_index);
}
