"""Counts are those of the source, whatever the compiler and the linker made of it."""
import json
from collections import Counter

import pytest

from support.needs import need_compiler
from support import PREFIX, SEARCH, TESTS
from support.variants import check_compiled_by

CC = PREFIX / "bin/cprof-cc"
PROGRAMS = TESTS / "programs/counts"
GCCS = ["gcc", "current-gcc"]
CLANGS = ["clang", "clang-19"]
PLAIN = "-finstrument-functions"
LARGE = ["-mcmodel=large", "-mcmodel=large -no-pie -fno-pie"]
ODD_ENTRIES = ["-fuse-ld=mold", "-fuse-ld=mold -fcf-protection -fno-plt", *LARGE,
               "-fpatchable-function-entry=16", "-fpatchable-function-entry=300,7",
               "-fpatchable-function-entry=5,2 -fcf-protection"]


def build(work, how, source, *more, output="prog"):
    """`how` is a compiler and its flags. With PLAIN among them, cprof-cc is not used."""
    compiler, *flags = how.split()
    if source.endswith(".cc"):
        compiler = compiler.replace("clang", "clang++").replace("gcc", "g++")
    compiler = need_compiler(compiler)
    words = ["-O2", *flags, PROGRAMS / source, *more, "-o", output]
    if PLAIN in flags:
        work.run(compiler, "-g", *words, *SEARCH, "-lcprof")
    else:
        work.run(CC, *words, CPROF_CC=compiler)
    if output == "prog":
        check_compiled_by(compiler, work.path / output)


def pairs_with_hooks(profile, by_caller):
    hooked = {function["name"] for function in profile.functions if function["counted"]}
    pairs = Counter()
    for (caller, callee), calls in edges_of(profile).items():
        pairs[caller if by_caller and caller in hooked else None, callee] += calls
    return {pair: calls for pair, calls in pairs.items() if pair[1] in hooked}


def record(work, thunks_have_hooks=True, **settings):
    """With no settings, light mode must count the same. There a thunk with no hooks is a caller."""
    work.record("./prog", **settings)
    profile = work.profile()
    assert profile.data["complete"]
    if not settings:
        work.run("./prog", CPROF_TIME="light", CPROF_OUTPUT="light.bin")
        assert (pairs_with_hooks(work.profile("light.bin"), thunks_have_hooks)
                == pairs_with_hooks(profile, thunks_have_hooks))
    return profile


def each(compilers, *flags):
    return [f"{compiler} {some}".strip() for compiler in compilers for some in flags]


def edges_of(profile):
    return {edge: calls for edge, calls in profile.edges.items() if calls}


@pytest.mark.parametrize("how", each(GCCS, "", "-O3", "-flto", "-fpartial-inlining", PLAIN,
                                     f"-O3 -flto {PLAIN}"))
def test_a_function_that_gcc_would_split_is_counted_once_a_call(work, how):
    build(work, how, "split.c")
    assert edges_of(record(work)) == {
        (None, "main"): 1, ("guarded", "leaf"): 300, ("main", "nests"): 1, ("nests", "nests"): 5,
        **{("main", name): 1000 for name in ("guarded", "calls", "jumps")},
        ("calls", "guarded"): 1000, ("jumps", "guarded"): 1000}
    assert edges_of(record(work, CPROF_INCLUDE="guarded")) == {(None, "guarded"): 3000}


COPIED = ["Both::copied", "Both::copied_result", "Both::copied_virtual"]
KEPT = ["Both::kept", "Both::kept_result", "Both::kept_virtual"]


def build_thunks(work, how, in_library=False):
    methods = "./methods.so" if in_library else "methods.o"
    build(work, how, "thunks.cc", "-DMETHODS", *(["-shared", "-fPIC"] if in_library else ["-c"]),
          output=methods)
    build(work, how, "thunks.cc", methods)


def check_methods(profile, methods):
    for name in methods:
        assert profile[name]["calls"] == profile.edges["main", name] == 110
    assert all(profile.edges[name, "leaf"] == 110 for name in KEPT)
    assert profile["Both::nests"]["calls"] == 440
    assert profile.edges["Both::nests", "Both::nests"] == 330
    assert not [name for name in profile.calls if "thunk" in name]


@pytest.mark.parametrize("how, in_library", [
    *((how, False) for how in each(GCCS, "", "-O0", "-O3 -flto -fno-devirtualize", PLAIN)),
    *((how, False) for how in each(["gcc"], *LARGE)),
    *((how, False) for how in each(CLANGS, "-O0", PLAIN)),
    ("gcc", True), ("gcc -fuse-ld=mold", True)])
def test_a_call_through_a_thunk_is_one_call_of_its_function(work, how, in_library):
    build_thunks(work, how, in_library)
    profile = record(work, thunks_have_hooks="clang" not in how and PLAIN not in how)
    check_methods(profile, COPIED + KEPT)
    assert not profile.data["warnings"]
    assert not [name for name in record(work, CPROF_EXCLUDE="Both::*").calls if "Both" in name]
    assert edges_of(record(work, CPROF_INCLUDE="Both::copied,_ZN4Both11kept_resultEv")) == {
        (None, "Both::copied"): 110, (None, "Both::kept_result"): 110}


