"""From a light trace to a profile: threads, markers, filters and packs, with exact figures."""
import struct
from collections import Counter

import pytest

from support import TESTS
from support.trace_writer import (BY_PERF, EMIT, EXITED, FIRST, LEX, LIBRARY, LIGHT, MAIN, MS,
                                  OF_SAMPLER, PARSE, POOL, RECORDS, SAMPLED_OUTSIDE, TAIL,
                                  THREAD_NAME, GroupMember, Trace, light_trace, named,
                                  waiting_trace)

NAMES = {named(MAIN): "main", named(PARSE): "parse", named(LEX): "lex", named(EMIT): "emit",
         named(POOL): "pool"}
PAIRS = {(None, "main"): 1, ("main", "parse"): 2, ("parse", "lex"): 40, ("main", "emit"): 1,
         ("emit", "lex"): 10}


def pairs(profile):
    return {(NAMES.get(caller, caller), NAMES.get(callee, callee)): calls
            for (caller, callee), calls in profile.edges.items() if calls}


def stacks(work, *options):
    """In milliseconds."""
    text = work.analyze("--format", "folded", *options).stdout
    for name, short in NAMES.items():
        text = text.replace(name, short)
    return {stack: int(ns) / MS for stack, ns in map(str.split, text.splitlines())}


def pattern(address):
    return f"{address:#x}$"


def test_the_program_and_the_sampler_make_one_thread(work):
    trace = light_trace()
    trace.threads[0].given_name = trace.given_name(THREAD_NAME, b"compiler")
    trace.write(work)
    profile = work.profile()
    assert pairs(profile) == PAIRS
    assert stacks(work, "trace.bin") == {"main;parse;lex": 40, "main;emit": 20, "main;emit;lex": 12,
                                         "[cut];lex": 3, "[unsampled]": 5}
    assert stacks(work, "trace.bin", "--metric", "wait") == {"main;emit": 4, "[waiting]": 6}
    (thread,) = profile.data["threads"]
    assert (thread["name"], thread["sampler"], thread["samples"]) == ("compiler", "perf", 73)
    assert thread["total_cpu_ns"] + thread["overhead_ns"] == thread["cpu_ns"] == 90 * MS
    assert profile.data["rooted_share"] == pytest.approx(72 / 75, abs=1e-3)
    assert profile.data["complete"]


def add_thread(trace, tid, start, last, kind=None, **fields):
    thread = trace.thread(start=start * MS, last=last * MS, **fields)
    if kind:
        thread = trace.threads[-1] = kind(**vars(thread))
    thread.tid = tid
    return thread


