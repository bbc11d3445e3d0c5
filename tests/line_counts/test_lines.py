"""Line counts and --format lcov, against stated answers and gcov."""
import re
import shutil
import signal
import struct

import pytest

from support.builds import made_once
from support.line_counts import PROGRAMS, build_counting, gcov_counts, lcov, stated_counts
from support import PREFIX

SOURCES = ["control.c", "classes.cc"]
COVERAGE_SEGMENT = 13
both_compilers = pytest.mark.parametrize("scenes", ["gcc -O0", "clang -O0"], indirect=True)


@pytest.fixture
def scenes(request, work, tmp_path_factory):
    build = getattr(request, "param", "gcc -O0")
    built = made_once(tmp_path_factory, f"scenes-{build.split()[0]}",
                      lambda own: build_counting(own, "scenes.c", build=build))
    shutil.copy(built / "prog", work.path)
    return build


def counts_of(work, *traces):
    return lcov(work, *traces)[0]["scenes.c"]


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("build", ["gcc -O0", "clang -O0"])
def test_unoptimised_counts_are_exact_and_agree_with_gcov(work, source, build):
    build_counting(work, source, build=build)
    theirs, output = gcov_counts(work, source, build)
    assert work.run("./prog").stdout == output
    records, warnings = lcov(work)
    ours, stated = records[source].lines, stated_counts(source)
    assert {line: ours.get(line) for line in stated} == stated
    assert warnings == ""

    # Compilers differ over which braces and labels are code.
    text = ["", *(PROGRAMS / source).read_text().splitlines()]
    code = {line: count > 0 for line, count in theirs.items()
            if not re.fullmatch(r"[{};\s]*|\s*(} else {|case \d+:|\w+:)", text[line])}
    if "clang" in build:  # its gcov takes the lines after a call that exits to have run
        code |= {line: count > 0 for line, count in stated.items()}
    assert len(code) >= len(stated)
    assert {line: ours[line] > 0 for line in code if line in ours} == code


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize("build", ["gcc -O2", "clang -O2"])
def test_optimised_code_still_tells_which_lines_ran(work, source, build):
    build_counting(work, source, build=build)
    work.run("./prog")
    records, warnings = lcov(work)
    ours, stated = records[source].lines, stated_counts(source)
    kept = ours.keys() & stated.keys()
    assert len(kept) >= 0.8 * len(stated)
    assert {line: ours[line] > 0 for line in kept} == {line: stated[line] > 0 for line in kept}
    assert "approximate" in warnings


@pytest.mark.parametrize("flags", ["-static", "-no-pie -fno-pie", "-fno-plt -fcf-protection",
                                   "-finstrument-functions", "-gsplit-dwarf -gdwarf-4"])
def test_other_ways_to_build(work, flags):
    build_counting(work, "control.c", *flags.split())
    work.run("./prog", CPROF_TIME="none")
    assert lcov(work)[0]["control.c"].lines.items() >= stated_counts("control.c").items()


def test_the_compilers_flag_is_enough_without_call_hooks(work):
    work.build(PROGRAMS / "control.c", build="gcc -O0", hooks=["-fsanitize-coverage=trace-pc"])
    work.run("./prog")
    record = lcov(work)[0]["control.c"]
    assert record.lines.items() >= stated_counts("control.c").items()
    assert (record.functions["fibonacci"], record.functions["unused"]) == (177, 0)


@both_compilers
def test_threads_lose_no_count(work, scenes):
    work.run("./prog", "threads")
    assert counts_of(work)["step"] == 800000


def test_a_block_that_has_run_before_makes_no_system_call(work, scenes):
    work.run("strace", "-f", "-o", "calls", "-e", "trace=rt_sigprocmask", "./prog", "thousands",
             CPROF_TIME="none")
    assert counts_of(work)["step"] == 5000
    assert 0 < (work.path / "calls").read_text().count("rt_sigprocmask") < 500


def test_ended_threads_leave_their_counters_to_later_ones(work, scenes):
    work.run("./prog", "waves")
    assert counts_of(work)["step"] == 1200
    assert len(coverage_segments((work.path / "trace.bin").read_bytes())) < 100


@both_compilers
def test_a_fork_counts_nothing_twice(work, scenes):
    work.run("./prog", "fork")
    counts = counts_of(work)
    assert [counts[word] for word in ("step", "before_fork", "after_fork", "child", "parent")] == [
        120, 1, 2, 1, 1]
    assert counts["after_second_fork"] == 2


@both_compilers
@pytest.mark.parametrize("ending, status, steps", [
    ("crash", -signal.SIGSEGV, 5), ("kill", -signal.SIGKILL, 5), ("exec", 0, 12)])
