"""`cprof run` on programs that have no hooks."""
import os
import re
import signal
from pathlib import Path

import pytest

from support import PREFIX, TESTS
from support.any_program import PART_MS, RUN, SOURCES, build_plugin, scenes_built_with
from support.control import ctl, serving, shell, wait_for
from support.needs import need
from support.runs import AS_USER, IS_ROOT, is_whole, only_warning, open_workspace
from support.sampling import WITHOUT_PERF
from support.stacks import built_once, is_about, stacks, under
from support.variants import on_file_system

ZFS = 0x2fc12fc1
LINKS = {"pie": [], "fixed": ["-no-pie"], "static": ["-static", "-DSTATIC"],
         "static-pie": ["-static-pie", "-DSTATIC"]}


@pytest.fixture
def hooked(tmp_path_factory):
    return built_once(tmp_path_factory, "timer_scenes.c")


def sampler_of(pid):
    offer = Path(f"/proc/{pid}/environ").read_text().split("CPROF_SAMPLER=")[1]
    return int(offer.split(":")[0], 16)


def programs(profile):
    return [os.path.basename(process["command"].split()[0])
            for process in profile.data["processes"]]


@pytest.mark.parametrize("link", LINKS)
def test_stacks_are_whole_and_counts_are_offered(work, tmp_path_factory, link):
    program = scenes_built_with(tmp_path_factory, *LINKS[link])
    done = work.run(*RUN, program, "work", "thread", "child", "fail", status=3)
    assert "cprof-cc would add exact counts" in done.stderr
    times = stacks(work)
    for path in (["main", "work", "inner"], ["start_new_thread", "in_new_thread"],
                 ["main", "child", "in_new_child"]):
        assert is_about(under(times, *path), PART_MS), times
    profile = work.profile()
    assert is_whole(profile) and profile.data["rooted_share"] >= 0.98
    assert [(process["hooks"], process["exit_status"], process["ending"])
            for process in profile.data["processes"]] == [(False, 3, "exit"),
                                                          (False, None, "unknown")]
    assert not [function for function in profile.functions if "libcprof" in str(function["module"])]
    assert [path.name for path in work.path.glob("trace*")] == ["trace.bin"]
    text = work.analyze("trace.bin").stdout
    assert "cprof-cc" in text and " Calls " not in text


def test_what_needs_hooks_is_refused_with_the_way_out(work, plain):
    work.run(*RUN, plain, "work")
    for options in ("--metric calls", "--sort max", "--view exclude", "--view replay"):
        refusal = work.analyze("trace.bin", *options.split(), status=1).stderr
        assert "needs hooks" in refusal and "cprof-cc" in refusal and "light" not in refusal
    assert "light" not in work.analyze("trace.bin", "--view", "locks", status=1).stderr


def test_a_stripped_program_has_whole_stacks(work, static):
    work.run("strip", static, "-o", "stripped")
    work.run(*RUN, "./stripped", "work")
    assert work.profile().data["rooted_share"] >= 0.98
    work.run("cp", static, "stripped")  # the same build, with its names
    assert is_about(under(stacks(work), "main", "work", "inner"), PART_MS)


@pytest.mark.parametrize("build, prefix", [
    (["go", "build", "-o", "halves", SOURCES / "halves.go"], "main."),
    (["go", "build", "-ldflags=-s -w", "-buildmode=pie", "-o", "halves", SOURCES / "halves.go"],
     "main."),
    (["/usr/bin/rustc", "-O", SOURCES / "halves.rs"], "halves::")], ids=["go", "go-s", "rust"])
def test_other_languages(work, tmp_path_factory, build, prefix):
    need(build[0])
    work.run(*build, GOCACHE=tmp_path_factory.getbasetemp().parent / "go", GOFLAGS="")
    work.run(*RUN, "./halves")
    times = stacks(work)
    for half in ("left", "right"):
        assert under(times, prefix + half, prefix + "inner") > 0.3 * sum(times.values()), times
    assert work.profile().data["rooted_share"] >= 0.95 and is_whole(work.profile())


def test_a_scripts_whole_tree_is_in_one_file(work, plain, static):
    (work.path / "script").write_text(f"#!/bin/sh\n{plain} work & {static} thread\nwait\n"
                                      f"exec {plain} child fail\n")
    (work.path / "script").chmod(0o755)
    work.run(*RUN, "./script", status=3)
    times, profile = stacks(work), work.profile()
    assert all(is_about(under(times, name), PART_MS)
               for name in ("inner", "in_new_thread", "in_new_child")), times
    assert programs(profile).count("plain") == 4 and is_whole(profile)
    assert [process["exit_status"] for process in profile.data["processes"]
            if process["pid"] == profile.data["processes"][0]["pid"]] == [3, 3]
    assert [path.name for path in work.path.glob("trace*")] == ["trace.bin"]
    assert under(stacks(work, "--process", "plain", "trace.bin"), "inner") > 0


