#include "runtime/os/maps.h"

#include "runtime/os/text.h"

static const char *skip_field(const char *at)
{
    while (*at != ' ' && *at != '\n' && *at != '\0')
        at++;
    while (*at == ' ')
        at++;
    return at;
}

struct maps_line memory_parse_maps_line(const char *line)
{
    struct maps_line parsed = {.rights = skip_field(line)};
    const char *offset = skip_field(parsed.rights), *inode = skip_field(skip_field(offset));
    const char *dash = string_parse_number(line, 16, &parsed.start);

    parsed.name = skip_field(inode);
    string_parse_number(offset, 16, &parsed.offset);
    string_parse_number(inode, 10, &parsed.inode);
    if (dash != NULL)
        string_parse_number(dash + 1, 16, &parsed.end);
    return parsed;
}
