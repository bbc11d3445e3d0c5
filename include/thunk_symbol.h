// The symbols of C++ thunks, which the runtime's filters and the analyzer must read alike.
#ifndef CPROF_THUNK_SYMBOL_H
#define CPROF_THUNK_SYMBOL_H

#include <stddef.h>

// A thunk's symbol is _ZT, its adjustments, and then its function's symbol without the _Z. This
// returns that last part; or NULL for any other symbol.
static inline const char *thunk_target(const char *symbol)
{
    if (symbol[0] != '_' || symbol[1] != 'Z' || symbol[2] != 'T')
        return NULL;
    const char *at = symbol + 3 + (symbol[3] == 'c');

    // A covariant thunk adjusts the result too. Each adjustment is hNUMBER_ or vNUMBER_NUMBER_.
    for (int adjustments = 1 + (symbol[3] == 'c'); adjustments > 0; adjustments--) {
        if (*at != 'h' && *at != 'v')
            return NULL;
        for (int numbers = 1 + (*at++ == 'v'); numbers > 0; numbers--, at++) {
            while (*at == 'n' || (*at >= '0' && *at <= '9'))
                at++;
            if (*at != '_')
                return NULL;
        }
    }
    return *at != '\0' ? at : NULL;
}

#endif
