"""The time loop, the intervals, what happens only once, and runs that degrade."""
import random

import pytest

from analyzer.sampled import SampledTrace
from analyzer.traces import Trace, collective, receive, send
from openmp import teams
from otf2out.journals import convert, ticks

MS = 1000


class Run(Trace):
    """Ranks compute for so many milliseconds each, and then meet."""

    def __init__(self, ranks=2):
        super().__init__(ranks)
        self.now = 0

    def meet(self, *work, line=30, transfer=0):
        end = self.now + (max(work) + transfer) * MS
        for rank in range(self.ranks):
            self[rank].call("MPI_Allreduce", self.now + work[rank % len(work)] * MS, end,
                            collective("allreduce"), line=line)
        self.now = end
        return self

    def loop(self, steps, *work, **options):
        for _ in range(steps):
            self.meet(*work, **options)
        return self


@pytest.fixture
def path(tmp_path_factory):
    return lambda run: run.write(tmp_path_factory.mktemp("run") / "trace")


def parts(report):
    loop = report["time_loop"]
    return pytest.approx([loop[key] for key in ("setup_s", "loop_s", "wind_down_s", "steps")])


def kinds(report):
    return [(finding["kind"], finding.get("one_off", False)) for finding in report["findings"]]


def test_set_up_loop_and_wind_down(stats, path):
    run = path(Run().meet(600, 100, line=5).loop(40, 5, 10).meet(100, line=90))
    report = stats.json(run)
    assert parts(report) == [0.6, 0.4, 0.1, 40] and report["time_loop"]["site"]["line"] == 30
    assert report["corrected"]["intervals"] == report["intervals"]
    first, *middle, last = report["intervals"]
    assert first == pytest.approx({
        "start_s": 0, "end_s": 0.6, "part": "setup", "load_balance": 7 / 12, "busiest_rank": 0,
        "communication": 1, "parallel": 7 / 12})
    assert (last["part"], last["parallel"], len(middle)) == ("wind_down", 1, 20)
    for number, interval in enumerate(middle):
        assert interval == pytest.approx({
            "start_s": 0.6 + 0.02 * number, "end_s": 0.62 + 0.02 * number, "part": "loop",
            "steps": 2, "step_s": 0.01, "load_balance": 0.75, "busiest_rank": 1,
            "communication": 1, "parallel": 0.75})
    assert ("After 600 ms (55%) of set-up, the time loop takes 400 ms (36%), and wind-down 100 ms "
            "(9.1%). The loop's efficiency is 75%") in stats.prose(run)
    assert "loop 0.600000 0.620000 2 10.0 ms 1 75.0% 100.0% 75.0% ###" in stats.prose(
        "-r", "intervals", run)
    assert [row["part"] for row in stats.csv("-r", "intervals", run)][:2] == ["setup", "loop"]
    assert 'aria-label="Efficiency over time"' in stats.output("-f", "html", run)

    alone = stats.json("--loop", run)
    assert [alone["run"]["wall_s"], alone["efficiency"]["parallel"]] == pytest.approx([0.4, 0.75])
    assert alone["intervals"] == middle
    assert "Only the time loop from 600 ms to 1.00 s" in stats.prose("--loop", run)
    assert stats.json("--ranks", "0", run)["intervals"][1]["parallel"] == pytest.approx(0.5)
    assert parts(stats.json("--from", "0.8", run)) == [0, 0.2, 0.1, 20]


def test_one_off_work_comes_after_what_recurs(stats, path):
    """Rank 1's lateness is 3% of this run, and a quarter of a long one."""
    report = stats.json(path(Run().meet(3000, 0, line=5).loop(40, 5, 10)))
    (loop, setup) = report["findings"]
    assert (loop["rank"], "one_off" in loop, loop["cost_s"]) == (1, False, pytest.approx(0.2))
    assert loop["text"].startswith("In the time loop alone: ")
    assert setup["one_off"] and setup["cost_s"] > 2.9 and "outside the time loop" in setup["text"]


