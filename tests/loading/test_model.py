"""Figures, against traces whose right answers are known exactly."""
import random
from collections import Counter

import pytest

from support.trace_writer import (BUFFERED, DROPPED, EMIT, EXITED, FIRST, LEX, MAIN, PARSE,
                                  SHORTENED, STAND_IN, Trace, compiler_trace, counters, named,
                                  open_call)


def figures(profile, address, *keys):
    return tuple(profile[named(address)][key] for key in keys)


def warnings(profile):
    return "\n".join(profile.data["warnings"])


def test_functions_add_up_over_their_paths(work):
    compiler_trace().write(work)
    profile = work.profile()
    keys = "calls", "self_ns", "total_ns", "min_ns", "mean_ns", "max_ns"
    assert figures(profile, LEX, *keys) == (50, 450_000, 450_000, 1_000, 9_000, 90_000)
    assert figures(profile, PARSE, *keys) == (2, 200_000, 600_000, 250_000, 300_000, 350_000)
    assert profile.edges == {(None, named(MAIN)): 1, (named(MAIN), named(PARSE)): 2,
                             (named(MAIN), named(EMIT)): 1, (named(PARSE), named(LEX)): 40,
                             (named(EMIT), named(LEX)): 10}
    assert profile.data["complete"] and not profile.data["warnings"]
    assert (profile.data["total_ns"], profile.data["overhead_ns"]) == (1_000_000, 200_000)
    (thread,) = profile.data["threads"]
    assert (thread["name"], thread["wall_ns"], thread["cpu_ns"]) == ("worker", 1_200_000, 900_000)


def test_ticks_become_nanoseconds(work):
    compiler_trace(femtoseconds_per_tick=250_000).write(work)
    assert figures(work.profile(), LEX, "self_ns", "max_ns") == (112_500, 22_500)


def test_recursion_counts_once_for_each_stack(work):
    trace = Trace()
    thread = trace.thread()
    main = thread.call(0, MAIN, counters(1, 10, 1000))
    parse = thread.call(main, PARSE, counters(1, 90, 990))
    lex = thread.call(parse, LEX, counters(1, 100, 900))
    again = thread.call(lex, PARSE, counters(9, 500, 4000, 50, 800))
    thread.call(again, LEX, counters(8, 300, 3000, 60, 700), context=lex)
    trace.write(work)
    profile = work.profile()
    assert figures(profile, PARSE, "calls", "self_ns", "total_ns") == (10, 590, 990)
    assert figures(profile, LEX, "calls", "self_ns", "total_ns") == (9, 400, 900)
    assert profile.edges[named(PARSE), named(LEX)] == 9
    assert max(edge["total_ns"] for edge in profile.data["edges"]) == 1000


def test_negative_self_time_is_taken_from_callers(work):
    trace = Trace()
    thread = trace.thread()
    main = thread.call(0, MAIN, counters(1, 1000, 950))
    parse = thread.call(main, PARSE, counters(1, 30, -50))
    thread.call(parse, LEX, counters(100, -80, -80, -3, 2))
    trace.write(work)
    profile = work.profile()
    assert [profile[named(each)]["self_ns"] for each in (MAIN, PARSE, LEX)] == [950, 0, 0]
    assert figures(profile, LEX, "min_ns", "mean_ns", "max_ns") == (0, 0, 0)


def test_records_of_one_path_merge_before_clamping(work):
    trace = Trace()
    thread = trace.thread()
    main = thread.call(0, MAIN, counters(1, 1000, 1020))
    lex = thread.call(main, LEX, counters(1, -80, 20))
    thread.call(lex, LEX, counters(5, 100), context=lex)
    trace.write(work)
    profile = work.profile()
    assert (profile[named(MAIN)]["self_ns"], profile[named(LEX)]["self_ns"]) == (1000, 20)


def test_open_calls_last_until_the_last_moment_known(work):
    trace = Trace(flags=FIRST, last=2000)
    thread = trace.thread(ended=False, last=1000, current=2)
    main = thread.call(0, MAIN, open_call(400))
    thread.call(main, PARSE, counters(3, 600, 500, 200, 300))
    trace.thread(last=5000).call(0, EMIT, counters(1, 5000))
    trace.write(work)
    profile = work.profile()
    assert figures(profile, MAIN, "self_ns", "total_ns", "min_ns") == (400, 5000, 5000)
    assert figures(profile, PARSE, "self_ns", "min_ns", "max_ns") == (4600, 200, 4100)
    assert profile.data["complete"]
    assert profile.data["processes"][0]["ending"] == "abrupt"
    assert "app (pid 100) did not reach a normal exit" in work.analyze("trace.bin").stdout


def shortened_trace(recursive=False, **thread_fields):
    """main calls parse, which calls lex, whose callees are past the budget."""
    trace = Trace()
    thread = trace.thread(**thread_fields)
    main = thread.call(0, MAIN, counters(1, 100, 1000))
    parse = thread.call(main, PARSE, counters(2, 200, 900, 400, 500))
    stand_in = thread.call(0, LEX, open_call(0, calls=0), flags=STAND_IN)
    thread.call(parse, LEX, counters(7, 700), context=stand_in, flags=SHORTENED)
    if recursive:
        thread.call(parse, PARSE, counters(1, 0, 300), context=parse)
    return trace


