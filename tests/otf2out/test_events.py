"""Each item becomes the OTF2 records that Score-P would have written, at the right time."""
import collections
import json
import random

import pytest

from otf2out.journals import (NO_ROOT, PROGRESS, SECOND, START, Journal, convert, printed, ticks,
                              zigzag)
from support.archive import enum_name
from support.programs import output_of


def records(call, *fields):
    return [(record.kind, ticks(record.time_s), *(record.fields.get(name) for name in fields))
            for record in call.records]


def spans(archive):
    return [(call.name, ticks(call.enter_s), ticks(call.leave_s)) for call in archive.calls(0)]


@pytest.fixture
def pair(build, tmp_path):
    """Rank 0's journal in a job of two, its first thread, and a function that converts them."""
    journal = Journal(0, 2)
    return journal, journal.thread(), lambda **ending: convert(
        build, tmp_path, journal.end(**ending), Journal(1, 2).end())


def test_a_pattern_holds_until_its_block_ends(pair):
    journal, thread, finish = pair
    thread.item("pattern", 31, journal.site("MPI_Startall"), 2).item("isend", 1, 0, 1, 7, 300)
    thread.item("irecv", 3).repeat(31, 0, 10).flush().repeat(31, 20, 30)
    thread.item("pattern", 31, journal.site("MPI_Send"), 1).item("send", 0, 1, 5, 8)
    thread.repeat(31, 40, 50).new_block().repeat(31, 60, 70).call("MPI_Barrier", 80, 90)
    archive = finish()
    assert spans(archive) == [("MPI_Startall", 0, 10), ("MPI_Startall", 20, 30),
                              ("MPI_Send", 40, 50), ("MPITRACE LOST", 50, 50),
                              ("MPI_Barrier", 80, 90)]
    assert [records(call, "request_id", "msg_length") for call in archive.calls(0)[:3]] == [
        [("MpiIsend", 0, 1, 300), ("MpiIrecvRequest", 0, 3, None)],
        [("MpiIsend", 20, 4, 300), ("MpiIrecvRequest", 20, 6, None)], [("MpiSend", 40, None, 8)]]


@pytest.mark.parametrize("number, details, name, fields", [
    (32, 1, "any_source", ()), (0, 2, "any_source", ()), (0, 1, "sync", (0,)),
    (0, 1, "pattern", (0, 0, 0))])
def test_a_malformed_pattern_loses_its_block(pair, number, details, name, fields):
    journal, thread, finish = pair
    thread.call("MPI_Barrier", 0, 10).item("pattern", number, journal.site("MPI_Send"), details)
    thread.item(name, *fields).repeat(0, 20, 30).new_block().call("MPI_Barrier", 40, 50)
    assert [name for name, _, _ in spans(finish())] == [
        "MPI_Barrier", "MPITRACE LOST", "MPI_Barrier"]


def test_messages(pair):
    journal, thread, finish = pair
    thread.call("MPI_Sendrecv", 0, 10).item("send", 0, 1, 5, 1 << 33).item("recv", 0, 1, 6, 16)
    thread.call("MPI_Startall", 20, 30).item("lane", 2).item("isend", 9, 0, 1, 7, 4)
    thread.item("irecv", 3).item("irecv", 4)
    thread.call("MPI_Waitall", 40, 50).item("isend_done", 9)
    thread.new_block().item("irecv_done", 3, 0, 1, 8, 12).item("cancelled", 4)
    thread.call("MPI_Probe", 60, 70).item("probed", 0, 1, 9)
    archive = finish()
    exchange, start, wait, probe = archive.calls(0)
    assert records(exchange, "msg_tag", "msg_length") == [("MpiSend", 0, 5, 1 << 33),
                                                          ("MpiRecv", 10, 6, 16)]
    assert records(start, "request_id", "lane") == [
        ("MpiIsend", 20, 9, 2), ("MpiIrecvRequest", 20, 3, None), ("MpiIrecvRequest", 20, 4, None)]
    assert records(wait, "request_id", "sender") == [
        ("MpiIsendComplete", 50, 9, None), ("MpiIrecv", 50, 3, 1),
        ("MpiRequestCancelled", 50, 4, None)]
    assert probe.attributes == {"comm": archive.comms[0], "peer": 1, "tag": 9}
    assert archive.losses == ""
    assert archive.properties()["OTF2::MPI_COMMUNICATION_COMPLETE"] == "true"


