// --from and --to.
#include "analyzer/cli/options.h"
#include "analyzer/read/file.h"

#include <string.h>

static bool set_from(struct options *options, const char *value, struct error *error)
{
    options->from = value;
    return *value || error_set(error, "--from needs a snapshot's number, name or path.");
}

static bool set_to(struct options *options, const char *value, struct error *error)
{
    options->to = value;
    return *value || error_set(error, "--to needs a snapshot's number, name or path.");
}

static const struct option table[] = {
    {"from", 0, "SNAPSHOT", set_from, 0, "leave out all that came before it"},
    {"to", 0, "SNAPSHOT", set_to, 0, "leave out all that came after it"},
};

const struct option_group span_options =
    OPTION_GROUP("Spans (a SNAPSHOT is its number, its name or its path)", table);

// The name of the trace that a snapshot is beside, or NULL. The caller frees it.
static char *trace_beside(const char *snapshot)
{
    const char *suffix = strstr(file_name_of(snapshot), TRACE_SNAPSHOT_SUFFIX);

    if (!suffix)
        return NULL;

    const char *number = suffix + strlen(TRACE_SNAPSHOT_SUFFIX);

    return memory_format("%.*s%s", (int)(suffix - snapshot), snapshot,
                         number + strspn(number, "0123456789"));
}

void options_imply_trace(struct options *options)
{
    if (options->traces.count > 0)
        return;
    if (options->to && file_has_trace_magic(options->to))
        array_append(&options->traces, options->to);
    else if (options->from && (options->implied_trace = trace_beside(options->from)))
        array_append(&options->traces, options->implied_trace);
}
