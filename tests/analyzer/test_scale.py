"""The same figures however the work is divided, and within tight limits."""
import json
import os
import random
import re
import resource
import shutil
import subprocess

import pytest

from analyzer import test_correction, test_hangs, test_waits
from analyzer.figures import routine
from analyzer.sampled import SampledTrace, sample
from analyzer.simulation import Simulation
from analyzer.traces import LARGE, Trace, collective, irecv, isend, receive, received, send, sent
from support.programs import Programs

pytestmark = pytest.mark.lengthy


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
    lister = build.directory / "list-timeline"
    alone, spread = (build.mpirun(processes, lister, folder).stdout
                     for processes in (1, 2))
    assert len(alone.splitlines()) == 4 * (2000 * 8 + 2 + 2) and alone == spread


@pytest.mark.mpi
def test_rounds_do_not_grow_with_the_messages_of_a_pipeline(analyze, build):
    if build.settings["sanitizer"]:
        pytest.skip("a sanitizer's runtime must come before the mock")
    counter = Programs(build).shim("preload/rounds.c")
    rounds = []
    for steps in 10000, 40000:
        path = analyze.generate("pipeline", 4, steps)
        result = build.mpirun(2, "env", f"LD_PRELOAD={counter}", "MPITRACE_SHARE=on", build.stats,
                              "--format", "json", path)
        assert json.loads(result.stdout) == analyze(path)
        rounds.append(result.stderr.count("round") // 2)
    assert 0 < rounds[0] == rounds[1] < 10


@pytest.mark.mpi
def test_the_leader_takes_over_all_that_the_others_have_read(analyze, build):
    """Each rank has calls, costs, a pause, samples and regions, and one process has no rank."""
    trace = SampledTrace(2, cost=(0.3, 0.1))
    for thread in trace.threads:
        thread.enter(1, "solve", cost=0.5)
        sample(thread, 500, f"main > solve:{3 + thread.rank}")
        thread.leave(900 + 50 * thread.rank, "solve")
        thread.pause(960, 970 + thread.rank)
    for time in range(1000, 90000, 10):
        trace[1].call("MPI_Send", time + 2, time + 3, send(0), line=1, cost=time % 3 / 10)
        trace[0].call("MPI_Recv", time, time + 5, receive(1), line=2)
    path, change = analyze.write(trace), ["--what-if", "faster:solve=2"]
    result = build.mpirun(3, build.stats, "--format", "json", *change, path)
    assert (result.returncode, result.stderr) == (0, "")
    report = json.loads(result.stdout)
    assert report["what_if"]["gain_s"] > 0 and report == analyze(path, *change)
    result = build.mpirun(2, build.stats, "--what-if", "faster:nothing=2", path)
    assert result.returncode == 2 and result.stderr.count("faster:nothing=2") == 1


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


def test_pairs_beyond_the_limit_are_summed_and_announced(analyze):
    path = analyze.generate("halo", 20, 10)
    whole, cut = analyze(path), analyze(path, "--wait-pairs", 7)
    assert whole == analyze(path, "--wait-pairs", "all") and not whole["warnings"]
    assert "only its longest 7 rows" in cut["warnings"][0]["text"]
    for all_of, some_of in (whole, cut), (whole["corrected"], cut["corrected"]):
        rest = all_of["rank_waits"][7:]
        assert rest and all_of["rank_waits_left_out"] == {"rows": 0, "time_s": 0, "count": 0}
        assert some_of["rank_waits"] == all_of["rank_waits"][:7]
        assert some_of["rank_waits_left_out"] == pytest.approx({"rows": len(rest), **{
            key: sum(pair[key] for pair in rest) for key in ("time_s", "count")}})


@pytest.mark.parametrize("pattern", ["transpose", "shifts"])
def test_all_to_all_has_one_link_for_each_pair_and_way(analyze, pattern):
    """Each pair comes twice, and some are forgotten in between."""
    ranks = 100
    report = analyze(analyze.generate(pattern, ranks, 2), "--threads", 3, "--wait-pairs", 1)
    pairs = [(one, other) for one in range(ranks) for other in range(ranks) if one != other]
    assert [(cell["from"], cell["to"], cell["transfers"], cell["bytes"])
            for cell in report["matrix"]] == [(*pair, 2, 16) for pair in pairs]
    for kind in "send", "receive":
        assert [(link["rank"], link["peer"], link["transfers"]) for link in report["links"]
                if link["kind"] == kind] == [(*pair, 2) for pair in pairs]


@pytest.mark.parametrize("order", [[], ["--sort", "name"]])
def test_a_long_table_begins_alike_however_many_rows_are_kept(analyze, build, order):
    path = analyze.generate("sites", 2, 1500)

    def rows(top):
        return subprocess.run([build.stats, "--format", "csv", "--report", "call-sites", "--top",
                               top, *order, path], check=True, capture_output=True,
                              text=True).stdout.splitlines()

    whole = rows("all")
    assert len(whole) == 1 + 3000 + 2 and rows("700") == whole[:1 + 700]


def instructions_of(build, folder, *arguments, within=()):
    if build.settings["sanitizer"]:
        pytest.skip("valgrind cannot run a sanitized program")
    if not shutil.which("valgrind"):
        pytest.skip("valgrind is not installed")
    result = subprocess.run(
        ["valgrind", "--tool=callgrind", f"--callgrind-out-file={folder}/counts",
         *(f"--toggle-collect={function}" for function in within), build.stats, "--threads=1",
         *arguments], check=True, capture_output=True, text=True)
    return int(re.search(r"Collected : (\d+)", result.stderr)[1])


def test_advice_for_many_call_sites_takes_linear_work(analyze, build, tmp_path):
    paths = [analyze.generate("sites", 2, steps) for steps in (200, 800)]
    few, many = (instructions_of(build, tmp_path, path, within=["predict_gains"]) for path in paths)
    assert few < many < 5 * few


def paused_waitall(count):
    """One call completes that many messages, and each rank pauses as often during it."""
    trace = Trace(2)
    start = 10 * count
    for i in range(count):
        trace[0].call("MPI_Irecv", 10 * i + 1, 10 * i + 2, irecv(i))
        trace[1].call("MPI_Isend", 10 * i + 1, 10 * i + 2, isend(i, 0, size=LARGE))
        trace[1].call("MPI_Wait", start + 10 * i + 1, start + 10 * i + 2, sent(i))
        trace[0].pause(2 * start + 10 * i + 1, 2 * start + 10 * i + 4)
        trace[1].pause(2 * start + 10 * i + 3, 2 * start + 10 * i + 6)
    trace[0].call("MPI_Waitall", start, 3 * start,
                  *(received(i, 1, size=LARGE) for i in range(count)))
    return trace


def paused_broadcast(count):
    """The root pauses that often while a tenth as many ranks wait for its data."""
    trace = Trace(count // 10)
    for i in range(count):
        trace[0].pause(10 * i + 11, 10 * i + 13)
    for thread in trace.threads:
        thread.call("MPI_Bcast", 1 if thread.rank else 2, 10 * count + 20,
                    collective("bcast", root=0))
    return trace


@pytest.mark.parametrize("make", [paused_waitall, paused_broadcast])
def test_work_does_not_grow_as_partners_times_pauses(analyze, build, tmp_path, make):
    few, many = (instructions_of(build, tmp_path, analyze.write(make(count)),
                                 within=["match_operations", "replay_corrected"])
                 for count in (250, 1000))
    assert many < 5 * few


@pytest.mark.parametrize("seed", range(6))
def test_many_pauses_of_several_partners_are_taken_out_once(analyze, seed):
    chance, trace, paused, surely_paused = random.Random(seed), Trace(4), set(), set()
    for rank in range(1, 4):
        trace[0].call("MPI_Irecv", rank, rank, irecv(rank))
        trace[rank].call("MPI_Send", 5, 6, send(0))
    trace[0].call("MPI_Waitall", 10, 1010, *(received(rank, rank) for rank in range(1, 4)))
    for thread in trace.threads:
        edges = sorted(chance.sample(range(10, 1010, 2), 2 * chance.choice([3, 17, 40, 90])))
        for start, end in zip(edges[::2], edges[1::2]):
            estimated = chance.random() < 0.5
            thread.pause(start, end, cause=2 + estimated)
            paused.update(range(start, end))
            surely_paused.update(range(start, (start + end) // 2 if estimated else end))
    waitall = routine(analyze(trace)["corrected"], "MPI_Waitall")
    assert waitall["time_s"] == pytest.approx((1000 - len(paused)) * 1e-6)
    assert waitall["uncertainty_s"] == pytest.approx(len(paused - surely_paused) * 1e-6)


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


def test_threads_join_tables_of_which_some_have_spilled(analyze, build, tmp_path):
    if build.settings["sanitizer"]:
        pytest.skip("a sanitizer's shadow memory does not fit under a limit on the data segment")
    folder = analyze.generate("pingpong", 6, 70000)
    little = limited(resource.RLIMIT_DATA, 240 << 20)
    nowhere_to_spill = {**os.environ, "TMPDIR": str(tmp_path / "missing")}
    assert "TMPDIR" in analyze.refusal(folder, "--threads", 3, env=nowhere_to_spill, **little)
    report = analyze(folder, "--threads", 3, **little)
    assert report == analyze(folder, "--threads", 1)


SMALL, AMPLE, UNLIMITED = str(16 << 20), str(1 << 40), "9223372036854771712"
V1, V2 = "cgroup cgroup rw,cpu,memory", "cgroup2 cgroup2 rw"
CGROUPS = {
    "v2 job": ("0::/job/step/task", "/", V2, True, {
        "job/memory.max": SMALL, "job/step/memory.max": AMPLE, "job/step/task/memory.max": "max"}),
    "v2 throttled": ("0::/job", "/", V2, True, {"job/memory.max": "max", "job/memory.high": SMALL}),
    "v2 container": ("0::/", "/", V2, True, {"memory.max": SMALL}),
    "v2 another job": ("0::/job", "/", V2, False, {
        "job/memory.max": "max", "other/memory.max": SMALL, "job/below/memory.max": SMALL}),
    "v1 job": ("5:pids:/\n4:cpu,memory:/job/step\n0::/", "/", V1, True, {
        "job/memory.limit_in_bytes": SMALL, "job/step/memory.limit_in_bytes": UNLIMITED}),
    "v1 container": ("4:cpu,memory:/box/job", "/box", V1, True, {
        "job/memory.limit_in_bytes": SMALL}),
    "v1 hidden parent": ("4:cpu,memory:/pod/box", "/pod/box", V1, True, {
        "memory.stat": f"cache 4096\nhierarchical_memory_limit {SMALL}"}),
    "v1 unlimited": ("5:pids:/other\n4:cpu,memory:/job", "/", V1, False, {
        "other/memory.limit_in_bytes": SMALL, "job/memory.limit_in_bytes": UNLIMITED,
        "job/memory.stat": f"cache 4096\nhierarchical_memory_limit {UNLIMITED}"}),
    "nonsense": ("\n:\nx", "/", V2, False, {"memory.max": SMALL})}


def test_tables_spill_under_the_limit_of_a_control_group(analyze, build, tmp_path):
    if build.settings["sanitizer"]:
        pytest.skip("a sanitizer's runtime must come before the mock")
    path = analyze.generate("pingpong", 2, 50000)
    mock = Programs(build).shim("preload/mock_cgroup.c")
    for name, (groups, root, kind, spills, files) in CGROUPS.items():
        folder = tmp_path / name.replace(" ", "-")
        for file, text in {
                "cgroup": groups,
                "mountinfo": f"1 0 8:1 / / rw - ext4 /dev/sda rw\n"
                             f"2 1 0:9 {root} {folder}/tree rw shared:4 - {kind}",
                **{f"tree/{file}": text for file, text in files.items()}}.items():
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            (folder / file).write_text(text + "\n")
        # A folder that is missing shows whether a table spilled.
        result = analyze.attempt(path, env={**os.environ, "LD_PRELOAD": mock, "MOCK_PROC": folder,
                                            "TMPDIR": folder / "missing"})
        assert (result.returncode, "TMPDIR" in result.stderr) == (int(spills), spills), name
