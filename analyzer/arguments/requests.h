// Answers the runtime's requests for signatures, and keeps their binaries open meanwhile.
#ifndef CPROF_ARGUMENTS_REQUESTS_H
#define CPROF_ARGUMENTS_REQUESTS_H

#include "analyzer/base/array.h"
#include "trace_arguments.h"

// A zeroed one has no binaries.
struct describer {
    ARRAY(struct open_binary *) binaries; // the one that was last used comes last
};

// `size` counts the path after the request too. The key is not looked at. The caller frees the
// result, which is NULL if the request is malformed, or its function cannot be described.
struct trace_signature *describer_answer(struct describer *describer,
                                         const struct describer_request *request, size_t size);

void describer_free(struct describer *describer);

#endif
