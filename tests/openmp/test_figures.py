"""Journals written by hand, whose figures are known exactly."""
import json
import random

import pytest

from openmp.teams import BARRIER, CRITICAL, LOOP, MS, TASK, begin, stats, waits_ms
from otf2out.journals import BLOCKED, SECOND, convert

pytestmark = pytest.mark.lengthy


def write_region(journal, now, barriers, stretches):
    """Each stretch has, for each thread, the ticks of its loop, of a lock wait and of a task in the
    barrier. Forking takes 3 ticks, and a barrier 2. Returns the time of the join."""
    size = len(stretches[0])
    journal.thread().timed("omp_fork", size, at=now)
    for number in range(size):
        thread, start = journal.thread(number), now + 3
        thread.timed("omp_team_begin", size, size, number, barriers, 10 + size + 1, at=start)
        for stretch in stretches:
            loop, lock, task = stretch[number]
            thread.timed("omp_enter", LOOP, 21, at=start)
            thread.timed("omp_enter", CRITICAL, 31, at=start).timed("omp_leave", at=start + lock)
            thread.timed("omp_leave", at=start + lock + loop)
            thread.timed("omp_enter", BARRIER, 0, at=thread.clock)
            thread.timed("omp_enter", TASK, 0, at=thread.clock)
            thread.timed("omp_leave", at=thread.clock + task)
            start += max(map(sum, stretch)) + 2
            if stretch is not stretches[-1]:
                thread.timed("omp_leave", at=start)
        thread.timed("omp_team_end", at=start)
    journal.thread().timed("omp_leave", at=start)
    return start


@pytest.mark.parametrize("seed", range(4))
def test_random_teams(build, tmp_path, seed):
    rng = random.Random(seed)
    journal, now, serial, useful = begin(), 100, 0, 0
    expected = {size: dict(calls=0, time_s=0, imbalance_s=0, overhead_s=0, lock_wait_s=0,
                           stretches=0, wait_by_thread=[0] * size) for size in (1, 2, 3, 4)}
    for size in [1, 2, 3, 4, *rng.choices((1, 2, 3, 4), k=30)]:
        gap, sums = rng.randrange(500), expected[size]
        stretches = [[(rng.randrange(1, 900), rng.randrange(50), rng.randrange(300))
                      for _ in range(size)] for _ in range(rng.randrange(1, 5))]
        end = write_region(journal, now + gap, sums["stretches"], stretches)
        sums["calls"] += 1
        sums["stretches"] += len(stretches)
        sums["time_s"] += end - now - gap
        sums["overhead_s"] += size * (3 + 2 * len(stretches))
        for stretch in stretches:
            for number, (loop, lock, task) in enumerate(stretch):
                early = max(map(sum, stretch)) - loop - lock - task
                sums["imbalance_s"] += early
                sums["lock_wait_s"] += lock
                sums["wait_by_thread"][number] += early + lock + 2
                useful += loop + task
        now, serial = end, serial + gap
    journal.thread().call("MPI_Barrier", now, now + 1000)
    journal.thread().call("MPI_Finalize", now + 1000, now + 1100)
    convert(build, tmp_path, journal.end())

    openmp = stats(build, tmp_path)["openmp"]
    assert len(openmp["regions"]) == 4
    for region in openmp["regions"]:
        sums = expected[region["threads"]]
        assert (region["function"], region["file"], region["line"]) == (
            "solve", "a.c", 10 + region["threads"])
        assert (region["calls"], region["stretches"]) == (sums["calls"], sums["stretches"])
        for key in ("time_s", "imbalance_s", "overhead_s", "lock_wait_s"):
            assert round(region[key] * SECOND) == sums[key], key
        assert [round(each * SECOND) for each in region["wait_by_thread"]] == sums["wait_by_thread"]
        assert round(region["wait_s"] * SECOND) == sum(sums["wait_by_thread"])
    wall = now + 1000 - 100
    assert [round(openmp[key] * SECOND) for key in ("wall_s", "serial_s", "idle_in_mpi_s")] == [
        wall, serial, 3000]
    assert openmp["efficiency"]["mpi"] == pytest.approx(1 - 1000 / wall)
    assert openmp["efficiency"]["parallel"] == pytest.approx((useful + serial) / 4 / wall)


@pytest.fixture
def two_ranks(build, tmp_path):
    """Rank 0's loop takes 10 and 30 ms on its two threads, and rank 1's takes 30 on both."""
    journals = [begin(rank, 2) for rank in range(2)]
    for journal, first in zip(journals, (10, 30)):
        end = write_region(journal, 100, 0, [[(first * MS, 0, 0), (30 * MS, 0, 0)]])
        journal.thread().call("MPI_Finalize", end, end + 1)
    convert(build, tmp_path, *(journal.end() for journal in journals))
    return tmp_path


@pytest.mark.parametrize("options, calls, time_ms, imbalance_ms", [
    ([], 2, 60, 20), (["--ranks", "1"], 1, 30, 0), (["--to", "15ms"], 2, 30, 5),
    (["--from", "5ms"], 0, 50, 20), (["--from", "20ms"], 0, 20, 10)])
