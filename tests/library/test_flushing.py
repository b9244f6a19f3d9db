"""Buffers, the journal, the moment of conversion, recorded pauses and clocks."""
import os

import pytest

from support.job import messages_of, unshare, wait_until
from support.programs import output_of
from support.transcript import transcript

BUFFER_WAIT, SYNC_FLUSH = 1, 2


def pauses_of(job):
    """(cause, length in ticks) of each pause, from a trace too long for python3-otf2."""
    lines = output_of("otf2-print", job.directory / "trace.otf2").splitlines()
    return [(int(attributes.split(";")[-1].strip(" )")), int(line.split()[-1])
             - int(line.split()[2]))
            for line, attributes in zip(lines, lines[1:]) if line.startswith("BUFFER_FLUSH")]


@pytest.mark.parametrize("flush, cause", [("async", BUFFER_WAIT), ("sync", SYNC_FLUSH)])
def test_slow_disk_loses_nothing_and_pauses_are_recorded(job, flush, cause):
    job.environment.update(SLOWDISK_DIR=str(job.directory / "journal"), SLOWDISK_MBPS="1")
    job.run(1, "calls 250000", shims=["preload/slowdisk.c"], BUFFER="512K", FLUSH=flush,
            CONVERT="later")
    unbuffered_s = (job.size_of("journal/*") - (512 << 10)) / 1e6
    output_of(job.build.recover, job.directory)
    assert job.totals()["MPI_Send"] == 250000
    assert any(each == cause and length > 0 for each, length in pauses_of(job))
    report = job.stats()
    assert 0 < unbuffered_s <= report["run"]["wall_s"]
    assert 0 < report["flush"]["paused_s"] <= report["run"]["wall_s"]
    assert report["corrected"]["run"]["wall_s"] < report["run"]["wall_s"]


def test_cost_per_call_is_recorded(job):
    for properties in job.trace(2, "calls 0").rank_properties:
        assert 0 < properties["call_cost_inside_s"] <= properties["call_cost_s"]


def test_usual_calls_take_at_most_16_bytes(job):
    job.run(1, "visible_effects", CONVERT="later")
    assert 3 * 300000 <= job.size_of("journal/*") <= 16 * 300000


@pytest.mark.lengthy
def test_compressed_journal_is_smaller_and_the_same(job):
    sizes = {}
    for compress in ("off", "on"):
        job.directory = job.folder / compress
        job.run(1, "calls 200000", COMPRESS=compress, KEEP_JOURNAL="on")
        assert job.totals()["MPI_Send"] == 200000
        sizes[compress] = job.size_of("journal/rank-0.journal")
    assert 0 < sizes["on"] < sizes["off"]


def test_convert_later(job):
    (line,) = messages_of(job.run(2, "calls 5", CONVERT="later"))
    assert "mpitrace-recover" in line
    assert sorted(os.listdir(job.directory / "journal")) == ["rank-0.journal", "rank-1.journal"]
    assert not (job.directory / "trace.otf2").exists()
    assert job.recover().endings() == ["finalize"] * 2
    assert job.check_messages(40)["run"]["complete"] is True


@pytest.mark.lengthy
def test_live_conversion_writes_during_the_run(job):
    process = job.start(1, "calls_then_linger 1000000", CONVERT="live")
    try:
        wait_until(lambda: process.poll() is not None or job.size_of("**/*.evt") > 0)
        assert process.poll() is None
    finally:
        (job.folder / "go").touch()
        process.communicate()
    assert job.totals()["MPI_Send"] == 1000000


@pytest.mark.parametrize("convert", ["live", "finalize"])
def test_archive_equals_one_converted_afterwards(job, convert):
    def contents(archive):
        return [([(call.name, call.count, call.site) for call in archive.calls(rank)],
                 transcript(archive, rank), len(archive.records(rank, "BufferFlush")))
                for rank in range(4)]

    first = job.trace(4, "constructors", CONVERT=convert, KEEP_JOURNAL="on")
    again = job.folder / "again"
    again.mkdir()
    (job.directory / "journal").rename(again / "journal")
    job.directory = again
    assert contents(job.recover()) == contents(first)


