"""Writes traces for tests that need exact figures.

It follows docs/trace-format.md and include/trace_*.h, and shares no code with cprof.
A tick is a nanosecond unless a test says otherwise. With no module, the function at address 0xa
is reported as "[unknown]+0xa": see `named`.
"""
import itertools
import struct
from dataclasses import dataclass, field

FIRST, FORKED, NAMED_BY_PID, BUFFERED, EXITED, FILTERED = 1, 2, 4, 8, 16, 32
INLINED, SIGNAL, SHORTENED, STAND_IN, SAMPLE, THROTTLED, TAIL = 1, 2, 4, 8, 16, 32, 64
CYCLES, SAMPLES, COUNTS, LIGHT = 1, 2, 3, 4
BY_PERF, BY_TIMER, KERNEL_UNSAMPLED = 2, 4, 8
NAMED, JUMPS_OUT, LIBRARY, CUT = 128, 256, 1024, 2048
SAMPLED_OUTSIDE, OF_SAMPLER = 512, 128  # a process's flag, and a thread's
TELLS_CPU = 32  # a probe
PADDING, COMMAND, MODULE, THREAD, RECORDS, CONTROL, NAME, GAUGE, ROWS = range(1, 10)
REGION, CODE, MARK, COUNTER, THREAD_NAME = range(1, 6)
HEAP, MUTEX, READ_LOCK, WRITE_LOCK, CONDITION, THROW = range(1, 7)
DROPPED = 0xffffffff
START_UNIX_NS = 1_700_000_000 * 10**9
K = 0x9e3779b97f4a7c15
NO_CALLS = (0, 0, 0, 2**63 - 1, -2**63)

image_ids = itertools.count(1)


def named(address):
    return f"[unknown]+{address:#x}"


def hash_of(data):
    value = K
    for (word,) in struct.iter_unpack("<Q", data):
        value = (value ^ word) * K % 2**64
        value ^= value >> 32
    return value


def seal_of(data):
    return struct.pack("<Q", hash_of(data) | 1)


def padded(body, before):
    """`body`, made to end at a multiple of 64 if `before` bytes precede it."""
    return body + bytes(-(before + len(body)) % 64)


def sealed(body):
    body = padded(body, 24)
    return seal_of(body) + body


def counters(calls, self_time, total=None, shortest=None, longest=None):
    """By default the calls ended, and were equally long."""
    total = self_time if total is None else total
    each = total // max(calls, 1)
    return (calls, self_time, total, each if shortest is None else shortest,
            each if longest is None else longest)


def open_call(self_time, calls=1):
    return (calls, self_time, *NO_CALLS[2:])


@dataclass
class Thread:
    tid: int
    name: bytes = b"worker"
    start: int = 0
    last: int = 10**9
    ended: bool = True
    current: int = 0
    cpu_ns: int = 0
    costs: tuple = (0, 0, 0)  # inner, outer and spread, in ticks
    outside: tuple = NO_CALLS
    dropped: tuple = NO_CALLS
    sampler: int = 0
    samples: int = 0
    sampled_overhead: int = 0
    paused: int = 0
    given_name: int = 0
    preempted: int = 0
    paused_cpu_ns: int = 0
    process: int = 0  # of a sampler's thread
    records: list = field(default_factory=list)
    waiting: dict = field(default_factory=dict)  # by record
    rows: list = field(default_factory=list)

    def call(self, parent, callee, values, context=None, flags=0, module=0, site=0, hook=0):
        """Adds a record and returns its id."""
        own_id = len(self.records) + 1
        self.records.append(struct.pack("<Q4q3Q2I4H", *values, callee, site, hook, parent,
                                        context or own_id, module, module, module, flags))
        return own_id

    def sample(self, parent, address, weight, module=0, flags=0):
        return self.call(parent, address, open_call(weight, 0), flags=SAMPLE | flags, module=module)

    def pair(self, caller, callee, calls, flags=0, module=0):
        """Adds a light trace's pair. Without a binary, a function is the one byte at its start."""
        return self.call(0, callee, open_call(0, calls % 2**64), flags=flags, module=module,
                         site=caller and caller + 1, hook=0 if flags & LIBRARY else callee + 1)

    def stack(self, *addresses, cpu=0, waiting=0, flags=0, module=0):
        """Adds a light trace's stack, from its root. `flags` are those of its first frame."""
        record = 0
        for depth, address in enumerate(addresses, 1):
            record = self.sample(record, address, cpu * (depth == len(addresses)), module,
                                 flags * (depth == 1))
        return self.wait(record, waiting) if waiting else record

    def row(self, record, kind, *values, subject=0, module=0):
        row = struct.pack(f"<IHH{1 + len(values)}Q", record, kind, module, subject, *values)
        self.rows.append(padded(row, 0))

    def wait(self, record, ticks):
        """Makes this much of a record's self time waiting, and returns the record."""
        if record == DROPPED:
            self.outside = (*self.outside[:2], ticks, *self.outside[3:])
        else:
            self.waiting[record] = self.waiting.get(record, 0) + ticks
        return record

    def segments(self, number, batch):
        body = struct.pack("<Q4I16s3Q4IQ4qQ4q3Q8xI20x2Q", self.last, self.current,
                           self.ended | self.sampler, self.tid, len(self.records), self.name,
                           self.start, self.cpu_ns, self.last, *(256 * cost for cost in self.costs),
                           self.process if self.sampler & OF_SAMPLER else 1,
                           *self.outside, *self.dropped, self.samples, self.sampled_overhead,
                           self.paused, self.given_name, self.preempted, self.paused_cpu_ns)
        seal = seal_of(body + b"".join(self.records)) if self.ended else bytes(8)
        yield THREAD, number, seal + body
        for first in range(0, len(self.records), batch):
            part = self.records[first:first + batch]
            waits = [struct.pack("<Q", self.waiting.get(first + 1 + place, 0))
                     for place in range(len(part)) if self.waiting]
            head = struct.pack("<IIQ", first + 1, len(part), 32 + 80 * len(part) if waits else 0)
            yield RECORDS, number, head + b"".join(part + waits)
        if self.rows:
            yield ROWS, number, struct.pack("<I44x", len(self.rows)) + b"".join(self.rows)


