"""Builds and limits the programs of programs/harmless."""
from support.runs import IS_ROOT
from support import PREFIX, TESTS

SOURCES = TESTS / "programs/harmless"
# Without its capabilities root has an ordinary user's limits.
POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] * IS_ROOT
WITH_8_MIB = ["prlimit", f"--memlock={8 << 20}", *POWERLESS]
# The runtime's own code and data are locked, as any library's are.
MOST_KIB_OF_RUNTIME = 480


def build(work, name, *flags, hooks="flag", compiler="gcc", output="prog"):
    if hooks == "flag":
        work.build(SOURCES / name, "-D_GNU_SOURCE", *flags, build=f"{compiler} -O2", output=output)
    else:
        work.run(PREFIX / "bin/cprof-cc", "-O2", "-pthread", "-D_GNU_SOURCE", SOURCES / name,
                 *flags, "-o", output, CPROF_CC=compiler)


def build_plain(work, name, *flags, output="plain", hooks=()):
    work.build(SOURCES / name, "-D_GNU_SOURCE", *flags, output=output, hooks=hooks, link=())


def build_confined(work, *flags, hooks="flag"):
    build(work, "confined.c", "-fno-inline", "-lseccomp", *flags, hooks=hooks)