def test_node_local_journal(job):
    local = job.folder / "local"
    local.mkdir()
    process = job.start(2, "calls_then_linger 5", JOURNAL_DIR=local)
    try:
        wait_until(lambda: process.poll() is not None or len(list(local.rglob("*.journal"))) == 2)
        assert process.poll() is None and not list(job.directory.rglob("*.journal"))
    finally:
        (job.folder / "go").touch()
        process.communicate()
    assert job.archive().counts(1)["MPI_Send"] == 5
    assert not list(local.rglob("*.journal"))


@pytest.mark.parametrize("calls, settings", [
    (200_000_000, {"CONVERT": "later"}), (200_000_000, {"MODE": "profile"}),
    (3_000_000, {"CONVERT": "finalize"}), (3_000_000, {"CONVERT": "live"})], ids=str)
def test_memory_stays_flat(job, programs, calls, settings):
    if programs.sanitizer_runtime:
        pytest.skip("the sanitizer's own memory is not flat")
    if calls > 10_000_000 and not os.environ.get("LONG_TESTS"):
        calls = 10_000_000
    before_kib = int(job.run(1, "memory 0", preload=False).stdout.split()[-1])
    result = job.run(1, f"memory {calls}", BUFFER="16M", **settings)
    early_kib, late_kib, final_kib = map(int, result.stdout.split())
    assert len(messages_of(result)) >= 1
    assert late_kib - early_kib <= 16 << 10
    # Beyond the buffers: our code, libotf2 and libdw, and conversion at the end.
    assert late_kib - before_kib <= (16 + 8) << 10
    assert final_kib - before_kib <= (16 + 24) << 10


def test_monotonic_clock(job):
    archive = job.trace(2, "completions", CLOCK="monotonic")
    assert archive.rank_properties[1]["ticks_per_second"] == pytest.approx(1e9, rel=1e-3)


def check_planted_wait(job, archive):
    """Rank 1 waits for rank 0 for about the 0.3 s that it sleeps, whatever its clock says."""
    receive, send = archive.call(1, "MPI_Recv"), archive.call(0, "MPI_Send")
    error_s = archive.rank_properties[1]["clock_error_s"]
    assert archive.call(0, "MPI_Init").enter_s <= receive.enter_s + error_s
    assert send.enter_s <= receive.leave_s + error_s
    # No rank's MPI_Finalize ends before all have entered it.
    for rank in range(2):
        assert (archive.call(rank, "MPI_Finalize").enter_s
                <= archive.call(1 - rank, "MPI_Finalize").leave_s + error_s)
    late = job.stats()["waits"]["late_sender"]
    assert late["by_rank"][0] == 0 and late["by_rank"][1] > 0.1 > error_s
    assert late["time_s"] == pytest.approx(send.enter_s - receive.enter_s, abs=error_s + 1e-4)


def test_clock_1000_seconds_off(job):
    shifted = unshare("--time", "--monotonic", "1000")
    job.run(2, "late_sender", CLOCK="monotonic", prefixes={1: shifted})
    check_planted_wait(job, job.archive())


def test_clock_at_another_rate(job, programs):
    preloads = job.preloads(shims=["preload/fastclock.c"])
    fast = [*unshare("--time", "--monotonic", "1"), "env", f"LD_PRELOAD={preloads}"]
    job.run(2, "late_sender", CLOCK="monotonic", prefixes={1: fast})
    check_planted_wait(job, job.archive())


def test_ranks_with_different_kinds_of_clock(job):
    job.run(2, "late_sender", prefixes={1: ["env", "MPITRACE_CLOCK=monotonic"]})
    check_planted_wait(job, job.archive())


def test_a_short_run_touches_little_of_the_buffer(job, programs):
    if programs.sanitizer_runtime:
        pytest.skip("the sanitizer's own memory is not flat")
    before_kib = int(job.run(1, "memory 100", preload=False).stdout.split()[-1])
    assert int(job.run(1, "memory 100").stdout.split()[-1]) - before_kib < 16 << 10
