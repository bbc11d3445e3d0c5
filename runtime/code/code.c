#include "runtime/code/code.h"

#include <string.h>

#include "runtime/code/code_marks.h"
#include "runtime/code/code_writing.h"
#include "runtime/code/frame_rules.h"
#include "runtime/os/system.h"

enum {
    RETURN = 0xc3,
    CALL = 0xe8,
    JUMP = 0xe9,
    SHORT_JUMP = 0xeb,
    INDIRECT = 0xff, // the next byte's middle bits tell a call from a jump
    CALL_VIA_RIP = 0x15,
    JUMP_VIA_RIP = 0x25,
    PUSH = 0x68,
    NOP = 0x90,
    WIDE = 0x48, // to 0x4f: a prefix that makes the operands 64 bits wide
    // A linker pads a call that it has made direct with one of these, or with NOP.
    ADDRESS_SIZE = 0x67,
    EMPTY_REX = 0x40,
    NO_TRACK = 0x3e,
    BOUND = 0xf2,
    TEST_IMMEDIATE = 0xa9, // as long as a direct call, and changes only flags
    TEST_MEMORY = 0x85,    // as long as any indirect call, likewise

    CALL_SIZE = 5,
    MOST_HOPS = 4,
    LONGEST_FUNCTION = 8192,
};

// Instructions, as patterns in which ? stands for any byte.
#define END_BRANCH "\xf3\x0f\x1e\xfa"
#define PUSH_R10 "\x41\x52"
#define POP_R10 "\x41\x5a"
#define CALL_R10 "\x41\xff\xd2"
#define ADD_R11_TO_R10 "\x4d\x01\xda"
#define LOAD_R10 "\x49\xba????????"
#define LOAD_R11 "\x49\xbb????????"
#define LOAD_RIP_TO_R10 "\x4c\x8d\x15????"
// How -mcmodel=large calls __fentry__, in fixed and in position-independent code.
#define FAR_CALL LOAD_R10 CALL_R10
#define FAR_PIC_CALL LOAD_R11 LOAD_RIP_TO_R10 ADD_R11_TO_R10 LOAD_R11 ADD_R11_TO_R10 CALL_R10
// How it ends a thunk: the target is put in r10, __return__ is called, and then comes the jump.
#define FAR_PIC_TARGET "\x4c\x8d\x1d????" LOAD_R10 "\x4d\x01\xd3" LOAD_R10 ADD_R11_TO_R10
#define JUMP_R10 "\x41\xff\xe2"
// mold's PLT entries put their number in r11, and lead to one header until they are bound.
#define MOLD_ENTRY "\x41\xbb????\xff\x25"
#define MOLD_HEADER "\x41\x53\xff\x35"
#define LENGTH(pattern) (sizeof(pattern) - 1)

#define IS_X86 (ARCH_MACHINE == EM_X86_64)
// Marks the address of a GOT slot that the loader has yet to fill.
#define UNBOUND (UINT64_C(1) << 63)

extern HIDDEN const char runtime_interface_end[]; // these too are from runtime/text.ld
extern HIDDEN const char runtime_code_end[];

bool code_is_runtime(uintptr_t address)
{
    return address >= (uintptr_t)runtime_code_start && address < (uintptr_t)runtime_own_work_end;
}

bool code_is_interface(uintptr_t address)
{
    return address >= (uintptr_t)runtime_code_start && address < (uintptr_t)runtime_interface_end;
}

bool code_is_wrapper(uintptr_t address)
{
    return address >= (uintptr_t)runtime_interface_end && address < (uintptr_t)runtime_code_end;
}

bool code_is_profiler(uintptr_t function)
{
    size_t size = sizeof STUB_MARK - 1;

    return code_is_runtime(function) ||
           (function % SMALLEST_PAGE >= size &&
            memcmp((const char *)function - size, STUB_MARK, size) == 0);
}

static intptr_t displacement(const uint8_t *at)
{
    int32_t value;

    __builtin_memcpy(&value, at, sizeof value);
    return value;
}

