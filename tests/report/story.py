"""Makes up a run with exact times and source lines. Say what happens in causal order: each rank has
a clock, and a call that needs another rank lasts until that rank has come."""
import contextlib

from otf2out.journals import FINALIZE, NO_ROOT, SIGNAL, Journal, recover, ticks

OPERATIONS = {"MPI_Barrier": 0, "MPI_Allreduce": 11}
AWAITS_SENDER, AWAITS_COLLECTIVE, RMA_GET = 2, 3, 1
BUFFER_WAIT, SYNC_FLUSH, FLUSHER_CPU = 1, 2, 3
MS, CALL_S, GAP_S = 1e-3, 2e-6, 1e-8


class Story:
    def __init__(self, ranks, call_cost_s=0, init_s=0.01, function="step", nodes=1, **settings):
        self.ranks, self.function = range(ranks), function
        self.journals = [Journal(rank, ranks, host="node" + "+" * (rank % nodes))
                         for rank in self.ranks]
        self.now, self.phases = [0] * ranks, []
        self.frames = [{} for _ in self.ranks]
        for rank, journal in enumerate(self.journals):
            journal.define("call_cost", round(call_cost_s * 1e12), round(call_cost_s * 0.5e12))
            for setting in settings.items():
                journal.define("setting", *setting)
            self.call(rank, "MPI_Init", 1, init_s)

    def work(self, rank, seconds):
        self.now[rank] += seconds

    def all_work(self, seconds_of):
        for rank in self.ranks:
            self.work(rank, seconds_of(rank) if callable(seconds_of) else seconds_of)

    def pause(self, rank, seconds, cause):
        self.journals[rank].thread().item("pause", cause, self.journals[rank].start
                                          + ticks(self.now[rank]), ticks(seconds))
        self.now[rank] += seconds

    def call(self, rank, routine, line, seconds=CALL_S, after=0):
        frames, journal, enter = self.frames[rank], self.journals[rank], self.now[rank]
        if line not in frames:
            frames[line] = max(frames.values(), default=-1) + 1
            journal.define("source_frame", frames[line], 0, line, self.function, "/src/app.c")
        leave = max(enter, after) + seconds
        self.now[rank] = leave + GAP_S
        return journal.thread().call(routine, ticks(enter), ticks(leave), frames[line])

    def send(self, sender, receiver, size=4096, line=10):
        """Returns what `receive` takes."""
        message = sender, receiver, size, self.now[sender]
        self.call(sender, "MPI_Send", line).item("send", 0, receiver, 0, size)
        return message

    def receive(self, message, line=20):
        sender, receiver, size, sent = message
        self.call(receiver, "MPI_Recv", line, after=sent).item("recv", 0, sender, 0, size)

    def shift(self, size=4096):
        """Everyone sends to the right, then receives from the left."""
        for message in [self.send(rank, (rank + 1) % len(self.ranks), size) for rank in self.ranks]:
            self.receive(message)

    def collective(self, routine="MPI_Allreduce", line=30, seconds=CALL_S):
        last, size = max(self.now), 0 if routine == "MPI_Barrier" else 8 * len(self.ranks)
        for rank in self.ranks:
            self.call(rank, routine, line, seconds, after=last).item(
                "collective", OPERATIONS[routine], 0, NO_ROOT, size, size)

    @contextlib.contextmanager
    def phase(self, name):
        """Of every rank."""
        def mark(item):
            for rank, journal in enumerate(self.journals):
                journal.thread().timed(item, self.phases.index(name), at=ticks(self.now[rank]))
                self.now[rank] += GAP_S
        if name not in self.phases:
            self.phases.append(name)
            for journal in self.journals:
                journal.define("phase", len(self.phases) - 1, name)
        mark("phase_begin")
        yield
        mark("phase_end")

    def poll(self, rank, calls, seconds, inside_s):
        self.call(rank, "MPI_Iprobe", 40, seconds).item("merged", calls, ticks(inside_s)).item(
            "empty_poll")

    def hang(self, rank, line, sender=None):
        """Until the run is killed after 5 s: in a receive, or else in a barrier."""
        routine, awaited = (("MPI_Barrier", (AWAITS_COLLECTIVE, 0, 0, 0)) if sender is None
                            else ("MPI_Recv", (AWAITS_SENDER, 0, sender + 1, 7 + 1)))
        self.call(rank, routine, line, 0, after=5).item("awaiting", *awaited).item("unfinished")

    def queue(self, share):
        """Call this last: each rank was without a CPU for that share of the run."""
        for journal, now in zip(self.journals, self.now):
            journal.define("thread_usage", 1, ticks(now), ticks(now * (1 - share)),
                           ticks(now * share), 0, "0", "app")
        return self

    def save(self, build, directory, killed=False):
        last = max(self.now)
        for rank, journal in enumerate(self.journals):
            if not killed:
                self.call(rank, "MPI_Finalize", 99, after=last)
            journal.end(*((SIGNAL, 15) if killed else (FINALIZE,))).save(directory)
        recover(build, directory)
        return directory


def steps(pause_s=0, cause=SYNC_FLUSH, **options):
    """Rank 1 is the late sender, by 1 ms in each of 100 steps. Pauses on rank 0 hide that."""
    story = Story(2, **options)
    for step in range(100):
        if pause_s and step % 50 == 10:
            story.pause(0, pause_s, cause)
        story.all_work(lambda rank: MS * (1 + rank))
        story.shift()
    story.collective()
    return story
