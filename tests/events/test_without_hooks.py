"""Events by the sampler outside: programs without hooks, `cprof attach` and light mode."""
import pytest

from support.control import CPROF, ctl, read_line, span_of, started
from support.events import (AS_TASK_CLOCK, ON_HYBRID, UNPRIVILEGED, known_program,
                            need_hidden_kernel, need_visible_kernel)
from support.exports import formats_of
from support.sampling import WITHOUT_PERF
from support.variants import injecting
from support import PREFIX, TESTS, TIMEOUT

MILLISECOND = 1000000
LINKS = {"plain": (), "static": ("-static",)}


@pytest.fixture
def plain(tmp_path_factory):
    return known_program(tmp_path_factory, hooks=(), link=())


def record(work, events, *command, launcher=(), options=()):
    """The profile, and the context switches that getrusage counted."""
    done = work.run(*launcher, CPROF, "run", *options, "--event", events, "--", *command)
    return work.profile(), sum(map(int, done.stdout.split()))


def has_switches(profile, switches):
    """The program counts only those of its work."""
    return 0 <= profile.data["context_switches"] - switches <= 50 + switches // 10


@pytest.mark.parametrize("kind", LINKS)
def test_each_event_is_counted_in_every_thread_and_child(work, tmp_path_factory, kind):
    need_visible_kernel()
    program = known_program(tmp_path_factory, hooks=(), link=LINKS[kind])
    profile, switches = record(work, "page-faults,cs", program, 200, 300, "more")
    assert profile.data["metrics"] == ["calls", "events", "page_faults", "context_switches"]
    assert profile.data["complete"] and len(profile.data["threads"]) == 3
    assert 600 <= profile["touch_pages"]["page_faults"] <= 610
    assert all(each["self_events"] == each["page_faults"] for each in profile.functions)
    assert profile["work"]["total_page_faults"] >= 300
    assert has_switches(profile, switches)
    assert profile["take_naps"]["total_context_switches"] >= 450
    assert profile.data["lines"][0]["file"].endswith("known.c")


def test_a_flood_of_events_loses_stacks_but_no_count(work, plain):
    """The program stops the sampler, so that both of its rings overflow."""
    sampler = "$((0x${CPROF_SAMPLER%%:*}))"
    script = f"kill -STOP {sampler}; {plain} 60000 0; kill -CONT {sampler}"
    profile, _ = record(work, "faults", "sh", "-c", script)
    assert 60000 <= profile["touch_pages"]["page_faults"] <= 60500
    assert "came faster than their stacks" in " ".join(profile.data["warnings"])


def test_an_ordinary_user_gets_every_switch_and_is_told_of_their_stacks(work, plain):
    need_hidden_kernel()
    profile, switches = record(work, "cs,faults", plain, 1000, 1000, launcher=UNPRIVILEGED)
    assert has_switches(profile, switches) and profile["[unsampled]"]["self_events"] > 500
    assert profile.data["total_events"] == profile.data["context_switches"]
    assert 1000 <= profile["touch_pages"]["page_faults"] <= 1005
    assert "context switches have no stack" in " ".join(profile.data["warnings"])


def test_a_long_wait_of_an_ordinary_user_has_its_switch(work):
    need_hidden_kernel()
    profile, _ = record(work, "cs", "sleep", "0.3", launcher=UNPRIVILEGED)
    assert profile["clock_nanosleep"]["context_switches"] == 1


