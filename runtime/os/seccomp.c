#include "runtime/os/seccomp.h"

#include <linux/audit.h>
#include <linux/seccomp.h>

#include "runtime/os/arch.h"

// The state of the classic BPF machine that runs a filter.
struct machine {
    uint32_t a, x, memory[BPF_MEMWORDS];
    union {
        struct seccomp_data fields;
        uint32_t words[sizeof(struct seccomp_data) / sizeof(uint32_t)];
    } call;
};

static struct seccomp_filter *filters;
static unsigned users;

static THREAD_LOCAL struct {
    bool is_noted;
    const struct seccomp_filter *latest; // when it was noted
} self;

void seccomp_begin_use(void)
{
    __atomic_fetch_add(&users, 1, __ATOMIC_SEQ_CST);
}

void seccomp_end_use(void)
{
    __atomic_fetch_sub(&users, 1, __ATOMIC_RELEASE);
}

bool seccomp_is_in_use(void)
{
    return __atomic_load_n(&users, __ATOMIC_SEQ_CST) != 0;
}

void seccomp_spread(void)
{
    for (struct seccomp_filter *filter = __atomic_load_n(&filters, __ATOMIC_ACQUIRE);
         filter != NULL; filter = filter->next)
        __atomic_store_n(&filter->binds_all, true, __ATOMIC_SEQ_CST);
}

void seccomp_note_thread(void)
{
    if (!self.is_noted)
        self.latest = __atomic_load_n(&filters, __ATOMIC_ACQUIRE);
    self.is_noted = true;
}

void seccomp_add(struct seccomp_filter *filter)
{
    filter->owner = &self;
    filter->next = __atomic_load_n(&filters, __ATOMIC_RELAXED);
    while (!__atomic_compare_exchange_n(&filters, &filter->next, filter, true, __ATOMIC_SEQ_CST,
                                        __ATOMIC_RELAXED))
        continue;
}

// The kernel rejects a filter whose offsets are out of range, but it may not have seen this one
// yet.
static uint32_t load(const struct machine *machine, struct sock_filter step)
{
    switch (BPF_MODE(step.code)) {
    case BPF_ABS:
        return machine->call.words[step.k % sizeof machine->call / sizeof(uint32_t)];
    case BPF_MEM:
        return machine->memory[step.k % BPF_MEMWORDS];
    case BPF_LEN:
        return sizeof machine->call;
    default:
        return step.k;
    }
}

static uint32_t compute(unsigned operation, uint32_t left, uint32_t right)
{
    switch (operation) {
    case BPF_ADD:
        return left + right;
    case BPF_SUB:
        return left - right;
    case BPF_MUL:
        return left * right;
    case BPF_DIV:
        return right != 0 ? left / right : 0;
    case BPF_OR:
        return left | right;
    case BPF_AND:
        return left & right;
    case BPF_XOR:
        return left ^ right;
    case BPF_LSH:
        return left << right % 32;
    case BPF_RSH:
        return left >> right % 32;
    default:
        return -left;
    }
}

// How many instructions the jump skips.
static uint32_t jump(struct sock_filter step, uint32_t left, uint32_t right)
{
    switch (BPF_OP(step.code)) {
    case BPF_JEQ:
        return left == right ? step.jt : step.jf;
    case BPF_JGT:
        return left > right ? step.jt : step.jf;
    case BPF_JGE:
        return left >= right ? step.jt : step.jf;
    case BPF_JSET:
        return left & right ? step.jt : step.jf;
    default:
        return step.k;
    }
}

static uint32_t run(const struct seccomp_filter *filter, struct machine *machine)
{
    for (size_t at = 0; at < filter->length; at++) {
        struct sock_filter step = filter->code[at];
        uint32_t operand = BPF_SRC(step.code) == BPF_X ? machine->x : step.k;

        switch (BPF_CLASS(step.code)) {
        case BPF_LD:
            machine->a = load(machine, step);
            break;
        case BPF_LDX:
            machine->x = load(machine, step);
            break;
        case BPF_ST:
            machine->memory[step.k % BPF_MEMWORDS] = machine->a;
            break;
        case BPF_STX:
            machine->memory[step.k % BPF_MEMWORDS] = machine->x;
            break;
        case BPF_ALU:
            machine->a = compute(BPF_OP(step.code), machine->a, operand);
            break;
        case BPF_JMP:
            at += jump(step, machine->a, operand);
            break;
        case BPF_RET:
            return BPF_RVAL(step.code) == BPF_A ? machine->a : step.k;
        default:
            if (BPF_MISCOP(step.code) == BPF_TAX)
                machine->x = machine->a;
            else
                machine->a = machine->x;
        }
    }
    return SECCOMP_RET_KILL_PROCESS;
}

bool seccomp_filter_allows(const struct seccomp_filter *filter, long number,
                           const long arguments[6])
{
    struct machine machine = {0};
    struct seccomp_data *call = &machine.call.fields;

    call->nr = (int)number;
    call->arch = ARCH_MACHINE | __AUDIT_ARCH_64BIT | __AUDIT_ARCH_LE;
    call->instruction_pointer = (uintptr_t)seccomp_allows;
    for (int i = 0; i < 6; i++)
        call->args[i] = arguments[i];
    uint32_t action = run(filter, &machine) & SECCOMP_RET_ACTION_FULL;

    return action == SECCOMP_RET_ALLOW || action == SECCOMP_RET_LOG;
}

bool seccomp_has_filters(void)
{
    const struct seccomp_filter *filter = __atomic_load_n(&filters, __ATOMIC_ACQUIRE);

    while (filter != NULL && __atomic_load_n(&filter->is_withdrawn, __ATOMIC_RELAXED))
        filter = filter->next;
    return filter != NULL;
}

bool seccomp_allows(long number, const long arguments[6])
{
    bool may_be_inherited = false;

    for (const struct seccomp_filter *filter = __atomic_load_n(&filters, __ATOMIC_ACQUIRE);
         filter != NULL; filter = filter->next) {
        may_be_inherited |= !self.is_noted || filter == self.latest;
        if ((may_be_inherited || __atomic_load_n(&filter->binds_all, __ATOMIC_RELAXED) ||
             filter->owner == &self) &&
            !__atomic_load_n(&filter->is_withdrawn, __ATOMIC_RELAXED) &&
            !seccomp_filter_allows(filter, number, arguments))
            return false;
    }
    return true;
}
