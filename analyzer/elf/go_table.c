// The table, `pclntab`, starts with a magic number, two zeros, two sizes and eight words. Its list
// of functions has two 32-bit offsets for each: of its code, and of its description. One more
// offset gives the end of the last. A description's second field is the offset of the name.
#include "analyzer/elf/go_table.h"

#include <string.h>

#define MAGIC_1_18 0xfffffff0u
#define MAGIC_1_20 0xfffffff1u

enum { FIELD = 4, WORD_SIZE_AT = 7, WORDS_AT = 8, LARGEST_PADDING = 64 };
enum word { COUNT = 0, TEXT_START = 2, NAMES = 3, AFTER_NAMES = 4, FUNCTIONS = 7, WORD_COUNT };

struct table {
    const struct elf_file *file;
    uint64_t count, text_start;
    struct bytes names, functions;
};

bool elf_file_is_go(const struct elf_file *file)
{
    return file &&
           (elf_file_section(file, ".go.buildinfo") || elf_file_section(file, ".note.go.buildid"));
}

static uint64_t field(const struct table *table, uint64_t offset)
{
    return elf_file_integer(table->file, table->functions.data + offset, FIELD);
}

static bool parse(struct table *table, struct bytes bytes)
{
    if (bytes.size < WORDS_AT + WORD_COUNT * sizeof(uint64_t))
        return false;
    uint64_t magic = elf_file_integer(table->file, bytes.data, FIELD), words[WORD_COUNT];
    size_t word_size = bytes.data[WORD_SIZE_AT];
    if ((magic != MAGIC_1_18 && magic != MAGIC_1_20) || bytes.data[FIELD] ||
        bytes.data[FIELD + 1] || (word_size != 4 && word_size != 8))
        return false;
    for (size_t i = 0; i < WORD_COUNT; i++)
        words[i] = elf_file_integer(table->file, bytes.data + WORDS_AT + i * word_size, word_size);
    if (words[NAMES] >= words[AFTER_NAMES] || words[AFTER_NAMES] > words[FUNCTIONS] ||
        words[FUNCTIONS] > bytes.size ||
        words[COUNT] >= (bytes.size - words[FUNCTIONS]) / (2 * FIELD) ||
        bytes.data[words[AFTER_NAMES] - 1] != '\0')
        return false;
    table->count = words[COUNT];
    table->text_start = words[TEXT_START];
    table->names = (struct bytes){bytes.data + words[NAMES], words[AFTER_NAMES] - words[NAMES]};
    table->functions = (struct bytes){bytes.data + words[FUNCTIONS], bytes.size - words[FUNCTIONS]};
    return table->count > 0;
}

// For a position-independent program, a C linker merges it into a larger section.
static bool find(struct table *table, struct elf_file *file)
{
    Elf_Scn *own =
        elf_file_section(file, ".gopclntab") ?: elf_file_section(file, ".data.rel.ro.gopclntab");
    struct bytes bytes = elf_file_contents(file, own ?: elf_file_section(file, ".data.rel.ro"));
    for (size_t at = 0; at < (own && bytes.size ? 1 : bytes.size); at += FIELD) {
        if (parse(table, (struct bytes){bytes.data + at, bytes.size - at}))
            return true;
    }
    return false;
}

// The start may be left to the loader. It is that of .text only if no C code shares the section.
static bool settle_start(struct table *table)
{
    uint64_t size = field(table, 2 * FIELD * table->count);
    Elf_Scn *text = elf_file_section(table->file, ".text");
    GElf_Shdr header;
    if (table->text_start == 0 && text && gelf_getshdr(text, &header) &&
        header.sh_size - size < LARGEST_PADDING)
        table->text_start = header.sh_addr;
    return table->text_start != 0 && elf_file_is_code(table->file, table->text_start);
}

bool go_table_visit(struct elf_file *file, go_function_visitor *visit, void *context)
{
    struct table table = {.file = file};
    if (!elf_file_is_go(file) || !find(&table, file) || !settle_start(&table))
        return false;
    for (uint64_t at = 0; at < 2 * FIELD * table.count; at += 2 * FIELD) {
        uint64_t start = field(&table, at), end = field(&table, at + 2 * FIELD);
        uint64_t description = field(&table, at + FIELD);
        uint64_t name = description + 2 * FIELD <= table.functions.size
                            ? field(&table, description + FIELD)
                            : UINT64_MAX;
        if (start < end && name < table.names.size && table.names.data[name] != '\0')
            visit(context, (const char *)table.names.data + name, table.text_start + start,
                  end - start);
    }
    return true;
}
