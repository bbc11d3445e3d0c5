"""CPROF_INCLUDE, CPROF_EXCLUDE, CPROF_DEPTH and CPROF_THROTTLE."""
import pytest

from support import PREFIX, TESTS
from support.variants import injecting, was_injected

MILLISECOND = 1000000
SCAN, NAP = "store::Table::scan", "store::nap"
WITHOUT_PROC_MEM = injecting("pwrite64", "error=EIO")

hook_kinds = pytest.mark.parametrize("hooks", ["flag", "wrapper"])


def build(work, name, hooks, *flags):
    source = TESTS / "programs/modes" / name
    if hooks == "flag":
        work.build(source, *flags)
    else:
        wrapper = PREFIX / "bin" / ("cprof-c++" if source.suffix == ".cc" else "cprof-cc")
        work.run(wrapper, "-O2", "-pthread", source, *flags, "-o", "prog")


def filtered(work, hooks, **settings):
    build(work, "layers.cc", hooks)
    assert work.record("./prog", **settings).stderr == ""
    return work.profile()


def edges(profile):
    return {edge: calls for edge, calls in profile.edges.items() if calls}


@hook_kinds
@pytest.mark.parametrize("timing", ["cycles", "samples", "none"])
@pytest.mark.parametrize("patterns", ["store::*,descend", "_ZN5store*, d[a-f]sc?nd",
                                      f"{SCAN},{NAP},desc*"])
def test_what_is_excluded_gives_its_callees_to_its_caller(work, hooks, patterns, timing):
    profile = filtered(work, hooks, CPROF_EXCLUDE=patterns, CPROF_TIME=timing)
    assert edges(profile) == {(None, "main"): 1, ("main", "query"): 2, ("query", "leaf"): 20}
    assert timing != "cycles" or profile["query"]["self_ns"] > 59 * MILLISECOND


@pytest.mark.parametrize("settings", [{}, {"CPROF_EXCLUDE": "main"}], ids=str)
def test_overhead_is_divided_among_the_calls_only_if_all_are_counted(work, settings):
    work.run(work.build("runtime/family.c"), 100000, **settings)
    (line,) = [line for line in work.analyze("trace.bin").stdout.splitlines()
               if line.startswith("Overhead")]
    assert ("a call" in line) == (not settings)


@pytest.mark.parametrize("host_links", [True, False])
def test_a_throttled_library_is_unloaded_beside_another_thread(work, host_links):
    source = "modes/unloads_throttled.c"
    for name in "hot", "few":
        work.build(source, f"-DTINY={name}", "-shared", "-fPIC", output=f"{name}.so")
    work.build(source, **({} if host_links else {"hooks": (), "link": ()}))
    work.run("./prog", CPROF_THROTTLE=1)
    profile = work.profile()
    assert profile["hot"]["throttled"] and "CPROF_THROTTLE" in " ".join(profile.data["warnings"])
    assert (profile["few"]["calls"], profile["few"]["throttled"]) == (10, False)
    refusal = work.analyze("diff", "trace.bin", "trace.bin", "--fail-if=calls>0", status=1).stderr
    assert "cannot be judged" in refusal


@hook_kinds
def test_only_what_is_included_is_kept_and_exclusion_wins(work, hooks):
    profile = filtered(work, hooks, CPROF_INCLUDE="main,store::*", CPROF_EXCLUDE="*::nap")
    assert edges(profile) == {(None, "main"): 1, ("main", SCAN): 2}
    assert profile[SCAN]["self_ns"] > 59 * MILLISECOND


@hook_kinds
def test_depth_counts_every_level_of_a_recursion(work, hooks):
    profile = filtered(work, hooks, CPROF_DEPTH=3)
    assert edges(profile) == {(None, "main"): 1, ("main", "query"): 2, ("query", SCAN): 2,
                              ("main", "descend"): 1, ("descend", "descend"): 1}
    assert profile[SCAN]["self_ns"] > 59 * MILLISECOND


