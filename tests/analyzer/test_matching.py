"""Which send belongs to which receive. A wrong pair shows as a wrong wait."""
import _otf2

from analyzer.figures import only, routine, waits_of, warnings_of
from analyzer.traces import (Trace, cancelled, collective, finished, irecv, isend, marker, receive,
                             received, record, send, sent, started)


def two_sends(first=None, second=None):
    """Rank 1 sends at 5 and at 110."""
    trace = Trace(2)
    trace[1].call("MPI_Send", 5, 6, first or send(0))
    trace[1].call("MPI_Send", 110, 111, second or send(0))
    return trace


def check(report, late_sender, **messages):
    assert waits_of(report) == ({"late_sender": [late_sender, 0]} if late_sender else {})
    assert only(report["messages"]) == messages


def test_receives_match_in_order_of_posting_not_of_completion(analyze):
    trace = two_sends()
    trace[0].call("MPI_Irecv", 1, 2, irecv(1))
    trace[0].call("MPI_Irecv", 3, 4, irecv(2))
    trace[0].call("MPI_Wait", 10, 112, received(2, 1))
    trace[0].call("MPI_Wait", 113, 114, received(1, 1))
    check(analyze(trace), 100, matched=2, wrong_order=1)


def test_tags_and_communicators_are_channels_of_their_own(analyze):
    for channel in {"tag": 7}, {"comm": 1}:
        trace = two_sends(second=send(0, **channel))
        trace.comm([0, 1])
        trace[0].call("MPI_Recv", 10, 112, receive(1, **channel))
        trace[0].call("MPI_Recv", 113, 114, receive(1))
        check(analyze(trace), 100, matched=2, wrong_order=1)


def test_lanes_match_apart(analyze):
    trace = two_sends(second=isend(1, 0, lane=1))
    trace[0].call("MPI_Start", 1, 2, irecv(1))
    trace[0].call("MPI_Wait", 10, 112, received(1, 1, lane=1))
    trace[0].call("MPI_Recv", 113, 114, receive(1))
    check(analyze(trace), 100, matched=2, wrong_order=1)


def test_persistent_collectives_may_start_in_any_order(analyze):
    trace = Trace(2)
    for rank, lanes in enumerate([(1, 2), (2, 1)]):
        for lane, time in zip(lanes, (1, 110 if rank else 3)):
            trace[rank].call("MPI_Start", time, time + 1, started(lane))
    trace[0].call("MPI_Wait", 10, 112, finished(1, "allreduce", lane=1))
    trace[0].call("MPI_Wait", 113, 114, finished(2, "allreduce", lane=2))
    trace[1].call("MPI_Waitall", 112, 113, *(finished(i, "allreduce", lane=i) for i in (1, 2)))
    assert waits_of(analyze(trace)) == {"wait_at_nonblocking": [100, 0]}


def test_cancelled_operations_leave_the_queue(analyze):
    trace = two_sends(first=isend(1, 0))
    trace[1].call("MPI_Wait", 7, 8, cancelled(1))
    trace[0].call("MPI_Irecv", 1, 2, irecv(1))
    trace[0].call("MPI_Wait", 3, 4, cancelled(1))
    trace[0].call("MPI_Recv", 10, 112, receive(1))
    check(analyze(trace), 100, matched=1, cancelled=2)


def test_peers_are_ranks_in_the_communicator(analyze):
    for members, flags, to, source in (([[1, 0]], _otf2.GROUP_FLAG_NONE, 1, 0),
                                       ([[1, 0]], _otf2.GROUP_FLAG_GLOBAL_MEMBERS, 0, 1),
                                       ([[0], [1]], _otf2.GROUP_FLAG_NONE, 0, 0)):
        trace = Trace(2)
        comm = trace.comm(*members, flags=flags)
        trace[1].call("MPI_Send", 110, 111, send(to, comm=comm))
        trace[0].call("MPI_Recv", 10, 112, receive(source, comm=comm))
        check(analyze(trace), 100, matched=1)


