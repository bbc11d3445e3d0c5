#include "runtime/core/variables.h"

#include <sys/auxv.h>
#include <unistd.h>

#include "runtime/os/text.h"
#include "runtime/store/run.h"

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
    if (variables_are_ignored())
        return NULL;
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

// 0 if it is not a duration.
static uint64_t parse_duration(const char *text)
{
    static const struct {
        const char *name;
        uint64_t ns;
    } units[] = {{"ns", 1}, {"us", 1000}, {"ms", 1000000}, {"s", 1000000000}};
    const uint64_t day = 86400 * units[3].ns;
    uint64_t whole, billionths = 0;

    if ((text = string_parse_number(text, 10, &whole)) == NULL)
        return 0;
    if (*text == '.') {
        for (uint64_t worth = units[3].ns; *++text >= '0' && *text <= '9';)
            billionths += (worth /= 10) * (uint64_t)(*text - '0');
    }
    for (size_t i = 0; i < sizeof units / sizeof units[0]; i++) {
        if (string_equals(text, units[i].name) && whole <= day / units[i].ns)
            return whole * units[i].ns + billionths * units[i].ns / units[3].ns;
    }
    return 0;
}

void variable_read_duration(const char *name, uint64_t *nanoseconds)
{
    const char *value = variable_text(name);

    if (value != NULL && parse_duration(value) != 0)
        *nanoseconds = parse_duration(value);
    else if (value != NULL)
        variable_reject(name, "a duration from 1ns to 86400s, such as 10us, 1.5ms or 5s");
}

bool variable_read_switch(const char *name)
{
    unsigned on = 0;

    variable_read_choice(name, &on, (const char *const[]){"0", "1", NULL}, "0 or 1");
    return on;
}
