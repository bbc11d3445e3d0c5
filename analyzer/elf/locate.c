#include "analyzer/elf/locate.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <zlib.h>

#include "analyzer/base/memory.h"
#include "analyzer/elf/cached_files.h"
#include "analyzer/elf/debug_server.h"
#include "cache_layout.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

enum { SHOWN_BUILD_ID_BYTES = 4, BUILD_ID_LIMIT = 128 };

struct search {
    struct arena *arena;
    const struct path_list *directories;
    struct build_index *index;
    struct path_list candidates;
};

#define add_candidate(search, ...)                                                                 \
    array_append(&(search)->candidates.paths, arena_format((search)->arena, __VA_ARGS__))

const char *path_join(struct arena *arena, const char *directory, const char *path)
{
    if (path[0] == '/' || !directory || !directory[0] || strcmp(directory, ".") == 0)
        return path;
    while (strncmp(path, "./", 2) == 0)
        path += 2;
    if (strcmp(path, ".") == 0)
        return directory;
    const char *separator = directory[strlen(directory) - 1] == '/' ? "" : "/";
    return arena_format(arena, "%s%s%s", directory, separator, path);
}

static const char *directory_of(struct arena *arena, const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? arena_copy(arena, path, (size_t)(slash - path)) : ".";
}

// Links between files are relative to the real one, not to a symbolic link that leads to it.
static const char *real_directory_of(struct arena *arena, const char *path)
{
    char *real = realpath(path, NULL);
    const char *directory = directory_of(arena, real ? real : path);
    free(real);
    return directory;
}

const char *hexadecimal(struct arena *arena, struct bytes bytes, size_t limit)
{
    size_t size = bytes.size < limit ? bytes.size : limit;
    char *text = arena_allocate(arena, 2 * size + 1);
    for (size_t i = 0; i < size; i++)
        snprintf(text + 2 * i, 3, "%02x", bytes.data[i]);
    return text;
}

// In each directory: as a system root, then by base name.
static void add_copies(struct search *search, const char *path, const char *extension)
{
    array_each(directory, &search->directories->paths) {
        add_candidate(search, "%s/%s%s", *directory, path, extension);
        add_candidate(search, "%s/%s%s", *directory, basename(path), extension);
    }
}

static void add_by_build_id(struct search *search, struct bytes build_id)
{
    if (build_id.size == 0)
        return;
    const char *digits = hexadecimal(search->arena, build_id, BUILD_ID_LIMIT);
    const char *name = arena_format(search->arena, ".build-id/%.2s/%s", digits, digits + 2);
    array_each(directory, &search->directories->paths) {
        add_candidate(search, "%s/%s", *directory, name);
        add_candidate(search, "%s/%s.debug", *directory, name);
        add_candidate(search, "%s" SYSTEM_DEBUG_DIRECTORY "/%s.debug", *directory, name);
    }
    add_candidate(search, SYSTEM_DEBUG_DIRECTORY "/%s.debug", name);
}

// Takes over `file`, which may be NULL.
static struct elf_file *if_has_build_id(struct elf_file *file, struct bytes build_id)
{
    if (file && elf_file_has_build_id(file, build_id))
        return file;
    elf_file_close(file);
    return NULL;
}

// DWARF counts for more than a symbol table, which can come from the image instead.
enum { HAS_SYMBOLS = 1, HAS_DWARF = 2, HAS_EVERYTHING = HAS_SYMBOLS | HAS_DWARF };

static int contents_of(const struct elf_file *file)
{
    if (!file)
        return 0;
    return (elf_file_section_of_type(file, SHT_SYMTAB) ? HAS_SYMBOLS : 0) |
           (elf_file_has_dwarf(file) ? HAS_DWARF : 0);
}

static bool has_debug_information(const struct binary_files *files)
{
    return (contents_of(files->image) | contents_of(files->debug)) == HAS_EVERYTHING;
}

// A debug file has the headers of the sections with code, but not their contents.
static bool has_code(const struct elf_file *file)
{
    return file && elf_file_section(file, ".text");
}

static bool is_complete(const struct binary_files *files)
{
    return has_code(files->image) && has_debug_information(files);
}