def test_samples_mode_counts_each_process_once(work, plain, static):
    work.run(*RUN, "--time", "samples", "sh", "-c", f"{plain} work; {static} thread; true")
    times, profile = stacks(work), work.profile()
    assert is_about(under(times, "inner"), PART_MS), times
    assert is_about(under(times, "in_new_thread"), PART_MS), times
    assert is_whole(profile) and programs(profile).count("plain") == 2


def test_many_short_processes_share_their_records(work, plain):
    sizes = {}
    for count in (150, 450):
        work.run(*RUN, "sh", "-c", f"for i in $(seq {count}); do {plain} briefly; done")
        profile = work.profile()
        ours = [process for process in profile.data["processes"]
                if process["command"].startswith(str(plain))]
        assert sum(1 + process["others"] for process in ours) == count and len(ours) < 80
        assert under(stacks(work), "main", "briefly") > 0.5 * count
        sizes[count] = len(ours)
    assert sizes[450] <= sizes[150] + 5


def test_a_group_does_not_take_one_members_arguments(work, plain):
    work.run(*RUN, "sh", "-c", f"for i in $(seq 90); do {plain} briefly; done; {plain} work; true")
    rows = work.analyze("trace.bin", "--view", "processes", COLUMNS=300).stdout
    assert re.search(rf"\d{{3}} ms .* {plain}, \d+ times ", rows), rows


def test_ended_programs_files_are_let_go(work, plain):
    script = (f"for i in $(seq 90); do cp {plain} copy$((i / 30)); ./copy$((i / 30)) briefly; done;"
              f"rm copy*; exec {plain} serve")
    with serving(work, *RUN, "sh", "-c", script) as server:
        maps = Path(f"/proc/{sampler_of(server.pid)}/maps")
        wait_for(lambda: "/copy" not in maps.read_text())
        server.finish()


def test_a_programs_own_files_are_not_opened(work, plain):
    work.run(*RUN, "sh", "-c", f"{plain} lease work && true")


def test_a_containers_first_process_reaps_orphans(work):
    if not IS_ROOT:
        pytest.skip("only root is sure to get a pid namespace")
    work.run("unshare", "--pid", "--fork", "--mount-proc", *RUN, "sh", "-c",
             "orphan=$(sleep 0.1 >&- & echo $!); while kill -0 $orphan; do sleep 0.05; done")


def test_an_image_ends_at_its_exec(work, static):
    work.run(*RUN, static, "briefly", "sleep")
    first, second = work.profile().data["processes"]
    assert first["ending"] == "exec" and second["wall_ns"] > 500e6
    assert first["start_unix_ns"] + first["wall_ns"] < second["start_unix_ns"] + 100e6


def test_a_program_that_may_not_be_sampled_is_missed_aloud(plain):
    if not IS_ROOT:
        pytest.skip("a file's owner may read it")
    with open_workspace(plain) as work:
        work.run("cp", "-r", PREFIX / "bin", PREFIX / "lib", ".")
        work.run("install", "-m", "711", "plain", "secret")
        assert "only root" in work.run(*AS_USER, "bin/cprof", "run", "./secret").stderr
        work.run(*AS_USER, "bin/cprof", "run", "sh", "-c", "./secret work work work; ./plain work")
        assert "1 process executed a program that is setuid" in only_warning(work.profile())


def test_a_child_with_an_output_of_its_own_is_still_sampled(work, plain):
    work.run(*RUN, "sh", "-c", f"CPROF_OUTPUT=other.bin {plain} work; true")
    assert is_about(under(stacks(work), "inner"), PART_MS)


def test_a_child_with_hooks_and_no_environment_counts_once(work, hooked):
    work.run(*RUN, "sh", "-c", f"env -i {hooked} in_user; true")
    assert is_about(under(stacks(work), "in_user"), PART_MS)


def test_a_trace_that_cannot_grow_says_what_it_lacks(work, static):
    work.run("prlimit", "--fsize=2000", *RUN, static, "work", "child", "thread", "child")
    assert "could not grow (File too large), so it lacks" in work.analyze(
        "trace.bin", status=None).stderr


def test_lost_records_are_no_pause(work, plain):
    with serving(work, *RUN, "sh", "-c", f"{plain} work work work & exec {plain} serve") as server:
        os.kill(sampler_of(server.pid), signal.SIGSTOP)
        server.do("work", "work", "thread", "child")
        os.kill(sampler_of(server.pid), signal.SIGCONT)
        server.do("work")
        server.finish()
    assert "Paused" not in work.analyze("trace.bin").stdout


