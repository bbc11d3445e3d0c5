"""Traces with chosen figures, at real addresses of programs/analyzer/kitchen.c."""
import re

from support import TESTS
from support.trace_writer import BY_PERF, SAMPLES, Trace, counters, open_call

SOURCE = TESTS / "programs/analyzer/kitchen.c"
MS = 10**6


def line_of(comment):
    (number,) = [number for number, text in enumerate(SOURCE.read_text().splitlines(), 1)
                 if text.endswith("// " + comment)]
    return number


class Kitchen:
    def __init__(self, work, *flags):
        self.path = work.build(SOURCE, "-Wl,--build-id=0x12345678", *flags, build="gcc -O0",
                               hooks=(), link=(), output="kitchen")
        listing = work.run("objdump", "-dl", self.path).stdout
        self.starts = {name: int(address, 16)
                       for address, name in re.findall(r"^(\w+) <(.*)>:$", listing, re.M)}
        lines = re.findall(r"kitchen\.c:(\d+).*\n(?:inlined.*\n)* +(\w+):", listing)
        self.lines = {int(line): int(address, 16) for line, address in reversed(lines)}

    def at(self, comment):
        return self.lines[line_of(comment)]

    def trace(self, **fields):
        trace = Trace(start_unix_ns=2**62, **fields)
        trace.module(bytes(self.path), b"\x12\x34\x56\x78")
        return trace

    def call(self, thread, parent, name, values, comment=None, **fields):
        start = self.starts[name]
        return thread.call(parent, start, values, module=1, hook=start + 1,
                           site=self.at(comment) + 1 if comment else 0, **fields)

    def timed(self):
        """100 ms in all."""
        trace = self.trace()
        thread = trace.thread(last=100 * MS, cpu_ns=25 * MS)
        main = self.call(thread, 0, "main", counters(1, 10 * MS, 100 * MS))
        cook = self.call(thread, main, "cook", counters(2, 20 * MS, 80 * MS, 30 * MS, 50 * MS),
                         "main cooks")
        self.call(thread, cook, "chop", counters(10, 45 * MS, 45 * MS, MS, 9 * MS), "cook chops")
        self.call(thread, cook, "rinse", counters(30, 15 * MS), "cook rinses")
        self.call(thread, main, "chop", counters(5, 10 * MS), "main chops")
        return trace

    def sampled(self, unit=MS, cpu_ns=110 * MS, sampler=BY_PERF, **fields):
        """100 units in the program, where rinse has no hooks, and 10 in the hooks."""
        trace = self.trace(timing=SAMPLES, **fields)
        thread = trace.thread(cpu_ns=cpu_ns, sampler=sampler, samples=110,
                              sampled_overhead=10 * unit)
        main = self.call(thread, 0, "main", open_call(0))
        cook = self.call(thread, main, "cook", open_call(0, 2), "main cooks")
        chop = self.call(thread, cook, "chop", open_call(0, 10), "cook chops")
        thread.sample(chop, self.at("in chop"), 39 * unit, 1)
        thread.sample(cook, self.starts["chop"], unit, 1)  # before its entry hook
        thread.sample(cook, self.at("in cook"), 9 * unit, 1)
        thread.sample(cook, self.at("in stir"), 16 * unit, 1)
        rinsing = thread.sample(cook, self.at("cook rinses"), 0, 1)
        rinse = thread.sample(rinsing, self.at("in rinse"), 25 * unit, 1)
        thread.sample(rinse, 0x7000, 2 * unit)
        thread.sample(rinse, 0x7100, 3 * unit)
        thread.sample(cook, self.starts["rand@plt"], 5 * unit, 1)
        return trace
