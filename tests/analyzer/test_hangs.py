"""Last calls and deadlocks, in runs that were killed one second into their last calls."""
import random

import pytest

from analyzer.figures import warnings_of
from analyzer.traces import Trace, awaiting, collective, irecv, isend, receive, send

SECOND = 1e6


def stuck(*calls, until=SECOND):
    trace = Trace(len(calls), finalize=False)
    for rank, call in enumerate(calls):
        if call:
            trace[rank].call(call[0], 100, until, *call[1:], line=10 + rank, unfinished=1)
    return trace


def test_last_calls_say_where_and_for_whom(analyze):
    trace = stuck(("MPI_Recv", awaiting("receive", 1, tag=7)), None)
    trace[1].call("MPI_Comm_rank", 5, 6, line=3)
    report = analyze(trace)
    first, second = report["last_calls"]
    assert (first["site"]["line"], first["unfinished"]) == (10, True)
    assert [(each["peer"], each["tag"]) for each in first["awaited"]] == [(1, 7)]
    assert (second["site"]["line"], second["unfinished"]) == (3, False)
    assert report["deadlock"] == [] and not report["run"]["complete"]
    assert "without MPI_Finalize on 2 of 2 ranks" in warnings_of(report)


RECEIVES = [("MPI_Recv", awaiting("receive", peer)) for peer in range(4)]
ANY = ("MPI_Recv", awaiting("receive"))
BARRIER = ("MPI_Barrier", awaiting("collective"))


@pytest.mark.parametrize("calls, cycle", [
    ([RECEIVES[1], RECEIVES[2], RECEIVES[3], RECEIVES[1]], [1, 2, 3]),
    ([("MPI_Ssend", awaiting("send", 1)), ("MPI_Ssend", awaiting("send", 0))], [0, 1]),
    ([BARRIER, None, RECEIVES[0]], [0, 2]),
    ([BARRIER, ("MPI_Allreduce", awaiting("collective"))], [0, 1]),
    ([("MPI_Finalize",), RECEIVES[0]], [0, 1]),
    ([BARRIER, BARRIER, None], []),
    ([("MPI_Recv", awaiting("receive")), RECEIVES[0], None], []),
    ([("MPI_Waitany", awaiting("receive", 1), awaiting("receive", 2)), RECEIVES[0], None], []),
    ([ANY, RECEIVES[0], ("MPI_Finalize",)], [0, 1]),
    ([ANY, ANY], [0, 1]),
    ([ANY, RECEIVES[0], RECEIVES[3], RECEIVES[2]], [2, 3]),
    ([ANY, RECEIVES[0], RECEIVES[3], None], []),
    ([ANY, ("MPI_Send", awaiting("send", 0))], []),
    ([RECEIVES[1], ("MPI_Send", awaiting("send", 0))], []),
    ([RECEIVES[1], ("MPI_Send", awaiting("send", 0, tag=1))], [0, 1]),
    ([("MPI_Sendrecv", awaiting("send", peer), awaiting("receive", peer)) for peer in (1, 0)], []),
], ids=["receives", "sends", "barrier", "different collectives", "finalize", "one still working",
        "any source", "any request", "any source, all stuck", "all from any source",
        "any source behind a cycle", "any source behind a working rank", "long transfer from any",
        "long transfer", "wrong tag", "long exchange"])
def test_deadlock(analyze, calls, cycle):
    assert analyze(stuck(*calls))["deadlock"] == cycle


def test_any_source_needs_only_its_communicator_to_be_stuck(analyze):
    trace = stuck(None, RECEIVES[0], None)
    trace[0].call("MPI_Recv", 100, SECOND, awaiting("receive", comm=trace.comm([0, 1])),
                  unfinished=1)
    finding = analyze(trace)["findings"][0]
    assert finding["kind"] == "deadlock"
    assert "for any rank, but all that could send are stuck; rank 1 waits" in finding["text"]


def test_a_thread_that_can_be_released_may_release_the_others(analyze):
    trace = stuck(RECEIVES[1], RECEIVES[0], None)
    trace.thread(1).call("MPI_Recv", 100, SECOND, awaiting("receive", 2), unfinished=1)
    assert analyze(trace)["deadlock"] == []


def test_a_hang_without_a_deadlock_is_not_called_healthy(analyze):
    path = analyze.write(stuck(("MPI_Waitany", awaiting("receive", 1), awaiting("receive", 1, 1)),
                               RECEIVES[0]))
    assert "None, but some calls never returned" in analyze.attempt(path, "-f", "text").stdout


