"""Writes journals by hand, from the description in doc/formats.md, and recovers them."""
import os
import pathlib
import re
import struct
import subprocess
import zlib

from support.archive import Archive, validate

DEFINITIONS, EVENTS, PROGRESS, PAUSES, SAMPLES = 1, 2, 3, 4, 5
RUNNING, PREEMPTED, BLOCKED = 0, 1, 2
PERF, TIMER = 1, 2
WITHOUT_EVENTS = 0xFFFFFFFF
DEFINITION_KINDS = """- rank setting clock_sample clock_offset call_cost thread routine module frame
    source_frame site comm comm_name group window window_name file phase totals span
    ending thread_usage command - sampling cut_frame stack_totals counter""".split()
ITEM_KINDS = """sync open close pause phase_begin phase_end recording hidden skipped merged
    empty_poll awaiting unfinished send recv isend isend_done irecv irecv_done cancelled probed lane
    sources collective icollective icollective_done collective_on comm_create comm_free
    outside_bytes win_create win_free win_fence win_group_sync win_lock win_unlock win_flush
    win_sync rma rma_request rma_done file_open file_close file_delete file_seek io io_start
    io_done omp_fork omp_team_begin omp_team_end omp_enter omp_leave cost audit
    any_source pattern""".split()
WITH_REQUEST = """isend isend_done irecv irecv_done cancelled icollective icollective_done
    rma_request rma_done io_start io_done""".split()
FINALIZE, ABORT, EXIT, SIGNAL = 1, 2, 3, 4
NO_ROOT = 2
PATTERNS = 32
WHOLE = ["trace", "trace.def", "trace.otf2", "traces", "traces.def", "traces.otf2"]
SECOND = 10**9
START = 1000 * SECOND  # every rank's clock at its first sample, unless it is given another
UNIX_START = 1_700_000_000 * SECOND


def encode(*fields):
    data = bytearray()
    for field in fields:
        if isinstance(field, str):
            field = os.fsencode(field)
        if isinstance(field, bytes):
            data += encode(len(field)) + field
            continue
        while field >= 0x80:
            data.append(field & 0x7F | 0x80)
            field >>= 7
        data.append(field)
    return bytes(data)


def zigzag(number):
    return 2 * number if number >= 0 else -2 * number - 1


def chunk(kind, payload, thread=0, block=0, offset=0, deflate=False, version=3):
    stored = zlib.compress(payload) if deflate else payload
    checked = struct.pack("<HBB5I", version, kind, deflate, len(stored), len(payload), thread,
                          block, offset) + stored
    return b"MPTJ" + struct.pack("<I", zlib.crc32(checked)) + checked


def item_kinds(path):
    """Of the events in a real journal that is not compressed."""
    header = (pathlib.Path(__file__).parents[2] / "otf2out/format/journal.h").read_text()
    fields = {int(kind): int(count)
              for kind, count in re.findall(r"X\(\w+, (\d+),[\s\\]+(\d)\)", header)}
    data, kinds = path.read_bytes(), []
    while data:
        kind, size = struct.unpack_from("<BxI", data, 10)
        payload, data = data[32:32 + size], data[32 + size:]
        numbers = iter(re.findall(rb"(?s)[\x80-\xff]*.", payload) if kind == EVENTS else [])
        for number in numbers:
            kinds.append(number[0])
            for _ in range(fields.get(number[0], 2)):
                next(numbers)
    return kinds


class Thread:
    """Times are ticks after the journal's first sample."""

    def __init__(self, journal, number):
        self.journal, self.number = journal, number
        self.block, self.clock, self.pending = -1, 0, b""
        self.new_block()

    def new_block(self):
        self.flush()
        self.block, self.offset = self.block + 1, 0
        return self.sync(self.clock)

    def sync(self, clock):
        self.clock, self.request = clock, 0
        return self.item("sync", self.journal.start + clock)

    def item(self, name, *fields):
        if name in WITH_REQUEST:
            self.request, fields = fields[0], (zigzag(fields[0] - self.request), *fields[1:])
        self.pending += encode(ITEM_KINDS.index(name), *fields)
        return self

    def timed(self, name, *fields, at):
        gap, self.clock = at - self.clock, at
        return self.item(name, *fields, gap)

    def call(self, routine, enter, leave, frame=None):
        return self.repeat(PATTERNS + self.journal.site(routine, frame), enter, leave)

    def repeat(self, pattern, enter, leave):
        self.pending += encode(64 + pattern, enter - self.clock, leave - enter)
        self.clock = leave
        return self

    def open(self, routine, at):
        return self.timed("open", self.journal.site(routine), at=at)

    def flush(self, kind=EVENTS):
        if self.pending:
            self.journal.append(kind, self.pending, self.number, self.block, self.offset)
            self.offset += len(self.pending) if kind == EVENTS else 0
            self.pending = b""
        return self


