// The program checks that no handler, mask or alternate stack has been set up for it.
//
// expect edge path_6 path_7 16384
// expect stdout handlers 0, blocked 0, alternate stack 0
#include <signal.h>
#include <stdio.h>

#include "parts/many_paths.h"

int main(void)
{
    int handlers = 0, blocked = 0;
    struct sigaction action;
    sigset_t mask;
    stack_t stack;

    path_0();
    sigprocmask(SIG_BLOCK, NULL, &mask);
    sigaltstack(NULL, &stack);
    for (int number = 1; number <= SIGRTMAX; number++) {
        handlers += sigaction(number, NULL, &action) == 0 && action.sa_handler != SIG_DFL &&
                    action.sa_handler != SIG_IGN;
        blocked += sigismember(&mask, number) == 1;
    }
    printf("handlers %d, blocked %d, alternate stack %d\n", handlers, blocked,
           !(stack.ss_flags & SS_DISABLE));
}
