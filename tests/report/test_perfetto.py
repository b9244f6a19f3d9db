"""The export in Chrome's trace format."""
import collections
import gzip
import json
import random
import subprocess
import zlib

import pytest

from report.sampled_story import SampledStory, repeated
from report.story import MS, Story, steps
from report.timeline import sampled_steps, uneven_team

SEND_TO_RECEIVE = {("s", "MPI_Send"), ("f", "MPI_Recv")}


@pytest.fixture
def export(stats, tmp_path):
    def events_by_phase(*arguments, warns=False):
        result = stats.run("-o", tmp_path / "trace.json.gz", *arguments)
        assert (result.returncode, bool(result.stderr)) == (0, warns), result.stderr
        events = collections.defaultdict(list)
        for event in json.loads(gzip.open(tmp_path / "trace.json.gz").read())["traceEvents"]:
            events[event["ph"]].append(event)
            events["all"].append(event)
        return events
    return events_by_phase


def total_s(slices, name):
    return sum(event["dur"] for event in slices if event["name"] == name) / 1e6


def bound_calls(events):
    """As Perfetto binds the ends of flows: to the call that began last on their track, with events
    of the same time taken in the file's order."""
    latest, bound = {}, set()
    for event in sorted((each for each in events if "ts" in each), key=lambda each: each["ts"]):
        track = event["pid"], event["tid"]
        if event["cat"] == "mpi":
            latest[track] = event["name"]
        elif event["cat"] == "message":
            bound.add((event["ph"], latest.get(track)))
    return bound


@pytest.mark.parametrize("corrected", [False, True])
def test_slices_agree_with_the_report(export, stats, trace, corrected):
    path = trace(steps(0.5, function='"\\é'))
    events, report = export(*["--corrected"] * corrected, path), stats.json(path)
    figures = report["corrected"] if corrected else report
    for row in figures["routines"]:
        assert total_s(events["X"], row["name"]) == pytest.approx(row["time_s"], abs=1e-6)
    assert total_s(events["X"], "late sender") == pytest.approx(
        figures["waits"]["late_sender"]["time_s"], abs=1e-6)
    assert total_s(events["X"], "synchronous flush") == pytest.approx(0 if corrected else 1)
    assert {event["args"]["site"] for event in events["X"] if event["name"] == "MPI_Recv"} == {
        'app.c:20 "\\é'}
    assert [event["args"]["name"] for event in events["M"] if event["name"] == "process_name"] == [
        "Rank 0", "Rank 1"]


@pytest.mark.parametrize("selection, flows", [
    ([], 200), (["--from", "60ms", "--to", "80ms"], 20), (["--ranks", "1"], 0)])
def test_each_flow_joins_its_two_calls(export, trace, selection, flows):
    events = export(*selection, trace(steps()))
    assert len(events["s"]) == pytest.approx(flows, rel=0.06) and events["X"]
    for start, finish in zip(events["s"], events["f"], strict=True):
        assert start["id"] == finish["id"] and start["pid"] != finish["pid"]
    assert bound_calls(events["all"]) == (SEND_TO_RECEIVE if flows else set())


def test_a_flow_finds_calls_that_the_correction_left_no_length(export, trace):
    story = Story(2, call_cost_s=1e-5)
    story.work(1, MS)
    message = story.send(1, 0)
    story.all_work(2 * MS)
    story.receive(message)
    story.all_work(MS)
    events = export("--corrected", trace(story))
    assert total_s(events["X"], "MPI_Send") == total_s(events["X"], "MPI_Recv") == 0
    assert bound_calls(events["all"]) == SEND_TO_RECEIVE


def test_what_cannot_be_exported(stats, trace, profile, tmp_path):
    path = trace(steps())
    assert "needs a trace" in stats.error(2, "-f", "perfetto", profile())
    assert "No such file" in stats.error(1, "-o", tmp_path / "no/trace.gz", path)
    assert "No space" in stats.error(1, "-f", "perfetto", "-o", "/dev/full", path)


def test_no_export_to_a_terminal(stats, trace, terminal):
    _, device = terminal
    assert "name a file" in stats.error(2, "-f", "perfetto", trace(steps()), stdout=device)


def tracks_of(events):
    """The slices by rank and track. Those of one track must nest."""
    names = {(event["pid"], event["tid"]): event["args"]["name"] for event in events["M"]
             if event["name"] == "thread_name"}
    tracks = collections.defaultdict(list)
    for event in events["X"]:
        tracks[event["pid"] - 1, names[event["pid"], event["tid"]]].append(event)
    for slices in tracks.values():
        ends = []
        for start, length in sorted((round(1e3 * each["ts"]), -round(1e3 * each["dur"]))
                                    for each in slices):
            ends = [end for end in ends if end > start]
            assert all(start - length <= end for end in ends)
            ends.append(start - length)
    return tracks


