"""Where source files are found, how they are read, and when they are doubted."""
import json
import os
import re
import shutil

import pytest

from support.views import page_data
from support import SEARCH, Workspace, pack_writer

HEADER = """\
static inline __attribute__((always_inline)) int twice(int x)
{
    return leaf(x) * 2; // RIGHT header
}
"""
MAIN = """\
__attribute__((noinline)) int leaf(int x) { return x; }
#include "twice.h"
int work(int x)
{
    return twice(x); // RIGHT source
}
int main(void) { return work(0); }
"""
OTHER = "// Another program.\n" * 9 + "int main(void) { return 0; } // WRONG\n"
DOUBTS = "may have moved|may be another file"
HOUR_NS = 3600 * 10**9


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode("latin-1"))
    return path


def backdate(path):
    os.utime(path, ns=(path.stat().st_mtime_ns - HOUR_NS,) * 2)


def make_tree(work, compiler, *flags, prefix="..", main=MAIN):
    """Builds work/tree/src/app.c in work/tree/build. Gives the tree; the program has not run."""
    tree = work.path / "tree"
    write(tree / "src/app.c", main)
    write(tree / "include/twice.h", HEADER)
    (tree / "build").mkdir()
    hooks = ("-finstrument-functions-after-inlining" if "clang" in compiler else
             "-finstrument-functions -finstrument-functions-exclude-file-list=twice.h")
    Workspace(tree / "build").run(
        *compiler.split(), "-g", *hooks.split(), *(flag.format(tree) for flag in flags),
        f"-I{prefix.format(tree)}/include", f"{prefix.format(tree)}/src/app.c", "-o", "app",
        *SEARCH, "-lcprof")
    return tree


def run(tree):
    Workspace(tree / "build").run("./app")
    return tree / "build/trace.bin"


def listing(place, *arguments):
    text = Workspace(place).analyze("--view=source", "--limit=0", *arguments, COLUMNS=400).stdout
    return " ".join(text.split())


def page_files(place, *arguments):
    text = Workspace(place).analyze(*arguments, "--format=html").stdout
    files = page_data(text)["files"]
    return json.dumps(files)


def all_reports(place, profile, *options):
    """The source view, and what the page and a comparison's page hold of files."""
    return [listing(place, profile, *options), page_files(place, profile, *options),
            page_files(place, "diff", profile, profile, *options)]


def assert_right(text):
    assert "RIGHT source" in text and "RIGHT header" in text
    assert "WRONG" not in text and not re.search(DOUBTS, text)


def lcov_files(place, *arguments):
    done = Workspace(place).analyze("--format=lcov", *arguments)
    return {(place / name).resolve() for name in re.findall("^SF:(.*)", done.stdout, re.M)}


@pytest.mark.parametrize("compiler", ["gcc -gdwarf-4", "gcc -gdwarf-5", "clang -gdwarf-4",
                                      "clang -gdwarf-5"])
@pytest.mark.parametrize("prefix, flag, gdb_starts_in", [
    ("{}", "-ffile-prefix-map={}=.", "."), ("{}", "-fdebug-prefix-map={}/=", "."),
    ("..", "-ffile-prefix-map={}=.", "."), ("..", "-fdebug-prefix-map={}/build=.", "build"),
    ("..", "-ffile-prefix-map={}=/gone", "build"),
])
def test_source_is_found_where_gdb_finds_it(work, compiler, prefix, flag, gdb_starts_in):
    tree = make_tree(work, compiler, flag, prefix=prefix)
    trace, place = run(tree), tree / gdb_starts_in
    listed = Workspace(place).run("gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off",
                                  "-ex", "list work", tree / "build/app").stdout
    # There gdb 13 fails too, by joining two paths that were both mapped.
    assert "RIGHT source" in listed or (compiler, prefix) == ("clang -gdwarf-5", "{}")
    assert_right(listing(place, trace))


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_every_report_finds_it_and_so_does_a_pack(work, compiler):
    tree = make_tree(work, compiler, "-ffile-prefix-map={}=.", prefix="{}")
    trace, pack = run(tree), work.path / "app.cprof"
    work.analyze("pack", trace, "-o", pack)
    # This is the recorded path, taken literally.
    backdate(write(tree / "build/src/app.c", OTHER))
    for text in all_reports(tree, trace) + [listing(work.path, trace)]:
        assert_right(text)
    assert tree / "src/app.c" in lcov_files(tree, trace)

    shutil.rmtree(tree / "build")
    tree = tree.rename(work.path / "moved")
    for text in all_reports(tree, pack) + [listing(work.path, pack, "--source-map=.=moved")]:
        assert_right(text)
    assert tree / "src/app.c" in lcov_files(tree, pack)


