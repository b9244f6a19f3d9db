"""What is recorded of OpenMP, when, and what is said if nothing is."""
import collections
import os
import sys

import pytest

from support.job import messages_of, wait_until
from support.programs import marked_line, output_of


def regions(archive, rank=0, thread=None):
    return [call for call in archive.calls(rank, "!$omp parallel") if thread in (None, call.thread)]


def check_teams(archive, rank=0):
    """Each fork has a whole team, and no member outlasts the master."""
    teams = collections.defaultdict(list)
    begins = sorted(archive.records(rank, "ThreadTeamBegin"), key=lambda record: record.time_s)
    members = sorted(regions(archive, rank), key=lambda call: call.enter_s)
    assert len(begins) == len(members) == len(archive.records(rank, "ThreadTeamEnd"))
    for begin, member in zip(begins, members):
        assert member.thread << 32 | rank in begin.thread_team.members
        alone = member.attributes["team_size"] == 1
        teams[begin.thread_team, member.attributes["team_barriers"], alone and id(member)].append(
            member)
    assert len(teams) == len(archive.records(rank, "ThreadFork"))
    assert len(teams) == len(archive.records(rank, "ThreadJoin"))
    for team in teams.values():
        team.sort(key=lambda call: call.attributes["thread_number"])
        numbers = [call.attributes["thread_number"] for call in team]
        assert numbers == list(range(team[0].attributes["team_size"]))
        assert max(call.leave_s for call in team) <= team[0].leave_s + 1e-8


@pytest.mark.parametrize("compiler", ["clang", "gcc"])
@pytest.mark.parametrize("settings", [{}, {"MPITRACE_FLUSH": "sync", "MPITRACE_BUFFER": "64K"}])
def test_every_construct_without_mpi(job, compiler, settings):
    program = job.compile(compiler)
    expected = job.alone(program, "everything", preload=False).stdout
    result = job.alone(program, "everything", **settings)
    assert result.stdout == expected == "19800 879450 14 121\n"
    assert len(messages_of(result)) == 1
    archive = job.archive()
    check_teams(archive)
    assert len(regions(archive)) == 2 + 7 + 2 * 7
    assert {"!$omp for", "!$omp implicit barrier", "!$omp taskwait", "!$omp task"} <= {
        call.name for call in archive.all_calls}
    report = job.stats()
    swapped = compiler == "gcc"
    assert report["run"]["complete"] and len(report["warnings"]) == swapped
    assert report["run"].get("openmp_stand_in") == ("libomp.so.5" if swapped else None)
    assert sorted(region["calls"] for region in report["openmp"]["regions"])[-1] == 7
    text = output_of(job.build.stats, job.directory)
    assert "threads without MPI" in text and "Serial time" in text
    assert ("ran on the preloaded libomp.so.5" in text) == swapped


@pytest.mark.parametrize("compiler, mode, preload, stand_in", [
    ("gcc", "trace", True, "libomp.so.5"), ("gcc", "profile", True, "libomp.so.5"),
    ("gcc", "trace", False, None), ("clang", "trace", True, None)])
def test_a_runtime_that_stands_in_for_libgomp_is_recorded(job, compiler, mode, preload, stand_in):
    program = job.compile(compiler, mpi=True)
    job.extra = ["libomp.so.5"] * preload
    job.run(1, [program, "imbalance"], MODE=mode)
    assert job.stats()["run"].get("openmp_stand_in") == stand_in


def unusual(job, compiler, scenario):
    """The calls and the largest team of each region, by whether it is the plain one."""
    job.alone(job.compile(compiler, "unusual.c"), scenario, KMP_TEAMS_THREAD_LIMIT="4")
    check_teams(job.archive())
    plain = marked_line("openmp/unusual.c", "plain")
    return sorted((region["line"] == plain, region["calls"], region["threads"])
                  for region in job.stats()["openmp"]["regions"])


@pytest.mark.parametrize("compiler", ["clang", "gcc"])
def test_only_the_regions_in_a_teams_construct_are_recorded(job, compiler):
    *in_teams, plain = unusual(job, compiler, "teams")
    assert plain == (True, 3, 2) and sum(calls for _, calls, _ in in_teams) == 4
    assert {call.parent for call in regions(job.archive())} == {None}


