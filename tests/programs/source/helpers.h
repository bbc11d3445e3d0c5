#include <stdlib.h>

extern void *volatile kept;
void callee(void);

static inline __attribute__((always_inline)) void inner(void)
{
    kept = malloc(1000); // inner allocates
    callee();            // inner calls
}

static inline __attribute__((always_inline)) void middle(int count)
{
    while (count-- > 0)
        inner(); // middle inlines
}
