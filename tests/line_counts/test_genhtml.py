"""genhtml takes the export. lcov 2.3 is stricter than 1.16, so its rules are checked here too."""
import re

import pytest

from support.line_counts import PROGRAMS, build_counting, lcov
from support import BUILDS


def demangled(work, record):
    return dict(zip(record.functions, work.run("c++filt", *record.functions).stdout.splitlines()))


def check_genhtml(work):
    """Returns the records."""
    records = lcov(work)[0]
    for record in records.values():
        names = demangled(work, record) if record.functions else {}
        record.check_reach(passed_over=[name for name in names if "{lambda(" in names[name]])
        assert len({(names[name], line) for name, line in record.starts.items()}) == len(
            set(names.values()))
    work.analyze("trace.bin", "-o", "app.info")
    for options in [], ["--demangle-cpp"]:
        done = work.run("genhtml", "app.info", "-o", "html", *options)
        # lcov 2 remarks on any file that is in the form which lcov 1 can read.
        assert re.fullmatch(r"(.*attempting to derive function end lines.*\n\t.*\n)?", done.stderr)
        for kind in "lines", "functions":
            counts = [count for each in records.values() for count in getattr(each, kind).values()]
            assert f"({sum(map(bool, counts))} of {len(counts)} {kind[:-1]}" in done.stdout
    return records


def test_the_page_names_an_uncalled_method(work):
    build_counting(work, "classes.cc")
    work.run("./prog")
    check_genhtml(work)
    (page,) = (work.path / "html").rglob("classes.cc.func.html")
    assert re.search(r'zoo::Dodo::feed\(\)</a></td>\s*<td class="coverFnLo">0<', page.read_text())


@pytest.mark.parametrize("counts_lines", [True, False], ids=["lines", "functions"])
@pytest.mark.parametrize("build", BUILDS)
def test_uncalled_functions_among_lines_that_ran(work, build, counts_lines):
    if counts_lines:
        build_counting(work, "nested.cc", build=build)
    else:
        work.build(PROGRAMS / "nested.cc", build=build)
    assert work.run("./prog").stdout == "12\n"
    record = check_genhtml(work)["nested.cc"]
    (first,) = [name for name in record.functions if "never_first" in name]
    assert (record.starts[first], record.functions[first]) == (6, 0)
    if build.endswith("-O0"):
        names = demangled(work, record)
        never = [record.functions[name] for name in names if "never_" in name]
        assert never == [0] * 6
        assert sorted(record.functions[name] for name in names if "Twin" in name) == [0, 1]


def test_a_function_with_no_neighbour_that_ran_is_left_out_with_a_warning(work):
    (work.path / "part.h").write_text("auto never = [] { return 1; };\nint id = getpid();\n")
    (work.path / "main.cc").write_text(
        '#include <unistd.h>\nint main() {\n#include "part.h"\nreturn id ? 0 : never(); }\n')
    build_counting(work, work.path / "main.cc")
    work.run("./prog")
    assert check_genhtml(work)["part.h"].functions == {}
    assert "1 uncalled function is left out" in lcov(work)[1]
