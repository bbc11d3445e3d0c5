"""--inlines, and the chains of inlined calls in packs and in pprof's export."""
import re
from collections import Counter

import pytest

from support import PREFIX, TESTS
from support.pack_writer import encode, small_pack
from support.readers import pprof
from support.shop import BASKET_BYTES, SOURCES, line, record_shop
from support.views import view

BYTES = ("--metric", "alloc_bytes")
STACK = "main;stock;fill;add_to;"


def folded(work, *arguments):
    text = work.analyze("--format", "folded", *arguments).stdout
    return {stack: int(value) for stack, _, value in
            (row.rpartition(" ") for row in text.splitlines())}


def below(stacks, start):
    return sum(value for stack, value in stacks.items() if f"{stack};".startswith(start))


def test_inlined_functions_are_frames(shop):
    record_shop(shop, "--heap")
    shop.analyze("pack", "trace.bin", "-o", "shop.cprof")
    stacks = folded(shop, "trace.bin", "--inlines", *BYTES)
    assert below(stacks, STACK) == below(stacks, "main;stock;") == BASKET_BYTES
    assert stacks == folded(shop, "shop.cprof", "--inlines", *BYTES)
    assert sum(stacks.values()) == sum(folded(shop, "trace.bin", *BYTES).values())

    profile = shop.profile("trace.bin", "--inlines", *BYTES)
    fill = profile["fill"]
    assert fill["inlined"] and not fill["counted"] and not profile["stock"]["inlined"]
    assert (fill["alloc_bytes"], fill["total_alloc_bytes"]) == (0, BASKET_BYTES)
    assert {site["line"]: site["total_alloc_bytes"] for edge in profile.data["edges"]
            if edge["callee"] == fill["id"] for site in edge["call_sites"]} == {
                line("fills much"): 1000 * 24, line("fills little"): 10 * 24}


def test_filters_name_inlined_functions(shop):
    record_shop(shop, "--heap")

    def stacks(*filters):
        return folded(shop, "trace.bin", "--inlines", *BYTES, *filters)

    assert sum(stacks("--focus", "add_to").values()) == BASKET_BYTES
    assert below(stacks("--ignore", "fill"), "main;stock;") == 0
    assert stacks("--focus", "fill", "--hide", "fill|^std::|^__gnu_cxx::") == {
        "main;stock;add_to": BASKET_BYTES}
    for option in ("--focus", "--function"):
        error = shop.analyze("trace.bin", option, "add_to", status=1).stderr
        assert "only inlined functions. --inlines" in error


@pytest.mark.parametrize("timing", ["cycles", "samples", "light"])
def test_inlined_frames_change_no_count_and_no_total(shop, timing):
    record_shop(shop, "--time", timing, rounds=3000, turns=100_000_000 * (timing != "cycles"))
    plain, inlined = shop.profile(), shop.profile("trace.bin", "--inlines")

    def called(profile):
        return Counter((function["symbol"], function["calls"], function["total_ns"])
                       for function in profile.functions if not function["inlined"])

    assert called(plain) == called(inlined)
    assert plain.data["total_ns"] == inlined.data["total_ns"]
    assert plain.data["total_cpu_ns"] == inlined.data["total_cpu_ns"]
    # The calls that inlined code makes are its own.
    assert not any(caller == "main" and "_M_copy" in callee and calls > 0
                   and not any(each["inlined"] and each["name"] == callee
                               for each in inlined.functions)
                   for (caller, callee), calls in inlined.edges.items())
    if timing == "cycles":
        assert all(each["total_is_lower_bound"] for each in inlined.functions if each["inlined"])
        assert "> A lower bound: an inlined function" in view(shop, "tree", "--inlines")
        assert "A lower bound: an inlined" in shop.analyze(
            "trace.bin", "--inlines", "--format", "flamegraph").stdout
    else:
        assert inlined["spin"]["total_ns"] > 0.9 * plain["wait_in_line"]["total_ns"] > 0
        assert inlined["spin"]["self_cpu_ns"] == inlined["spin"]["self_ns"] > 0
        assert not inlined["spin"]["total_is_lower_bound"]


