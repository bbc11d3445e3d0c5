"""Which lines `--view source` and the page's panel show, and with which figures."""
import re
import shutil

import pytest

from support import PREFIX, SEARCH, TESTS
from support.browsers import check_page
from support.builds import VECTORS_GROW_OUT_OF_LINE, made_once
from support.views import rows, view

PROGRAMS = TESTS / "programs/source"


def line_of(name, comment):
    lines = (PROGRAMS / name).read_text().splitlines()
    (number,) = [number for number, text in enumerate(lines, 1) if text.endswith(comment)]
    return number


def listed_lines(text):
    """The numbers of each function's own lines."""
    column = re.search(r"^(.*Line)  Source$", text, re.M)
    table = text[column.end():].split("\n\n")[0].splitlines()[2:]
    return [int(row[:len(column[1])].split()[-1]) for row in table]


@pytest.mark.parametrize("compiler, name", [("g++", "ends.cc"), ("clang++", "ends.cc"),
                                            ("gfortran", "ends.f90")])
def test_a_function_is_listed_from_its_start_to_its_end(work, compiler, name):
    work.run(compiler, "-g", "-finstrument-functions", PROGRAMS / name, *SEARCH, "-lcprof")
    work.run("./a.out")
    lines = list(enumerate((PROGRAMS / name).read_text().splitlines(), 1))
    starts = {found[1]: number for number, text in lines
              if (found := re.search(r"(?://|!) from (\S+)", text))}
    assert len(starts) > 1
    for pattern, start in starts.items():
        end = line_of(name, f" to {pattern}")
        text = view(work, "source", f"--function={pattern}")
        assert listed_lines(text) == list(range(start, end + 1)), text


@pytest.fixture
def inlining(work, tmp_path_factory):
    def record(place):
        place.run(PREFIX / "bin/cprof-c++", "-O2", *VECTORS_GROW_OUT_OF_LINE,
                  PROGRAMS / "inlining.cc", "-o", "prog")
        place.run(PREFIX / "bin/cprof", "run", "--heap", "--", "./prog")
    shutil.copy(made_once(tmp_path_factory, "source-inlining", record) / "trace.bin", work.path)


def test_inlined_code_counts_on_every_line_that_leads_to_it(work, inlining):
    text = view(work, "source", "--function=^host$", "--metric=alloc_count", COLUMNS=300)
    cells = {found[2]: found[1].split("|") for found in re.finditer(
        r"^(.*) +\d+  .*// (.*)$", as_columns(text), re.M)}
    assert cells == {  # Self, Inlined, Callees, Calls
        "host inlines first": ["1", "", "1", ""], "host allocates": ["1", "", "", ""],
        "host inlines again": ["2", "", "2", ""], "middle inlines": ["", "3", "3", ""],
        "inner allocates": ["", "3", "", ""], "inner calls": ["", "", "3", "3"]}
    assert text.index("host inlines again") < text.index("helpers.h\n") < text.index("inner calls")


def as_columns(text):
    """With a bar between the columns of figures."""
    heading = re.search(r"^.*Line  Source$", text, re.M)[0]
    ends = [0] + [found.end() for found in re.finditer(r"\w+", heading)][:-2]
    return "\n".join("|".join(row[start:end].strip() for start, end in zip(ends, ends[1:]))
                     + " " + row[ends[-1]:].lstrip() for row in text.splitlines())


def test_a_librarys_function_leads_to_the_users_line(work, inlining):
    text = view(work, "source", "--function=_M_realloc_", "--metric=alloc_count")
    line = line_of("inlining.cc", "main grows the vector")
    assert rows(text)[2:4] == [f"Its self value is from inlining.cc:{line}, in main",
                               "numbers.push_back(count); // main grows the vector"]


def test_the_panel_shows_inlined_lines_under_their_own_file(work, inlining):
    check_page(work, "source.inlined", "trace.bin", "--metric=alloc_count")


def test_the_panel_shows_a_long_function_and_says_what_it_cuts(work):
    def filler(count, width):
        return f"    // {'x' * width}\n" * count

    (work.path / "long.c").write_text(
        "void leaf(void) {}\nvoid huge(void)\n{\n" + filler(9000, 990) + "    leaf();\n}\n"
        + "int main(void)\n{\n    huge();\n" + filler(200, 60)
        + f"    for (int i = 0; i < 50; i++) leaf(); // {'hot ' * 300}\n" + filler(100, 60)
        + "} // the end\n")
    work.run(work.build(work.path / "long.c", build="gcc -O0"))
    assert "left out lines of 1 file for want of room" in work.analyze(
        "trace.bin", "--format=html").stderr
    assert listed_lines(view(work, "source", "--function=main")) == list(range(9006, 9311))
    check_page(work, "source.long", "trace.bin", "--metric=calls")
