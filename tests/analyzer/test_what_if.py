"""Predictions whose right answers can be worked out by hand. Times are microseconds."""
import gzip
import json
import random
import subprocess

import pytest

from analyzer.figures import routine, us, waits_of
from analyzer.sampled import SampledTrace, sample
from analyzer.simulation import Simulation
from analyzer.traces import (LARGE, Trace, collective, finished, irecv, receive, received, send,
                             started)


def options(changes):
    return [word for change in changes for word in ("--what-if", change)]


@pytest.fixture
def predict(analyze):
    return lambda path, *changes, more=(): analyze(path, *options(changes), *more)


def wall(report):
    assert report["what_if"]["wall_s"] == report["run"]["wall_s"]
    assert report["run"]["wall_s"] == report["corrected"]["run"]["wall_s"]
    return us(report["what_if"]["wall_s"])


def reasons_of(report):
    return {reason["kind"]: (us(reason["below_s"]), us(reason["above_s"]))
            for reason in report["what_if"]["reasons"] if reason["kind"] != "noise"}


def meet(trace, entries, line, kind="barrier", length=10):
    end = max(entries) + length
    for rank, enter in enumerate(entries):
        trace[rank].call("MPI_" + kind.capitalize(), enter, end, collective(kind), line=line)
    return end


def seesaw(**how):
    """In each of 4 steps rank 0 has more to do before the barrier, and rank 1 after it: 720 us."""
    trace, now = Trace(2, **how), 0
    for _ in range(4):
        for rank, work in enumerate([400, 200]):
            trace[rank].enter(now, "solve")
            trace[rank].enter(now + 100, "kernel")
            trace[rank].leave(now + work, "kernel")
            trace[rank].leave(now + work, "solve")
        now = meet(trace, [now + 400, now + 200], 11)
        for rank, work in enumerate([100, 300]):
            trace[rank].enter(now, "phase out")
            trace[rank].leave(now + work, "phase out")
        now = meet(trace, [now + 100, now + 300], 12, "allreduce")
    return trace


def test_each_kind_of_change_and_target(analyze, predict):
    path = analyze.write(seesaw(ours=False))
    for changes, step in [
            ("faster:all=2", 200 + 150), ("faster:all=0.5", 800 + 600),
            ("faster:rank:0=4", 200 + 300), ("faster:rank:1=inf", 400 + 100),
            ("faster:before:app.c:11=2", 200 + 300), ("faster:phase out=3", 400 + 100),
            ("faster:solve=2", 200 + 300), ("faster:kernel=3", 200 + 300),
            ("faster:own:solve=2", 350 + 300), ("balance:all", 300 + 200),
            ("balance:rank:0", 300 + 200), ("balance:before:app.c:12", 400 + 200),
            ("balance:kernel", 300 + 300), ("without:app.c:11", 500 - 10),
            ("overlap:MPI_Barrier", 500), ("faster:call:app.c:11,app.c:12=2", 700 - 10),
            ("faster:MPI_Barrier=10", 700 - 9), ("faster:whole-run=2", 360 - 20),
            ("latency:+5us", 700 + 10), ("latency:-1ms", 700 - 20),
            ("faster:all=2;faster:all=2", 100 + 75), ("balance:all;faster:rank:0=0.5", 600 + 400),
            ("faster:rank:0=0.5;balance:all", 500 + 250),
            ("without:app.c:11;faster:phase out=2;latency:+1us", 450 - 10 + 1)]:
        report = predict(path, *changes.split(";"))
        what_if = report["what_if"]
        assert wall(report) == pytest.approx(4 * (step + 20), abs=0.02), changes
        assert what_if["changes"] == changes.split(";") and us(what_if["base_wall_s"]) == 2880
        assert us(what_if["gain_s"]) == pytest.approx(2880 - wall(report))
        assert what_if["low_s"] < what_if["wall_s"] < what_if["high_s"]


