"""Processes of which only a part has hooks, or none."""
import re
import shutil

import pytest

from support import PREFIX, TESTS
from support.builds import made_once
from support.needs import need_perf_events
from support.runs import AS_USER, only_warning, open_workspace
from support.sampling import WITHOUT_PERF, launcher_for
from support.stacks import is_about, stacks, under

PROGRAMS = TESTS / "programs/mixed"
RUNTIME = PREFIX / "lib/libcprof.so.1"
FALLBACK = {"CPROF_SAMPLER": "timer", "LD_PRELOAD": RUNTIME}
PART_MS, MILLISECOND = 100, 1e6
# How the runtime gets into the host: at its start or by dlopen, and before libc or behind it.
WAYS = {"preloaded": ("./host", {"LD_PRELOAD": RUNTIME}), "linked": ("./linked", {}),
        "loaded": ("./host", {})}


@pytest.fixture
def built(tmp_path_factory):
    def build(work):
        work.run(PREFIX / "bin/cprof-cc", "-O2", "-shared", "-fPIC", PROGRAMS / "plugin.c", "-o",
                 "libplugin.so")
        host = ("gcc", "-O2", "-g", "-pthread", "-rdynamic", PROGRAMS / "host.c")
        work.run(*host, "-o", "host", "-Wl,-z,now")
        work.run(*host, "-o", "linked", "-L.", "-Wl,--no-as-needed,-rpath,.", "-lplugin")

    return made_once(tmp_path_factory, "mixed", build)


@pytest.fixture(autouse=True)
def programs(work, built):
    for name in "libplugin.so", "host", "linked":
        shutil.copy(built / name, work.path)


def play(work, way, *scenes, launcher=(), **settings):
    program, loading = WAYS[way]
    assert work.run(*launcher, program, *scenes, **loading, **settings).stderr == ""
    return stacks(work)


def outside_ms(profile):
    return profile.data["outside_cpu_ns"] / MILLISECOND


@pytest.mark.parametrize("way", WAYS)
def test_the_default_mode_says_what_ran_outside_the_hooks(work, way):
    play(work, way, "host_work", "first_caller", "host_work", "nap", "load", "thread", "host_work")
    profile = work.profile()
    assert outside_ms(profile) == pytest.approx(4 * PART_MS, rel=0.1)
    warning = only_warning(profile)
    share = re.fullmatch(r"([\d.]+)% of the CPU time .* outside the hooks.* --light\.", warning)
    assert float(share[1]) == pytest.approx(80, abs=3)
    assert f"{share[1]}% of the CPU time" in work.analyze("trace.bin").stdout
    assert "ran outside the hooks" in work.analyze("--format", "html", "trace.bin").stdout
    work.analyze("pack", "trace.bin", "-o", "run.cprof")
    assert outside_ms(work.profile("run.cprof")) == outside_ms(profile)


@pytest.mark.parametrize("way", ["preloaded", "linked"])
def test_waiting_and_an_earlier_programs_time_are_not_outside_the_hooks(work, way):
    play(work, way, "host_work", "execute", WAYS[way][0], "load", "nap", "first_caller", "nap")
    profile = work.profile()
    assert profile.data["warnings"] == [] and outside_ms(profile) < PART_MS / 5


@pytest.mark.parametrize("way, timing, sampler", [
    ("preloaded", "light", "timer"), ("linked", "light", "timer"), ("loaded", "light", "timer"),
    ("preloaded", "samples", "perf"), ("loaded", "samples", "perf"),
    ("linked", "samples", "timer")])
def test_all_the_time_is_on_whole_stacks(work, way, timing, sampler):
    times = play(work, way, "early_thread", "host_work", "first_caller", "second_caller", "thread",
                 "forked", launcher=launcher_for(sampler if timing == "samples" else None),
                 CPROF_TIME=timing)
    for path in ("main;host_work", "main;first_caller;plugin_work;plugin_leaf", "worker;host_work",
                 "main;second_caller;plugin_work;plugin_leaf", "worker;work_later;host_work",
                 "main;forked;host_work"):
        assert is_about(times[path], PART_MS), times
    profile = work.profile()
    assert profile.calls["plugin_work"] == profile.calls["plugin_leaf"] == 3
    assert profile.data["warnings"] == []


