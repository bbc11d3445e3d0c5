"""For the tests that build cprof itself, or a project that uses it."""
import fcntl
import os
import re
import shutil

from support import ANALYZER, BUILD, ROOT, TESTS, Profile, Workspace

PROJECTS = TESTS / "programs/builds"
EVERYTHING = PROJECTS / "everything.c"
PROBES = ["-lcprof_heap", "-lcprof_locks"]
LIBDWARF2 = os.environ.get("CPROF_TEST_LIBDWARF2")
WITH_LIBDWARF2 = {"PKG_CONFIG_PATH": f"{LIBDWARF2}/lib/pkgconfig",
                  "LDFLAGS": f"-Wl,-rpath,{LIBDWARF2}/lib"} if LIBDWARF2 else {}
# Or gcc 14 inlines vector::_M_realloc_append, where gcc 12 calls _M_realloc_insert.
VECTORS_GROW_OUT_OF_LINE = ["--param=max-inline-insns-single=20",
                            "-fno-inline-functions-called-once"]
# So that a make that started the tests passes nothing down.
PLAIN_MAKE = {"MAKEFLAGS": "", "MAKELEVEL": "0"}


def made_once(tmp_path_factory, name, fill):
    """A directory that `fill(workspace)` has filled, shared by all of pytest's workers."""
    top = tmp_path_factory.getbasetemp()
    top = top.parent if "PYTEST_XDIST_WORKER" in os.environ else top
    path, mark = top / name, top / f"{name}.done"
    with open(top / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not mark.exists():
            shutil.rmtree(path, ignore_errors=True)
            path.mkdir()
            fill(Workspace(path))
            mark.touch()
    return path


def make(work, *arguments, source=ROOT, **settings):
    return work.run("make", "-s", "-C", source, *arguments, **PLAIN_MAKE, **settings).stdout


def copy_build(path):
    """make's setting for a copy of the tests' own build, which has nothing left to compile."""
    for part in ("obj", "bin", "lib", "include", "share"):
        shutil.copytree(BUILD / part, path / part, symlinks=True,
                        ignore=shutil.ignore_patterns("fuzz"))
    return f"BUILD={path}"


def path_with(prefix):
    return f"{prefix}/bin:{os.environ['PATH']}"


def copy_project(work, system):
    """The sample project, as that build system's users would write it."""
    for part in ("sources", system):
        shutil.copytree(PROJECTS / part, work.path, dirs_exist_ok=True)


def check_project(work, program, plugin):
    assert work.run(program, plugin).stdout == "8555 380\n"
    profile = work.profile()
    assert profile.data["complete"] and profile.data["warnings"] == []
    assert profile.edges["main", "shapes_area"] == profile.edges["main", "plugin_run"] == 1
    assert profile.edges["shapes_area", "shapes::square"] == 30
    assert profile.edges["plugin_run", "plugin_step"] == 20
    for name, module, file in [("main", "app", "app.c"), ("plugin_step", "plugin.so", "plugin.c"),
                               ("shapes::square", "libshapes.so", "shapes.cc")]:
        assert profile[name]["module"] == module and profile[name]["file"].endswith(file)
    return profile


def check_main_job(work, analyzer, *compiler):
    """Compiles, runs, reports and draws. `compiler` has the flags that find cprof."""
    work.run(*compiler, "-O0", "-g", TESTS / "programs/runtime/simple.c", "-o", "prog")
    assert work.run("./prog").stdout == "total 1000\n"
    assert "simple.c:" in work.run(analyzer, "trace.bin").stdout
    profile = Profile(work.run(analyzer, "--format", "json", "trace.bin").stdout)
    assert profile.edges["main", "work"] == 1000
    work.run(analyzer, "trace.bin", "-o", "flame.svg")
    assert ">main<" in (work.path / "flame.svg").read_text()


def check_light_mode(work, commands, analyzer=None):
    """With the commands of one copy, and no flags or settings that find it."""
    analyzer = analyzer or commands / "cprof-analyze"
    work.run(commands / "cprof-cc", "-O0", TESTS / "programs/runtime/simple.c", "-o", "prog")
    assert work.run(commands / "cprof", "run", "--light", "--", "./prog").stdout == "total 1000\n"
    assert "light mode" in work.run(analyzer, "trace.bin").stdout
    profile = Profile(work.run(analyzer, "--format", "json", "trace.bin").stdout)
    assert profile.edges["main", "work"] == 1000


def check_everything(work, analyzer=ANALYZER):
    """Reads the trace of EVERYTHING, recorded with line counts, heap, locks and timeline."""
    def report(*options):
        return work.run(analyzer, *options, "trace.bin").stdout

    profile = Profile(report("--format", "json"))
    assert profile.data["complete"]
    assert profile.edges["main", "request"] == profile.edges["request", "allocate"] == 7
    assert (profile["allocate"]["alloc_count"], profile["allocate"]["alloc_bytes"]) == (7, 700)
    assert profile["wait_in_vain"]["lock_waits"] == 1
    # A call in which the thread waited has a second line, for its end.
    assert len(re.findall(r"(?<!\} )\ballocate\b", report("--view", "replay"))) == 7
    line = EVERYTHING.read_text().partition("// runs 7 times")[0].count("\n") + 1
    assert f"\nDA:{line},7\n" in report("--format", "lcov")


def check_every_part(work, commands, analyzer=None):
    """Uses the header and each command and library of the copy whose commands are there."""
    check_light_mode(work, commands, analyzer)
    compile = [commands / "cprof-cc", "--coverage-lines", "-pthread", EVERYTHING, "-o", "prog"]
    work.run(*compile)
    work.run(commands / "cprof", "run", "--heap", "--locks", "--timeline", "--", "./prog")
    check_everything(work, analyzer or commands / "cprof-analyze")
    work.run(*compile, *PROBES)
    work.run("./prog", CPROF_TIMELINE=1)
    check_everything(work, analyzer or commands / "cprof-analyze")


def plain_compiler(prefix, lib="lib"):
    return ["cc", "-finstrument-functions", f"-L{prefix}/{lib}", f"-Wl,-rpath,{prefix}/{lib}",
            "-lcprof"]
