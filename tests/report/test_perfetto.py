"""The export in Chrome's trace format."""
import collections
import gzip
import json
import os
import pty

import pytest

from report.story import steps


@pytest.fixture
def export(stats, tmp_path):
    def events_by_phase(*arguments):
        stats.output("-o", tmp_path / "trace.json.gz", *arguments)
        events = collections.defaultdict(list)
        for event in json.loads(gzip.open(tmp_path / "trace.json.gz").read())["traceEvents"]:
            events[event["ph"]].append(event)
        return events
    return events_by_phase


def total_s(slices, name):
    return sum(event["dur"] for event in slices if event["name"] == name) / 1e6


def call_around(slices, flow):
    (call,) = [event for event in slices if event["cat"] == "mpi"
               and (event["pid"], event["tid"]) == (flow["pid"], flow["tid"])
               and event["ts"] <= flow["ts"] < event["ts"] + event["dur"]]
    return call["name"]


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
        assert call_around(events["X"], start) == "MPI_Send"
        assert call_around(events["X"], finish) == "MPI_Recv"


def test_what_cannot_be_exported(stats, trace, profile, tmp_path):
    path = trace(steps())
    assert "needs a trace" in stats.error(2, "-f", "perfetto", profile())
    assert "No such file" in stats.error(1, "-o", tmp_path / "no/trace.gz", path)
    assert "No space" in stats.error(1, "-f", "perfetto", "-o", "/dev/full", path)
    reader, terminal = pty.openpty()
    assert "name a file" in stats.error(2, "-f", "perfetto", path, stdout=terminal)
    os.close(reader)
    os.close(terminal)
