#include "runtime/settings/variables.h"

#include <sys/auxv.h>
#include <unistd.h>

#include "runtime/os/text.h"
#include "runtime/run/run.h"
#include "typed.h"

extern void *__libc_stack_end;

static char **environment(void)
{
    // Before libc has started, it is still only where the kernel put it: after argc and argv.
    char **stack = __libc_stack_end;

    return environ != NULL ? environ : stack + 2 + (uintptr_t)stack[0];
}

bool variables_are_ignored(void)
{
    return getauxval(AT_SECURE) != 0;
}

char *const *variables_all(void)
{
    static char *const none[] = {NULL};

    return variables_are_ignored() ? none : environment();
}

const char *variable_text(const char *name)
{
    return variables_are_ignored() ? NULL : variable_untrusted_text(name);
}

const char *variable_untrusted_text(const char *name)
{
    for (char **entry = environment(); *entry != NULL; entry++) {
        const char *rest = string_after(*entry, name);

        if (rest != NULL && *rest == '=')
            return *typed_after_blanks(rest + 1) != '\0' ? rest + 1 : NULL;
    }
    return NULL;
}

bool variable_is_number(const char *name, uint64_t *number)
{
    const char *value = variable_text(name);
    const char *rest = value != NULL ? string_parse_number(value, 10, number) : NULL;

    return rest != NULL && *rest == '\0';
}

void variable_reject(const char *name, const char *expected)
{
    variable_reject_misspelt(name, expected, NULL);
}

void variable_reject_misspelt(const char *name, const char *expected, const char *meant)
{
    if (!run.started) // else the run's first process has said so
        WARN("ignoring ", name, "=", variable_text(name), ": expected ", expected, ".",
             meant != NULL ? " Did you mean '" : NULL, meant, "'?");
}

void variable_reject_name(const char *entry, const char *prefix, const char *meant)
{
    if (!run.started)
        WARN("ignoring ", entry, ": there is no such setting. Did you mean '", prefix, meant, "'?");
}
