// A location is often true only once the prologue has run. So one is believed only if it leads to
// where a caller can put an argument: a register for arguments, or the caller's own frame.
#include "analyzer/arguments/claims.h"

#include "analyzer/dwarf/locations.h"

enum { FIRST_VECTOR = 17, FURTHEST_ARGUMENT = 1 << 20 };

struct reading {
    const struct subject *subject;
    struct shape shape;
    bool is_at_call; // else at the first instruction
    bool is_listed;
};

static const struct trace_place nowhere;

static struct trace_place register_place(int number)
{
    static const uint8_t general[] = {RAX, RDX, RCX, RBX, RSI, RDI, RBP, RSP};
    if (number >= FIRST_VECTOR && number < FIRST_VECTOR + REGISTER_COUNT)
        return make_place(TRACE_PLACE_VECTOR, (unsigned)(number - FIRST_VECTOR), 0);
    if (number < 0 || number >= REGISTER_COUNT)
        return nowhere;
    return make_place(TRACE_PLACE_REGISTER, number < R8 ? general[number] : (unsigned)number, 0);
}

static struct trace_place if_from_caller(struct trace_place origin)
{
    bool is_in_frame = origin.kind == TRACE_PLACE_STACK && origin.number == RSP &&
                       origin.offset >= WORD_SIZE && origin.offset < FURTHEST_ARGUMENT;
    return is_in_frame || abi_is_argument_register(origin) ? origin : nowhere;
}

static struct trace_place origin_of(const struct reading *reading, struct trace_place place,
                                    unsigned size, bool is_bool)
{
    return if_from_caller(
        reading->is_at_call ? tracker_origin(reading->subject->at_entry_site, place, size, is_bool)
                            : place);
}

static struct trace_place in_register(const struct reading *reading, int number, unsigned size,
                                      bool is_bool)
{
    bool holds = reading->is_listed || reading->subject->prototype->tracks_variables;
    return holds ? origin_of(reading, register_place(number), size, is_bool) : nowhere;
}

// clang gives a stack argument's distance from rsp as it is after the prologue, even for the start.
static struct trace_place in_memory(const struct reading *reading, struct location_piece piece,
                                    unsigned size, bool is_bool)
{
    const struct prototype *prototype = reading->subject->prototype;
    int base = piece.base == BASE_FRAME ? location_frame_base(prototype->function) : piece.base;
    struct trace_place place = place_plus(register_place(base), piece.offset);
    if (base == BASE_CALL_FRAME)
        return if_from_caller(
            place_plus(make_place(TRACE_PLACE_STACK, RSP, piece.offset), WORD_SIZE));
    if (place.kind != TRACE_PLACE_REGISTER)
        return nowhere;
    place.kind = TRACE_PLACE_STACK;
    if (!reading->is_at_call)
        return prototype->from_gcc && reading->is_listed ? if_from_caller(place) : nowhere;
    if (reading->is_listed)
        return origin_of(reading, place, size, is_bool);

    // The variable's own slot may hold something else so far, unless it is the caller's.
    place = tracker_address(reading->subject->at_entry_site, place.number, place.offset);
    return if_from_caller(make_place(TRACE_PLACE_STACK, place.number, place.offset));
}

static struct trace_place read_word(const struct reading *reading, struct location_piece piece,
                                    unsigned word)
{
    unsigned size = shape_word_size(reading->shape, false, word);
    bool is_bool = shape_is_one_bit(reading->shape, false);
    switch (size && (!piece.size || piece.size >= size) ? piece.kind : LOCATION_UNKNOWN) {
    case LOCATION_LOW_BIT:
        return is_bool ? in_register(reading, piece.base, size, true) : nowhere;
    case LOCATION_REGISTER:
        return in_register(reading, piece.base, size, is_bool);
    case LOCATION_MEMORY:
        return in_memory(reading, piece, size, is_bool);
    default:
        return nowhere;
    }
}

// Of an object in memory that is not the stack's own.
static struct trace_place read_address(const struct reading *reading, struct location_piece piece)
{
    if (piece.size || reading->shape.is_reference)
        return nowhere;
    if (piece.kind == LOCATION_POINTED)
        return in_memory(reading, piece, WORD_SIZE, false);
    return piece.kind == LOCATION_MEMORY && piece.offset == 0
               ? in_register(reading, piece.base, WORD_SIZE, false)
               : nowhere;
}

static struct passed read_claim(struct reading reading, const struct parameter *parameter,
                                struct location location)
{
    struct location_piece first = location.pieces[0], second = location.pieces[1];
    reading.is_listed = location.is_listed;

    struct passed passed = {{read_address(&reading, first)}, true};
    if (passed.words[0].kind || parameter->type->passing == PASSED_BY_ADDRESS)
        return passed;
    if (first.size == 0 && first.kind == LOCATION_MEMORY) {
        second = first;
        second.offset = place_plus(make_place(0, 0, first.offset), WORD_SIZE).offset;
    } else if (first.size != WORD_SIZE) {
        second.kind = LOCATION_UNKNOWN;
    }
    return (struct passed){
        .words = {read_word(&reading, first, 0), read_word(&reading, second, 1)}};
}

static bool may_need_register(const struct type *type, struct location location)
{
    bool has_value = location.pieces[0].kind || location.pieces[1].kind;
    return has_value && type->passing != PASSED_BY_ADDRESS && type->size <= 2 * WORD_SIZE;
}

struct claim claim_of(const struct subject *subject, const struct parameter *parameter)
{
    struct reading reading = {.subject = subject, .shape = shape_of(parameter->type, true)};
    struct location at_start = location_at(parameter->concrete, subject->start);
    struct trace_place top = tracker_address(subject->at_entry_site, RSP, 0);
    bool has_run_prologue = !places_equal(top, make_place(TRACE_PLACE_REGISTER, RSP, 0));
    bool is_shown = reading.shape.type != TRACE_TYPE_OTHER;
    struct claim claim = {0};
    if (is_shown)
        claim.passed = read_claim(reading, parameter, at_start);

    // Where the prologue has put the value by the first call tells where it came from.
    if (is_shown && !claim.passed.words[0].kind && !subject->prototype->from_gcc &&
        has_run_prologue) {
        enum location_kind kind = at_start.pieces[0].kind;
        reading.is_at_call = true;
        claim.passed = read_claim(reading, parameter,
                                  location_at(parameter->concrete, subject->entry_site - 1));
        claim.is_late = kind != LOCATION_MEMORY && kind != LOCATION_POINTED;
    }
    claim.hides_register =
        !claim.passed.words[0].kind && may_need_register(parameter->type, at_start);
    return claim;
}
