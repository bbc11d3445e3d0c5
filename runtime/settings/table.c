#include "runtime/settings/table.h"

#include "duration.h"

bool setting_parse(const struct setting *setting, const char *text, uint64_t *value)
{
    if (setting->kind == IS_DURATION)
        return duration_parse(text, 0, value);
    if (setting->kind == IS_NUMBER) {
        const char *rest = string_parse_number(text, 10, value);

        return rest != NULL && *rest == '\0' && *value > 0;
    }
    for (*value = 0; setting->choices != NULL && setting->choices[*value] != NULL; ++*value) {
        if (string_equals(text, setting->choices[*value]))
            return true;
    }
    return setting->choices == NULL && *text != '\0';
}

const char *setting_lack_in_light(const struct setting *setting)
{
    static const char filter[] = "it counts every call, and its samples see every function";
    static const char probe[] = "it does not know the call path between two samples";
    static const struct {
        const char *prefix, *reason;
    } lacks[] = {
        {"CPROF_INCLUDE", filter},
        {"CPROF_EXCLUDE", filter},
        {"CPROF_THROTTLE", filter},
        {"CPROF_DEPTH", "it does not know how deep a call is"},
        {"CPROF_TIMELINE", "it does not see when a call begins and ends"},
        {"CPROF_WANTS_HEAP", probe},
        {"CPROF_WANTS_LOCKS", probe},
    };

    for (size_t i = 0; setting->variable != NULL && i < sizeof lacks / sizeof *lacks; i++) {
        if (string_after(setting->variable, lacks[i].prefix) != NULL)
            return lacks[i].reason;
    }
    return NULL;
}

const char *setting_list_choices(const struct setting *setting)
{
    static struct text list;

    text_set(&list, setting->choices[0]);
    for (const char *const *choice = setting->choices + 1; *choice != NULL; choice++) {
        text_add(&list, choice[1] != NULL ? ", " : " or ");
        text_add(&list, *choice);
    }
    return list.data;
}
