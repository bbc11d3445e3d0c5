// What the files of the JSON report share. Functions are named by their rows in the table.
#ifndef CPROF_EXPORT_JSON_PARTS_H
#define CPROF_EXPORT_JSON_PARTS_H

#include "analyzer/encode/json_writer.h"
#include "analyzer/views/functions.h"

// The keys "module", "file" and "line".
void json_source(struct json *json, const struct profile *profile, uint32_t module,
                 struct source source);

// The same for a site, which may be NONE; and "address" if it has no line.
void json_site(struct json *json, const struct profile *profile, uint32_t index);

// The keys "marks" and "counters".
void json_gauges(struct json *json, const struct profile *profile);

// The key "locks".
void json_locks(struct json *json, const struct profile *profile,
                const struct function_table *functions);

void json_ranks(struct json *json, const struct profile *profile,
                const struct function_table *functions, uint32_t metric);

#endif
