#include "runtime/code/modules.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "cache_layout.h"
#include "runtime/code/binary_cache.h"
#include "runtime/code/elf_symbols.h"
#include "runtime/code/frame_rules.h"
#include "runtime/os/clock.h"
#include "runtime/os/memory.h"
#include "runtime/os/system.h"
#include "runtime/os/text.h"
#include "runtime/store/store.h"

enum { BUCKETS = 256, BIASES_IN_BLOCK = 128 };

// A loaded ELF file, as the loader describes it.
struct image {
    const char *name;
    uintptr_t load_bias;
    const ElfW(Phdr) * headers;
    size_t header_count;
};

static struct lock lock;
static struct arena arena;
static struct module *executable, *known[BUCKETS], *logged, **logged_end = &logged;
static uint16_t last_id;
static uintptr_t *load_biases[(UINT16_MAX + 1) / BIASES_IN_BLOCK]; // by id

static size_t round_up(size_t size, size_t unit)
{
    return (size + unit - 1) / unit * unit;
}

static struct build_id find_build_id(const struct image *image)
{
    return build_id_find(image->headers, image->header_count, image->load_bias);
}

static uint64_t hash_bytes(uint64_t hash, const char *bytes, size_t size)
{
    size_t whole = size / sizeof hash * sizeof hash;
    uint64_t tail = 0;

    memcpy(&tail, bytes + whole, size - whole);
    return trace_hash_word(trace_hash(hash, bytes, whole), tail);
}

static uint64_t identify(const struct image *image)
{
    struct build_id build_id = find_build_id(image);
    uint64_t hash = trace_hash_word(TRACE_HASH_SEED, image->load_bias);

    hash = hash_bytes(hash, image->name, strlen(image->name));
    if (build_id.size != 0)
        return hash_bytes(hash, build_id.bytes, build_id.size);
    return trace_hash(hash, image->headers, image->header_count * sizeof *image->headers);
}

static bool read_link(const char *link, struct text *path)
{
    static const char deleted[] = " (deleted)";
    long size = SYSTEM(readlinkat, AT_FDCWD, link, path->data, sizeof path->data - 1);

    text_cut(path, size > 0 ? size : 0);
    size -= (long)strlen(deleted);
    if (size > 0 && string_equals(path->data + size, deleted))
        text_cut(path, size);
    return path->size != 0;
}

// Anyone may read this link, but only root may follow it.
static void name_mapping(const struct module *module, struct text *link)
{
    size_t page = getauxval(AT_PAGESZ);

    text_set(link, "/proc/self/map_files/");
    text_add_hex(link, module->start / page * page, 1);
    text_add(link, "-");
    text_add_hex(link, round_up(module->first_segment_end, page), 1);
}

static bool names_descriptor(const char *name)
{
    return string_after(name, "/proc/") != NULL || string_after(name, "/dev/fd/") != NULL;
}

// The loader's name may be relative to a directory that the program has since left.
static void find_path(const struct image *image, const struct module *module, struct text *path)
{
    static struct text link;
    const char *name = image->name[0] != '\0' ? image->name : (const char *)getauxval(AT_EXECFN);

    text_set(path, module->start == getauxval(AT_SYSINFO_EHDR) ? VDSO_PATH : "");
    if (path->size != 0)
        return;
    name_mapping(module, &link);
    if ((image->name[0] != '/' || names_descriptor(image->name)) && read_link(link.data, path))
        return;
    if (image->name[0] == '\0' && read_link("/proc/thread-self/exe", path))
        return;
    if (name != NULL && name[0] != '/' && SYSTEM(getcwd, link.data, sizeof link.data) > 0) {
        text_add(path, link.data);
        text_add(path, "/");
    }
    text_add(path, name != NULL ? name : "");
}

const char *module_path(const struct module *module)
{
    return (const char *)(module->segment + 1) + module->segment->build_id_size;
}

static struct trace_module *describe(const struct image *image, const struct module *module)
{
    static struct text path;
    static struct stat status;
    struct build_id build_id = find_build_id(image);