@pytest.mark.parametrize("how, in_library", [
    *((how, False) for how in each(CLANGS, "") + each(["clang"], "-static", *LARGE)),
    ("clang -fuse-ld=mold", True)])
def test_a_warning_names_what_clang_copied_into_thunks(work, how, in_library):
    build_thunks(work, how, in_library)
    profile = record(work, thunks_have_hooks=False)
    check_methods(profile, KEPT)
    (warning,) = profile.data["warnings"]
    assert sorted(warning.split("calls of ")[1].split(" through")[0].split(", ")) == COPIED


def test_a_timeline_shows_a_relayed_call_once(work):
    build_thunks(work, "gcc")
    work.run("./prog", CPROF_TIMELINE=1)
    events = json.loads(work.analyze("--format", "chrome", "trace.bin").stdout)["traceEvents"]
    assert sum(event.get("name") == "Both::kept_result" and event["ph"] in "BX"
               for event in events) == 110


@pytest.mark.parametrize("flags", ["", "-fcf-protection -fuse-ld=mold", *LARGE])
def test_a_jump_to_a_thunk_is_a_call_of_its_function(work, flags):
    build_thunks(work, f"gcc -DJUMPS=100 {flags}")
    profile = record(work)
    assert profile.edges["jumps", "Both::kept"] == 100
    assert profile.edges["jumps_virtual", "Both::kept_virtual"] == 100


@pytest.mark.parametrize("timing", ["cycles", "samples", "none"])
@pytest.mark.parametrize("flags", ["", LARGE[0]])
def test_a_long_chain_of_jumps_through_thunks_keeps_its_callers(work, flags, timing):
    build(work, f"gcc -fno-devirtualize {flags}", "rally.cc")
    assert edges_of(record(work, CPROF_TIME=timing)) == {
        (None, "main"): 1, ("main", "Left::hit"): 3, ("Left::hit", "Right::hit"): 1500,
        ("Right::hit", "Left::hit"): 1497}


@pytest.mark.parametrize("flags", ["", *LARGE])
def test_a_thunk_does_not_take_the_slow_path_at_every_call(work, flags):
    build_thunks(work, f"gcc -DJUMPS=20000 {flags}")
    work.run("strace", "-e", "rt_sigprocmask", "-o", "calls", "./prog", CPROF_TIME="none")
    assert work.profile().calls["Both::kept"] == 20110
    assert 0 < len((work.path / "calls").read_text().splitlines()) < 10000


TWINS = [("price", "weight"), ("width", "height"), ("Box::rows", "Box::columns")]
ALIASED = {"main": 1, "original": 53, "Box::Box": 1, "Box::~Box": 1}
FOLD = "-ffunction-sections -Wl,--icf=all -fuse-ld="


@pytest.mark.parametrize("how", [*each(GCCS, "", "-flto -fipa-icf", PLAIN), f"clang {FOLD}lld",
                                 *(f"gcc {FOLD}{linker}" for linker in ("gold", "lld", "mold"))])
def test_equal_functions_are_kept_apart(work, how):
    build(work, how, "twins.cc")
    assert record(work).calls == {**ALIASED, **{few: 3 for few, _ in TWINS},
                                  **{many: 50 for _, many in TWINS}}


@pytest.mark.parametrize("linker", ["gold", "lld", "mold"])
@pytest.mark.parametrize("compiler", ["gcc", "clang-19"])
def test_folded_functions_share_a_row_that_names_them_all(work, compiler, linker):
    build(work, f"{compiler} {PLAIN} {FOLD}{linker}", "twins.cc")
    if linker == "mold" and "weight" not in work.run("nm", "prog").stdout:
        # mold 2 keeps neither the symbol nor the address of a function that it folds away.
        assert record(work).calls == {**ALIASED, **{kept: 53 for kept, _ in TWINS}}
        return
    assert record(work).calls == {**ALIASED, **{" or ".join(sorted(pair)): 53 for pair in TWINS}}
    for pattern in "price", "weight", "^weight$", "price or weight":
        assert "price or weight" not in work.profile("--hide", pattern, "trace.bin").calls
    assert record(work, CPROF_INCLUDE="weight").calls == {"price or weight": 53}


def test_a_destructor_that_clang_made_an_alias_is_named_too(work):
    build(work, "clang -DDERIVED", "twins.cc")
    assert record(work).calls["Box::~Box or Crate::~Crate"] == 2


def test_folded_functions_are_named_without_debug_information(work):
    build(work, f"gcc {PLAIN} -g0 {FOLD}lld", "twins.cc")
    calls = record(work).calls
    assert (calls["price or weight"], calls["Box::Box"]) == (53, 1)


