// Words for the store's warnings.
#ifndef CPROF_STORE_DESCRIBE_H
#define CPROF_STORE_DESCRIBE_H

#include "trace_format.h"

// `error` is negative.
const char *describe_error(int error);

const char *describe_loss(enum trace_loss loss);

#endif
