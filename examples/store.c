// A small key-value server to profile, with three faults that docs/guide.md finds. It answers each
// line on the socket store.sock with one line, until it gets SIGTERM. load.c is its client.
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

// As if each were in a file of its own, as they would be in a larger program.
#define APART __attribute__((noinline))

enum { BUCKETS = 4096, LONGEST = 64 };

struct entry {
    struct entry *next;
    char *value;
    char key[LONGEST];
};

static struct entry *table[BUCKETS];

APART static struct entry **find(const char *key)
{
    unsigned hash = 0;

    for (const char *letter = key; *letter != '\0'; letter++)
        hash += (unsigned char)*letter;
    struct entry **link = &table[hash % BUCKETS];

    while (*link != NULL && strcmp((*link)->key, key) != 0)
        link = &(*link)->next;
    return link;
}

APART static void set(const char *key, const char *value)
{
    struct entry **link = find(key);

    if (*link == NULL) {
        *link = calloc(1, sizeof **link);
        snprintf((*link)->key, LONGEST, "%s", key);
    }
    (*link)->value = strdup(value);
}

APART static void append_entry(const struct entry *entry)
{
    FILE *file = fopen("store.txt", "a");

    if (file != NULL) {
        fprintf(file, "%s %s\n", entry->key, entry->value);
        fclose(file);
    }
}

APART static void save(void)
{
    unlink("store.txt");
    for (int bucket = 0; bucket < BUCKETS; bucket++) {
        for (const struct entry *entry = table[bucket]; entry != NULL; entry = entry->next)
            append_entry(entry);
    }
}

APART static const char *handle_request(const char *line)
{
    char key[LONGEST], value[LONGEST];

    if (sscanf(line, "set %63s %63s", key, value) == 2) {
        set(key, value);
        return "ok";
    }
    if (sscanf(line, "get %63s", key) == 1) {
        const struct entry *entry = *find(key);

        return entry != NULL ? entry->value : NULL;
    }
    if (strcmp(line, "save") != 0)
        return NULL;
    save();
    return "saved";
}

APART static void serve(int connection)
{
    FILE *requests = fdopen(connection, "r"), *answers = fdopen(dup(connection), "w");
    char line[3 * LONGEST];

    while (fgets(line, sizeof line, requests) != NULL) {
        line[strcspn(line, "\n")] = '\0';
        fprintf(answers, "%s\n", handle_request(line) ?: "none");
    }
    fclose(answers);
    fclose(requests);
}

static int listener;

static void stop(int number)
{
    (void)number;
    shutdown(listener, SHUT_RDWR);
}

int main(void)
{
    struct sockaddr_un address = {AF_UNIX, "store.sock"};

    listener = socket(AF_UNIX, SOCK_STREAM, 0);
    signal(SIGTERM, stop);
    unlink(address.sun_path);
    if (bind(listener, (struct sockaddr *)&address, sizeof address) || listen(listener, 8)) {
        perror(address.sun_path);
        return 1;
    }
    for (int connection; (connection = accept(listener, NULL, NULL)) >= 0;)
        serve(connection);
    return unlink(address.sun_path);
}
