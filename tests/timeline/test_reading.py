"""The timeline's decoder and its Chrome export, on traces whose every figure is known."""
import json
import random
import struct

import pytest

from support.browsers import run_in_chromium
from support.timelines import Chrome, export, nanoseconds
from support.timeline_writer import (CONTINUED, CPU_NS, ENTERED, LOST_TIMELINE, MARK, NAMED,
                                     RESTATED, SUSPENDED, THREAD_PAUSED, TIMELINE, Timeline, child,
                                     closed, compiler_timeline, costs, delay, entry,
                                     eventful_timeline, leave, long_event, note, opened, time,
                                     whole_call)
from support.trace_writer import (EMIT, EXITED, FIRST, LEX, MAIN, PARSE, RECORDS, SAMPLE, SIGNAL,
                                  STAND_IN, START_UNIX_NS, TAIL, compiler_trace, counters,
                                  open_call)

ONCE = counters(1, 100)
START = time(1000) + costs(0, 0)


def chain(**fields):
    """Records 1, 2 and 3 are the path a, b, c."""
    trace = Timeline(**fields)
    thread = trace.thread(start=1000)
    for parent, function in enumerate((MAIN, PARSE, LEX)):
        thread.call(parent, function, ONCE)
    return trace, thread


def figures(chrome):
    return [(call.name, call.began, call.ended, call.duration) for call in chrome.calls]


def test_short_events_give_moments_and_durations(work):
    compiler_timeline().write(work)
    chrome = export(work)
    assert chrome.shape() == "a(b(c c) d(c))"
    assert figures(chrome) == [("a", 1010, 5090, 4000), ("b", 1120, 2879, 1724),
                               ("c", 1230, 1335, 100), ("c", 1445, 2674, 1224),
                               ("d", 3189, 4985, 1776), ("c", 3599, 3904, 300)]
    assert chrome.instants("thread") == [("thread start", 1000), ("thread end", 6000)]


@pytest.mark.parametrize("counted, shape", [(1, "a(b)"), (2, "a(b b)")])
@pytest.mark.parametrize("last", [child(0, 1), entry(2, 0), opened(2, 2, 1003)],
                         ids=["child", "entry", "open"])
def test_a_last_entry_is_shown_only_if_it_was_counted(work, last, counted, shape):
    trace = Timeline()
    thread = trace.thread(start=1000, ended=False, current=1)
    thread.call(thread.call(0, MAIN, open_call(100)), PARSE, counters(counted, 1))
    trace.chunk(START, child(0, 1), child(0, 1), leave(1), last)
    trace.write(work)
    assert export(work).shape() == shape


def test_calls_that_were_not_counted_are_pointed_out(work):
    trace, _ = chain()
    trace.chunk(START, child(0, 1), *[child(0, 1), leave(1)] * 3, leave(1))
    trace.write(work)
    assert export(work, warning="2 calls on its timeline that its counts").shape() == "a(b b b)"


def test_ticks_become_nanoseconds(work):
    compiler_timeline(femtoseconds_per_tick=500_000).write(work)
    assert figures(export(work))[0] == ("a", 505, 2545, 2000)


def test_places_count_folded_calls_and_samples_but_no_stand_in(work):
    trace = Timeline()
    thread = trace.thread()
    thread.call(0, LEX, open_call(0, calls=0), flags=STAND_IN)
    main = thread.call(0, MAIN, ONCE)
    thread.call(main, 0x99, open_call(0, calls=0), flags=SAMPLE)
    thread.call(main, MAIN, ONCE, context=main)
    thread.call(main, PARSE, ONCE)
    trace.chunk(START, child(0, 1), child(1, 1), child(2, 1), *[leave(1)] * 3)
    trace.write(work)
    assert export(work, warning="shortened").shape() == "a(a(b))"


def test_chunks_are_ordered_by_number_and_empty_units_are_skipped(work):
    trace, _ = chain()
    trace.chunk(time(2000), costs(0, 0), opened(1, 1, 1001, RESTATED), child(0, 5), bytes(6),
                leave(7), leave(1), number=2)
    trace.chunk(child(0, 1), thread=0, number=1)
    trace.chunk(START, child(0, 1), number=1)
    trace.write(work)
    assert figures(export(work)) == [("a", 1001, 2013, 1012), ("b", 2005, 2012, 7)]


def test_unfinished_and_unknown_long_events_are_skipped(work):
    trace, _ = chain()
    longer_close = long_event(4, "HIQ", 1, 1, 2**64 - 1)
    trace.chunk(START, child(0, 1), time(0, 77), opened(1, 2, 0, opening=0), closed(1, closing=0),
                note(0, 5), note(99, 5), note(NAMED, 5, name=9), long_event(13, "Q", 2**64 - 1),
                delay(512), longer_close)
    trace.write(work)
    chrome = export(work)
    assert figures(chrome) == [("a", 1001, 1513, 512)]
    assert not chrome.others("mark") + chrome.others("process")


