"""The page of a comparison says what the text report does, and leads to the same lines."""
import random
import re

import pytest

from support import PREFIX, TESTS
from support.browsers import check_in_browsers, check_page
from support.comparisons import line_of, record_both, two_builds
from support.trace_writer import MAIN, START_UNIX_NS, Trace, counters, named

NOTES = ("Waiting", "Noise", "Speed", "Added", "Vanished", "Signature")


def read_report(work, *arguments, status):
    """Each row's Cause, Self, Total, Calls, function and origin; and the labelled paragraphs."""
    text = work.analyze("diff", *arguments, "--limit=0", COLUMNS=900, status=status).stdout
    header, table = text.split("\n\n")[:2]
    heading, *lines = table.split("\n")
    rows = []
    for cells in (re.split(r"  +", line.strip()) for line in lines):
        if re.match("(from|in) ", cells[0]):
            rows[-1][5] = f"{cells[0].split()[0]} {cells[1]}" if cells[1:] else ""
            continue
        row = dict(zip(heading.split(), cells))
        rows.append([row["Cause"], row.get("Self", row["Calls"]), row["Total"], row["Calls"],
                     row["Function"], ""])
    notes = [" ".join(line.split()) for line in text.splitlines()
             if line.startswith((*NOTES, "Gate"))]
    gates = [note for note in notes if note.startswith("Gate") and "' passed" not in note]
    return {"rows": rows, "notes": [note for note in notes if note not in gates], "gates": gates}


def check_against_text(work, metrics, *arguments, status=0, sorted_by="own"):
    work.analyze("diff", *arguments, "-o", "page.html", status=status)
    reports = {metric: read_report(work, *arguments, f"--metric={metric}", status=status)
               for metric in metrics}
    check_in_browsers(work.path / "page.html", "comparison.agreesWithText", reports=reports,
                      sortedBy=sorted_by)
    return reports


def test_every_metric_of_a_real_program(work):
    for side, flags in [("old", []), ("new", ["-DCOPY"])]:
        work.run(PREFIX / "bin/cprof-c++", "-O0", *flags, "-o", side,
                 TESTS / "programs/analyzer/diff/copies.cc")
        work.run(PREFIX / "bin/cprof", "run", "-o", f"{side}.bin", "--", f"./{side}")
    reports = check_against_text(work, ["cpu", "calls", "time"], "old.bin", "new.bin",
                                 "--fail-if=calls>1%", "--fail-if=main:calls>0", status=3)
    assert "Signature changed in weigh" in reports["cpu"]["notes"]
    assert len(reports["cpu"]["gates"]) == 1 and reports["cpu"]["rows"][0][5]


def write_noisy_runs(work):
    """The machine slows by 30%. Function 1 has a few more calls, whose time is lost in its noise;
    2 doubles, 3 falls to a third, and 100 to 119 are as they were."""
    chance = random.Random(1)
    for number in range(10):
        is_new = number >= 5
        trace = Trace(run=number + 1, pid=number + 1, start_unix_ns=START_UNIX_NS + number * 10**9)
        thread = trace.thread()
        main = thread.call(0, MAIN, counters(1, 0))
        times = {1: 50 * chance.uniform(0.5, 1.5), 2: 40 * (1 + is_new), 3: 200 / (1 + 2 * is_new)}
        times |= {100 + each: 5 + each / 2 for each in range(20)}
        for address, time in times.items():
            time *= (1.3 if is_new else 1) * chance.uniform(0.98, 1.02)
            thread.call(main, address, counters(100 + (address == 1) * is_new, int(time * 10**6)))
        (work.path / ("old", "new")[is_new]).mkdir(exist_ok=True)
        trace.write(work, f"{('old', 'new')[is_new]}/{number}.bin")


@pytest.mark.parametrize("options, sorted_by", [
    ([], "own"), (["--sort=total", "--min-share=3"], "total")])
def test_noise_drift_order_and_least_share(work, options, sorted_by):
    write_noisy_runs(work)
    report = check_against_text(work, ["time"], "old", "new", *options, sorted_by=sorted_by)["time"]
    rows = {row[4]: row for row in report["rows"]}
    assert any(note.startswith("Speed") for note in report["notes"])
    assert [cell[0] for cell in rows[named(1)][:4]] == ["~", "~", "~", "+"]
    assert (named(100) in rows) == (not options)
    picture = work.analyze("diff", "old", "new", "--format=flamegraph", *options).stdout
    assert (f"<title>{named(100)}" in picture) == (not options)


def test_the_page_leads_to_the_line_that_changed(work, tmp_path_factory):
    record_both(work, two_builds(tmp_path_factory, "call_sites.c", "cprof-cc"), "")
    check_page(work, "comparison.changedLines", "diff", "old.bin", "new.bin",
               added=line_of("call_sites.c", "added"), removed=line_of("call_sites.c", "removed"),
               vanished=line_of("call_sites.c", "vanishes"))
