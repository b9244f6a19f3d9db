"""Return addresses of real programs become the user's function, file and line."""
import pathlib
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
    assert len(archive.definitions.calling_contexts) == 4, "two addresses are two sites"
    assert not any(site.properties for site in sites) and archive.losses == ""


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
def test_a_program_that_cannot_tell_gives_addresses(resolve, afterwards, noted):
    marks, sites, archive = resolve("gcc", "sites.c", "-g", afterwards)
    assert [(site.function, site.line) for site in sites] == [
        (f"app+{offset:#x}", None) for _, offset in marks]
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
