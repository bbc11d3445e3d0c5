#include "analyzer/load/warnings.h"

#include "analyzer/base/amount.h"
#include "analyzer/base/writer.h"
#include "analyzer/load/heap_warnings.h"

#include <string.h>

enum { MOST_PROCESSES_NAMED = 8, MOST_FUNCTIONS_NAMED = 50 };

static void warn_of_replaced_runs(struct profile *profile, const struct inputs *inputs)
{
    const struct replacement *most = inputs->replacements.items;

    if (inputs->replacements.count == 0)
        return;
    array_each(replacement, &inputs->replacements) {
        if (replacement->runs > most->runs ||
            (replacement->runs == most->runs && strcmp(replacement->path, most->path) < 0))
            most = replacement;
    }
    profile_warn(
        profile,
        "Runs in this directory have replaced each other: at least %s earlier %s %s, and %s "
        "not in this report. To keep every run, put %%p in the name, as in "
        "CPROF_OUTPUT=trace.%%p.bin.",
        readable_count(most->runs).text, plural(most->runs, "run wrote", "runs wrote"), most->path,
        plural(most->runs, "is", "are"));
}

void warn_of_inputs(struct profile *profile, const struct inputs *inputs)
{
    warn_of_replaced_runs(profile, inputs);
    array_each(problem, &inputs->unusable)
        warn_of_loss(profile, "A process is left out: %s", *problem);
    array_each(bystander, &inputs->bystanders)
        profile_warn(profile,
                     "%s is the trace of another run, which started while %s was being written. "
                     "It is not in this report: name it to see it.",
                     bystander->input->path, bystander->taken);
}

static void warn_of_damage(struct profile *profile, const struct image *image, const char *path)
{
    const struct image_damage *damage = &image->damage;
    int64_t threads = damage->bad_threads, records = damage->lost_records;
    int64_t rows = damage->lost_rows;

    if (image->file.header.losses & TRACE_LOSS_OVERWRITTEN)
        warn_of_loss(profile,
                     "%s was overwritten while another program was recording to it. That program's "
                     "profile is lost, and some of its calls may be in these figures. Use the file "
                     "that this one is a copy of.",
                     path);
    if (image->file.header_is_bad)
        warn_of_loss(profile, "%s has a damaged header, so its times may be wrong.", path);
    if (damage->read_error)
        warn_of_loss(profile, "%s could not be read to its end: %s.", path,
                     strerror(damage->read_error));
    else if (damage->cut_at)
        warn_of_loss(profile, "%s was cut short: it has %s of its %s bytes.", path,
                     readable_count(damage->cut_at).text,
                     readable_count(amount_of_unsigned(image->file.header.length)).text);
    if (damage->bad_bytes)
        warn_of_loss(profile, "%s is damaged: %s bytes were skipped, the first at offset %s.", path,
                     readable_count(damage->bad_bytes).text,
                     readable_count(damage->first_offset).text);
    if (threads)
        warn_of_loss(profile, "%s is damaged: %s %s left out.", path, readable_count(threads).text,
                     plural(threads, "thread fails its checksum and is",
                            "threads fail their checksums and are"));
    if (records)
        warn_of_loss(profile, "%s is damaged: %s call %s lost.", path, readable_count(records).text,
                     plural(records, "record is", "records are"));
    if (rows)
        warn_of_loss(profile, "%s is damaged: %s %s of heap, lock or throw figures %s.", path,
                     readable_count(rows).text, plural(rows, "row", "rows"),
                     plural(rows, "is lost or has no call path", "are lost or have no call path"));
    if (damage->lost_names)
        warn_of_loss(profile, "%s has lost the name of a region, mark, counter or generated code.",
                     path);
    if (damage->lost_modules)
        warn_of_loss(profile, "%s has lost a module's entry; its functions are shown as addresses.",
                     path);
}