def test_a_handler_skips_a_level_and_a_jump_closes_several(work):
    trace, thread = chain()
    handler = thread.call(2, EMIT, ONCE, flags=SIGNAL)
    again = thread.call(1, PARSE, ONCE, site=7)
    trace.chunk(START, child(0, 1), child(0, 1), opened(4, handler, 1002), leave(1), child(0, 1),
                delay(512), opened(2, again, 1516), leave(1), leave(1))
    trace.write(work)
    assert export(work).shape() == "a(b(d c) b)"


def test_a_tail_call_follows_its_parent_and_belongs_to_its_focus(work):
    trace, thread = chain()
    jumped_to = thread.call(2, EMIT, ONCE, flags=TAIL)
    trace.chunk(START, child(0, 1), child(0, 1), leave(1), entry(jumped_to, 1), leave(1), leave(1))
    trace.write(work)
    assert export(work).shape() == "a(b d)"
    assert export(work, "--focus", "0xb").shape() == "b d"


def test_a_fiber_is_suspended_and_continued_with_its_own_clock(work):
    trace, thread = chain()
    fiber = thread.call(0, EMIT, ONCE)
    trace.chunk(START, child(0, 0), time(1100), closed(1, SUSPENDED),
                time(1100, 0), opened(1, fiber, 0), leave(5000),
                time(6100, 1100), opened(1, 1, 1000, CONTINUED), leave(30))
    trace.write(work)
    assert [(call.name, call.is_new, call.how, call.duration) for call in export(work).calls] == [
        ("a", True, "suspended", 100), ("d", True, "ended", 5000), ("a", False, "ended", 130)]


def test_late_opens_are_placed_where_they_began(work):
    trace, _ = chain(min_ns=100)
    trace.chunk(START, time(5000, 4000), opened(1, 1, 1000), opened(2, 2, 3000), closed(2),
                time(6000, 5000), closed(1))
    trace.write(work)
    assert figures(export(work)) == [("a", 2000, 6000, 4000), ("b", 4000, 5000, 1000)]


def test_time_that_steps_back_leaves_calls_in_order(work):
    trace, _ = chain()
    trace.chunk(START, child(0, 500), time(1400, 1500), child(0, 1), leave(1), leave(200))
    trace.write(work)
    assert figures(export(work)) == [("a", 1500, 1602, 202), ("b", 1500, 1500, 1)]


def test_a_ring_has_lost_its_oldest_chunks_and_one_between(work):
    trace, _ = chain(ring_mb=1)
    restated = costs(0, 0) + opened(1, 1, 1000, RESTATED) + opened(2, 2, 2000, RESTATED)
    trace.chunk(time(5000), restated, child(0, 10), number=5)
    trace.chunk(time(8000), restated, leave(10), leave(10), number=7)
    trace.write(work)
    chrome = export(work)
    assert [(call.name, call.is_new, call.how) for call in chrome.calls] == [
        ("a", False, "unknown"), ("b", False, "unknown"), ("c", True, "unknown"),
        ("a", False, "ended"), ("b", False, "ended")]
    assert figures(chrome)[3:] == [("a", 8000, 8020, 7020), ("b", 8000, 8010, 6010)]
    assert chrome.instants("thread")[1:3] == [("events are missing", 5000),
                                              ("events are missing", 8000)]
    assert "A ring of 1 MB has lost the oldest" in chrome.data["otherData"]["timeline"]


def test_below_the_restated_calls_nothing_is_guessed(work):
    """Taken for the root's, the child would be a call of a."""
    trace, _ = chain(ring_mb=1)
    trace.chunk(time(5000), costs(0, 0), opened(3, 3, 4000, RESTATED), leave(1), child(0, 1),
                child(0, 1), leave(1), leave(1), entry(3, 1), leave(1), leave(1), number=5)
    trace.chunk(time(6000), costs(0, 0), opened(1, 1, 1000, RESTATED), child(0, 1), leave(1),
                leave(1))
    trace.write(work)
    assert export(work).shape() == "c c a(b)"


def test_a_reader_that_knows_the_stack_ignores_a_restatement(work):
    trace, _ = chain()
    trace.chunk(START, child(0, 1), child(0, 1), leave(1))
    trace.chunk(time(2000), costs(0, 0), opened(1, 1, 1001, RESTATED), opened(2, 2, 1002, RESTATED),
                leave(1))
    trace.write(work)
    assert figures(export(work)) == [("a", 1001, 2001, 1000), ("b", 1002, 1003, 1)]