def test_the_reports_are_of_the_predicted_run(analyze, predict, build, tmp_path):
    path = analyze.write(seesaw())
    report = predict(path, "without:app.c:11", "faster:rank:0=2")
    assert waits_of(report) == {"wait_at_nxn": [4 * 250, 0]} and "flush" not in report
    assert [row["calls"] for row in report["routines"] if row["name"] == "MPI_Barrier"] in ([], [0])
    assert us([rank["useful_s"] for rank in report["ranks"]]) == [1000, 2000]

    def run(form, *more):
        return subprocess.run([build.stats, "--what-if", "faster:all=2", "-f", form, *more, path],
                              capture_output=True, check=True)

    for form in "text", "html":
        assert b"faster:all=2 would take 1.48 ms instead of 2.88 ms" in b" ".join(
            run(form).stdout.split())
    table, export = run("csv", "-r", "what-if"), run("perfetto")
    assert table.stdout.splitlines()[1].startswith(b"faster:all=2,0.00148,0.0014,")
    assert b"This is a prediction" in table.stderr and b"This is a prediction" in export.stderr
    events = json.loads(gzip.decompress(export.stdout))["traceEvents"]
    assert max(event["ts"] for event in events if event["name"] == "MPI_Finalize") == 1480


def test_a_window_and_a_selection_count_their_part(analyze, predict):
    report = predict(analyze.write(seesaw()), "balance:all",
                     more=["--from", "720us", "--to", "2160us", "--ranks", "1"])
    assert (us(report["what_if"]["base_wall_s"]), wall(report)) == (2 * 720, 2 * 520)


def test_a_prediction_starts_from_the_corrected_run(predict):
    trace = Trace(2)
    trace[0].pause(100, 1100)
    meet(trace, [1400, 200], 11)
    assert wall(predict(trace, "faster:all=2")) == 210


def test_an_idle_rank_takes_on_work_where_it_waited(predict):
    trace = Trace(2)
    trace[1].call("MPI_Send", 1000, 1000, send(0))
    trace[0].call("MPI_Recv", 0, 1000, receive(1))
    meet(trace, [1010, 1000], 11, length=0)
    assert wall(predict(trace, "balance:all")) == 505 + 10


def ping_pong(size, transfer, rounds=5):
    trace, now, sent = Trace(2, finalize=False), 0, 0
    for turn in range(2 * rounds):
        sender, end = turn % 2, now + 100 + transfer
        trace[1 - sender].call("MPI_Recv", sent, end, receive(sender, size=size), line=21)
        sent = end if size >= LARGE else now + 101
        trace[sender].call("MPI_Send", now + 100, sent, send(1 - sender, size=size), line=20)
        now = end
    return trace


def test_another_network(analyze, predict):
    small, large = analyze.write(ping_pong(8, 4)), analyze.write(ping_pong(3 * LARGE, 500))
    for path, change, transfer in [
            (small, "latency:+5us", 9), (small, "latency:-3us", 1), (small, "latency:-1s", 0),
            (small, "bandwidth:1GB/s", 4), (small, "bandwidth:1MB/s", 8),
            (large, "latency:+5us", 505), (large, "latency:-50us", 450),
            (large, "bandwidth:1GB/s", 3 * LARGE / 1000), (large, "bandwidth:1TB/s", 500)]:
        assert wall(predict(path, change)) == pytest.approx(10 * (100 + transfer), abs=1.1), change


def test_a_bandwidth_above_the_traced_one_is_not_taken_for_a_faster_network(analyze, predict):
    path = analyze.write(ping_pong(3 * LARGE, 500))
    assert "makes no transfer faster" in predict(path, "bandwidth:1TB/s")["warnings"][-1]["text"]
    assert "faster" not in str(predict(path, "bandwidth:1MB/s").get("warnings"))


def test_latency_that_work_hides_costs_nothing(predict, analyze):
    trace = Trace(2)
    trace[0].call("MPI_Send", 10, 11, send(1))
    trace[1].call("MPI_Irecv", 0, 1, irecv(1))
    trace[1].call("MPI_Wait", 500, 502, received(1, 0))
    path = analyze.write(trace)
    assert [wall(predict(path, f"latency:+{more}us")) for more in (400, 600)] == [502, 612]


def test_values_as_people_type_them(analyze, predict):
    path = analyze.write(ping_pong(3 * LARGE, 500, rounds=1))
    for clean, *typed in [
            ("latency:+5us", " Latency: + 5 us ", "latency:5µs", "latency:5μs", "latency=.005ms",
             "latency:+5000 ns"),
            ("bandwidth:1GB/s", "bandwidth: 1 GB/s", "bandwidth:1000mb/s", "bandwidth:8Gb/s",
             "bandwidth:8 Gbit/s", "bandwidth:8gbps"),
            ("faster:rank:1=2", "faster: Rank: 1 = 2x", "faster:rank:1=2.0×", "faster:rank:1=x2")]:
        expected = wall(predict(path, clean))
        assert expected != 1200
        assert [wall(predict(path, each)) for each in typed] == [expected] * len(typed)


