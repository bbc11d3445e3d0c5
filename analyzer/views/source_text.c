#include "analyzer/views/source_text.h"

#include "analyzer/base/amount.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_FILE = 256 << 20 };

static void split_lines(struct source_text *text, size_t size)
{
    for (char *line = text->bytes, *end = line + size; line < end;) {
        char *stop = memchr(line, '\n', end - line);

        stop = stop ? stop : end;
        *stop = '\0';
        if (stop > line && stop[-1] == '\r')
            stop[-1] = '\0';
        array_append(&text->lines, line);
        line = stop + 1;
    }
}

// Debug information can name a pipe or a device, which would never end. Returns an errno, or 0.
static int read_regular_file(struct source_text *text, int descriptor)
{
    struct stat status;
    size_t size = 0;

    if (fstat(descriptor, &status) != 0)
        return errno;
    if (!S_ISREG(status.st_mode))
        return S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    if (status.st_size > LARGEST_FILE)
        return EFBIG;
    text->modified_unix_ns = amount_round((double)status.st_mtim.tv_sec * 1e9);
    text->bytes = memory_allocate(status.st_size + 1, 1);
    for (ssize_t got; (got = read(descriptor, text->bytes + size, status.st_size - size)) > 0;)
        size += got;
    split_lines(text, size);
    return 0;
}

// Takes `path` over. Returns an errno, or 0.
static int try_path(struct source_text *text, char *path)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    int failure = descriptor < 0 ? errno : read_regular_file(text, descriptor);

    if (descriptor >= 0)
        close(descriptor);
    if (failure)
        free(path);
    else
        text->path = path;
    return failure;
}

// NULL if the rule is for another directory.
static char *apply_rule(const char *rule, const char *file)
{
    size_t size = strcspn(rule, "=");
    const char *replacement = rule + size + (rule[size] == '=');

    while (size > 0 && rule[size - 1] == '/')
        size--;
    if (strncmp(file, rule, size) != 0 || (size > 0 && file[size] != '/' && file[size] != '\0'))
        return NULL;
    file += size;
    return memory_format("%s%s%s", *replacement ? replacement : ".",
                         *file && *file != '/' ? "/" : "", file);
}

bool source_text_read(struct source_text *text, const char *file, struct source_map map,
                      struct error *error)
{
    *text = (struct source_text){0};
    for (size_t index = 0; index < map.count; index++) {
        char *path = apply_rule(map.rules[index], file);

        if (path && try_path(text, path) == 0)
            return true;
    }

    int failure = try_path(text, memory_copy_string(file));

    return !failure ||
           error_set(error, "cannot read %s: %s. If it moved, use --source-map OLD=NEW.", file,
                     strerror(failure));
}

void source_text_free(struct source_text *text)
{
    array_free(&text->lines);
    free(text->bytes);
    free(text->path);
}
