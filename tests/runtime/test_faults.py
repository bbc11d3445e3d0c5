"""Whatever fails, the program ends normally with at most one warning, and losses are reported."""
import re
from collections import Counter

import pytest

from support import ANALYZER, Profile, Workspace
from support.variants import injecting, is_in_batches, was_injected

PATHS = 21845  # calls under path_0()
BARE_CALLS = 5462


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    shop = Workspace(tmp_path_factory.mktemp("programs"))
    shop.build("runtime/hardship.c", output="hardship")
    shop.build("runtime/simple.c", output="simple")
    shop.build("runtime/bare.c", output="bare", link=("-static", "-lcprof"))
    shop.build("runtime/unmappable.c", output="unmappable", hooks=(), link=())
    return shop.path


def check_warned_once(done, about=""):
    assert done.stdout == "done\n"
    assert re.fullmatch(rf"cprof: .*{about}.*\n", done.stderr), done.stderr


def calls_accounted_for(profile):
    return profile.data["calls"] - profile.calls["[dropped]"] + profile.data["dropped_calls"]


def check_loss_is_reported(work):
    profile = work.profile()
    assert not profile.data["complete"]
    assert profile.calls["main"] == 1
    assert profile.data["dropped_calls"] > 0
    assert calls_accounted_for(profile) == 2 * PATHS + 1
    assert f"{profile.data['dropped_calls']:,}" in work.analyze("trace.bin").stdout


@pytest.mark.parametrize("hardships, reason", [
    ("file-size", "File too large"), ("memory", "memory"),
    ("close descriptors", "Too many open files"),
])
def test_something_runs_out_midway(work, programs, hardships, reason):
    check_warned_once(work.run(programs / "hardship", *hardships.split()), reason)
    check_loss_is_reported(work)


@pytest.mark.parametrize("hardships", ["file-size", "memory", "close descriptors"])
def test_children_of_a_process_in_hardship_add_no_warning(work, programs, hardships):
    check_warned_once(work.run(programs / "hardship", *hardships.split(), "fork"))
    assert not work.profile().data["complete"]


@pytest.mark.parametrize("hardship", ["close", "descriptors"])
def test_a_descriptor_or_a_free_number_is_enough(work, programs, hardship):
    assert work.run(programs / "hardship", hardship).stderr == ""
    assert work.profile().calls["path_7"] == 2 * 4 ** 7


def test_a_full_disk(work, programs):
    """fallocate is the only call by which a mapped trace takes blocks."""
    done = work.run(*injecting("fallocate", "error=ENOSPC:when=2+"), programs / "hardship")
    check_warned_once(done, "No space left")
    check_loss_is_reported(work)


@pytest.mark.parametrize("size", [0, 100, 4096, 5000, 300000])
def test_a_file_size_limit_from_the_start(work, programs, size):
    check_warned_once(work.run("prlimit", f"--fsize={size}", programs / "hardship"), "too large")
    if (work.path / "trace.bin").exists() or size >= 65536:
        check_loss_is_reported(work)


def test_address_space_limits_from_the_start(work, programs):
    """From the least with which the program starts at all, up to enough."""
    outcomes = []
    for kilobytes in range(1024, 16384, 128):
        (work.path / "trace.bin").unlink(missing_ok=True)
        done = work.run("prlimit", f"--as={kilobytes << 10}", programs / "bare", status=None)
        if outcomes or done.returncode == 42:
            outcomes.append(check_bare(work, done, kilobytes))
            if outcomes[-1] == "whole":
                break
    assert "partial" in outcomes and outcomes[-1] == "whole"


def test_a_deleted_trace_is_written_again(work, programs):
    check_warned_once(work.run(programs / "hardship", "delete"), "deleted")
    assert work.profile().calls["path_7"] == 2 * 4 ** 7


def test_a_trace_deleted_after_its_descriptor_was_closed_is_written_again(work, programs):
    check_warned_once(work.run(programs / "hardship", "close", "delete"))
    assert calls_accounted_for(work.profile()) == 2 * PATHS + 1


