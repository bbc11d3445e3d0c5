"""Settings and options mean the same as people type them. A misspelt name gets the right one."""
import os
import shlex

import pytest

from support.builds import made_once
from support.control import CPROF, build_servant, serving
from support.kitchen import Kitchen
from support.variants import check_settings
from support import SEARCH, TESTS

BUSY = TESTS / "programs/modes/busy.c"


@pytest.fixture
def program(tmp_path_factory):
    return made_once(tmp_path_factory, "typing", lambda work: work.build(BUSY)) / "prog"


@pytest.fixture
def trace(work):
    return Kitchen(work).timed().write(work)


@pytest.mark.parametrize("launcher", [[], [CPROF, "run"]], ids=["alone", "run"])
@pytest.mark.parametrize("typed, clean", [
    ({"TIME": "Samples", "HZ": "1.5k"}, {"TIME": "samples", "HZ": 1500}),
    ({"TIME": " LIGHT\r", "THROTTLE": "Off"}, {"TIME": "light"}),
    ({"TIMELINE": "yes", "CLOCK": "Monotonic "}, {"TIMELINE": 1, "CLOCK": "monotonic"}),
    ({"TIMELINE": "no", "DEPTH": " ", "PAUSED": "false", "OUTPUT": "trace.bin\r"}, {}),
    ({"TIMELINE_MIN": "10 MS", "TIMELINE_RING": "2 MB"},
     {"TIMELINE_MIN": "10ms", "TIMELINE_RING": 2}),
    ({"EVENT": "Page_Faults\r"}, {"EVENT": "page-faults"}),
    ({"RECORDS": "4k", "DEPTH": "1,000"}, {"RECORDS": 4000, "DEPTH": 1000}),
], ids=lambda settings: "+".join(settings))
def test_a_variable_means_its_clean_form(work, program, launcher, typed, clean):
    done = work.run(*launcher, program, "faults", **{f"CPROF_{k}": v for k, v in typed.items()})
    assert done.stderr == ""
    check_settings(work.path / "trace.bin", clean)
    assert work.profile().calls["main"] == 1


def test_a_pattern_may_end_with_a_line_end(work, program):
    work.run(program, "faults", CPROF_EXCLUDE="touch_pages\r")
    assert work.profile().calls["touch_pages"] == 0


def test_an_option_means_its_clean_form(work, program, cache_home):
    work.run(CPROF, "run", "--time", "Light", "--hz", "1 kHz", "--compress", "GZIP", program,
             "faults", CPROF_NO_CACHE="on")
    (process,) = work.profile("trace.bin.gz").data["processes"]
    assert (process["timing"], process["sample_hz"]) == ("light", 1000)
    assert not cache_home.exists()


@pytest.mark.parametrize("setting, meant", [
    ("CPROF_TIEM=samples", "CPROF_TIME"), ("cprof_time=samples", "CPROF_TIME"),
    ("CPROF_OUTPUT_FILE=x.bin", "CPROF_OUTPUT"), ("CPROF_CACHE_BM=9", "CPROF_CACHE_MB"),
    ("CPROF_HEAP=1", "cprof run --heap"), ("CPROF_LIGHT=1", "cprof run --light"),
    ("CPROF_TIME=sample", "samples"), ("CPROF_EVENT=cs,page-fault", "page-faults")])
def test_a_misspelt_variable_gets_one_line_for_the_run(work, program, setting, meant):
    done = work.run("env", setting, CPROF, "run", "sh", "-c", f"{program} faults; {program} faults")
    (line,) = done.stderr.splitlines()
    assert f"ignoring {setting}:" in line and line.endswith(f"Did you mean '{meant}'?")


def test_attach_warns_as_the_runtime_would(work):
    errors = work.run(CPROF, "attach", os.getpid(), "--duration", "20 Milliseconds",
                      CPROF_EVNT="cs", CPROF_HZ="fast").stderr
    assert "Did you mean 'CPROF_EVENT'?" in errors and "ignoring CPROF_HZ=fast" in errors


def test_variables_of_the_wrappers_and_of_the_user_pass_in_silence(work, program):
    names = ["CC", "CXX", "CFLAGS", "ANALYZER", "DISABLE", "HOME", "PREFIX", "DIR", "VERSION"]
    assert work.run("env", *(f"CPROF_{name}=gcc" for name in names), program).stderr == ""


@pytest.mark.parametrize("words, meant", [
    ("reprot", "cprof report"), ("record ./app", "cprof run"), ("--verison", "cprof --version"),
    ("run --ligth true", "--light"), ("run --time sample true", "samples"),
    ("run --event cache-miss true", "cache-misses"), ("attach 1 --duraton=1", "--duration"),
    ("ctl trace.bin resum", "resume"), ("report --veiw tree", "--view"),
    ("report -view tree", "--view"), ("report --colour never", "--color"),
    ("report --view caller", "callers"), ("report --format flame", "flamegraph"),
    ("report --sort totl", "total"), ("report --metric cals", "calls"),
    ("report --view callers --function rnise", "rinse"), ("report --focus ^Cook$", "cook"),
    ("report dif a b", "cprof diff"), ("diff trace.bin trace.bin --fail-if chpo:calls>0", "chop"),
    ("diff trace.bin trace.bin --fail-if self_tme>1%", "self_time"),
    ("report --view source cook", "--function cook"),
    ("report --function render", None), ("report --view graph", None), ("walk", None)])
