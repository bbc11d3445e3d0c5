#include "analyzer/arguments/abi.h"

enum { LARGEST_IN_REGISTERS = 2 * WORD_SIZE, MOST_FIELDS = 4096 };

static const unsigned argument_registers[] = {RDI, RSI, RDX, RCX, R8, R9};

// Of the classes of the fields in a word, the latest in this order holds for the word.
enum word_class { NO_CLASS, SSE_UPPER, SSE, INTEGER };

// Likewise for a value's fields.
enum route { IN_REGISTERS, IN_X87, IN_MEMORY, IN_DOUBT, BY_ADDRESS };

struct classes {
    enum route route;
    enum word_class words[2];
    unsigned fields;
};

static void take_route(struct classes *classes, enum route route)
{
    classes->route = route > classes->route ? route : classes->route;
}

static void mark(struct classes *classes, uint64_t offset, uint64_t size, enum word_class class)
{
    if (offset + size > LARGEST_IN_REGISTERS) {
        take_route(classes, IN_DOUBT);
        return;
    }
    for (uint64_t word = offset / WORD_SIZE; word * WORD_SIZE < offset + size; word++)
        classes->words[word] = class > classes->words[word] ? class : classes->words[word];
}

static void add_scalar(struct classes *classes, const struct type *type, uint64_t offset)
{
    bool is_one_vector = type->kind == TYPE_VECTOR || type->kind == TYPE_OTHER_FLOAT;
    if (offset % type->alignment) {
        take_route(classes, IN_MEMORY);
    } else if (type->kind == TYPE_LONG_DOUBLE) {
        take_route(classes, IN_X87);
    } else if (type->kind == TYPE_VECTOR &&
               (type->size < WORD_SIZE || type->size == type->target->size)) {
        take_route(classes, IN_DOUBT); // compilers disagree
    } else if (is_one_vector && type->size > WORD_SIZE) {
        mark(classes, offset, WORD_SIZE, SSE);
        mark(classes, offset + WORD_SIZE, type->size - WORD_SIZE, SSE_UPPER);
    } else {
        bool is_sse = is_one_vector || type->kind == TYPE_FLOAT || type->kind == TYPE_COMPLEX;
        mark(classes, offset, type->size, is_sse ? SSE : INTEGER);
    }
}

static void add_fields(struct classes *classes, const struct type *type, uint64_t offset)
{
    bool is_empty = type->size == 0 && type->kind != TYPE_CLASS;
    if (++classes->fields > MOST_FIELDS || type->kind == TYPE_UNKNOWN || is_empty ||
        (type->kind == TYPE_CLASS && !type->has_members)) {
        take_route(classes, IN_DOUBT);
    } else if (type->kind == TYPE_ARRAY) {
        for (uint64_t at = 0; at < type->size && classes->route != IN_DOUBT;
             at += type->target->size)
            add_fields(classes, type->target, offset + at);
    } else if (type->kind == TYPE_CLASS) {
        for (size_t i = 0; i < type->member_count && classes->route != IN_DOUBT; i++) {
            const struct member *member = &type->members[i];
            if (member->bit_field_size)
                mark(classes, offset + member->offset, member->bit_field_size, INTEGER);
            else
                add_fields(classes, member->type, offset + member->offset);
        }
    } else {
        add_scalar(classes, type, offset);
    }
}

// One vector of 32 or 64 bytes goes in a register, if the compiler was allowed those. gcc and clang
// disagree on classes that are large and empty, and on flexible arrays.
static bool is_surely_in_memory(const struct type *type)
{
    while (type->kind == TYPE_ARRAY || (type->kind == TYPE_CLASS && type->member_count == 1))
        type = type->kind == TYPE_ARRAY ? type->target : type->members[0].type;
    if (type->kind == TYPE_CLASS)
        return type->member_count > 0 && type->alignment <= LARGEST_IN_REGISTERS;
    return type->kind != TYPE_UNKNOWN && type->alignment <= LARGEST_IN_REGISTERS;
}

static struct classes classify(const struct type *type)
{
    if (type->passing != PASSED_BY_VALUE)
        return (struct classes){.route = type->passing == PASSING_UNSURE ? IN_DOUBT : BY_ADDRESS};
    if (type->kind == TYPE_COMPLEX && type->size > LARGEST_IN_REGISTERS)
        return (struct classes){.route = IN_X87};
    if (type->size > LARGEST_IN_REGISTERS)
        return (struct classes){.route = is_surely_in_memory(type) ? IN_MEMORY : IN_DOUBT};

