"""--scaling: speed-up, the factors, and the code that stops scaling."""
import csv
import json
import math
import random
import re
import xml.etree.ElementTree

import pytest

from analyzer.sampled import SampledTrace
from analyzer.traces import Trace, collective
from openmp import teams
from otf2out.journals import convert, ticks
from report.story import MS, Story


@pytest.fixture(scope="module")
def amdahl(tmp_path_factory):
    """By ranks. They share 8 s of `solve`, each repeats 1 s of `mesh`, and rank 0 alone spends 1 s
    in `dump`, half of it blocked."""
    paths = {}
    for ranks in 1, 2, 4:
        run = SampledTrace(ranks)
        for rank in range(ranks):
            run.run(rank, 8e6 / ranks, "main:1 > solve:10")
            run.run(rank, 1e6, "main:2 > mesh:20")
        run.run(0, 5e5, "main:3 > dump:30")
        run.stall(0, 5e5, "main:3 > dump:30 > libc/write", "blocked")
        run.barrier(line=40)
        paths[ranks] = run.write(tmp_path_factory.mktemp("run") / "trace")
    return paths


def work(ranks, seconds, transfer_s=0, **options):
    story = Story(ranks, **options)
    story.all_work(seconds)
    story.collective(seconds=transfer_s)
    return story


def column(rows, key):
    return pytest.approx([row.get(key) for row in rows], rel=1e-4)


def test_the_figures(stats, amdahl):
    report = stats.json("--scaling", amdahl[2], amdahl[4], amdahl[1])
    assert report == stats.json("--scaling", *amdahl.values()) and not report["warnings"]
    scaling = report["scaling"]
    assert scaling == report["corrected"]["scaling"] and scaling["kind"] == "strong"
    for key, expected in {
            "ranks": [1, 2, 4], "wall_s": [10, 6, 4], "speedup": [1, 10 / 6, 2.5],
            "parallel": [1, 11 / 12, 13 / 16], "load_balance": [1, 11 / 12, 13 / 16],
            "serialisation": [1, 1, 1], "transfer": [1, 1, 1], "computation": [1, 10 / 11, 10 / 13],
            "global": [1, 10 / 12, 10 / 16]}.items():
        assert column(scaling["runs"], key) == expected, key
    functions = {row["function"]: row["by_run"] + [row["lost_s"]] for row in scaling["functions"]}
    assert functions == {"dump": pytest.approx([1, 1, 1, 0.75]),
                         "mesh": pytest.approx([1, 1, 1, 0.75]),
                         "solve": pytest.approx([8, 4, 2, 0])}
    (site,) = scaling["call_sites"]
    assert (site["line"], site["by_run"]) == (40, pytest.approx([0, 0.5, 0.75], abs=1e-4))
    assert [(row["kind"], row.get("function"), row["rank"]) for row in report["findings"]] == [
        ("poor_scaling", None, None), ("computation_scaling", None, None),
        ("load_balance_scaling", None, None), ("function_scaling", "dump", 0),
        ("function_scaling", "mesh", None), ("call_site_scaling", None, None)]


def test_every_format(stats, amdahl):
    arguments = "--scaling", *amdahl.values()
    text = stats.prose(*arguments)
    for words in ("From 1 rank to 4 ranks the run is only 2.50 x as fast, instead of 4.00 x",
                  "Rank 0 runs it alone.", "4 4.00 s 2.50 x 4.00 x 62.5%",
                  "Computation 100.0% 90.9% 76.9%", "mesh 1.00 s 1.00 s 1.00 s 250 ms 750 ms"):
        assert words in text
    lines = [line.split("|")[1] for line in stats.text(*arguments).splitlines() if "|" in line]
    assert [(12 - number, line.index("*")) for number, line in enumerate(lines) if "*" in line] == [
        (8, 60), (4, 30), (0, 0)] and lines[0] == " " * 60 + "."
    page = stats.output("-f", "html", *arguments)
    speedup, factors = re.findall(r"(?s)<svg.*?</svg>", page)
    quoted = re.sub(r'=([^"\s>]+)', r'="\1"', speedup)
    points = {circle[0].text: (float(circle.get("cx")), float(circle.get("cy")))
              for circle in xml.etree.ElementTree.fromstring(quoted).iter("circle")}
    (_, low), (x, high), point = (points[name] for name in (
        "ideal at 1: 1.00 x", "ideal at 4: 4.00 x", "speed-up at 4: 2.50 x"))
    assert point == pytest.approx((x, low + (high - low) * math.log(2.5, 4)), abs=0.1)
    assert "Computation at 4: 76.9%" in factors
    runs, functions, sites = (list(csv.DictReader(table.splitlines())) for table in
                              stats.output("-f", "csv", *arguments).split("\n\n"))
    assert float(runs[2]["computation"]) == pytest.approx(10 / 13)
    assert (functions[2]["function"], functions[2]["run3_s"], sites[0]["line"]) == (
        "solve", "2", "40")


