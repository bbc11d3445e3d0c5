#include "analyzer/encode/layout.h"

#include "analyzer/base/amount.h"
#include "analyzer/encode/escape.h"

#include <string.h>

// The size of text that needs no escaping and has a column for each byte; else -1.
static int plain_size(const char *text)
{
    const char *end = text;

    while (*end >= ' ' && *end <= '~')
        end++;
    return *end == '\0' ? (int)(end - text) : -1;
}

int layout_width(const char *text)
{
    struct writer visible = {0};
    int size = plain_size(text);

    if (size >= 0)
        return size;
    write_visible(&visible, text);

    const char *escaped = writer_text(&visible);
    int width = visible_width(escaped, visible.bytes.count);

    writer_finish(&visible);
    return width;
}

// The size of the longest start of escaped text that fits in `width`.
static size_t size_that_fits(const char *text, int width)
{
    size_t size = 0;

    while (text[size] != '\0') {
        size_t next = character_size(text + size);

        if ((width -= visible_width(text + size, next)) < 0)
            break;
        size += next;
    }
    return size;
}

int write_fitted(struct writer *writer, const char *text, int width, enum keep keep)
{
    struct writer visible = {0};
    int plain = plain_size(text);

    if (plain >= 0 && plain <= width) {
        write_bytes(writer, text, plain);
        return plain;
    }
    if (plain >= 0 && keep == KEEP_START && width >= ELLIPSIS_WIDTH) {
        write_bytes(writer, text, width - ELLIPSIS_WIDTH);
        write_string(writer, ELLIPSIS);
        return width;
    }
    write_visible(&visible, text);

    const char *start = writer_text(&visible);
    size_t size = visible.bytes.count;
    int excess = visible_width(start, size) - width;

    if (excess > 0 && keep == KEEP_START)
        size = size_that_fits(start, width - ELLIPSIS_WIDTH);
    if (excess > 0 && keep == KEEP_END) {
        size_t skipped = size_that_fits(start, excess + ELLIPSIS_WIDTH - 1);

        skipped += skipped < size ? character_size(start + skipped) : 0;
        start += skipped;
        size -= skipped;
        write_string(writer, ELLIPSIS);
    }
    write_bytes(writer, start, size);
    if (excess > 0 && keep == KEEP_START)
        write_string(writer, ELLIPSIS);

    int used = visible_width(start, size) + (excess > 0 ? ELLIPSIS_WIDTH : 0);

    writer_finish(&visible);
    return used;
}

// A name may end with a word in brackets, "Worker [std::thread]". The two share the room.
static int write_with_brackets(struct writer *writer, const char *name, int width)
{
    const char *open = strrchr(name, '['), *end = strchr(name, '\0');
    int spare = width - (int)strlen(" []");

    if (!open || !ends_with(name, open, " ") || end[-1] != ']' || spare < 4 * ELLIPSIS_WIDTH ||
        layout_width(name) <= width)
        return write_fitted(writer, name, width, KEEP_START);

    char *head = memory_format("%.*s", (int)(open - 1 - name), name);
    char *word = memory_format("%.*s", (int)(end - 2 - open), open + 1);
    int used = write_fitted(
        writer, head, (int)amount_max(spare - spare / 2, spare - layout_width(word)), KEEP_START);

    write_string(writer, " [");
    used += write_fitted(writer, word, spare - used, KEEP_START);
    write_character(writer, ']');
    free(head);
    free(word);
    return used + width - spare;
}

int write_fitted_name(struct writer *writer, const char *name, int width)
{
    if (layout_width(name) <= width)
        return write_fitted(writer, name, width, KEEP_START);

    struct writer bare = {0}, shorter = {0};

    write_without_template_arguments(&bare, name);
    write_without_noise(&shorter, writer_text(&bare));
    writer_finish(&bare);
    name = writer_text(&shorter);
    for (const char *scope_end; (scope_end = end_of_scope(name)) && layout_width(name) > width;)
        name = scope_end + 2;

    int used = write_with_brackets(writer, name, width);

    writer_finish(&shorter);
    return used;
}

// The size of the next line: up to a space if there is one, and never empty.
static size_t line_size(const char *text, int width)
{
    size_t size = size_that_fits(text, width);

    if (text[size] == '\0')
        return size;

    const char *space = memrchr(text + 1, ' ', size);

    return space ? (size_t)(space - text) : size ? size : character_size(text);
}

void write_paragraph(struct writer *writer, const char *label, const char *text, int width)
{
    struct writer visible = {0};
    int indent = (int)strlen(label);

    write_visible(&visible, text);
    write_string(writer, label);
    for (const char *rest = writer_text(&visible); *rest != '\0';) {
        size_t size = line_size(rest, width - indent);

        write_bytes(writer, rest, size);
        rest += size + strspn(rest + size, " ");
        if (*rest != '\0') {
            write_character(writer, '\n');
            write_spaces(writer, indent);
        }
    }
    write_character(writer, '\n');
    writer_finish(&visible);
}

void write_labelled_line(struct writer *writer, const char *label, const char *text, int width)
{
    write_string(writer, label);
    write_fitted(writer, text, width - (int)strlen(label), KEEP_START);
    write_character(writer, '\n');
}
