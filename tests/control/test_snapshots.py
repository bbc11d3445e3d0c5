"""Snapshots, however they are taken, and the spans between them."""
import re
import struct
import time

import pytest

from support.control import CPROF, MS, build_servant, calls_of, ctl, serving, shell, span_of
from support import TIMEOUT
from support.trace_writer import hash_of
from support.variants import injecting

THREE_PARTS = ["alpha 1", "snapshot warm", "outer", "beta 20", "sleep 100", "snapshot hot",
               "alpha 300"]


@pytest.fixture(scope="module")
def servant(tmp_path_factory):
    return build_servant(tmp_path_factory)


def span(work, *words):
    profile = span_of(work, *words, "trace.bin")
    assert profile.data["complete"]
    return profile


@pytest.mark.parametrize("timing", ["cycles", "samples", "none"])
def test_spans_between_a_programs_own_snapshots(work, servant, timing):
    assert work.record(servant, *THREE_PARTS, CPROF_TIME=timing).stderr == "snapshot: 0\n" * 2
    assert calls_of(span(work, "--to", "warm")) == {"session": 1, "alpha": 1}
    assert +span(work, "--from", "warm", "--to", "2").edges == {("session", "outer"): 1,
                                                                ("outer", "beta"): 20}
    assert +span(work, "--from", "hot").edges == {("outer", "alpha"): 300}


def test_the_times_of_spans_add_up_to_the_runs(work, servant):
    work.run(servant, "sleep 50", *THREE_PARTS, "sleep 30")
    parts = [span(work, *words.split()) for words in ("--to 1", "--from 1 --to 2", "--from 2")]
    for part, least in zip(parts, (40, 70, 10)):
        assert part["session"]["total_ns"] >= least * MS
    whole = span(work)["session"]["total_ns"]
    assert sum(part["session"]["total_ns"] for part in parts) == pytest.approx(whole, rel=0.01)
    assert parts[1].data["span"] == "snapshot 1 (warm) to snapshot 2 (hot)"
    assert parts[1]["beta"]["max_ns"] is None  # it cannot be known
    assert set(parts[1].calls) == {"session", "outer", "beta"}


@pytest.mark.parametrize("commands, settings", [
    (["snapshot own"], {}),
    (["alpha 1", "sleep 20"] * 4, {"CPROF_SNAPSHOT_EVERY": "10ms"})], ids=["own", "at intervals"])
def test_a_snapshot_leaves_out_the_time_that_it_takes(work, servant, commands, settings):
    """Asking for the trace's lock is made to take longer than the whole program."""
    work.run("strace", "-o", "calls", "-P", work.path / "trace.bin", "-e",
             "inject=fcntl:delay_exit=200000", servant, *commands, **settings)
    assert re.search(r"F_OFD_GETLK.*\(DELAYED\)", (work.path / "calls").read_text())
    assert span(work, "--to", "1").data["total_ns"] <= span(work).data["total_ns"] + MS


def test_a_long_calls_cpu_time_is_split_at_a_snapshot(work):
    work.run(work.build("control/long_call.c"))
    before, after = span(work, "--to", "1"), span(work, "--from", "1")
    assert before["spin"]["self_cpu_ns"] >= 950 * MS
    assert after["spin"]["self_cpu_ns"] <= after.data["cpu_ns"] < 50 * MS
    assert before["main"]["self_wait_ns"] >= 950 * MS
    assert after["main"]["self_wait_ns"] <= after.data["wall_ns"]


def test_a_long_calls_samples_are_split_at_a_snapshot(work):
    work.run(work.build("control/long_call.c"), CPROF_TIME="samples")
    after = span(work, "--from", "1").data
    assert span(work, "--to", "1")["spin"]["total_cpu_ns"] >= 800 * MS
    assert after["total_cpu_ns"] < 200 * MS and "long call" not in " ".join(after["warnings"])


def test_samples_from_before_a_span_are_pointed_out(work):
    work.run(*injecting("timer_create", "error=EAGAIN"), work.build("control/long_call.c"),
             CPROF_TIME="samples")
    assert "in a long call at the snapshot" in " ".join(span(work, "--from", "1").data["warnings"])
    assert "long call" not in " ".join(span(work, "--from", "2").data["warnings"])


