"""The ranks' definitions become one set, and their clocks one time."""
import random

import pytest

from otf2out.journals import (SECOND, START, UNIX_START, Journal, convert, encode, printed, ring,
                              ticks)


def test_communicators_are_assembled_from_their_members(build, tmp_path):
    journals = [Journal(rank, 4) for rank in range(4)]
    for rank, journal in enumerate(journals):
        first = 2 + rank  # each rank has its own ids
        journal.define("comm", first, 10 + rank % 2, 1, 0, 1 - rank // 2, 2, 0)
        journal.define("comm", first + 1, 20, first + 1, 2 + rank % 2, 1 - rank // 2, 2, 2)
        journal.define("comm", first + 2, 30, 1, 0, rank, 4, 0)
        journal.define("comm_name", first + 2, "first").define("comm_name", first + 2, f"of {rank}")
        journal.thread().call("MPI_Send", 0, 1).item("send", first + 1, 1, 0, 0)
    archive = convert(build, tmp_path, *(journal.end() for journal in journals))
    assert [(comm.name, comm.members, comm.remote) for comm in archive.comms] == [
        ("MPI_COMM_WORLD", (0, 1, 2, 3), None), ("MPI_COMM_SELF", (), None), ("", (2, 0), None),
        ("", (2, 0), (3, 1)), ("of 0", (0, 1, 2, 3), None), ("", (3, 1), None)]
    assert {call.records[0].communicator for call in archive.calls()} == {archive.comms[3]}
    assert len(archive.definitions.groups) == 5, "locations, self, world and the two halves"


@pytest.mark.parametrize("seed", range(4))
def test_random_splits_with_ranks_missing(build, tmp_path, seed):
    chance = random.Random(seed)
    ranks = chance.randrange(5, 12)
    missing = chance.sample(range(ranks), seed)
    comms = [chance.sample(range(ranks), chance.randrange(1, ranks + 1)) for _ in range(30)]
    journals = [Journal(rank, ranks) for rank in range(ranks) if rank not in missing]
    for journal in journals:
        own = [key for key, members in enumerate(comms) if journal.rank in members]
        chance.shuffle(own)
        for local, key in enumerate(own, 2):
            journal.define("comm", local, 100 + key, 1, 0, comms[key].index(journal.rank),
                           len(comms[key]), 0)
            journal.thread().call("MPI_Send", local, local).item("send", local, 0, key, 0)
    archive = convert(build, tmp_path, *(journal.end() for journal in journals))
    assert archive.comms[0].members == tuple(range(ranks))
    assert archive.calls()
    for call in archive.calls():
        (send,) = call.records
        found, expected = send.communicator.members, comms[send.msg_tag]
        assert len(set(found)) == len(expected)
        assert all(a == b or {a, b} <= set(missing) for a, b in zip(found, expected))


def test_the_system_tree_settings_and_properties(build, tmp_path):
    journals = [Journal(rank, 3, host=host) for rank, host in enumerate(["a", "b", "a"])]
    for rank, journal in enumerate(journals):
        journal.define("setting", "FLUSH", "async").define("setting", "BUFFER", str(1024 + rank))
        journal.define("setting", "EXCLUDE", "").define("call_cost", 30_000, 12_000)
        journal.pending += encode(99, b"a kind from the future")
        journal.define("phase", 0, "solve", "a field from the future")
        journal.thread().call("MPI_Barrier", 0, 1)
    archive = convert(build, tmp_path, *(journal.end() for journal in journals))
    definitions = archive.definitions
    assert [group.system_tree_parent.name for group in definitions.location_groups] == list("aba")
    assert len(definitions.system_tree_nodes) == 3
    assert {"MPI_Init", "MPI_Finalize", "solve"} <= {each.name for each in definitions.regions}
    assert {key: value for key, value in archive.properties().items() if "MPITRACE" in key} == {
        "MPITRACE::FLUSH": "async", "MPITRACE::BUFFER": "1024", "MPITRACE::PROGRAM": "demo",
        "MPITRACE::FORMAT": "1"}
    assert archive.rank_properties[2] == {
        "program": "demo",
        "ending": "finalize", "ticks_per_second": 1e9, "call_cost_s": pytest.approx(30e-9),
        "call_cost_inside_s": pytest.approx(12e-9)}
    assert archive.losses == ""


@pytest.mark.parametrize("name, shown", [
    ("Größe".encode(), "Größe"), (b"Gr\xf6\xdfe", r"Gr\xf6\xdfe"), (b"a\x1b[2J\n", r"a\x1b[2J\x0a"),
    (b"cut\0off", "cut"), (b"\xff" * 100_000, r"\xff" * 16384)], ids=range(5))
def test_names_become_valid_text(build, tmp_path, name, shown):
    journal = Journal(host=name).define("phase", 0, name).define("comm_name", 0, name)
    journal.define("setting", "DIR", name).define("setting", name, "1")
    journal.thread().timed("phase_begin", 0, at=0).timed("phase_end", 0, at=1)
    archive = convert(build, tmp_path, journal.end())
    assert archive.calls()[0].name == archive.comms[0].name == shown
    assert archive.properties()["MPITRACE::DIR"] == shown


def test_a_mapping_table_larger_than_a_chunk(build, tmp_path):
    journal, last = Journal(), 140_000  # two bytes each, and the usual chunk has 256 KiB
    journal.pending += b"".join(encode(18, encode(phase, b"same")) for phase in range(last))
    journal.define("phase", last, "last").thread().timed("phase_begin", last, at=0)
    assert [call.name for call in convert(build, tmp_path, journal.end()).calls()] == ["last"]
    assert (tmp_path / "trace/0.def").stat().st_size > 256 << 10


def test_deflated_chunks_give_the_same_archive(build, tmp_path):
    for deflate in (False, True):
        convert(build, tmp_path / str(deflate), *(each.end() for each in ring(2, deflate=deflate)))
    assert printed(tmp_path / "True") == printed(tmp_path / "False")


def meet_each_second(journal, offsets, root_rate=SECOND):
    """A call at the same three moments on every rank, whatever its clock."""
    for second in range(3):
        journal.thread().call("MPI_Barrier", second * journal.rate, second * journal.rate)
    for second in (0, 2)[:offsets]:
        journal.define("clock_offset", journal.start + second * journal.rate,
                       START + second * root_rate, 250, root_rate)
    return journal.sample(2 * journal.rate).end()


def entry_times(archive, rank):
    return [ticks(call.enter_s) for call in archive.calls(rank)]


@pytest.mark.parametrize("offsets", [2, 1, 0])
@pytest.mark.parametrize("rate, start", [(2_400_000_000, 9000 * SECOND), (25_000_000, 1234)])
def test_clocks_of_other_rate_and_origin(build, tmp_path, offsets, rate, start):
    archive = convert(build, tmp_path, meet_each_second(Journal(0, 2), offsets),
                      meet_each_second(Journal(1, 2, domain=2, rate=rate, start=start), offsets))
    assert entry_times(archive, 0) == entry_times(archive, 1) == [0, SECOND, 2 * SECOND]
    clock = archive.definitions.clock_properties
    assert (clock.timer_resolution, clock.trace_length, clock.realtime_timestamp) == (
        SECOND, 2 * SECOND, UNIX_START)
    assert archive.rank_properties[1]["ticks_per_second"] == rate


def test_rank_0_sets_the_time_even_when_it_is_missing(build, tmp_path):
    archive = convert(build, tmp_path, *(
        meet_each_second(Journal(rank, 3, domain=rank, rate=rank * 10**8, start=rank), 1)
        for rank in (1, 2)))
    assert entry_times(archive, 1) == entry_times(archive, 2) == [0, SECOND, 2 * SECOND]
    assert archive.definitions.clock_properties.timer_resolution == SECOND


@pytest.mark.parametrize("offsets", [1, 0])
def test_noisy_samples_do_not_part_ranks_on_one_counter(build, tmp_path, offsets):
    journals = [Journal(rank, 4, domain=rank // 2, start=START + 77 * (rank // 2),
                        unix=UNIX_START + 1000 * rank) for rank in range(4)]
    for rank, journal in enumerate(journals):
        meet_each_second(journal, offsets)
        journal.define("clock_sample", journal.start + 3 * SECOND, 8 * SECOND + 900 * rank, 0).end()
    archive = convert(build, tmp_path, *journals)
    assert entry_times(archive, 0) == entry_times(archive, 1)
    assert entry_times(archive, 2) == entry_times(archive, 3)


def test_a_rank_that_began_before_the_counter_of_rank_0(build, tmp_path):
    early = Journal(1, 2, domain=2).define("clock_offset", START + 500, 100, 0, SECOND)
    early.thread().call("MPI_Init", 0, 500)
    root = Journal(0, 2, start=100)
    root.thread().call("MPI_Init", 0, 0)
    archive = convert(build, tmp_path, root.end(), early.end())
    assert (entry_times(archive, 0), entry_times(archive, 1)) == ([500], [0])


def test_ranks_of_a_host_that_measured_across_the_network_share_one_clock(build, tmp_path):
    journals = [Journal(rank, 4, domain=rank % 2, start=START + 77 * (rank % 2))
                for rank in range(4)]
    for journal, wrong_ns, error_ns in zip(journals, [0, 900, 30_000, -20_000],
                                           [0, 1000, 40_000, 40_000]):
        for at in 0, 2 * SECOND:
            journal.define("clock_offset", journal.start + at, START + at + wrong_ns, error_ns,
                           SECOND)
        meet_each_second(journal, offsets=0)
    archive = convert(build, tmp_path, *journals)
    assert [entry_times(archive, rank)[1] - SECOND for rank in range(4)] == [0, 900, 0, 900]


@pytest.mark.parametrize("set_by_s, drift_ns", [(0, 0), (60, 40_000_000)])
def test_time_of_day_takes_out_drift_after_a_crash(build, tmp_path, set_by_s, drift_ns):
    """The second host's crystal is 40 parts in a million fast. A clock that was set tells nothing.
    """
    journals = [Journal(rank, 2, domain=rank, start=START + 77 * rank) for rank in range(2)]
    for journal, end in zip(journals, [1000 * SECOND, 1000 * SECOND + 40_000_000]):
        journal.define("clock_offset", journal.start, START, 250, SECOND)
        journal.thread().call("MPI_Barrier", 0, 0).call("MPI_Barrier", end, end)
        journal.define("clock_sample", journal.start + end, 5 * SECOND + end,
                       UNIX_START + (1000 + set_by_s * journal.rank) * SECOND).end()
    archive = convert(build, tmp_path, *journals)
    assert entry_times(archive, 1)[1] - entry_times(archive, 0)[1] == pytest.approx(drift_ns, abs=2)