def test_threads_are_matched_by_tid_and_time_and_groups_are_joined(work):
    trace = Trace(timing=LIGHT, flags=FIRST | EXITED | SAMPLED_OUTSIDE, last=2000 * MS)
    outside = dict(sampler=OF_SAMPLER | BY_PERF, cpu_ns=10 * MS)
    add_thread(trace, 7, 1000, 1010, **outside).stack(POOL, cpu=7 * MS)
    add_thread(trace, 7, 1, 9, GroupMember, name=b"early").pair(0, POOL, 2)
    add_thread(trace, 8, 21, 29, GroupMember, name=b"heir")
    add_thread(trace, 7, 1001, 1009, name=b"late").pair(0, POOL, 1)
    add_thread(trace, 8, 20, 30, GroupMember, **outside).stack(POOL, cpu=9 * MS)
    add_thread(trace, 9, 40, 50, GroupMember, name=b"hookless", **outside)
    add_thread(trace, 7, 0, 10, **outside).stack(POOL, cpu=8 * MS)
    add_thread(trace, 6, 0, 10, name=b"alone", **outside).stack(POOL, cpu=6 * MS)
    trace.write(work)
    threads = work.profile().data["threads"]
    assert {thread["name"]: (threads[thread["counted_in"]]["name"], thread["calls"],
                             thread["total_cpu_ns"] // MS, thread["unseen_ns"] // MS)
            for thread in threads} == {
        "heir": ("heir", 2, 30, 13), "early": ("heir", 0, 0, 0), "hookless": ("heir", 0, 0, 0),
        "late": ("late", 1, 10, 3), "alone": ("alone", 0, 10, 4)}


@pytest.mark.parametrize("flags, is_whole", [(SAMPLED_OUTSIDE, True), (0, False)])
def test_only_a_trace_with_two_writers_has_unwritten_room(work, flags, is_whole):
    trace = light_trace(flags=FIRST | flags)
    trace.other_segments.append((99, 0, bytes(200)))
    data = trace.to_bytes()
    (room,) = trace.offsets_of(99)
    data[room:room + 16] = bytes(16)
    (work.path / "trace.bin").write_bytes(data)
    profile = work.profile()
    assert (pairs(profile), profile.data["complete"]) == (PAIRS, is_whole)


def test_the_callees_of_lost_frames_keep_their_time(work):
    trace = light_trace(batch=2)
    data = trace.to_bytes()
    struct.pack_into("<I", data, trace.offsets_of(RECORDS)[5] + 12, 0)
    (work.path / "trace.bin").write_bytes(data)
    assert stacks(work, "trace.bin")["[damaged];lex"] == 40
    assert not work.profile().data["complete"]


@pytest.mark.parametrize("other_way, stack", [(False, "main;parse;emit;lex"),
                                              (True, "main;parse;lex")])
def test_tail_callers_are_put_back_as_far_as_they_are_certain(work, other_way, stack):
    trace = Trace(timing=LIGHT)
    thread = trace.thread(cpu_ns=MS, last=MS)
    for pair in [(0, MAIN, 1), (MAIN, PARSE, 1), (PARSE, EMIT, 1, TAIL), (EMIT, LEX, 1, TAIL),
                 (PARSE, POOL, other_way, TAIL), (POOL, LEX, other_way, TAIL)]:
        thread.pair(*pair)
    thread.stack(MAIN, LEX, cpu=MS)
    trace.write(work)
    assert stacks(work, "trace.bin") == {stack: 1}


def unknown(profile):
    return {NAMES[function["name"]] for function in profile.functions
            if not function["counted"] and function["name"] in NAMES}


@pytest.mark.parametrize("option, address, kept, in_doubt", [
    ("--focus", PARSE, {(None, "main"): 1, ("main", "parse"): 2, ("parse", "lex"): 40}, set()),
    ("--focus", LEX, {("parse", "lex"): 40, ("emit", "lex"): 10}, {"main", "parse", "emit"}),
    ("--ignore", PARSE, {(None, "main"): 1, ("main", "emit"): 1, ("emit", "lex"): 10}, set()),
    ("--hide", PARSE, {(None, "main"): 1, ("main", "lex"): 40, ("main", "emit"): 1,
                       ("emit", "lex"): 10}, set())])
def test_filters_keep_the_counts_that_the_call_graph_settles(work, option, address, kept, in_doubt):
    light_trace().write(work)
    profile = work.profile("trace.bin", option, pattern(address))
    assert pairs(profile) == kept
    assert unknown(profile) == in_doubt
    assert profile.data["calls_are_lower_bound"] == bool(in_doubt)


def test_calls_below_a_function_with_two_callers_cannot_be_divided(work):
    trace = light_trace()
    trace.threads[0].pair(LEX, POOL, 50)
    trace.threads[1].stack(MAIN, EMIT, LEX, POOL, cpu=MS)
    trace.write(work)
    for option in ("--focus", "--ignore"):
        profile = work.profile("trace.bin", option, pattern(EMIT if option == "--focus" else PARSE))
        assert (profile.calls[named(LEX)], profile.calls[named(POOL)]) == (10, 0)
        assert unknown(profile) == {"pool"}
    assert pairs(work.profile("trace.bin", "--hide", pattern(LEX)))["[hidden]", "pool"] == 50


def test_a_callback_may_be_on_any_stack(work):
    trace = light_trace()
    trace.threads[0].pair(PARSE, 0x99, 1, LIBRARY)
    trace.threads[0].pair(0x77, POOL, 9)
    trace.threads[1].stack(MAIN, 0x99, 0x77, POOL, cpu=MS)
    trace.write(work)
    assert work.profile().calls[named(POOL)] == 9
    assert unknown(work.profile("trace.bin", "--ignore", pattern(PARSE))) == {"pool"}


def test_packs_join_as_their_traces_do(work):
    light_trace().write(work, "one.bin")
    light_trace(pid=200, run=2).write(work, "two.bin")
    work.analyze("pack", "--keep-arguments", "one.bin", "-o", "one.cprof")
    for options in ([], ["--focus", pattern(LEX)]):
        joined = work.profile("one.cprof", "two.bin", *options)
        assert joined.data == work.profile("one.bin", "two.bin", *options).data
        assert joined.calls[named(LEX)] == 100


def test_it_is_added_to_a_timed_trace_with_a_warning(work):
    light_trace().write(work, "light.bin")
    waiting_trace(pid=200, run=2).write(work, "timed.bin")
    profile = work.profile("light.bin", "timed.bin")
    emit = profile[named(EMIT)]
    assert (emit["calls"], emit["self_cpu_ns"], emit["self_wait_ns"]) == (5, 30 * MS, 34 * MS)
    assert "no stack's calls or call's duration is shown" in profile.data["warnings"][0]


def test_many_ranks_are_pooled(work):
    for rank in range(100):
        light_trace(pid=100 + rank, run=rank + 1, rank=rank, job_id=5, job_size=100).write(
            work, f"rank-{rank}.bin")
    work.analyze("pack", ".", "-o", "job.cprof")
    profile = work.profile("job.cprof")
    assert pairs(profile) == {pair: 100 * calls for pair, calls in PAIRS.items()}
    assert stacks(work, "job.cprof")["[unsampled]"] == 500
    assert profile.data["rooted_share"] == pytest.approx(72 / 75, abs=1e-3)


@pytest.mark.parametrize("sampler", ["perf", "timer"])
def test_released_traces_are_read_without_their_binary(work, sampler):
    profile = work.profile(TESTS / f"traces/light-{sampler}-1.bin.zst")
    hooked = Counter(function["calls"] for function in profile.functions
                     if function["name"].startswith("prog+0x"))
    assert (hooked[1], hooked[2], hooked[1000]) == (1, 1, 1)
    assert (profile.data["complete"], profile.samplers()) == (True, {sampler})
    assert len(profile.data["threads"]) == 3
    assert profile["[prog]"]["self_cpu_ns"] > 50 * MS
    assert any("all shown as [prog]" in warning for warning in profile.data["warnings"])
