#include "runtime/record/suspended_stacks.h"

#include "runtime/os/system.h"
#include "runtime/store/store.h"

enum { BUCKETS = 1 << 17, MOST_SUSPENDED = 1000000, MOST_SUPERSEDED = 8192 };
enum { OUTERMOST, INNERMOST };

struct index {
    struct stack_link *buckets[BUCKETS];
    // A stack whose place another has taken was abandoned, unless the program copies stacks in and
    // out of one place. So the latest such stacks still answer to their tickets.
    struct stack *superseded[MOST_SUPERSEDED];
};

static struct suspended {
    struct lock lock;
    struct index *index;
    uint64_t count, superseded_count;
    uint64_t void_tickets; // those up to this one belong to an index that was given up
} suspended;

static uint64_t last_ticket = TRACE_HASH_SEED; // unlike what freed memory may hold

static struct stack_link **find(uintptr_t end, uintptr_t return_address)
{
    struct stack_link **link = &suspended.index->buckets[(end * TRACE_HASH_SEED >> 32) % BUCKETS];

    while (*link != NULL && ((*link)->end != end || (*link)->return_address != return_address))
        link = &(*link)->next;
    return link;
}

static void unlink_one(struct stack_link *link)
{
    if (link->stack != NULL)
        *find(link->end, link->return_address) = link->next;
    link->stack = NULL;
}

static void take_out(struct stack *stack)
{
    unlink_one(&stack->links[OUTERMOST]);
    unlink_one(&stack->links[INNERMOST]);
    if (stack->superseded != NULL)
        *stack->superseded = NULL;
    stack->superseded = NULL;
    stack->ticket = 0;
    __atomic_fetch_sub(&suspended.count, 1, __ATOMIC_RELAXED);
}

static void forget(struct stack *stack)
{
    take_out(stack);
    stack_destroy(stack);
}

static void supersede(struct stack *stack)
{
    if (!stack->awaited) {
        forget(stack);
        return;
    }
    struct stack **slot =
        &suspended.index->superseded[suspended.superseded_count++ % MOST_SUPERSEDED];

    if (*slot != NULL)
        forget(*slot);
    unlink_one(&stack->links[OUTERMOST]);
    unlink_one(&stack->links[INNERMOST]);
    *slot = stack;
    stack->superseded = slot;
}

static void link_one(struct stack *stack, int which, uintptr_t end, uintptr_t return_address)
{
    struct stack_link wanted = {end, return_address, stack, NULL};
    struct stack_link *other = *find(wanted.end, wanted.return_address);

    if (other != NULL && other->stack == stack)
        return;
    if (other != NULL)
        supersede(other->stack);
    stack->links[which] = wanted;
    *find(wanted.end, wanted.return_address) = &stack->links[which];
}

static void link_frame(struct stack *stack, int which, const struct frame *frame)
{
    link_one(stack, which, frame_end(frame), frame->node->call_site);
}

struct ticket suspended_stacks_add(struct stack *stack, bool awaited)
{
    const struct frame *bottom = stack_bottom(stack, stack->top);
    struct ticket ticket = {0};

    if (bottom == NULL && !awaited) { // nothing could find it again
        stack_destroy(stack);
        return ticket;
    }
    lock_acquire(&suspended.lock);
    if (suspended.index == NULL)
        suspended.index = memory_map(sizeof *suspended.index);
    enum trace_loss loss = suspended.index == NULL ? TRACE_LOSS_MEMORY : TRACE_LOSS_FIBERS;

    if (suspended.index != NULL && suspended.count < MOST_SUSPENDED) {
        ticket = (struct ticket){stack, ++last_ticket};
        stack->ticket = ticket.number;
        stack->awaited = awaited;
        if (bottom != NULL) {
            link_frame(stack, OUTERMOST, bottom);
            link_frame(stack, INNERMOST, frame_host(stack->top));
        } else if (stack->named.count != 0) { // only so that it is freed if it is abandoned
            link_one(stack, OUTERMOST, stack->named.items[0].end, 0);
        }
        __atomic_fetch_add(&suspended.count, 1, __ATOMIC_RELAXED);
    }
    lock_release(&suspended.lock);
    if (ticket.stack == NULL) {
        stack_destroy(stack);
        store_note_loss(loss, 0);
    }
    return ticket;
}

// The pool never unmaps a stack's first block, so a stale ticket is safe to check.
struct stack *suspended_stacks_take(struct ticket ticket)
{
    lock_acquire(&suspended.lock);
    bool valid = ticket.stack != NULL && ticket.stack->ticket == ticket.number &&
                 ticket.number > suspended.void_tickets;

    if (valid)
        take_out(ticket.stack);
    lock_release(&suspended.lock);
    return valid ? ticket.stack : NULL;
}

bool suspended_stacks_is_empty(void)
{
    return __atomic_load_n(&suspended.count, __ATOMIC_RELAXED) == 0;
}

struct stack *suspended_stacks_take_at(const struct machine_frame *frame, bool even_if_awaited)
{
    if (suspended_stacks_is_empty())
        return NULL;
    lock_acquire(&suspended.lock);
    const struct stack_link *link = *find(frame->end, frame->return_address);
    struct stack *stack = link && (even_if_awaited || !link->stack->awaited) ? link->stack : NULL;

    if (stack != NULL)
        take_out(stack);
    lock_release(&suspended.lock);
    return stack;
}

void suspended_stacks_after_fork(void)
{
    if (suspended.lock.state != 0) // another thread was in the middle of a change
        suspended = (struct suspended){.void_tickets = last_ticket};
}
