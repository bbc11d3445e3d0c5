"""No file is lost to a run, no trace can be read by others, and no overwriting kills a program."""
import gzip
import os
import shutil
import struct

import pytest

from support.control import CPROF, build_servant, calls_of, serving, span_of
from support.runs import AS_USER, IS_ROOT, STATIC, is_whole, mode_of, open_workspace
from support.variants import on_file_system
from support import Profile, Workspace


@pytest.fixture(scope="module")
def servant(tmp_path_factory):
    return build_servant(tmp_path_factory, link=STATIC)


@pytest.fixture(scope="module")
def members(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("members")).build("runtime/members.c")


@pytest.fixture
def shared(servant):
    with open_workspace(servant, CPROF) as work:
        yield work


def contents(work):
    return [os.readlink(path) if path.is_symlink() else path.read_bytes()
            for path in work.path.iterdir()]


def live_name(work):
    return max((path.name for path in work.path.glob("trace.bin*")), key=len)


def test_every_file_is_its_owners_alone(work, members):
    for output in ("trace.bin", "t.gz", "t.gz"):
        work.run("sh", "-c", 'umask 0; exec "$@"', "sh", CPROF, "run", "-o", output, members,
                 "fork", "spawn", "snapshot", "exec_true")
    assert [mode_of(path) for path in work.path.iterdir()] == [0o600] * 6


@pytest.mark.parametrize("content", [b"precious", b"", gzip.compress(b"notes", mtime=0), "link"],
                         ids=["text", "empty", "gzip", "link"])
@pytest.mark.parametrize("output", ["trace.bin", "t.gz"])
def test_files_that_cprof_did_not_make_outlast_any_number_of_runs(work, servant, output, content):
    names = [output + ending for ending in ("", ".old", ".snapshot-1", ".snapshot-1.old")]
    for path in (work.path / name for name in names):
        path.symlink_to(content) if content == "link" else path.write_bytes(content)
    for calls in range(1, 5):
        work.run(CPROF, "run", "-o", output, servant, f"alpha {calls}", "snapshot")
    assert contents(work).count(content) == len(names)
    assert len(contents(work)) == len(names) + (4 if output == "trace.bin" else 2)
    assert work.profile(output).calls["alpha"] == 4
    assert work.profile(f"{output}.3.old").calls["alpha"] == 3


def test_a_named_snapshot_stays_whole_and_others_go(work, members):
    work.run(members, "fork", "snapshot", "named")
    for _ in range(4):
        work.run(members, "snapshot")
    (kept,) = work.path.glob("*snapshot-2*")
    profile = work.profile(kept)
    assert profile.data["complete"] and profile.calls["work"] == 2
    assert len(contents(work)) == 2 + 2 * 2


def test_a_compressed_run_with_a_named_snapshot_stays(work, servant):
    work.run(CPROF, "run", "-o", "t.zst", servant, "wide", "snapshot", "snapshot warm", "beta 3")
    for _ in range(4):
        work.run(CPROF, "run", "-o", "t.zst", servant, "alpha 1")
    assert calls_of(span_of(work, "--from", "warm", "t.zst.old")) == {"beta": 3}
    assert len(contents(work)) == 3


@pytest.mark.parametrize("command", [["./typo"], ["sh", "-c", "./typo"], ["env", "./typo"]],
                         ids=str)
@pytest.mark.parametrize("output", ["trace.bin", "t.gz"])
def test_a_command_that_cannot_start_costs_no_profile(work, servant, output, command):
    work.run(CPROF, "run", "-o", output, servant, "alpha 2")
    profile = (work.path / output).read_bytes()
    for _ in range(3):
        work.run(CPROF, "run", "-o", output, *command, status=127)
    assert profile in contents(work)


def test_a_command_that_cannot_start_leaves_no_file(work):
    work.run(CPROF, "run", "-o", "t.gz", "./typo", status=127)
    assert contents(work) == []


def test_the_program_and_its_inputs_are_not_taken_for_the_output(work, servant):
    program = shutil.copy(servant, work.path / "app")
    (work.path / "data.gz").write_bytes(b"data")
    for words in (["app", "./app"], ["app", "--compress", "gzip", "./app"],
                  ["data.gz", "cat", "data.gz"]):
        assert "needs that file" in work.run(CPROF, "run", "-o", *words, status=125).stderr
    for action in ("pause", "snapshot"):
        work.run(CPROF, "ctl", "app", action, status=1)
    assert sorted(contents(work)) == sorted([b"data", servant.read_bytes()])
    work.run(program, "alpha 1", CPROF_OUTPUT="app")
    assert servant.read_bytes() in contents(work)


@pytest.mark.parametrize("command, is_refused", [
    ("true >trace.bin", True), ("cp other.bin trace.bin", True), ("truncate -s0 trace.bin", True),
    ("cp trace.bin copy && true >trace.bin", True), ("cp -f other.bin trace.bin", False),
    ("mv trace.bin trace.bin.1", False)])