def test_selections(build, two_ranks, options, calls, time_ms, imbalance_ms):
    (region,) = stats(build, two_ranks, *options)["openmp"]["regions"]
    assert region["calls"] == calls
    assert [region["time_s"], region["imbalance_s"]] == pytest.approx(
        [time_ms / 1000, imbalance_ms / 1000], abs=1e-6)


@pytest.mark.mpi
def test_several_processes_give_the_same_figures(build, two_ranks):
    result = build.mpirun(2, build.stats, "--format", "json", two_ranks)
    assert json.loads(result.stdout)["openmp"] == stats(build, two_ranks)["openmp"]


def report_of(build, directory, journal, end):
    journal.thread().call("MPI_Finalize", end, end + 1)
    convert(build, directory, journal.end())
    report = stats(build, directory)
    return report["openmp"], {finding["kind"]: finding for finding in report["findings"]}


@pytest.mark.parametrize("work_ms, mpi_ms, held_up_ms, uneven_ms", [
    ((0, 0), 40, 40, 0), ((0, 30), 40, 10, 0), ((40, 20), 20, 20, 20), ((0, 60), 20, 0, 40)])
def test_waiting_for_a_master_in_mpi_is_no_imbalance(build, tmp_path, work_ms, mpi_ms, held_up_ms,
                                                     uneven_ms):
    journal, start = begin(), 100
    arrivals = [start + (work_ms[0] + mpi_ms) * MS, start + work_ms[1] * MS]
    journal.thread().timed("omp_fork", 2, at=start)
    for number, arrival in enumerate(arrivals):
        thread = journal.thread(number).timed("omp_team_begin", 0, 2, number, 0, 12, at=start)
        if number == 0:
            thread.call("MPI_Barrier", arrival - mpi_ms * MS, arrival)
        thread.timed("omp_enter", BARRIER, 0, at=arrival).timed("omp_team_end", at=max(arrivals))
    journal.thread().timed("omp_leave", at=max(arrivals))
    openmp, found = report_of(build, tmp_path, journal, max(arrivals))
    assert round(openmp["idle_in_mpi_s"] * 1000) == held_up_ms
    assert waits_ms(openmp).get("barrier", 0) == uneven_ms
    assert ("threads_idle_in_mpi" in found, "thread_imbalance" in found) == (
        held_up_ms > 0, uneven_ms > 0)
    assert openmp["efficiency"]["mpi"] == pytest.approx(
        1 - (mpi_ms + held_up_ms) * MS / 2 / (max(arrivals) - start))


def test_a_queue_for_a_lock_is_no_imbalance(build, tmp_path):
    """Three threads hold it for 10 ms in turn, so they reach the barrier 10 ms apart."""
    journal = begin()
    end = write_region(journal, 100, 0, [[(10 * MS, turn * 10 * MS, 0) for turn in range(3)]])
    openmp, found = report_of(build, tmp_path, journal, end)
    assert waits_ms(openmp) == {"critical": 60} and list(found) == ["thread_contention"]


def write_team(journal, team, threads, start, lengths):
    """The first of the threads forks it."""
    end = start + max(lengths)
    journal.thread(threads[0]).timed("omp_fork", len(threads), at=start)
    for number, (thread, length) in enumerate(zip(map(journal.thread, threads), lengths)):
        thread.timed("omp_team_begin", team, len(threads), number, 0, 12, at=start)
        thread.timed("omp_enter", BARRIER, 0, at=start + length).timed("omp_team_end", at=end)
    journal.thread(threads[0]).timed("omp_leave", at=end)


@pytest.mark.parametrize("seed", range(4))
def test_time_is_serial_only_while_no_thread_leads_a_region(build, tmp_path, seed):
    rng = random.Random(seed)
    journal, serial = begin(), set(range(100, 2100))
    for leader in range(3):
        edges = sorted(rng.sample(range(100, 2100), 12))
        for start, end in zip(edges[::2], edges[1::2]):
            write_team(journal, leader, [leader], start, [end - start])
            serial -= set(range(start, end))
    openmp, _ = report_of(build, tmp_path, journal, 2100)
    assert round(openmp["serial_s"] * SECOND) == len(serial)


def test_threads_that_follow_each_other_count_once(build, tmp_path):
    journal = begin()
    for turn in range(5):
        write_team(journal, turn, [0, 1 + turn], 100 + turn * MS, [MS - 1] * 2)
    openmp, _ = report_of(build, tmp_path, journal, 100 + 5 * MS)
    assert openmp["threads"] == 2 and openmp["efficiency"]["parallel"] > 0.999


def test_teams_side_by_side_share_the_cost_of_their_imbalance(build, tmp_path):
    journal = begin()
    for team in range(2):
        write_team(journal, team, [2 * team, 2 * team + 1], 100, [20 * MS, 40 * MS])
    _, found = report_of(build, tmp_path, journal, 100 + 40 * MS)
    assert found["thread_imbalance"]["cost_s"] == pytest.approx(0.01)


