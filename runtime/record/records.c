#include "runtime/record/records.h"

#include "runtime/code/ranges.h"

enum {
    // Functions that all call one another can be on the stack in exponentially many sets.
    MOST_VARIANTS = 64,
    // They can also be reached in factorially many orders. This many contexts are kept apart.
    MOST_MUTUAL_CONTEXTS = 4096,
    // Under a depth limit, these low bits of a node's `active` are its depth.
    DEPTH_BITS = 20,
    // Paths are then as long as the stack, and to fold a call is to walk its path.
    DEEPEST_FOLDED = 2048,
    // Samples at one address are kept apart by their flags, which stand above any address.
    FLAGS_IN_SITE_SHIFT = 48,
};

static uint64_t records_made, stacks_sampled; // by the whole process

void records_start_process(void)
{
    records_made = stacks_sampled = 0;
}

bool records_start(struct records *records, struct arena *arena, struct trace_thread *segment)
{
    records->batches = (struct batches){.arena = arena, .thread = segment};
    records->outside = (struct node){
        .context = &records->outside, .counters = &segment->outside, .id = TRACE_ID_OUTSIDE};
    records->dropped = (struct node){
        .context = &records->dropped, .counters = &segment->dropped, .id = TRACE_ID_DROPPED};
    records->outside.context_hash = context_hash_of(&records->outside);
    return node_map_start(&records->map, arena);
}

static void move_counters(struct node *node, struct trace_thread *from, struct trace_thread *to)
{
    if (node->counters == &from->outside)
        node->counters = &to->outside;
    else if (node->counters == &from->dropped)
        node->counters = &to->dropped;
}

void records_move(struct records *records, struct trace_thread *segment)
{
    struct trace_thread *former = records->batches.thread;

    records->batches.thread = segment;
    records->outside.counters = &segment->outside;
    records->dropped.counters = &segment->dropped;
    NODE_MAP_EACH(node, &records->map)
    {
        move_counters(node, former, segment);
    }
}

static bool publish(struct records *records, struct node *node)
{
    if (node->call_site == 0 || records->callback.call_site != node->call_site ||
        (node->flags & TRACE_RECORD_INLINED) || !(node->parent->flags & TRACE_RECORD_INLINED))
        return batches_add(&records->batches, node);
    struct node shown = *node;

    shown.call_site = records->callback.origin;
    shown.modules[1] = node->parent->modules[2];
    shown.context = node->context == node ? &shown : node->context;
    bool added = batches_add(&records->batches, &shown);

    node->id = shown.id;
    node->counters = shown.counters;
    node->child_event = shown.child_event;
    return added;
}

// Adds the node with its record. A `wanted` with no context becomes its own.
static struct node *add(struct records *records, const struct node *wanted)
{
    struct node *node = node_map_add(&records->map, wanted);

    if (node == NULL)
        return NULL;
    if (node->context == NULL)
        node->context = node;
    if (node->parent != &records->dropped && node->context != &records->dropped &&
        publish(records, node)) {
        __atomic_fetch_add(&records_made, 1, __ATOMIC_RELAXED);
    } else {
        node->context = &records->dropped;
        node->counters = records->dropped.counters;
        node->id = TRACE_ID_DROPPED;
    }
    node->context_hash = context_hash_of(node->context);
    return node;
}

// The one context that all calls of this function share once the budget is spent. Its hook site
// tells the analyzer which machine function that is.
static struct node *stand_in_for(struct records *records, const struct node *node)
{
    struct node wanted = {.hook_site = node->hook_site,
                          .function = node->function,
                          .modules = {node->modules[0], 0, node->modules[2]},
                          .flags = TRACE_RECORD_STAND_IN | (node->flags & TRACE_RECORD_NAMED)};
    struct node *found = node_map_find(&records->map, &wanted);

    found = found != NULL ? found : add(records, &wanted);
    return found != NULL ? found->context : NULL;
}

static bool same_function(const struct node *left, const struct node *right)
{
    return left->function == right->function && left->modules[0] == right->modules[0];
}

static uint64_t depth_of(const struct node *node)
{
    return settings.depth != 0 ? node->active % (1 << DEPTH_BITS) : 0;
}

