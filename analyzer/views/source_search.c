// A place that the user or the compiler named is taken at its word, and flagged if the text there
// does not fit. Any other place is a guess, which needs evidence: many files share a name.
#include "analyzer/views/source_search.h"

#include "analyzer/base/names.h"

// These bound the search for a path with very many parts.
enum { MOST_TAILS = 16, MOST_ANCESTORS = 8 };

// The search for one file.
struct quest {
    struct source_search *search;
    const char *file;
    const struct file_clues *clues;
    uint32_t scope;
    struct source_choice best;
};

struct source_search source_search_of(const struct profile *profile, struct source_map map)
{
    return (struct source_search){.evidence = source_evidence_of(profile), .map = map};
}

void source_search_free(struct source_search *search)
{
    array_each(text, &search->texts) {
        source_text_free(*text);
        free(*text);
    }
    array_free(&search->texts);
    array_free(&search->found);
    map_free(&search->text_index);
    map_free(&search->found_index);
    map_free(&search->move_index);
    string_pool_free(&search->strings);
    source_evidence_free(&search->evidence);
}

// NULL if nothing is there.
static const struct source_text *text_at(struct source_search *search, const char *path)
{
    char *real = source_check_file(path) == 0 ? realpath(path, NULL) : NULL;
    const char *key = intern(&search->strings, real);

    free(real);
    if (!key)
        return NULL;

    uint32_t *slot = map_slot(&search->text_index, (uintptr_t)key, 0);

    if (*slot == NONE) {
        struct source_text *text = memory_allocate(1, sizeof *text);

        *text = source_text_read(key, search->map, search->evidence.profile->checksums.count > 0);
        *slot = array_append(&search->texts, text);
    }
    return search->texts.items[*slot];
}

// Without "." and "..", which may lead through a build directory that is gone.
static const char *simplified(struct source_search *search, const char *path)
{
    struct writer result = {0};
    size_t kept = 0; // what ".." cannot take back

    for (const char *part = path; *part != '\0';) {
        size_t size = strcspn(part, "/"), whole = size + (part[size] == '/');
        bool goes_up = starts_with(part, "../");

        if (goes_up && result.bytes.count > kept) {
            do
                writer_cut(&result, result.bytes.count - 1);
            while (result.bytes.count > kept && array_last(&result.bytes) != '/');
        } else if (part == path ? !starts_with(part, "./") : size > 0 && !starts_with(part, "./")) {
            write_bytes(&result, part, whole);
            kept = goes_up || size == 0 ? result.bytes.count : kept;
        }
        part += whole;
    }

    const char *simple = intern(&search->strings, writer_text(&result));

    writer_finish(&result);
    return simple;
}

static const char *joined(struct source_search *search, const char *directory, const char *path)
{
    if (*directory == '\0' || strcmp(directory, ".") == 0)
        return intern(&search->strings, path + strspn(path, "/"));
    return intern_format(&search->strings, "%s%s%s", directory, *path && *path != '/' ? "/" : "",
                         path);
}

// What follows the rule's OLD in `file`, or NULL if the rule is for another directory.
static const char *after_rule(const char *rule, const char *file)
{
    size_t size = strcspn(rule, "=");

    while (size > 0 && rule[size - 1] == '/')
        size--;
    if (size == 0 || (size == 1 && rule[0] == '.' && file[0] != '/'))
        return file;
    return strncmp(file, rule, size) == 0 && (file[size] == '/' || file[size] == '\0') ? file + size
                                                                                       : NULL;
}

// Whether another file, whose path also starts with the first `size` bytes of the one sought, is
// confirmed under `base`. That vouches for a header in which only inlined code is.
static bool has_moved_with_others(struct quest *quest, size_t size, const char *base)
{
    struct source_search *search = quest->search;
    uint32_t *slot =
        map_slot(&search->move_index, (uintptr_t)intern_bytes(&search->strings, quest->file, size),
                 (uintptr_t)intern(&search->strings, base));

    if (*slot != NONE)
        return *slot;
    *slot = false;
    array_each(other, &search->evidence.files) {
        if (*slot || strncmp(other->file, quest->file, size) != 0 ||
            (other->file[0] == '/') != (quest->file[0] == '/'))
            continue;

        const struct source_text *text =
            text_at(search, simplified(search, joined(search, base, other->file + size)));

        if (text && text->bytes) {
            struct source_match match = source_match(other, NONE, text);

            *slot = match.is_confirmed;
            free(match.difference);
        }
    }
    return *slot;
}

