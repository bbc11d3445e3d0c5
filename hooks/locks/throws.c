// The C++ library's ways to throw: anew, again in a handler, and from an exception_ptr.
#include "hooks/locks/starting.h"

#define EACH_THROW(form)                                                                           \
    form(__cxa_throw) form(__cxa_rethrow) form(__cxa_rethrow_primary_exception)                    \
        form(_ZSt17rethrow_exceptionNSt15__exception_ptr13exception_ptrE)

// Each passes three argument registers on, whichever of them it uses.
typedef void thrower(void *first, void *second, void *third);

static bool is_prepared;

static void prepare(void);

static thrower *note_throw(thrower *const *next, const char *name, const struct caller *caller)
{
    if (!__atomic_load_n(&is_prepared, __ATOMIC_ACQUIRE))
        prepare();
    if (locks_start())
        cprof_hook_throw(caller);
    return *next != NULL ? *next : (thrower *)lookup_for_caller(name, caller->return_address);
}

// It ends in a jump, so the unwinder does not meet its frame.
#define DEFINE_THROW(name)                                                                         \
    static thrower *next##name;                                                                    \
    EXPORT thrower wrap##name __asm__(#name);                                                      \
    WRAPPER void wrap##name(void *first, void *second, void *third)                                \
    {                                                                                              \
        thrower *next;                                                                             \
        {                                                                                          \
            struct caller caller = CALLER();                                                       \
                                                                                                   \
            next = note_throw(&next##name, #name, &caller);                                        \
        }                                                                                          \
        next(first, second, third);                                                                \
    }

EACH_THROW(DEFINE_THROW)

#define FIND_NEXT(name) next##name = lookup_next(#name);

// Ahead of need where it can be, as dlsym takes a lock and resets dlerror.
__attribute__((constructor)) static void prepare(void)
{
    EACH_THROW(FIND_NEXT)
    __atomic_store_n(&is_prepared, true, __ATOMIC_RELEASE);
}
