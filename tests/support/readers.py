"""Reads each export as the tool that it is for does, or with that tool."""
import re
from collections import Counter
from xml.etree import ElementTree

SVG = "{http://www.w3.org/2000/svg}"


def svg_frames(text):
    return ElementTree.fromstring(text).findall(f".//{SVG}g[@data-depth]")


def pprof(work, *arguments):
    done = work.run("go", "tool", "pprof", *arguments, HOME=work.path)
    assert "rror" not in done.stderr
    return done.stdout


def pprof_top(work, file, *options):
    text = pprof(work, "-top", "-unit=ns", "-nodefraction=0", "-nodecount=0", *options, file)
    rows = re.findall(r"^ *(\d+)(?:ns|B)? +\S+% +\S+% +(\d+)(?:ns|B)? +\S+% +(.*)$", text, re.M)
    return {name: (int(self_value), int(total)) for self_value, total, name in rows}


def annotate(work, file, *options):
    done = work.run("callgrind_annotate", "--threshold=100", "--show-percs=no", *options, file)
    assert not done.stderr
    return done.stdout


def callgrind_column(work, file, metric, inclusive):
    text = annotate(work, file, "--auto=no", f"--show={metric}", f"--inclusive={inclusive}")
    rows = re.findall(r"^ *([\d,.]+) +[^:\n]+:(.*) \[[^\n]*\]$", text, re.M)
    return {name: int(value.replace(",", "").replace(".", "0")) for value, name in rows}


def callgrind_rows(work, file, metric="time"):
    selves, totals = (callgrind_column(work, file, metric, each) for each in ("no", "yes"))
    assert totals.pop("[threads]") == sum(selves.values())
    return {name: (selves.get(name, 0), total) for name, total in totals.items() if total}


def speedscope_rows(document):
    """Replays the events, which must nest and go forward, as the viewer demands."""
    selves, totals = Counter(), Counter()
    for profile in document["profiles"]:
        stack, position = [], profile["startValue"]
        for event in profile["events"]:
            assert event["at"] >= position
            selves.update(dict.fromkeys(stack[-1:], event["at"] - position))
            totals.update(dict.fromkeys(stack, event["at"] - position))
            position = event["at"]
            name = document["shared"]["frames"][event["frame"]]["name"]
            if event["type"] == "O":
                stack.append(name)
            else:
                assert stack.pop() == name
        assert not stack and position == profile["endValue"]
    return {name: (selves[name], total) for name, total in totals.items()}
