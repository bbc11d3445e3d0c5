#include "tools/sampler/sampled_stacks.h"

#include "tools/sampler/keeping.h"
#include "tools/sampler/kernel_symbols.h"

struct module *recorded_module(struct recorded_modules *modules, struct module *module)
{
    struct mapped_module *mapped = (struct mapped_module *)module;

    for (size_t index = 0; !mapped->recorded && index < modules->all.count; index++) {
        if (modules->all.items[index]->binary->key == mapped->binary->key)
            mapped->recorded = modules->all.items[index];
    }
    if (!mapped->recorded) {
        mapped->recorded = mapped_module_new(binary_describe(mapped->binary), module->load_bias,
                                             module->executable);
        keeping_add(mapped->binary);
        mapped->recorded->index = (uint32_t)array_append(&modules->all, mapped->recorded);
    }
    return &mapped->recorded->module;
}

void recorded_modules_rebase(struct recorded_modules *modules, struct backtrace *path)
{
    for (struct place *place = path->places; place < path->places + path->count; place++) {
        if (!place->module)
            continue;

        struct module *recorded = recorded_module(modules, place->module);
        uintptr_t shift = recorded->load_bias - place->module->load_bias;

        *place = (struct place){place->address + shift, place->function + shift, recorded,
                                .flags = place->flags};
    }
}

void recorded_modules_free(struct recorded_modules *modules)
{
    array_each(module, &modules->all)
        mapped_module_free(*module);
    array_free(&modules->all);
}

// The kernel's copy ends at a page that was never touched, as in a large buffer. Reading such pages
// maps the shared page of zeros there, so later copies go on past them.
static void fill_holes(struct task *task, const struct walker *walker, size_t largest_copy)
{
    static char ignored[LARGEST_PERF_RECORD];
    uintptr_t end = walker->copy_start + walker->copy_size;

    if (walker->beyond_copy - walker->copy_start < largest_copy && walker->beyond_copy >= end &&
        end != task->last_hole) {
        task->last_hole = end;
        tasks_read_memory(task, end, ignored, walker->beyond_copy + 1 - end);
    }
}

static bool read_memory(const void *task, uintptr_t address, void *bytes, size_t size)
{
    return (size_t)tasks_read_memory(task, address, bytes, size) == size;
}

// The kernel's own work on an exec or an exit has no stack in the program.
static void add_kernel_places(struct backtrace *path, const struct perf_stack *stack)
{
    if (stack->kernel_depth == 0 || !kernel_symbols_are_visible())
        return;
    if (path->count == 1 && !path->places[0].module && stack->size == 0)
        path->count = 0;
    for (size_t depth = stack->kernel_depth; depth-- > 0 && path->count < MOST_PLACES;) {
        uintptr_t start = kernel_function_start(stack->kernel[depth] - (depth != 0));

        path->places[path->count++] = (struct place){start, start, .flags = TRACE_RECORD_NAMED};
    }
}

bool sampled_stack_unwind(struct backtrace *path, struct task *task, const struct perf_stack *stack,
                          size_t largest_copy)
{
    struct walker walker =
        space_start_walk(&task->process->space, stack->registers, stack->copy, stack->size);

    walker.general = stack->general;
    if (space_has_stub_at(&task->process->space, walker.at.pc))
        walker.at.pc = backtrace_leave_stub(walker.at.pc, read_memory, task);
    if (!backtrace_take(path, &walker))
        return false;
    add_kernel_places(path, stack);
    fill_holes(task, &walker, largest_copy);
    return true;
}
