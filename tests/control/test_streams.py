"""Traces in pipes and inherited descriptors, compressed or not, whole or damaged."""
import gzip
import os
import pty
import random
import re
import signal
import socket
import struct
from pathlib import Path

import pytest

from support.control import (CPROF, build_servant, calls_of, make_frame, serving, shell,
                             split_frames, started, unpack_stream, wait_for)
from support import SANITIZED_ANALYZER, TIMEOUT, Profile, Workspace

READ = f"{SANITIZED_ANALYZER} --format json"
FAMILY = "'alpha 1' fork 'alpha 20' leave thread 'alpha 300'"


@pytest.fixture(scope="module")
def servant(tmp_path_factory):
    return build_servant(tmp_path_factory)


@pytest.fixture(scope="module")
def stream(tmp_path_factory, servant):
    """One process, which made 1,025 calls of alpha."""
    work = Workspace(tmp_path_factory.mktemp("stream"))
    shell(work, f"CPROF_OUTPUT=- {servant} wide 'alpha 1' > stream")
    return (work.path / "stream").read_bytes()


def read(work, script):
    profile = Profile(shell(work, script).stdout)
    profile.check_consistency()
    return profile


@pytest.mark.parametrize("script", [
    "CPROF_OUTPUT=- {run} | {read} -",
    "CPROF_OUTPUT=/dev/fd/7 {run} 7>&1 >/dev/null | {read} /dev/stdin",
    "CPROF_OUTPUT=/dev/fd/7 {run} 7>stream && {read} stream",
    "mkfifo fifo; CPROF_OUTPUT=fifo {run} & {read} fifo",
    "{read} <(CPROF_OUTPUT=/dev/stdout {run} | gzip)",
    "cprof run -o - {run} | {read} -",
    "cprof run -o - --compress gzip {run} | {read} -",
    "cprof run -o /dev/fd/7 --compress zstd {run} 7>stream && {read} - <stream",
    "mkfifo fifo; cprof run -o fifo {run} & {read} fifo",
    "cprof run -o t.gz {run} && gzip -dc t.gz | {read} -",
    "cprof run -o t.zst {run} && zstd -dc t.zst | {read} -",
    "mkdir d; cprof run -o d/t.zst {run} && {read} d",
    "{run} && gzip trace.bin* && {read} trace.bin.gz"])
def test_each_way_gives_the_whole_run(work, servant, script):
    profile = read(work, script.format(run=f"{servant} {FAMILY}", read=READ))
    assert calls_of(profile) == {"session": 2, "alpha": 321, "beta": 1}
    assert profile.data["complete"] and not profile.data["warnings"]


def test_a_plain_trace_or_a_pack_on_standard_input(work, servant):
    work.run(servant, "alpha 3")
    work.analyze("pack", "trace.bin", "-o", "p.cprof")
    for script in (f"cat trace.bin | {READ} -", f"cat p.cprof | {READ} -"):
        assert read(work, script).calls["alpha"] == 3


def test_forks_and_threads_share_a_slow_pipe_with_the_programs_own_output(work, servant):
    profile = read(work, f"CPROF_OUTPUT=- {servant} 'say one' 'crowd 3' 'say two' | "
                         f"(sleep 0.3; {READ} -)")
    assert profile.calls["alpha"] == 9 * 1024 and profile.data["complete"]
    assert len(profile.data["processes"]) == 4 and profile.calls["wide"] == 9


def test_under_cprof_run_the_programs_output_goes_to_standard_error(work, servant):
    done = shell(work, f"cprof run -o - {servant} 'say hello' > stream")
    assert done.stderr == "hello\n" and split_frames((work.path / "stream").read_bytes())


@pytest.mark.parametrize("wrapper", ["CPROF_OUTPUT=-", "cprof run -o -"])
def test_a_reader_written_from_the_docs(work, servant, wrapper):
    shell(work, f"mkdir files; {wrapper} {servant} {FAMILY} > stream")
    for number, contents in enumerate(unpack_stream((work.path / "stream").read_bytes())):
        (work.path / f"files/{number}").write_bytes(contents)
    assert work.profile("files").calls["alpha"] == 321


def test_a_socket_and_a_child_that_is_executed(work, servant):
    ours, theirs = socket.socketpair()
    with ours, serving(work, servant, pass_fds=[theirs.fileno()],
                       settings={"CPROF_OUTPUT": f"/dev/fd/{theirs.fileno()}"}) as program:
        theirs.close()
        program.do("alpha 1", "exec", "alpha 20")
        assert program.finish() == ""
        (work.path / "stream").write_bytes(ours.makefile("rb").read())
    assert work.profile("stream").calls["alpha"] == 21


def test_a_child_that_closes_its_descriptors_finds_the_pipe_again(work, servant):
    profile = read(work, f"CPROF_OUTPUT=/dev/fd/7 {servant} fork close 'alpha 20' leave 'exit 0' "
                         f"7>&1 | {READ} -")
    assert profile.calls["alpha"] == 20 and profile.data["complete"]


def test_a_number_that_the_program_has_given_to_a_file_is_not_written(work, servant):
    shell(work, f"CPROF_OUTPUT=/dev/fd/7 LD_PRELOAD={CPROF.parent}/../lib/libcprof.so.1 "
                f"bash -c 'exec 7>own; {servant} \"alpha 2\"; :' 7>&1 | cat >stream")
    assert (work.path / "own").read_bytes() == b"" and work.profile("stream").calls["alpha"] == 2


