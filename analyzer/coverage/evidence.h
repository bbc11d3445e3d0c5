// All that any number of traces say about which code ran. Zeroed, it holds nothing.
#ifndef CPROF_COVERAGE_EVIDENCE_H
#define CPROF_COVERAGE_EVIDENCE_H

#include "analyzer/coverage/sightings.h"
#include "analyzer/resolve/resolver.h"

struct module_evidence {
    struct sightings blocks;  // by their hooks' return addresses
    struct sightings entries; // likewise; a call that was open at a fork or a pause counts 0
    struct sightings places;  // inside instructions that ran, hooks or not
};

struct evidence {
    struct resolver *resolver;
    ARRAY(struct module_evidence) modules; // like the profile's
    struct sightings functions;            // calls, with the profile's index for an address
    unsigned doubts;                       // that apply to all code
    bool has_vanished;                     // some process did not exit, perhaps because of an exec
};

// Once the image that the resolver is in is merged. `path` is its trace's.
void evidence_add_image(struct evidence *evidence, struct resolver *resolver, const char *path);

void evidence_free(struct evidence *evidence);

#endif
