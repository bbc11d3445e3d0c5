// A machine function's parameters and result, as its source has them. A clone therefore has the
// parameters of its original, in their order, including those that it no longer receives.
#ifndef CPROF_DWARF_PROTOTYPE_H
#define CPROF_DWARF_PROTOTYPE_H

#include "analyzer/dwarf/types.h"

struct parameter {
    const char *name; // or NULL
    const struct type *type;
    struct entry declared; // has its name and type
    struct entry concrete; // has its location in this machine function; may be absent
    bool is_this;
    bool is_hidden; // passed, but not in the source: a constructor's table of virtual bases
};

struct prototype {
    struct entry function;
    ARRAY(struct parameter) parameters;
    const struct type *result;
    struct range_map code;      // with its cold part
    struct range_map unit_code; // of all functions that were compiled with it
    struct type_reader types;

    bool is_variadic;
    bool is_old_style;         // C without a prototype, which passes a float as a double
    bool has_usual_convention; // C or C++, with a sound list of parameters and no other convention
    bool is_external;
    bool from_gcc;
    bool is_optimised;
    bool tracks_variables; // a location for the whole function holds even before the prologue
};

// False unless DWARF describes a function that starts at `address`, and its types. In either case
// the caller frees the prototype, before it closes `info`.
bool prototype_read(struct prototype *prototype, struct debug_info *info, uint64_t address);
void prototype_free(struct prototype *prototype);

#endif
