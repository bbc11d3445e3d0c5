#include "tests/unit/unit.h"

#include <string.h>

#include "runtime/os/event_kinds.c"
#include "runtime/os/seccomp.c"
#include "runtime/os/system.c"
#include "runtime/os/text.c"

static const char *names_in(const char *typed)
{
    static struct text names;
    struct event_list list;

    text_set(&names, event_list_parse(&list, typed) ? "" : "refused");
    text_add(&names, list.has_cpu_time ? "time;" : "");
    for (unsigned i = 0; i < list.count; i++) {
        text_add(&names, perf_event_name(list.events[i]));
        text_add(&names, ";");
    }
    return names.data;
}

UNIT_TEST(a_list_is_read_as_people_type_it)
{
    assert_string_equal(names_in(" Page_Faults , CS,,page faults "),
                        "page-faults;context-switches;");
    assert_string_equal(names_in("branches branch-misses branch-instructions"),
                        "branches;branch-misses;");
    assert_string_equal(names_in("cpu-cycles,task-clock"), "time;cycles;");
}

UNIT_TEST(one_unknown_name_spoils_a_list)
{
    static const char *const lists[] = {"", " ,", "cycle", "cycles2", "cycles,bugs", "cycles:u"};

    for (size_t i = 0; i < sizeof lists / sizeof *lists; i++)
        assert_string_equal(names_in(lists[i]), "refused");
}

UNIT_TEST(every_event_is_offered_and_has_its_own_number)
{
    for (unsigned i = 0; i < MOST_EVENTS; i++) {
        assert_int_equal(events[i].number, i + 1);
        assert_non_null(strstr(PERF_EVENT_NAMES, perf_event_name(&events[i])));
    }
}

UNIT_TEST(turns_that_were_missed_are_made_up)
{
    const uint64_t day_ns = UINT64_C(86400000000000);

    assert_int_equal(perf_event_scale(1000, 8000000, 8000000), 1000);
    assert_int_equal(perf_event_scale(1000, 8000000, 2000000), 4000);
    assert_int_equal(perf_event_scale(4000000000, 30 * day_ns, 20 * day_ns), 6000000000);
    assert_int_equal(perf_event_scale(1000, 8000000, 8000001), 1000);
    assert_int_equal(perf_event_scale(1000, 8000000, 0), 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_list_is_read_as_people_type_it),
        cmocka_unit_test(one_unknown_name_spoils_a_list),
        cmocka_unit_test(every_event_is_offered_and_has_its_own_number),
        cmocka_unit_test(turns_that_were_missed_are_made_up),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
