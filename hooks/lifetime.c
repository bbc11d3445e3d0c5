// The library's constructor and destructor. In libcprof.a they run first and last of the program's.
#include <pthread.h>

#include "runtime/core/events.h"
#include "runtime/core/process.h"

static void start(void)
{
    event_library_start();
    pthread_atfork(NULL, NULL, process_note_fork);
}

__attribute__((used, section(".init_array.00000"))) static void (*constructor)(void) = start;
__attribute__((used, section(".fini_array.00000"))) static void (*destructor)(void) =
    event_library_finish;
