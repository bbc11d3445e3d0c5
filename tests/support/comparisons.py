"""Two builds of a program, and their comparison."""
import json

from support import PREFIX, TESTS, Workspace
from support.builds import made_once

SOURCES = TESTS / "programs/analyzer/diff"


def line_of(source, comment):
    (number,) = [number for number, line in enumerate((SOURCES / source).read_text().split("\n"), 1)
                 if line.endswith(f"// {comment}")]
    return number


def two_builds(tmp_path_factory, source, compiler, *flags):
    """A directory with the programs old and new. `compiler` is cprof's if it has that name."""
    def build(work):
        command = PREFIX / "bin" / compiler if compiler.startswith("cprof") else compiler
        for side in ("old", "new"):
            work.run(command, "-O2", "-g", *flags, f"-D{side.upper()}", SOURCES / source,
                     "-o", side)

    name = "".join(letter for letter in f"{source}{compiler}{flags}" if letter.isalnum())
    return made_once(tmp_path_factory, name, build)


def record_both(work: Workspace, builds, argument, *options):
    """Writes old.bin and new.bin."""
    for side in ("old", "new"):
        work.run(PREFIX / "bin/cprof", "run", *options, "-o", f"{side}.bin", "--", builds / side,
                 argument)


def compare(work, *options, sides=("old.bin", "new.bin"), status=0):
    return json.loads(work.analyze("diff", *sides, "--format=json", *options, status=status).stdout)