def test_a_snapshot_is_a_trace_that_needs_no_other(work, servant):
    work.run(servant, *THREE_PARTS)
    assert work.profile(".").calls["alpha"] == 301
    (work.path / "trace.bin").unlink()
    assert calls_of(work.profile("trace.bin.snapshot-1")) == {"session": 1, "alpha": 1}
    assert calls_of(span_of(work, "--from", "trace.bin.snapshot-1", "--to",
                            "trace.bin.snapshot-2")) == {"outer": 1, "beta": 20}
    assert "+20" in work.analyze("diff", "trace.bin.snapshot-1", "trace.bin.snapshot-2").stdout


def test_a_span_can_be_exported_and_a_snapshot_packed(work, servant):
    work.run(servant, *THREE_PARTS)
    work.analyze("pack", "trace.bin.snapshot-1", "-o", "early.cprof")
    assert calls_of(work.profile("early.cprof")) == {"session": 1, "alpha": 1}
    assert "session;outer;beta 20\n" in work.analyze(
        "--from", "1", "--to", "2", "--metric", "calls", "--format", "folded", "trace.bin").stdout
    assert "is a pack" in work.analyze("--from", "1", "early.cprof", status=1).stderr


@pytest.mark.parametrize("output", ["trace.bin", "%p.bin"])
def test_processes_and_threads_that_come_and_go_between_snapshots(work, servant, output):
    with serving(work, servant, settings={"CPROF_OUTPUT": output}) as program:
        trace = output.replace("%p", str(program.pid))
        program.do("fork", "alpha 1", "leave", "thread", "alpha 2", "leave", "exec", "alpha 4")
        assert ctl(work, "snapshot", trace=trace) == f"{trace}.snapshot-1\n"
        program.do("alpha 10", "leave", "fork", "alpha 20", "leave", "thread", "alpha 40", "fork")
        ctl(work, "snapshot", trace=trace)
        program.do("alpha 100", "leave", "leave", "fork", "alpha 200")
        program.finish()
    for words, calls in (("--to 1", 7), ("--from 1 --to 2", 70), ("--from 2", 300), ("", 377)):
        profile = span_of(work, *words.split(), trace)
        assert (profile.calls["alpha"], profile.data["complete"]) == (calls, True)
    assert work.profile(f"{trace}.snapshot-2").calls["alpha"] == 77


def test_heap_and_lock_figures_of_a_span(work, servant):
    work.run(CPROF, "run", "--heap", "--locks", servant, "hold 1000", "wait", "snapshot",
             "hold 200", "hold 30", "release", "wait", "wait", "snapshot", "hold 4")
    part, whole = span(work, "--from", "1", "--to", "2"), span(work)
    keys = ("alloc_count", "alloc_bytes", "live_bytes")
    assert [part["hold"][key] for key in keys] == [2, 230, 200]
    assert [whole["hold"][key] for key in keys] == [4, 1234, 1204]
    assert [profile["wait_for_lock"]["lock_waits"] for profile in (part, whole)] == [2, 3]


def test_a_process_with_no_snapshot_of_its_own_is_reported_missing(work, servant):
    work.run(servant, "alpha 1", "fork", "snapshot", "alpha 20", "leave", "alpha 300")
    profile = span_of(work, "--from", "1", "trace.bin")
    assert profile.calls["alpha"] == 20 and not profile.data["complete"]
    assert any("A process is left out" in warning for warning in profile.data["warnings"])


def test_snapshots_of_a_trace_that_is_growing(work, servant):
    with serving(work, servant) as program:
        program.process.stdin.write(b"crowd 1\n" * 3)
        for _ in range(4):
            ctl(work, "snapshot")
            time.sleep(0.01)
        program.finish()
    spans = ["--to 1", "--from 1 --to 2", "--from 2 --to 3", "--from 3 --to 4", "--from 4"]
    assert sum(span(work, *words.split()).calls["alpha"] for words in spans) == 9 * 1024


