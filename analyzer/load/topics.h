// The loader's part in the tables of model/topics.h: it calls each topic's recorder, and checks
// that the loaded profile has what the report needs.
#ifndef CPROF_LOAD_TOPICS_H
#define CPROF_LOAD_TOPICS_H

#include "analyzer/coverage/coverage.h"
#include "analyzer/load/request.h"
#include "analyzer/timeline/timeline.h"

// Zeroed, but for the first three.
struct topic_recorders {
    const struct load_request *request;
    uint32_t topics;
    bool is_joined; // the rows will be kept or joined with others, so no filter applies yet
    struct timeline timeline;
    struct coverage coverage;
};

// Of enum topic.
uint32_t topics_asked_for(const struct load_request *request);

// The first option given that keeps only some of a function's calls in a process, or NULL.
const char *filter_of_calls(const struct filter *filter);

// Whether any topic needs the image's records until topics_end_image.
bool topics_need_image(const struct topic_recorders *recorders, const struct image *image);

// Around the merging of the image that the resolver is in. `path` is its trace's.
void topics_begin_image(struct topic_recorders *recorders, struct resolver *resolver,
                        const char *path);
void topics_end_image(struct topic_recorders *recorders, struct resolver *resolver,
                      const char *path);

// Once all traces are merged, while their binaries are still open. Frees the recorders.
void topics_finish(struct topic_recorders *recorders, struct resolver *resolver);

// Fails if the pack cannot serve the request. Drops the tables that are not asked for.
bool topics_take_pack(struct profile *pack, const char *path, const struct load_request *request,
                      struct error *error);

// Gives the profile the topic's warnings. Fails if its tables have nothing to report.
bool topic_check(struct profile *profile, const struct load_request *request, struct error *error);

#endif