// For an instruction that ends with a 32-bit displacement at `at`.
static uintptr_t relative(const uint8_t *at)
{
    return (uintptr_t)at + sizeof(int32_t) + displacement(at);
}

static uintptr_t immediate(const uint8_t *at)
{
    uintptr_t value;

    __builtin_memcpy(&value, at, sizeof value);
    return value;
}

// Reads no further than the first byte that differs.
static bool matches(const uint8_t *at, const char *pattern)
{
    for (; *pattern != '\0'; at++, pattern++) {
        if (*pattern != '?' && *at != (uint8_t)*pattern)
            return false;
    }
    return true;
}

// The same, backwards from `end`.
static bool ends_with(const uint8_t *end, const char *pattern)
{
    for (const char *at = pattern + strlen(pattern); at > pattern; at--, end--) {
        if (at[-1] != '?' && end[-1] != (uint8_t)at[-1])
            return false;
    }
    return true;
}

static const uint8_t *skip_end_branch(uintptr_t address)
{
    const uint8_t *at = (const uint8_t *)address;

    return matches(at, END_BRANCH) ? at + LENGTH(END_BRANCH) : at;
}

static bool is_lazy_binder(uintptr_t address)
{
    const uint8_t *at = skip_end_branch(address);

    return *at == PUSH || matches(at, MOLD_HEADER);
}

// The jump through the GOT that a PLT entry or a link stub consists of, or NULL.
static const uint8_t *plt_jump(uintptr_t address)
{
    const uint8_t *at = skip_end_branch(address);

    at += matches(at, MOLD_ENTRY) ? LENGTH(MOLD_ENTRY) - 2 : *at == BOUND;
    return at[0] == INDIRECT && at[1] == JUMP_VIA_RIP ? at : NULL;
}

uintptr_t code_jump_slot(uintptr_t address)
{
    const uint8_t *at = plt_jump(address);

    return at != NULL ? relative(at + 2) : 0;
}

bool code_prepares_jump(uintptr_t address)
{
    return matches(skip_end_branch(address), MOLD_ENTRY);
}

uintptr_t code_read_slot(uintptr_t slot)
{
    uintptr_t target = *(const uintptr_t *)slot;

    return target >= SMALLEST_PAGE && is_lazy_binder(target) ? slot | UNBOUND : target;
}

static uintptr_t follow(uintptr_t target)
{
    for (int hop = 0; hop < MOST_HOPS && target >= SMALLEST_PAGE && !(target & UNBOUND); hop++) {
        uintptr_t slot = code_jump_slot(target);

        if (slot == 0)
            break;
        target = code_read_slot(slot);
    }
    return target;
}

// The value of the register or memory operand whose ModRM byte is at `at`.
static uintptr_t operand(const uint8_t *at, uint8_t rex, const uintptr_t registers[16])
{
    unsigned mode = *at >> 6, base = *at & 7, extension = (rex & 1) << 3;
    uintptr_t address = 0;

    if (mode == 3)
        return registers[base | extension];
    if (mode == 0 && base == 5)
        return *(const uintptr_t *)relative(at + 1);
    if (base == 4) {
        unsigned index = (*++at >> 3 & 7) | (rex & 2) << 2;

        base = *at & 7;
        address = index != 4 ? registers[index] << (*at >> 6) : 0;
    }
    bool has_base = mode != 0 || base != 5;

    address += has_base ? registers[base | extension] : 0;
    address += mode == 1 ? (int8_t)at[1] : mode == 2 || !has_base ? displacement(at + 1) : 0;
    return *(const uintptr_t *)address;
}

// gcc may put three things before its __fentry__ call: a push of a nested function's static chain,
// the landing mark of -fcf-protection, and the NOPs of -fpatchable-function-entry.
static const uint8_t *skip_to_hook_call(uintptr_t function)
{
    const uint8_t *at = (const uint8_t *)function;

    at = skip_end_branch(function + (matches(at, PUSH_R10) ? LENGTH(PUSH_R10) : 0));
    while (*at == NOP)
        at++;
    return at;
}

