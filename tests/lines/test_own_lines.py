"""Reports lead to the user's own line, through inlined code and through libraries."""
import re

import pytest

from support.shop import BASKET_BYTES, line, place, record_shop
from support.views import rows, view
from support import PREFIX

BYTES = ("--metric", "alloc_bytes")
ALLOCATES = place("allocates", "basket.h")


def bytes_by_line(profile, function):
    return {(row["file"].rpartition("/")[2], row["line"]): row["alloc_bytes"]
            for row in profile.data["lines"] if row["function"] == profile[function]["id"]}


def test_an_allocation_is_on_the_innermost_line_outside_system_headers(shop):
    record_shop(shop, "--heap", rounds=0)
    shop.analyze("pack", "trace.bin", "-o", "shop.cprof")
    for source in ("trace.bin", "shop.cprof"):
        def lines(*options):
            return bytes_by_line(shop.profile(source, *options), "stock")

        assert lines() == {("basket.h", line("allocates", "basket.h")): BASKET_BYTES}
        assert lines("--hide", "add_to") == {("shop.cc", line("adds")): BASKET_BYTES}
        assert lines("--hide", "fill") == lines()
        assert lines("--hide", "add_to", "--hide", "fill") == {
            ("shop.cc", line("fills much")): 1000 * 24, ("shop.cc", line("fills little")): 10 * 24}
    assert shop.profile("trace.bin", "--hide", "add_to").data["warnings"] == []
    for name in ("functions", "tree", "bottom-up"):
        assert any(row.endswith(f"stock at {ALLOCATES}")
                   for row in rows(view(shop, name, *BYTES))), name
    assert rows(view(shop, "lines", *BYTES))[1].endswith(f"stock {ALLOCATES}")


def test_a_copy_is_on_the_line_that_makes_it(shop):
    record_shop(shop, rounds=200)
    profile = shop.profile()
    main_id = profile["main"]["id"]
    copiers = [function for function in profile.functions if "_M_copy" in function["name"]]
    assert copiers
    sites = [site["line"] for edge in profile.data["edges"] for site in edge["call_sites"]
             if edge["caller"] == main_id and profile.functions[edge["callee"]] in copiers]
    assert sites == [line("copies")]
    for function in copiers:
        lead = function["own_line"]
        assert (lead["function"], lead["line"]) == (main_id, line("copies"))
        assert lead["value"] == function["self_cpu_ns"]
    for name in ("functions", "bottom-up", "callers"):
        top = rows(view(shop, name, "--metric", "calls", "--function", "_M_copy"))[1]
        assert top.endswith(f"from {place('copies')}"), name


def test_the_clocked_time_of_hidden_functions_stays_on_the_line_of_their_call(shop):
    record_shop(shop, rounds=200)
    assert rows(view(shop, "lines", "--hide", "^std::"))[1].endswith(f"main {place('copies')}")
    hidden = shop.profile("trace.bin", "--hide", "^std::")
    assert hidden["main"]["own_line"]["line"] == line("copies")
    assert hidden["main"]["own_line"]["value"] <= hidden["main"]["self_cpu_ns"]


@pytest.mark.parametrize("columns", [60, 80, 100])
def test_a_narrow_report_never_shows_a_caller_s_line_as_the_function_s_own(shop, columns):
    record_shop(shop, rounds=200)
    table = view(shop, "functions", "--function", "_M_copy", COLUMNS=columns).split("\n\n")[0]
    for row in table.splitlines()[1:]:
        assert len(row) <= columns
        assert row.endswith(f"from {place('copies')}") or (columns < 80 and ":" not in row[-4:])


def test_lines_by_calls_and_by_clocked_time(shop):
    record_shop(shop, rounds=200)
    profile = shop.profile()
    by_calls = rows(view(shop, "lines", "--metric", "calls", "--limit", 0))
    assert by_calls[1].endswith(f"main {place('copies')}")
    assert f"1 0.0% main {place('stocks')}" in by_calls
    counts = [int(row.split()[0].replace(",", "")) for row in by_calls if re.search(r":\d+$", row)]
    roots = sum(edge["calls"] for edge in profile.data["edges"] if edge["caller"] is None)
    tail_calls = sum(site["calls"] for edge in profile.data["edges"] for site in edge["call_sites"]
                     if edge["caller"] is not None and not site["line"])
    assert 0 <= profile.data["calls"] - roots - sum(counts) <= tail_calls
    by_time = " ".join(rows(view(shop, "lines")))
    assert place("copies") in by_time and "has no line: clocked calls" in by_time


@pytest.mark.parametrize("timing", [["--light"], ["--time", "samples"]], ids=["light", "samples"])
def test_samples_in_libraries_are_on_the_line_that_led_there(shop, timing):
    record_shop(shop, *timing, rounds=60_000)
    top = rows(view(shop, "lines"))[1]
    assert top.endswith(f"main {place('copies')}") and float(re.search(r"([\d.]+)%", top)[1]) > 80
    assert sum(row.endswith(f"from {place('copies')}")
               for row in rows(view(shop, "functions"))[1:4]) >= 2
    inner = view(shop, "lines", "--inlines", "--limit", 0)
    assert re.search(r"(stl_tree|new_allocator|basic_string)\.(h|tcc):\d+", inner)


def test_the_first_report_adds_up_a_copy_s_functions_on_its_line(shop):
    record_shop(shop, rounds=2000)
    profile = shop.profile()
    of_copy = [function for function in profile.functions
               if function.get("own_line", {}).get("line") == line("copies")]
    assert len(of_copy) > 1
    listed = rows(view(shop, "functions").partition("Hot line\n")[2].partition("\n\n")[0])
    assert listed[0].endswith(f"main {place('copies')}")
    assert listed == rows(view(shop, "lines"))[1:len(listed) + 1]
    assert all(float(re.search(r"([\d.]+)%", row)[1]) >= 5 for row in listed)


def test_a_line_has_the_doubt_of_the_function_that_it_calls(shop):
    record_shop(shop, rounds=200)
    for name in ("_M_copy", "_M_erase"):
        marks = [re.match("[~>]?", rows(view(shop, kind, "--function", name))[1])[0]
                 for kind in ("functions", "lines")]
        assert marks[0] == marks[1], name


def test_a_line_that_is_inlined_into_two_functions_has_its_whole_share(work):
    (work.path / "twice.cc").write_text("""#include <vector>
        static inline void grow(std::vector<int> &to, int count) { to.resize(count); }
        [[gnu::noinline]] void little(std::vector<int> &to) { grow(to, 100); }
        [[gnu::noinline]] void much(std::vector<int> &to) { grow(to, 300); asm(""); }
        int main() { std::vector<int> one, other; little(one); much(other); }""")
    work.run(PREFIX / "bin/cprof-c++", "-O2", "-fno-optimize-sibling-calls", "twice.cc")
    work.run(PREFIX / "bin/cprof", "run", "--heap", "./a.out")
    profile = work.profile("trace.bin", *BYTES)
    (function,) = [each for each in profile.functions if "_M_default_append" in each["name"]]
    lead = function["own_line"]
    assert (lead["line"], lead["value"], lead["function"]) == (2, 1600, profile["much"]["id"])
