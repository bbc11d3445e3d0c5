"""Programs that do unusual things to themselves behave as they do unprofiled."""
import struct

import pytest

from support.harmless import (MOST_KIB_OF_RUNTIME, POWERLESS, WITH_8_MIB, build, build_confined,
                              build_plain)
from support.sampling import WITHOUT_PERF, launcher_for
from support import PREFIX

MILLISECOND = 1000000
PATH_7_CALLS = 4 ** 7
SAMPLES = {"CPROF_TIME": "samples"}

hook_kinds = pytest.mark.parametrize("hooks", ["flag", "wrapper"])
timings = pytest.mark.parametrize("sampler, settings",
                                  [(None, {}), ("perf", SAMPLES), ("timer", SAMPLES)],
                                  ids=["cycles", "perf", "timer"])


def test_a_resolver_that_runs_before_the_runtime_is_relocated(work):
    hooks = ("-finstrument-functions",)
    build_plain(work, "resolver.c", "-DLIBRARY", "-shared", "-fPIC", output="lib.so", hooks=hooks)
    build_plain(work, "resolver.c", "./lib.so", hooks=hooks)
    assert work.run(PREFIX / "bin/cprof", "run", "--", "./plain").stdout == "18\n"
    assert work.profile().edges["triple", "by_product"] == 2


@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
def test_a_resolver_in_a_library_that_links_the_runtime(work, linker):
    build(work, "resolver.c", "-DLIBRARY", "-shared", "-fPIC", f"-fuse-ld={linker}",
          hooks="wrapper", output="lib.so")
    build_plain(work, "resolver.c", "./lib.so")
    assert work.run("./plain", LD_PRELOAD=PREFIX / "lib/libcprof.so.1").stdout == "18\n"
    assert work.profile().calls["by_product"] == 2


def test_a_librarys_variables_may_have_the_names_of_wrappers(work):
    build_plain(work, "named_like_libc.c", "-DLIBRARY", "-shared", "-fPIC", output="lib.so")
    build(work, "named_like_libc.c", "-lcprof", "./lib.so")
    work.run("./prog", status=3)


