// The names of functions, and shorter forms of those of C++ and Rust. Nothing here escapes them.
#ifndef CPROF_BASE_NAMES_H
#define CPROF_BASE_NAMES_H

#include "analyzer/base/writer.h"

#include <ctype.h>
#include <string.h>

// Stands between the names, and between the signatures, of functions that share their code.
#define FOLDED_SEPARATOR " or "

#define ANONYMOUS_NAMESPACE "(anonymous namespace)"

static inline bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

static inline bool ends_with(const char *start, const char *end, const char *suffix)
{
    size_t size = strlen(suffix);

    return (size_t)(end - start) >= size && memcmp(end - size, suffix, size) == 0;
}

static inline bool is_word_character(char character)
{
    return isalnum((unsigned char)character) || character == '_';
}

struct span {
    const char *start, *end;
};

// The next outermost list of template arguments in `name`, with its brackets. If there is none from
// `from` on, it starts and ends at the end of the name.
struct span next_template_arguments(const char *name, const char *from);

// The comma or bracket after the argument that begins at `start`; at most `end`.
const char *end_of_argument(const char *start, const char *end);

// Where the parameter list and qualifiers that end at `end` begin; `end` if there are none.
const char *start_of_parameters(const char *start, const char *end);

// Whether this is the variant of a virtual destructor that also frees the object.
bool is_deleting_destructor(const char *symbol, const char *name);

// Writes a raw C++ name with its template arguments left out: "std::vector::size".
void write_without_template_arguments(struct writer *writer, const char *name);

enum method_owner { OF_TYPE, OF_TRAIT };

// Writes Rust's `<Square as Shape>::area` as `Square::area` or `Shape::area`. False for any other
// kind of name.
bool write_as_method(struct writer *writer, const char *name, enum method_owner owner);

// Leaves out version namespaces, and the parameters of scopes and of lambdas:
// "parse(std::string&)::{lambda(int)#1}::operator()" becomes "parse::{lambda#1}::operator()".
void write_without_noise(struct writer *writer, const char *name);

// "std::vector<db::Row>::size" becomes "std::vector<Row>::size".
void write_without_scopes_in_arguments(struct writer *writer, const char *name);

// Leaves out version namespaces alone, also within brackets.
void write_without_versions(struct writer *writer, const char *text);

// The first "::" outside all brackets; or NULL.
const char *end_of_scope(const char *name);

// What follows the last: "scan<int>" for "db::Table<long>::scan<int>".
const char *last_scope(const char *name);

#endif
