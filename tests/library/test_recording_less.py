"""Filters, MPI_Pcontrol and profile mode: programs/scenarios/recording.c."""
import json
import os

import pytest

from support.archive import enum_name
from support.job import messages_of
from support.programs import marked_line, output_of
from support.transcript import transcript

pytestmark = pytest.mark.lengthy

SEND, RECEIVE, COLLECTIVE = 1, 2, 3
ALL = {"Send", "Recv", "Isend", "Irecv", "Wait", "Barrier", "Allreduce"}


def skipped(archive, rank, operation):
    return sum(call.count for call in archive.calls(rank, "MPITRACE SKIPPED")
               if call.attributes["operation"] == operation)


def routines(archive):
    return {call.name.removeprefix("MPI_") for call in archive.calls() if call.is_mpi}


@pytest.mark.parametrize("settings, kept, matched", [
    ({"EXCLUDE": "MPI_Send"}, ALL - {"Send"}, 3),
    ({"EXCLUDE": " mpi_i*,MPI_BARRIER"}, ALL - {"Isend", "Irecv", "Barrier"}, 3),
    ({"EXCLUDE": "completion"}, ALL - {"Wait"}, 6),
    ({"EXCLUDE": "Collective MPI_Recv"}, ALL - {"Barrier", "Allreduce", "Recv"}, 3),
    ({"INCLUDE": "collective"}, {"Barrier", "Allreduce"}, 0),
    ({"INCLUDE": "p2p,completion", "EXCLUDE": "MPI_Isend"},
     {"Send", "Recv", "Irecv", "Wait"}, 3),
], ids=lambda value: str(value) if isinstance(value, dict) else "")
def test_filters_by_routine_and_family(job, settings, kept, matched):
    assert len(messages_of(job.run(2, "mixed_calls", **settings))) == 1
    archive = job.archive()
    assert routines(archive) == kept | {"Init", "Finalize"}
    assert skipped(archive, 0, SEND) == 3 * len({"Send", "Isend"} - kept)
    assert skipped(archive, 1, RECEIVE) == 3 * len({"Recv", "Irecv"} - kept)
    assert skipped(archive, 1, COLLECTIVE) == 3 * len({"Barrier", "Allreduce"} - kept)
    job.check_messages(matched)


def test_filter_by_rank(job):
    job.run(4, "constructors", RANKS="0,2-3")
    archive = job.archive()
    assert ["MPI_Sendrecv" in archive.counts(rank) for rank in range(4)] == [
        True, False, True, True]
    assert [comm.members for comm in archive.comms if comm.name == "split_type"] == [(3, 2, 1, 0)]
    job.check_messages()


def test_filter_by_time(job):
    """Messages go at 0, 1.5 and 3 s, or later on a busy machine: the times say which belong."""
    job.run(2, "three_moments", WINDOW="750ms:2.9")
    archive = job.archive()
    start_s = archive.call(0, "MPI_Init").leave_s
    sends = archive.calls(0, "MPI_Send")
    assert all(0.7 < call.enter_s - start_s < 3 for call in sends)
    assert [record.msg_length for record in archive.records(0, "MpiSend")] == [8]
    assert skipped(archive, 0, SEND) == 2
    job.check_messages()


@pytest.mark.parametrize("level", [0, 100])
def test_pcontrol(job, level):
    job.run(2, f"pcontrol {level}")
    archive = job.archive()
    assert transcript(archive, 0) == [
        "Send: send to=1 tag=0 bytes=4", "Send: send to=1 tag=0 bytes=12",
        "Bcast: bcast root=0 8/4", "Barrier: barrier 0/0 on=made_unseen"]
    assert [enum_name(record.measurement_mode)
            for record in archive.records(0, "MeasurementOnOff")] == ["off", "on"]
    assert (skipped(archive, 0, SEND), skipped(archive, 0, COLLECTIVE)) == (1, 1)
    assert len(transcript(archive, 1)) == 6
    job.check_messages(2)


def test_profile(job):
    result = job.run(2, "mixed_calls", MODE="profile")
    assert os.listdir(job.directory) == ["profile.json"]
    assert "profile.json" in result.stderr and "MPI_" in result.stderr and result.stdout == ""
    profile = json.loads((job.directory / "profile.json").read_text())
    assert (profile["run"]["ranks"], profile["run"]["complete"]) == (2, True)
    rows = {row["name"]: row for row in profile["routines"]}
    assert [(rows[f"MPI_{name}"]["calls"], rows[f"MPI_{name}"]["bytes"])
            for name in ("Send", "Recv", "Isend", "Barrier", "Allreduce")] == [
        (3, 36), (3, 36), (3, 48), (6, 0), (6, 96)]
    assert rows["MPI_Isend"]["sizes"] == [{"min_bytes": 8, "calls": 1},
                                          {"min_bytes": 16, "calls": 2}]
    assert rows["MPI_Send"]["family"] == "p2p"
    assert rows["MPI_Send"]["by_rank"] == [pytest.approx(rows["MPI_Send"]["time_s"]), 0]
    assert [(site["function"], site["line"], site["calls"]) for site in profile["call_sites"]
            if site["routine"] == "MPI_Recv"] == [
        ("pass", marked_line("scenarios/recording.c", "recv"), 3)]
    assert "MPI_Allreduce" in output_of(job.build.stats, job.directory / "profile.json")


@pytest.mark.parametrize("ranks, name", [(2, "bindings"), (3, "collectives nonblocking"),
                                         (2, "window_locks"), (2, "files")])
def test_profile_agrees_with_a_trace(job, ranks, name):
    def totals(mode, file):
        job.run(ranks, name, MODE=mode, DIR=mode)
        return {row["name"]: (row["calls"], row["bytes"])
                for row in job.stats(job.folder / mode / file)["routines"]}

    assert totals("profile", "profile.json") == totals("trace", "trace.otf2")
