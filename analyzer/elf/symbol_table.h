// The functions and variables in a binary's ELF symbol tables. Names point into the files that they
// came from. A zeroed table is empty: read each file into it, finish once, then look up.
//
// Names come from here and not from DWARF, so that damaged DWARF costs only lines. An address
// outside every symbol gets no name, never its neighbour's.
#ifndef CPROF_ELF_SYMBOL_TABLE_H
#define CPROF_ELF_SYMBOL_TABLE_H

#include "analyzer/base/map.h"
#include "analyzer/elf/elf_file.h"
#include "analyzer/elf/suffix.h"

// Searches by name give up here, so that a table full of one name does not cost quadratic time.
enum { NAMESAKE_LIMIT = 4096 };

struct table_entry {
    const char *name;
    struct name_parts parts;
    uint64_t address;
    uint64_t size;
    uint32_t source_file;   // equal for the local symbols of one object file; 0 for all others
    uint32_t preferred;     // the entry that names this address, among its aliases
    uint32_t namesake;      // the next entry whose base name has the same hash, or MAP_ABSENT
    uint32_t first_version; // of a target clone; else MAP_ABSENT
    bool local;
    bool weak;
    bool exported;
    bool imported;
    bool old_version; // kept for programs that were linked long ago
    bool indirect;    // the address is that of its resolver
    bool is_thunk;
};

struct table_variable {
    const char *name;
    uint64_t address;
    uint64_t size;
};

struct symbol_table {
    ARRAY(struct table_entry) entries; // by address
    struct range_map addresses;
    struct map names;
    struct map versions; // by a resolver's address: the first of its target clones
    ARRAY(struct table_variable) variables;
    struct range_map variable_addresses;
    uint64_t runtime_start, runtime_end; // of cprof's own code, if it is linked in
    uint64_t got;                        // what the large code model counts from
    bool is_go;
};

// Reads the file's table of `type`, SHT_SYMTAB or SHT_DYNSYM, and says whether there is one.
// `exports`: whether its global symbols are the ones that other binaries can link to.
bool symbol_table_read(struct symbol_table *table, const struct elf_file *file, uint32_t type,
                       bool exports);

// Reads a stripped Go program's own table, and says whether there is one.
bool symbol_table_read_go(struct symbol_table *table, struct elf_file *file);

void symbol_table_finish(struct symbol_table *table);
void symbol_table_free(struct symbol_table *table);

// The preferred entry of the function that holds `address`, or NULL.
const struct table_entry *symbol_table_at(const struct symbol_table *table, uint64_t address);

// The entry that stands for the versions which the resolver at `address` chooses from, or NULL.
const struct table_entry *symbol_table_target_clone(const struct symbol_table *table,
                                                    uint64_t address);

// The name of the variable that holds `address`, or NULL. `*start` is where it starts.
const char *symbol_table_variable(struct symbol_table *table, uint64_t address, uint64_t *start);

// The entries whose base name is the `length` bytes at `name`, by address: the first if `previous`
// is NULL, and NULL after the last.
const struct table_entry *symbol_table_named(struct symbol_table *table, const char *name,
                                             size_t length, const struct table_entry *previous);

#endif