def test_a_misspelt_word_gets_the_nearest(work, trace, words, meant):
    done = work.run(CPROF, *words.split(), status=None)
    assert done.returncode in (1, 2) and not done.stdout
    assert f"Did you mean '{meant}'?" in done.stderr if meant else "you mean" not in done.stderr


def test_names_from_a_real_program_are_suggested(work):
    (work.path / "shop.cc").write_text("""
        namespace shop { struct Cart { __attribute__((noinline)) static void checkout(); }; }
        static volatile int sum;
        static inline void add_tax() { for (int i = 0; i < 30000000; i++) sum = sum + i; }
        void shop::Cart::checkout() { add_tax(); }
        __attribute__((noinline)) void handle_request() { shop::Cart::checkout(); }
        int main() { handle_request(); }""")
    work.run(CPROF.parent / "cprof-c++", "-O2", "shop.cc", "-o", "shop", *SEARCH)
    work.run(CPROF, "run", "--light", "--watch", "handel*", "./shop")
    slowest = work.analyze("--view", "slowest", status=None)
    assert "Did you mean 'handle_request'?" in " ".join((slowest.stdout + slowest.stderr).split())
    for words, meant in [("--focus chekout", "shop::Cart::checkout"), ("--focus add_tx", "add_tax"),
                         ("--process shpo", "shop"), ("--thread Shop", "shop"),
                         ("--module shopp", "shop")]:
        assert f"Did you mean '{meant}'?" in work.analyze(*words.split(), status=1).stderr


def test_a_method_is_watched_with_or_without_its_scopes(work):
    (work.path / "shop.cc").write_text("""
        namespace shop { struct Cart { static void checkout() {} static void recheck() {} }; }
        int main() { shop::Cart::checkout(); shop::Cart::recheck(); }""")
    work.build(work.path / "shop.cc")
    for pattern in "check*", "Cart::checkout", "shop::Cart::checkout":
        work.run(CPROF, "run", "--light", "--watch", pattern, "./prog")
        text = work.analyze("--view", "slowest").stdout
        assert "1 call of shop::Cart::checkout" in text and "recheck" not in text


@pytest.mark.parametrize("typed, clean", [
    ("--view Bottom_Up --limit ' 1k'", "--view bottom-up --limit 1000"),
    ("--format CSV --sort Total --min-share '35 %'", "--format csv --sort total --min-share 35"),
    ("--color YES --view tree", "--color always --view tree"),
    ("--metric 'Calls\r' --format folded", "--metric calls --format folded")])
def test_a_report_takes_values_as_typed(work, trace, typed, clean):
    assert work.analyze(*shlex.split(typed)).stdout == work.analyze(*clean.split()).stdout


@pytest.mark.parametrize("condition, status", [
    (" lex : Calls > 1k ", 3), ("lex:calls>2,000", 0), ("lex:calls>1.9K\r", 3), ("calls>1e4", 0)])
def test_a_gate_takes_its_limit_as_typed(work, condition, status):
    for name, calls in ("old.bin", 50), ("new.bin", 2050):
        (work.path / "lex.c").write_text(
            f"void lex(void) {{}} int main(void) {{ for (int i = {calls}; i--;) lex(); }}")
        work.run(work.build(work.path / "lex.c"))
        work.run(CPROF, "pack", "-o", name)
    work.run(CPROF, "diff", "old.bin", "new.bin", "--fail-if", condition, status=status)


def test_commands_read_trace_bin_unless_another_is_named(work):
    assert "trace.bin: no such file" in work.run(CPROF, "report", status=1).stderr
    Kitchen(work).timed().write(work)
    expected = work.analyze("--format", "csv", "trace.bin").stdout
    assert work.run(CPROF, "report", "--format", "csv").stdout == expected
    assert "chop" in work.run(CPROF, "top").stdout
    assert "put -o before" in work.run(CPROF, "pack", "kept.cprof", status=2).stderr
    work.run(CPROF, "pack", "-o", "kept.cprof")
    (work.path / "trace.bin").unlink()
    assert work.run(CPROF, "report", "kept.cprof", "--format", "csv").stdout == expected


def test_ctl_controls_trace_bin_unless_another_is_named(work, tmp_path_factory):
    with serving(work, build_servant(tmp_path_factory)) as servant:
        assert work.run(CPROF, "ctl", "Pause").stdout == "Paused 1 process.\n"
        assert "snapshot-1" in work.run(CPROF, "ctl", "snapshot", "warm").stdout
        (work.path / "snapshot").symlink_to("trace.bin")
        assert "warm" in work.run(CPROF, "ctl", "snapshot", "status").stdout
        servant.finish()
