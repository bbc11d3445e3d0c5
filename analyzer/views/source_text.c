#include "analyzer/views/source_text.h"

#include "analyzer/base/amount.h"
#include "analyzer/base/names.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum { LARGEST_FILE = 256 << 20 };

// libiberty's, which installs no header for it. The result is four aligned words.
void *md5_buffer(const char *bytes, size_t size, void *result);

// To gcc and clang, a carriage return alone ends a line too. To other compilers it does not.
static void split_lines(struct source_text *text, char *line)
{
    const char *ends = text->language == LANGUAGE_C ? "\r\n" : "\n";

    while (*line != '\0') {
        char *end = line + strcspn(line, ends);
        char *next = end + (starts_with(end, "\r\n") ? 2 : *end != '\0');

        *end = '\0';
        if (end > line && end[-1] == '\r')
            end[-1] = '\0';
        array_append(&text->lines, line);
        line = next;
    }
}

// Debug information can name a pipe or a device, which would never end.
static int check_regular(const char *path, struct stat *status)
{
    if (stat(path, status) != 0 || access(path, R_OK) != 0)
        return errno;
    if (!S_ISREG(status->st_mode))
        return S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
    return status->st_size > LARGEST_FILE ? EFBIG : 0;
}

int source_check_file(const char *path)
{
    return check_regular(path, &(struct stat){0});
}

static int64_t unix_ns_of(struct timespec time)
{
    return amount_sum(amount_round((double)time.tv_sec * 1e9), time.tv_nsec);
}

// Returns an errno, or 0.
static int read_bytes(struct source_text *text, size_t *size)
{
    struct stat status;
    int failure = check_regular(text->path, &status);
    int descriptor =
        failure ? -1 : open(text->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);

    if (descriptor < 0)
        return failure ? failure : errno;
    text->modified_unix_ns = unix_ns_of(status.st_mtim);
    // A package's files are the same on a machine that installed them later.
    text->placed_unix_ns =
        unix_ns_of(starts_with(text->path, "/usr/") ? status.st_mtim : status.st_ctim);
    text->bytes = memory_allocate(status.st_size + 1, 1);
    for (ssize_t got; (got = read(descriptor, text->bytes + *size, status.st_size - *size)) > 0;)
        *size += got;
    close(descriptor);
    return 0;
}

static void take_md5(struct source_text *text, size_t size)
{
    _Alignas(uint32_t) uint8_t md5[sizeof text->md5 / 2];

    md5_buffer(text->bytes, size, md5);
    for (size_t index = 0; index < sizeof md5; index++)
        snprintf(text->md5 + 2 * index, 3, "%02x", md5[index]);
}

struct source_text source_text_read(const char *path, struct source_map map, bool needs_md5)
{
    struct source_text text = {.path = path, .language = source_language_of(path)};
    size_t size = 0;

    if (text.language == LANGUAGE_NONE)
        return (struct source_text){.path = path, .fault = SOURCE_NOT_CODE};
    if (!map.trusts_paths && source_root_size(path, map) == 0)
        return (struct source_text){.path = path, .fault = SOURCE_ELSEWHERE};
    text.failure = read_bytes(&text, &size);
    if (!text.bytes)
        return text;

    size_t start = starts_with(text.bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;

    if (!is_source_text(path, text.bytes + start, size - start)) {
        free(text.bytes);
        return (struct source_text){.path = path, .fault = SOURCE_NOT_CODE};
    }
    if (needs_md5)
        take_md5(&text, size);
    split_lines(&text, text.bytes + start);
    return text;
}

void source_text_free(struct source_text *text)
{
    array_free(&text->lines);
    free(text->bytes);
}

const char *source_line_at(const struct source_text *text, int64_t line)
{
    return line >= 1 && line <= (int64_t)text->lines.count ? text->lines.items[line - 1] : "";
}
