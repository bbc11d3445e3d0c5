"""Compressed inputs that unpack to far more than they account for."""
import gzip
import resource
import struct
import subprocess

import pytest

from support.control import FRAME_MAGIC, make_frame
from support.needs import need
from support.pack_writer import PADDING, encode, section, small_pack
from support import SANITIZED_ANALYZER, TIMEOUT, Profile
from support.trace_writer import BUFFERED, FIRST, MAIN, compiler_trace, named

MIB = 1 << 20
ROOM = 80 * MIB  # that the analyzer may use of TMPDIR


def compressed(tool, data):
    need(tool)
    return subprocess.run([tool, "-c"], input=bytes(data), stdout=subprocess.PIPE, check=True,
                          timeout=TIMEOUT).stdout


def frame(sequence, offset, data):
    return make_frame(1, offset, sequence, data)


def trace_stating(length, **fields):
    trace = compiler_trace(**fields)
    data = trace.to_bytes()
    return trace.header(length or len(data)) + data[256:]


def analyze(work, data, *arguments):
    """Returns the process, and how much of `data` it read from standard input."""
    (work.path / "input").write_bytes(data)
    with open(work.path / "input", "rb", buffering=0) as source:
        done = subprocess.run(
            [SANITIZED_ANALYZER, "--format=json", *(arguments or ["-"])], stdin=source, text=True,
            cwd=work.path, capture_output=True, timeout=TIMEOUT,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (ROOM, ROOM)))
        return done, source.tell()


STARTS = {
    "trace": lambda: trace_stating(None),
    "huge length": lambda: trace_stating(1 << 60),
    "bare header": lambda: trace_stating(1 << 60)[:256],
    "magic alone": lambda: trace_stating(None)[:8],
    "stream": lambda: frame(0, 0, trace_stating(None)),
    "pack": lambda: encode(small_pack()),
    "huge section": lambda: encode(small_pack())[:16] + struct.pack("<IHHQQ", 0, PADDING, 0,
                                                                    1 << 60, 1 << 60),
}


@pytest.mark.parametrize("tool, filler", [("gzip", b"\0"), ("zstd", b"\0"), ("zstd", b"x")])
@pytest.mark.parametrize("start", STARTS)
def test_a_bomb_is_refused_early(work, tool, filler, start):
    data = compressed(tool, STARTS[start]()) + compressed(tool, filler * 16 * MIB) * 1024
    done, size_read = analyze(work, data)
    assert done.returncode == 1 and "unpacks to far more" in done.stderr, done.stderr
    assert size_read < len(data) / 4


@pytest.mark.parametrize("start, filler", [
    (b"", b"\0"), (gzip.compress(bytes(MIB)), b"\0"), (b"", FRAME_MAGIC),
    (STARTS["stream"](), FRAME_MAGIC), (STARTS["stream"](), STARTS["stream"]()),
    (STARTS["trace"](), STARTS["trace"]()),
], ids=["no header", "nested", "magics", "stream, magics", "one frame", "one trace"])
def test_repeated_and_senseless_contents_are_refused_early(work, start, filler):
    rest = compressed("zstd", filler * (16 * MIB // len(filler)))
    data = compressed("zstd", start) + rest * 1024
    done, size_read = analyze(work, data)
    assert done.returncode == 1 and "standard input" in done.stderr, done.stderr
    assert "too large" not in done.stderr and size_read < len(data) / 4


def test_sound_frames_do_not_excuse_what_they_hold(work):
    first = trace_stating(None, flags=FIRST | BUFFERED)
    frames = [frame(0, 0, first)]
    frames += (frame(1 + index, len(first) + index * 4032, bytes(4032)) for index in range(17000))
    done, _ = analyze(work, compressed("zstd", b"".join(frames)))
    assert done.returncode == 1 and "unpacks to far more" in done.stderr


def test_a_bomb_among_traces_is_left_out_with_a_warning(work):
    compiler_trace().write(work)
    bomb = compressed("zstd", trace_stating(None)) + compressed("zstd", bytes(16 * MIB)) * 1024
    profile = Profile(analyze(work, bomb, ".")[0].stdout)
    assert not profile.data["complete"] and "unpacks to far more" in profile.data["warnings"][0]


@pytest.mark.parametrize("tool", ["gzip", "zstd"])
def test_a_large_trace_opens_however_well_it_compresses(work, tool):
    trace = compiler_trace()
    trace.other_segments = [(1, 0, bytes(16 * MIB))] * 10
    (work.path / "large").write_bytes(compressed(tool, trace.to_bytes() + bytes(80 * MIB)))
    profile = work.profile("large")
    assert profile.data["complete"] and profile.calls[named(MAIN)] == 1


def test_a_stream_may_be_among_much_output(work):
    log = b"".join(b"request %d served\n" % number for number in range(50_000))
    data = compressed("zstd", STARTS["stream"]()) + compressed("zstd", log) * 100
    assert Profile(analyze(work, data)[0].stdout).data["complete"]


def test_a_padded_pack_opens(work):
    data = compressed("gzip", encode(small_pack(), section(PADDING, bytes(MIB // 2))))
    for name in "-", "input":
        assert Profile(analyze(work, data, name)[0].stdout).calls == {"main": 1, "lex": 5}
