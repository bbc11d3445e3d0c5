// Works where little stack is left. Usage: small_stacks WHERE SPARE
// "handler" and "beside" have an alternate stack with SPARE bytes beyond the kernel's signal frame,
// and work in a handler on it, or outside. "fiber" works on a stack of SPARE bytes.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { PAGE = 4096 };

static volatile long sum;

__attribute__((noinline)) static void spin(void)
{
    for (int i = 0; i < 400000; i++)
        sum += i;
}

__attribute__((noinline)) static void work(int unused)
{
    (void)unused;
    for (int i = 0; i < 200; i++)
        spin();
}

static stack_t guarded_stack(size_t size)
{
    char *memory = mmap(NULL, PAGE + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    mprotect(memory + PAGE, size, PROT_READ | PROT_WRITE);
    return (stack_t){.ss_sp = memory + PAGE, .ss_size = size};
}

static void work_in_fiber(size_t size)
{
    static ucontext_t fiber, back;

    getcontext(&fiber);
    fiber.uc_stack = guarded_stack(size);
    fiber.uc_link = &back;
    makecontext(&fiber, (void (*)(void))work, 1, 0);
    swapcontext(&back, &fiber);
}

int main(int count, char **arguments)
{
    size_t spare = count == 3 ? strtoul(arguments[2], NULL, 10) : 0;
    stack_t stack = guarded_stack(getauxval(AT_MINSIGSTKSZ) + spare);
    struct sigaction action = {.sa_handler = work, .sa_flags = SA_ONSTACK}, seen;

    if (count != 3 || sigaltstack(&stack, NULL) != 0 || sigaction(SIGUSR1, &action, NULL) != 0 ||
        sigaction(SIGUSR1, NULL, &seen) != 0 || memcmp(&seen.sa_mask, &action.sa_mask, 8) != 0)
        return 2;
    if (strcmp(arguments[1], "handler") == 0)
        raise(SIGUSR1);
    else if (strcmp(arguments[1], "fiber") == 0)
        work_in_fiber(spare);
    else
        work(0);
    puts("done");
    return 0;
}
