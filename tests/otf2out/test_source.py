"""Return addresses of real programs become the user's function, file and line."""
import pathlib
import re
import shutil
import subprocess

import pytest

from otf2out.journals import Journal, convert

SOURCES = pathlib.Path(__file__).parent / "sites"
BUILD_ID = "0123456789abcdef"
C_FUNCTIONS = ["main", "inlined", "inlined", "exchange"]


def run(*command, cwd=None):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    return subprocess.run(command, check=True, capture_output=True, text=True, cwd=cwd).stdout


@pytest.fixture(scope="module")
def mark_object(tmp_path_factory):
    path = tmp_path_factory.mktemp("mark") / "mark.o"
    run("gcc", "-c", "-D_GNU_SOURCE", "-fPIC", SOURCES / "mark.c", "-o", path)
    return path


@pytest.fixture
def resolve(build, tmp_path, mark_object):
    def resolve(compiler, source, flags, afterwards=(), build_id=BUILD_ID):
        """Each call's true line, the site that the archive gives it, and the losses."""
        shutil.copy(SOURCES / source, tmp_path)
        linking = f"-Wl,--build-id={'0x' + BUILD_ID if build_id else 'none'}"
        run(compiler, "-fno-optimize-sibling-calls", *flags.split(), linking, source, mark_object,
            "-ldl", "-o", "app", cwd=tmp_path)
        marks = [tuple(map(int, line.split())) for line in run(tmp_path / "app").splitlines()]
        for command in afterwards:
            run(*command.split(), cwd=tmp_path)
        journal = Journal().define("module", 0, str(tmp_path / "app"), bytes.fromhex(build_id))
        for frame, (_, offset) in enumerate(marks):
            journal.define("frame", frame, 0, 1, offset)
            journal.thread().call("MPI_Barrier", frame, frame, frame)
        archive = convert(build, tmp_path / "run", journal.end())
        return marks, [call.site for call in archive.calls()], archive

    return resolve


def check_lines(marks, sites, path):
    assert [(site.file, site.line) for site in sites] == [(str(path), line) for line, _ in marks]


@pytest.mark.parametrize("compiler, flags", [
    ("gcc", "-g"), ("gcc", "-g -O2 -no-pie"), ("gcc", "-gdwarf-4 -gz -O2"), ("gcc", "-g -O2 -flto"),
    ("gcc", "-g -gsplit-dwarf -O2"), ("clang", "-g -O2")])
def test_c(resolve, tmp_path, compiler, flags):
    marks, sites, archive = resolve(compiler, "sites.c", flags)
    check_lines(marks, sites, tmp_path / "sites.c")
    assert [site.function for site in sites] == C_FUNCTIONS
    assert [[(each.function, each.line) for each in site.stack()[1:]] for site in sites] == [
        [], [("exchange", 11)], [("exchange", 12)], []]
    assert [list(site.properties) for site in sites] == [[], *[["inlined_into"]] * 2, []]
    assert len(archive.definitions.calling_contexts) == 4 + 2, "two addresses are two sites"
    assert {(site.owner, site.module) for site in sites} == {("application", str(tmp_path / "app"))}
    assert archive.losses == ""


@pytest.mark.parametrize("compiler, flags", [
    ("g++", "-g"), ("g++", "-g -O2"), ("clang++", "-g -O2")])
def test_cxx(resolve, tmp_path, compiler, flags):
    marks, sites, _ = resolve(compiler, "sites.cpp", flags)
    check_lines(marks, sites, tmp_path / "sites.cpp")
    assert sites[0].function == "solver::Grid<int>::exchange(int)"
    assert "operator()" in sites[1].function


@pytest.mark.parametrize("flags", ["-g", "-g -O2 -fno-inline"])
def test_fortran(resolve, tmp_path, flags):
    marks, sites, _ = resolve("gfortran", "sites.F90", flags)
    check_lines(marks, sites, tmp_path / "sites.F90")
    assert [(site.function, site.properties) for site in sites] == [
        ("exchange", {}), *[("on_its_ends", {"approximate_line": 1})] * 2, ("inner", {}),
        ("ocean", {})]


@pytest.mark.parametrize("build_id", [BUILD_ID, ""], ids=["build id", "checksum"])
def test_a_separate_debug_file(resolve, tmp_path, build_id):
    marks, sites, _ = resolve("gcc", "sites.c", "-g", build_id=build_id, afterwards=[
        "mkdir .debug", "objcopy --only-keep-debug app .debug/app.debug", "strip app",
        "objcopy --add-gnu-debuglink=.debug/app.debug app"])
    check_lines(marks, sites, tmp_path / "sites.c")


@pytest.mark.parametrize("compiler, source, functions", [
    ("gcc", "sites.c", ["main", "exchange", "exchange", "exchange"]),
    ("g++", "sites.cpp", ["solver::Grid<int>::exchange(int)",
                          "main::{lambda(int)#1}::operator()(int) const"]),
    ("gfortran", "sites.F90", ["exchange", *["on_its_ends"] * 2, "inner", "MAIN__"])])
def test_symbols_without_debug_information(resolve, compiler, source, functions):
    marks, sites, _ = resolve(compiler, source, "-O2 -fno-inline")
    assert [(site.function, site.file, site.properties) for site in sites] == [
        (function, None, {"address": f"app+{offset:#x}"})
        for function, (_, offset) in zip(functions, marks)]