def test_open_calls_last_until_the_process_was_last_alive(work):
    eventful_timeline().write(work)
    still_open = [call for call in export(work, warning="").calls if call.how == "still open"]
    assert [(call.ended, call.duration) for call in still_open] == [(9000, 8989), (9000, 1980)]


def test_calls_not_yet_written_at_a_crash_come_from_the_records(work):
    """Of the 9,000 ticks since a was entered, hooks of calls that were left out took 6,000."""
    trace = Timeline(flags=FIRST, min_ns=5000, last=10_000)
    thread = trace.thread(ended=False, current=3, start=1000, last=10_000)
    main = thread.call(0, MAIN, open_call(2000))
    parse = thread.call(main, PARSE, counters(4, 800, 700))
    thread.call(parse, LEX, open_call(200))
    trace.chunk(START, opened(1, main, 1000))
    trace.write(work)
    assert figures(export(work, warning="")) == [
        ("a", 1000, 10_000, 3000), ("b", 9700, 10_000, 300), ("c", 9800, 10_000, 200)]


def test_a_pause_after_the_last_hook_does_not_move_a_call_not_yet_written(work):
    trace = Timeline(flags=FIRST, min_ns=5000, last=10_000)
    trace.thread(ended=False, current=1, start=1000, last=2000, sampler=THREAD_PAUSED).call(
        0, MAIN, open_call(300))
    trace.write(work)
    assert figures(export(work, warning="")) == [("a", 1700, 10_000, 300)]


SENSELESS = {
    "no such child": child(5, 1),
    "no such record": entry(99, 1),
    "no record": opened(2, 0, 0),
    "no level": opened(0, 1, 0),
    "closes no level": closed(0),
    "exit from nothing": leave(1) * 2,
    "after the end": time(10**12),
    "too short": long_event(3, "H", ENTERED),
    "past the chunk": struct.pack("<H", 200 << 8 | 1 << 4),
}


@pytest.mark.parametrize("fault", SENSELESS)
def test_a_senseless_event_costs_the_rest_of_its_chunk(work, fault):
    trace, _ = chain()
    trace.chunk(START, child(0, 1), SENSELESS[fault], entry(3, 1))
    trace.chunk(time(2000), costs(0, 0), opened(1, 1, 1001, RESTATED), child(0, 1), leave(1),
                leave(1))
    trace.write(work)
    chrome = export(work, warning="has a damaged timeline")
    assert chrome.shape() == "a a(b)"
    assert chrome.data["otherData"]["complete"] is False


def test_lost_records_never_give_events_the_wrong_names(work):
    trace = compiler_timeline(batch=1)
    data = trace.to_bytes()
    data[trace.offsets_of(RECORDS)[1] + 12] ^= 1
    (work.path / "trace.bin").write_bytes(data)
    assert export(work, warning="has a damaged timeline").calls == []


def test_a_cut_file_does_not_say_that_calls_were_still_open(work):
    trace = compiler_timeline()
    data = trace.to_bytes()
    (work.path / "trace.bin").write_bytes(data[:trace.offsets_of(TIMELINE)[0] + 24 + 28 + 9])
    assert [(call.name, call.how) for call in export(work, warning="cut short").calls] == [
        ("a", "unknown"), ("b", "unknown"), ("c", "ended")]


def test_a_timeline_that_ran_out_of_room_says_so(work):
    trace, _ = chain(losses=LOST_TIMELINE)
    trace.chunk(START, child(0, 1))
    trace.write(work)
    assert [call.how for call in export(work, warning="stops early").calls] == ["unknown"]


def test_random_damage_leaves_calls_nested(work):
    chance = random.Random(1)
    trace = eventful_timeline()
    originals, trace.chunks = trace.chunks, []
    for number in range(1, 1500):
        events = bytearray(chance.choice(originals)[2])
        for _ in range(chance.randrange(4)):
            events[chance.randrange(len(events))] = chance.randrange(256)
        trace.chunk(events, number=number + chance.randrange(2))
    trace.write(work)
    assert len(export(work, warning="damaged timeline").calls) > 3000
    for name in ("replay", "percentiles", "slowest"):
        work.analyze("--view", name, "--limit", "0", "trace.bin")


@pytest.mark.parametrize("arguments, shape", [
    ("--focus 0xb", "b(c c)"), ("--ignore 0xb", "a(d(c))"), ("--hide 0xb", "a(c c d(c))"),
    ("--depth 2", "a(b d)"), ("--hide 0xa --depth 1", "b d"),
    ("--focus 0xc --ignore 0xb", "c")])
def test_filters(work, arguments, shape):
    compiler_timeline().write(work)
    assert export(work, *arguments.split()).shape() == shape


