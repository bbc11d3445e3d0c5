#include "analyzer/encode/escape.h"

#include <string.h>
#include <wchar.h>

struct character {
    uint32_t code; // the byte itself, if it is not valid
    size_t size;
    bool valid;
};

static struct character decode(const char *text)
{
    static const uint32_t least_code[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    const unsigned char *bytes = (const unsigned char *)text;
    struct character single = {bytes[0], 1, bytes[0] < 0x80};

    if (bytes[0] < 0xc0 || bytes[0] >= 0xf8)
        return single;

    size_t size = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    uint32_t code = bytes[0] & (0x7f >> size);

    for (size_t index = 1; index < size; index++) {
        if ((bytes[index] & 0xc0) != 0x80)
            return single;
        code = code << 6 | (bytes[index] & 0x3f);
    }
    if (code < least_code[size] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
        return single;
    return (struct character){code, size, true};
}

static bool is_safe(struct character character)
{
    static const struct {
        uint32_t first, last;
    } unsafe[] = {
        {0x00, 0x1f},     // C0 controls
        {0x7f, 0x9f},     // delete and C1 controls
        {0x61c, 0x61c},   // the Arabic letter mark
        {0x200e, 0x200f}, // direction marks
        {0x2028, 0x202e}, // line and paragraph separators, embeddings and overrides
        {0x2066, 0x2069}, // isolates
        {0xfeff, 0xfeff}, // the byte order mark
        {0xfffe, 0xffff}, // not allowed in XML
    };

    for (size_t index = 0; index < COUNT_OF(unsafe) && character.code >= unsafe[index].first;
         index++) {
        if (character.code <= unsafe[index].last)
            return false;
    }
    return character.valid;
}

// What a format writes for a printable ASCII character, or NULL to write it as it is.
typedef const char *replacements[128];

static void write_escaped(struct writer *writer, const char *text, const replacements replace,
                          void (*write_unsafe)(struct writer *, struct character))
{
    const char *pending = text;

    while (*text != '\0') {
        if (*text >= ' ' && *text <= '~' && !replace[(unsigned char)*text]) {
            text++;
            continue;
        }

        struct character character = decode(text);
        const char *replacement = character.code < 128 ? replace[character.code] : NULL;

        if (replacement || !is_safe(character)) {
            write_bytes(writer, pending, text - pending);
            pending = text + character.size;
            if (replacement)
                write_string(writer, replacement);
            else
                write_unsafe(writer, character);
        }
        text += character.size;
    }
    write_bytes(writer, pending, text - pending);
}

static void spell_out(struct writer *writer, struct character character)
{
    write_format(writer, character.size == 1 ? "\\x%02x" : "\\u%04x", character.code);
}

void write_visible(struct writer *writer, const char *text)
{
    static const replacements nothing = {0};

    write_escaped(writer, text, nothing, spell_out);
}

void write_xml(struct writer *writer, const char *text)
{
    static const replacements entities = {
        ['&'] = "&amp;", ['<'] = "&lt;", ['>'] = "&gt;", ['"'] = "&quot;", ['\''] = "&apos;"};

    write_escaped(writer, text, entities, spell_out);
}

void write_csv_field(struct writer *writer, const char *text)
{
    static const replacements quotes = {['"'] = "\"\""};
    char first = text[strspn(text, " ")];

    write_character(writer, '"');
    if (first != '\0' && strchr("=+-@", first))
        write_character(writer, '\'');
    write_escaped(writer, text, quotes, spell_out);
    write_character(writer, '"');
}

void write_folded_frame(struct writer *writer, const char *text)
{
    static const replacements separators = {[';'] = "\\x3b"};
    static const replacements with_spaces = {[';'] = "\\x3b", [' '] = "\\x20"};
    const char *space = strrchr(text, ' ');
    // flamegraph.pl would read "name 12 345" as a stack with two counts.
    bool ends_as_count = space && space[1 + strspn(space + 1, "0123456789.")] == '\0';

    write_escaped(writer, text, ends_as_count ? with_spaces : separators, spell_out);
}

static void write_json_escape(struct writer *writer, struct character character)
{
    write_format(writer, character.valid ? "\\u%04x" : "\\\\x%02x", character.code);
}

void write_json_string(struct writer *writer, const char *text)
{
    static const replacements escapes = {['"'] = "\\\"", ['\\'] = "\\\\"};

    if (!text) {
        write_string(writer, "null");
        return;
    }
    write_character(writer, '"');
    write_escaped(writer, text, escapes, write_json_escape);
    write_character(writer, '"');
}

int visible_width(const char *text, size_t size)
{
    int width = 0;

    for (const char *end = text + size; text < end; text += character_size(text)) {
        int columns = wcwidth((wchar_t)decode(text).code);

        width += columns < 0 ? 1 : columns;
    }
    return width;
}

size_t character_size(const char *text)
{
    return decode(text).size;
}

void write_untabbed(struct writer *writer, const char *line, int tab_width)
{
    for (;; line++) {
        size_t size = strcspn(line, "\t\f\v");

        write_bytes(writer, line, size);
        if (line[size] == '\0')
            return;
        write_spaces(writer, tab_width - visible_width(line, size) % tab_width);
        line += size;
    }
}
