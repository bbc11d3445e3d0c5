// The program catches its own stack overflows, wherever in a function or a hook they happen.
//
// expect calls on_overflow 24
// expect edge overflow recover 24
// expect edge run overflow 24
// expect stdout recovered 24
#include <alloca.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>

static sigjmp_buf safety;
static volatile int recovered, forever = 1;
static char *volatile sink;

static void on_overflow(int number)
{
    siglongjmp(safety, number);
}

static void bottomless(void)
{
    if (forever)
        bottomless();
    sink = NULL;
}

static void recover(void)
{
    recovered++;
}

__attribute__((noinline)) static void overflow(int shift)
{
    sink = alloca(shift);
    if (sigsetjmp(safety, 1) == 0)
        bottomless();
    recover();
}

static void *run(void *result)
{
    static char stack[65536];

    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    for (int i = 0; i < 24; i++)
        overflow(1 + 16 * i);
    return result;
}

int main(void)
{
    pthread_attr_t attributes;
    pthread_t thread;

    sigaction(SIGSEGV, &(struct sigaction){.sa_handler = on_overflow, .sa_flags = SA_ONSTACK},
              NULL);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, 256 << 10);
    pthread_create(&thread, &attributes, run, NULL);
    pthread_join(thread, NULL);
    printf("recovered %d\n", recovered);
}
