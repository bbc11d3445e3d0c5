// There are two witnesses to where an argument is: the calling convention, and DWARF's claim.
//
// gcc renames a function whose parameters it changes, and its callers pass even unused arguments.
// So under the function's own name the convention holds, unless a claim contradicts it: gcc does
// not record ms_abi. clang changes local functions and keeps their names, and its callers leave out
// unused arguments of any function. So in its code the convention is believed only of a word
// that a claim confirms, or that the prologue takes care to save.
#include "analyzer/arguments/places.h"

// ms_abi leaves this much above the return address, for the prologue to fill.
enum { HOME_SPACE = 32 };

struct witnesses {
    const struct subject *subject;
    const struct prototype *prototype;
    struct claim *claims;
    struct passed *by_convention;
    size_t classified; // how many parameters the convention places
    bool convention_holds, may_be_foreign;
};

static bool contradicts(struct claim claim, struct passed convention)
{
    for (int i = 0; i < 2 && !claim.is_late; i++) {
        struct trace_place word = claim.passed.words[i];
        if (word.kind && (claim.passed.is_by_address != convention.is_by_address ||
                          !places_equal(word, convention.words[i])))
            return true;
    }
    return false;
}

static bool is_located(const struct witnesses *witnesses, size_t index)
{
    return entry_has(witnesses->prototype->parameters.items[index].concrete, DW_AT_location);
}

// Whether each word that the convention passes is known to arrive.
static bool arrives(const struct witnesses *witnesses, size_t index)
{
    bool is_so = true;
    for (int i = 0; i < 2; i++) {
        struct trace_place word = witnesses->by_convention[index].words[i];
        if (word.kind && !places_equal(word, witnesses->claims[index].passed.words[i]))
            is_so &= is_located(witnesses, index) &&
                     tracker_has_saved(witnesses->subject->at_entry_site, word);
    }
    return is_so;
}

// How many come before the first that does not arrive in its register.
static size_t count_before_gap(const struct witnesses *witnesses)
{
    size_t count = 0;
    while (count < witnesses->classified &&
           (witnesses->by_convention[count].words[0].kind == TRACE_PLACE_STACK ||
            arrives(witnesses, count)))
        count++;
    return count;
}

// Without optimisation, clang's DWARF leaves out a class that is passed by address and never used.
// Its register is the only kind that the prologue does not save.
static void allow_for_omissions(struct witnesses *witnesses)
{
    const struct prototype *prototype = witnesses->prototype;
    size_t before_gap = count_before_gap(witnesses);
    if (before_gap == witnesses->classified)
        return;
    unsigned unsaved = 0;
    for (unsigned i = 0; i < REGISTER_COUNT; i++) {
        if (!tracker_has_saved(witnesses->subject->at_entry_site,
                               make_place(TRACE_PLACE_REGISTER, i, 0)))
            unsaved |= 1U << i;
    }
    witnesses->classified = abi_arguments(prototype, unsaved, witnesses->by_convention);
    bool all_arrive =
        !prototype->is_variadic && witnesses->classified == prototype->parameters.count;
    for (size_t i = 0; all_arrive && i < witnesses->classified; i++) {
        bool is_on_stack = witnesses->by_convention[i].words[0].kind == TRACE_PLACE_STACK;
        all_arrive =
            arrives(witnesses, i) && (!is_on_stack || witnesses->claims[i].passed.words[0].kind);
    }
    if (!all_arrive) {
        abi_arguments(prototype, 0, witnesses->by_convention);
        witnesses->classified = witnesses->subject->may_be_changed ? 0 : before_gap;
    }
}

// Whether clang has left a local function's parameters as they were. If all arrive, none was
// dropped.
static bool proves_unchanged(const struct witnesses *witnesses)
{
    const struct prototype *prototype = witnesses->prototype;
    bool is_so = !prototype->from_gcc &&
                 (!prototype->is_optimised || witnesses->classified == prototype->parameters.count);
    for (size_t i = 0; is_so && i < witnesses->classified; i++)
        is_so = prototype->is_optimised ? arrives(witnesses, i) : is_located(witnesses, i);
    return is_so;
}

