"""Finding one's way in the HTML page and the SVG: zooming, searching, metrics and Back."""
from support.browsers import check_in_browsers, check_page
from support.exports import write_comparison
from support.readers import svg_frames
from support.trace_writer import (CODE, EMIT, HEAP, LEX, MAIN, NAMED, PARSE, Trace, compiler_trace,
                                  counters, named, tree_trace)


def test_finding_the_way_in_the_page(work):
    trace = Trace(probes=2)
    thread = trace.thread()
    main = thread.call(0, MAIN, counters(1, 100_000, 1_400_000))
    parse = thread.call(main, PARSE, counters(1, 0, 400_000))
    thread.call(parse, LEX, counters(1, 400_000))
    for site in 1, 2, 3:
        emit = thread.call(main, EMIT, counters(1, 100_000, 300_000), site=site)
        thread.call(emit, LEX, counters(1, 200_000))
    thread.row(parse, HEAP, 1, 3072, 0, 0, 0, 0)
    thread.row(emit, HEAP, 5, 1024, 0, 0, 0, 0)
    trace.thread(name=b"other").call(0, 0xe, counters(1, 100_000))
    trace.write(work)
    check_page(work, "navigation.profile")


def test_the_cursor_finds_a_selection_far_below(work):
    trace = Trace()
    thread = trace.thread()
    for depth in range(80):
        thread.call(depth, 0x100 + depth, counters(1, 1000 * (depth == 79), 1000))
    trace.write(work)
    check_page(work, "navigation.deep", last=named(0x100 + 79), caller=named(0x100 + 78))


def check_searches(work, *arguments, **expected):
    """`searches` gives the share that each text matches, in the page and the SVG alike."""
    work.analyze(*arguments, "-o", "flame.svg")
    check_page(work, "navigation.searches", *arguments, **expected)


def test_the_page_and_the_svg_search_alike(work):
    long_name = "db::Index<" + "Wide, " * 60 + "int>::probe"
    names = ["db::Table<int>::add", "db::Table<int>::add_all", "ui::pad", "Row::operator[]",
             "Row::operator<<", long_name, "operator new"]
    trace = Trace()
    thread = trace.thread()
    main = thread.call(0, MAIN, counters(1, 873_000, 1_000_000))
    for power, name in enumerate(names):
        thread.call(main, trace.given_name(CODE, name.encode()), counters(1, 1000 << power),
                    flags=NAMED)
    trace.write(work)
    searches = {"add": 3, " ADD  ": 3, "^add": 3, "^add$": 1, "^ad$": 0, "^Table::add$": 1,
                "db::Table::add": 3, "^db::": 35, "^(pad|probe)$": 36, "ad$": 4, "int": 0,
                "Wide": 0, "<Wide": 32, "Table<int>": 3, "operator[]": 8, "^operator<<$": 16,
                "operator new ": 64, "(": 0, "all$": 2}
    check_searches(work, "trace.bin",
                   searches={text: f"{share / 10:.1f}%" for text, share in searches.items()})


def test_a_search_finds_each_label_that_a_frame_shows(work):
    method = "insert_unless_it_is_present"
    trace = Trace()
    thread = trace.thread()
    for scope in "HashedDictionary", "SortedDictionary", "(anonymous namespace)::Table<db::Row>":
        name = f"storage::detail::{scope}::{method}"
        thread.call(0, trace.given_name(CODE, name.encode()), counters(1, 1000), flags=NAMED)
    trace.write(work)
    frames = svg_frames(work.analyze("--format=flamegraph", "trace.bin").stdout)[1:]
    forms = [form for frame in frames for form in frame.get("data-compact").split("\n")]
    assert any(form not in frames[0].get("data-label") for form in forms[:3])
    # A form that is no more than the method's name is in all three labels.
    check_searches(work, "trace.bin", searches={
        form: "100.0%" if method.startswith(form.rstrip(".")) else "33.3%" for form in forms})


def test_a_search_counts_frames_that_the_svg_leaves_out(work):
    trace = tree_trace(30_000, functions=300, fan_out=9)
    thread = trace.thread()
    for depth in range(600):
        thread.call(depth, 0x9000 + depth % 550, counters(1, 3000, 3000 * (600 - depth)))
    trace.write(work)
    stacks = [line.rsplit(" ", 1)
              for line in work.analyze("--format=folded", "trace.bin").stdout.splitlines()]
    whole = sum(int(value) for _, value in stacks)

    def share(text):
        return f"{100 * sum(int(value) for stack, value in stacks if text in stack) / whole:.1f}%"

    check_searches(work, "trace.bin", partly=True,
                   searches={text: share(text) for text in (named(0x9000 + 520), "0x22", "0x1a")})
    assert len(svg_frames((work.path / "flame.svg").read_text())) <= 10_001


def test_a_search_of_a_comparison_gives_both_sides(work):
    write_comparison(work)
    searches = {"0xc": "53.2% → 69.5%", "0xd": "6.6% → 0.0%", "0x[be]": "79.8% → 91.2%"}
    check_searches(work, "diff", "old", "new", searches=searches, comparison=True)


def test_the_controls_of_a_deep_svg_stay_in_view(work):
    trace = compiler_trace()
    thread = trace.thread()
    for depth in range(200):
        thread.call(depth, 0x100 + depth, counters(1, 500_000 * (depth == 199), 500_000))
    trace.write(work)
    work.analyze("trace.bin", "-o", "flame.svg")
    check_in_browsers(work.path / "flame.svg", "flamegraph.deep", last=named(0x100 + 199))