    find_path(image, module, &path);
    struct trace_module *segment =
        arena_allocate(&arena, sizeof *segment + build_id.size + path.size + 1);

    if (segment == NULL)
        return NULL;
    segment->segment.type = TRACE_SEGMENT_MODULE;
    segment->flags = module->executable ? TRACE_MODULE_EXECUTABLE : 0;
    segment->load_bias = module->load_bias;
    segment->start = module->start;
    segment->end = module->end;
    segment->logged_ticks = clock_now();
    segment->build_id_size = (uint32_t)build_id.size;
    segment->path_size = (uint32_t)path.size;
    if (SYSTEM(newfstatat, AT_FDCWD, path.data, &status, 0) == 0) {
        segment->file_size = status.st_size;
        segment->file_modified_ns = status.st_mtim.tv_sec * 1000000000ull + status.st_mtim.tv_nsec;
    }
    memcpy(segment + 1, build_id.bytes, build_id.size);
    memcpy((char *)(segment + 1) + build_id.size, path.data, path.size);
    return segment;
}

static const char *copy_descriptor_name(const char *name)
{
    size_t size = strlen(name) + 1;
    char *copy = names_descriptor(name) ? arena_allocate(&arena, size) : NULL;

    return copy != NULL ? memcpy(copy, name, size) : NULL;
}

static struct module *create(const struct image *image, bool is_executable)
{
    struct module *module = arena_allocate(&arena, sizeof *module);
    const ElfW(Phdr) *first = NULL;

    if (module == NULL)
        return NULL;
    for (size_t i = 0; i < image->header_count; i++) {
        const ElfW(Phdr) *header = &image->headers[i];
        uintptr_t start = image->load_bias + header->p_vaddr;

        if (header->p_type == PT_GNU_EH_FRAME)
            module->frame_tables = (const uint8_t *)start;
        if (header->p_type == PT_GNU_RELRO) {
            module->fixed_start = start;
            module->fixed_end = start + header->p_memsz;
        }
        if (header->p_type == PT_LOAD) {
            first = first != NULL ? first : header;
            module->end = start + header->p_memsz;
        }
    }
    if (first == NULL)
        return NULL;
    module->start = image->load_bias + first->p_vaddr;
    module->load_bias = image->load_bias;
    module->executable = is_executable;
    module->build_id = find_build_id(image).bytes;
    module->first_segment_end = module->start + first->p_filesz;
    module->descriptor_name = copy_descriptor_name(image->name);
    module->segment = describe(image, module);
    return module->segment != NULL ? module : NULL;
}

static struct module *find_known(uint64_t identity)
{
    struct module *module = __atomic_load_n(&known[identity % BUCKETS], __ATOMIC_ACQUIRE);

    while (module != NULL && module->identity != identity)
        module = module->next;
    return module;
}

static struct module *find_or_create(const struct image *image)
{
    uint64_t identity = identify(image);
    struct module *module = find_known(identity);

    if (module != NULL)
        return module;
    lock_acquire(&lock);
    if ((module = find_known(identity)) == NULL && (module = create(image, false)) != NULL) {
        module->identity = identity;
        module->next = known[identity % BUCKETS];
        __atomic_store_n(&known[identity % BUCKETS], module, __ATOMIC_RELEASE);
    }
    lock_release(&lock);
    return module;
}

static int holds_address(struct dl_phdr_info *info, size_t size, void *result)
{
    struct image *image = result;

    (void)size;
    for (const ElfW(Phdr) *header = info->dlpi_phdr; header < info->dlpi_phdr + info->dlpi_phnum;
         header++) {
        if (header->p_type == PT_LOAD &&
            image->load_bias - info->dlpi_addr - header->p_vaddr < header->p_memsz) {
            *image =
                (struct image){info->dlpi_name, info->dlpi_addr, info->dlpi_phdr, info->dlpi_phnum};
            return 1;
        }
    }
    return 0;
}

// This takes the loader's lock.
static bool search_images(uintptr_t address, struct image *image)
{
    image->load_bias = address;
    return dl_iterate_phdr(holds_address, image) != 0;
}

