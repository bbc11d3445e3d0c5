"""find_package(cprof) and cprof_instrument, on the installed copy."""
import shutil

import pytest

from support.builds import EVERYTHING, PLAIN_MAKE, check_everything, check_project, copy_project
from support import PREFIX
from support.variants import check_compiled_by


def configure(work, lines, *options, status=0, **settings):
    with open(work.path / "CMakeLists.txt", "a") as file:
        file.write("\n".join(lines) + "\n")
    return work.run("cmake", "-B", "build", "-GNinja", "-DCMAKE_BUILD_TYPE=Release",
                    f"-DCMAKE_PREFIX_PATH={PREFIX}", *options, status=status, **settings)


def begin(work, languages):
    (work.path / "CMakeLists.txt").write_text(
        f"cmake_minimum_required(VERSION 3.13)\nproject(app {languages})\n")


@pytest.mark.parametrize("cc, cxx, option, lto, inlined_calls", [
    ("gcc", "g++", "", "OFF", 20), ("gcc", "g++", "AFTER_INLINING", "ON", 0),
    ("clang-19", "clang++-19", "AFTER_INLINING", "OFF", 0)])
def test_instrumenting_targets(work, cc, cxx, option, lto, inlined_calls):
    copy_project(work, "cmake")
    configure(work, ["find_package(cprof 0.1 REQUIRED)", "find_package(cprof)",
                     f"cprof_instrument(app shapes plugin {option})"],
              f"-DCMAKE_INTERPROCEDURAL_OPTIMIZATION={lto}", CC=cc, CXX=cxx)
    work.run("ninja", "-C", "build")
    check_compiled_by(cc, work.path / "build/app")
    check_compiled_by(cxx, work.path / "build/libshapes.so")
    assert check_project(work, "build/app", "build/plugin.so").calls["twice"] == inlined_calls


def test_a_static_library_brings_the_runtime_from_a_moved_prefix(work):
    moved = shutil.copytree(PREFIX, work.path / "moved here", symlinks=True)
    copy_project(work, "sources")
    (work.path / "main.c").write_text(
        "#include <cprof.h>\nint plugin_run(int);\nint main(void) { return !plugin_run(5); }\n")
    begin(work, "C")
    configure(work, [
        "find_package(cprof REQUIRED)", "add_library(steps STATIC plugin.c)",
        "add_library(app::steps ALIAS steps)", "cprof_instrument(app::steps STATIC)",
        "add_executable(app main.c)", "target_link_libraries(app PRIVATE steps cprof::header)",
        "add_custom_target(flame COMMAND app COMMAND cprof::analyze trace.bin -o flame.svg)",
    ], f"-DCMAKE_PREFIX_PATH={moved}")
    assert str(PREFIX) not in work.run("ninja", "-v", "-C", "build", "flame", **PLAIN_MAKE).stdout
    assert "libcprof" not in work.run("readelf", "-d", "build/app").stdout
    assert dict(work.profile("build/trace.bin").calls) == {
        "plugin_run": 1, "plugin_step": 5, "twice": 5}
    assert "plugin_run" in (work.path / "build/flame.svg").read_text()


def test_linking_the_probes(work):
    begin(work, "C")
    configure(work, [
        "find_package(cprof REQUIRED)", f"add_executable(app {EVERYTHING})",
        "cprof_instrument(app)",
        "target_compile_options(app PRIVATE -O0 -fsanitize-coverage=trace-pc)",
        "target_link_libraries(app PRIVATE cprof::heap cprof::locks)"])
    work.run("ninja", "-C", "build")
    work.run("build/app", CPROF_TIMELINE=1)
    check_everything(work)


@pytest.mark.parametrize("wanted, is_found", [
    ("0.1", True), ("0.2", True), ("0.2.0 EXACT", True), ("0.1...0.3", True),
    ("0.3", False), ("1.0", False), ("0.1.0 EXACT", False), ("0.1...<0.2", False)])
def test_a_request_for_this_version_or_an_earlier_one_is_met(work, wanted, is_found):
    begin(work, "NONE")
    done = configure(work, [f"find_package(cprof {wanted} REQUIRED)"], status=0 if is_found else 1)
    assert is_found or "version: 0.2.0" in done.stderr


@pytest.mark.parametrize("line, message", [
    ("cprof_instrument()", "name a target"),
    ("cprof_instrument(absent)", "there is no target 'absent'"),
    ("add_library(headers INTERFACE)\ncprof_instrument(headers)", "compiles no sources"),
])
def test_mistakes_are_named(work, line, message):
    begin(work, "NONE")
    done = configure(work, ["find_package(cprof REQUIRED)", line], status=1)
    assert message in " ".join(done.stderr.split())
