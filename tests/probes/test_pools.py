"""cprof_pool_alloc and its kin: the blocks that a program's own allocator reports."""
import pytest

from support.probes import CPROF, figures, only_warning, record

KEYS = ("alloc_count", "alloc_bytes", "peak_bytes", "live_bytes")
SIZE, LARGE = 40 << 20, 5000 + (2 << 20)
SOURCES = ["malloc", "mmap", "global"]


@pytest.fixture(params=[{}, {"hooks": ()}], ids=["hooks", "plain"])
def pools(compiled, request):
    return compiled("pools.c", "-Wall", "-Werror", **request.param)


@pytest.mark.parametrize("source", SOURCES)
def test_each_byte_counts_once(work, pools, source):
    profile = record(work, "--heap --no-leak-scan", pools, "kept", source)
    unused = {"grow": (0, 0, SIZE - 1000 - LARGE, SIZE - 5300)} if source == "malloc" else {}
    assert figures(profile, *KEYS) == {
        "first": (10, 1000, 1000, 300), "second": (2, LARGE, LARGE, 5000), **unused}


@pytest.mark.parametrize("source", SOURCES)
def test_blocks_end_with_their_memory(work, pools, source):
    data = record(work, "--heap", pools, "ended", source).data
    assert (data["alloc_bytes"], data["live_bytes"], data["lost_bytes"]) == (1000 + LARGE, 0, 0)


def test_live_blocks_are_not_called_free_of_leaks(work, pools):
    work.run(CPROF, "run", "--heap", pools, "kept", "mmap")
    assert "only a pool can tell" in only_warning(work)


def test_a_moved_block_keeps_its_path(work, pools):
    assert figures(record(work, "--heap --no-leak-scan", pools, "collected", "malloc"), *KEYS) == {
        "first": (2, 2000, 1700, 0), "second": (1, 300, 300, 300), "grow": (0, 0, 600, 300)}


@pytest.mark.parametrize("source", SOURCES)
def test_misuse_is_harmless(work, pools, source):
    profile = record(work, "--heap", pools, "misused", source)
    assert figures(profile, "alloc_count", "alloc_bytes", "live_bytes") == {
        "first": (2, 30, 0), "second": (101, 100001, 0)}


def test_threads_share_a_chunk(work, pools):
    found = figures(record(work, "--heap", pools, "threads", "malloc"), "alloc_count", "live_bytes")
    assert (found["first"], found["grow"]) == ((80000, 0), (0, 3200))


def test_a_child_counts_only_its_own(work, pools):
    profile = record(work, "--heap --no-leak-scan", pools, "forked", "malloc")
    assert figures(profile, "alloc_bytes", "live_bytes") == {
        "first": (100, 100), "second": (70, 40), "grow": (0, 3996)}


@pytest.mark.parametrize("options", ["", "--light", "--locks"])
def test_nothing_happens_without_heap(work, compiled, options):
    profile = record(work, options, compiled("pools.c", "-Wall", "-Werror"), "misused", "malloc")
    assert "alloc_count" not in profile.data and profile["second"]["calls"] == 101


def test_disabled(work, compiled):
    plain = compiled("pools.c", "-DCPROF_DISABLE", "-Wall", "-Werror", hooks=(), link=())
    profile = record(work, "--heap", plain, "ended", "malloc")
    assert figures(profile, "alloc_bytes") == {"grow": SIZE}
