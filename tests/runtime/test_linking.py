"""-lcprof takes effect however the program is linked, and brings nothing else with it."""
import re

import pytest

from support import PREFIX, SEARCH, TESTS

LIBRARY = PREFIX / "lib/libcprof.so.1"
SIMPLE = TESTS / "programs/runtime/simple.c"
HOOKS = ["-O2", "-g", "-finstrument-functions"]
FORMS = {
    "shared": ["-lcprof"],
    "archive": ["-Wl,-Bstatic", "-lcprof", "-Wl,-Bdynamic"],
    "static": ["-static", "-lcprof"],
}


def check_simple(work, **settings):
    done = work.run("./prog", **settings)
    assert (done.stdout, done.stderr) == ("total 1000\n", "")
    profile = work.profile()
    assert profile.calls["work"] == profile.edges["main", "work"] == 1000
    assert profile.edges[None, "main"] == 1
    return profile


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("compiler, linker, options", [
    ("gcc", "bfd", []), ("gcc", "gold", []), ("gcc", "lld", []),
    ("gcc", "bfd", ["-flto"]), ("gcc", "gold", ["-flto"]), ("clang", "lld", ["-flto"]),
    ("clang", "bfd", ["-Wl,--gc-sections", "-ffunction-sections"]),
], ids=lambda value: "".join(value))
def test_any_place_on_the_link_line(work, form, compiler, linker, options):
    work.run(compiler, *HOOKS, *options, "-c", SIMPLE)
    cprof = FORMS[form]
    lines = [[*cprof, "simple.o"], ["simple.o", *cprof], [*cprof, "simple.o", *cprof]]
    # After libc.a, whose own hooks are then linked in, the linker reports a clash.
    for line in lines + [["simple.o", "-lc", *cprof]] * (form != "static"):
        done = work.run(compiler, *HOOKS, *options, f"-fuse-ld={linker}", *SEARCH, *line,
                        "-o", "prog")
        assert "warning" not in done.stderr
        needed = work.run("readelf", "-d", "prog").stdout
        assert (LIBRARY.name in needed, "libc.so" in needed) == (form == "shared", form != "static")
        check_simple(work)


@pytest.mark.parametrize("flags", ["-fPIE -pie", "-fno-pie -no-pie", "-fPIE -static-pie"])
def test_module_is_recorded_with_its_build_id_and_address(work, flags):
    # glibc's start-up code refuses a static PIE that has a run path.
    work.run("gcc", *HOOKS, SIMPLE, *flags.split(), "-Wl,--build-id=0x0123456789abcdef",
             *([f"-L{LIBRARY.parent}"] if "static" in flags else SEARCH), "-lcprof", "-o", "prog")
    (module,) = [module for module in check_simple(work).data["modules"]
                 if module["name"] == "prog"]
    assert module["path"] == str(work.path / "prog")
    assert module["build_id"] == "0123456789abcdef"
    assert (int(module["load_bias"], 16) == 0) == ("-no-pie" in flags)


@pytest.mark.parametrize("flags", ["-pie", "-fno-pie -no-pie", "-fno-plt -Wl,-z,now"])
@pytest.mark.parametrize("build", ["gcc -O2", "clang -O2"])
def test_preloading(work, build, flags):
    work.build(SIMPLE, *flags.split(), build=build, link=())
    check_simple(work, LD_PRELOAD=LIBRARY)


@pytest.mark.parametrize("form", ["shared", "archive"])
def test_preloading_into_a_program_that_links_it_too(work, form):
    work.build(SIMPLE, link=FORMS[form])
    check_simple(work, LD_PRELOAD=LIBRARY)


def test_preloading_through_a_shell(work):
    work.build(SIMPLE, link=())
    work.run("sh", "-c", "./prog; /bin/true; ./prog", LD_PRELOAD=LIBRARY)
    assert work.profile().edges["main", "work"] == 2000


def test_started_through_the_loader(work):
    work.build(SIMPLE)
    loader = re.search(r"interpreter: (\S+)\]", work.run("readelf", "-l", "prog").stdout)[1]
    work.run(loader, "./prog")
    assert work.profile().edges["main", "work"] == 1000


@pytest.mark.parametrize("link", [[], *(FORMS[form] for form in ("shared", "archive"))],
                         ids=["library-only", "shared", "archive"])