def test_totals_above_shortened_paths_are_exact_outside_cycles(work):
    shortened_trace().write(work)
    profile = work.profile()
    assert figures(profile, MAIN, "total_ns", "total_is_lower_bound") == (1000, False)
    assert figures(profile, PARSE, "total_ns", "total_is_lower_bound") == (900, False)
    assert profile.edges[named(PARSE), named(LEX)] == profile.calls[named(LEX)] == 7
    assert len(profile.edges) == 3
    assert profile.data["complete"] and "budget of 1,000 records" in warnings(profile)
    folded = work.analyze("--format", "folded", "trace.bin").stdout
    assert f"[shortened];{named(LEX)} 700\n" in folded


def test_totals_in_cycles_above_shortened_paths_are_marked(work):
    shortened_trace(recursive=True).write(work)
    profile = work.profile()
    assert figures(profile, MAIN, "total_ns", "total_is_lower_bound") == (1000, False)
    assert figures(profile, PARSE, "total_ns", "total_is_lower_bound") == (500, True)
    assert not profile[named(LEX)]["total_is_lower_bound"]
    text = work.analyze("trace.bin").stdout
    assert ">500 ns" in text and "> A lower bound" in text


def test_open_calls_above_shortened_paths_are_marked(work):
    shortened_trace(ended=False, current=4).write(work)
    assert work.profile()[named(MAIN)]["total_is_lower_bound"]


def test_dropped_calls_are_visible_and_explained(work):
    trace = Trace(dropped_calls=5, losses=1 | 4, loss_errno=28, lost_children=2)
    trace.thread(dropped=counters(1000, 700)).call(0, MAIN, counters(1, 300, 1000))
    trace.write(work)
    profile = work.profile()
    assert not profile.data["complete"] and profile.data["dropped_calls"] == 1005
    assert (profile["[dropped]"]["self_ns"], profile["[dropped]"]["calls"]) == (700, 1000)
    assert figures(profile, MAIN, "total_ns", "total_is_lower_bound") == (1000, False)
    for words in ("dropped 1,005 calls", "could not grow", "No space left", "depth limit of 5,000",
                  "2 children"):
        assert words in warnings(profile)


def test_an_open_dropped_call_gets_its_time(work):
    trace = Trace(flags=FIRST, last=900)
    trace.thread(ended=False, last=100, current=DROPPED, dropped=open_call(50))
    trace.write(work)
    assert work.profile()["[dropped]"]["self_ns"] == 850


@pytest.mark.parametrize("flags, complete", [(BUFFERED, False), (BUFFERED | EXITED, True)])
def test_batches_are_whole_only_after_a_normal_exit(work, flags, complete):
    compiler_trace(flags=FIRST | flags).write(work)
    assert work.profile().data["complete"] == complete


@pytest.mark.parametrize("spread, doubt_per_call", [(6, 20), (24, 24)])
def test_doubt_follows_calls_and_calibration(work, spread, doubt_per_call):
    trace = Trace()
    thread = trace.thread(costs=(15, 25, spread))
    main = thread.call(0, MAIN, counters(1, 500_000, 501_000))
    thread.call(main, LEX, counters(1000, 1000))
    trace.write(work)
    profile = work.profile()
    assert profile[named(LEX)]["doubt_ns"] == 1000 * doubt_per_call
    assert profile[named(MAIN)]["doubt_ns"] == 1001 * doubt_per_call
    text = work.analyze("trace.bin").stdout
    assert "~1.00 us" in text and "~500 us" not in text and "too short to time" in text


@pytest.mark.parametrize("seed", range(5))
def test_random_trees_agree_with_a_plain_sum(work, seed):
    chance = random.Random(seed)
    trace = Trace(batch=7)
    totals, calls = Counter(), Counter()
    for _ in range(3):
        thread = trace.thread()
        stacks = [()]
        for _ in range(200):
            parent = chance.randrange(len(stacks))
            callee, count, time = (chance.randint(1, most) for most in (12, 50, 10_000))
            thread.call(parent, callee, counters(count, time), site=chance.randint(1, 3))
            stacks.append((*stacks[parent], named(callee)))
            totals.update(dict.fromkeys(stacks[-1], time))
            calls[named(callee)] += count
    trace.write(work)
    profile = work.profile()
    assert {each["name"]: each["total_ns"] for each in profile.functions} == totals
    assert profile.calls == calls
    assert all(each["min_ns"] <= each["mean_ns"] <= each["max_ns"] for each in profile.functions)


def test_a_path_may_be_very_deep(work):
    trace = Trace()
    thread = trace.thread()
    for depth in range(100_000):
        thread.call(depth, 1 + depth % 50, counters(1, depth == 99_999), flags=SHORTENED)
    trace.write(work)
    assert work.profile()[named(1)]["total_ns"] == 1
    assert work.analyze("--format", "folded", "trace.bin").stdout.count(";") == 99_999
    assert len(work.analyze("--format", "flamegraph", "trace.bin").stdout) < 500_000
