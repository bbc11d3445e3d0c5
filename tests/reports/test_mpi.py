"""Parallel jobs: under Open MPI's mpirun, by other launchers' variables, and with exact figures."""
import json
import re

import pytest

from support.needs import need_perf_events
from support.probed_trace import VALUES
from support.rank_traces import SLOW, child_trace, lex_ns, rank_trace, write_job, write_probed_job
from support import SANITIZED_ANALYZER, Workspace
from support.stacks import LIGHT
from support.trace_writer import EMIT, LEX, MAIN, PARSE, compiler_trace, named

MANY = 40  # enough to be pooled


def mpirun(work):
    """The command for ranks that are all on this machine, and talk through shared memory."""
    command = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--host", "localhost:4",
               "--mca", "pml", "ob1", "--mca", "btl", "self,vader",
               "--mca", "mpi_yield_when_idle", "1"]
    if "(Open MPI) 4." in work.run("mpirun", "--version").stdout:  # 5 refuses both settings
        command += ["--mca", "plm", "isolated", "--mca", "oob_tcp_if_include", "lo"]
    return command


def traces(work):
    return sorted(path.name for path in work.path.glob("*.bin*"))


def spreads(profile):
    return {each["name"]: each for each in profile.data["ranks"]["functions"]}


def extremes(spread):
    return spread["min"], spread["mean"], spread["max"], spread["max_rank"]


@pytest.fixture(scope="module")
def simple(tmp_path_factory):
    return Workspace(tmp_path_factory.mktemp("simple")).build("runtime/simple.c")


@pytest.mark.parametrize("timing", ["cycles", "samples"])
def test_the_slow_rank_is_named_although_the_others_wait_for_it(work, timing):
    work.run(*mpirun(work), "-n", 4, work.build("analyzer/ranks.c", build="mpicc -O2"),
             CPROF_TIME=timing)
    assert traces(work) == [f"trace.{rank}.bin" for rank in range(4)]
    profile = work.profile(".")
    ranks = profile.data["ranks"]
    assert (ranks["count"], ranks["jobs"], ranks["slowest"]) == (4, 1, 2)
    assert spreads(profile)["compute"]["total"]["max_rank"] == 2
    waiting = {name for name, each in spreads(profile).items() if each["waits_in_mpi"]}
    assert profile.data["timing"] == timing
    if timing == "cycles":
        assert waiting == {"main", "exchange"}
    else:
        assert waiting and "compute" not in waiting
    assert {row["rank"] for row in ranks["each"] if row["in_mpi"] > 0} >= {0, 1, 3}
    assert "the slowest is rank 2 on" in work.analyze("--view", "ranks", ".").stdout
    calls = spreads(work.profile("--metric", "calls", "."))["compute"]["self"]
    assert extremes(calls) == (2, 12, 40, 2)


def test_one_sampler_serves_all_the_ranks_at_its_own_rate(work):
    need_perf_events()
    work.run(*LIGHT, *mpirun(work), "-n", 4, work.build("analyzer/ranks.c", build="mpicc -O2"))
    text = work.analyze("--view", "ranks", ".").stdout
    assert "the slowest is rank 2 on" in text
    # An ordinary user gets fewer samples, as none falls in the kernel.
    assert re.search(r" at 2,000 Hz, by perf events|\(2,000 asked for\), by perf events, in user",
                     text)


def test_each_rank_counts_its_calls_with_light_modes_timer(work):
    work.run(*mpirun(work), "-n", 4, work.build("analyzer/ranks.c", build="mpicc -O2"),
             CPROF_TIME="light")
    profile = work.profile("--metric", "calls", ".")
    assert profile.samplers() == {"timer"}
    assert extremes(spreads(profile)["compute"]["self"]) == (2, 12, 40, 2)


def test_what_is_left_of_a_larger_job_is_pointed_out(work, simple):
    work.run(*mpirun(work), "-n", 3, simple)
    work.run(*mpirun(work), "-n", 2, simple)
    (warning,) = work.profile(".").data["warnings"]
    assert "trace.2.bin is of a job of 3 ranks, and this report has 1" in warning
    (work.path / "trace.2.bin").unlink()
    assert work.profile(".").data["warnings"] == []