@pytest.mark.parametrize("afterwards, noted", [
    (["strip app"], False), (["rm app"], True), (["rm app", "mkfifo app"], True),
    (["gcc -g sites.c -shared -fPIC -o app"], True), (["cp sites.c app"], True),
    (["gcc -g sites.c -shared -fPIC -o other", "strip app",
      "objcopy --add-gnu-debuglink=other app"], False)
], ids=["stripped", "deleted", "fifo", "rebuilt", "not ELF", "another's debug file"])
def test_a_program_that_cannot_tell_gives_addresses(resolve, tmp_path, afterwards, noted):
    marks, sites, archive = resolve("gcc", "sites.c", "-g", ["cp app whole", *afterwards])
    addresses = [f"app+{offset:#x}" for _, offset in marks]
    assert [(site.properties["address"], site.line) for site in sites] == [
        (address, None) for address in addresses]
    if noted:
        assert [site.function for site in sites] == addresses
    else:
        symbols = run("nm", tmp_path / "whole").splitlines()
        start = {each.split()[2]: int(each.split()[0], 16) for each in symbols if each[0] != " "}
        assert [site.function for site in sites] == [
            f"app+{start[name]:#x}" for name in ["main", *["exchange"] * 3]]
    assert ("gone or rebuilt" in archive.losses) == noted


def test_callers_and_frames_that_name_their_source(build, tmp_path):
    journals = [Journal(rank, 2) for rank in range(2)]
    for first, journal in enumerate(journals):
        journal.define("source_frame", first, 0, 3, "<module>", "run.py")
        journal.define("source_frame", first + 1, first + 1, 9, "Grid.step", "grid.py")
        journal.thread().call("MPI_Barrier", 0, 1, first + 1)
    archive = convert(build, tmp_path, *(journal.end() for journal in journals))
    site, other = (call.site for call in archive.calls())
    assert site is other and len(archive.definitions.calling_contexts) == 2
    assert (site.function, site.line, site.caller.file, site.caller.caller) == (
        "Grid.step", 9, "run.py", None)


@pytest.mark.parametrize("compiler, source, flags, functions", [
    ("gcc", "bodies.c", "-g -O2", ["relax", "relax", "main"]),
    ("gcc", "bodies.c", "-O2", ["relax", "relax", "main"]),
    ("clang", "bodies.c", "-g -O2", ["relax", "relax", "main"]),
    ("gfortran", "bodies.F90", "-g -O2", ["relax", "outside", "ocean"])])
def test_an_openmp_body_has_its_functions_name(resolve, compiler, source, flags, functions):
    _, sites, _ = resolve(compiler, source, f"{flags} -fopenmp")
    assert [site.functions() for site in sites] == [[function] for function in functions]


def test_code_from_a_system_header_is_a_librarys(resolve):
    _, (site,), _ = resolve("g++", "headers.cpp", "-g -O2")
    assert [("for_each" in each.function, each.owner) for each in site.stack()] == [
        (True, "library"), (False, "application")]
    assert (site.stack()[1].function, site.stack()[1].line) == ("main", 8)


def test_a_stripped_file_has_its_exported_names(resolve):
    _, sites, _ = resolve("gcc", "exports.c", "-O0 -rdynamic", ["strip app"])
    step, hidden, again, inner, far = (site.function for site in sites)
    assert (step, inner) == ("step", "inner") and hidden == again
    assert re.fullmatch(r"app\+0x\w+ \(near step\)", hidden) and re.fullmatch(r"app\+0x\w+", far)


SYSTEM = "/usr/lib/x86_64-linux-gnu/"


@pytest.mark.parametrize("program, its_owner, unknown_library", [
    ("/home/me/app", "application", "library"), ("/usr/bin/lmp", "application", "application"),
    ("/usr/bin/python3.11", "library", "library")])
def test_owners(build, tmp_path, program, its_owner, unknown_library):
    owners = {
        program: its_owner, SYSTEM + "liblammps.so.0": unknown_library,
        "/home/me/libsolver.so": "application", "/home/me/libmpi_halo.so": "application",
        "/home/me/libmesh.so": "application", "/home/me/kernel.cpython-311.so": "application",
        SYSTEM + "libm.so.6": "library", SYSTEM + "libopenblasp-r0.3.21.so": "library",
        "/sw/spack/petsc-3.20/lib/libpetsc.so.3.20.1": "library", "linux-vdso.so.1": "library",
        "/home/me/env/lib/python3.12/site-packages/numpy/_umath.cpython-312.so": "library",
        "/sw/ompi/lib/libmpi.so.40.30.4": "mpi", "/sw/ompi/lib/openmpi/mca_pml_ob1.so": "mpi",
        "/usr/lib/python3/dist-packages/mpi4py/MPI.cpython-311.so": "mpi",
        SYSTEM + "libgomp.so.1.0.0": "openmp", "/home/me/lib/libmpitrace.so.0.0.0": "tracer"}
    journal = Journal()
    for number, path in enumerate(owners):
        journal.define("module", number, path, b"other").define("frame", number, 0, number + 1, 64)
        journal.samples((number, number))
    samples = convert(build, tmp_path, journal.end()).samples
    assert {each.site.module: each.site.owner for each in samples} == owners


def test_a_task_pool_of_mpi4py_is_a_library(build, tmp_path):
    journal = Journal()
    for number, file in enumerate(["futures/pool.py", "util/pkl5.py"]):
        journal.define("source_frame", number, 0, 1, f"f{number}", f"/site-packages/mpi4py/{file}")
        journal.samples((number, number))
    samples = convert(build, tmp_path, journal.end()).samples
    assert [each.site.owner for each in samples] == ["library", "mpi"]