def test_a_script_adds_up_programs_with_and_without_hooks(work, plain, tmp_path_factory):
    hooked = known_program(tmp_path_factory)
    profile, _ = record(work, "faults,cs", "sh", "-c", f"{plain} 100 0; {hooked} 3000 0")
    counts = sorted(each["page_faults"] for each in profile.functions
                    if each["name"] == "touch_pages")
    assert [count // 10 for count in counts] == [10, 300]
    assert profile.data["total_events"] == profile.data["page_faults"]
    assert not any("measured" in warning for warning in profile.data["warnings"])


def test_an_event_that_never_came_is_0_in_every_report(work, plain):
    work.run(plain, 10, 0)  # which reads its files from the disk
    profile, _ = record(work, "major-faults", plain, 10, 0)
    assert profile.data["major_faults"] == 0 and profile.data["complete"]
    assert "0 major-faults" in work.analyze("trace.bin").stdout
    for name in set(formats_of(work)) - {"chrome", "lcov", "text", "json"}:
        work.analyze("--format", name, "-o", name, "trace.bin")
    work.analyze("diff", "--fail-if", "major-faults>0", "trace.bin", "trace.bin")


def test_cpu_time_may_be_one_of_them(work, plain):
    profile, _ = record(work, "faults,cpu-clock", plain, 500, 0)
    assert profile.data["event"] is None and profile["compute"]["total_cpu_ns"] > 50 * MILLISECOND
    assert 500 <= profile["touch_pages"]["page_faults"] <= 505


def test_light_mode_has_calls_time_and_events(work):
    need_visible_kernel()
    work.run(PREFIX / "bin/cprof-cc", "-O2", "-g", "-pthread", TESTS / "programs/events/known.c",
             "-o", "prog")
    done = work.run(CPROF, "run", "--light", "--event=faults", "--", "./prog", 500, 0, "more")
    profile = work.profile()
    assert done.stderr == "" and profile["compute"]["total_cpu_ns"] > 150 * MILLISECOND
    assert profile["touch_pages"]["page_faults_per_call"] == pytest.approx(50, abs=1)


def test_without_perf_events_the_event_is_named_and_time_is_sampled(work, plain):
    done = work.run(*WITHOUT_PERF, CPROF, "run", "--event=faults", "--", plain, 10, 0)
    assert done.stderr.count("page-faults is left out, as perf events are forbidden") == 1
    assert work.profile()["compute"]["total_cpu_ns"] > 50 * MILLISECOND


def test_nothing_is_counted_in_a_pause(work, plain):
    script = (f"{plain} 300 0; {CPROF} ctl trace.bin pause >&2; sleep 0.1; {plain} 2000 0; "
              f"sleep 0.1; {CPROF} ctl trace.bin resume >&2")
    profile, _ = record(work, "faults", "sh", "-c", script)
    assert profile["touch_pages"]["page_faults"] // 10 == 30 and profile.data["paused"]


def test_attaching_and_spans(work, plain):
    script = f"while read pages; do {plain} $pages 0; done"
    with started(work, "sh", "-c", script) as shell:
        with started(work, CPROF, "attach", shell.pid, "--event", "Faults, cs") as sampler:
            assert "sampling" in read_line(sampler.stderr)
            for pages in (300, 2000):
                shell.stdin.write(b"%d\n" % pages)
                read_line(shell.stdout)
                ctl(work, "snapshot")
            shown = work.run(CPROF, "top", "--count=1", "trace.bin").stdout
            shell.stdin.close()
            assert sampler.wait(TIMEOUT) == 0
    assert "by page-faults" in shown and "touch_pages" in shown
    assert work.profile()["touch_pages"]["page_faults"] // 10 == 230
    assert span_of(work, "--from", "1", "trace.bin")["touch_pages"]["page_faults"] // 10 == 200


def test_hardware_events_are_weighed_at_a_rate_that_the_kernel_allows(work, plain):
    profile, _ = record(work, "cycles,instructions", plain, 10, 0, options=["--hz=20000"],
                        launcher=[*ON_HYBRID, *injecting("perf_event_open", AS_TASK_CLOCK)])
    data = profile.data
    assert data["complete"] and data["processes"][0]["sample_hz"] == 500
    assert data["cycles"] == pytest.approx(data["instructions"], rel=0.2)
    assert 50 * MILLISECOND < profile["compute"]["total_cycles"] < 1.2 * data["cpu_ns"]
    assert data["cycles"] / data["samples"] == pytest.approx(2 * MILLISECOND, rel=0.1)
