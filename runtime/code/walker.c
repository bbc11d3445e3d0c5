#include "runtime/code/walker.h"

#include <string.h>

#include "runtime/os/system.h"

enum { LARGEST_SEARCHED_FRAME = 1 << 20 };
enum { SAVED_WORDS = 33 }; // a signal's saved registers lie within so many words

const struct site *walker_next_site(const struct walker *walker)
{
    return walker->find_site(walker->sites, walker->at.pc - !walker->interrupted);
}

static bool is_in_copy(struct walker *walker, uintptr_t address, size_t size)
{
    uintptr_t offset = address - walker->copy_start;

    if (offset < walker->copy_size && offset + size <= walker->copy_size)
        return true;
    walker->beyond_copy = address + size - 1;
    return false;
}

static bool can_read(struct walker *walker, uintptr_t address)
{
    if (address % sizeof address != 0)
        return false;
    if (address / SMALLEST_PAGE != walker->readable_page && !system_is_readable(address))
        return false;
    walker->readable_page = address / SMALLEST_PAGE;
    return true;
}

static bool read_word(struct walker *walker, uintptr_t address, uintptr_t *word)
{
    if (walker->copy != NULL) {
        if (!is_in_copy(walker, address, sizeof *word))
            return false;
        memcpy(word, walker->copy + (address - walker->copy_start), sizeof *word);
        return true;
    }
    if (!can_read(walker, address))
        return false;
    *word = *(const uintptr_t *)address;
    return true;
}

bool walker_cross_signal(struct walker *walker)
{
    uintptr_t context = (uintptr_t)arch_signal_context(walker->at.sp);
    uintptr_t saved = context + offsetof(ucontext_t, uc_mcontext);
    uintptr_t last = saved + SAVED_WORDS * sizeof saved;

    if (walker->copy != NULL) {
        if (!is_in_copy(walker, context, last + sizeof last - context))
            return false;
        context += (uintptr_t)walker->copy - walker->copy_start;
    } else if (!can_read(walker, saved) || !can_read(walker, last)) {
        return false;
    }
    if (context % _Alignof(uintptr_t) != 0)
        return false;
    walker->at = arch_context_registers((const ucontext_t *)context);
    walker->general = NULL;
    walker->spare = 0;
    walker->interrupted = walker->crossed_signal = true;
    return true;
}

// 0 if it is not known.
static uintptr_t other_base(const struct walker *walker, unsigned number)
{
    return walker->general != NULL      ? walker->general[number]
           : number == ARCH_DWARF_SPARE ? walker->spare
                                        : 0;
}

static bool find_end(struct walker *walker, const struct frame_rule *rule, uintptr_t *end)
{
    if (rule->other_base != 0) {
        uintptr_t base = other_base(walker, rule->other_base - 1);

        *end = base + rule->end_offset;
        return base != 0 && *end >= walker->at.sp;
    }
    *end = (rule->base == BASE_SP ? walker->at.sp : walker->at.fp) + rule->end_offset;
    if (rule->base == BASE_UNKNOWN ||
        (rule->base == BASE_FP_INDIRECT && !read_word(walker, *end, end)))
        return false;
    // Only a frame that moves to another piece of stack, as -fsplit-stack's does, ends below it.
    return *end >= walker->at.sp || (rule->base == BASE_FP && *end > SMALLEST_PAGE);
}

// `*value` holds the register's present value, and is left alone if it was not saved.
static bool restore(struct walker *walker, struct saved_register saved, uintptr_t end,
                    uintptr_t *value)
{
    // The tables still give a register's slot after an epilogue has popped it, and a copy starts
    // above that.
    if (saved.place == SAVED_AT_END && walker->copy != NULL &&
        end + saved.offset < walker->copy_start)
        return walker->interrupted;
    if (saved.place == SAVED_AT_END || saved.place == SAVED_AT_FP)
        return read_word(walker, (saved.place == SAVED_AT_END ? end : walker->at.fp) + saved.offset,
                         value);
    return saved.place == SAVED_IN_REGISTER;
}

bool walker_step(struct walker *walker, struct machine_frame *frame)
{
    walker->ended = walker->at.pc == 0 || walker->at.pc == walker->context_exit;
    if (walker->ended)
        return false;
    const struct site *site = walker_next_site(walker);

    if (site->returns_from_signal && !walker->interrupted) {
        if (!walker_cross_signal(walker))
            return false;
        site = walker_next_site(walker);
    }
    const struct frame_rule *rule = &site->rule;
    struct registers caller = {.pc = walker->at.link, .fp = walker->at.fp};

    walker->ended = rule->return_address.place == SAVED_NOWHERE;
    if (!find_end(walker, rule, &caller.sp) ||
        !restore(walker, rule->return_address, caller.sp, &caller.pc))
        return false;
    if (!restore(walker, rule->fp, caller.sp, &caller.fp))
        caller.fp = 0;
    // A function that has not saved it yet, or has popped it, still holds its caller's value.
    walker->spare = other_base(walker, ARCH_DWARF_SPARE);
    if (!restore(walker, rule->spare, caller.sp, &walker->spare))
        walker->spare = 0;
    walker->general = NULL;
    caller.pc = arch_plain_address(caller.pc);
    *frame = (struct machine_frame){walker->at.sp, caller.sp, caller.pc, rule->function,
                                    rule->base != BASE_SP};
    walker->crossed_signal |= caller.sp < walker->at.sp;
    walker->at = caller;
    walker->interrupted = false;
    return true;
}

bool walker_try_end(struct walker *walker, uintptr_t end, struct machine_frame *frame)
{
    uintptr_t word;

    if (!read_word(walker, end - sizeof word, &word) || word != frame->return_address)
        return false;
    frame->end = end;
    walker->at = (struct registers){.pc = word, .sp = end};
    walker->spare = 0;
    return true;
}

bool walker_search(struct walker *walker, uintptr_t return_address, struct machine_frame *frame)
{
    uintptr_t sp = walker->at.sp;

    *frame = (struct machine_frame){sp, 0, return_address, 0, true};
    for (uintptr_t at = sp;
         ARCH_RETURN_ADDRESS_ON_TOP && at - sp < LARGEST_SEARCHED_FRAME && can_read(walker, at);
         at += sizeof at) {
        if (walker_try_end(walker, at + sizeof at, frame))
            return true;
    }
    return false;
}
