"""Seeded random programs, run by programs/scenarios/script.c, leave the records that a model of
them predicts. All ranks follow one global order of operations, so none can deadlock."""
import random

import pytest

from otf2out.journals import ITEM_KINDS, PATTERNS, item_kinds
from support.transcript import transcript

pytestmark = pytest.mark.lengthy

RANKS, STEPS, MAX_COMMS, MAX_PENDING = 3, 600, 12, 24


class Rank:
    def __init__(self):
        self.expected = []
        self.pending = []  # the records that the next Waitall must hold
        self.requests = 0

    def request(self):
        self.requests += 1
        return self.requests


class Program:
    most_comms = MAX_COMMS

    def __init__(self, seed):
        self.random = random.Random(seed)
        self.ranks = [Rank() for _ in range(RANKS)]
        self.lines = []
        self.slots = [[("", list(range(RANKS)))]]  # per slot: each part's name and members
        self.add_steps(range(STEPS))

    def add_steps(self, steps):
        for step in steps:
            slot = self.random.randrange(len(self.slots))
            if len(self.slots) < self.most_comms and self.random.random() < 0.03:
                self.split(slot)
            else:
                operation = self.random.choice([self.message] * 4 + [self.bcast, self.iallreduce])
                operation(slot, *self.random.choice(self.slots[slot]), step)
            for rank in range(RANKS):
                if len(self.ranks[rank].pending) >= MAX_PENDING or self.random.random() < 0.1:
                    self.wait(rank)
        for rank in range(RANKS):
            self.wait(rank)

    def call(self, rank, routine, numbers, record=None):
        self.lines.append(" ".join(map(str, [rank, routine, *numbers])))
        if record:
            self.ranks[rank].expected.append(f"{routine}: {record}")

    def wait(self, rank):
        self.call(rank, "Waitall", [0] * 4, ", ".join(self.ranks[rank].pending))
        self.ranks[rank].pending.clear()

    def split(self, slot):
        new, parts = len(self.slots), []
        for index, (_, members) in enumerate(self.slots[slot]):
            colours = {}
            for key, rank in enumerate(self.random.sample(members, len(members))):
                colour = 2 * index + (self.random.random() < 0.25)
                colours.setdefault(colour, []).append(rank)
                self.call(rank, "Comm_split", [slot, colour, key, new])
            parts += [(f" on=c{new}.{colour}", ranks) for colour, ranks in colours.items()]
        self.slots.append(parts)

    def message(self, slot, on, members, step):
        source, target = (self.random.randrange(len(members)) for _ in range(2))
        sender, receiver = self.ranks[members[source]], self.ranks[members[target]]
        count = self.random.randrange(64)
        # With a wildcard source, only a tag of its own keeps the match certain.
        any_source = self.random.random() < 0.2
        tag = 100 + step * RANKS + source if any_source else self.random.randrange(3)
        rest = f"tag={tag} bytes={4 * count}{on}"

        routine = "Isend" if source == target else self.random.choice(["Send", "Ssend", "Isend"])
        record = f"send to={target} {rest}"
        if routine == "Isend":
            record = f"isend#{sender.request()} to={target} {rest}"
            sender.pending.append(f"sent#{sender.requests}")
        self.call(members[source], routine, [slot, target, tag, count], record)

        any_tag = not any_source and self.random.random() < 0.3
        numbers = [slot, -1 if any_source else source, -1 if any_tag else tag, 0]
        routine = self.random.choice(["Recv", "Irecv", "Mprobe"])
        if routine == "Recv":
            self.call(members[target], routine, numbers, f"recv from={source} {rest}")
            return
        self.call(members[target], routine, numbers, f"post#{receiver.request()}")
        record = f"recv#{receiver.requests} from={source} {rest}"
        if routine == "Irecv":
            receiver.pending.append(record)
        else:
            receiver.expected.append(f"Mrecv: {record}")

    def bcast(self, slot, on, members, _):
        root, count = self.random.randrange(len(members)), self.random.randrange(64)
        for index, rank in enumerate(members):
            sent = 4 * count * len(members) * (index == root)
            self.call(rank, "Bcast", [slot, root, 0, count],
                      f"bcast root={root} {sent}/{4 * count}{on}")

    def iallreduce(self, slot, on, members, _):
        count = self.random.randrange(64)
        size = 4 * count * len(members)
        for rank in members:
            request = self.ranks[rank].request()
            self.call(rank, "Iallreduce", [slot, 0, 0, count], f"start#{request}")
            self.ranks[rank].pending.append(f"done#{request} allreduce {size}/{size}{on}")


class Loops(Program):
    """Each loop repeats a few steps, and now and then does one more."""

    most_comms = 1

    def add_steps(self, steps):
        outer = self.random
        for loop in range(40):
            length = outer.choice([1, 1, 2, 3, 4, 20])
            for _ in range(outer.randrange(30)):
                self.random = random.Random(loop)
                super().add_steps(steps[:length + (outer.random() < 0.1)])


@pytest.mark.parametrize("seed", range(6))
def test_records_are_those_of_the_model(job, seed):
    program = Program(seed)
    (job.folder / "script").write_text("\n".join(program.lines))
    settings = [{"BUFFER": "512K"}, {"BUFFER": "512K", "FLUSH": "sync"}, {"CONVERT": "live"}]
    archive = job.trace(RANKS, "script script", COMPRESS=["off", "on"][seed % 2],
                        **settings[seed % 3])
    for rank in range(RANKS):
        assert transcript(archive, rank) == program.ranks[rank].expected


def test_loops_across_small_blocks(job):
    program = Loops(1)
    (job.folder / "script").write_text("\n".join(program.lines))
    archive = job.trace(RANKS, "script script", BUFFER="64K", KEEP_JOURNAL="on")
    for rank in range(RANKS):
        assert transcript(archive, rank) == program.ranks[rank].expected
        kinds = item_kinds(job.directory / f"journal/rank-{rank}.journal")
        assert sum(64 <= kind < 64 + PATTERNS for kind in kinds) > len(archive.calls(rank)) / 10
        assert kinds.count(ITEM_KINDS.index("sync")) > 3


@pytest.mark.parametrize("seed", range(6, 10))
def test_random_filters_leave_nothing_unmatched(job, seed):
    program = Program(seed)
    (job.folder / "script").write_text("\n".join(program.lines))
    routines = "Send Ssend Isend Recv Irecv Mprobe Mrecv Waitall Bcast Iallreduce Comm_split"
    hidden = {f"MPI_{name}" for name in program.random.sample(routines.split(), 4)}
    job.run(RANKS, "script script", EXCLUDE=",".join(sorted(hidden)))
    assert not (hidden - {"MPI_Comm_split"}) & set(job.totals())
    job.check_messages()