static void write_reasons(struct writer *text, const struct trace_header *header)
{
    static const struct {
        enum trace_loss loss;
        const char *words;
    } reasons[] = {
        {TRACE_LOSS_FILE, "the trace file could not grow"},
        {TRACE_LOSS_MEMORY, "memory ran out"},
        {TRACE_LOSS_FIBERS, "the limit on fibers was reached"},
        {TRACE_LOSS_CLONE,
         "a task made by clone with CLONE_VM had no thread-local storage of its own"},
        {TRACE_LOSS_CONFINED, "it confined itself, as by seccomp, too tightly to be recorded"},
        {TRACE_LOSS_STORAGE, "it overwrote its own thread-local storage for a while"},
        {TRACE_LOSS_DEPTH, "calls nested deeper than the depth limit"},
    };

    for (size_t index = 0; index < COUNT_OF(reasons); index++) {
        if (header->losses & reasons[index].loss)
            write_format(text, "%s%s", text->bytes.count ? " and " : "", reasons[index].words);
    }
    if (header->losses & TRACE_LOSS_DEPTH)
        write_format(text, " of %s", readable_count(header->depth_limit).text);
    if (text->bytes.count == 0)
        write_string(text, "the trace does not say why");
    if (header->loss_errno != 0)
        write_format(text, " (%s)", strerror((int)header->loss_errno));
}

// Those that cost no call.
static void warn_of_lesser_losses(struct profile *profile, const struct trace_header *header,
                                  const struct process *process)
{
    if (header->losses & TRACE_LOSS_SAMPLES)
        warn_of_loss(profile, "%s (pid %u) lost samples for want of room: its events are too few.",
                     process->program, process->pid);
    if (header->losses & TRACE_LOSS_CPU_CLOCK)
        warn_of_loss(
            profile,
            "%s (pid %u) has a seccomp filter that forbids both clock_gettime and "
            "getrusage, so some of its waiting counts as CPU time. --metric time is right.",
            process->program, process->pid);
    if (header->losses & TRACE_LOSS_ROWS)
        warn_of_loss(profile,
                     "%s (pid %u) had no room for some allocations, waits, throws or events: those "
                     "figures are too low.",
                     process->program, process->pid);
    if (header->losses & TRACE_LOSS_NAMES)
        warn_of_loss(profile,
                     "%s (pid %u) had no room for some names of regions, marks, counters or "
                     "generated code, and left those out. Keep changing data out of names.",
                     process->program, process->pid);
    if (header->losses & TRACE_LOSS_TIMELINE)
        warn_of_loss(profile, "%s (pid %u) had no room for all of its timeline, which stops early.",
                     process->program, process->pid);
}

static void warn_of_drops(struct profile *profile, const struct trace_header *header,
                          const struct process *process)
{
    uint32_t lesser = TRACE_LOSS_SAMPLES | TRACE_LOSS_ROWS | TRACE_LOSS_NAMES |
                      TRACE_LOSS_TIMELINE | TRACE_LOSS_OVERWRITTEN | TRACE_LOSS_CPU_CLOCK;
    struct writer reasons = {0};
    int64_t calls = process->dropped_calls;

    write_reasons(&reasons, header);
    if (calls || header->losses & ~lesser)
        warn_of_loss(profile, "%s (pid %u) dropped %s %s: %s.", process->program, process->pid,
                     readable_count(calls).text, plural(calls, "call", "calls"),
                     writer_text(&reasons));
    writer_finish(&reasons);
}

static void warn_of_lost_children(struct profile *profile, const struct trace_file *file,
                                  const struct process *process)
{
    int64_t count = file->header.lost_children;
    uint32_t cause = file->outcome.lost_errno;

    if (count > 0)
        warn_of_loss(profile,
                     "%s (pid %u) %s %s %s that could not create a trace%s%s. To keep the whole "
                     "run, point CPROF_OUTPUT into a directory that every process can write, also "
                     "after setuid or chroot.",
                     process->program, process->pid,
                     file->outcome.segment.size ? "or its descendants started" : "forked",
                     readable_count(count).text, plural(count, "child", "children"),
                     cause ? ": " : "", cause ? strerror((int)cause) : "");
}

static void warn_of_shortening(struct profile *profile, const struct image *image)
{
    unsigned flags = 0;

    array_each(thread, &image->threads) {
        array_each(record, &thread->records)
            flags |= record->flags;
    }
    if (flags & TRACE_RECORD_STAND_IN)
        profile_warn(profile,
                     "The budget of %s records was reached: later call paths are shortened, and "
                     "appear under [shortened]. Counts, callers and self times are still exact.",
                     readable_count(image->file.header.record_budget).text);
    else if (flags & TRACE_RECORD_SHORTENED)
        profile_warn(profile, "Some paths through mutually recursive functions are shortened. "
                              "Counts, callers and self times are still exact.");
}

