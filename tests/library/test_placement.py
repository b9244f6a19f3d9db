"""Which CPUs the flusher may use, and the pauses that it causes on a rank's own."""
import math
import os
import re

import pytest

from support.programs import output_of


@pytest.fixture
def cpus():
    allowed = sorted(os.sched_getaffinity(0))
    if len(allowed) < 2:
        pytest.skip("this machine has one CPU")
    return allowed[:2]


def usage_of(job, name):
    """What the kernel counted for the first thread of that name."""
    definitions = output_of("otf2-print", "--show-global-defs", job.directory / "trace.otf2")
    line = re.search(rf'"(thread=[^"]* name={name})"', definitions)[1]
    return dict(pair.split("=") for pair in line.split())


def run_on_first(job, cpus, *variables):
    """The launcher has both CPUs and the rank the first. Returns the flusher's CPUs."""
    job.run(1, "busy 0", around=["taskset", "-c", f"{cpus[0]},{cpus[1]}"],
            prefixes={0: ["env", "-u", "OMP_NUM_THREADS", *variables, "taskset", "-c", cpus[0]]})
    return usage_of(job, "mpitrace")["cpus"]


def test_flusher_moves_to_a_cpu_that_mpirun_left_free(job, cpus):
    assert run_on_first(job, cpus) == str(cpus[1])
    assert job.archive().properties()["MPITRACE::CONVERT"] == "live"


@pytest.mark.parametrize("variables", [
    ["OMP_NUM_THREADS=2"],
    ["SLURM_CPUS_ON_NODE=1"],
    ["-u", "OMPI_COMM_WORLD_RANK", "-u", "MPI_LOCALNRANKS", "SLURM_STEP_NUM_TASKS=1"]],
    ids=["a worker's", "not granted", "under srun"])
def test_flusher_keeps_off_cpus_that_may_be_anothers(job, cpus, variables):
    assert run_on_first(job, cpus, *variables) == str(cpus[0])
    assert job.archive().properties()["MPITRACE::CONVERT"] == "finalize"


@pytest.mark.lengthy
def test_time_taken_from_a_rank_is_recorded_and_bounded(job, cpus):
    """The kernel's own counts are the bounds: no more than the rank waited for a CPU, or than the
    flusher ran with its switches."""
    if not os.path.exists("/proc/self/schedstat"):
        pytest.skip("this kernel does not count the time on run queues")
    job.run(1, "busy 2000000", prefixes={0: ["taskset", "-c", cpus[0]]}, BUFFER="1M",
            around=["taskset", "-c", cpus[0]])
    report = job.stats()
    pauses = report["flush"]["by_cause"]["flusher_cpu"]
    rank, flusher = (usage_of(job, name) for name in ("scenarios", "mpitrace"))
    switches_s = pauses["count"] * 7e-6
    assert 0 < pauses["time_s"] <= int(rank["cpu_wait_ns"]) * 1e-9
    assert pauses["time_s"] <= int(flusher["cpu_ns"]) * 1e-9 + switches_s


def test_hardware_is_the_nodes_own_whatever_hwloc_is_told(job):
    """The application's HWLOC_ variables are not for the tracer's copy."""
    if os.path.exists("/sys/devices/cpu_atom"):
        pytest.skip("this machine has two kinds of cores")
    job.run(1, "busy 0", prefixes={0: ["env", "HWLOC_SYNTHETIC=core:77 pu:1"]})
    hardware = job.archive().properties()["MPITRACE::HARDWARE"]
    counts = re.findall(r"\w:(\d+)", hardware)
    assert math.prod(map(int, counts)) == os.sysconf("SC_NPROCESSORS_ONLN"), hardware


def test_library_brings_no_hwloc_into_the_process(job):
    """One that it linked would take the calls meant for the version that MPI was built with."""
    needed = output_of("objdump", "-p", job.build.back_end)
    assert "NEEDED" in needed and "hwloc" not in needed
