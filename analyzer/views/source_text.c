#include "analyzer/views/source_text.h"

#include "analyzer/base/amount.h"
#include "analyzer/base/units.h"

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

// Debug information can name a pipe or a device, which would never end. Returns an errno, or 0.
static int check_regular(const char *path, struct stat *status)
{
    if (stat(path, status) != 0 || access(path, R_OK) != 0)
        return errno;
    if (!S_ISREG(status->st_mode))
        return S_ISDIR(status->st_mode) ? EISDIR : EINVAL;
    return status->st_size > LARGEST_FILE ? EFBIG : 0;
}

char *source_locate(const char *file, struct source_map map)
{
    for (size_t index = 0; index < map.count; index++) {
        char *path = apply_rule(map.rules[index], file);
        struct stat status;

        if (path && check_regular(path, &status) == 0)
            return path;
        free(path);
    }
    return memory_copy_string(file);
}

// `mv` and `cp -p` bring an old modification time with them. A package's files have one too, and
// are the same on a machine that installed them later.
static int64_t changed_at(const char *real, const struct stat *status)
{
    bool is_installed = strncmp(real, "/usr/", strlen("/usr/")) == 0;
    struct timespec time = is_installed ? status->st_mtim : status->st_ctim;

    return amount_sum(amount_round((double)time.tv_sec * 1e9), time.tv_nsec);
}

// Returns an errno, or 0.
static int read_bytes(struct source_text *text, const char *real, size_t *size)
{
    struct stat status;
    int failure = check_regular(real, &status);
    int descriptor =
        failure ? -1 : open(real, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW);

    if (descriptor < 0)
        return failure ? failure : errno;
    text->modified_unix_ns = changed_at(real, &status);
    text->bytes = memory_allocate(status.st_size + 1, 1);
    for (ssize_t got; (got = read(descriptor, text->bytes + *size, status.st_size - *size)) > 0;)
        *size += got;
    close(descriptor);
    return 0;
}

// Sets `text->fault` on failure, and errno if that is SOURCE_UNREADABLE.
static bool read_if_allowed(struct source_text *text, const char *real, struct source_map map)
{
    size_t size = 0;

    text->fault = SOURCE_NOT_CODE;
    if (!is_source_name(real))
        return false;
    text->fault = SOURCE_ELSEWHERE;
    if (!map.trusts_paths && source_root_size(real, map) == 0)
        return false;
    text->fault = SOURCE_UNREADABLE;
    if ((errno = read_bytes(text, real, &size)) != 0 || !text->bytes)
        return false;
    text->fault = SOURCE_NOT_CODE;
    if (!is_source_text(real, text->bytes, size))
        return false;
    split_lines(text, size);
    return true;
}

static bool explain(const char *file, struct source_map map, enum source_fault fault, int failure,
                    struct error *error)
{
    char *advice = source_advice(file, map, fault);

    if (fault == SOURCE_UNREADABLE)
        error_set(error, "cannot read %s: %s. %s", file, strerror(failure), advice);
    else
        error_set(error, "%s is %s. %s", file,
                  fault == SOURCE_NOT_CODE ? "not source code" : "outside the current directory",
                  advice);
    free(advice);
    return false;
}

bool source_text_read(struct source_text *text, const char *file, struct source_map map,
                      struct error *error)
{
    *text = (struct source_text){.path = source_locate(file, map), .fault = SOURCE_UNREADABLE};

    char *real = realpath(text->path, NULL);
    bool success = real && read_if_allowed(text, real, map);
    int failure = errno;
    enum source_fault fault = text->fault;

    free(real);
    if (success)
        return true;
    source_text_free(text);
    *text = (struct source_text){.fault = fault};
    return explain(file, map, fault, failure, error);
}

void source_text_free(struct source_text *text)
{
    array_free(&text->lines);
    free(text->bytes);
    free(text->path);
}

char *source_directory(const char *file, struct source_map map)
{
    char *path = source_locate(file, map), *real = realpath(path, NULL);

    if (!real)
        return path;

    size_t size = source_root_size(real, map);

    real[size > 1 ? size : (size_t)amount_max(file_name_of(real) - real - 1, 1)] = '\0';
    free(path);
    return real;
}

char *source_advice(const char *file, struct source_map map, enum source_fault fault)
{
    if (fault == SOURCE_UNREADABLE)
        return memory_copy_string("If it moved, use --source-map OLD=NEW.");
    if (fault == SOURCE_NOT_CODE)
        return memory_copy_string(
            "To show such a file, copy it to a source file's name: --source-map FILE=COPY.c.");

    char *directory = source_directory(file, map);
    char *advice =
        memory_format("A pack, or a trace that may be from elsewhere, can name any file. "
                      "To allow a directory: --source-map %s=%s",
                      directory, directory);

    free(directory);
    return advice;
}
