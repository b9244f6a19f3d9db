"""Threads in the replays, on the critical path and in the exports."""
import gzip
import json
import random

import pytest

from openmp.teams import BARRIER, CRITICAL, LOOP, MS, begin, stats, waits_ms
from otf2out.journals import Journal, convert
from support.archive import validate
from support.programs import output_of

US = MS // 1000
SYNC_FLUSH = 2


def pause(thread, start, length):
    """Returns its end."""
    if length:
        thread.item("pause", SYNC_FLUSH, thread.journal.start + start, length)
    return start + length


def finish(build, directory, journal, end):
    journal.thread().call("MPI_Finalize", end, end)
    convert(build, directory, journal.end())
    return stats(build, directory)


def simulate(seed, disturbed):
    """Regions of loops on a machine that takes 3 us to wake a thread and 2 us for a barrier. If it
    is disturbed, threads are paused before a fork, in it, in their loops and inside barriers."""
    rng, journal, now, barriers = random.Random(seed), begin(), 100, {}

    def maybe_pause(thread, start):
        length = rng.choice([0, 0, 0, rng.randrange(MS, 9 * MS)])
        return pause(thread, start, length * disturbed)

    for _ in range(25):
        size, loops = rng.randrange(1, 5), rng.randrange(1, 4)
        threads = [journal.thread(number) for number in range(size)]
        now = maybe_pause(threads[0], now) + rng.randrange(MS)
        threads[0].timed("omp_fork", size, at=now)
        now = maybe_pause(threads[0], now) + 3 * US
        for number, thread in enumerate(threads):
            thread.timed("omp_team_begin", size, size, number, barriers.get(size, 0), 11 + size,
                         at=now)
        barriers[size] = barriers.get(size, 0) + loops
        for loop in range(loops):
            arrivals = []
            for thread in threads:
                thread.timed("omp_enter", LOOP, 21, at=now)
                arrivals.append(maybe_pause(thread, now) + rng.randrange(30 * US, MS))
                thread.timed("omp_leave", at=arrivals[-1])
                thread.timed("omp_enter", BARRIER, 0, at=arrivals[-1])
            now = maybe_pause(rng.choice(threads), max(arrivals)) + 2 * US
            for thread in threads:
                thread.timed("omp_leave" if loop + 1 < loops else "omp_team_end", at=now)
        threads[0].timed("omp_leave", at=now)
    return journal, now


@pytest.mark.parametrize("seed", range(4))
def test_the_correction_gives_the_undisturbed_run(build, tmp_path, seed):
    calm = finish(build, tmp_path / "calm", *simulate(seed, False))
    disturbed = finish(build, tmp_path / "disturbed", *simulate(seed, True))
    assert disturbed["openmp"]["wall_s"] > 3 * calm["openmp"]["wall_s"]
    assert disturbed["corrected"]["openmp"] == calm["openmp"]
    assert disturbed["corrected"]["run"]["wall_s"] == calm["run"]["wall_s"]
    assert disturbed["corrected"]["critical_path"] == calm["critical_path"]
    assert calm["critical_path"]["length_s"] == pytest.approx(calm["run"]["wall_s"])


def write_team(journal, *bodies):
    """A body writes one thread's work from 100 on, and returns when it ends."""
    threads = [journal.thread(number) for number in range(len(bodies))]
    threads[0].timed("omp_fork", len(threads), at=100)
    for number, (thread, body) in enumerate(zip(threads, bodies)):
        thread.timed("omp_team_begin", 0, len(threads), number, 0, 12, at=100)
        thread.timed("omp_enter", BARRIER, 0, at=body(thread))
    end = max(thread.clock for thread in threads)
    for thread in threads:
        thread.timed("omp_team_end", at=end)
    threads[0].timed("omp_leave", at=end)
    return end


def at(milliseconds):
    return 100 + milliseconds * MS


@pytest.fixture
def paused_worker(build, tmp_path):
    """The master works for 9 ms. The worker works for 10 ms, and is paused for 30 ms."""
    journal = begin()
    end = write_team(journal, lambda _: at(9),
                     lambda thread: pause(thread, at(0), 30 * MS) + 10 * MS)
    return finish(build, tmp_path, journal, end)


def test_a_pause_is_no_imbalance(build, tmp_path, paused_worker):
    assert waits_ms(paused_worker["openmp"]) == {"barrier": 31}
    assert waits_ms(paused_worker["corrected"]["openmp"]) == {"barrier": 1}
    assert paused_worker["corrected"]["run"]["wall_s"] == pytest.approx(0.01)
    assert not paused_worker["findings"]
    assert " 5.0% " in output_of(build.stats, "--report", "openmp", tmp_path)
    assert " 38.8% " in output_of(build.stats, "--report", "openmp", "--measured", tmp_path)


def test_a_program_without_mpi_is_corrected_too(build, tmp_path):
    journal = Journal()
    write_team(journal, lambda _: at(9), lambda thread: pause(thread, at(0), 30 * MS) + 10 * MS)
    convert(build, tmp_path, journal.end())
    text = " ".join(output_of(build.stats, tmp_path).split())
    assert "without MPI, 10.0 ms from" in text and "(measured: 40.0 ms)" in text
    assert "Trust the corrected timings only" in text
    assert "<figure id=timeline>" in output_of(build.stats, "--format", "html", tmp_path)


