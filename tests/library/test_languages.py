"""Fortran, coarrays, C++ and Python, preloaded or linked: programs/languages."""
import functools
import glob
import pathlib
import shutil

import pytest

from support.programs import SOURCES, marked_line
from support.transcript import transcript

pytestmark = pytest.mark.lengthy

BINDINGS = {"mpif.h": "-DUSE_MPIF_H", "mpi": "-DUSE_MPI", "mpi_f08": "-DUSE_MPI_F08"}
RESULTS = "ierr 0\n1 2 2 1 11 12 11 11 0 13 0 15 0 11 12 71\nline 1 123 1 T\n"
COUNTS = {f"MPI_{name}": 1 for name in """
    Init Comm_rank Allgatherv Gatherv Allreduce Sendrecv Irecv Isend Waitall Get_address
    Type_create_hindexed Type_commit Bcast Type_free Cart_create Cart_rank Comm_set_name
    Comm_get_name Comm_create_keyval Comm_set_attr Comm_get_attr Comm_free_keyval
    Comm_create_errhandler Errhandler_free Comm_free Wtime Finalize
    """.split()} | {"MPI_Barrier": 2, "MPI_Comm_set_errhandler": 2, "MPI_Send": 2}
RECORDS = [
    "Barrier: barrier 0/0",
    "Allgatherv: allgatherv 16/12",
    "Gatherv: gatherv root=0 8/0",
    "Allreduce: allreduce 8/8",
    "Sendrecv: send to=0 tag=1 bytes=12, recv from=0 tag=1 bytes=12",
    "Irecv: post#1",
    "Isend: isend#2 to=0 tag=2 bytes=8",
    "Waitall: recv#1 from=0 tag=2 bytes=8, sent#2",
    "Bcast: bcast root=1 8/4",
    "Barrier: barrier 0/0 on=line"]


def check_bindings_program(archive):
    assert archive.counts(0) == archive.counts(1) == COUNTS
    assert transcript(archive, 1) == RECORDS


def check_fortran_program(job, archive):
    assert job.result.stdout == RESULTS
    check_bindings_program(archive)
    assert {pathlib.Path(call.site.file).name for call in archive.calls()} == {"bindings.F90"}
    site = archive.calls(0, "MPI_Barrier")[-1].site
    assert (site.line == marked_line("languages/bindings.F90", "barrier")
            or site.properties.get("approximate_line"))


@pytest.fixture
def fortran(programs):
    return functools.partial(programs.compile, "languages/bindings.F90", "-std=legacy")


def test_c_gives_the_counts_that_fortran_must(job):
    check_bindings_program(job.trace(2, "bindings"))


@pytest.mark.parametrize("binding", BINDINGS)
def test_fortran_preloaded(job, fortran, binding):
    program = fortran(BINDINGS[binding])
    assert job.run(2, [program], preload=False).stdout == RESULTS
    check_fortran_program(job, job.trace(2, [program]))


@pytest.mark.parametrize("binding", BINDINGS)
def test_fortran_linked_as_needed(job, programs, fortran, binding):
    program = fortran(BINDINGS[binding], *programs.link_flags)
    check_fortran_program(job, job.trace(2, [program], preload=False))


@pytest.mark.parametrize("binding", ["mpi", "mpi_f08"])
def test_fortran_bindings_opened_late(job, programs, fortran, binding):
    plugin = fortran(BINDINGS[binding], "-DPLUGIN", "-shared", "-fPIC", "-Wl,-z,relro,-z,now")
    host = programs.compile("languages/host.c", "-ldl", compiler="cc")
    check_fortran_program(job, job.trace(2, [host, plugin]))


def test_c_linked(job, programs):
    program = programs.compile("scenarios/*.c", *programs.link_flags)
    check_bindings_program(job.trace(2, [program, "bindings"], preload=False))


def test_linked_and_preloaded_counts_once(job, programs):
    program = programs.compile("scenarios/*.c", *programs.link_flags)
    check_bindings_program(job.trace(2, [program, "bindings"]))


def test_coarrays_are_reported_with_the_users_lines(job, programs):
    job.needs_same_mpi(next(iter(glob.glob("/usr/lib/*/libcaf_openmpi.so*")), None))
    compiler = shutil.which("caf.openmpi") or pytest.skip("OpenCoarrays is not installed")
    source = "languages/coarrays.f90"
    assert job.run(3, [programs.compile(source, compiler=compiler)]).stdout == "6\n" * 3
    archive = job.archive()

    def lines(routine):
        return {call.site.line for call in archive.calls(2, routine)
                if str(call.site.file).endswith("coarrays.f90")}

    assert lines("MPI_Barrier") >= {marked_line(source, "before"), marked_line(source, "after")}
    assert lines("MPI_Get") == {marked_line(source, "read")}
    assert ("MPI_Get", marked_line(source, "read")) in [
        (row["routine"], row.get("line")) for row in job.stats()["call_sites"]]


def test_mpi4py(job):
    job.needs_same_mpi(next(iter(glob.glob("/usr/lib/python3/dist-packages/mpi4py/MPI*.so")), None))
    source = "languages/objects.py"
    archive = job.trace(2, ["/usr/bin/python3", SOURCES / source])
    assert job.result.stdout == "42\n"
    assert [line.split(" bytes")[0] for line in transcript(archive, 1)[:2]] == [
        "Mprobe: post#1", "Mrecv: recv#1 from=0 tag=5"]
    calls = [archive.call(0, "MPI_Send"), archive.call(1, "MPI_Mrecv"),
             *archive.calls(1, "MPI_Barrier")]
    assert [(call.site.function, call.site.file, call.site.line) for call in calls] == [
        ("exchange", str(SOURCES / source), marked_line(source, mark))
        for mark in ("send", "recv", "first", "second")]
