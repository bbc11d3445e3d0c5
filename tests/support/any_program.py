"""For the tests of programs that have no hooks."""
from support import PREFIX, TESTS
from support.builds import made_once

SOURCES = TESTS / "programs/any_program"
RUN = [PREFIX / "bin/cprof", "run"]
PART_MS = 100


def scenes_built_with(tmp_path_factory, *flags):
    def build(work):
        work.run("gcc", "-O2", "-g", "-pthread", SOURCES / "scenes.c", "-o", "plain", *flags)

    name = "".join(letter for letter in f"plain{flags}" if letter.isalnum())
    return made_once(tmp_path_factory, name, build) / "plain"


def build_plugin(work):
    work.run("gcc", "-O2", "-g", "-shared", "-fPIC", "-DNAME=burn_in_plugin",
             TESTS / "programs/light/burning_plugin.c", "-o", "plugin.so")
