// Shorter forms of demangled C++ names. Nothing here escapes them.
#ifndef CPROF_BASE_NAMES_H
#define CPROF_BASE_NAMES_H

#include "analyzer/base/writer.h"

// Writes a raw C++ name with its template arguments left out: "std::vector::size".
void write_without_template_arguments(struct writer *writer, const char *name);

// Leaves out version namespaces, and the parameters in scopes:
// "parse(std::string&)::{lambda(int)#1}::operator()" becomes "parse::{lambda#1}::operator()".
void write_without_noise(struct writer *writer, const char *name);

// The "::" after the first scope, outside the parameters of a lambda or its function; or NULL.
const char *end_of_scope(const char *name);

#endif