@pytest.mark.parametrize("closes_first", [True, False])
def test_a_closed_pipe_costs_one_warning(work, servant, closes_first):
    reader, writer = os.pipe()
    if closes_first:
        os.close(reader)
    with serving(work, servant, pass_fds=[writer],
                 settings={"CPROF_OUTPUT": f"/dev/fd/{writer}"}) as program:
        os.close(writer)
        if not closes_first:
            os.close(reader)
        program.do("wide")
        errors = program.finish()
    assert errors.count("\n") == 1 and "Broken pipe" in errors


def test_a_stalled_reader_holds_up_only_the_exit_and_a_signal_ends_that(work, servant):
    reader, writer = os.pipe()
    with serving(work, "env", "--default-signal", servant, pass_fds=[writer],
                 settings={"CPROF_OUTPUT": f"/dev/fd/{writer}"}) as program:
        program.do("wide", "sleep 1100", "spin 20", "alpha 1")
        program.process.stdin.close()
        status = Path(f"/proc/{program.pid}/status")
        wait_for(lambda: re.search(r"State:\tS.*SigBlk:\tf", status.read_text(), re.S))
        program.process.terminate()
        assert program.process.wait(10) == -signal.SIGTERM
    os.close(reader)
    os.close(writer)


def test_after_a_kill_the_last_batch_is_there_and_the_loss_is_reported(work, servant):
    path = work.path / "stream"
    with serving(work, "sh", "-c", f"CPROF_OUTPUT=/dev/fd/7 exec {servant} 7>stream") as program:
        program.do("alpha 5")
        size = path.stat().st_size
        wait_for(lambda: program.do("beta 1") and path.stat().st_size > size)
    profile = work.profile(path)
    assert profile.calls["alpha"] == 5 and not profile.data["complete"]


def test_what_the_runtime_cannot_stream_to(work, servant):
    master, slave = pty.openpty()
    for output, cause in (("/dev/fd/9", "Bad file descriptor"), ("-", "Not a pipe")):
        with started(work, servant, "fork", "leave", "exit 3", stdout=slave,
                     settings={"CPROF_OUTPUT": output}) as process:
            errors = process.communicate(timeout=TIMEOUT)[1].decode()
        assert process.returncode == 3 and errors.count("\n") == 1 and cause in errors
    for command, status in (([CPROF, "run", "-o", "-", servant], 125),
                            ([SANITIZED_ANALYZER, "-"], 1)):
        with started(work, *command, stdin=slave, stdout=slave) as process:
            assert process.wait(TIMEOUT) == status and b"is a terminal" in process.stderr.read()
    os.close(master)
    os.close(slave)
    assert "snapshot: -1" in shell(work, f"CPROF_OUTPUT=- {servant} snapshot >stream").stderr


def outcome(work, contents):
    """A profile, or None after an error."""
    (work.path / "stream").write_bytes(contents)
    done = shell(work, f"cat stream | {READ} -", status=None, ASAN_OPTIONS="exitcode=99",
                 UBSAN_OPTIONS="exitcode=99")
    assert done.returncode in (0, 1, 141) and done.stderr.startswith(
        "cprof-analyze: " if done.returncode else ""), done.stderr
    return Profile(done.stdout) if done.returncode == 0 else None


def test_a_cut_or_damaged_stream_is_never_taken_for_whole(work, stream):
    frames, chance = split_frames(stream), random.Random(1)
    packed = gzip.compress(stream)
    (work.path / "whole").write_bytes(stream)
    shell(work, "zstd -q whole")
    variants = [b"".join(frames[:count]) for count in (1, 2, len(frames) // 2, len(frames) - 1)]
    variants += [b"".join(frames[:at] + frames[at + 1:]) for at in (0, 1, len(frames) - 2)]
    for whole in (stream, packed, (work.path / "whole.zst").read_bytes()):
        assert outcome(work, whole).data["complete"]
        for at in (chance.randrange(20, len(whole) - 1) for _ in range(3)):
            variants += [whole[:at], whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1:]]
    for variant in variants:
        profile = outcome(work, variant)
        if profile and profile.data["complete"]:  # compressed, a changed bit may change nothing
            shell(work, "(gzip -dc <stream || zstd -dc <stream) | cmp - whole")
        assert not profile or profile.calls["alpha"] <= 1025


def test_a_stream_from_cprof_run_cannot_be_cut_between_processes_unnoticed(work, servant):
    shell(work, f"cprof run -o - {servant} {FAMILY} >whole")
    frames = split_frames((work.path / "whole").read_bytes())
    assert len(frames) > 2 and outcome(work, b"".join(frames)).data["complete"]
    for count in range(1, len(frames)):
        profile = outcome(work, b"".join(frames[:count]))
        assert not profile or not profile.data["complete"]


def test_a_frame_far_past_its_files_end_takes_no_room(work, stream):
    first = split_frames(stream)[0]
    (file,) = struct.unpack_from("<Q", first, 16)
    assert outcome(work, first + make_frame(file, 2**62, 1, bytes(8))) is None


@pytest.mark.parametrize("source, cause", [("true", "is empty"), ("echo words", "holds no cprof"),
                                           ("yes", "holds no cprof")])
def test_standard_input_with_no_trace(work, source, cause):
    assert cause in shell(work, f"{READ} - < <({source})", status=1).stderr
