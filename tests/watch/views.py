"""Records the programs in programs/views, once for all tests, and reads the values view."""
import re
import shutil
from pathlib import Path

from support import PREFIX
from support.builds import made_once
from support.timelines import cells
from watch.corpus import MODES, build

CPROF = PREFIX / "bin/cprof"
SOURCES = Path(__file__).parent / "programs/views"
NANOSECONDS = {"ns": 1, "us": 10**3, "ms": 10**6, "s": 10**9}
# The source, what is watched, and the program's arguments.
SCENES = {"values": ("values.c", "serve,aimless,measure,greet,fetch"),
          "family": ("values.c", "serve", "family"),
          "slow": ("slow_request.c", "handle"),
          "edges": ("edges.cc", "namesakes,refuse,bare,stop,finish")}


def program_of(factory, source):
    return made_once(factory, f"watch-{source}",
                     lambda work: build(work, SOURCES / source, "gcc -O2", "-pthread")) / "prog"


def copy_recording(factory, work, scene, mode):
    """Puts that scene's trace.bin, with the other files of its run, in the workspace."""
    source, patterns, *words = SCENES[scene]
    program = program_of(factory, source)
    path = made_once(factory, f"watch-{scene}-{mode}", lambda place: place.run(
        CPROF, "run", *MODES[mode], "--watch", patterns, "--", program, *words))
    shutil.copytree(path, work.path, dirs_exist_ok=True)


def words_of(text):
    return " ".join(text.split())


def table_by(text, parameter):
    """The rows below "By `parameter`", each as a dictionary, by value."""
    table = re.split(rf"\nBy {parameter} \(", text)[1].split("\n\n")[1]
    heading = table.splitlines()[0].split()
    return {row[-1]: dict(zip(heading, row, strict=True)) for row in cells(table)}


def calls_by(text, parameter):
    return {value: row["Calls"] for value, row in table_by(text, parameter).items()}


def count(text):
    return int(text.lstrip(">").replace(",", ""))


def nanoseconds(text):
    number, unit = text.lstrip("+~>").split()
    return float(number) * NANOSECONDS[unit]
