#include "tools/command/run_options.h"

#include "duration.h"
#include "runtime/os/text.h"

#include <string.h>

enum kind { SWITCH, TEXT, PATTERNS, NUMBER, TIME, CHOICE };

struct option {
    const char *name;
    const char *value; // what --help calls it; NULL for a switch
    enum kind kind;
    const char *variable; // NULL for those in struct run_options
    const char *summary;  // a choice's ends with a colon and its words
};

static const struct option table[] = {
    {"output", "FILE", TEXT, "CPROF_OUTPUT", "write to FILE; - is standard output"},
    {"compress", "PROGRAM", CHOICE, NULL, "compress it, as .gz and .zst imply: gzip or zstd"},
    {"time", "HOW", CHOICE, "CPROF_TIME", "where times come from: cycles, samples or none"},
    {"hz", "N", NUMBER, "CPROF_HZ", "take N samples a second"},
    {"event", "EVENT", TEXT, "CPROF_EVENT", "sample on EVENT, such as page-faults"},
    {"clock", "CLOCK", CHOICE, "CPROF_CLOCK", "what times calls: auto, counter or monotonic"},
    {"include", "GLOBS", PATTERNS, "CPROF_INCLUDE", "record only these functions; repeatable"},
    {"exclude", "GLOBS", PATTERNS, "CPROF_EXCLUDE", "leave these functions out; repeatable"},
    {"depth", "N", NUMBER, "CPROF_DEPTH", "leave out calls that are nested deeper than N"},
    {"throttle", NULL, SWITCH, "CPROF_THROTTLE", "stop recording tiny functions that are hot"},
    {"records", "N", NUMBER, "CPROF_RECORDS", "shorten call paths past N records"},
    {"paused", NULL, SWITCH, "CPROF_PAUSED", "record nothing until it is resumed"},
    {"snapshot-every", "TIME", TIME, "CPROF_SNAPSHOT_EVERY",
     "take a snapshot every TIME, as in 5s"},
    {"timeline", NULL, SWITCH, "CPROF_TIMELINE", "record every entry and exit, in order"},
    {"timeline-min", "TIME", TIME, "CPROF_TIMELINE_MIN", "the same, for calls that last TIME"},
    {"timeline-depth", "N", NUMBER, "CPROF_TIMELINE_DEPTH", "the same, down to a depth of N"},
    {"timeline-ring", "MB", NUMBER, "CPROF_TIMELINE_RING",
     "the same, keeping the last MB megabytes"},
    {"heap", NULL, SWITCH, NULL, "record allocations, and look for leaks"},
    {"no-leak-scan", NULL, SWITCH, "CPROF_NO_LEAK_SCAN", "with --heap, do not look for leaks"},
    {"locks", NULL, SWITCH, NULL, "record waits for locks, and C++ throws"},
};

static const char *choices_of(const struct option *option)
{
    return strrchr(option->summary, ':') + 2;
}

static bool is_among(const char *value, const char *words)
{
    for (size_t size; *words; words += size + strspn(words + size, ", ")) {
        size = strcspn(words, ", ");
        if (size == strlen(value) && strncmp(words, value, size) == 0)
            return strcmp(value, "or") != 0;
    }
    return false;
}

// What the option needs, if `value` is not that. The runtime checks the ranges.
static const char *find_fault(const struct option *option, const char *value)
{
    uint64_t number;
    const char *rest = string_parse_number(value, 10, &number);

    switch (option->kind) {
    case NUMBER:
        return rest && !*rest && number > 0 ? NULL : "a whole number from 1";
    case TIME:
        return duration_parse(value, 0, &number) ? NULL : "a time such as 10us, 250ms or 5s";
    case CHOICE:
        return is_among(value, choices_of(option)) ? NULL : choices_of(option);
    default:
        return *value ? NULL : "a value";
    }
}

static void apply(struct run_options *options, const struct option *option, const char *value)
{
    static bool is_given[COUNT_OF(table)];

    if (!option->variable) {
        options->heap |= strcmp(option->name, "heap") == 0;
        options->locks |= strcmp(option->name, "locks") == 0;
        options->compressor = option->kind == CHOICE ? value : options->compressor;
        return;
    }

    bool adds = option->kind == PATTERNS && is_given[option - table];
    char *text =
        memory_format("%s%s%s", adds ? getenv(option->variable) : "", adds ? "," : "", value);

    setenv(option->variable, text, true);
    is_given[option - table] = true;
    free(text);
}

// Names are never abbreviated. Sets `value` if the word holds one: "--hz=99", "-oFILE".
static const struct option *find_option(const char *word, const char **value)
{
    if (word[1] == 'o') {
        *value = word[2] ? word + 2 : NULL;
        return &table[0];
    }
    for (size_t index = 0; word[1] == '-' && index < COUNT_OF(table); index++) {
        const char *rest = string_after(word + 2, table[index].name);

        if (rest && (*rest == '\0' || *rest == '=')) {
            *value = *rest ? rest + 1 : NULL;
            return &table[index];
        }
    }
    return NULL;
}

// Leaves `*next` at the option's last word.
static bool take_option(struct run_options *options, char ***next)
{
    const char *word = **next, *value = NULL, *needed;
    const struct option *option = find_option(word, &value);

    if (!option)
        return !complain(STATUS_USAGE, "run has no option '%s'.", word);
    if (option->kind == SWITCH && value)
        return !complain(STATUS_USAGE, "--%s takes no value.", option->name);
    if (!value && !(value = option->kind == SWITCH ? "1" : *++*next))
        return !complain(STATUS_USAGE, "%s needs a value: %s %s.", word, word, option->value);
    if ((needed = find_fault(option, value)))
        return !complain(STATUS_USAGE, "--%s needs %s, not '%s'.", option->name, needed, value);
    apply(options, option, value);
    return true;
}

bool run_options_parse(struct run_options *options, char **arguments)
{
    *options = (struct run_options){0};
    for (; *arguments && **arguments == '-' && strcmp(*arguments, "--") != 0; arguments++) {
        if (asks_for_help(*arguments))
            return options->wants_help = true;
        if (!take_option(options, &arguments))
            return false;
    }
    options->program = arguments + (*arguments && strcmp(*arguments, "--") == 0);
    return *options->program ||
           !complain(STATUS_USAGE, "name a program, as in: cprof run -- ./app");
}

void run_options_write_help(struct writer *out)
{
    write_string(out,
                 "Usage: cprof run [OPTION]... [--] PROGRAM [ARGUMENT]...\n"
                 "Run a program, and record its profile.\n\n"
                 "The program must be built with cprof-cc or -finstrument-functions. It and its "
                 "children\nwrite trace.bin, for cprof-analyze to read.\n\nOptions:\n");
    for (size_t index = 0; index < COUNT_OF(table); index++) {
        const struct option *option = &table[index];
        char *usage = memory_format("--%s %s", option->name, option->value ? option->value : "");

        write_format(out, "  %-4s%-22s %s\n", index == 0 ? "-o," : "", usage, option->summary);
        free(usage);
    }
    write_string(out, "  -h, --help                 show this help\n\n"
                      "Exit status: the program's own; or 2 for bad usage, 125 if cprof fails, 126 "
                      "if the program\ncannot be run, 127 if it is not found.\n");
}
