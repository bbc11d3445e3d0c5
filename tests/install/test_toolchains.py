"""Fortran, OpenMP, split DWARF and current compilers, from the source to the report.

CPROF_TEST_GCC names a prefix with a current gcc. CPROF_TEST_LIBDWARF2 names one with libdwarf 2.x,
and an analyzer built on that must agree on each trace.
"""
import shutil
from itertools import product

import pytest

from support.builds import (EVERYTHING, PROBES, PROJECTS, WITH_LIBDWARF2, check_everything,
                            copy_build, made_once, make)
from support.cases import Case
from support.needs import need_compiler, need_libdwarf2
from support import ANALYZER, PREFIX, SEARCH, TESTS
from support.variants import check_compiled_by

CURRENT = [("clang-19", "clang++-19"), ("current-gcc", "current-g++")]
HOOKS = ["instrumented", "wrapped"]


def build_on_libdwarf2(work):
    build = copy_build(work.path)
    for layer in "elf", "dwarf", "symbols":
        shutil.rmtree(work.path / "obj/analyzer" / layer)
    make(work, "analyzer", build, "CFLAGS=-O0", "WERROR=1", **WITH_LIBDWARF2)
    assert "libdwarf.so.2" in work.run("readelf", "-d", "bin/cprof-analyze").stdout


@pytest.fixture(autouse=True)
def both_libdwarfs_agree(work, tmp_path_factory):
    yield
    if (work.path / "prog").exists():  # if not, the test has failed or was skipped
        need_libdwarf2()
        other = made_once(tmp_path_factory, "libdwarf2", build_on_libdwarf2) / "bin/cprof-analyze"
        assert (work.run(other, "--format", "json", "trace.bin").stdout ==
                work.run(ANALYZER, "--format", "json", "trace.bin").stdout)


def compile_with(work, compiler, hooks, *arguments):
    compiler = need_compiler(compiler)
    if hooks == "wrapped":
        work.run(PREFIX / "bin/cprof-cc", *arguments, "-o", "prog", CPROF_CC=compiler)
    else:
        work.run(compiler, "-g", "-finstrument-functions", *arguments, "-o", "prog", *SEARCH,
                 "-lcprof")
    check_compiled_by(compiler, work.path / "prog")


def name_of(compilers):
    return compilers[0]


@pytest.mark.parametrize("hooks", HOOKS)
@pytest.mark.parametrize("flags", ["-O0", "-O2 -fno-inline -fopenmp"])
def test_fortran(work, hooks, flags):
    compile_with(work, "gfortran", hooks, *flags.split(), PROJECTS / "heat.f90")
    assert work.run("./prog").stdout == "20200\n"
    profile = work.profile()
    assert profile.edges["rod", "tick"] == profile.edges["tick", "heat::advance"] == 4
    assert [function["calls"] for function in profile.functions
            if function["symbol"] == "show_"] == [1]
    flux = profile["heat::flux"]
    assert (flux["calls"], flux["file"], flux["line"]) == (400, str(PROJECTS / "heat.f90"), 5)
    assert len(profile.data["threads"]) == (3 if "-fopenmp" in flags else 1)


@pytest.mark.parametrize("compilers", CURRENT, ids=name_of)
@pytest.mark.parametrize("name, hooks", [
    *product(["exception_frames.cc", "longjmp_frames.c", "openmp_loop.c"], HOOKS),
    ("inlined_functions.c", "instrumented"), ("signal_altstack.c", "wrapped")])
def test_current_compiler(work, name, compilers, hooks):
    case = Case(TESTS / "cases" / name)
    flags = ["-O2" if hooks == "instrumented" else "-O0", "-pthread", *sum(case.words("flags"), [])]
    if "-fopenmp" in flags and "clang" in compilers[0]:
        # Debian installs the OpenMP library of one clang at a time, and they are compatible.
        flags.append(f"-L{work.run('clang', '-print-resource-dir').stdout.strip()}/../..")
    compile_with(work, compilers[name.endswith(".cc")], hooks, case.path, *flags)
    assert not list(case.mistakes(work, case.run(work, {}), is_exact=True))


@pytest.mark.parametrize("compilers", CURRENT, ids=name_of)
def test_inlined_static_functions_of_cxx_keep_their_callers(work, compilers):
    """gcc 16 puts norm's entry hook in the range of square, and gives neither a linkage name."""
    case = Case(TESTS / "cases/inlined_functions.c")
    compile_with(work, compilers[1], "instrumented", "-O2", "-xc++", case.path, "-xnone")
    assert not list(case.mistakes(work, case.run(work, {}), is_exact=True))


@pytest.mark.parametrize("compilers", CURRENT, ids=name_of)
def test_every_measurement(work, compilers):
    compile_with(work, compilers[0], "wrapped", "--coverage-lines", "-pthread", EVERYTHING, *PROBES)
    work.run("./prog", CPROF_TIMELINE=1)
    check_everything(work)


@pytest.mark.parametrize("compilers", [("gcc", "g++"), *CURRENT], ids=name_of)
def test_split_dwarf_gives_names_and_lines(work, compilers):
    source = PROJECTS / "sources/plugin.c"
    (work.path / "main.c").write_text("int plugin_run(int); int main() { return !plugin_run(9); }")
    compile_with(work, compilers[0], "instrumented", "-O2", "-gsplit-dwarf", "main.c", source)
    assert list(work.path.glob("*.dwo"))
    work.run("./prog")
    profile = work.profile()
    assert (profile["twice"]["file"], profile["twice"]["line"]) == (str(source), 4)
    (edge,) = [edge for edge in profile.data["edges"] if edge["callee"] == profile["twice"]["id"]]
    assert [(site["line"], site["calls"]) for site in edge["call_sites"]] == [(11, 9)]
