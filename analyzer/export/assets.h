// The text of the scripts and style sheets in this directory. The build generates the definitions.
#ifndef CPROF_EXPORT_ASSETS_H
#define CPROF_EXPORT_ASSETS_H

extern const char asset_flamegraph_css[];
extern const char asset_flamegraph_js[];

#endif
