#include "analyzer/dwarf/prototype.h"

#include "analyzer/base/names.h"
#include "analyzer/dwarf/code_ranges.h"
#include "analyzer/dwarf/debug_info.h"
#include "analyzer/dwarf/debug_state.h"

enum { MOST_PARAMETERS = 1024 };

// Not all versions of dwarf.h have the later ones.
enum {
    LANGUAGE_CXX17 = 0x2a,
    LANGUAGE_CXX20,
    LANGUAGE_C17,
    LANGUAGE_CXX23 = 0x3a,
    LANGUAGE_C23 = 0x3e
};

static bool is_c(uint64_t language)
{
    return language == DW_LANG_C89 || language == DW_LANG_C || language == DW_LANG_C99 ||
           language == DW_LANG_C11 || language == LANGUAGE_C17 || language == LANGUAGE_C23;
}

static bool is_cxx(uint64_t language)
{
    return language == DW_LANG_C_plus_plus || language == DW_LANG_C_plus_plus_03 ||
           language == DW_LANG_C_plus_plus_11 || language == DW_LANG_C_plus_plus_14 ||
           language == LANGUAGE_CXX17 || language == LANGUAGE_CXX20 || language == LANGUAGE_CXX23;
}

// gcc puts the members of a parameter pack in an entry of their own. Says whether there is a `...`.
static bool list_parameters(struct entry parent, struct entry_list *list)
{
    bool is_variadic = false;
    struct entry_list children = entry_children(parent);
    array_each(child, &children.entries) {
        if (child->tag == DW_TAG_formal_parameter && list->entries.count < MOST_PARAMETERS)
            array_append(&list->entries, *child);
        else if (child->tag == DW_TAG_GNU_formal_parameter_pack && parent.tag != child->tag)
            list_parameters(*child, list);
        is_variadic |= child->tag == DW_TAG_unspecified_parameters;
    }
    array_free(&children.entries);
    return is_variadic;
}

static bool is_located(struct entry parameter)
{
    return entry_has(parameter, DW_AT_location) || entry_has(parameter, DW_AT_const_value);
}

static void match_concrete(struct prototype *prototype, struct entry concrete)
{
    struct entry origin = entry_origin(concrete);
    array_each(parameter, &prototype->parameters) {
        if (entry_equals(parameter->declared, origin)) {
            if (!is_located(parameter->concrete))
                parameter->concrete = concrete;
            return;
        }
    }
    prototype->has_usual_convention = false;
}

// gcc declares all variants of a constructor or destructor as one, with these two parameters.
static bool is_passed(const struct parameter *parameter)
{
    if (!parameter->is_hidden)
        return true;
    if (strcmp(parameter->name, "__in_chrg") == 0)
        return entry_has(parameter->concrete, DW_AT_location);
    return parameter->concrete.tag && !entry_has(parameter->concrete, DW_AT_const_value);
}

static struct parameter read_parameter(struct prototype *prototype, struct entry entry)
{
    struct parameter parameter = {
        .name = entry_name(entry), .type = type_of(&prototype->types, entry), .declared = entry};
    if (entry_inherited(entry, DW_AT_artificial)) {
        const char *name = parameter.name ?: "";
        parameter.is_hidden = strcmp(name, "__in_chrg") == 0 || strcmp(name, "__vtt_parm") == 0 ||
                              strcmp(name, "vtt") == 0;
        parameter.is_this = prototype->parameters.count == 0 &&
                            (!*name || strcmp(name, "this") == 0 || strcmp(name, "__closure") == 0);
    }
    return parameter;
}

static void read_parameters(struct prototype *prototype, struct entry origin)
{
    struct entry_list declared = {0}, concrete = {0};
    prototype->is_variadic = list_parameters(origin, &declared);
    list_parameters(prototype->function, &concrete);
    array_each(entry, &declared.entries) {
        array_append(&prototype->parameters, read_parameter(prototype, *entry));
    }
    array_each(entry, &concrete.entries) {
        match_concrete(prototype, *entry);
    }
    size_t kept = 0;
    array_each(parameter, &prototype->parameters) {
        if (is_passed(parameter))
            prototype->parameters.items[kept++] = *parameter;
    }
    prototype->parameters.count = kept;
    array_free(&declared.entries);
    array_free(&concrete.entries);
}

