// A small program to profile: it makes up words, and finds the largest family of anagrams.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WORDS = 200000, LONGEST = 8, LETTERS = 12 };

struct word {
    char text[LONGEST + 1];
    char sorted[LONGEST + 1];
};

static struct word words[WORDS];

static void make_word(char *text)
{
    int length = 4 + rand() % (LONGEST - 3);

    for (int i = 0; i < length; i++)
        text[i] = (char)('a' + rand() % LETTERS);
}

static void sort_letters(struct word *word)
{
    for (int count = 0; word->text[count] != '\0'; count++) {
        int place = count;

        for (; place > 0 && word->sorted[place - 1] > word->text[count]; place--)
            word->sorted[place] = word->sorted[place - 1];
        word->sorted[place] = word->text[count];
    }
}

static void load_words(void)
{
    for (int i = 0; i < WORDS; i++) {
        make_word(words[i].text);
        sort_letters(&words[i]);
    }
}

static int compare_words(const void *left, const void *right)
{
    return strcmp(((const struct word *)left)->sorted, ((const struct word *)right)->sorted);
}

static void group_words(void)
{
    qsort(words, WORDS, sizeof *words, compare_words);
}

// Slower than it need be: the words are sorted, yet it looks at all of them.
static int count_anagrams(const struct word *word)
{
    int count = 0;

    for (int i = 0; i < WORDS; i++)
        count += strcmp(words[i].sorted, word->sorted) == 0;
    return count;
}

static void report_largest_family(void)
{
    const struct word *best = words;
    int largest = 0;

    for (int i = 0; i < WORDS; i += WORDS / 200) {
        int count = count_anagrams(&words[i]);

        if (count > largest) {
            largest = count;
            best = &words[i];
        }
    }
    printf("%d words are anagrams of \"%s\"\n", largest, best->text);
}

int main(void)
{
    load_words();
    group_words();
    report_largest_family();
    return 0;
}
