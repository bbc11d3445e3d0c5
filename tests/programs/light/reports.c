// Known counts, and time in lex. CHANGE in the environment adds work: "audit", "flush" or "sleep".
// With "threads", it is in threads too brief for a sample.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define APART __attribute__((noipa))

static volatile unsigned sink;
static char change;

APART static void lex(void)
{
    for (int round = 0; round < 50000; round++)
        sink = sink * 3 + 1;
}

APART static void audit(void)
{
    for (int round = 0; round < 1000000; round++)
        sink = sink * 5 + 1;
}

APART static void parse(void)
{
    for (int token = 0; token < 10; token++)
        lex(); // parse calls lex
    sink++;
}

APART static void *brief(void *argument)
{
    for (int token = 0; token < 5; token++)
        lex();
    return argument;
}

APART static void emit(void)
{
    pthread_t thread;

    lex();
    for (int times = change == 'f' ? 3 : 1; times > 0; times--)
        fflush(stdout);
    if (change == 'a')
        audit(); // emit calls audit
    if (change == 's')
        usleep(2000);
    if (change == 't' && pthread_create(&thread, NULL, brief, NULL) == 0)
        pthread_join(thread, NULL);
    sink++;
}

int main(void)
{
    const char *wanted = getenv("CHANGE");

    change = wanted ? *wanted : 0;
    for (int file = 0; file < 200; file++) {
        parse();
        emit();
    }
    return 0;
}
