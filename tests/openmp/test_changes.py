"""Predictions for teams of threads, from a journal written by hand."""
import pytest

from openmp.teams import MS, begin, stats
from openmp.test_figures import write_region
from otf2out.journals import convert


def test_changes_to_a_team(build, tmp_path):
    """Three times: 20 ms alone, then a loop that takes the two threads 10 and 50 ms."""
    journal, now = begin(), 100
    for barriers in range(3):
        now = write_region(journal, now + 20 * MS, barriers, [[(10 * MS, 0, 0), (50 * MS, 0, 0)]])
        journal.thread().call("MPI_Barrier", now, now + 1)
        now += 1
    journal.thread().call("MPI_Finalize", now, now + 100)
    convert(build, tmp_path, journal.end())
    for change, step_ms in [
            ("faster:all=2", 35), ("faster:before:MPI_Barrier=2", 35), ("faster:rank:0=5", 14),
            ("faster:region:a.c:12=2", 45), ("balance:region:a.c:12", 50),
            ("balance:region:a.c:20", 50), ("faster:outside-regions=4", 55),
            ("faster:runtime:a.c:12=2", 70), ("balance:all", 70)]:
        what_if = stats(build, tmp_path, "--what-if", change)["what_if"]
        assert what_if["wall_s"] == pytest.approx(3 * step_ms / 1000, abs=1e-6), change
    assert [(each["kind"], each["what_if"], round(each["gain_s"], 4))
            for each in stats(build, tmp_path)["findings"]][0] == (
                "thread_imbalance", "balance:region:a.c:20", 0.06)


def test_threads_that_idle_through_a_long_call(build, tmp_path):
    journal = begin()
    now = write_region(journal, 100, 0, [[(10 * MS, 0, 0)] * 2])
    journal.thread().call("MPI_Barrier", now, now + 40 * MS)
    journal.thread().call("MPI_Finalize", now + 40 * MS, now + 41 * MS)
    convert(build, tmp_path, journal.end())
    assert [(each["what_if"], round(each["gain_s"], 4))
            for each in stats(build, tmp_path)["findings"]
            if each["kind"] == "threads_idle_in_mpi"] == [("faster:call:all=2", 0.02)]


def test_threads_that_idle_for_a_late_rank(build, tmp_path):
    """Work for them would not bring that rank any sooner."""
    early, late = begin(0, 2), begin(1, 2)
    since = write_region(early, 100, 0, [[(10 * MS, 0, 0)] * 2])
    sent = write_region(late, 100, 0, [[(100 * MS, 0, 0)] * 2])
    early.thread().call("MPI_Recv", since, sent + 10).item("recv", 0, 1, 0, 8)
    late.thread().call("MPI_Send", sent, sent + 10).item("send", 0, 0, 0, 8)
    for journal in early, late:
        journal.thread().call("MPI_Finalize", sent + 10, sent + 20)
    convert(build, tmp_path, early.end(), late.end())
    report = stats(build, tmp_path)
    assert report["openmp"]["idle_in_mpi_s"] == pytest.approx(0.09, abs=1e-3)
    assert [each["kind"] for each in report["findings"]] == ["long_wait"]
