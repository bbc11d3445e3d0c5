#include "runtime/os/text.h"

#include <string.h>
#include <unistd.h>

#include "runtime/os/system.h"

static struct lock warning_lock;

void text_cut(struct text *text, size_t size)
{
    text->size = size;
    text->overflowed = false;
    text->data[size] = '\0';
}

void text_set(struct text *text, const char *string)
{
    text_cut(text, 0);
    text_add(text, string);
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

void text_add_bytes(struct text *text, const char *bytes, size_t size)
{
    size_t room = sizeof text->data - 1 - text->size;

    if (size > room) {
        size = room;
        text->overflowed = true;
    }
    memcpy(text->data + text->size, bytes, size);
    text->size += size;
    text->data[text->size] = '\0';
}

static void add_number(struct text *text, uint64_t value, unsigned base, int least_digits)
{
    char digits[20];
    size_t first = sizeof digits;

    for (; value != 0 || least_digits > 0; value /= base, least_digits--)
        digits[--first] = "0123456789abcdef"[value % base];
    text_add_bytes(text, digits + first, sizeof digits - first);
}

void text_add_decimal(struct text *text, uint64_t value)
{
    add_number(text, value, 10, 1);
}

void text_add_hex(struct text *text, uint64_t value, int least_digits)
{
    add_number(text, value, 16, least_digits);
}

const char *string_after(const char *string, const char *prefix)
{
    for (; *prefix != '\0'; prefix++, string++) {
        if (*string != *prefix)
            return NULL;
    }
    return string;
}

bool string_equals(const char *left, const char *right)
{
    const char *rest = string_after(left, right);

    return rest != NULL && *rest == '\0';
}

bool bytes_contain(const char *bytes, size_t size, const char *word)
{
    size_t length = strlen(word);

    for (size_t at = 0; at + length <= size; at++) {
        if (bytes[at] == word[0] && memcmp(bytes + at, word, length) == 0)
            return true;
    }
    return false;
}

const char *string_file_name(const char *path)
{
    const char *name = path;

    for (; *path != '\0'; path++) {
        if (*path == '/')
            name = path + 1;
    }
    return name;
}

static unsigned digit_value(char digit)
{
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    return digit >= 'a' && digit <= 'f' ? digit - 'a' + 10u : UINT_MAX;
}

const char *string_parse_number(const char *string, unsigned base, uint64_t *value)
{
    if (digit_value(*string) >= base)
        return NULL;
    for (*value = 0; digit_value(*string) < base; string++) {
        if (__builtin_mul_overflow(*value, base, value) ||
            __builtin_add_overflow(*value, digit_value(*string), value))
            return NULL;
    }
    return string;
}

const char *string_for_error(int negative_error)
{
    const char *description = strerrordesc_np(-negative_error); // strerror may allocate

    return description != NULL ? description : "Unknown error";
}

// Paths and values come from the user: nothing in them may end the line or drive the terminal.
static void add_printable(struct text *line, const char *part)
{
    enum { LONGEST_PART = 1024 };
    const unsigned char *bytes = (const unsigned char *)part;
    size_t end = line->size + LONGEST_PART;

    for (size_t i = 0; bytes[i] != '\0' && line->size < end; i++) {
        if (bytes[i] >= ' ' && bytes[i] <= '~') {
            text_add_bytes(line, part + i, 1);
        } else {
            text_add(line, "\\x");
            text_add_hex(line, bytes[i], 2);
        }
    }
}

void warn_line(const char *const *parts)
{
    static struct text line;

    lock_acquire(&warning_lock);
    text_set(&line, "cprof: ");
    for (; *parts != NULL; parts++)
        add_printable(&line, *parts);
    line.data[line.size] = '\n';
    uint64_t pending = signals_before_write();

    SYSTEM(write, STDERR_FILENO, line.data, line.size + 1);
    signals_after_write(pending);
    lock_release(&warning_lock);
}

void warn_after_fork(void)
{
    warning_lock = (struct lock){0};
}
