"""Calls that could go past the library, and jobs in which only some ranks have it."""
import glob
import shutil

import pytest

from support.job import messages_of, unshare
from support.programs import SOURCES, output_of

BARRIERS = "routes/barriers.c"
CALLS = {"MPI_Init": 1, "MPI_Barrier": 10, "MPI_Allreduce": 1, "MPI_Finalize": 1}


def check_whole(job, archive):
    assert [archive.counts(rank) for rank in range(2)] == [CALLS] * 2
    assert job.stats()["run"]["complete"]


def only_line(result):
    (line,) = messages_of(result)
    return line


@pytest.mark.parametrize("own", ["OWN_INIT", "OWN_FINALIZE", "OWN_BARRIER", "HIDDEN_BARRIER",
                                 "LOOKED_UP_FINALIZE"])
def test_program_with_a_routine_of_its_own(job, programs, own):
    check_whole(job, job.trace(2, [programs.compile(BARRIERS, f"-D{own}", "-ldl")]))
    assert job.result.stdout.count("own") == 20 * (own == "OWN_BARRIER")


def test_routine_of_its_own_that_takes_an_address(job, programs):
    """Without PIE, that makes the program's stub the address of PMPI_Comm_group for us too."""
    program = programs.compile(BARRIERS, "-DOWN_BY_POINTER", "-fno-pie", "-no-pie")
    check_whole(job, job.trace(2, [program]))


def test_another_tool_in_front(job, programs):
    tool = programs.compile(BARRIERS, "-DTOOL", "-DOWN_INIT", "-DOWN_FINALIZE", "-DOWN_BARRIER",
                            "-shared", "-fPIC", "-Wl,-z,relro,-z,now")
    preloads = job.preloads().replace(str(job.build.library), f"{tool}:{job.build.library}")
    job.preloads = lambda *_: preloads
    check_whole(job, job.trace(2, [programs.compile(BARRIERS)]))
    assert job.result.stdout.count("own") == 20


def test_mpi_in_front_of_the_library(job, programs):
    program = programs.compile(BARRIERS, "-Wl,--no-as-needed", programs.libmpi, job.build.library,
                               f"-Wl,-rpath,{job.build.library.parent}")
    check_whole(job, job.trace(2, [program], preload=False))


def test_routine_that_cannot_be_followed_is_named(job, programs):
    warning, _ = messages_of(job.run(2, [programs.compile(BARRIERS, "-DREPLACED_BARRIER")]))
    assert "calls may be missing: barriers has its own MPI_Barrier" in warning


def test_mpi_reached_through_its_profiling_names(job, programs):
    program = programs.compile("routes/by_handle.c", '-DP="P"', "-ldl", compiler="cc")
    assert "PMPI names" in only_line(job.run(2, [program, programs.libmpi]))


def test_static_mpi(job, programs):
    archive = programs.libmpi.with_name("libmpich.a")
    if job.build.flavour != "mpich" or not archive.exists():
        pytest.skip("this MPI has no static library")
    needed = [line.split()[2] for line in output_of("ldd", programs.libmpi).splitlines()
              if " => /" in line]
    program = programs.compile(BARRIERS, archive, *needed, "-Wl,--as-needed")
    assert "statically" in only_line(job.run(2, [program]))


def test_our_tools_under_the_preload_are_silent_and_untraced(job):
    job.run(2, "calls 1", CONVERT="later")
    for tool in job.build.recover, job.build.stats:
        assert messages_of(job.run(2, [tool, job.directory])) == []
    assert [path.name for path in job.folder.iterdir()] == ["out"]


def other_mpi(job):
    other = {"openmpi": "mpich", "mpich": "openmpi"}[job.build.flavour]
    if not shutil.which(f"mpicc.{other}"):
        pytest.skip(f"{other} is not installed")
    if not job.programs.libmpi.is_relative_to("/usr"):
        pytest.skip("this MPI and the system's need versions of UCX that cannot share a process")
    preloads = job.preloads()
    job.preloads = lambda *_: preloads
    job.build = job.build.with_mpi(other, f"mpiexec.{other}")
    return f"mpicc.{other}"


@pytest.mark.parametrize("flags", [[], ["-DASKS_FIRST"]], ids=["init", "initialized"])
def test_wrong_mpi_that_is_loaded_late(job, programs, flags):
    host = programs.compile("routes/late.c", "-ldl", compiler="cc")
    first = programs.compile("routes/steps.c", "-shared", "-fPIC", *flags, compiler=other_mpi(job))
    result = job.run(2, [host, first, shutil.copy(first, job.folder / "second")])
    assert result.stdout == "sum 2\n" * 2 and (job.folder / "data").read_bytes()[0] == 2
    assert all(words in only_line(result) for words in ("Open MPI", "MPICH", "runs untraced"))
    assert not job.directory.exists()


def test_wrong_mpi_under_python(job, programs):
    module = next(iter(glob.glob("/usr/lib/python3/dist-packages/mpi4py/MPI*.so")), None)
    if not module:
        pytest.skip("mpi4py is not installed")
    if programs.libmpi_of(module) == programs.libmpi:
        pytest.skip("mpi4py is built for this MPI")
    other_mpi(job)
    result = job.run(2, ["/usr/bin/python3", SOURCES / "languages/objects.py"])
    assert result.stdout == "42\n" and "runs untraced" in only_line(result)


def without_library(job):
    return ["env", f"LD_PRELOAD={job.preloads(library=False)}"]


@pytest.mark.parametrize("lacking", [[0], [2], [1, 2]], ids=str)
def test_ranks_without_the_library(job, programs, lacking):
    in_script = ["sh", "-c", '"$@"; exit', "sh"]
    prefixes = {rank: [*in_script, *without_library(job)] for rank in lacking}
    result = job.run(3, [programs.compile(BARRIERS)], prefixes=prefixes)
    assert result.stdout == "sum 3\n" * 3 and not job.directory.exists()
    assert f"runs untraced, because rank {lacking[0]} (barriers) lacks" in only_line(result)


def test_linked_and_preloaded_programs_in_one_job(job, programs):
    linked = programs.compile(BARRIERS, *programs.link_flags)
    prefixes = {1: [*without_library(job), linked]}
    check_whole(job, job.trace(2, [programs.compile(BARRIERS)], prefixes=prefixes))


def test_rank_without_the_library_on_another_node(job, programs):
    """Without its environment in /proc, rank 0 cannot tell which processes are its job's."""
    script = 'mount --bind /dev/null /proc/$$/environ && exec "$@"'
    hidden = [*unshare("--mount"), "sh", "-c", script, "sh"]
    job.environment["UCX_POSIX_USE_PROC_LINK"] = "n"
    result = job.attempt(2, [programs.compile(BARRIERS)], START_TIMEOUT="1s",
                         prefixes={0: hidden, 1: without_library(job)})
    assert result.returncode != 0 and "sum" not in result.stdout
    assert "ranks did not answer in MPI_Init, so they lack libmpitrace" in only_line(result)


def test_one_program_of_two_goes_past_the_library(job, programs):
    by_handle = programs.compile("routes/by_handle.c", '-DP="P"', "-ldl", compiler="cc")
    instead = ["sh", "-c", 'exec "$0" stay "$1"', by_handle, programs.libmpi]
    result = job.attempt(2, [programs.compile(BARRIERS)], START_TIMEOUT="1s", prefixes={1: instead})
    assert result.returncode != 0 and "or reach MPI past it" in only_line(result)