static void weigh(struct witnesses *witnesses)
{
    const struct prototype *prototype = witnesses->prototype;
    bool is_contradicted = false, may_be_changed = witnesses->subject->may_be_changed;
    for (size_t i = 0; i < prototype->parameters.count; i++)
        witnesses->claims[i] = claim_of(witnesses->subject, &prototype->parameters.items[i]);
    witnesses->classified = abi_arguments(prototype, 0, witnesses->by_convention);
    if (!prototype->from_gcc && !prototype->is_optimised)
        allow_for_omissions(witnesses);
    for (size_t i = 0; i < witnesses->classified; i++)
        is_contradicted |= contradicts(witnesses->claims[i], witnesses->by_convention[i]);
    // Without its tracking of variables, gcc's DWARF could not contradict the convention.
    bool is_silent = prototype->is_optimised && !prototype->tracks_variables;
    witnesses->convention_holds = !is_contradicted && !is_silent &&
                                  prototype->has_usual_convention &&
                                  (!may_be_changed || proves_unchanged(witnesses));
    witnesses->may_be_foreign =
        !prototype->has_usual_convention ||
        (prototype->from_gcc && (is_contradicted || is_silent) && !may_be_changed);
}

// If a function at once assigns one parameter to another, DWARF may give both the first one's
// place.
static bool may_be_anothers(const struct witnesses *witnesses, size_t index,
                            struct trace_place word)
{
    const struct prototype *prototype = witnesses->prototype;
    const struct type *own_type = prototype->parameters.items[index].type;
    for (size_t i = 0; word.kind && i < prototype->parameters.count; i++) {
        const struct claim *other = &witnesses->claims[i];
        const struct type *type = prototype->parameters.items[i].type;
        bool suits = type->kind == TYPE_CLASS || type->kind == TYPE_COMPLEX ||
                     (type->kind == TYPE_FLOAT) == (word.kind == TRACE_PLACE_VECTOR);
        bool may_hide = word.kind == TRACE_PLACE_STACK
                            ? type == own_type && !is_located(witnesses, i)
                            : suits && other->hides_register;
        bool shares = places_equal(word, other->passed.words[0]) ||
                      places_equal(word, other->passed.words[1]);
        if (i != index && !other->is_late && (shares || (may_hide && !prototype->from_gcc)))
            return true;
    }
    return false;
}

static struct passed believed_claim(const struct witnesses *witnesses, size_t index)
{
    const struct prototype *prototype = witnesses->prototype;
    struct claim claim = witnesses->claims[index];
    bool is_as_declared =
        !prototype->from_gcc && !witnesses->may_be_foreign && !witnesses->subject->may_be_changed;
    if (is_as_declared && index < witnesses->classified &&
        contradicts(claim, witnesses->by_convention[index]))
        return (struct passed){0};
    bool may_have_home_space =
        witnesses->may_be_foreign || (prototype->from_gcc && !prototype->is_optimised);
    for (int i = 0; i < 2; i++) {
        struct trace_place word = claim.passed.words[i];
        if (claim.is_late || may_be_anothers(witnesses, index, word) ||
            (word.kind == TRACE_PLACE_STACK && may_have_home_space && word.offset <= HOME_SPACE))
            return (struct passed){0};
    }
    return claim.passed;
}

static struct passed origin_of(const struct witnesses *witnesses, size_t index)
{
    const struct prototype *prototype = witnesses->prototype;
    const struct type *type = prototype->parameters.items[index].type;
    if (prototype->is_old_style && type->kind == TYPE_FLOAT && type->size < sizeof(double))
        return (struct passed){0};
    if (witnesses->convention_holds && index < witnesses->classified &&
        (prototype->from_gcc || arrives(witnesses, index)))
        return witnesses->by_convention[index];
    return believed_claim(witnesses, index);
}

static struct passed at_entry_site(const struct subject *subject, struct shape shape,
                                   struct passed origin)
{
    struct passed found = {.is_by_address = origin.is_by_address};
    for (unsigned i = 0, size; i < 2 && (size = shape_word_size(shape, found.is_by_address, i));
         i++) {
        found.words[i] = tracker_find(subject->at_entry_site, origin.words[i], size,
                                      shape_is_one_bit(shape, found.is_by_address));
        if (!found.words[i].kind)
            return (struct passed){0};
    }
    return found;
}

void places_find_arguments(struct places *places, const struct subject *subject)
{
    size_t count = subject->prototype->parameters.count;
    struct witnesses witnesses = {
        .subject = subject,
        .prototype = subject->prototype,
        .claims = memory_allocate(count + 1, sizeof *witnesses.claims),
        .by_convention = memory_allocate(count + 1, sizeof *witnesses.by_convention),
    };
    weigh(&witnesses);
    for (size_t i = 0; i < count; i++) {
        struct shape shape = shape_of(subject->prototype->parameters.items[i].type, true);
        struct passed origin = origin_of(&witnesses, i);
        bool is_object = shape.is_reference || origin.is_by_address;
        if (shape.type != TRACE_TYPE_OTHER && !(is_object && subject->has_constants))
            places->arguments[i] = at_entry_site(subject, shape, origin);
    }
    places->may_be_foreign = witnesses.may_be_foreign;
    free(witnesses.claims);
    free(witnesses.by_convention);
}
