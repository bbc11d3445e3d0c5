#include "runtime/settings/variables.h"

#include <sys/auxv.h>
#include <unistd.h>

#include "duration.h"
#include "runtime/os/text.h"
#include "runtime/run/run.h"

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

const char *variable_text(const char *name)
{
    return variables_are_ignored() ? NULL : variable_untrusted_text(name);
}

const char *variable_untrusted_text(const char *name)
{
    for (char **entry = environment(); *entry != NULL; entry++) {
        const char *rest = string_after(*entry, name);

        if (rest != NULL && *rest == '=')
            return rest[1] != '\0' ? rest + 1 : NULL;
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
    if (!run.started) // else the run's first process has said so
        WARN("ignoring ", name, "=", variable_text(name), ": expected ", expected, ".");
}

void variable_read_number(const char *name, uint64_t *setting, uint64_t most, const char *expected)
{
    uint64_t number;

    if (variable_is_number(name, &number) && number >= 1 && number <= most)
        *setting = number;
    else if (variable_text(name) != NULL)
        variable_reject(name, expected);
}

void variable_read_choice(const char *name, unsigned *setting, const char *const *choices,
                          const char *expected)
{
    const char *value = variable_text(name);

    if (value == NULL)
        return;
    for (unsigned i = 0; choices[i] != NULL; i++) {
        if (string_equals(value, choices[i])) {
            *setting = i;
            return;
        }
    }
    variable_reject(name, expected);
}

void variable_read_duration(const char *name, uint64_t *nanoseconds)
{
    const char *value = variable_text(name);
    uint64_t parsed;

    if (value != NULL && duration_parse(value, 0, &parsed) &&
        parsed <= 86400 * UINT64_C(1000000000))
        *nanoseconds = parsed;
    else if (value != NULL)
        variable_reject(name, "a duration of up to 24h, such as 10us, 1.5ms or 5s");
}

bool variable_read_switch(const char *name)
{
    unsigned on = 0;

    variable_read_choice(name, &on, (const char *const[]){"0", "1", NULL}, "0 or 1");
    return on;
}
