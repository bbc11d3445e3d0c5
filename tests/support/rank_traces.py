"""The traces of a parallel job, with chosen figures."""
from support.probed_trace import probed_trace
from support.trace_writer import EMIT, EXITED, LEX, MAIN, PARSE, START_UNIX_NS, Trace, counters

SLOW = 2


def rank_fields(rank, size, job=7):
    """Ranks start out of order, two to a host."""
    return dict(rank=rank, job_size=size, job_id=job, run=job << 16 | rank, pid=1000 + rank,
                host=b"node%d" % (rank // 2), start_unix_ns=START_UNIX_NS + job * 10**10 +
                rank * 7 % size)


def lex_ns(rank):
    return 9000 if rank == SLOW else 1000 + rank


def rank_trace(rank, size, job=7):
    """main calls parse, which calls lex and itself. Odd ranks call emit first, on two threads."""
    trace = Trace(**rank_fields(rank, size, job))
    thread = trace.thread(name=b"app", cpu_ns=500)
    main = thread.call(0, MAIN, counters(1, 100))
    if rank % 2:
        thread.call(main, EMIT, counters(1, 30))
        trace.thread(name=b"helper").call(0, EMIT, counters(2, 10))
    parse = thread.call(main, PARSE, counters(2, 200, 250 + lex_ns(rank)))
    thread.call(parse, LEX, counters(10, lex_ns(rank)))
    thread.call(parse, PARSE, counters(1, 50), context=parse)
    return trace


def child_trace(rank, size):
    trace = Trace(**rank_fields(rank, size) | dict(pid=5000 + rank, flags=EXITED))
    trace.start_unix_ns += 10**6
    trace.thread(name=b"app").call(0, LEX, counters(1, 5))
    return trace


def write_job(work, size, directory="job", job=7):
    """Returns the files' names."""
    (work.path / directory).mkdir(exist_ok=True)
    names = [f"{directory}/trace.{job}.{rank}.bin" for rank in range(size)]
    for rank, name in enumerate(names):
        rank_trace(rank, size, job).write(work, name)
    return names


def write_probed_job(work, size):
    for rank in range(size):
        probed_trace(1 + rank % 3, **rank_fields(rank, size)).write(work, f"trace.{rank}.bin")