@pytest.mark.parametrize("steps", [[], ["close", "wide"], ["exec"]], ids=str)
def test_a_user_cannot_cut_a_live_trace(shared, command, is_refused, steps):
    shared.run(*AS_USER, "./prog", "beta 7", CPROF_OUTPUT="other.bin")
    with serving(shared, *AS_USER, "./prog") as program:
        program.do("alpha 1", *steps)
        done = shared.run(*AS_USER, "sh", "-c", command.replace("trace.bin", live_name(shared)),
                          status=None)
        assert ("Permission denied" in done.stderr) == (done.returncode != 0) == is_refused
        program.do("alpha 20")
        program.finish()
    traces = [path for path in shared.path.glob("trace.bin*") if path.stat().st_size]
    assert {mode_of(path) for path in traces} == {0o600}
    profile = shared.profile(*traces)
    assert profile.calls["alpha"] == 21 + 1024 * ("wide" in steps) and profile.data["complete"]


def test_the_owner_controls_a_guarded_trace_and_leaves_it_guarded(shared):
    trace = shared.path / "trace.bin"
    with serving(shared, *AS_USER, "./prog") as program:
        for words in (["pause"], ["resume"], ["snapshot", "one"]):
            shared.run(*AS_USER, "./cprof", "ctl", "trace.bin", *words)
        program.do("snapshot", "alpha 3")
        assert mode_of(trace) == 0o400
        assert [mode_of(path) for path in shared.path.glob("*snapshot*")] == [0o600] * 2
    shared.run(*AS_USER, "./prog", "alpha 1")
    assert mode_of(shared.path / "trace.bin.old") == 0o600
    assert shared.profile("trace.bin.old").calls["alpha"] == 3


def test_another_users_live_trace_keeps_its_name(shared):
    with serving(shared, "./prog") as program:
        program.do("alpha 3")
        if not IS_ROOT:
            (shared.path / "trace.bin").chmod(0)
        shared.run(*AS_USER, "./prog", "beta 1")
        (shared.path / "trace.bin").chmod(0o600)
        program.finish()
    assert shared.profile().calls["alpha"] == 3 and not list(shared.path.glob("*.old"))


@pytest.mark.parametrize("timing", ["cycles", "samples", "none"])
def test_a_trace_that_two_programs_wrote_is_flagged(work, servant, timing):
    """As root's cp does, but without its truncation, which would race with the program."""
    work.run(servant, "alpha 7", CPROF_OUTPUT="other.bin")
    with serving(work, servant, settings={"CPROF_TIME": timing}) as program:
        program.do("alpha 1")
        work.run("sh", "-c", "chmod u+w trace.bin; dd if=other.bin of=trace.bin conv=notrunc")
        program.do("alpha 20", "wide", "thread", "fork", "leave")
        assert program.finish().count("was overwritten") == 1
    done = work.analyze("--format", "json", "trace.bin", status=None)
    assert "was overwritten while another program" in done.stderr
    assert done.returncode == 1 or not Profile(done.stdout).data["complete"]


@pytest.mark.parametrize("magic", [0x2fc12fc1, 0xca451a4e, 0x9123683e],
                         ids=["ZFS", "bcachefs", "btrfs that refuses the flag"])
def test_a_file_that_is_copied_on_write_is_never_mapped(work, servant, magic):
    work.run(*on_file_system(magic), "-e", "inject=ioctl:error=EOPNOTSUPP", servant, "wide")
    assert "MAP_SHARED, " not in (work.path / "calls").read_text()
    assert is_whole(work.profile()) and work.profile().calls["alpha"] == 1024


def test_a_file_on_ext4_is_mapped(work, servant):
    work.run(*on_file_system(0xef53), "-e", "inject=ioctl:error=EOPNOTSUPP", servant, "wide")
    assert "MAP_SHARED, " in (work.path / "calls").read_text()


# From its second look on, the file has an extent that a copy shares, and no room for its own.
SHARED_EXTENT = struct.pack("<20xI8x40xI", 1, 0x2000).hex()
REFLINKED = [*on_file_system(0x58465342), "-e", "inject=madvise:error=EFAULT",
             "-e", f"inject=ioctl:poke_exit=@arg3={SHARED_EXTENT}:when=2+"]
STEPS = ["alpha 1", "sleep 1500", "alpha 20", "wide"]


def test_a_reflinked_file_goes_over_to_batches(work, servant):
    work.run(*REFLINKED, servant, *STEPS)
    assert "MAP_PRIVATE|MAP_FIXED, " in (work.path / "calls").read_text()
    assert is_whole(work.profile()) and work.profile().calls["alpha"] == 1045


def test_a_reflinked_file_on_a_full_disk_is_incomplete(work, servant):
    done = work.run(*REFLINKED, "-e", "inject=pwrite64:error=ENOSPC", servant, *STEPS)
    assert "No space left" in done.stderr and not work.profile().data["complete"]