def test_no_gain_may_be_weak_scaling(stats, trace):
    paths = trace(work(1, 1)), trace(work(2, 1))
    text = stats.prose("--scaling", *paths)
    assert "the run gains nothing" in text and "then use --scaling=weak" in text
    weak = stats.json("--scaling=weak", *paths)
    assert column(weak["scaling"]["runs"], "speedup") == [1, 2] and not weak["findings"]
    assert weak == stats.json("--scaling", " Weak", *paths)
    assert "None: with 2 ranks the run reaches 100%" in stats.prose("--scaling=WEAK", *paths)


def test_weak_scaling_that_the_network_limits(stats, trace):
    report = stats.json("--scaling=weak", trace(work(2, 1)), trace(work(8, 1, transfer_s=1)))
    large = report["scaling"]["runs"][1]
    assert [large[key] for key in ("speedup", "computation", "transfer")] == pytest.approx(
        [2, 1, 0.5], rel=1e-4)
    assert [row["kind"] for row in report["findings"]] == [
        "poor_scaling", "transfer_scaling", "call_site_scaling"]
    assert "takes 2.00 x as long" in report["findings"][0]["text"]


def test_the_size_beyond_which_it_loses_and_a_crash(stats, trace):
    paths = [trace(work(ranks, seconds)) for ranks, seconds in [(1, 8), (2, 4), (4, 5)]]
    crashed = trace(work(8, 0.1), killed=True)
    report = stats.json("--scaling", crashed, *paths)
    assert "Beyond 2 ranks it only loses" in report["findings"][0]["text"]
    assert "speedup" not in report["scaling"]["runs"][3]
    assert "incomplete, so it is compared with no other" in stats.prose(
        "--scaling", crashed, *paths)
    for inputs in (paths[0], crashed), (crashed, crashed), (paths[1], paths[1]):
        assert "no two complete runs of different sizes" in stats.prose("--scaling", *inputs)


def test_a_profile_beside_a_trace(stats, trace, profile):
    paths = profile(("MPI_Recv", 100, [4, 2])), trace(work(1, 14))
    report = stats.json("--scaling", *paths)
    large = report["scaling"]["runs"][1]
    assert [large[key] for key in ("speedup", "parallel", "load_balance", "communication",
                                   "computation")] == pytest.approx([1.4, 0.7, 0.875, 0.8, 1], 1e-4)
    assert "transfer" not in large and "functions" not in report["scaling"]
    assert "communication_scaling" in [row["kind"] for row in report["findings"]]


@pytest.mark.parametrize("routines, differ", [(["MPI_Allreduce", "MPI_Barrier"], False),
                                              (["MPI_Barrier"], True)])
def test_programs_without_names_differ_by_their_routines(stats, tmp_path, routines, differ):
    def run(ranks, names):
        trace = Trace(ranks, ours=False)
        for rank in range(ranks):
            for at, name in enumerate(names):
                trace[rank].call(name, 10 * at + 5, 10 * at + 6, collective(name[4:].lower()))
        return trace.write(tmp_path / str(ranks))
    text = stats.prose("--scaling", run(2, ["MPI_Allreduce"]), run(4, routines))
    assert ("different programs" in text) == differ


