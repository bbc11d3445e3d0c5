"""--heap and --locks on unwound stacks: programs without hooks, and code without them in others."""
import re

import pytest

from support import PREFIX, TESTS
from support.probes import CPROF, SOURCES, figures, line_of, only_warning, record

PLAIN = {"hooks": (), "link": ()}
KINDS = {"plain": 1, "large": 2, "variable": 3, "aligned": 4, "through_libc": 5}


@pytest.fixture
def unwound(compiled):
    return compiled("unwound.c", "-fno-ipa-icf", **PLAIN)


def plugin(compiled, name, room, *flags, **how):
    return compiled("unwound_plugin.c", "-shared", "-fPIC", f"-DINNER={name}", f"-DROOM={room}",
                    *flags, **how)


def stacks(work, *options, ending="", trace="trace.bin"):
    lines = work.analyze(trace, "--format", "folded", *options).stdout.splitlines()
    found = {stack: int(value) for stack, value in (line.rsplit(" ", 1) for line in lines)}
    return {stack: value for stack, value in found.items() if re.search(f"({ending})$", stack)}


def check_random_stacks(work):
    counts, sizes = (stacks(work, "--metric", metric, ending=";leaf")
                     for metric in ("alloc_count", "alloc_bytes"))
    assert sum(counts.values()) == 5 * 20000 and len(counts) > 200
    for stack, count in counts.items():
        assert re.match("(main;(model|interrupted);)?random_stacks;", stack)
        digits = [KINDS[name] for name in stack.split(";") if name in KINDS]
        number = sum(digit * 10 ** place for place, digit in enumerate(digits))
        assert sizes.get(stack, 0) == count * number, stack


@pytest.mark.parametrize("build", ["gcc -O2 -fno-ipa-icf", "gcc -O0", "clang -O2"])
def test_random_stacks_are_all_right(work, compiled, build):
    record(work, "--heap", compiled("unwound.c", build=build, **PLAIN), "model")
    check_random_stacks(work)


def test_a_handler_may_interrupt_a_walk(work, unwound):
    interruptions = int(work.run(CPROF, "run", "--heap", unwound, "interrupted").stderr)
    check_random_stacks(work)
    assert work.profile()["interrupt"]["alloc_count"] == interruptions > 0


def test_recursion_is_folded_and_totals_stay_exact(work, unwound):
    def below(name, depth, in_odd):
        """Bytes in all, and those with `odd` on the stack."""
        own, in_odd = (3, True) if name == "odd" else (2, in_odd)
        callees = [("even", depth - 1)] if name == "odd" else [("odd", depth - 1),
                                                               ("even", depth - 3)] * 2
        parts = [below(*callee, in_odd) for callee in callees if depth > 0]
        return [sum(values) for values in zip((own, own * in_odd), *parts)]

    profile = record(work, "--heap", unwound, "recursion")
    totals = [profile[name]["total_alloc_bytes"] for name in ("even", "odd")]
    assert totals == below("even", 20, False)
    assert len(stacks(work)) <= 4 and (work.path / "trace.bin").stat().st_size < 100000


def test_only_a_very_deep_stack_is_cut(work, unwound):
    record(work, "--heap", unwound, "deep")
    assert stacks(work) == {"main;deep;descend;leaf": 301, "[cut];descend;leaf": 40}


def test_code_without_tables_cuts_a_stack(work, unwound):
    record(work, "--heap", unwound, "cut")
    assert stacks(work) == {"main;cut;leaf": 100, "[cut];without_tables;leaf": 14}


def test_past_the_budget_of_records_the_place_is_kept(work, unwound):
    profile = record(work, "--heap --records 20", unwound, "model")
    assert profile["leaf"]["alloc_count"] == 5 * 20000 and "[cut];leaf" in stacks(work)


def test_fibers_and_signal_handlers(work, unwound):
    record(work, "--heap", unwound, "other_stacks")
    found = stacks(work)
    (in_handler,) = [stack for stack in found if "handler" in stack]
    assert re.fullmatch(r"main;other_stacks;[^;]*(raise|gsignal).*;handler;leaf", in_handler)
    assert found == {"in_fiber;leaf": 90, "main;other_stacks;leaf": 3, in_handler: 800}


