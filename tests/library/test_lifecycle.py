"""Starts, ends and neighbours of a healthy job: programs/scenarios/lifecycle.c."""
import os
import re
import shutil
import subprocess

import pytest

from support.job import SANITIZED_JOBS, messages_of
from support.programs import output_of
from support.sanitizers import LIBOTF2
from support.transcript import transcript


def test_mpi_in_a_comm_self_callback_is_traced(job):
    call = job.trace(2, "delete_callback").call(1, "MPI_Sendrecv")
    assert call.parent.name == "MPI_Finalize"


SPIED = {"shims": ["preload/converters.c"], "CONVERT": "finalize"}


def check_converted_together(job, result):
    archive = job.archive()
    assert archive.endings() == ["finalize"] * 2 and archive.calls(name="MPI_Sendrecv")
    if not re.search(LIBOTF2, output_of("ldd", job.build.back_end)):
        pytest.skip("OTF2 is linked statically, so no shim can see which ranks convert")
    assert len(set(result.stdout.split())) == 2


@pytest.mark.parametrize("way", ["fails", "one_fails"])
def test_failing_comm_self_callback(job, way):
    untraced = job.attempt(2, f"delete_callback {way}", preload=False)
    traced = job.attempt(2, f"delete_callback {way}", **SPIED)
    # MPICH lets the failing rank exit alone, and its launcher kills the other if it is in time.
    # Untraced too, that race decides between 0 and SIGKILL when both fail.
    ends_well = (0, 9) if job.build.flavour == "mpich" else (0,)
    if (job.build.flavour, way) != ("mpich", "one_fails"):
        assert (traced.returncode in ends_well) == (untraced.returncode in ends_well)
    check_converted_together(job, traced)


@pytest.mark.lengthy
def test_rank_that_is_late_in_a_comm_self_callback(job):
    check_converted_together(job, job.run(2, "delete_callback late", **SPIED))


def test_calls_from_the_applications_callbacks_are_its_own(job):
    assert job.trace(1, "user_operation").call(0, "MPI_Type_size").parent.name == "MPI_Reduce_local"


@pytest.mark.parametrize("when", ["registered_before_init", "registered_after_init"])
def test_finalize_from_atexit(job, when):
    archive = job.trace(2, f"finalize_at_exit {when}")
    assert archive.counts(1) == {"MPI_Init": 1, "MPI_Sendrecv": 1, "MPI_Finalize": 1}
    assert archive.endings() == ["finalize"] * 2


def test_a_million_calls_before_init(job):
    assert job.trace(2, "outside_init", BUFFER="512K").counts(1) == {
        "MPI_Initialized": 1000000, "MPI_Init": 1, "MPI_Finalize": 1}


def test_program_that_never_starts_mpi_writes_nothing(job):
    assert job.run(1, "never_initialised").stderr == ""
    assert not any(job.folder.iterdir())


def test_preloaded_shell_is_untouched(job):
    job.needs_shell()
    script = "ls /proc/$$/task | wc -l; grep -E 'Sig(Cgt|Ign)' /proc/$$/status"
    results = [subprocess.run(["sh", "-c", script], cwd=job.folder, capture_output=True, text=True,
                              env={**os.environ, **SANITIZED_JOBS, "MPITRACE_BUFFER": "bad",
                                   "LD_PRELOAD": preloads})
               for preloads in (job.preloads(False), job.preloads())]
    assert results[0].stdout.startswith("1\n")
    assert (results[1].returncode, results[1].stdout, results[1].stderr) == (
        0, results[0].stdout, "")
    assert not any(job.folder.iterdir())


def test_preloaded_into_mpirun_too(job):
    archive = job.trace(2, "calls 0", around=["env", f"LD_PRELOAD={job.preloads()}"])
    assert archive.ranks == 2
    assert os.listdir(job.folder) == ["out"]


def test_children_of_fork_and_system_write_nothing(job):
    archive = job.trace(2, "children", BUFFER="512K")
    assert archive.counts(0) == {"MPI_Init": 1, "MPI_Sendrecv": 20, "MPI_Finalize": 1}
    assert archive.endings() == ["finalize"] * 2
    assert os.listdir(job.folder) == ["out"]


def test_chdir_after_init(job):
    (job.folder / "elsewhere").mkdir()
    assert len(transcript(job.trace(2, "change_directory elsewhere", DIR="out"), 0)) == 10
    assert not any((job.folder / "elsewhere").iterdir())


@pytest.mark.parametrize("name", ["ignored_signal", "blocked_signal"])
def test_signal_dispositions_are_the_applications(job, name):
    assert job.trace(1, name).endings() == ["finalize"]


@pytest.mark.parametrize("source, flags", [("languages/solver.cpp", []),
                                           ("languages/bindings.F90", ["-DUSE_MPI"])])
def test_library_for_the_wrong_mpi(job, programs, source, flags):
    other = {"openmpi": "mpich", "mpich": "openmpi"}[job.build.flavour]
    wrapper = "mpif90" if flags else "mpicxx"
    compiler = shutil.which(f"{wrapper}.{other}") or pytest.skip(f"{other} is not installed")
    if not programs.libmpi.is_relative_to("/usr"):
        pytest.skip("this MPI and the system's need versions of UCX that cannot share a process")
    program = programs.compile(source, *flags, compiler=compiler)
    preloads = job.preloads()
    job.preloads = lambda *_: preloads
    job.build = job.build.with_mpi(other, f"mpiexec.{other}")
    messages = messages_of(job.run(2, [program]))
    assert messages and all("Open MPI" in line and "MPICH" in line for line in messages)
    assert not any(job.folder.iterdir())