static bool have_same_set(const struct node *left, const struct node *right)
{
    return left->active - depth_of(left) == right->active - depth_of(right);
}

static struct node index_of(struct node *parent, uintptr_t site, const struct node *node)
{
    return (struct node){.parent = parent,
                         .hook_site = site,
                         .function = node->function,
                         .modules = {node->modules[0]}};
}

static void note_mutual_recursion(struct records *records, const struct node *node)
{
    struct node index = index_of(NULL, SITE_OF_MUTUAL_RECURSION, node);

    if (node_map_find(&records->map, &index) == NULL)
        node_map_add(&records->map, &index);
}

// For a function that is not on its path. With too many contexts, it takes the one that it has
// under the nearest of its callers: a path that ran, and holds nothing that is not on the stack.
static struct node *add_outermost(struct records *records, struct node *wanted)
{
    struct node index = index_of(NULL, SITE_OF_MUTUAL_RECURSION, wanted);

    if (node_map_find(&records->map, &index) == NULL)
        return add(records, wanted);
    for (struct node *caller = wanted->parent;
         records->mutual_contexts >= MOST_MUTUAL_CONTEXTS && caller != NULL;
         caller = caller->parent) {
        index = index_of(caller, SITE_OF_CHILD, wanted);
        const struct node *child = node_map_find(&records->map, &index);

        if (child != NULL) {
            wanted->context = child->context;
            wanted->flags |= child->context->active != wanted->active ? TRACE_RECORD_SHORTENED : 0;
            return add(records, wanted);
        }
    }
    struct node *node = add(records, wanted);

    if (node != NULL && node->context == node) {
        index = index_of(wanted->parent, SITE_OF_CHILD, wanted);
        index.context = node;
        records->mutual_contexts++;
        node_map_add(&records->map, &index);
    }
    return node;
}

// For a call of a function that is already on its path, first as `outermost`. Only whole machine
// frames fold: the analyzer needs an inlined call's own chain of parents.
static struct node *add_recursive(struct records *records, struct node *wanted,
                                  struct node *outermost, struct node *nearest)
{
    struct node index = {.parent = outermost,
                         .call_site = wanted->active,
                         .hook_site = SITE_OF_VARIANT,
                         .function = wanted->function};
    struct node *variant = node_map_find(&records->map, &index);
    // A depth limit bounds the contexts that differ only in depth.
    bool is_new_set = nearest == NULL || !have_same_set(nearest, wanted);

    if (nearest != NULL && nearest->active == wanted->active) {
        wanted->context = nearest;
    } else if (variant != NULL) {
        wanted->context = variant->context;
    } else if (nearest != NULL && is_new_set &&
               (outermost->variants >= MOST_VARIANTS ||
                records->mutual_contexts >= MOST_MUTUAL_CONTEXTS)) {
        wanted->context = nearest;
        wanted->flags |= TRACE_RECORD_SHORTENED;
    }
    struct node *node = add(records, wanted);

    if (node != NULL && node->context == node) {
        index.context = node;
        node_map_add(&records->map, &index);
    }
    if (node != NULL && node->context == node && is_new_set) {
        outermost->variants += outermost->variants < MOST_VARIANTS && settings.depth == 0;
        records->mutual_contexts++;
        note_mutual_recursion(records, node);
    }
    return node;
}

static struct node *add_on_path(struct records *records, struct node *wanted)
{
    struct node *outermost = NULL, *nearest = NULL;

    if (depth_of(wanted->parent) >= DEEPEST_FOLDED) {
        wanted->active = wanted->parent->active + 1;
        return add(records, wanted);
    }
    for (struct node *node = wanted->parent; node->parent != NULL; node = node->parent) {
        if (same_function(node, wanted)) {
            outermost = node;
            if (nearest == NULL && !(node->flags & TRACE_RECORD_INLINED))
                nearest = node;
        }
    }
    uint64_t hash = outermost == NULL ? trace_hash_word(wanted->modules[0], wanted->function) : 0;

