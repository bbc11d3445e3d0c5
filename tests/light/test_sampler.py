"""What the sampler in `cprof run --light` makes of a program."""
import json
import os
import signal

import pytest

from support import PREFIX
from support.needs import need_perf_events
from support.runs import AS_USER, IS_ROOT, is_whole, open_workspace
from support.stacks import LIGHT, PROGRAMS, built_once, is_about, stacks, under
from support.variants import header_field

PART_MS, NAP_MS, MILLISECOND = 100, 200, 1e6


@pytest.fixture(autouse=True)
def perf_events():
    need_perf_events()


@pytest.fixture
def common(tmp_path_factory):
    return built_once(tmp_path_factory, "timer_scenes.c")


@pytest.fixture
def scenes(tmp_path_factory):
    return built_once(tmp_path_factory, "sampler_scenes.c")


def play(work, *command, status=0, **settings):
    assert work.run(*LIGHT, *command, status=status, **settings).stderr == ""
    return stacks(work)


def waiting_in(profile, function):
    return profile[function]["total_wait_ns"] / MILLISECOND


@pytest.mark.parametrize("flags, compiler", [((), "gcc"), ((), "clang"), (("-static",), "gcc")])
def test_stacks_are_whole_and_have_the_kernels_time(work, tmp_path_factory, flags, compiler):
    program = built_once(tmp_path_factory, "timer_scenes.c", *flags, compiler=compiler)
    times = play(work, program, "in_kernel", "sort", "signalled", "fiber", "unhooked")
    for path in (["main", "in_kernel"], ["main", "sort", "compare", "in_user"],
                 ["main", "signalled", "handle", "in_user"], ["in_fiber"], ["work_unhooked"]):
        assert is_about(under(times, *path), PART_MS), times
    profile = work.profile()
    assert is_whole(profile) and profile.data["rooted_share"] >= 0.99
    assert profile.samplers() == {"perf"}
    trace = work.path / "trace.bin"
    assert trace.stat().st_size == header_field(trace, 32, "Q") and header_field(trace, 248, "Q")


@pytest.mark.parametrize("locked", [8 << 20, 0])
def test_an_ordinary_user(common, locked):
    if locked == 0 and not IS_ROOT:
        pytest.skip("only root can take a user whose allowance for rings no other test is using")
    with open_workspace(common) as work:  # the installed copy may lie where that user cannot read
        work.run("cp", "-r", PREFIX / "bin", PREFIX / "lib", ".")
        work.run("prlimit", f"--memlock={locked}", *AS_USER, "bin/cprof", *LIGHT[1:], "./prog",
                 "in_kernel", "sort", "small_stack")
        times, profile = stacks(work), work.profile()
    assert is_about(under(times, "main", "in_kernel"), PART_MS), times
    assert is_about(under(times, "main", "sort"), PART_MS), times
    assert waiting_in(profile, "work_and_nap") >= NAP_MS
    assert is_whole(profile) and profile.samplers() == {"perf"}


@pytest.mark.parametrize("has_symbols", [True, False], ids=["debug file", "stripped"])
@pytest.mark.parametrize("mode", [[], ["--light"]], ids=["no hooks", "light"])
def test_each_system_call_has_its_own_waiting(work, mode, has_symbols):
    """From glibc 2.41, both wait in the same helper."""
    (work.path / "main.c").write_text("#include <poll.h>\n#include <unistd.h>\n"
                                      "int main() { usleep(200000); return poll(0, 0, 100); }\n")
    work.run(PREFIX / "bin/cprof-cc" if mode else "cc", "main.c", "-o", "prog")
    libc = work.run("cc", "-print-file-name=libc.so.6").stdout.strip()
    work.run("objcopy", *["-R", ".note.gnu.build-id", "-R", ".gnu_debuglink"] * (not has_symbols),
             libc, "libc.so.6")
    work.run(PREFIX / "bin/cprof", "run", *mode, "--", "env", "LD_LIBRARY_PATH=.", "./prog")
    profile = work.profile()
    assert profile["clock_nanosleep"]["self_wait_ns"] > 190 * MILLISECOND
    assert profile["poll"]["self_wait_ns"] > 90 * MILLISECOND
    assert bool(profile["poll"]["file"]) == has_symbols


def test_a_stack_that_is_deeper_than_the_copy_is_marked(work, common):
    times = play(work, common, "deep")
    assert is_about(under(times, "[cut]", "in_user"), 3 * PART_MS), times
    # For an ordinary user, a few milliseconds do get their whole stack.
    assert under(times, "descend", "in_user") <= (0 if IS_ROOT else PART_MS / 10)


def test_the_copy_gets_past_pages_that_were_never_touched(work, scenes):
    play(work, scenes, "sparse")
    assert work.profile().data["rooted_share"] > 0.5


def test_the_lazy_binder_is_unwound(work, tmp_path_factory):
    program = built_once(tmp_path_factory, "sampler_scenes.c", "-Wl,-z,lazy", "-fno-builtin",
                         compiler="clang")
    play(work, program, "binds", LD_BIND_NOT=1)
    profile = work.profile()
    assert profile.data["rooted_share"] >= 0.99
    assert profile["binds"]["self_cpu_ns"] < profile["binds"]["total_cpu_ns"] / 4