def test_a_library_that_takes_anothers_place(work, compiled, unwound):
    one, two = (plugin(compiled, *how, "-DCPROF_DISABLE", **PLAIN)
                for how in (("one", 200), ("two", 3000)))
    record(work, "--heap", unwound, "plugins", one, two, one)
    assert stacks(work, ending="one|two") == {
        f"main;plugins;{caller};call_plugin;enter ({path.parent.name}/prog);{name}": times * size
        for caller, times in (("first_caller", 1), ("second_caller", 2))
        for path, name, size in ((one, "one", 400), (two, "two", 3000))}
    assert "cprof" not in " ".join(stacks(work))


@pytest.mark.parametrize("hooks", ["-finstrument-functions", "cprof-cc"])
def test_a_plugin_with_hooks_has_its_hosts_callers(work, compiled, unwound, hooks):
    library = work.path / "plugin.so"
    compiler = [PREFIX / "bin/cprof-cc"] if hooks == "cprof-cc" else [
        "gcc", hooks, f"-I{PREFIX}/include", f"-L{PREFIX}/lib"]
    work.run(*compiler, "-O2", "-g", "-shared", "-fPIC", SOURCES / "unwound_plugin.c",
             "-o", library, "-lcprof")
    profile = record(work, "--heap", unwound, "plugins", library)
    assert stacks(work, "--metric", "alloc_bytes", ending="enter;.*") == {
        f"main;plugins;{caller};call_plugin;enter;region;{end}": times * size
        for caller, times in (("first_caller", 1), ("second_caller", 2))
        for end, size in (("inner", 205), ("inner;leaf", 1))}
    assert (profile["inner"]["calls"], profile["inner"]["total_alloc_bytes"]) == (3, 618)


def test_a_library_without_hooks_below_a_program_with_them(work, compiled):
    library = plugin(compiled, "one", 200, "-DCPROF_DISABLE", **PLAIN)
    program = compiled("unwound.c", build="gcc -O0")
    profile = record(work, "--heap", program, "plugins", library)
    assert stacks(work, "--metric", "alloc_bytes", ending="first_caller;.*enter;.*") == {
        "main;plugins;first_caller;call_plugin;enter;one": 205}
    assert profile["call_plugin"]["alloc_bytes"] > 0, "dlopen's blocks are its caller's"
    assert " enter " not in work.analyze("trace.bin").stdout, "its time is not known"
    source = work.analyze("trace.bin", "--view=source", "--metric=alloc_bytes",
                          "--function=call_plugin").stdout
    assert re.search(rf"615 B .* {line_of('unwound.c', 'dlsym(plugin')} ", source)
    record(work, "--heap --exclude call_plugin", program, "plugins", library)
    assert "call_plugin" not in " ".join(stacks(work, "--metric", "alloc_bytes"))


def test_leaks_and_holders(work, unwound):
    record(work, "--heap", unwound, "leaks")
    assert stacks(work, "--metric", "lost_bytes") == {"main;leaks;lose;make": 1000}
    assert stacks(work, "--metric", "peak_bytes") == {"main;leaks;lose;make": 1000,
                                                      "main;leaks;keep;make": 48}
    view = work.analyze("trace.bin", "--view", "holders").stdout
    line = line_of("unwound.c", "calloc")
    assert re.search(rf" kept .*\n.* make < keep < leaks.* unwound.c:{line}\n", view)
    assert re.search(r"\[lost\].*\n.* make < lose < leaks", view)


def test_a_scripts_children_and_their_forks(work, compiled, unwound):
    profile = record(work, "--heap", "sh", "-c", '"$0" children && "$1" peak', unwound,
                     compiled("allocations.c"))
    ((stack, size),) = stacks(work, "--metric", "alloc_bytes", ending=";leaf").items()
    assert re.fullmatch(r"main \(unwound\.c:\d+\);children;leaf", stack) and size == 65
    assert profile.data["timing"] == "cycles" and "measured" not in str(profile.data["warnings"])
    assert profile["second"]["calls"] == 1


def test_linked_in_where_the_program_would_sample_itself(work, compiled):
    work.run(compiled("unwound.c", "-fno-ipa-icf", hooks=(), link=("-lcprof_heap", "-lcprof")),
             "cut", CPROF_SAMPLER="timer")
    assert stacks(work)["main;cut;leaf"] == 100


def test_beside_samples(work, unwound):
    profile = record(work, "--heap --time samples", unwound, "model")
    check_random_stacks(work)
    assert profile.data["timing"] == "samples"


def test_snapshots_at_intervals(work, unwound):
    record(work, "--heap --snapshot-every 20ms", unwound, "grows")
    first, second = (work.profile("trace.bin", "--to", number)["make"]["live_bytes"]
                     for number in "12")
    assert 0 < first < second <= 3000


