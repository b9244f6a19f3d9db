"""The front: what it brings into a process, how it finds the MPI, and what it leaves as it was."""
import os
import random
import re
import shutil
import subprocess

import pytest

from support.build import LOCAL_MPI, TIMEOUT_S
from support.job import messages_of
from support.programs import marked_line, output_of, symbols_of
from support.sanitizers import SANITIZED_JOBS

SHARED = "-shared", "-fPIC"


def alone(job, *command, preloads=None, **variables):
    """Without a launcher."""
    preloads = job.preloads() if preloads is None else preloads
    settings = [f"{name}={value}" for name, value in {"LD_PRELOAD": preloads, **variables}.items()]
    result = subprocess.run(["timeout", str(TIMEOUT_S), "env", *settings, *map(str, command)],
                            cwd=job.folder, capture_output=True, text=True,
                            env={**os.environ, **LOCAL_MPI, **SANITIZED_JOBS,
                                 "MPITRACE_DIR": str(job.directory)})
    assert result.returncode == 0, result.stdout + result.stderr
    return result


def needed_by(binary):
    return set(re.findall(r"NEEDED\s+(\S+?)\.so", output_of("objdump", "-p", binary)))


@pytest.fixture
def serial(programs):
    return programs.compile("front/serial.c", *SHARED, "-ldl", compiler="cc")


@pytest.fixture
def host(programs):
    return programs.compile("routes/late.c", "-ldl", compiler="cc")


def places_of(job, routine):
    return {(os.path.basename(site["file"]), site["line"]) for site in job.stats()["call_sites"]
            if site["routine"] == routine}


def test_only_the_team_library_links_mpi(build):
    assert {name for name in needed_by(build.library) if not name.startswith("ld-")} <= {
        "libc", "libdl", "libpthread"}
    for binary in build.back_end, build.stats, build.recover:
        assert [name for name in needed_by(binary) if re.match("libmpi(?!trace)", name)] == []


def test_back_end_needs_no_room_for_thread_local_data(build):
    """A process that loads it late may have none left. Such a relocation has no symbol."""
    relocations = output_of("readelf", "--relocs", "--wide", build.back_end)
    names = re.findall(r"(?m)_(?:TPOFF|TLS_TPREL)64 +\w+ *(\S*)", relocations)
    assert names and all(name.startswith("mpitrace_") for name in names)


def test_front_has_a_stub_for_each_wrapper(build):
    assert symbols_of(build.back_end) - symbols_of(build.library) == set()


def test_process_without_mpi_gets_the_front_alone(job):
    job.needs_shell()
    result = alone(job, "sh", "-c", "cat /proc/$$/maps", preloads=job.build.library,
                   LD_DEBUG="files")
    assert "libmpitrace.so" in result.stdout and messages_of(result) == []
    assert not re.search(r"libmpi(?!trace\.so)|otf2|trace-format|libdw",
                         result.stdout + result.stderr)


@pytest.mark.parametrize("has_mpi", [False, True], ids=["front alone", "with a back end"])
def test_child_exits_though_another_thread_was_listing_modules(job, programs, has_mpi):
    if programs.sanitizer_runtime:
        pytest.skip("the sanitizer itself lists the modules at the exit")
    alone(job, programs.compile("front/forker.c", "-Wl,--no-as-needed",
                                *[programs.libmpi] * has_mpi,
                                f"-Wl,-rpath,{programs.libmpi.parent}", compiler="cc"))


def test_serial_stubs_get_their_arguments_and_their_caller(job, programs, serial):
    result = alone(job, programs.compile("front/arguments.c", "-rdynamic", serial, compiler="cc"))
    numbers = " ".join(f"{n} {n}.5" for n in range(1, 10))
    assert result.stdout == f"main: {numbers}\n" * 2
    (line,) = messages_of(result)
    assert "runs untraced" in line and str(serial) in line and not job.directory.exists()


@pytest.mark.parametrize("late", [False, True], ids=["program", "plug-in"])
@pytest.mark.parametrize("mpi", ["none", "serial", "real"])
def test_probes_for_routines_get_the_same_answers(job, programs, serial, host, mpi, late):
    libraries = {"none": [], "serial": [serial], "real": [programs.libmpi]}[mpi]
    probes = programs.compile("front/probes.c", "-fPIC", *["-shared"] * late, "-ldl",
                              "-Wl,--no-as-needed", *libraries,
                              f"-Wl,-rpath,{programs.libmpi.parent}", compiler="cc")
    command = [host, probes] if late else [probes]
    untraced, traced = alone(job, *command, preloads=""), alone(job, *command)
    assert "weak 0" in untraced.stdout and (mpi == "none" or "weak 1" in untraced.stdout)
    if late and mpi != "none":  # the program's handle shows a plug-in's routines too
        untraced.stdout, traced.stdout = (re.sub(r", found \d, error \d\n", "\n", result.stdout)
                                          for result in (untraced, traced))
    assert (traced.stdout, traced.stderr) == (untraced.stdout, "")


