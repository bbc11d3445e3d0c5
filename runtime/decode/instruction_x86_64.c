#include "runtime/decode/instruction.h"

#include <string.h>

enum { LONGEST = 15, ROOM = 32, ESCAPE = 0x0f };

// What follows each opcode, 16 to a row:
//   .  nothing          x  no such opcode        m  a ModRM operand
//   b  1 byte           w  2 bytes               e  3 bytes           d  4 bytes
//   z  2 or 4 bytes     v  2, 4 or 8 bytes       a  an address
//   B, D, Z  m, then b, d or z                   t, T  B or Z if it is a test, else m
// clang-format off
static const char plain_map[] =
    "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx" "mmmmbzxxmmmmbzxx"
    "xxxxxxxxxxxxxxxx" "................" "xxxmxxxxzZbB...." "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm" "..........x....." "aaaa....bz......" "bbbbbbbbvvvvvvvv"
    "BBw.xxBZe.w..bx." "mmmmxxx.mmmmmmmm" "bbbbbbbbddxb...." "x.xx..tT......mm";
static const char escaped_map[] =
    "mmmmx.....x.xm.B" "mmmmmmmmmmmmmmmm" "mmmmxxxxmmmmmmmm" "......x.xxxxxxxx"
    "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "BBBBmmm.mmmmmmmm"
    "dddddddddddddddd" "mmmmmmmmmmmmmmmm" "...mBmxx...mBmmm" "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm" "mmmmmmmmmmmmmmmm";
// clang-format on
static const char further_maps[] = "xxmBxmmxBmD"; // all opcodes of each are alike

struct decoder {
    uint8_t bytes[ROOM]; // padded, so that only the final size needs checking
    unsigned at;
    bool short_operand, short_address, wide, is_vector, is_extended;
    unsigned map;
    uint8_t opcode, modrm;
};

static bool is_legacy_prefix(uint8_t byte)
{
    return (byte & 0xe7) == 0x26 || (byte >= 0x64 && byte <= 0x67) || byte == 0xf0 ||
           byte == 0xf2 || byte == 0xf3;
}

static void read_prefixes(struct decoder *decoder)
{
    for (; decoder->at < LONGEST; decoder->at++) {
        uint8_t byte = decoder->bytes[decoder->at];
        bool is_rex = (byte & 0xf0) == 0x40;
        if (!is_rex && !is_legacy_prefix(byte))
            return;
        decoder->wide = is_rex && (byte & 8);
        decoder->is_extended = is_rex && (byte & 1);
        decoder->short_operand |= byte == 0x66;
        decoder->short_address |= byte == 0x67;
    }
}

static void read_opcode(struct decoder *decoder)
{
    uint8_t first = decoder->bytes[decoder->at], second = decoder->bytes[decoder->at + 1];
    decoder->is_vector = true;
    if (first == 0xc5) { // VEX
        decoder->map = 1;
        decoder->at += 2;
    } else if (first == 0xc4 || (first == 0x8f && (second & 0x1f) >= 8)) { // VEX, XOP
        decoder->map = second & 0x1f;
        decoder->at += 3;
    } else if (first == 0x62) { // EVEX
        decoder->map = second & 7;
        decoder->at += 4;
    } else {
        decoder->is_vector = false;
        decoder->map = first != ESCAPE ? 0 : second == 0x38 ? 2 : second == 0x3a ? 3 : 1;
        decoder->at += decoder->map < 2 ? decoder->map : 2;
    }
    decoder->opcode = decoder->bytes[decoder->at++];
}

static char layout_of(const struct decoder *decoder)
{
    if (decoder->map == 0 && !decoder->is_vector)
        return plain_map[decoder->opcode];
    if (decoder->map == 1)
        return escaped_map[decoder->opcode];
    return further_maps[decoder->map < sizeof further_maps - 1 ? decoder->map : 0];
}

static void read_operand(struct decoder *decoder)
{
    decoder->modrm = decoder->bytes[decoder->at++];
    unsigned mode = decoder->modrm >> 6, base = decoder->modrm & 7;
    if (mode != 3 && base == 4)
        base = decoder->bytes[decoder->at++] & 7;
    decoder->at += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
}

static unsigned subcode(const struct decoder *decoder)
{
    return decoder->modrm >> 3 & 7;
}

