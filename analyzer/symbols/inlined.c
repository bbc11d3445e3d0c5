// gcc gives no linkage name to a function that is local to its unit: a static one, a lambda's, or
// a template's instance for a local type. Its name is put together from the entries around it.
#include "analyzer/symbols/inlined.h"

#include <inttypes.h>

#include "analyzer/base/names.h"
#include "analyzer/dwarf/regions.h"
#include "analyzer/elf/demangle.h"
#include "analyzer/symbols/binary.h"

enum { MOST_SCOPES = 32 };

// `member` is what the name is wanted for, or NULL.
static void write_own_name(struct writer *out, const struct declaration *declaration,
                           const struct declaration *container, const struct declaration *member)
{
    const char *name = declaration->name;
    if (name && declaration->kind == DECLARES_FUNCTION &&
        strcmp(name + (*name == '~'), "<lambda>") == 0)
        write_string(out, *name == '~' ? "~{lambda}" : "{lambda}");
    else if (name)
        write_string(out, name);
    else if (declaration->kind != DECLARES_CLASS)
        write_string(out,
                     declaration->kind == DECLARES_NAMESPACE ? ANONYMOUS_NAMESPACE : "[inlined]");
    else if ((container && container->kind == DECLARES_FUNCTION) ||
             (member && member->name && starts_with(member->name, "operator()")))
        write_string(out, "{lambda}");
    else
        write_string(out, "{unnamed type}");
}

static void write_name(struct writer *out, struct binary *binary,
                       const struct declaration *declaration, const struct declaration *member,
                       int depth)
{
    if (declaration->kind == DECLARES_FUNCTION && declaration->linkage_name) {
        write_string(out, demangle(binary->arena, declaration->linkage_name).name);
        return;
    }
    const struct declaration *container =
        depth < MOST_SCOPES ? declaration_container(debug_info_of(binary), declaration) : NULL;
    if (container) {
        write_name(out, binary, container, declaration, depth + 1);
        write_string(out, "::");
    }
    write_own_name(out, declaration, container, member);
}

static const char *keep_text(struct binary *binary, struct writer *text)
{
    const char *kept = arena_copy_string(binary->arena, writer_text(text));
    writer_finish(text);
    return kept;
}

const char *declared_name(struct binary *binary, const struct declaration *function)
{
    struct writer name = {0};
    write_name(&name, binary, function, NULL, 0);
    return keep_text(binary, &name);
}

const char *region_name(struct binary *binary, const char *name, const struct declaration *region)
{
    const char *suffix = region_suffix(name);
    bool has_instances = false;
    const struct declaration *host =
        suffix == name && region ? region_host(debug_info_of(binary), region, &has_instances)
                                 : NULL;
    if (!suffix || (suffix == name && !host))
        return NULL;

    struct writer text = {0};
    if (!host)
        write_bytes(&text, name, suffix - name);
    else if (has_instances)
        write_without_template_arguments(&text, declared_name(binary, host));
    else
        write_string(&text, declared_name(binary, host));
    // For debuggers, clang puts a region's code in a second function, which the first calls.
    write_string(&text, strstr(suffix, "_debug__") ? " [OpenMP body]" : " [OpenMP]");
    return keep_text(binary, &text);
}

struct symbol binary_inlined_function(struct binary *binary, const struct inline_frame *frame)
{
    const struct declaration *declaration = frame->function;
    const char *symbol = frame->symbol ?: "[inlined]";
    struct readable_name names = demangle(binary->arena, symbol);
    if (!declaration)
        return (struct symbol){.symbol = symbol, .name = names.name, .signature = names.signature};

    if (region_suffix(symbol)) {
        names.name = region_name(binary, names.name, declaration) ?: names.name;
    } else if (!declaration->linkage_name) {
        symbol = names.name = names.signature = declared_name(binary, declaration);
        // Two lambdas of one function, and the instances of a template for them, read the same.
        if (strstr(symbol, "{lambda}") || strstr(symbol, "<lambda("))
            symbol =
                arena_format(binary->arena, "%s@0x%" PRIx64, symbol, declaration->origin->entry);
    }
    return (struct symbol){.symbol = symbol,
                           .name = names.name,
                           .signature = names.signature,
                           .source = declaration_source(debug_info_of(binary), declaration)};
}