    struct classes classes = {0};
    add_fields(&classes, type, 0);
    if (classes.route == IN_X87 && (classes.words[0] || classes.words[1]))
        classes.route = IN_DOUBT;
    // A word with no fields may hold bit fields with no names, which DWARF leaves out.
    bool has_gap =
        (type->size > 1 && !classes.words[0]) || (type->size > WORD_SIZE && !classes.words[1]);
    if (classes.route == IN_REGISTERS && has_gap)
        classes.route = IN_DOUBT;
    if (classes.words[1] == SSE_UPPER && classes.words[0] != SSE)
        classes.words[1] = SSE;
    return classes;
}

struct allocation {
    unsigned general, vector, taken;
    uint64_t stack;
};

static bool take_registers(struct allocation *used, struct classes classes, struct passed *passed)
{
    struct allocation next = *used;
    struct passed placed = *passed;
    for (int i = 0; i < 2; i++) {
        if (classes.words[i] == INTEGER) {
            while (next.general < COUNT_OF(argument_registers) &&
                   (next.taken >> argument_registers[next.general] & 1))
                next.general++;
            if (next.general == COUNT_OF(argument_registers))
                return false;
            placed.words[i] =
                make_place(TRACE_PLACE_REGISTER, argument_registers[next.general++], 0);
        } else if (classes.words[i] == SSE) {
            if (next.vector == VECTOR_ARGUMENTS)
                return false;
            placed.words[i] = make_place(TRACE_PLACE_VECTOR, next.vector++, 0);
        }
    }
    *used = next;
    *passed = placed;
    return true;
}

static bool place_argument(struct allocation *used, const struct type *type, bool from_gcc,
                           struct passed *passed)
{
    struct classes classes = classify(type);
    uint64_t size = type->size, alignment = type->alignment;
    *passed = (struct passed){.is_by_address = classes.route == BY_ADDRESS};
    if (passed->is_by_address) {
        classes = (struct classes){.words = {INTEGER}};
        size = alignment = WORD_SIZE;
    }
    if (classes.route == IN_DOUBT)
        return false;
    if (classes.route == IN_REGISTERS && take_registers(used, classes, passed))
        return true;

    // Before version 18, clang passes an __int128 as two words that need not stay together.
    bool is_int128 = (type->kind == TYPE_SIGNED || type->kind == TYPE_UNSIGNED) && size > WORD_SIZE;
    if (is_int128 && !from_gcc &&
        (used->general < COUNT_OF(argument_registers) || used->stack % size))
        return false;
    alignment = alignment > WORD_SIZE ? alignment : WORD_SIZE;
    used->stack = (used->stack + alignment - 1) / alignment * alignment;
    for (uint64_t i = 0; i < 2 && i * WORD_SIZE < size; i++) // above the return address
        passed->words[i] =
            make_place(TRACE_PLACE_STACK, RSP, (int64_t)(used->stack + (i + 1) * WORD_SIZE));
    used->stack += (size + WORD_SIZE - 1) / WORD_SIZE * WORD_SIZE;
    return true;
}

// A large class is returned in memory, whether or not it is trivial.
static enum route result_route(const struct type *type)
{
    if (type->kind == TYPE_VOID)
        return IN_REGISTERS;
    if (type->kind == TYPE_CLASS && type->size > LARGEST_IN_REGISTERS && is_surely_in_memory(type))
        return IN_MEMORY;
    return classify(type).route;
}

size_t abi_arguments(const struct prototype *prototype, unsigned taken, struct passed *passed)
{
    enum route result = result_route(prototype->result);
    struct allocation used = {.taken = taken,
                              .general = result == IN_MEMORY || result == BY_ADDRESS};
    size_t count = 0;
    while (result != IN_DOUBT && count < prototype->parameters.count &&
           place_argument(&used, prototype->parameters.items[count].type, prototype->from_gcc,
                          &passed[count]))
        count++;
    return count;
}

struct passed abi_result(const struct type *type)
{
    struct classes classes = classify(type);
    struct passed passed = {.is_by_address = classes.route == BY_ADDRESS};
    if (passed.is_by_address)
        classes = (struct classes){.words = {INTEGER}};
    unsigned general = 0, vector = 0;
    for (int i = 0; classes.route == IN_REGISTERS && i < 2; i++) {
        if (classes.words[i] == INTEGER)
            passed.words[i] = make_place(TRACE_PLACE_REGISTER, general++ ? RDX : RAX, 0);
        else if (classes.words[i] == SSE)
            passed.words[i] = make_place(TRACE_PLACE_VECTOR, vector++, 0);
    }
    return passed;
}

bool abi_is_argument_register(struct trace_place place)
{
    for (size_t i = 0; place.kind == TRACE_PLACE_REGISTER && i < COUNT_OF(argument_registers);
         i++) {
        if (place.number == argument_registers[i])
            return place.offset == 0;
    }
    return place.kind == TRACE_PLACE_VECTOR && place.number < VECTOR_ARGUMENTS;
}
