// The library's constructor and destructor. In libcprof.a they run first and last of the program's.
#include <link.h>
#include <pthread.h>
#include <stdlib.h>

#include "hooks/export.h"
#include "runtime/entry/dispatch.h"
#include "runtime/entry/endings.h"
#include "runtime/process/process.h"
#include "runtime/store/store.h"

extern HIDDEN const ElfW(Ehdr) __ehdr_start;

// A program may have libcprof.a in it, and the shared library too for a library's sake. Then every
// module's hooks lead to the program's copy, and the other must not write a trace.
static bool is_the_copy_in_use(void)
{
    extern EXPORT void cprof_hook_enter(void);
    uintptr_t hook = (uintptr_t)cprof_hook_enter;

    return hook >= (uintptr_t)&__ehdr_start && hook < (uintptr_t)&process;
}

// Only a plugin that has libcprof.a in it can be.
static bool may_be_unloaded(void)
{
    extern ElfW(Dyn) _DYNAMIC[] __attribute__((weak)); // NOLINT(readability-redundant-declaration)

    if (__ehdr_start.e_type == ET_EXEC)
        return false;
    for (const ElfW(Dyn) *entry = _DYNAMIC; entry->d_tag != DT_NULL; entry++) {
        if (entry->d_tag == DT_FLAGS_1 && entry->d_un.d_val & (DF_1_PIE | DF_1_NODELETE))
            return false;
    }
    return true;
}

// glibc passes the status to every handler, whatever its declared type.
static void note_quick_exit(void *unused, int status)
{
    (void)unused;
    ending_announce(trace_ending_of_exit(status));
}

static void note_exit(int status, void *unused)
{
    note_quick_exit(unused, status);
}

// The loader runs a program's constructors just below its arguments on the stack. dlopen's own
// frames take more than this, with the buffers by which it catches errors.
enum { DEEPEST_START_UP = 1024 };

// glibc passes main's arguments to every constructor.
static void start(int count, char **arguments)
{
    (void)count;
    if (!is_the_copy_in_use())
        return;
    dispatch_library_start((uintptr_t)arguments - (uintptr_t)__builtin_frame_address(0) >
                           DEEPEST_START_UP);
    pthread_atfork(dispatch_before_fork, NULL, process_note_fork);
    at_quick_exit((void (*)(void))note_quick_exit);
}

// A handler that is added now runs after all destructors, and takes the place of the one that is
// running them: so libc allocates nothing.
static void finish(void)
{
    if (is_the_copy_in_use() && !may_be_unloaded() && on_exit(note_exit, NULL) == 0)
        store_await_status();
    dispatch_library_finish();
}

__attribute__((used, section(".init_array.00000"))) static void (*constructor)(int,
                                                                               char **) = start;
__attribute__((used, section(".fini_array.00000"))) static void (*destructor)(void) = finish;
