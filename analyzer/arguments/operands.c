#include "analyzer/arguments/operands.h"

#include "runtime/decode/instruction.h"

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

struct reader {
    const uint8_t *bytes;
    size_t size, at;
    unsigned rex;
    bool has_segment, has_short_address;
};

static uint8_t next_byte(struct reader *reader)
{
    return reader->at++ < reader->size ? reader->bytes[reader->at - 1] : 0;
}

static int64_t next_signed(struct reader *reader, size_t size)
{
    uint64_t value = 0;
    for (size_t i = 0; i < size; i++)
        value |= (uint64_t)next_byte(reader) << 8 * i;
    return size ? (int64_t)sign_extended(value, 8 * size) : 0;
}

// Returns the first byte that is no prefix.
static uint8_t read_prefixes(struct reader *reader, struct operation *operation)
{
    for (;;) {
        uint8_t byte = next_byte(reader);
        if (byte == 0xf2 || byte == 0xf3 || byte == 0x66)
            operation->prefix = byte == 0x66 && operation->prefix ? operation->prefix : byte;
        else if (byte == 0x64 || byte == 0x65)
            reader->has_segment = true;
        else if (byte == 0x67)
            reader->has_short_address = true;
        else if ((byte & 0xf0) != 0x40 && (byte & 0xe7) != 0x26 && byte != 0xf0)
            return byte;
        reader->rex = (byte & 0xf0) == 0x40 ? byte : 0;
    }
}

// VEX stores its registers, and the bits that extend ModRM's, inverted.
static void read_vex(struct reader *reader, struct operation *operation, bool is_long)
{
    static const uint8_t prefixes[] = {0, 0x66, 0xf3, 0xf2};
    unsigned first = next_byte(reader), last = is_long ? next_byte(reader) : first;
    reader->rex = (~first >> 5 & (is_long ? 7 : REX_R)) | (is_long && (last & 0x80) ? REX_W : 0);
    operation->is_vex = true;
    operation->map = is_long ? first & 0x1f : 1;
    operation->prefix = prefixes[last & 3];
    operation->vector_size = last & 4 ? 32 : 16;
    operation->first_source = ~last >> 3 & 15;
}

static bool has_modrm(const struct operation *operation)
{
    if (operation->map > 0)
        return operation->map > 1 || operation->opcode != 0x77;
    switch (operation->opcode) {
    case 0x00 ... 0x3f:
        return (operation->opcode & 7) < 4;
    case 0x63:
    case 0x69:
    case 0x6b:
    case 0x80 ... 0x8f:
    case 0xc0 ... 0xc1:
    case 0xc6 ... 0xc7:
    case 0xd0 ... 0xdf:
    case 0xf6 ... 0xf7:
    case 0xfe ... 0xff:
        return true;
    default:
        return false;
    }
}

static struct operand read_memory(struct reader *reader, unsigned mode, unsigned base)
{
    enum operand_kind kind = OPERAND_BASED;
    bool is_plain = !reader->has_segment && !reader->has_short_address;
    if (mode == 0 && base == 5 && is_plain)
        return (struct operand){OPERAND_RELATIVE, 0, next_signed(reader, 4)};
    if (base == 4) {
        unsigned scaled = next_byte(reader);
        base = scaled & 7;
        if ((scaled >> 3 & 7) != 4 || (reader->rex & REX_X))
            kind = OPERAND_ANYWHERE;
    }
    bool has_no_base = mode == 0 && base == 5;
    if (kind == OPERAND_BASED && has_no_base)
        kind = OPERAND_GLOBAL;
    else if (!is_plain)
        kind = OPERAND_ANYWHERE;
    return (struct operand){kind, base | (reader->rex & REX_B ? 8 : 0),
                            next_signed(reader, mode == 2 || has_no_base ? 4 : mode)};
}

bool operation_decode(struct operation *operation, const uint8_t *bytes, size_t size)
{
    struct reader reader = {.bytes = bytes, .size = size};
    *operation = (struct operation){.vector_size = 16};
    uint8_t byte = read_prefixes(&reader, operation);
    if (byte == 0x62)
        return false;
    if (byte == 0xc4 || byte == 0xc5) {
        read_vex(&reader, operation, byte == 0xc4);
        byte = next_byte(&reader);
    } else if (byte == 0x0f) {
        byte = next_byte(&reader);
        operation->map = byte == 0x38 ? 2 : byte == 0x3a ? 3 : 1;
        byte = operation->map > 1 ? next_byte(&reader) : byte;
    }
    operation->opcode = byte;
    operation->is_wide = reader.rex & REX_W;
    operation->has_rex = reader.rex != 0;

    unsigned modrm = has_modrm(operation) ? next_byte(&reader) : 0xc0 | (byte & 7);
    operation->reg = (modrm >> 3 & 7) | (reader.rex & REX_R ? 8 : 0);
    operation->first_source = operation->is_vex ? operation->first_source : operation->reg;
    operation->rm = (struct operand){.number = (modrm & 7) | (reader.rex & REX_B ? 8 : 0)};
    if (modrm >> 6 != 3)
        operation->rm = read_memory(&reader, modrm >> 6, modrm & 7);
    if (reader.at > size || size - reader.at > sizeof operation->immediate)
        return false;
    operation->immediate = next_signed(&reader, size - reader.at);
    return true;
}
