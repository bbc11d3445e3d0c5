"""Reads what the timeline's reports say."""
import json
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from support import ANALYZER

MOST_CALLS_COMPARED = 5000
SPLIT = r"#\d|running "


@dataclass
class Call:
    name: str
    category: str
    path: tuple  # the names of the calls around it, then its own
    thread: tuple  # pid and tid
    began: int
    is_new: bool
    caller: str | None
    ended: int = 0
    duration: int = 0
    how: str = ""
    waits: tuple = (0, 0)  # blocked and preempted
    inner: list = field(default_factory=list)

    def shape(self):
        """As in "main(parse(lex lex) emit)"."""
        inner = " ".join(call.shape() for call in self.inner)
        return f"{self.name}({inner})" if inner else self.name


def nanoseconds(event):
    return round(event["ts"] * 1000)


class Chrome:
    """An export, checked for nesting and order. `[unknown]+0xa` is called `a`."""

    def __init__(self, text, keeps_paths=True):
        self.data = json.loads(text.replace("[unknown]+0x", ""))
        self.events = self.data["traceEvents"]
        self.calls, self.roots = [], defaultdict(list)
        stacks, latest = defaultdict(list), Counter()
        for event in self.events:
            if event["ph"] not in "BE":
                continue
            thread, moment = (event["pid"], event["tid"]), nanoseconds(event)
            stack, details = stacks[thread], event.get("args", {})
            assert moment >= latest[thread], event
            latest[thread] = moment
            if event["ph"] == "B":
                path = (*(stack[-1].path if stack and keeps_paths else ()), event["name"])
                call = Call(event["name"], event["cat"], path, thread, moment,
                            "start" not in details, stack[-1].name if stack else None)
                (stack[-1].inner if stack else self.roots[thread]).append(call)
                stack.append(call)
                self.calls.append(call)
            else:
                call = stack.pop()
                assert call.name == event["name"]
                call.how = details.get("end", "ended")
                assert ("duration_ns" in details) == (call.how != "later")
                call.ended, call.duration = moment, details.get("duration_ns", 0)
                call.waits = details.get("blocked_ns", 0), details.get("preempted_ns", 0)
        assert not any(stacks.values())

    def shapes(self):
        return [" ".join(call.shape() for call in roots) for roots in self.roots.values()]

    def shape(self):
        (shape,) = self.shapes()
        return shape

    def named(self, name):
        return [call for call in self.calls if call.name == name]

    def counts(self):
        return Counter(call.name for call in self.calls if call.is_new)

    def others(self, category):
        return [event for event in self.events if event["cat"] == category]

    def instants(self, category):
        return [(event["name"], nanoseconds(event)) for event in self.others(category)]


def export(work, *arguments, warning=None):
    """`warning` is part of one that must be given. With "", any may be that is not of damage."""
    done = work.analyze("--format", "chrome", *arguments, "trace.bin")
    if warning is None:
        assert done.stderr == ""
    elif warning:
        assert warning in done.stderr
    else:
        assert "damaged" not in done.stderr
    return Chrome(done.stdout)


def export_quickly(work, *arguments):
    """Without the sanitizers, for long timelines."""
    text = work.run(ANALYZER, "--format", "chrome", *arguments, "trace.bin").stdout
    return Chrome(text, keeps_paths=False)


def view(work, name, *arguments, **settings):
    text = work.analyze("--view", name, *arguments, "trace.bin", **settings).stdout
    return text.replace("[unknown]+0x", "")


def cells(table):
    return [re.split(r"\s{2,}", line.strip()) for line in table.splitlines()[1:]]


def rows(text):
    """The cells of each line of a report's first table, less its heading and slow calls' splits."""
    return [row for row in cells(text.split("\n\n")[1]) if not re.match(SPLIT, row[0])]


def splits(text):
    """The rows below slow calls that give their numbers and their waits."""
    return [row[0] for row in cells(text.split("\n\n")[1]) if re.match(SPLIT, row[0])]


def inside(text, number=1):
    """The cells of a slow call's tree."""
    return cells(text.split(f"\nInside call {number},")[1].split("\n\n")[1])


def replayed(text):
    """The lines of a replay of one thread, without their figures."""
    lines = text.split("Took  Call\n")[1].split("\n\n~ ")[0].splitlines()
    return [line if line.startswith("Still") else line[25:] for line in lines if line]


def replayed_calls(text):
    """The same, as if the thread had never waited: a real one may at any time."""
    lines = "\n".join(replayed(text))
    lines = re.sub(r"\n *(\[[\d,]+\] )?\((blocked|preempted)\)", "", lines)
    return re.sub(r"(?m)^( *(?:\[[\d,]+\] )?)(.*) \{\n\1\} \2$", r"\1\2", lines).split("\n")


def disagreements(work, profile, compares_callers):
    """Says where a timeline does not have the calls that the records have."""
    text = work.run(ANALYZER, "--view", "percentiles", "--limit", "0", "trace.bin").stdout
    shown = int(re.search(r"Timeline +([\d,]+) call", text)[1].replace(",", ""))
    if shown != profile.calls.total() or "damaged" in text or "Missing" in text:
        yield text
    if compares_callers and shown <= MOST_CALLS_COMPARED:
        export = export_quickly(work, "--full-names")
        edges = Counter((plain_name(call.caller), plain_name(call.name))
                        for call in export.calls if call.is_new)
        too_deep = int(export.data["otherData"].get("too_deep", "0").split()[0].replace(",", ""))
        if edges - profile.edges or (profile.edges - edges).total() != too_deep:
            yield f"the timeline has {edges - profile.edges} for {profile.edges - edges}"


def plain_name(label):
    return label and re.sub(r" \([^()]*\)( #\d+)?$", "", label)
