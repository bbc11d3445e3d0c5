// Which processes without hooks belong in a profile, and what it must say of them.
//
// A run with hooks is about those. Its shells and other launchers are left out, unless they took
// real time: the report would otherwise hide where that went.
#ifndef CPROF_LOAD_WITHOUT_HOOKS_H
#define CPROF_LOAD_WITHOUT_HOOKS_H

#include "analyzer/model/profile.h"
#include "analyzer/read/image.h"
#include "analyzer/read/inputs.h"

// As far as their headers tell, which a first trace's that is shared with a sampler does not.
bool inputs_have_hooks(const struct inputs *inputs);

// An image that has neither recorded anything nor been sampled is neither.
bool image_has_hooks(const struct image *image);
bool image_lacks_hooks(const struct image *image);

// Whether a sampled process has a trace of its own. One that has lost its environment does not
// tell the sampler so.
bool image_is_superseded(const struct image *image, const struct inputs *inputs);

// Whether it has no hooks, and too little CPU time to be shown beside processes that have.
bool image_is_launcher(const struct image *image);

// What the sampler has missed is no loss to a run that `has_hooks`.
void warn_of_sampling(struct profile *profile, const struct image *image, const char *path,
                      bool has_hooks);

// Once all are loaded. The timer gives a process no trace before it has run for some time.
void warn_of_small_processes(struct profile *profile, const struct inputs *inputs);

#endif
