#include "analyzer/elf/unwind_index.h"

// An entry of .eh_frame is its length, the distance back to its CIE (0 in a CIE), and then, in the
// encoding that compilers use for all but the large code model, a relative start and a size.
enum { LENGTH_AT = 0, CIE_AT = 4, START_AT = 8, SIZE_AT = 12, HEAD_SIZE = 16, FIELD_SIZE = 4 };

static void read_index(struct unwind_index *index, struct elf_file *file)
{
    Elf_Scn *section = elf_file_section(file, ".eh_frame");
    GElf_Shdr header;
    if (!section || !gelf_getshdr(section, &header))
        return;
    struct bytes bytes = elf_file_contents(file, section);
    for (uint64_t at = 0; at + HEAD_SIZE <= bytes.size;) {
        const uint8_t *entry = bytes.data + at;
        uint64_t start = header.sh_addr + at + START_AT +
                         (int32_t)elf_file_integer(file, entry + START_AT, FIELD_SIZE);
        int32_t size = (int32_t)elf_file_integer(file, entry + SIZE_AT, FIELD_SIZE);
        if (elf_file_integer(file, entry + CIE_AT, FIELD_SIZE) != 0 && size > 0 &&
            elf_file_is_code(file, start))
            range_map_add(
                &index->addresses, start, start + size,
                (uint32_t)array_append(&index->ranges, (struct unwind_range){start, start + size}));
        at += FIELD_SIZE + elf_file_integer(file, entry + LENGTH_AT, FIELD_SIZE);
    }
    range_map_finish(&index->addresses, FIRST_ADDED_WINS);
}

struct unwind_range unwind_index_find(struct unwind_index *index, struct elf_file *file,
                                      uint64_t address)
{
    if (file && !index->was_read)
        read_index(index, file);
    index->was_read = true;
    uint32_t found = range_map_find(&index->addresses, address);
    return found == RANGE_ABSENT ? (struct unwind_range){0} : index->ranges.items[found];
}

void unwind_index_free(struct unwind_index *index)
{
    range_map_free(&index->addresses);
    array_free(&index->ranges);
}