def test_different_programs(stats, profile):
    def warnings(other):
        return [row["text"] for row in stats.json("--scaling", profile(), other)["warnings"]
                if "different programs" in row["text"]]

    renamed = profile(name="renamed.json")
    assert not warnings(renamed)
    content = json.loads(renamed.read_text())
    content["run"]["program"] = "/opt/<b>\x1b"
    renamed.write_text(json.dumps(content))
    assert len(warnings(renamed)) == 1
    assert "of &#60;b&#62;\\x1b" in stats.output("-f", "html", "--scaling", profile(), renamed)
    assert len(warnings(profile(name="script.json", site={"file": "other.py"}))) == 1


def test_threads_that_only_the_kernel_saw(stats, trace):
    paths = []
    for threads, seconds in (1, 1), (4, 0.5):
        story = work(1, seconds)
        for thread in range(threads):
            story.journals[0].define("thread_usage", thread + 1, ticks(seconds),
                                     ticks(seconds), 0, 0, str(thread), "app")
        paths.append(trace(story))
    assert "From 1 rank x 1 thread to 1 rank x 4 threads the run is only 2.00 x as fast" in (
        stats.prose("--scaling", *paths))


def test_threads_of_openmp(stats, build, tmp_path):
    """1 s is serial, and the team shares 4 s."""
    for size in 1, 4:
        journal, fork, join = teams.begin(), 100 + ticks(1), 100 + ticks(1 + 4 / size)
        journal.thread().timed("omp_fork", size, at=fork)
        for number in range(size):
            journal.thread(number).timed("omp_team_begin", size, size, number, 0, 12, at=fork)
            journal.thread(number).timed("omp_team_end", at=join)
        journal.thread().timed("omp_leave", at=join)
        journal.thread().call("MPI_Finalize", join, join)
        convert(build, tmp_path / str(size), journal.end())
    report = stats.json("--scaling", tmp_path / "4", tmp_path / "1")
    large = report["scaling"]["runs"][1]
    assert [large[key] for key in ("ranks", "threads", "speedup", "computation", "load_balance",
                                   "openmp")] == pytest.approx([1, 4, 2.5, 1, 1, 0.625], rel=1e-4)
    assert [row["kind"] for row in report["findings"]] == ["poor_scaling", "openmp_scaling"]


def test_the_loops_alone(stats, trace):
    paths = []
    for ranks in 1, 2:
        story = work(ranks, 1)
        for _ in range(20):
            story.all_work(20 * MS / ranks)
            story.collective(line=50, seconds=0)
        paths.append(trace(story))
    assert "--loop compares the loops alone" in stats.prose("--scaling", *paths)
    assert column(stats.json("--scaling", "--loop", *paths)["scaling"]["runs"], "speedup") == [1, 2]


@pytest.mark.parametrize("seed", range(3))
def test_the_factors_multiply_and_any_number_of_runs_fit_the_page(stats, trace, seed):
    chance, paths = random.Random(seed), []
    for ranks in chance.sample(range(1, 13), 2 + 4 * seed):
        story = Story(ranks)
        for line in range(3):
            story.all_work(lambda _: chance.uniform(0.01, 1) ** 3)
            story.collective(line=line + 10, seconds=chance.uniform(0, 0.1))
        paths.append(trace(story))
    kind = chance.choice(["--scaling=weak", "--scaling"])
    runs = stats.json(kind, *paths)["scaling"]["runs"]
    useful = {run["ranks"]: stats.json(run["path"])["summary"]["useful_s"]
              / (run["ranks"] if "weak" in kind else 1) for run in runs}
    for run in runs:
        assert run["computation"] == pytest.approx(useful[runs[0]["ranks"]] / useful[run["ranks"]])
        assert run["global"] == pytest.approx(math.prod(
            run[key] for key in ("computation", "load_balance", "serialisation", "transfer")))
    assert "* speed-up" in stats.text(kind, *paths)


@pytest.mark.parametrize("arguments, named", [
    (["--scaling", "a"], "two runs or more"), (["--scaling", "weak", "a"], "two runs or more"),
    (["--scaling=wek", "a", "b"], "strong or weak"), (["a", "b", "c"], "--scaling"),
    (["--scaling", "--diff", "a", "b"], "one of"), (["--scaling", "-r", "waits", "a", "b"], "own"),
    (["--scaling", "-f", "folded", "a", "b"], "one run"),
    (["--scaling", "--ranks", "0", "a", "b"], "whole jobs")])
def test_bad_usage(stats, arguments, named):
    assert named in stats.error(2, *arguments)
