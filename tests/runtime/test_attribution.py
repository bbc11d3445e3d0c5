"""Time goes to the call that was running: through stalls, jumps, tail calls and abrupt ends."""
import pytest

from support.attribution import HOOKS, MS, PROGRAMS, about, build, run_known
from support.control import CPROF
from support.trace_writer import MAIN, PARSE, TELLS_CPU, Trace, counters

INLINED = "-DKEPT=inline __attribute__((always_inline))"


@pytest.mark.parametrize("hooks, settings", [
    *((hooks, {}) for hooks in HOOKS), ("gcc wrapper", {"CPROF_EXCLUDE": "nothing"}),
    ("gcc wrapper", {"CPROF_TIMELINE_MIN": "1ms"})], ids=str)
def test_a_stall_belongs_to_the_function_that_caused_it(work, hooks, settings):
    build(work, "stall.c", hooks=hooks)
    work.record("./prog", **settings)
    profile = work.profile()
    assert profile["look_up"]["self_cpu_ns"] > 3 * profile["scramble"]["self_cpu_ns"]


def check_recovery(work):
    profile = work.profile()
    assert profile.edges["recovers", "gives_up"] == 10
    assert profile["recovers"]["self_cpu_ns"] == about(40)
    assert 10 * MS * 0.95 <= profile["gives_up"]["self_cpu_ns"] <= 15 * MS  # with the unwinding


@pytest.mark.parametrize("hooks, flags", [
    *((hooks, []) for hooks in HOOKS),
    *(("gcc wrapper", [f"-DJUMP={name}", "-DKEPT=APART"]) for name in ("longjmp", "_longjmp")),
    ("gcc wrapper", ["-D_FORTIFY_SOURCE=2"]), ("gcc wrapper", ["-static"]),
    ("gcc flag", ["-static", "-D_FORTIFY_SOURCE=2"]), ("gcc flag", ["-l:libcprof.a"]),
    ("gcc wrapper", ["-static", "-fuse-ld=mold"]),
    ("gcc wrapper", ["-fsanitize=address"]), ("clang flag", ["-DJUMP=longjmp", INLINED])], ids=str)
def test_time_after_a_longjmp(work, hooks, flags):
    build(work, "jumps.c", *flags, hooks=hooks)
    run_known(work, "./prog")
    check_recovery(work)


@pytest.mark.parametrize("hooks, flags", [
    *((hooks, []) for hooks in HOOKS), ("gcc flag", [INLINED]), ("clang flag", [INLINED]),
    *((hooks, [flag]) for hooks in ("gcc wrapper", "clang wrapper")
      for flag in ("-static", "-static-libstdc++"))], ids=str)
def test_time_after_a_catch(work, hooks, flags):
    build(work, "catches.cc", *flags, hooks=hooks)
    run_known(work, "./prog")
    check_recovery(work)


def test_time_after_a_catch_in_a_c_programs_plugin(work):
    build(work, "catches.cc", "-shared", "-fPIC", output="plugin.so")
    build(work, "host.c")
    run_known(work, "./prog", "./plugin.so")
    check_recovery(work)


def test_a_plugins_constructor_may_wait_for_a_thread_that_catches(work):
    work.run("g++", "-O2", "-shared", "-fPIC", "-DAT_LOAD", PROGRAMS / "catches.cc", "-oplugin.so")
    build(work, "host.c")
    work.run("./prog", "./plugin.so")
    assert work.profile()["main"]["self_wait_ns"] >= 0.95 * 50 * MS


@pytest.mark.parametrize("link", [[], ["-static"], ["-DOWN_EXECVPE"]], ids=str)
def test_time_before_the_image_ends(work, link):
    build(work, "endings.c", *link)
    outputs = dict.fromkeys(["_exit", "_Exit", "quick_exit", "daemon"], "")
    outputs |= dict.fromkeys(["failing", "vfork"], "No such file or directory\n")
    outputs |= dict.fromkeys(["execl", "execlp", "execv", "execvp", "child"], "argument own\n")
    outputs |= dict.fromkeys(["execle", "execve", "execvpe", "fexecve", "execveat"],
                             "argument given\n")
    for way, output in outputs.items():
        assert run_known(work, "./prog", way, WHICH="own").stdout == output, way
        profile = work.profile()
        assert profile["prepares"]["self_cpu_ns"] == about(50, within=0.1), way
        assert profile.data["wall_ns"] >= 0.98 * 50 * MS, way


