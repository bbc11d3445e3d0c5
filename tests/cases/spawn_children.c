// posix_spawn starts children side by side, some with an empty environment. One exec fails.
//
// expect calls main 7
// expect edge main work 600
// expect edge main spawn 7
// expect stdout refused 1, failed 0
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>

extern char **environ; // NOLINT(readability-redundant-declaration): only with _GNU_SOURCE
static volatile int sink;

static void work(void)
{
    sink++;
}

static int spawn(const char *path, char **variables)
{
    pid_t child;

    return posix_spawn(&child, path, NULL, NULL, (char *[]){"prog", "child", NULL}, variables) != 0;
}

int main(int count, char **arguments)
{
    int status, failed = 0;

    if (count > 1) {
        for (int i = 0; i < 100; i++)
            work();
        return 0;
    }
    int refused = spawn("./missing", environ);

    for (int i = 0; i < 6; i++)
        refused += spawn(arguments[0], i % 2 ? environ : (char *[]){NULL});
    while (wait(&status) > 0)
        failed += status != 0;
    printf("refused %d, failed %d\n", refused, failed);
}
