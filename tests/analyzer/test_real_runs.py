"""The library's records and the analyzer's reading of them agree."""
import os

import pytest

from support.job import Job
from support.programs import Programs

pytestmark = pytest.mark.lengthy


@pytest.fixture
def job(build, tmp_path):
    return Job(build, Programs(build), tmp_path)


@pytest.mark.mpi
def test_the_rarer_waits_of_a_real_run(job):
    job.run(2, [job.programs.compile("more_waits.c")])
    report = job.check_messages(matched=2)
    found = {kind for kind, wait in report["waits"].items()
             if wait["by_rank"][0] > 0.01 and wait["caused_by_rank"][1] > 0.01}
    assert found >= {
        "wait_in_probe", "wait_in_polling", "wait_at_management", "early_scan", "wait_at_alltoallv",
        "wait_at_neighbours", "wait_at_nonblocking", "wait_at_window_create", "wait_at_fence",
        "late_post", "early_wait", "lock_contention", "wait_at_window_free", "wait_at_finalize"}
    assert report["warnings"] == []


def longest_wait(job, way):
    job.run(2, [job.programs.compile("held.c"), way])
    wait = job.stats()["site_waits"][0]
    assert wait["time_s"] > 0.1 and wait["late_rank"] == 1
    return wait["kind"], wait["late_site"]["routine"]


@pytest.mark.mpi
def test_an_alltoallv_of_nothing_waits(job):
    """Open MPI 4 holds the ranks in it. Other MPIs let rank 0 go on to MPI_Finalize."""
    wait = longest_wait(job, "empty_alltoallv")
    early, late = (job.archive().call(rank, "MPI_Alltoallv") for rank in range(2))
    assert wait == (("wait_at_alltoallv", "MPI_Alltoallv") if early.leave_s > late.enter_s
                    else ("wait_at_finalize", "MPI_Finalize"))


@pytest.mark.mpi
def test_a_receiver_waits_for_its_partitions(job):
    job.needs("MPI_Psend_init")
    assert longest_wait(job, "late_partitions") == ("late_sender", "MPI_Pready_range")


@pytest.mark.mpi
def test_two_ranks_on_one_cpu_come_first(job):
    """Other work on the machine can only add to the loss."""
    cpu = min(os.sched_getaffinity(0))
    job.run(2, ["taskset", "-c", cpu, job.programs.compile("held.c"), "lockstep"])
    report = job.stats()
    (finding,) = report["findings"]
    assert finding["kind"] == "shared_cpus"
    assert finding["cost_s"] > 0.3 * 2 * report["corrected"]["run"]["wall_s"]
