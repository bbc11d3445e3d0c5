// The arguments and results that the runtime recorded for watched functions, as text and as
// numbers. Signatures and values come from traces, and are not trusted. Text is raw: names are as
// the binary has them, and whoever prints them escapes them.
#ifndef CPROF_BASE_VALUES_H
#define CPROF_BASE_VALUES_H

#include "analyzer/base/writer.h"
#include "trace_arguments.h"

// Whether a signature lies within `room` bytes, with all its texts and enumerators. It must be
// aligned to 8 bytes. The rest of this file takes only signatures that have passed.
bool signature_check(const struct trace_signature *signature, size_t room);

// A parameter's `name` or `type_name`, or an enumerator's `name`.
static inline const char *signature_text(const struct trace_signature *signature, uint16_t offset)
{
    return (const char *)signature + offset;
}

// It points into its signature and its bytes. One whose size does not suit its type is unknown.
struct value {
    const struct trace_signature *signature;
    const struct trace_parameter *parameter;
    enum trace_value_form form;
    size_t size;
    const uint8_t *bytes;
};

// Recorded values, end to end, for parameters from `next` to `end`.
struct value_reader {
    const struct trace_signature *signature;
    unsigned next, end;
    const uint8_t *bytes;
    size_t size;
};

struct value_reader values_of_arguments(const struct trace_signature *signature, const void *bytes,
                                        size_t size);

// One value, of the parameter with this index. The result's index is `argument_count`.
struct value value_of_parameter(const struct trace_signature *signature, unsigned index,
                                const void *bytes, size_t size);

// False after the last parameter. Once the bytes run out, the values are unknown.
bool value_next(struct value_reader *reader, struct value *value);

// As in 5, 97 'a', RED, READ|WRITE, true, 0.1, NULL, "text"..., 0x10 (unreadable) or ?.
// Only the lowest bit of a bool counts: a hook may find one before the rest is cleared.
void write_value(struct writer *out, const struct value *value);

// As in: id=5, name="x", ...
void write_arguments(struct writer *out, const struct trace_signature *signature, const void *bytes,
                     size_t size);

// False for a string, and for a value that is unknown or unreadable. A float may give NaN.
bool value_number(const struct value *value, long double *number);

#endif
