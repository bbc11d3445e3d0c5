"""A short run of the fuzzer, which checks the analyzer's promises on each input."""
import pytest

from support.fuzz_seeds import eventful_trace, write_seeds
from support.pack_writer import encode, small_pack
from support import BUILD, ROOT, Workspace


@pytest.fixture(scope="module")
def fuzzer():
    Workspace(ROOT).run("make", "-j2", f"BUILD={BUILD}", "fuzzer", MAKEFLAGS="")
    return BUILD / "fuzz/fuzz_trace"


def test_a_seeded_run(work, fuzzer):
    write_seeds(work.path / "corpus")
    assert "Done 5000 runs" in work.run(fuzzer, "-seed=1", "-runs=5000", "corpus").stderr


@pytest.mark.parametrize("data", [eventful_trace().to_bytes(), encode(small_pack())],
                         ids=["trace", "pack"])
def test_a_cut_at_every_byte(work, fuzzer, data):
    for size in range(len(data)):
        (work.path / str(size)).write_bytes(data[:size])
    assert work.run(fuzzer, *range(len(data))).stderr.count("Executed ") == len(data)


def test_inputs_that_once_broke_a_promise(work, fuzzer):
    found = list((ROOT / "tests/fuzz/found").iterdir())
    assert work.run(fuzzer, *found).stderr.count("Executed ") == len(found) > 0
