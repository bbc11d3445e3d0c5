"""Light mode's counts. runtime/test_cases.py and runtime/test_counts.py run in this mode too."""
import signal

import pytest

from support.control import CPROF, ctl, serving
from support.harmless import MOST_KIB_OF_RUNTIME, WITH_8_MIB, build, build_confined, build_plain
from support.variants import injecting, was_injected
from support import PREFIX, TESTS

PROGRAMS = TESTS / "programs/light"
LIGHT = {"CPROF_TIME": "light"}
PATH_7_CALLS = 4 ** 7

HOOKED = {
    ("main", "each_kind"): 1, ("each_kind", "leaf"): 250, ("each_kind", "jumps"): 1750,
    ("jumps", "leaf"): 1750, ("jumps_by_register", "leaf"): 500,
    ("jumps_by_register", "other_leaf"): 500, ("in_library", "library_leaf"): 2000,
    **{("each_kind", name): 1000 for name in (
        "jumps_by_register", "jumps_by_first", "jumps_by_second", "in_library", "jumps_to_library",
        "jumps_to_libc", "has_cold_part", "keeps_r11")},
    **{pair: 1000 for pair in (
        ("jumps_by_first", "leaf"), ("jumps_by_second", "other_leaf"), ("has_cold_part", "rare"),
        ("has_cold_part", "leaf"), ("jumps_to_library", "in_library"))}}
UNHOOKED = {("each_kind", "malloc"): 1000, ("each_kind", "free"): 1000,
            ("in_library", "fflush"): 2000, ("jumps_to_libc", "strlen"): 1000,
            ("has_cold_part", "getppid"): 1000, ("keeps_r11", "from_r11"): 1000}


def compile_with(work, how, source, *more, output="prog"):
    compiler, *flags = how.split()
    work.run(PREFIX / "bin/cprof-cc", "-O2", "-pthread", *flags, PROGRAMS / source, *more,
             "-o", output, CPROF_CC=compiler)


def build_transfers(work, how):
    if "-static" in how:
        compile_with(work, how, "transfers.c", "-DLIBRARY", "-c", output="library.o")
    else:
        compile_with(work, how, "transfers.c", "-DLIBRARY", "-shared", "-fPIC", output="library.so")
    compile_with(work, how, "transfers.c", "library.o" if "-static" in how else "./library.so")


def check_transfers(profile, rounds=1, wanted=HOOKED | UNHOOKED):
    assert {pair: profile.edges[pair] for pair in wanted} == {
        pair: calls * rounds for pair, calls in wanted.items()}
    for callee in {callee for _, callee in HOOKED}:
        assert profile.calls[callee] == rounds * sum(
            calls for pair, calls in HOOKED.items() if pair[1] == callee)
    assert not [name for name in profile.calls if "cprof" in name or "cyg_profile" in name]


@pytest.mark.parametrize("how", [
    "gcc", "gcc -O0", "gcc -Os", "gcc -fno-plt", "gcc -Wl,-z,now", "gcc -no-pie -fno-pie",
    "gcc -fcf-protection -fuse-ld=lld", "gcc -fuse-ld=mold", "gcc -fuse-ld=gold", "clang",
    "gcc -finstrument-functions", "clang -finstrument-functions -O0"])
def test_each_kind_of_call(work, how):
    build_transfers(work, how)
    work.record("./prog", **LIGHT)
    check_transfers(work.profile())


def test_a_static_program(work):
    build_transfers(work, "gcc -static")
    work.record("./prog", **LIGHT)
    profile = work.profile()
    check_transfers(profile, wanted=HOOKED)
    assert profile.edges["each_kind", "malloc"] == 1000


def test_counts_outlive_a_kill(work):
    build_transfers(work, "gcc")
    work.record("./prog", "kill", status=-signal.SIGKILL, **LIGHT)
    check_transfers(work.profile())


