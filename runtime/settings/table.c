#include "runtime/settings/table.h"

#include "nearest_name.h"
#include "runtime/settings/variables.h"

#define PREFIX "CPROF_"

enum { MEGABYTE = 1 << 20 };

bool setting_parse(const struct setting *setting, const char *text, uint64_t *value)
{
    bool is_on;

    if (setting->kind == IS_DURATION)
        return typed_amount(text, TYPED_TIME, 0, value);
    if (setting->kind == IS_NUMBER)
        return typed_whole(text, setting->dimension,
                           setting->dimension == TYPED_BYTES ? MEGABYTE : 1, value) &&
               *value > 0;
    if (setting->kind == IS_SWITCH && typed_switch(text, &is_on)) {
        *value = is_on;
        return true;
    }
    for (*value = 0; setting->choices != NULL && setting->choices[*value] != NULL; ++*value) {
        if (typed_equals(text, setting->choices[*value]))
            return true;
    }
    return setting->kind != IS_CHOICE && setting->kind != IS_SWITCH && *text != '\0';
}

bool setting_read(const struct setting *setting, uint64_t *value)
{
    const char *text = variable_text(setting->variable);
    bool has_range = setting->kind == IS_NUMBER || setting->kind == IS_DURATION;

    if (text == NULL)
        return false;
    if (setting_parse(setting, text, value) &&
        (!has_range || (*value >= setting->least && *value <= setting->most)))
        return true;
    variable_reject_misspelt(setting->variable,
                             setting->choices ? setting_list_choices(setting) : setting->expected,
                             setting_nearest_choice(setting, text));
    return false;
}

const char *setting_nearest_choice(const struct setting *setting, const char *text)
{
    struct nearest_name nearest = nearest_name_to(text);

    for (const char *const *choice = setting->choices; choice != NULL && *choice != NULL; choice++)
        nearest_name_consider(&nearest, *choice);
    return nearest.name;
}

// `entry` is NAME=VALUE. An option may be taken for a variable, as in CPROF_HEAP, so the names are
// compared as options. A setting without one is compared without its prefix.
static void check_name(const char *entry, const struct setting *table, size_t count)
{
    const char *name = typed_after_name(entry, PREFIX), *end = name;
    const struct setting *meant = NULL;

    while (end != NULL && *end != '=' && *end != '\0')
        end++;
    if (end == NULL || *end == '\0' || *typed_after_blanks(end + 1) == '\0')
        return;
    struct nearest_name nearest = nearest_name_to_part(name, (size_t)(end - name));

    for (const struct setting *setting = table; setting < table + count; setting++) {
        unsigned before = nearest.score;

        if (setting->variable != NULL && string_after(entry, setting->variable) == end)
            return;
        if (setting->option != NULL)
            nearest_name_consider(&nearest, setting->option);
        else if (setting->kind != IS_TEXT) // those are set by cprof itself
            nearest_name_consider(&nearest, string_after(setting->variable, PREFIX));
        meant = nearest.score < before ? setting : meant;
    }
    if (meant != NULL && meant->variable != NULL && meant->kind != IS_FLAG)
        variable_reject_name(entry, "", meant->variable);
    else if (meant != NULL)
        variable_reject_name(entry, "cprof run --", meant->option);
}

void settings_check_names(const struct setting *table, size_t count)
{
    for (char *const *entry = variables_all(); *entry != NULL; entry++)
        check_name(*entry, table, count);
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
