"""Names for generated code from perf's map files."""
import os
from pathlib import Path

import pytest

from support.trace_writer import BY_PERF, MAIN, SAMPLES, START_UNIX_NS, Trace, named, open_call


def test_a_program_that_writes_a_map(work):
    path = Path(work.run(work.build("analyzer/perf_map.c"), CPROF_TIME="samples").stdout.strip())
    try:
        profile = work.profile()
        work.analyze("pack", "trace.bin", "-o", "kept.cprof")
        os.utime(path, (path.stat().st_mtime + 3600,) * 2)
        reused = work.profile()
    finally:
        path.unlink()
    for name in ("JS:*loop0 app.js:1", "JS:*loop1 app.js:1"):
        assert ("run", name) in profile.edges and profile[name]["kind"] == "generated"
        assert work.profile("kept.cprof")[name]["self_ns"] == profile[name]["self_ns"] > 0
        assert name not in reused.calls
    assert reused["[unknown]"]["self_ns"] > 0
    assert "after the process had ended" in " ".join(reused.data["warnings"])


def write_samples(work, pid=100):
    trace = Trace(timing=SAMPLES, pid=pid, run=pid)
    thread = trace.thread(sampler=BY_PERF)
    main = thread.call(0, MAIN, open_call(0), module=trace.module(b"/no/app"))
    for address, weight in ((0x7000, 1), (0x700f, 2), (0x7010, 4), (0x7020, 8)):
        thread.sample(main, address, weight)
    trace.write(work, f"{pid}.bin")


def self_times(profile):
    return {each["name"]: each["self_ns"] for each in profile.functions if each["self_ns"]}


def map_warnings(profile):
    return [warning for warning in profile.data["warnings"] if ".map" in warning]


@pytest.mark.parametrize("text, expected, warning", [
    (b"7000 10 one\n0x7010\t0x10 two words\r\n\n",
     {"one": 3, "two words": 4, "[unknown]": 8}, None),
    (b"7000 10 old\n7000 30 new\n", {"new": 15}, "several names"),
    (b"7000 1 f\nzz\n7010\n-1 2 g\n7010 ffffffffffffffff h\n7020 10 cut sh",
     {"f": 1, "[unknown]": 14}, "5 lines that are left out"),
    (b"7000 30 \xff\x1b[2J\n", {"\\xff\x1b[2J": 15}, None),
    (b"7000 30 " + b"x" * 20000 + b"\n", {"x" * 8183: 15}, None),
], ids=["plain", "replaced", "senseless", "hostile", "long"])
def test_what_a_map_holds(work, text, expected, warning):
    write_samples(work)
    (work.path / "perf-100.map").write_bytes(text)
    profile = work.profile("100.bin")
    assert self_times(profile) == expected
    assert [warning in each for each in map_warnings(profile)] == [True] * bool(warning)


def test_each_process_has_its_own_map(work):
    (work.path / "maps").mkdir()
    for pid, text in ((100, "7000 10 shared\n7010 20 first\n"), (101, "7020 10 shared\n")):
        write_samples(work, pid)
        (work.path / f"maps/perf-{pid}.map").write_text(text)
    assert self_times(work.profile("--symbols", "maps", ".")) == {
        "shared": 3 + 8, "first": 12, "[unknown]": 7}


def test_a_map_from_before_the_process_is_refused(work):
    write_samples(work)
    (work.path / "perf-100.map").write_text("7000 30 stale\n")
    os.utime(work.path / "perf-100.map", ns=(START_UNIX_NS - 60 * 10**9,) * 2)
    profile = work.profile("100.bin")
    assert self_times(profile) == {"[unknown]": 15}
    assert "older than the process" in map_warnings(profile)[0]


def test_generated_code_that_calls_the_hooks(work):
    trace = Trace()
    thread = trace.thread()
    thread.call(thread.call(0, MAIN, open_call(5)), 0x7000, open_call(9, 3))
    trace.write(work)
    (work.path / "perf-100.map").write_text("7000 10 compiled\n")
    assert work.profile().edges[named(MAIN), "compiled"] == 3
