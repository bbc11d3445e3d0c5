#include "analyzer/views/source_rules.h"

#include "analyzer/base/memory.h"
#include "analyzer/base/names.h"
#include "analyzer/base/system_paths.h"
#include "analyzer/base/units.h"

#include <stdlib.h>
#include <string.h>

// In either case. Scripts and data are not here even if code is made from them: they hold secrets.
static const char *const extensions[] = {
    [LANGUAGE_C] = (" c h i cc cp cpp cxx c++ ii hh hp hpp hxx h++ cppm ccm cxxm ixx mpp m mm"
                    " inc incl inl def tbl tcc tpp txx ipp icc impl ih x moc" // their parts
                    " cu cuh hip cl ispc "),                                  // for GPUs
    [LANGUAGE_FORTRAN] = " f for ftn fpp f77 f90 f95 f03 f08 f18 fi fh fypp cuf ",
    [LANGUAGE_ASSEMBLY] = " s sx asm nasm ",
    [LANGUAGE_WITH_BRACES] = (" y yy ypp yxx y++ yacc l ll lpp lxx l++ lex flex rl re peg leg gperf"
                              " pgc vala rs go d di zig swift "),
    [LANGUAGE_OTHER] = " xs pyx pxd pxi nim adb ads pas pp cob cbl ",
};

// A header's first line of code, such as that of <vector>.
static const char *const directives[] = {
    "#include <",  "#include \"", "#include<", "#include\"", "#include_next ",
    "#ifndef ",    "#ifdef ",     "#if !",     "#if _",      "#if (",
    "#if defined", "#define ",    "#pragma "};

static size_t size_if_under(const char *path, const char *directory)
{
    char *real = realpath(directory, NULL);
    size_t size = real ? strlen(real) : 0;
    bool is_under =
        real && strncmp(path, real, size) == 0 && (size == 1 || !path[size] || path[size] == '/');

    free(real);
    return is_under ? size : 0;
}

size_t source_root_size(const char *path, struct source_map map)
{
    size_t size = size_of_system_directory(path);

    for (size_t index = 0; index < map.count && size == 0; index++)
        size = size_if_under(path, strchr(map.rules[index], '=') + 1);
    return size ? size : size_if_under(path, ".");
}

enum source_language source_language_of(const char *path)
{
    char *name = memory_copy_string(file_name_of(path)), *dot = strrchr(name, '.');
    enum source_language language = dot ? LANGUAGE_NONE : LANGUAGE_C;

    if (dot && strcmp(dot, ".in") == 0) { // "config.h.in"
        *dot = '\0';
        dot = strrchr(name, '.');
    }
    if (dot && dot > name && !strchr(dot, ' ')) {
        char *word = memory_format(" %s ", dot + 1);

        for (enum source_language each = 0; each < LANGUAGE_NONE; each++)
            language = strcasestr(extensions[each], word) ? each : language;
        free(word);
    }
    free(name);
    return language;
}

static const char *skip_comments(const char *text)
{
    for (const char *end;;) {
        text += strspn(text, " \t\n\v\f\r");
        if (starts_with(text, "//"))
            text += strcspn(text, "\r\n");
        else if (starts_with(text, "/*") && (end = strstr(text + 2, "*/")))
            text = end + 2;
        else
            return text;
    }
}

bool is_source_text(const char *path, const char *text, size_t size)
{
    if (strlen(text) != size)
        return false;
    if (strchr(file_name_of(path), '.') || size_of_system_directory(path) > 0)
        return true;
    text = skip_comments(text);
    for (size_t index = 0; index < COUNT_OF(directives); index++) {
        if (starts_with(text, directives[index]))
            return true;
    }
    return false;
}
