#include "analyzer/arguments/signature_layout.h"

#include "analyzer/dwarf/type_names.h"

#include <stdio.h>
#include <string.h>

// All parameters' names and types fit, however long they are.
enum { LONGEST_NAME = 200, ROOM = TRACE_LARGEST_SIGNATURE - WORD_SIZE };
enum { NUMBERED_ROOM = sizeof "arg#4294967295" };

struct layout {
    char *bytes;
    size_t size;
    struct trace_parameter *parameters;
    const struct type *shown[TRACE_MOST_ARGUMENTS + 1];
    unsigned count;
    bool has_x87;
};

static void align(struct layout *layout)
{
    layout->size = (layout->size + WORD_SIZE - 1) / WORD_SIZE * WORD_SIZE;
}

static uint16_t add_text(struct layout *layout, const char *text)
{
    size_t offset = layout->size, length = strnlen(text, LONGEST_NAME);
    memcpy(layout->bytes + offset, text, length);
    layout->size += length + 1;
    return (uint16_t)offset;
}

static void add_parameter(struct layout *layout, const char *name, struct entry declared,
                          const struct type *type, struct passed passed)
{
    struct shape shape = shape_of(type, layout->has_x87);
    bool is_indirect = shape.is_reference || passed.is_by_address ||
                       (shape.type != TRACE_TYPE_OTHER && type->passing == PASSED_BY_ADDRESS);
    struct writer type_name = {0};
    write_type_name(&type_name, declared);

    struct trace_parameter *parameter = &layout->parameters[layout->count];
    *parameter = (struct trace_parameter){
        .type = (uint8_t)shape.type,
        .size = (uint8_t)shape.size,
        .flags = (is_indirect ? TRACE_PARAMETER_INDIRECT : 0) |
                 (shape.is_character ? TRACE_PARAMETER_CHARACTER : 0),
        .name = add_text(layout, name),
        .places = {passed.words[0], passed.words[1]},
    };
    parameter->type_name = add_text(layout, writer_text(&type_name));
    layout->shown[layout->count++] = shape.shown;
    writer_finish(&type_name);
}

// As far as names are kept.
static bool is_name_of_another(const struct prototype *prototype, const struct parameter *parameter,
                               const char *name)
{
    array_each(other, &prototype->parameters) {
        if (other != parameter && other->name && strncmp(other->name, name, LONGEST_NAME) == 0)
            return true;
    }
    return false;
}

// No two get the same name, although clang gives each member of a parameter pack the pack's, and
// f(int arg2, int) has taken the one that its second would get.
static const char *name_of(const struct prototype *prototype, const struct parameter *parameter,
                           unsigned position, char numbered[NUMBERED_ROOM])
{
    if (parameter->is_this)
        return "this";
    if (parameter->name && !is_name_of_another(prototype, parameter, parameter->name))
        return parameter->name;
    snprintf(numbered, NUMBERED_ROOM, "arg%u", position);
    if (is_name_of_another(prototype, parameter, numbered))
        snprintf(numbered, NUMBERED_ROOM, "arg#%u", position);
    return numbered;
}

static void add_arguments(struct layout *layout, const struct prototype *prototype,
                          const struct places *places)
{
    unsigned position = 0;
    for (size_t i = 0; i < prototype->parameters.count && layout->count < TRACE_MOST_ARGUMENTS;
         i++) {
        const struct parameter *parameter = &prototype->parameters.items[i];
        if (parameter->is_hidden)
            continue;
        char numbered[NUMBERED_ROOM];
        const char *name = name_of(prototype, parameter, position += !parameter->is_this, numbered);
        add_parameter(layout, name, parameter->declared, parameter->type, places->arguments[i]);
    }
}

static void add_enumerators(struct layout *layout, unsigned index)
{
    struct trace_parameter *parameter = &layout->parameters[index];
    const struct type *type = layout->shown[index];
    for (unsigned earlier = 0; earlier < index; earlier++) {
        if (layout->shown[earlier] == type) {
            parameter->enumerators = layout->parameters[earlier].enumerators;
            parameter->enumerator_count = layout->parameters[earlier].enumerator_count;
            return;
        }
    }
    align(layout);
    size_t count = 0;
    for (size_t end = layout->size; count < type->enumerator_count && type->size <= WORD_SIZE;
         count++) {
        end += sizeof(struct trace_enumerator) +
               strnlen(type->enumerators[count].name, LONGEST_NAME) + 1;
        if (end > ROOM)
            break;
    }
    struct trace_enumerator *table = (struct trace_enumerator *)(layout->bytes + layout->size);
    parameter->enumerators = count ? (uint16_t)layout->size : 0;
    parameter->enumerator_count = (uint16_t)count;
    layout->size += count * sizeof *table;
    for (size_t i = 0; i < count; i++) {
        table[i].value = type->enumerators[i].value & UINT64_MAX >> 8 * (WORD_SIZE - type->size);
        table[i].name = add_text(layout, type->enumerators[i].name);
    }
}

struct trace_signature *signature_lay_out(const struct subject *subject,
                                          const struct places *places, bool has_x87)
{
    const struct prototype *prototype = subject->prototype;
    size_t count = 0;
    array_each(parameter, &prototype->parameters) {
        count += !parameter->is_hidden;
    }
    struct trace_signature *signature = memory_allocate(1, TRACE_LARGEST_SIGNATURE);
    *signature = (struct trace_signature){
        .argument_count = count < TRACE_MOST_ARGUMENTS ? (uint8_t)count : TRACE_MOST_ARGUMENTS,
        .has_result = prototype->result->kind != TYPE_VOID,
        .exit_count = (uint8_t)places->exits.count,
        .has_more_arguments = prototype->is_variadic || count > TRACE_MOST_ARGUMENTS,
        .entry_site = subject->entry_site,
    };
    struct trace_exit *exits = (struct trace_exit *)trace_exits(signature);
    array_each(exit, &places->exits) {
        *exits++ = *exit;
    }
    struct layout layout = {.bytes = (char *)signature,
                            .size = (size_t)((char *)exits - (char *)signature),
                            .parameters = (struct trace_parameter *)trace_parameters(signature),
                            .has_x87 = has_x87};
    add_arguments(&layout, prototype, places);
    if (signature->has_result)
        add_parameter(&layout, "result", prototype->function, prototype->result, places->result);
    for (unsigned i = 0; i < layout.count; i++)
        add_enumerators(&layout, i);
    align(&layout);
    signature->size = (uint32_t)layout.size;
    return memory_resize(signature, 1, layout.size);
}
