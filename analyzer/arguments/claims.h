// What DWARF's locations claim about where an argument is at an x86-64 function's first
// instruction.
#ifndef CPROF_ARGUMENTS_CLAIMS_H
#define CPROF_ARGUMENTS_CLAIMS_H

#include "analyzer/arguments/shapes.h"

// A function, and its way to its first call.
struct subject {
    const struct prototype *prototype;
    uint64_t start;
    uint64_t entry_site;
    const struct tracker *at_entry_site;
    bool may_be_changed; // its symbol shows that an optimiser may have changed its parameters
    bool may_lack_result;
    // gcc has put in it the constants that its callers pass, even within objects. The callers then
    // need not fill those objects.
    bool has_constants;
};

struct claim {
    // The words of which DWARF says nothing usable are nowhere, as are all of TRACE_TYPE_OTHER.
    struct passed passed;
    // It starts within the prologue, and so may tell of an assignment from another parameter.
    bool is_late;
    // The parameter may arrive in a register, and DWARF does not say which.
    bool hides_register;
};

struct claim claim_of(const struct subject *subject, const struct parameter *parameter);

#endif
