"""Several events in one run of a program with hooks."""
import re

import pytest

from support.control import CPROF
from support.events import (AS_TASK_CLOCK, ON_HYBRID, UNPRIVILEGED, known_program,
                            need_hidden_kernel)
from support.variants import injecting
from support import PREFIX, TESTS

MILLISECOND = 1000000
SOURCE = TESTS / "programs/events/known.c"


@pytest.fixture
def known(tmp_path_factory):
    return known_program(tmp_path_factory)


def record(work, known, events, *arguments, launcher=()):
    """The profile, the context switches that getrusage counted, and the messages."""
    done = work.run(*launcher, CPROF, "run", "--event", events, "--", known, *arguments)
    return work.profile(), sum(map(int, done.stdout.split())), done.stderr


def check_counts(profile, switches, pages, naps, times=1):
    assert profile.data["complete"] and not profile.data["warnings"]
    assert 0 <= profile["touch_pages"]["page_faults"] - times * pages <= 10 * times + pages // 1000
    # A nap does not block if its thread was preempted for as long.
    assert profile["take_naps"]["total_context_switches"] >= 0.9 * times * naps
    assert profile["compute"]["total_page_faults"] <= 5 * times
    # The hooks' own, which a busy machine makes many, are left out.
    assert 0.9 * switches - 20 <= profile["work"]["total_context_switches"] <= switches + 20


@pytest.mark.parametrize("hooks", ["flag", "fentry"])
@pytest.mark.parametrize("user", ["any", "ordinary"])
def test_each_event_is_counted_in_every_thread_and_child(work, known, user, hooks):
    if user == "ordinary":
        need_hidden_kernel()
    if hooks == "fentry":
        work.run(PREFIX / "bin/cprof-cc", "-O2", "-g", "-pthread", SOURCE, "-o", "prog")
        known = "./prog"
    profile, switches, messages = record(work, known, "context-switches,page-faults", 1000, 500,
                                         "more", launcher=UNPRIVILEGED * (user == "ordinary"))
    assert messages == "" and profile.calls["touch_pages"] == 30
    check_counts(profile, switches, 1000, 500, times=3)
    assert profile.data["event"] == "context-switches" and profile.data["total_ns"] == 0
    assert all(each["self_events"] == each["context_switches"] for each in profile.functions)
    assert profile["touch_pages"]["page_faults_per_call"] == pytest.approx(100, abs=1)


def test_events_that_overflow_their_ring_are_still_counted(work, known):
    profile, switches, _ = record(work, known, "faults,minor-faults,major-faults,cs", 30000, 0)
    check_counts(profile, switches, 30000, 0)


def test_a_switch_that_ends_an_overflow_is_not_waited_for(work, known):
    profile, switches, _ = record(work, known, "cs,faults,minor-faults,major-faults", 10, 13000)
    check_counts(profile, switches, 10, 13000)


def test_cpu_time_may_be_one_of_them(work, known):
    work.run(CPROF, "run", "--event", " Page_Faults", "--event=task-clock, CS ,page-faults", "--",
             known, 1000, 100)
    profile = work.profile()
    assert profile.data["metrics"] == ["time", "calls", "cpu", "page_faults", "context_switches"]
    assert profile["compute"]["total_cpu_ns"] > 50 * MILLISECOND
    faulting = next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
                    if "the faulting line" in line)
    hottest = work.profile("--metric", "page-faults", "trace.bin").data["lines"][0]
    assert (hottest["line"], hottest["page_faults"]) == (faulting, 1000)


def test_the_totals_agree_with_perf(work, known):
    done = work.run("perf", "stat", "-x,", "-e", "page-faults,context-switches", CPROF, "run",
                    "--event", "faults,cs", "--", known, 20000, 3000)
    counted = {name: int(value) for value, name in re.findall(r"^(\d+),,([a-z-]+)", done.stderr,
                                                              re.M)}
    data = work.profile().data
    assert 0 < counted["page-faults"] - data["page_faults"] < 1000  # starting two programs
    if ":u" not in done.stderr:
        assert 0.8 * counted["context-switches"] < data["context_switches"]
        assert data["context_switches"] <= counted["context-switches"]


def test_an_event_that_cannot_be_counted_is_named_and_the_others_are_recorded(work, known):
    need_hidden_kernel()
    profile, _, messages = record(work, known, "cpu-migrations,page-faults", 1000, 0,
                                  launcher=UNPRIVILEGED)
    (line,) = messages.splitlines()
    assert "cpu-migrations is left out" in line and "perf_event_paranoid=1" in line
    assert profile.data["event"] == "page-faults" and "cpu_migrations" not in profile.data
    assert "in user code only" in " ".join(work.analyze("trace.bin").stdout.split())


def test_an_unknown_event_is_refused_with_the_choices(work):
    done = work.run(CPROF, "run", "--event", "page-faults,bugs", "--", "true", status=2)
    assert "not 'page-faults,bugs'" in done.stderr and "context-switches" in done.stderr


def test_each_kind_of_core_is_asked_by_its_pmu_and_then_none(work, known):
    tracer = [*injecting("perf_event_open", "error=ENOENT"), "-X", "raw"]
    done = work.run(*ON_HYBRID, *tracer, known, 10, 0, CPROF_EVENT="instructions")
    log = (work.path / "strace.log").read_text()
    asked = list(dict.fromkeys(re.findall(r"type=0, .*?config=(?:(\w+)<<32\|)?0x1,", log)))
    assert sorted(asked[:2]) == ["0x4", "0xa"] and asked[2:] == [""]
    assert "instructions is left out, as this machine has no counter" in done.stderr


def test_the_cores_counts_add_up_at_a_rate_that_the_kernel_allows(work, known):
    """Here both PMUs count all the time, so each event is twice the CPU time. A clock notes how
    long it has run only at a context switch, hence the naps."""
    done = work.run(*ON_HYBRID, *injecting("perf_event_open", AS_TASK_CLOCK), known, 10, 50,
                    CPROF_EVENT="cycles,instructions", CPROF_HZ=20000)
    data = work.profile().data
    assert done.stderr == "" and data["complete"]
    assert data["cycles"] == pytest.approx(data["instructions"], rel=0.2)
    assert data["cycles"] > 1.2 * 100 * MILLISECOND
    assert data["cycles"] / data["samples"] == pytest.approx(2 * MILLISECOND, rel=0.1)  # 500 Hz
