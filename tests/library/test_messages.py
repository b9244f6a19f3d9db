"""Point-to-point records: programs/scenarios/messages.c."""
import pytest

from support.transcript import lines_of, transcript


def test_a_loop_whose_messages_change(job):
    archive = job.trace(2, "changing_loop")
    # Bytes in a message, bytes in the sum, and the communicator. The last but one loop is hidden.
    loops = [(4, 4, ""), (8, 8, ""), (4, 4, " on=first"), (4, 4, " on=second"), (8, 4, ""),
             (12, 4, ""), (4, 4, ""), (4, 4, "")]
    for rank in range(2):
        expected, peer = [], 1 - rank
        for number, (size, summed, on) in enumerate(loop for loop in loops for _ in range(20)):
            receive, send, rest = 2 * number + 1, 2 * number + 2, f"bytes={size}{on}"
            expected += [f"Irecv: post#{receive}", f"Isend: isend#{send} to={peer} tag=2 {rest}",
                         f"Send: send to={peer} tag=1 {rest}",
                         f"Recv: recv from={peer} tag=2 {rest}",
                         f"Waitall: recv#{receive} from={peer} tag=1 {rest}, sent#{send}",
                         f"Allreduce: allreduce {2 * summed}/{2 * summed}{on}"]
        assert [line for line in transcript(archive, rank)
                if not line.startswith("Comm_")] == expected
    asked = [call.parent.name for call in archive.calls() if call.name == "MPI_Comm_rank"
             and call.parent]
    assert len(asked) >= 20 and set(asked) == {"MPI_Allreduce"}
    job.check_messages()


def test_send_modes(job):
    archive = job.trace(2, "send_modes")
    assert transcript(archive, 0) == lines_of("""
        Rsend: send to=1 tag=1 bytes=4
        Irsend: isend#1 to=1 tag=2 bytes=8
        Wait: sent#1
        Send: send to=1 tag=3 bytes=12
        Bsend: send to=1 tag=4 bytes=16
        Ssend: send to=1 tag=5 bytes=20
        Isend: isend#2 to=1 tag=6 bytes=24
        Wait: sent#2
        Ibsend: isend#3 to=1 tag=7 bytes=28
        Wait: sent#3
        Issend: isend#4 to=1 tag=8 bytes=32
        Wait: sent#4
        Send: send to=1 tag=0 bytes=0""")
    assert transcript(archive, 1) == lines_of("""
        Irecv: post#1
        Irecv: post#2
        Wait: recv#2 from=0 tag=2 bytes=8
        Wait: recv#1 from=0 tag=1 bytes=4""") + [
        f"Recv: recv from=0 tag={tag} bytes={4 * tag}" for tag in (3, 4, 5, 6, 7, 8, 0)]
    for call in archive.calls():
        for record in call.records:
            if record.kind in ("MpiSend", "MpiIsend"):
                assert record.time_s == call.enter_s
            if record.kind in ("MpiRecv", "MpiIrecv"):
                assert record.time_s == call.leave_s


def test_sendrecv(job):
    assert transcript(job.trace(2, "sendrecv"), 1) == lines_of("""
        Sendrecv: send to=0 tag=11 bytes=8, recv from=0 tag=10 bytes=4
        Sendrecv_replace: send to=0 tag=3 bytes=12, recv from=0 tag=3 bytes=12
        Sendrecv: send to=0 tag=4 bytes=16 on=MPI_COMM_SELF, \
recv from=0 tag=4 bytes=16 on=MPI_COMM_SELF""")


def test_reused_and_freed_datatypes(job):
    archive = job.trace(2, "datatypes")
    assert [record.msg_length for record in archive.records(0, "MpiSend")] == [8, 16, 24]


