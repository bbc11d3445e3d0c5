// Embeds JavaScript in a report.
#ifndef CPROF_EXPORT_SCRIPT_H
#define CPROF_EXPORT_SCRIPT_H

#include "analyzer/base/writer.h"

// The text of the modules that the page and the SVG share. The build generates the definitions.
extern const char asset_search_js[], asset_shortening_js[];

// One file cannot import from itself, so ES modules are joined into one script, without their
// imports and exports. The names at their top levels must therefore all differ.
void write_joined_modules(struct writer *out, const char *const *modules, size_t count);

#endif
