// What --hide and --inlines do to the chains of inlined calls at a profile's sites.
#ifndef CPROF_TRANSFORM_INLINES_H
#define CPROF_TRANSFORM_INLINES_H

#include "analyzer/model/profile.h"

// Takes these functions out of every chain, so that their code is on the lines that call them.
// `hidden` is by inlined function.
void profile_hide_inlined(struct profile *profile, const bool *hidden);

// Makes each inlined call a frame of the paths, with the values of the hits in it. Its function is
// `is_inlined`, apart from any copy that is called. Functions keep their indices.
void profile_show_inlined(struct profile *profile);

#endif