def test_collectives(pair):
    journal, thread, finish = pair
    journal.define("group", 0, 1, 1).define("comm", 2, 50, 1, 0, 0, 1, 0)
    thread.call("MPI_Bcast", 0, 10).item("collective", 1, 0, 1 + 3, 0, 8)
    thread.call("MPI_Ineighbor_alltoall", 20, 30).item("icollective", 1)
    thread.call("MPI_Wait", 40, 50).item("lane", 1).item("sources", 0)
    thread.item("icollective_done", 1, 8, 0, NO_ROOT, 4, 4)
    thread.call("MPI_Comm_split", 60, 70).item("collective_on", 0).item("comm_create", 2)
    thread.call("MPI_Comm_free", 80, 90).item("comm_free", 2)
    archive = finish()
    broadcast, start, wait, split, free = archive.calls(0)
    assert records(broadcast, "root", "size_received") == [("MpiCollectiveBegin", 0, None, None),
                                                           ("MpiCollectiveEnd", 10, 1, 8)]
    assert records(start, "request_id") == [("NonBlockingCollectiveRequest", 20, 1)]
    assert records(wait, "root", "sources", "lane") == [
        ("NonBlockingCollectiveComplete", 50, 0xFFFFFFFF, (1,), 1)]
    assert split.attributes["collective_on"].name == "MPI_COMM_WORLD"
    assert [(each.kind, each.communicator.members) for each in split.records + free.records] == [
        ("CommCreate", (0,)), ("CommDestroy", (0,))]


def test_one_sided_operations_complete_at_their_synchronisation(pair):
    journal, thread, finish = pair
    journal.define("window", 0, 5, 0).define("window_name", 0, "halo").define("group", 0, 1, 1)
    calls = [("win_create", 0, 1), ("rma", 0, 0, 1, 8, 0), ("rma", 0, 0, 1, 8, 0),
             ("rma", 1, 0, 0, 0, 4), ("win_fence", 0), ("win_lock", 0, 2, 0),
             ("rma", 2, 0, 1, 8, 0), ("win_flush", 0, 0, 0), ("win_unlock", 0, 2),
             ("win_group_sync", 0, 1, 0), ("rma", 4, 0, 1, 8, 4), ("win_group_sync", 0, 2, 0),
             ("win_sync", 0, 0), ("win_free", 0, 1)]
    for number, item in enumerate(calls):
        thread.call("MPI_Win", 10 * number, 10 * number + 5).item(*item)
    thread.call("MPI_Rget", 200, 205).item("rma_request", 4).item("rma", 1, 0, 1, 0, 4)
    thread.call("MPI_Wait", 210, 215).item("rma_done", 4, 0)
    archive = finish()
    done = "RmaOpCompleteNonBlocking"
    assert [[(each.kind, each.matching_id) if each.matching_id else each.kind
             for each in call.records] for call in archive.calls(0)] == [
        ["RmaCollectiveBegin", "RmaWinCreate", "RmaCollectiveEnd"],
        [("RmaPut", 2)], [("RmaPut", 2)], [("RmaGet", 4)],
        ["RmaCollectiveBegin", (done, 4), (done, 2), "RmaCollectiveEnd"],
        ["RmaRequestLock"], [("RmaAtomic", 6)], [(done, 6)],
        [("RmaOpCompleteRemote", 6), "RmaReleaseLock"],
        ["RmaGroupSync"], [("RmaAtomic", 8)], [(done, 8), "RmaGroupSync"], ["RmaSync"],
        ["RmaCollectiveBegin", "RmaWinDestroy", "RmaCollectiveEnd"], [("RmaGet", 9)], [(done, 9)]]
    assert [enum_name(each.collective_op) for each in archive.records(0, "RmaCollectiveEnd")] == [
        "create_handle_and_allocate", "barrier", "destroy_handle_and_deallocate"]
    assert [window.name for window in archive.definitions.rma_wins] == ["halo"]


def test_files(pair):
    journal, thread, finish = pair
    journal.define("file", 0, 3, 0, "old.dat").define("file", 1, 4, 1, "out.dat")
    calls = [("file_delete", 0), ("file_open", 1, 2, 1, 0), ("file_seek", 1, zigzag(-8), 2, 100),
             ("io", 1, 1, 2, 64, 60), ("io_start", 5, 1, 0, 1, 32), ("io_done", 5, 1, 30),
             ("file_close", 1)]
    for number, item in enumerate(calls):
        thread.call("MPI_File", 10 * number, 10 * number + 5).item(*item)
    archive = finish()
    assert [each for call in archive.calls(0) for each in records(
        call, "bytes_request", "bytes_result", "matching_id", "offset_request")] == [
        ("IoDeleteFile", 5, None, None, None, None), ("IoCreateHandle", 15, None, None, None, None),
        ("IoSeek", 25, None, None, None, -8), ("IoOperationBegin", 30, 64, None, 2, None),
        ("IoOperationComplete", 35, None, 60, 2, None),
        ("IoOperationBegin", 40, 32, None, 11, None),
        ("IoOperationIssued", 45, None, None, 11, None),
        ("IoOperationComplete", 55, None, 30, 11, None),
        ("IoDestroyHandle", 65, None, None, None, None)]
    assert archive.records(0, "IoDeleteFile")[0].file.name == "old.dat"
    (handle,) = archive.definitions.io_handles
    assert (handle.file.name, handle.comm.name) == ("out.dat", "MPI_COMM_WORLD")
    assert archive.records(0, "IoSeek")[0].handle is handle