def test_wildcards_and_null_peers(job):
    archive = job.trace(2, "wildcards_and_null_peers")
    assert transcript(archive, 0) == lines_of("""
        Sendrecv: recv from=1 tag=2 bytes=8
        Recv: recv from=1 tag=3 bytes=12
        Irecv: post#1
        Wait: recv#1 from=1 tag=4 bytes=16""")
    assert transcript(archive, 1) == lines_of("""
        Sendrecv: send to=0 tag=2 bytes=8
        Send: send to=0 tag=3 bytes=12
        Send: send to=0 tag=4 bytes=16""")
    assert "peer" not in archive.call(0, "MPI_Probe").attributes
    assert [call.name for call in archive.calls() if "any_source" in call.attributes] == [
        "MPI_Recv", "MPI_Irecv"]


def test_probes_and_matched_probes(job):
    archive = job.trace(2, "probes")
    assert transcript(archive, 1) == lines_of("""
        Recv: recv from=0 tag=1 bytes=4
        Recv: recv from=0 tag=2 bytes=8
        Mprobe: post#1
        Improbe: post#2
        Recv: recv from=0 tag=9 bytes=20
        Wait: recv#2 from=0 tag=9 bytes=16
        Mrecv: recv#1 from=0 tag=9 bytes=12""")
    found = [(call.name, call.attributes["comm"].name, call.attributes["peer"],
              call.attributes["tag"]) for call in archive.calls(1) if "peer" in call.attributes]
    assert found == [(f"MPI_{name}", "MPI_COMM_WORLD", 0, tag) for name, tag in
                     [("Probe", 1), ("Iprobe", 2), ("Mprobe", 9), ("Improbe", 9)]]


def test_persistent_requests(job):
    archive = job.trace(2, "persistent")

    def records(rank):
        return [(call.name, [(record.kind, record.msg_length) for record in call.records])
                for call in archive.calls(rank) if call.records]

    sizes = [4, 8, 12, 16]
    assert records(0) == [("MPI_Startall", [("MpiIsend", size) for size in sizes]),
                          ("MPI_Waitall", [("MpiIsendComplete", None)] * 4),
                          ("MPI_Start", [("MpiIsend", 4)]),
                          ("MPI_Waitall", [("MpiIsendComplete", None)])]
    assert records(1) == [("MPI_Startall", [("MpiIrecvRequest", None)] * 4),
                          ("MPI_Waitall", [("MpiIrecv", size) for size in sizes]),
                          ("MPI_Start", [("MpiIrecvRequest", None)]),
                          ("MPI_Waitall", [("MpiIrecv", 4)])]


@pytest.mark.lengthy
def test_message_over_4_gib(job):
    assert transcript(job.trace(2, "huge_message"), 1) == [
        f"Recv: recv from=0 tag=0 bytes={4100 << 20}"]


def test_isendrecv(job):
    job.needs("MPI_Isendrecv")
    assert transcript(job.trace(2, "isendrecv"), 0) == lines_of("""
        Isendrecv: isend#1 to=1 tag=10 bytes=8, post#2
        Wait: sent#1, recv#2 from=1 tag=11 bytes=8
        Isendrecv_replace: isend#3 to=1 tag=3 bytes=12, post#4
        Wait: sent#3, recv#4 from=1 tag=3 bytes=12""")


def test_partitioned_transfers_match_by_creation(job):
    job.needs("MPI_Psend_init")
    archive = job.trace(2, "partitioned")
    assert transcript(archive, 0) == lines_of("""
        Start: isend#1 to=1 tag=7 bytes=16 lane=1
        Start: isend#2 to=1 tag=7 bytes=32 lane=2
        Send: send to=1 tag=7 bytes=4
        Wait: sent#1
        Wait: sent#2""")
    assert transcript(archive, 1) == lines_of("""
        Start: post#1
        Start: post#2
        Recv: recv from=0 tag=7 bytes=4
        Wait: recv#2 from=0 tag=7 bytes=16 lane=1
        Wait: recv#1 from=0 tag=7 bytes=32 lane=2""")


def test_large_count_messages(job):
    job.needs("MPI_Send_c")
    assert transcript(job.trace(2, "large_count_messages"), 1) == lines_of("""
        Recv_c: recv from=0 tag=1 bytes=4
        Irecv_c: post#1
        Wait: recv#1 from=0 tag=2 bytes=8""")
