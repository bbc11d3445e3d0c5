"""Takes the pinned watched traces apart, and puts changed ones together with valid checks."""
import struct
import subprocess

from support import TESTS
from support.trace_writer import hash_of, seal_of

TIMELINE, WATCH_LIST, WATCH, TALLY, VALUE_ROW, CALL_SAMPLES = 10, 26, 27, 28, 29, 30
PINNED = {"default": TESTS / "traces/watched-1.bin.zst",
          "light": TESTS / "traces/watched-light-1.bin.zst"}
HEADER_SIZE, SLOW_CALLS_AT, SLOW_CALL_SIZE, SLOW_CALL_PLACES = 256, 48, 704, 21


def take_apart(path):
    """The header, and each segment's kind, thread and body."""
    data = subprocess.run(["zstd", "-dc", path], check=True, capture_output=True).stdout
    offset, segments = HEADER_SIZE, []
    while offset < len(data):
        kind, size, thread = struct.unpack_from("<3I", data, offset)
        segments.append((kind, thread, bytearray(data[offset + 16:offset + size])))
        offset += size
    return data[:HEADER_SIZE], segments


def reseal(kind, body):
    """Whatever was sealed in a segment of watching is sealed again."""
    spans = {CALL_SAMPLES: [(0, len(body))],
             WATCH: [(SLOW_CALLS_AT + place * SLOW_CALL_SIZE, SLOW_CALL_SIZE)
                     for place in range(SLOW_CALL_PLACES)]}
    for start, size in spans.get(kind, []):
        if any(body[start:start + 8]):
            body[start:start + 8] = seal_of(body[start + 8:start + size])


def put_together(header, segments):
    data = bytearray(header)
    for kind, thread, body in segments:
        reseal(kind, body)
        check = hash_of(struct.pack("<QIIQ", len(data), kind, 16 + len(body), thread)) % 2**32
        data += struct.pack("<4I", kind, 16 + len(body), thread, check) + body
    struct.pack_into("<Q", data, 32, len(data))
    data[248:256] = seal_of(data[:160] + bytes(8) + data[168:248])
    return data


def small_watched_trace(mode):
    """With few rows of values and few samples, since large inputs slow a fuzzer."""
    header, segments = take_apart(PINNED[mode])
    for kind in VALUE_ROW, CALL_SAMPLES:
        alike = [each for each in segments if each[0] == kind]
        ends = alike[:4] + alike[-2:] if kind == VALUE_ROW else alike[-2:]
        segments = [each for each in segments if each[0] != kind or each in ends]
    return put_together(header, segments)
