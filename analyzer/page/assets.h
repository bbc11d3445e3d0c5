// The text of the page's own files. The build generates the definitions.
#ifndef CPROF_PAGE_ASSETS_H
#define CPROF_PAGE_ASSETS_H

// In the order in which they run: what a module uses while it loads must come before it.
#define PAGE_SCRIPTS(each)                                                                         \
    each(dom) each(data) each(templates) each(numbers) each(paths) each(changes) each(measure)     \
        each(watches) each(state) each(theme) each(scene) each(frames) each(call_frames)           \
            each(calls) each(colours) each(comparison) each(figures) each(names) each(leads)       \
                each(chains) each(call_sites) each(flame_layout) each(flame_paint)                 \
                    each(flame_tooltip) each(flame) each(table) each(source) each(details)         \
                        each(histogram) each(watch_panel) each(header) each(keys) each(splitters)  \
                            each(main)

#define DECLARE_SCRIPT(name) extern const char asset_##name##_js[];
PAGE_SCRIPTS(DECLARE_SCRIPT)

extern const char asset_page_html[], asset_theme_css[], asset_layout_css[], asset_lists_css[],
    asset_source_css[], asset_comparison_css[], asset_watches_css[];

#endif
