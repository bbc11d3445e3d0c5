#include "analyzer/dwarf/types.h"

#include "analyzer/base/names.h"

// No sum or product of two sizes within the limit overflows.
enum { DEEPEST_NESTING = 128, LARGEST_SIZE = 1 << 30 };

// A pointer's target is read in outline, or one parameter could lead to all of a program's types.
enum detail { OUTLINE, WHOLE };

static const struct type unknown_type = {.alignment = 1};
static const struct type void_type = {.kind = TYPE_VOID, .alignment = 1};

static const struct type *read_type_of(struct type_reader *reader, struct entry owner,
                                       enum detail detail);

static enum type_kind float_kind(const char *name, uint64_t size)
{
    if (size == 4 || size == 8)
        return TYPE_FLOAT;
    bool is_extended = strcmp(name, "long double") == 0 || strcmp(name, "_Float64x") == 0 ||
                       strcmp(name, "__float80") == 0;
    return is_extended ? TYPE_LONG_DOUBLE : TYPE_OTHER_FLOAT;
}

static enum type_kind base_kind(uint64_t encoding, const char *name, uint64_t size)
{
    if (size == 0 || (size & (size - 1)) || strstr(name, "_BitInt") || strstr(name, "_ExtInt"))
        return TYPE_UNKNOWN;
    if (encoding == DW_ATE_complex_float)
        return size <= 16 || (size == 32 && !strstr(name, "128")) ? TYPE_COMPLEX : TYPE_UNKNOWN;
    switch (size <= 16 ? encoding : 0) {
    case DW_ATE_signed:
    case DW_ATE_signed_char:
        return TYPE_SIGNED;
    case DW_ATE_unsigned:
    case DW_ATE_unsigned_char:
    case DW_ATE_UTF:
        return TYPE_UNSIGNED;
    case DW_ATE_boolean:
        return TYPE_BOOL;
    case DW_ATE_float:
        return float_kind(name, size);
    case DW_ATE_decimal_float:
        return TYPE_OTHER_FLOAT;
    default:
        return TYPE_UNKNOWN;
    }
}

static void read_base(struct entry entry, struct type *type)
{
    const char *name = entry_name(entry) ?: "";
    type->kind = base_kind(entry_value(entry, DW_AT_encoding).value, name, type->size);
    type->is_plain_char = type->size == 1 && strcmp(name, "char") == 0;
    type->alignment = type->kind == TYPE_COMPLEX ? type->size / 2 : type->size;
}

static void read_enum(struct type_reader *reader, struct entry entry, struct type *type)
{
    const struct type *underlying = read_type_of(reader, entry, OUTLINE);
    bool is_signed = underlying->kind == TYPE_SIGNED;
    struct entry_list children = entry_children(entry);
    struct enumerator *enumerators =
        arena_allocate(&reader->arena, children.entries.count * sizeof *enumerators);
    array_each(child, &children.entries) {
        struct attribute value = entry_value(*child, DW_AT_const_value);
        const char *name = entry_name(*child);
        if (child->tag != DW_TAG_enumerator || !value.form || !name)
            continue;
        enumerators[type->enumerator_count++] = (struct enumerator){name, value.value};
        is_signed |= underlying->kind == TYPE_VOID && (int64_t)value.value < 0;
    }
    array_free(&children.entries);
    type->enumerators = enumerators;
    type->alignment = type->size = type->size ?: underlying->size;
    type->kind = base_kind(is_signed ? DW_ATE_signed : DW_ATE_unsigned, "", type->size);
}

// An array with no bound gets the size 0.
static void read_array(struct type_reader *reader, struct entry entry, struct type *type)
{
    type->target = read_type_of(reader, entry, WHOLE);
    uint64_t size = type->target->size;
    struct entry_list dimensions = entry_children(entry);
    array_each(dimension, &dimensions.entries) {
        struct attribute last = entry_value(*dimension, DW_AT_upper_bound);
        uint64_t count = last.form ? last.value + 1 : entry_value(*dimension, DW_AT_count).value;
        size = count <= LARGEST_SIZE && size <= LARGEST_SIZE ? size * count : 0;
    }
    array_free(&dimensions.entries);
    type->size = type->size ?: size;
    type->kind = entry_has(entry, DW_AT_GNU_vector) ? TYPE_VECTOR : TYPE_ARRAY;
    type->alignment = type->kind == TYPE_VECTOR ? type->size : type->target->alignment;
    type->passing = type->target->passing;
}

// Before DWARF 4, a bit field is placed within a unit of storage, from that unit's highest bit.
static struct member read_member(struct type_reader *reader, struct entry entry)
{
    struct member member = {.type = read_type_of(reader, entry, WHOLE)};
    struct attribute offset = entry_value(entry, DW_AT_data_member_location);
    if (!offset.form && entry_has(entry, DW_AT_data_member_location))
        member.type = &unknown_type;
    member.offset = offset.value;
    uint64_t bits = entry_value(entry, DW_AT_bit_size).value;
    if (bits) {
        uint64_t first = 8 * member.offset + entry_value(entry, DW_AT_data_bit_offset).value;
        struct attribute from_top = entry_value(entry, DW_AT_bit_offset);
        if (from_top.form)
            first += 8 * (entry_value(entry, DW_AT_byte_size).value ?: member.type->size) -
                     from_top.value - bits;
        member.offset = first / 8;
        member.bit_field_size = (first % 8 + bits + 7) / 8;
    }
    if (member.offset > LARGEST_SIZE || member.bit_field_size > LARGEST_SIZE)
        return (struct member){.type = &unknown_type};
    return member;
}

static void raise_alignment(struct type *type, uint64_t alignment)
{
    type->alignment = alignment > type->alignment ? alignment : type->alignment;
}

