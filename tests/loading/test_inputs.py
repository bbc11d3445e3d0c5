"""Which files make up a report, and what becomes of bad ones."""
import fcntl
import json
import os
import random
import socket
import struct
import time

import pytest

from support.trace_writer import (EXITED, FIRST, FORKED, LEX, MAIN, MODULE, NAMED_BY_PID, PARSE,
                                  RECORDS, START_UNIX_NS, THREAD, Trace, compiler_trace, counters,
                                  named, open_call)


def pids(work, *arguments):
    return sorted(process["pid"] for process in work.profile(*arguments).data["processes"])


def write_child(work, pid, ending="", **fields):
    child = compiler_trace(**{"pid": pid, "flags": FORKED | EXITED} | fields)
    return child.write(work, child.member_name() + ending)


def test_a_first_file_brings_its_run_and_no_other(work):
    compiler_trace().write(work)
    child = write_child(work, 101)
    compiler_trace(pid=50, run=1).write(work, "trace.bin.old")
    write_child(work, 51, ".old", run=1)
    write_child(work, 61, run=2)
    assert pids(work, "trace.bin") == [100, 101]
    assert pids(work, "trace.bin.old") == [50, 51]
    assert pids(work, child) == [101]
    assert work.profile().calls[named(LEX)] == 100
    (work.path / "elsewhere").mkdir()
    (work.path / "elsewhere/link").symlink_to("../trace.bin")
    assert pids(work, "elsewhere/link") == [100, 101]


def test_files_named_by_pid_are_found_by_their_headers(work):
    compiler_trace(flags=FIRST | NAMED_BY_PID | EXITED).write(work, "100.bin")
    compiler_trace(pid=101, flags=NAMED_BY_PID | EXITED).write(work, "101.bin")
    compiler_trace(pid=90, run=1, flags=FIRST | NAMED_BY_PID | EXITED).write(work, "90.bin")
    assert pids(work, "100.bin") == [100, 101]


def test_a_directory_gives_each_image_once(work):
    first = compiler_trace().write(work)
    (work.path / "a_cut_copy").write_bytes(first.read_bytes()[:400])
    compiler_trace(pid=200, run=2).write(work, "other")
    compiler_trace(pid=50, run=1).write(work, "trace.bin.old")
    (work.path / "notes.txt").write_text("not a trace")
    (work.path / "empty").touch()
    (work.path / "folder").mkdir()
    os.mkfifo(work.path / "pipe")
    assert pids(work, ".", "trace.bin", "./") == [100, 200]
    assert work.profile(".").data["complete"]


@pytest.mark.parametrize("size", [0, 100])
def test_an_unusable_member_leaves_the_run_incomplete(work, size):
    compiler_trace().write(work)
    child = write_child(work, 101)
    os.truncate(child, size)
    profile = work.profile()
    assert not profile.data["complete"] and child.name in profile.data["warnings"][0]


def test_a_program_that_ran_at_the_same_time_is_pointed_out(work):
    compiler_trace().write(work)
    compiler_trace(pid=7, run=2, start_unix_ns=START_UNIX_NS + 5).write(work, "trace.bin.7")
    compiler_trace(pid=8, run=3, start_unix_ns=START_UNIX_NS - 10**12).write(work, "trace.bin.8")
    profile = work.profile()
    (warning,) = profile.data["warnings"]
    assert "trace.bin.7 is the trace of another run" in warning and profile.data["complete"]
    assert not work.profile("trace.bin", "trace.bin.7").data["warnings"]


@pytest.mark.parametrize("kernel_start_time, ending", [(5, "exec"), (6, "abrupt")])
def test_exec_is_not_an_abnormal_end(work, kernel_start_time, ending):
    compiler_trace(flags=FIRST).write(work)
    write_child(work, 100, flags=EXITED, kernel_start_time=kernel_start_time,
                start_unix_ns=START_UNIX_NS + 10**9)
    data = work.profile().data
    assert [process["ending"] for process in data["processes"]] == [ending, "exit"]
    assert bool(data["warnings"]) == (ending == "abrupt")
    assert data["wall_ns"] == 2 * 10**9


