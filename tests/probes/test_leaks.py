"""The scan at exit: which blocks are lost, and what holds the others."""
import re
import struct

import pytest

from support.probes import CPROF, figures, line_of, record

SHAPES = {"lost_alone": 111, "lost_list": 1600, "lost_payload": 10000, "lost_cycle": 96,
          "lost_large": 1 << 20, "lost_behind_freed": 64, "lost_last": 1000}


@pytest.fixture
def leaks(compiled):
    return compiled("leaks.c")


def holders(work, *options):
    """Each row of the view, from its number of blocks on, with single spaces."""
    table = work.analyze("trace.bin", "--view", "holders", "--limit", "0", *options).stdout
    heading = re.search(r"^.* Blocks .*$", table, re.M)
    start = heading[0].index("Blocks")
    return [" ".join(line[start:].split()) for line in table[heading.end():].splitlines()]


@pytest.mark.parametrize("how", [{}, {"build": "gcc -O0"}], ids=str)
def test_lost_and_reachable_shapes(work, compiled, how):
    profile = record(work, "--heap", compiled("leaks.c", **how), "shapes")
    assert figures(profile, "lost_bytes") == SHAPES


@pytest.mark.parametrize("scenario, lost", [
    ("mappings", {"lost_alone": 100}), ("exit_deep", {"lost_alone": 100}),
    ("threads", {"lost_in_thread": 70}), ("first_thread_ends", {"lost_alone": 100}),
    ("guards_in_stacks", {"lost_in_thread": 280}), ("slack", {"lost_alone": 100}),
    ("own_break", {"lost_alone": 100})])
def test_roots(work, leaks, scenario, lost):
    assert figures(record(work, "--heap", leaks, scenario), "lost_bytes") == lost


@pytest.mark.parametrize("nodes", [1, 100000])
@pytest.mark.parametrize("scenario, lost", [
    ("children", {"lost_behind_freed": 64, "lost_list": 32, "lost_payload": 200,
                  "lost_large": 1 << 20}),
    ("children_lose_holders", {"lost_alone": 100}), ("grandchildren", {"lost_alone": 100})])
def test_what_three_children_lose(work, leaks, scenario, lost, nodes):
    work.run(CPROF, "run", "--heap", leaks, scenario, nodes)
    profile = work.profile()
    assert figures(profile, "lost_bytes") == {name: 3 * size for name, size in lost.items()}
    # Only these children keep blocks on their parent's, and find no holder lost.
    assert profile.data["complete"] == (scenario != "children" or nodes == 1)


def test_a_child_does_not_read_its_parents_heap(work, leaks):
    """The scan asks the kernel about each page before it reads it."""
    def fewest_pages_read(nodes):
        work.run("strace", "-ff", "-o", nodes, "-e", "trace=rt_sigprocmask",
                 CPROF, "run", "--heap", leaks, "children", nodes)
        log = min(work.path.glob(f"{nodes}.*"), key=lambda path: path.stat().st_size)
        return log.read_text().count("EINVAL")

    assert 0 < fewest_pages_read(200000) < fewest_pages_read(20000) + 100
    assert "[the parent process's blocks]" in holders(work)
    profile = work.profile()
    assert not profile.data["complete"] and "Children of" in " ".join(profile.data["warnings"])


def test_threads_that_start_and_end_during_the_scan(work, leaks):
    assert record(work, "--heap", leaks, "churning_threads")["lost_alone"]["lost_bytes"] == 100


def test_which_paths_hold_which(work, leaks):
    def row(blocks, name, callers, branch=""):
        line = line_of("leaks.c", f"ALLOCATOR({name})")
        return f"{blocks} {branch}{name} < {callers} < main leaks.c:{line}"

    record(work, "--heap", leaks, "shapes")
    rows = holders(work)
    for chain in (
            ["table prog", row(1, "kept_table", "shapes"),
             row(100, "kept_list", "make_list < shapes"),
             row(100, "kept_payload", "make_list < shapes")],
            ["array prog", row(100, "kept_in_array", "shapes")],
            ["inside prog", row(1, "kept_inside", "shapes")],
            ["[thread-local or mapped memory]", row(1, "kept_in_storage", "shapes")],
            ["[lost]", row(1, "lost_large", "shapes", "├ "), row(1, "lost_alone", "shapes", "│ "),
             row(50, "lost_list", "make_list < shapes", "├ "),
             row(50, "lost_payload", "make_list < shapes", "│ ")]):
        assert rows[rows.index(chain[0]):][:len(chain)] == chain


def test_a_long_chain_is_shortened_and_keeps_its_blocks(work, leaks):
    profile = record(work, "--heap", leaks, "long_chain")
    assert (profile.data["live_bytes"], profile.data["lost_bytes"]) == (800, 0)
    rows = holders(work)
    assert any("[through further blocks]" in row for row in rows)
    assert sum(int(row.split()[0]) for row in rows if "long_chain" in row) == 50


@pytest.mark.parametrize("launcher, scenario, cause", [
    ((), "too_much", "more than 1 TiB"), ((), "sandboxed", "restricted its system calls"),
    (("strace", "-f", "-o", "/dev/null"), "churning_threads", "cannot be stopped")])
def test_says_why_it_did_not_scan(work, leaks, launcher, scenario, cause):
    assert cause in work.run(*launcher, CPROF, "run", "--heap", leaks, scenario).stderr
    data = work.profile().data
    assert data["live_bytes"] > 0 and "lost_bytes" not in data
    assert data["complete"] and any(cause in warning for warning in data["warnings"])


@pytest.mark.parametrize("order", ["shapes too_much", "too_much shapes"])
def test_a_scan_that_fails_beside_one_that_ran_makes_the_sum_incomplete(work, leaks, order):
    work.run(CPROF, "run", "--heap", "sh", "-c", f'for name in {order}; do "$0" $name; done', leaks)
    data = work.profile().data
    assert not data["complete"] and data["lost_bytes"] >= sum(SHAPES.values())


def test_can_be_turned_off(work, leaks):
    profile = record(work, "--heap", leaks, "shapes", CPROF_NO_LEAK_SCAN=1)
    assert profile["lost_list"]["live_bytes"] == 1600 and "lost_bytes" not in profile.data
    assert "not scanned" in work.analyze("trace.bin", "--view", "holders", status=1).stderr


def test_a_process_that_was_not_scanned_is_not_taken_to_lose_nothing(work, leaks):
    for trace, settings in ("one.bin", {}), ("two.bin", {"CPROF_NO_LEAK_SCAN": 1}):
        record(work, "--heap", leaks, "shapes", **settings)
        (work.path / "trace.bin").rename(work.path / trace)
    assert "1 process was not scanned" in work.profile("one.bin", "two.bin").data["warnings"][0]


def test_damaged_holdings_are_left_out(work, leaks):
    record(work, "--heap", leaks, "shapes")
    trace = bytearray((work.path / "trace.bin").read_bytes())
    trace[trace.rindex(struct.pack("<QQ", 100, 20000))] ^= 1  # the blocks of kept_payload
    (work.path / "trace.bin").write_bytes(trace)
    done = work.analyze("trace.bin", "--view", "holders")
    assert "holders are left out" in done.stderr + done.stdout
    assert "kept_payload" not in done.stdout