@dataclass
class Trace:
    pid: int = 100
    run: int = 0xabc
    flags: int = FIRST | EXITED
    version: int = 1
    kernel_start_time: int = 5
    start_unix_ns: int = START_UNIX_NS
    last: int = 10**9
    femtoseconds_per_tick: int = 10**6
    dropped_calls: int = 0
    lost_children: int = 0
    losses: int = 0
    loss_errno: int = 0
    timing: int = CYCLES
    event: bytes = b""
    host: bytes = b"elsewhere"
    arguments: tuple = (b"./app", b"input")
    rank: int = -1
    job_id: int = 0
    job_size: int = 0
    probes: int = 0
    heap_peaks: int = 0
    batch: int = 512
    image: int = field(default_factory=lambda: next(image_ids))
    threads: list = field(default_factory=list)
    other_segments: list = field(default_factory=list)
    offsets: list = field(default_factory=list)  # (type, offset) for each segment last written

    def thread(self, **fields):
        self.threads.append(Thread(self.pid + len(self.threads), **fields))
        return self.threads[-1]

    def module(self, path, build_id=b"", bias=0x10000):
        """Logs a module and returns its id."""
        own_id = 1 + sum(kind == MODULE for kind, _, _ in self.other_segments)
        body = struct.pack("<2I6Q2I", own_id, own_id == 1, bias, bias, bias + 0x8000, 0, 0, 0,
                           len(build_id), len(path))
        self.other_segments.append((MODULE, 0, sealed(body + build_id + path)))
        return own_id

    def given_name(self, kind, text):
        own_id = 1 + sum(each == NAME for each, _, _ in self.other_segments)
        body = struct.pack("<IHH", own_id, kind, len(text)) + text
        self.other_segments.append((NAME, 0, sealed(body)))
        return own_id

    def gauge(self, kind, name, count, last=0, least=0, greatest=0):
        body = struct.pack("<I4xQ3q", self.given_name(kind, name), count, last, least, greatest)
        self.other_segments.append((GAUGE, 0, body))

    def segments(self):
        arguments = b"".join(argument + b"\0" for argument in self.arguments)
        sizes = struct.pack("<II", len(self.host), len(arguments))
        yield COMMAND, 0, sealed(sizes + self.host + arguments)
        yield from self.other_segments
        for number, thread in enumerate(self.threads, 1):
            number += 2**31 if thread.sampler & OF_SAMPLER else 0
            yield from thread.segments(number, self.batch)

    def header(self, length):
        fields = struct.pack(
            "<8s2I3Q2IQiIH2BI5Q4I24s2IQ16xQI52x", b"\x89cprof\r\n", self.version, 256, self.run,
            self.image, length, self.pid, 1, self.kernel_start_time, self.rank, self.flags, 62, 2,
            self.timing, 1000,
            self.start_unix_ns, 0, self.last, self.femtoseconds_per_tick, self.dropped_calls,
            self.lost_children, self.losses, self.loss_errno, 5000, self.event,
            1000 * (self.timing == SAMPLES), self.probes, self.heap_peaks, self.job_id,
            self.job_size)
        steady = fields[:160] + bytes(8) + fields[168:]
        return fields + (seal_of(steady) if self.flags & EXITED else bytes(8))

    def to_bytes(self):
        data = bytearray(256)
        self.offsets = []
        for kind, thread, body in self.segments():
            body = padded(body, 16)
            size = 16 + len(body)
            check = hash_of(struct.pack("<QIIQ", len(data), kind, size, thread)) % 2**32
            self.offsets.append((kind, len(data)))
            data += struct.pack("<4I", kind, size, thread, check) + body
        data[:256] = self.header(len(data))
        return data

    def offsets_of(self, kind):
        return [offset for each, offset in self.offsets if each == kind]

    def write(self, work, name="trace.bin"):
        (work.path / name).write_bytes(self.to_bytes())
        return work.path / name

    def member_name(self, first="trace.bin"):
        return f"{first}.{self.run:016x}.{self.pid}"


