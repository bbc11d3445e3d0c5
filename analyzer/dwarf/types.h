// The types of parameters, with what a calling convention needs to know of them. Typedefs and
// qualifiers are left out. Whatever is damaged, cyclic or not understood is TYPE_UNKNOWN.
#ifndef CPROF_DWARF_TYPES_H
#define CPROF_DWARF_TYPES_H

#include "analyzer/base/arena.h"
#include "analyzer/base/map.h"
#include "analyzer/dwarf/classes.h"

enum type_kind {
    TYPE_UNKNOWN,
    TYPE_VOID,
    TYPE_SIGNED, // these two include enums
    TYPE_UNSIGNED,
    TYPE_BOOL,
    TYPE_FLOAT,
    TYPE_LONG_DOUBLE, // if it is larger than a double
    TYPE_OTHER_FLOAT, // such as _Float16, __float128 and _Decimal64
    TYPE_COMPLEX,
    TYPE_POINTER,
    TYPE_REFERENCE,
    TYPE_OPAQUE, // made of integers: a pointer to a member, or nullptr_t
    TYPE_VECTOR,
    TYPE_ARRAY,
    TYPE_CLASS, // or a struct, or a union
};

struct enumerator {
    const char *name;
    uint64_t value;
};

struct member {
    const struct type *type;
    uint64_t offset;
    uint64_t bit_field_size; // the bytes that its bits touch; 0 if it is no bit field
};

struct type {
    enum type_kind kind;
    uint64_t size, alignment;
    bool is_plain_char;
    const struct type *target; // of a pointer, a reference, an array or a vector

    const struct enumerator *enumerators;
    size_t enumerator_count;

    enum library_class library_class;
    bool has_members; // false for a class that is only declared, or was reached by a pointer
    const struct member *members; // with its bases
    size_t member_count;
    enum passing passing;
};

// Owns the types that it reads. A zeroed one is empty.
struct type_reader {
    struct arena arena;
    ARRAY(const struct type *) types;
    struct map index;
    int depth;
};

// The type of a parameter, a member, a function's result or a pointer's target. Never NULL.
const struct type *type_of(struct type_reader *reader, struct entry owner);

void type_reader_free(struct type_reader *reader);

#endif
