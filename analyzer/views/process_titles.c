#include "analyzer/views/process_titles.h"

#include "analyzer/transform/arguments.h"

#include <string.h>

enum { SHORT_COMMAND = 28, SHORT_WORD = 16, LONGEST_THREAD_NAME = 15 };

// A build has thousands of processes, so each is compared with only a few that started near it.
enum { MOST_SIBLINGS = 8, FARTHEST_SIBLING = 256 };

// Other lists of arguments with which a process's program ran.
struct siblings {
    const char *items[MOST_SIBLINGS];
    size_t count;
};

static void add_sibling(struct siblings *siblings, const struct process *process,
                        const struct process *other)
{
    if (siblings->count == MOST_SIBLINGS || other->program != process->program ||
        other->command == process->command || other->others > 0)
        return;

    const char *arguments = process_arguments(other);
    bool is_known = strcmp(arguments, process_arguments(process)) == 0;

    array_each(sibling, siblings)
        is_known |= strcmp(arguments, *sibling) == 0;
    if (!is_known)
        siblings->items[siblings->count++] = arguments;
}

static struct siblings siblings_of(const struct profile *profile, const struct process *process)
{
    size_t index = process - profile->processes.items;
    struct siblings siblings = {0};

    for (size_t distance = 1; distance <= FARTHEST_SIBLING; distance++) {
        if (distance <= index)
            add_sibling(&siblings, process, process - distance);
        if (index + distance < profile->processes.count)
            add_sibling(&siblings, process, process + distance);
    }
    return siblings;
}

// Whether most siblings have a word that is, or else starts with, these bytes. Each word, the given
// one too, has a space before it.
static bool is_common(const struct siblings *siblings, const char *word, size_t size, bool is_whole)
{
    size_t count = 0;

    array_each(sibling, siblings) {
        const char *found = *sibling, *end = strchr(found, '\0');

        while ((found = memmem(found, end - found, word, size)) && is_whole && found[size] != ' ' &&
               found[size] != '\0')
            found++;
        count += found != NULL;
    }
    return 2 * count > siblings->count;
}

// A long path loses the directories that are common.
static void write_word(struct writer *writer, const struct siblings *siblings, const char *word,
                       size_t size)
{
    const char *slash = size > SHORT_WORD ? memrchr(word, '/', size) : NULL;

    while (slash && !is_common(siblings, word, slash + 1 - word, false))
        slash = memrchr(word, '/', slash - word);
    if (slash && slash - word > (int)strlen(" .."))
        write_format(writer, " ..%.*s", (int)(word + size - slash), slash);
    else
        write_bytes(writer, word, size);
}

static void write_title(struct writer *writer, const struct process *process,
                        const struct siblings *siblings)
{
    const char *word = process_arguments(process);
    bool is_in_gap = false;

    if (strlen(process->command) <= SHORT_COMMAND || *word == '\0') {
        write_string(writer, process->command);
        return;
    }
    write_string(writer, process->program);
    for (size_t size; *word != '\0'; word += size) {
        size = 1 + strcspn(word + 1, " ");

        bool is_left_out = is_common(siblings, word, size, true);

        if (!is_left_out)
            write_word(writer, siblings, word, size);
        else if (!is_in_gap)
            write_string(writer, " ..");
        is_in_gap = is_left_out;
    }
}

void write_process_title(struct writer *writer, const struct profile *profile,
                         const struct process *process)
{
    struct siblings siblings = siblings_of(profile, process);

    write_title(writer, process, &siblings);
}

void write_thread_title(struct writer *writer, const struct profile *profile,
                        const struct thread *thread)
{
    const struct process *process = &profile->processes.items[thread->process];
    const char *name = *thread->name ? thread->name : "thread";
    struct siblings siblings = siblings_of(profile, process);

    if (siblings.count == 0 || thread->pool != NONE) {
        write_string(writer, name);
        return;
    }
    // Unless it was given a name, a thread has as much of its program's as the kernel keeps.
    if (strncmp(name, process->program, LONGEST_THREAD_NAME) != 0)
        write_format(writer, "%s in ", name);
    write_title(writer, process, &siblings);
}