// How a thunk adjusts `this`, which is in rdi, or in rsi if the result is returned in memory: by a
// constant, then by an offset from the vtable.
static const char adjustments[][8] = {
    "\x48\x83\xef?", "\x48\x83\xc7?",    "\x48\x81\xef????", "\x48\x81\xc7????",
    "\x4c\x8b\x17",  "\x49\x03\x7a?",    "\x49\x03\xba????", "\x48\x83\xee?",
    "\x48\x83\xc6?", "\x48\x81\xee????", "\x48\x81\xc6????", "\x4c\x8b\x16",
    "\x49\x03\x72?", "\x49\x03\xb2????",
};

#define ADJUSTMENTS (sizeof adjustments / sizeof *adjustments)

static const uint8_t *skip_adjustments(const uint8_t *at)
{
    for (size_t i = 0; i < ADJUSTMENTS && (*at & 0xf8) == WIDE; i++)
        at += matches(at, adjustments[i]) ? strlen(adjustments[i]) : 0;
    return at;
}

// Where a direct jump at `at` leads, or 0.
static uintptr_t direct_jump(const uint8_t *at)
{
    if (*at == JUMP)
        return relative(at + 1);
    return *at == SHORT_JUMP ? (uintptr_t)at + 2 + (int8_t)at[1] : 0;
}

uintptr_t code_thunk_target(uintptr_t address)
{
    const uint8_t *start = skip_to_hook_call(address), *at = skip_adjustments(start);
    uintptr_t far = 0;

    if (at == start)
        return 0;
    if (matches(at, LOAD_R10)) {
        far = immediate(at + 2);
        at += LENGTH(LOAD_R10);
    } else if (matches(at, FAR_PIC_TARGET)) {
        far = relative(at + 3) + immediate(at + LENGTH(LOAD_RIP_TO_R10) + 2);
        at += LENGTH(FAR_PIC_TARGET);
        far += immediate(at - LENGTH(ADD_R11_TO_R10) - sizeof far);
    }
    if (*at != CALL || !code_is_runtime(follow(relative(at + 1))))
        return 0;
    return matches(at + CALL_SIZE, JUMP_R10) ? far : direct_jump(at + CALL_SIZE);
}

static uintptr_t follow_thunks(uintptr_t target)
{
    for (int hop = 0;; hop++) {
        target = follow(target);
        uintptr_t next = hop < MOST_HOPS && target >= SMALLEST_PAGE && !(target & UNBOUND)
                             ? code_thunk_target(target)
                             : 0;

        if (next == 0)
            return target;
        target = next;
    }
}

// Of the code before `end`, only that in its own page is known to be there.
static bool page_ends_with(const uint8_t *end, const char *pattern)
{
    return (uintptr_t)end % SMALLEST_PAGE >= strlen(pattern) && ends_with(end, pattern);
}

bool code_ends_thunk(uintptr_t hook_site)
{
    const uint8_t *call = (const uint8_t *)hook_site - CALL_SIZE;

    call -= page_ends_with(call, FAR_PIC_TARGET) ? LENGTH(FAR_PIC_TARGET)
            : page_ends_with(call, LOAD_R10)     ? LENGTH(LOAD_R10)
                                                 : 0;
    for (size_t i = 0; i < ADJUSTMENTS; i++) {
        if (page_ends_with(call, adjustments[i]))
            return true;
    }
    return false;
}

// The length of the far call that ends here, or 0.
static size_t far_call_before(const uint8_t *end)
{
    return ends_with(end, FAR_PIC_CALL) ? LENGTH(FAR_PIC_CALL)
           : ends_with(end, FAR_CALL)   ? LENGTH(FAR_CALL)
                                        : 0;
}

