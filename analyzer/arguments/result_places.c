// The result is where the convention returns it, unless an optimiser has dropped it. A hook that is
// called before the epilogue finds it where the epilogue will fetch it from.
#include "analyzer/arguments/callers.h"
#include "analyzer/arguments/places.h"

// The runtime reads a stack place without a check, so its register must point into the frame.
static bool is_usable_at_exit(const struct subject *subject, struct trace_place place)
{
    if (place.kind == TRACE_PLACE_STACK) {
        unsigned base = tracker_address(subject->at_entry_site, RBP, 0).number;
        return place.number == RSP ||
               (place.number == RBP && (base == RSP || base == ALIGNED_STACK));
    }
    return place.kind == TRACE_PLACE_CONSTANT ||
           (place.kind == TRACE_PLACE_REGISTER && place.number < REGISTER_COUNT);
}

static bool read_exit(const struct subject *subject, const struct tracker *at_return,
                      struct passed result, struct trace_exit *exit)
{
    const struct type *type = subject->prototype->result;
    struct shape shape = shape_of(type, true);
    for (unsigned i = 0, size; i < 2 && (size = shape_word_size(shape, result.is_by_address, i));
         i++) {
        exit->places[i] = type->kind == TYPE_LONG_DOUBLE
                              ? cells_origin(at_return->x87.at + i * WORD_SIZE, size, false)
                              : tracker_origin(at_return, result.words[i], size,
                                               shape_is_one_bit(shape, result.is_by_address));
        if (!is_usable_at_exit(subject, exit->places[i]))
            return false;
    }
    // -fzero-call-used-regs clears rax if it holds no result, and then clears rdi too.
    return !subject->may_lack_result ||
           tracker_origin(at_return, make_place(TRACE_PLACE_REGISTER, RDI, 0), WORD_SIZE, false)
                   .kind != TRACE_PLACE_CONSTANT;
}

// Code that has dropped its result moves nothing to the result's register, and so lists no exit.
static void find_exits(struct places *places, const struct subject *subject,
                       const struct code_reader *code, struct passed result)
{
    struct tracker *tracker = memory_allocate(1, sizeof *tracker);
    array_each(range, &subject->prototype->code.ranges) {
        struct instruction each;
        for (uint64_t at = range->start; at < range->end && code_decode(code, at, &each);) {
            struct trace_exit exit = {.site = at += each.size};
            if (each.flow == FLOW_CALL && at < range->end &&
                places->exits.count < TRACE_MOST_EXITS && track_to_return(tracker, code, at) &&
                read_exit(subject, tracker, result, &exit))
                array_append(&places->exits, exit);
        }
    }
    free(tracker);
}

void places_find_result(struct places *places, const struct subject *subject,
                        const struct code_reader *code)
{
    const struct type *type = subject->prototype->result;
    struct shape shape = shape_of(type, true);
    struct passed result = abi_result(type);
    // Other conventions agree with this one on results of one word.
    if (shape.type == TRACE_TYPE_OTHER ||
        (places->may_be_foreign && (result.is_by_address || shape_word_size(shape, false, 1))))
        return;
    find_exits(places, subject, code, result);
    places->result.is_by_address = result.is_by_address;
    if (!subject->may_lack_result ||
        (subject->prototype->from_gcc && places->exits.count == 0 &&
         some_caller_reads(code, &subject->prototype->unit_code, subject->start, result.words[0])))
        places->result = result;
}
