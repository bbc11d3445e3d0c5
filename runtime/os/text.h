// Strings without stdio or malloc, and the runtime's messages.
#ifndef CPROF_OS_TEXT_H
#define CPROF_OS_TEXT_H

#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Always ended by a NUL. Too large for a small thread's stack: keep these static, under a lock.
struct text {
    size_t size;
    bool overflowed;
    char data[PATH_MAX];
};

void text_set(struct text *text, const char *string);
void text_add(struct text *text, const char *string);
void text_add_bytes(struct text *text, const char *bytes, size_t size);
void text_add_decimal(struct text *text, uint64_t value);
void text_add_hex(struct text *text, uint64_t value, int least_digits);
void text_cut(struct text *text, size_t size);

bool string_equals(const char *left, const char *right);

bool bytes_contain(const char *bytes, size_t size, const char *word);

// What follows `prefix` in `string`, or NULL if it does not start so.
const char *string_after(const char *string, const char *prefix);

// The last component of a path.
const char *string_file_name(const char *path);

// Returns what follows the number, or NULL if there is no digit or it does not fit.
const char *string_parse_number(const char *string, unsigned base, uint64_t *value);

const char *string_for_error(int negative_error);

// Writes "cprof: " and the strings as one line on stderr. Signals must be blocked.
#define WARN(...) warn_line((const char *const[]){__VA_ARGS__, NULL})
void warn_line(const char *const *parts);

void warn_after_fork(void);

#endif
