// Finds the functions whose own time may be spent waiting for other ranks.
//
// A clock at the hooks gives a call of MPI to the function that makes it, so those are found in the
// machine code. Samples tell MPI's own code from its callers'.
#include "analyzer/resolve/resolver.h"

#include <string.h>
#include <strings.h>

static bool starts_with_any(const char *text, const char *const *starts, size_t count)
{
    for (size_t index = 0; index < count; index++) {
        if (strncasecmp(text, starts[index], strlen(starts[index])) == 0)
            return true;
    }
    return false;
}

// In C or Fortran: MPI_Barrier, PMPI_Barrier, mpi_barrier_.
static bool may_wait(const char *symbol)
{
    static const char *const waiting[] = {
        "Allgather",   "Allreduce",   "Alltoall",  "Barrier",    "Bcast",
        "Cart_create", "Comm_create", "Comm_dup",  "Comm_split", "Dist_graph_create",
        "Exscan",      "File_",       "Finalize_", "Gather",     "Improbe",
        "Init_",       "Iprobe",      "Mprobe",    "Mrecv",      "Neighbor_",
        "Probe",       "Recv",        "Reduce",    "Scan",       "Scatter",
        "Send",        "Ssend",       "Test",      "Wait",       "Win_",
    };

    symbol += *symbol == 'P' || *symbol == 'p';
    if (strncasecmp(symbol, "MPI_", 4) != 0)
        return false;
    symbol += 4;
    return strcasecmp(symbol, "Init") == 0 || strcasecmp(symbol, "Finalize") == 0 ||
           starts_with_any(symbol, waiting, COUNT_OF(waiting));
}

static bool is_mpi_library(const char *name)
{
    static const char *const libraries[] = {
        "libmpi.", "libmpi_", "libmpich", "libmpifort", "libopen-pal.", "libopen-rte.", "libpmi",
        "libmca_", "mca_",    "libucp.",  "libuct",     "libucs.",      "libfabric."};

    return starts_with_any(name, libraries, COUNT_OF(libraries));
}

// Where inlined functions have hooks, a call in one is not its host's. It has a copy of its own,
// which makes the same call.
static void note_call(void *context, uint64_t return_address)
{
    struct module_state *state = context;
    const struct symbol *caller = binary_function(state->binary, return_address - 1);
    const struct inline_frame *frames;

    if (caller && !(state->has_inlined_hooks &&
                    binary_frames(state->binary, return_address - 1, &frames) > 1))
        array_append(&state->mpi_callers, caller->address);
}

static void mark_callers(struct resolver *resolver, uint32_t module)
{
    struct module_state *state = &resolver->modules.items[module];

    if (!state->holds_functions)
        return;
    if (!state->has_mpi_callers)
        binary_visit_calls(state->binary, may_wait, note_call, state);
    state->has_mpi_callers = true;
    array_each(address, &state->mpi_callers) {
        uint32_t function = map_find(&resolver->function_index, module, *address);

        if (function != NONE)
            resolver->profile->functions.items[function].waits_in_mpi = true;
    }
}

static void mark_library_code(struct profile *profile)
{
    bool *is_mpi = memory_allocate(profile->modules.count, sizeof *is_mpi);

    for (size_t module = 0; module < profile->modules.count; module++)
        is_mpi[module] = is_mpi_library(profile->modules.items[module].name);
    array_each(function, &profile->functions) {
        if (function->module != NONE)
            function->waits_in_mpi |= is_mpi[function->module] || may_wait(function->symbol);
    }
    free(is_mpi);
}

void resolver_mark_mpi(struct resolver *resolver, enum timing timing)
{
    if (timing_is_sampled(timing))
        mark_library_code(resolver->profile);
    for (size_t index = 0; timing == TIMING_CYCLES && index < resolver->image_modules.count;
         index++)
        mark_callers(resolver, resolver->image_modules.items[index]);
}
