"""Completions, failures and polls: programs/scenarios/requests.c."""
import pytest

from support.consistency import pair_requests
from support.transcript import lines_of, transcript

WAYS = ["Wait", "Waitall", "Waitany", "Waitsome", "Test", "Testall", "Testany", "Testsome"]


def test_all_eight_completion_calls(job):
    archive = job.trace(2, "completions")
    for rank in range(2):
        ends = [(call.name, record) for call in archive.calls(rank) for record in call.records]
        assert [(name, record.sender, record.msg_tag, record.msg_length)
                for name, record in ends if record.kind == "MpiIrecv"] == [
            (f"MPI_{way}", 1 - rank, tag, 4 * tag) for tag, way in enumerate(WAYS * 2)]
        assert [name for name, record in ends if record.kind == "MpiIsendComplete"] == [
            f"MPI_{way}" for way in WAYS * 2]


def test_equal_request_handles(job):
    assert transcript(job.trace(2, "equal_handles"), 0) == lines_of("""
        Ssend: send to=1 tag=0 bytes=0
        Isend: isend#1 to=1 tag=1 bytes=4
        Isend: isend#2 to=1 tag=2 bytes=8
        Wait: sent#1
        Wait: sent#2
        Isend: isend#3 to=1 tag=3 bytes=12
        Isend: isend#4 to=1 tag=4 bytes=16
        Waitall: sent#3, sent#4""")


def test_a_call_does_not_complete_what_its_callback_posts(job):
    assert transcript(job.trace(1, "handle_reused_in_a_callback"), 0) == lines_of("""
        Irecv: post#1
        Send: send to=0 tag=7 bytes=4
        Wait: recv#1 from=0 tag=7 bytes=4""")


def test_request_free_and_cancel(job):
    archive = job.trace(2, "free_and_cancel")
    assert transcript(archive, 0) == lines_of("""
        Isend: isend#1 to=1 tag=1 bytes=4
        Request_free: sent#1
        Send: send to=1 tag=2 bytes=8""")
    assert transcript(archive, 1) == lines_of("""
        Irecv: post#1
        Wait: cancelled#1
        Recv: recv from=0 tag=1 bytes=4
        Irecv: post#2
        Request_get_status: recv#2 from=0 tag=2 bytes=8""")


def test_freed_receive_keeps_its_message(job):
    job.run(2, "freed_receive")
    archive = job.archive()
    assert [call.name for call in archive.calls(1)][-3:] == [
        "MPITRACE SKIPPED", "MPI_Recv", "MPI_Finalize"]
    assert transcript(archive, 1)[-1] == "Recv: recv from=0 tag=5 bytes=8"
    job.check_messages(1)


def test_error_in_status(job):
    job.run(2, "error_in_status")
    archive = job.archive()
    records = [record for call in archive.calls(1) for record in call.records]
    assert len(pair_requests(records)) == 3
    assert sorted(record.msg_tag for record in records if record.sender == 0) == [1, 2, 3, 4]
    job.check_messages(4)


@pytest.mark.parametrize("settings", [{}, {"FLUSH": "sync"}, {"MODE": "profile"}], ids=str)
def test_codes_handlers_statuses_and_errno_are_as_untraced(job, settings):
    untraced = job.run(1, "visible_effects", preload=False).stdout
    assert "19 handled" in untraced
    assert job.run(1, "visible_effects", BUFFER="512K", **settings).stdout == untraced
    assert {row["name"]: row["calls"] for row in job.stats()["routines"]}["MPI_Send"] == 5
    if "MODE" not in settings:
        job.check_messages(1)


def test_truncated_persistent_receives_fail_as_untraced(job):
    untraced = job.run(2, "truncated_persistent", preload=False).stdout
    assert untraced.startswith("handler: class")
    assert job.run(2, "truncated_persistent").stdout == untraced
    if job.build.flavour == "openmpi":  # MPICH leaves the requests after a failed one pending
        job.check_messages(12)


def test_few_requests_in_a_long_array(job):
    archive = job.trace(1, "sparse_requests")
    assert [(call.name, record.msg_tag) for call in archive.calls(0) for record in call.records
            if record.kind == "MpiIrecv"] == [
        (f"MPI_Wait{way}", place) for place in (0, 1, 255, 256, 487, 488, 743, 744, 999)
        for way in ("any", "some", "all")]


def test_requests_that_are_pending_when_a_session_begins(job):
    job.needs("MPI_Session_init")
    archive = job.trace(1, "requests_across_session_init")
    assert [record.msg_tag for record in archive.records(0, "MpiIrecv")] == [*range(300), 0]


@pytest.mark.lengthy
def test_100000_live_requests(job):
    job.run(2, "many_requests")
    assert job.totals()["MPI_Irecv"] == 100000
    job.check_messages(100000)


@pytest.mark.lengthy
def test_polling_flood_is_small_and_exact(job):
    job.environment["OMPI_MCA_mpi_yield_when_idle"] = "0"  # each poll could cost a time slice
    archive = job.trace(1, "polls 500000")
    counts = archive.counts(0)
    assert [counts[f"MPI_{name}"] for name in ("Testany", "Test", "Iprobe")] == [500000] * 3
    assert len(archive.calls()) < 1500
    polls = [call for call in archive.calls() if "empty_poll" in call.attributes]
    assert sum(call.count for call in polls) == 1500000
    ticks_per_second = archive.rank_properties[0]["ticks_per_second"]
    for call in polls:
        inside_s = call.attributes.get("call_ticks", 0) / ticks_per_second
        assert inside_s <= (call.leave_s - call.enter_s) * 1.01 + 1e-6
    assert job.totals()["MPI_Testany"] == 500000


def test_work_between_merged_polls_is_not_mpi_time(job):
    assert job.trace(1, "polls_between_work").counts(0)["MPI_Iprobe"] == 50
    report = job.stats()
    (row,) = [row for row in report["routines"] if row["name"] == "MPI_Iprobe"]
    assert 0 < row["time_s"] <= report["run"]["wall_s"] - 50 * 0.004


def test_polls_can_be_kept(job):
    archive = job.trace(1, "polls 300", POLLS="keep")
    for name in ("MPI_Testany", "MPI_Test", "MPI_Iprobe"):
        assert [(call.count, call.attributes["empty_poll"])
                for call in archive.calls(0, name)] == [(1, 1)] * 300