def test_phases_functions_and_time_off_the_cpu(export, trace):
    tracks = tracks_of(export(trace(sampled_steps('"é'))))
    assert [key for key, (first, *_) in tracks.items() if first["tid"] == first["pid"]] == [
        (0, "Thread 0"), (1, "Thread 0")]  # Perfetto's main threads
    assert {(rank, track.removeprefix("Thread 0 "), name): round(1e3 * total_s(slices, name))
            for (rank, track), slices in tracks.items() if track != "Thread 0"
            for name in {each["name"] for each in slices}} == {
        (0, "functions", '"é'): 100, (0, "functions", "pack"): 80, (0, "functions", "blocked"): 120,
        (1, "functions", '"é'): 200, (0, "phases", "step"): 400, (1, "phases", "step"): 400,
        (0, "phases 2", '"é phase'): 200, (1, "phases 2", '"é phase'): 200,
        (0, "critical path", "critical path"): 200, (1, "critical path", "critical path"): 200}
    assert tracks[0, "Thread 0 functions"][2]["args"] == {"function": "dump"}


def test_code_too_short_for_a_sample_is_marked_as_estimated(export, trace):
    story = repeated(lambda story: story.all_run("solve:12", MS), ranks=1, steps=100)
    slices = tracks_of(export(trace(story)))[0, "Thread 0 functions"]
    # Nothing is known of the first step, which follows another call than the rest.
    assert total_s(slices, "solve") == pytest.approx(0.099, rel=1e-3)
    assert sum(not each["args"].get("estimated") for each in slices) == len(story.taken[0])


@pytest.mark.parametrize("seed", range(3))
def test_the_bands_of_a_random_run_agree_with_its_report(export, stats, trace, seed):
    story, rng = SampledStory(3, seed), random.Random(seed)
    for _ in range(60):
        rank = rng.randrange(3)
        story.all_run("solve:12", lambda _: rng.uniform(1, 20) * MS)
        rng.choice([lambda: story.preempt(rank, 9 * MS), lambda: story.pause(rank, 30 * MS, 2),
                    lambda: story.block(rank, "dump:50", 15 * MS), story.shift])()
        rng.choice([story.collective, story.shift])()
    path = trace(story)
    report = stats.json(path)
    for figures, option in (report, "--measured"), (report["corrected"], "--corrected"):
        events = export(option, path)
        tracks = tracks_of(events)
        for rank, row in enumerate(figures["ranks"]):
            assert total_s(tracks[rank, "Thread 0 critical path"], "critical path") == (
                pytest.approx(row["critical_s"], abs=1e-6))
    measured = export(path)["X"]
    for name, length_s in ("preempted", 9 * MS), ("blocked", 15 * MS):
        lengths = [each["dur"] / 1e6 for each in measured if each["name"] == name]
        assert lengths == pytest.approx([length_s] * len(lengths), rel=1e-3) and lengths


def test_the_critical_path_crosses_threads(export, build, tmp_path):
    tracks = tracks_of(export(uneven_team(build, tmp_path / "team")))
    assert [round(1e3 * total_s(tracks[0, f"Thread {thread} critical path"], "critical path"))
            for thread in range(2)] == [10, 40]
    assert [name for _, name in sorted(tracks, key=lambda key: tracks[key][0]["tid"])] == [
        "Thread 0", "Thread 0 critical path", "Thread 1", "Thread 1 critical path"]


def test_stuck_calls_say_for_whom_they_wait(export, trace):
    story = Story(2)
    story.hang(0, 61, sender=1)
    story.hang(1, 62, sender=0)
    path = trace(story, killed=True)
    assert [each["args"] for each in export(path, warns=True)["X"] if each["name"] == "stuck"] == [
        {"waiting": f"for rank {rank} to send, tag 7"} for rank in (1, 0)]


def test_a_long_export_is_one_gzip_stream_however_many_threads_write_it(stats, build, tmp_path):
    subprocess.run([build.directory / "bench/analyzer/generate", tmp_path / "trace", "pingpong",
                    "2", "10000"], check=True)
    for threads in "13":
        stats.output("--threads", threads, "-o", tmp_path / f"{threads}.gz", tmp_path / "trace")
    packed, stream = (tmp_path / "1.gz").read_bytes(), zlib.decompressobj(wbits=31)
    text = stream.decompress(packed)
    assert stream.eof and not stream.unused_data and packed == (tmp_path / "3.gz").read_bytes()
    assert len(text) > 9e6 and text.count(b'"name":"MPI_Send"') == 20_000
