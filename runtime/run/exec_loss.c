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

// Without shared counts this process was never root, so the program can open the first file.
int exec_loss_foresee(const char *program, const char *search)
{
    struct text *path = shared_counts_get() != NULL ? memory_map(sizeof *path) : NULL;

    if (path == NULL)
        return 0;
    int error = run_check_directory(path);

    error = error == -EACCES || error == -ENOENT ? error : 0;
    if (error != 0) {
        find_program(path, program, search);
        error = !shared_counts_is_shared() && is_profiled(path->data) ? error : 0;
    }
    SYSTEM(munmap, path, sizeof *path);
    return error;
}