@pytest.mark.parametrize("is_local", [True, False])
def test_a_live_trace_is_not_called_damaged(work, is_local):
    trace = Trace(flags=FIRST, last=1000, start_unix_ns=time.time_ns() - 60 * 10**9,
                  host=socket.gethostname().encode() if is_local else b"another host")
    thread = trace.thread(ended=False, last=1000, current=1)
    main = thread.call(0, MAIN, open_call(1000))
    thread.call(main, PARSE, counters(1, 0), module=9)  # a module logged since
    with open(trace.write(work), "r+b") as file:
        fcntl.fcntl(file, fcntl.F_OFD_SETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, 0, 0, 0, 0))
        data = work.profile().data
    assert data["complete"] and data["processes"][0]["ending"] == "running"
    assert "is still running" in data["warnings"][0]
    assert data["total_ns"] >= 60 * 10**9 if is_local else data["total_ns"] == 1000


@pytest.mark.parametrize("contents, words", [
    (None, "no such file"),
    (b"", "is empty"),
    (b"\x7fELF" + bytes(500), "not a cprof trace"),
    (compiler_trace(version=2).to_bytes(), "version 2, newer"),
    (compiler_trace().to_bytes()[:100], "cut short"),
    (compiler_trace().to_bytes()[:300], "no whole call"),
    (compiler_trace(femtoseconds_per_tick=0).to_bytes(), "damaged"),
    (Trace().to_bytes(), "was the program compiled with -finstrument-functions"),
], ids=lambda value: value if isinstance(value, str) else "file")
def test_bad_input_is_named(work, contents, words):
    if contents is not None:
        (work.path / "trace.bin").write_bytes(contents)
    done = work.analyze("trace.bin", status=1)
    assert words in done.stderr and "trace.bin" in done.stderr and not done.stdout


def test_what_is_no_file_is_refused(work):
    os.mkfifo(work.path / "pipe")
    assert "not a regular file" in work.analyze("/dev/zero", status=1).stderr
    assert "holds no traces" in work.analyze(".", status=1).stderr


def test_unknown_segments_and_spare_bytes_are_skipped(work):
    trace = compiler_trace()
    trace.other_segments.append((77, 0, b"from a later version" * 9))
    (work.path / "trace.bin").write_bytes(trace.to_bytes() + b"spare" * 100)
    profile = work.profile()
    assert profile.data["complete"] and profile.calls[named(LEX)] == 50


def profile_with_flip(work, trace, kind, index, offset):
    data = trace.to_bytes()
    data[trace.offsets_of(kind)[index] + offset] ^= 0x10
    (work.path / "trace.bin").write_bytes(data)
    profile = work.profile()
    assert not profile.data["complete"] and profile.data["warnings"]
    return profile


def test_records_outlive_the_loss_of_their_callers(work):
    profile = profile_with_flip(work, compiler_trace(batch=2), RECORDS, 0, 12)
    assert profile.calls[named(LEX)] == 50 and named(MAIN) not in profile.calls
    assert profile.edges["[damaged]", named(LEX)] == 40


def test_records_outlive_the_loss_of_their_thread(work):
    assert profile_with_flip(work, compiler_trace(), THREAD, 0, 12).data["total_ns"] == 1_000_000


def test_a_thread_that_fails_its_seal_is_left_out(work):
    trace = compiler_trace()
    trace.thread().call(0, 0xe, counters(3, 30))
    assert profile_with_flip(work, trace, RECORDS, 0, 33).calls == {named(0xe): 3}


def test_a_damaged_module_is_not_believed(work):
    trace = Trace()
    trace.thread().call(0, MAIN, counters(1, 10), module=trace.module(b"/no/such/app"))
    assert profile_with_flip(work, trace, MODULE, 0, 90).calls == {named(MAIN): 1}


def test_a_cut_trace_gives_the_records_before_the_cut(work):
    trace = compiler_trace()
    data = trace.to_bytes()
    (work.path / "trace.bin").write_bytes(data[:trace.offsets_of(RECORDS)[0] + 32 + 3 * 80 + 79])
    profile = work.profile()
    assert profile.calls == {named(MAIN): 1, named(PARSE): 2, named(LEX): 40}
    assert not profile.data["complete"] and "cut short" in profile.data["warnings"][0]


def test_damage_is_never_silent(work):
    """A flipped bit changes nothing that is reported, or else it is reported."""
    data = compiler_trace(batch=2).to_bytes()
    (work.path / "trace.bin").write_bytes(data)
    whole = work.profile().data
    chance = random.Random(1)
    for offset in chance.sample(range(len(data)), 80):
        damaged = bytearray(data)
        damaged[offset] ^= 1 << chance.randrange(8)
        (work.path / "trace.bin").write_bytes(damaged)
        done = work.analyze("--format", "json", "trace.bin", status=None)
        assert done.returncode in (0, 1), done.stderr
        result = json.loads(done.stdout) if done.returncode == 0 else None
        assert result == whole or (done.stderr and not (result and result["complete"])), offset