// Takes over `file`, which belongs to the binary, and keeps it if it adds anything.
static void offer(struct binary_files *files, struct elf_file *file)
{
    if (!files->image || (has_code(file) && !has_code(files->image))) {
        struct elf_file *earlier = files->image;
        files->image = file;
        file = earlier;
    }
    int lacking = ~contents_of(files->image);
    if ((contents_of(file) & lacking) > (contents_of(files->debug) & lacking)) {
        elf_file_close(files->debug);
        files->debug = file;
    } else {
        elf_file_close(file);
    }
}

static void try_candidates(struct search *search, struct bytes build_id, struct binary_files *files)
{
    array_each(candidate, &search->candidates.paths) {
        if (!is_complete(files))
            offer(files, if_has_build_id(elf_file_open(*candidate, NULL), build_id));
    }
    search->candidates.paths.count = 0;
}

static void find_by_build_id(struct search *search, const char *path, struct bytes build_id,
                             struct binary_files *files)
{
    search->candidates.paths.count = 0;
    if (strcmp(path, VDSO_PATH) == 0)
        offer(files, if_has_build_id(own_vdso_open(), build_id));
    add_copies(search, path, "");
    add_candidate(search, "%s", path);
    add_copies(search, path, ".debug");
    add_by_build_id(search, build_id);
    try_candidates(search, build_id, files);
    if (!is_complete(files))
        build_index_find(search->index, search->directories, build_id, &search->candidates);
    try_candidates(search, build_id, files);
}

static bool is_file_at(const struct elf_file *file, const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && status.st_dev == file->device &&
           status.st_ino == file->inode;
}

// Copying a file seldom keeps its time, so a copy that the user points at may match by size alone.
// The original has no such excuse, even when it is reached through one of the directories.
static struct elf_file *find_by_size(struct search *search, const struct binary_identity *identity,
                                     bool *unverified)
{
    add_copies(search, identity->path, "");
    add_candidate(search, "%s", identity->path);

    struct elf_file *copy = NULL;
    array_each(candidate, &search->candidates.paths) {
        struct elf_file *file = elf_file_open(*candidate, NULL);
        bool same_size = file && (!identity->file_size || file->size == identity->file_size);
        if (same_size &&
            (!identity->file_modified_ns || file->modified_ns == identity->file_modified_ns)) {
            elf_file_close(copy);
            return file;
        }
        if (same_size && !copy && !is_file_at(file, identity->path))
            copy = file;
        else
            elf_file_close(file);
    }
    *unverified = copy != NULL;
    return copy;
}

static bool is_linked_debug_file(const struct elf_file *image, const struct elf_file *file,
                                 uint64_t checksum)
{
    if (image->build_id.size && file->build_id.size)
        return elf_file_has_build_id(file, image->build_id);
    size_t size;
    const char *contents = elf_rawfile(file->elf, &size);
    return contents && crc32_z(0, (const Bytef *)contents, size) == checksum;
}

// Takes over `file`, which may be NULL.
static void offer_if_linked(struct binary_files *files, struct elf_file *file, uint64_t checksum)
{
    if (file && is_linked_debug_file(files->image, file, checksum))
        offer(files, file);
    else
        elf_file_close(file);
}

static void follow_debug_link(struct search *search, const struct binary_identity *identity,
                              struct binary_files *files)
{
    struct bytes rest;
    const char *name = elf_file_link(files->image, ".gnu_debuglink", &rest);
    if (!name || rest.size < sizeof(uint32_t))
        return;
    uint64_t checksum =
        elf_file_integer(files->image, rest.data + rest.size - sizeof(uint32_t), sizeof(uint32_t));
    const char *beside = real_directory_of(search->arena, files->image->path);
    const char *recorded = directory_of(search->arena, identity->path);

    search->candidates.paths.count = 0;
    array_each(directory, &search->directories->paths) {
        add_candidate(search, "%s/%s", *directory, name);
        add_candidate(search, "%s" SYSTEM_DEBUG_DIRECTORY "/%s/%s", *directory, recorded, name);
    }
    add_candidate(search, "%s/%s", beside, name);
    add_candidate(search, "%s/.debug/%s", beside, name);
    add_candidate(search, SYSTEM_DEBUG_DIRECTORY "/%s/%s", beside, name);

