#include "analyzer/elf/build_index.h"

#include <dirent.h>
#include <string.h>

#include "analyzer/base/memory.h"

static void add_file(struct build_index *index, const char *directory, const char *name)
{
    char *path = memory_format("%s/%s", directory, name);
    struct elf_file *file = elf_file_open(path, NULL);
    if (file && file->build_id.size) {
        struct bytes id = {arena_copy(&index->arena, file->build_id.data, file->build_id.size),
                           file->build_id.size};
        array_append(&index->files,
                     (struct indexed_file){arena_copy_string(&index->arena, path), id});
    }
    elf_file_close(file);
    free(path);
}

static void add_directory(struct build_index *index, const char *directory)
{
    struct dirent **entries = NULL;
    int count = scandir(directory, &entries, NULL, alphasort);
    for (int i = 0; i < count; i++) {
        add_file(index, directory, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
}

void build_index_find(struct build_index *index, const struct path_list *directories,
                      struct bytes build_id, struct path_list *found)
{
    for (size_t i = 0; !index->was_read && i < directories->paths.count; i++)
        add_directory(index, directories->paths.items[i]);
    index->was_read = true;
    array_each(file, &index->files) {
        if (file->build_id.size == build_id.size &&
            memcmp(file->build_id.data, build_id.data, build_id.size) == 0)
            array_append(&found->paths, file->path);
    }
}

void build_index_free(struct build_index *index)
{
    array_free(&index->files);
    arena_free(&index->arena);
}
