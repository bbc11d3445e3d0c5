// The kinds of setting in table.inc, and the values that each accepts. The runtime and `cprof run`
// share this, and each defines SETTING_FIELD: only the runtime has the fields.
#ifndef CPROF_SETTINGS_TABLE_H
#define CPROF_SETTINGS_TABLE_H

#include "cache_layout.h"
#include "runtime/os/text.h"
#include "typed.h"

struct setting {
    const char *variable, *option; // either may be NULL
    enum { IS_TEXT, IS_PATTERNS, IS_NUMBER, IS_DURATION, IS_CHOICE, IS_SWITCH, IS_FLAG } kind;
    union {
        struct text *patterns;
        uint64_t *number;
        unsigned *word;
        bool *is_on;
    };
    enum typed_dimension dimension; // of a number
    uint64_t least, most, usual;
    const char *const *choices; // ends with NULL; else `expected` says what is accepted
    const char *expected;
};

#define SETTING_WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

// Any text. settings.c has code of its own to read it.
#define TEXT .kind = IS_TEXT
// Globs, which commas separate. The option may be repeated.
#define PATTERNS(field) .kind = IS_PATTERNS, .patterns = SETTING_FIELD(field)
// From 1 to `top`. `of` is COUNT, RATE or BYTES, which are counted in megabytes.
#define NUMBER(field, of, top, if_unset)                                                           \
    .kind = IS_NUMBER, .number = SETTING_FIELD(field), .dimension = TYPED_##of, .least = 1,        \
    .most = (top), .usual = (if_unset), .expected = SETTING_NOUN_##of " from 1 to " #top
#define SETTING_NOUN_COUNT "a number"
#define SETTING_NOUN_RATE "a number"
#define SETTING_NOUN_BYTES "a number of megabytes"
// In nanoseconds; 0 if unset.
#define DURATION(field, bottom, top, phrase)                                                       \
    .kind = IS_DURATION, .number = SETTING_FIELD(field), .least = (bottom), .most = (top),         \
    .expected = (phrase)
// The words stand for `first`, `first` + 1 and so on; 0 if unset.
#define CHOICE(field, first, ...)                                                                  \
    .kind = IS_CHOICE, .word = SETTING_FIELD(field), .least = (first),                             \
    .choices = SETTING_WORDS(__VA_ARGS__)
#define SWITCH(field)                                                                              \
    .kind = IS_SWITCH, .is_on = SETTING_FIELD(field), .expected = "1 or 0, yes or no, on or off"
// Sets `bit` if the variable is set at all, even in a privileged program. So it may only make a
// report say what it lacks.
#define FLAG(field, bit) .kind = IS_FLAG, .word = SETTING_FIELD(field), .least = (bit)

// Whether `text` has the form of the setting's kind; its range is not checked. `value` gets a
// number, a duration, the index of a choice, or a switch's 0 or 1.
bool setting_parse(const struct setting *setting, const char *text, uint64_t *value);

// The same for the setting's variable, with its range. A bad value gets a warning.
bool setting_read(const struct setting *setting, uint64_t *value);

// The choice that `text` may be a misspelling of, or NULL.
const char *setting_nearest_choice(const struct setting *setting, const char *text);

// Warns of each variable that looks like a misspelt setting. Other names that start with CPROF_,
// such as a script's CPROF_HOME, are the user's own.
void settings_check_names(const struct setting *table, size_t count);

// Why light mode cannot serve the setting, as the end of a sentence; or NULL if it can.
const char *setting_lack_in_light(const struct setting *setting);

// "auto, counter or monotonic", valid until the next call.
const char *setting_list_choices(const struct setting *setting);

#endif