static unsigned immediate_size(const struct decoder *decoder, char layout)
{
    unsigned usual = decoder->short_operand && !decoder->wide ? 2 : 4;
    switch (layout) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'e':
        return 3;
    case 'd':
    case 'D':
        return 4;
    case 'z':
    case 'Z':
        return usual;
    case 'v':
        return decoder->wide ? 8 : usual;
    case 'a':
        return decoder->short_address ? 4 : 8;
    case 't':
        return subcode(decoder) < 2;
    case 'T':
        return subcode(decoder) < 2 ? usual : 0;
    default:
        return 0;
    }
}

static enum flow escaped_flow(const struct decoder *decoder)
{
    if ((decoder->opcode & 0xf0) == 0x80)
        return FLOW_BRANCH;
    if (decoder->opcode == 0x0b || decoder->opcode == 0xb9)
        return FLOW_TRAP;
    return decoder->opcode == 0x1f ? FLOW_NOTHING : FLOW_ONWARD;
}

static enum flow plain_flow(const struct decoder *decoder)
{
    switch (decoder->opcode) {
    case 0x70 ... 0x7f:
    case 0xe0 ... 0xe3:
        return FLOW_BRANCH;
    case 0xe8:
        return FLOW_CALL;
    case 0xe9:
    case 0xeb:
        return FLOW_JUMP;
    case 0xc2:
    case 0xc3:
        return FLOW_RETURN;
    case 0xf4:
        return FLOW_TRAP;
    case 0x90:
        return decoder->is_extended ? FLOW_ONWARD : FLOW_NOTHING;
    case 0xff:
        return subcode(decoder) == 2 ? FLOW_CALL : subcode(decoder) == 4 ? FLOW_JUMP : FLOW_ONWARD;
    default:
        return FLOW_ONWARD;
    }
}

static uint64_t last_bytes(const struct decoder *decoder, unsigned size)
{
    uint64_t value = 0;
    for (unsigned i = 1; i <= size; i++)
        value = value << 8 | decoder->bytes[decoder->at - i];
    return value;
}

// The address that the instruction's last `size` bytes stand for.
static uint64_t relative(const struct decoder *decoder, uint64_t address, unsigned size)
{
    return address + decoder->at + sign_extended(last_bytes(decoder, size), 8 * size);
}

bool decode_x86_64(struct instruction *instruction, const uint8_t *bytes, size_t size)
{
    struct decoder decoder = {0};
    size = size < LONGEST ? size : LONGEST;
    memcpy(decoder.bytes, bytes, size);
    read_prefixes(&decoder);
    read_opcode(&decoder);
    char layout = layout_of(&decoder);
    if (layout == 'm' || layout == 't' || (layout >= 'A' && layout <= 'Z'))
        read_operand(&decoder);
    decoder.at += immediate_size(&decoder, layout);
    if (layout == 'x' || decoder.at > size)
        return false;

    *instruction = (struct instruction){.address = instruction->address, .size = decoder.at};
    if (!decoder.is_vector && decoder.map < 2)
        instruction->flow = decoder.map == 0 ? plain_flow(&decoder) : escaped_flow(&decoder);
    if (layout == 'v' && decoder.wide)
        instruction->constant = last_bytes(&decoder, 8);
    if (instruction->flow < FLOW_CALL || instruction->flow > FLOW_JUMP)
        return true;
    if (layout != 'm')
        instruction->target = relative(&decoder, instruction->address, layout == 'b' ? 1 : 4);
    else if ((decoder.modrm & 0xc7) == 5)
        instruction->slot = relative(&decoder, instruction->address, 4);
    return true;
}

// mold's entries load their index first.
uint64_t plt_slot_x86_64(uint64_t address, const uint8_t *bytes, size_t size)
{
    size_t skipped = size >= 4 && memcmp(bytes, "\xf3\x0f\x1e\xfa", 4) == 0 ? 4 : 0;
    skipped += size >= skipped + 6 && memcmp(bytes + skipped, "\x41\xbb", 2) == 0 ? 6 : 0;
    struct instruction jump = {.address = address + skipped};
    return decode_x86_64(&jump, bytes + skipped, size - skipped) && jump.flow == FLOW_JUMP
               ? jump.slot
               : 0;
}