def test_the_trace_is_whole_when_the_command_returns(work, plain, static):
    for program in (plain, static, f"env {plain}"):
        shell(work, f"cprof run {program} work 2>/dev/null; cp trace.bin copy.bin")
        assert is_whole(work.profile("copy.bin"))
        assert is_about(under(stacks(work, "copy.bin"), "inner"), PART_MS)


def test_runs_that_follow_each_other_take_the_same_name(work, plain):
    shell(work, f"for i in 1 2 3 4 5 6; do cprof run {plain} briefly; done; cprof run {plain} work")
    assert sorted(path.name for path in work.path.glob("trace*")) == ["trace.bin", "trace.bin.old"]
    assert is_about(under(stacks(work), "inner"), PART_MS)


def test_a_run_that_is_under_way_keeps_its_name(work, static):
    with serving(work, *RUN, static, "serve") as first:
        work.run(*RUN, static, "thread")
        first.do("work")
        first.finish()
    assert under(stacks(work), "inner") > 0 == under(stacks(work), "in_new_thread")


def test_a_dynamic_program_keeps_the_pid(work, plain):
    with serving(work, *RUN, "env", plain, "serve") as server:
        assert server.pid == server.process.pid
        server.finish()


def test_a_crash_loses_no_sample(work, plain, static):
    for program, signalled in ((plain, None), (static, signal.SIGSEGV)):
        work.run("prlimit", "--core=0", *RUN, program, "work", "crash", status=-signal.SIGSEGV)
        profile = work.profile()
        assert is_about(under(stacks(work), "inner"), PART_MS)
        assert "did not reach a normal exit" in only_warning(profile)
        assert "counted" not in only_warning(profile)
        assert profile.data["processes"][0]["signal"] == signalled


def test_the_advice_goes_into_no_file_of_the_programs(work, plain):
    work.run(*RUN, plain, "work", "own_file")
    assert (work.path / "data").read_text() == ""


def test_a_daemon_is_sampled_until_it_ends(work, plain):
    work.run(*RUN, plain, "leave", "work")
    wait_for(lambda: " 0 running" in " " + ctl(work, "status").splitlines()[-1])
    assert is_about(under(stacks(work), "leave") + under(stacks(work), "inner"), PART_MS)


def test_a_launcher_changes_nothing_for_a_program_with_hooks(work, hooked):
    done = work.run(*RUN, "sh", "-c", f"true | cat; {hooked} in_user; true")
    profile = work.profile()
    assert done.stderr == "" and is_whole(profile) and profile.data["timing"] == "cycles"
    assert programs(profile) == ["sh", "prog"] and profile.samplers() == {None}
    assert profile.calls["in_user"] == 1 and profile["in_user"]["max_ns"] > 0


def test_many_launchers_are_still_launchers(work, hooked):
    work.run(*RUN, "sh", "-c", f"for i in $(seq 150); do env true; done; {hooked} in_user; true")
    assert programs(work.profile()) == ["sh", "prog"]


@pytest.mark.parametrize("options, timing", [([], "cycles"), (["--light"], "light"),
                                             (["--time", "samples"], "samples")])
def test_real_work_without_hooks_is_shown_beside_the_hooks(work, plain, hooked, options, timing):
    work.run(*RUN, *options, "sh", "-c", f"{plain} work; {hooked} in_user; true")
    profile, times = work.profile(), stacks(work)
    assert is_whole(profile) and profile.data["timing"] == timing
    assert is_about(under(times, "work", "inner"), PART_MS), times
    assert is_about(under(times, "in_user"), PART_MS), times
    assert profile.calls["in_user"] == 1


@pytest.mark.parametrize("packs", [False, True])
def test_gates_look_only_at_the_programs_with_hooks(work, plain, hooked, packs):
    for name, scenes in (("old", ""), ("new", "work thread")):
        work.run(*RUN, "-o", f"{name}.bin", "sh", "-c", f"{plain} $SCENES; {hooked} in_user; true",
                 SCENES=scenes)
        work.analyze("pack", f"{name}.bin", "-o", f"{name}.cprof")
    sides = [f"{name}.{'cprof' if packs else 'bin'}" for name in ("old", "new")]
    assert "inner" not in work.analyze("diff", *sides).stdout
    assert "inner" in work.analyze(sides[1]).stdout


def test_two_runs_without_hooks_can_be_compared(work, plain):
    work.run(*RUN, "-o", "old.bin", plain, "work")
    work.run(*RUN, "-o", "new.bin", plain, "work", "work", "work")
    text = work.analyze("diff", "old.bin", "new.bin").stdout
    assert "inner" in text and "Calls" not in text