def test_the_cost_of_events_is_no_imbalance(build, tmp_path):
    """Both work for 10 ms. An event costs 5 us: the master has 2 before that, the worker 2,001."""
    def many_loops(thread):
        for turn in range(1000):
            thread.timed("omp_enter", LOOP, 21, at=at(0) + (20 * turn + 5) * US)
            thread.timed("omp_leave", at=thread.clock + 10 * US)
        return at(20) + 5 * US

    journal = begin().define("call_cost", 5 * US * 1000, 0)
    end = write_team(journal, lambda _: at(10) + 10 * US, many_loops)
    report = finish(build, tmp_path, journal, end)
    assert report["ranks"][0]["call_cost_s"] == pytest.approx(5e-6)
    assert report["openmp"]["regions"][0]["imbalance_s"] == pytest.approx(0.009995)
    assert report["corrected"]["openmp"]["regions"][0]["imbalance_s"] == 0


def test_a_pause_in_a_critical_section_is_taken_out_of_the_queue(build, tmp_path):
    """Three threads hold it for 10 ms in turn, and the first is paused for 50 ms in it."""
    def turn(acquired_ms, paused_ms=0):
        def body(thread):
            thread.timed("omp_enter", CRITICAL, 31, at=at(0)).timed("omp_leave", at=at(acquired_ms))
            return pause(thread, thread.clock, paused_ms * MS) + 10 * MS
        return body

    journal = begin()
    report = finish(build, tmp_path, journal, write_team(journal, turn(1, 50), turn(61), turn(71)))
    assert report["openmp"]["regions"][0]["lock_wait_s"] == pytest.approx(0.133)
    assert report["corrected"]["openmp"]["regions"][0]["lock_wait_s"] == pytest.approx(0.033)
    assert report["corrected"]["run"]["wall_s"] == pytest.approx(0.031)


@pytest.mark.parametrize("caller", [0, 1])
@pytest.mark.parametrize("work_ms, on_path_ms, ideal_ms", [(40, 0, 40), (25, 20, 25), (5, 20, 10)])
def test_a_call_counts_only_on_the_thread_that_comes_last(build, tmp_path, caller, work_ms,
                                                          on_path_ms, ideal_ms):
    """One thread works for 10 ms and is in MPI for 20 ms. The other only works."""
    bodies = [lambda _: at(work_ms)]
    bodies.insert(caller, lambda thread: thread.call("MPI_Pack", at(10), at(30)).clock)
    journal = begin()
    report = finish(build, tmp_path, journal, write_team(journal, *bodies))
    path = report["critical_path"]
    assert path["length_s"] == pytest.approx(max(work_ms, 30) / 1000)
    assert path["by_routine"]["MPI_Pack"] == pytest.approx(on_path_ms / 1000)
    if caller == 0:
        assert report["efficiency"]["ideal_wall_s"] == pytest.approx(ideal_ms / 1000)


def slices(build, directory, *options):
    """By track, in milliseconds from the fork."""
    output_of(build.stats, "--format", "perfetto", "-o", directory / "out.gz", *options, directory)
    events = json.loads(gzip.decompress((directory / "out.gz").read_bytes()))["traceEvents"]
    return [(event["tid"], event["name"], round(event["ts"] / 1000), round(event["dur"] / 1000),
             event["args"]) for event in events
            if event.get("cat", "").startswith("openmp") and event["dur"] > 1]


@pytest.mark.parametrize("options, worker_ms", [
    (["--measured"], 40), (["--corrected"], 10), (["--from", "5ms", "--to", "20ms"], 40)])
def test_constructs_reach_perfetto(build, tmp_path, paused_worker, options, worker_ms):
    region = {"site": "a.c:11 solve"}
    assert slices(build, tmp_path, *options) == [
        (1, "OpenMP parallel", 0, 9, region),
        (1, "OpenMP barrier", 9, worker_ms - 9, {"late_thread": 1}),
        (11, "OpenMP parallel", 0, worker_ms, region)]


@pytest.mark.mpi
def test_a_real_master_that_waits_for_a_slow_disk(job):
    job.environment.update(SLOWDISK_DIR=str(job.directory / "journal"), SLOWDISK_MBPS="1")
    job.run(1, [job.compile("clang", mpi=True), "talkative_master"], shims=["preload/slowdisk.c"],
            FLUSH="sync", BUFFER="64K")
    validate(job.directory / "trace.otf2")
    report = job.stats()
    paused_s = report["flush"]["ranks"][0]["by_cause"]["sync_flush"]["time_s"]
    measured, corrected = (each["openmp"]["regions"][0] for each in (report, report["corrected"]))
    assert paused_s > 0.3
    assert measured["wait_by_thread"][1] - corrected["wait_by_thread"][1] > 0.8 * paused_s
    assert measured["imbalance_s"] - corrected["imbalance_s"] > 0.8 * paused_s
