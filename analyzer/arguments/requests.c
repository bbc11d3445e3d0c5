#include "analyzer/arguments/requests.h"

#include "analyzer/arguments/signature.h"
#include "analyzer/base/memory.h"

#include <string.h>
#include <sys/stat.h>

enum { MOST_BINARIES = 64 };

// Each has a symbolizer of its own, so that it can be closed alone.
struct open_binary {
    char *path;
    struct describer_request first_request; // has the build id
    struct stat status;                     // zeroed if there was no file
    struct symbolizer *symbolizer;
    struct binary *binary;
};

static bool is_same_file(const struct stat *left, const struct stat *right)
{
    return left->st_dev == right->st_dev && left->st_ino == right->st_ino &&
           left->st_size == right->st_size && left->st_ctim.tv_sec == right->st_ctim.tv_sec &&
           left->st_ctim.tv_nsec == right->st_ctim.tv_nsec;
}

static struct open_binary *open_binary(const struct describer_request *request, const char *path,
                                       const struct stat *status)
{
    struct open_binary *open = memory_allocate(1, sizeof *open);
    *open = (struct open_binary){memory_copy_string(path), *request, *status,
                                 .symbolizer = symbolizer_create(NULL, 0)};
    struct binary_identity identity = {.path = open->path,
                                       .build_id = open->first_request.build_id,
                                       .build_id_size = request->build_id_size};
    open->binary = symbolizer_open(open->symbolizer, &identity);
    return open;
}

static void close_binary(struct open_binary *open)
{
    symbolizer_destroy(open->symbolizer);
    free(open->path);
    free(open);
}

// A file is mapped, so one that was rewritten in place must not be read again.
static struct binary *find_binary(struct describer *describer,
                                  const struct describer_request *request, const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        status = (struct stat){0};
    struct open_binary *found = NULL;
    size_t kept = 0;
    for (size_t i = 0; i < describer->binaries.count; i++) {
        struct open_binary *open = describer->binaries.items[i];
        bool has_path = strcmp(open->path, path) == 0;
        if ((has_path && !is_same_file(&open->status, &status)) ||
            describer->binaries.count - i > MOST_BINARIES)
            close_binary(open);
        else if (has_path && open->first_request.build_id_size == request->build_id_size &&
                 !memcmp(open->first_request.build_id, request->build_id, request->build_id_size))
            found = open;
        else
            describer->binaries.items[kept++] = open;
    }
    describer->binaries.count = kept;
    array_append(&describer->binaries, found ?: open_binary(request, path, &status));
    return array_last(&describer->binaries)->binary;
}

struct trace_signature *describer_answer(struct describer *describer,
                                         const struct describer_request *request, size_t size)
{
    const char *path = (const char *)(request + 1);
    if (size <= sizeof *request || !memchr(path, '\0', size - sizeof *request) || path[0] != '/' ||
        request->build_id_size > sizeof request->build_id)
        return NULL;
    struct binary *binary = find_binary(describer, request, path);
    const struct binary_status *status = binary_status(binary);
    return status->state == BINARY_FOUND && status->has_lines
               ? signature_describe(binary, request->function)
               : NULL;
}

void describer_free(struct describer *describer)
{
    array_each(open, &describer->binaries) {
        close_binary(*open);
    }
    array_free(&describer->binaries);
}
