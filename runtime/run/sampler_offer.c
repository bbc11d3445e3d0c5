#include "runtime/run/sampler_offer.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "runtime/os/identity.h"
#include "runtime/os/system.h"

enum { FIELD_COUNT = sizeof(struct sampler_offer) / sizeof(uint64_t) };

// The value is the fields in hexadecimal, each ended by a colon.
union fields {
    struct sampler_offer offer;
    uint64_t words[FIELD_COUNT];
};

static uint64_t namespace_id(const char *path)
{
    struct stat status = {0};

    SYSTEM(newfstatat, AT_FDCWD, path, &status, 0);
    return status.st_ino;
}

static uint64_t own_namespaces(void)
{
    return namespace_id("/proc/self/ns/pid") << 32 ^ namespace_id("/proc/self/ns/time");
}

void sampler_offer_write(struct text *value, uint32_t root, uint64_t hz, bool sees_kernel,
                         uint64_t messages)
{
    uint32_t pid = (uint32_t)SYSTEM(getpid, 0);
    union fields fields = {{pid, identity_start_time(pid), root, identity_start_time(root),
                            SYSTEM(geteuid, 0), own_namespaces(), hz, sees_kernel, messages}};

    text_cut(value, 0);
    for (size_t i = 0; i < FIELD_COUNT && fields.offer.start_time != 0; i++) {
        text_add_hex(value, fields.words[i], 1);
        text_add(value, ":");
    }
}

uint64_t sampler_offer_messages(void)
{
    struct stat status = {0};

    SYSTEM(fstat, STDERR_FILENO, &status);
    return (uint64_t)status.st_dev << 40 ^ status.st_ino;
}

static bool owns_its_files_in_proc(void)
{
    struct stat status = {0};

    return SYSTEM(newfstatat, AT_FDCWD, "/proc/self/stat", &status, 0) == 0 &&
           status.st_uid == SYSTEM(geteuid, 0);
}

struct sampler_offer sampler_offer_read(const char *value)
{
    union fields fields = {0};

    for (size_t i = 0; i < FIELD_COUNT && value != NULL; i++) {
        value = string_parse_number(value, 16, &fields.words[i]);
        value = value != NULL && *value == ':' ? value + 1 : NULL;
    }
    const struct sampler_offer *offer = &fields.offer;
    // Perf events end where an exec changes the user, unless root's own does so; and at an exec of
    // a file that may not be read, after which root owns the process's files in /proc.
    bool is_followed = value != NULL && offer->hz != 0 &&
                       (offer->user == 0 || offer->user == (uint64_t)SYSTEM(geteuid, 0)) &&
                       owns_its_files_in_proc() &&
                       identity_is_self_or_ancestor((uint32_t)offer->root, offer->root_start_time);

    return is_followed ? *offer : (struct sampler_offer){0};
}

bool sampler_offer_holds(const struct sampler_offer *offer)
{
    return offer->start_time != 0 &&
           identity_start_time((uint32_t)offer->pid) == offer->start_time &&
           own_namespaces() == offer->namespaces;
}
