// Lays a function's names, types and places out as trace_arguments.h has them.
#ifndef CPROF_ARGUMENTS_SIGNATURE_LAYOUT_H
#define CPROF_ARGUMENTS_SIGNATURE_LAYOUT_H

#include "analyzer/arguments/places.h"

// Long names are cut, and enumerators that do not fit are left out. The caller frees the result.
struct trace_signature *signature_lay_out(const struct subject *subject,
                                          const struct places *places, bool has_x87);

#endif
