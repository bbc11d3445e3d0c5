"""The page's figures are the JSON's, and the page leads to the user's own lines."""
import shutil

import pytest

from support import PREFIX, TESTS
from support.browsers import check_page
from support.builds import VECTORS_GROW_OUT_OF_LINE, made_once

PROGRAMS = TESTS / "programs/exports"
CPROF = PREFIX / "bin/cprof"
TIMINGS = ["cycles", "samples", "light"]
PACK = "trace.cprof"


def build(work, tmp_path_factory, name):
    def compile(place):
        place.run(PREFIX / "bin/cprof-c++", "-O2", *VECTORS_GROW_OUT_OF_LINE, "-g",
                  "-pthread", PROGRAMS / f"{name}.cc", "-o", name)
    shutil.copy(made_once(tmp_path_factory, f"page-{name}", compile) / name, work.path)


def pack(work):
    """The many reports of a pack need no symbols. Returns its JSON."""
    work.analyze("pack", "trace.bin", "-o", PACK)
    return work.profile(PACK).data


def view_of(work, metric, thread=None, inlines=False, options=()):
    """A state of the page, and the JSON that it must agree with."""
    options = [*options, f"--metric={metric}", *["--inlines"] * inlines]
    fragment = f"inlines={str(inlines).lower()}"
    if thread:
        options.append(f"--thread={thread['tid']}")
        fragment += f"&thread={thread['id']}"
    file = work.path / f"{metric}&{fragment}.json"
    work.analyze(PACK, *options, "-o", file)
    return {"fragment": fragment, "metric": metric, "file": str(file)}


def views_in_turn(work, metrics, threads, timing):
    """Each metric once. Over the timings, it has all threads together and each of two alone."""
    scopes = [None, *threads]
    assert len(scopes) == len(TIMINGS)
    return [view_of(work, metric, scopes[turn % len(scopes)])
            for turn, metric in enumerate(metrics, TIMINGS.index(timing))]


@pytest.mark.parametrize("timing", TIMINGS)
def test_every_figure_is_the_jsons(work, tmp_path_factory, timing):
    build(work, tmp_path_factory, "documents")
    work.record("./documents", CPROF_TIME=timing)
    data = pack(work)
    if timing == "cycles":
        # A call's duration ends at a tail call, and its total goes on.
        assert any(site["total_ns"] - site["calls"] * (site["mean_ns"] + 1) > 1_000_000
                   for edge in data["edges"] for site in edge["call_sites"] if site["calls"])
    views = views_in_turn(work, data["metrics"], data["threads"], timing)
    if timing != "samples":  # whose inlined frames are made as light mode's are
        views.append(view_of(work, "time", data["threads"][1], inlines=True))
    check_page(work, "figures.everyFigure", PACK, "--no-source", views=views)


def test_every_figure_of_the_heap_is_the_jsons(work, tmp_path_factory):
    build(work, tmp_path_factory, "documents")
    work.run(CPROF, "run", "--heap", "--", "./documents")
    data = pack(work)
    probed = sorted(set(data["metrics"]) - {"time", "cpu", "wait", "calls"})
    assert "alloc_bytes" in probed
    views = views_in_turn(work, probed, data["threads"], "cycles")
    check_page(work, "figures.everyFigure", PACK, "--no-source", views=views)


def planted_line(text):
    (number,) = [number for number, line in
                 enumerate((PROGRAMS / "planted.cc").read_text().splitlines(), 1) if text in line]
    return number


@pytest.fixture
def planted(work, tmp_path_factory):
    build(work, tmp_path_factory, "planted")
    return work


def test_a_librarys_copying_leads_to_the_users_line(planted):
    planted.run(CPROF, "run", "--", "./planted")
    check_page(planted, "own_lines.plantedCopy", copyLine=planted_line("the planted copy"))


def test_a_librarys_allocation_leads_to_the_users_line_and_its_chain(planted):
    planted.run(CPROF, "run", "--heap", "--", "./planted")
    check_page(planted, "own_lines.plantedAllocation", wrappingCall=planted_line("+ wrapping("),
               allocationLine=planted_line("the planted allocation"))


def test_the_switch_for_inlined_frames(planted):
    planted.record("./planted")
    check_page(planted, "own_lines.switching")
    check_page(planted, "own_lines.switchingOff", "trace.bin", "--inlines")


def test_filters_apply_on_both_sides_of_the_switch(planted):
    planted.record("./planted")
    check_page(planted, "own_lines.withoutSwitch", "trace.bin", "--inlines", "--focus=wrapping")
    pack(planted)
    options = ["--ignore=wrapping", "--hide=price_of"]
    views = [view_of(planted, "time", inlines=on, options=options) for on in (False, True)]
    check_page(planted, "figures.everyFigure", PACK, *options, views=views)