#ifdef DLFO_STRUCT_HAS_EH_DBASE
// The loader's records lie in memory that a program may overwrite for a while, as a memory test
// does, so a pointer in them is checked before it is followed. A page that has passed once is
// remembered, which spares the system call.
static bool can_follow(const void *pointer)
{
    static uintptr_t passed[BUCKETS]; // pages, inverted so that 0 is none
    uintptr_t page = (uintptr_t)pointer / SMALLEST_PAGE, *slot = &passed[page % BUCKETS];

    if (__atomic_load_n(slot, __ATOMIC_RELAXED) == ~page)
        return true;
    if (!arch_is_valgrind() &&
        !system_is_readable(page * SMALLEST_PAGE)) // valgrind would print a warning
        return false;
    __atomic_store_n(slot, ~page, __ATOMIC_RELAXED);
    return true;
}

// Empty if it is overwritten. The kernel is then asked for the path.
static const char *name_of(const struct link_map *map)
{
    const char *name = can_follow(&map->l_name) ? map->l_name : NULL;

    for (const char *at = name; can_follow(at);) {
        do {
            if (*at++ == '\0')
                return name;
        } while ((uintptr_t)at % SMALLEST_PAGE != 0);
    }
    return "";
}

// The ELF header gives the program headers' place in the file. That is also their place in memory
// if they follow it, as linkers have them. patchelf can move them anywhere.
static bool find_image(uintptr_t address, struct image *image)
{
    struct dl_find_object found;

    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    const ElfW(Ehdr) *header = found.dlfo_map_start;

    if ((uintptr_t)header % SMALLEST_PAGE != 0 || !can_follow(header))
        return false;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_phoff != sizeof *header)
        return search_images(address, image);
    const ElfW(Phdr) *headers = (const void *)(header + 1), *first = headers;

    while (first->p_type != PT_LOAD)
        first++;
    *image = (struct image){name_of(found.dlfo_link_map),
                            (uintptr_t)header + first->p_offset - first->p_vaddr, headers,
                            header->e_phnum};
    return true;
}
#else // before glibc 2.35
#define find_image search_images
#endif

static bool is_still_loaded(const struct module *module)
{
    size_t size = module->segment->build_id_size;

    return size >= sizeof(uint64_t) && system_ends_are_readable(module->build_id, size) &&
           memcmp(module->build_id, module->segment + 1, size) == 0;
}

// For when the loader's records are overwritten.
static struct module *find_logged(uintptr_t address)
{
    struct module *module = __atomic_load_n(&logged, __ATOMIC_ACQUIRE);

    while (module != NULL &&
           !(address >= module->start && address < module->end && is_still_loaded(module)))
        module = __atomic_load_n(&module->next_logged, __ATOMIC_ACQUIRE);
    return module;
}

struct module *module_at(uintptr_t address)
{
    struct image image;

    if (executable != NULL && address >= executable->start && address < executable->end)
        return executable;
    return find_image(address, &image) ? find_or_create(&image) : find_logged(address);
}

static bool append(const struct module *module)
{
    size_t size =
        sizeof *module->segment + module->segment->build_id_size + module->segment->path_size;

    return store_append(&module->segment->segment, size, size) != NULL;
}

static bool keep_load_bias(uint16_t id, uintptr_t load_bias)
{
    uintptr_t **block = &load_biases[id / BIASES_IN_BLOCK];

    if (*block == NULL)
        *block = arena_allocate(&arena, BIASES_IN_BLOCK * sizeof **block);
    if (*block != NULL)
        (*block)[id % BIASES_IN_BLOCK] = load_bias;
    return *block != NULL;
}

// A descriptor's number may be another file's by now, and opening a device can have effects.
static bool cache_from(const struct module *module, const char *source)
{
    static struct stat status;
    struct build_id id = {(const char *)(module->segment + 1), module->segment->build_id_size};
    int descriptor = source != NULL && SYSTEM(newfstatat, AT_FDCWD, source, &status, 0) == 0 &&
                             S_ISREG(status.st_mode)
                         ? system_open(source, O_RDONLY, 0)
                         : -1;

    if (descriptor < 0)
        return false;
    bool is_right_file = binary_cache_keep(descriptor, module_path(module), id);

    SYSTEM(close, descriptor);
    return is_right_file;
}

