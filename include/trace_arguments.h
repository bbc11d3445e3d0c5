// A function's signature: the names and types of its arguments and result, and where its hooks find
// them. The describer makes one from DWARF; the runtime follows it, and keeps it in the trace.
// The terms of trace_format.h apply.
#ifndef CPROF_TRACE_ARGUMENTS_H
#define CPROF_TRACE_ARGUMENTS_H

#include <stdint.h>

enum {
    TRACE_MOST_ARGUMENTS = 16,
    TRACE_MOST_EXITS = 64,
    TRACE_LARGEST_SIGNATURE = 1 << 16,
    TRACE_LONGEST_TEXT = 120, // in bytes: the rest of a string is not kept
};

// Registers are as they were when the hook was called, and general ones are numbered as x86-64
// encodes them: rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8... rsp is as it will be once the hook
// has returned. The hooks of -finstrument-functions see only rsp and those that a callee must keep.
enum trace_place_kind {
    TRACE_PLACE_NOWHERE = 0,
    TRACE_PLACE_REGISTER = 1, // the general register's value, plus `offset`
    TRACE_PLACE_VECTOR = 2,   // the low half of xmm0 to xmm7
    TRACE_PLACE_STACK = 3,    // the word at the general register plus `offset`, in a live frame
    TRACE_PLACE_CONSTANT = 4, // `offset` itself
};

// Of one word, of which a value may use only the low bytes.
struct trace_place {
    uint8_t kind, number; // an enum trace_place_kind, and the register that it uses
    uint8_t reserved[6];
    int64_t offset;
};

enum trace_type {
    TRACE_TYPE_OTHER = 0, // never recorded
    TRACE_TYPE_SIGNED = 1,
    TRACE_TYPE_UNSIGNED = 2,
    TRACE_TYPE_BOOL = 3,
    TRACE_TYPE_FLOAT = 4, // of 4, 8 or 10 bytes
    TRACE_TYPE_POINTER = 5,
    TRACE_TYPE_C_STRING = 6,
    TRACE_TYPE_ADDRESS_AND_SIZE = 7, // text: libstdc++'s string, and libc++'s string_view
    TRACE_TYPE_SIZE_AND_ADDRESS = 8, // libstdc++'s string_view
    TRACE_TYPE_LIBCXX_STRING = 9,    // 24 bytes, and always indirect
};

enum trace_parameter_flag {
    TRACE_PARAMETER_INDIRECT = 1 << 0,  // the first place holds its address, which may be bad
    TRACE_PARAMETER_CHARACTER = 1 << 1, // an integer that is shown as a character too
};

// An argument, or the result. Offsets are from the signature's start, and texts end with a NUL.
struct trace_parameter {
    uint8_t type, size, flags; // an enum trace_type; bytes; of enum trace_parameter_flag
    uint8_t reserved;
    uint16_t name, type_name;               // offsets
    uint16_t enumerators, enumerator_count; // the first is an offset
    uint32_t reserved_word;
    struct trace_place places[2]; // the second is for bytes 8 to 15
};

struct trace_enumerator {
    uint64_t value; // cut to its parameter's size
    uint16_t name;  // an offset
    uint16_t reserved[3];
};

// Where the result is when the call that returns to `site` is made, if that is an exit hook's.
struct trace_exit {
    uint64_t site; // an address in the module
    struct trace_place places[2];
};

// Followed by the arguments, the result if there is one, and the exits; then by what those name.
// The arguments' places hold at the call that returns to `entry_site`, and the result's own at the
// function's `ret`.
struct trace_signature {
    uint32_t size; // of it all: a multiple of 8
    uint8_t argument_count;
    uint8_t has_result;
    uint8_t exit_count;
    uint8_t has_more_arguments; // it is variadic, or has more than TRACE_MOST_ARGUMENTS
    uint64_t entry_site;        // an address in the module
};

// A recorded value is these two bytes, `size` more, and zeros up to a multiple of 8. A call's
// values follow one another in the order of the signature's parameters.
struct trace_value {
    uint8_t form, size; // `form` is an enum trace_value_form
};

static inline unsigned trace_value_room(unsigned size)
{
    return (sizeof(struct trace_value) + size + 7) / 8 * 8;
}

enum trace_value_form {
    TRACE_VALUE_UNKNOWN = 0,     // no bytes
    TRACE_VALUE_WHOLE = 1,       // a number's bytes, or a string's
    TRACE_VALUE_CUT = 2,         // the start of a longer string
    TRACE_VALUE_BAD_ADDRESS = 3, // 8 bytes: where it was to be read, which may be 0
};

// `cprof run --watch` starts a describer, and sets this variable to the name of its abstract Unix
// socket, a colon, and a key. A client connects a SOCK_SEQPACKET socket. It then sends requests,
// and for each gets a signature; or one byte, if the function has no usable debug information.
#define DESCRIBER_VARIABLE "CPROF_DESCRIBER"

enum { DESCRIBER_KEY_SIZE = 32 };

// Followed by the module's absolute path and a NUL.
struct describer_request {
    char key[DESCRIBER_KEY_SIZE];
    uint64_t function; // where its symbol starts, as an address in the module
    uint32_t build_id_size;
    uint8_t build_id[36]; // of what is loaded: another file at that path is not described
};

_Static_assert(sizeof(struct trace_parameter) == 48, "released layout");
_Static_assert(sizeof(struct trace_enumerator) == 16, "released layout");
_Static_assert(sizeof(struct trace_exit) == 40, "released layout");
_Static_assert(sizeof(struct trace_signature) == 16, "released layout");

static inline const struct trace_parameter *trace_parameters(const struct trace_signature *of)
{
    return (const struct trace_parameter *)(of + 1);
}

static inline unsigned trace_parameter_count(const struct trace_signature *of)
{
    return of->argument_count + (of->has_result != 0);
}

static inline const struct trace_exit *trace_exits(const struct trace_signature *of)
{
    return (const struct trace_exit *)(trace_parameters(of) + trace_parameter_count(of));
}

// Whether its parameters and exits lie within it, and it within `room` bytes.
static inline int trace_signature_fits(const struct trace_signature *of, uint64_t room)
{
    return room >= sizeof *of && of->size <= room && of->argument_count <= TRACE_MOST_ARGUMENTS &&
           sizeof *of + trace_parameter_count(of) * sizeof(struct trace_parameter) +
                   of->exit_count * sizeof(struct trace_exit) <=
               of->size;
}

#endif