// `base` stands for the recorded path up to `tail`. It is NULL for a place that was named.
static enum source_rank rank_of(struct quest *quest, const struct source_text *text,
                                const struct source_match *match, const char *base,
                                const char *tail)
{
    if (!base)
        return match->difference ? RANK_NAMED_BUT_DIFFERENT : RANK_RIGHT;
    if (match->is_confirmed)
        return RANK_RIGHT;

    bool is_whole = tail == quest->file;
    bool is_vouched_for = has_moved_with_others(quest, tail - quest->file, base);

    if (!match->difference)
        return is_vouched_for                    ? RANK_RIGHT
               : is_whole || match->has_any_name ? RANK_UNCONFIRMED
                                                 : RANK_OTHER_FILE;
    return text->modified_unix_ns >
                       source_built_unix_ns(&quest->best, quest->search->evidence.profile) &&
                   match->may_be_edited && (is_whole || is_vouched_for || match->has_own_names)
               ? RANK_EDITED
               : RANK_OTHER_FILE;
}

// Returns whether a file is there.
static bool try_place(struct quest *quest, const char *path, const char *base, const char *tail)
{
    struct source_search *search = quest->search;
    struct source_choice candidate = {
        .file = quest->file, .module = quest->best.module, .rank = RANK_FORBIDDEN, .path = path};

    if (quest->best.rank == RANK_RIGHT)
        return false;
    candidate.text = text_at(search, path);
    if (!candidate.text && (candidate.path = simplified(search, path)) != path)
        candidate.text = text_at(search, candidate.path);
    if (!candidate.text ||
        (base && tail != quest->file && candidate.text->fault == SOURCE_NOT_CODE))
        return false;
    if (candidate.text->bytes) {
        struct source_match match = source_match(quest->clues, quest->scope, candidate.text);

        candidate.rank = rank_of(quest, candidate.text, &match, base, tail);
        candidate.difference = intern(&search->strings, match.difference);
        candidate.is_identical = match.is_identical;
        free(match.difference);
    }
    if (candidate.rank > quest->best.rank)
        quest->best = candidate;
    return true;
}

static bool try_rule(struct quest *quest, const char *rule, const char *file)
{
    const char *rest = after_rule(rule, file);

    return rest && try_place(quest, joined(quest->search, strchr(rule, '=') + 1, rest), NULL, NULL);
}

// The binary is often in the tree that it was built from, and the user may be in another copy.
static void try_near_binary(struct quest *quest, const char *tail)
{
    char *directory = memory_copy_string(quest->best.module->path), *slash;

    for (int level = 0;
         level < MOST_ANCESTORS && (slash = strrchr(directory, '/')) && slash > directory;
         level++) {
        *slash = '\0';
        try_place(quest, joined(quest->search, directory, tail), directory, tail);
    }
    free(directory);
}

// A prefix map may have rewritten both the compiler's directory and the file's name, which then
// starts in the middle of the recorded path. In a tree that moved, any start may be the wrong one.
static void try_tail(struct quest *quest, const char *tail)
{
    struct source_search *search = quest->search;

    for (size_t index = 0; index < search->map.count; index++) {
        const char *rule = search->map.rules[index], *rest = after_rule(rule, quest->file);
        const char *base = strchr(rule, '=') + 1;

        if (rest && rest <= tail)
            try_place(quest, joined(search, base, tail), base, tail);
    }
    if (quest->best.module)
        try_near_binary(quest, tail);
    try_place(quest, joined(search, ".", tail), ".", tail);
}

static void try_all_places(struct quest *quest)
{
    struct source_search *search = quest->search;
    const char *file = quest->file;
    size_t slashes = 0;

    for (size_t index = 0; index < search->map.count; index++) {
        if (try_rule(quest, search->map.rules[index], file) ||
            try_rule(quest, search->map.rules[index], simplified(search, file)))
            return;
    }
    if (file[0] == '/')
        try_place(quest, intern(&search->strings, file), NULL, NULL);
    else
        try_tail(quest, file);
    for (const char *slash = file; (slash = strchr(slash, '/')); slash++)
        slashes++;
    for (const char *slash = file; quest->best.rank < RANK_RIGHT && (slash = strchr(slash, '/'));
         slash++) {
        if (slashes-- <= MOST_TAILS)
            try_tail(quest, slash + 1);
    }
}

static struct found_source find(struct source_search *search, const char *file, uint32_t scope)
{
    struct quest quest = {search, file, clues_of(&search->evidence, file), .scope = scope};

    array_each(clue, &quest.clues->clues) {
        if (clue->module == NONE || !clue_is_in_scope(clue, scope))
            continue;

        const struct module *module = &search->evidence.profile->modules.items[clue->module];

        if (!quest.best.module || module->built_unix_ns < quest.best.module->built_unix_ns)
            quest.best.module = module;
    }
    quest.best.file = file;
    try_all_places(&quest);
    return source_finding(&quest.best, search->evidence.profile, &search->strings, search->map);
}

struct found_source source_find(struct source_search *search, const char *file, uint32_t module)
{
    uint32_t scope = source_scope(&search->evidence, file, module);
    uint32_t index = map_find_or_append(&search->found_index, (uintptr_t)file, scope,
                                        &search->found, find(search, file, scope));

    return search->found.items[index];
}
