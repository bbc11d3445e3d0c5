"""Writes traces and packs for the fuzzer to start from. Usage: fuzz_seeds.py DIRECTORY"""
import sys
from pathlib import Path

from pack_writer import decode, encode, small_pack
from trace_writer import (DROPPED, FIRST, INLINED, SHORTENED, SIGNAL, STAND_IN, Trace,
                          compiler_trace, counters, open_call, sampled_trace)


def eventful_trace():
    trace = Trace(flags=FIRST, batch=3, losses=5, loss_errno=28, lost_children=1, image=1)
    app = trace.module(b"/bin/app", b"\x12\x34")
    library = trace.module(b"lib.so")
    thread = trace.thread(ended=False, current=3, costs=(10, 20, 1))
    main = thread.call(0, 8, open_call(100), module=app, hook=2)
    parse = thread.call(main, 9, counters(3, 50, 90), module=app, hook=3, flags=INLINED)
    thread.call(parse, 10, counters(3, -5), module=app, hook=2, site=7)
    thread.call(parse, 9, counters(2, 20), module=app, context=parse, site=3)
    stand_in = thread.call(0, 11, open_call(0, calls=0), module=app, flags=STAND_IN)
    thread.call(parse, 11, counters(4, 40), module=app, context=stand_in, flags=SHORTENED)
    thread.call(stand_in, 12, counters(1, 9), module=library, flags=SIGNAL)
    trace.thread(ended=False, current=DROPPED, dropped=counters(7, 70))
    return trace


def write_seeds(directory):
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "plain").write_bytes(compiler_trace(image=1).to_bytes())
    (directory / "eventful").write_bytes(eventful_trace().to_bytes())
    (directory / "sampled").write_bytes(sampled_trace().to_bytes())
    # Packs are left uncompressed, so that a mutation changes one cell.
    (directory / "small-pack").write_bytes(encode(small_pack()))
    for fixture in (Path(__file__).parent / "packs").glob("*.cprof"):
        (directory / fixture.name).write_bytes(encode(decode(fixture.read_bytes())))


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
