// Each function is called with known values. The argument names the scene.
#include <math.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define APART __attribute__((noinline))

enum verb { GET, PUT, SCAN };

static volatile long sink;

// Only `verb` decides the time: 600 calls are GET, 300 PUT and 100 SCAN.
APART int serve(int shard, enum verb verb, const char *user)
{
    if (verb == SCAN)
        usleep(2000);
    sink += shard + *user;
    return verb == PUT ? -1 : 0;
}

static void *serve_all(void *unused)
{
    static const enum verb verbs[] = {GET, GET, GET, GET, GET, GET, PUT, PUT, PUT, SCAN};

    for (int call = 0; call < 1000; call++)
        serve(call / 10 % 4, verbs[call % 10], call / 40 % 2 ? "alice-secret" : "bob-secret");
    return unused;
}

// Two processes, each with two threads.
static void serve_family(void)
{
    pid_t child = fork();
    pthread_t thread;

    pthread_create(&thread, NULL, serve_all, NULL);
    serve_all(NULL);
    pthread_join(thread, NULL);
    if (child != 0)
        waitpid(child, NULL, 0);
}

// Its time depends on no argument.
APART void aimless(int side, int number)
{
    static int calls;

    if (calls++ / 2 % 10 == 0)
        usleep(500);
    sink += side + number;
}

APART void measure(long offset, uint64_t mask, double ratio)
{
    sink += offset + (long)mask + (ratio > 0);
}

static void measure_all(void)
{
    static const double odd[] = {NAN, INFINITY, -INFINITY, 0};

    for (long call = 0; call < 4000; call++)
        measure(call - 2000, UINT64_MAX - ((uint64_t)call << 52),
                call % 10 == 0 ? odd[call / 10 % 4] : (double)(call - 2000) / 8);
}

APART const char *greet(const char *text)
{
    sink += text ? 1 : 0;
    return text;
}

static void greet_all(void)
{
    static const char *const texts[] = {"say \"hi\" \\",
                                        "\033[2J\a\r\n",
                                        "\xff\xc2\x9b",
                                        "caf\xc3\xa9",
                                        "%s%n</script>",
                                        "\xe2\x80\xaerlo", // NOLINT(misc-misleading-bidirectional)
                                        "?",
                                        "",
                                        NULL,
                                        (const char *)8};

    for (size_t index = 0; index < sizeof texts / sizeof *texts; index++)
        greet(texts[index]);
}

// The key "late" comes 1,000 times, but only after many others. "early" is there from the start.
APART void fetch(const char *key)
{
    sink += *key;
}

static void fetch_all(void)
{
    char key[16];

    for (int call = 0; call < 3000; call++) {
        snprintf(key, sizeof key, "key%d", call);
        fetch("early");
        fetch(key);
        if (call >= 2000)
            fetch("late");
    }
}

int main(int count, char **words)
{
    if (count > 1 && strcmp(words[1], "family") == 0) {
        serve_family();
        return 0;
    }
    serve_all(NULL);
    for (int call = 0; call < 2000; call++)
        aimless(call % 2, (int)(call * 2654435761u >> 12));
    measure_all();
    greet_all();
    fetch_all();
}
