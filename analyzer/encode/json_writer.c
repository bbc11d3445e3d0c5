#include "analyzer/encode/json_writer.h"

#include "analyzer/encode/escape.h"

#include <inttypes.h>
#include <math.h>

enum { DEEPEST_BROKEN_LEVEL = 2, INDENT = 2 };

static void start_line(struct json *json, int depth)
{
    write_character(json->out, '\n');
    write_spaces(json->out, depth * INDENT);
}

static void start_item(struct json *json, const char *key)
{
    bool is_broken = json->depth <= DEEPEST_BROKEN_LEVEL;

    if (json->has_items)
        write_string(json->out, is_broken || json->is_compact ? "," : ", ");
    if (json->depth > 0 && is_broken && !json->is_compact)
        start_line(json, json->depth);
    if (key) {
        write_character(json->out, '"');
        write_string(json->out, key);
        write_string(json->out, "\": ");
    }
    json->has_items = true;
}

void json_open(struct json *json, const char *key, char bracket)
{
    start_item(json, key);
    write_character(json->out, bracket);
    json->depth++;
    json->has_items = false;
}

void json_close(struct json *json, char bracket)
{
    if (json->has_items && json->depth <= DEEPEST_BROKEN_LEVEL && !json->is_compact)
        start_line(json, json->depth - 1);
    write_character(json->out, bracket);
    json->has_items = true;
    if (--json->depth == 0)
        write_character(json->out, '\n');
}

void json_integer(struct json *json, const char *key, int64_t value)
{
    start_item(json, key);
    write_integer(json->out, value);
}

void json_optional(struct json *json, const char *key, bool is_known, int64_t value)
{
    if (is_known)
        json_integer(json, key, value);
    else
        json_string(json, key, NULL);
}

void json_number(struct json *json, const char *key, double value)
{
    start_item(json, key);
    if (fabs(value) < 1e15 && value == floor(value)) // the same digits, several times as fast
        write_integer(json->out, (int64_t)value);
    else if (isfinite(value))
        write_format(json->out, "%.15g", value);
    else
        write_string(json->out, "null");
}

void json_boolean(struct json *json, const char *key, bool value)
{
    start_item(json, key);
    write_string(json->out, value ? "true" : "false");
}

void json_string(struct json *json, const char *key, const char *value)
{
    start_item(json, key);
    write_json_string(json->out, value);
}

void json_address(struct json *json, const char *key, uint64_t value)
{
    start_item(json, key);
    write_format(json->out, "\"0x%" PRIx64 "\"", value);
}