def test_a_tree_that_moved_or_lost_its_build_directory(work):
    tree = make_tree(work, "gcc")
    pack = work.path / "app.cprof"
    work.analyze("pack", run(tree), "-o", pack)
    shutil.rmtree(tree / "build")
    assert_right(listing(work.path, pack))
    moved = tree.rename(work.path / "moved")
    assert_right(listing(moved, pack))
    assert_right(listing(work.path, pack, f"--source-map={tree}/src=moved/src",
                         f"--source-map={tree}/include=moved/include"))


def test_a_pack_reaches_nothing_beside_its_binary(work):
    tree = make_tree(work, "gcc", "-ffile-prefix-map={}=.")
    work.analyze("pack", run(tree), "-o", "app.cprof")
    (work.path / "home").mkdir()
    texts = all_reports(work.path / "home", "../app.cprof")
    assert "RIGHT" not in "".join(texts) and f"--source-map {tree}/src={tree}/src" in texts[0]


@pytest.mark.parametrize("compiler, text, reason", [
    ("gcc", OTHER, "is not on line"),
    ("gcc", "\n" + MAIN.replace("RIGHT", "WRONG"), "is not on line"),
    ("clang", MAIN.replace("RIGHT", "WRONG"), "its checksum differs"),
])
def test_another_file_of_the_same_name_is_not_shown(work, compiler, text, reason):
    tree = make_tree(work, compiler, "-ffile-prefix-map={}=.", prefix="{}")
    trace = run(tree)
    shutil.rmtree(tree / "src")
    shutil.rmtree(tree / "include")
    for path in "src/app.c", "app.c":
        backdate(write(work.path / "other" / path, text))
    write(work.path / "other/twice.h", "// WRONG\n" * 9)
    texts = all_reports(work.path / "other", trace)
    assert "WRONG" not in "".join(texts) and reason in texts[0]
    assert not any("other" in path.parts[-3:] and path.exists()
                   for path in lcov_files(work.path / "other", trace))

    rule = re.search(r"--source-map (\S+app.c)", texts[0])[1]
    text = listing(work.path / "other", trace, "--source-map", rule)
    assert "(may not fit) src/app.c" in text and "is not as it was compiled" in text


def test_a_file_that_has_only_main_in_common_is_doubted(work):
    work.run(work.build(write(work.path / "old/main.c", "int main(void) {}\n"), build="gcc -O0"))
    (work.path / "old/main.c").unlink()
    backdate(write(work.path / "main.c", "int main(void) { return 1; }\n"))
    for text in all_reports(work.path, "trace.bin"):
        assert "main.c was found by its name alone, so it may be another file" in text


def test_two_binaries_may_mean_two_files_by_one_path(work):
    library, program = Workspace(work.path / "library"), Workspace(work.path / "program")
    write(library.path / "util.c", "\n\nvoid help(void) {} // of the library\n")
    write(program.path / "util.c", "void help(void);\nint main(void) { help(); } // of main\n")
    for place, output, flags in [(library, "libutil.so", ["-shared", "-fPIC"]),
                                 (program, "app", [library.path / "libutil.so"])]:
        place.build(place.path / "util.c", f"-ffile-prefix-map={place.path}=.", *flags,
                    build="gcc -O0", output=output)
    program.run("./app")
    for text in all_reports(program.path, "trace.bin"):
        assert "of the library" in text and "of main" in text and not re.search(DOUBTS, text)


@pytest.mark.parametrize("flags", [[], ["-ffile-prefix-map={}=."]])
def test_a_file_that_is_newer_than_its_binary_is_flagged(work, flags):
    tree = make_tree(work, "gcc", *flags, prefix="{}")
    for path in "src/app.c", "include/twice.h":
        backdate(tree / path)
    os.utime(tree / "build/app")
    assert_right(listing(tree, run(tree)))

    write(tree / "src/app.c", "// One more line.\n" + MAIN)
    os.utime(tree / "build/app", ns=((tree / "src/app.c").stat().st_mtime_ns - 1,) * 2)
    trace, pack = run(tree), work.path / "app.cprof"
    work.analyze("pack", trace, "-o", pack)
    for text in (*all_reports(tree, trace), listing(tree, pack),
                 Workspace(tree).analyze("--format=lcov", trace).stderr,
                 Workspace(tree).analyze("--format=html", pack).stderr):
        assert "src/app.c is newer than app, and is not as it was compiled" in text


