// The Itanium C++ ABI passes a class by address if its destructor, or a copy or move constructor,
// is not trivial, or if all of those constructors are deleted. clang records the verdict. With gcc
// it has to be worked out from the methods.
#include "analyzer/dwarf/classes.h"

#include "analyzer/dwarf/debug_state.h"
#include "analyzer/dwarf/declarations.h"

#include <string.h>

static const struct {
    const char *inner_namespace; // within std
    const char *name;
    enum library_class class;
} library_classes[] = {
    {"__cxx11", "basic_string<char, std::char_traits<char>, std::allocator<char> >",
     LIBSTDCXX_STRING},
    {"", "basic_string_view<char, std::char_traits<char> >", LIBSTDCXX_STRING_VIEW},
    {"__1", "basic_string<char, std::__1::char_traits<char>, std::__1::allocator<char> >",
     LIBCXX_STRING},
    {"__1", "basic_string_view<char, std::__1::char_traits<char> >", LIBCXX_STRING_VIEW},
};

// The name of what holds the type directly: empty if that is std, and NULL if it is not within std.
static const char *place_in_std(struct entry type)
{
    const struct declaration *inner =
        declaration_container(type.info, declaration_at(type.info, type.unit, type.offset, 0));
    const struct declaration *outer = inner;
    for (int links = 0; outer && links < LONGEST_CHAIN; links++) {
        const struct declaration *next = declaration_container(type.info, outer);
        if (!next)
            break;
        outer = next;
    }
    if (!outer || outer->kind != DECLARES_NAMESPACE || strcmp(outer->name ?: "", "std") != 0)
        return NULL;
    return inner == outer ? "" : inner->name;
}

bool class_is_in_std(struct entry type)
{
    return place_in_std(type) != NULL;
}

enum library_class class_in_library(struct entry class)
{
    const char *name = entry_name(class);
    for (size_t i = 0; name && i < COUNT_OF(library_classes); i++) {
        const char *place = strcmp(name, library_classes[i].name) == 0 ? place_in_std(class) : NULL;
        if (place && strcmp(place, library_classes[i].inner_namespace) == 0)
            return library_classes[i].class;
    }
    return NOT_IN_LIBRARY;
}

enum role { COPIES, MOVES, DESTROYS, MOVE_ASSIGNS, MAY_COPY, ORDINARY, ROLE_COUNT };

enum definition { DELETED = 1, DEFAULTED = 2, PROVIDED = 4 };

// For a method whose first argument may be a reference to its own class.
static enum role role_by_parameters(struct entry class, struct entry method)
{
    struct entry_list children = entry_children(method);
    struct entry first = {0};
    size_t count = 0;
    bool is_template = false;
    array_each(child, &children.entries) {
        is_template |= child->tag == DW_TAG_template_type_parameter ||
                       child->tag == DW_TAG_GNU_template_parameter_pack;
        if (child->tag == DW_TAG_formal_parameter && !entry_has(*child, DW_AT_artificial) &&
            count++ == 0)
            first = entry_bare_type(*child);
    }
    array_free(&children.entries);
    if (is_template ||
        (first.tag != DW_TAG_reference_type && first.tag != DW_TAG_rvalue_reference_type))
        return ORDINARY;
    struct entry target = entry_bare_type(first);
    if (target.tag && strcmp(entry_name(target) ?: "", entry_name(class) ?: "") != 0)
        return ORDINARY;
    // DWARF does not say whether further parameters have defaults.
    if (count > 1 || !entry_equals(target, class))
        return MAY_COPY;
    return first.tag == DW_TAG_reference_type ? COPIES : MOVES;
}

static enum role role_of(struct entry class, const char *class_name, struct entry method)
{
    const char *name = entry_name(method) ?: "";
    size_t length = strcspn(class_name, "<");
    if (name[0] == '~')
        return DESTROYS;
    if (strcmp(name, "operator=") == 0)
        return role_by_parameters(class, method) == MOVES ? MOVE_ASSIGNS : ORDINARY;
    bool constructs = strlen(name) == length && memcmp(name, class_name, length) == 0;
    return constructs ? role_by_parameters(class, method) : ORDINARY;
}

static enum definition definition_of(struct entry method)
{
    if (entry_has(method, DW_AT_deleted))
        return DELETED;
    return entry_value(method, DW_AT_defaulted).value == DW_DEFAULTED_in_class ? DEFAULTED
                                                                               : PROVIDED;
}

// `roles` has the definitions of the methods in each role.
static enum passing judge(const unsigned roles[ROLE_COUNT])
{
    // Of two methods in one role, constraints choose one.
    for (enum role role = COPIES; role <= DESTROYS; role++) {
        if (roles[role] == PROVIDED)
            return PASSED_BY_ADDRESS;
    }
    unsigned constructors = roles[COPIES] | roles[MOVES];
    if (roles[MAY_COPY] || ((constructors | roles[DESTROYS]) & PROVIDED) ||
        (roles[DESTROYS] & DELETED) || (roles[MOVE_ASSIGNS] && !constructors))
        return PASSING_UNSURE;
    return constructors == DELETED ? PASSED_BY_ADDRESS : PASSED_BY_VALUE;
}

// Before DWARF 5, -gstrict-dwarf leaves out which methods are defaulted or deleted.
static bool hides_definitions(struct entry class)
{
    const char *producer = entry_text(entry_root(class), DW_AT_producer) ?: "";
    return class.unit->version < 5 && strstr(producer, " -gstrict-dwarf");
}

enum passing class_passing(struct entry class, const struct entry_list *children,
                           enum passing of_members)
{
    uint64_t recorded = entry_value(class, DW_AT_calling_convention).value;
    if (recorded == DW_CC_pass_by_reference || recorded == DW_CC_pass_by_value)
        return recorded == DW_CC_pass_by_value ? PASSED_BY_VALUE : PASSED_BY_ADDRESS;

    const char *name = entry_name(class) ?: "";
    unsigned roles[ROLE_COUNT] = {0};
    array_each(child, &children->entries) {
        if (entry_value(*child, DW_AT_virtuality).value)
            return PASSED_BY_ADDRESS;
        if (child->tag == DW_TAG_subprogram && !entry_has(*child, DW_AT_artificial))
            roles[role_of(class, name, *child)] |= definition_of(*child);
    }
    enum passing own = judge(roles);
    if (own == PASSED_BY_ADDRESS && hides_definitions(class))
        own = PASSING_UNSURE;
    return own > of_members ? own : of_members;
}