def test_a_function_of_the_set_up_is_not_the_one_to_speed_up(stats, path):
    run = SampledTrace(2)
    for length, stack, line in [(4000, "main:1 > plan:7", 5)] + [(20, "main:2 > step:9", 9)] * 40:
        for rank in range(2):
            run.run(rank, length * MS, stack)
        run.barrier(line)
    text = stats.prose(path(run))
    assert "speed up step (app.c:9), which takes 100% of the time loop" in text
    assert "outside the time loop step" in text


def test_serial_set_up_before_a_parallel_loop(stats, build, tmp_path):
    journal = teams.begin()
    for step in range(20):
        fork, join = ticks(1 + 0.01 * step), ticks(1.01 + 0.01 * step) - 10
        journal.thread().timed("omp_fork", 2, at=fork)
        for number in range(2):
            journal.thread(number).timed("omp_team_begin", 2, 2, number, step, 12, at=fork)
            journal.thread(number).timed("omp_team_end", at=join)
        journal.thread().timed("omp_leave", at=join)
        journal.thread().call("MPI_Wtime", join + 1, join + 2)
    journal.thread().call("MPI_Finalize", join + 3, join + 3)
    convert(build, tmp_path, journal.end())
    assert kinds(stats.json(tmp_path)) == [("serial_code", True)]


@pytest.mark.parametrize("name, run, expected", [
    ("set-up calls the loop's site", Run().meet(1).meet(2).meet(900).loop(50, 10),
     [0.893, 0.51, 0, 51]),
    ("a checkpoint", Run().loop(30, 10).meet(2000, line=70).loop(30, 10), [0, 2.6, 0, 60]),
    ("a short loop in the set-up", Run().loop(20, 1, line=3).meet(300, line=4).loop(20, 10),
     [0.32, 0.2, 0, 20]),
    ("the fewest steps", Run().loop(8, 10), [0, 0.08, 0, 8])])
def test_where_the_loop_lies(stats, path, name, run, expected):
    assert parts(stats.json(path(run))) == expected


def test_steps_are_counted_by_the_call_that_comes_once_in_each(stats, path):
    run = Run()
    for step in range(60):
        run.meet(1, line=10).meet(9, line=10).meet(0.01, line=10).meet(4, line=20)
        if step % 6 == 5:
            run.meet(0.5, line=40)
    loop = stats.json(path(run))["time_loop"]
    assert (loop["steps"], loop["site"]["line"]) == (60, 20)


def test_a_loop_that_sends_before_it_computes(stats, path):
    run = Run().meet(500, line=5)
    for step in range(20):
        now = (500 + 10 * step) * MS + 1
        run[0].call("MPI_Send", now, now + 1, send(1), line=10)
        run[1].call("MPI_Recv", now, now + 1, receive(0), line=20)
    run.now += 200 * MS
    intervals = stats.json(path(run.meet(0, line=90)))["intervals"]
    assert [row["step_s"] for row in intervals[1:]] == pytest.approx([0.01] * 20, rel=1e-3)


@pytest.mark.parametrize("name, run", [
    ("a few stages", Run().meet(900, 100, line=1).meet(50, line=2).meet(300, line=3)),
    ("too few steps", Run().meet(900, 100, line=1).loop(7, 50)),
    ("a suite", Run().loop(20, 9, 1, line=1).loop(30, 10, line=2).loop(20, 8, line=3)),
    ("input in pieces", Run().loop(20, 5, line=1).meet(900, 100, line=2)),
    ("results in pieces", Run().meet(900, 100, line=1).loop(20, 0, transfer=5, line=2))])
def test_a_program_without_a_time_loop_is_left_alone(stats, path, name, run):
    trace = path(run)
    report = stats.json(trace)
    assert "time_loop" not in report and {row["part"] for row in report["intervals"]} == {"run"}
    assert not [finding for finding in report["findings"] if "time loop" in finding["text"]]
    assert "finds no time loop" in stats.error(2, "--loop", trace)


def test_a_profile_has_no_course(stats, profile):
    assert "--loop needs a trace" in stats.error(2, "--loop", profile())
    assert "no intervals report: a profile has no events" in stats.prose("-r", "intervals",
                                                                         profile())