void warn_of_image(struct profile *profile, const struct image *image,
                   const struct process *process)
{
    warn_of_damage(profile, image, process->trace);
    warn_of_lesser_losses(profile, &image->file.header, process);
    warn_of_drops(profile, &image->file.header, process);
    warn_of_lost_children(profile, &image->file, process);
    if (trace_lacks_last_batch(&image->file.header, &image->file.outcome))
        warn_of_loss(profile, "%s is written in batches, so its latest calls may be missing.",
                     process->trace);
    warn_of_shortening(profile, image);
    warn_of_unseen(profile, image, process);
    if (image->file.header.flags & TRACE_PROCESS_FILTERED)
        profile_warn(profile, "CPROF_INCLUDE, CPROF_EXCLUDE or CPROF_DEPTH left calls out. Their "
                              "time is in their callers', or under them if it was sampled.");
    if (image->file.header.flags & TRACE_PROCESS_THROTTLED)
        profile_warn(profile, "CPROF_THROTTLE stopped recording some tiny functions. Their later "
                              "calls are not counted, and that time is in their callers'.");
}

void warn_of_line_counting(struct profile *profile, const struct process *process)
{
    if (process->counts_lines && process->timing == TIMING_CYCLES)
        profile_warn(profile, "The program counts its lines (--coverage-lines), and the times "
                              "include the cost of that. Build without it to measure time.");
}

static void warn_of_ending(struct profile *profile, enum ending ending, bool of_snapshots,
                           const char *one, const char *many, const char *consequence)
{
    struct writer names = {0};
    int64_t count = 0;

    // A process that made no call, such as a shell, has no figures to doubt.
    array_each(thread, &profile->threads) {
        const struct process *process = &profile->processes.items[thread->process];

        if (thread != profile->threads.items && thread[-1].process == thread->process)
            continue;
        if (process->ending == ending && process->is_snapshot == of_snapshots &&
            count++ < MOST_PROCESSES_NAMED) {
            write_format(&names, "%s%s (pid %u", count > 1 ? ", " : "", process->program,
                         process->pid);
            if (process->signal != 0)
                write_format(&names, ", killed by %s", signal_name(process->signal).text);
            write_character(&names, ')');
        }
    }
    if (count > MOST_PROCESSES_NAMED)
        write_format(&names, " and %s more", readable_count(count - MOST_PROCESSES_NAMED).text);
    if (count > 0)
        profile_warn(profile, "%s %s. %s", writer_text(&names), plural(count, one, many),
                     consequence);
    writer_finish(&names);
}

static void warn_of_unscanned_heaps(struct profile *profile)
{
    int64_t scanned = 0, unscanned = 0;

    array_each(process, &profile->processes) {
        scanned += (process->probes & PROBE_LEAKS) != 0;
        unscanned += (process->probes & (PROBE_HEAP | PROBE_LEAKS)) == PROBE_HEAP;
    }
    if (scanned > 0 && unscanned > 0)
        profile_warn(
            profile, "%s %s not scanned for leaks, so more bytes may be lost than are shown.",
            readable_count(unscanned).text, plural(unscanned, "process was", "processes were"));
}

static bool counts_every_call(const struct profile *profile)
{
    bool leaves_out = !profile->complete || profile_is_filtered(profile);

    array_each(thread, &profile->threads)
        leaves_out |= thread->was_paused;
    array_each(function, &profile->functions)
        leaves_out |= function->is_throttled;
    return !leaves_out;
}

void warn_of_endings(struct profile *profile)
{
    warn_of_unscanned_heaps(profile);
    warn_of_ending(
        profile, ENDING_ABRUPT, false, "did not reach a normal exit", "did not reach a normal exit",
        profile_lacks_hooks(profile) ? "The profile goes up to the last moment known."
        : counts_every_call(profile)
            ? "Every call entered is counted; open calls are timed up to the last moment known."
            : "Open calls are timed up to the last moment known.");
    if (profile->span)
        return;
    warn_of_ending(profile, ENDING_RUNNING, false, "is still running", "are still running",
                   "This is the profile so far.");
    warn_of_ending(profile, ENDING_RUNNING, true, "was still running", "were still running",
                   "This is a snapshot.");
}

