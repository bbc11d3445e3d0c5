"""The program whose costs lie in inlined code and in libraries."""
from support import PREFIX, TESTS

SOURCES = TESTS / "programs/lines"
BASKET_BYTES = 1010 * 24


def line(mark, file="shop.cc"):
    """The number of the first line that has this comment."""
    return (SOURCES / file).read_text().partition(f"// {mark}\n")[0].count("\n") + 1


def place(mark, file="shop.cc"):
    return f"{file}:{line(mark, file)}"


def build_shop(work, compiler="g++"):
    work.run(PREFIX / "bin/cprof-c++", "-O2", SOURCES / "shop.cc", "-o", "shop",
             CPROF_CXX=compiler)


def record_shop(work, *options, rounds=10, turns=0):
    work.run(PREFIX / "bin/cprof", "run", *options, "--", "./shop", rounds, turns)
