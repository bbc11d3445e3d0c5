#include "analyzer/export/script.h"

#include "analyzer/base/names.h"

#include <string.h>

static void write_module(struct writer *out, const char *line)
{
    while (*line != '\0') {
        if (starts_with(line, "import "))
            line = strchr(line, ';') + 1;
        else if (starts_with(line, "export "))
            line += strlen("export ");

        const char *end = strchr(line, '\n') + 1;

        write_bytes(out, line, end - line);
        line = end;
    }
}

void write_joined_modules(struct writer *out, const char *const *modules, size_t count)
{
    // The block keeps their names apart from the window's.
    write_string(out, "\"use strict\";\n{\n");
    for (size_t index = 0; index < count; index++)
        write_module(out, modules[index]);
    write_string(out, "}\n");
}