@pytest.mark.parametrize("timing", ["cycles", "light"])
@pytest.mark.parametrize("build", ["gcc -O2", "clang -O2"])
def test_an_inlined_function_with_hooks_is_one_frame(work, build, timing):
    work.build(SOURCES / "nested.c", build=build)
    work.run(PREFIX / "bin/cprof", "run", "--time", timing, "./prog")
    profile = work.profile("trace.bin", "--inlines")
    assert {pair: calls for pair, calls in profile.edges.items() if "leaf" in pair} == {
        ("unhooked", "leaf"): 7}
    assert profile.edges["main", "hooked"] == 7 and ("hooked", "unhooked") in profile.edges
    assert not profile["hooked"]["inlined"] and profile["unhooked"]["inlined"]


def test_frames_that_recursion_folds_away_make_a_lower_bound(work):
    work.build(SOURCES / "nested.c")
    work.run(PREFIX / "bin/cprof", "run", "--light", "./prog")
    profile = work.profile("trace.bin", "--inlines")
    assert profile["descend"]["total_is_lower_bound"]
    assert not profile["unhooked"]["total_is_lower_bound"]


def test_a_timeline_is_not_filtered_by_what_it_lacks(shop):
    record_shop(shop, "--timeline")
    assert "stock" in view(shop, "percentiles", "--inlines")
    assert "not on a timeline" in shop.analyze("trace.bin", "--view", "percentiles", "--inlines",
                                               "--focus", "_Rb_tree_impl|map::map", status=1).stderr


def test_holders_and_joined_packs_keep_their_chains(shop):
    for name in ("one", "two"):
        record_shop(shop, "--heap", "-o", f"{name}.bin", rounds=0 if name == "one" else 3)
        shop.analyze("pack", f"{name}.bin", "-o", f"{name}.cprof")
    joined = folded(shop, "two.cprof", "one.cprof", "--inlines", *BYTES)
    assert joined == folded(shop, "one.bin", "two.bin", "--inlines", *BYTES)
    assert below(joined, STACK) == 2 * BASKET_BYTES
    shop.analyze("one.cprof", "--view", "holders", "--inlines")


def test_pprof_always_has_the_inlined_frames(shop):
    record_shop(shop, "--heap")
    shop.analyze("trace.bin", *BYTES, "-o", "shop.pprof")
    text = pprof(shop, "-traces", "-lines", "-unit=B", "shop.pprof")
    (trace,) = [each for each in text.split("-----------+") if f" {1000 * 24}B" in each]
    frames = re.findall(r"(\w+) \S*/(\S+):(\d+)( \(inline\))?$", trace, re.M)
    assert [(name, file, int(number), bool(inline)) for name, file, number, inline in frames[-4:]
            ] == [("add_to", "basket.h", line("allocates", "basket.h"), True),
                  ("fill", "shop.cc", line("adds"), True),
                  ("stock", "shop.cc", line("fills much"), False),
                  ("main", "shop.cc", line("stocks"), False)]
    assert "push_back" in trace


def test_a_pack_without_chains_leads_to_the_outer_end(work):
    pack = small_pack()
    pack["strings"] += [b"/usr/include/c++/12/bits/stl_list.h", b"/src/app.cc", b"time", b"samples"]
    pack["processes"]["timing"] = [6]
    pack["sites"] = {"file": [3, 4], "line": [100, 7]}
    pack["hits"] = {"thread": [0], "path": [1], "site": [0], "own_site": [1], "metric": [5],
                    "weight": [700]}
    (work.path / "old.cprof").write_bytes(encode(pack))
    assert "app.cc:7" in work.analyze("old.cprof", "--view", "lines").stdout
    assert folded(work, "old.cprof", "--inlines") == folded(work, "old.cprof")


@pytest.mark.parametrize("outers", [[0], [1, -1], [-1, *range(255)]],
                         ids=["itself", "later", "too-deep"])
def test_a_chain_that_does_not_end_is_refused(work, outers):
    pack = small_pack()
    pack["inlined_functions"] = {"name": [0]}
    pack["inlinings"] = {"outer": outers, "function": [0] * len(outers)}
    (work.path / "bad.cprof").write_bytes(encode(pack))
    assert "an inlined call" in work.analyze("bad.cprof", status=1).stderr


def test_the_chains_of_a_released_pack_are_still_read(work):
    stacks = folded(work, TESTS / "packs/version-1-chains.cprof", "--inlines", *BYTES)
    assert below(stacks, STACK) == BASKET_BYTES