@pytest.mark.parametrize("variables, rank", [
    (dict(PMI_RANK=0, PMI_SIZE=4), 0),
    (dict(PMI_RANK=0), 0),
    (dict(PMIX_RANK=6), 6),
    (dict(SLURM_PROCID=0, SLURM_STEP_NUM_TASKS=4), 0),
    (dict(SLURM_PROCID=3), 3),
    (dict(SLURM_PROCID=0, SLURM_NTASKS=4), None),  # a batch script
    (dict(PMI_RANK=1, PMI_SIZE=2, SLURM_PROCID=5, SLURM_STEP_NUM_TASKS=8), 1),
    (dict(OMPI_COMM_WORLD_RANK=0, OMPI_COMM_WORLD_SIZE=1, SLURM_PROCID=5, PMIX_RANK=0), None),
    (dict(PMI_RANK="-3"), None),
], ids=str)
def test_each_launchers_variables(work, simple, variables, rank):
    work.run(simple, **variables)
    assert traces(work) == ["trace.bin" if rank is None else f"trace.{rank}.bin"]
    assert work.profile(".").data["processes"][0]["rank"] == rank


def test_ranks_that_are_given_one_name_all_keep_their_traces(work, simple):
    for rank in range(3):
        work.run(simple, CPROF_OUTPUT="out.bin", SLURM_PROCID=rank, SLURM_STEP_NUM_TASKS=3,
                 SLURM_JOB_ID=9, SLURM_STEP_ID=0)
    assert [each["rank"] for each in work.profile(".").data["processes"]] == [0, 1, 2]
    work.run(simple, CPROF_OUTPUT="out.bin", SLURM_PROCID=1, SLURM_STEP_NUM_TASKS=3,
             SLURM_JOB_ID=9, SLURM_STEP_ID=1)
    assert "out.bin.old" in traces(work)


def test_a_rank_on_a_network_file_system_maps_nothing_and_needs_no_locks(work, simple):
    nfs = ["-e", "inject=fstatfs:poke_exit=@arg2=6969000000000000", "-e",
           "inject=fcntl:error=ENOLCK"]
    for faults, is_mapped in (([], True), (nfs, False)):
        done = work.run("strace", "-o", "calls", *faults, simple, PMI_RANK=1)
        assert ("MAP_SHARED" in (work.path / "calls").read_text()) == is_mapped
        profile = work.profile("trace.1.bin")
        assert (done.stderr, profile.calls["work"], profile.data["complete"]) == ("", 1000, True)


@pytest.mark.parametrize("size", [4, MANY])
def test_each_functions_spread(work, size):
    write_job(work, size)
    child_trace(0, size).write(work, "job/child.bin")
    compiler_trace().write(work, "job/no-rank.bin")
    profile = work.profile("job")
    lex = [lex_ns(rank) + 5 * (rank == 0) for rank in range(size)]
    mean = sum(lex) / size
    found = spreads(profile)
    assert extremes(found[named(LEX)]["self"]) == (1001, int(mean + 0.5), 9000, SLOW)
    assert found[named(LEX)]["self"]["imbalance"] == pytest.approx(9000 / mean - 1, rel=1e-4)
    assert extremes(found[named(EMIT)]["self"]) == (0, 20, 40, 1)
    assert extremes(found[named(PARSE)]["self"]) == (250, 250, 250, 0)
    assert extremes(found[named(PARSE)]["total"])[::2] == (1250, 9250)
    ranks = profile.data["ranks"]
    assert (ranks["count"], ranks["slowest"], ranks["slowest_stands_out"]) == (size, SLOW, True)
    assert {row["rank"]: row["total"] for row in ranks["each"]} == {
        rank: 350 + lex[rank] + 40 * (rank % 2) for rank in range(size)}


def test_the_view(work):
    write_job(work, 4)
    text = work.analyze("--view", "ranks", "job").stdout
    assert "4; the slowest is rank 2 on node1, with 9.35 us: 177.4% above the mean" in text
    assert re.search(r"1\.00 us +3\.00 us +9\.00 us +199\.9% +2 +\[unknown\]\+0xc", text)
    text = work.analyze("--view", "ranks", "--sort", "total", "--function", named(MAIN),
                        "job").stdout
    assert re.search(r"1\.35 us +3\.37 us +9\.35 us", text)
    assert "none stands out" in work.analyze("--ignore", "0x[cd]", "job").stdout
    compiler_trace().write(work)
    assert "no process here is a rank" in work.analyze("--view", "ranks", "trace.bin",
                                                       status=1).stderr
    assert work.profile().data["ranks"] is None