def test_time_that_was_not_recorded_is_not_serial(build, tmp_path):
    journal = begin()
    write_team(journal, 0, [0, 1], 100, [10 * MS] * 2)
    journal.thread().timed("recording", 0, at=100 + 10 * MS).timed("recording", 1, at=100 + 90 * MS)
    openmp, found = report_of(build, tmp_path, journal, 100 + 90 * MS)
    assert openmp["serial_s"] == 0 and not found
    assert openmp["efficiency"] == pytest.approx(dict(parallel=1, mpi=1, openmp=1))


@pytest.mark.parametrize("cpus, wait_ms, kinds", [
    ([["0", "1"], ["2", "3"]], 40, ["busy_node"]),
    ([["0-1", "0-1"], ["2-3", "2-3"]], 1, []),
    ([["0-1", "0-1"], ["2-3", "2-3"]], 40, ["unbound_threads"]),
    ([["0", "0", "1-3"], ["4", "5"]], 40, ["oversubscribed"]),
    ([["0,2", "2,4", "0,4", "0,2"], ["1", "3"]], 40, ["oversubscribed"]),
    ([["0", "1"], ["1", "2"]], 40, ["shared_cpus"]),
    ([["0-2", "0-2"], ["0-2", "0-2"]], 40, ["shared_cpus"]),
    ([["0"], ["0"]], 40, ["shared_cpus"]),
    ([["2000"], ["2000"]], 40, ["shared_cpus"]),
    ([["0-99999", "0-99999"], ["", "0"]], 40, ["busy_node"]),
    ([["0-99999", "0-99999"], ["", "-,-"]], 40, [])])
def test_the_cause_of_waiting_for_a_cpu(build, tmp_path, cpus, wait_ms, kinds):
    journals = [begin(rank, 2) for rank in range(2)]
    for journal, lists in zip(journals, cpus):
        journal.thread().call("MPI_Finalize", 100 * MS, 101 * MS)
        for number, allowed in enumerate(lists):
            journal.define("thread_usage", number + 1, 100 * MS, 50 * MS, wait_ms * MS, 7, allowed,
                           "x cpus=9 \x1b")
    convert(build, tmp_path, *(journal.end() for journal in journals))
    report = stats(build, tmp_path)
    assert [finding["kind"] for finding in report["findings"]] == kinds
    assert report["threads"][0] == pytest.approx(dict(
        rank=0, thread=0, name="x cpus=9 \\x1b", cpus=cpus[0][0], wall_s=0.1, cpu_s=0.05,
        cpu_wait_s=wait_ms / 1000, preemptions=7))


@pytest.mark.parametrize("seed", range(4))
def test_items_in_any_order_give_a_valid_archive_and_a_report(build, tmp_path, seed):
    rng = random.Random(seed)
    journal = begin()
    journal.define("phase", 0, "phase")
    items = [("omp_fork", 1), ("omp_team_begin", 5), ("omp_team_end", 0), ("omp_enter", 2),
             ("omp_leave", 0), ("omp_leave", 0), ("close", 0)]
    for _ in range(600):
        thread = journal.thread(rng.randrange(3))
        name, count = rng.choice(items)
        thread.timed(name, *rng.choices([0, 0, 1, 2, 3, 4, 8, 12, 21, 2**40], k=count),
                     at=thread.clock + rng.randrange(100))
        if rng.random() < 0.1:
            thread.timed(rng.choice(["phase_begin", "phase_end"]), 0, at=thread.clock)
        if rng.random() < 0.05:
            thread.open("MPI_Barrier", thread.clock)
    convert(build, tmp_path, journal.end())
    efficiency = stats(build, tmp_path)["openmp"]["efficiency"]
    assert all(0 <= share <= 1 for share in efficiency.values())


def test_blocked_time_stays_outside_the_regions_that_its_stack_is_outside(build, tmp_path):
    """Each step sleeps 4 ms in serial code and runs a region of 6 ms. One record has all sleeps."""
    journal = begin().define("sampling", 1, 200, 0, 0)
    for step in range(10):
        fork, join = 100 + (10 * step + 4) * MS, 100 + (10 * step + 10) * MS
        journal.thread().timed("omp_fork", 2, at=fork)
        for number in range(2):
            journal.thread(number).timed("omp_team_begin", 2, 2, number, step, 12, at=fork)
            journal.thread(number).timed("omp_team_end", at=join)
        journal.thread().timed("omp_leave", at=join)
    journal.thread().call("MPI_Finalize", join + 1, join + 1).flush()
    journal.samples((join, 30, 40_000, BLOCKED, 100 * MS))
    convert(build, tmp_path, journal.end())
    report = stats(build, tmp_path)
    assert [report["off_cpu"]["blocked"]["time_s"], report["sampled"]["not_sampled_s"]] == (
        pytest.approx([0.04, 0.06], abs=1e-4))
