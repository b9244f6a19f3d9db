"""Journals whose checksums are right and whose content is not."""
import os
import pathlib
import random
import re
import subprocess

import pytest

from otf2out.journals import (ITEM_KINDS, PATTERNS, PROGRESS, SECOND, START, WITHOUT_EVENTS,
                              Journal, convert, encode)

HEADER = (pathlib.Path(__file__).parents[2] / "otf2out/format/journal.h").read_text()
FIELDS = {name.lower(): int(count)
          for name, count in re.findall(r"X\((\w+), \d+,[\s\\]+(\d+)\)", HEADER)}


def nonsense(seed, rank=0, ranks=2, items=400):
    """Every kind of definition, then items of any kind with small, mostly defined, numbers."""
    chance = random.Random(seed)
    journal = Journal(rank, ranks, domain=rank).define("setting", "FLUSH", "async")
    journal.define("command", "/bin/demo", b"-x\0\0caf\xe9\0")
    journal.define("clock_offset", START, START + rank, 10, SECOND).define("call_cost", 30, 10)
    journal.define("comm", 2, 9, 1, 2 + rank % 2, 0, 1, 1).define("comm_name", 2, "bridge")
    journal.define("module", 0, "/no/such/program", b"id").define("frame", 0, 0, 1, 0x1234)
    journal.define("source_frame", 1, 1, 7, "step", "run.py")
    journal.define("sampling", 1, 200, 20_000, 3).define("cut_frame", 2)
    journal.define("frame", 3, 3, 1, 0x99).define("counter", 0, 9, 500_000, "cycles")
    for number in range(2):
        journal.define("group", number, 1, number).define("window", number, number, number)
        journal.define("window_name", number, "halo").define("file", number, number, 1, "out")
        journal.define("phase", number, f"phase {number}").site("MPI_Any", number)
    for _ in range(items):
        thread, kind = journal.thread(chance.randrange(2)), chance.choice(ITEM_KINDS)
        if chance.random() < 0.5:
            thread.pending += encode(64 + chance.choice([0, PATTERNS, PATTERNS + 1]), 10, 10)
        if kind == "pattern":
            thread.item(kind, 0, chance.randrange(3), 1)
            kind = chance.choice(ITEM_KINDS[ITEM_KINDS.index("merged"):-1])
        fields = [chance.choice([0, 0, 0, 1, 1, 2, 3]) for _ in range(FIELDS[kind])]
        if kind in ("sync", "pause"):
            fields[kind == "pause"] = START + chance.randrange(4000)
        thread.item(kind, *fields)
        if chance.random() < 0.01:
            thread.flush()
            journal.pauses((thread.number, chance.randrange(4000), 5))
        if chance.random() < 0.1:
            journal.samples(*[(chance.randrange(6000), chance.randrange(5), 9, chance.randrange(3),
                               chance.randrange(2)) for _ in range(4)],
                            thread=chance.choice([0, 1, 2, WITHOUT_EVENTS]))
    journal.define("counter", 1, 4, 1_000_000, "cycles")
    journal.thread().flush().sync(5000).open("MPI_Recv", 5000).flush(PROGRESS)
    return journal.end()


def profile():
    journal = Journal(profile=1).define("source_frame", 0, 0, 7, "step", "run.py")
    for thread in range(4):
        journal.define("totals", thread, journal.site("MPI_Send", 0), 9, 99, 8, 1, 9, 2, 0, 1, 4, 8)
        journal.define("stack_totals", thread, thread % 3, 1, thread % 2, 7, 35_000)
    journal.define("sampling", 2, 200, 9000, 0).define("counter", 0, 9, 500_000, "cycles")
    return journal.define("span", START, START + 1, START + 900, START + 999).end()


@pytest.mark.parametrize("seed", range(6))
def test_any_items_give_a_valid_archive(build, tmp_path, seed):
    archive = convert(build, tmp_path, nonsense(seed), nonsense(seed + 100, rank=1))
    kinds = {record.kind for call in archive.calls() for record in call.records}
    assert len(kinds) > 20, "the items should reach most kinds of record"
    assert len({(each.thread, each.state) for each in archive.samples}) == 9


@pytest.mark.parametrize("make", [lambda: nonsense(0, items=100), profile],
                         ids=["trace", "profile"])
def test_seeded_mutations(build, tmp_path, make):
    result = subprocess.run(
        ["timeout", "300", build.directory / "tests/otf2out/mutate", make().save(tmp_path), "1",
         "250"], env={**os.environ, "TMPDIR": str(tmp_path)}, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert 60 < int(result.stdout) < 250, "some changes should be fatal, and many not"
