// Lists generated code for perf, and runs it in a descendant. Each letter of the argument is a
// step: `w` lists the code, `f` forks and waits, `d` forks and exits, `x` executes this program
// again, `s` sleeps, `p` prints a line and `r` runs the code. Prints the lists' paths.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#if defined __x86_64__
// dec %rdi; jnz back; ret
static const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
// subs x0, x0, #1; b.ne back; ret
static const unsigned loop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif

// The same in every program, so that a map which is wrongly used does name it.
#define CODE ((char *)0x10000000)

__attribute__((noinline)) static void run(void)
{
    ((void (*)(long))CODE)(100000000);
}

__attribute__((no_instrument_function)) static void list(const char *steps_left)
{
    char path[64];

    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");

    fprintf(map, "%lx %zx before_%s\n", (unsigned long)CODE, sizeof loop, steps_left);
    fclose(map);
    dprintf(STDOUT_FILENO, "%s\n", path);
}

int main(int count, char **arguments)
{
    if (mmap(CODE, 4096, PROT_READ | PROT_WRITE | PROT_EXEC,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) != CODE)
        return 1;
    memcpy(CODE, loop, sizeof loop);
    __builtin___clear_cache(CODE, CODE + sizeof loop);
    for (const char *step = arguments[count - 1]; *step; step++) {
        if (*step == 'w')
            list(step + 1);
        if (*step == 'f' && fork() != 0)
            return wait(NULL) < 0;
        if (*step == 'd' && fork() != 0)
            _exit(0);
        if (*step == 'x')
            execl(arguments[0], arguments[0], step + 1, NULL);
        if (*step == 's')
            usleep(100000);
        if (*step == 'p')
            dprintf(STDOUT_FILENO, "ready\n");
        if (*step == 'r')
            run();
    }
    return 0;
}
