"""Communicators' identity, members and names: programs/scenarios/communicators.c."""
import pytest

from support.archive import Archive
from support.transcript import transcript

WORLD = (0, 1, 2, 3)


def used(archive):
    """The name and groups of each communicator that carried a message."""
    comms = {record.communicator for rank in range(archive.ranks)
             for record in archive.records(rank, "MpiSend")}
    return sorted((comm.name, *sorted(filter(None, [comm.members, comm.remote])))
                  for comm in comms)


def test_every_constructor(job):
    archive = job.trace(4, "constructors")
    assert [comm for comm in used(archive) if comm[0] != "dup_of_self"] == sorted([
        ("dup", WORLD), ("split", (3, 2, 0)), ("dup_with_info", WORLD),
        ("split_type", (3, 2, 1, 0)), ("create", (2, 0)), ("create", (3, 1)),
        ("create_group", (3, 1)), ("create_group", (3, 1)), ("idup", WORLD), ("cart", WORLD),
        ("cart_sub", (0, 2)), ("cart_sub", (1, 3)), ("graph", (0, 1)), ("dist_graph", WORLD)])
    assert "Barrier: barrier 0/0 on=dup_of_self" in transcript(archive, 2)
    for rank in range(4):
        created, destroyed = ([record.communicator.ref for record in archive.records(rank, kind)]
                              for kind in ("CommCreate", "CommDestroy"))
        assert len(created) == archive.counts(rank)["MPI_Comm_free"]
        assert sorted(created) == sorted(destroyed)
    assert archive.call(1, "MPI_Comm_split").attributes["collective_on"].members == WORLD


def test_intercommunicators(job):
    halves = (0, 2), (1, 3)
    assert used(job.trace(4, "intercomms")) == [
        ("inter", *halves), ("inter_again", *halves), ("inter_create", *halves),
        ("inter_dup", *halves), ("inter_split", *halves), ("merged", (1, 3, 0, 2))]


def test_idup_in_crossed_order(job):
    assert used(job.trace(2, "crossed_idups")) == [
        ("MPI_COMM_WORLD", (0, 1)), ("first", (0, 1)), ("second", (0, 1))]


def test_freed_with_requests_pending(job):
    assert transcript(job.trace(2, "freed_while_pending"), 1)[:2] == [
        "Irecv: post#1", "Wait: recv#1 from=0 tag=3 bytes=12 on=freed"]


@pytest.mark.lengthy
def test_5000_communicators(job):
    archive = job.trace(2, "many_communicators")
    assert len({record.communicator for record in archive.records(1, "MpiCollectiveEnd")}) == 5000


def test_sessions_without_mpi_init(job):
    job.needs("MPI_Session_init")
    archive = job.trace(2, "sessions")
    assert used(archive) == [("from_group", (0, 1)), ("idup_with_info", (0, 1))]
    assert archive.counts(1)["MPI_Session_init"] == archive.counts(1)["MPI_Session_finalize"] == 1


def test_spawned_job_has_its_own_archive(job, programs):
    # Open MPI's shared memory does not reach another job.
    job.environment.update(OMPI_MCA_btl="self,vader,tcp", OMPI_MCA_btl_tcp_if_include="lo")
    if job.attempt(1, "spawn", preload=False).returncode != 0:
        pytest.skip("this MPI cannot spawn, even untraced")
    # Linked, because Open MPI 5 does not pass `-x LD_PRELOAD` on to a spawned job.
    job.run(1, [programs.compile("scenarios/*.c", *programs.link_flags), "spawn"], preload=False)
    assert job.archive().call(0, "MPI_Send").attributes["outside_bytes"] == 12
    job.check_messages(0)
    child = Archive(job.folder / "out-spawn")
    assert child.call(0, "MPI_Recv").attributes["outside_bytes"] == 12
    assert child.counts(0)["MPI_Barrier"] == 1