def test_an_abrupt_end_loses_nothing(work, scenes, ending, status, steps):
    work.run("./prog", ending, status=status)
    counts = counts_of(work)
    assert [counts[word] for word in ("step", "before_end", "fault", "after_end", "exec_failed")
            ] == [steps, 1, ending == "crash", 0, 0]


def test_signal_handlers_are_counted(work, scenes):
    done = work.run("sh", "-c", "./prog signals >alarms")
    (alarms,) = struct.unpack("i", (work.path / "alarms").read_bytes())
    counts = counts_of(work)
    assert (counts["step"], counts["handler"], done.stderr) == (1000000, alarms, "")


def test_nothing_is_counted_during_a_pause(work, scenes):
    work.run("./prog", "pause")
    records, warnings = lcov(work)
    assert (records["scenes.c"]["step"], records["scenes.c"]["unheard"]) == (7, 0)
    assert "paused" in warnings


def test_a_filter_of_calls_leaves_lines_alone(work, scenes):
    work.run("./prog", "steps", CPROF_EXCLUDE="step")
    counts = counts_of(work)
    assert (counts["step"], counts.functions["step"], counts["unheard"]) == (7, 7, 0)


def test_traces_add_up_even_across_builds(work, scenes):
    (work.path / "runs").mkdir()
    build_counting(work, "scenes.c", "-no-pie", build=scenes, output="other")
    for program, scene in (("./prog", "steps"), ("./prog", "fork"), ("./other", "end")):
        work.run(program, scene, CPROF_OUTPUT="runs/%p.bin")
    counts = counts_of(work, "runs")
    assert [counts[word] for word in ("step", "child", "after_end", "fault")] == [132, 1, 1, 0]
    assert counts.functions["step"] == 132


def test_plugins_at_one_address_stay_apart(work, scenes):
    shutil.copy(PROGRAMS / "library.c", work.path / "second.c")
    for source, name in (("library.c", "first.so"), (work.path / "second.c", "second.so")):
        build_counting(work, source, "-shared", "-fPIC", build=scenes, output=name)
    work.run("./prog", "plugins")
    records, _ = lcov(work)
    assert (records["library.c"]["served"], records["second.c"]["served"]) == (7, 50)


@pytest.mark.parametrize("build", ["gcc -O2", "clang -O0"])
def test_a_shared_library(work, build):
    build_counting(work, "library.c", "-shared", "-fPIC", build=build, output="library.so")
    build_counting(work, "library.c", "-DPROGRAM", "./library.so", build=build)
    work.run("./prog")
    counts = lcov(work)[0]["library.c"]
    assert (counts["program"], counts["served"], counts["spare"]) == (1, 3, 0)


def test_counts_come_through_a_pipe(work, scenes):
    work.run("sh", "-c", "CPROF_OUTPUT=/dev/fd/3 ./prog steps 3>&1 >/dev/null | cat >piped.bin")
    assert counts_of(work, "piped.bin")["step"] == 7


def test_a_programs_own_hook_is_kept(work):
    (work.path / "own.c").write_text(
        "#include <unistd.h>\nvoid __sanitizer_cov_trace_pc(void) { write(1, \".\", 1); }\n")
    work.run("gcc", "-c", "own.c")
    for linking in ("-pie", "-static"):
        build_counting(work, "control.c", "own.o", linking)
        assert "....." in work.run("./prog").stdout
        records, warnings = lcov(work)
        assert len(records["control.c"].lines) == 11 and "No lines were counted" in warnings


def test_a_report_of_time_says_that_lines_were_counted(work):
    build_counting(work, "control.c")
    work.run("./prog")
    done = work.run(PREFIX / "bin/cprof-analyze", "trace.bin")
    assert "--coverage-lines" in done.stdout + done.stderr
    assert work.profile().calls["fibonacci"] == 177


def coverage_segments(trace):
    found, offset = [], 256
    while offset < struct.unpack_from("<Q", trace, 32)[0]:
        kind, size = struct.unpack_from("<II", trace, offset)
        found += [offset] * (kind == COVERAGE_SEGMENT)
        offset += size
    return found


@pytest.mark.parametrize("offset, value", [(16, b"\xff\xff\xff\x7f"), (38, b"\xff\x7f")],
                         ids=["count", "module"])
def test_damaged_counts_never_pass_for_lines_that_did_not_run(work, offset, value):
    build_counting(work, "control.c")
    work.run("./prog")
    trace = bytearray((work.path / "trace.bin").read_bytes())
    offset += coverage_segments(trace)[0]
    trace[offset:offset + len(value)] = value
    (work.path / "trace.bin").write_bytes(trace)
    records, warnings = lcov(work)
    assert "damaged" in warnings
    counts = records["control.c"].lines.values()
    assert counts and all(counts)
