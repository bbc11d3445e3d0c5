// The library's constructor and destructor. In libcprof.a they run first and last of the program's.
#include <pthread.h>
#include <stdlib.h>

#include "hooks/export.h"
#include "runtime/core/events.h"
#include "runtime/core/process.h"

// A program may have libcprof.a in it, and the shared library too for a library's sake. Then every
// module's hooks lead to the program's copy, and the other must not write a trace.
static bool is_the_copy_in_use(void)
{
    extern HIDDEN const char __ehdr_start[];
    extern EXPORT void cprof_hook_enter(void);
    uintptr_t hook = (uintptr_t)cprof_hook_enter;

    return hook >= (uintptr_t)__ehdr_start && hook < (uintptr_t)&process;
}

static void start(void)
{
    if (!is_the_copy_in_use())
        return;
    event_library_start();
    pthread_atfork(event_before_fork, NULL, process_note_fork);
    at_quick_exit(event_image_may_end);
}

__attribute__((used, section(".init_array.00000"))) static void (*constructor)(void) = start;
__attribute__((used, section(".fini_array.00000"))) static void (*destructor)(void) =
    event_library_finish;
