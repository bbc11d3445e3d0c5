#include "tools/sampler/kernel_symbols.h"

#include "analyzer/base/array.h"
#include "analyzer/base/memory.h"
#include "analyzer/base/search.h"
#include "tools/sampler/background.h"

#include <stdio.h>
#include <string.h>

// The list gives no sizes. Code that is far past a symbol was loaded after the list was read.
enum { LARGEST_FUNCTION = 256 << 10 };

struct kernel_symbol {
    uintptr_t address;
    char *name; // NULL for what is no function
};

static ARRAY(struct kernel_symbol) symbols;
static struct background reader;

// A line is "ADDRESS TYPE NAME", and for a module's symbol a tab and "[MODULE]".
static bool read_symbol(FILE *list, struct kernel_symbol *symbol)
{
    char line[1024], *rest;

    if (!fgets_unlocked(line, sizeof line, list))
        return false;
    symbol->address = strtoull(line, &rest, 16);
    rest[strcspn(rest, "\t\n")] = '\0';
    symbol->name =
        strlen(rest) > 3 && strchr("tTwW", rest[1]) ? memory_copy_string(rest + 3) : NULL;
    return true;
}

static int compare_symbols(const void *left, const void *right)
{
    return COMPARE(((const struct kernel_symbol *)left)->address,
                   ((const struct kernel_symbol *)right)->address);
}

// Of several names for one function, the first is the kernel's own choice.
static void *read_symbols(void *list)
{
    for (struct kernel_symbol symbol; read_symbol(list, &symbol);) {
        if (symbols.count != 0 && array_last(&symbols).address == symbol.address &&
            array_last(&symbols).name)
            free(symbol.name);
        else
            array_append(&symbols, symbol);
    }
    fclose(list);
    array_sort(&symbols, compare_symbols);
    return NULL;
}

// Hidden addresses are all 0.
static bool shows_addresses(FILE *list)
{
    struct kernel_symbol symbol = {0};

    while (!symbol.name && read_symbol(list, &symbol))
        continue;
    free(symbol.name);
    rewind(list);
    return symbol.name && symbol.address != 0;
}

bool kernel_symbols_are_visible(void)
{
    static bool was_asked, are_visible;

    if (was_asked)
        return are_visible;

    FILE *list = fopen("/proc/kallsyms", "re");

    was_asked = true;
    are_visible = list && shows_addresses(list);
    if (are_visible)
        background_start(&reader, read_symbols, list);
    else if (list)
        fclose(list);
    return are_visible;
}

static const struct kernel_symbol *function_at(uintptr_t address)
{
    size_t before = count_leading(symbols.items, symbols.count, item->address <= address);
    const struct kernel_symbol *symbol = before != 0 ? &symbols.items[before - 1] : NULL;

    return symbol && symbol->name && address - symbol->address < LARGEST_FUNCTION ? symbol : NULL;
}

uintptr_t kernel_function_start(uintptr_t address)
{
    const struct kernel_symbol *symbol =
        background_is_done(&reader, false) ? function_at(address) : NULL;

    return symbol ? symbol->address : address;
}

const char *kernel_function_name(uintptr_t address, bool waits)
{
    if (!background_is_done(&reader, waits))
        return NULL;

    const struct kernel_symbol *symbol = function_at(address);

    return symbol ? symbol->name : "[kernel]";
}
