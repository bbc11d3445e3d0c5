#include "analyzer/page/page.h"

#include "analyzer/base/names.h"
#include "analyzer/encode/escape.h"
#include "analyzer/encode/layout.h"
#include "analyzer/export/light.h"
#include "analyzer/export/script.h"
#include "analyzer/model/labels.h"
#include "analyzer/page/assets.h"

#include <string.h>

static const char *title_of_metric(const struct profile *profile, uint32_t metric)
{
    // Without a measure of waiting, it may be sampled CPU time or elapsed time.
    if (metric == METRIC_TIME && !profile_has_metric(profile, METRIC_WAIT))
        return "Time";
    return metric_at(profile, profile_named_metric(profile, metric))->title
               ?: profile_metric_label(profile, metric);
}

void page_metric(struct json *json, const struct profile *profile, uint32_t metric)
{
    json_open(json, NULL, '{');
    json_integer(json, "linesId", metric_of_hits(metric));
    json_string(json, "name", metric_at(profile, metric)->name);
    page_text(json, "title", title_of_metric(profile, metric));
    json_boolean(json, "isLow", metric == METRIC_CALLS && total_calls_is_low(profile));
    json_string(json, "unit", unit_names[metric_at(profile, metric)->unit]);
    json_close(json, '}');
}

static void write_template(struct json *json, const struct function *function)
{
    struct writer bare = {0};

    if (*next_template_arguments(function->name, function->name).start) {
        write_without_template_arguments(&bare, function_label(function));
        page_text(json, "template", writer_text(&bare));
    }
    writer_finish(&bare);
}

void page_open_function(struct page *page, const struct function *function, const char *module,
                        struct source source)
{
    struct json *json = &page->json;
    uint32_t site = page_definition(&page->sources, function, source);

    json_open(json, NULL, '{');
    page_text(json, "short", function_short_label(function));
    compact_labels_add(&page->labels, function_short_label(function));
    write_template(json, function);
    page_text(json, "signature", function->signature ? function->signature : function->name);
    page_text(json, "module", module);
    json_integer(json, "site", site == NONE ? -1 : (int64_t)site);
    if (function->is_marker)
        json_boolean(json, "marker", true);
    if (light_marker_of(function) != NONE)
        page_text(json, "note", light_markers[light_marker_of(function)].legend);
    if (function->is_uncounted)
        json_boolean(json, "uncounted", true);
    if (function->is_throttled)
        json_boolean(json, "throttled", true);
    if (function->is_inlined)
        json_boolean(json, "inlined", true);
    if (function->lacks_own_time)
        json_boolean(json, "lacksOwnTime", true);
    if (function->jumps_out)
        json_boolean(json, "jumpsOut", true);
}

void page_write_findings(struct json *json, const struct headline *headline)
{
    page_texts(json, "facts", headline->facts.items, headline->facts.count);
    page_texts(json, "warnings", headline->warnings, headline->warning_count);
}

void page_begin(struct page *page, const struct headline *headline, const struct profile *profile)
{
    struct json *json = &page->json;

    *page =
        (struct page){.json = {.out = &page->data, .is_compact = true}, .title = headline->title};
    page_sources_begin(&page->sources, profile);
    json_open(json, NULL, '{');
    page_text(json, "title", headline->title);
    page_write_findings(json, headline);
    json_boolean(json, "complete", headline->complete);
    page_text(json, "jumpsOutNote", JUMPS_OUT_LEGEND);
    page_text(json, "inlinedNote", INLINED_LEGEND);
    page_text(json, "partialCallsNote", partial_calls_legend(profile));
    page_text(json, "pairsNote", PAIRS_LEGEND);
    json_boolean(json, "hooks", !profile_lacks_hooks(profile));
    json_boolean(json, "light", profile_is_light(profile));

    char *command = light_mode_command(profile, NULL);

    page_text(json, "lightCommand", command);
    free(command);
}

// With no "<" in it, no text can end the element that holds it, or start a comment there.
static void write_data(struct writer *out, const char *data)
{
    for (const char *bracket; (bracket = strchr(data, '<')); data = bracket + 1) {
        write_bytes(out, data, bracket - data);
        write_string(out, "\\u003c");
    }
    write_string(out, data);
}

// Writes the template up to a placeholder, and returns what follows that.
static const char *write_until(struct writer *out, const char *template, const char *placeholder)
{
    const char *found = strstr(template, placeholder);

    write_bytes(out, template, found - template);
    return found + strlen(placeholder);
}

static void write_compact_labels(struct json *json, struct compact_labels *labels)
{
    compact_labels_fit(labels);
    json_open(json, "compactLabels", '[');
    array_each(each, &labels->all) {
        if (each->count == 0)
            continue;
        json_open(json, NULL, '[');
        page_text(json, NULL, each->label);
        for (size_t index = 0; index < each->count; index++)
            json_string(json, NULL, each->forms[index]);
        json_close(json, ']');
    }
    json_close(json, ']');
}

#define NAME_SCRIPT(name) asset_##name##_js,

void page_end(struct page *page, struct writer *out, const struct export_options *options)
{
    static const char *const scripts[] = {asset_search_js, asset_shortening_js,
                                          PAGE_SCRIPTS(NAME_SCRIPT)};
    const char *rest = asset_page_html;

    write_compact_labels(&page->json, &page->labels);
    page_sources_write(&page->sources, &page->json, options);
    json_close(&page->json, '}');

    rest = write_until(out, rest, "{{title}}");
    write_xml(out, page->title);
    rest = write_until(out, rest, "{{styles}}");
    write_format(out, "%s\n%s\n%s\n%s\n%s\n%s", asset_theme_css, asset_layout_css, asset_lists_css,
                 asset_source_css, asset_comparison_css, asset_watches_css);
    rest = write_until(out, rest, "{{data}}");
    write_data(out, writer_text(&page->data));
    rest = write_until(out, rest, "{{scripts}}");
    write_joined_modules(out, scripts, COUNT_OF(scripts));
    write_string(out, rest);

    compact_labels_free(&page->labels);
    page_sources_free(&page->sources);
    writer_finish(&page->data);
}