def test_merged_polls_and_what_a_filter_hid(pair):
    journal, thread, finish = pair
    thread.call("MPI_Test", 0, 900).item("merged", 40, 300).item("empty_poll")
    thread.timed("recording", 0, at=1000).item("skipped", 1, 0, 1, 7, 0, 12)
    thread.timed("hidden", at=1100).item("isend_done", 1).timed("recording", 1, at=1200)
    thread.call("MPI_Waitall", 1300, 1400).item("outside_bytes", 5).item("outside_bytes", 6)
    archive = finish()
    polls, skipped, hidden, outside = archive.calls(0)
    assert polls.attributes == {"calls": 40, "call_ticks": 300, "empty_poll": 1}
    assert (skipped.name, skipped.attributes) == ("MPITRACE SKIPPED", {
        "operation": 1, "comm": archive.comms[0], "peer": 1, "tag": 7, "calls": 12})
    assert (hidden.name, records(hidden)) == ("MPITRACE HIDDEN", [("MpiIsendComplete", 1100)])
    assert outside.attributes == {"outside_bytes": 11}
    assert [enum_name(each.measurement_mode)
            for each in archive.records(0, "MeasurementOnOff")] == ["off", "on"]
    assert archive.properties()["OTF2::MPI_COMMUNICATION_COMPLETE"] == "false"


def test_regions_nest_whatever_the_phases_do(pair):
    journal, thread, finish = pair
    journal.define("phase", 0, "outer").define("phase", 1, "inner")
    thread.timed("phase_end", 1, at=0).timed("phase_begin", 0, at=0).timed("phase_begin", 1, at=10)
    thread.timed("phase_end", 0, at=20).open("MPI_Allreduce", 30).call("MPI_Comm_rank", 40, 50)
    thread.timed("phase_end", 1, at=55).timed("close", at=60).item("collective", 11, 0, 2, 8, 8)
    thread.timed("close", at=65).timed("phase_end", 1, at=70)
    archive = finish()
    assert spans(archive) == [("outer", 0, 20), ("inner", 10, 20), ("inner", 20, 70),
                              ("MPI_Allreduce", 30, 60), ("MPI_Comm_rank", 40, 50)]
    assert len(archive.call(0, "MPI_Allreduce").records) == 2


def test_a_clock_that_steps_back_is_clamped(pair):
    journal, thread, finish = pair
    thread.call("MPI_Barrier", 0, 100).sync(50).call("MPI_Barrier", 60, 70)
    thread.call("MPI_Barrier", 90, 120)
    assert [span[1:] for span in spans(finish())] == [(0, 100), (100, 100), (100, 120)]


def test_pauses_are_merged_by_their_time(pair, tmp_path):
    journal, thread, finish = pair
    thread.item("pause", 4, START + 120, 7).call("MPI_Send", 0, 100).item("send", 0, 1, 0, 0)
    thread.call("MPI_Recv", 200, 300).item("pause", 1, START + 310, 50).item("recv", 0, 1, 0, 0)
    thread.call("MPI_Barrier", 400, 500).flush()
    journal.pauses((0, 50, 5), (0, 250, 9), (3, 260, 1), (0, 600, 5))
    archive = finish()
    assert [(ticks(each.time_s), ticks(each.length_s), each.pause_cause)
            for each in archive.records(0, "BufferFlush")] == [
        (50, 5, 3), (120, 7, 4), (250, 9, 3), (310, 50, 1)]
    assert [span[1:] for span in spans(archive)] == [(0, 100), (200, 300), (400, 500)]
    assert "Thread 3" not in printed(tmp_path, "-G")


def test_no_event_falls_inside_a_pause_and_none_loses_length(build, pair, tmp_path):
    journal, thread, finish = pair
    for enter in 0, 20, 1000, 1020, 2000, 3000:
        thread.call("MPI_Wtime", enter, enter + 10)
    thread.item("pause", 1, START + 3100, 500).call("MPI_Wtime", 4000, 4010).flush()
    # It starts too early; it ends too late; it lies within another pause; it outlasts that.
    journal.pauses((0, 5, 100), (0, 925, 100), (0, 3200, 50), (0, 3500, 200))
    archive = finish()
    assert [(ticks(each.time_s), ticks(each.length_s), each.pause_ticks)
            for each in archive.records(0, "BufferFlush")] == [
        (30, 100, None), (925, 75, 100), (3100, 500, None), (3600, 100, None)]
    report = json.loads(output_of(build.stats, "--format", "json", tmp_path))
    assert ticks(report["flush"]["paused_s"]) == 100 + 100 + 600