// The path may be gone, or be another build's.
static void cache(const struct module *module)
{
    static struct text link;

    if (!binary_cache_is_used() || module_path(module)[0] != '/' ||
        cache_from(module, module_path(module)) ||
        cache_from(module, module->executable ? "/proc/thread-self/exe" : module->descriptor_name))
        return;
    name_mapping(module, &link);
    cache_from(module, link.data);
}

void module_keep(const struct module *module)
{
    lock_acquire(&lock);
    cache(module);
    lock_release(&lock);
}

uint16_t module_id(struct module *module)
{
    if (module == NULL)
        return 0;
    if (__atomic_load_n(&module->id, __ATOMIC_ACQUIRE) != 0)
        return module->id;
    lock_acquire(&lock);
    if (module->id == 0 && last_id < UINT16_MAX) {
        module->segment->id = last_id + 1;
        if (keep_load_bias(last_id + 1, module->load_bias) && append(module)) {
            __atomic_store_n(logged_end, module, __ATOMIC_RELEASE);
            logged_end = &module->next_logged;
            __atomic_store_n(&module->id, ++last_id, __ATOMIC_RELEASE);
            if (!module->executable)
                cache(module);
        }
    }
    uint16_t id = module->id;

    lock_release(&lock);
    return id;
}

uintptr_t module_address(uint16_t id, uintptr_t address)
{
    return id == 0 ? address : address - load_biases[id / BIASES_IN_BLOCK][id % BIASES_IN_BLOCK];
}

// `gcc -static` makes no index of the unwind tables, and only the file says where they are.
static const uint8_t *index_frames(const struct module *module)
{
    struct elf_section section = elf_find_section("/proc/thread-self/exe", ".eh_frame");

    if (section.size == 0)
        section = elf_find_section(module_path(module), ".eh_frame");
    uintptr_t start = module->load_bias + section.address;

    if (section.size == 0 || start < module->start || start > module->end ||
        section.size > module->end - start)
        return NULL;
    size_t size = frame_tables_build((const uint8_t *)start, section.size, NULL, 0);
    uint8_t *tables = memory_map(size);

    if (tables != NULL)
        frame_tables_build((const uint8_t *)start, section.size, tables, size);
    return tables;
}

// From the auxiliary vector, which is right even before the loader has finished.
static struct module *create_executable(void)
{
    extern HIDDEN const ElfW(Ehdr) __ehdr_start;
    struct image image = {"", 0, (const ElfW(Phdr) *)getauxval(AT_PHDR), getauxval(AT_PHNUM)};
    bool is_static =
        (const char *)image.headers == (const char *)&__ehdr_start + __ehdr_start.e_phoff;

    for (const ElfW(Phdr) *header = image.headers; header < image.headers + image.header_count;
         header++) {
        if (header->p_type == PT_PHDR)
            image.load_bias = (uintptr_t)image.headers - header->p_vaddr;
        else if (is_static && header->p_type == PT_LOAD && header->p_offset == 0)
            image.load_bias = (uintptr_t)&__ehdr_start - header->p_vaddr;
    }
    struct module *module = create(&image, true);

    if (module != NULL && module->frame_tables == NULL && is_static)
        module->frame_tables = index_frames(module);
    return module;
}

void modules_prepare(const char *cache_directory, uint64_t cache_mb)
{
    binary_cache_use(cache_directory, cache_mb);
    if (executable == NULL)
        executable = create_executable();
    if (executable != NULL)
        cache(executable);
}

void modules_start(void)
{
    // At a fork, another thread may have been changing these.
    lock = (struct lock){0};
    arena = (struct arena){0};
    last_id = 0;
    for (logged_end = &logged; *logged_end != NULL; logged_end = &(*logged_end)->next_logged) {
        (*logged_end)->id = ++last_id;
        append(*logged_end);
    }
    if (executable == NULL)
        executable = create_executable();
    module_id(executable);
}