@pytest.mark.parametrize("timing", ["cycles", "samples"])
def test_snapshots_at_intervals_cover_the_run(work, servant, timing):
    work.run(CPROF, "run", "--snapshot-every", "20ms", "--time", timing, servant, "alpha 5", "fork",
             *["spin 15", "sleep 20"] * 6)
    times = [struct.unpack_from("<Q", path.read_bytes()[-256:], 48)[0]
             for path in work.path.glob("trace.bin.snapshot-*")]
    assert len(times) >= 2 and max(times) - min(times) >= (len(times) - 2) * 20 * MS
    before, after, whole = span(work, "--to", "2"), span(work, "--from", "2"), span(work)
    assert whole.data["timing"] == timing
    assert before.calls["alpha"] == 5 and before.calls + after.calls == whole.calls


@pytest.mark.parametrize("interval, timing, cause", [("1ms", "cycles", "at least 10ms"),
                                                     ("10ms", "none", "cycles or samples")])
def test_an_interval_that_cannot_be_kept_gets_one_line(work, servant, interval, timing, cause):
    errors = work.run(servant, "spin 25", CPROF_SNAPSHOT_EVERY=interval, CPROF_TIME=timing).stderr
    assert errors.count("\n") == 1 and cause in errors
    assert [path.name for path in work.path.iterdir()] == ["trace.bin"]


def test_a_new_run_moves_old_snapshots_aside(work, servant):
    work.run(servant, *THREE_PARTS)
    work.run(servant, "beta 4", "snapshot", "beta 50")
    assert calls_of(span(work, "--from", "1")) == {"beta": 50}
    assert "no such snapshot" in work.analyze("--from", "2", "trace.bin", status=1).stderr
    assert calls_of(span_of(work, "--from", "hot", "trace.bin.old")) == {"alpha": 300}


def test_a_snapshot_that_cannot_be_written_harms_nothing(work, servant):
    with serving(work, servant) as program:
        program.do("wide")
        errors = shell(work, "ulimit -f 8; cprof ctl trace.bin snapshot", status=1).stderr
        assert "File too large" in errors
        work.run("prlimit", f"--pid={program.pid}", "--fsize=8192")
        program.do("snapshot", "snapshot")
        errors = program.finish()
    assert errors.count("snapshot: -1") == 2 and errors.count("cannot take a snapshot") == 1
    assert [path.name for path in work.path.iterdir()] == ["trace.bin"]
    assert span(work).calls["alpha"] == 1024


@pytest.mark.parametrize("words, cause", [
    ("--from 2 --to 1", "needs the earlier"), ("--from 1 --to 1", "needs the earlier"),
    ("--to 9", "no such snapshot"), ("--from 4294967297", "no such snapshot"),
    ("--from twice", "Give a number"), ("--from trace.bin", "no such snapshot")])
def test_spans_that_make_no_sense(work, servant, words, cause):
    work.run(servant, "snapshot twice", "alpha 1", "snapshot twice")
    assert cause in work.analyze(*words.split(), "trace.bin", status=1).stderr


def test_a_damaged_snapshot_is_never_subtracted(work, servant):
    work.run(servant, "wide", "snapshot", "alpha 2")
    copy = work.path / "trace.bin.snapshot-1"
    whole = copy.read_bytes()
    for damaged in (whole[:len(whole) // 2], whole[:-1], whole[:-100] + b"x" + whole[-99:],
                    whole[:4096] + bytes(20000) + whole[24096:]):
        copy.write_bytes(damaged)
        errors = work.analyze("--from", "1", "trace.bin", status=1).stderr
        assert "damaged" in errors


def test_the_layouts_are_as_documented(work, servant):
    with serving(work, servant):
        for action in ("pause", "resume", "pause"):
            ctl(work, action)
        ctl(work, "snapshot", "named")
    copy = (work.path / "trace.bin.snapshot-1").read_bytes()
    kind, size, changes, pause, order, snapshots = struct.unpack_from("<2I8x4Q", copy, 256)
    assert (kind, size, changes, pause & 1, order, snapshots) == (6, 64, 48, 1, 7, 1)
    assert struct.unpack_from("<Q", copy, 32) == (len(copy),) and copy[60] & 64
    kind, size, seal, number, flags, files, unix_ns = struct.unpack_from("<2I8xQ3I4xQ", copy, -256)
    assert (kind, size, number, flags, files) == (11, 256, 1, 1, 1)
    assert seal == hash_of(copy[-232:]) | 1 and copy[-192:].rstrip(b"\0") == b"named"
    assert abs(unix_ns / 1e9 - time.time()) < TIMEOUT
