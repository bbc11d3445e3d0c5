"""Watching never harms the program, whatever it passes and wherever it runs."""
import shutil

import pytest

from watch.recordings import DEFAULT, LIGHT, calls_made, program_finder, tally, timings

WILD = [("null", "NULL"), ("low", "0x10 (unreadable)"), ("high", f"{2**64 - 1:#x} (unreadable)")]
AT_AN_EDGE = [("beyond", "ADDRESS (unreadable)"), ("ended", '"edge"'), ("unended", '"xxx"...')]

program = pytest.fixture(program_finder, name="program")


def passed(values):
    return [f'watched(label="{label}", text={text})' for label, text in values]


@pytest.mark.parametrize("mode, hooks", [(DEFAULT, "flag"), (LIGHT, "wrapper")])
@pytest.mark.parametrize("where", ["heap", "executable", "stack", "thread", "file"])
def test_pointers_that_cannot_be_read(work, program, mode, hooks, where):
    work.run(*mode.launcher(), program("pointers.c", hooks=hooks), where)
    assert calls_made(work) == passed(WILD + AT_AN_EDGE)


@pytest.mark.parametrize("mode, flags", [(LIGHT, ()), (DEFAULT, ("-static",))])
def test_a_filter_that_kills_for_reading_memory(work, program, mode, flags):
    """The labels are in the executable, so they need no system call."""
    work.run(*mode.launcher(), program("pointers.c", *flags), "confined")
    assert calls_made(work) == passed(WILD + [(label, "?") for label, _ in AT_AN_EDGE])


@timings
def test_a_guard_page_in_a_host_that_does_not_link_cprof(work, program, mode):
    """Nor is it preloaded there. The plugin comes and goes three times."""
    shutil.copy(program("pointers.c", "-shared", "-fPIC"), work.path / "plugin.so")
    work.run(*mode.launcher(), "env", "-u", "LD_PRELOAD", program("host.c", hooks=None), "heap", 3)
    assert calls_made(work) == 3 * passed(WILD + AT_AN_EDGE)
    assert tally(work)[0]["watched"] == 18


@timings
def test_corrupt_string_objects(work, program, mode):
    work.run(*mode.launcher(), program("strings.cc"))
    sound, wild, endless, absent, view, *_ = calls_made(work)
    assert sound == 'watched_reference(number=0, text="sound")'
    assert wild == "watched_reference(number=1, text=0x10 (unreadable))"
    assert endless.startswith('watched_reference(number=2, text="abc') and endless.endswith('"...)')
    assert absent == "watched_reference(number=3, text=0x18 (unreadable))"
    assert view == "watched_view(number=4, text=0x20 (unreadable))"
    assert tally(work)[0]["watched_thrower"] == 3


@timings
@pytest.mark.parametrize("hooks, build",
                         [("wrapper", "gcc -O2"), ("flag", "gcc -O2"), ("flag", "clang -O2")])
def test_registers_and_errno_are_kept(work, program, mode, hooks, build):
    work.run(*mode.launcher(), program("registers.c", hooks=hooks, build=build))
    timed, dropped = tally(work)
    assert [calls for name, calls in timed.items() if name.startswith("watched")] == 7 * [3000]
    assert dropped == {}
