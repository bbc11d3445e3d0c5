#include "runtime/run/retire.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

#include "runtime/os/clock.h"
#include "runtime/os/system.h"
#include "runtime/run/guard.h"
#include "trace_snapshot.h"

#define OLD ".old"

enum {
    MOST_ATTEMPTS = 16,
    MOST_OLD_NAMES = 10000,
    PAUSE_NS = 1000000,
    PAUSES_FOR_A_LOCK = 20,
};

enum content { FOREIGN, TRACE, SNAPSHOT, NAMED_SNAPSHOT };

struct run_search;

// Returns 0 to go on.
typedef int file_visitor(const struct text *path, enum content content,
                         const struct run_search *search);

struct run_search {
    const struct text *first;
    uint64_t run_id;
    const char *ending;
    file_visitor *visit;
    bool keeps_traces;
};

static struct text old;

static enum content examine(const char *path, struct trace_header *header)
{
    int descriptor = path_open_regular(path, O_RDONLY);
    enum content content = FOREIGN;
    char initial = 1; // of its name: a snapshot that cannot be read is kept

    if (descriptor < 0)
        return FOREIGN;
    if (trace_file_read_open_header(descriptor, header)) {
        SYSTEM(pread64, descriptor, &initial, 1,
               header->length - sizeof(struct trace_snapshot) +
                   offsetof(struct trace_snapshot, name));
        content = !(header->flags & TRACE_PROCESS_SNAPSHOT) ? TRACE
                  : initial != '\0'                         ? NAMED_SNAPSHOT
                                                            : SNAPSHOT;
    }
    SYSTEM(close, descriptor);
    return content;
}

static bool is_expendable_trace(const char *path)
{
    struct trace_header header;
    enum content content = examine(path, &header);

    return (content == TRACE || content == SNAPSHOT) && !trace_file_name_is_written(path);
}

static int move(const char *from, const char *to)
{
    return (int)SYSTEM(renameat, AT_FDCWD, from, AT_FDCWD, to);
}

// Sets `old` to the first of NAME.old, NAME.2.old... that is free, or whose file `is_expendable`.
// Returns 0 for a free one, 1 for the other, or a negative error.
static int choose_old_name(const struct text *path, bool (*is_expendable)(const char *path))
{
    struct stat status;

    for (int number = 1; number <= MOST_OLD_NAMES; number++) {
        text_set(&old, path->data);
        if (number > 1) {
            text_add(&old, ".");
            text_add_decimal(&old, number);
        }
        text_add(&old, OLD);
        int error = old.overflowed ? -ENAMETOOLONG : path_look_at(old.data, &status);

        if (error != 0)
            return error == -ENOENT ? 0 : error;
        if (is_expendable != NULL && is_expendable(old.data))
            return 1;
    }
    return -EEXIST;
}

static int move_to_old(const struct text *path, bool (*is_expendable)(const char *path))
{
    int choice = choose_old_name(path, is_expendable);

    return choice < 0 ? choice : move(path->data, old.data);
}

int retire_file(const struct text *path)
{
    struct trace_header header;

    return move_to_old(path, examine(path->data, &header) != FOREIGN ? is_expendable_trace : NULL);
}

// What follows `prefix` and a number such as "12" or "12-2"; or `text`, if it does not start so.
static const char *skip_numbered(const char *text, const char *prefix)
{
    const char *rest = string_after(text, prefix);

    while (rest != NULL && (*rest == '-' || (*rest >= '0' && *rest <= '9')))
        rest++;
    return rest != NULL ? rest : text;
}

