// Bounds-checked reading of the DWARF that is not left to libdwarf: lists and expressions.
#ifndef CPROF_DWARF_SECTION_CURSOR_H
#define CPROF_DWARF_SECTION_CURSOR_H

#include "analyzer/dwarf/unit.h"

// A read past the end gives 0, which also ends every kind of list.
struct cursor {
    const struct elf_file *elf;
    struct bytes bytes;
    uint64_t offset;
    bool has_overrun;
};

static inline struct cursor cursor_at(const struct dwarf_file *file, enum debug_section section,
                                      uint64_t offset)
{
    return (struct cursor){file->elf, file->sections[section], offset, false};
}

// Empty if there are too few.
static inline struct bytes read_bytes(struct cursor *cursor, uint64_t size)
{
    if (cursor->offset > cursor->bytes.size || size > cursor->bytes.size - cursor->offset) {
        cursor->offset = cursor->bytes.size;
        cursor->has_overrun = true;
        return (struct bytes){0};
    }
    cursor->offset += size;
    return (struct bytes){size ? cursor->bytes.data + cursor->offset - size : NULL, size};
}

static inline uint64_t read_integer(struct cursor *cursor, size_t size)
{
    struct bytes bytes = read_bytes(cursor, size);
    return elf_file_integer(cursor->elf, bytes.data, bytes.size);
}

static inline uint64_t read_any_leb128(struct cursor *cursor, bool is_signed)
{
    uint64_t value = 0, byte = 0x80;
    int shift = 0;
    for (; shift < 64 && (byte & 0x80); shift += 7) {
        byte = read_integer(cursor, 1);
        value |= (byte & 0x7f) << shift;
    }
    return is_signed && shift < 64 && (byte & 0x40) ? value | UINT64_MAX << shift : value;
}

static inline uint64_t read_leb128(struct cursor *cursor)
{
    return read_any_leb128(cursor, false);
}

static inline uint64_t indexed_address(const struct unit *unit, uint64_t index)
{
    struct cursor cursor =
        cursor_at(unit->file, SECTION_ADDRESSES, unit->addresses_base + index * unit->address_size);
    return read_integer(&cursor, unit->address_size);
}

// Moves to the list with an index in the unit's table of offsets, which is at `base`. A .dwo file
// has one such table, straight after the section's header.
static inline void seek_indexed_list(struct cursor *cursor, const struct unit *unit, uint64_t base,
                                     uint64_t index)
{
    uint64_t header_size = unit->offset_size == 8 ? 20 : 12;
    uint64_t table = unit->split ? header_size : base;
    cursor->offset = table + index * unit->offset_size;
    uint64_t offset = read_integer(cursor, unit->offset_size);
    cursor->offset = offset ? table + offset : cursor->bytes.size;
}

#endif
