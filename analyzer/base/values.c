#include "analyzer/base/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { WORD = 8, X87_SIZE = 10, LARGEST_NUMBER = 16 };

typedef unsigned __int128 wide;

static bool has_text(const struct trace_signature *signature, uint16_t offset)
{
    return offset < signature->size &&
           memchr(signature_text(signature, offset), '\0', signature->size - offset);
}

static const struct trace_enumerator *enumerators_of(const struct trace_signature *signature,
                                                     const struct trace_parameter *parameter)
{
    return (const struct trace_enumerator *)((const char *)signature + parameter->enumerators);
}

static bool parameter_is_sound(const struct trace_signature *signature,
                               const struct trace_parameter *parameter)
{
    size_t count = parameter->enumerator_count;
    bool is_sound =
        has_text(signature, parameter->name) && has_text(signature, parameter->type_name) &&
        parameter->enumerators % WORD == 0 &&
        parameter->enumerators + count * sizeof(struct trace_enumerator) <= signature->size;

    for (size_t index = 0; is_sound && index < count; index++)
        is_sound = has_text(signature, enumerators_of(signature, parameter)[index].name);
    return is_sound;
}

bool signature_check(const struct trace_signature *signature, size_t room)
{
    bool is_sound =
        trace_signature_fits(signature, room) && signature->size <= TRACE_LARGEST_SIGNATURE;

    for (unsigned index = 0; is_sound && index < trace_parameter_count(signature); index++)
        is_sound = parameter_is_sound(signature, &trace_parameters(signature)[index]);
    return is_sound;
}

static bool is_text(const struct trace_parameter *parameter)
{
    return parameter->type >= TRACE_TYPE_C_STRING && parameter->type <= TRACE_TYPE_LIBCXX_STRING;
}

static bool suits_type(const struct value *value)
{
    bool is_whole = value->form == TRACE_VALUE_WHOLE && value->size == value->parameter->size;

    if (value->form == TRACE_VALUE_BAD_ADDRESS)
        return value->size == WORD;
    switch (value->parameter->type) {
    case TRACE_TYPE_SIGNED:
    case TRACE_TYPE_UNSIGNED:
    case TRACE_TYPE_BOOL:
        return is_whole && value->size > 0 && value->size <= LARGEST_NUMBER;
    case TRACE_TYPE_FLOAT:
        return is_whole && (value->size == sizeof(float) || value->size == sizeof(double) ||
                            value->size == X87_SIZE);
    case TRACE_TYPE_POINTER:
        return is_whole && value->size == WORD;
    default:
        return is_text(value->parameter) &&
               (value->form == TRACE_VALUE_WHOLE || value->form == TRACE_VALUE_CUT);
    }
}

struct value_reader values_of_arguments(const struct trace_signature *signature, const void *bytes,
                                        size_t size)
{
    return (struct value_reader){signature, 0, signature->argument_count, bytes, size};
}

bool value_next(struct value_reader *reader, struct value *value)
{
    struct trace_value head = {0};

    if (reader->next >= reader->end || reader->next >= trace_parameter_count(reader->signature))
        return false;
    *value = (struct value){.signature = reader->signature,
                            .parameter = &trace_parameters(reader->signature)[reader->next++]};
    if (reader->size >= sizeof head)
        memcpy(&head, reader->bytes, sizeof head);
    if (reader->size < sizeof head + head.size) {
        reader->size = 0;
        return true;
    }
    struct value read = {value->signature, value->parameter, head.form, head.size,
                         reader->bytes + sizeof head};

    size_t room =
        trace_value_room(head.size) < reader->size ? trace_value_room(head.size) : reader->size;

    reader->bytes += room;
    reader->size -= room;
    if (suits_type(&read))
        *value = read;
    return true;
}

struct value value_of_parameter(const struct trace_signature *signature, unsigned index,
                                const void *bytes, size_t size)
{
    static const struct trace_parameter absent;
    struct value_reader reader = {signature, index, index + 1, bytes, size};
    struct value value = {.signature = signature, .parameter = &absent};

    value_next(&reader, &value);
    return value;
}

static wide bits_of(const struct value *value)
{
    wide bits = 0;

    for (size_t index = value->size; index-- > 0;)
        bits = bits << 8 | value->bytes[index];
    return bits;
}

