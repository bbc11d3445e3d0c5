// The names of functions, and shorter forms of those of C++ and Rust. Nothing here escapes them.
#ifndef CPROF_BASE_NAMES_H
#define CPROF_BASE_NAMES_H

#include "analyzer/base/writer.h"

#include <string.h>

// Stands between the names, and between the signatures, of functions that share their code.
#define FOLDED_SEPARATOR " or "

static inline bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

// Writes a raw C++ name with its template arguments left out: "std::vector::size".
void write_without_template_arguments(struct writer *writer, const char *name);

enum method_owner { OF_TYPE, OF_TRAIT };

// Writes Rust's `<Square as Shape>::area` as `Square::area` or `Shape::area`. False for any other
// kind of name.
bool write_as_method(struct writer *writer, const char *name, enum method_owner owner);

// Leaves out version namespaces, and the parameters in scopes:
// "parse(std::string&)::{lambda(int)#1}::operator()" becomes "parse::{lambda#1}::operator()".
void write_without_noise(struct writer *writer, const char *name);

// The "::" after the first scope, outside the parameters of a lambda or its function; or NULL.
const char *end_of_scope(const char *name);

#endif
