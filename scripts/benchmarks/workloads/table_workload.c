// A program that waits for memory: look-ups of strings in a chained hash table of a million, far
// larger than the caches. The argument is the number of rounds; it prints a checksum.
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))

enum { KEYS = 1 << 20, LOOKUPS_IN_ROUND = 1000000, KEY_SIZE = 24 };

struct entry {
    struct entry *next;
    char *key;
    long value;
};

static struct entry *buckets[KEYS];

static APART uint32_t next_random(uint32_t *state)
{
    *state = *state * 1664525 + 1013904223;
    return *state >> 12;
}

static APART void spell(char *key, uint32_t number)
{
    memcpy(key, "customer:", sizeof "customer:");
    key += strlen("customer:");
    do
        *key++ = (char)('0' + number % 10);
    while ((number /= 10) != 0);
    *key = '\0';
}

static APART uint32_t hash(const char *key)
{
    uint32_t value = 2166136261;

    for (; *key != '\0'; key++)
        value = (value ^ (uint8_t)*key) * 16777619;
    return value;
}

static APART struct entry *first_in_bucket(uint32_t hashed)
{
    return buckets[hashed % KEYS];
}

static APART int has_key(const struct entry *entry, const char *key)
{
    return strcmp(entry->key, key) == 0;
}

static APART struct entry *find(const char *key)
{
    struct entry *entry = first_in_bucket(hash(key));

    while (entry != NULL && !has_key(entry, key))
        entry = entry->next;
    return entry;
}

static APART void insert(const char *key, long value)
{
    struct entry *entry = malloc(sizeof *entry), **bucket = &buckets[hash(key) % KEYS];

    *entry = (struct entry){*bucket, strdup(key), value};
    *bucket = entry;
}

static APART long one_round(void)
{
    char key[KEY_SIZE];
    uint32_t state = 1;
    long sum = 0;

    for (int i = 0; i < LOOKUPS_IN_ROUND; i++) {
        spell(key, next_random(&state));
        sum += find(key)->value;
    }
    return sum;
}

int main(int argc, char **argv)
{
    int rounds = argc > 1 ? atoi(argv[1]) : 1;
    char key[KEY_SIZE];
    long sum = 0;

    for (uint32_t number = 0; number < KEYS; number++) {
        spell(key, number);
        insert(key, number);
    }
    while (rounds-- > 0)
        sum += one_round();
    printf("%ld\n", sum);
    return 0;
}