static int visit_if_of_run(const struct text *path, void *context)
{
    static struct trace_header header;
    const struct run_search *search = context;
    const char *rest = string_after(path->data, search->first->data);

    if (rest == NULL)
        return 0;
    const char *after_pid = skip_numbered(rest, run_infix(search->run_id).text);
    const char *ending = skip_numbered(after_pid, TRACE_SNAPSHOT_SUFFIX);

    if (ending == rest || !string_equals(ending, search->ending))
        return 0;
    enum content content = examine(path->data, &header);

    // A child's file may have no header yet, or be another user's.
    if (content == FOREIGN ? after_pid == rest : header.run_id != search->run_id)
        return 0;
    return search->visit(path, content, search);
}

// Visits the files named FIRST[.RUN.PID[-N]][.snapshot-N]ENDING, but for FIRST itself.
static int visit_run(struct run_search search, file_visitor *visit)
{
    search.visit = visit;
    return path_visit_neighbours(search.first->data, visit_if_of_run, &search);
}

static int stop_if_written(const struct text *path, enum content content,
                           const struct run_search *search)
{
    (void)content, (void)search;
    return trace_file_name_is_written(path->data);
}

static int stop_if_named(const struct text *path, enum content content,
                         const struct run_search *search)
{
    (void)path, (void)search;
    return content == NAMED_SNAPSHOT;
}

static int retire_member(const struct text *path, enum content content,
                         const struct run_search *search)
{
    int descriptor = content == TRACE ? guard_open(path->data) : -1; // it may have been killed

    (void)search;
    if (descriptor >= 0)
        SYSTEM(close, descriptor);
    retire_file(path);
    return 0;
}

// A named snapshot of the first process gets its run's id in its name, which later runs need.
static int discard_member(const struct text *path, enum content content,
                          const struct run_search *search)
{
    const char *rest = string_after(path->data + search->first->size, TRACE_SNAPSHOT_SUFFIX);

    if (content == SNAPSHOT || (content == TRACE && !search->keeps_traces)) {
        SYSTEM(unlinkat, AT_FDCWD, path->data, 0);
    } else if (content == NAMED_SNAPSHOT && rest != NULL) {
        text_set(&old, search->first->data);
        text_add(&old, run_infix(search->run_id).text);
        text_cut(&old, old.size - 1);
        text_add(&old, path->data + search->first->size);
        if (!old.overflowed && path_look_at(old.data, &(struct stat){0}) == -ENOENT)
            move(path->data, old.data);
    }
    return 0;
}

// A snapshot has no copy of the processes that had ended, and needs their traces.
static void discard_run(const struct text *first, uint64_t run_id)
{
    struct run_search search = {first, run_id, OLD, NULL, false};

    search.keeps_traces = visit_run(search, stop_if_named) != 0;
    visit_run(search, discard_member);
}

// `descriptor` is open on `path`, and locked.
static int retire_run(const struct text *path, int descriptor, const struct trace_header *header)
{
    static struct trace_header older;
    struct run_search search = {path, header->run_id, "", NULL, false};

    if (visit_run(search, stop_if_written) > 0)
        return -EBUSY;
    int choice = choose_old_name(path, is_expendable_trace);

    if (choice == 1 && trace_file_run_is_empty(descriptor, header))
        return (int)SYSTEM(unlinkat, AT_FDCWD, path->data, 0);
    bool has_older = choice == 1 && trace_file_read_header(old.data, &older);
    int error = choice < 0 ? choice : move(path->data, old.data);

    if (error != 0)
        return error;
    if (has_older && older.run_id != header->run_id)
        discard_run(path, older.run_id);
    visit_run(search, retire_member);
    return 0;
}

static int retire_other(const struct text *path, struct retirement *retirement, bool has_content)
{
    bool is_own = retirement->is_expendable != NULL && retirement->is_expendable(path->data);
    int error = move_to_old(path, is_own ? retirement->is_expendable : NULL);

    if (error == 0 && has_content && !is_own)
        retirement->foreign = old.data;
    return error;
}

static uint32_t runs_up_to(int descriptor, const struct trace_header *header)
{
    return header->replaced_runs + !trace_file_run_is_empty(descriptor, header);
}

