"""A library's wrapper is named after the user's code that it runs, and an algorithm is not."""
import json
import re

import pytest

from support import PREFIX, TESTS, Workspace, pack_writer
from support.builds import made_once
from support.needs import need

WRAPPERS = TESTS / "programs/names/wrappers.cc"
REGIONS = TESTS / "programs/names/regions.cc"
LIBCXX = "/usr/include/c++/v1/functional"
LAMBDA = r"::(\{lambda\(.*\)#\d\}|\$_\d)"
# By the comment on its line: the name of a wrapper, its kind, and its calls.
WRAPPED = {
    "functor": ("shop::Tally", "function", 5), "bound": ("shop::Price", "function", 6),
    **{word: (f"use_functions{LAMBDA}", "function", calls)
       for word, calls in {"capturing": 7, "first": 2, "second": 3, "apart": 4}.items()},
    **{word: (f"use_threads{LAMBDA}", kind, 1)
       for word, kind in {"packaged": "packaged_task", "thread": "thread", "async": "async",
                          "once": "call_once", "jthread": "thread"}.items()}}


def line_of(source, word):
    return source.read_text().partition(f"// {word}\n")[0].count("\n") + 1


def record(work, source, build, *flags):
    compiler, *options = build.split()
    need(compiler, *[LIBCXX] * ("-stdlib=libc++" in options))
    work.run(PREFIX / "bin/cprof-c++", *options, *flags, source, "-o", "prog", CPROF_CXX=compiler)
    work.record("./prog")


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    return Workspace(made_once(tmp_path_factory, "wrappers", lambda work: record(
        work, WRAPPERS, "g++ -O2", "-std=c++20", "-pthread")))


def renamed(profile):
    return [each for each in profile.functions if re.search(r" \[[\w: ]+\]$", each["name"])]


def check_wrappers(profile, leaving_out=(), counts=True):
    found = {each["line"]: each for each in renamed(profile)}
    expected = {line_of(WRAPPERS, word): WRAPPED[word] for word in WRAPPED.keys() - leaving_out}
    assert sorted(each["line"] for each in renamed(profile)) == sorted(expected)
    for line, (name, kind, calls) in expected.items():
        assert re.fullmatch(rf"{name} \[std::{kind}\]", found[line]["name"])
        assert found[line]["file"] == str(WRAPPERS) and "std::" in found[line]["signature"]
        assert found[line]["calls"] == calls or not counts
    assert len({each["label"] for each in profile.functions}) == len(profile.functions)


def test_wrappers_are_named_and_algorithms_are_not(usual):
    check_wrappers(usual.profile())
    assert any("std::__introsort_loop<" in each["name"] for each in usual.profile().functions)
    usual.analyze("pack", "trace.bin", "-o", "named.pack")
    check_wrappers(usual.profile("named.pack"))


@pytest.mark.parametrize("build", ["g++ -O0", "clang++ -O2", "clang++ -O0 -stdlib=libc++"])
def test_wrappers_of_other_builds(work, build):
    record(work, WRAPPERS, build, "-std=c++17", "-pthread")
    check_wrappers(work.profile(), leaving_out={"jthread"})


def test_wrappers_in_samples_of_a_program_without_hooks(work):
    need(LIBCXX)
    work.run("clang++", "-O2", "-g", "-stdlib=libc++", "-pthread", WRAPPERS, "-o", "prog")
    work.run(PREFIX / "bin/cprof", "run", "--", "./prog", "20000000")
    data = json.loads(work.analyze("trace.bin", "--format", "json").stdout)
    names = {each["line"]: each["name"] for each in data["functions"] if " [std::" in each["name"]}
    for word in "functor", "bound", "first", "thread", "async":
        name, kind, _ = WRAPPED[word]
        assert re.fullmatch(rf"{name} \[std::{kind}\]", names[line_of(WRAPPERS, word)])


def test_a_wrapper_keeps_its_linked_name_for_patterns(usual):
    def listed(pattern):
        text = usual.analyze("trace.bin", "--function", pattern, "--limit", "0", COLUMNS=200).stdout
        return re.findall(r"\[(std::\w+)\]", text)

    assert listed("_M_invoke").count("std::function") == 6
    assert listed("std::thread::_State_impl::_M_run") == ["std::thread"] * 2
    assert listed("shop::Price") == ["std::function"]


def test_a_pack_with_linked_names_still_matches(usual, work):
    """Such packs are from before wrappers had other names."""
    usual.analyze("pack", "trace.bin", "-o", work.path / "new.pack")
    pack = pack_writer.decode((work.path / "new.pack").read_bytes())
    functions = pack["functions"]
    for column in "name", "file":
        linked = functions.pop(f"linked_{column}")
        functions[column] = [own if each < 0 else each
                             for own, each in zip(functions[column], linked)]
    (work.path / "old.pack").write_bytes(pack_writer.encode(pack))
    assert not renamed(work.profile("old.pack"))
    (first,) = [each for each in work.profile("old.pack").functions
                if each["name"].endswith("_M_invoke") and each["calls"] == 2]
    for old in "old.pack", "new.pack":
        data = json.loads(work.analyze("diff", old, "new.pack", "--format", "json", "--limit", "0",
                                       "--fail-if", f"{first['name']}:calls>0").stdout)
        assert {each["presence"] for each in data["functions"]} == {"both"}
        assert len(data["gates"]) == 1


def test_inlined_functions_have_their_scopes_and_lines(work):
    source = work.path / "local.cc"
    source.write_text("""#include <cstdlib>
        void *volatile kept;
        namespace shop { namespace { struct Till { void open() { kept = malloc(1); } }; }
        static void fill(int size) { kept = malloc(size); }
        static void fill(long size) { kept = malloc(2 * size); } }
        int main() {
            shop::Till().open(); shop::fill(2); shop::fill(2L);
            [] { kept = malloc(8); }();
            [] { kept = malloc(16); }(); [] { kept = malloc(32); }();
        }""")
    work.run(PREFIX / "bin/cprof-c++", "-O2", source, "-o", "prog", CPROF_CXX="g++")
    work.run(PREFIX / "bin/cprof", "run", "--heap", "--", "./prog")
    found = {each["alloc_bytes"]: each["label"] for each in work.profile(
        "trace.bin", "--inlines").functions if each["inlined"]}
    lambda_ = "main::{lambda}::operator() (local.cc:"
    assert {found.pop(16), found.pop(32)} == {f"{lambda_}9)", f"{lambda_}9) #2"}
    assert found == {1: "shop::(anonymous namespace)::Till::open", 2: "shop::fill (local.cc:4)",
                     4: "shop::fill (local.cc:5)", 8: f"{lambda_}8)"}


@pytest.mark.parametrize("build", ["g++ -O2", "clang++ -O2", "clang++ -O0"])
def test_openmp_regions_are_named_after_their_functions(work, build):
    record(work, REGIONS, build, "-fopenmp")
    profile = work.profile()
    regions = [(each["line"], re.sub("<.*>", "", each["name"])) for each in renamed(profile)]
    for word, name in {"first": "grid::relax", "second": "grid::relax", "outer": "spawn",
                       "template": "grid::scale"}.items():
        instances = 2 if word == "template" else 1
        assert regions.count((line_of(REGIONS, word), f"{name} [OpenMP]")) == instances
    assert not [each for each in profile.functions if "omp_" in each["name"]]
    assert len({each["label"] for each in profile.functions}) == len(profile.functions)