// The hooks' assembly knows a tail call by a target within LONGEST_ENTRY of the hook site. So a
// function with a longer entry goes by the address of the call instruction itself.
static uintptr_t near_hook_site(uintptr_t target)
{
    if (target < SMALLEST_PAGE || (target & UNBOUND))
        return target;
    const uint8_t *at = skip_to_hook_call(target);

    if (matches(at, FAR_CALL))
        return (uintptr_t)at + LENGTH(FAR_CALL) - LENGTH(CALL_R10);
    if (matches(at, FAR_PIC_CALL))
        return (uintptr_t)at + LENGTH(FAR_PIC_CALL) - LENGTH(CALL_R10);
    return (uintptr_t)at - target + CALL_SIZE + 1 > LONGEST_ENTRY ? (uintptr_t)at : target;
}

// It reads only what the jump is about to read and run, so it faults only if the program would.
uintptr_t code_read_jump(uintptr_t address, const uintptr_t registers[16])
{
    const uint8_t *at = (const uint8_t *)address;

    at += *at == NO_TRACK || *at == BOUND;
    uint8_t rex = (*at & 0xf0) == 0x40 ? *at++ : 0;
    bool is_indirect = at[0] == INDIRECT && (at[1] >> 3 & 7) == 4;

    return is_indirect ? operand(at + 1, rex, registers) : direct_jump(at);
}

uintptr_t code_jump_target(uintptr_t address, const uintptr_t registers[16])
{
    return near_hook_site(follow_thunks(code_read_jump(address, registers)));
}

static bool is_padding(uint8_t byte)
{
    return byte == ADDRESS_SIZE || byte == EMPTY_REX || byte == NOP;
}

// Where the call that starts at `at` leads, if it has a form that gcc gives to __fentry__'s; or 0.
static uintptr_t callee(const uint8_t *at)
{
    if (matches(at, CALL_R10) && far_call_before(at + LENGTH(CALL_R10)) != 0)
        at -= far_call_before(at + LENGTH(CALL_R10)) - LENGTH(CALL_R10);
    if (matches(at, FAR_CALL))
        return immediate(at + 2);
    if (matches(at, FAR_PIC_CALL)) {
        const uint8_t *second = at + LENGTH(LOAD_R11 LOAD_RIP_TO_R10 ADD_R11_TO_R10);

        return immediate(at + 2) + relative(at + LENGTH(LOAD_R11) + 3) + immediate(second + 2);
    }
    if (at[0] == INDIRECT && at[1] == CALL_VIA_RIP)
        return *(const uintptr_t *)relative(at + 2);
    at += is_padding(*at);
    return *at == CALL ? relative(at + 1) : 0;
}

bool code_is_hooked(uintptr_t target)
{
#if defined(__x86_64__)
    extern EXPORT void cprof_hook_fentry(void);

    return target >= SMALLEST_PAGE && !(target & UNBOUND) &&
           follow(callee(skip_to_hook_call(target))) == (uintptr_t)cprof_hook_fentry;
#else
    (void)target;
    return false;
#endif
}

uintptr_t code_fentry_site(uintptr_t function)
{
    if (!code_is_hooked(function))
        return 0;
    const uint8_t *at = skip_to_hook_call(function);

    return (uintptr_t)at + (matches(at, FAR_CALL)       ? LENGTH(FAR_CALL)
                            : matches(at, FAR_PIC_CALL) ? LENGTH(FAR_PIC_CALL)
                                                        : CALL_SIZE + (*at != CALL));
}

static bool is_call_via_got(const uint8_t *end)
{
    return end[-6] == INDIRECT && end[-5] == CALL_VIA_RIP;
}

// The start of the __fentry__ call that returns to `hook_site`, without any padding.
static const uint8_t *hook_call(uintptr_t hook_site)
{
    const uint8_t *end = (const uint8_t *)hook_site;
    size_t far = far_call_before(end);

    return end - (far != 0 ? far : end[-5] == CALL_VIA_RIP ? CALL_SIZE + 1 : CALL_SIZE);
}

