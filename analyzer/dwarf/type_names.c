#include "analyzer/dwarf/type_names.h"

#include "analyzer/dwarf/classes.h"

#include <string.h>

enum { DEEPEST_SPELLING = 12, LONGEST_TEMPLATE = 40 };

static void spell(struct writer *out, struct entry owner, int depth);

static void spell_named(struct writer *out, struct entry type)
{
    const char *name = entry_name(type);
    enum library_class class = class_in_library(type);
    if (class != NOT_IN_LIBRARY) {
        write_string(out, library_class_is_view(class) ? "std::string_view" : "std::string");
    } else if (!name) {
        write_string(out, type.tag == DW_TAG_enumeration_type ? "enum {...}"
                          : type.tag == DW_TAG_union_type     ? "union {...}"
                                                              : "struct {...}");
    } else {
        size_t length = strlen(name) > LONGEST_TEMPLATE ? strcspn(name, "<") : strlen(name);
        write_string(out, type.tag != DW_TAG_base_type && class_is_in_std(type) ? "std::" : "");
        write_bytes(out, name, length);
        write_string(out, name[length] ? "<...>" : "");
    }
}

static void spell_pointer(struct writer *out, struct entry type, const char *sign, int depth)
{
    struct entry target = entry_follow(type, DW_AT_type);
    if (target.tag == DW_TAG_subroutine_type || target.tag == DW_TAG_array_type) {
        spell(out, target, depth + 1);
        write_format(out, " (%s)%s", sign, target.tag == DW_TAG_array_type ? "[]" : "(...)");
        return;
    }
    spell(out, type, depth + 1);
    write_format(out, "%s%s", out->bytes.count && array_last(&out->bytes) == '*' ? "" : " ", sign);
}

static void spell_qualified(struct writer *out, struct entry type, const char *word, int depth)
{
    if (entry_follow(type, DW_AT_type).tag == DW_TAG_pointer_type) {
        spell(out, type, depth + 1);
        write_string(out, word);
    } else {
        write_format(out, "%s ", word);
        spell(out, type, depth + 1);
    }
}

static void spell(struct writer *out, struct entry owner, int depth)
{
    struct entry type = entry_follow(owner, DW_AT_type);
    switch (depth < DEEPEST_SPELLING ? type.tag : 0) {
    case 0:
        write_string(out, entry_has(owner, DW_AT_type) ? "?" : "void");
        break;
    case DW_TAG_pointer_type:
        spell_pointer(out, type, "*", depth);
        break;
    case DW_TAG_reference_type:
        spell_pointer(out, type, "&", depth);
        break;
    case DW_TAG_rvalue_reference_type:
        spell_pointer(out, type, "&&", depth);
        break;
    case DW_TAG_ptr_to_member_type:
        spell_pointer(out, type, "::*", depth);
        break;
    case DW_TAG_const_type:
        spell_qualified(out, type, "const", depth);
        break;
    case DW_TAG_volatile_type:
        spell_qualified(out, type, "volatile", depth);
        break;
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
        spell(out, type, depth + 1);
        break;
    case DW_TAG_array_type:
    case DW_TAG_subroutine_type:
        spell(out, type, depth + 1);
        write_string(out, type.tag == DW_TAG_array_type ? "[]" : "(...)");
        break;
    default:
        spell_named(out, type);
        break;
    }
}

void write_type_name(struct writer *out, struct entry owner)
{
    // A qualifier of the parameter itself says nothing to a caller.
    owner = entry_with(owner, DW_AT_type);
    for (int links = 0; links < DEEPEST_SPELLING; links++) {
        struct entry type = entry_follow(owner, DW_AT_type);
        if (!entry_is_alias(type) || type.tag == DW_TAG_typedef)
            break;
        owner = type;
    }
    spell(out, owner, 0);
}