static int retire_open(const struct text *path, int descriptor, struct retirement *retirement)
{
    static struct trace_header header;
    struct stat status = {0};

    SYSTEM(fstat, descriptor, &status);
    if (!trace_file_read_open_header(descriptor, &header))
        return retire_other(path, retirement, status.st_size > 0);
    if (retirement->is_spared != NULL && retirement->is_spared(&header))
        return -EBUSY;
    int error = retire_run(path, descriptor, &header);

    if (error == 0)
        retirement->replaced_runs = runs_up_to(descriptor, &header);
    return error;
}

static bool changed_just_now(const struct stat *status)
{
    return (uint64_t)status->st_ctime + 1 >= clock_read_ns(CLOCK_REALTIME) / 1000000000;
}

// An empty file may be the trace of a program that has yet to lock it.
static bool is_in_use(const char *path, const struct stat *status)
{
    bool may_be_new = status->st_size == 0 && (status->st_mode & ACCESSPERMS) == TRACE_FILE_MODE &&
                      changed_just_now(status);

    for (int i = 0; may_be_new && i < PAUSES_FOR_A_LOCK && !trace_file_name_is_written(path); i++)
        SYSTEM(nanosleep, &(struct timespec){.tv_nsec = PAUSE_NS}, NULL);
    return trace_file_name_is_written(path);
}

// Returns 0 when it is worth trying to create the file again.
static int clear_away(const struct text *path, struct retirement *retirement)
{
    struct stat status = {0};
    int error = path_look_at(path->data, &status);

    if (error != 0)
        return error;
    if (S_ISDIR(status.st_mode))
        return -EISDIR;
    // /dev/stdout and its kin are links that belong to the system.
    if (S_ISLNK(status.st_mode) && !string_after(path->data, "/dev/std") &&
        !string_after(path->data, "/dev/fd/") && !string_after(path->data, "/proc/"))
        return move_to_old(path, NULL);
    if (!S_ISREG(status.st_mode))
        return -ENODEV;
    int descriptor = is_in_use(path->data, &status) ? -EBUSY : guard_open(path->data);

    if (descriptor == -EBUSY || descriptor == -ETXTBSY) // the second is a program that is running
        return -EBUSY;
    if (descriptor < 0)
        return descriptor == -ENOENT ? 0 : retire_other(path, retirement, status.st_size > 0);
    if (!trace_file_lock(descriptor))
        error = -EBUSY;
    else if (trace_file_is_still_at(descriptor, path->data))
        error = retire_open(path, descriptor, retirement);
    SYSTEM(close, descriptor);
    return error;
}

static bool is_trace(const char *path)
{
    struct trace_header header;

    return examine(path, &header) == TRACE;
}

// Of programs that start together, one may free the name and another take it, while the first still
// has the old trace locked.
static void count_runs_replaced_by_others(const struct text *path, uint32_t *count)
{
    struct trace_header header;
    struct stat status = {0};

    if (choose_old_name(path, is_trace) != 1 || path_look_at(old.data, &status) != 0 ||
        !changed_just_now(&status))
        return;
    int descriptor = path_open_regular(old.data, O_RDONLY);

    if (descriptor < 0)
        return;
    if (trace_file_read_open_header(descriptor, &header) &&
        runs_up_to(descriptor, &header) > *count)
        *count = runs_up_to(descriptor, &header);
    SYSTEM(close, descriptor);
}

int retire_and_create(const struct text *path, struct retirement *retirement)
{
    for (int attempt = 0; attempt < MOST_ATTEMPTS; attempt++) {
        int result = trace_create(path);

        if (result >= 0 && retirement->foreign == NULL)
            count_runs_replaced_by_others(path, &retirement->replaced_runs);
        if (result != -EEXIST)
            return result;
        result = clear_away(path, retirement);
        if (result != 0 && result != -ENOENT)
            return result;
    }
    return -EBUSY;
}
