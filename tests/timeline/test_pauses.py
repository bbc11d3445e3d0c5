"""Calls that are open when recording pauses or resumes."""
import signal

import pytest

from support import PREFIX, Workspace
from support.timelines import export, rows, view

MS = 10**6
WAYS = {"process": "process", "thread": "thread", "ctl": PREFIX / "bin/cprof"}
KINDS = {"all": {"CPROF_TIMELINE": 1}, "min": {"CPROF_TIMELINE_MIN": "5ms"},
         "depth": {"CPROF_TIMELINE_DEPTH": 3}, "ring": {"CPROF_TIMELINE_RING": 1}}


@pytest.fixture(scope="module")
def programs(tmp_path_factory):
    place = Workspace(tmp_path_factory.mktemp("pauses"))
    return {"plain": place.build("timeline/pauses.c"),
            "wrapped": place.build("timeline/pauses.c", build=f"{PREFIX}/bin/cprof-cc -O2",
                                   output="wrapped", hooks=(), link=())}


def play(work, program, scene, way, ending, **settings):
    work.record(program, scene, WAYS[way], ending, status=-signal.SIGKILL * (ending == "kill"),
                **settings)


def percentile_counts(work):
    return {row[-2]: int(row[0].replace(",", "")) for row in rows(view(work, "percentiles"))
            if row[-2] != "leaf"}


def slowest(work, *arguments):
    """Each call's moment, by its name and remark."""
    return {row[-2]: row[-3] for row in rows(view(work, "slowest", *arguments)) if len(row) > 1}


def moment(call):
    return f"{call.began // 10**9}.{call.began % 10**9:09}"


def whole_calls(chrome, name):
    """The last slice of each call, and whether its first was an entry."""
    calls, is_counted = [], None
    for part in chrome.named(name):
        is_counted = part.is_new if is_counted is None else is_counted
        if part.how != "suspended":
            calls.append((part, is_counted))
            is_counted = None
    return calls


def check_agreement(chrome, profile, name):
    durations = [call.duration for call, is_counted in whole_calls(chrome, name) if is_counted]
    row = profile[name]
    assert len(durations) == row["calls"], name
    assert [row["min_ns"], row["mean_ns"], row["max_ns"]] == pytest.approx(
        [min(durations), sum(durations) / len(durations), max(durations)], abs=20), name


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("hooks, way, ending", [
    ("plain", "process", "return"), ("plain", "thread", "kill"), ("plain", "ctl", "_exit"),
    ("wrapped", "process", "kill"), ("wrapped", "thread", "_exit"), ("wrapped", "ctl", "return")])
def test_calls_around_several_pauses(work, programs, kind, hooks, way, ending):
    play(work, programs[hooks], "serve", way, ending, **KINDS[kind])
    chrome, profile = export(work, warning=""), work.profile()
    assert percentile_counts(work) == {"main": 1, "serve": 1, "spans": 1, "request": 3}
    assert chrome.named("quit") == []
    for name in ("main", "serve", "spans", "request"):
        check_agreement(chrome, profile, name)
    assert profile["request"]["min_ns"] >= 9.9 * MS

    first = {name: moment(chrome.named(name)[0]) for name in ("main", "serve", "spans")}
    remark = "" if ending == "return" else " (still open)"
    moments = slowest(work)
    assert [moments["main" + remark], moments["serve" + remark], moments["spans"]] == \
        list(first.values())
    assert chrome.named("spans")[0].began < chrome.named("spans")[1].began - 9.9 * MS
    if ending != "return":
        still_open = view(work, "replay").split("innermost first:\n")[1].splitlines()[:2]
        assert [line.split()[0] for line in still_open] == [first["serve"], first["main"]]


@pytest.mark.parametrize("kind", ["all", "min"])
@pytest.mark.parametrize("scripts, counted", [
    ("sp,se", 1), ("sp,rse", 1), ("sp,rcsssce", 1), ("sp,rcsssp,rcsce", 1), ("sp,rcsss,ssce", 2)])
def test_calls_from_one_site_of_which_the_last_stays_open(work, programs, kind, scripts, counted):
    play(work, programs["plain"], scripts, "ctl", "kill", **KINDS[kind])
    assert percentile_counts(work)["request"] == counted
    check_agreement(export(work, warning=""), work.profile(), "request")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("ending", ["return", "_exit"])
def test_a_start_in_a_pause(work, programs, kind, ending):
    play(work, programs["wrapped"], "warmed_up", "ctl", ending, CPROF_PAUSED=1, **KINDS[kind])
    assert percentile_counts(work) == {"request": 1}
    remark = " (began in a pause)" if ending == "return" else " (began in a pause, still open)"
    moments = slowest(work)
    assert moments["main" + remark] == moments["warmed_up" + remark]
    assert moments["main" + remark].startswith("<")
    assert float(moments["main" + remark][1:]) <= float(moments["request"].lstrip("<"))
    assert moments["request"].startswith("<") == (kind == "ring")
    assert work.profile()["main"]["max_ns"] == 0
    if kind == "ring":
        assert "A ring of 1 MB has lost" in view(work, "slowest")


@pytest.mark.parametrize("kind", ["all", "min"])
def test_fibers_that_switch_in_a_pause(work, programs, kind):
    play(work, programs["plain"], "fibers", "process", "return", **KINDS[kind])
    assert percentile_counts(work) == {"main": 1, "fibers": 1, "fiber": 1, "yields": 1}
    row = work.profile()["yields"]
    assert 9.9 * MS <= row["min_ns"] == row["max_ns"] <= row["total_ns"] - 9.9 * MS


@pytest.mark.parametrize("kind", ["all", "min"])
def test_every_counted_call_has_a_duration_wherever_a_pause_lands(work, programs, kind):
    play(work, programs["wrapped"], "flickers", "thread", "return", **KINDS[kind])
    assert percentile_counts(work)["branch"] == work.profile().calls["branch"]
