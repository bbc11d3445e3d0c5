#include "analyzer/encode/shell.h"

#include "analyzer/encode/escape.h"

#include <glob.h>
#include <string.h>

#define PLAIN "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_"

enum { FEWEST_PATHS_FOR_A_PATTERN = 3 };

static bool is_visible(const char *text)
{
    struct writer visible = {0};

    write_visible(&visible, text);

    bool is_same = strcmp(writer_text(&visible), text) == 0;

    writer_finish(&visible);
    return is_same;
}

void write_shell_word(struct writer *writer, const char *text)
{
    // zsh expands a word that starts with "=".
    if (*text != '\0' && *text != '=' && text[strspn(text, PLAIN)] == '\0') {
        write_string(writer, text);
        return;
    }

    bool has_escapes = !is_visible(text);

    write_string(writer, has_escapes ? "$'" : "'");
    for (; *text != '\0'; text++) {
        if (has_escapes && (*text < ' ' || *text > '~' || strchr("'\\", *text)))
            write_format(writer, "\\%03o", (unsigned char)*text);
        else if (*text == '\'')
            write_string(writer, "'\\''");
        else
            write_character(writer, *text);
    }
    write_character(writer, '\'');
}

// The start and the end that all the paths share, around a "*". The caller frees it.
static char *common_pattern(const char *const *paths, size_t count)
{
    const char *first = paths[0], *end = strchr(first, '\0');
    size_t head = end - first, tail = head, shortest = head;

    for (const char *const *path = paths + 1; path < paths + count; path++) {
        size_t size = strlen(*path);

        shortest = size < shortest ? size : shortest;
        while (strncmp(first, *path, head) != 0)
            head--;
        while (head + tail > shortest || strcmp(end - tail, *path + size - tail) != 0)
            tail--;
    }
    return memory_format("%.*s*%s", (int)head, first, end - tail);
}

static bool expands_to(const char *pattern, const char *const *paths, size_t count)
{
    const char *star = pattern + strspn(pattern, PLAIN);
    glob_t found = {0};
    bool is_same = *star == '*' && star[1 + strspn(star + 1, PLAIN)] == '\0' &&
                   glob(pattern, GLOB_NOSORT, NULL, &found) == 0 && found.gl_pathc == count;

    for (size_t index = 0; is_same && index < count; index++) {
        is_same = false;
        for (size_t other = 0; !is_same && other < count; other++)
            is_same = strcmp(found.gl_pathv[index], paths[other]) == 0;
    }
    globfree(&found);
    return is_same;
}

void write_shell_paths(struct writer *writer, const char *const *paths, size_t count)
{
    char *pattern = count >= FEWEST_PATHS_FOR_A_PATTERN ? common_pattern(paths, count) : NULL;

    if (pattern && expands_to(pattern, paths, count)) {
        write_format(writer, " %s", pattern);
    } else {
        for (size_t index = 0; index < count; index++) {
            write_character(writer, ' ');
            write_shell_word(writer, paths[index]);
        }
    }
    free(pattern);
}
