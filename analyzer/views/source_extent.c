#include "analyzer/views/source_extent.h"

#include "analyzer/base/names.h"

#include <ctype.h>
#include <strings.h>

enum {
    MOST_LINES_ABOVE = 4, // of a return type, attributes and template parameters
    DEEPEST_CONDITION = 32,
    LONGEST_DELIMITER = 16, // of a raw string
};

// Reads code as a C++ compiler would, as far as brackets are concerned.
struct scanner {
    int64_t depth;                      // in braces and parentheses
    bool has_body;                      // a brace has been opened
    char last, before_last;             // of the code so far
    char closer[LONGEST_DELIMITER + 3]; // what ends the comment or raw string that is open; or ""
    bool in_directive;
    int64_t conditions, depth_at_if[DEEPEST_CONDITION];
};

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " \t\f\v");
}

static bool starts_with_word(const char *text, const char *word)
{
    size_t size = strlen(word);

    return strncasecmp(text, word, size) == 0 && !isalnum((unsigned char)text[size]) &&
           text[size] != '_';
}

// Each branch of an #if may open the same brace, so each starts at the same depth.
static void scan_directive(struct scanner *scanner, const char *name)
{
    if (starts_with(name, "if") && scanner->conditions++ < DEEPEST_CONDITION)
        scanner->depth_at_if[scanner->conditions - 1] = scanner->depth;
    else if (starts_with(name, "el") && scanner->conditions > 0 &&
             scanner->conditions <= DEEPEST_CONDITION)
        scanner->depth = scanner->depth_at_if[scanner->conditions - 1];
    else if (starts_with(name, "endif") && scanner->conditions > 0)
        scanner->conditions--;
}

// Returns what follows the comment or literal at `next`, or its start if it may go on for lines.
// Returns `next` if there is none. An apostrophe may also separate digits, or start Rust's
// lifetime.
static const char *skip_non_code(struct scanner *scanner, const char *next)
{
    size_t delimiter = starts_with(next, "R\"") ? strcspn(next + 2, "( \"") : SIZE_MAX;

    if (starts_with(next, "//"))
        return next + strlen(next);
    if (starts_with(next, "/*")) {
        strcpy(scanner->closer, "*/");
        return next + 2;
    }
    if (delimiter <= LONGEST_DELIMITER && next[2 + delimiter] == '(') {
        scanner->closer[0] = ')';
        memcpy(mempcpy(scanner->closer + 1, next + 2, delimiter), "\"", 2);
        return next + 3 + delimiter;
    }
    if (*next == '"' || (*next == '\'' && next[1] && (next[1] == '\\' || next[2] == '\''))) {
        char quote = *next++;

        while (*next != '\0' && *next != quote)
            next += *next == '\\' && next[1] ? 2 : 1;
        return next + (*next != '\0');
    }
    return next;
}

// Returns where the line's code starts, or NULL if it has none.
static const char *scan_line(struct scanner *scanner, const char *line)
{
    const char *next = skip_spaces(line), *start = NULL;

    if (scanner->in_directive || (!scanner->closer[0] && *next == '#')) {
        if (!scanner->in_directive)
            scan_directive(scanner, skip_spaces(next + 1));
        scanner->in_directive = *line && line[strlen(line) - 1] == '\\';
        return NULL;
    }
    while (*(next = skip_spaces(next)) != '\0') {
        const char *after;

        if (scanner->closer[0]) {
            if (!(after = strstr(next, scanner->closer)))
                break;
            next = after + strlen(scanner->closer);
            scanner->closer[0] = '\0';
        } else if ((after = skip_non_code(scanner, next)) != next) {
            next = after;
        } else {
            start = start ?: next;
            scanner->depth += (*next == '{' || *next == '(') - (*next == '}' || *next == ')');
            scanner->has_body |= *next == '{';
            scanner->before_last = scanner->last;
            scanner->last = *next++;
        }
    }
    return start;
}

