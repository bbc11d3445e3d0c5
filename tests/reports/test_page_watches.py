"""The page's watched functions: their histograms, their slowest calls, and those calls' graphs."""
import re

import pytest

from support import PREFIX, TESTS
from support.browsers import check_in_browsers, check_page
from support.hostile_names import AS_TEXT, HOSTILE
from support.pack_writer import encode

PACK = "watched.cprof"
MS = 1_000_000
TIMELINE = 1


class WatchedPack:
    """A pack in which main, whose path is 0, calls the watched functions."""

    def __init__(self):
        self.strings, self.tables, self.functions = [], {}, {}
        self.add("processes", command="./app", image_id=7, wall_ns=1000, topics=TIMELINE,
                 has_timeline=1, is_watching=1)
        self.add("threads", process=0, name="worker", tid=9)
        self.add("timeline_limits", start_unix_ns=0, depth=2**63 - 1)
        self.path(-1, "main", 1, 1000)

    def add(self, table, **cells):
        rows = self.tables.setdefault(table, [])
        for name, cell in cells.items():
            if isinstance(cell, str | bytes):
                cells[name] = len(self.strings)
                self.strings.append(cell.encode() if isinstance(cell, str) else cell)
        rows.append(cells)
        return len(rows) - 1

    def path(self, parent, name, calls, time):
        self.functions[name] = self.add("functions", name=name, symbol=name, signature=name)
        path = self.add("paths", parent=parent, function=self.functions[name])
        self.add("tallies", thread=0, path=path)
        self.add("values", time=time, calls=calls)
        self.add("edges", thread=0, caller=parent, callee=path, calls=calls)
        return path

    def durations(self, name, counts, **more):
        """`counts` is by duration."""
        key = {"process": 0, "function": self.functions[name]}
        total = sum(ns * count for ns, count in counts.items())
        self.add("durations", **key, entries=sum(counts.values()), sum_ns=total, total_ns=total,
                 min_ns=min(counts), **more)
        for ns, count in sorted(counts.items()):
            shift = max(ns.bit_length() - 8, 0)
            self.add("duration_bins", **key, bucket=128 * shift + (ns >> shift), count=count,
                     greatest_ns=ns)

    def watch(self, name, **more):
        self.add("watches", process=0, function=self.functions[name], **more)

    def slow_call(self, path, ns, parts=None, **more):
        """Each of `parts` is a path, its calls and its self time."""
        key = {"process": 0, "function": self.tables["paths"][path]["function"], "thread": 0,
               "duration_ns": ns, "entered_unix_ns": 1500 * MS}
        self.add("slow_calls", **key, path=path, has_parts=int(parts is not None),
                 **{"arguments": -1, "result": -1, **more})
        for part, calls, self_ns in parts or []:
            self.add("slow_call_parts", **key, path=part, calls=calls, self_ns=self_ns)

    def write(self, work):
        tables = {table: {name: [row.get(name, 0) for row in rows] for name in set().union(*rows)}
                  for table, rows in self.tables.items()}
        (work.path / PACK).write_bytes(encode({"strings": self.strings, **tables}))


def write_server(work):
    """A million calls of handle spend 1 us in parse. Five slow ones each show something else."""
    pack = WatchedPack()
    handle = pack.path(0, "handle", 1_000_005, 119 * MS)
    parse = pack.path(handle, "parse", 1_000_001, 1020 * MS)
    rehash = pack.path(handle, "rehash", 300, 80 * MS)
    pack.watch("handle", calls_without_room=7, calls_without_end=2)
    pack.durations("handle", {1000: 900_000, 1100: 100_000, 100 * MS: 1,
                              **{each * MS: 1 for each in (40, 30, 25, 24)}})
    pack.slow_call(handle, 100 * MS, [(handle, 1, 0), (parse, 1, 20 * MS), (rehash, 300, 80 * MS)],
                   arguments=b"</script><!--" + HOSTILE, result="-1", knows_waits=1,
                   blocked_ns=10 * MS, preempted_ns=MS)
    pack.slow_call(handle, 40 * MS, [(handle, 0, 40 * MS)], is_sampled=1, samples=3)
    pack.slow_call(handle, 30 * MS, [(-1, 0, 30 * MS)], is_sampled=1)
    pack.slow_call(handle, 25 * MS, [], is_open=1)
    pack.slow_call(handle, 24 * MS)

    jump = pack.path(0, "jump", 100, MS)
    pack.watch("jump")
    pack.durations("jump", {2000: 20, 5000: 18, 9000: 2}, short_calls=60, short_ns=2000,
                   has_cut_calls=1, least_cut_ns=9000)
    pack.slow_call(jump, 9000, [(jump, 1, 9000)], is_cut=1)

    pack.path(0, "dropped", 4, MS)
    pack.watch("dropped", calls_in_hooks=4)
    pack.path(0, "unwatched", 1, MS)
    pack.durations("unwatched", {MS: 1})
    pack.write(work)


def percentiles_in_text(work, name):
    report = work.analyze(PACK, "--view=percentiles", f"--function={name}").stdout
    row = next(line for line in report.splitlines() if re.search(rf"s  {name}\b", line))
    figures = re.findall(r"(?:[<~]|>=?)?[\d.]+ \w?s", row)[-4:]
    return [re.sub(">=?", "≥", each).replace("us", "µs") for each in figures]


def test_durations_and_slow_calls(work):
    write_server(work)
    percentiles = {name: percentiles_in_text(work, name) for name in ("handle", "jump")}
    check_page(work, "watches.ofAServer", PACK, "--keep-arguments", percentiles=percentiles,
               values=f"</script><!--{AS_TEXT} → -1")


def test_values_need_consent(work):
    write_server(work)
    work.analyze(PACK, "-o", "page.html")
    assert "u003c!--" not in (work.path / "page.html").read_text()


def test_the_page_stays_small(work):
    pack = WatchedPack()
    for number in range(2000):
        name, ns = f"f{number}", 1000 * MS - number
        path = pack.path(0, name, 20, 20 * ns)
        callees = [pack.path(path, f"g{each}", 1, MS // 10) for each in range(5000 * (number == 0))]
        pack.watch(name)
        pack.durations(name, {ns: 20})
        for rank in range(20 if number < 200 else 1):
            parts = [(callee, 1, MS // 10) for callee in callees if rank == 0]
            pack.slow_call(path, ns - rank, [(path, 1, ns - rank - len(parts) * MS // 10), *parts])
    pack.write(work)
    work.analyze(PACK, "-o", "page.html")
    assert (work.path / "page.html").stat().st_size < 2_000_000
    check_in_browsers(work.path / "page.html", "watches.withLimits")


@pytest.mark.parametrize("options", [[], ["--light"]], ids=["default", "light"])
def test_a_real_run(work, options):
    work.run(PREFIX / "bin/cprof-cc", "-O2", "-g", TESTS / "programs/exports/watched_requests.c",
             "-o", "requests")
    work.run(PREFIX / "bin/cprof", "run", *options, "--watch", "handle", "--", "./requests")
    check_page(work, "watches.ofARealRun", "trace.bin", "--keep-arguments", light=bool(options))
