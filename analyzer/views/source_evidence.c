#include "analyzer/views/source_evidence.h"

#include "analyzer/base/names.h"

#include <ctype.h>

enum {
    CLUES_PER_MISFIT = 10, // a text differs only if more than one clue in this many fails
    LONGEST_HEADING = 8,   // in lines, from a function's name to its opening brace
    MOST_SOUGHT = 16,      // names that are looked for in a whole text
};

static void add_clue(struct source_evidence *evidence, struct source source, enum clue_kind kind,
                     uint32_t module, const char *text)
{
    if (!source.file)
        return;

    uint32_t index =
        map_find_or_append(&evidence->index, (uintptr_t)source.file, 0, &evidence->files,
                           (struct file_clues){.file = source.file, .module = module});
    struct file_clues *file = &evidence->files.items[index];

    file->has_several_modules |= module != NONE && module != file->module;
    array_append(&file->clues, (struct clue){kind, module, source.line, text});
}

struct source_evidence source_evidence_of(const struct profile *profile)
{
    struct source_evidence evidence = {.profile = profile};
    const char **callees = memory_allocate(profile->sites.count, sizeof *callees);

    array_each(function, &profile->functions)
        add_clue(&evidence, function->source, CLUE_DEFINITION, function->module, function->name);
    array_each(edge, &profile->edges) {
        if (edge->site != NONE)
            callees[edge->site] =
                profile->functions.items[profile->paths.items[edge->callee].function].name;
    }
    array_each(site, &profile->sites) {
        const char *callee = callees[site - profile->sites.items];

        add_clue(&evidence, site->source, callee ? CLUE_CALL : CLUE_CODE, site->module, callee);
        if (site->inlining != NONE)
            add_clue(&evidence, site->innermost, CLUE_CODE, site->module, NULL);
    }
    array_each(function, &profile->inlined_functions)
        add_clue(&evidence, function->source, CLUE_DEFINITION, function->module, function->name);
    array_each(inlining, &profile->inlinings) {
        const struct inlined_function *callee =
            &profile->inlined_functions.items[inlining->function];

        add_clue(&evidence, inlining->call, CLUE_CALL, callee->module, callee->name);
    }
    array_each(checksum, &profile->checksums)
        add_clue(&evidence, (struct source){checksum->file, 0}, CLUE_CHECKSUM, checksum->module,
                 checksum->md5);
    array_each(function, &profile->covered_functions)
        add_clue(&evidence, function->source, CLUE_DEFINITION, NONE, function->name);
    array_each(line, &profile->covered_lines)
        add_clue(&evidence, line->source, CLUE_CODE, NONE, NULL);
    free(callees);
    return evidence;
}

void source_evidence_free(struct source_evidence *evidence)
{
    array_each(file, &evidence->files)
        array_free(&file->clues);
    array_free(&evidence->files);
    map_free(&evidence->index);
}

const struct file_clues *clues_of(const struct source_evidence *evidence, const char *file)
{
    static const struct file_clues none = {.module = NONE};
    uint32_t index = map_find(&evidence->index, (uintptr_t)file, 0);

    return index == NONE ? &none : &evidence->files.items[index];
}

uint32_t source_scope(const struct source_evidence *evidence, const char *file, uint32_t module)
{
    return file[0] != '/' && clues_of(evidence, file)->has_several_modules ? module : NONE;
}

// The word by which the source knows a function: "size" for `std::vector<int>::size`. Empty for an
// operator, a lambda or anything else that has none.
static const char *word_of(struct writer *room, const char *name, enum source_language language)
{
    writer_cut(room, 0);
    write_without_template_arguments(room, name);
    if (language == LANGUAGE_FORTRAN && room->bytes.count && array_last(&room->bytes) == '_')
        writer_cut(room, room->bytes.count - 1);

    const char *start = writer_text(room), *word = start + strlen(start);

    while (word > start && is_word_character(word[-1]))
        word--;
    return word == start || word[-1] == ':' || word[-1] == '~' ? word : "";
}

// NULL if the line lacks it.
static const char *find_word(const struct source_text *text, int64_t number, const char *word)
{
    char *(*find)(const char *, const char *) =
        text->language == LANGUAGE_FORTRAN ? strcasestr : strstr;
    const char *line = source_line_at(text, number), *found = line;

    while ((found = find(found, word)) && ((found > line && is_word_character(found[-1])) ||
                                           is_word_character(found[strlen(word)])))
        found++;
    return found;
}

enum presence { ABSENT, MENTIONED, DEFINED };

// Its parameters are the line's first bracket, and its body opens there or on the next line.
static bool looks_defined(const struct source_text *text, int64_t number, const char *after_name)
{
    const char *line = source_line_at(text, number), *next = source_line_at(text, number + 1);
    const char *bracket = after_name + strspn(after_name, " "), *mark = strpbrk(bracket, "{;");

    return *bracket == '(' && strpbrk(line, "(={#/") == bracket &&
           *(mark ?: next + strspn(next, " \t")) == '{';
}

static enum presence presence_of(const struct source_text *text, int64_t first, int64_t last,
                                 const char *word)
{
    enum presence presence = ABSENT;

    for (int64_t number = first; number <= last && presence != DEFINED; number++) {
        const char *found = find_word(text, number, word);

        if (found)
            presence = looks_defined(text, number, found + strlen(word)) ? DEFINED : MENTIONED;
    }
    return presence;
}

