"""What goes round the wrappers makes the report incomplete, and ordinary programs do not."""
import os
import re
import shutil
import signal

import pytest

from support.probes import CPROF, figures, only_warning, record
from support import TESTS

ALLOCATORS = {"libjemalloc.so.2": ("-DALLOCATE=mallocx", "-DWITH_FLAGS"),
              "libtcmalloc_minimal.so.4": ("-DALLOCATE=tc_malloc",),
              "libmimalloc.so": ("-DALLOCATE=mi_malloc",)}  # version 2 or 3


@pytest.fixture
def unseen(compiled):
    return compiled("unseen.c")


@pytest.fixture
def plugin(compiled):
    return lambda *flags: compiled("plugin.c", "-shared", "-fPIC", "-fno-builtin", *flags,
                                   hooks=(), link=())


def warning_of(work, options, *command, status=0, **settings):
    work.run(CPROF, "run", *options.split(), "--", *command, status=status, **settings)
    return only_warning(work)


@pytest.mark.parametrize("options, scenario", [
    *(("--heap", scenario) for scenario in """pool pool_by_sbrk pool_by_brk pool_by_mremap
      pool_in_a_reserve pool_given_back pool_without_exit""".split()),
    ("--heap --no-leak-scan --time none", "pool")])
def test_memory_that_the_program_maps_itself(work, unseen, options, scenario):
    assert re.search(r"32.0 MiB of that was resident, and the wrappers saw 0.98 KiB at the peak",
                     warning_of(work, options, unseen, scenario))


@pytest.mark.parametrize("scenario, status", [("pool_in_a_child", 0),
                                              ("pool_until_killed", -signal.SIGKILL)])
def test_mapped_memory_of_other_lives(work, unseen, scenario, status):
    assert "MiB of that was resident" in warning_of(work, "--heap", unseen, scenario, status=status)


def test_mapped_memory_that_a_filter_keeps_from_being_measured(work, unseen):
    assert "32.0 MiB of that was mapped" in warning_of(work, "--heap --no-leak-scan", unseen,
                                                       "pool_under_a_filter")


@pytest.mark.parametrize("scenario", ["stacks", "bss_and_files", "fragmented", "little_mapped",
                                      "small_beside_the_heap"])
def test_ordinary_memory_draws_no_warning(work, unseen, scenario):
    assert record(work, "--heap --locks", unseen, scenario).data["warnings"] == []


@pytest.mark.parametrize("scenario, words", [("allocates_unseen", "never saw allocated"),
                                             ("frees_unseen", "without the wrappers seeing it")])
def test_libcs_functions_reached_by_a_handle(work, unseen, scenario, words):
    assert words in warning_of(work, "--heap", unseen, scenario)


@pytest.mark.parametrize("option, scenario, words", [
    ("--heap", "deep", "calls of malloc in prog go round"),
    ("--heap", "deep_and_closed", "calls of malloc in prog go round"),
    ("--heap", "apart", "prog was loaded by dlmopen"),
    ("--locks", "deep_and_closed", "calls of pthread_mutex_lock in prog go round"),
    ("--locks", "apart", "calls of pthread_mutex_lock in prog go round")])
def test_plugins_that_are_bound_past_the_wrappers(work, unseen, plugin, option, scenario, words):
    assert words in warning_of(work, option, unseen, scenario, plugin())


@pytest.mark.parametrize("flags, name", [
    (("-DOWN=1", "-Wl,-Bsymbolic"), "malloc"), (("-DOWN=1", "-Wl,-Bsymbolic-functions"), "malloc"),
    (("-DOWN=2", "-DALLOCATE=je_malloc"), "je_malloc")], ids=str)
def test_an_allocator_linked_into_a_plugin(work, unseen, plugin, flags, name):
    assert f"has an allocator of its own ({name})" in warning_of(
        work, "--heap", unseen, "plain", plugin(*flags))


@pytest.mark.parametrize("flags, scenario", [((), "plain"), (("-Wl,-Bsymbolic",), "plain"),
                                             (("-DOWN=1",), "plain"), ((), "deep_but_idle")],
                         ids=str)
def test_ordinary_plugins_draw_no_warning(work, unseen, plugin, flags, scenario):
    assert record(work, "--heap --locks", unseen, scenario, plugin(*flags)).data["warnings"] == []


