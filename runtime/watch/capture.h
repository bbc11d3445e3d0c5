// Records a watched call's values, from the places that its signature gives.
//
// These take no lock and touch no vector register. `registers` are the general ones as the hook
// found them, in the order of their encoding, or NULL where it keeps none.
#ifndef CPROF_WATCH_CAPTURE_H
#define CPROF_WATCH_CAPTURE_H

#include "runtime/hot/watched_call.h"
#include "runtime/watch/watches.h"

#define KEY_OF_UNKNOWN UINT64_C(0x6a09e667f3bcc909)

// Records the value of any parameter at `next`, and returns what follows it.
uint64_t *capture_value(struct watched_call *call, const struct watch *watch, unsigned index,
                        const struct call *hook, const uintptr_t *registers, uint64_t *next);

// Likewise. Only the hooks of -mfentry see every register, and its functions have no inlined copy
// with hooks, so `is_direct` says that the signature's places hold as they are.
HOT_INLINE uint64_t *capture_quickly(struct watched_call *call, const struct watch *watch,
                                     unsigned index, bool is_direct, const struct call *hook,
                                     const uintptr_t *registers, uint64_t *next)
{
    const struct register_value *value = &watch->in_registers[index];

    if (!is_direct || value->words == 0)
        return capture_value(call, watch, index, hook, registers, next);
    uint64_t word = call->keys[index] = registers[value->number] & value->mask;

    next[0] = value->head | word << 16;
    next[1] = word >> 48;
    return next + value->words;
}

HOT_INLINE void capture_arguments(struct watched_call *call, const struct watch *watch,
                                  const struct call *hook, const uintptr_t *registers)
{
    bool is_direct = hook->is_fentry && hook->hook_site == watch->entry_site;
    unsigned count = watch->argument_count;
    uint64_t *next = call->arguments;

    call->hashed = 0;
    for (unsigned index = 0; index < count; index++)
        next = capture_quickly(call, watch, index, is_direct, hook, registers, next);
    call->arguments_size = (uint16_t)((char *)next - (char *)call->arguments);
    call->result_size = 0;
}

// At an exit hook after which the call returns.
HOT_INLINE void capture_result(struct watched_call *call, const struct watch *watch,
                               const struct call *hook, const uintptr_t *registers)
{
    if (!watch->has_result)
        return;
    uint64_t *next = capture_quickly(call, watch, watch->argument_count, hook->is_fentry, hook,
                                     registers, call->result);

    call->result_size = (uint16_t)((char *)next - (char *)call->result);
}

#endif
