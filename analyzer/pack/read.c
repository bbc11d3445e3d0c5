// A pack's header and sections: their checks, and their decompression.
#include "analyzer/pack/file.h"
#include "analyzer/pack/verify.h"
#include "analyzer/read/cursor.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

static bool fail_to_read(struct decoder *decoder, const struct cursor *cursor)
{
    if (cursor->error)
        return error_set(decoder->error, "cannot read %s: %s", decoder->path,
                         strerror(cursor->error));
    return fail_damaged(decoder, "it is cut short after %s bytes",
                        readable_count(amount_of_unsigned(cursor->end)).text);
}

static bool read_header(struct decoder *decoder, struct cursor *cursor)
{
    struct pack_header header;

    if (!cursor_read(cursor, &header, sizeof header))
        return fail_to_read(decoder, cursor);
    if (memcmp(header.magic, PACK_MAGIC, sizeof header.magic) != 0 || header.version == 0)
        return fail_damaged(decoder, "its header makes no sense");
    if (header.version > PACK_VERSION)
        return error_set(decoder->error,
                         "%s is in pack format version %u, newer than the version %d that this "
                         "analyzer reads. Use a newer cprof-analyze.",
                         decoder->path, header.version, PACK_VERSION);
    return true;
}

static bool decode_body(struct decoder *decoder, const struct pack_section *section,
                        const char *body)
{
    return section->type == SECTION_STRINGS
               ? decode_strings(decoder, body, section->size)
               : decode_table(decoder, body, section->size, section->flags & SECTION_ESSENTIAL);
}

static bool decode_section(struct decoder *decoder, const struct pack_section *section,
                           const char *stored)
{
    if (section->type != SECTION_STRINGS && section->type != SECTION_TABLE)
        return section->type == SECTION_END || !(section->flags & SECTION_ESSENTIAL) ||
               fail_newer(decoder, "a kind of section");
    if (!decoder_spend(decoder, section->size, 1))
        return false;
    if (!(section->flags & SECTION_COMPRESSED))
        return section->size == section->stored_size
                   ? decode_body(decoder, section, stored)
                   : fail_damaged(decoder, "a section's two sizes differ");

    uLongf size = section->size;
    char *body = memory_allocate(size, 1);
    int outcome = uncompress((Bytef *)body, &size, (const Bytef *)stored, section->stored_size);
    bool success = outcome == Z_OK && size == section->size
                       ? decode_body(decoder, section, body)
                       : fail_damaged(decoder, "a section does not decompress to its stated size");

    free(body);
    return success;
}

static bool read_section(struct decoder *decoder, struct cursor *cursor,
                         struct pack_section *section)
{
    int64_t offset = amount_of_unsigned(cursor->offset);

    if (!cursor_read(cursor, section, sizeof *section) ||
        section->stored_size > cursor->end - cursor->offset)
        return fail_to_read(decoder, cursor);

    char *stored = memory_allocate(section->stored_size, 1);
    bool success;

    if (!cursor_read(cursor, stored, section->stored_size))
        success = fail_to_read(decoder, cursor);
    else if (section->check != pack_section_check(section, stored))
        success = fail_damaged(decoder, "the section at offset %s fails its checksum",
                               readable_count(offset).text);
    else
        success = decode_section(decoder, section, stored);
    free(stored);
    return success;
}

static bool read_sections(struct decoder *decoder, struct cursor *cursor)
{
    struct pack_section section = {0};

    while (section.type != SECTION_END) {
        if (!read_section(decoder, cursor, &section))
            return false;
    }
    return cursor->offset == cursor->end ||
           error_set(decoder->error,
                     "%s has bytes after the end of its pack. To join packs, give them all to "
                     "cprof pack.",
                     decoder->path);
}

// Warnings go through profile_warn, so that it knows of them later.
static void finish_warnings(struct decoder *decoder)
{
    struct profile *profile = decoder->profile;
    __typeof__(profile->warnings) stored = profile->warnings;

    memset(&profile->warnings, 0, sizeof profile->warnings);
    array_each(warning, &stored)
        profile_warn(profile, "%s", *warning);
    array_each(name, &decoder->unknown_metrics)
        profile_warn(profile, "The metric '%s' in %s is left out: it needs a newer cprof-analyze.",
                     *name, decoder->path);
    array_free(&stored);
}

bool pack_read(struct profile *profile, const char *path, struct error *error)
{
    struct decoder decoder = {.profile = profile, .path = path, .error = error};
    struct cursor cursor;
    struct stat status;
    int descriptor = open_regular_file(path, &status);

    if (descriptor < 0)
        return error_set(error, "cannot read %s: %s", path, strerror(errno));
    cursor_open(&cursor, descriptor, status.st_size);
    decoder.budget = FREE_COST + cursor.end * COST_PER_FILE_BYTE;

    bool success = read_header(&decoder, &cursor) && read_sections(&decoder, &cursor) &&
                   verify_decoded(&decoder);

    if (success)
        finish_warnings(&decoder);
    else
        profile->warnings.count = 0;
    cursor_close(&cursor);
    close(descriptor);
    array_free(&decoder.strings);
    array_free(&decoder.unknown_metrics);
    return success;
}