def test_a_pattern_can_name_a_module(work):
    source = TESTS / "programs/modes/tails.c"
    work.build(source, "-DLIBRARY", "-shared", "-fPIC", output="libtails.so")
    work.build("modes/tails.c", "./libtails.so", hooks=(), link=("-lcprof",))
    work.run("./prog", CPROF_INCLUDE="libtails*")
    assert edges(work.profile()) == {(None, "in_library"): 200}
    work.run("./prog", CPROF_EXCLUDE="lib*.so")
    assert "CPROF_EXCLUDE" in work.analyze("trace.bin", status=1).stderr


@hook_kinds
@pytest.mark.parametrize("timing", ["cycles", "none"])
@pytest.mark.parametrize("before", [[], WITHOUT_PROC_MEM], ids=["proc", "mprotect"])
def test_tiny_hot_functions_are_throttled_while_threads_run(work, hooks, timing, before):
    build(work, "hot.c", hooks)
    *results, untouched = work.run("./prog", CPROF_OUTPUT="/dev/null").stdout.splitlines()
    done = work.record(*before, "./prog", CPROF_THROTTLE=1, CPROF_TIME=timing)
    assert (untouched, done.stderr) == ("unchanged", "")
    assert done.stdout.splitlines() == [*results, "patched"]
    if before:
        assert was_injected(work)
    profile = work.profile()
    for name in ("step", "mix"):
        assert profile[name]["throttled"] and 0 < profile[name]["calls"] < 12000000
    assert profile.edges["worker", "rare"] == 40 and not profile["rare"]["throttled"]


@pytest.mark.parametrize("how, rights", [("undumpable", "r-xp"), ("writable", "rwxp")])
def test_throttling_leaves_the_protection_of_code_as_it_was(work, how, rights):
    build(work, "protected.c", "wrapper")
    done = work.run(*WITHOUT_PROC_MEM, "./prog", how, CPROF_THROTTLE=1)
    assert (done.stdout, done.stderr) == (f"patched {rights}\n", "")
    assert work.profile()["tiny"]["throttled"]
    if how == "writable":  # an undumpable process may be refused the file before any write
        assert was_injected(work)


def test_nothing_is_throttled_where_code_cannot_be_changed(work):
    build(work, "protected.c", "wrapper")
    done = work.run(*WITHOUT_PROC_MEM, "./prog", "sealed", CPROF_THROTTLE=1)
    assert done.stdout == "unchanged r-xp\n"
    assert done.stderr.startswith("cprof: ignoring CPROF_THROTTLE") and done.stderr.count("\n") == 1
    tiny = work.profile()["tiny"]
    assert (tiny["calls"], tiny["throttled"]) == (3000000, False)


@hook_kinds
@pytest.mark.parametrize("depth", [9, 40])
@pytest.mark.parametrize("shape", ["direct", "mutual"])
def test_a_depth_limit_keeps_the_trace_of_a_branching_recursion_small(work, hooks, shape, depth):
    build(work, "branching.c", hooks)
    within = work.run("./prog", shape, 18, depth - 1, CPROF_DEPTH=depth).stdout.split()
    profile = work.profile()
    assert [profile.calls[name] for name in ("left", "right")] == [int(each) for each in within]
    assert (work.path / "trace.bin").stat().st_size < 40000
    stacks = work.analyze("--format", "folded", "--metric", "calls", "trace.bin").stdout
    assert max(line.count(";") + 1 for line in stacks.splitlines()) == min(depth, 20)


@pytest.mark.parametrize("timing", ["cycles", "samples"])
def test_throttling_and_samples_survive_an_unload(work, timing):
    for name in ("first", "other"):
        work.build("modes/unloads.c", f"-DSPIN={name}", "-shared", "-fPIC", output=f"{name}.so",
                   hooks=(), link=())
    work.build("modes/unloads.c")
    assert work.record("./prog", CPROF_THROTTLE=1, CPROF_TIME=timing).stdout == "loaded 0\n"
    profile = work.profile()
    assert "other" not in profile.calls and profile["tiny"]["throttled"]
    assert timing != "samples" or profile["first"]["self_ns"] > 50 * MILLISECOND