def comparable(profile):
    """Without what the order of functions with equal values decides."""
    functions = {each["name"]: each | {"id": 0} for each in profile.functions}
    return functions, profile.edges, profile.data["threads"], profile.data["ranks"]["each"]


def test_pooling_changes_no_figure(work):
    write_probed_job(work, MANY)
    pooled, apart = work.profile("."), work.profile("--hide", "nothing", ".")
    assert comparable(pooled) == comparable(apart)
    assert pooled[named(LEX)]["throws"] == VALUES["throws"][0] * (MANY + 39)
    assert [(lock["name"], lock["process"]) for lock in pooled.data["locks"]] == [
        ("[others]", None)] * 3
    assert (sum(lock["wait_ns"] for lock in pooled.data["locks"]) ==
            sum(lock["wait_ns"] for lock in apart.data["locks"]))
    assert "(all ranks)" in work.analyze("--format", "html", ".").stdout
    assert "(pid 1003, " in work.analyze("--format", "folded", "--per-thread", ".").stdout
    assert work.profile("--process", 1002, ".")[named(LEX)]["throws"] == VALUES["throws"][0] * 3


def pack(work, name, *inputs):
    work.analyze("pack", "--keep-arguments", *inputs, "-o", name)
    return name


@pytest.mark.parametrize("size, ways", [(4, 2), (MANY, 2), (MANY, 5)])
def test_packing_in_stages_gives_the_same_bytes(work, size, ways):
    names = write_job(work, size)
    child_trace(0, size).write(work, "job/child.bin")
    parts = [names[way::ways] + ["job/child.bin"] * (way == 0) for way in range(ways)]
    packs = [pack(work, f"{way}.cprof", *part) for way, part in enumerate(parts)]
    whole = (work.path / pack(work, "whole.cprof", "job")).read_bytes()
    for inputs in (packs, packs[1:] + parts[0], ["whole.cprof", *packs, "job"]):
        assert (work.path / pack(work, "staged.cprof", *inputs)).read_bytes() == whole
    assert work.profile("staged.cprof").data == work.profile("job").data


def test_a_pooled_pack_refuses_what_it_cannot_know(work):
    names = write_job(work, MANY)
    first, second = pack(work, "1.cprof", *names[:25]), pack(work, "2.cprof", *names[20:])
    child_trace(0, MANY).write(work, "child.bin")
    for other in (second, "child.bin"):
        assert "is in two of the inputs" in work.analyze(first, other, status=1).stderr
    assert "are pooled" in work.analyze(first, "--process", 1002, status=1).stderr
    assert "are pooled" in work.analyze(first, "--view", "ranks", "--hide", "0xc", status=1).stderr
    filtered = work.profile(first, "--thread", "helper")
    assert filtered.calls == {named(EMIT): 24}
    assert (filtered.data["ranks"], filtered.data["threads"][0]["calls"]) == (None, None)


def test_jobs_are_the_runs_of_a_comparison(work):
    for job in range(6):
        write_job(work, 20, "old" if job % 2 else "new", job + 1)
    done = work.analyze("diff", "--format", "json", pack(work, "old.cprof", "old"), "new",
                        "--fail-if", "calls>0")
    assert [json.loads(done.stdout)[side]["runs"] for side in ("old", "new")] == [3, 3]
    assert "60 in 3 jobs" in work.analyze("new").stdout


def test_each_binary_is_opened_once(work, simple):
    for rank in range(20):
        work.run(simple, PMI_RANK=rank, PMI_SIZE=20)

    def openings(target):
        work.run("strace", "-o", "calls", "-e", "trace=openat", SANITIZED_ANALYZER, target,
                 ASAN_OPTIONS="detect_leaks=0")
        return (work.path / "calls").read_text().count(f'"{simple}"')

    assert openings(".") == openings("trace.0.bin") > 0


def test_a_pack_grows_by_far_less_than_a_ranks_paths(work):
    sizes = {}
    for size in (20, 40):
        for rank in range(size):
            trace = rank_trace(rank, size)
            for site in range(500):
                trace.threads[0].call(1, EMIT, (1, site * rank * 7919 % 1009, 0, 1, 0), site=site)
            trace.write(work, f"trace.{rank}.bin")
        sizes[size] = (work.path / pack(work, "all.cprof", ".")).stat().st_size
    assert sizes[40] < sizes[20] * 1.25