    wanted->active =
        wanted->parent->active + (settings.depth != 0 ? (hash << DEPTH_BITS) + 1 : hash);
    if (wanted->flags & TRACE_RECORD_INLINED)
        return add(records, wanted);
    return outermost != NULL ? add_recursive(records, wanted, outermost, nearest)
                             : add_outermost(records, wanted);
}

// An inlined call has its host's call site, and a folded host has several. They share one context.
static struct node *add_inlined_again(struct records *records, struct node *wanted)
{
    struct node first = *wanted;

    first.call_site = wanted->parent->call_site;
    first.modules[1] = wanted->parent->modules[1];
    struct node *found = node_map_find(&records->map, &first);

    found = found != NULL ? found : add_on_path(records, &first);
    if (found == NULL)
        return NULL;
    wanted->context = found->context;
    return add(records, wanted);
}

static struct node *add_within_budget(struct records *records, struct node *wanted)
{
    if ((wanted->flags & TRACE_RECORD_INLINED) && wanted->call_site != wanted->parent->call_site)
        return add_inlined_again(records, wanted);
    return add_on_path(records, wanted);
}

// Inlined calls keep their paths within a machine frame, or the analyzer could not find the callers
// of what follows a jump out of one.
static struct node *add_past_budget(struct records *records, struct node *wanted)
{
    struct node *caller = wanted->parent;

    if (caller->parent != NULL && !(caller->flags & TRACE_RECORD_INLINED)) {
        if (caller->stand_in == NULL)
            caller->stand_in = stand_in_for(records, caller);
        if ((wanted->parent = caller->stand_in) == NULL)
            return NULL;
        struct node *found = node_map_find(&records->map, wanted);

        if (found != NULL)
            return found;
    }
    if (wanted->flags & TRACE_RECORD_INLINED)
        return add_within_budget(records, wanted);
    wanted->context = stand_in_for(records, wanted);
    return wanted->context != NULL ? add(records, wanted) : NULL;
}

static struct node *add_hidden(struct records *records, struct node *wanted)
{
    wanted->hidden = true;
    wanted->context = wanted->parent;
    wanted->context_hash = context_hash_of(wanted->context);
    wanted->counters = wanted->parent->counters;
    wanted->id = wanted->parent->id;
    return node_map_add(&records->map, wanted);
}

static bool is_past_budget(void)
{
    return __atomic_load_n(&records_made, __ATOMIC_RELAXED) >= settings.record_budget;
}

static struct node sample_key(struct node *context, uintptr_t site, uintptr_t address,
                              uint16_t module, uint16_t flags)
{
    return (struct node){.parent = context,
                         .hook_site = site | (uintptr_t)flags << FLAGS_IN_SITE_SHIFT,
                         .function = address,
                         .modules = {module},
                         .flags = (uint8_t)flags};
}

struct node *records_find_sample(struct records *records, struct node *context, uintptr_t address,
                                 uint16_t module, uint16_t flags)
{
    uint32_t name = module == 0 && !(flags & (TRACE_RECORD_NAMED | TRACE_RECORD_GRAFT))
                        ? ranges_name_at(address)
                        : 0;

    flags |= TRACE_RECORD_SAMPLE | (name != 0 ? TRACE_RECORD_NAMED : 0);
    struct node wanted =
        sample_key(context, SITE_OF_SAMPLE, name != 0 ? name : address, module, flags);

    if (name != 0 && (context->flags & TRACE_RECORD_NAMED) && context->function == name)
        return context;
    struct node *node = node_map_find(&records->map, &wanted);

    // The code has only so many places at which a stack can be cut.
    if (node != NULL ||
        (is_past_budget() && !(flags & TRACE_RECORD_CUT && context == &records->outside)))
        return node;
    node = add(records, &wanted);
    if (node != NULL && node->id != TRACE_ID_DROPPED) // a node holds only the low flags
        ((struct trace_record *)node->counters)->flags = flags;
    return node;
}

