#include "analyzer/base/names.h"

// Whether the '<' at `at` opens a scope of Rust's, and no arguments: `<Square as Shape>::area`, or
// `iter::<impl Iterator for Range>::next`.
static bool opens_scope(const char *name, const char *at)
{
    return (size_t)(at - name) < strspn(name, "<&") || starts_with(at, "<impl ");
}

// The next '<' or '>' that is a bracket, or the end of the text.
static const char *next_bracket(const char *name, const char *at)
{
    for (; *(at += strcspn(at, "<>")) != '\0'; at++) {
        const char *signs = at;

        while (signs > name && at - signs < 2 && strchr("<>=-", signs[-1]))
            signs--;
        if (!ends_with(name, signs, "operator") && !(*at == '>' && ends_with(name, at, "-")))
            break;
    }
    return at;
}

struct span next_template_arguments(const char *name, const char *from)
{
    const char *start = next_bracket(name, from), *end;

    while (*start == '>' || (*start == '<' && opens_scope(name, start)))
        start = next_bracket(name, start + 1);
    end = start;
    for (size_t depth = 0; *end != '\0'; end = next_bracket(name, end + 1)) {
        depth += *end == '<' ? 1 : -1;
        if (depth == 0)
            return (struct span){start, end + 1};
    }
    return (struct span){start, end};
}

const char *end_of_argument(const char *start, const char *end)
{
    const char *bracket = next_bracket(start, start), *at = start;

    for (size_t depth = 0; at < end; at++) {
        bool opens = *at == '(' || *at == '{' || *at == '[';
        bool closes = *at == ')' || *at == '}' || *at == ']';

        if (at == bracket) {
            opens = *at == '<';
            closes = !opens;
            bracket = next_bracket(start, at + 1);
        }
        if (depth == 0 && (closes || *at == ','))
            break;
        depth += opens - closes;
    }
    return at;
}

void write_without_template_arguments(struct writer *writer, const char *name)
{
    for (const char *at = name; *at != '\0';) {
        struct span list = next_template_arguments(name, at);
        bool is_rust = *list.start && ends_with(at, list.start, "::"); // `f::<T>`

        write_bytes(writer, at, list.start - at - (is_rust ? strlen("::") : 0));
        at = list.end;
    }
}

const char *start_of_parameters(const char *start, const char *end)
{
    static const char *const qualifiers[] = {" &&", " &", " restrict", " volatile", " const"};
    const char *at = end;

    for (size_t index = 0; index < COUNT_OF(qualifiers); index++) {
        if (ends_with(start, at, qualifiers[index]))
            at -= strlen(qualifiers[index]);
    }
    if (!ends_with(start, at, ")") || ends_with(start, at, ANONYMOUS_NAMESPACE))
        return end;
    for (int depth = 0; at > start;) {
        at--;
        depth += (*at == ')') - (*at == '(');
        if (depth == 0)
            return ends_with(start, at, "decltype ") ? end : at;
    }
    return end;
}

bool is_deleting_destructor(const char *symbol, const char *name)
{
    return ends_with(symbol, strchr(symbol, '\0'), "D0Ev") && strchr(name, '~');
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
    static const char *const scopes[] = {"__cxx11", "__1", "__ndk1", "_V2", ANONYMOUS_NAMESPACE};

    for (size_t index = 0; index < COUNT_OF(scopes); index++) {
        if (strlen(scopes[index]) == size && memcmp(scopes[index], scope, size) == 0)
            return true;
    }
    return memmem(scope, size, "_abi_v", strlen("_abi_v")) != NULL;
}

void write_without_versions(struct writer *writer, const char *text)
{
    for (const char *end; (end = strstr(text, "::")); text = end + 2) {
        const char *scope = end;

        while (scope > text && is_word_character(scope[-1]))
            scope--;
        if (ends_with(text, end, ANONYMOUS_NAMESPACE))
            scope = end - strlen(ANONYMOUS_NAMESPACE);
        write_bytes(writer, text, (is_noise(scope, end - scope) ? scope : end + 2) - text);
    }
    write_string(writer, text);
}

// The bracket that closes the one at `open`; at most `end`.
static const char *end_of_brackets(const char *open, const char *end)
{
    do
        open = end_of_argument(open + 1, end);
    while (open < end && *open == ',');
    return open;
}

const char *end_of_scope(const char *name)
{
    const char *bracket = next_bracket(name, name);

    for (const char *at = name, *end = strchr(name, '\0'); at < end; at++) {
        if (starts_with(at, "::"))
            return at;
        if (at == bracket || *at == '(' || *at == '{' || *at == '[') {
            at = end_of_brackets(at, end);
            bracket = bracket > at || at == end ? bracket : next_bracket(name, at + 1);
        }
    }
    return NULL;
}

const char *last_scope(const char *name)
{
    for (const char *end; (end = end_of_scope(name));)
        name = end + 2;
    return name;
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

void write_without_scopes_in_arguments(struct writer *writer, const char *name)
{
    for (const char *at = name; *at != '\0';) {
        struct span list = next_template_arguments(name, at);

        write_bytes(writer, at, list.start - at);
        write_without_modules(writer, list.start, list.end);
        at = list.end;
    }
}

static void write_without_lambda_parameters(struct writer *writer, const char *name)
{
    for (const char *at, *end = strchr(name, '\0'); (at = strstr(name, "{lambda("));) {
        at += strlen("{lambda");
        write_bytes(writer, name, at - name);
        at = end_of_brackets(at, end);
        name = at + (at < end);
    }
    write_string(writer, name);
}

void write_without_noise(struct writer *writer, const char *name)
{
    struct writer plainer = {0};

    write_without_lambda_parameters(&plainer, name);
    name = writer_text(&plainer);
    for (const char *end; (end = end_of_scope(name)); name = end + 2) {
        if (is_noise(name, end - name))
            continue;
        if (*name == '<')
            write_without_modules(writer, name, end);
        else
            write_bytes(writer, name, start_of_parameters(name, end) - name);
        write_string(writer, "::");
    }
    write_string(writer, name);
    writer_finish(&plainer);
}
