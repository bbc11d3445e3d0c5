"""cprof run --heap: what each call path allocated, held at the peak, and left."""
import re
import signal

import pytest

from support.probes import CLANG_CXX17, CPROF, SOURCES, figures, line_of, only_warning, record
from support import PREFIX, Profile

BLOCKS = ("alloc_count", "alloc_bytes", "live_bytes")
FAMILY = {
    "by_malloc": (103, 4950 + 2047 + (5 << 20), 2047 + (5 << 20)),
    "by_calloc": (2, 312, 300),
    "by_memalign": (2, 78, 70),
    "by_aligned_alloc": (1, 640, 640),
    "by_valloc": (1, 5000, 5000),
    "by_posix_memalign": (2, 3090, 90),
    "by_strdup": (1, 8, 8),
    "by_realloc": (3, 100060, 50),
    "by_reallocarray": (1, 140, 140),
}
FORMS = {"freed_forms": (6, 63, 0), "freed_aligned_forms": (6, 4032, 0),
         "kept_forms": (4, 1108, 1108)}
PEAK = {"first": 70000, "second": 100000, "third": 250000}


@pytest.fixture
def allocations(compiled):
    return compiled("allocations.c")


@pytest.fixture
def arena(compiled):
    return compiled("arena.cc", "-shared", "-fPIC", "-fno-builtin", hooks=(), link=())


def among(found, names):
    return {name: found.get(name) for name in names}


@pytest.mark.parametrize("how, time", [
    ({}, "cycles"), ({}, "samples"), ({"build": "clang -O0"}, "none")], ids=str)
def test_the_malloc_family(work, compiled, how, time):
    profile = record(work, f"--heap --time {time}", compiled("allocations.c", **how), "family")
    assert figures(profile, *BLOCKS) == FAMILY and profile.data["timing"] == time
    assert profile["main"]["total_alloc_bytes"] == sum(row[1] for row in FAMILY.values())


def test_hooks_after_inlining(work):
    work.run(PREFIX / "bin/cprof-cc", "-O2", "-fno-ipa-icf", SOURCES / "allocations.c",
             "-o", "prog", CPROF_CC="gcc")
    assert figures(record(work, "--heap", "./prog", "peak"), "peak_bytes") == PEAK


@pytest.mark.parametrize("link", [("-lcprof_heap", "-lcprof"),
                                  ("-Wl,--gc-sections", "-l:libcprof.a", "-lcprof_heap")], ids=str)
def test_linked_in(work, compiled, link):
    assert work.run(compiled("allocations.c", build="gcc -O0", link=link), "family").stderr == ""
    assert figures(work.profile(), *BLOCKS) == FAMILY


def test_the_probes_own_allocations_are_not_counted(work, allocations):
    assert figures(record(work, "--heap --locks", allocations, "family"), *BLOCKS) == FAMILY


def test_off_by_default(work, allocations):
    assert "alloc_count" not in record(work, "", allocations, "family").data
    assert "--heap" in work.analyze("trace.bin", "--view", "holders", status=1).stderr


def test_paths_and_sites(work, allocations):
    record(work, "--heap", allocations, "peak")
    folded = work.analyze("trace.bin", "--format", "folded", "--metric", "alloc_bytes").stdout
    assert sorted(folded.splitlines()) == ["main;peak;first 370000", "main;peak;second 100000",
                                           "main;peak;third 340000"]
    record(work, "--heap", allocations, "family")
    report = work.analyze("trace.bin", "--metric", "alloc_count").stdout
    line = line_of("allocations.c", "posix_memalign(&block, 128")
    assert re.search(rf"^ +2 .* by_posix_memalign +allocations.c:{line}$", report, re.M)


def test_failed_requests_count_for_nothing(work, allocations):
    assert figures(record(work, "--heap", allocations, "failures"), *BLOCKS) == {
        "first": (1, 40, 40), "second": (1, 10, 0), "by_realloc": (1, 20, 0)}


@pytest.mark.parametrize("scenario, status", [("peak", 0), ("killed", -signal.SIGKILL)])
def test_the_peak_is_of_one_moment(work, allocations, scenario, status):
    profile = record(work, "--heap", allocations, scenario, status=status)
    assert figures(profile, "peak_bytes") == PEAK
    assert figures(profile, "live_bytes") == {"first": 70000, "third": 340000}
    assert ("lost_bytes" in profile.data) == (status == 0)


def test_blocks_freed_by_other_threads(work, allocations):
    profile = record(work, "--heap", allocations, "threads")
    assert among(figures(profile, *BLOCKS, "peak_bytes"), ["first", "second"]) == {
        "first": (800000, 800000 * 48, 64 * 48, 64 * 48), "second": (4, 4000000, 0, 4000000)}


def test_threads_that_set_peaks_at_once(work, allocations):
    third = record(work, "--heap", allocations, "racing_peaks")["third"]
    assert (third["alloc_count"], third["live_bytes"]) == (200000, 0)
    assert 100000 * 48 <= third["peak_bytes"] <= 200000 * 48


def test_a_pause_hides_allocations_but_not_frees(work, allocations):
    profile = record(work, "--heap", allocations, "paused")
    assert figures(profile, *BLOCKS) == {"first": (2, 1100, 0), "third": (1, 30, 30)}
    assert profile.data["lost_bytes"] == 0


