#include "analyzer/timeline/excerpt.h"

struct cutter {
    const struct walk *walk;
    const struct timeline_excerpt *excerpt;
    ARRAY(struct step) open; // the beginnings of the calls that are open
    size_t earlier;          // how many of those came before the excerpt
    bool has_begun, has_ended;
};

static void pass_on(const struct cutter *cutter, const struct step *step)
{
    cutter->walk->take(cutter->walk->context, step);
}

static void begin_excerpt(struct cutter *cutter)
{
    if (cutter->has_begun)
        return;
    cutter->has_begun = true;
    cutter->earlier = cutter->open.count;
    array_each(beginning, &cutter->open) {
        beginning->at_ns = cutter->excerpt->since_ns;
        beginning->opening = TRACE_OPENING_RESTATED;
        pass_on(cutter, beginning);
    }
}

// `next` is the first step that lies after it. A gap is told where it ends.
static void end_excerpt(struct cutter *cutter, const struct step *next)
{
    int64_t until_ns = cutter->excerpt->until_ns;

    begin_excerpt(cutter);
    cutter->has_ended = true;
    if (next->kind == STEP_GAP && cutter->open.count == 0 && !cutter->excerpt->is_of_call)
        pass_on(cutter, &(struct step){.kind = STEP_GAP, .at_ns = until_ns});
    while (cutter->open.count > 0) {
        struct step end = cutter->open.items[--cutter->open.count];

        end.kind = STEP_END;
        end.how = CALL_GOES_ON;
        end.began_ns = end.entered_ns = end.at_ns;
        end.at_ns = until_ns;
        pass_on(cutter, &end);
    }
}

// The call's earlier chunks may have been skipped, so nothing that they tell is kept.
static void end_earlier_call(struct cutter *cutter, struct step end)
{
    cutter->earlier--;
    end.opening = TRACE_OPENING_RESTATED;
    end.began_ns = end.entered_ns = cutter->excerpt->since_ns;
    end.entered_earlier = true;
    end.blocked_ns = end.preempted_ns = 0;
    end.knows_waits = false;
    pass_on(cutter, &end);
}

static void take_step(void *context, const struct step *step)
{
    struct cutter *cutter = context;

    if (cutter->has_ended)
        return;
    if (step->at_ns > cutter->excerpt->until_ns) {
        if (step->kind <= STEP_GAP) // a note's moment may be a little ahead of the calls'
            end_excerpt(cutter, step);
        return;
    }
    if (step->at_ns >= cutter->excerpt->since_ns)
        begin_excerpt(cutter);
    else if (cutter->has_begun && step->kind > STEP_GAP)
        return;

    struct step shown = *step;

    if (cutter->has_begun)
        shown.at_ns = amount_max(step->at_ns, cutter->excerpt->since_ns);
    if (step->kind == STEP_BEGIN)
        array_append(&cutter->open, shown);
    if (step->kind == STEP_END)
        shown.began_ns = cutter->open.items[--cutter->open.count].at_ns;
    if (cutter->open.count < cutter->earlier)
        end_earlier_call(cutter, shown);
    else if (cutter->has_begun)
        pass_on(cutter, &shown);
}

void walk_excerpt(const struct walk *walk)
{
    struct cutter cutter = {walk, .excerpt = &walk->timeline->excerpt};
    struct walk uncut = *walk;

    if (cutter.excerpt->is_set) {
        uncut.take = take_step;
        uncut.context = &cutter;
    }
    walk_track(&uncut);
    array_free(&cutter.open);
}
