"""CPU time apart from waiting, in every view and format, against traces with chosen figures."""
import csv
import io
import json
import re
import struct

import pytest

from support.kitchen import Kitchen
from support.pack_writer import decode, encode
from support.rank_traces import rank_fields
from support.trace_writer import (BY_PERF, CONTROL, EMIT, JUMPS_OUT, LEX, MAIN, MS, PARSE, POOL,
                                  SAMPLES, START_UNIX_NS, TELLS_CPU, Trace, compiler_trace,
                                  counters, named, open_call, waiting_trace)
from support.views import rows, view
from support.waiting_traces import recursive_trace, shortened_trace

PARTS = ["self_cpu_ns", "total_cpu_ns", "self_wait_ns", "total_wait_ns"]


def report(work, *arguments):
    """With names for the addresses, and single spaces."""
    text = work.analyze("trace.bin", *arguments, COLUMNS=200).stdout
    for name, address in dict(main=MAIN, parse=PARSE, lex=LEX, emit=EMIT, pool=POOL).items():
        text = text.replace(named(address), name)
    return "\n".join(rows(text))


def parts(function):
    return [function[key] for key in PARTS]


def test_the_default_report(work):
    waiting_trace().write(work)
    assert report(work) == """\
Command ./app input
Time 110 ms wall, 80.0 ms CPU; 80.0 ms of CPU in the functions below (clock: tsc)
Waiting 230 ms in the functions below
Threads 3 in 1 process
Calls 9 to 4 functions
Overhead 0 ns removed

Self CPU % Total CPU Self wait Calls Mean Max Function Source
60.0 ms 75.0% 60.0 ms 2 30.0 ms 30.0 ms parse
10.0 ms 12.5% 80.0 ms 1 110 ms 110 ms main
10.0 ms 12.5% 10.0 ms 30.0 ms 4 10.0 ms 10.0 ms emit
10.0 us 0.0% 10.0 us 200 ms 2 100 ms 100 ms pool

Mean and Max are a call's elapsed time: CPU and waiting, callees included.

Wait % Calls Longest waits, and their callers Called at
30.0 ms 100.0% 4 emit < main

2 idle threads waited 200 ms together, most of all in pool."""


def one_thread(cpu_ns, wait_ns, **fields):
    trace = Trace(probes=TELLS_CPU, last=cpu_ns + wait_ns)
    thread = trace.thread(cpu_ns=cpu_ns, last=cpu_ns + wait_ns, **fields)
    thread.wait(thread.call(0, MAIN, counters(1, cpu_ns + wait_ns)), wait_ns)
    return trace


def test_next_to_no_waiting_is_not_shown(work):
    one_thread(100 * MS, MS, preempted=MS).write(work)
    text = report(work)
    assert "Self % Total Calls Mean" in text
    assert not re.search("Waiting|waits|busy", text)


def test_a_program_that_only_sleeps_shows_its_wait(work):
    one_thread(5000, 900 * MS, preempted=2 * MS).write(work)
    text = report(work)
    assert text.endswith("900 ms 100.0% 1 main") and "busy" not in text


def test_a_busy_machine_is_named(work):
    one_thread(100 * MS, 400 * MS, preempted=390 * MS).write(work)
    assert "The machine was busy: threads waited 390 ms for a processor" in report(work)
    assert rows(view(work, "threads")) == [
        "Total % Calls Wall CPU Waiting Preempted Thread Pid/tid",
        "100 ms 100.0% 1 500 ms 100 ms 400 ms 390 ms worker 100/100"]
    assert rows(view(work, "processes"))[1].startswith("100 ms 100.0% 1 500 ms 100 ms 400 ms 390")


