// Writes JSON and puts the commas in. Items of the two outer levels start a line, so that a large
// document can be searched and compared line by line.
//
// `key` is NULL for an item of an array, and needs no escaping.
#ifndef CPROF_ENCODE_JSON_WRITER_H
#define CPROF_ENCODE_JSON_WRITER_H

#include "analyzer/base/writer.h"

// Zeroed, but for `out` and `is_compact`.
struct json {
    struct writer *out;
    bool is_compact; // all on one line, with no space between items
    int depth;
    bool has_items; // in the innermost open object or array
};

// `bracket` is one of {}[].
void json_open(struct json *json, const char *key, char bracket);
void json_close(struct json *json, char bracket);

void json_integer(struct json *json, const char *key, int64_t value);
void json_number(struct json *json, const char *key, double value); // null unless finite
// Null unless `is_known`.
void json_optional(struct json *json, const char *key, bool is_known, int64_t value);
void json_boolean(struct json *json, const char *key, bool value);

// NULL gives null.
void json_string(struct json *json, const char *key, const char *value);

// A string, "0x...": many readers keep only 53 bits of a number.
void json_address(struct json *json, const char *key, uint64_t value);

#endif