def test_local_mpi_among_racing_threads_and_serial_stubs(job, programs, serial, host):
    if job.build.settings["sanitizer"] == "thread":
        pytest.skip("the thread sanitizer cannot see the front")
    user = programs.compile("front/serial_user.c", *SHARED, serial, compiler="cc")
    racers = programs.compile("front/racers.c", *SHARED, "-ldl")
    result = alone(job, host, user, racers, shutil.copy(user, job.folder / "second.so"))
    assert result.stdout == "version -1\nMPI is local\nversion -1\n"
    assert job.totals() == {"MPI_Get_version": 8, "MPI_Init": 1, "MPI_Barrier": 1,
                            "MPI_Finalize": 1}
    assert places_of(job, "MPI_Barrier") == {("racers.c", marked_line("front/racers.c", "barrier"))}


def test_mpi_under_crays_name_through_a_handle(job, programs):
    renamed = shutil.copy(programs.libmpi, job.folder / "libmpi_gnu_91.so.12")
    alone(job, programs.compile("routes/by_handle.c", "-ldl", compiler="cc"), renamed,
          LD_LIBRARY_PATH=programs.libmpi.parent)
    assert job.totals() == {"MPI_Init": 1, "MPI_Finalize": 1}


def test_linking_the_front_keeps_the_mpi(programs):
    program = programs.compile("front/ends.c", *programs.link_flags)
    assert {"libmpitrace", programs.libmpi.name.partition(".so")[0]} <= needed_by(program)


def test_program_whose_mpi_the_linker_dropped(job, programs):
    """As it did for a library that defined all of MPI's names, and needed MPI itself."""
    stand_in = programs.compile("front/serial.c", *SHARED, "-Wl,-soname,libmpitrace.so.0", "-ldl",
                                compiler="cc")
    program = programs.compile("front/ends.c", stand_in, f"-Wl,-rpath,{job.build.library.parent}",
                               compiler="cc")
    alone(job, program, preloads=job.preloads(library=False))
    assert job.totals() == {"MPI_Init": 1, "MPI_Finalize": 1}


def prefix_with(job, names):
    """A copy of the front, with this build's back end under each name."""
    folder = job.folder / f"lib{len(list(job.folder.iterdir()))}"
    for name in names:
        (folder / "mpitrace" / name).mkdir(parents=True)
        (folder / "mpitrace" / name / job.build.back_end.name).symlink_to(job.build.back_end)
    front = shutil.copy(job.build.library, folder)
    return job.preloads().replace(str(job.build.library), str(front))


def test_choice_among_back_ends(job, programs):
    family, version, _ = job.build.settings["back_end"].split("-")
    if family == "abi":
        pytest.skip("this MPI lacks a version of its own in the back end's name")
    major = version.partition(".")[0]
    in_order = [f"{family}-{version}-1", f"{family}-{major}.x-1", f"{family}-10.0-1",
                f"{family}-9.0-1"]
    foreign = [f"{other}-{version}-1" for other in {"openmpi", "mpich", "abi"} - {family}]
    program, chance = programs.compile("front/ends.c"), random.Random(1)
    for _ in range(8):
        names = chance.sample(in_order, chance.randint(1, len(in_order)))
        named = chance.choice([None, chance.choice(names), foreign[0]])
        result = alone(job, program, "end", preloads=prefix_with(job, names + foreign),
                       LD_DEBUG="files", MPITRACE_BACK_END=f" {named or ''} ".upper())
        assert set(re.findall(r"mpitrace/(\S+)/libmpitrace-mpi", result.stderr)) == {
            named if named in names else min(names, key=in_order.index)}


def test_back_end_that_cannot_be_loaded(job, programs):
    preloads = prefix_with(job, [job.build.settings["back_end"]])
    (back_end,) = job.folder.glob("lib0/mpitrace/*/*")
    back_end.unlink()
    back_end.write_text("cut short")
    (line,) = messages_of(alone(job, programs.compile("front/ends.c"), preloads=preloads))
    assert "runs untraced" in line and str(back_end) in line and not job.directory.exists()


@pytest.mark.parametrize("source, style, order", [
    ("routes/barriers.c", "mpiP", "after"), ("routes/barriers.c", "Darshan", "before"),
    ("routes/barriers.c", "Darshan", "linked"), ("front/barriers.f90", "mpiP", "before"),
    ("front/barriers.f90", "mpiP", "linked"), ("front/barriers.f90", "Darshan", "after")])
def test_another_tool_sees_the_calls_too(job, programs, source, style, order):
    tool = programs.compile("front/tool.c", *SHARED, *["-DLIKE_DARSHAN"] * (style == "Darshan"),
                            "-ldl")
    program = programs.compile(source, *["-Wl,--no-as-needed", tool] * (order == "linked"))
    front = str(job.build.library)
    both = {"before": f"{tool}:{front}", "after": f"{front}:{tool}", "linked": front}[order]
    result = alone(job, program, preloads=job.preloads().replace(front, both))
    assert sorted(result.stdout.splitlines()) == ["sum 1", "the tool saw 10 and 1"]
    assert len(messages_of(result)) == 1
    assert job.totals() == {"MPI_Init": 1, "MPI_Barrier": 10, "MPI_Allreduce": 1, "MPI_Finalize": 1}
    assert places_of(job, "MPI_Barrier") == {(os.path.basename(source),
                                              marked_line(source, "barrier"))}
