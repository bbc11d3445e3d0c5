"""Projects with a shared library and a plugin are profiled with no edit to their files."""
import pytest

from support.builds import PLAIN_MAKE, check_project, copy_project, path_with
from support.needs import need
from support import PREFIX, SEARCH

HOOKS = "-O2 -g -finstrument-functions"
WAYS = {
    "wrapper": {"CC": "cprof-cc", "CXX": "cprof-c++"},
    "flags": {"CFLAGS": HOOKS, "CXXFLAGS": HOOKS, "LDFLAGS": " ".join([*SEARCH[1:], "-lcprof"])},
}
# The commands, and where they leave the program and the plugin. $PWD is the project.
SYSTEMS = {
    "make": ("make", "./app", "./plugin.so"),
    "autotools": ("autoreconf -i && ./configure --prefix=$PWD/installed && make install",
                  "installed/bin/app", "installed/lib/app/plugin.so"),
    "cmake": ("cmake -B build -DCMAKE_BUILD_TYPE=Release && cmake --build build",
              "build/app", "build/plugin.so"),
    "meson": ("meson setup build && ninja -C build", "build/app", "build/plugin.so"),
}
TOOLS = {"make": ["make"], "autotools": ["autoreconf", "automake", "libtoolize"],
         "cmake": ["cmake"], "meson": ["meson", "ninja"]}


@pytest.mark.parametrize("system, way", [
    *((system, "wrapper") for system in SYSTEMS), ("make", "flags"), ("meson", "flags")])
def test_project(work, system, way):
    commands, program, plugin = SYSTEMS[system]
    need(*TOOLS[system])
    copy_project(work, system)
    work.run("sh", "-c", commands, PATH=path_with(PREFIX), **WAYS[way], **PLAIN_MAKE)
    assert not list(work.path.rglob("trace.bin*"))
    profile = check_project(work, program, plugin)
    assert profile.calls["twice"] == (20 if way == "flags" else 0)
    assert not list(work.path.rglob("gmon.out"))


def test_a_script_called_configure_records_only_what_it_asks_for(work):
    (work.path / "probe.c").write_text("int main(void) { return 0; }")
    (work.path / "configure").write_text("""
        cprof-cc probe.c -o probe && ./probe && test ! -e trace.bin || exit
        CPROF_OUTPUT=named.bin ./probe
        cprof run -- ./probe && mv trace.bin run.bin""")
    work.run("sh", "-e", "./configure", "--prefix=/usr", PATH=path_with(PREFIX))
    (work.path / "probe").rename(work.path / "conftest")
    work.run("./conftest")
    for name in "named.bin", "run.bin", "trace.bin":
        assert work.profile(name).calls["main"] == 1
