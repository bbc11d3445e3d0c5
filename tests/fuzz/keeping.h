// What the fuzzer checks of packs and comparisons.
#ifndef CPROF_FUZZ_KEEPING_H
#define CPROF_FUZZ_KEEPING_H

#include "analyzer/model/profile.h"

// A file in memory.
struct held_file {
    int descriptor;
    char path[32];
};

struct held_file hold_file(const void *bytes, size_t size);

// Makes a pack's checksums right. False if the bytes are not a pack's.
bool excuse_pack_checks(char *bytes, size_t size);

// Any profile can be packed, read back, joined and compared.
void check_keeping(const struct profile *profile, size_t variation);

#endif
