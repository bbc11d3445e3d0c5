#include "runtime/store/file_system.h"

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/statfs.h>

#include "runtime/os/system.h"

enum { EXTENTS_AT_A_TIME = 8 };

static const struct {
    uint32_t magic;
    enum file_system file_system;
} kinds[] = {
    {0x6969, FILE_SYSTEM_NETWORK},           // NFS
    {0x0bd00bd0, FILE_SYSTEM_NETWORK},       // Lustre
    {0x47504653, FILE_SYSTEM_NETWORK},       // GPFS
    {0x19830326, FILE_SYSTEM_NETWORK},       // BeeGFS
    {0x00c36400, FILE_SYSTEM_NETWORK},       // Ceph
    {0xaad7aaea, FILE_SYSTEM_NETWORK},       // PanFS
    {0x18031977, FILE_SYSTEM_NETWORK},       // WekaFS
    {0xff534d42, FILE_SYSTEM_NETWORK},       // CIFS
    {0xfe534d42, FILE_SYSTEM_NETWORK},       // SMB2
    {0x5346414f, FILE_SYSTEM_NETWORK},       // OpenAFS
    {0x6b414653, FILE_SYSTEM_NETWORK},       // kAFS
    {0x58465342, FILE_SYSTEM_MAY_SHARE},     // XFS
    {0x794c7630, FILE_SYSTEM_MAY_SHARE},     // overlayfs, which hides what is under it
    {0x9123683e, FILE_SYSTEM_NEEDS_ROOM},    // btrfs
    {0x2fc12fc1, FILE_SYSTEM_COPY_ON_WRITE}, // ZFS
    {0xca451a4e, FILE_SYSTEM_COPY_ON_WRITE}, // bcachefs
    {0x3434, FILE_SYSTEM_COPY_ON_WRITE},     // NILFS
};

// It is read back, as btrfs may ignore the flag in silence.
static bool stop_copying_on_write(int descriptor)
{
    int flags = 0;

    if (SYSTEM(ioctl, descriptor, FS_IOC_GETFLAGS, &flags) != 0)
        return false;
    flags = (flags & ~(FS_COMPR_FL | FS_NOCOMP_FL)) | FS_NOCOW_FL;
    return SYSTEM(ioctl, descriptor, FS_IOC_SETFLAGS, &flags) == 0 &&
           SYSTEM(ioctl, descriptor, FS_IOC_GETFLAGS, &flags) == 0 && (flags & FS_NOCOW_FL);
}

static enum file_system kind_of(const struct statfs *status)
{
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++) {
        if ((uint32_t)status->f_type == kinds[i].magic)
            return kinds[i].file_system;
    }
    return FILE_SYSTEM_IN_PLACE;
}

enum file_system file_system_prepare(int descriptor)
{
    struct statfs status = {0};

    SYSTEM(fstatfs, descriptor, &status);
    return kind_of(&status) == FILE_SYSTEM_NEEDS_ROOM && !stop_copying_on_write(descriptor)
               ? FILE_SYSTEM_COPY_ON_WRITE
               : kind_of(&status);
}

enum file_system file_system_at(const char *directory)
{
    struct statfs status = {0};

    SYSTEM(statfs, directory, &status);
    return kind_of(&status);
}

bool file_system_shares_blocks(int descriptor)
{
    union {
        struct fiemap map;
        char room[sizeof(struct fiemap) + EXTENTS_AT_A_TIME * sizeof(struct fiemap_extent)];
    } request = {.map = {.fm_extent_count = EXTENTS_AT_A_TIME}};
    struct fiemap *map = &request.map;

    do {
        map->fm_length = FIEMAP_MAX_OFFSET - map->fm_start;
        if (SYSTEM(ioctl, descriptor, FS_IOC_FIEMAP, map) != 0)
            return false;
        for (uint32_t i = 0; i < map->fm_mapped_extents; i++) {
            if (map->fm_extents[i].fe_flags & FIEMAP_EXTENT_SHARED)
                return true;
            map->fm_start = map->fm_extents[i].fe_logical + map->fm_extents[i].fe_length;
        }
    } while (map->fm_mapped_extents == EXTENTS_AT_A_TIME);
    return false;
}

uint64_t file_system_room(int descriptor)
{
    struct statfs status = {0};

    return SYSTEM(fstatfs, descriptor, &status) == 0 ? status.f_bavail * status.f_bsize
                                                     : UINT64_MAX;
}
