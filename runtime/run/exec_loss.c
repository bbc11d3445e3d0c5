#include "runtime/run/exec_loss.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

#include "runtime/os/memory.h"
#include "runtime/os/system.h"
#include "runtime/run/run.h"
#include "runtime/run/shared_counts.h"

// By the name of a hook that it imports, or by a text of the runtime that is linked into it.
static bool is_profiled(const char *path)
{
    size_t size;
    const char *bytes = system_map_file(path, &size);

    if (bytes == NULL)
        return false;
    bool found = bytes_contain(bytes, size, "cprof_hook_") ||
                 bytes_contain(bytes, size, RUN_VARIABLE "=") ||
                 bytes_contain(bytes, size, "__cyg_profile_func_enter");

    SYSTEM(munmap, bytes, size);
    return found;
}

static void find_program(struct text *path, const char *program, const char *search)
{
    while (search != NULL && string_file_name(program) == program) {
        const char *end = search;

        while (*end != '\0' && *end != ':')
            end++;
        text_cut(path, 0);
        text_add_bytes(path, search, end - search);
        text_add(path, end != search ? "/" : "");
        text_add(path, program);
        if (SYSTEM(faccessat, AT_FDCWD, path->data, X_OK) == 0)
            return;
        search = *end != '\0' ? end + 1 : NULL;
    }
    text_set(path, program);
}

static int check_directory(struct text *path)
{
    text_set(path, run.first.data);
    text_cut(path, string_file_name(path->data) - path->data);
    long error = SYSTEM(faccessat, AT_FDCWD, path->data, W_OK);

    return error == -EACCES || error == -ENOENT ? (int)error : 0;
}

// Without an inbox the process was never root, and its successor can still open the first file.
int successor_foresee_loss(const char *program, const char *search)
{
    struct text *path = inbox_counts() != NULL ? memory_map(sizeof *path) : NULL;

    if (path == NULL)
        return 0;
    int error = check_directory(path);

    if (error != 0) {
        find_program(path, program, search);
        error = !inbox_is_shared() && is_profiled(path->data) ? error : 0;
    }
    SYSTEM(munmap, path, sizeof *path);
    return error;
}
