#include "tools/command/command.h"

#include "analyzer/base/units.h"
#include "analyzer/encode/escape.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

int complain(enum status status, const char *format, ...)
{
    struct writer messages = writer_to(STDERR_FILENO);
    va_list arguments;

    va_start(arguments, format);
    char *message = memory_format_list(format, arguments);
    va_end(arguments);

    write_string(&messages, "cprof: ");
    write_visible(&messages, message);
    write_string(&messages, status == STATUS_USAGE ? "\nSee cprof --help.\n" : "\n");
    writer_finish(&messages);
    free(message);
    return status;
}

int finish_output(struct writer *out)
{
    int error = writer_finish(out);

    if (error == 0 || error == EPIPE)
        return STATUS_SUCCESS;
    return complain(STATUS_FAILURE, "cannot write the output: %s.", strerror(error));
}

bool asks_for_help(const char *word)
{
    static const struct option help = HELP_OPTION(NULL);
    const char *value;

    return option_is_spelled(&help, word, &value) && !value;
}

void close_all_but(int kept)
{
    DIR *listing = opendir("/proc/self/fd");

    for (struct dirent *entry; listing && (entry = readdir(listing));) {
        int descriptor = (int)strtol(entry->d_name, NULL, 10);

        if (*entry->d_name != '.' && descriptor != kept && descriptor != dirfd(listing))
            close(descriptor);
    }
    if (listing)
        closedir(listing);
}

char *own_directory(void)
{
    char *path = realpath("/proc/self/exe", NULL);

    if (!path)
        path = realpath((const char *)getauxval(AT_EXECFN), NULL);
    if (!path)
        return memory_copy_string(".");
    path[file_name_of(path) - path - 1] = '\0';
    return path;
}