    array_each(candidate, &search->candidates.paths) {
        if (!has_debug_information(files))
            offer_if_linked(files, elf_file_open(*candidate, NULL), checksum);
    }
    if (!has_debug_information(files))
        offer_if_linked(files, cached_file_open(identity, CACHE_DEBUG_FILE), checksum);
}

// An entry for a binary with no build id is named for its path, size and time.
static void find_in_cache(const struct binary_identity *identity, struct binary_files *files)
{
    struct bytes build_id = {identity->build_id, identity->build_id_size};
    struct elf_file *file = cached_file_open(identity, CACHE_BINARY);
    if (file && !build_id.size && file->size != identity->file_size) {
        elf_file_close(file);
        return;
    }
    if (file) { // other files are looked for beside the binary that ran
        free(file->path);
        file->path = memory_copy_string(identity->path);
    }
    offer(files, build_id.size ? if_has_build_id(file, build_id) : file);
}

static void find_without_build_id(struct search *search, const struct binary_identity *identity,
                                  struct binary_files *files, bool *unverified)
{
    struct elf_file *found = find_by_size(search, identity, unverified);
    if (!found || *unverified)
        find_in_cache(identity, files);
    if (files->image) {
        elf_file_close(found);
        *unverified = false;
    } else {
        files->image = found;
    }
    if (files->image && files->image->build_id.size)
        find_by_build_id(search, identity->path, files->image->build_id, files);
}

static void ask_servers(struct bytes build_id, struct binary_files *files)
{
    if (!has_debug_information(files))
        offer(files, if_has_build_id(debug_server_open(SERVED_DEBUG_FILE, build_id), build_id));
    if (!has_code(files->image))
        offer(files, if_has_build_id(debug_server_open(SERVED_EXECUTABLE, build_id), build_id));
}

static const char *describe_change(struct arena *arena, const struct binary_identity *identity,
                                   const struct elf_file *file)
{
    if (identity->build_id_size) {
        struct bytes recorded = {identity->build_id, identity->build_id_size};
        const char *old = hexadecimal(arena, recorded, SHOWN_BUILD_ID_BYTES);
        if (!file->build_id.size)
            return arena_format(arena, "build id %s.. is now absent", old);
        return arena_format(arena, "build id %s.. is now %s..", old,
                            hexadecimal(arena, file->build_id, SHOWN_BUILD_ID_BYTES));
    }
    if (identity->file_size && identity->file_size != file->size)
        return arena_format(arena, "size %" PRIu64 " is now %" PRIu64, identity->file_size,
                            file->size);
    return "its modification time has changed";
}

// Reports on the recorded path or, if nothing is there, on the first copy that exists.
static void explain_failure(struct search *search, const struct binary_identity *identity,
                            struct binary_status *status)
{
    search->candidates.paths.count = 0;
    add_candidate(search, "%s", identity->path);
    add_copies(search, identity->path, "");

    status->state = BINARY_MISSING;
    if (strcmp(identity->path, VDSO_PATH) == 0)
        status->detail = "this machine's kernel has another";
    array_each(candidate, &search->candidates.paths) {
        struct elf_failure failure;
        struct elf_file *file = elf_file_open(*candidate, &failure);
        if (!file && failure.missing)
            continue;
        status->state = file ? BINARY_REBUILT : BINARY_UNREADABLE;
        status->detail = file ? describe_change(search->arena, identity, file)
                              : arena_copy_string(search->arena, failure.reason);
        if (candidate != search->candidates.paths.items)
            status->detail = arena_format(search->arena, "%s: %s", *candidate, status->detail);
        elf_file_close(file);
        return;
    }
}

static bool section_holds(struct elf_file *file, const char *section, const char *text)
{
    struct bytes bytes = elf_file_contents(file, elf_file_section(file, section));
    return bytes.size > 0 && memmem(bytes.data, bytes.size, text, strlen(text));
}

