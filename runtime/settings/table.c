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
