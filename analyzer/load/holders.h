// Fills the profile's table of holders from what the scan at exit wrote in a trace.
#ifndef CPROF_LOAD_HOLDERS_H
#define CPROF_LOAD_HOLDERS_H

#include "analyzer/resolve/resolver.h"

// For the image that the resolver is in, once it is merged. `path` is its trace's.
void add_holders(struct resolver *resolver, const char *path);

#endif
