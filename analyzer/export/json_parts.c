#include "analyzer/export/json_parts.h"

#include "analyzer/views/locks.h"

void json_source(struct json *json, const struct profile *profile, uint32_t module,
                 struct source source)
{
    json_string(json, "module", module == NONE ? NULL : profile->modules.items[module].name);
    json_string(json, "file", source.file);
    json_integer(json, "line", source.line);
}

void json_site(struct json *json, const struct profile *profile, uint32_t index)
{
    static const struct site unknown = {.module = NONE};
    const struct site *site = index == NONE ? &unknown : &profile->sites.items[index];

    json_source(json, profile, site->module, site->source);
    if (site != &unknown && !site->source.file)
        json_address(json, "address", site->address);
}

static void write_gauges(struct json *json, const struct profile *profile, bool of_counters)
{
    json_open(json, of_counters ? "counters" : "marks", '[');
    array_each(gauge, &profile->gauges) {
        if (gauge->is_counter != of_counters)
            continue;
        json_open(json, NULL, '{');
        json_string(json, "name", gauge->name);
        json_integer(json, "process", gauge->process);
        json_integer(json, "count", gauge->count);
        if (of_counters) {
            json_integer(json, "last", gauge->last);
            json_optional(json, "min", !profile->lacks_extremes, gauge->min);
            json_optional(json, "max", !profile->lacks_extremes, gauge->max);
        }
        json_close(json, '}');
    }
    json_close(json, ']');
}

void json_gauges(struct json *json, const struct profile *profile)
{
    write_gauges(json, profile, false);
    write_gauges(json, profile, true);
}

static void write_waiting(struct json *json, const struct profile *profile, struct waiting waiting)
{
    json_integer(json, "waits", waiting.count);
    json_integer(json, "wait_ns", waiting.ns);
    json_optional(json, "max_ns", !profile->lacks_extremes, waiting.longest_ns);
}

static void write_waiter(struct json *json, const struct profile *profile,
                         const struct function_table *functions, const struct waiter *waiter)
{
    const struct path *paths = profile->paths.items;

    json_open(json, NULL, '{');
    json_string(json, "kind", wait_kind_names[waiter->first->kind]);
    json_open(json, "stack", '[');
    for (uint32_t path = waiter->first->path; path != NONE; path = paths[path].parent)
        json_integer(json, NULL, functions->row_of[paths[path].function]);
    json_close(json, ']');
    json_site(json, profile, waiter->first->site);
    write_waiting(json, profile, waiter->waiting);
    json_close(json, '}');
}

void json_locks(struct json *json, const struct profile *profile,
                const struct function_table *functions)
{
    struct lock_table table;

    lock_table_build(&table, profile);
    json_open(json, "locks", '[');
    array_each(lock, &table.locks) {
        uint32_t module = lock->first->module;
        char *name = lock_name(profile, lock);

        json_open(json, NULL, '{');
        json_string(json, "name", name);
        json_string(json, "type", lock_type(lock));
        json_string(json, "module", module == NONE ? NULL : profile->modules.items[module].name);
        json_optional(json, "process", lock->process != NONE, lock->process);
        json_address(json, "address", lock->first->address);
        write_waiting(json, profile, lock->waiting);
        json_open(json, "waiters", '[');
        for (size_t index = 0; index < lock->waiter_count; index++)
            write_waiter(json, profile, functions,
                         &table.waiters.items[lock->first_waiter + index]);
        json_close(json, ']');
        json_close(json, '}');
        free(name);
    }
    json_close(json, ']');
    lock_table_free(&table);
}
