"""What the cache of binaries adds to a run, with a new build and with one that it has.

It is the wall time of `cprof run` on a program that does nothing. A binary that is in the cache
costs some 20 system calls.
"""
import shutil
from functools import partial
from pathlib import Path
from statistics import median

from .common import Choices, interleave, link_flags, print_table, run

MEGABYTES = (0, 10, 200)
SOURCE = "__attribute__((used)) static const char data[SIZE] = {1};\nint main(void) { return 0; }\n"


def main(prefix: Path, scratch: Path) -> None:
    home = scratch / "cache"

    def milliseconds(*options: str, is_new: bool = False) -> float:
        if is_new:
            shutil.rmtree(home, ignore_errors=True)
        return 1000 * run([prefix / "bin/cprof", "run", *options, "--", "./app"], scratch,
                          {"XDG_CACHE_HOME": str(home)}).seconds

    (scratch / "app.c").write_text(SOURCE)
    rows = []
    for size in MEGABYTES:
        run(["gcc", "-O2", "-g", "-finstrument-functions", f"-DSIZE={(size << 20) + 1}", "app.c",
             "-o", "app", *link_flags(prefix / "lib")], scratch)
        times = interleave({"off": partial(milliseconds, "--no-cache"),
                            "new": partial(milliseconds, is_new=True), "cached": milliseconds},
                           4 * Choices.runs)
        rows.append([f"{(scratch / 'app').stat().st_size / 2**20:.2f}",
                     *(f"{median(values):.2f}" for values in times.values())])
    shutil.rmtree(home)
    print_table("The cache of binaries: ms for `cprof run` of a program that does nothing",
                ["Binary, MB", "--no-cache", "A new build", "Cached"], rows)
