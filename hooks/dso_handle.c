// libcprof.so is linked without the compiler's start files: their code has no unwind tables, so a
// sample in it would count as the program's. pthread_atfork and at_quick_exit need this symbol of
// theirs, and their references keep it hidden.
#include "hooks/export.h"

EXPORT void *__dso_handle = &__dso_handle;
