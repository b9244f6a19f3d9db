"""The same figures however the work is divided, and within tight limits."""
import json
import os
import resource

import pytest

from analyzer import test_correction, test_hangs, test_waits
from analyzer.figures import routine
from analyzer.simulation import Simulation
from analyzer.traces import Trace


def every_wait():
    """The planted waits one after the other, with a pause and a clock that is off."""
    whole = Trace(3, cost=(0.3, 0.1))
    for number, case in enumerate(test_waits.CASES[:-1]):
        part = Trace(3)
        part.groups, part.comms = whole.groups, whole.comms
        case.values[0](part, 100)
        for rank in range(3):
            whole[rank].events += [(time + 1000 * number, *rest)
                                   for time, *rest in part[rank].events[2:]]
    whole[2].pause(20, 60)
    whole[1].offset = 30
    return whole


def deadlock():
    return test_hangs.stuck(test_hangs.BARRIER, None, test_hangs.RECEIVES[0])


def random_program():
    return Simulation(0, pause_chance=0.04, cost=(0.3, 0.1)).trace


@pytest.mark.mpi
@pytest.mark.parametrize("make, processes", [
    (every_wait, 3), (random_program, 2), (random_program, 3), (deadlock, 4),
    (test_correction.circular_polls, 3)])
def test_any_number_of_processes_gives_the_same_report(analyze, build, make, processes):
    path = analyze.write(make())
    result = build.mpirun(processes, build.stats, "--format", "json", path)
    assert (result.returncode, result.stderr) == (0, "")
    assert json.loads(result.stdout) == analyze(path)


@pytest.mark.mpi
def test_the_leader_is_shown_every_processs_timeline(analyze, build):
    folder = analyze.generate("halo", 4, 2000)
    lister = build.directory / "tests/analyzer/list_timeline"
    alone, spread = (build.mpirun(processes, lister, folder).stdout
                     for processes in (1, 2))
    assert len(alone.splitlines()) == 4 * (2000 * 8 + 2 + 2) and alone == spread


@pytest.mark.mpi
def test_several_processes_refuse_with_one_line(build, tmp_path):
    result = build.mpirun(2, build.stats, tmp_path)
    assert result.returncode == 1 and result.stderr.count("no OTF2 anchor") == 1


@pytest.mark.threads
def test_any_number_of_threads_gives_the_same_report(analyze):
    for path in analyze.write(every_wait()), analyze.generate("halo", 16, 2000):
        assert analyze(path, "--threads", 1) == analyze(path, "--threads", 5)


def test_large_tables_are_joined_whole(analyze):
    """From 131,072 calls on, a thread's tables are padded and their pages moved."""
    path = analyze.generate("pingpong", 4, 70000)
    report = analyze(path, "--threads", 4)
    assert report["messages"]["matched"] == 4 * 70000 and report == analyze(path, "--threads", 1)


@pytest.mark.mpi
def test_pages_move_under_the_memory_hooks_of_mpi(analyze, build):
    path = analyze.generate("pingpong", 4, 70000)
    result = build.mpirun(2, build.stats, "--threads", 2, "--format", "json", path)
    assert (result.returncode, result.stderr) == (0, "")
    assert json.loads(result.stdout) == analyze(path, "--threads", 1)


def test_thousands_of_pairs_of_ranks_are_listed_once_and_in_order(analyze):
    """More ranks than one digit of the sort, and more rows than a tally's index keeps."""
    report = analyze(analyze.generate("halo", 2100, 5), "--threads", 1)
    pairs = report["rank_waits"]
    keys = [(pair["rank"], pair["late_rank"], pair["kind"]) for pair in pairs]
    assert len(set(keys)) == len(keys)
    assert sum(kind == "wait_at_nxn" for _, _, kind in keys) == 5 * 2099
    order = [(-pair["time_s"], pair["rank"], pair["late_rank"]) for pair in pairs]
    assert order == sorted(order)
    assert sum(pair["time_s"] for pair in pairs) == pytest.approx(
        sum(wait["time_s"] for wait in report["waits"].values()))


def limited(which, limit):
    return {"preexec_fn": lambda: resource.setrlimit(which, (limit, limit))}


def test_more_ranks_than_file_descriptors(analyze):
    report = analyze(analyze.generate("halo", 300, 3), **limited(resource.RLIMIT_NOFILE, 32))
    assert report["messages"]["matched"] == 300 * 3 * 2


def test_tables_spill_to_a_temporary_file(analyze, build, tmp_path):
    if build.settings["sanitizer"]:
        pytest.skip("a sanitizer's shadow memory does not fit under a limit on the data segment")
    folder = analyze.generate("pingpong", 2, 200000)
    little = limited(resource.RLIMIT_DATA, 32 << 20)
    spill = tmp_path / "spill"
    environment = {**os.environ, "TMPDIR": str(spill)}
    assert "TMPDIR" in analyze.refusal(folder, env=environment, **little)
    spill.mkdir()
    report = analyze(folder, env=environment, **little)
    assert routine(report, "MPI_Send")["calls"] == 400000 and report == analyze(folder)
    assert list(spill.iterdir()) == []


def test_threads_join_tables_of_which_some_have_spilled(analyze, build):
    if build.settings["sanitizer"]:
        pytest.skip("a sanitizer's shadow memory does not fit under a limit on the data segment")
    folder = analyze.generate("pingpong", 6, 70000)
    report = analyze(folder, "--threads", 3, **limited(resource.RLIMIT_DATA, 240 << 20))
    assert report == analyze(folder, "--threads", 1)