// As `TEST(Parser, Empty)` defines `TestBody`, and `int deflate(void)` may define `z_deflate`.
static bool macro_may_define(const char *line)
{
    line += strspn(line, " \t");
    if (*line == '\0' || *line == '/' || *line == '#')
        return false;
    if (strpbrk(line, "()"))
        return true;
    while (is_word_character(*line) || *line == ',' || *line == ' ')
        line++;
    return *line == '\0';
}

struct tally_of_clues {
    int64_t placed, sought, misplaced; // definitions
    int64_t lines, blank;              // lines that should have code
    int64_t own_names;                 // other than `main`, on their lines
    int64_t moved, own_moved, absent;  // of the misplaced
    int64_t checksums, other_checksums;
    const struct clue *first_misplaced, *first_blank;
};

// The compiler makes functions of its own, with reserved names; and without full debug information,
// a function's line is that of its opening brace.
static bool should_be_on_its_line(const struct source_text *text, const struct clue *clue,
                                  const char *word)
{
    return clue->kind == CLUE_DEFINITION && text->language == LANGUAGE_C && word[0] != '_' &&
           !(strchr(source_line_at(text, clue->line), '{') &&
             presence_of(text, (int64_t)clue->line - LONGEST_HEADING, clue->line, word) != ABSENT);
}

// gcc puts a member's definition where its scope starts, which may be some lines above its name.
static bool is_on_its_line(const struct source_text *text, const struct clue *clue,
                           const char *word)
{
    int64_t line = clue->line, last = line + LONGEST_HEADING;

    if (clue->kind == CLUE_DEFINITION && strstr(clue->text, "::")) {
        while (line < last && !find_word(text, line, word) &&
               strpbrk(source_line_at(text, line), ":<,#") &&
               !strpbrk(source_line_at(text, line), ";{}/"))
            line++;
    }
    return find_word(text, line, word);
}

static void weigh_name(struct tally_of_clues *tally, const struct source_text *text,
                       const struct clue *clue, const char *word)
{
    bool is_own = strcmp(word, "main") != 0;

    if (is_on_its_line(text, clue, word)) {
        tally->placed += clue->kind == CLUE_DEFINITION;
        tally->own_names += is_own;
        return;
    }
    if (!should_be_on_its_line(text, clue, word))
        return;

    bool is_sought = tally->sought++ < MOST_SOUGHT;
    enum presence presence =
        is_sought ? presence_of(text, 1, (int64_t)text->lines.count, word) : ABSENT;

    if (presence != DEFINED && macro_may_define(source_line_at(text, clue->line)))
        return;
    tally->first_misplaced = tally->first_misplaced ?: clue;
    tally->misplaced++;
    tally->moved += presence != ABSENT;
    tally->own_moved += presence != ABSENT && is_own;
    tally->absent += presence == ABSENT && is_sought;
}

static void weigh(struct tally_of_clues *tally, const struct source_text *text,
                  const struct clue *clue, struct writer *room)
{
    const char *line = source_line_at(text, clue->line);

    if (clue->kind == CLUE_CHECKSUM) {
        tally->checksums++;
        tally->other_checksums += strcmp(clue->text, text->md5) != 0;
    }
    if (clue->line == 0)
        return;
    tally->lines++;
    if (text->language == LANGUAGE_C ? line[strspn(line, " \t")] == '\0'
                                     : clue->line > text->lines.count) {
        tally->first_blank = tally->first_blank ?: clue;
        tally->blank++;
    }

    const char *word = clue->text ? word_of(room, clue->text, text->language) : "";

    if (*word != '\0')
        weigh_name(tally, text, clue, word);
}

struct source_match source_match(const struct file_clues *file, uint32_t scope,
                                 const struct source_text *text)
{
    struct tally_of_clues tally = {0};
    struct writer room = {0};
    char *difference = NULL;

    array_each(clue, &file->clues) {
        if (clue_is_in_scope(clue, scope))
            weigh(&tally, text, clue, &room);
    }

    bool is_identical = tally.checksums > 0 && tally.other_checksums == 0;
    const struct clue *misplaced = is_identical ? NULL : tally.first_misplaced;
    const struct clue *blank = is_identical ? NULL : tally.first_blank;

    if (misplaced && tally.misplaced * CLUES_PER_MISFIT > tally.placed + tally.misplaced)
        difference =
            memory_format("%s is not on line %u", word_of(&room, misplaced->text, text->language),
                          misplaced->line);
    else if (blank && tally.blank * CLUES_PER_MISFIT > tally.lines)
        difference = memory_format("line %u has no code", blank->line);
    else if (tally.other_checksums > 0)
        difference = memory_copy_string("its checksum differs");
    writer_finish(&room);
    return (struct source_match){
        .is_identical = is_identical,
        .is_confirmed = is_identical || (!difference && tally.own_names > 0),
        .has_any_name = tally.placed > 0,
        .may_be_edited = tally.absent <= tally.placed + tally.moved,
        .has_own_names = tally.own_names + tally.own_moved > 0,
        .difference = difference,
    };
}