static bool is_negative(const struct value *value)
{
    return value->parameter->type == TRACE_TYPE_SIGNED && (value->bytes[value->size - 1] & 0x80);
}

static wide magnitude_of(const struct value *value)
{
    wide mask = ~(wide)0 >> 8 * (LARGEST_NUMBER - value->size);

    return is_negative(value) ? -bits_of(value) & mask : bits_of(value);
}

// By its fields, since this machine's long double may be of another kind.
static long double x87_number(wide bits)
{
    enum { BIAS = 16383, FRACTION_BITS = 63, SPECIAL = 0x7fff };
    uint64_t significand = (uint64_t)bits;
    int exponent = (int)(bits >> 64) & SPECIAL;
    long double number = exponent != SPECIAL
                             ? ldexpl(significand, (exponent ?: 1) - BIAS - FRACTION_BITS)
                         : significand << 1 ? NAN
                                            : INFINITY;

    return bits >> 79 ? -number : number;
}

static long double float_number(const struct value *value)
{
    union {
        uint32_t bits;
        float number;
    } single = {(uint32_t)bits_of(value)};
    union {
        uint64_t bits;
        double number;
    } twice = {(uint64_t)bits_of(value)};

    return value->size == X87_SIZE         ? x87_number(bits_of(value))
           : value->size == sizeof(double) ? twice.number
                                           : single.number;
}

bool value_number(const struct value *value, long double *number)
{
    if (value->form != TRACE_VALUE_WHOLE || is_text(value->parameter))
        return false;
    if (value->parameter->type == TRACE_TYPE_FLOAT)
        *number = float_number(value);
    else if (value->parameter->type == TRACE_TYPE_BOOL)
        *number = value->bytes[0] & 1;
    else
        *number = (long double)magnitude_of(value) * (is_negative(value) ? -1 : 1);
    return true;
}

static long double read_back(const char *text, size_t size)
{
    return size == X87_SIZE         ? strtold(text, NULL)
           : size == sizeof(double) ? strtod(text, NULL)
                                    : strtof(text, NULL);
}

static void write_float(struct writer *out, const struct value *value)
{
    enum { MOST_DIGITS = 21, MOST_PLAIN_DIGITS = 16 };
    long double number = float_number(value);
    char text[64];
    int digits = 0;

    if (!isfinite(number)) {
        write_string(out, isnan(number) ? "nan" : number < 0 ? "-inf" : "inf");
        return;
    }
    do
        snprintf(text, sizeof text, "%.*Le", digits, number);
    while (++digits < MOST_DIGITS && read_back(text, value->size) != number);

    // 1500 reads better than 1.5e+03, which is what %g makes of two digits.
    int exponent = atoi(strchr(text, 'e') + 1);

    if (exponent >= digits && exponent < MOST_PLAIN_DIGITS)
        write_format(out, "%.0Lf", strtold(text, NULL));
    else
        write_format(out, "%.*Lg", digits, number);
}

static void write_decimal(struct writer *out, wide number)
{
    if (number >= 10)
        write_decimal(out, number / 10);
    write_character(out, (char)('0' + number % 10));
}

static void write_escaped_byte(struct writer *out, uint8_t byte, char quote)
{
    static const char letters[] = "abtnvfr";

    if (byte == '\\' || byte == (uint8_t)quote)
        write_format(out, "\\%c", byte);
    else if (byte >= '\a' && byte <= '\r')
        write_format(out, "\\%c", letters[byte - '\a']);
    else if (byte < ' ' || byte > '~') // in octal, which a following digit cannot prolong
        write_format(out, "\\%03o", byte);
    else
        write_character(out, (char)byte);
}

// Of the UTF-8 character at `bytes`, as far as the `size` of them show; 0 if it is invalid, a
// control or ASCII.
static size_t character_size(const uint8_t *bytes, size_t size)
{
    uint8_t first = bytes[0];
    size_t length = first < 0xc2 || first > 0xf4 ? 0 : first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    uint8_t lowest = first == 0xc2 || first == 0xe0 ? 0xa0 : first == 0xf0 ? 0x90 : 0x80;
    uint8_t highest = first == 0xed ? 0x9f : first == 0xf4 ? 0x8f : 0xbf;

    for (size_t index = 1; index < length && index < size; index++) {
        if (bytes[index] < (index == 1 ? lowest : 0x80) ||
            bytes[index] > (index == 1 ? highest : 0xbf))
            return 0;
    }
    return length;
}