// What a macro defines has no body of its own, and may lack even the semicolon.
static int64_t end_by_braces(const struct source_text *text, int64_t first)
{
    struct scanner scanner = {0};
    int64_t end = 0; // unless the next code goes on, as after `: size{0}` or a function's try block

    for (int64_t line = first; line <= (int64_t)text->lines.count; line++) {
        const char *bytes = source_line_at(text, line), *code = scan_line(&scanner, bytes);

        if (end && code && !strchr(",:{", *code) && !starts_with_word(code, "catch"))
            return end;
        if (code) {
            bool ends_body = scanner.has_body && (scanner.last == '}' || scanner.last == ';');
            bool ends_call = scanner.last == ';' && (scanner.before_last == ')' || line == first);

            end = scanner.depth < 0 || (scanner.depth == 0 && (ends_body || ends_call)) ? line : 0;
            if (scanner.depth < 0)
                return end;
        } else if (!end && !scanner.has_body && scanner.depth == 0 && !*skip_spaces(bytes)) {
            end = line > first ? line - 1 : line;
        }
    }
    if (end)
        return end;
    // The braces do not match, as macros can bring about.
    for (end = first; end < (int64_t)text->lines.count && source_line_at(text, end)[0] != '}';)
        end++;
    return end;
}

// The procedures of an interface block have their own ends.
static int64_t end_of_fortran(const struct source_text *text, int64_t line)
{
    static const char *const units[] = {"subroutine", "function", "program", "procedure"};

    for (int64_t interfaces = 0; line < (int64_t)text->lines.count; line++) {
        const char *code = source_line_at(text, line);

        code += strspn(code, " \t0123456789");

        const char *ended = strncasecmp(code, "end", 3) == 0 ? skip_spaces(code + 3) : NULL;
        bool ends = ended ? *ended == '\0' || *ended == '!' : starts_with_word(code, "contains");

        for (size_t unit = 0; ended && unit < COUNT_OF(units); unit++)
            ends |= starts_with_word(ended, units[unit]);
        if (ends && interfaces == 0)
            break;
        interfaces += starts_with_word(code, "interface") || starts_with_word(code, "abstract");
        interfaces -= ended && interfaces > 0 && starts_with_word(ended, "interface");
    }
    return line;
}

static int64_t end_of_assembly(const struct source_text *text, int64_t line)
{
    static const char *const ends[] = {".size", ".cfi_endproc", "end", "sym_func_end"};

    for (; line < (int64_t)text->lines.count; line++) {
        for (size_t index = 0; index < COUNT_OF(ends); index++) {
            if (starts_with_word(skip_spaces(source_line_at(text, line)), ends[index]))
                return line;
        }
    }
    return line;
}

// Up to the next line that is indented no further, less the `begin` and with the `end` that some
// languages put there.
static int64_t end_by_indentation(const struct source_text *text, int64_t first)
{
    size_t indent = strspn(source_line_at(text, first), " \t");
    int64_t end = first;

    for (int64_t line = first + 1; line <= (int64_t)text->lines.count; line++) {
        const char *bytes = source_line_at(text, line), *code = skip_spaces(bytes);

        if (*code == '\0')
            continue;
        if ((size_t)(code - bytes) <= indent && !starts_with_word(code, "begin"))
            return starts_with_word(code, "end") ? line : end;
        end = line;
    }
    return end;
}

static bool leads_into_next_line(const char *line)
{
    const char *code = skip_spaces(line), *end = strstr(code, "//") ?: code + strlen(code);

    while (end > code && isspace((unsigned char)end[-1]))
        end--;
    return end > code && !strchr("#*", *code) && !strchr(";{}:,\\", end[-1]) && !strstr(code, "*/");
}

struct line_range source_extent(const struct source_text *text, uint32_t line)
{
    struct line_range range = {line, line};

    if (line == 0 || line > text->lines.count)
        return range;
    if (text->language == LANGUAGE_FORTRAN) {
        range.last = end_of_fortran(text, line);
    } else if (text->language == LANGUAGE_ASSEMBLY) {
        range.last = end_of_assembly(text, line);
    } else if (text->language == LANGUAGE_OTHER) {
        range.last = end_by_indentation(text, line);
    } else {
        range.last = end_by_braces(text, line);
        while (line - range.first < MOST_LINES_ABOVE &&
               leads_into_next_line(source_line_at(text, range.first - 1)))
            range.first--;
    }
    return range;
}
