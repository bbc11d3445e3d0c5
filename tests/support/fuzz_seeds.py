"""Writes traces and packs for the fuzzer to start from. Its argument is a directory."""
import struct
import sys
from pathlib import Path

from support.pack_writer import decode, encode, small_pack
from support.probed_trace import probed_trace
from support.timeline_writer import seed_traces
from support.trace_writer import (CODE, CONTROL, DROPPED, FIRST, HEAP, INLINED, JUMPS_OUT, LIBRARY,
                                  MUTEX, NAMED, SAMPLE, SHORTENED, SIGNAL, STAND_IN, TAIL, Trace,
                                  compiler_trace, counters, light_trace, open_call, sampled_trace,
                                  sealed, waiting_trace)
from support.watched_traces import PINNED, small_watched_trace

SNAPSHOT, HOLDINGS, COVERAGE = 11, 12, 13
IS_SNAPSHOT = 64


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


def measured_trace():
    """A paused rank, with rows at call sites, holdings and block counts."""
    trace = probed_trace(idle_calls=1, image=1, rank=1, job_size=2)
    app = trace.module(b"/bin/app", b"\x12\x34")
    thread = trace.threads[0]
    thread.paused = 100
    site = thread.sample(thread.call(0, 8, counters(1, 9), module=app, hook=2), 3, 0, app)
    thread.row(site, HEAP, 2, 64, 64, 64, 3, 32)
    thread.row(site, MUTEX, 1, 50, 50, subject=0x41, module=app)
    stub = thread.call(1, trace.given_name(CODE, b"stub"), open_call(0, 0), flags=SAMPLE | NAMED)
    thread.row(stub, HEAP, 1, 8, 8)
    holdings = [struct.pack("<IHH2Q8x", 0, 3, app, 0x41, 0x49), struct.pack("<IHH24x", 0, 6, 0),
                struct.pack("<IHH24x", 1, 2, 0),
                *(struct.pack("<IHH2I2Q", holder, 1, 0, 1, site, 1, 32) for holder in (3, 2))]
    blocks = [struct.pack("<2Q", app << 48 | address, address % 5) for address in range(1, 190, 4)]
    trace.other_segments += [
        (HOLDINGS, 0, sealed(struct.pack("<I", len(holdings)) * 2 + b"".join(holdings))),
        (COVERAGE, 0, struct.pack("<I12x", len(blocks)) + b"".join(blocks))]
    trace.other_segments.insert(0, (CONTROL, 0, struct.pack("<5Q", 1, 200, 3, 1, 0)))
    return trace


def eventful_light_trace():
    """Its threads have not ended, so that no seal hides a mutation."""
    trace = light_trace(image=1)
    app = trace.module(b"/bin/app", b"\x12\x34")
    own, seen = trace.threads
    own.ended = seen.ended = False
    own.pair(8, 9, 5, module=app)
    own.pair(9, 10, 5, TAIL, app)
    own.pair(10, 11, 5, LIBRARY, app)
    own.call(0, 9, open_call(0, 2), module=app, site=17, hook=65)
    own.call(0, trace.given_name(CODE, b"stub"), open_call(0), flags=NAMED, module=app, site=9)
    seen.sample(seen.stack(8, 10, 11, cpu=50, module=app), 66, 20, app, SIGNAL)
    return trace


def snapshot_bytes():
    trace = compiler_trace(image=1, flags=FIRST | IS_SNAPSHOT)
    ending = (SNAPSHOT, 0, sealed(struct.pack("<4I3Q192s", 1, 1, 1, 0, 5, 5, 10**9, b"warm")))
    segments = [*trace.segments(), ending]
    trace.segments = lambda: segments
    return trace.to_bytes()


def write_seeds(directory):
    directory.mkdir(parents=True, exist_ok=True)
    (directory / "plain").write_bytes(compiler_trace(image=1).to_bytes())
    (directory / "eventful").write_bytes(eventful_trace().to_bytes())
    (directory / "sampled").write_bytes(sampled_trace().to_bytes())
    (directory / "measured").write_bytes(measured_trace().to_bytes())
    (directory / "waiting").write_bytes(waiting_trace(JUMPS_OUT, image=1).to_bytes())
    (directory / "light").write_bytes(eventful_light_trace().to_bytes())
    (directory / "snapshot").write_bytes(snapshot_bytes())
    (directory / "unwound").write_bytes(
        (Path(__file__).parent.parent / "traces/unwound-1.bin").read_bytes())
    for number, trace in enumerate(seed_traces()):
        (directory / f"timeline-{number}").write_bytes(trace.to_bytes())
    for mode in PINNED:
        (directory / f"watched-{mode}").write_bytes(small_watched_trace(mode))
    # Packs are left uncompressed, so that a mutation changes one cell.
    (directory / "small-pack").write_bytes(encode(small_pack()))
    for fixture in (Path(__file__).parent.parent / "packs").glob("*.cprof"):
        (directory / fixture.name).write_bytes(encode(decode(fixture.read_bytes())))


if __name__ == "__main__":
    write_seeds(Path(sys.argv[1]))
