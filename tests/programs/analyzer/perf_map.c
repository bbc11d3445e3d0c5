// Runs two loops of generated code, which it lists for perf, and prints the list's path.
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#if defined __x86_64__
// dec %rdi; jnz back; ret
static const unsigned char loop[] = {0x48, 0xff, 0xcf, 0x75, 0xfb, 0xc3};
#else
// subs x0, x0, #1; b.ne back; ret
static const unsigned loop[] = {0xf1000400, 0x54ffffe1, 0xd65f03c0};
#endif

__attribute__((noinline)) static void run(char *code)
{
    ((void (*)(long))code)(100000000);
}

int main(void)
{
    char path[64];
    char *code =
        mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");

    for (int index = 0; index < 2; index++) {
        char *start = memcpy(code + 64 * index, loop, sizeof loop);

        __builtin___clear_cache(start, start + sizeof loop);
        fprintf(map, "%lx %zx JS:*loop%d app.js:1\n", (unsigned long)start, sizeof loop, index);
        run(start);
    }
    puts(path);
    return fclose(map);
}