@pytest.mark.parametrize("main_cpu, calls, cpu, is_idle", [
    (100_000, 1, 50_000, True),  # one long wait
    (900 * MS, 100, MS // 2, True),  # a timer, beside real work
    (100_000, 100, MS // 2, False),  # its reads are the program's work
    (900 * MS, 1, 20 * MS, False)])
def test_which_threads_are_idle(work, main_cpu, calls, cpu, is_idle):
    trace = one_thread(main_cpu, 0)
    worker = trace.thread()
    worker.wait(worker.call(0, LEX, counters(calls, cpu + 500 * MS)), 500 * MS)
    trace.write(work)
    text = report(work)
    assert ("1 idle thread waited 500 ms, most of all in lex." in text) == is_idle
    assert (f"500 ms 100.0% {calls} lex" in text) != is_idle


def test_a_thread_that_gets_no_processor_is_not_idle(work):
    trace = waiting_trace()
    trace.threads[1].preempted = 100 * MS
    trace.write(work)
    assert "1 idle thread waited 100 ms" in report(work)


def test_filters_make_no_thread_idle(work):
    trace = waiting_trace()
    worker = trace.thread(name=b"reader", cpu_ns=50 * MS, last=120 * MS)
    root = worker.call(0, PARSE, counters(1, 50 * MS, 120 * MS))
    worker.wait(worker.call(root, LEX, counters(1, 70 * MS + 9)), 70 * MS)
    trace.write(work)
    assert "70.0 ms 70.0% 1 lex < parse" in report(work, "--focus", "0x[cd]")
    assert report(work, "--thread", "worker").endswith("200 ms 100.0% 2 pool")


def test_json_and_csv(work):
    waiting_trace().write(work)
    profile = work.profile()
    data = profile.data
    assert [each["name"] for each in profile.functions] == [*map(named, [PARSE, MAIN, EMIT, POOL])]
    assert parts(profile[named(EMIT)]) == [10 * MS, 10 * MS, 30 * MS, 30 * MS]
    assert parts(profile[named(MAIN)]) == [10 * MS, 80 * MS, 0, 30 * MS]
    assert profile[named(EMIT)]["self_ns"] == 40 * MS
    assert (data["total_cpu_ns"], data["total_wait_ns"]) == (80 * MS + 10_000, 230 * MS)
    assert [each["total_wait_ns"] for each in data["threads"]] == [30 * MS, 100 * MS, 100 * MS]
    (edge,) = [each for each in data["edges"] if each["callee"] == profile[named(EMIT)]["id"]]
    for each in edge, *edge["call_sites"]:
        assert (each["total_cpu_ns"], each["total_wait_ns"]) == (10 * MS, 30 * MS)
    table = csv.DictReader(io.StringIO(work.analyze("--format=csv", "trace.bin").stdout))
    assert [[*map(int, parts(row))] for row in table] == [*map(parts, profile.functions)]


@pytest.mark.parametrize("options, emit", [
    ([], 10), (["--metric=cpu"], 10), (["--metric=wait"], 30), (["--metric=time"], 40)])
def test_views_and_formats_follow_the_metric(work, options, emit):
    waiting_trace().write(work)
    assert f"main;emit {emit * MS}" in report(work, "--format=folded", *options)
    assert f"emit\\nself {emit}.0 ms" in report(work, "--format=dot", *options)
    assert f"<title>emit\n{emit}.0 ms" in report(work, "--format=flamegraph", *options)
    first = options[0].split("=")[1] if options else "cpu"
    assert f"\nevents: {first} " in report(work, "--format=callgrind", *options)
    assert f"all threads: {first}" in report(work, "--format=speedscope", *options)
    for name in "tree", "bottom-up", "callers":
        assert re.search(f"^{emit}.0 ms .* emit$", report(work, "--view", name, *options), re.M)
    top = work.analyze("top", "trace.bin", *options).stdout
    assert re.search(rf"^{emit}.0 ms .*0xd$", top, re.M)
    assert ("Wait" in top) == (first == "cpu")


def test_what_was_not_measured_is_not_shown(work):
    compiler_trace().write(work, "old.bin")
    waiting_trace(pid=200, run=1).write(work)
    for inputs in ["old.bin"], ["old.bin", "trace.bin"]:
        profile = work.profile(*inputs)
        assert profile.data["metrics"] == ["time", "calls"]
        assert parts(profile[named(MAIN)]) == [None] * 4
        assert profile.data["total_cpu_ns"] is profile.data["edges"][0]["total_wait_ns"] is None
        assert re.search(r',,,,0,"[^"]+"\n\Z', work.analyze("--format=csv", *inputs).stdout)
        for metric in "cpu", "wait":
            assert "record every process" in work.analyze(
                "--metric", metric, *inputs, status=1).stderr
    assert "but old.bin does not" in profile.data["warnings"][0]
    assert profile.functions[0]["name"] == named(POOL)
    assert "cpu" in work.profile("old.bin", "trace.bin", "--process=200").data["metrics"]


def test_samples_are_cpu_time_on_their_lines(work):
    Kitchen(work).sampled(probes=TELLS_CPU).write(work)
    assert parts(work.profile()["chop"]) == [40 * MS, 40 * MS, None, None]
    assert "CPROF_TIME=cycles" in work.analyze("--metric=wait", "trace.bin", status=1).stderr
    for name in "functions", "lines", "source":
        assert "39.0 ms" in view(work, name) == view(work, name, "--metric=time")
    assert re.search(rf"^\d+ {39 * MS} {39 * MS} 0$", report(work, "--format=callgrind"), re.M)


def test_doubt_is_of_cpu_time(work):
    trace = Trace(probes=TELLS_CPU)
    thread = trace.thread(costs=(10, 10, 5))
    thread.wait(thread.call(0, LEX, counters(1000, 50 * MS + 3000)), 50 * MS)
    trace.write(work)
    assert "~3.00 us" in report(work)
    assert "~" not in report(work, "--metric=time") + report(work, "--metric=wait")


def test_a_recursive_call_is_split_as_its_callee_is(work):
    recursive_trace().write(work)
    assert "30.0 ms 49.2% 1 40.0 ms 40.0 ms 40.0 ms to parse" in report(work, "--view=callers")


@pytest.mark.parametrize("wait_ns, totals, shown", [
    (0, (52, 52, 0), "52.0 ms"), (20 * MS, (52, 32, 0), ">32.0 ms"),
    (90 * MS, (52, 2, 40), ">2.00 ms")])
def test_totals_above_shortened_paths(work, wait_ns, totals, shown):
    shortened_trace(wait_ns).write(work)
    emit = work.profile()[named(EMIT)]
    assert tuple(emit[f"total_{part}ns"] / MS for part in ("", "cpu_", "wait_")) == totals
    assert f"% {shown} 1 52.0 ms 52.0 ms emit" in report(work)


def test_a_jump_out_is_marked_in_every_view(work):
    waiting_trace(JUMPS_OUT).write(work)
    assert ">10.0 ms 12.5% >10.0 ms >30.0 ms 4 >10.0 ms >10.0 ms emit" in report(work)
    for options in [[], ["--view=tree"], ["--view=bottom-up"], ["--view=callers"],
                    ["--format=dot"], ["--format=flamegraph"]]:
        text = report(work, *options).replace("&gt;", ">")
        assert ">10.0 ms" in text and ">60.0 ms" not in text
        assert text.count("-fno-optimize-sibling-calls") == 1
    assert ">" not in report(work, "--metric=calls")
    for function in work.profile().functions:
        keys = "jumps_out", "total_is_lower_bound", "durations_are_lower_bounds"
        assert {function[key] for key in keys} == {function["name"] == named(EMIT)}
    assert "passed" in work.analyze("diff", "trace.bin", "trace.bin", "--fail-if",
                                    f"{named(EMIT)}:cpu>1%").stdout


def test_a_callers_wait_points_to_the_callee_that_jumps_out(work):
    trace = waiting_trace(JUMPS_OUT)
    trace.threads[0].wait(1, 5 * MS)
    trace.write(work)
    assert "The waiting in main includes any after the tail call of emit." in report(work)


def test_neither_a_jump_out_nor_preemption_keeps_a_tiny_function(work):
    kitchen = Kitchen(work)
    trace = kitchen.trace(probes=TELLS_CPU)
    thread = trace.thread(last=101 * MS)
    main = kitchen.call(thread, 0, "main", counters(1, MS, 101 * MS))
    chop = kitchen.call(thread, main, "chop", counters(100_000, 100 * MS), flags=JUMPS_OUT)
    thread.wait(chop, 98 * MS)
    trace.write(work)
    text = view(work, "exclude")
    assert "function-list=chop" in text and ">20 ns" in text


def test_diff(work):
    one_thread(100 * MS, 100 * MS).write(work, "old.bin")
    one_thread(100 * MS, 300 * MS).write(work)
    text = work.analyze("diff", "old.bin", "trace.bin", "--fail-if=cpu>1%").stdout
    assert rows(text)[2:4] == ["CPU 100 ms on both sides",
                               "Waiting 100 ms -> 300 ms; --metric wait compares it"]
    for gate in "wait>150%", "time>50%", f"{named(MAIN)}:self_wait>199ms":
        work.analyze("diff", "old.bin", "trace.bin", "--fail-if", gate, status=3)


def test_a_diff_with_an_older_side_is_by_time(work):
    compiler_trace().write(work, "old.bin")
    work.analyze("pack", "old.bin", "-o", "old.cprof")
    one_thread(MS, 3 * MS).write(work)
    for sides in ["old.cprof", "trace.bin"], ["trace.bin", "old.cprof"]:
        data = json.loads(work.analyze("diff", *sides, "--format=json").stdout)
        assert (data["metric"], abs(data["total"]["change"])) == ("time", 3 * MS)
        assert "old.cprof has no metric 'cpu'" in work.analyze(
            "diff", *sides, "--fail-if=cpu>1%", status=1).stderr


@pytest.mark.parametrize("size", [4, 20])
def test_a_rank_that_is_slow_by_waiting_is_named_too(work, size):
    for rank in range(size):
        trace = Trace(probes=TELLS_CPU, **rank_fields(rank, size))
        thread, wait_ns = trace.thread(name=b"app"), 90 * MS * (rank == 3)
        thread.wait(thread.call(0, MAIN, counters(1, (10 + 20 * (rank == 1)) * MS + wait_ns)),
                    wait_ns)
        trace.write(work, f"trace.{rank}.bin")
    assert re.search(r"the slowest is rank 1 on node0, with 30.0 ms: .*\. "
                     "With waiting, the slowest is rank 3 on node1, with 100 ms",
                     work.analyze(".", COLUMNS=300).stdout)
    assert work.profile(".", "--metric=wait").data["ranks"]["outside_mpi"]["max"] == 90 * MS


def test_packs_keep_it_all(work):
    waiting_trace(pid=50, run=1).write(work, "first.bin")
    trace = waiting_trace(JUMPS_OUT, start_unix_ns=START_UNIX_NS + 1)
    trace.threads[0].preempted, trace.threads[0].paused_cpu_ns = 20 * MS, 7 * MS
    trace.write(work)
    for name in "first", "trace":
        work.analyze("pack", "--keep-arguments", f"{name}.bin", "-o", f"{name}.cprof")
    packed = work.profile("first.cprof", "trace.cprof")
    assert packed.data == work.profile("first.bin", "trace.bin").data
    assert packed.data["preempted_ns"] == 20 * MS and packed[named(EMIT)]["jumps_out"]


def test_a_pack_that_an_older_analyzer_rewrote_has_no_cpu(work):
    waiting_trace().write(work)
    work.analyze("pack", "trace.bin", "-o", "new.cprof")
    pack = decode((work.path / "new.cprof").read_bytes())
    del pack["values"]["cpu"], pack["values"]["wait"]
    (work.path / "old.cprof").write_bytes(encode(pack))
    assert work.profile("old.cprof").data["metrics"] == ["time", "calls"]


def paused_trace(start_ms, wall_ms, paused_ms, pid=100, **fields):
    trace = Trace(pid=pid, run=pid, start_unix_ns=START_UNIX_NS + start_ms * MS, last=wall_ms * MS,
                  **fields)
    thread = trace.thread(last=wall_ms * MS, cpu_ns=wall_ms * MS, paused=paused_ms * MS)
    thread.call(0, MAIN, counters(1, (wall_ms - paused_ms) * MS))
    trace.other_segments.append((CONTROL, 0, struct.pack("<5Q", 1, paused_ms * MS << 1, 0, 0, 0)))
    return trace


@pytest.mark.parametrize("fields, paused_cpu_ms, shown", [
    (dict(probes=TELLS_CPU), 900, "100 ms CPU;"), (dict(timing=SAMPLES), 0, "100 ms CPU;"),
    ({}, 0, "1.00 s CPU with the pauses;")])
def test_the_header_covers_the_recorded_window(work, fields, paused_cpu_ms, shown):
    trace = paused_trace(0, 1000, 900, **fields)
    trace.threads[0].paused_cpu_ns = paused_cpu_ms * MS
    trace.write(work)
    assert f"Time 100 ms wall, {shown}" in report(work)
    data = work.profile().data
    assert data["wall_ns"] == 100 * MS
    assert data["processes"][0]["wall_ns"] == data["threads"][0]["cpu_ns"] == 1000 * MS


@pytest.mark.parametrize("lives, wall_ms", [
    ([(0, 1000, 900), (10, 990, 890)], 100),  # paused together
    ([(0, 1000, 900), (1000, 500, 300)], 300),  # one after the other
    ([(0, 1000, 990), (100, 200, 0), (250, 150, 0), (600, 300, 200)], 400)])  # the children record
def test_the_window_of_several_processes(work, lives, wall_ms):
    for pid, life in enumerate(lives, 100):
        paused_trace(*life, pid=pid).write(work, f"{pid}.bin")
    assert work.profile(".").data["wall_ns"] == wall_ms * MS


def test_no_call_rounds_to_no_time(work):
    trace = Trace(probes=TELLS_CPU)
    trace.thread().call(0, MAIN, counters(10, 7, -20))
    trace.write(work)
    text = report(work)
    assert "7 ns CPU; 7 ns of CPU" in text and "7 ns 100.0% 7 ns 10 <1 ns <1 ns main" in text


def test_a_run_without_samples_is_shown_by_calls(work):
    trace = Trace(timing=SAMPLES, probes=TELLS_CPU)
    trace.thread(sampler=BY_PERF, cpu_ns=9000).call(0, MAIN, open_call(0, 3))
    trace.write(work)
    assert not re.search(r"\b0 ns", report(work))
    assert "<title>main\n3 (100.0%)" in report(work, "--format=flamegraph")