@pytest.mark.parametrize("as_call", [False, True])
def test_a_call_in_progress_lasts_until_the_last_sign_of_life(pair, as_call):
    journal, thread, finish = pair
    thread.sync(0).open("MPI_Barrier", 0).flush(PROGRESS)  # outdated by the next chunk
    thread.sync(0).call("MPI_Barrier", 0, 10).flush().sync(10)
    if as_call:
        thread.call("MPI_Recv", 20, 30).item("unfinished")
    else:
        thread.open("MPI_Recv", 20)
    thread.item("awaiting", 2, 0, 1 + 1, 0).flush(PROGRESS)
    journal.sample(3 * SECOND)
    archive = finish(ending=None)
    assert spans(archive) == [("MPI_Barrier", 0, 10), ("MPI_Recv", 20, 3 * SECOND),
                              ("MPITRACE AWAITING", 20, 20)]
    _, receive, awaited = archive.calls(0)
    assert receive.attributes == {"unfinished": 1}
    assert awaited.parent is receive
    assert awaited.attributes == {"operation": 2, "comm": archive.comms[0], "peer": 1}
    assert archive.endings() == ["unknown", "finalize"]


def test_outdated_progress_is_ignored(pair):
    journal, thread, finish = pair
    thread.flush().sync(0).open("MPI_Barrier", 0).flush(PROGRESS)
    thread.sync(0).call("MPI_Barrier", 0, 10)
    assert spans(finish()) == [("MPI_Barrier", 0, 10)]


@pytest.mark.parametrize("item", [
    ("send", 9, 0, 0, 0), ("send", 0, 2, 0, 0), ("collective", 1, 0, 2 + 3, 0, 0),
    ("win_fence", 0), ("io", 0, 0, 0, 0, 0), ("comm_free", 1 << 32)], ids=str)
def test_an_item_that_names_nothing_is_dropped_and_marked(pair, item):
    journal, thread, finish = pair
    thread.call("MPI_Any", 0, 10).item(*item).call("MPI_Barrier", 20, 30)
    archive = finish()
    assert [(call.name, call.records) for call in archive.calls(0)] == [
        ("MPI_Any", []), ("MPITRACE LOST", []), ("MPI_Barrier", [])]
    assert "rank 0: some records are missing" in archive.losses


def test_each_of_many_threads_has_a_location(pair):
    journal, _, finish = pair
    for step in range(2):
        for number in range(200):
            thread = journal.thread(number)
            thread.call("MPI_Wtime", 1000 * step + number, 1000 * step + 500).flush()
    calls = finish().calls(0)
    assert sorted((call.thread, ticks(call.enter_s)) for call in calls) == [
        (number, 1000 * step + number) for number in range(200) for step in range(2)]


@pytest.mark.parametrize("seed", range(2))
def test_short_threads_share_locations(build, pair, tmp_path, seed):
    journal, first, finish = pair
    first.call("MPI_Init", 0, 0)
    chance, lives = random.Random(seed), {}
    for number in chance.sample(range(256, 556), 300):
        begin = chance.randrange(100_000)
        lives[number] = begin, begin + 10 + chance.randrange(2000)
        thread = journal.thread(number).call("MPI_Wtime", begin, begin + 5)
        thread.call("MPI_Comm_rank", lives[number][1], lives[number][1]).flush()
    journal.define("thread_usage", 300 + 1, 9, 9, 0, 0, "0", "still there")
    archive = finish()

    calls = collections.defaultdict(list)
    for call in archive.calls(0)[1:]:
        calls[call.thread].append(call)
    found = []
    for each in calls.values():
        assert [call.name for call in each] == [
            "MPI_Wtime", "MPI_Comm_rank", "MPITRACE NEXT THREAD"] * (len(each) // 3) + [
            "MPI_Wtime", "MPI_Comm_rank"]
        found += [(ticks(a.enter_s), ticks(b.leave_s)) for a, b in zip(each[::3], each[1::3])]
    assert sorted(found) == sorted(lives.values())
    del lives[300]
    at_once = max(sum(a <= begin < b for a, b in lives.values()) for begin, _ in lives.values())
    assert len(calls[300]) == 2 and len(calls) == at_once + 1
    report = json.loads(output_of(build.stats, "--format", "json", tmp_path))
    assert report["ranks"][0]["threads"] == 301