def test_bad_changes_say_what_is_wrong(analyze):
    path = analyze.write(seesaw(ours=False))
    for change, words in [
            ("quicker:all=2", "starts with faster:"), ("faster:all", "needs a factor"),
            ("faster:all=1,5", "decimal point"), ("faster:all=0", "above zero"),
            ("faster:all=-2", "above zero"), ("faster:all=nan", "above zero"),
            ("faster:=2", "no target"), ("latency:5", "with its unit"),
            ("latency:1,5us", "decimal point"), ("bandwidth:1GB", "1GB/s"),
            ("bandwidth:0GB/s", "1GB/s"), ("balance:rank:2", "rank:0 to rank:1"),
            ("balance:rank:one", "no rank one"), ("balance:MPI_Barrier", "before:MPI_Barrier"),
            ("faster:kernal=2", 'the nearest are "kernel"'),
            ("balance:phase:ot", 'no phase "ot"; the nearest are "phase out"'),
            ("without:app.c:13", 'the nearest are "app.c:12", "app.c:11"'),
            ("without:app.c:11,", "is empty"), ("without::11", "no barrier"),
            ("faster:app.c:11=2", "before:app.c:11"), ("faster:\x1b[2J=2", "\\x1b[2J"),
            ("balance:all=2", "takes no factor"), ("faster:rank 1=2", "rank:N"),
            ("balance:region:app.c:11", "no OpenMP construct")]:
        assert words in analyze.refusal(path, "--what-if", change, status=2), change
    assert "no barrier or collective" in analyze.refusal(
        analyze.write(ping_pong(8, 4)), "--what-if", "without:app.c:20", status=2)
    assert "--measured" in analyze.refusal(path, "--what-if", "balance:all", "--measured", status=2)


def own_times(report):
    return {row["function"]: round(row["time_s"] * 1e3) for row in report["functions"]}


def test_a_nonblocking_collective_cannot_be_left_out_at_its_start(analyze):
    trace = Trace(2)
    for rank in range(2):
        trace[rank].call("MPI_Ibarrier", 100 * rank, 100 * rank + 1, started(1), line=11)
        trace[rank].call("MPI_Wait", 100 * rank + 2, 110, finished(1, "barrier"), line=12)
    assert "give overlap: the call that completes it" in analyze.refusal(
        analyze.write(trace), "--what-if", "without:app.c:11", status=2)


def test_a_sampled_function_counts_with_its_callees(analyze, predict):
    """In ms: rank 0 takes 20 + 40 + 10 for a step, and rank 1 20 + 0 + 10."""
    trace = SampledTrace(2)
    for _ in range(3):
        for rank in range(2):
            trace.run(rank, 20000, "main:3 > solve:12")
            trace.run(rank, 40000 * (1 - rank), "main:3 > solve:13 > smooth:30 > libm/exp")
            trace.run(rank, 10000, "main:4 > save:50")
        trace.barrier()
    path = analyze.write(trace)
    for changes, step in [
            ("faster:smooth=2", 50), ("faster:solve=2", 40), ("faster:own:solve=2", 60),
            ("faster:exp=4", 40), ("faster:smooth (app.c:30)=2", 50), ("balance:smooth", 50),
            ("faster:smooth=2;faster:save=2", 45), ("faster:smooth=2;faster:solve=2", 30)]:
        assert wall(predict(path, *changes.split(";"))) == pytest.approx(
            3 * (1000 * step + 10), abs=1), changes
    stacks = subprocess.run([analyze.build.stats, "--what-if=faster:smooth=4", "-ffolded", path],
                            capture_output=True, check=True, text=True).stdout
    assert "main;solve;smooth;exp 30000\n" in stacks
    report = predict(path, "faster:smooth=4")
    assert own_times(report) == {"solve": 120, "save": 60, "smooth": 30, "main": 0}
    assert set(reasons_of(report)) == {"samples"}