def test_program_and_library_share_one_profile(work, link):
    (work.path / "host.c").write_text(
        "int alpha_run(int); int main(void) { return alpha_run(7) != 14; }")
    work.build(TESTS / "cases/parts/alpha.c", "-shared", "-fPIC", output="libalpha.so")
    work.build(work.path / "host.c", "-L.", "-lalpha", "-Wl,-rpath,$ORIGIN", link=link)
    assert work.run("./prog").stderr == ""
    profile = work.profile()
    assert profile.edges["alpha_run", "alpha_step"] == 7
    assert profile["alpha_step"]["module"] == "libalpha.so"
    assert len(profile.data["processes"]) == 1
    if link:
        assert profile.edges["main", "alpha_run"] == 1


@pytest.mark.parametrize("form", ["archive", "static"])
@pytest.mark.parametrize("case, caller, callee, calls", [
    ("longjmp_frames", "attempt", "recover_large", 1000),
    ("longjmp_recursion", "walk", "landed", 300),
    ("signal_jump_out", "rounds", "recover", 1500),
    ("context_links", "round_trip", "step", 600),
    ("context_migration", "task", "step", 400),
    ("fork_without_handlers", "both_count", "work", 120000),
    ("variable_frames", "both", "leaf", 4500),
])
def test_hard_cases_without_the_shared_library(work, form, case, caller, callee, calls):
    work.build(TESTS / f"cases/{case}.c", link=FORMS[form])
    assert work.run("./prog").stderr == ""
    assert work.profile().edges[caller, callee] == calls


def symbols(work, *arguments):
    return {line.split()[-1] for line in work.run("nm", *arguments).stdout.splitlines()
            if len(line.split()) > 1}


def test_all_of_its_code_has_unwind_tables(work):
    """Or a sample there would be shown as the program's, on a stack that is cut."""
    tables = [range(int(start, 16), int(end, 16)) for start, end in
              re.findall(r"pc=(\w+)\.\.(\w+)", work.run("readelf", "-wf", LIBRARY).stdout)]
    functions = re.findall(r"(\w+) +\S+ FUNC +\w+ +\w+ +\d+ (\S+)",
                           work.run("readelf", "-sW", LIBRARY).stdout)
    assert len(functions) > 100
    assert not [name for start, name in functions if not any(int(start, 16) in t for t in tables)]


def test_needs_libc_alone(work):
    needed = re.findall(r"NEEDED.*\[(.*)\]", work.run("readelf", "-d", LIBRARY).stdout)
    assert [name for name in needed if not name.startswith("ld-linux")] == ["libc.so.6"]
    imported = {name.split("@")[0] for name in symbols(work, "-D", "-u", LIBRARY)}
    assert "getauxval" in imported
    assert not imported & {"malloc", "calloc", "realloc", "free", "exit", "abort", "fprintf",
                           "snprintf", "open", "write", "mmap", "pthread_create"}


def test_links_with_a_toolchain_that_has_an_older_glibc(work):
    """If this fails, add the names to NEWER_SYMBOLS in runtime/build.mk."""
    stand_ins = list(PREFIX.glob("lib/*.link"))
    assert stand_ins
    listing = work.run("nm", "-D", LIBRARY, *stand_ins).stdout
    strong = re.findall(r" U (\w+)@GLIBC_2\.(\d+)", listing)
    assert strong and [name for name, version in strong if int(version) > 17] == []


@pytest.mark.parametrize("form", FORMS)
def test_stack_stays_unexecutable(work, form):
    work.build(SIMPLE, link=FORMS[form])
    assert re.search(r"GNU_STACK.* RW ", work.run("readelf", "-lW", "prog").stdout)


@pytest.mark.parametrize("language", ["c", "c++"])
def test_disabled_interface_needs_no_library(work, language):
    work.run("gcc", "-x", language, "-Wall", "-Wextra", "-Werror", "-DCPROF_DISABLE", *SEARCH,
             "-fsyntax-only", PREFIX / "include/cprof.h")
    work.build(TESTS / "cases/fibers_named.c", "-DCPROF_DISABLE", link=())
    assert work.run("./prog").stdout == "steps 400, confused 0\n"
    assert not list(work.path.glob("trace*"))
