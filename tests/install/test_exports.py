"""Each installed library exports cprof.h's functions and what the docs list, and nothing else."""
import re
from fnmatch import fnmatchcase

import pytest

from support import PREFIX, ROOT

LIBRARIES = sorted(path.name for path in PREFIX.glob("lib/*.so.1"))
INSTALLING = (ROOT / "docs/installing.md").read_text()


def documented():
    """The names and globs in the table of exported symbols, by library."""
    section = INSTALLING.split("## Libraries\n")[1].split("\n## ")[0]
    table = {}
    for library, names in re.findall(r"^\| `(\S+\.so\.1)` \|.*\|(.*)\|$", section, re.M):
        table.setdefault(library, set()).update(re.findall("`(.*?)`", names))
    header = (PREFIX / "include/cprof.h").read_text()
    table["libcprof.so.1"].remove("cprof.h")
    table["libcprof.so.1"].update(re.findall(r"^\w.*\b(cprof_\w+)\(.*\);$", header, re.M))
    return table


def exported(work, option, library):
    listing = work.run("nm", option, "--defined-only", "-C", PREFIX / "lib" / library).stdout
    return set(re.findall(r"^\w+ [^A] ([^(@\n]+)", listing, re.M))  # A is a symbol version


def test_the_docs_list_every_library():
    assert sorted(documented()) == LIBRARIES


@pytest.mark.parametrize("library", LIBRARIES)
def test_exports_are_those_listed(work, library):
    names, listed = exported(work, "-D", library), documented()[library]
    pairs = [(name, glob) for name in names for glob in listed
             if name == glob or fnmatchcase(name, glob)]
    assert names == {name for name, _ in pairs}
    assert listed == {glob for _, glob in pairs}


def test_the_archive_has_the_same_but_for_four_wrappers(work):
    assert exported(work, "-g", "libcprof_static.a") == (
        exported(work, "-D", "libcprof.so.1")
        - {"pthread_cancel", "setcontext", "swapcontext", "__cxa_begin_catch"})


@pytest.mark.parametrize("library", LIBRARIES)
def test_needs_libc_alone_and_no_executable_stack(work, library):
    headers = work.run("readelf", "-dlW", PREFIX / "lib" / library).stdout
    needed = set(re.findall(r"NEEDED.*\[(?!ld-linux)(.*)\]", headers))
    assert needed and needed <= {"libc.so.6", "libcprof.so.1"}
    assert re.search("GNU_STACK.* RW ", headers) and "TEXTREL" not in headers
    assert f"soname: [{library}]" in headers


@pytest.mark.parametrize("file", [*(f"lib/{library}" for library in LIBRARIES), "bin/cprof"])
def test_calls_nothing_that_the_oldest_glibc_lacks(work, file):
    (oldest,) = set(re.findall(r"glibc 2\.(\d+) or later", INSTALLING))
    listing = work.run("nm", "-D", "--undefined-only", PREFIX / file).stdout
    needed = re.findall(r"(\w+)@GLIBC_2\.(\d+)", listing)
    newer = {name for name, version in needed if int(version) > int(oldest)}
    # These are used only where glibc's headers have them.
    assert needed and {name for name in newer if not name.startswith("__isoc23_")} <= {
        "_dl_find_object"}
