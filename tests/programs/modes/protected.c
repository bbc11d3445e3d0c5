// Calls a tiny function often, and prints whether its code changed and how its page is protected.
// First it makes itself "undumpable", its code "writable", or all code "sealed" against mprotect.
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "../harmless/filters.h"

static volatile long sum;

__attribute__((noinline)) static void tiny(void)
{
    sum++;
}

static void print_rights(uintptr_t address)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512], *rest;

    while (maps != NULL && fgets(line, sizeof line, maps) != NULL) {
        if (strtoul(line, &rest, 16) <= address && address < strtoul(rest + 1, &rest, 16))
            printf("%.5s\n", rest);
    }
    if (maps != NULL)
        fclose(maps);
}

int main(int count, char **arguments)
{
    const char *how = count > 1 ? arguments[1] : "";
    char before[16];

    if (strcmp(how, "undumpable") == 0)
        prctl(PR_SET_DUMPABLE, 0);
    else if (strcmp(how, "writable") == 0)
        mprotect((void *)((uintptr_t)tiny & -4096), 4096, PROT_READ | PROT_WRITE | PROT_EXEC);
    else
        INSTALL(by_prctl, ON(mprotect, SECCOMP_RET_ERRNO | EACCES), ALWAYS(SECCOMP_RET_ALLOW));
    memcpy(before, (const void *)tiny, sizeof before);
    for (int i = 0; i < 3000000; i++)
        tiny();
    printf("%s", memcmp(before, (const void *)tiny, sizeof before) != 0 ? "patched" : "unchanged");
    print_rights((uintptr_t)tiny);
    return 0;
}
