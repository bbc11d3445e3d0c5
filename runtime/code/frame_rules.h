// Reads a module's .eh_frame tables: at some instruction, where does the machine frame end?
//
// Takes no lock and keeps no state. Only the rules that compilers emit are understood.
#ifndef CPROF_CODE_FRAME_RULES_H
#define CPROF_CODE_FRAME_RULES_H

#include <stddef.h>
#include <stdint.h>

// A frame's end is its canonical frame address: the caller's stack pointer before the call.
enum frame_base {
    BASE_UNKNOWN,
    BASE_SP,          // sp + end_offset
    BASE_FP,          // fp + end_offset
    BASE_FP_INDIRECT, // the word at fp + end_offset, in a realigned frame
};

enum saved_place {
    SAVED_IN_REGISTER,
    SAVED_AT_END, // at the frame's end + the offset
    SAVED_AT_FP,
    SAVED_NOWHERE, // for a return address: this is the outermost frame
    SAVED_UNKNOWN,
};

struct saved_register {
    int32_t offset : 24;
    uint32_t place : 8;
};

struct frame_rule {
    uintptr_t function; // where the code that the rule belongs to starts; 0 if none was found
    uint32_t function_size;
    int32_t end_offset;
    enum frame_base base : 8;
    // With BASE_UNKNOWN: one more than the DWARF number of another register that `end_offset` is
    // added to, or 0.
    uint32_t other_base : 8;
    struct saved_register fp, return_address;
    struct saved_register spare; // ARCH_DWARF_SPARE
};

// `tables` is the module's PT_GNU_EH_FRAME segment, or NULL.
struct frame_rule frame_rule_find(const uint8_t *tables, uintptr_t pc);

// The same for tables that may be damaged: reads only from `start` up to `end`.
struct frame_rule frame_rule_find_within(const uint8_t *tables, uintptr_t pc, uintptr_t start,
                                         uintptr_t end);

// `gcc -static` leaves out PT_GNU_EH_FRAME. This makes such `tables`, at a multiple of 8, for an
// .eh_frame section. Returns the bytes that they need, and leaves them unusable if that is more
// than `capacity`.
size_t frame_tables_build(const uint8_t *section, size_t size, uint8_t *tables, size_t capacity);

// For code that has no table, and has put nothing on the stack.
struct frame_rule frame_rule_at_entry(void);

#endif