def test_waits(work, compiled):
    profile = record(work, "--locks", compiled("waits.c", build="gcc -O0", hooks=()), "contended")
    assert stacks(work, "--metric", "lock_waits") == {
        "run_waiter;locker": 3, "run_waiter;reader": 1, "run_waiter;writer": 1,
        "run_waiter;c11_locker": 1}
    assert sum(stacks(work).values()) == profile.data["lock_wait_ns"]
    assert "to read, in reader < run_waiter" in work.analyze("trace.bin", "--view=locks").stdout


def test_no_wait_is_an_answer(work, unwound):
    assert record(work, "--locks", unwound, "cut").data["lock_waits"] == 0
    for output in ("report.txt", "page.html", "flame.svg", "pprof.pb.gz"):
        work.analyze("trace.bin", "-o", output)
    assert "0 for locks" in (work.path / "report.txt").read_text()


def test_a_malloc_of_the_programs_own_is_the_only_complaint(work, compiled):
    program = compiled("operators.cc", SOURCES / "arena.cc", build="gcc -O0", **PLAIN)
    work.run(CPROF, "run", "--heap", program, "forms")
    assert "is found before" in only_warning(work)


def test_hooks_that_a_filter_hides_are_still_hooks(work, compiled):
    work.run(CPROF, "run", "--heap", "--include", "absent", compiled("allocations.c"), "peak")
    assert "leave everything out" in work.analyze("trace.bin", status=1).stderr


def test_throws(work, compiled):
    record(work, "--locks", compiled("operators.cc", build="gcc -O0", **PLAIN), "throws")
    assert stacks(work, ending="rethrower;thrower") == {"main;run;throws;rethrower;thrower": 3}


@pytest.mark.parametrize("flags", [[], ["-static-libstdc++"]], ids=str)
def test_operator_new_is_no_frame(work, compiled, flags):
    program = compiled("operators.cc", *flags, build="gcc -O0", **PLAIN)
    assert record(work, "--heap", program, "forms")["kept_forms"]["alloc_count"] == 4
    assert not re.search(r"operator new|\[cut\]", " ".join(stacks(work)))


@pytest.mark.parametrize("trace", ["trace.bin", "run.cprof"])
def test_reports_open_on_bytes_and_show_no_calls(work, unwound, trace):
    record(work, "--heap --locks", unwound, "leaks")
    work.analyze("pack", "trace.bin", "-o", "run.cprof")
    for options in [*(["--view", view] for view in ("functions", "tree", "bottom-up", "callers",
                                                    "source", "modules", "files", "threads")),
                    ["diff", trace, "--limit=0"]]:
        report = work.analyze(*options, trace).stdout
        assert "1.02 KiB" in report and not re.search(r"  Calls\b|Mean|Overhead", report), report
    assert stacks(work, trace=trace) == stacks(work, "--metric", "alloc_bytes") != {}
    page = work.analyze(trace, "--format", "html").stdout
    assert "1.02 KiB alloc_bytes" in page and "0 calls" not in page
    work.analyze("diff", trace, trace, "--fail-if", "alloc_bytes > +1%")
    assert "no hooks" in work.analyze("diff", trace, trace, "--fail-if", "calls > +1%",
                                      status=1).stderr


def test_rust(work):
    work.run("/usr/bin/rustc", "-g", SOURCES / "unwound.rs", "-o", "prog")
    assert record(work, "--heap", "./prog")["make_boxes"]["total_alloc_bytes"] == 40000
    ((stack, size),) = stacks(work, ending="make_boxes;make_box.*").items()
    assert stack.startswith("main;") and not re.search("__rust_alloc|__rdl_", stack)


def test_python(work):
    profile = record(work, "--heap", "/usr/bin/python3", "-S", "-c",
                     "for _ in range(100): bytearray(1 << 20)", PYTHONMALLOC="malloc")
    assert profile["PyEval_EvalCode"]["total_alloc_bytes"] > 100 << 20
    assert "[cut]" not in figures(profile, "total_alloc_bytes")


def test_a_released_trace(work):
    """Of the scenario `plugins`, with a plugin that has hooks. Its binaries are gone."""
    found = stacks(work, "--metric", "alloc_bytes", ending="region;.*",
                   trace=TESTS / "traces/unwound-1.bin")
    assert sum(found.values()) == 618 and all(stack.startswith("[prog];") for stack in found)