bool code_is_unbound(uintptr_t target)
{
    return target & UNBOUND;
}

uintptr_t code_bound_target(uintptr_t target)
{
    uintptr_t slot = target & ~UNBOUND;
    uintptr_t bound = system_is_readable(slot) ? *(const uintptr_t *)slot : 0;

    if (!system_is_readable(bound))
        return 0;
    return is_lazy_binder(bound) ? target : follow(bound);
}

bool code_leads_to(uintptr_t target, uintptr_t hook_site)
{
    if (target & UNBOUND)
        target = code_bound_target(target);
    // The target may be left from a library that has gone: it is read only if it is near.
    if (hook_site - target > SMALLEST_PAGE)
        return false;
    return hook_site - target <= LONGEST_ENTRY ||
           ((target / SMALLEST_PAGE == hook_site / SMALLEST_PAGE || system_is_readable(target)) &&
            (size_t)(hook_call(hook_site) - skip_to_hook_call(target)) <= 1);
}

bool code_pops_static_chain(uintptr_t hook_site)
{
    return matches((const uint8_t *)hook_site, POP_R10);
}

uintptr_t code_behind_plt(uintptr_t address)
{
    const uint8_t *at = IS_X86 && system_is_readable(address) ? plt_jump(address) : NULL;

    return at != NULL && system_is_readable(relative(at + 2)) ? *(const uintptr_t *)relative(at + 2)
                                                              : address;
}

// Bytes that only look like a call may name any address.
static bool leads_to_runtime(uintptr_t target)
{
    return system_is_readable(target) && code_is_runtime(follow(target));
}

uintptr_t code_called_before(uintptr_t return_address)
{
    const uint8_t *end = (const uint8_t *)return_address;

    if (!IS_X86 || !system_is_readable(return_address - sizeof end) || end[-5] != CALL ||
        !system_is_readable(relative(end - 4)))
        return 0;
    return follow(relative(end - 4));
}

bool code_calls_hook(uintptr_t hook_site)
{
    const uint8_t *end = (const uint8_t *)hook_site;

    if (!IS_X86)
        return false;
    if (far_call_before(end) != 0)
        return leads_to_runtime(callee(end - far_call_before(end)));
    if (end[-5] != CALL && !is_call_via_got(end))
        return false;
    uintptr_t target = relative(end - 4);

    if (end[-5] != CALL)
        target = system_is_readable(target) ? *(const uintptr_t *)target : 0;
    return leads_to_runtime(target);
}

bool code_remove_hook_call(uintptr_t hook_site)
{
    const uint8_t *end = (const uint8_t *)hook_site;

    if (far_call_before(end) != 0)
        return code_write_byte(end - 2, TEST_MEMORY);
    if (end[-5] == CALL)
        return code_write_byte(end - 5, TEST_IMMEDIATE);
    return !is_call_via_got(end) || code_write_byte(end - 6, TEST_MEMORY);
}

// The runtime also holds dlclose, swapcontext and the fiber functions, which must stay.
static bool leads_to_exit_hook(uintptr_t target)
{
    extern EXPORT void cprof_hook_exit(void);

    return system_is_readable(target) && follow(target) == (uintptr_t)cprof_hook_exit;
}

// A jump to the exit hook ends the function, so a return can take its place.
bool code_remove_hook_jumps(uintptr_t function, const uint8_t *frame_tables)
{
    const uint8_t *start = (const uint8_t *)function;

    for (const uint8_t *at = start; IS_X86 && at < start + LONGEST_FUNCTION; at++) {
        if ((at == start || ((uintptr_t)at + 4) % SMALLEST_PAGE == 0) &&
            !system_is_readable((uintptr_t)at))
            break;
        if (*at != JUMP)
            continue;
        if (frame_rule_find(frame_tables, (uintptr_t)at).function != function)
            break;
        if (leads_to_exit_hook(relative(at + 1)) && !code_write_byte(at, RETURN))
            return false;
    }
    return true;
}
