// Makes one profile of several, as if all their traces had been read at once.
#ifndef CPROF_TRANSFORM_JOIN_H
#define CPROF_TRANSFORM_JOIN_H

#include "analyzer/model/profile.h"

// `joined` is empty, and keeps nothing of `profiles`. Of the copies of a process it takes the one
// that was recorded for longest, and of those the first of the largest profiles.
void profiles_join(struct profile *joined, const struct profile *profiles, size_t count);

#endif