@pytest.mark.parametrize("hardships", ["replace", "close replace"])
def test_a_file_that_took_the_name_is_left_alone(work, programs, hardships):
    check_warned_once(work.run(programs / "hardship", *hardships.split()))
    assert (work.path / "trace.bin").stat().st_size == 0


def test_a_warning_into_a_closed_pipe_raises_no_signal(work, programs):
    assert work.run(programs / "hardship", "deaf", "file-size").stdout == "done\n"
    check_loss_is_reported(work)


def test_a_file_that_cannot_be_mapped_is_written_in_batches(work, programs):
    done = work.run(programs / "unmappable", programs / "hardship", "fork")
    assert (done.stdout, done.stderr) == ("done\n", "")
    profile = work.profile()
    assert profile.data["complete"] and is_in_batches(work.path / "trace.bin")
    assert profile.calls["path_7"] == 4 * 4 ** 7


def test_batches_that_end_abruptly_are_incomplete(work, programs):
    work.run(programs / "unmappable", programs / "simple", "kill -9 $PPID", status=-9)
    done = work.analyze("--format", "json", "trace.bin", status=None)
    assert "batches" in done.stderr or "normal exit" in done.stderr, done.stderr
    assert is_in_batches(work.path / "trace.bin")
    assert done.returncode == 1 or not Profile(done.stdout).data["complete"]
    assert "-finstrument-functions" not in done.stderr


def test_batches_past_a_file_size_limit(work, programs):
    done = work.run("prlimit", "--fsize=600000", programs / "unmappable", programs / "hardship")
    check_warned_once(done, "too large")
    check_loss_is_reported(work)
    assert is_in_batches(work.path / "trace.bin")


def check_bare(work, done, what):
    """Returns how much of the profile there is."""
    assert done.returncode == 42, what
    assert re.fullmatch(r"(cprof: .*\n)?", done.stderr), (what, done.stderr)
    if "runs unprofiled" in done.stderr:
        return "none"
    # A file that seems to be another run's makes this one take another name.
    report = work.run(ANALYZER, "--format", "json", ".", status=None)
    if report.returncode != 0:
        assert done.stderr and f"dropped {BARE_CALLS:,} calls" in report.stderr, (what, report)
        return "none"
    profile = Profile(report.stdout)
    profile.check_consistency()
    assert calls_accounted_for(profile) == BARE_CALLS, what
    assert profile.data["complete"] or done.stderr, what
    assert not (profile.data["complete"] and profile.data["dropped_calls"]), what
    return "whole" if profile.data["complete"] else "partial"


def runtime_calls(work, programs):
    """For each system call: how many libc makes before the runtime starts, and how many follow."""
    work.run(programs / "bare", status=42)
    work.run("strace", "-o", "calls", programs / "bare", status=42)
    calls = re.findall(r"^(\w+)\(", (work.path / "calls").read_text(), re.M)
    start = calls.index("rt_sigprocmask")
    return Counter(calls[:start]), Counter(calls[start:-1])


@pytest.mark.parametrize("error, onward", [("EIO", ""), ("ENOMEM", "+"), ("EINTR", "")])
def test_each_system_call_fails_in_turn(work, programs, error, onward):
    before, made = runtime_calls(work, programs)
    assert {"openat", "fallocate", "mmap", "renameat", "ftruncate"} <= set(made)
    earlier = (work.path / "trace.bin").read_bytes()
    outcomes, missed = set(), []
    made["shmctl"] = min(made["shmctl"], 1)  # the second removes memory, which would then stay
    for call, count in made.items():
        # The few calls that come by the thousand all have one purpose.
        for nth in range(1, count + 1 if count < 40 else 4):
            for path in work.path.glob("trace.bin*"):
                path.unlink()
            (work.path / "trace.bin").write_bytes(earlier)
            fault = call, f"error={error}:when={before[call] + nth}{onward}"
            done = work.run(*injecting(*fault), programs / "bare", status=None)
            if not was_injected(work):
                missed.append(fault)
            kept = [path for path in work.path.glob("trace.bin*") if path.read_bytes() == earlier]
            assert len(kept) == 1, fault
            kept[0].unlink()
            outcomes.add(check_bare(work, done, fault))
    assert outcomes >= {"none", "whole"}
    assert missed == []
