// libdwarf is handed sections, not a path. So it opens no file that was not verified, holds no
// descriptor, copies nothing, and never decompresses or parses the large sections that describe
// variables.
#include "analyzer/dwarf/dwarf_file.h"

#include "analyzer/base/memory.h"

static int get_section_info(void *object, compat_section_index index, compat_section *section,
                            int *error)
{
    (void)error;
    const struct dwarf_file *file = object;
    size_t size = file->sections[index].size;
    *section = (compat_section){
        .COMPAT_SECTION_FIELD(name) = size ? section_names[index][file->is_split] : "",
        .COMPAT_SECTION_FIELD(type) = size ? SHT_PROGBITS : SHT_NULL,
        .COMPAT_SECTION_FIELD(size) = size,
    };
    return DW_DLV_OK;
}

static int load_section(void *object, compat_section_index index, Dwarf_Small **data, int *error)
{
    (void)error;
    const struct dwarf_file *file = object;
    *data = (Dwarf_Small *)file->sections[index].data;
    return *data ? DW_DLV_OK : DW_DLV_NO_ENTRY;
}

static compat_byte_order get_byte_order(void *object)
{
    const struct dwarf_file *file = object;
    return file->elf->big_endian ? COMPAT_BIG_ENDIAN : COMPAT_LITTLE_ENDIAN;
}

static Dwarf_Small get_word_size(void *object)
{
    const struct dwarf_file *file = object;
    return gelf_getclass(file->elf->elf) == ELFCLASS32 ? 4 : 8;
}

// The ranges and locations come last and are held back: code_ranges.c and locations.c read them.
static Dwarf_Unsigned get_section_count(void *object)
{
    (void)object;
    return SECTION_RANGES;
}

#ifdef DW_LIBDWARF_VERSION
// libdwarf checks sizes against this, so it has to cover the sections as decompressed.
static Dwarf_Unsigned get_file_size(void *object)
{
    const struct dwarf_file *file = object;
    Dwarf_Unsigned size = file->elf->size;
    for (int i = 0; i < SECTION_COUNT; i++)
        size += file->sections[i].size;
    return size;
}
#endif

static const compat_methods methods = {
    .COMPAT_METHOD(get_section_info) = get_section_info,
    .COMPAT_METHOD(get_byte_order) = get_byte_order,
    .COMPAT_METHOD(get_length_size) = get_word_size,
    .COMPAT_METHOD(get_pointer_size) = get_word_size,
    .COMPAT_METHOD(get_section_count) = get_section_count,
    .COMPAT_METHOD(load_section) = load_section,
#ifdef DW_LIBDWARF_VERSION
    .om_get_filesize = get_file_size,
#endif
};

// Without a handler, libdwarf prints or aborts.
static void ignore_error(Dwarf_Error error, Dwarf_Ptr object)
{
    const struct dwarf_file *file = object;
    dwarf_dealloc_error(file->debug, error);
}

struct dwarf_file *dwarf_file_open(struct elf_file *elf, const uint64_t *split_id)
{
    if (!elf)
        return NULL;
    struct dwarf_file *file = memory_allocate(1, sizeof *file);
    file->elf = elf;
    file->is_split = split_id != NULL;
    file->interface = (compat_interface){file, &methods};
    if (!sections_find(elf, split_id, file->sections)) {
        free(file);
        return NULL;
    }

    Dwarf_Error error = NULL;
    int result = dwarf_object_init_b(&file->interface, ignore_error, file, DW_GROUPNUMBER_ANY,
                                     &file->debug, &error);
    if (result == DW_DLV_OK)
        return file;
    if (result == DW_DLV_ERROR)
        dwarf_dealloc_error(NULL, error);
    free(file);
    return NULL;
}

void dwarf_file_close(struct dwarf_file *file)
{
    if (file)
        compat_finish(file->debug);
    free(file);
}

Dwarf_Die dwarf_file_entry(const struct dwarf_file *file, uint64_t offset)
{
    Dwarf_Die entry;
    return dwarf_offdie_b(file->debug, offset, true, &entry, NULL) == DW_DLV_OK ? entry : NULL;
}

bool form_is_address_index(Dwarf_Half form)
{
    return form == DW_FORM_addrx || form == DW_FORM_GNU_addr_index ||
           (form >= DW_FORM_addrx1 && form <= DW_FORM_addrx4);
}

static int read_value(Dwarf_Attribute attribute, Dwarf_Half form, Dwarf_Unsigned *value)
{
    if (form_is_address_index(form))
        return dwarf_get_debug_addr_index(attribute, value, NULL);
    switch (form) {
    case DW_FORM_addr:
        return dwarf_formaddr(attribute, value, NULL);
    case DW_FORM_flag:
    case DW_FORM_flag_present: {
        Dwarf_Bool flag = false;
        int result = dwarf_formflag(attribute, &flag, NULL);
        *value = flag != 0;
        return result;
    }
    case DW_FORM_implicit_const: // which the 2021 dwarf_formudata rejects
    case DW_FORM_sdata:
        return dwarf_formsdata(attribute, (Dwarf_Signed *)value, NULL);
    case DW_FORM_data1:
    case DW_FORM_data2:
    case DW_FORM_data4:
    case DW_FORM_data8:
    case DW_FORM_udata:
    case DW_FORM_rnglistx:
    case DW_FORM_loclistx:
        return dwarf_formudata(attribute, value, NULL);
    case DW_FORM_ref_sig8: // a type unit, which holds no code
        return DW_DLV_NO_ENTRY;
    default:
        return dwarf_global_formref(attribute, value, NULL);
    }
}

struct attribute entry_attribute(Dwarf_Die entry, Dwarf_Half name)
{
    Dwarf_Attribute attribute;
    if (dwarf_attr(entry, name, &attribute, NULL) != DW_DLV_OK)
        return (struct attribute){0};
    Dwarf_Half form;
    Dwarf_Unsigned value;
    bool found = dwarf_whatform(attribute, &form, NULL) == DW_DLV_OK &&
                 read_value(attribute, form, &value) == DW_DLV_OK;
    dwarf_dealloc_attribute(attribute);
    return found ? (struct attribute){form, value} : (struct attribute){0};
}

const char *entry_string(Dwarf_Die entry, Dwarf_Half name)
{
    Dwarf_Attribute attribute;
    if (dwarf_attr(entry, name, &attribute, NULL) != DW_DLV_OK)
        return NULL;
    char *string = NULL;
    int result = dwarf_formstring(attribute, &string, NULL);
    dwarf_dealloc_attribute(attribute);
    return result == DW_DLV_OK && string && *string ? string : NULL;
}