def test_samples_tell_a_host_from_a_plugin_that_it_calls_all_the_time(work):
    need_perf_events()
    times = play(work, "linked", "alternate", CPROF_TIME="samples")
    assert is_about(times["main;alternate;host_step"], PART_MS), times
    assert is_about(times["main;alternate;plugin_step"], PART_MS), times


@pytest.mark.parametrize("levels", [10, 200])
def test_samples_reach_a_hooked_call_from_deep_below_it(work, levels):
    need_perf_events()
    times = play(work, "linked", "deep", levels, CPROF_TIME="samples")
    assert is_about(under(times, "main", "deep", "plugin_calls_back", "library", "descend",
                          "host_work"), PART_MS), times
    assert under(times, "[cut]") < PART_MS / 10


def test_a_filter_leaves_a_plugins_time_with_its_host(work):
    times = play(work, "linked", "first_caller", CPROF_TIME="samples", CPROF_EXCLUDE="plugin_*")
    assert is_about(times["main;first_caller"], PART_MS) and under(times, "plugin_leaf") == 0


def test_the_heap_is_measured_beside_samples_of_whole_stacks(work):
    work.run(PREFIX / "bin/cprof", "run", "--time", "samples", "--heap", "--", "./host",
             "host_work", "allocate", "first_caller")
    times = stacks(work)
    assert is_about(times["main;host_work"], PART_MS), times
    assert is_about(times["main;first_caller;plugin_work;plugin_leaf"], PART_MS), times
    sizes = work.analyze("--format", "folded", "--metric", "alloc_bytes", "trace.bin").stdout
    assert "main;allocate;plugin_allocates 1000" in sizes.splitlines()


def test_a_hosts_page_faults_are_on_its_stacks(work):
    need_perf_events()
    work.run("./linked", "load", "touch_pages", CPROF_EVENT="page-faults")
    folded = work.analyze("--format", "folded", "trace.bin").stdout
    assert int(re.search(r"^main;touch_pages (\d+)$", folded, re.M)[1]) in range(3000, 3010), folded


@pytest.mark.parametrize("timing, sampler", [("light", None), ("samples", "perf")])
@pytest.mark.parametrize("hooks", [[PREFIX / "bin/cprof-cc"], ["gcc", "-finstrument-functions"]],
                         ids=["cprof-cc", "plain"])
def test_a_static_program_has_whole_stacks_without_cprofs_frames(work, hooks, timing, sampler):
    work.run(*hooks, "-O2", "-g", "-static", "-pthread", PROGRAMS / "static.c", "-o", "static",
             f"-L{PREFIX}/lib", "-lcprof")
    work.run(*launcher_for(sampler), "./static", CPROF_TIME=timing)
    times = stacks(work)
    assert is_about(under(times, "main", "print", "snprintf"), PART_MS), times
    assert is_about(times["work_unhooked"], PART_MS) and under(times, "[cut]") < PART_MS / 20, times
    listing = work.run("nm", "--defined-only", PREFIX / "lib/libcprof_static.a").stdout
    own = set(re.findall(r" [tT] (\w+)", listing)) - {"memcpy", "memset", "memcmp", "strlen"}
    assert {frame for path in times for frame in path.split(";")} & own == set()


@pytest.mark.parametrize("timing", ["light", "samples"])
def test_sampling_begins_when_the_runtime_is_loaded(work, timing):
    times = play(work, "preloaded", "host_work", "load", CPROF_TIME=timing)
    assert is_about(times["main;host_work"], PART_MS)


@pytest.mark.parametrize("launcher", [[], ["timeout", "100"]], ids=["first", "later"])
@pytest.mark.parametrize("scene", ["load", "nap"])
def test_cprof_run_samples_a_host_once_whether_or_not_hooks_come(work, launcher, scene):
    work.run(PREFIX / "bin/cprof", "run", "--time", "samples", "--", *launcher, "./host",
             "host_work", scene, "host_work")
    assert under(stacks(work), "main", "host_work") == pytest.approx(2 * PART_MS, rel=0.25)
    assert "No sample saw" not in " ".join(work.profile().data["warnings"])


def test_time_from_before_the_runtime_was_loaded_is_shown_as_unsampled(work):
    times = play(work, "loaded", "host_work", "first_caller", CPROF_TIME="light")
    assert is_about(times["[unsampled]"], PART_MS)