@pytest.mark.parametrize("work, transfer, gain_s, words", [
    (lambda x: (10 - 8 * x, 10 + 8 * x), lambda x: 0, 0.396, "and rank 1 ends up with most work"),
    (lambda x: (10 - 9 * x, 10), lambda x: 0, 0.223,
     "parallel efficiency falls from 95% to 61%"),
    (lambda x: (10 if x < 0.6 else 20,), lambda x: 0, 0.4,
     "a step goes from 10.0 ms to 20.0 ms (800 ms summed over ranks, 29% of their time). The "
     "ranks compute 2.00 x as long"),
    (lambda x: (10,), lambda x: 10 * x, 0.383,
     "MPI_Allreduce at app.c:30 goes from 1.20 ms to 8.70 ms")])
def test_a_run_that_degrades(stats, path, work, transfer, gain_s, words):
    def degradations(order):
        run = Run()
        for step in order:
            run.meet(*work(step / 100), transfer=transfer(step / 100))
        return [row for row in stats.json(path(run))["findings"] if row["kind"] == "degrades"]

    (finding,) = degradations(range(100))
    assert words in finding["text"] and finding["gain_s"] == pytest.approx(gain_s, rel=0.02)
    assert not degradations(reversed(range(100)))


def test_set_up_gains_nothing_from_a_loop_that_stops_degrading(stats, path):
    run = path(Run().meet(9000, line=5).loop(60, 10).loop(40, 20))
    (finding,) = [row for row in stats.json(run)["findings"] if row["kind"] == "degrades"]
    assert finding["text"].startswith("In the time loop alone")
    assert finding["gain_s"] == pytest.approx(0.4, rel=0.02)


def test_the_function_that_grows_is_named(stats, path):
    run = SampledTrace(2)
    for step in range(40):
        for rank in range(2):
            run.run(rank, 50 * MS, "main:1 > solve:5")
            run.run(rank, (10 + 2 * step * rank) * MS, "main:2 > push:8")
        run.barrier()
    (finding,) = [row for row in stats.json(path(run))["findings"] if row["kind"] == "degrades"]
    assert (finding["function"], finding["rank"]) == ("push", 1)
    assert "On rank 1, push (app.c:8) goes from 19.0 ms to 79.0 ms a step" in finding["text"]


@pytest.mark.parametrize("seed", range(16))
def test_noise_is_no_trend_and_the_intervals_add_up(stats, path, seed):
    chance = random.Random(seed)
    run, steps = Run(chance.randint(1, 4)), chance.choice([9, 12, 20, 45, 90])
    noise = [lambda: chance.uniform(5, 15), lambda: chance.expovariate(0.1),
             lambda: 10 + 80 * (chance.random() < 0.05), lambda: chance.choice([10, 20])][seed % 4]
    run.meet(chance.uniform(0, 300), line=5)
    for _ in range(steps):
        run.meet(*(noise() for _ in range(run.ranks)), transfer=chance.random())
    for rank in range(run.ranks * (seed % 3 == 0)):
        run[rank].pause(run.now + 1, run.now + 50 * MS)
    trace = path(run.meet(60, line=90))
    report = stats.json("--threads", "1", trace)
    assert "degrades" not in dict(kinds(report))
    for figures in report, report["corrected"]:
        intervals, wall_s = figures["intervals"], figures["run"]["wall_s"]
        assert [row["start_s"] for row in intervals[1:]] == [row["end_s"] for row in intervals[:-1]]
        assert intervals[-1]["end_s"] - intervals[0]["start_s"] == pytest.approx(wall_s)
        assert sum(row["parallel"] * (row["end_s"] - row["start_s"]) for row in intervals) == (
            pytest.approx(figures["efficiency"]["parallel"] * wall_s))
    assert stats.json("--threads", "3", trace) == report


@pytest.mark.mpi
def test_several_processes_find_the_same_loop(stats, build, path):
    trace = path(Run(4).meet(3000, 0, line=5).loop(40, 5, 10))
    assert build.mpirun(3, build.stats, "-f", "json", trace).stdout == stats.output("-f", "json",
                                                                                    trace)
