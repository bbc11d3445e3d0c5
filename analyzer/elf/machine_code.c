#include "analyzer/elf/machine_code.h"

#include "analyzer/base/map.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/names.h"

static const struct machine {
    uint16_t number;
    bool (*decode)(struct instruction *instruction, const uint8_t *bytes, size_t size);
    uint64_t (*plt_slot)(uint64_t address, const uint8_t *bytes, size_t size);
    uint32_t plt_relocation, got_relocation, relative_relocation, indirect_relocation;
} machines[] = {
    {EM_X86_64, decode_x86_64, plt_slot_x86_64, R_X86_64_JUMP_SLOT, R_X86_64_GLOB_DAT,
     R_X86_64_RELATIVE, R_X86_64_IRELATIVE},
    {EM_AARCH64, decode_aarch64, plt_slot_aarch64, R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT,
     R_AARCH64_RELATIVE, R_AARCH64_IRELATIVE},
};

struct loaded_section {
    uint64_t address;
    struct bytes bytes;
    uint64_t entry_size; // of a PLT; else 0
};

struct machine_code {
    struct elf_file *file;
    const struct machine *machine;
    ARRAY(struct loaded_section) sections;
    struct range_map addresses;
    struct loaded_section got, constants;
    ARRAY(struct destination) slots;
    struct map slot_index; // by address
    ARRAY(uint64_t) resolvers;
    struct map resolver_index; // by their slots' addresses
};

// Entries are of 16 bytes, but for bfd's that only jump. It does not always record their size.
static uint64_t plt_entry_size(const struct elf_file *file, const GElf_Shdr *header)
{
    const char *name = elf_file_section_name(file, header);
    if (strcmp(name, ".plt") != 0 && strcmp(name, ".iplt") != 0 && !starts_with(name, ".plt."))
        return 0;
    return header->sh_entsize ?: header->sh_addralign == 8 ? 8 : 16;
}

static struct loaded_section load_section(struct elf_file *file, Elf_Scn *section)
{
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header) || header.sh_type != SHT_PROGBITS)
        return (struct loaded_section){0};
    return (struct loaded_section){header.sh_addr, elf_file_contents(file, section),
                                   plt_entry_size(file, &header)};
}

static bool is_in_got(const struct machine_code *code, uint64_t slot)
{
    return code->got.bytes.size >= sizeof slot &&
           slot - code->got.address <= code->got.bytes.size - sizeof slot;
}

static void read_relocations(struct machine_code *code, Elf_Scn *section, const GElf_Shdr *header)
{
    Elf *elf = code->file->elf;
    Elf_Scn *table = elf_getscn(elf, header->sh_link);
    Elf_Data *relocations = elf_getdata(section, NULL), *symbols = elf_getdata(table, NULL);
    GElf_Shdr table_header;
    GElf_Rela relocation;
    GElf_Sym symbol;
    for (int i = 0; relocations && gelf_getrela(relocations, i, &relocation); i++) {
        uint32_t type = GELF_R_TYPE(relocation.r_info);
        struct destination destination = {0};
        if (type == code->machine->indirect_relocation)
            *map_slot(&code->resolver_index, relocation.r_offset, 0) =
                (uint32_t)array_append(&code->resolvers, (uint64_t)relocation.r_addend);
        if (type == code->machine->relative_relocation && is_in_got(code, relocation.r_offset))
            destination.address = (uint64_t)relocation.r_addend;
        else if ((type == code->machine->plt_relocation || type == code->machine->got_relocation) &&
                 symbols && gelf_getshdr(table, &table_header) &&
                 gelf_getsym(symbols, (int)GELF_R_SYM(relocation.r_info), &symbol))
            destination.symbol = elf_strptr(elf, table_header.sh_link, symbol.st_name);
        else
            continue;
        *map_slot(&code->slot_index, relocation.r_offset, 0) =
            (uint32_t)array_append(&code->slots, destination);
    }
}

static void read_sections(struct machine_code *code)
{
    GElf_Shdr header;
    code->got = load_section(code->file, elf_file_section(code->file, ".got"));
    code->constants = load_section(code->file, elf_file_section(code->file, ".rodata"));
    for (Elf_Scn *section = NULL; (section = elf_nextscn(code->file->elf, section));) {
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC))
            continue;
        if (header.sh_type == SHT_RELA)
            read_relocations(code, section, &header);
        if (header.sh_flags & SHF_EXECINSTR) {
            struct loaded_section loaded = load_section(code->file, section);
            range_map_add(&code->addresses, loaded.address, loaded.address + loaded.bytes.size,
                          (uint32_t)array_append(&code->sections, loaded));
        }
    }
    range_map_finish(&code->addresses, FIRST_ADDED_WINS);
}