def test_a_thread_that_no_wrapper_saw_is_found(work):
    times = play(work, "linked", "c11_thread", CPROF_TIME="light")
    assert under(times, "c11_worker", "host_work") > PART_MS


@pytest.mark.parametrize("words", [
    "--light -- ./host in_kernel load kernel_thread", "--light -- ./host in_kernel kernel_thread",
    "--light -- timeout 100 ./host in_kernel kernel_thread",
    "--time samples -- ./host load in_kernel kernel_thread"])
def test_an_ordinary_user_gets_the_kernels_time_of_threads_without_hooks(work, words):
    need_perf_events()
    with open_workspace(work.path / "host", work.path / "libplugin.so") as public:
        for folder, pattern in ("bin", "cprof"), ("lib", RUNTIME.name):
            (public.path / folder).mkdir()
            shutil.copy(PREFIX / folder / pattern, public.path / folder)
        public.run(*AS_USER, "bin/cprof", "run", *words.split())
        report = public.analyze("trace.bin").stdout
        times = stacks(public)
    assert ("cprof-cc" in report) == ("load" not in words)
    assert is_about(under(times, "main", "in_kernel"), PART_MS), times
    assert is_about(under(times, "worker", "in_kernel"), PART_MS), times


@pytest.mark.parametrize("timing", ["light", "samples"])
def test_no_sleep_is_interrupted_and_no_timer_outlives_an_exec(work, timing):
    play(work, "linked", "load", "sleepers", "execute", "./host", "host_work", CPROF_TIME=timing)


def test_the_timers_of_ended_threads_are_deleted(work):
    assert work.run("./linked", "churn", status=None, CPROF_TIME="light").returncode <= 5


@pytest.mark.parametrize("options", [[], ["--time", "samples"], ["--light"]], ids=str)
def test_without_perf_events_a_program_without_hooks_is_still_sampled(work, options):
    work.run(*WITHOUT_PERF, PREFIX / "bin/cprof", "run", *options, "--", "./host", "thread")
    assert is_about(stacks(work)["worker;host_work"], PART_MS)
    assert "cprof-cc" in work.analyze("trace.bin").stdout


def test_a_script_without_hooks_is_sampled_and_its_tiny_processes_leave_no_file(work):
    work.run("bash", "-c", "./host thread forked; for i in {1..20}; do /bin/true; (:); done",
             **FALLBACK)
    times = stacks(work)
    assert is_about(times["worker;host_work"], PART_MS)
    assert is_about(times["main;forked;host_work"], PART_MS)
    assert len(list(work.path.glob("trace.bin*"))) in (2, 3, 4)  # the parent is mostly idle


@pytest.mark.parametrize("command", [("./host",), ("./linked",),
                                     ("sh", "-c", '"$@"', "-", "./host")],
                         ids=["loaded", "linked", "later"])
def test_hooks_bring_the_timing_that_was_asked_for(work, command):
    work.run(*command, "host_work", "load_among_threads", "second_caller", **FALLBACK)
    profile = work.profile()
    (process,) = [found for found in profile.data["processes"] if found["command"][0] == "."]
    assert process["timing"] == "cycles" and profile.data["complete"]
    assert len(list(work.path.glob("trace.bin*"))) == (2 if command[0] == "sh" else 1)
    times = stacks(work)
    assert times["plugin_work;plugin_leaf"] == pytest.approx(2 * PART_MS, rel=0.1)
    assert under(times, "host_work") == 0 and profile.calls["plugin_leaf"] == 2
    assert outside_ms(profile) == pytest.approx(3.25 * PART_MS, rel=0.1)


def test_a_released_trace_that_changed_its_timing_still_opens(work):
    profile = work.profile(TESTS / "traces/restarted-1.bin")
    assert (profile.data["timing"], profile.data["samples"]) == ("cycles", 0)
    assert [thread["name"] for thread in profile.data["threads"]] == ["host", "[no hooks]"]
    assert profile.data["calls"] == 2 and outside_ms(profile) == pytest.approx(PART_MS, rel=0.1)


def test_goroutines_stacks_are_left_alone(work):
    work.run("go", "build", "-o", "goroutines", PROGRAMS / "goroutines.go",
             GOCACHE=work.path / "cache", GOPATH=work.path / "go")
    assert work.run("./goroutines", **FALLBACK).stdout == "whole\n"
    assert work.profile().data["samples"] > 0
