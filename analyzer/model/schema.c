#include "analyzer/model/schema.h"

// Each describes a field of ROW.
#define FIELD(title, member, rule, ...)                                                            \
    {                                                                                              \
        title, offsetof(ROW, member), sizeof((ROW *)0)->member, rule, __VA_ARGS__                  \
    }
#define MERGED(member, rule, ...) FIELD(#member, member, rule, __VA_ARGS__)
#define COLUMN(member, ...) MERGED(member, MERGE_FIRST, __VA_ARGS__)
#define KEY(member, ...) MERGED(member, MERGE_KEY, __VA_ARGS__)
#define SUM(member) MERGED(member, MERGE_SUM, AMOUNT)
#define MIN(member) MERGED(member, MERGE_MIN, AMOUNT)
#define MAX(member) MERGED(member, MERGE_MAX, AMOUNT)
#define ANY(member) MERGED(member, MERGE_OR, FLAG)

#define NUMBER .kind = COLUMN_NUMBER
#define SIGNED .kind = COLUMN_SIGNED
#define AMOUNT .kind = COLUMN_AMOUNT
#define FLAG .kind = COLUMN_FLAG
#define REAL .kind = COLUMN_REAL
#define METRIC .kind = COLUMN_METRIC, .target = TABLE(metrics)
#define STRING .kind = COLUMN_STRING
#define OPTIONAL_STRING STRING, .is_optional = true
#define WORD(list) .kind = COLUMN_WORD, .words = list
#define INDEX(table) .kind = COLUMN_INDEX, .target = TABLE(table)
#define OPTIONAL_INDEX(table) INDEX(table), .is_optional = true

const char *const function_kind_names[] = {[FUNCTION_NATIVE] = "native",
                                           [FUNCTION_REGION] = "region",
                                           [FUNCTION_GENERATED] = "generated",
                                           NULL};

const char *const wait_kind_names[] = {[WAIT_MUTEX] = "mutex",
                                       [WAIT_READ_LOCK] = "read",
                                       [WAIT_WRITE_LOCK] = "write",
                                       [WAIT_CONDITION] = "condition",
                                       NULL};

const char *const value_kind_names[] = {
    [VALUES_ONE] = "value", [VALUES_RANGE] = "range", [VALUES_REST] = "rest", NULL};

const char *const unit_names[] = {
    [UNIT_COUNT] = "count", [UNIT_NANOSECONDS] = "nanoseconds", [UNIT_BYTES] = "bytes", NULL};

const char *const ending_names[] = {
    [ENDING_EXIT] = "exit",       [ENDING_EXEC] = "exec",       [ENDING_ABRUPT] = "abrupt",
    [ENDING_RUNNING] = "running", [ENDING_UNKNOWN] = "unknown", NULL};

const char *const timing_names[] = {[TIMING_CYCLES] = "cycles",
                                    [TIMING_SAMPLES] = "samples",
                                    [TIMING_NONE] = "none",
                                    [TIMING_LIGHT] = "light",
                                    NULL};

const char *const sampler_names[] = {
    [SAMPLER_NONE] = "none", [SAMPLER_PERF] = "perf", [SAMPLER_TIMER] = "timer", NULL};

#define COLUMNS(...) ((const struct column_schema[]){__VA_ARGS__})
#define NAME_OF(array) #array
#define NAME(array) NAME_OF(array)

const struct table_schema schemas[TABLE_COUNT + 1] = {
#define ROW __typeof__(*((struct profile *)0)->ROWS.items)
#define SCHEMA(owner, topic, ...)                                                                  \
    [TABLE(ROWS)] = {                                                                              \
        NAME(ROWS), sizeof(ROW), COLUMNS(__VA_ARGS__), COUNT_OF(COLUMNS(__VA_ARGS__)),             \
        owner,      topic},
#include "analyzer/model/schema.inc"
#undef ROW

#define ROW struct profile
    [TABLE_COUNT] = {"profile", sizeof(ROW),
                     COLUMNS(COLUMN(complete, FLAG), COLUMN(shortened, OPTIONAL_INDEX(functions)),
                             COLUMN(pairs, OPTIONAL_INDEX(functions))),
                     .column_count = 3},
};
