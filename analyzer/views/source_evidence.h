// Whether a text is the one that was compiled, as far as a profile can tell.
//
// clang records a checksum, which settles it. gcc records none, but the profile knows on which line
// each function is defined and called, and which lines have code.
#ifndef CPROF_VIEWS_SOURCE_EVIDENCE_H
#define CPROF_VIEWS_SOURCE_EVIDENCE_H

#include "analyzer/model/profile.h"
#include "analyzer/views/source_text.h"

enum clue_kind { CLUE_DEFINITION, CLUE_CALL, CLUE_CODE, CLUE_CHECKSUM };

struct clue {
    enum clue_kind kind;
    uint32_t module, line;
    const char *text; // the name of the function that is defined or called, or the checksum
};

// What the profile says of one recorded path.
struct file_clues {
    const char *file;
    ARRAY(struct clue) clues;
    uint32_t module; // the first that names it, or NONE
    bool has_several_modules;
};

struct source_evidence {
    const struct profile *profile;
    ARRAY(struct file_clues) files;
    struct map index;
};

struct source_match {
    bool is_identical;  // by its checksum
    bool is_confirmed;  // by that, or by names on their lines that not every program has
    bool has_any_name;  // on its line, if only `main`
    bool may_be_edited; // it has the functions' names, on whatever lines
    bool has_own_names; // and not just `main`
    char *difference;   // "main is not on line 3", or NULL if nothing speaks against it; allocated
};

struct source_evidence source_evidence_of(const struct profile *profile);
void source_evidence_free(struct source_evidence *evidence);

// Never NULL. `file` is one of the profile's strings.
const struct file_clues *clues_of(const struct source_evidence *evidence, const char *file);

// Two binaries may mean different files by one relative path. Gives `module` if that may be so, and
// else NONE, which stands for all of them here.
uint32_t source_scope(const struct source_evidence *evidence, const char *file, uint32_t module);

static inline bool clue_is_in_scope(const struct clue *clue, uint32_t scope)
{
    return scope == NONE || clue->module == scope;
}

struct source_match source_match(const struct file_clues *file, uint32_t scope,
                                 const struct source_text *text);

#endif
