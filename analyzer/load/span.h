// Takes what a process had done by one moment from what it had done by a later one.
#ifndef CPROF_LOAD_SPAN_H
#define CPROF_LOAD_SPAN_H

#include "analyzer/model/profile.h"
#include "analyzer/read/image.h"

// Leaves in `image` what came after its snapshot at `earlier_path`, with its threads closed. Its
// least, greatest and peak values then mean nothing. `profile` gets the warnings.
bool span_subtract(struct image *image, const char *earlier_path, struct profile *profile,
                   struct error *error);

#endif