// With -g1 or -gline-tables-only, every function looks like `void f()`.
static bool unit_has_types(struct entry function)
{
    struct entry_list children = entry_children(entry_root(function));
    bool has_types = false;
    array_each(child, &children.entries) {
        has_types |= child->tag == DW_TAG_base_type || child->tag == DW_TAG_pointer_type ||
                     child->tag == DW_TAG_imported_unit;
    }
    array_free(&children.entries);
    return has_types;
}

// gcc records its options.
static bool has_option(const struct prototype *prototype, const char *option)
{
    return strstr(entry_text(entry_root(prototype->function), DW_AT_producer) ?: "", option);
}

// For clang's older DWARF, which does not say. Unoptimised, each parameter has one place in memory.
static bool looks_optimised(const struct prototype *prototype)
{
    array_each(parameter, &prototype->parameters) {
        struct bytes place = entry_block(parameter->concrete, DW_AT_location);
        bool is_in_memory =
            place.size > 0 && (place.data[0] == DW_OP_fbreg ||
                               (place.data[0] >= DW_OP_breg0 && place.data[0] <= DW_OP_breg31));
        if (!is_in_memory && parameter->type->passing == PASSED_BY_VALUE)
            return true;
    }
    return false;
}

static void read_optimisation(struct prototype *prototype, uint64_t address)
{
    prototype->is_optimised = debug_info_is_optimised(prototype->function.info, address) ||
                              (!prototype->from_gcc && prototype->function.unit->version < 5 &&
                               looks_optimised(prototype));
    prototype->tracks_variables =
        prototype->is_optimised && !has_option(prototype, " -fno-var-tracking ");
}

static void read_convention(struct prototype *prototype, struct entry origin)
{
    struct entry function = prototype->function, root = entry_root(function);
    // Link-time optimisation mixes languages in one unit, and dwz makes units that have none.
    uint64_t language = entry_value(entry_root(origin), DW_AT_language).value
                            ?: entry_value(root, DW_AT_language).value;
    prototype->is_old_style = is_c(language) && !entry_inherited(function, DW_AT_prototyped);
    // clang marks some of the local functions that it has changed as not to be called.
    uint64_t convention = entry_inherited(function, DW_AT_calling_convention);
    prototype->has_usual_convention = (is_c(language) || is_cxx(language)) &&
                                      (convention <= DW_CC_normal || convention == DW_CC_nocall) &&
                                      !has_option(prototype, " -mabi=ms") &&
                                      !has_option(prototype, " -fpcc-struct-return") &&
                                      !has_option(prototype, " -mlong-double-128");
    prototype->is_external =
        entry_inherited(function, DW_AT_external) && convention != DW_CC_nocall;
    prototype->from_gcc = function.unit->from_gcc;
}

static void read_code(struct prototype *prototype)
{
    struct unit *unit = prototype->function.unit;
    Dwarf_Die die = dwarf_file_entry(unit_entries(unit), prototype->function.offset);
    if (die) {
        add_code_ranges(unit, die, &prototype->code, 0);
        dwarf_dealloc_die(die);
    }
    range_map_finish(&prototype->code, FIRST_ADDED_WINS);
    const struct unit_list *list = &prototype->function.info->units;
    array_each(range, &list->addresses.ranges) {
        if (&list->units.items[range->value] == unit)
            array_append(&prototype->unit_code.ranges, *range);
    }
}

bool prototype_read(struct prototype *prototype, struct debug_info *info, uint64_t address)
{
    *prototype = (struct prototype){0};
    struct unit *unit = unit_at_address(&info->units, address);
    uint32_t index = innermost_scope(info, unit, address);
    if (index == SCOPE_NONE)
        return false;
    const struct scope *scope = &unit->scopes->scopes.items[outermost_scope(unit, index)];
    prototype->function = entry_at(info, unit, scope->entry);
    struct entry origin = entry_origin(prototype->function);
    if (scope->address != address || origin.tag != DW_TAG_subprogram)
        return false;

    read_convention(prototype, origin);
    read_parameters(prototype, origin);
    read_optimisation(prototype, address);
    read_code(prototype);
    prototype->result = type_of(&prototype->types, prototype->function);
    // gcc gives `...` to a C function that is declared with `()`.
    prototype->is_variadic &= !prototype->is_old_style;
    return prototype->parameters.count > 0 || prototype->result->kind != TYPE_VOID ||
           entry_inherited(prototype->function, DW_AT_prototyped) || unit_has_types(origin);
}

void prototype_free(struct prototype *prototype)
{
    array_free(&prototype->parameters);
    range_map_free(&prototype->code);
    range_map_free(&prototype->unit_code);
    type_reader_free(&prototype->types);
}