@pytest.mark.parametrize("how", [
    *each(GCCS + CLANGS, "", PLAIN), *each(["gcc", "clang-19"], "-xc++", "-flto -fuse-ld=gold"),
    *each(["gcc", f"gcc {PLAIN}"], "-no-pie -fno-pie", "-static", "-fuse-ld=lld", "-fuse-ld=mold")])
def test_target_clones_are_their_function_and_resolvers_are_not(work, how):
    build(work, how, "versions.c", "-xnone")
    profile = record(work)
    assert profile["cloned"]["file"] == str(PROGRAMS / "versions.c")
    assert {edge: calls for edge, calls in edges_of(profile).items() if calls > 1} == {
        **{("run", name): 100 for name in ("cloned", "cloned_here", "add_wide", "jumps")},
        ("jumps", "cloned"): 100, ("cloned", "leaf"): 200, ("cloned_here", "leaf"): 100,
        ("add_wide", "leaf"): 100}
    assert (profile.calls["cloned"], profile.calls["add"]) == (200, 0)
    assert profile.calls["pick_add"] == 1 or "-static" in how
    assert record(work, CPROF_INCLUDE="cloned").calls["cloned"] == 200
    assert "cloned" not in record(work, CPROF_EXCLUDE="cloned").calls


def build_jumps(work, how):
    build(work, how, "jumps.c", "-DLIBRARY", "-shared", "-fPIC", output="jumps.so")
    build(work, how, "jumps.c", "./jumps.so")


@pytest.mark.parametrize("how", [
    *each(["gcc"], "-fuse-ld=gold", "-fuse-ld=lld", *ODD_ENTRIES),
    *each(["clang", f"gcc {PLAIN}"], "-fuse-ld=mold"),
    # mold 2.37 cannot read the linker scripts by which gcc 16 adds these two libraries.
    "current-gcc -fuse-ld=mold -static-libgcc -fno-link-libatomic",
    *each([*GCCS[1:], "clang", f"gcc {PLAIN}"], *LARGE, ODD_ENTRIES[-1])])
def test_tail_calls_and_filters_with_any_form_of_entry(work, how):
    build_jumps(work, how)
    assert edges_of(record(work)) == {
        (None, "main"): 1, ("main", "near"): 100, ("near", "leaf"): 100, ("main", "far"): 100,
        ("far", "in_library"): 100}
    assert edges_of(record(work, CPROF_EXCLUDE="near,in_library")) == {
        (None, "main"): 1, ("main", "leaf"): 100, ("main", "far"): 100}
    assert record(work, CPROF_INCLUDE="leaf,far").calls == {"leaf": 100, "far": 100}


@pytest.mark.parametrize("flags", ODD_ENTRIES)
def test_a_jump_is_told_from_a_call_made_at_the_same_site(work, flags):
    build(work, f"gcc {flags}", "jumps.c", "-DPARITY")
    for timing in "cycles", "none":
        assert edges_of(record(work, CPROF_TIME=timing)) == {
            (None, "main"): 1, ("main", "is_even"): 3, ("is_even", "is_odd"): 1500,
            ("is_odd", "is_even"): 1500}


@pytest.mark.parametrize("flags", ODD_ENTRIES)
def test_registers_are_kept_and_throttling_does_no_harm(work, flags):
    build(work, f"gcc {flags}", "../modes/registers.c")
    assert work.run("./prog").stdout == "wrong 0\n"
    assert work.profile().calls["on_x87"] == 300000
    assert work.run("./prog", CPROF_THROTTLE=1).stdout == "wrong 0\n"
    assert any(function["throttled"] for function in work.profile().functions)


def test_flags_are_read_from_response_files(work):
    (work.path / "it's here").write_text(f"\"{PLAIN}\"\r\n-\\c")
    (work.path / "outer").write_text("-O2 '-DSHOWN=a -pg'\n@it\\'s\\ here")
    source = TESTS / "cases/inlined_functions.c"
    assert work.run(CC, "@outer", source, "-o", "a b.o", CPROF_CC="gcc").stderr == ""
    assert "__fentry__" not in work.run("nm", "a b.o").stdout
    (work.path / "link").write_text("'a b.o' -static-pie -o prog")
    work.run(CC, "@link", CPROF_CC="gcc")
    assert record(work).edges["norm", "square"] == 2000


def test_the_wrappers_own_flags_are_read_from_response_files(work):
    (work.path / "lines").write_text(f"--coverage-lines -c '{PROGRAMS}/jumps.c' -o \"it's.o\"")
    work.run(CC, "@lines")
    assert "__sanitizer_cov_trace_pc" in work.run("nm", "it's.o").stdout
    (work.path / "gprof").write_text("-pg")
    assert "gprof's" in work.run(CC, "@gprof", "x.c", status=1).stderr
    (work.path / "loop").write_text("@loop @loop")
    for name in "@loop", "@absent", "@.":
        assert "awk" not in work.run(CC, name, status=1, CPROF_CC="gcc").stderr
