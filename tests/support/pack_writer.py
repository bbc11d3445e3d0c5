"""Reads and writes packs as docs/pack-format.md says, for tests that need odd ones.

A pack is held as {table: {column: [cells]}}, with "strings" as a list of bytes.
"""
import itertools
import struct
import zlib

MAGIC = b"\x89cpack\r\n"
END, PADDING, STRINGS, TABLE = 1, 2, 3, 4
COMPRESSED, ESSENTIAL = 1, 2
PLAIN, DELTA = 0, 1


def number(value):
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + number(value >> 7)


def counted(data):
    return number(len(data)) + data


def column(name, cells, encoding=PLAIN):
    data = b"".join(number((cell << 1 ^ cell >> 63) % 2**64) for cell in cells)
    return counted(name.encode()) + number(encoding) + counted(data)


def table(name, columns, rows=None):
    rows = len(next(iter(columns.values()))) if rows is None else rows
    return counted(name.encode()) + number(rows) + b"".join(map(column, columns, columns.values()))


def section(kind, stored=b"", flags=0, size=None):
    rest = struct.pack("<HHQQ", kind, flags, len(stored), len(stored) if size is None else size)
    return struct.pack("<I", zlib.crc32(rest + stored)) + rest + stored


def encode(pack, *more_sections, version=1):
    strings = b"".join(string + b"\0" for string in pack["strings"])
    tables = [section(TABLE, table(name, pack[name])) for name in pack if name != "strings"]
    return b"".join([MAGIC, struct.pack("<II", version, 0), section(STRINGS, strings), *tables,
                     *more_sections, section(END)])


class Body:
    def __init__(self, data):
        self.data, self.offset = data, 0

    def __bool__(self):
        return self.offset < len(self.data)

    def number(self):
        value = 0
        for shift in itertools.count(0, 7):
            byte = self.data[self.offset]
            self.offset += 1
            value |= (byte & 127) << shift
            if byte < 128:
                return value

    def counted(self):
        size = self.number()
        self.offset += size
        return self.data[self.offset - size:self.offset]


def sections(data):
    offset = 16
    while offset < len(data):
        check, kind, flags, stored_size, _ = struct.unpack_from("<IHHQQ", data, offset)
        end = offset + 24 + stored_size
        assert check == zlib.crc32(data[offset + 4:end])
        stored, offset = data[offset + 24:end], end
        yield kind, zlib.decompress(stored) if flags & COMPRESSED else stored


def decode_table(body):
    name, rows, columns = body.counted().decode(), body.number(), {}
    while body:
        title, encoding, data = body.counted().decode(), body.number(), Body(body.counted())
        cells = [each >> 1 ^ -(each & 1) for each in (data.number() for _ in range(rows))]
        cells = itertools.accumulate(cells) if encoding == DELTA else cells
        columns[title] = [(cell + 2**63) % 2**64 - 2**63 for cell in cells]
    return {name: columns}


def decode(data):
    assert data.startswith(MAGIC)
    pack = {}
    for kind, body in sections(data):
        if kind == STRINGS:
            pack["strings"] = body.split(b"\0")[:-1]
        elif kind == TABLE:
            pack |= decode_table(Body(body))
    return pack


def small_pack():
    """main calls lex five times, with no more columns than a reader needs."""
    return {
        "strings": [b"main", b"lex", b"./app"],
        "processes": {"command": [2], "image_id": [7], "wall_ns": [1000]},
        "threads": {"process": [0]},
        "functions": {"name": [0, 1], "symbol": [0, 1], "signature": [0, 1]},
        "paths": {"parent": [-1, 0], "function": [0, 1]},
        "tallies": {"thread": [0, 0], "path": [0, 1]},
        "values": {"time": [300, 700], "calls": [1, 5]},
        "edges": {"thread": [0, 0], "caller": [-1, 0], "callee": [0, 1], "calls": [1, 5]},
    }