@pytest.mark.parametrize("compiler, is_flagged", [("gcc", True), ("clang", False)])
def test_only_a_checksum_clears_a_newer_file(work, compiler, is_flagged):
    tree = make_tree(work, compiler)
    backdate(tree / "build/app")
    assert ("app.c is newer than app, so" in listing(tree, run(tree))) == is_flagged


def test_a_pack_without_dates_goes_by_the_run(work):
    tree = make_tree(work, "gcc")
    work.analyze("pack", run(tree), "-o", "new.cprof")
    pack = pack_writer.decode((work.path / "new.cprof").read_bytes())
    del pack["modules"]["built_unix_ns"]
    (work.path / "old.cprof").write_bytes(pack_writer.encode(pack))
    assert_right(listing(work.path, "old.cprof"))
    later = (work.path / "old.cprof").stat().st_mtime_ns + HOUR_NS
    os.utime(tree / "src/app.c", ns=(later, later))
    assert "app.c changed after the run" in listing(work.path, "old.cprof")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_lines_are_numbered_as_the_compiler_numbers_them(work, compiler):
    """Each kind of line end is before a call that prints its own line's number."""
    ends = ["\n", "\r\n", "\r", "\r\r\n", "\n\r", "\f\n", "\r"]
    source = write(work.path / "ends.c", "\xef\xbb\xbfint printf(const char *, ...); "
                   'void say(int line) { printf("%d ", line); }\rint main(void) {'
                   + "".join(f"{end}\tsay(__LINE__); /* caf\xe9 */" for end in ends) + "\r}")
    lines = work.run(work.build(source, build=f"{compiler} -O0")).stdout.split()
    text, page, _ = all_reports(work.path, "trace.bin")
    assert re.findall(r" 1 (\d+) say\(__LINE__\); /\* caf\\xe9 \*/", text) == lines
    assert " 1 int printf" in text and not re.search(DOUBTS, text)
    (block,) = [file["blocks"][0] for file in json.loads(page) if file["path"] == str(source)]
    assert [str(number) for number, line in enumerate(block["lines"], 1)
            if line.rstrip() == "    say(__LINE__); /* caf\\xe9 */"] == lines
    assert block["lines"][0].startswith("int printf")


@pytest.mark.parametrize("compiler", ["gcc -g", "clang -g -save-temps", "clang -gline-tables-only"])
def test_functions_that_macros_define_raise_no_doubt(work, compiler):
    source = write(work.path / "macros.c", """\
#define DEFINE(name) void make_##name(void) {}
#define renamed other_name
#define ONE_MORE DEFINE(z)
/* It defines:
void make_x(void)
*/
DEFINE(x)
DEFINE(
    y)
ONE_MORE
void renamed(void) {}
int main(void)
{
    make_x(), make_y(), make_z();
    renamed();
}
""")
    work.run(*compiler.split(), "-finstrument-functions", source, *SEARCH, "-lcprof")
    work.run("./a.out")
    text = listing(work.path, "trace.bin")
    assert "ONE_MORE" in text and not re.search(DOUBTS, text)


@pytest.mark.parametrize("compiler", ["g++", "clang++"])
def test_the_standard_librarys_headers_raise_no_doubt(work, compiler):
    """Without checksums, and with every function that was compiled as evidence."""
    source = write(work.path / "containers.cc", """\
#include <deque>
#include <list>
#include <unordered_map>
#include <vector>
int main()
{
    std::vector<int>().reserve(9);
    std::deque<int>().emplace_back(1);
    std::list<int> list(1);
    list.erase(list.begin());
    return std::unordered_map<int, int>()[0];
}
""")
    work.run(compiler, "-std=c++14", "-gdwarf-4", "-finstrument-functions", source, *SEARCH,
             "-lcprof")
    work.run("./a.out")
    done = work.analyze("--format=lcov", "trace.bin")
    assert "vector.tcc" in done.stdout and not re.search(DOUBTS, done.stderr)
