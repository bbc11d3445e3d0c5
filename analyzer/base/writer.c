#include "analyzer/base/writer.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { FLUSH_SIZE = 64 * 1024 };

struct writer writer_to(int descriptor)
{
    return (struct writer){.has_descriptor = true, .descriptor = descriptor};
}

static void flush(struct writer *writer)
{
    for (size_t done = 0; done < writer->bytes.count && !writer->error;) {
        ssize_t size =
            write(writer->descriptor, writer->bytes.items + done, writer->bytes.count - done);

        if (size >= 0)
            done += size;
        else if (errno == EAGAIN) // an inherited descriptor may be non-blocking
            poll(&(struct pollfd){.fd = writer->descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            writer->error = errno;
    }
    writer->bytes.count = 0;
}

void write_bytes(struct writer *writer, const char *bytes, size_t size)
{
    if (size == 0)
        return;
    array_reserve(&writer->bytes, writer->bytes.count + size);
    memcpy(writer->bytes.items + writer->bytes.count, bytes, size);
    writer->bytes.count += size;
    if (writer->has_descriptor && writer->bytes.count >= FLUSH_SIZE)
        flush(writer);
}

void write_string(struct writer *writer, const char *string)
{
    write_bytes(writer, string, strlen(string));
}

void write_character(struct writer *writer, char character)
{
    write_bytes(writer, &character, 1);
}

void write_spaces(struct writer *writer, int count)
{
    for (; count > 0; count--)
        write_character(writer, ' ');
}

// Large reports are mostly integers, and printf would take most of their time.
void write_integer(struct writer *writer, int64_t value)
{
    char digits[20], *end = digits + sizeof digits, *start = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;

    do {
        *--start = (char)('0' + rest % 10);
    } while ((rest /= 10) != 0);
    if (value < 0)
        *--start = '-';
    write_bytes(writer, start, end - start);
}

void write_format(struct writer *writer, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    char *text = memory_format_list(format, arguments);
    va_end(arguments);
    write_string(writer, text);
    free(text);
}

const char *writer_text(struct writer *writer)
{
    array_append(&writer->bytes, '\0');
    writer->bytes.count--;
    return writer->bytes.items;
}

void writer_cut(struct writer *writer, size_t size)
{
    writer->bytes.count = size;
}

int writer_finish(struct writer *writer)
{
    if (writer->has_descriptor)
        flush(writer);
    array_free(&writer->bytes);
    return writer->error;
}