def test_a_child_that_ran_no_fork_handlers_counts_for_itself(work):
    build_transfers(work, "gcc")
    work.record("./prog", "fork", **LIGHT)
    check_transfers(work.profile(), rounds=3)
    (child,) = work.path.glob("trace.bin.*")
    alone = child.rename(work.path / "child")
    assert work.profile(alone).calls["jumps"] == 1750


@pytest.mark.parametrize("call, fault", [("mprotect", "error=EACCES:when=12+"),
                                         ("mremap", "error=ENOSYS")])
def test_code_that_cannot_be_patched_is_counted_by_the_hooks(work, call, fault):
    build_transfers(work, "gcc")
    assert work.record(*injecting(call, fault), "./prog", **LIGHT).stderr == ""
    profile = work.profile()
    check_transfers(profile, wanted=HOOKED)
    assert was_injected(work) and profile.edges["in_library", "fflush"] == 0


def test_a_known_call_makes_no_system_call(work):
    build_transfers(work, "gcc")
    work.run("strace", "-e", "rt_sigprocmask", "-o", "calls", "./prog", **LIGHT)
    assert 0 < len((work.path / "calls").read_text().splitlines()) < 1000


@pytest.mark.parametrize("how", ["gcc", "clang"])
def test_threads_race_through_functions_that_are_not_patched_yet(work, how):
    compile_with(work, how, "race.c", "-O1", "-foptimize-sibling-calls")
    calls = 8 * 3
    wanted = {pair: times * calls for n in range(1000, 2000) for pair, times in (
        (("race", f"first_{n}"), 1), ((f"first_{n}", f"middle_{n}"), 2),
        ((f"middle_{n}", f"last_{n}"), 2), ((f"middle_{n}", "rand_r"), 2))}
    for launcher in [], [CPROF, "run", "--"], []:
        work.record(*launcher, "./prog", **LIGHT)
        edges = work.profile().edges
        assert {pair: edges[pair] for pair in wanted} == wanted


@pytest.mark.parametrize("flags", ["-fsanitize=safe-stack", "-fno-asynchronous-unwind-tables"])
def test_a_callee_whose_hook_is_not_found_is_counted_once(work, flags):
    compile_with(work, f"clang {flags} -fno-unwind-tables", "transfers.c", "-DLIBRARY", "-c",
                 output="library.o")
    compile_with(work, f"clang {flags} -fasynchronous-unwind-tables", "transfers.c", "library.o")
    work.record("./prog", **LIGHT)
    check_transfers(work.profile(), wanted=HOOKED)


def run_hazard(work, name):
    """Each has an ifunc resolver too, with a call through the PLT that it never makes."""
    compile_with(work, "gcc -fexceptions", "hazards.c")
    return work.record("./prog", name, **LIGHT).stdout


def test_a_function_that_jumps_through_a_pointer_is_no_plt_entry(work):
    run_hazard(work, "dispatch")
    profile = work.profile()
    assert profile.edges["uses_dispatch", "dispatches"] == 1000
    assert (profile.calls["one"], profile.calls["two"]) == (1, 999)


def test_a_jump_that_the_program_writes_over_a_function_is_followed(work):
    assert run_hazard(work, "detour") == "20 2 40 4\n"
    edges = work.profile().edges
    assert (edges["calls_one", "one"], edges["jumps_to_one", "one"]) == (2, 2)


def test_a_thread_that_is_cancelled_in_a_stub_cleans_up(work):
    assert run_hazard(work, "cancel") == "50\n"


def test_a_pause_in_the_middle_of_a_tail_call_invents_no_pair(work):
    run_hazard(work, "pauses")
    edges = work.profile().edges
    assert edges["keep_jumping", "one"] == 0 < edges["jumps_by_pointer", "one"]


def test_a_library_that_comes_back_is_patched_again(work):
    compile_with(work, "gcc", "transfers.c", "-DLIBRARY", "-shared", "-fPIC", output="library.so")
    compile_with(work, "gcc", "reloads.c")
    work.record("./prog", **LIGHT)
    edges = work.profile().edges
    assert [edges["call_plugin", "in_library"], edges["in_library", "library_leaf"],
            edges["in_library", "fflush"]] == [6000] * 3