def test_threads_share_their_ranks_channels_and_requests(analyze):
    trace = two_sends()
    helper = trace.thread(0)
    helper.call("MPI_Irecv", 1, 2, irecv(1))
    trace[0].call("MPI_Irecv", 3, 4, irecv(2))
    trace[0].call("MPI_Wait", 7, 8, received(1, 1))
    helper.call("MPI_Wait", 10, 112, received(2, 1))
    report = analyze(trace)
    check(report, 100, matched=2)
    assert [rank["threads"] for rank in report["ranks"]] == [2, 1]


def test_hidden_sends_keep_their_place(analyze):
    trace = Trace(2)
    trace[1].skipped(3, "send", 3, peer=0)
    trace[1].call("MPI_Send", 110, 111, send(0))
    trace[0].call("MPI_Recv", 4, 5, receive(1))
    trace[0].skipped(6, "receive", 2, peer=1)
    trace[0].call("MPI_Recv", 10, 112, receive(1))
    report = analyze(trace)
    check(report, 100, matched=1, hidden=1)
    assert "efficiency" not in report and "one end only" not in warnings_of(report)


def test_hidden_completion_is_matched_but_waits_for_nothing(analyze):
    trace = two_sends()
    trace[0].call("MPI_Irecv", 1, 2, irecv(1))
    trace[0].add(8, record("Enter", "MPITRACE HIDDEN") + received(1, 1)[1]
                 + record("Leave", "MPITRACE HIDDEN"))
    trace[0].call("MPI_Recv", 10, 112, receive(1))
    check(analyze(trace), 100, matched=2)


def test_hidden_collectives_keep_their_place(analyze):
    trace = Trace(2)
    trace[0].call("MPI_Barrier", 1, 5, collective("barrier"))
    trace[1].skipped(6, "collective", 1)
    trace[0].call("MPI_Barrier", 10, 112, collective("barrier"))
    trace[1].call("MPI_Barrier", 110, 112, collective("barrier"))
    report = analyze(trace)
    assert (waits_of(report), only(report["messages"])) == ({"wait_at_barrier": [100, 0]}, {})


def test_nothing_is_paired_after_lost_events(analyze):
    trace = two_sends()
    trace[0].add(7, marker("LOST"))
    trace[0].call("MPI_Recv", 10, 112, receive(1))
    report = analyze(trace)
    check(report, 0, unmatched_sends=2, unmatched_receives=1)
    assert not report["run"]["complete"] and "lost events" in warnings_of(report)


def test_what_has_no_partner_is_counted(analyze):
    trace = two_sends(second=isend(1, 0))
    trace[1].call("MPI_Wait", 112, 113, sent(1))
    trace[0].call("MPI_Recv", 10, 112, receive(1, tag=9))
    trace[0].call("MPI_Barrier", 120, 130, collective("barrier"))
    report = analyze(trace)
    check(report, 0, unmatched_sends=2, unmatched_receives=1, incomplete_collectives=1)
    assert "2 sent, 1 received" in warnings_of(report)


def test_impossible_pairs_do_not_stop_the_replay(analyze):
    trace = Trace(2)
    for rank in range(2):
        trace[rank].call("MPI_Recv", 10, 20, receive(1 - rank))
        trace[rank].call("MPI_Send", 30, 31, send(1 - rank))
    report = analyze(trace)
    assert report["messages"]["clock_violations"] == 2 and "paired wrongly" in warnings_of(report)
    assert routine(report["corrected"], "MPI_Recv")["by_rank"] == [10e-6, 10e-6]


def test_impossible_pairs_within_one_tick_do_not_stop_it_either(analyze):
    trace = Trace(2)
    for rank in range(2):
        trace[rank].call("MPI_Recv", 10, 20, receive(1 - rank))
        trace[rank].call("MPI_Send", 20, 21, send(1 - rank))
    report = analyze(trace)
    assert waits_of(report) == {"late_sender": [10, 10]} and "paired wrongly" in warnings_of(report)
    assert round(sum(cause["total_s"] for cause in report["causes"]), 9) == 20e-6