def test_a_teams_construct_adds_no_barrier_to_the_region_around_it(job):
    assert unusual(job, "clang", "teams_in_a_region") == [(False, 1, 2), (True, 1, 2)]
    barriers = [call.thread for call in job.archive().all_calls if "barrier" in call.name]
    assert collections.Counter(barriers) == {0: 3, 1: 3}


def test_the_runtimes_helpers_are_no_team_of_the_programs(job):
    assert unusual(job, "clang", "target_nowait") == [(True, 2, 2)]
    assert job.stats()["openmp"]["threads"] == 2


def test_a_nested_region_is_not_named_after_an_outlined_function(job):
    job.alone(job.compile("clang", "unusual.c"), "nested")
    (inner,) = [region for region in job.stats()["openmp"]["regions"]
                if region["line"] == marked_line("openmp/unusual.c", "inner")]
    assert inner["calls"] == 2 and inner["function"] in (None, "nested")


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_a_gcc_program_is_bound_alike_on_llvms_runtime(job):
    program = job.compile("gcc", "unusual.c")
    cpus = sorted(os.sched_getaffinity(0))[:2]
    binding = {"OMP_PROC_BIND": "true", "OMP_PLACES": "{%d},{%d}" % tuple(cpus)}
    traced = job.alone(program, "binding", **binding).stdout
    job.extra = []
    assert traced == job.alone(program, "binding", preload=False, **binding).stdout
    assert traced == "%d 1\n%d 1\n" % tuple(cpus)


@pytest.mark.parametrize("compiler, said", [("clang", "wrote a trace"), ("gcc", "libgomp has no")])
def test_a_runtime_that_an_interpreter_loads(job, compiler, said):
    plugin = job.programs.compile("openmp/plugin.c", "-fopenmp", "-shared", "-fPIC",
                                  compiler=compiler)
    script = "import ctypes, sys; ctypes.CDLL(sys.argv[1]).work()"
    (message,) = messages_of(job.alone(sys.executable, "-c", script, plugin))
    assert said in message


@pytest.mark.mpi
@pytest.mark.parametrize("convert", ["live", "finalize"])
def test_a_hybrid_run_with_regions_before_and_after_mpi(job, convert):
    archive = job.trace(2, [job.compile("clang", mpi=True), "talking_threads", "early"],
                        CONVERT=convert)
    assert [path.name for path in job.folder.iterdir()] == ["out"]
    for rank in range(2):
        check_teams(archive, rank)
        assert len(regions(archive, rank)) == 2
        calls = archive.calls(rank, "MPI_Sendrecv")
        assert collections.Counter(call.thread for call in calls) == {0: 10, 1: 10}
        assert {call.parent.name for call in calls} == {"!$omp for"}
    assert job.stats()["warnings"] == []


@pytest.mark.mpi
def test_pcontrol_hides_regions(job):
    job.run(1, [job.compile("clang", mpi=True), "paused"])
    archive = job.archive()
    check_teams(archive)
    assert len(regions(archive, thread=0)) == 2


def test_a_sleeping_workers_region_ends_in_a_killed_run(job):
    process = job.start_alone(job.compile("clang"), "killed")
    wait_until(lambda: job.size_of("journal/*") > 0)
    sizes = set()
    wait_until(lambda: sizes.add(job.size_of("journal/*")) or len(sizes) > 3)
    (job.folder / "stop").touch()
    process.communicate()
    archive = job.recover()
    check_teams(archive)
    assert len(regions(archive)) == 2
    assert "before the program's exit" in job.stats()["warnings"][0]["text"]


def test_a_forked_child_is_not_recorded(job):
    assert len(messages_of(job.alone(job.compile("clang"), "forks"))) == 1
    assert len(regions(job.archive())) == 2


@pytest.mark.parametrize("variables", [{"MPITRACE_MODE": "off"}, {"MPITRACE_MODE": "profile"},
                                       {"OMP_TOOL": "disabled"}])