def test_notes_regions_and_modules(work):
    eventful_timeline().write(work)
    chrome = export(work, warning="")
    assert chrome.instants("mark") == [("ready", 5080)]
    assert [(event["name"], nanoseconds(event), event["args"])
            for event in chrome.events if event["ph"] == "C"] == [
        ("queue", 5140, {"value": 7}), ("CPU time", 5150, {"ns": 4000}),
        ("Resident memory", 5150, {"bytes": 8192}), ("Page faults", 5150, {"count": 3})]
    assert [call.category for call in chrome.named("request")] == ["region"]
    assert [event["args"] for event in chrome.others("module")] == [{"path": "/bin/app"}]
    assert export(work, "--focus", "request", warning="").instants("mark") == []


def test_a_thread_that_is_filtered_out_still_gives_the_process_its_counters(work):
    trace = compiler_timeline()
    trace.thread(name=b"other").call(0, LEX, ONCE)
    trace.chunk(START, note(CPU_NS, 1000, 55), whole_call(1, 1, 2000, 10), thread=2)
    trace.write(work)
    chrome = export(work, "--thread", "worker")
    assert chrome.shape() == "a(b(c c) d(c))"
    assert [event["args"] for event in chrome.others("process")] == [{"ns": 55}]
    assert export(work, "--thread", "101").shape() == "c"


def test_processes_share_one_axis_and_keep_apart_when_they_share_a_pid(work):
    compiler_timeline().write(work)
    later = compiler_timeline(flags=EXITED, start_unix_ns=START_UNIX_NS + 10**9, host=b"far",
                              arguments=(b"other",))
    later.write(work, later.member_name())
    chrome = export(work)
    assert [call.began for call in chrome.named("a")] == [1010, 10**9 + 1010]
    assert len({call.thread[0] for call in chrome.calls}) == 2
    assert [event["args"]["name"] for event in chrome.events if event["name"] == "process_name"] \
        == ["app", "other (pid 100)"]
    assert len(export(work, "--process", "other").named("a")) == 1


def test_processes_on_one_clock_go_by_its_ticks(work):
    compiler_timeline().write(work)
    forked = compiler_timeline(flags=EXITED, pid=200, start_unix_ns=START_UNIX_NS + 5000,
                               femtoseconds_per_tick=10**6 + 20)
    forked.write(work, forked.member_name())
    assert [call.began for call in export(work).named("a")] == [1010, 1010]


def test_more_traces_than_may_be_open(work):
    (work.path / "ranks").mkdir()
    for pid in range(300):
        compiler_timeline(pid=pid + 1, run=pid).write(work, f"ranks/{pid}")
    command = f"ulimit -n 256; exec {work.analyze('--version').args[0]} --format chrome ranks"
    assert Chrome(work.run("sh", "-c", command).stdout).counts()["c"] == 900


def test_names_stay_text(work):
    trace, thread = chain()
    name = b'"\\\x1b</script>\xff'
    thread.name = name
    trace.chunk(START, note(NAMED, 1000, name=trace.given_name(MARK, name)))
    trace.write(work)
    assert export(work).instants("mark") == [('"\\\x1b</script>\\xff', 1000)]
    assert "\x1b" not in work.analyze("--view", "replay", "trace.bin").stdout


@pytest.mark.parametrize("report", ["--format=chrome", "--view=replay", "--view=percentiles",
                                    "--view=slowest"])
def test_without_a_timeline_the_error_says_how_to_record_one(work, report):
    compiler_trace().write(work)
    compiler_timeline().write(work, "full.bin")
    is_streamed = report in ("--format=chrome", "--view=replay")  # which no pack can serve
    work.analyze("pack", "full.bin" if is_streamed else "trace.bin", "-o", "run.cprof")
    for name in ("trace.bin", "run.cprof"):
        message = work.analyze(report, name, status=1).stderr
        assert name in message and "CPROF_TIMELINE=1" in message
    done = work.analyze(report, "trace.bin", "full.bin")
    assert "1 process has no timeline" in done.stdout + done.stderr


def test_chromium_reads_the_export(work):
    trace = compiler_timeline()
    trace.thread(name=b"other", start=1500, last=3000).call(0, LEX, ONCE)
    trace.chunk(START, time(2000), child(0, 0), note(CPU_NS, 2001, 55),
                note(NAMED, 2005, name=trace.given_name(MARK, b"ready")), leave(10), thread=2)
    trace.write(work)
    work.analyze("trace.bin", "-o", "out.trace.json")
    a, b, c, d = (f"[unknown]+0x{name}" for name in "abcd")
    start, end = ["thread start", 0], ["thread end", 0]
    run_in_chromium(work, "devtools.mjs", "out.trace.json", json.dumps([
        {"name": "app/worker",
         "roots": [start, [a, 4080, [b, 1759, [c, 105], [c, 1229]], [d, 1796, [c, 305]]], end]},
        {"name": "app/other", "roots": [start, [c, 10, ["ready", 0]], end]}]))
