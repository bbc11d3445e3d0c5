#include "analyzer/base/names.h"

// How many of the characters at `text` spell an operator's name, whose brackets pair with nothing.
static size_t operator_size(const char *text)
{
    static const char word[] = "operator";
    size_t size = sizeof word - 1;

    return strncmp(text, word, size) == 0 ? size + strspn(text + size, "<>=-") : 0;
}

void write_without_template_arguments(struct writer *writer, const char *name)
{
    size_t depth = 0;

    if (*name == '<') { // not a template: there is nothing before its arguments
        write_string(writer, name);
        return;
    }
    for (size_t size; *name != '\0'; name += size) {
        size = operator_size(name) ? operator_size(name) : 1;
        if (*name == '<')
            depth++;
        else if (*name == '>' && depth > 0)
            depth--;
        else if (depth == 0)
            write_bytes(writer, name, size);
    }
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
    for (size_t depth = 0; *name != '\0'; name++) {
        if (*name == '(' || *name == '{')
            depth++;
        else if ((*name == ')' || *name == '}') && depth > 0)
            depth--;
        else if (depth == 0 && name[0] == ':' && name[1] == ':')
            return name;
    }
    return NULL;
}

void write_without_noise(struct writer *writer, const char *name)
{
    for (const char *end; (end = end_of_scope(name)); name = end + 2) {
        const char *open = memchr(name, '(', end - name), *close = memrchr(name, ')', end - name);

        if (is_noise(name, end - name))
            continue;
        if (open && close && open < close) {
            write_bytes(writer, name, open - name);
            name = *name == '{' ? close + 1 : end;
        }
        write_bytes(writer, name, end + 2 - name);
    }
    write_string(writer, name);
}
