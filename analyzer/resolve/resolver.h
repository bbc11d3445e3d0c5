// Turns the addresses of one image after another into a profile's modules, functions and sites.
// Each binary is opened once, and each address looked up once, for all images.
#ifndef CPROF_RESOLVE_RESOLVER_H
#define CPROF_RESOLVE_RESOLVER_H

#include "analyzer/model/sites.h"
#include "analyzer/read/image.h"
#include "analyzer/resolve/lineage.h"
#include "analyzer/symbols/symbols.h"

// The code just before a return address.
struct place {
    uint32_t module; // or NONE
    uint64_t address;
    const struct inline_frame *frames; // innermost first
    size_t frame_count;
    uint32_t sites[2];    // of its two innermost levels, once asked for
    uint32_t hooks_known; // the size of `instrumented` then, as that decides where chains end
    uint32_t in_callee;   // a hook's: its place without the frames inside `callee`, or NONE
    uint64_t callee;
};

// What the resolver keeps beside each of the profile's modules.
struct module_state {
    struct binary *binary;
    bool holds_functions, is_instrumented, has_inlined_hooks;
    bool has_unplaced_pairs;     // calls of inlined functions, and no DWARF to say whose they are
    bool has_mpi_callers;        // they have been looked for
    ARRAY(uint64_t) mpi_callers; // the functions' addresses
};

struct resolver {
    struct profile *profile;
    struct symbolizer *symbolizer;
    const char *const *directories;
    size_t directory_count;
    ARRAY(struct module_state) modules;
    ARRAY(struct place) places;
    struct map module_index, function_index, place_index;
    struct site_index site_index;
    struct map inlined_index; // inlined functions, by module and origin
    struct map chain_index;   // inlinings, by module, length and innermost instance
    struct map instrumented;  // (module, instance) for each inlined instance seen to call the hooks
    struct lineage lineage;

    const struct image *image;
    uint32_t process;
    ARRAY(uint32_t) image_modules; // the profile's index for each of the image's modules
    struct map image_callees;      // a PLT slot may stand for another function in another process
};

void resolver_init(struct resolver *resolver, struct profile *profile,
                   const char *const *symbol_directories, size_t count);
void resolver_free(struct resolver *resolver);

// Adds the image's modules and their mappings. The records given next must be this image's.
void resolver_enter(struct resolver *resolver, const struct image *image, uint32_t process);

// The function that a record calls; or, for a sample in named code, that code.
uint32_t resolver_callee(struct resolver *resolver, const struct trace_record *record);

// Whether `record` is the call by which a thunk, `caller`, passed its own call on to its function.
bool resolver_is_relayed(struct resolver *resolver, const struct trace_record *record,
                         const struct trace_record *caller);

// The profile's module for an id of the image's, or NONE.
uint32_t resolver_module(const struct resolver *resolver, uint16_t id);

struct source resolver_source(struct profile *profile, struct source_line source);

uint32_t resolver_named_function(struct resolver *resolver, uint32_t module,
                                 const struct symbol *symbol);

// The generated code that a perf map of the process, or of an ancestor, has at a run-time address,
// or NONE.
uint32_t resolver_mapped_function(struct resolver *resolver, uint64_t address);

// A function with no symbol, by where it starts: "app+0x1139". `module` may be NONE.
uint32_t resolver_unnamed_function(struct resolver *resolver, uint32_t module, uint64_t address);

// One function that stands for much of a module's code. `name` is interned.
uint32_t resolver_group(struct resolver *resolver, uint32_t module, const char *name);

// The global that holds an address of `module`, which may be NONE: "pool+0x40". Or NULL.
const char *resolver_variable(struct resolver *resolver, uint32_t module, uint64_t address);

// The marker of this name: see struct function.
uint32_t resolver_marker(struct resolver *resolver, const char *name);

uint32_t resolver_place_before(struct resolver *resolver, uint16_t module_id,
                               uint64_t return_address);

// Whether the frame has the function's name.
bool frame_is_of(const struct inline_frame *frame, const struct symbol *function);

// The place at which a record's function calls the entry hook. A named one's has no frames.
uint32_t resolver_hook_place(struct resolver *resolver, const struct trace_record *record);

// The place, and the level of its frames, at which a call is made.
struct origin {
    uint32_t place; // NONE if there is no such place, or it is unknown
    uint32_t level;
};

struct origin resolver_origin(struct resolver *resolver, const struct trace_record *record,
                              uint32_t hook_place);

// The profile's site for an origin, or NONE.
uint32_t resolver_site(struct resolver *resolver, struct origin origin);

// Sets `waits_in_mpi` in the functions known so far, as the image's timing needs.
void resolver_mark_mpi(struct resolver *resolver, enum timing timing);

// The place of a sample record.
uint32_t resolver_sample_place(struct resolver *resolver, const struct trace_record *record);

// NULL for a place in no module.
static inline struct binary *resolver_binary(const struct resolver *resolver, uint32_t place)
{
    uint32_t module = resolver->places.items[place].module;

    return module == NONE ? NULL : resolver->modules.items[module].binary;
}

// The function that holds the place, or NULL.
const struct symbol *resolver_symbol(const struct resolver *resolver, uint32_t place);

// Whether the place is in one of the hooks: its samples are overhead, whatever the runtime saw.
bool resolver_is_in_hook(const struct resolver *resolver, uint32_t place);

// Whether the place is in one of glibc's helpers for system calls. A sample there is charged to the
// function that called the helper, or `read`, `poll` and `nanosleep` would share one nameless row.
bool resolver_is_in_system_call_helper(const struct resolver *resolver, uint32_t place);

// Whether the place is in the machine function that a call's record runs in.
bool resolver_runs_in(const struct resolver *resolver, uint32_t place,
                      const struct trace_record *call);

// The function that holds the place. Without a symbol it is "puts@plt", or "libc.so.6+0x27a10" by
// the unwind tables, or else "[libc.so.6]".
uint32_t resolver_sampled_function(struct resolver *resolver, uint32_t place);

// The level of the place that is in the function with this hook, which may be NONE.
struct origin resolver_own_origin(const struct resolver *resolver, uint32_t place,
                                  uint32_t hook_place);

#endif
