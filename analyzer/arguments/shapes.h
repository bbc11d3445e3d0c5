// How a value of some type is recorded.
#ifndef CPROF_ARGUMENTS_SHAPES_H
#define CPROF_ARGUMENTS_SHAPES_H

#include "analyzer/arguments/abi.h"

struct shape {
    enum trace_type type;
    unsigned size;
    bool is_character;
    bool is_reference;        // the argument is the address of what is recorded
    const struct type *shown; // has the enumerators
};

// `has_x87` says whether a long double is the x87's.
struct shape shape_of(const struct type *type, bool has_x87);

// How many bytes of its first or second word a value needs, when it is passed so.
unsigned shape_word_size(struct shape shape, bool is_by_address, unsigned word);

// Whether only the lowest bit of its first word counts.
static inline bool shape_is_one_bit(struct shape shape, bool is_by_address)
{
    return shape.type == TRACE_TYPE_BOOL && !shape.is_reference && !is_by_address;
}

#endif
