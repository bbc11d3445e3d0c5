// The ELF files that processes run, each laid out in this process as a loader would lay it out.
//
// Their contents are not trusted. Processes that map the same file share one of these.
#ifndef CPROF_SAMPLER_BINARIES_H
#define CPROF_SAMPLER_BINARIES_H

#include "analyzer/base/array.h"
#include "runtime/code/build_id.h"
#include "tools/sampler/go_frames.h"
#include "tools/sampler/perf_records.h"

#include <sys/stat.h>

struct binary {
    char *path;
    struct stat status;         // zeros for the vDSO
    uint64_t key;               // a hash of those two, which tells it from others
    struct build_id build_id;   // a copy: the file may be overwritten
    uint64_t start, end, entry; // ELF addresses
    ARRAY(Elf64_Phdr) headers;

    uintptr_t bias;              // an ELF address plus this is where its byte lies here
    uintptr_t low, high;         // all between these can be read
    const uint8_t *frame_tables; // or NULL
    struct go_table go;
    bool is_runtime; // one of cprof's own libraries

    int descriptor; // of its whole file, for the cache; or -1
    bool is_kept;
    size_t users;
    struct binary *next;
};

// What a process has mapped there, with one more user. NULL if it is no ELF file, or is gone.
// `header` is where the process has the file's first byte, or 0.
struct binary *binary_open(uint32_t tid, const struct perf_mapping *mapping, uintptr_t header);
void binary_release(struct binary *binary);

// A copy, with no user, of only what a trace says of it. It keeps no file busy.
struct binary *binary_describe(const struct binary *binary);

// Run-time address minus ELF address, for a mapping of its code. False if that holds none.
bool binary_find_bias(const struct binary *binary, const struct perf_mapping *mapping,
                      uintptr_t *load_bias);

// The bytes at an ELF address, or NULL unless `size` of them can be read.
const uint8_t *binary_bytes(const struct binary *binary, uint64_t address, size_t size);

#endif
