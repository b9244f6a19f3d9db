"""The library's records and the analyzer's reading of them agree."""
import pytest

from support.job import Job
from support.programs import Programs


@pytest.mark.mpi
def test_the_rarer_waits_of_a_real_run(build, tmp_path):
    programs = Programs(build)
    job = Job(build, programs, tmp_path)
    job.run(2, [programs.compile("more_waits.c")])
    report = job.check_messages(matched=2)
    found = {kind for kind, wait in report["waits"].items()
             if wait["by_rank"][0] > 0.01 and wait["caused_by_rank"][1] > 0.01}
    assert found >= {
        "wait_in_probe", "wait_in_polling", "wait_at_management", "early_scan", "wait_at_alltoallv",
        "wait_at_neighbours", "wait_at_nonblocking", "wait_at_window_create", "wait_at_fence",
        "late_post", "early_wait", "lock_contention", "wait_at_window_free", "wait_at_finalize"}
    assert report["warnings"] == []