// A static runtime is known by a setting's name, which stripping leaves.
static bool links_runtime(struct elf_file *file)
{
    return section_holds(file, ".dynstr", "libcprof") ||
           section_holds(file, ".rodata", "CPROF_OUTPUT");
}

static bool is_program(const struct elf_file *file)
{
    GElf_Ehdr header;
    return elf_file_section(file, ".interp") ||
           (gelf_getehdr(file->elf, &header) && header.e_type == ET_EXEC);
}

// `image` is the binary that ran, or NULL. If that had no runtime either, nothing was forgotten.
static bool successor_lacks_runtime(const char *path, struct elf_file *image)
{
    if (image && is_file_at(image, path))
        return false;
    struct elf_file *file = elf_file_open(path, NULL);
    bool lacks =
        file && is_program(file) && !links_runtime(file) && (!image || links_runtime(image));
    elf_file_close(file);
    return lacks;
}

struct binary_files locate_binary(struct arena *arena, const struct path_list *directories,
                                  struct build_index *index, const struct binary_identity *identity,
                                  struct binary_status *status)
{
    struct search search = {.arena = arena, .directories = directories, .index = index};
    struct binary_files files = {0};
    struct bytes build_id = {identity->build_id, identity->build_id_size};

    if (build_id.size) {
        find_by_build_id(&search, identity->path, build_id, &files);
        if (!is_complete(&files))
            find_in_cache(identity, &files);
    } else {
        find_without_build_id(&search, identity, &files, &status->unverified);
    }
    if (files.image && !has_debug_information(&files))
        follow_debug_link(&search, identity, &files);
    if (identity->path[0] != '[' && !is_complete(&files)) { // not for the kernel's own code
        ask_servers(build_id, &files);
        status->server_problem = debug_server_problem();
    }
    status->state = BINARY_FOUND;
    if (!files.image)
        explain_failure(&search, identity, status);
    // Whoever points at the old binary knows that it is old.
    if (!files.image || directories->paths.count == 0)
        status->successor_lacks_runtime = successor_lacks_runtime(identity->path, files.image);
    if (status->unverified)
        status->detail = arena_format(arena, "%s matches by size alone", files.image->path);
    array_free(&search.candidates.paths);
    return files;
}

struct elf_file *locate_supplement(struct arena *arena, const struct path_list *directories,
                                   struct elf_file *debug)
{
    struct bytes build_id;
    const char *name = elf_file_link(debug, ".gnu_debugaltlink", &build_id);
    if (!name)
        return NULL;
    struct search search = {.arena = arena, .directories = directories};
    add_copies(&search, name, "");
    add_candidate(&search, "%s", path_join(arena, real_directory_of(arena, debug->path), name));
    add_by_build_id(&search, build_id);

    struct elf_file *file = NULL;
    array_each(candidate, &search.candidates.paths) {
        if (!file)
            file = if_has_build_id(elf_file_open(*candidate, NULL), build_id);
    }
    array_free(&search.candidates.paths);
    return file ?: if_has_build_id(debug_server_open(SERVED_DEBUG_FILE, build_id), build_id);
}

struct path_list split_file_candidates(struct arena *arena, const struct path_list *directories,
                                       const struct elf_file *debug, const char *build_directory,
                                       const char *name)
{
    struct search search = {.arena = arena, .directories = directories};
    const char *path = path_join(arena, build_directory, name);
    const char *beside = real_directory_of(arena, debug->path);
    add_copies(&search, path, "");
    array_each(directory, &directories->paths)
        add_candidate(&search, "%s/%s", *directory, name);
    add_candidate(&search, "%s", path);
    add_candidate(&search, "%s/%s", beside, name);
    add_candidate(&search, "%s/%s", beside, basename(name));

    const char *extension = strrchr(debug->path, '.');
    size_t length = extension && strcmp(extension, ".debug") == 0
                        ? (size_t)(extension - debug->path)
                        : strlen(debug->path);
    const char *binary = arena_copy(arena, debug->path, length);
    add_copies(&search, binary, ".dwp");
    add_candidate(&search, "%s.dwp", binary);
    return search.candidates;
}
