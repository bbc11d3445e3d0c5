// Handlers leave by siglongjmp, again and again: from the thread's stack, from an alternate stack
// below it, and from an alternate stack that lies in a live frame above.
//
// expect edge main rounds 3
// expect edge rounds provoke 1500
// expect edge provoke on_signal 1500
// expect edge on_signal escape 1500
// expect edge rounds recover 1500
// expect bytes 16384
#include <setjmp.h>
#include <signal.h>
#include <stddef.h>

static sigjmp_buf safety;
static volatile int sink;

static void escape(void)
{
    siglongjmp(safety, 1);
}

static void on_signal(int number)
{
    sink = number;
    escape();
}

static void provoke(void)
{
    raise(SIGUSR1);
}

static void recover(void)
{
    sink++;
}

static void rounds(char *stack, size_t size)
{
    if (stack != NULL)
        sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = size}, NULL);
    for (volatile int i = 0; i < 500; i++) {
        if (sigsetjmp(safety, 1) == 0)
            provoke();
        recover();
    }
}

int main(void)
{
    static char below[65536];
    char above[65536];

    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
    rounds(NULL, 0);
    rounds(below, sizeof below);
    rounds(above, sizeof above);
}