def test_a_function_that_runs_now_and_then_is_found_where_it_ran(predict):
    trace = SampledTrace(2)
    for step in range(8):
        for rank in range(2):
            trace.run(rank, 10000, "main:3 > solve:12")
            trace.run(rank, 40000 * (step % 2 == rank), "main:4 > refine:20")
        trace.barrier()
    assert wall(predict(trace, "balance:refine")) == pytest.approx(8 * 30010, abs=1)


def test_names_as_reports_print_them(analyze, predict):
    names = ["Pair<1>.compute(int, int)", "Bond.compute(int)", "__grid_MOD_smooth", "relax_",
             "Grid.update", "pack.constprop.0", "phase one"]
    trace = SampledTrace(1)
    for number, name in enumerate(names):
        trace.run(0, 5000 << number, "main:3 > " + name)
    trace[0].enter(0, "phase one")
    trace[0].leave(5000, "phase one")
    trace.barrier()
    path = analyze.write(trace)
    for typed, number in [("Pair<1>.compute(int, int)", 0), ("Pair.compute", 0), ("smooth", 2),
                          ("Bond.compute()", 1), ("SMOOTH", 2), ("relax", 3), ("update", 4),
                          ("pack", 5), ("function:phase one", 6), ("phase:phase one", 0)]:
        gain_s = predict(path, f"faster:{typed}=inf")["what_if"]["gain_s"]
        assert us(gain_s) == pytest.approx(5000 << number, abs=1), typed
    for typed, choices in [("compute", names[:2]),
                           ("phase one", ["phase:phase one", "function:phase one"])]:
        line = analyze.refusal(path, "--what-if", f"faster:{typed}=2", status=2)
        assert "is ambiguous" in line and all(f'"{choice}"' in line for choice in choices)


def test_the_range_narrows_with_more_samples_and_holds_the_truth(predict):
    def run(seed, steps):
        trace = SampledTrace(2, seed)
        for _ in range(steps):
            for rank in range(2):
                trace.run(rank, 700, "main:3 > solve:12")
                trace.run(rank, 300, "main:4 > save:50")
            trace.barrier()
        report = predict(trace, "faster:solve=2")
        assert report["what_if"]["low_s"] < steps * 660e-6 < report["what_if"]["high_s"]
        return reasons_of(report)["samples"][1] / steps

    assert run(1, 100) > 2 * run(2, 1000)


def master_and_workers(lengths, tasks=150):
    """Rank 0 gives the next task to whoever asks first."""
    trace, free, now = Trace(len(lengths) + 1), dict.fromkeys(range(1, len(lengths) + 1), 0), 0
    for task in range(tasks + len(lengths)):
        worker = min(free, key=free.get)
        asked = free.pop(worker)
        got = max(now, asked) + 1
        trace[worker].call("MPI_Send", asked, asked, send(0))
        trace[0].call("MPI_Recv", now, got, receive(worker), any_source=1)
        trace[0].call("MPI_Send", got, got, send(worker))
        trace[worker].call("MPI_Recv", asked, got + 1, receive(0))
        now = got
        if task < tasks:
            free[worker] = got + 1 + lengths[worker - 1]
    return trace


def test_a_faster_worker_gets_more_of_the_tasks(analyze, predict):
    truth_s = analyze(master_and_workers([250, 1300, 1700]))["run"]["wall_s"]
    report = predict(master_and_workers([1000, 1300, 1700]), "faster:rank:1=4")
    assert report["what_if"]["wall_s"] == pytest.approx(truth_s, rel=0.05)
    assert report["what_if"]["low_s"] < truth_s < report["what_if"]["high_s"]
    assert "wildcards" in reasons_of(report)


@pytest.mark.parametrize("inside, expected, reason", [(900, 101, (0, 98)), (10, 1088, (987, 0))])
def test_code_between_polls_may_or_may_not_be_work(predict, inside, expected, reason):
    trace = Trace(2)
    trace[0].call("MPI_Send", 1098, 1098, send(1))
    trace[1].call("MPI_Irecv", 100, 100, irecv(1))
    trace[1].polls("MPI_Test", 100, 1098, 100, inside)
    trace[1].call("MPI_Test", 1098, 1099, received(1, 0))
    report = predict(trace, "faster:rank:0=inf")
    assert wall(report) == pytest.approx(expected, abs=1.1)
    assert reasons_of(report)["polling"] == pytest.approx(reason, abs=1.1)