@pytest.mark.parametrize("hooks", ["-DCALLS", "-finstrument-functions"])
def test_a_pause_from_outside_stops_the_stubs_at_once(work, hooks):
    work.run(PREFIX / "bin/cprof-cc", "-O2", hooks, "-pthread",
             TESTS / "programs/control/servant.c", "-o", "prog", CPROF_CC="gcc")
    with serving(work, "./prog", settings=LIGHT) as servant:
        for bytes_held in 1, 2, 3:
            servant.do(f"hold {bytes_held}", "alpha 10")
            ctl(work, "pause")
            servant.do(f"hold {bytes_held}", "alpha 1000")
            ctl(work, "resume")
        servant.finish()
    profile = work.profile()
    assert (profile.edges["hold", "malloc"], profile.calls["alpha"]) == (3, 30)


def test_a_trace_in_batches(work):
    build_transfers(work, "gcc")
    work.run("sh", "-c", "CPROF_OUTPUT=/dev/fd/3 ./prog 3>&1 | cat >stream", **LIGHT)
    check_transfers(work.profile("stream"))


@pytest.mark.parametrize("pattern", ["inverted", "addresses", "zeros"])
def test_a_memory_test(work, pattern):
    build(work, "tests_memory.c", "-fno-stack-protector", hooks="wrapper")
    steps = work.run("./prog", pattern, GLIBC_TUNABLES="glibc.pthread.rseq=0", **LIGHT).stdout
    profile = work.profile()
    assert 0.9 * int(steps) < profile.edges["main", "step"] <= int(steps)
    assert profile.edges["main", "step"] + profile.data["dropped_calls"] == int(steps)


@pytest.mark.parametrize("where", ["handler", "fiber"])
def test_a_small_stack(work, where):
    """It ends before the timer's first signal, whose frame the fiber has no room for."""
    build(work, "small_stacks.c", "-Wl,-z,now", hooks="wrapper")
    assert work.run("./prog", where, 1536, CPROF_HZ=1, **LIGHT).stdout == "done\n"
    assert work.profile().edges["work", "spin"] == 200


@pytest.mark.parametrize("how", ["kill", "trap", "threads", "libseccomp"])
def test_a_seccomp_filter_costs_no_call(work, how):
    build_confined(work, hooks="wrapper")
    done = work.run("./prog", how, **LIGHT)
    assert (done.stdout, done.stderr) == ("done\n", "")
    profile = work.profile()
    assert profile.calls["path_7"] == profile.calls["work"] * PATH_7_CALLS > 0


@pytest.mark.parametrize("how", ["tight", "strict"])
def test_calls_that_confinement_keeps_from_being_recorded_are_reported(work, how):
    build_confined(work, hooks="wrapper")
    assert work.run("./prog", how, **LIGHT).stdout == "done\n"
    profile = work.profile()
    assert not profile.data["complete"] and profile.data["dropped_calls"] > PATH_7_CALLS


@pytest.mark.parametrize("flags", [1, 3], ids=["current", "both"])
def test_mlockall_locks_the_programs_memory_alone(work, flags):
    build(work, "locks_memory.c", hooks="wrapper")
    build_plain(work, "locks_memory.c")
    plain = int(work.run(*WITH_8_MIB, "./plain", flags, 4608, MALLOC_ARENA_MAX=1).stdout)
    done = work.run(*WITH_8_MIB, "./prog", flags, 4608, MALLOC_ARENA_MAX=1, **LIGHT)
    assert done.stderr == "" and plain <= int(done.stdout) < plain + MOST_KIB_OF_RUNTIME


def test_registers_are_kept(work):
    work.run(PREFIX / "bin/cprof-cc", "-O2", TESTS / "programs/modes/registers.c", "-o", "prog",
             CPROF_CC="gcc")
    assert work.record("./prog", **LIGHT).stdout == "wrong 0\n"
    assert work.profile().calls["on_x87"] == 300000