@pytest.mark.parametrize("library", ALLOCATORS)
def test_another_allocator_is_counted_rightly(work, compiled, library):
    def counts(*command, **settings):
        profile = record(work, "--heap --no-leak-scan", *command, **settings)
        return {name: row for name, row in figures(profile, "alloc_bytes", "live_bytes").items()
                if name.startswith(("kept_", "lost_", "fragmented"))}

    for source, scenario in ("leaks.c", "shapes"), ("unseen.c", "fragmented"):
        right = counts(compiled(source), scenario)
        assert counts(compiled(source), scenario, LD_PRELOAD=library) == right != {}
        assert counts(compiled(source, f"-l:{library}"), scenario) == right


@pytest.mark.parametrize("scenario", ["shapes", "slack"])
@pytest.mark.parametrize("library", ALLOCATORS)
def test_another_allocators_leaks_are_right_or_in_doubt(work, compiled, library, scenario):
    right = figures(record(work, "--heap", compiled("leaks.c"), scenario), "lost_bytes")
    work.run(CPROF, "run", "--heap", compiled("leaks.c"), scenario, LD_PRELOAD=library)
    profile = work.profile()
    lost = {name: size for name, size in figures(profile, "lost_bytes").items()
            if name.startswith(("kept_", "lost_"))}  # tcmalloc loses a block of its own
    assert right and all(size <= right[name] for name, size in lost.items())
    if lost != right or not profile.data["complete"]:
        assert f"the allocator in {library}" in only_warning(work)


@pytest.mark.parametrize("library, flags", ALLOCATORS.items())
def test_an_allocators_own_functions(work, unseen, plugin, library, flags):
    assert f"calls {flags[0].split('=')[1]}, which has no wrapper" in warning_of(
        work, "--heap --no-leak-scan", unseen, "plain", plugin(*flags), LD_PRELOAD=library)


def test_jemalloc_linked_into_the_program(work, compiled):
    program = compiled("unseen.c", "-l:libjemalloc_pic.a", "-lm")
    work.run(CPROF, "run", "--heap", program, "fragmented")
    data = work.profile().data
    assert not data["complete"] and "malloc in prog" in " ".join(data["warnings"])


def test_throws_through_a_static_cxx_library(work, compiled):
    assert "its throws are missing" in warning_of(
        work, "--locks", compiled("operators.cc", "-static-libstdc++"), "throws")


@pytest.mark.parametrize("options", ["--heap", "--locks", "--heap --locks"])
@pytest.mark.parametrize("flags, launcher", [(("-static",), ()), (("-static",), ("env",)),
                                             ((), ("env", "-u", "LD_PRELOAD"))], ids=str)
def test_wrappers_that_were_never_loaded(work, compiled, options, flags, launcher):
    assert f"wrappers of {options.replace(' ', ' and ')} were never loaded into prog" in warning_of(
        work, options, *launcher, compiled("leaks.c", *flags), "shapes")


def test_a_privileged_program_preloads_nothing(work, compiled):
    """Only root can make one. For others, the loader is told to preload nothing."""
    program = shutil.copy(compiled("leaks.c"), work.path)
    launcher = ("env", "LD_PRELOAD=")
    if os.geteuid() == 0:
        os.chown(program, 0, 65534)
        os.chmod(program, 0o2755)
        launcher = ()
    assert "never loaded into prog" in warning_of(work, "--heap", *launcher, program, "shapes")


def test_a_pack_stays_incomplete(work, unseen):
    warning = warning_of(work, "--heap", unseen, "pool")
    work.analyze("pack", "trace.bin", "-o", "run.cprof")
    data = work.profile("run.cprof").data
    assert not data["complete"] and warning in data["warnings"]


def test_a_damaged_finding_is_reported(work, unseen, plugin):
    warning_of(work, "--heap", unseen, "deep", plugin())
    trace = work.path / "trace.bin"
    trace.write_bytes(trace.read_bytes().replace(b"malloc\0\0\0", b"calloc\0\0\0"))
    assert "is damaged" in only_warning(work)


def test_a_released_trace_still_says_what_it_lacks(work):
    """traces/unseen-1.bin is from the scenario `pool`, with --locks asked for and not loaded."""
    data = work.profile(TESTS / "traces/unseen-1.bin").data
    warnings = " ".join(data["warnings"])
    assert not data["complete"] and data["peak_bytes"] == 1000
    assert "32.0 MiB of that was resident" in warnings and "--locks were never loaded" in warnings