struct machine_code *machine_code_open(struct elf_file *file)
{
    struct machine_code *code = memory_allocate(1, sizeof *code);
    GElf_Ehdr header;
    code->file = file;
    for (size_t i = 0; file && gelf_getehdr(file->elf, &header) && i < COUNT_OF(machines); i++)
        if (machines[i].number == header.e_machine)
            code->machine = &machines[i];
    if (code->machine)
        read_sections(code);
    return code;
}

void machine_code_close(struct machine_code *code)
{
    if (!code)
        return;
    array_free(&code->sections);
    range_map_free(&code->addresses);
    array_free(&code->slots);
    map_free(&code->slot_index);
    array_free(&code->resolvers);
    map_free(&code->resolver_index);
    free(code);
}

bool machine_code_is_empty(const struct machine_code *code)
{
    return code->addresses.ranges.count == 0;
}

bool machine_code_is_x86_64(const struct machine_code *code)
{
    return code->machine && code->machine->number == EM_X86_64 &&
           gelf_getclass(code->file->elf) == ELFCLASS64;
}

struct bytes machine_code_bytes(const struct machine_code *code, uint64_t address)
{
    uint32_t index = range_map_find(&code->addresses, address);
    if (index == RANGE_ABSENT)
        return (struct bytes){0};
    const struct loaded_section *section = &code->sections.items[index];
    size_t offset = address - section->address;
    return (struct bytes){section->bytes.data + offset, section->bytes.size - offset};
}

struct bytes machine_code_constants(const struct machine_code *code, uint64_t address)
{
    struct bytes all = code->constants.bytes;
    uint64_t offset = address - code->constants.address;
    return offset < all.size ? (struct bytes){all.data + offset, all.size - offset}
                             : (struct bytes){0};
}

bool machine_code_decode(const struct machine_code *code, uint64_t address,
                         struct instruction *instruction)
{
    struct bytes bytes = machine_code_bytes(code, address);
    instruction->address = address;
    return bytes.size > 0 && code->machine->decode(instruction, bytes.data, bytes.size);
}

// A slot that has no relocation holds its final value.
static struct destination slot_contents(const struct machine_code *code, uint64_t slot)
{
    uint32_t index = map_find(&code->slot_index, slot, 0);
    if (index != MAP_ABSENT)
        return code->slots.items[index];
    if (!is_in_got(code, slot))
        return (struct destination){0};
    const uint8_t *value = code->got.bytes.data + (slot - code->got.address);
    return (struct destination){.address = elf_file_integer(code->file, value, sizeof slot)};
}

struct destination machine_code_follow(const struct machine_code *code,
                                       const struct instruction *instruction)
{
    if (instruction->slot)
        return slot_contents(code, instruction->slot);
    return (struct destination){.address = instruction->target};
}

static uint64_t plt_slot(const struct machine_code *code, uint64_t address)
{
    struct bytes bytes = machine_code_bytes(code, address);
    return bytes.size ? code->machine->plt_slot(address, bytes.data, bytes.size) : 0;
}

uint64_t machine_code_plt_entry(const struct machine_code *code, uint64_t address)
{
    uint32_t index = range_map_find(&code->addresses, address);
    const struct loaded_section *section =
        index == RANGE_ABSENT ? NULL : &code->sections.items[index];
    return section && section->entry_size
               ? address - (address - section->address) % section->entry_size
               : 0;
}

const char *machine_code_import(const struct machine_code *code, uint64_t address)
{
    uint64_t slot = plt_slot(code, address);
    return slot ? slot_contents(code, slot).symbol : NULL;
}

uint64_t machine_code_resolver(const struct machine_code *code, uint64_t address)
{
    uint32_t index = map_find(&code->resolver_index, plt_slot(code, address), 0);
    return index == MAP_ABSENT ? 0 : code->resolvers.items[index];
}

bool machine_code_imports(const struct machine_code *code, bool (*is_wanted)(const char *symbol))
{
    array_each(slot, &code->slots) {
        if (slot->symbol && is_wanted(slot->symbol))
            return true;
    }
    return false;
}
