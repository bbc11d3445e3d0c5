// Words for what the wrappers of --heap and --locks cannot have seen.
#ifndef CPROF_LOAD_HEAP_WARNINGS_H
#define CPROF_LOAD_HEAP_WARNINGS_H

#include "analyzer/model/profile.h"
#include "analyzer/read/image.h"

// Clears `complete` where a figure may be wrong. `process` is the one made from `image`.
void warn_of_unseen(struct profile *profile, const struct image *image,
                    const struct process *process);

#endif