static void read_members(struct type_reader *reader, struct entry entry, struct type *type)
{
    struct entry_list children = entry_children(entry);
    struct member *members =
        arena_allocate(&reader->arena, children.entries.count * sizeof *members);
    enum passing of_members = PASSED_BY_VALUE;
    array_each(child, &children.entries) {
        if ((child->tag != DW_TAG_member && child->tag != DW_TAG_inheritance) ||
            entry_has(*child, DW_AT_declaration)) // a static member
            continue;
        struct member member = members[type->member_count++] = read_member(reader, *child);
        enum passing passing =
            member.type->kind == TYPE_UNKNOWN ? PASSING_UNSURE : member.type->passing;
        of_members = passing > of_members ? passing : of_members;
        raise_alignment(type, member.type->alignment);
        raise_alignment(type, entry_value(*child, DW_AT_alignment).value);
    }
    raise_alignment(type, entry_value(entry, DW_AT_alignment).value);
    type->has_members = true;
    type->members = members;
    type->passing = class_passing(entry, &children, of_members);
    array_free(&children.entries);
}

static void read_class(struct type_reader *reader, struct entry entry, enum detail detail,
                       struct type *type)
{
    type->kind = TYPE_CLASS;
    type->library_class = class_in_library(entry);
    type->passing = PASSING_UNSURE;
    if (library_class_is_view(type->library_class)) {
        static const struct type word = {.kind = TYPE_OPAQUE, .size = 8, .alignment = 8};
        static const struct member words[] = {{&word, 0, 0}, {&word, 8, 0}};
        *type = (struct type){TYPE_CLASS,
                              16,
                              8,
                              .library_class = type->library_class,
                              .has_members = true,
                              .members = words,
                              .member_count = 2};
    } else if (type->library_class != NOT_IN_LIBRARY) {
        type->passing = PASSED_BY_ADDRESS;
    } else if (detail == WHOLE && entry_has(entry, DW_AT_byte_size) &&
               !entry_has(entry, DW_AT_declaration)) {
        read_members(reader, entry, type);
    }
}

static void set_words(struct type *type, enum type_kind kind, struct entry entry, unsigned count)
{
    type->kind = kind;
    type->alignment = entry.unit->address_size;
    type->size = type->size ?: count * type->alignment;
}

static void read_type(struct type_reader *reader, struct entry entry, enum detail detail,
                      struct type *type)
{
    switch (entry.tag) {
    case DW_TAG_base_type:
        read_base(entry, type);
        break;
    case DW_TAG_enumeration_type:
        read_enum(reader, entry, type);
        break;
    case DW_TAG_pointer_type:
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        set_words(type, entry.tag == DW_TAG_pointer_type ? TYPE_POINTER : TYPE_REFERENCE, entry, 1);
        type->target = read_type_of(reader, entry, OUTLINE);
        break;
    case DW_TAG_ptr_to_member_type:
        set_words(type, TYPE_OPAQUE, entry,
                  entry_bare_type(entry).tag == DW_TAG_subroutine_type ? 2 : 1);
        break;
    case DW_TAG_unspecified_type:
        if (strcmp(entry_name(entry) ?: "", "decltype(nullptr)") == 0)
            set_words(type, TYPE_OPAQUE, entry, 1);
        break;
    case DW_TAG_array_type:
        if (detail == WHOLE)
            read_array(reader, entry, type);
        break;
    case DW_TAG_structure_type:
    case DW_TAG_class_type:
    case DW_TAG_union_type:
        read_class(reader, entry, detail, type);
        break;
    default:
        break;
    }
}

// Compilers disagree on how an atomic aggregate, or one with atomic members, is passed.
static bool is_atomic(struct entry owner)
{
    struct entry type = entry_follow(owner, DW_AT_type);
    for (int links = 0; links < LONGEST_CHAIN && entry_is_alias(type); links++) {
        if (type.tag == DW_TAG_atomic_type)
            return true;
        type = entry_follow(type, DW_AT_type);
    }
    return false;
}

static const struct type *read_type_of(struct type_reader *reader, struct entry owner,
                                       enum detail detail)
{
    struct entry typed = entry_with(owner, DW_AT_type), entry = entry_bare_type(typed);
    if (!typed.tag || (entry_is_alias(entry) && !entry_has(entry, DW_AT_type)))
        return entry_origin(owner).tag ? &void_type : &unknown_type;
    bool is_aggregate = owner.tag == DW_TAG_member || entry.tag == DW_TAG_structure_type ||
                        entry.tag == DW_TAG_union_type;
    if (!entry.tag || reader->depth >= DEEPEST_NESTING || (is_aggregate && is_atomic(typed)))
        return &unknown_type;

    // Until it has been read, a type is unknown to its own parts.
    uint32_t *slot = map_slot(&reader->index, (uintptr_t)entry.unit, 2 * entry.offset + detail);
    if (*slot != MAP_ABSENT)
        return reader->types.items[*slot];
    uint32_t index = *slot = (uint32_t)array_append(&reader->types, &unknown_type);

    struct type type = {.size = entry_value(entry, DW_AT_byte_size).value, .alignment = 1};
    reader->depth++;
    read_type(reader, entry, detail, &type);
    reader->depth--;
    if (type.kind == TYPE_UNKNOWN || type.size > LARGEST_SIZE || type.alignment == 0 ||
        type.alignment > LARGEST_SIZE)
        return &unknown_type;
    return reader->types.items[index] = arena_copy(&reader->arena, &type, sizeof type);
}

const struct type *type_of(struct type_reader *reader, struct entry owner)
{
    return read_type_of(reader, owner, WHOLE);
}

void type_reader_free(struct type_reader *reader)
{
    arena_free(&reader->arena);
    array_free(&reader->types);
    map_free(&reader->index);
}