def test_a_send_that_may_need_its_receiver_widens_the_range(predict):
    trace = Trace(2)
    trace[1].call("MPI_Recv", 100, 210, receive(0, size=32768))
    trace[0].call("MPI_Send", 200, 210, send(1, size=32768))
    trace[0].call("MPI_Wtime", 1000, 1000)
    trace.finalize = False
    report = predict(trace, "faster:rank:1=0.2")
    assert wall(report) == 1000 and reasons_of(report) == {"protocol": (0, 300)}


def test_the_rounds_of_a_collective_widen_the_range(predict):
    trace = Trace(8)
    meet(trace, [100] * 8, 11, "allreduce")
    report = predict(trace, "latency:+10us")
    assert wall(report) == 140 and reasons_of(report) == {"collectives": (20, 30)}


def test_a_target_without_time_gets_a_warning(predict):
    trace = SampledTrace(1)
    trace.run(0, 5000, "main:3 > solve:12")
    trace.barrier()
    trace[0].call("MPI_Wtime", 5010, 5020)
    sample(trace[0], 5015, "main:3 > clock:70 > libmpi/MPI_Wtime")
    (warning,) = predict(trace, "faster:clock=2")["warnings"]
    assert "changes nothing" in warning["text"]


CHANGES = ["faster:rank:1=3", "balance:all", "without:MPI_Barrier", "latency:+3us",
           "bandwidth:1GB/s", "faster:before:MPI_Recv=0.5"]


@pytest.mark.parametrize("seed", range(3))
def test_properties_of_random_programs(analyze, predict, seed):
    path = analyze.write(Simulation(seed, rounds=60, pause_chance=0.04, cost=(0.3, 0.1)).trace)
    corrected = analyze(path)["corrected"]
    base = us(corrected["run"]["wall_s"])
    same = predict(path, "faster:all=1", "faster:call:all=1", "latency:+0us")
    assert wall(same) == base and waits_of(same) == waits_of(corrected)
    assert wall(predict(path, "faster:all=4", "faster:all=0.25")) == pytest.approx(base, rel=1e-4)
    assert wall(predict(path, "faster:whole-run=2")) == pytest.approx(base / 2, rel=1e-3)
    walls = [wall(predict(path, change)) for change in [
        "latency:-2us", "bandwidth:1000TB/s", "latency:+2us", "latency:+20us"]]
    assert walls[0] < walls[1] == base < walls[2] < walls[3]
    changes = random.Random(seed).sample(CHANGES, 3)
    assert predict(path, *changes, more=["--threads", 1]) == predict(
        path, *changes, more=["--threads", 4])


class Faster(Simulation):
    """The same program, really changed: rank 1 works three times as fast."""

    def arrive(self, rank, most_work=200):
        enter = super().arrive(rank, most_work)
        return self.now[rank] + (enter - self.now[rank]) / 3 if rank == 1 else enter


@pytest.mark.parametrize("seed", range(3))
def test_a_prediction_agrees_with_the_changed_program(analyze, predict, seed):
    truth_s = analyze(Faster(seed).trace)["run"]["wall_s"]
    what_if = predict(Simulation(seed).trace, "faster:rank:1=3")["what_if"]
    assert what_if["wall_s"] == pytest.approx(truth_s, rel=0.01) and what_if["gain_s"] > 0


@pytest.mark.mpi
def test_several_processes_predict_the_same(analyze, predict, build):
    path = analyze.write(Simulation(0, pause_chance=0.04, cost=(0.3, 0.1)).trace)
    result = build.mpirun(3, build.stats, "--format", "json", *options(CHANGES), path)
    assert (result.returncode, result.stderr) == (0, "")
    assert json.loads(result.stdout) == predict(path, *CHANGES)


def test_the_regions_of_another_tools_trace(predict, foreign_traces):
    path = foreign_traces / "casita-cloverleaf"
    everything = predict(path, "faster:all=2")
    gain_s = predict(path, "faster:hydro=2")["what_if"]["gain_s"]
    assert 0 < gain_s < everything["what_if"]["gain_s"]
    assert routine(everything, "MPI_Allreduce")["calls"]


def test_another_tools_own_regions_are_no_targets(analyze, foreign_traces):
    message = analyze.refusal(foreign_traces / "scorep-lammps-melt", "--what-if", "faster:main=2",
                              status=2)
    assert "MEASUREMENT OFF" not in message and "other targets are all" in message