MAIN, PARSE, LEX, EMIT = 0xa, 0xb, 0xc, 0xd


def compiler_trace(**fields):
    """main calls parse and emit, and both call lex: 1,000 microseconds in all."""
    trace = Trace(**fields)
    thread = trace.thread(cpu_ns=900_000, last=1_200_000)
    main = thread.call(0, MAIN, counters(1, 100_000, 1_000_000))
    parse = thread.call(main, PARSE, counters(2, 200_000, 600_000, 250_000, 350_000))
    thread.call(parse, LEX, counters(40, 400_000, 400_000, 2_000, 90_000))
    emit = thread.call(main, EMIT, counters(1, 250_000, 300_000))
    thread.call(emit, LEX, counters(10, 50_000, 50_000, 1_000, 8_000))
    return trace


MS = 10**6
POOL = 0xe


def waiting_trace(emit_flags=0, **fields):
    """parse computes for 60 ms, and emit waits for 30 of its 40. Two threads idle in the pool."""
    trace = Trace(**dict(probes=TELLS_CPU, last=110 * MS) | fields)
    thread = trace.thread(name=b"app", cpu_ns=80 * MS, last=110 * MS)
    main = thread.call(0, MAIN, counters(1, 10 * MS, 110 * MS))
    thread.call(main, PARSE, counters(2, 60 * MS))
    thread.wait(thread.call(main, EMIT, counters(4, 40 * MS), flags=emit_flags), 30 * MS)
    for _ in range(2):
        idler = trace.thread(cpu_ns=5000, last=100 * MS + 5000)
        idler.wait(idler.call(0, POOL, counters(1, 100 * MS + 5000)), 100 * MS)
    return trace


def sampled_trace():
    """One of each kind of sample, and a throttled tail call."""
    trace = Trace(timing=SAMPLES, image=1)
    app = trace.module(b"/bin/app", b"\x12\x34")
    thread = trace.thread(cpu_ns=900, sampler=BY_PERF, samples=9, sampled_overhead=100)
    main = thread.call(0, 8, open_call(100), module=app, hook=2)
    parse = thread.call(main, 9, open_call(0, 5000), module=app, hook=3, flags=TAIL | THROTTLED)
    thread.sample(parse, 2, 200, app)
    thread.sample(thread.sample(main, 12, 0, app), 99, 300)
    return trace


def tree_trace(paths, functions=1000, fan_out=4):
    """A balanced tree of `paths` call paths, with a nanosecond to a microsecond in each."""
    trace = Trace()
    thread = trace.thread()
    for index in range(paths):
        parent = (index - 1) // fan_out + 1 if index else 0
        callee = 0x1000 + (index + parent * parent) % functions * 16
        thread.call(parent, callee, counters(1, 1 + index * 37 % 1000), site=index % 4093 + 1)
    return trace


class GroupMember(Thread):
    """Takes over the records of the thread before it. Has no seal, which would cover those."""

    def segments(self, number, batch):
        for kind, _, body in super().segments(number, batch):
            if kind == THREAD:
                body = bytes(8) + body[8:204] + struct.pack("<I", number - 1) + body[208:]
            yield kind, number, body


def as_group(thread, size):
    """The same work, done in equal parts by threads that ran one after another."""
    life = thread.last // size
    members = [GroupMember(thread.tid + index, b"worker %d" % index, start=index * life,
                           last=(index + 1) * life, cpu_ns=thread.cpu_ns // size,
                           preempted=thread.preempted // size, costs=thread.costs)
               for index in range(size)]
    members[0].records, members[0].waiting = thread.records, thread.waiting
    return members


def light_trace(**fields):
    """compiler_trace's calls, and 100 ms: 85 sampled, 5 not, and 10 of waiting, 4 of them in emit.

    The program's own timer saw 15 ms in the kernel, and a sampler outside the rest.
    """
    trace = Trace(**dict(timing=LIGHT, flags=FIRST | EXITED | SAMPLED_OUTSIDE, last=100 * MS)
                  | fields)
    own = trace.thread(name=b"app", start=2 * MS, last=99 * MS, cpu_ns=87 * MS, sampler=BY_TIMER,
                       samples=3)
    for pair in [(0, MAIN, 1), (MAIN, PARSE, 2), (PARSE, LEX, 30), (PARSE, LEX, 10),
                 (MAIN, EMIT, 1), (EMIT, LEX, 10), (EMIT, PARSE, -1)]:
        own.pair(*pair)
    own.stack(MAIN, EMIT, cpu=15 * MS)
    seen = trace.thread(last=100 * MS, cpu_ns=90 * MS, samples=70, sampled_overhead=10 * MS,
                        sampler=OF_SAMPLER | BY_PERF | KERNEL_UNSAMPLED)
    seen.tid = own.tid
    seen.stack(MAIN, PARSE, LEX, cpu=40 * MS)
    seen.stack(MAIN, EMIT, cpu=5 * MS, waiting=4 * MS)
    seen.stack(MAIN, EMIT, LEX, cpu=12 * MS)
    seen.stack(LEX, cpu=3 * MS, flags=CUT)
    return trace
