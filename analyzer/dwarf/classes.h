// What is special about a C++ class: whether it is one of the library's strings, and how it is
// passed.
#ifndef CPROF_DWARF_CLASSES_H
#define CPROF_DWARF_CLASSES_H

#include "analyzer/dwarf/entries.h"

enum library_class {
    NOT_IN_LIBRARY,
    LIBSTDCXX_STRING,
    LIBSTDCXX_STRING_VIEW,
    LIBCXX_STRING,
    LIBCXX_STRING_VIEW,
};

// Of the verdicts on a class's parts, the latest in this order holds for the class.
enum passing { PASSED_BY_VALUE, PASSING_UNSURE, PASSED_BY_ADDRESS };

// By its name, since these classes are often only declared.
enum library_class class_in_library(struct entry class);

static inline bool library_class_is_view(enum library_class class)
{
    return class == LIBSTDCXX_STRING_VIEW || class == LIBCXX_STRING_VIEW;
}

// Whether a type is declared within the namespace std.
bool class_is_in_std(struct entry type);

// `of_members` is the verdict on its members and bases.
enum passing class_passing(struct entry class, const struct entry_list *children,
                           enum passing of_members);

#endif
