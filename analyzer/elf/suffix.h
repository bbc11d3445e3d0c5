// The suffixes that compilers and linkers add to a function's symbol.
//
// Some mark a clone or a piece of a function (`.constprop.0`, `.cold`). Others make a static
// function's name unique (`.lto_priv.0`, `.llvm.123`): these are not shown either, but two symbols
// that differ in them are different functions.
#ifndef CPROF_ELF_SUFFIX_H
#define CPROF_ELF_SUFFIX_H

#include <stdbool.h>
#include <stddef.h>

// For `f.lto_priv.0.cold`, the base is `f` and the stem is `f.lto_priv.0`.
struct name_parts {
    size_t base_length;
    size_t stem_length;
    bool is_clone;
};

// A symbol version (`@GLIBC_2.2.5`) belongs to neither part.
struct name_parts split_suffixes(const char *symbol);

// In Go, a dot is part of the name: `runtime.clone`. Only `.abi0`, for assembly, is a suffix.
struct name_parts split_go_suffix(const char *symbol);

#endif