def move_program_headers(path, offset):
    """Puts them in a new last segment at `offset` in the file, as patchelf may."""
    data = bytearray(path.read_bytes())
    (start,), (size, count) = struct.unpack_from("Q", data, 32), struct.unpack_from("HH", data, 54)
    headers = [struct.unpack_from("IIQQQQQQ", data, start + size * index) for index in range(count)]
    end = -(-max(header[3] + header[6] for header in headers) // 4096) * 4096
    length = size * (count + 1)
    table = data[start:start + size * count] + struct.pack("IIQQQQQQ", 1, 4, offset, end, end,
                                                           length, length, 4096)
    struct.pack_into("Q", data, 32, offset)
    struct.pack_into("H", data, 56, count + 1)
    path.write_bytes(data.ljust(offset, b"\0") + table)


@pytest.mark.parametrize("edit", [1 << 16, 1 << 24, "patchelf"])
def test_a_library_whose_program_headers_were_moved(work, edit):
    build(work, "calls_back.c", "-DLIBRARY", "-shared", "-fPIC", output="lib.so")
    build(work, "calls_back.c", "./lib.so")
    if edit == "patchelf":
        work.run("patchelf", "--add-rpath", "/nowhere" * 400, "lib.so")
    else:
        move_program_headers(work.path / "lib.so", edit)
    assert work.run("./prog").stdout == "82\n"
    profile = work.profile()
    assert profile.edges["twice", "square"] == 2 and profile["twice"]["module"] == "lib.so"


@hook_kinds
@pytest.mark.parametrize("compiler, linker", [("gcc", "bfd"), ("gcc", "gold"), ("clang", "gold")])
def test_a_split_stack(work, hooks, compiler, linker):
    build(work, "split_stack.c", "-fsplit-stack", f"-fuse-ld={linker}", hooks=hooks,
          compiler=compiler)
    assert work.run("./prog").stdout == "20200\n"
    assert work.profile().edges == {(None, "main"): 1, ("main", "descend"): 1,
                                    ("descend", "descend"): 9999, ("descend", "leaf"): 10000,
                                    ("descend", "wide"): 100, ("wide", "leaf"): 100}


@hook_kinds
@pytest.mark.parametrize("pattern", ["inverted", "addresses", "zeros"])
@pytest.mark.parametrize("flags", [[], ["-static"]], ids=["shared", "static"])
def test_a_memory_test(work, hooks, pattern, flags):
    build(work, "tests_memory.c", "-fno-stack-protector", *flags, hooks=hooks)
    # The kernel kills any program that overwrites its rseq area and is then preempted.
    steps = int(work.run("./prog", pattern, GLIBC_TUNABLES="glibc.pthread.rseq=0").stdout)
    profile = work.profile()
    assert profile.edges["main", "step"] + profile.data["dropped_calls"] == steps
    assert profile.data["dropped_calls"] < steps / 10
    assert not profile.data["complete"] and "thread-local" in profile.data["warnings"][0]


@pytest.mark.parametrize("pattern", ["inverted", "addresses", "zeros"])
@pytest.mark.parametrize("timing", ["cycles", "light"])
def test_a_library_is_looked_up_while_a_memory_test_covers_the_loader(work, pattern, timing):
    flags = ["tests_memory.c", "-fno-stack-protector", "-Wl,-z,now"]
    build(work, *flags, "-DLIBRARY", "-shared", "-fPIC", output="lib.so")
    build(work, *flags, "-DUSER", "./lib.so")
    steps = int(work.run("./prog", pattern, GLIBC_TUNABLES="glibc.pthread.rseq=0",
                         CPROF_TIME=timing).stdout)
    profile = work.profile()
    counted = profile.edges["main", "step"] + profile.edges["main", "in_library"]
    if pattern == "zeros":  # storage that is all zeros looks like a new thread's, with no caller
        counted += profile.edges[None, "step"] + profile.edges[None, "in_library"]
    assert counted + profile.data["dropped_calls"] == 1 + steps * 3 // 2
    assert profile.data["dropped_calls"] < steps / 10


@hook_kinds
@timings
@pytest.mark.parametrize("where", ["handler", "beside"])
def test_a_small_alternate_stack(work, hooks, sampler, settings, where):
    build(work, "small_stacks.c", "-Wl,-z,now", hooks=hooks)
    assert work.run(*launcher_for(sampler), "./prog", where, 1536, **settings).stdout == "done\n"
    profile = work.profile()
    assert profile.edges["work", "spin"] == 200 and profile.samplers() == {sampler}


@hook_kinds
def test_a_small_fiber(work, hooks):
    build(work, "small_stacks.c", "-Wl,-z,now", hooks=hooks)
    assert work.run("./prog", "fiber", 1536).stdout == "done\n"
    assert work.profile().edges["work", "spin"] == 200


@timings
@pytest.mark.parametrize("how", ["kill", "trap", "threads", "libseccomp", "debugging", "rejected"])
def test_a_seccomp_filter_costs_no_call(work, sampler, settings, how):
    build_confined(work)
    done = work.run(*launcher_for(sampler), "./prog", how, **settings)
    assert (done.stdout, done.stderr) == ("done\n", "")
    profile = work.profile()
    assert profile.data["complete"] and profile.samplers() == {sampler}
    assert profile.calls["path_7"] == profile.calls["work"] * PATH_7_CALLS
    assert profile.calls["work"] == (2 if how == "threads" else 1)
    assert profile["spin"]["self_ns"] > 0


def test_a_filter_for_all_threads_while_they_are_sampled(work):
    build_confined(work)
    for _ in range(10):
        work.run(*WITHOUT_PERF, "./prog", "busy", **SAMPLES)
    profile = work.profile()
    assert profile.calls["keep_busy"] == 6 and profile.samplers() == {"timer"}


def test_each_thread_tells_its_waiting_by_what_its_own_filter_allows(work):
    build_confined(work)
    work.run("./prog", "each")
    profile = work.profile()
    assert profile.data["complete"] and profile.calls["rest"] == 2
    assert profile["rest"]["total_wait_ns"] > 0.8 * 60 * MILLISECOND
    assert profile["spin"]["self_cpu_ns"] > profile["rest"]["total_cpu_ns"]


def test_a_thread_that_may_not_ask_for_its_id(work):
    build_confined(work)
    work.run("./prog", "id")
    profile = work.profile()
    first, second = profile.data["threads"]
    assert 0 < second["tid"] < 1 << 22 and second["cpu_ns"] < first["cpu_ns"] / 2
    assert profile["rest_for_ever"]["self_cpu_ns"] < profile["rest_for_ever"]["self_wait_ns"]


def test_waiting_that_cannot_be_told_is_reported(work):
    build_confined(work)
    work.run("./prog", "clocks")
    profile = work.profile()
    assert profile.calls["path_7"] == PATH_7_CALLS and not profile.data["complete"]
    assert "waiting counts as CPU time" in profile.data["warnings"][0]


def test_mlockall_under_a_filter(work):
    build_confined(work)
    work.run(*WITH_8_MIB, "./prog", "locking")
    assert work.profile().data["complete"]


def test_waiting_under_a_filter_is_not_blamed_on_the_machine(work):
    build_confined(work, "-static", hooks="wrapper")
    work.run("./prog", "kill")
    profile = work.profile()
    assert profile["rest"]["total_wait_ns"] > 29 * MILLISECOND
    assert profile.data["threads"][0]["preempted_ns"] < profile["rest"]["total_wait_ns"]


@hook_kinds
@timings
@pytest.mark.parametrize("how", ["tight", "strict", "counter"])
def test_calls_that_confinement_keeps_from_being_recorded_are_reported(work, hooks, sampler,
                                                                       settings, how):
    build_confined(work, hooks=hooks)
    # That option rules strict mode out.
    before = [word for word in launcher_for(sampler) if word != "--seccomp-bpf"]
    assert work.run(*before, "./prog", how, **settings).stdout == "done\n"
    profile = work.profile("--metric", "calls", "trace.bin")
    assert not profile.data["complete"] and profile.data["dropped_calls"] > PATH_7_CALLS
    assert "confined itself" in profile.data["warnings"][0] and profile.samplers() == {sampler}


@pytest.mark.parametrize("settings, warnings", [(SAMPLES, 0), ({"CPROF_EVENT": "page-faults"}, 1)])
def test_an_inherited_filter_that_kills_for_perf_events(work, settings, warnings):
    build_confined(work)
    build_plain(work, "confined.c", "-lseccomp")
    done = work.run("./plain", "debugging", "./prog", **settings)
    assert (done.stdout, done.stderr.count("\n")) == ("done\n", warnings)
    assert [thread["sampler"] for thread in work.profile().data["threads"]] == ["timer"]
    assert not list(work.path.glob("core*"))


@timings
@pytest.mark.parametrize("flags", [1, 2, 3, 7], ids=["current", "future", "both", "on fault"])
def test_mlockall_locks_the_programs_memory_alone(work, sampler, settings, flags):
    build(work, "locks_memory.c")
    build_plain(work, "locks_memory.c")
    arena = {"MALLOC_ARENA_MAX": 1}
    plain = int(work.run(*WITH_8_MIB, "./plain", flags, 4608, **arena).stdout)
    done = work.run(*launcher_for(sampler), *WITH_8_MIB, "./prog", flags, 4608, **settings, **arena)
    assert done.stderr == "" and plain <= int(done.stdout) < plain + MOST_KIB_OF_RUNTIME
    profile = work.profile()
    assert profile.calls["path_7"] == 4 * PATH_7_CALLS and sampler in profile.samplers()


def test_mlockall_still_fails_for_a_program_that_is_too_large(work):
    build(work, "locks_memory.c")
    work.run("prlimit", f"--memlock={1 << 20}", *POWERLESS, "./prog", 3, 4, status=2)


@pytest.mark.parametrize("before", [WITHOUT_PERF, ["prlimit", "--memlock=0", *POWERLESS]],
                         ids=["no perf events", "no room for rings"])
def test_sampling_is_not_seen_by_threads_that_wait_for_signals(work, before):
    build(work, "waits_for_signals.c")
    assert work.run(*before, "./prog", **SAMPLES).stdout == "disturbed 0, handlers 0\n"
    threads = work.profile().data["threads"]
    assert sum(thread["samples"] for thread in threads if thread["sampler"] == "timer") > 0


def test_the_timer_and_cancellation_share_their_signal(work):
    build(work, "waits_for_signals.c")
    assert work.run(*WITHOUT_PERF, "./prog", "cancel", **SAMPLES).stdout == "cancelled 2\n"
    profile = work.profile()
    assert profile["spin"]["total_ns"] > 150 * MILLISECOND and profile.samplers() == {"timer"}


def test_valgrind_finds_no_error(work):
    work.build("runtime/short_threads.c")
    assert work.run("valgrind", "-q", "--error-exitcode=9", "./prog", 20).stderr == ""
    assert work.profile().calls["leaf"] == 60