@pytest.mark.parametrize("scenario", ["forked", "forked_without_handlers"])
def test_a_child_counts_only_its_own(work, allocations, scenario):
    profile = record(work, "--heap", allocations, scenario)
    assert figures(profile, *BLOCKS) == {"first": (2, 5008, 5008), "second": (2, 1070, 70)}
    assert profile.data["lost_bytes"] == 0


def test_many_generations_of_children(work, allocations):
    assert figures(record(work, "--heap", allocations, "many_generations"), *BLOCKS) == {
        "first": (70, 7000, 7000), "second": (70, 70, 70)}


def test_snapshots_and_their_difference(work, allocations):
    record(work, "--heap", allocations, "snapshots")
    assert figures(work.profile("trace.bin", "--to", "before"), "live_bytes") == {"first": 1007}
    assert figures(work.profile("trace.bin", "--to", "after"), "live_bytes") == {
        "first": 7, "second": 300}
    span = Profile(work.analyze("trace.bin", "--format=json", "--from=before", "--to=after").stdout)
    assert figures(span, *BLOCKS) == {"second": (2, 350, 300)}
    difference = work.analyze("diff", "--metric", "live_bytes",
                              *sorted(work.path.glob("trace.bin.snapshot-*"))).stdout
    assert re.search(r"-(1,?000 B|0.98 KiB).* first\b", difference)
    assert re.search(r"\+300 B.* second\b", difference)


def test_snapshots_at_intervals(work, allocations):
    whole = record(work, "--heap --snapshot-every 30ms", allocations, "grows")["first"]
    sizes = [work.profile("trace.bin", "--to", number).data["live_bytes"] for number in "123"]
    assert sizes[0] < sizes[2] <= whole["live_bytes"] == 100 * whole["calls"]


@pytest.mark.parametrize("how", [{}, {"build": CLANG_CXX17}], ids=["gcc", "clang"])
def test_every_form_of_new_and_delete(work, compiled, how):
    profile = record(work, "--heap", compiled("operators.cc", **how), "forms")
    assert among(figures(profile, *BLOCKS), FORMS) == FORMS


@pytest.mark.parametrize("is_plugin", [False, True])
def test_new_fails_as_it_does_unprofiled(work, compiled, is_plugin):
    command = ([compiled("host.c"), "failures", compiled("operators.cc", "-shared", "-fPIC")]
               if is_plugin else [compiled("operators.cc"), "failures"])
    found = figures(record(work, "--heap", *command), *BLOCKS)
    assert (found["handler"], found["afterwards"]) == ((3, 30, 30), (1, 77, 77))


def test_a_c_program_that_loads_cxx(work, compiled):
    profile = record(work, "--heap", compiled("host.c"), "forms",
                     compiled("operators.cc", "-shared", "-fPIC"))
    assert among(figures(profile, *BLOCKS), FORMS) == FORMS


def test_another_allocator_is_used_and_counted_once(work, compiled, arena):
    done = work.run(CPROF, "run", "--heap", "sh", "-c", f'LD_PRELOAD=$LD_PRELOAD:{arena} exec "$@"',
                    "sh", compiled("operators.cc"), "forms")
    assert (done.stdout, done.stderr) == ("9 news\n", "")
    assert among(figures(work.profile(), *BLOCKS), FORMS) == FORMS


def test_an_allocator_in_the_executable_is_reported(work, compiled):
    rival = compiled("operators.cc", SOURCES / "arena.cc", build="gcc -O0")
    done = work.run(CPROF, "run", "--heap", rival, "throws")
    assert "is found before libcprof_heap's" in done.stderr
    assert "The malloc in prog is found before" in only_warning(work)


def test_a_handler_may_jump_out_of_the_probe(work, allocations, arena):
    work.run(allocations, "jumps", LD_PRELOAD=f"{PREFIX}/lib/libcprof_heap.so.1:{arena}")
    assert figures(work.profile(), *BLOCKS)["second"] == (10, 1000, 1000)


def test_a_block_that_cannot_be_followed_is_reported(work, allocations):
    assert "no room" in work.run(CPROF, "run", "--heap", allocations, "no_room").stderr
    data = work.profile().data
    assert not data["complete"] and "lost_bytes" not in data


@pytest.mark.parametrize("source, scenario", [("allocations.c", "family"), ("leaks.c", "shapes"),
                                              ("operators.cc", "throws"),
                                              ("unwound.c", "threads")])
def test_totals_agree_with_valgrind(work, compiled, source, scenario):
    """The program has no hooks, so both see the very same file."""
    plain = compiled(source, "-DCPROF_DISABLE", build="gcc -O0", hooks=(), link=())
    summary = work.run("valgrind", "--run-libc-freeres=no", "--run-cxx-freeres=no",
                       "--undef-value-errors=no", "--read-inline-info=no",
                       plain, scenario).stderr.replace(",", "")

    def number(pattern):
        return int(re.search(pattern, summary)[1])

    data = record(work, "--heap --locks", plain, scenario).data
    assert data["alloc_count"] == number(r"(\d+) allocs") > 0
    assert data["alloc_bytes"] == number(r"(\d+) bytes allocated")
    assert data["live_bytes"] == number(r"in use at exit: (\d+)")
    assert data["lost_bytes"] == (number(r"definitely lost: (\d+)")
                                  + number(r"indirectly lost: (\d+)"))
