"""A planted fault is named with its line or its cause, whichever compiler built the program."""
import os

import pytest

from support.archive import validate
from support.programs import marked_line, output_of

pytestmark = pytest.mark.lengthy

COMPILERS = ["clang", "gcc", pytest.param("gfortran", marks=pytest.mark.mpi)]
ONE_CPU = ["taskset", "-c", str(min(os.sched_getaffinity(0)))]


def run(job, compiler, scenario, prefix=(), **options):
    """The Fortran program has MPI, and the C program has none."""
    command = [*prefix, job.compile(compiler, **options), scenario]
    job.run(1, command) if compiler == "gfortran" else job.alone(*command)
    validate(job.directory / "trace.otf2")
    return job.stats()


def place(compiler, mark):
    source = "planted.f90" if compiler == "gfortran" else "planted.c"
    return source, marked_line(f"openmp/{source}", mark)


def region_at(report, source, line):
    (region,) = [each for each in report["openmp"]["regions"] if each["line"] == line]
    assert region["file"].endswith(source)
    return region


def findings(report, kind):
    return [each["text"].replace(":~", ":") for each in report["findings"] if each["kind"] == kind]


@pytest.mark.parametrize("optimise", ["-O0", "-O2"])
@pytest.mark.parametrize("compiler", COMPILERS)
def test_an_unbalanced_loop(job, compiler, optimise):
    report = run(job, compiler, "imbalance", optimise=optimise)
    source, line = place(compiler, "uneven")
    region = region_at(report, source, line)
    assert (region["calls"], region["threads"]) == (3, 2)
    assert region["time_s"] >= 0.24 and 0.25 < region["imbalance"] < 0.5
    assert region["wait_by_thread"][0] > 4 * region["wait_by_thread"][1]
    text = findings(report, "thread_imbalance")[0]
    assert f"{source}:{line} " in text and "schedule(dynamic)" in text
    if compiler != "gfortran":
        assert region_at(report, *place(compiler, "even"))["imbalance_s"] < region["imbalance_s"]


@pytest.mark.parametrize("compiler", COMPILERS)
def test_a_loop_of_tiny_regions(job, compiler):
    report = run(job, compiler, "tiny")
    source, line = place(compiler, "tiny")
    assert region_at(report, source, line)["calls"] == 2000
    (text,) = findings(report, "short_regions")
    assert f"{source}:{line} " in text and "2,000 calls" in text
    assert not findings(report, "thread_imbalance")


@pytest.mark.parametrize("compiler", COMPILERS)
def test_more_threads_than_cpus(job, compiler):
    job.environment["OMP_NUM_THREADS"] = "4"
    report = run(job, compiler, "crowded", ONE_CPU)
    (text,) = findings(report, "oversubscribed")
    assert f"Rank 0 has 4 busy threads on 1 CPU ({ONE_CPU[2]})" in text
    assert not findings(report, "thread_imbalance")
    team = [each for each in report["threads"] if each["thread"] is not None]
    assert [each["thread"] for each in team] == [0, 1, 2, 3]
    assert all(0 < each["cpu_s"] < each["wall_s"] for each in team)
    assert sum(each["cpu_wait_s"] - each["cpu_s"] for each in team) > 0
    assert sum(each["preemptions"] for each in team) > 0


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -gdwarf-4"])
def test_regions_that_follow_each_other_have_their_own_lines(job, flags):
    job.extra = ["libomp.so.5"]
    job.alone(job.programs.compile("openmp/adjacent.c", "-fopenmp", *flags.split(), compiler="gcc"))
    assert {each["line"]: each["calls"] for each in job.stats()["openmp"]["regions"]} == {
        marked_line("openmp/adjacent.c", mark): 3
        for mark in ("first", "second", "third", "fourth", "fifth")}


def test_one_loop_of_several_in_a_region(job):
    report = run(job, "clang", "inner")
    assert region_at(report, *place("clang", "outer"))["calls"] == 1
    assert "The loop at %s:%d inner " % place("clang", "second") in findings(
        report, "thread_imbalance")[0]


def test_a_contended_critical_section(job):
    report = run(job, "clang", "contention")
    (text,) = findings(report, "thread_contention")
    assert "critical section at %s:%d " % place("clang", "critical") in text
    assert report["openmp"]["regions"][0]["lock_wait_s"] > 0.03


@pytest.mark.parametrize("compiler", ["clang", "gcc"])
def test_tasks_that_run_in_a_barrier_are_work(job, compiler):
    job.environment["OMP_WAIT_POLICY"] = "active"
    (region,) = run(job, compiler, "tasks")["openmp"]["regions"]
    assert region["thread_time_s"] - region["wait_s"] >= 0.2


@pytest.mark.mpi
def test_threads_idle_while_the_master_is_in_mpi(job):
    job.trace(2, [job.compile("clang", mpi=True), "late_partner"])
    report = job.stats()
    assert findings(report, "load_imbalance")
    # Work for them would not bring the late rank any sooner. Only a slow barrier leaves a gain.
    (barrier,) = [row for row in report["routines"] if row["name"] == "MPI_Barrier"]
    assert sum(each["gain_s"] or 0 for each in report["findings"]
               if each["kind"] == "threads_idle_in_mpi") <= barrier["time_s"] - barrier["wait_s"]
    openmp = report["openmp"]
    assert openmp["threads"] == 4 and openmp["idle_in_mpi_s"] > 0.15
    # The workers sleep through the barrier, and add nothing to it.
    assert [rank["threads"] for rank in report["ranks"]] == [1, 1]
    barrier_s = report["waits"]["wait_at_barrier"]["by_rank"][0]
    assert barrier_s <= openmp["serial_mpi_s"] <= 2 * report["run"]["wall_s"]
    assert openmp["efficiency"]["mpi"] == pytest.approx(report["efficiency"]["parallel"], abs=0.01)
    assert "= MPI " in output_of(job.build.stats, "--report", "openmp", job.directory)


@pytest.mark.mpi
def test_ranks_that_share_a_cpu(job):
    job.environment["OMP_NUM_THREADS"] = "1"
    job.trace(2, [job.compile("clang", mpi=True), "crowded"])
    (text,) = findings(job.stats(), "shared_cpus")
    assert "Ranks 0 and 1 share CPUs: there are 2 busy threads on 1 CPU" in text


@pytest.mark.mpi
def test_a_librarys_threads_are_counted_without_openmp(job):
    job.trace(1, [job.compile("clang", mpi=True), "library"])
    report = job.stats()
    assert "openmp" not in report
    cpu_s = [(each["name"], each["cpu_s"]) for each in report["threads"]]
    assert [time_s >= 0.079 for name, time_s in cpu_s if name == "pool"] == [True] * 3
    assert dict(cpu_s)["(threads that ended)"] == pytest.approx(0.08, abs=0.02)
    (text,) = findings(report, "oversubscribed")
    assert "OPENBLAS_NUM_THREADS" in text


def test_a_crash_without_mpi_speaks_of_no_call_and_no_other_rank(job):
    job.start_alone(job.compile("clang"), "aborts").communicate()
    job.recover()
    assert findings(job.stats(), "crash") == ["Rank 0 crashed with signal 6."]


@pytest.mark.mpi
def test_an_mpi_call_in_a_region_is_not_named_after_the_compilers_function(job):
    job.trace(1, [job.compile("clang", mpi=True), "talking_threads"])
    sites = [site for site in job.stats()["call_sites"] if site["routine"] == "MPI_Sendrecv"]
    assert sites and all(site["line"] and site["function"] in (None, "talking_threads")
                         for site in sites)
