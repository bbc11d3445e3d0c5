#include "analyzer/base/names.h"

// How many of the characters at `text` spell an operator's name, whose brackets pair with nothing.
static size_t operator_size(const char *text)
{
    static const char word[] = "operator";
    size_t size = sizeof word - 1;

    return strncmp(text, word, size) == 0 ? size + strspn(text + size, "<>=-") : 0;
}

// Whether the '<' at `at` opens a scope of Rust's, and no arguments: `<Square as Shape>::area`, or
// `iter::<impl Iterator for Range>::next`.
static bool opens_scope(const char *name, const char *at)
{
    return (size_t)(at - name) < strspn(name, "<&") || starts_with(at, "<impl ");
}

void write_without_template_arguments(struct writer *writer, const char *name)
{
    size_t depth = 0;

    for (const char *at = name, *next; *at != '\0'; at = next) {
        next = at + (operator_size(at) ?: starts_with(at, "->") ? 2 : 1);
        if (depth == 0 && starts_with(at, "::<") && !opens_scope(name, at + 2))
            next = at + 2; // Rust's `f::<T>`
        else if (*at == '<' && (depth > 0 || !opens_scope(name, at)))
            depth++;
        else if (*at == '>' && depth > 0)
            depth--;
        else if (depth == 0)
            write_bytes(writer, at, next - at);
    }
}

bool write_as_method(struct writer *writer, const char *name, enum method_owner owner)
{
    const char *end = *name == '<' ? end_of_scope(name) : NULL;

    if (!end || end[-1] != '>')
        return false;

    const char *as = memmem(name, end - name, " as ", strlen(" as "));
    const char *start = as && owner == OF_TRAIT ? as + strlen(" as ") : name + 1;

    write_bytes(writer, start, (as && owner == OF_TYPE ? as : end - 1) - start);
    write_string(writer, end);
    return true;
}

// Namespaces that only tell versions of a library apart, or that have no name.
static bool is_noise(const char *scope, size_t size)
{
    static const char *const scopes[] = {"__cxx11", "__1", "__ndk1", "_V2",
                                         "(anonymous namespace)"};

    for (size_t index = 0; index < COUNT_OF(scopes); index++) {
        if (strlen(scopes[index]) == size && memcmp(scopes[index], scope, size) == 0)
            return true;
    }
    return memmem(scope, size, "_abi_v", strlen("_abi_v")) != NULL;
}

const char *end_of_scope(const char *name)
{
    bool is_rust = *name == '<';

    for (size_t depth = 0; *name != '\0'; name++) {
        if (*name == '(' || *name == '{' || (is_rust && *name == '<'))
            depth++;
        else if ((*name == ')' || *name == '}' || (is_rust && *name == '>' && name[-1] != '-')) &&
                 depth > 0)
            depth--;
        else if (depth == 0 && name[0] == ':' && name[1] == ':')
            return name;
    }
    return NULL;
}

// `<app::Square as app::Shape>` becomes `<Square as Shape>`.
static void write_without_modules(struct writer *writer, const char *at, const char *end)
{
    while (at < end) {
        size_t size = strcspn(at, "<>()[]&*,;: ");

        if (starts_with(at + size, "::") && at + size < end && size > 0)
            size += strlen("::");
        else
            write_bytes(writer, at, size = size ?: 1);
        at += size;
    }
}

void write_without_noise(struct writer *writer, const char *name)
{
    for (const char *end; (end = end_of_scope(name)); name = end + 2) {
        const char *open = memchr(name, '(', end - name), *close = memrchr(name, ')', end - name);

        if (is_noise(name, end - name))
            continue;
        if (*name == '<') {
            write_without_modules(writer, name, end);
            name = end;
        } else if (open && close && open < close) {
            write_bytes(writer, name, open - name);
            name = *name == '{' ? close + 1 : end;
        }
        write_bytes(writer, name, end + 2 - name);
    }
    write_string(writer, name);
}