def test_the_kernels_functions_are_named_where_they_may_be_seen(work, plain):
    if not IS_ROOT:
        pytest.skip("only root is sure to see the kernel's addresses")
    work.run(*RUN, plain, "kernel")
    profile = work.profile()
    in_kernel = [function for function in profile.functions if function["module"] == "[kernel]"]
    with open("/proc/kallsyms") as symbols:
        names = {line.split()[2] for line in symbols}
    assert is_whole(profile) and {function["name"] for function in in_kernel} <= names
    assert sum(function["self_cpu_ns"] for function in in_kernel) > 0.8 * 3 * PART_MS * 1e6
    assert under(stacks(work), "main", "kernel", "vfs_read") > 0.8 * 3 * PART_MS


def test_an_ordinary_user_is_told_why_the_kernels_time_is_missing(static):
    with open_workspace(static) as work:
        work.run("cp", "-r", PREFIX / "bin", PREFIX / "lib", ".")
        work.run(*AS_USER, "bin/cprof", "run", "./plain", "work", "kernel")
        assert is_about(under(stacks(work), "work", "inner"), PART_MS)
        assert "may not sample the kernel" in only_warning(work.profile())


@pytest.mark.parametrize("scene", ["from_memory", "deleted"])
def test_a_library_without_a_file_has_stacks_and_names(work, plain, scene):
    build_plugin(work)
    work.run(*RUN, plain, scene, "plugin")
    (work.path / "plugin.so").unlink(missing_ok=True)
    # Only root can open a mapped file that has neither a name nor a descriptor.
    named = ["burn_in_plugin"] * (scene == "from_memory" or IS_ROOT)
    assert is_about(under(stacks(work), "main", "plugin", *named), PART_MS)


@pytest.mark.parametrize("kind", ["plain", "static"])
def test_pauses_and_snapshots(work, request, kind):
    with serving(work, *RUN, "--paused", request.getfixturevalue(kind), "serve") as server:
        server.do("thread")
        ctl(work, "resume")
        ctl(work, "snapshot", "begun")
        server.do("work")
        ctl(work, "snapshot", "worked")
        server.do("child")
        server.finish()
    whole, span = stacks(work), stacks(work, "--from", "worked", "trace.bin")
    assert under(whole, "in_new_thread") == 0 and is_about(under(whole, "inner"), PART_MS)
    assert under(span, "inner") == 0 and is_about(under(span, "in_new_child"), PART_MS)


@pytest.mark.parametrize("kind", ["plain", "static"])
def test_a_compressed_stream(work, request, kind):
    work.run(*RUN, "-o", "run.zst", request.getfixturevalue(kind), "work", "child")
    assert is_about(under(stacks(work, "run.zst"), "in_new_child"), PART_MS)
    assert is_whole(work.profile("run.zst"))


def test_a_sampler_that_is_killed_leaves_an_incomplete_profile(work, plain):
    with serving(work, *RUN, plain, "serve") as server:
        server.do("work")
        ctl(work, "snapshot")
        os.kill(sampler_of(server.pid), signal.SIGKILL)
        server.do("thread")
        server.finish()
    profile = work.profile()
    assert not profile.data["complete"] and "stop early" in only_warning(profile)


def test_the_timer_stands_in_where_a_trace_is_written_in_batches(work, plain):
    work.run(*on_file_system(ZFS), *RUN, plain, "work", "thread")
    assert work.profile().samplers() - {None} == {"timer"}
    assert is_about(under(stacks(work), "in_new_thread"), PART_MS)


def test_a_child_whose_trace_is_written_in_batches_counts_once(work, hooked):
    work.run(*RUN, "sh", "-c", '"$@"; true', "sh", *on_file_system(ZFS), hooked, "in_user")
    assert is_about(under(stacks(work), "in_user"), PART_MS)
    assert work.profile().calls["in_user"] == 1


def test_the_timer_says_what_it_has_missed(work, plain, static):
    work.run(*WITHOUT_PERF, *RUN, "sh", "-c", f"{plain} work; {static} work work work; true")
    share = re.match(r"([\d.]+)% of the CPU time .* static or end", only_warning(work.profile()))
    assert 65 < float(share[1]) < 85


def test_a_static_program_without_perf_events_is_told_why(work, static):
    done = work.run(*WITHOUT_PERF, *RUN, static, "fail", status=3)
    assert "runs unprofiled" in done.stderr and "perf events" in done.stderr


@pytest.mark.parametrize("trace, count", [("sampled-tree-1.bin.zst", 74),
                                          ("attached-1.bin.zst", 2)])
def test_released_traces_still_open(work, trace, count):
    profile = work.profile(TESTS / "traces" / trace)
    assert profile.data["complete"] and len(profile.data["threads"]) == count
    assert sum(1 + process["others"] for process in profile.data["processes"]) == count
    assert 250e6 < profile["vfs_read"]["total_cpu_ns"] < 310e6
