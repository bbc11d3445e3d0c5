// C++'s operators new and delete, under their mangled names.
//
// Each passes all three argument registers on, whichever of them its form uses. In a C program that
// loads C++ code there is no next operator, and they use malloc and free as the standard ones do.
#include <malloc.h>

#include "hooks/heap/forwarding.h"

// Only the C++ library can call the new-handler and throw bad_alloc.
static void *new_without_next(const char *name, uintptr_t return_address, bool is_aligned,
                              size_t size, uintptr_t second, uintptr_t third)
{
    size_t least = size != 0 ? size : 1;
    void *block =
        is_aligned && second > _Alignof(max_align_t) ? memalign(second, least) : malloc(least);

    if (block != NULL)
        return block;
    return ((new_operator *)lookup_for_caller(name, return_address))(size, second, third);
}

#define DEFINE_NEW(name, is_aligned)                                                               \
    EXPORT new_operator name;                                                                      \
    WRAPPER void *name(size_t size, uintptr_t second, uintptr_t third)                             \
    {                                                                                              \
        forwarding_is_possible();                                                                  \
        return FORWARD(size, next.name != NULL                                                     \
                                 ? next.name(size, second, third)                                  \
                                 : new_without_next(#name, (uintptr_t)__builtin_return_address(0), \
                                                    is_aligned, size, second, third));             \
    }
#define DEFINE_PLAIN_NEW(name) DEFINE_NEW(name, false)
#define DEFINE_ALIGNED_NEW(name) DEFINE_NEW(name, true)

static void delete_by(delete_operator *const *real, void *block, uintptr_t second, uintptr_t third)
{
    bool was_releasing = forwarding.is_releasing;

    forwarding_is_possible();
    forwarding_note_free(block, false); // the program may have an operator new of its own
    forwarding.is_releasing = true;
    forwarding.deleted = ~(uintptr_t)block;
    if (*real != NULL)
        (*real)(block, second, third);
    else
        free(block);
    forwarding.deleted = 0;
    forwarding.is_releasing = was_releasing;
}

#define DEFINE_DELETE(name)                                                                        \
    EXPORT delete_operator name;                                                                   \
    WRAPPER void name(void *block, uintptr_t second, uintptr_t third)                              \
    {                                                                                              \
        delete_by(&next.name, block, second, third);                                               \
    }

EACH_NEW(DEFINE_PLAIN_NEW, DEFINE_ALIGNED_NEW)
EACH_DELETE(DEFINE_DELETE)
