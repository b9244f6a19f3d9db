"""One-sided communication and MPI-IO: programs/scenarios/windows.c and files.c."""
import pytest

from support.archive import enum_name


def rma_records(archive, rank):
    """(routine, record, target, bytes...) for each transfer and lock."""
    return [(call.name.removeprefix("MPI_"), record.kind.removeprefix("Rma"), record.remote,
             *(size for size in (record.bytes, record.bytes_sent, record.bytes_received)
               if size is not None))
            for call in archive.calls(rank) for record in call.records
            if record.kind in ("RmaPut", "RmaGet", "RmaAtomic", "RmaRequestLock", "RmaReleaseLock")]


def completing_calls(archive, rank):
    """For each transfer in order, the routine in which it is complete at the origin. Transfers
    that are completed together may share an id."""
    done, transfers = {}, []
    for call in archive.calls(rank):
        for record in call.records:
            if record.kind in ("RmaPut", "RmaGet", "RmaAtomic"):
                transfers.append(done.setdefault(record.matching_id, []))
            elif record.kind in ("RmaOpCompleteBlocking", "RmaOpCompleteNonBlocking"):
                done[record.matching_id].append(call.name.removeprefix("MPI_"))
    return [" ".join(names) for names in transfers]


def test_fence_epoch(job):
    archive = job.trace(2, "window_fence")
    assert rma_records(archive, 0) == [
        ("Put", "Put", 1, 4), ("Get", "Get", 1, 8), ("Accumulate", "Atomic", 1, 12, 0)]
    assert completing_calls(archive, 0) == ["Win_fence"] * 3
    for rank in range(2):
        assert [(call.name, record.win.name) for call in archive.calls(rank, "MPI_Win_fence")
                for record in call.records if record.kind == "RmaCollectiveEnd"] == [
            ("MPI_Win_fence", "halo")] * 2
    assert len(archive.definitions.rma_wins) == 1


def test_lock_epochs_and_atomics(job):
    archive = job.trace(2, "window_locks")
    everyone = 0xFFFFFFFF
    assert rma_records(archive, 0) == [
        ("Win_lock", "RequestLock", 1), ("Get_accumulate", "Atomic", 1, 8, 8),
        ("Get_accumulate", "Atomic", 1, 0, 12), ("Fetch_and_op", "Atomic", 1, 4, 4),
        ("Compare_and_swap", "Atomic", 1, 8, 4), ("Win_unlock", "ReleaseLock", 1),
        ("Win_lock_all", "RequestLock", everyone), ("Rput", "Put", 1, 20), ("Rget", "Get", 1, 24),
        ("Win_unlock_all", "ReleaseLock", everyone)]
    assert [enum_name(record.lock_type) for record in archive.records(0, "RmaRequestLock")] == [
        "exclusive", "shared"]
    assert completing_calls(archive, 0) == ["Win_flush"] * 2 + ["Win_unlock"] * 2 + ["Wait"] * 2


def test_post_start_complete_wait(job):
    archive = job.trace(2, "window_groups")
    assert [(call.rank, call.name, record.group) for rank in range(2)
            for call in archive.calls(rank) for record in call.records
            if record.kind == "RmaGroupSync"] == [
        (0, "MPI_Win_start", (1,)), (0, "MPI_Win_complete", (1,)),
        (1, "MPI_Win_post", (0,)), (1, "MPI_Win_wait", (0,))]
    assert completing_calls(archive, 0) == ["Win_complete"]


def test_every_kind_of_window(job):
    archive = job.trace(2, "window_kinds")
    windows = list(archive.definitions.rma_wins)
    assert len(windows) == 3
    for rank in range(2):
        for kind in ("RmaWinCreate", "RmaWinDestroy"):
            assert sorted(windows.index(record.win)
                          for record in archive.records(rank, kind)) == [0, 1, 2]


@pytest.mark.parametrize("romio", [False, True])
def test_file_names_and_bytes_and_none_of_mpis_own_calls(job, romio):
    if romio:
        if job.build.flavour == "mpich":
            pytest.skip("MPICH has only ROMIO, which the other case runs")
        job.environment["OMPI_MCA_io"] = "^ompio"
    archive = job.trace(2, "files")
    begun = [(call.name, record.handle.file.name.split("/")[-1], enum_name(record.mode),
              record.bytes_request) for call in archive.calls(0) for record in call.records
             if record.kind == "IoOperationBegin" and enum_name(record.mode) != "flush"]
    assert begun == [(f"MPI_File_{name}", "data.bin", mode, size) for name, mode, size in [
        ("write_at", "write", 4), ("write_all", "write", 8), ("iwrite_at", "write", 12),
        ("write_at_all_begin", "write", 16), ("read_ordered", "read", 20), ("read_at", "read", 24)]]
    assert [(call.name, record.bytes_result) for call in archive.calls(0) for record in call.records
            if record.kind == "IoOperationComplete" and call.name != "MPI_File_sync"] == [
        ("MPI_File_write_at", 4), ("MPI_File_write_all", 8), ("MPI_Wait", 12),
        ("MPI_File_write_at_all_end", 16), ("MPI_File_read_ordered", 20), ("MPI_File_read_at", 8)]
    assert [record.offset_result for record in archive.records(1, "IoSeek")] == [104]
    assert [len(archive.records(0, kind))
            for kind in ("IoCreateHandle", "IoDestroyHandle", "IoDeleteFile")] == [1, 1, 1]
    assert {name for name in archive.counts(0) if not name.startswith("MPI_File_")} == {
        "MPI_Init", "MPI_Wait", "MPI_Finalize"}
    assert not any(call.parent for call in archive.calls())