static void write_text(struct writer *out, const struct value *value)
{
    write_character(out, '"');
    for (size_t at = 0; at < value->size;) {
        size_t left = value->size - at, size = character_size(value->bytes + at, left);

        if (size > left && value->form == TRACE_VALUE_CUT) // in the middle of a character
            break;
        if (size > 0 && size <= left) {
            write_bytes(out, (const char *)value->bytes + at, size);
            at += size;
        } else {
            write_escaped_byte(out, value->bytes[at++], '"');
        }
    }
    write_string(out, value->form == TRACE_VALUE_CUT ? "\"..." : "\"");
}

// The bits of an enum whose values are single bits, and perhaps 0 and a mask of all; else 0.
static uint64_t flags_of(const struct trace_enumerator *enumerators, size_t count)
{
    uint64_t flags = 0, mask = 0;

    for (size_t index = 0; index < count; index++) {
        uint64_t bits = enumerators[index].value;

        if (!(bits & (bits - 1)))
            flags |= bits;
        else if (mask && mask != bits)
            return 0;
        else
            mask = bits;
    }
    return !mask || mask == flags ? flags : 0;
}

static bool write_enumerators(struct writer *out, const struct value *value)
{
    const struct trace_enumerator *enumerators = enumerators_of(value->signature, value->parameter);
    size_t count = value->size <= WORD ? value->parameter->enumerator_count : 0;
    uint64_t bits = (uint64_t)bits_of(value);

    for (size_t index = 0; index < count; index++) {
        if (enumerators[index].value == bits) {
            write_string(out, signature_text(value->signature, enumerators[index].name));
            return true;
        }
    }
    if (bits == 0 || count == 0 || (bits & ~flags_of(enumerators, count)))
        return false;
    for (size_t index = 0; index < count; index++) {
        uint64_t flag = enumerators[index].value;

        if ((bits & flag) && !(flag & (flag - 1))) {
            bits &= ~flag;
            write_format(out, "%s%s", signature_text(value->signature, enumerators[index].name),
                         bits ? "|" : "");
        }
    }
    return true;
}

static void write_whole_number(struct writer *out, const struct value *value)
{
    if (write_enumerators(out, value))
        return;
    write_string(out, is_negative(value) ? "-" : "");
    write_decimal(out, magnitude_of(value));
    if (value->parameter->flags & TRACE_PARAMETER_CHARACTER) {
        write_string(out, " '");
        write_escaped_byte(out, value->bytes[0], '\'');
        write_character(out, '\'');
    }
}

static void write_address(struct writer *out, const struct value *value)
{
    uint64_t address = (uint64_t)bits_of(value);

    if (address == 0)
        write_string(out, "NULL");
    else
        write_format(out, "0x%" PRIx64 "%s", address,
                     value->form == TRACE_VALUE_BAD_ADDRESS ? " (unreadable)" : "");
}

void write_value(struct writer *out, const struct value *value)
{
    enum trace_type type = value->parameter->type;

    if (value->form == TRACE_VALUE_UNKNOWN)
        write_character(out, '?');
    else if (value->form == TRACE_VALUE_BAD_ADDRESS || type == TRACE_TYPE_POINTER)
        write_address(out, value);
    else if (is_text(value->parameter))
        write_text(out, value);
    else if (type == TRACE_TYPE_FLOAT)
        write_float(out, value);
    else if (type == TRACE_TYPE_BOOL)
        write_string(out, value->bytes[0] & 1 ? "true" : "false");
    else
        write_whole_number(out, value);
}

void write_arguments(struct writer *out, const struct trace_signature *signature, const void *bytes,
                     size_t size)
{
    struct value_reader reader = values_of_arguments(signature, bytes, size);
    const char *separator = "";

    for (struct value value; value_next(&reader, &value); separator = ", ") {
        write_format(out, "%s%s=", separator, signature_text(signature, value.parameter->name));
        write_value(out, &value);
    }
    if (signature->has_more_arguments)
        write_format(out, "%s...", separator);
}
