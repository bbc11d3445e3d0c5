// Names for generated code from perf-PID.map, which many JIT compilers write for perf.
#ifndef CPROF_RESOLVE_PERF_MAP_H
#define CPROF_RESOLVE_PERF_MAP_H

#include "analyzer/base/arena.h"
#include "analyzer/elf/range_map.h"
#include "analyzer/model/profile.h"

// Zeroed, it has not been looked for.
struct perf_map {
    bool was_sought;
    char *path; // or NULL
    ARRAY(const char *) names;
    struct range_map earliest, latest; // give an index in `names`
    struct arena arena;
};

// The process whose map is wanted, as one program: an exec begins another.
struct map_writer {
    uint32_t pid;
    int64_t start_unix_ns, wall_ns;
    enum ending ending;
    uint64_t kernel_start_time; // or 0
    bool may_be_attached;       // and so be much older than its trace
    bool follows_exec;          // an earlier program had the pid, and with it the map's name
};

struct map_search {
    const char *const *directories;
    size_t directory_count;
    const char *trace, *host;
};

// Looks in the directories, beside the trace, and in /tmp. Warns of a file that it refuses.
void perf_map_read(struct perf_map *map, struct profile *profile, const struct map_writer *writer,
                   const struct map_search *search);

// NULL if no line holds the address.
const char *perf_map_name(const struct perf_map *map, struct profile *profile, uint64_t address);

void perf_map_free(struct perf_map *map);

#endif
