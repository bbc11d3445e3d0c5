// Compiled twice: into the program, and with LIBRARY into a library.
#include "../twins.h"

KEEP static void init()
{
    sink = 2;
}

#ifdef LIBRARY
void call_library()
{
    TIMES(101, init());
}
#else
void call_other_file()
{
    TIMES(102, init());
    TIMES(103, in_header());
}
#endif
