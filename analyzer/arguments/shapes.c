#include "analyzer/arguments/shapes.h"

enum { X87_SIZE = 10 };

static struct shape sized(enum trace_type type, uint64_t size)
{
    return (struct shape){.type = type, .size = (unsigned)size};
}

static struct shape class_shape(const struct type *type)
{
    switch (type->library_class) {
    case LIBSTDCXX_STRING: // of which only the start is read
    case LIBCXX_STRING_VIEW:
        return sized(TRACE_TYPE_ADDRESS_AND_SIZE, 2 * WORD_SIZE);
    case LIBSTDCXX_STRING_VIEW:
        return sized(TRACE_TYPE_SIZE_AND_ADDRESS, 2 * WORD_SIZE);
    case LIBCXX_STRING:
        return sized(TRACE_TYPE_LIBCXX_STRING, 3 * WORD_SIZE);
    default:
        return sized(TRACE_TYPE_OTHER, 0);
    }
}

static struct shape value_shape(const struct type *type, bool has_x87)
{
    switch (type->kind) {
    case TYPE_SIGNED:
        return sized(TRACE_TYPE_SIGNED, type->size);
    case TYPE_UNSIGNED:
        return sized(TRACE_TYPE_UNSIGNED, type->size);
    case TYPE_BOOL:
        return sized(TRACE_TYPE_BOOL, 1);
    case TYPE_FLOAT:
        return sized(TRACE_TYPE_FLOAT, type->size);
    case TYPE_LONG_DOUBLE:
        return has_x87 ? sized(TRACE_TYPE_FLOAT, X87_SIZE) : sized(TRACE_TYPE_OTHER, 0);
    case TYPE_POINTER:
        return sized(type->target->is_plain_char ? TRACE_TYPE_C_STRING : TRACE_TYPE_POINTER,
                     WORD_SIZE);
    default:
        return class_shape(type);
    }
}

struct shape shape_of(const struct type *type, bool has_x87)
{
    bool is_reference = type->kind == TYPE_REFERENCE;
    const struct type *shown = is_reference ? type->target : type;
    struct shape shape = value_shape(shown, has_x87);
    if (is_reference && shape.type == TRACE_TYPE_OTHER)
        shape = sized(TRACE_TYPE_POINTER, WORD_SIZE);
    else
        shape.is_reference = is_reference;
    shape.is_character = shown->is_plain_char;
    shape.shown = shown;
    return shape;
}

unsigned shape_word_size(struct shape shape, bool is_by_address, unsigned word)
{
    unsigned size = shape.is_reference || is_by_address ? WORD_SIZE : shape.size;
    size = size > word * WORD_SIZE ? size - word * WORD_SIZE : 0;
    return size < WORD_SIZE ? size : WORD_SIZE;
}