@pytest.mark.parametrize("seed", range(12))
def test_a_deadlock_is_found_if_some_rank_can_never_go_on(analyze, seed):
    chance, ranks = random.Random(seed), set(range(5))
    sources = {rank: chance.sample([*sorted(ranks - {rank}), None, None], chance.choice([1, 1, 2]))
               for rank in ranks if chance.random() < 0.8}
    free = ranks - set(sources)
    for _ in ranks:
        free |= {rank for rank, peers in sources.items()
                 if all(free if peer is None else peer in free for peer in peers)}
    cycle = analyze(stuck(*(
        rank in sources and ("MPI_Waitall", *(awaiting("receive", peer) for peer in sources[rank]))
        for rank in sorted(ranks))))["deadlock"]
    assert bool(cycle) == (free != ranks) and not free & set(cycle)
    assert all({after, None} & set(sources[rank])
               for rank, after in zip(cycle, cycle[1:] + cycle[:1]))


def test_polling_counts_from_the_start_of_the_loop(analyze):
    trace = Trace(2, finalize=False)
    for rank in range(2):
        trace[rank].polls("MPI_Test", 100, SECOND, calls=10**6, inside=SECOND / 2)
        trace[rank].call("MPI_Test", SECOND, SECOND + 50, awaiting("receive", 1 - rank),
                         empty_poll=1, unfinished=1)
    report = analyze(trace)
    assert (report["last_calls"][0]["entered_at_s"], report["deadlock"]) == (100e-6, [0, 1])


@pytest.mark.parametrize("polls, third, cycle", [
    (10**6, BARRIER, [0, 1]), (10**6, None, []), (10**4, BARRIER, [])],
    ids=["all stuck", "it may poll for the third too", "work between polls"])
def test_a_loop_of_polls(analyze, polls, third, cycle):
    trace = stuck(None, RECEIVES[0], third)
    trace[0].polls("MPI_Iprobe", 100, SECOND, calls=polls, inside=polls / 2)
    trace[0].call("MPI_Iprobe", SECOND, SECOND + 50, awaiting("receive", 1), empty_poll=1,
                  unfinished=1)
    assert analyze(trace)["deadlock"] == cycle


@pytest.mark.parametrize("seconds, cycle", [(5, []), (100, [0, 1])])
def test_a_send_to_a_posted_receive_may_be_a_long_transfer(analyze, seconds, cycle):
    trace = stuck(*(("MPI_Send", awaiting("send", peer)) for peer in (1, 0)),
                  until=seconds * SECOND)
    for rank in range(2):
        trace[rank].call("MPI_Irecv", 5, 6, irecv(1))
    assert analyze(trace)["deadlock"] == cycle


def test_a_posted_receive_that_is_awaited_is_known_not_to_fit(analyze):
    trace = stuck(("MPI_Send", awaiting("send", 1)), ("MPI_Wait", awaiting("receive", 0, tag=1)))
    trace[1].call("MPI_Irecv", 5, 6, irecv(1))
    assert analyze(trace)["deadlock"] == [0, 1]


def test_the_send_of_an_exchange_may_be_done(analyze):
    trace = stuck(("MPI_Sendrecv", awaiting("send", 1), awaiting("receive", 2)), BARRIER, None)
    assert analyze(trace)["deadlock"] == []


@pytest.mark.parametrize("third, cycle", [(None, []), (BARRIER, [0, 1])])
def test_any_of_several_sends_may_be_done(analyze, third, cycle):
    trace = stuck(("MPI_Waitall", awaiting("send", 1), awaiting("send", 2)), BARRIER, third)
    for peer in 1, 2:
        trace[0].call("MPI_Isend", 5 * peer, 5 * peer + 1, isend(peer, peer))
    assert analyze(trace)["deadlock"] == cycle


def test_a_send_may_have_ended_after_its_rank_was_last_seen(analyze):
    trace = stuck(("MPI_Send", awaiting("send", 1)), None)
    trace[1].call("MPI_Recv", 1.2 * SECOND, 1.3 * SECOND, receive(0))
    trace[1].call("MPI_Barrier", 1.3 * SECOND, 2 * SECOND, awaiting("collective"), unfinished=1)
    assert analyze(trace)["deadlock"] == []


def test_calls_that_have_just_begun_are_no_deadlock(analyze):
    assert analyze(stuck(RECEIVES[1], RECEIVES[0], until=200))["deadlock"] == []


def test_a_request_whose_message_was_sent_is_no_part_of_a_deadlock(analyze):
    trace = stuck(("MPI_Waitall", awaiting("receive", 1), awaiting("receive", 2)),
                  RECEIVES[0], None)
    trace[1].call("MPI_Send", 5, 6, send(0))
    assert analyze(trace)["deadlock"] == []


def test_a_rank_that_has_passed_the_collective_is_not_absent(analyze):
    trace = stuck(("MPI_Reduce", awaiting("collective")), None, None)
    trace[1].call("MPI_Reduce", 5, 6, collective("reduce", root=0))
    (awaited,) = analyze(trace)["last_calls"][0]["awaited"]
    assert (awaited["peer"], awaited["absent"]) == (2, 1)