// The index holds the latest leaf as its context, and in `frame_size` how often it still stands in.
static struct node *find_leaf(struct records *records, struct node *context,
                              const struct place *place, unsigned stride)
{
    uint16_t module = module_id(place->module), flags = place->flags | TRACE_RECORD_SAMPLE;
    struct node own = sample_key(context, SITE_OF_SAMPLE, place->address, module, flags);
    struct node wanted = sample_key(context, SITE_OF_LATEST_LEAF, place->function, module, flags);
    struct node *index = NULL;

    if (stride > 1 && module != 0 && !is_past_budget() &&
        node_map_find(&records->map, &own) == NULL &&
        (index = node_map_find(&records->map, &wanted)) == NULL)
        index = node_map_add(&records->map, &wanted);
    if (index == NULL)
        return records_find_sample(records, context, place->address, module, place->flags);
    if (index->frame_size == 0) {
        index->context =
            records_find_sample(records, context, place->address, module, place->flags);
        index->frame_size = stride;
    }
    index->frame_size--;
    return index->context;
}

struct node *records_find_path(struct records *records, struct node *context,
                               const struct backtrace *path, unsigned stride)
{
    struct node *node = context;

    for (size_t i = 0; i < path->count && node != NULL; i++) {
        const struct place *place = &path->places[i];

        node = i + 1 == path->count ? find_leaf(records, node->context, place, stride)
                                    : records_find_sample(records, node->context, place->address,
                                                          module_id(place->module), place->flags);
    }
    return node;
}

unsigned records_next_stride(void)
{
    return backtrace_stride(__atomic_fetch_add(&stacks_sampled, 1, __ATOMIC_RELAXED));
}

struct node *records_find_pair(struct records *records, const struct node *like, uint16_t flags)
{
    struct node wanted = {.call_site = like->call_site,
                          .hook_site = like->hook_site,
                          .function = like->function,
                          .modules = {like->modules[0], like->modules[1], like->modules[2]},
                          .flags = (uint8_t)flags};
    struct node *node = node_map_find(&records->map, &wanted);

    if (node == NULL && (node = add(records, &wanted)) != NULL && node->id != TRACE_ID_DROPPED)
        ((struct trace_record *)node->counters)->flags = flags;
    return node;
}

// No hook may find it, so only an index leads to it.
static struct node *add_uncounted(struct records *records, const struct node *node,
                                  struct node *index)
{
    struct node *copy = arena_allocate(records->map.arena, sizeof *copy);

    if (copy == NULL)
        return NULL;
    *copy = *node;
    copy->is_uncounted = true;
    if (!batches_add(&records->batches, copy))
        return NULL;
    ((struct trace_record *)copy->counters)->flags |= TRACE_RECORD_PAUSED;
    index->context = copy;
    return node_map_add(&records->map, index);
}

struct node *records_find_uncounted(struct records *records, struct node *node)
{
    if (node->hidden || node->is_uncounted || node->id == TRACE_ID_DROPPED)
        return node;
    struct node wanted = index_of(node, SITE_OF_UNCOUNTED, node);
    const struct node *index = node_map_find(&records->map, &wanted);

    if (index == NULL && (index = add_uncounted(records, node, &wanted)) == NULL)
        return node;
    // Until the call ends, this tells a reader that it is open.
    index->context->counters->min = INT64_MAX;
    index->context->counters->max = INT64_MIN;
    return index->context;
}

struct node *records_find(struct records *records, struct node *context, const struct node *like)
{
    struct node wanted = {
        .parent = context,
        .call_site = like->call_site,
        .hook_site = like->hook_site,
        .function = like->function,
        .exit = {0, 1},
        .frame_size = like->frame_size,
        .modules = {like->modules[0], like->modules[1], like->modules[2]},
        .flags = like->flags & (TRACE_RECORD_INLINED | TRACE_RECORD_SIGNAL | TRACE_RECORD_TAIL |
                                TRACE_RECORD_NAMED),
        .uneven = like->uneven,
    };
    struct node *node = node_map_find(&records->map, &wanted);

    if (node != NULL)
        return node;
    if (like->hidden || (settings.depth != 0 && depth_of(context) >= settings.depth))
        return add_hidden(records, &wanted);
    if (context == &records->dropped)
        return add(records, &wanted);
    if (is_past_budget())
        return add_past_budget(records, &wanted);
    return add_within_budget(records, &wanted);
}