class Journal:
    def __init__(self, rank=0, ranks=1, job=77, profile=0, domain=1, host="node", start=START,
                 rate=SECOND, unix=UNIX_START, deflate=False, program="demo"):
        self.rank, self.start, self.rate, self.unix = rank, start, rate, unix
        self.deflate, self.chunks, self.pending = deflate, [], b""
        self.routines, self.sites, self.threads = {}, {}, {}
        self.define("rank", rank, ranks, job, 4000 + rank, profile, domain, host, program)
        self.sample(0).sample(rate // 1000)
        self.define("comm", 0, 1, 0, 0, rank, ranks, 0).define("comm", 1, 2, 0, 1, 0, 1, 0)

    def define(self, name, *fields):
        self.pending += encode(DEFINITION_KINDS.index(name), encode(*fields))
        return self

    def sample(self, ticks):
        elapsed = ticks * SECOND // self.rate
        return self.define("clock_sample", self.start + ticks, 5 * SECOND + elapsed,
                           self.unix + elapsed)

    def site(self, routine, frame=None):
        if routine not in self.routines:
            self.routines[routine] = 7 * len(self.routines) + self.rank % 7
            self.define("routine", self.routines[routine], 1, routine, "family")
        if (routine, frame) not in self.sites:
            self.sites[routine, frame] = len(self.sites)
            self.define("site", self.sites[routine, frame], self.routines[routine],
                        0 if frame is None else frame + 1)
        return self.sites[routine, frame]

    def thread(self, number=0):
        if number not in self.threads:
            self.define("thread", number, 100 + number)
            self.threads[number] = Thread(self, number)
        return self.threads[number]

    def flush_definitions(self):
        if self.pending:
            self.chunks.append(chunk(DEFINITIONS, self.pending, deflate=self.deflate))
            self.pending = b""

    def append(self, kind, payload, *place):
        self.flush_definitions()
        self.chunks.append(chunk(kind, payload, *place, deflate=self.deflate))

    def pauses(self, *pauses):
        self.append(PAUSES, b"".join(encode(thread, self.start + start, length)
                                     for thread, start, length in pauses))

    def samples(self, *samples, thread=0, kernel_id=100):
        """Each is (ticks, frame), and may go on with microseconds, state and spread."""
        payload, clock = b"", 0
        for ticks, frame, *rest in samples:
            microseconds, state, spread = *rest, *(5000, RUNNING, 0)[len(rest):]
            payload += encode(state, zigzag(self.start + ticks - clock),
                              0 if frame is None else frame + 1, microseconds,
                              *[spread] * (state != RUNNING))
            clock = self.start + ticks
        self.append(SAMPLES, payload, thread, kernel_id)
        return self

    def end(self, ending=FINALIZE, detail=0):
        for thread in self.threads.values():
            thread.flush()
        if ending:
            self.define("ending", ending, detail)
        self.flush_definitions()
        return self

    def save(self, directory):
        path = directory / f"journal/rank-{self.rank}.journal"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"".join(self.chunks))
        os.utime(path, (0, 0))  # of a job that has long been silent
        return path


def recover(build, *arguments, status=0, **options):
    result = subprocess.run(["timeout", "120", build.recover, *arguments], capture_output=True,
                            text=True, **options)
    assert result.returncode == status, result.stderr
    return result


def convert(build, directory, *journals):
    """The archive, with what the conversion said as its `losses`."""
    for journal in journals:
        journal.save(directory)
    losses = recover(build, directory).stderr
    archive = Archive(directory)
    archive.losses = losses
    return archive


def ticks(seconds):
    return round(seconds * SECOND)


def printed(directory, *options):
    validate(directory / "trace.otf2")
    return subprocess.run(["otf2-print", "-Werror", *options, directory / "trace.otf2"], check=True,
                          capture_output=True, text=True).stdout


def ring(ranks, steps=20, **options):
    """Unended journals, each with a block of two chunks for every five steps."""
    journals = [Journal(rank, ranks, **options) for rank in range(ranks)]
    for rank, journal in enumerate(journals):
        thread = journal.thread()
        for step in range(steps):
            thread.call("MPI_Sendrecv", 100 * step, 100 * step + 50)
            thread.item("send", 0, (rank + 1) % ranks, step, 8)
            thread.item("recv", 0, (rank - 1) % ranks, step, 8)
            if step % 5 == 2:
                thread.flush()
            elif step % 5 == 4 and step + 1 < steps:
                thread.new_block()
    return journals


def long_journal(calls, rank=0, ranks=1):
    journal = Journal(rank, ranks)
    thread, site = journal.thread(), journal.site("MPI_Comm_rank")
    for _ in range(calls // 10_000):
        thread.pending += encode(64 + PATTERNS + site, 10, 10) * 10_000
        thread.flush()
        journal.pauses()
    return journal.end()