static void warn_of_binary(struct profile *profile, const char *path,
                           const struct module_state *state)
{
    static const char *const faults[] = {
        [BINARY_MISSING] = "is missing",
        [BINARY_REBUILT] = "was rebuilt after the trace was recorded",
        [BINARY_UNREADABLE] = "cannot be read",
    };
    const struct binary_status *status = binary_status(state->binary);
    const char *detail = status->detail;

    if (state->is_instrumented && status->successor_lacks_runtime)
        profile_warn(
            profile,
            "%s was rebuilt without -lcprof after the trace was recorded. It now writes no "
            "trace, so this one is of an earlier run. Link it with -lcprof, or build it "
            "with cprof-cc, and run it again.%s",
            path,
            status->state == BINARY_FOUND
                ? ""
                : " Its functions are shown as addresses, unless --symbols points at a "
                  "directory with the binary that ran.");
    else if (status->state != BINARY_FOUND)
        profile_warn(profile,
                     "%s %s%s%s%s. Run it again, or point --symbols at a directory with the binary "
                     "that ran. Its functions are shown as addresses. To keep a profile past a "
                     "rebuild, record it with cprof run, or save it with cprof pack.",
                     path, faults[status->state], detail ? " (" : "", detail ? detail : "",
                     detail ? ")" : "");
    else if (status->unverified)
        profile_warn(profile,
                     "%s has no build id and was matched by its size alone. If it was rebuilt, "
                     "its functions are misnamed; link with -Wl,--build-id to be sure.",
                     path);
    else if (state->is_instrumented && !status->has_symbols)
        profile_warn(profile,
                     "%s is stripped, so some functions are shown as addresses. Point --symbols "
                     "at a directory with its debug file or an unstripped copy.",
                     path);
    else if (state->is_instrumented && !status->has_lines)
        profile_warn(profile, "%s has no debug information. Compile it with -g for source lines.",
                     path);
}

struct name_list {
    struct string_pool seen;
    struct writer text;
};

static void list_function(void *context, const struct symbol *function)
{
    struct name_list *list = context;
    size_t known = list->seen.strings.count;

    intern(&list->seen, function->name);
    if (list->seen.strings.count > known && known < MOST_FUNCTIONS_NAMED)
        write_format(&list->text, "%s%s", known > 0 ? ", " : "", function->name);
}

static void warn_of_thunks(struct profile *profile, const char *path, struct binary *binary)
{
    struct name_list list = {0};

    binary_visit_unhooked_copies(binary, list_function, &list);

    int64_t count = list.seen.strings.count;

    if (count > MOST_FUNCTIONS_NAMED)
        write_format(&list.text, " and %s more", readable_count(count - MOST_FUNCTIONS_NAMED).text);
    if (count > 0)
        profile_warn(
            profile,
            "In %s, any calls of %s through a second or virtual base class are missing, and "
            "their time is their callers': the compiler copied the code into a thunk that "
            "has no hooks. Mark %s noinline, or build with gcc or -finstrument-functions.",
            path, writer_text(&list.text), plural(count, "it", "them"));
    writer_finish(&list.text);
    string_pool_free(&list.seen);
}

void warn_of_binaries(const struct resolver *resolver)
{
    for (size_t index = 0; index < resolver->modules.count; index++) {
        const struct module_state *state = &resolver->modules.items[index];
        const char *path = resolver->profile->modules.items[index].path;

        if (state->holds_functions || state->is_instrumented)
            warn_of_binary(resolver->profile, path, state);
        if (state->is_instrumented && binary_status(state->binary)->state != BINARY_FOUND &&
            resolver->profile->pairs != NONE)
            profile_warn(resolver->profile,
                         "Light mode needs %s to tell which function holds an address. Without it, "
                         "the callers and the time in its code are all shown as [%s].",
                         path, file_name_of(path));
        if (state->has_unplaced_pairs)
            profile_warn(
                resolver->profile,
                "%s has hooks in inlined functions, and no debug information on them. Their calls "
                "are counted, but some of their time, and of the calls that they make, may be "
                "shown as those of the functions that they were inlined into. Compile with -g.",
                path);
        if (state->is_instrumented)
            warn_of_thunks(resolver->profile, path, state->binary);
    }
}
