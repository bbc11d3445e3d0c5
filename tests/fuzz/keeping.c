#include "tests/fuzz/keeping.h"

#include "analyzer/cli/formats.h"
#include "analyzer/diff/compare.h"
#include "analyzer/pack/file.h"
#include "analyzer/pack/layout.h"
#include "analyzer/transform/join.h"
#include "analyzer/views/functions.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

struct held_file hold_file(const void *bytes, size_t size)
{
    struct held_file file = {.descriptor = memfd_create("input", 0)};
    ssize_t written = write(file.descriptor, bytes, size);

    assert(written == (ssize_t)size);
    snprintf(file.path, sizeof file.path, "/proc/self/fd/%d", file.descriptor);
    return file;
}

bool excuse_pack_checks(char *bytes, size_t size)
{
    struct pack_section section;

    if (size < sizeof(struct pack_header) || memcmp(bytes, PACK_MAGIC, strlen(PACK_MAGIC)) != 0)
        return false;
    for (size_t offset = sizeof(struct pack_header); size - offset >= sizeof section;
         offset += sizeof section + section.stored_size) {
        memcpy(&section, bytes + offset, sizeof section);
        if (section.stored_size > size - offset - sizeof section)
            break;
        section.check = pack_section_check(&section, bytes + offset + sizeof section);
        memcpy(bytes + offset, &section, sizeof section);
    }
    return true;
}

static void copy_through_pack(struct profile *copy, const struct profile *profile)
{
    struct writer first = {0}, second = {0};
    struct error error = {0};

    profile_init(copy);
    pack_write(&first, profile);

    struct held_file file = hold_file(first.bytes.items, first.bytes.count);

    if (!pack_read(copy, file.path, &error)) {
        fprintf(stderr, "%s\n", error.message);
        abort();
    }
    pack_write(&second, copy);
    assert(first.bytes.count == second.bytes.count &&
           memcmp(first.bytes.items, second.bytes.items, first.bytes.count) == 0);
    close(file.descriptor);
    writer_finish(&first);
    writer_finish(&second);
}

static void compare(const struct profile *old, const struct profile *new, size_t variation)
{
    struct export_options options = {
        .metric = profile_default_metric(old), .width = 30 + variation % 90, .omits_source = true};
    struct comparison comparison;
    struct writer out = {0};

    comparison_build(&comparison, (const struct profile *[]){old, new},
                     (const char *[]){"old", "new"}, options.metric);
    diff_formats[variation % diff_format_count].write_diff(&out, &comparison, &options);
    for (const char *byte = writer_text(&out); *byte != '\0'; byte++)
        assert((unsigned char)*byte >= ' ' || *byte == '\n');
    writer_finish(&out);
    comparison_free(&comparison);
}

void check_keeping(const struct profile *profile, size_t variation)
{
    struct profile parts[2] = {*profile}, joined;

    // As other runs, and with less in them, so that there is something to join and to compare.
    copy_through_pack(&parts[1], profile);
    array_each(process, &parts[1].processes)
    {
        process->image_id++;
        process->run_id++;
    }
    profile_hide_small(&parts[1], profile_default_metric(profile), 0.1);
    profile_init(&joined);
    profiles_join(&joined, parts, COUNT_OF(parts));
    compare(profile, &joined, variation);
    profile_free(&parts[1]);
    profile_free(&joined);
}