def test_children_later_images_and_libraries_are_followed(work, common):
    for name in ("first", "second"):
        work.run("gcc", "-O2", "-shared", "-fPIC", f"-DNAME={name}", PROGRAMS / "burning_plugin.c",
                 "-o", f"{name}.so")
    times = play(work, "sh", "-c", f"{common} forked plugins execute; true")
    for function in ("forked", "first", "second", "sort"):
        assert is_about(under(times, "main", function), PART_MS), times
    assert work.profile().samplers() == {"perf"}


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_waiting_is_on_the_paths_that_waited(work, tmp_path_factory, level):
    play(work, built_once(tmp_path_factory, "sampler_scenes.c", level), "naps", 256)
    profile = work.profile()
    assert waiting_in(profile, "long_nap") >= 3 * PART_MS - 1
    assert waiting_in(profile, "short_naps") >= PART_MS
    (thread,) = profile.data["threads"]
    assert thread["total_wait_ns"] == pytest.approx(thread["wall_ns"] - thread["cpu_ns"], rel=0.01)
    assert thread["total_wait_ns"] - profile["main"]["total_wait_ns"] >= 0.9 * PART_MS * MILLISECOND


def test_a_kill_loses_nothing(work, common):
    times = play(work, common, "killed", status=-signal.SIGKILL)
    assert is_about(under(times, "main", "killed", "in_kernel"), PART_MS)
    profile = work.profile()
    assert waiting_in(profile, "killed") >= NAP_MS - 1
    assert profile.data["processes"][0]["signal"] == signal.SIGKILL


@pytest.mark.parametrize("who", ["process", "thread"])
@pytest.mark.parametrize("microseconds", [100, 0])
def test_no_sample_of_a_pause_is_on_a_path(work, scenes, who, microseconds):
    times = play(work, scenes, who, microseconds)
    assert under(times, "unrecorded") == 0
    if microseconds:
        assert under(times, "recorded") >= PART_MS / 3, times


def test_a_pause_leaves_out_waiting(work, common):
    times = play(work, common, "in_user", "paused", "paused_thread")
    assert under(times, "unrecorded") == 0 and is_about(sum(times.values()), PART_MS), times
    profile = work.profile()
    assert sum(waiting_in(profile, name) for name in ("paused", "paused_thread", "unrecorded")
               if profile.calls[name]) < NAP_MS / 2
    thread = profile.data["threads"][0]
    assert thread["total_wait_ns"] - thread["preempted_ns"] < NAP_MS * MILLISECOND


@pytest.mark.parametrize("scene, count, bytes_each", [("threads", 600, 2000), ("forks", 100, 8000)])
def test_short_lives_are_sampled_and_take_little_room(work, scenes, scene, count, bytes_each):
    times = play(work, scenes, scene)
    profile = work.profile()
    assert profile.data["complete"] and profile.calls["recorded"] == count
    assert under(times, "recorded") >= count / 4, times
    assert sum(times.values()) * MILLISECOND <= profile.data["cpu_ns"] * 1.01
    assert sum(file.stat().st_size for file in work.path.glob("trace.bin*")) < count * bytes_each


@pytest.mark.parametrize("hz", [200, 5000])
def test_the_rate_is_the_one_in_the_header(work, common, hz):
    play(work, common, "in_user", "sort", CPROF_HZ=hz)
    profile = work.profile()
    assert profile.data["processes"][0]["sample_hz"] == hz
    assert is_about(profile.data["samples"] / hz * 1000, 2 * PART_MS)


def test_snapshots_are_taken_while_no_hook_runs(work, common):
    play(work, common, "small_stack", CPROF_SNAPSHOT_EVERY="20ms")
    assert len(list(work.path.glob("trace.bin.snapshot-*"))) >= 4
    early = stacks(work, "--to", "2", "trace.bin")
    assert is_about(under(stacks(work, "--from", "2", "trace.bin") + early, "in_user"), PART_MS)
    parts = [json.loads(work.analyze(option, "--format=json", "trace.bin").stdout)["cpu_ns"]
             for option in ("--to=4", "--from=4")]
    assert sum(parts) == pytest.approx(work.profile().data["cpu_ns"], rel=0.05)


def test_a_thread_that_starts_short_ones_keeps_its_samples(work, scenes):
    times = play(work, "taskset", "-c", min(os.sched_getaffinity(0)), scenes, "serves")
    assert under(times, "accept_request") > 0.25 * 400


def test_threads_of_a_few_samples_get_a_warning(work, scenes):
    play(work, scenes, "briefly")
    (warning,) = work.profile().data["warnings"]
    assert "ran for only a few samples each" in warning


def test_a_span_has_no_samples_from_before_it(work, scenes):
    play(work, scenes, "span")
    times = stacks(work, "--from", "from", "--to", "to", "trace.bin")
    assert under(times, "before_span") == 0 and is_about(under(times, "burn_part"), PART_MS)


def test_a_program_that_may_not_be_read_uses_the_timer(common):
    with open_workspace(common) as work:
        work.run("cp", "-r", PREFIX / "bin", PREFIX / "lib", ".")
        (work.path / "prog").chmod(0o111)
        work.run(*AS_USER, "bin/cprof", "run", "--light", "./prog", "in_user")
        (work.path / "prog").chmod(0o755)
        assert is_about(under(stacks(work), "in_user"), PART_MS)