def test_an_inherited_call_has_time_but_no_duration(work):
    build(work, "forks.c")
    work.run("./prog")
    divides = work.profile()["divides"]
    assert divides["calls"] == 1 and divides["total_ns"] >= 400 * MS
    assert divides["min_ns"] == divides["max_ns"] <= divides["total_ns"] - 390 * MS


def test_samples_before_an_exec(work):
    build(work, "endings.c")
    work.record("./prog", "execv", CPROF_TIME="samples")
    assert work.profile()["prepares"]["total_cpu_ns"] >= 25 * MS


def test_wall_time_under_a_shell_that_ends_by_exit_without_destructors(work):
    work.build("runtime/simple.c")
    work.run(CPROF, "run", "--", "dash", "-c", "./prog; sleep 0.3; ./prog; true")
    assert work.profile().data["wall_ns"] >= 300 * MS


@pytest.mark.parametrize("flags, settings", [
    ([], {}), ([], {"CPROF_CLOCK": "monotonic"}), ([], {"CPROF_TIMELINE_MIN": "1ms"}),
    ([], {"CPROF_EXCLUDE": "nothing"}), (["-fno-plt"], {}), (["-fcf-protection"], {}),
    (["-fuse-ld=mold"], {}), (["-fpatchable-function-entry=16"], {})], ids=str)
def test_a_call_lasts_through_its_tail_calls(work, flags, settings):
    build(work, "tail_calls.c", "-DLIBRARY", "-shared", "-fPIC", *flags, output="libtarget.so")
    build(work, "tail_calls.c", "-fno-ipa-icf", "-L.", "-ltarget", "-Wl,-rpath,.", *flags)
    run_known(work, "./prog", **settings)
    profile = work.profile()
    for name, milliseconds in {"direct": 2, "indirect": 3, "twice": 3, "to_library": 4}.items():
        function = profile[name]
        assert function["calls"] == 5 and not function["durations_are_lower_bounds"], name
        assert function["min_ns"] >= 0.97 * milliseconds * MS, name
        assert function["total_cpu_ns"] == about(5 * milliseconds), name
        assert function["mean_ns"] == pytest.approx(function["total_ns"] / 5, rel=0.01), name
    for name in ("to_libc", "on_to_libc", "once_to_libc"):
        assert profile[name]["durations_are_lower_bounds"], name
    assert profile.edges["to_libc", "compare"] == 15
    assert profile.edges["jumps_first", "called_back_and_jumps"] == 2
    assert profile.edges["called_back_and_jumps", "innermost"] == 4
    assert profile["works_between_jumps"]["self_cpu_ns"] == about(20)
    assert profile["to_libc"]["mean_ns"] <= 1.1 * profile["to_libc"]["total_ns"] / 15 + 100
    assert profile.data["complete"]  # the long chain is past the limit of open calls
    assert profile.edges["ping", "pong"] == profile.edges["pong", "ping"] == 1500000


@pytest.mark.parametrize("hooks", ["gcc wrapper", "gcc flag"])
@pytest.mark.parametrize("how", ["far", "near", "unseen"])
def test_a_task_that_shares_memory_makes_the_trace_incomplete(work, hooks, how):
    build(work, "clones.c", hooks=hooks)
    assert "CLONE_VM" in work.run("./prog", how).stderr
    profile = work.profile()
    assert +profile.edges == {(None, "main"): 1, ("main", "parent"): 1, ("parent", "step"): 2000000}
    assert not profile.data["complete"] and profile.data["dropped_calls"] == 100001


def test_a_task_that_its_parent_waits_for_is_counted(work):
    build(work, "clones.c")
    work.run("./prog", "awaited")
    profile = work.profile()
    assert profile.data["complete"]
    assert (profile.edges["child", "step"], profile.edges["parent", "step"]) == (100000, 2000000)


def test_a_program_that_ran_has_some_time(work):
    """Here the overhead removed is more than all the time that passed."""
    trace = Trace(probes=TELLS_CPU)
    thread = trace.thread()
    main = thread.call(0, MAIN, counters(1, -300, -900))
    thread.call(main, PARSE, counters(1000, -600))
    (work.path / "trace.bin").write_bytes(trace.to_bytes())
    assert [function["self_cpu_ns"] for function in work.profile().functions] == [251, 1]
