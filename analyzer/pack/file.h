// Packs: whole profiles in files that need no binaries. See docs/pack-format.md.
#ifndef CPROF_PACK_FILE_H
#define CPROF_PACK_FILE_H

#include "analyzer/base/error.h"
#include "analyzer/base/writer.h"
#include "analyzer/model/profile.h"

// Equal profiles give equal bytes.
void pack_write(struct writer *out, const struct profile *profile);

// The profile has no rows but metrics. All or nothing: after a success it keeps every promise of
// profile.h, whatever the file held. In either case the caller frees it.
bool pack_read(struct profile *profile, const char *path, struct error *error);

#endif