def test_nothing_is_recorded_unless_a_trace_is_wanted(job, variables):
    assert job.alone(job.compile("clang"), "one_region", **variables).stderr == ""
    assert not job.directory.exists()


@pytest.mark.parametrize("compiler", ["clang", "gcc"])
def test_a_program_that_runs_no_region_writes_and_says_nothing(job, compiler):
    program = job.compile(compiler)
    job.extra = []
    assert job.alone("sh", "-c", f"{program} none; true").stderr == ""
    assert not job.directory.exists()


@pytest.mark.mpi
def test_libgomp_is_named_once_with_the_remedy(job):
    program = job.compile("gcc", mpi=True)
    job.extra = []
    wrote, notice = messages_of(job.run(2, [program, "one_region"]))
    assert "wrote a trace" in wrote
    assert "libgomp" in notice and "LD_PRELOAD=libmpitrace.so:libomp.so.5" in notice
    assert "openmp" not in job.stats()


@pytest.mark.parametrize("named", [True, False])
def test_another_tool_keeps_its_place(job, named):
    tool = job.programs.shim("openmp/other_tool.c")
    job.extra = [] if named else [tool]
    result = job.alone(job.compile("clang"), "one_region",
                       OMP_TOOL_LIBRARIES=str(tool) if named else "")
    assert result.stdout == "the other tool runs\n"
    (notice,) = messages_of(result)
    assert "takes one tool" in notice and not job.directory.exists()


@pytest.mark.parametrize("preload, before", [(False, ""), (True, ""), (True, "libm.so.6:")],
                         ids=["named", "named and preloaded", "after one that declines"])
def test_loaded_as_openmp_loads_tools(job, preload, before):
    result = job.alone(job.compile("clang"), "one_region", preload=preload,
                       OMP_TOOL_LIBRARIES=f"{before}{job.build.library}")
    (line,) = messages_of(result)
    assert "wrote a trace" in line and len(regions(job.archive(), 0, 0)) == 1


@pytest.mark.mpi
def test_loaded_as_openmp_loads_tools_before_mpi_starts(job):
    job.environment["OMP_TOOL_LIBRARIES"] = str(job.build.library)
    archive = job.trace(2, [job.compile("clang", mpi=True), "one_region", "early"], preload=False)
    assert archive.endings() == ["finalize"] * 2 and len(regions(archive, 1, 0)) == 1


@pytest.mark.mpi
def test_loaded_as_openmp_loads_tools_after_mpi_has_started(job):
    job.environment["OMP_TOOL_LIBRARIES"] = str(job.build.library)
    result = job.run(2, [job.compile("clang", mpi=True), "one_region"], preload=False)
    (line,) = messages_of(result)
    assert "MPI had started before libmpitrace was loaded" in line


@pytest.mark.mpi
def test_ranks_that_never_start_mpi_leave_no_archives(job):
    (notice,) = messages_of(job.run(2, [job.compile("clang"), "one_region"]))
    assert "MPI_Init" in notice and list(job.folder.iterdir()) == []


def with_late_mpi(job):
    job.environment["LIBMPI"] = str(job.programs.libmpi)
    headers = [word for word in output_of(job.build.settings["mpicc"], "-show").split()
               if word.startswith(("-I", "-D"))]
    return job.programs.compile("openmp/late_mpi.c", "-fopenmp", *headers, "-ldl", compiler="clang")


@pytest.mark.mpi
@pytest.mark.parametrize("ranks, recorded", [(1, 2), (2, 1)])
def test_mpi_that_is_loaded_after_the_first_region(job, ranks, recorded):
    archive = job.trace(ranks, [with_late_mpi(job)])
    for rank in range(ranks):
        assert len(regions(archive, rank, 0)) == recorded
        assert archive.counts(rank) == {"MPI_Init": 1, "MPI_Barrier": 1, "MPI_Finalize": 1}


@pytest.mark.mpi
def test_an_unknown_launcher_costs_the_trace_but_not_the_run(job):
    hidden = ["OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"]
    result = job.run(2, [with_late_mpi(job), *hidden])
    assert sum("MPI is not recorded" in line for line in messages_of(result)) == 1
