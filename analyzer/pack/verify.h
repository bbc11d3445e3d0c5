// Checks that a decoded profile keeps the promises of profile.h, on which every view relies.
#ifndef CPROF_PACK_VERIFY_H
#define CPROF_PACK_VERIFY_H

#include "analyzer/pack/decode.h"

bool verify_decoded(struct decoder *decoder);

#endif
